//! Bounds of integers.

use crate::Op;

/// The least and the greatest that a value may be, as a signed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least.
    pub min: i64,
    /// The greatest.
    pub max: i64,
}

impl Range {
    /// Every number of a width.
    pub fn full(bits: u32) -> Self {
        Self { min: i64::MIN >> (64 - bits), max: i64::MAX >> (64 - bits) }
    }

    /// The least range with all these numbers, or the full one if any would wrap.
    pub(super) fn spanning(numbers: &[i128], bits: u32) -> Self {
        let full = Self::full(bits);
        let fitting = |bound: Option<&i128>| i64::try_from(*bound?).ok().filter(|n| (full.min..=full.max).contains(n));
        fitting(numbers.iter().min()).zip(fitting(numbers.iter().max())).map_or(full, |(min, max)| Self { min, max })
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// A range that covers both. A bound that moves goes most or all of the way, so that loops settle.
    pub(super) fn widen(self, other: Self, bits: u32) -> Self {
        let full = Self::full(bits);
        let floor = if other.min >= 0 { 0 } else { full.min };
        Self {
            min: if other.min < self.min { floor } else { self.min },
            max: if other.max > self.max { full.max } else { self.max },
        }
    }

    /// The range of a pure operation's result of width `to`. Its first operand has width `from`.
    pub(super) fn of(op: Op, a: Self, b: Self, from: u32, to: u32) -> Self {
        let [a0, a1, b0, b1] = [a.min, a.max, b.min, b.max].map(i128::from);
        let is_shift = b0 == b1 && (0..i128::from(from)).contains(&b0);
        let span = |numbers: &[i128]| Self::spanning(numbers, to);
        match op {
            Op::Add => span(&[a0 + b0, a1 + b1]),
            Op::Sub => span(&[a0 - b1, a1 - b0]),
            Op::Mul => span(&[a0 * b0, a0 * b1, a1 * b0, a1 * b1]),
            Op::Shl if is_shift => span(&[a0 << b0, a1 << b0]),
            Op::Ashr if is_shift => span(&[a0 >> b0, a1 >> b0]),
            Op::Lshr if is_shift && a0 >= 0 => span(&[a0 >> b0, a1 >> b0]),
            Op::Lshr if is_shift => span(&[0, ((1 << from) - 1) >> b0]),
            Op::And | Op::Umin if a0 >= 0 && b0 >= 0 => span(&[0, a1.min(b1)]),
            Op::And | Op::Umin if a0 >= 0 || b0 >= 0 => span(&[0, if a0 >= 0 { a1 } else { b1 }]),
            Op::Or | Op::Xor if a0 >= 0 && b0 >= 0 => {
                span(&[0, (a1.max(b1) as u128 + 1).next_power_of_two() as i128 - 1])
            }
            Op::Smin => span(&[a0.min(b0), a1.min(b1)]),
            Op::Smax => span(&[a0.max(b0), a1.max(b1)]),
            Op::Udiv | Op::Sdiv if a0 >= 0 && b0 > 0 => span(&[a0 / b1, a1 / b0]),
            Op::Urem if b0 > 0 => span(&[0, b1 - 1]),
            Op::Srem if b0 > 0 => span(&[if a0 >= 0 { 0 } else { 1 - b1 }, b1 - 1]),
            Op::Zext if a0 < 0 => span(&[0, (1 << from) - 1]),
            Op::Zext | Op::Sext | Op::Trunc => span(&[a0, a1]),
            Op::Clz | Op::Ctz | Op::Popcount => span(&[0, from.into()]),
            _ => Self::full(to),
        }
    }
}
