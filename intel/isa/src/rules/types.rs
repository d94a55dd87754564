//! The rules of types, and of conversions between them.

use cruller_program::Chip;
use cruller_program::Generation::{Gen7, Gen8};

use super::{Subject, Verdict, direct_offset, is_accumulator, rule};
use crate::{Form, Opcode, Options, Place, Region, Register, RegisterSource, Type};

pub fn check(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let has_float = subject.source_types().any(Type::is_float);
    // The second source of `smov` is a mask.
    let is_alike = instruction.opcode == Opcode::Smov || subject.source_types().all(Type::is_float);
    rule(!has_float || is_alike, "sources are all integers or all floats")?;
    let has_double = subject.source_types().any(|ty| ty == Type::DF);
    rule(!has_double || subject.source_types().all(|ty| ty == Type::DF), "sources are all doubles or none")?;
    let has = |test: fn(Type) -> bool| subject.types().any(test);
    rule(
        !has(|ty| ty.size() == 8) || !has(|ty| ty.size() == 1 || ty == Type::HF),
        "64 bits do not convert to bytes or halves",
    )?;
    if subject.mixes_floats() {
        mixed_floats(subject)?;
    }
    if instruction.opcode.latest_form() == Form::Ternary {
        return Ok(());
    }
    if !subject.is_align16() {
        narrowing(subject)?;
        vector_immediate(subject)?;
    }
    if subject.generation >= Gen8 && subject.chip.is_low_power() { low_power_qwords(subject) } else { Ok(()) }
}

/// Whether the instruction copies bits unchanged.
fn is_raw_move(subject: &Subject) -> bool {
    let instruction = subject.instruction;
    let (from, to) = (instruction.sources[0].ty(), instruction.destination.ty);
    let keeps_bits = from == to || from.size() == to.size() && !from.is_float() && !to.is_float() && !from.is_vector();
    instruction.opcode == Opcode::Mov && keeps_bits && !instruction.has(Options::SATURATE) && !subject.has_modifiers()
}

/// Whether the chip can compute with halves and floats at once, and pack the halves that it writes.
fn has_mixed_mode(subject: &Subject) -> bool {
    subject.generation >= Gen8 && subject.chip != Chip::Bdw
}

/// A result narrower than the operation stays in the channel that computed it.
fn narrowing(subject: &Subject) -> Verdict {
    let destination = subject.instruction.destination;
    let (size, channel) = (destination.ty.size(), subject.execution_size());
    let is_single = subject.instruction.exec_size == 1;
    let offset = direct_offset(destination.place).unwrap_or(0);
    let converts_half = subject.types().any(|ty| ty == Type::HF) && subject.types().any(|ty| !ty.is_float());
    if converts_half && !is_single {
        let fills_dwords = destination.stride * size == 4 && offset.is_multiple_of(4);
        return rule(fills_dwords, "a conversion between halves and integers writes aligned dwords");
    }
    let packs_halves = destination.ty == Type::HF && destination.stride == 1 && has_mixed_mode(subject);
    // Gen7 writes a float that it narrows from a double twice, whatever the stride says.
    let is_paired = subject.generation == Gen7 && channel == 8;
    if size >= channel || is_single || is_raw_move(subject) || packs_halves || is_paired {
        return Ok(());
    }
    // Intel's compiler puts the bytes of a word operation in dwords too.
    rule(
        destination.stride * size == channel || destination.stride == 4 && size == 1 && channel == 2,
        "a narrow destination has the stride of the execution type",
    )?;
    let may_be_odd = size == 1 || size == 2 && has_mixed_mode(subject);
    let is_aligned = offset.is_multiple_of(channel) || may_be_odd && offset % channel == size;
    rule(is_aligned, "a narrow destination has the alignment of the execution type")
}

