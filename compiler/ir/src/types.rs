//! The types of values. There are no vectors and no aggregates.

use strum::{Display, EnumString};

/// An OpenCL address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Space {
    /// One work-item's memory.
    Private,
    /// The device's memory.
    Global,
    /// The device's memory, which nothing writes during the launch.
    Constant,
    /// One work-group's memory.
    Local,
    /// Private, global or local.
    Generic,
}

/// The type of a value. Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A truth value. It is never in memory.
    Bool,
    /// An 8-bit integer.
    I8,
    /// A 16-bit integer.
    I16,
    /// A 32-bit integer. A sampler is one too.
    I32,
    /// A 64-bit integer.
    I64,
    /// IEEE 754 binary16.
    F16,
    /// IEEE 754 binary32.
    F32,
    /// IEEE 754 binary64.
    F64,
    /// A pointer, as wide as the function says. An image's handle is a global one.
    Ptr(Space),
}

impl Type {
    /// The integer type of a width, or `Bool` for 1.
    pub fn int(bits: u32) -> Option<Self> {
        [Self::Bool, Self::I8, Self::I16, Self::I32, Self::I64].into_iter().find(|ty| ty.bits(0) == bits)
    }

    /// The width in bits.
    pub fn bits(self, pointer_bits: u32) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
            Self::Ptr(_) => pointer_bits,
        }
    }

    /// Whether this is one of the four integer types.
    pub fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is one of the three floating-point types.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The space that a pointer points into.
    pub fn space(self) -> Option<Space> {
        match self {
            Self::Ptr(space) => Some(space),
            _ => None,
        }
    }
}

/// A dimension of the range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Dim {
    /// Dimension 0.
    X,
    /// Dimension 1.
    Y,
    /// Dimension 2.
    Z,
}

impl Dim {
    /// The three in order.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// 0, 1 or 2.
    pub fn index(self) -> usize {
        self as usize
    }
}

/// Keeps the low `bits` of a number.
pub fn truncate(value: u64, bits: u32) -> u64 {
    value & (u64::MAX >> (64 - bits))
}

/// Reads the low `bits` of a number as signed.
pub fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}
