//! Arithmetic in a given rounding mode, which Rust's own floats do not offer.

use cruller_intel_hardware::state::Rounding;
use cruller_intel_isa::Type;
use half::f16;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

fn round(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::Zero => Round::TowardZero,
    }
}

fn soft(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

fn hard(value: impl FloatConvert<Double>) -> f64 {
    f64::from_bits(value.convert(&mut false).value.to_bits() as u64)
}

#[inline(never)]
pub fn multiply(a: f64, b: f64, rounding: Rounding) -> f64 {
    hard(soft(a).mul_r(soft(b), round(rounding)).value)
}

#[inline(never)]
pub fn multiply_add(a: f64, b: f64, sum: f64, rounding: Rounding) -> f64 {
    hard(soft(a).mul_add_r(soft(b), soft(sum), round(rounding)).value)
}

#[inline(never)]
pub fn to_single(value: f64, rounding: Rounding) -> f32 {
    let single: Single = soft(value).convert_r(round(rounding), &mut false).value;
    f32::from_bits(single.to_bits() as u32)
}

#[inline(never)]
pub fn to_half(value: f64, rounding: Rounding) -> f16 {
    let half: Half = soft(value).convert_r(round(rounding), &mut false).value;
    f16::from_bits(half.to_bits() as u16)
}

/// The value that an integer has in a float type.
#[inline(never)]
pub fn from_integer(value: i128, ty: Type, rounding: Rounding) -> f64 {
    match ty {
        Type::HF => hard(Half::from_i128_r(value, round(rounding)).value),
        Type::F => hard(Single::from_i128_r(value, round(rounding)).value),
        _ => hard(Double::from_i128_r(value, round(rounding)).value),
    }
}
