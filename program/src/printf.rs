//! How a kernel hands the arguments of `printf` to the driver.
//!
//! The print buffer starts with two `u32`: the offset of its first free byte, which is [`HEADER_SIZE`] at launch, and
//! its capacity. A call adds its record's size to the first atomically, and writes the record if it fits. A record is
//! the `u64` one more than the index of its [`Call`], then each element of each argument, widened to 8 bytes. The
//! driver clears the buffer beforehand, so a zero ends the records.

use serde::{Deserialize, Serialize};

/// The bytes before the first record.
pub const HEADER_SIZE: u32 = 8;

/// All that a kernel can print.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The calls.
    pub calls: Vec<Call>,
    /// The string literals that serve as formats or as arguments, without their terminators.
    pub strings: Vec<Vec<u8>>,
}

/// One call of `printf`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// Its arguments. The first is the format, an [`Element::String`].
    pub arguments: Vec<Argument>,
}

/// A scalar or vector argument.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    /// What each element is.
    pub element: Element,
    /// The number of elements.
    pub count: u8,
}

/// What 8 bytes of a record hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Element {
    /// An integer or pointer of this many bits, zero-extended.
    Integer(u8),
    /// The bits of a floating-point number of this width, zero-extended.
    Float(u8),
    /// An index into [`Table::strings`].
    String,
}
