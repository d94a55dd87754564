//! What the values of fields mean.

use cruller_program::Generation::{Gen7, Gen8, Gen75};

use super::word::Codes;
use crate::PredicateControl::{self, All, AllVertical, Any, AnyVertical, Normal, Replicate};
use crate::{Region, Register, Swizzle, Type};

/// A register file, or the mark of an immediate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum File {
    Architecture,
    General,
    Immediate,
}

pub const FILES: Codes<File> = &[(0, File::Architecture, Gen7), (1, File::General, Gen7), (3, File::Immediate, Gen7)];

pub const REGISTER_TYPES: Codes<Type> = &[
    (0, Type::UD, Gen7),
    (1, Type::D, Gen7),
    (2, Type::UW, Gen7),
    (3, Type::W, Gen7),
    (4, Type::UB, Gen7),
    (5, Type::B, Gen7),
    (6, Type::DF, Gen7),
    (7, Type::F, Gen7),
    (8, Type::UQ, Gen8),
    (9, Type::Q, Gen8),
    (10, Type::HF, Gen8),
];

pub const IMMEDIATE_TYPES: Codes<Type> = &[
    (0, Type::UD, Gen7),
    (1, Type::D, Gen7),
    (2, Type::UW, Gen7),
    (3, Type::W, Gen7),
    (4, Type::UV, Gen7),
    (5, Type::VF, Gen7),
    (6, Type::V, Gen7),
    (7, Type::F, Gen7),
    (8, Type::UQ, Gen8),
    (9, Type::Q, Gen8),
    (10, Type::DF, Gen8),
    (11, Type::HF, Gen8),
];

/// `dim` marks its double with the code of a float, since Haswell has no code for a 64-bit immediate.
pub const DIM_TYPES: Codes<Type> = &[(7, Type::DF, Gen75)];

pub const TERNARY_TYPES: Codes<Type> =
    &[(0, Type::F, Gen7), (1, Type::D, Gen7), (2, Type::UD, Gen7), (3, Type::DF, Gen7), (4, Type::HF, Gen8)];

pub const EXEC_SIZES: Codes<u8> =
    &[(0, 1, Gen7), (1, 2, Gen7), (2, 4, Gen7), (3, 8, Gen7), (4, 16, Gen7), (5, 32, Gen7)];

pub const WIDTHS: Codes<u8> = &[(0, 1, Gen7), (1, 2, Gen7), (2, 4, Gen7), (3, 8, Gen7), (4, 16, Gen7)];

pub const HORIZONTAL_STRIDES: Codes<u8> = &[(0, 0, Gen7), (1, 1, Gen7), (2, 2, Gen7), (3, 4, Gen7)];

pub const VERTICAL_STRIDES: Codes<u8> = &[
    (0, 0, Gen7),
    (1, 1, Gen7),
    (2, 2, Gen7),
    (3, 4, Gen7),
    (4, 8, Gen7),
    (5, 16, Gen7),
    (6, 32, Gen7),
    (15, Region::ADDRESS_PER_ROW, Gen7),
];

const ALIGN1_PREDICATES: Codes<Option<PredicateControl>> = &[
    (0, None, Gen7),
    (1, Some(Normal), Gen7),
    (2, Some(AnyVertical), Gen7),
    (3, Some(AllVertical), Gen7),
    (4, Some(Any(2)), Gen7),
    (5, Some(All(2)), Gen7),
    (6, Some(Any(4)), Gen7),
    (7, Some(All(4)), Gen7),
    (8, Some(Any(8)), Gen7),
    (9, Some(All(8)), Gen7),
    (10, Some(Any(16)), Gen7),
    (11, Some(All(16)), Gen7),
    (12, Some(Any(32)), Gen7),
    (13, Some(All(32)), Gen7),
];

const ALIGN16_PREDICATES: Codes<Option<PredicateControl>> = &[
    (0, None, Gen7),
    (1, Some(Normal), Gen7),
    (2, Some(Replicate(0)), Gen7),
    (3, Some(Replicate(1)), Gen7),
    (4, Some(Replicate(2)), Gen7),
    (5, Some(Replicate(3)), Gen7),
    (6, Some(Any(4)), Gen7),
    (7, Some(All(4)), Gen7),
];

pub fn predicates(align16: bool) -> Codes<Option<PredicateControl>> {
    if align16 { ALIGN16_PREDICATES } else { ALIGN1_PREDICATES }
}

pub const ARCHITECTURE_REGISTERS: Codes<Register> = &[
    (0x00, Register::Null, Gen7),
    (0x10, Register::Address, Gen7),
    (0x20, Register::Accumulator(0), Gen7),
    (0x21, Register::Accumulator(1), Gen7),
    (0x22, Register::Accumulator(2), Gen8),
    (0x23, Register::Accumulator(3), Gen8),
    (0x24, Register::Accumulator(4), Gen8),
    (0x25, Register::Accumulator(5), Gen8),
    (0x26, Register::Accumulator(6), Gen8),
    (0x27, Register::Accumulator(7), Gen8),
    (0x28, Register::Accumulator(8), Gen8),
    (0x29, Register::Accumulator(9), Gen8),
    (0x30, Register::Flag(0), Gen7),
    (0x31, Register::Flag(1), Gen7),
    (0x40, Register::ChannelEnable, Gen75),
    (0x50, Register::MessageControl(0), Gen8),
    (0x51, Register::MessageControl(1), Gen8),
    (0x52, Register::MessageControl(2), Gen8),
    (0x53, Register::MessageControl(3), Gen8),
    (0x54, Register::MessageControl(4), Gen8),
    (0x55, Register::MessageControl(5), Gen8),
    (0x56, Register::MessageControl(6), Gen8),
    (0x57, Register::MessageControl(7), Gen8),
    (0x60, Register::StackPointer, Gen75),
    (0x70, Register::State(0), Gen7),
    (0x71, Register::State(1), Gen8),
    (0x80, Register::Control, Gen7),
    (0x90, Register::Notification(0), Gen7),
    (0x91, Register::Notification(1), Gen7),
    (0xa0, Register::InstructionPointer, Gen7),
    (0xb0, Register::ThreadDependency, Gen7),
    (0xc0, Register::Timestamp, Gen7),
    (0xd0, Register::FlowControl(0), Gen75),
    (0xd1, Register::FlowControl(1), Gen75),
    (0xd2, Register::FlowControl(2), Gen75),
    (0xd3, Register::FlowControl(3), Gen75),
    (0xd4, Register::FlowControl(4), Gen75),
    (0xf0, Register::Debug, Gen8),
];

/// A math macro keeps this in place of a write mask or of the low half of a swizzle.
pub const MACRO_ACCUMULATORS: Codes<Option<u8>> = &[
    (0, Some(0), Gen8),
    (1, Some(1), Gen8),
    (2, Some(2), Gen8),
    (3, Some(3), Gen8),
    (4, Some(4), Gen8),
    (5, Some(5), Gen8),
    (6, Some(6), Gen8),
    (7, Some(7), Gen8),
    (8, None, Gen8),
];

impl Swizzle {
    pub(super) fn from_bits(bits: u8) -> Self {
        Self([0, 2, 4, 6].map(|shift| bits >> shift & 3))
    }

    pub(super) fn bits(self) -> u8 {
        self.0.iter().rev().fold(0, |bits, channel| bits << 2 | channel & 3)
    }
}