fn vector_immediate(subject: &Subject) -> Verdict {
    let Some(ty) = subject.source_types().find(|ty| ty.is_vector()) else { return Ok(()) };
    let destination = subject.instruction.destination;
    let offset = direct_offset(destination.place).unwrap_or(0);
    rule(offset.is_multiple_of(16), "the destination of a vector immediate is aligned to 16 bytes")?;
    let step = destination.stride * destination.ty.size();
    // Intel's compiler also writes up to four dwords, which get every other element.
    rule(
        step == ty.size() || step == 4 && subject.instruction.exec_size <= 4,
        "the destination of a vector immediate has the stride of its elements",
    )
}

fn mixed_floats(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let destination = instruction.destination;
    if !has_mixed_mode(subject) {
        return rule(instruction.opcode == Opcode::Mov, "on Broadwell only `mov` mixes halves and floats");
    }
    let is_direct = subject.register_sources().all(|source| source.place.register().is_some());
    rule(is_direct, "sources that mix halves and floats are direct")?;
    let packs_halves = destination.ty == Type::HF && destination.stride == 1;
    if packs_halves && instruction.exec_size > 1 {
        rule(instruction.exec_size <= 8, "at most 8 packed halves come of floats")?;
        let offset = direct_offset(destination.place).unwrap_or(0);
        rule(offset.is_multiple_of(16), "packed halves that come of floats are aligned to 16 bytes")?;
        let reads_accumulator = subject.register_sources().any(|source| is_accumulator(source.place));
        rule(!reads_accumulator && instruction.opcode != Opcode::Mac, "packed halves cannot come of the accumulator")?;
    }
    let computes_floats = destination.ty == Type::F && instruction.opcode != Opcode::Mov;
    rule(!computes_floats || instruction.exec_size <= 8, "at most 8 floats come of halves and floats")?;
    let is_packed_half =
        |source: &RegisterSource| source.ty == Type::HF && source.region.stride(instruction.exec_size) == Some(1);
    let is_math = instruction.opcode == Opcode::Math;
    rule(
        !is_math || !subject.register_sources().any(is_packed_half),
        "the math unit mixes only strided halves with floats",
    )
}

/// The low-power chips from Cherryview on cannot move data between the qwords of a register while they work on 64 bits.
fn low_power_qwords(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let is_dword = |ty| matches!(ty, Type::D | Type::UD);
    let multiplies_dwords = instruction.opcode == Opcode::Mul && subject.source_types().all(is_dword);
    if !multiplies_dwords && subject.types().all(|ty| ty.size() < 8) {
        return Ok(());
    }
    let is_plain = |place: Place| matches!(place.register(), Some(Register::General(_) | Register::Null));
    rule(subject.places().all(is_plain), "on a low-power chip, 64-bit operands are direct general registers")?;
    let uses_accumulator = instruction.opcode == Opcode::Mac || instruction.has(Options::ACCUMULATOR_WRITE);
    rule(!uses_accumulator, "on a low-power chip, a 64-bit operation cannot use the accumulator")?;
    let controls = Options::NO_DEPENDENCY_CHECK | Options::NO_DEPENDENCY_CLEAR;
    rule(
        !instruction.options.intersects(controls),
        "on a low-power chip, a 64-bit operation has no dependency control",
    )?;
    if subject.is_align16() {
        return Ok(());
    }
    let destination = instruction.destination;
    let step = destination.stride * destination.ty.size();
    for source in subject.register_sources().filter(|source| source.region != Region::SCALAR) {
        let Region { vertical, width, horizontal } = source.region;
        rule(vertical == width * horizontal, "on a low-power chip, the rows of a 64-bit operation follow each other")?;
        let keeps_qwords = horizontal * source.ty.size() == step && step.is_multiple_of(8);
        rule(keeps_qwords, "on a low-power chip, the operands of a 64-bit operation have one stride, of whole qwords")?;
        let same_offset = direct_offset(source.place) == direct_offset(destination.place);
        rule(same_offset, "on a low-power chip, the operands of a 64-bit operation have one offset")?;
    }
    Ok(())
}
