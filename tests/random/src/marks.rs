//! Source text in which the parts that a reducer may change are marked.
//!
//! A mark carries a stand-in: the simplest text that is as well-defined in that place. A part may also give way to a
//! part directly inside it that has the same stand-in. So the reducer needs to know nothing of OpenCL C.

use std::ops::Range;

const OPEN: char = '\u{1}';
const BODY: char = '\u{2}';
const CLOSE: char = '\u{3}';

/// Marks text that may be replaced with `stand_in`.
pub fn mark(stand_in: &str, text: &str) -> String {
    format!("{OPEN}{stand_in}{BODY}{text}{CLOSE}")
}

/// Marks statements that may go, or give way to those inside them.
pub fn optional(text: &str) -> String {
    mark("", text)
}

/// Marks statements that may go, but whose contents depend on what is around them.
pub fn sealed(text: &str) -> String {
    mark(" ", text)
}

/// A marked part.
pub struct Part<'t> {
    /// Where it is, with its marks.
    pub range: Range<usize>,
    pub stand_in: &'t str,
    /// The number of parts around it.
    pub depth: usize,
}

/// The parts of a text, in the order of their starts.
pub fn parts(text: &str) -> Vec<Part<'_>> {
    let (mut parts, mut open) = (Vec::<Part>::new(), Vec::new());
    for (at, sign) in text.match_indices([OPEN, CLOSE]) {
        if sign.starts_with(OPEN) {
            let stand_in = text[at + 1..].split(BODY).next().unwrap_or_default();
            parts.push(Part { range: at..at, stand_in, depth: open.len() });
            open.push(parts.len() - 1);
        } else if let Some(index) = open.pop() {
            parts[index].range.end = at + 1;
        }
    }
    parts
}

/// The text without its marks, indented by its braces.
pub fn plain(text: &str) -> String {
    let bare: String = text.split(OPEN).map(|piece| piece.rsplit(BODY).next().unwrap_or_default()).collect();
    let (mut source, mut depth) = (String::new(), 0);
    for line in bare.replace(CLOSE, "").lines().map(str::trim).filter(|line| !line.is_empty()) {
        depth -= usize::from(line.starts_with('}') && depth > 0);
        source += &format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with('{'));
    }
    source
}
