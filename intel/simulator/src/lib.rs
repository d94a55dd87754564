//! A simulator of the compute side of Intel's Gen7 to Gen9 GPUs.
//!
//! A [`Streamer`] runs a batch of commands on a [`Memory`]. Each walker in it becomes a launch, whose groups are
//! spread over the host's cores. A group's threads take turns on an execution unit (`eu`), and their sends go to the
//! shared functions (`shared`). `timing` counts the cycles. What the hardware leaves undefined is a [`Fault`].

#![forbid(unsafe_code)]

mod eu;
mod fault;
mod group;
mod launch;
mod memory;
mod settings;
mod shared;
mod streamer;
mod timing;

pub use fault::{Cause, Fault};
pub use memory::Memory;
pub use settings::{Injections, Settings, Trace};
pub use streamer::Streamer;
pub use timing::{Bounds, CLOCK_HERTZ, Statistics};
