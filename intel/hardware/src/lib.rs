//! Intel's Gen7 to Gen9 GPUs as a driver sees them.
//!
//! Every [`command`], [`state`] structure and [`register`] is declared once, with the place of each field in each
//! generation. The driver packs them and the simulator unpacks them through [`Structure`].

#![forbid(unsafe_code)]

#[macro_use]
mod layout;

pub mod command;
mod format;
pub mod i915;
mod model;
pub mod register;
pub mod state;
mod tiling;

pub use format::{ChannelOrder, ChannelType, SurfaceFormat};
pub use layout::{Field, Structure, UnpackError};
pub use model::Model;
pub use tiling::Tiling;
