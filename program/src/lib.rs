//! What the driver and the compiler share.
//!
//! A build has two halves. The first turns source into a [`Module`]: the portable form of the program and the
//! signatures of its kernels. The second turns one kernel of a module into [`Code`] for a [`Target`], under a set of
//! launch [`Facts`]. The driver asks for each half with a [`Request`].

#![forbid(unsafe_code)]

pub mod binary;
pub mod check;
pub mod cpu;
pub mod enqueue;
mod facts;
pub mod features;
pub mod intel;
mod module;
pub mod nvidia;
pub mod pipe;
pub mod printf;
mod request;
pub mod spirv;
mod target;
pub mod wire;

pub use facts::*;
pub use module::*;
pub use request::*;
pub use target::*;

/// The number in up to eight bytes, as every target stores it.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
