//! Reading and writing the fields of an instruction's bits.

use cruller_program::Generation;

use super::{DecodeError, EncodeError};

/// Runs of bits, each from its highest to its lowest, that make up a number from its most significant part down.
pub type Pieces = &'static [(u8, u8)];

/// A named field, and where the two layouts keep it.
#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    /// On Gen7 and Gen7.5.
    pub gen7: Pieces,
    /// On Gen8 and Gen9.
    pub gen8: Pieces,
}

/// The values of a field, each with its meaning and the first generation that has it.
pub type Codes<T> = &'static [(u8, T, Generation)];

/// The bits of one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Word {
    pub bits: u128,
    pub generation: Generation,
}

impl Word {
    pub fn new(generation: Generation) -> Self {
        Self { bits: 0, generation }
    }

    fn pieces(&self, field: Field) -> Pieces {
        if self.generation < Generation::Gen8 { field.gen7 } else { field.gen8 }
    }

    fn width(&self, field: Field) -> u32 {
        self.pieces(field).iter().map(|(high, low)| u32::from(high - low + 1)).sum()
    }

    pub fn get(&self, field: Field) -> u64 {
        let append = |value: u128, &(high, low): &(u8, u8)| {
            let width = high - low + 1;
            value << width | self.bits >> low & ((1 << width) - 1)
        };
        self.pieces(field).iter().fold(0, append) as u64
    }

    /// Reads a field of at most eight bits.
    pub fn byte(&self, field: Field) -> u8 {
        self.get(field) as u8
    }

    pub fn is_set(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    pub fn get_signed(&self, field: Field) -> i32 {
        let unused = 64 - self.width(field);
        ((self.get(field) as i64) << unused >> unused) as i32
    }

    /// Reads a field whose values `meaning` knows.
    pub fn interpret<T>(&self, field: Field, meaning: impl FnOnce(u8) -> Option<T>) -> Result<T, DecodeError> {
        meaning(self.byte(field)).ok_or_else(|| self.reserved(field))
    }

    pub fn get_coded<T: Copy>(&self, field: Field, codes: Codes<T>) -> Result<T, DecodeError> {
        self.interpret(field, |value| {
            codes.iter().find(|&&(code, _, first)| code == value && first <= self.generation).map(|row| row.1)
        })
    }

    pub fn reserved(&self, field: Field) -> DecodeError {
        DecodeError::Reserved { field: field.name, value: self.get(field) }
    }

    /// Writes as many of a value's low bits as the field has.
    pub fn set_low_bits(&mut self, field: Field, value: u64) {
        let mut rest = u128::from(value);
        for &(high, low) in self.pieces(field).iter().rev() {
            let width = high - low + 1;
            let mask = (1 << width) - 1;
            self.bits = self.bits & !(mask << low) | (rest & mask) << low;
            rest >>= width;
        }
    }

    pub fn set(&mut self, field: Field, value: impl Into<u64>) -> Result<(), EncodeError> {
        let value = value.into();
        self.set_low_bits(field, value);
        (self.get(field) == value).ok_or(EncodeError::Field(field.name))
    }

    /// Writes a signed number of bytes to a field that counts in units of `unit` bytes.
    pub fn set_signed(&mut self, field: Field, bytes: i32, unit: i32) -> Result<(), EncodeError> {
        self.set_low_bits(field, (bytes / unit) as u64);
        (self.get_signed(field) * unit == bytes).ok_or(EncodeError::Field(field.name))
    }

    /// Writes a value to a field that counts in multiples of `unit`.
    pub fn set_scaled(&mut self, field: Field, value: u8, unit: u8) -> Result<(), EncodeError> {
        if value.is_multiple_of(unit) { self.set(field, value / unit) } else { Err(EncodeError::Field(field.name)) }
    }

    pub fn set_coded<T: PartialEq>(&mut self, field: Field, codes: Codes<T>, value: T) -> Result<(), EncodeError> {
        let row = codes.iter().find(|(_, meaning, first)| *meaning == value && *first <= self.generation);
        self.set(field, row.ok_or(EncodeError::Field(field.name))?.0)
    }
}

/// Declares fields as `NAME: [high:low, …]`, with a second list where Gen8 moved the field.
macro_rules! fields {
    ($($(#[$doc:meta])* $name:ident: $gen7:tt $(, $gen8:tt)?;)*) => {
        $($(#[$doc])* pub const $name: Field = field!(stringify!($name), $gen7 $(, $gen8)?);)*
    };
}

macro_rules! field {
    ($name:expr, $both:tt) => {
        field!($name, $both, $both)
    };
    ($name:expr, [$($high7:literal: $low7:literal),*], [$($high8:literal: $low8:literal),*]) => {
        Field { name: $name, gen7: &[$(($high7, $low7)),*], gen8: &[$(($high8, $low8)),*] }
    };
}

pub(super) use {field, fields};
