//! Operations on integers.
//!
//! The hardware computes in more bits than its operands have, and narrows only the result. So does this.

use cruller_intel_isa::{Condition, MathFunction, Opcode, Type};
use multiversion::multiversion;
use num_traits::{AsPrimitive, PrimInt, Signed, WrappingAdd, WrappingMul, WrappingNeg};

use super::alu::{Alu, compare, select};
use super::operand::{Access, Lanes, Operand, WIDTH, lanes, mask_of};
use super::{Registers, float, rounding};

/// A type to compute in.
trait Exact:
    PrimInt + Signed + Default + WrappingAdd + WrappingMul + WrappingNeg + From<i64> + AsPrimitive<i64> + Into<i128>
{
    /// As many bits of `value` as fit.
    fn wrap(value: i128) -> Self;
}

impl Exact for i64 {
    #[inline(always)]
    fn wrap(value: i128) -> Self {
        value as Self
    }
}

impl Exact for i128 {
    fn wrap(value: i128) -> Self {
        value
    }
}

/// Runs an instruction in 64 bits. Returns nothing if it has no meaning on integers.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx512cd+bmi2", "x86_64+avx2+bmi2+lzcnt"))]
pub fn execute(alu: &Alu, registers: &mut Registers, running: u32) -> Option<()> {
    run::<i64>(alu, registers, running)
}

/// The same in 128 bits.
pub fn execute_wide(alu: &Alu, registers: &mut Registers, running: u32) -> Option<()> {
    run::<i128>(alu, registers, running)
}

#[inline(always)]
fn run<I: Exact>(alu: &Alu, registers: &mut Registers, running: u32) -> Option<()> {
    let complement = alu.opcode.is_logic() && !alu.before_gen8;
    let mut sources = [[I::zero(); WIDTH]; 3];
    for (values, source) in sources.iter_mut().zip(&alu.sources).take(alu.source_count) {
        *values = load(source, registers, complement);
    }
    let [a, b, _] = &sources;
    if matches!(alu.opcode, Opcode::Cmp | Opcode::Cmpn) {
        alu.store_comparison(registers, running, compare(alu.condition?, a, b)?);
        return Some(());
    }
    let mut result = compute(alu, &sources, registers)?;
    if alu.writes_accumulator {
        let carries = matches!(alu.opcode, Opcode::Addc | Opcode::Subb);
        let kept = lanes(|lane| if carries { result[lane].as_() >> 32 & 1 } else { result[lane].as_() });
        alu.accumulator.store(registers, running, &kept);
    }
    if alu.opcode == Opcode::Mach {
        result = lanes(|lane| result[lane] >> 32);
    }
    store(alu, registers, running, result)
}

#[inline(always)]
fn load<I: Exact>(operand: &Operand, registers: &Registers, complement: bool) -> Lanes<I> {
    macro_rules! extend {
        ($type:ty) => {{
            let elements = operand.load::<$type>(registers);
            lanes(|lane| I::wrap(elements[lane].into()))
        }};
    }
    let mut values = match operand.ty {
        _ if matches!(operand.access, Access::Accumulator(_)) => extend!(i64),
        Type::UB => extend!(u8),
        Type::B => extend!(i8),
        Type::UW => extend!(u16),
        Type::W => extend!(i16),
        Type::UD => extend!(u32),
        Type::D => extend!(i32),
        Type::UQ => extend!(u64),
        _ => extend!(i64),
    };
    if operand.absolute && operand.ty.is_signed() {
        values = lanes(|lane| values[lane].max(values[lane].wrapping_neg()));
    }
    if operand.negate {
        values = lanes(|lane| if complement { !values[lane] } else { values[lane].wrapping_neg() });
    }
    values
}

#[inline(always)]
fn compute<I: Exact>(alu: &Alu, [a, b, c]: &[Lanes<I>; 3], registers: &Registers) -> Option<Lanes<I>> {
    let qwords = alu.sources[0].ty.size() == 8 || alu.destination.ty.size() == 8;
    let count = |lane: usize| b[lane].as_() as usize & if qwords { 63 } else { 31 };
    let low_word: I = 0xffff.into();
    let accumulator = || load::<I>(&alu.accumulator, registers, false);
    Some(match alu.opcode {
        Opcode::Mov => *a,
        Opcode::Sel => {
            let first = alu.condition.map_or(Some(alu.enable.predicate(registers)), |test| compare(test, a, b))?;
            select(first, a, b)
        }
        Opcode::Not => lanes(|lane| !a[lane]),
        Opcode::And => lanes(|lane| a[lane] & b[lane]),
        Opcode::Or => lanes(|lane| a[lane] | b[lane]),
        Opcode::Xor => lanes(|lane| a[lane] ^ b[lane]),
        Opcode::Shl => lanes(|lane| a[lane] << count(lane)),
        Opcode::Asr => lanes(|lane| a[lane] >> count(lane)),
        Opcode::Shr => {
            let whole = qwords || matches!(alu.sources[0].access, Access::Accumulator(_));
            let bits = if whole { u64::MAX } else { u32::MAX.into() };
            lanes(|lane| I::wrap(((a[lane].as_() as u64 & bits) >> count(lane)).into()))
        }
        Opcode::Add | Opcode::Addc => lanes(|lane| a[lane].wrapping_add(&b[lane])),
        Opcode::Subb => lanes(|lane| a[lane] - b[lane]),
        Opcode::Avg => lanes(|lane| (a[lane] + b[lane] + I::one()) >> 1),
        // Before Gen8 the multiplier has 32 bits by 16.
        Opcode::Mul if alu.before_gen8 && alu.sources[0].ty.size() == 4 && alu.sources[1].ty.size() == 4 => {
            lanes(|lane| a[lane].wrapping_mul(&(b[lane] & low_word)))
        }
        Opcode::Mul => lanes(|lane| a[lane].wrapping_mul(&b[lane])),
        Opcode::Mad => lanes(|lane| b[lane].wrapping_mul(&c[lane]).wrapping_add(&a[lane])),
        Opcode::Mac | Opcode::Mach => {
            let (sum, used) = (accumulator(), if alu.opcode == Opcode::Mach { !low_word } else { !I::zero() });
            lanes(|lane| a[lane].wrapping_mul(&(b[lane] & used)).wrapping_add(&sum[lane]))
        }
        _ => {
            let result = on_dwords(alu, [a, b, c].map(|source| lanes(|lane| source[lane].as_())))?;
            lanes(|lane| result[lane].into())
        }
    })
}

