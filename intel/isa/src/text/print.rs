//! From instructions to text.

use std::fmt::{self, Display, Formatter, Write};

use cruller_program::Generation;

use super::names::*;
use crate::message::Message;
use crate::*;

/// The columns at which the operation and the operands start, and the width of an operand's column.
const COLUMNS: (usize, usize, usize) = (9, 25, 18);

/// An instruction that can be displayed.
pub struct Printed<'a> {
    instruction: Instruction,
    generation: Generation,
    labels: [Option<&'a str>; 2],
}

impl Instruction {
    /// One line of text. Targets are numbers of bytes; a [`Listing`] gives them labels.
    pub fn display(&self, generation: Generation) -> Printed<'static> {
        self.display_with_labels(generation, [None; 2])
    }

    pub(crate) fn display_with_labels<'a>(&self, generation: Generation, labels: [Option<&'a str>; 2]) -> Printed<'a> {
        Printed { instruction: self.before_respelling().unwrap_or(*self), generation, labels }
    }
}

impl Display for Printed<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (operation_column, operands_column, operand_width) = COLUMNS;
        let mut line = format!("{:1$} {2}", self.predicate(), operation_column - 1, self.operation());
        for (index, operand) in self.operands().iter().enumerate() {
            let padding = (operands_column + index * operand_width).saturating_sub(line.len()).max(1);
            write!(line, "{:padding$}{operand}", "")?;
        }
        f.write_str(&line)?;
        let options: Vec<_> = OPTIONS.iter().filter(|row| self.instruction.has(row.0)).map(|row| row.1).collect();
        if !options.is_empty() {
            write!(f, " {{{}}}", options.join(","))?;
        }
        self.remark().map_or(Ok(()), |remark| write!(f, " // {remark}"))
    }
}

impl Display for Flag {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "f{}.{}", self.register, self.half)
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (letters, number) = self.name();
        f.write_str(letters)?;
        number.map_or(Ok(()), |number| number.fmt(f))
    }
}

impl Display for Immediate {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.ty.is_signed() && !self.ty.is_vector() {
            let unused = 64 - Self::width(self.ty);
            write!(f, "{}:{}", (self.bits as i64) << unused >> unused, self.ty)
        } else {
            write!(f, "0x{:X}:{}", self.bits, self.ty)
        }
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match *self {
            Self { vertical: Self::ADDRESS_PER_ROW, width, horizontal } => write!(f, "<{width},{horizontal}>"),
            Self { vertical, width, horizontal } => write!(f, "<{vertical};{width},{horizontal}>"),
        }
    }
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

