//! Virtual registers, and the operands that view them.

use std::ops::Range;

use cranelift_entity::entity_impl;
use cruller_intel_isa::{Register, Type};
use cruller_program::intel::{ThreadItem, Word};
use smallvec::SmallVec;

/// The size of a hardware register in bytes.
pub const ROW: u32 = cruller_intel_isa::REGISTER_BYTES as u32;

/// The number of hardware registers.
pub const ROWS: u32 = cruller_intel_isa::REGISTER_COUNT as u32;

/// Contiguous bytes of the register file: a scalar, a vector, or the payload or response of a message.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);
entity_impl!(Reg, "v");

impl Reg {
    /// The whole register file. After allocation each operand is an offset into this.
    pub const FILE: Self = Self(0);
    /// The thread's header, `r0`.
    pub const HEADER: Self = Self(1);
}

/// What is known of a virtual register.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegData {
    /// Its size: 4, 8, 16 or whole rows. It is aligned to that, or to a row.
    pub bytes: u32,
    /// What it holds when the thread starts.
    pub input: Option<Input>,
    /// The address that it must have.
    pub fixed: Option<u32>,
    /// It is a private array, whose elements change while it lives.
    pub is_array: bool,
}

impl RegData {
    /// The rows that it touches.
    pub fn rows(&self) -> u32 {
        self.bytes.div_ceil(ROW)
    }
}

/// A part of the thread's payload.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// `r0`.
    Header,
    /// One dword, or the two of a double.
    Shared(SmallVec<Word, 2>),
    /// What differs between threads.
    Thread(ThreadItem),
}

/// One bit for each lane. It is virtual until the flags pass numbers it as the hardware does.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Flag(u32);
entity_impl!(Flag, "flag");

/// What an operand lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// Nothing.
    Null,
    /// A virtual register.
    Reg(Reg),
    /// The instruction: these bits.
    Immediate(u32),
    /// `acc0`.
    Accumulator,
    /// The instruction's flag, as a number.
    Flag,
    /// A register that sets the thread's modes.
    Mode(Register),
}

/// Elements of one type, evenly spaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    /// Where they are.
    pub storage: Storage,
    /// The byte at which the first starts.
    pub offset: u32,
    /// Their type.
    pub ty: Type,
    /// The elements from one channel's to the next. A scalar has 0.
    pub stride: u8,
    /// The source is negated, or complemented by a logic operation.
    pub negate: bool,
    /// The source's magnitude is taken first.
    pub absolute: bool,
}

impl Operand {
    /// No operand.
    pub const NULL: Self = Self::new(Storage::Null, Type::UD, 0);
    /// An immediate zero.
    pub const ZERO: Self = Self::immediate(0);

    /// An operand without offset or modifiers.
    pub const fn new(storage: Storage, ty: Type, stride: u8) -> Self {
        Self { storage, offset: 0, ty, stride, negate: false, absolute: false }
    }

    /// An unsigned dword in the instruction.
    pub const fn immediate(bits: u32) -> Self {
        Self::new(Storage::Immediate(bits), Type::UD, 0)
    }

    /// A dword of the thread's header.
    pub fn header(dword: u32) -> Self {
        Self::new(Storage::Reg(Reg::HEADER), Type::UD, 0).at(4 * dword)
    }

    /// Its register, if it is in one.
    pub fn reg(self) -> Option<Reg> {
        match self.storage {
            Storage::Reg(reg) => Some(reg),
            _ => None,
        }
    }

    /// Its bits, if it is an immediate.
    pub fn as_immediate(self) -> Option<u32> {
        match self.storage {
            Storage::Immediate(bits) => Some(bits),
            _ => None,
        }
    }

    /// The size of an element in bytes.
    pub fn size(self) -> u32 {
        self.ty.size().into()
    }

    /// The bytes from one channel's element to the next.
    pub fn pitch(self) -> u32 {
        u32::from(self.stride) * self.size()
    }

    /// Whether it has a modifier.
    pub fn is_modified(self) -> bool {
        self.negate || self.absolute
    }

    /// The start of each element, read as a type that is no wider than the pitch.
    pub fn view(self, ty: Type) -> Self {
        Self { ty, stride: (self.pitch() / u32::from(ty.size())) as u8, ..self }
    }

    /// The same, some bytes further on.
    pub fn at(self, bytes: u32) -> Self {
        match self.storage {
            Storage::Immediate(bits) => Self { storage: Storage::Immediate(bits.unbounded_shr(8 * bytes)), ..self },
            Storage::Reg(_) | Storage::Mode(_) => Self { offset: self.offset + bytes, ..self },
            _ => self,
        }
    }

    /// The elements from this channel on.
    pub fn skip(self, channels: u32) -> Self {
        self.at(channels * self.pitch())
    }

    /// The same start with another stride.
    pub fn with_stride(self, stride: u8) -> Self {
        Self { stride, ..self }
    }

    /// The same elements in another register, whose start stands for the byte `from` of this one.
    pub fn moved(self, from: u32, to: Operand) -> Self {
        Self { storage: to.storage, offset: self.offset - from + to.offset, ..self }
    }

    /// The opposite sign.
    pub fn negated(self) -> Self {
        Self { negate: !self.negate, ..self }
    }

    /// The bytes from the first element to the end of the last.
    pub fn span(self, channels: u32) -> Range<u32> {
        self.offset..self.offset + (channels - 1) * self.pitch() + self.size()
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Self {
        Self::new(Storage::Reg(reg), Type::UD, 1)
    }
}

/// The rows that some bytes touch.
pub fn rows(bytes: &Range<u32>) -> Range<u32> {
    bytes.start / ROW..bytes.end.div_ceil(ROW)
}
