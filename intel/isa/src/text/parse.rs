//! From text to instructions. White space separates the parts of a line, and no part contains any.

use std::iter::Peekable;
use std::str::{FromStr, SplitWhitespace};

use cruller_program::Generation;

use super::names::*;
use crate::message::SharedFunction;
use crate::*;

/// Why text is not an instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected}, found `{found}`")]
pub struct ParseError {
    /// What should have come.
    pub expected: &'static str,
    /// What came; empty at the end of the line.
    pub found: String,
}

impl Instruction {
    /// Reads a line as [`Instruction::display`] prints it.
    pub fn parse(generation: Generation, line: &str) -> Result<Self, ParseError> {
        match parse_instruction(generation, line)? {
            (instruction, [None, None]) => Ok(instruction),
            (_, [Some(label), _] | [_, Some(label)]) => Err(ParseError { expected: "a number", found: label.into() }),
        }
    }
}

/// Reads an instruction, and the labels that stand for its targets.
pub fn parse_instruction(generation: Generation, line: &str) -> Result<(Instruction, [Option<&str>; 2]), ParseError> {
    let code = line.split_once("//").map_or(line, |(code, _)| code);
    let (code, options) = code.split_once('{').map_or((code, None), |(code, options)| (code, Some(options.trim())));
    let mut parser = Parser {
        words: code.split_whitespace().peekable(),
        instruction: Instruction::new(Opcode::Nop, 1, Destination::null(Type::UD), &[]),
        labels: [None; 2],
    };
    if let Some(options) = options {
        parser.instruction.options =
            parse_options(options).ok_or_else(|| ParseError { expected: "options", found: options.into() })?;
    }
    parser.line(generation)?;
    Ok((parser.instruction, parser.labels))
}

struct Parser<'a> {
    words: Peekable<SplitWhitespace<'a>>,
    instruction: Instruction,
    labels: [Option<&'a str>; 2],
}

