//! Operations on floats.
//!
//! All are computed as doubles. Rounding such a sum, product, quotient or root again to a narrower type gives the
//! same as rounding the exact value once; only a fused multiply-add needs more care.

use cruller_intel_hardware::state::Rounding;
use cruller_intel_isa::{Condition, MathFunction, Opcode, Type};
use half::f16;
use multiversion::multiversion;

use super::alu::{Alu, compare, select};
use super::operand::{Lanes, Operand, WIDTH, each, lanes, mask_of};
use super::{Mode, Registers, integer, rounding};

/// Runs an instruction. Returns nothing if it has no meaning on floats.
#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl+fma+bmi2", "x86_64+avx2+fma+bmi2"))]
pub fn execute(alu: &Alu, registers: &mut Registers, running: u32) -> Option<()> {
    let mode = alu.mode(registers);
    let mut sources = [[0.0; WIDTH]; 3];
    for (values, source) in sources.iter_mut().zip(&alu.sources).take(alu.source_count) {
        *values = load(source, registers, mode);
    }
    let [a, b, _] = &sources;
    if matches!(alu.opcode, Opcode::Cmp | Opcode::Cmpn) {
        let condition = alu.condition?;
        let holds = if alu.opcode == Opcode::Cmp { compare(condition, a, b) } else { prefer_number(condition, a, b) };
        alu.store_comparison(registers, running, holds?);
        return Some(());
    }
    let mut result = match alu.function {
        Some(function) => math(alu, function, [a, b], registers, running)?,
        None => compute(alu, &sources, registers, mode)?,
    };
    if alu.writes_accumulator {
        let bits = narrow(&mut result, alu.execution_type, mode);
        alu.accumulator.store(registers, running, &bits);
    }
    if alu.destination.ty.is_float() {
        return store(alu, registers, running, &result);
    }
    narrow(&mut result, alu.execution_type, mode);
    integer::store_bits(alu, registers, running, &truncate(&result, alu.destination.ty))
}

#[inline(always)]
fn flush(values: &Lanes<f64>, below: f64) -> Lanes<f64> {
    lanes(|lane| if values[lane].abs() < below { 0f64.copysign(values[lane]) } else { values[lane] })
}

#[inline(always)]
fn load(operand: &Operand, registers: &Registers, mode: Mode) -> Lanes<f64> {
    let values = match operand.ty {
        Type::F => {
            let bits = operand.load::<u32>(registers);
            lanes(|lane| f32::from_bits(bits[lane]).into())
        }
        Type::HF => operand.load::<u16>(registers).map(|bits| f16::from_bits(bits).to_f64()),
        _ => bytemuck::cast(operand.load::<u64>(registers)),
    };
    let values = flush(&values, mode.flush_below(operand.ty));
    let (clear, flip) = (u64::from(operand.absolute) << 63, u64::from(operand.negate) << 63);
    lanes(|lane| f64::from_bits(values[lane].to_bits() & !clear ^ flip))
}

/// A comparison as `sel` and `cmpn` make it, so that a minimum or maximum is a number if either source is.
#[inline(always)]
fn prefer_number(condition: Condition, a: &Lanes<f64>, b: &Lanes<f64>) -> Option<u32> {
    let (holds, second_is_nan) = (compare(condition, a, b)?, mask_of(|lane| b[lane].is_nan()));
    Some(if condition == Condition::Ne { holds & !second_is_nan } else { holds | second_is_nan })
}

#[inline(always)]
fn compute(alu: &Alu, [a, b, c]: &[Lanes<f64>; 3], registers: &Registers, mode: Mode) -> Option<Lanes<f64>> {
    let direction = mode.rounding();
    let nearest = direction == Rounding::NearestEven;
    Some(match alu.opcode {
        Opcode::Mov => *a,
        Opcode::Sel => {
            let predicate = Some(alu.enable.predicate(registers));
            select(alu.condition.map_or(predicate, |test| prefer_number(test, a, b))?, a, b)
        }
        Opcode::Csel => select(compare(alu.condition?, c, &[0.0; WIDTH])?, a, b),
        Opcode::Add if nearest => lanes(|lane| a[lane] + b[lane]),
        Opcode::Add => lanes(|lane| rounding::multiply_add(a[lane], 1.0, b[lane], direction)),
        Opcode::Mul if nearest => lanes(|lane| a[lane] * b[lane]),
        Opcode::Mul => lanes(|lane| rounding::multiply(a[lane], b[lane], direction)),
        Opcode::Mad | Opcode::Madm => fused(b, c, a, alu.execution_type, direction),
        Opcode::Mac => fused(a, b, &load(&alu.accumulator, registers, mode), alu.execution_type, direction),
        Opcode::Lrp => lanes(|lane| b[lane] * a[lane] + c[lane] * (1.0 - a[lane])),
        Opcode::Frc => lanes(|lane| a[lane] - a[lane].floor()),
        Opcode::Rndd => lanes(|lane| a[lane].floor()),
        Opcode::Rndu => lanes(|lane| a[lane].ceil()),
        Opcode::Rnde => lanes(|lane| a[lane].round_ties_even()),
        Opcode::Rndz => lanes(|lane| a[lane].trunc()),
        _ => return None,
    })
}

