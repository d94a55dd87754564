//! Compares decoded instructions with the text of Mesa's samples, by spelling them in Mesa's syntax.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use anyhow::Result;
use cruller_intel_isa::*;
use cruller_program::Generation;

/// The samples are never compacted.
const SIZE: usize = 16;

pub struct Sample {
    pub code: Vec<u8>,
    statements: Vec<String>,
    labels: HashMap<String, usize>,
}

impl Sample {
    pub fn read(expected: &Path) -> Result<Self> {
        let bytes = fs::read_to_string(expected)?;
        let code = bytes.split_whitespace().map(|byte| u8::from_str_radix(byte, 16)).collect::<Result<_, _>>()?;
        let mut sample = Self { code, statements: Vec::new(), labels: HashMap::new() };
        for mut statement in fs::read_to_string(expected.with_extension("asm"))?.split(';').map(str::trim) {
            while let Some((label, rest)) = statement.split_once(':').filter(|_| statement.starts_with("LABEL")) {
                sample.labels.insert(label.into(), sample.statements.len() * SIZE);
                statement = rest.trim();
            }
            sample.statements.push(statement.into());
        }
        Ok(sample)
    }

    /// Fails with both texts if the instruction is not what the sample says.
    pub fn compare(&self, generation: Generation, offset: usize, instruction: &Instruction) -> Result<(), String> {
        let statement = &self.statements[offset / SIZE];
        let (words, options) = statement.split_once('{').unwrap_or((statement, ""));
        // What follows the first line describes a message, and what stands in a comment repeats an immediate.
        let words = words.lines().next().unwrap_or_default().split("/*").next().unwrap_or_default();
        let theirs: Vec<_> =
            words.replace("a0 ", "a0+").split_whitespace().filter_map(|word| self.word(word, offset)).collect();
        let their_options: BTreeSet<_> =
            options.split([' ', ',', '}']).filter(|word| !word.is_empty()).map(String::from).collect();
        let (ours, our_options) = (spell(generation, instruction), spell_options(instruction));
        // Mesa also prints the operands that an instruction ignores, and the regions of payloads.
        let agrees = ours.len() <= theirs.len() && ours.iter().zip(&theirs).all(|(ours, theirs)| matches(ours, theirs));
        // After a descriptor in a0, Mesa prints the bits that name that register.
        let rest_is_null =
            theirs.iter().skip(ours.len()).all(|word| word.starts_with("null") || word.ends_with("0000200"));
        if agrees && rest_is_null && our_options == their_options {
            Ok(())
        } else {
            Err(format!("{ours:?} {our_options:?}, not {theirs:?} {their_options:?}"))
        }
    }

    /// Turns labels into distances and immediates into their bits, and drops what only introduces a target.
    fn word(&self, word: &str, offset: usize) -> Option<String> {
        if let Some(&target) = self.labels.get(word) {
            return Some((target as i64 - offset as i64).to_string());
        }
        (!matches!(word, "JIP:" | "UIP:")).then(|| immediate(word).unwrap_or_else(|| word.replace(".0<", "<")))
    }
}

/// Compares words. In ours, `*` stands for any text.
fn matches(ours: &str, theirs: &str) -> bool {
    ours.split_once('*').map_or(ours == theirs, |(start, end)| theirs.starts_with(start) && theirs.ends_with(end))
}

fn immediate(word: &str) -> Option<String> {
    let names = ["UD", "UW", "UQ", "UV", "VF", "DF", "D", "W", "Q", "V", "F"];
    let (value, name) = names.iter().find_map(|name| Some((word.strip_suffix(name)?, name)))?;
    let ty = name.to_lowercase().parse().ok()?;
    let (ty, bits) = match (value.strip_prefix("0x"), ty) {
        (Some(digits), Type::F) if digits.len() > 8 => (Type::DF, u64::from_str_radix(digits, 16).ok()?),
        (Some(digits), _) => (ty, u64::from_str_radix(digits, 16).ok()?),
        (None, Type::F) => (ty, value.parse::<f32>().ok()?.to_bits().into()),
        (None, Type::DF) => (ty, value.parse::<f64>().ok()?.to_bits()),
        (None, _) => (ty, value.parse::<i64>().ok()? as u64),
    };
    Some(Immediate::new(ty, bits).to_string())
}

fn spell(generation: Generation, instruction: &Instruction) -> Vec<String> {
    let form = instruction.opcode.form(generation);
    let mut words: Vec<_> = instruction.predicate.iter().map(|&test| spell_predicate(test, instruction.flag)).collect();
    words.extend(spell_operation(instruction).split(' ').map(String::from));
    let Destination { place, ty, stride, write_mask, .. } = instruction.destination;
    match form {
        Form::Nullary | Form::Branch | Form::DoubleBranch | Form::SourceOnly => {}
        Form::SplitSend => words.push(spell_operand(place, "", ty)),
        _ => {
            let channels =
                if write_mask == WRITE_ALL { String::new() } else { format!(".{}", message::Channels(write_mask)) };
            words.push(spell_operand(place, &format!("<{stride}>{channels}"), ty));
        }
    }
    words.extend(instruction.used_sources().iter().map(|source| match source {
        Source::Immediate(immediate) => immediate.to_string(),
        Source::Register(source) if matches!(form, Form::Send | Form::SplitSend | Form::SourceOnly) => {
            spell_operand(source.place, "*", source.ty)
        }
        Source::Register(source) => spell_source(generation, instruction, source),
    }));
    match instruction.detail {
        Detail::Targets(Targets { jip, uip }) => {
            words.extend([jip, uip].iter().take(if form == Form::DoubleBranch { 2 } else { 1 }).map(i32::to_string));
        }
        Detail::Send(SendDetail { descriptor, extended, .. }) => {
            let end = u32::from(instruction.has(Options::END_OF_THREAD) && form == Form::Send) << 31;
            let count = if form == Form::SplitSend { 2 } else { 1 };
            words.extend([(descriptor, end), (extended, 0)].iter().take(count).map(
                |(descriptor, end)| match descriptor {
                    Descriptor::Immediate(bits) => format!("{:#010x}", bits | end),
                    Descriptor::Address(_) if form == Form::Send => "a0<0,1,0>UD".into(),
                    Descriptor::Address(_) => "g[a0]UD".into(),
                },
            ));
        }
        Detail::None | Detail::Math(_) => {}
    }
    words
}

