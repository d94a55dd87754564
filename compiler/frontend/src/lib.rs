//! The front end: from OpenCL C or SPIR-V, through LLVM, to Cruller's IR.
//!
//! [`build`], or [`compile`] and then [`link`], make a program's portable form: `clang` or `spirv` reads the source,
//! `blocks` makes kernels of what it enqueues, `calls` checks that it can be inlined, and `signature` and `data`
//! describe it to the driver. [`lower`] then makes one variant of one kernel: `prepare` does what needs LLVM, and
//! `import` writes the IR.

#![deny(unsafe_code)]

mod blocks;
mod calls;
mod clang;
mod data;
mod doubts;
mod error;
mod files;
mod handles;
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

use cruller_program::{FileState, Source, Target};
pub use error::{Error, Result};
pub use files::read_file;
pub use kernel::{Kernel, Variant, lower};
pub use options::Options;
pub use program::{archive, assemble, build, compile, link};

/// What one compilation starts from.
#[derive(Clone, Copy)]
struct Input<'a> {
    source: &'a Source,
    options: &'a Options,
    target: &'a Target,
}

/// What a job has to tell besides its product.
#[derive(Debug, Default)]
pub struct Report {
    /// Warnings and errors.
    pub log: String,
    /// Each file that was read or looked for.
    pub files: Vec<FileState>,
    /// The job wrote files or read the clock.
    pub volatile: bool,
    /// The kernels that [`lower`] or a back end may yet refuse.
    pub doubtful_kernels: Vec<String>,
}