/// The rarer operations, none of which has qwords.
#[inline(never)]
fn on_dwords(alu: &Alu, [a, b, c]: [Lanes<i64>; 3]) -> Option<Lanes<i64>> {
    let signed = alu.sources[0].ty.is_signed();
    let bits = |operation: fn(u32) -> u32| lanes(|lane| operation(a[lane] as u32).into());
    let field = |lane: usize| ((1 << (a[lane] & 31)) - 1, b[lane] & 31);
    Some(match (alu.opcode, alu.function) {
        (Opcode::Lzd, _) => bits(u32::leading_zeros),
        (Opcode::Cbit, _) => bits(u32::count_ones),
        (Opcode::Bfrev, _) => bits(u32::reverse_bits),
        (Opcode::Fbl, _) => bits(|value| value.lowest_one().unwrap_or(u32::MAX)),
        (Opcode::Fbh, _) if signed => bits(|value| first_bit_high(if (value as i32) < 0 { !value } else { value })),
        (Opcode::Fbh, _) => bits(first_bit_high),
        (Opcode::Bfi1, _) => lanes(|lane| field(lane).0 << field(lane).1),
        (Opcode::Bfi2, _) => lanes(|lane| b[lane] << (a[lane] as u32).trailing_zeros() & a[lane] | c[lane] & !a[lane]),
        (Opcode::Bfe, _) => lanes(|lane| {
            let (mask, offset) = field(lane);
            let value = c[lane] >> offset & mask;
            if signed && value > mask / 2 { value | !mask } else { value }
        }),
        (_, Some(MathFunction::Quotient)) => lanes(|lane| {
            let (least, most) = range(alu.sources[0].ty);
            a[lane].checked_div(b[lane]).unwrap_or(if a[lane] < 0 { least } else { most } as i64)
        }),
        (_, Some(MathFunction::Remainder)) => lanes(|lane| a[lane].checked_rem(b[lane]).unwrap_or(-1)),
        _ => return None,
    })
}

fn first_bit_high(value: u32) -> u32 {
    if value == 0 { u32::MAX } else { value.leading_zeros() }
}

/// The least and the greatest value of an integer type.
#[inline(always)]
pub fn range(ty: Type) -> (i128, i128) {
    let bits = 8 * ty.size();
    if ty.is_signed() { (-1 << (bits - 1), (1 << (bits - 1)) - 1) } else { (0, (1 << bits) - 1) }
}

#[inline(always)]
fn store<I: Exact>(alu: &Alu, registers: &mut Registers, running: u32, mut result: Lanes<I>) -> Option<()> {
    let ty = alu.destination.ty;
    if ty.is_float() {
        let mode = alu.mode(registers).rounding();
        let values = if size_of::<I>() > 8 {
            lanes(|lane| rounding::from_integer(result[lane].into(), ty, mode))
        } else {
            lanes(|lane| result[lane].as_() as f64)
        };
        return float::store(alu, registers, running, &values);
    }
    let clamp = |values: &Lanes<I>| {
        let (least, most) = range(ty);
        // Where the greatest `u64` does not fit, no value exceeds the greatest that does.
        let (least, most) = (I::wrap(least), I::wrap(most.min(I::max_value().into())));
        lanes(|lane| values[lane].max(least).min(most))
    };
    if alu.condition == Some(Condition::Overflow) {
        let clamped = clamp(&result);
        alu.enable.set_flag(registers, running, mask_of(|lane| clamped[lane] != result[lane]));
    }
    if alu.saturate {
        result = clamp(&result);
    }
    store_bits(alu, registers, running, &lanes(|lane| result[lane].as_()))
}

/// Writes a result to an integer destination, and tests what the destination keeps of it.
#[inline(always)]
pub fn store_bits(alu: &Alu, registers: &mut Registers, running: u32, bits: &Lanes<i64>) -> Option<()> {
    alu.destination.store(registers, running, bits);
    if let Some(condition) = alu.result_condition().filter(|&condition| condition != Condition::Overflow) {
        let (unused, signed) = (64 - 8 * alu.destination.ty.size(), alu.destination.ty.is_signed());
        let kept = lanes(|lane| if signed { bits[lane] << unused } else { i64::from(bits[lane] << unused != 0) });
        alu.enable.set_flag(registers, running, compare(condition, &kept, &[0; WIDTH])?);
    }
    Some(())
}
