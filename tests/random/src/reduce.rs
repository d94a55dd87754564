//! Shrinks a kernel while it still fails in the same way.

use crate::marks::{Part, parts};

/// Gives a text for which `fails` holds, and in which no marked part can be made simpler.
pub fn reduce(mut text: String, mut fails: impl FnMut(&str) -> bool) -> String {
    loop {
        let length = text.len();
        // Statements go first and from the end, so that declarations have lost their uses when their turn comes.
        for statements in [true, false] {
            for depth in 0..=parts(&text).iter().map(|part| part.depth).max().unwrap_or(0) {
                text = sweep(
                    text,
                    |part| part.depth == depth && part.stand_in.trim().is_empty() == statements,
                    &mut fails,
                );
            }
        }
        if text.len() == length {
            return text;
        }
    }
}

/// Tries to simplify each chosen part. They must not nest.
fn sweep(text: String, chosen: impl Fn(&Part) -> bool, fails: &mut impl FnMut(&str) -> bool) -> String {
    let (parts, mut reduced) = (parts(&text), text.clone());
    for (index, part) in parts.iter().enumerate().rev().filter(|(_, part)| chosen(part)) {
        let inside = parts[index + 1..].iter().take_while(|inner| inner.depth > part.depth);
        let heirs = inside.filter(|inner| inner.depth == part.depth + 1 && inner.stand_in == part.stand_in);
        let choices = std::iter::once(part.stand_in).chain(heirs.map(|heir| &text[heir.range.clone()]));
        let mut candidates =
            choices.map(|new| [&reduced[..part.range.start], new, &reduced[part.range.end..]].concat());
        if let Some(smaller) = candidates.find(|candidate| fails(candidate)) {
            reduced = smaller;
        }
    }
    reduced
}

#[cfg(test)]
mod tests {
    use crate::marks::{mark, optional, plain, sealed};

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let sum = mark("0", &format!("({} + {})", mark("0", "a"), mark("0", "fault()")));
        let body = optional("before;\n") + &optional(&format!("x = {sum} * {};\n", mark("1", "b")));
        let guarded = sealed(&format!("lock {{\n{}}}\n", optional(&format!("if (c) {{\n{}}}\n", optional(&body)))));
        let reduced = super::reduce(guarded + &optional("after;\n"), |text| plain(text).contains("fault"));
        assert_eq!(plain(&reduced), "lock {\n    x = fault() * 1;\n}\n");
    }
}
