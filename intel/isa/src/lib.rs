//! The instruction set of Intel's Gen7, Gen7.5, Gen8 and Gen9 execution units.
//!
//! An [`Instruction`] means the same on every generation: offsets are in bytes, strides in elements, and nothing in it
//! depends on where a generation keeps its bits. A [`message::Message`] is the meaning of a send's descriptor.
//!
//! [`encode`] and [`decode`] convert to and from bytes, [`Instruction::display`] and [`Instruction::parse`] to and from
//! text, and [`validate`] tells whether a chip accepts an instruction. A [`Listing`] is a whole kernel, with labels.

#![forbid(unsafe_code)]

mod align16;
mod binary;
#[cfg(feature = "iga")]
pub mod iga;
mod instruction;
mod listing;
pub mod message;
mod opcode;
mod operand;
mod rules;
mod text;

pub use binary::*;
pub use instruction::*;
pub use listing::*;
pub use opcode::*;
pub use operand::*;
pub use rules::{Violation, validate};
pub use text::{ParseError, Printed};
