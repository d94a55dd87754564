//! Where the command's libraries are.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

/// The library of this name, beside the command or in `../lib`.
pub fn library(name: &str) -> Result<PathBuf> {
    let executable = env::current_exe()?;
    let folder = executable.parent().context("the executable is in no folder")?;
    [folder.join(name), folder.join("../lib").join(name)]
        .into_iter()
        .find(|path| path.is_file())
        .with_context(|| format!("{name} is neither in {} nor in ../lib", folder.display()))
}