impl Printed<'_> {
    fn predicate(&self) -> String {
        let no_mask = self.instruction.has(Options::NO_MASK);
        let Some(Predicate { control, invert }) = self.instruction.predicate else {
            return when(no_mask, "(W)").into();
        };
        let suffix = PREDICATES.iter().find(|row| row.0 == control).map_or(".?", |row| row.1);
        format!("({}{}{}{suffix})", when(no_mask, "W&"), when(invert, "~"), self.instruction.flag)
    }

    fn operation(&self) -> String {
        let Instruction { opcode, exec_size, channel_offset, detail, .. } = self.instruction;
        let name = match detail {
            Detail::Math(function) => format!("{opcode}.{function}"),
            _ => format!("{opcode}{}", when(self.instruction.has(Options::BRANCH_CONTROL), ".b")),
        };
        if implies_one_channel(opcode) && (exec_size, channel_offset) == (1, 0) {
            name
        } else {
            format!("{name} ({exec_size}|M{channel_offset})")
        }
    }

    fn operands(&self) -> Vec<String> {
        let instruction = &self.instruction;
        let form = instruction.opcode.form(self.generation);
        let mut operands = Vec::new();
        if let Some(condition) = instruction.condition {
            operands.push(format!("({condition}){}", instruction.flag));
        } else if form == Form::Math && instruction.is_macro() {
            operands.push(format!("(eo){}", instruction.flag));
        }
        if has_destination(form) {
            let condition = operands.pop().map_or_default(|condition| condition + " ");
            operands.push(condition + &self.destination());
        }
        operands.extend(instruction.used_sources().iter().enumerate().map(|(index, source)| match source {
            Source::Register(source) => self.source(index, source),
            Source::Immediate(immediate) => immediate.to_string(),
        }));
        match instruction.detail {
            Detail::Send(detail) => operands.push(self.descriptors(detail)),
            Detail::Targets(Targets { jip, uip }) => {
                let count = if form == Form::DoubleBranch { 2 } else { 1 };
                let targets = [jip, uip].into_iter().zip(self.labels).take(count);
                operands.extend(targets.map(|(bytes, label)| label.map_or(bytes.to_string(), str::to_owned)));
            }
            Detail::None | Detail::Math(_) => {}
        }
        operands
    }

    fn style(&self) -> Style {
        Style::of(&self.instruction)
    }

    fn place(&self, place: Place, ty: Type) -> String {
        match place {
            Place::Indirect { address, offset: 0 } => format!("r[a0.{address}]"),
            Place::Indirect { address, offset } => format!("r[a0.{address},{offset}]"),
            Place::Direct { register, offset } => {
                let is_whole = register.hides_first_element() || matches!(self.style(), Style::Payload | Style::Macro);
                match (offset / ty.size(), offset % ty.size()) {
                    (0, 0) if is_whole => register.to_string(),
                    (element, 0) => format!("{register}.{element}"),
                    (element, bytes) => format!("{register}.{element}+{bytes}"),
                }
            }
        }
    }

    fn type_suffix(&self, ty: Type) -> String {
        if self.style().implied_type() == Some(ty) { String::new() } else { format!(":{ty}") }
    }

    fn destination(&self) -> String {
        let Destination { place, ty, stride, write_mask, macro_accumulator } = self.instruction.destination;
        let mut shape = match self.style() {
            Style::Macro => macro_suffix(macro_accumulator),
            Style::Regions | Style::Ternary => format!("<{stride}>"),
            Style::Payload | Style::Pointer if write_mask == WRITE_ALL => String::new(),
            Style::Payload | Style::Pointer => "<1>".into(),
        };
        if write_mask != WRITE_ALL {
            shape += &format!(".{}", message::Channels(write_mask));
        }
        let form = self.instruction.opcode.latest_form();
        let always_typed = form == Form::SplitSend || form == Form::Send && self.generation < Generation::Gen8;
        let suffix = if always_typed { format!(":{ty}") } else { self.type_suffix(ty) };
        format!("{}{}{shape}{suffix}", when(self.instruction.has(Options::SATURATE), "(sat)"), self.place(place, ty))
    }

    fn source(&self, index: usize, source: &RegisterSource) -> String {
        let mut shape = match self.style() {
            Style::Regions => source.region.to_string(),
            Style::Ternary => format!("<{}>", TERNARY_REGIONS[index][usize::from(source.region != Region::SCALAR)]),
            Style::Macro => macro_suffix(source.macro_accumulator) + when(source.region == Region::SCALAR, "<0;1,0>"),
            Style::Payload | Style::Pointer => String::new(),
        };
        if source.swizzle != Swizzle::IDENTITY {
            shape.push('.');
            shape.extend(source.swizzle.0.map(|channel| CHANNELS[usize::from(channel & 3)]));
        }
        let complements = self.instruction.opcode.is_logic() && self.generation >= Generation::Gen8;
        let sign = when(source.negate, if complements { "~" } else { "-" });
        let place = self.place(source.place, source.ty);
        format!("{sign}{}{place}{shape}{}", when(source.absolute, "(abs)"), self.type_suffix(source.ty))
    }

    fn descriptors(&self, SendDetail { function, descriptor, extended }: SendDetail) -> String {
        let end = if self.instruction.has(Options::END_OF_THREAD) { END_OF_THREAD_BIT } else { 0 };
        let extended = match extended {
            Descriptor::Immediate(bits) => format!("0x{:X}", bits | end | function as u32),
            Descriptor::Address(element) if function == message::SharedFunction::Null => format!("a0.{element}"),
            Descriptor::Address(element) => format!("a0.{element}|0x{:X}", function as u32),
        };
        match descriptor {
            Descriptor::Immediate(bits) => format!("{extended} 0x{bits:08X}"),
            Descriptor::Address(element) => format!("{extended} a0.{element}"),
        }
    }

    /// A message in words, or the value of a floating-point immediate.
    fn remark(&self) -> Option<String> {
        if let Detail::Send(SendDetail { function, descriptor, extended }) = self.instruction.detail {
            let Descriptor::Immediate(descriptor) = descriptor else { return Some(format!("by a0 to {function:?}")) };
            let (payload, response) = Message::lengths_in(descriptor);
            let second = match extended {
                Descriptor::Immediate(extended) if self.instruction.source_count() > 1 => {
                    format!("+{}", SendDetail::second_length(extended))
                }
                _ => String::new(),
            };
            let request = match Message::decode(self.generation, function, descriptor) {
                Ok(message) => format!("{}{}", message.request, when(message.header, ", with header")),
                Err(_) => format!("to {function:?}"),
            };
            return Some(format!("{request}; {payload}{second} out, {response} in"));
        }
        match *self.instruction.used_sources().last()? {
            Source::Immediate(Immediate { ty: Type::F, bits }) => Some(format!("{:?}", f32::from_bits(bits as u32))),
            Source::Immediate(Immediate { ty: Type::DF, bits }) => Some(format!("{:?}", f64::from_bits(bits))),
            _ => None,
        }
    }
}

fn macro_suffix(accumulator: Option<u8>) -> String {
    accumulator.map_or(".nomme".into(), |number| format!(".mme{number}"))
}
