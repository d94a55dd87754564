//! A kernel as instructions, labels and comments, and its conversions to and from bytes and text.

use std::collections::{BTreeMap, HashMap};
use std::io;

use cruller_program::Generation;

use crate::text::parse_instruction;
use crate::*;

/// The directive that starts a kernel in text.
const KERNEL_DIRECTIVE: &str = ".kernel ";

/// A place in a [`Listing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(usize);

/// The code of one kernel, in which branches lead to labels.
#[derive(Clone, Debug)]
pub struct Listing {
    /// The kernel's name.
    pub name: String,
    generation: Generation,
    items: Vec<Item>,
    label_count: usize,
}

#[derive(Clone, Debug)]
enum Item {
    Label(Label),
    Comment(String),
    /// With the labels that replace its JIP and UIP.
    Instruction(Instruction, [Option<Label>; 2]),
}

/// Why a listing cannot be read or assembled.
#[derive(Debug, thiserror::Error)]
pub enum ListingError {
    /// Bytes are no instruction.
    #[error("at offset {0:#x}: {1}")]
    Decode(usize, DecodeError),
    /// The instruction at this offset has no encoding.
    #[error("at offset {offset:#x}, `{text}`: {error}")]
    Encode {
        /// Where it would be.
        offset: usize,
        /// The instruction.
        text: String,
        /// What is wrong with it.
        error: EncodeError,
    },
    /// The text on this line is wrong.
    #[error("line {0}: {1}")]
    Parse(usize, ParseError),
    /// The branch at this offset leads to a label that was never bound.
    #[error("at offset {0:#x}: a branch leads to a label that is not in the listing")]
    Unbound(usize),
}

/// The offset that the targets of a branch count from.
fn origin(instruction: &Instruction, offset: usize) -> i64 {
    if instruction.opcode == Opcode::Calla { 0 } else { offset as i64 }
}

impl Listing {
    /// An empty kernel.
    pub fn new(generation: Generation, name: &str) -> Self {
        Self { name: name.into(), generation, items: Vec::new(), label_count: 0 }
    }

    /// A label, to be bound once.
    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    /// Puts a label before the next instruction. Several may share a place.
    pub fn bind(&mut self, label: Label) {
        self.items.push(Item::Label(label));
    }

    /// Adds a comment, which may have several lines.
    pub fn comment(&mut self, text: impl Into<String>) {
        self.items.push(Item::Comment(text.into()));
    }

    /// Adds an instruction.
    pub fn push(&mut self, instruction: Instruction) {
        self.items.push(Item::Instruction(instruction, [None; 2]));
    }

    /// Adds a branch whose targets are labels. The UIP is ignored where the generation has none.
    pub fn push_branch(&mut self, instruction: Instruction, jip: Label, uip: Option<Label>) {
        let uip = uip.filter(|_| instruction.opcode.form(self.generation) == Form::DoubleBranch);
        let instruction = Instruction { detail: Detail::Targets(Targets::default()), ..instruction };
        self.items.push(Item::Instruction(instruction, [Some(jip), uip]));
    }

    /// Compacts every instruction that can be. Branches stay whole, so that no target decides a size; all of them must
    /// lead to labels.
    pub fn compact(&mut self) {
        let mut size = 0;
        let mut last_compacted = None;
        for item in &mut self.items {
            let Item::Instruction(instruction, _) = item else { continue };
            let is_plain =
                matches!(instruction.opcode.latest_form(), Form::Unary | Form::Binary | Form::Ternary | Form::Math);
            if is_plain && !instruction.has_architecture_second_source() && can_compact(self.generation, instruction) {
                instruction.options |= Options::COMPACTED;
            }
            size += instruction.size();
            if instruction.has(Options::COMPACTED) {
                last_compacted = Some(instruction);
            }
        }
        // The instruction fetcher reads 16 bytes at a time, so the code ends on such a boundary.
        if let Some(instruction) = last_compacted.filter(|_| size % 16 != 0) {
            instruction.options -= Options::COMPACTED;
        }
    }

    /// Each item with its offset.
    fn placed(&self) -> impl Iterator<Item = (usize, &Item)> {
        self.items.iter().scan(0, |next, item| {
            let offset = *next;
            if let Item::Instruction(instruction, _) = item {
                *next += instruction.size();
            }
            Some((offset, item))
        })
    }

    fn bound_labels(&self) -> impl Iterator<Item = (usize, Label)> {
        self.placed()
            .filter_map(|(offset, item)| if let Item::Label(label) = item { Some((offset, *label)) } else { None })
    }

    /// The instructions with their offsets, and with labels turned into numbers of bytes.
    pub fn instructions(&self) -> Result<Vec<(usize, Instruction)>, ListingError> {
        let mut label_offsets = vec![None; self.label_count];
        self.bound_labels().for_each(|(offset, label)| label_offsets[label.0] = Some(offset as i64));
        let mut instructions = Vec::new();
        for (offset, item) in self.placed() {
            let &Item::Instruction(mut instruction, labels) = item else { continue };
            let origin = origin(&instruction, offset);
            if let Detail::Targets(Targets { jip, uip }) = &mut instruction.detail {
                for (target, label) in [jip, uip].into_iter().zip(labels) {
                    let Some(label) = label else { continue };
                    *target = (label_offsets[label.0].ok_or(ListingError::Unbound(offset))? - origin) as i32;
                }
            }
            instructions.push((offset, instruction));
        }
        Ok(instructions)
    }

