//! The instruction set of Intel's Gen7, Gen7.5, Gen8 and Gen9 execution units.
//!
//! An [`Instruction`] means the same on every generation: offsets are in bytes, strides in elements, and nothing in it
//! depends on where a generation keeps its bits. A [`message::Message`] is the meaning of a send's descriptor.

#![forbid(unsafe_code)]

mod binary;
mod instruction;
pub mod message;
mod opcode;
mod operand;

pub use binary::*;
pub use instruction::*;
pub use opcode::*;
pub use operand::*;