impl<'a> Parser<'a> {
    /// Gives the next word to `read`.
    fn expect(
        &mut self,
        expected: &'static str,
        read: impl FnOnce(&mut Self, &'a str) -> Option<()>,
    ) -> Result<(), ParseError> {
        let word = self.words.next().unwrap_or_default();
        read(self, word).ok_or_else(|| ParseError { expected, found: word.into() })
    }

    fn next_is(&mut self, test: impl FnOnce(&str) -> bool) -> bool {
        self.words.peek().is_some_and(|word| test(word))
    }

    fn line(&mut self, generation: Generation) -> Result<(), ParseError> {
        if self.next_is(|word| word.starts_with('(')) {
            self.expect("a predicate", Self::predicate)?;
        }
        self.expect("an operation", Self::operation)?;
        let opcode = self.instruction.opcode;
        let form = opcode.form(generation);
        if !implies_one_channel(opcode) || self.next_is(|word| word.starts_with('(')) {
            self.expect("channels, such as (8|M0)", Self::channels)?;
        }
        if self.next_is(|word| word.starts_with('(') && !word.starts_with("(sat)")) {
            self.expect("a condition", Self::condition)?;
        }
        if has_destination(form) {
            self.expect("a destination", Self::destination)?;
        }
        let is_register = |word: &str| word.contains(['.', '[']);
        if matches!(form, Form::Branch | Form::DoubleBranch | Form::Call) && !self.next_is(is_register) {
            self.targets(form)?;
        }
        for index in 0..self.instruction.source_count() {
            self.expect("a source", |parser, word| parser.source(index, word))?;
        }
        if matches!(form, Form::Send | Form::SplitSend) {
            self.expect("an extended descriptor", Self::extended_descriptor)?;
            self.expect("a descriptor", Self::descriptor)?;
        }
        if matches!(Style::of(&self.instruction), Style::Ternary | Style::Macro)
            && !self.instruction.has(Options::ALIGN16)
        {
            self.instruction.respell_as_align16();
        }
        self.expect("the end of the instruction", |_, word| word.is_empty().then_some(()))
    }

    fn predicate(&mut self, word: &str) -> Option<()> {
        let mut rest = word.strip_circumfix('(', ')')?;
        if take(&mut rest, "W") {
            self.instruction.options |= Options::NO_MASK;
            if !take(&mut rest, "&") {
                return rest.is_empty().then_some(());
            }
        }
        let invert = take(&mut rest, "~");
        self.instruction.flag = take_flag(&mut rest)?;
        self.instruction.predicate =
            Some(Predicate { control: PREDICATES.iter().find(|row| row.1 == rest)?.0, invert });
        Some(())
    }

    fn operation(&mut self, word: &str) -> Option<()> {
        let (name, suffix) = word.split_once('.').map_or((word, None), |(name, suffix)| (name, Some(suffix)));
        self.instruction.opcode = name.parse().ok()?;
        match (self.instruction.opcode, suffix) {
            (Opcode::Math, _) => self.instruction.detail = Detail::Math(suffix?.parse().ok()?),
            (_, Some("b")) => self.instruction.options |= Options::BRANCH_CONTROL,
            (_, Some(_)) => return None,
            (_, None) => {}
        }
        Some(())
    }

    fn channels(&mut self, word: &str) -> Option<()> {
        let (size, offset) = word.strip_circumfix('(', ')')?.split_once("|M")?;
        (self.instruction.exec_size, self.instruction.channel_offset) = (size.parse().ok()?, offset.parse().ok()?);
        Some(())
    }

    fn condition(&mut self, word: &str) -> Option<()> {
        let (name, mut rest) = word.strip_prefix('(')?.split_once(')')?;
        if name != "eo" {
            self.instruction.condition = Some(name.parse().ok()?);
        }
        let flag = take_flag(&mut rest)?;
        let agrees = self.instruction.predicate.is_none() || self.instruction.flag == flag;
        self.instruction.flag = flag;
        (agrees && rest.is_empty()).then_some(())
    }

    fn destination(&mut self, mut word: &str) -> Option<()> {
        self.instruction.options.set(Options::SATURATE, take(&mut word, "(sat)"));
        let Operand { place, ty, macro_accumulator, region, channels } = Operand::parse(word, self.style())?;
        let stride = region.map_or(Some(1), |stride| stride.parse().ok())?;
        let write_mask = channels.map_or(WRITE_ALL, |channels| channels.iter().fold(0, |mask, bit| mask | 1 << bit));
        self.instruction.destination = Destination { place, ty, stride, write_mask, macro_accumulator };
        Some(())
    }

    fn style(&self) -> Style {
        Style::of(&self.instruction)
    }

    fn source(&mut self, index: usize, word: &str) -> Option<()> {
        if word.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit()) {
            self.instruction.sources[index] = parse_immediate(word)?.into();
            return Some(());
        }
        let mut rest = word;
        let negate = take(&mut rest, "-") || take(&mut rest, "~");
        let absolute = take(&mut rest, "(abs)");
        let Operand { place, ty, macro_accumulator, region, channels } = Operand::parse(rest, self.style())?;
        let region = match (self.style(), region) {
            (Style::Ternary, _) => {
                [Region::SCALAR, Region::QUADS][TERNARY_REGIONS[index].iter().position(|&text| Some(text) == region)?]
            }
            (Style::Macro, None) => Region::QUADS,
            (Style::Payload | Style::Pointer, None) => Region::SCALAR,
            _ => parse_region(region?)?,
        };
        let swizzle = channels.map_or(Some(Swizzle::IDENTITY), |channels| channels.try_into().ok().map(Swizzle))?;
        self.instruction.sources[index] =
            RegisterSource { place, ty, region, swizzle, negate, absolute, macro_accumulator }.into();
        Some(())
    }

    fn targets(&mut self, form: Form) -> Result<(), ParseError> {
        let mut bytes = [0; 2];
        for (index, bytes) in bytes.iter_mut().enumerate().take(if form == Form::DoubleBranch { 2 } else { 1 }) {
            self.expect("a label or a number of bytes", |parser, word| {
                if word.starts_with(|first: char| first.is_alphabetic() || first == '_') {
                    parser.labels[index] = Some(word);
                } else {
                    *bytes = word.parse().ok()?;
                }
                Some(())
            })?;
        }
        self.instruction.detail = Detail::Targets(Targets { jip: bytes[0], uip: bytes[1] });
        Ok(())
    }

    fn extended_descriptor(&mut self, word: &str) -> Option<()> {
        let (first, function) = word.split_once('|').unwrap_or((word, "0"));
        let (extended, function) = match parse_descriptor(first)? {
            Descriptor::Immediate(bits) => {
                if bits & END_OF_THREAD_BIT != 0 {
                    self.instruction.options |= Options::END_OF_THREAD;
                }
                (Descriptor::Immediate(bits & !(END_OF_THREAD_BIT | FUNCTION_BITS)), (bits & FUNCTION_BITS) as u8)
            }
            address => (address, parse_integer(function)?.try_into().ok()?),
        };
        let function = SharedFunction::from_repr(function)?;
        self.instruction.detail = Detail::Send(SendDetail { function, descriptor: Descriptor::Immediate(0), extended });
        Some(())
    }

