//! `cruller cache`: the compiled programs on disk.

use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::{Context, Result};
use cruller_runtime::settings::SETTINGS;

use crate::output;

/// Show or clear the cache of compiled programs.
#[derive(clap::Args)]
pub struct Arguments {
    /// Remove every entry first.
    #[arg(long)]
    clear: bool,
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

/// Programs that are running may remove entries too.
fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(None) } else { Err(error) })
}

/// The size of an entry that is left.
fn visit(entry: &DirEntry, clear: bool) -> io::Result<Option<u64>> {
    match unless_gone(entry.metadata())?.filter(|file| file.is_file()) {
        Some(_) if clear => unless_gone(fs::remove_file(entry.path())).map(|_| None),
        file => Ok(file.map(|file| file.len())),
    }
}

pub fn run(Arguments { clear, json }: Arguments) -> Result<ExitCode> {
    let folder =
        SETTINGS.cache_directory.as_ref().context("there is no cache: neither XDG_CACHE_HOME nor HOME is set")?;
    let sizes: Vec<u64> = unless_gone(fs::read_dir(folder))
        .and_then(|entries| {
            let sizes = entries.into_iter().flatten().map(|entry| visit(&entry?, clear));
            sizes.filter_map(Result::transpose).collect()
        })
        .with_context(|| format!("cannot {} {}", if clear { "clear" } else { "read" }, folder.display()))?;
    let (entries, bytes, limit) = (sizes.len(), sizes.iter().sum::<u64>(), SETTINGS.cache_size);
    let folder = folder.display().to_string();
    let text = if json {
        output::json(&serde_json::json!({ "folder": folder, "entries": entries, "bytes": bytes, "limit": limit }))?
    } else {
        format!("{folder}: {entries} entries, {:.1} of {} MiB\n", bytes as f64 / f64::from(1 << 20), limit >> 20)
    };
    output::write(None, text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
