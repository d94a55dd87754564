//! What the driver asks of the compiler, and what it gets back.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::{Code, Effort, Facts, Module, Portable, Target};

/// One job for the compiler. Its answer depends on nothing but the request and the files in [`Reply::files`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The machine that the program is for.
    pub target: Target,
    /// What to do.
    pub job: Job,
}

/// The kinds of job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Job {
    /// `clCompileProgram`; gives [`Output::Object`].
    Compile(Source),
    /// `clBuildProgram`; gives [`Output::Module`].
    Build(Source),
    /// `clLinkProgram`, or a build from a binary. Gives [`Output::Object`] for `-create-library`, else a module.
    Link {
        /// Objects and libraries.
        inputs: Vec<Portable>,
        /// The options as the program gave them.
        options: String,
    },
    /// One variant of one kernel; gives [`Output::Code`].
    Generate {
        /// From a [`Module`].
        portable: Portable,
        /// The kernel's name.
        kernel: String,
        /// What holds at each launch of the variant.
        facts: Facts,
        /// How hard to try.
        effort: Effort,
    },
}

/// OpenCL C or SPIR-V, and all that it is compiled with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// What messages call the text.
    pub name: String,
    /// What `text` is written in.
    pub language: Language,
    /// The text, in any encoding that extends ASCII, or the module.
    #[serde(with = "serde_bytes")]
    pub text: Vec<u8>,
    /// The options as the program gave them.
    pub options: String,
    /// The headers of `clCompileProgram`: the name that includes each, and its text.
    pub headers: Vec<(String, Vec<u8>)>,
    /// The directory that relative paths start from.
    pub directory: OsString,
}

/// What a program is written in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Language {
    /// OpenCL C.
    #[default]
    C,
    /// SPIR-V, with these values for its specialisation constants.
    SpirV(crate::spirv::Constants),
}

/// The compiler's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The product, or why there is none.
    pub output: Result<Output, Failure>,
    /// Warnings and errors for the user.
    pub log: String,
    /// Each file that the job read or looked for. A cached reply holds while all are as they were.
    pub files: Vec<FileState>,
    /// The job wrote files or read the clock, so its reply must not be cached.
    pub volatile: bool,
}

/// The product of a job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Output {
    /// A compiled object or a library.
    Object(Portable),
    /// An executable program.
    Module(Module),
    /// A kernel's machine code.
    Code(Code),
}

/// Why a job gave nothing. The log has the details.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// An option is unknown or malformed.
    #[error("invalid options")]
    Options,
    /// An input is not a program for this target.
    #[error("invalid binary")]
    Binary,
    /// The program is wrong, exceeds a limit, or needs what the target lacks.
    #[error("the program does not compile")]
    Program,
    /// A fault of the compiler's own.
    #[error("internal compiler error")]
    Internal,
}

/// What a job found at a path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileState {
    /// An absolute path.
    pub path: OsString,
    /// The BLAKE3 hash of the file's contents, or nothing if no file was there.
    pub hash: Option<[u8; 32]>,
}