#[inline(always)]
fn fused(a: &Lanes<f64>, b: &Lanes<f64>, sum: &Lanes<f64>, ty: Type, direction: Rounding) -> Lanes<f64> {
    match (direction, ty) {
        (Rounding::NearestEven, Type::F) => {
            lanes(|lane| (a[lane] as f32).mul_add(b[lane] as f32, sum[lane] as f32).into())
        }
        (Rounding::NearestEven, _) => lanes(|lane| a[lane].mul_add(b[lane], sum[lane])),
        _ => lanes(|lane| rounding::multiply_add(a[lane], b[lane], sum[lane], direction)),
    }
}

/// The math unit. Its results here are as good as the host's library, which is better than the hardware's.
#[inline(always)]
fn math(
    alu: &Alu,
    function: MathFunction,
    [a, b]: [&Lanes<f64>; 2],
    registers: &mut Registers,
    running: u32,
) -> Option<Lanes<f64>> {
    let call = |function: fn(f64, f64) -> f64| {
        let mut result = [0.0; WIDTH];
        each(running).for_each(|lane| result[lane] = function(a[lane], b[lane]));
        result
    };
    Some(match function {
        MathFunction::Inv => lanes(|lane| 1.0 / a[lane]),
        MathFunction::Sqrt => lanes(|lane| a[lane].sqrt()),
        MathFunction::Rsqrt => lanes(|lane| 1.0 / a[lane].sqrt()),
        MathFunction::Fdiv => lanes(|lane| a[lane] / b[lane]),
        MathFunction::Log => call(|a, _| a.log2()),
        MathFunction::Exp => call(|a, _| a.exp2()),
        MathFunction::Sin => call(|a, _| a.sin()),
        MathFunction::Cos => call(|a, _| a.cos()),
        MathFunction::Pow => call(|a, b| a.abs().powf(b)),
        MathFunction::Invm | MathFunction::Rsqrtm => begin_macro(alu, function, [a, b], registers, running),
        _ => return None,
    })
}

/// Begins a correctly rounded division or root: gives an estimate for `madm` to refine, or the result and the flag.
///
/// The hardware's accumulators widen the exponent so that the refinement cannot overflow. Here any operand that might
/// need that leaves early, like zeros, infinities and NaNs.
#[inline(never)]
fn begin_macro(
    alu: &Alu,
    function: MathFunction,
    [a, b]: [&Lanes<f64>; 2],
    registers: &mut Registers,
    running: u32,
) -> Lanes<f64> {
    let limit = 2f64.powi(if alu.execution_type == Type::DF { 400 } else { 40 });
    let plain = |value: f64| (1.0 / limit..limit).contains(&value);
    let (early, exact, estimate) = if function == MathFunction::Invm {
        let early = mask_of(|lane| !plain(a[lane].abs()) || !plain(b[lane].abs()));
        (early, lanes(|lane| a[lane] / b[lane]), lanes(|lane| 1.0 / b[lane]))
    } else {
        (mask_of(|lane| !plain(a[lane])), lanes(|lane| a[lane].sqrt()), lanes(|lane| 1.0 / a[lane].sqrt()))
    };
    alu.enable.set_flag(registers, running, early);
    select(early, &exact, &estimate)
}

/// Rounds values to a float type, and gives their bits in it.
#[inline(always)]
fn narrow(values: &mut Lanes<f64>, ty: Type, mode: Mode) -> Lanes<i64> {
    let rounded = match (ty, mode.rounding()) {
        (Type::DF, _) => *values,
        (Type::F, Rounding::NearestEven) => lanes(|lane| (values[lane] as f32).into()),
        (Type::F, direction) => lanes(|lane| rounding::to_single(values[lane], direction).into()),
        (_, direction) => lanes(|lane| rounding::to_half(values[lane], direction).into()),
    };
    *values = flush(&rounded, mode.flush_below(ty));
    match ty {
        Type::DF => bytemuck::cast(*values),
        Type::F => lanes(|lane| (values[lane] as f32).to_bits().into()),
        _ => values.map(|value| f16::from_f64(value).to_bits().into()),
    }
}

/// Converts to an integer type: towards zero, clamped, and with NaN as zero.
#[inline(always)]
fn truncate(values: &Lanes<f64>, ty: Type) -> Lanes<i64> {
    if ty == Type::UQ {
        return lanes(|lane| values[lane] as u64 as i64);
    }
    let (least, most) = integer::range(ty);
    lanes(|lane| (values[lane] as i64).max(least as i64).min(most as i64))
}

/// Writes a result to a float destination, and tests what the destination keeps of it.
#[inline(always)]
pub fn store(alu: &Alu, registers: &mut Registers, running: u32, result: &Lanes<f64>) -> Option<()> {
    let saturate = |value: f64| if value > 0.0 { value.min(1.0) } else { 0.0 };
    let mut values = if alu.saturate { lanes(|lane| saturate(result[lane])) } else { *result };
    let bits = narrow(&mut values, alu.destination.ty, alu.mode(registers));
    alu.destination.store(registers, running, &bits);
    if let Some(condition) = alu.result_condition() {
        alu.enable.set_flag(registers, running, compare(condition, &values, &[0.0; WIDTH])?);
    }
    Some(())
}