    fn descriptor(&mut self, word: &str) -> Option<()> {
        let Detail::Send(detail) = &mut self.instruction.detail else { return None };
        detail.descriptor = parse_descriptor(word)?;
        Some(())
    }
}

/// The parts of `place[.mme][<region>[.channels]][:type]`.
struct Operand<'a> {
    place: Place,
    ty: Type,
    macro_accumulator: Option<u8>,
    region: Option<&'a str>,
    channels: Option<Vec<u8>>,
}

impl<'a> Operand<'a> {
    fn parse(word: &'a str, style: Style) -> Option<Self> {
        let (mut rest, ty) = match word.split_once(':') {
            Some((rest, ty)) => (rest, ty.parse().ok()?),
            None => (word, style.implied_type()?),
        };
        let place = take_place(&mut rest, ty)?;
        let mut operand = Self { place, ty, macro_accumulator: None, region: None, channels: None };
        if style == Style::Macro && !take(&mut rest, ".nomme") {
            rest = rest.strip_prefix(".mme")?;
            operand.macro_accumulator = Some(take_number(&mut rest)?);
        }
        if take(&mut rest, "<") {
            let (region, after) = rest.split_once('>')?;
            (operand.region, rest) = (Some(region), after);
        }
        if !rest.is_empty() {
            let index = |name| CHANNELS.iter().position(|&channel| channel == name).map(|index| index as u8);
            operand.channels = Some(rest.strip_prefix('.')?.chars().map(index).collect::<Option<_>>()?);
        }
        Some(operand)
    }
}

/// Removes a prefix, if it is there.
fn take(text: &mut &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn take_while<'a>(text: &mut &'a str, test: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|character| !test(character)).unwrap_or(text.len()));
    *text = rest;
    taken
}

fn take_number<T: FromStr>(text: &mut &str) -> Option<T> {
    take_while(text, |character| character.is_ascii_digit() || character == '-').parse().ok()
}

fn take_flag(text: &mut &str) -> Option<Flag> {
    let register = take(text, "f").then(|| take_number(text))??;
    Some(Flag { register, half: take(text, ".").then(|| take_number(text))?? })
}

fn take_place(text: &mut &str, ty: Type) -> Option<Place> {
    if take(text, "r[a0.") {
        let address = take_number(text)?;
        let offset = if take(text, ",") { take_number(text)? } else { 0 };
        return take(text, "]").then_some(Place::Indirect { address, offset });
    }
    let letters = take_while(text, |character| character.is_ascii_lowercase());
    let has_digit = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
    let number = if has_digit(text) { Some(take_number(text)?) } else { None };
    let register = Register::from_name(letters, number)?;
    let has_element = text.strip_prefix('.').is_some_and(has_digit) && take(text, ".");
    let element: u8 = if has_element { take_number(text)? } else { 0 };
    let odd_bytes = if take(text, "+") { take_number(text)? } else { 0 };
    Some(Place::Direct { register, offset: element.checked_mul(ty.size())?.checked_add(odd_bytes)? })
}

fn parse_region(text: &str) -> Option<Region> {
    let (vertical, row) = match text.split_once(';') {
        Some((vertical, row)) => (vertical.parse().ok()?, row),
        None => (Region::ADDRESS_PER_ROW, text),
    };
    let (width, horizontal) = row.split_once(',')?;
    Some(Region::new(vertical, width.parse().ok()?, horizontal.parse().ok()?))
}

fn parse_integer(text: &str) -> Option<i128> {
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()
}

/// Reads an integer, or a float as its bits in hexadecimal or as a decimal number.
fn parse_immediate(word: &str) -> Option<Immediate> {
    let (value, ty) = word.split_once(':')?;
    let ty = ty.parse().ok()?;
    let bits = match ty {
        Type::F if !value.starts_with("0x") => value.parse::<f32>().ok()?.to_bits().into(),
        Type::DF if !value.starts_with("0x") => value.parse::<f64>().ok()?.to_bits(),
        _ if ty.is_float() && !value.starts_with("0x") => return None,
        _ => {
            let limit = 1 << Immediate::width(ty);
            parse_integer(value).filter(|value| (-limit / 2..limit).contains(value))? as u64
        }
    };
    Some(Immediate::new(ty, bits))
}

fn parse_descriptor(word: &str) -> Option<Descriptor> {
    match word.strip_prefix("a0.") {
        Some(element) => element.parse().ok().map(Descriptor::Address),
        None => parse_integer(word)?.try_into().ok().map(Descriptor::Immediate),
    }
}

fn parse_options(text: &str) -> Option<Options> {
    let option = |name: &str| OPTIONS.iter().find(|row| row.1 == name.trim()).map(|row| row.0);
    text.strip_suffix('}')?.split(',').map(option).collect()
}
