//! Why the front end gives nothing.

use cruller_program::Failure;

use crate::llvm::Value;

/// A failure, with its lines for the build log.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The kind of failure.
    pub failure: Failure,
    /// What to tell the user. Empty if the log has it already.
    pub message: String,
}

/// The result of a step of the front end.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// A failure that has no place in the source.
    pub fn new(failure: Failure, message: impl AsRef<str>) -> Self {
        Self { failure, message: format!("error: {}\n", message.as_ref().trim_end()) }
    }

    /// A fault in the program that has no one place in the source.
    pub(crate) fn program(message: impl AsRef<str>) -> Self {
        Self::new(Failure::Program, message)
    }

    /// An input that is not a program.
    pub(crate) fn binary(message: impl AsRef<str>) -> Self {
        Self::new(Failure::Binary, format!("invalid program binary: {}", message.as_ref()))
    }

    /// A fault in the program, at the source position of an instruction.
    pub(crate) fn at(instruction: Value, message: impl AsRef<str>) -> Self {
        let mut error = Self::program(message);
        if instruction.line() != 0 {
            let file = String::from_utf8_lossy(instruction.file());
            error.message.insert_str(0, &format!("{file}:{}:{}: ", instruction.line(), instruction.column()));
        }
        error
    }
}
