//! Splits instructions into as few pieces as the chip's rules on regions allow.

use cruller_intel_isa::{Opcode, Type};
use cruller_program::Chip;

use crate::chip::Abilities;
use crate::machine::{Action, Inst, Operand, Program, ROW, rows};

/// Splits each instruction that has too many channels.
pub fn split(program: &mut Program) {
    let mut insts = Vec::with_capacity(program.insts.len());
    for inst in &program.insts {
        let mut count = inst.channels.count;
        while count > 1 && !fits(program.chip, inst, count) {
            count /= 2;
        }
        for (skip, channels) in inst.channels.pieces(count) {
            let piece = insts.push_mut(Inst { channels, ..*inst });
            piece.operands_mut().for_each(|operand| *operand = operand.skip(skip));
        }
    }
    program.insts = insts;
}

/// Whether an instruction can run with `count` channels.
fn fits(chip: Chip, inst: &Inst, count: u32) -> bool {
    let limit = match inst.action {
        Action::Math(function) if function.is_integer() => 8,
        Action::Alu(Opcode::Mad) if chip.is_gen7() => 8,
        // The flag of a longer comparison would seem ready too soon.
        Action::Alu(Opcode::Cmp) if chip.is_gen7() && inst.destination.reg().is_some() => 8,
        Action::Alu(_) | Action::Math(_) => count,
        _ => return true,
    };
    let rows = |operand: Operand| rows(&operand.span(count)).len();
    let has_double = inst.operands().any(|operand| operand.ty == Type::DF);
    let widest = if has_double { 8 * (1 + u32::from(chip.is_gen7())) } else { 4 };
    if count > limit || count * widest > 2 * ROW || inst.operands().any(|operand| rows(operand) > 2) {
        return false;
    }
    if chip.is_gen8_or_later() || rows(inst.destination) < 2 {
        return true;
    }
    // Before Gen8, the second register of a destination takes the second of each source, and the next 8 bits of the
    // mask, or 4 for doubles.
    let is_in_step = inst.sources.iter().all(|&source| source.stride == 0 || rows(source) == 2);
    is_in_step && (!inst.channels.masked || count == if has_double { 8 } else { 16 })
}
