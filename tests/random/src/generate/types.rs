//! OpenCL C's arithmetic types.

use std::fmt::{self, Display};

use crate::case::Fill;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

/// A scalar, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub scalar: Scalar,
    pub width: u64,
}

pub const UINT: Type = Scalar::Uint.times(1);

impl Scalar {
    pub const fn times(self, width: u64) -> Type {
        Type { scalar: self, width }
    }

    pub fn size(self) -> u64 {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort | Self::Half => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Long | Self::Ulong | Self::Double => 8,
        }
    }
}

impl Type {
    pub fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::Half | Scalar::Float | Scalar::Double)
    }

    /// The size in memory, which is also the alignment.
    pub fn size(self) -> u64 {
        self.scalar.size() * self.width.next_power_of_two()
    }

    /// The unsigned type of the same size.
    pub fn unsigned(self) -> Self {
        [Scalar::Uchar, Scalar::Ushort, Scalar::Uint, Scalar::Ulong][self.scalar.size().ilog2() as usize]
            .times(self.width)
    }

    /// What a buffer of this type may hold.
    pub fn fill(self) -> Fill {
        match self.scalar {
            Scalar::Half => Fill::Halves,
            Scalar::Float => Fill::Floats,
            Scalar::Double => Fill::Doubles,
            _ => Fill::Noise,
        }
    }

    /// An integer of this type as one whose arithmetic wraps. A narrow scalar would be promoted to `int`.
    pub fn wrapping(self, value: &str) -> String {
        match (self.width, self.scalar.size()) {
            (1, 8) => format!("(ulong){value}"),
            (1, _) => format!("(uint){value}"),
            _ => format!("as_{}({value})", self.unsigned()),
        }
    }

    /// An integer as this type. A vector must have the same size.
    pub fn cast(self, value: &str) -> String {
        if self.width == 1 { format!("({self})({value})") } else { format!("as_{self}({value})") }
    }

    /// A float kept far from overflow and underflow, or an integer as it is.
    pub fn tamed(self, value: &str) -> String {
        if self.is_float() { format!("tame_{self}({value})") } else { value.into() }
    }

    /// The function that [`Self::tamed`] calls.
    pub fn tamer(self) -> String {
        let is_moderate = format!("fabs(x) > ({self})0x1p-10f && fabs(x) < ({self})0x1p14f");
        format!("{self} tame_{self}({self} x) {{ return {is_moderate} ? x : ({self})1.5f; }}\n")
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.width == 1 { self.scalar.fmt(out) } else { write!(out, "{}{}", self.scalar, self.width) }
    }
}
