//! Where a subcommand's product goes.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};

/// Writes to a file, or else to standard output, whose reader may leave early.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<ExitCode> {
    match path {
        Some(path) => fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))?,
        None => match io::stdout().write_all(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            result => result?,
        },
    }
    Ok(ExitCode::SUCCESS)
}
