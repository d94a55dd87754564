//! The front end: from OpenCL C, through LLVM, to Cruller's IR.
#![deny(unsafe_code)]

mod calls;
mod clang;
mod data;
mod error;
mod files;
mod import;
mod kernel;
pub mod limits;
mod llvm;
mod options;
mod prepare;
mod program;
mod signature;
mod spir;
mod spirv;

use cruller_program::FileState;
pub use error::{Error, Result};
pub use files::read_file;
pub use kernel::{Kernel, Observer, Variant, lower};
pub use options::Options;
pub use program::{archive, assemble, build, compile, link};

/// What a job has to tell besides its product.
#[derive(Debug, Default)]
pub struct Report {
    /// Warnings and errors.
    pub log: String,
    /// Each file that was read or looked for.
    pub files: Vec<FileState>,
    /// The job wrote files or read the clock.
    pub volatile: bool,
}
