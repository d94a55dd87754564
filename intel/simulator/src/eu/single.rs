//! A shortcut for the commonest operations on floats, which the host can do in their own precision.
//!
//! It gives the same bits as the general way in `float`.

use cruller_intel_hardware::state::Rounding;
use cruller_intel_isa::{Condition, Opcode, Type};
use multiversion::multiversion;

use super::alu::Alu;
use super::operand::{Access, Lanes, Operand, lanes};
use super::{Registers, float};

const SIGN: u32 = 1 << 31;

/// Whether the shortcut is open to an instruction.
pub fn suits(alu: &Alu) -> bool {
    let plain = match alu.opcode {
        Opcode::Add | Opcode::Mul | Opcode::Mad => alu.condition.is_none(),
        Opcode::Sel => matches!(alu.condition, Some(Condition::Lt | Condition::Ge)),
        _ => false,
    };
    let singles = alu.sources[..alu.source_count].iter().chain([&alu.destination]).all(|operand| operand.ty == Type::F);
    let to_registers =
        !alu.writes_accumulator && !matches!(alu.destination.access, Access::Null | Access::Accumulator(_));
    plain && singles && to_registers && !alu.saturate
}

/// Runs an instruction that [`suits`] it.
#[multiversion(targets("x86_64+avx2+fma"))]
pub fn execute(alu: &Alu, registers: &mut Registers, running: u32) -> Option<()> {
    let mode = alu.mode(registers);
    if mode.rounding() != Rounding::NearestEven {
        return float::execute(alu, registers, running);
    }
    let least = (mode.flush_below(Type::F) as f32).to_bits();
    let (a, b) = (load(&alu.sources[0], registers, least), load(&alu.sources[1], registers, least));
    let result = match (alu.opcode, alu.condition) {
        (Opcode::Add, _) => lanes(|lane| a[lane] + b[lane]),
        (Opcode::Mul, _) => lanes(|lane| a[lane] * b[lane]),
        (Opcode::Mad, _) => {
            let c = load(&alu.sources[2], registers, least);
            lanes(|lane| b[lane].mul_add(c[lane], a[lane]))
        }
        (_, Some(Condition::Lt)) => {
            lanes(|lane| if (a[lane] < b[lane]) | b[lane].is_nan() { a[lane] } else { b[lane] })
        }
        _ => lanes(|lane| if (a[lane] >= b[lane]) | b[lane].is_nan() { a[lane] } else { b[lane] }),
    };
    alu.destination.store_elements(registers, running, lanes(|lane| flush(result[lane].to_bits(), least)));
    Some(())
}

/// Makes a value zero if its magnitude has lesser bits than `least`.
#[inline(always)]
fn flush(bits: u32, least: u32) -> u32 {
    bits & if bits & !SIGN < least { SIGN } else { u32::MAX }
}

#[inline(always)]
fn load(operand: &Operand, registers: &Registers, least: u32) -> Lanes<f32> {
    let (clear, flip) = (SIGN * u32::from(operand.absolute), SIGN * u32::from(operand.negate));
    let bits = operand.load::<u32>(registers);
    lanes(|lane| f32::from_bits(flush(bits[lane], least) & !clear ^ flip))
}