    /// The machine code.
    pub fn assemble(&self) -> Result<Vec<u8>, ListingError> {
        let mut code = Vec::new();
        for (offset, instruction) in self.instructions()? {
            encode(self.generation, &instruction, &mut code).map_err(|error| ListingError::Encode {
                offset,
                text: instruction.display(self.generation).to_string(),
                error,
            })?;
        }
        Ok(code)
    }

    /// Decodes machine code. Targets at an instruction or at the end become labels.
    pub fn disassemble(generation: Generation, name: &str, code: &[u8]) -> Result<Self, ListingError> {
        let decoded = decode_all(generation, code).map(|(offset, decoded)| {
            decoded.map(|instruction| (offset, instruction)).map_err(|error| ListingError::Decode(offset, error))
        });
        let decoded: Vec<_> = decoded.collect::<Result<_, _>>()?;
        let is_boundary = |&at: &usize| at == code.len() || decoded.binary_search_by_key(&at, |row| row.0).is_ok();
        let mut listing = Self::new(generation, name);
        let mut labels = BTreeMap::new();
        let mut targets = Vec::new();
        for (offset, instruction) in &decoded {
            let relative = match (instruction.detail, instruction.opcode.form(generation)) {
                (Detail::Targets(Targets { jip, uip }), Form::DoubleBranch) => [Some(jip), Some(uip)],
                (Detail::Targets(Targets { jip, .. }), _) => [Some(jip), None],
                _ => [None; 2],
            };
            targets.push(relative.map(|bytes| {
                let target =
                    usize::try_from(origin(instruction, *offset) + i64::from(bytes?)).ok().filter(is_boundary)?;
                Some(*labels.entry(target).or_insert_with(|| listing.new_label()))
            }));
        }
        for ((offset, instruction), targets) in decoded.into_iter().zip(targets) {
            listing.items.extend(labels.remove(&offset).map(Item::Label));
            listing.items.push(Item::Instruction(instruction, targets));
        }
        listing.items.extend(labels.into_values().map(Item::Label));
        Ok(listing)
    }

    /// Writes the text: the name, then each instruction after its offset. A label is named for its offset.
    pub fn write(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut names = vec![String::from("unbound"); self.label_count];
        let mut sharing = HashMap::new();
        for (offset, label) in self.bound_labels() {
            let earlier = sharing.entry(offset).and_modify(|count| *count += 1).or_insert(0);
            names[label.0] = if *earlier == 0 { format!("L{offset}") } else { format!("L{offset}_{earlier}") };
        }
        writeln!(out, "{KERNEL_DIRECTIVE}{}", self.name.escape_debug())?;
        for (offset, item) in self.placed() {
            match item {
                Item::Label(label) => writeln!(out, "{}:", names[label.0])?,
                Item::Comment(text) => text.lines().try_for_each(|line| writeln!(out, "// {line}"))?,
                Item::Instruction(instruction, labels) => {
                    let labels = labels.map(|label| Some(names[label?.0].as_str()));
                    writeln!(out, "/* {offset:5} */ {}", instruction.display_with_labels(self.generation, labels))?;
                }
            }
        }
        Ok(())
    }

    /// Reads the kernels of a text. Each starts at `.kernel NAME`; code before the first is a kernel without a name.
    pub fn parse(generation: Generation, text: &str) -> Result<Vec<Self>, ListingError> {
        let mut readers: Vec<Reader> = Vec::new();
        for (line, number) in text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r')).zip(1..) {
            let line = line.trim();
            let line = line.strip_prefix("/*").and_then(|rest| rest.split_once("*/")).map_or(line, |(_, rest)| rest);
            let line = line.split_once("//").map_or(line, |(code, _)| code).trim();
            let name = line.strip_prefix(KERNEL_DIRECTIVE);
            if name.is_some() || readers.is_empty() && !line.is_empty() {
                let listing = Self::new(generation, name.unwrap_or_default().trim());
                readers.push(Reader { listing, labels: HashMap::new() });
            }
            if let Some(reader) = readers.last_mut().filter(|_| name.is_none() && !line.is_empty()) {
                reader.line(line, number).map_err(|error| ListingError::Parse(number, error))?;
            }
        }
        readers.into_iter().map(Reader::finish).collect()
    }
}

/// Builds one kernel from lines of text.
struct Reader<'a> {
    listing: Listing,
    labels: HashMap<&'a str, NamedLabel>,
}

struct NamedLabel {
    label: Label,
    first_line: usize,
    is_bound: bool,
}

impl<'a> Reader<'a> {
    fn label(&mut self, name: &'a str, first_line: usize) -> &mut NamedLabel {
        let new = || NamedLabel { label: self.listing.new_label(), first_line, is_bound: false };
        self.labels.entry(name).or_insert_with(new)
    }

    fn line(&mut self, line: &'a str, number: usize) -> Result<(), ParseError> {
        let item = if let Some(name) = line.strip_suffix(':') {
            let named = self.label(name, number);
            if std::mem::replace(&mut named.is_bound, true) {
                return Err(ParseError { expected: "a new label", found: name.into() });
            }
            Item::Label(named.label)
        } else {
            let (instruction, names) = parse_instruction(self.listing.generation, line)?;
            Item::Instruction(instruction, names.map(|name| Some(self.label(name?, number).label)))
        };
        self.listing.items.push(item);
        Ok(())
    }

    fn finish(self) -> Result<Listing, ListingError> {
        let unbound = self.labels.iter().filter(|(_, named)| !named.is_bound);
        match unbound.map(|(&name, named)| (named.first_line, name)).min() {
            Some((line, name)) => {
                Err(ListingError::Parse(line, ParseError { expected: "a label of this kernel", found: name.into() }))
            }
            None => Ok(self.listing),
        }
    }
}
