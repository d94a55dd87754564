//! The meaning of the pure operations, on bits.

use half::f16;

use crate::{Op, sign_extend, truncate};

/// The result of a pure operation, zero-extended, or nothing if it depends on more than its operands.
///
/// `from` is the width of the first operand and `to` that of the result. An unspecified result is some fixed value.
pub fn pure(op: Op, operands: &[u64], from: u32, to: u32) -> Option<u64> {
    let [a, b, c] = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(0));
    let bits = integer(op, [a, b, c], from).or_else(|| float(op, [a, b, c], from, to))?;
    Some(truncate(bits, to))
}

fn integer(op: Op, [a, b, c]: [u64; 3], width: u32) -> Option<u64> {
    let (sa, sb) = (sign_extend(a, width), sign_extend(b, width));
    let amount = |value: u64| (value % u64::from(width)) as u32;
    let saturate = |value: i128| value.clamp(-1 << (width - 1), (1 << (width - 1)) - 1) as u64;
    let pair = u128::from(a) << width | u128::from(b);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::SmulHi => ((i128::from(sa) * i128::from(sb)) >> width) as u64,
        Op::UmulHi => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::Sdiv => sa.checked_div(sb).unwrap_or(sa) as u64,
        Op::Udiv => a.checked_div(b).unwrap_or(a),
        Op::Srem => sa.checked_rem(sb).unwrap_or(0) as u64,
        Op::Urem => a.checked_rem(b).unwrap_or(0),
        Op::Smin => sa.min(sb) as u64,
        Op::Smax => sa.max(sb) as u64,
        Op::Umin => a.min(b),
        Op::Umax => a.max(b),
        Op::SaddSat => saturate(i128::from(sa) + i128::from(sb)),
        Op::SsubSat => saturate(i128::from(sa) - i128::from(sb)),
        Op::UaddSat => a.saturating_add(b).min(truncate(u64::MAX, width)),
        Op::UsubSat => a.saturating_sub(b),
        Op::Abs => sa.unsigned_abs(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << amount(b),
        Op::Lshr => a >> amount(b),
        Op::Ashr => (sa >> amount(b)) as u64,
        Op::FunnelShl => (pair << amount(c) >> width) as u64,
        Op::FunnelShr => (pair >> amount(c)) as u64,
        Op::Clz => (a.leading_zeros() - (64 - width)).into(),
        Op::Ctz => a.trailing_zeros().min(width).into(),
        Op::Popcount => a.count_ones().into(),
        Op::ByteSwap => a.swap_bytes() >> (64 - width),
        Op::BitReverse => a.reverse_bits() >> (64 - width),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Slt => (sa < sb).into(),
        Op::Sle => (sa <= sb).into(),
        Op::Ult => (a < b).into(),
        Op::Ule => (a <= b).into(),
        Op::Select => [c, b][(a & 1) as usize],
        Op::Trunc | Op::Zext | Op::Bitcast => a,
        Op::Sext => sa as u64,
        _ => return None,
    })
}

/// Works in `f64`. That has over twice the precision of the narrower types, so rounding again does no harm to the
/// basic operations; the fused and converting ones round only once.
fn float(op: Op, bits: [u64; 3], from: u32, to: u32) -> Option<u64> {
    let [a, b, c] = bits.map(|bits| widen(bits, from));
    let sign = 1 << (from - 1);
    let value = match op {
        Op::Fadd => a + b,
        Op::Fsub => a - b,
        Op::Fmul => a * b,
        Op::Fdiv => a / b,
        Op::Fma if from == 32 => (a as f32).mul_add(b as f32, c as f32).into(),
        Op::Fma => a.mul_add(b, c),
        Op::Sqrt => a.sqrt(),
        Op::Fmin => a.min(b),
        Op::Fmax => a.max(b),
        Op::Floor => a.floor(),
        Op::Ceil => a.ceil(),
        Op::Ftrunc => a.trunc(),
        Op::RoundEven => a.round_ties_even(),
        Op::Scale if !b.is_finite() => b.exp2() * if a.is_nan() { 1.0 } else { a },
        Op::Scale => libm::scalbn(a, b as i32),
        Op::Exponent if a.is_finite() && a != 0.0 => libm::ilogb(a).into(),
        Op::Exponent => a.abs().log2(),
        Op::Mantissa if a == 0.0 || a == f64::INFINITY => 1.0,
        Op::Mantissa if a > 0.0 => 2.0 * libm::frexp(a).0,
        Op::Mantissa => f64::NAN,
        Op::EstimateRecip => a.recip(),
        Op::EstimateRsqrt => a.sqrt().recip(),
        Op::EstimateExp2 => a.exp2(),
        Op::EstimateLog2 => a.log2(),
        Op::EstimateSin => a.sin(),
        Op::EstimateCos => a.cos(),
        Op::Fconvert => a,
        Op::SignedToFloat if to == 32 => (sign_extend(bits[0], from) as f32).into(),
        Op::SignedToFloat => sign_extend(bits[0], from) as f64,
        Op::UnsignedToFloat if to == 32 => (bits[0] as f32).into(),
        Op::UnsignedToFloat => bits[0] as f64,
        Op::FloatToSigned => return Some(a as i64 as u64),
        Op::FloatToUnsigned => return Some(a as u64),
        Op::Fneg => return Some(bits[0] ^ sign),
        Op::Fabs => return Some(bits[0] & !sign),
        Op::Copysign => return Some(bits[0] & !sign | bits[1] & sign),
        Op::Feq => return Some((a == b).into()),
        Op::Flt => return Some((a < b).into()),
        Op::Fle => return Some((a <= b).into()),
        Op::Fdiffer => return Some(a.partial_cmp(&b).is_some_and(|order| order.is_ne()).into()),
        Op::Fordered => return Some(a.partial_cmp(&b).is_some().into()),
        _ => return None,
    };
    Some(narrow(value, to))
}

/// The number that the bits of a float of this width stand for.
pub fn widen(bits: u64, width: u32) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the nearest float of this width.
pub fn narrow(value: f64, width: u32) -> u64 {
    match width {
        16 => f16::from_f32(round_to_odd(value)).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Rounds so that a second rounding, to far fewer bits, gives what one alone would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    let exact = f64::from(nearest) == value || value.is_nan();
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(towards_zero | u32::from(!exact))
}