fn spell_predicate(Predicate { control, invert }: Predicate, flag: Flag) -> String {
    let suffix = match control {
        PredicateControl::Normal => String::new(),
        PredicateControl::Any(group) => format!(".any{group}h"),
        PredicateControl::All(group) => format!(".all{group}h"),
        PredicateControl::AnyVertical => ".anyv".into(),
        PredicateControl::AllVertical => ".allv".into(),
        PredicateControl::Replicate(channel) => format!(".{}", message::Channels(1 << channel)),
    };
    format!("({}{flag}{suffix})", if invert { '-' } else { '+' })
}

fn spell_operation(instruction: &Instruction) -> String {
    let mut text = instruction.opcode.to_string();
    if instruction.has(Options::SATURATE) {
        text += ".sat";
    }
    if let Some(condition) = instruction.condition {
        text += [".z", ".nz", ".g", ".ge", ".l", ".le", ".r", ".o", ".u"][condition as usize - 1];
        if !matches!(instruction.opcode, Opcode::Sel | Opcode::Csel) {
            text += &format!(".{}", instruction.flag);
        }
    }
    match instruction.detail {
        Detail::Math(MathFunction::Sqrt) => text += " sqrt",
        Detail::Math(MathFunction::Rsqrt) => text += " rsq",
        Detail::Math(MathFunction::Quotient) => text += " intdiv",
        Detail::Math(MathFunction::Remainder) => text += " intmod",
        Detail::Math(function) => text += &format!(" {function}"),
        _ => {}
    }
    if instruction.opcode == Opcode::Nop { text } else { format!("{text}({})", instruction.exec_size) }
}

fn spell_operand(place: Place, shape: &str, ty: Type) -> String {
    let place = match place {
        Place::Indirect { address: 0, offset: 0 } => "g[a0]".into(),
        Place::Indirect { address: 0, offset } => format!("g[a0+{offset}]"),
        Place::Indirect { address, offset } => format!("g[a0.{address}+{offset}]"),
        Place::Direct { register, offset } => {
            let name = match register {
                Register::General(number) => format!("g{number}"),
                Register::ChannelEnable => "mask0".into(),
                _ => register.to_string(),
            };
            if offset == 0 { name } else { format!("{name}.{}", offset / ty.size()) }
        }
    };
    format!("{place}{shape}{}", ty.to_string().to_uppercase())
}

fn spell_source(generation: Generation, instruction: &Instruction, source: &RegisterSource) -> String {
    let Region { vertical, width, horizontal } = source.region;
    let is_ternary = instruction.opcode.form(generation) == Form::Ternary;
    let mut shape = match vertical {
        Region::ADDRESS_PER_ROW => format!("<VxH,{width},{horizontal}>"),
        _ if instruction.has(Options::ALIGN16) && !is_ternary => format!("<{vertical}>"),
        _ => format!("<{vertical},{width},{horizontal}>"),
    };
    let Swizzle(channels) = source.swizzle;
    if source.swizzle != Swizzle::IDENTITY {
        let shown = if channels == [channels[0]; 4] { 1 } else { 4 };
        shape.push('.');
        shape.extend(channels[..shown].iter().map(|channel| message::Channels(1 << channel).to_string()));
    }
    let complements = instruction.opcode.is_logic() && generation >= Generation::Gen8;
    let sign = [(source.negate && complements, "~"), (source.negate && !complements, "-"), (source.absolute, "(abs)")];
    let sign: String = sign.iter().filter(|row| row.0).map(|row| row.1).collect();
    sign + &spell_operand(source.place, &shape, source.ty)
}

fn spell_options(instruction: &Instruction) -> BTreeSet<String> {
    if instruction.opcode == Opcode::Nop {
        return BTreeSet::new();
    }
    let names = [
        (Options::NO_MASK, "WE_all"),
        (Options::NO_DEPENDENCY_CLEAR, "NoDDClr"),
        (Options::NO_DEPENDENCY_CHECK, "NoDDChk"),
        (Options::SWITCH, "switch"),
        (Options::ACCUMULATOR_WRITE, "AccWrEnable"),
        (Options::END_OF_THREAD, "EOT"),
    ];
    let mut options: BTreeSet<_> =
        names.iter().filter(|row| instruction.has(row.0)).map(|row| row.1.to_owned()).collect();
    options.insert(if instruction.has(Options::ALIGN16) { "align16" } else { "align1" }.into());
    let offset = instruction.channel_offset;
    options.extend(match instruction.exec_size {
        size if size < 8 || !offset.is_multiple_of(8) => Some(format!("{}N", offset / 4 + 1)),
        8 => Some(format!("{}Q", offset / 8 + 1)),
        16 => Some(format!("{}H", offset / 16 + 1)),
        _ => None,
    });
    options
}
