//! OpenCL's object model over one [`device::Device`] trait.

pub mod device;
mod error;
pub mod image;

pub use error::{Error, Result, ensure};
