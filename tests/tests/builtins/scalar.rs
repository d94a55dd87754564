//! OpenCL C's scalar types. Values travel as their bits, zero-extended.

use fastrand::Rng;
use half::f16;

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub name: &'static str,
    pub bits: u32,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    /// With this many digits in its mantissa.
    Float(i32),
}

const fn scalar(name: &'static str, bits: u32, class: Class) -> Scalar {
    Scalar { name, bits, class }
}

pub const INT: Scalar = scalar("int", 32, Class::Signed);
pub const UINT: Scalar = scalar("uint", 32, Class::Unsigned);
pub const HALF: Scalar = scalar("half", 16, Class::Float(11));
pub const FLOAT: Scalar = scalar("float", 32, Class::Float(24));
pub const DOUBLE: Scalar = scalar("double", 64, Class::Float(53));
pub const FLOATS: [Scalar; 3] = [HALF, FLOAT, DOUBLE];
pub const INTEGERS: [Scalar; 8] = [
    scalar("char", 8, Class::Signed),
    scalar("uchar", 8, Class::Unsigned),
    scalar("short", 16, Class::Signed),
    scalar("ushort", 16, Class::Unsigned),
    INT,
    UINT,
    scalar("long", 64, Class::Signed),
    scalar("ulong", 64, Class::Unsigned),
];

/// Every scalar type.
pub fn all() -> impl Iterator<Item = Scalar> {
    INTEGERS.into_iter().chain(FLOATS)
}

impl Scalar {
    /// The unsigned integer of the same width.
    pub fn unsigned(self) -> Self {
        INTEGERS.into_iter().find(|other| other.bits == self.bits && other.class == Class::Unsigned).unwrap()
    }

    /// The digits of a floating-point type's mantissa.
    pub fn digits(self) -> Option<i32> {
        if let Class::Float(digits) = self.class { Some(digits) } else { None }
    }

    /// The exponent of a floating-point type's greatest number.
    pub fn max_exponent(self) -> i32 {
        (1 << (self.bits as i32 - self.digits().unwrap() - 1)) - 1
    }

    /// The bits of an integer, wrapped into this type.
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits)
    }

    /// The bits of an integer, clamped into this type.
    pub fn saturate(self, value: i128) -> u64 {
        let least = if self.class == Class::Signed { -1 << (self.bits - 1) } else { 0 };
        self.wrap(value.clamp(least, least + (1 << self.bits) - 1))
    }

    /// The integer that the bits stand for.
    pub fn integer(self, bits: u64) -> i128 {
        let sign = if self.class == Class::Signed { 1 << (self.bits - 1) } else { 0 };
        (i128::from(bits) ^ sign) - sign
    }

    /// The floating-point number that the bits stand for.
    pub fn real(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of a number near `value`, which is `value` itself if the type holds it.
    pub fn near(self, value: f64) -> u64 {
        match (self.class, self.bits) {
            (Class::Float(_), 16) => f16::from_f64(value).to_bits().into(),
            (Class::Float(_), 32) => (value as f32).to_bits().into(),
            (Class::Float(_), _) => value.to_bits(),
            _ => self.wrap(value as i128),
        }
    }

    /// Whether two values have the same bits, or are both NaNs.
    pub fn same(self, a: u64, b: u64) -> bool {
        a == b || self.digits().is_some() && self.real(a).is_nan() && self.real(b).is_nan()
    }

    /// The values at which functions tend to go wrong.
    pub fn edges(self) -> Vec<u64> {
        let top = 1 << (self.bits - 1);
        let Some(digits) = self.digits() else {
            return [0, 1, 2, 3, -1, -2, top - 1, top, top + 1].map(|value| self.wrap(value)).to_vec();
        };
        let (infinity, least_normal) = (self.near(f64::INFINITY), 1 << (digits - 1));
        let plain = [0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 2f64.powi(digits), f64::NAN].map(|value| self.near(value));
        let positive = plain.into_iter().chain([1, least_normal, self.near(0.5) - 1, infinity - 1, infinity]);
        positive.flat_map(|bits| [bits, bits | top as u64]).collect()
    }

    /// A value of any size, but more often a moderate one, or one near a power of two.
    pub fn random(self, rng: &mut Rng) -> u64 {
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        match (self.digits(), rng.u8(..6)) {
            (_, 0) => self.wrap(rng.i128(..)),
            (_, 1) => self.wrap(i128::from(self.near(sign * 2f64.powi(rng.i32(0..66)))) + rng.i128(-2..=2)),
            (None, _) => self.wrap(rng.i128(..) >> rng.u32(128 - self.bits..128)),
            (_, 2) => self.near(sign * rng.f64()),
            (_, 3) => self.near(sign * rng.f64() * 10.0),
            (_, 4) => self.near(sign * rng.f64() * f64::from(self.max_exponent()) * 1.2),
            (Some(digits), _) => self.near(sign * (1.0 + (rng.f64() - 0.5) * 2f64.powi(-rng.i32(0..digits)))),
        }
    }
}

/// Rows of operands: every combination of the first two types' edges, and then seeded random ones.
pub fn operands<const N: usize>(types: [Scalar; N], random: usize) -> Vec<[u64; N]> {
    let mut rng = Rng::with_seed(1);
    let edges = types.map(Scalar::edges);
    let combinations = edges.iter().take(2).map(Vec::len).product();
    let edge_row = |row: usize| {
        let places = [row, row / edges[0].len(), row * 7 / 3];
        std::array::from_fn(|k| edges[k][places[k] % edges[k].len()])
    };
    (0..combinations).map(edge_row).chain((0..random).map(|_| types.map(|ty| ty.random(&mut rng)))).collect()
}
