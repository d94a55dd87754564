//! OpenCL's object model over one [`device::Device`] trait.
//!
//! Objects are shared through [`std::sync::Arc`] and are safe to use from many threads. A [`Queue`] turns each
//! [`Action`] into operations on its device. Programs are built by a separate process, whose answers are cached on
//! disk. `unsafe` is confined to calls of the C library and to [`device::HostPointer`].

pub mod check;
pub mod compiler;
mod context;
pub mod device;
mod error;
mod event;
mod header;
pub mod image;
pub mod journal;
mod kernel;
mod memory;
mod printf;
pub mod process;
mod processor;
pub mod profile;
mod program;
mod queue;
mod sampler;
pub mod self_test;
pub mod settings;
pub mod sync;
pub mod tuner;

pub use context::*;
pub use error::{Error, Result, ensure};
pub use event::*;
pub use header::*;
pub use kernel::*;
pub use memory::*;
pub use printf::{PRINT_BUFFER_SIZE, format_records};
pub use processor::*;
pub use program::*;
pub use queue::*;
pub use sampler::*;

/// Has a property tried on so many cases, which are the same in each run.
#[cfg(test)]
fn repeatable_cases(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), ..Config::with_cases(cases) }
}
