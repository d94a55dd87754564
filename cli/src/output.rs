//! Where a subcommand's product goes, and how it writes figures.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};

/// Writes to a file, or else to standard output, whose reader may leave early.
pub fn write(path: Option<&Path>, bytes: &[u8]) -> Result<()> {
    match path {
        Some(path) => fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))?,
        None => match io::stdout().write_all(bytes) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
            result => result?,
        },
    }
    Ok(())
}

/// Opens a report's file before the work starts, so that a wrong path costs nothing. Without one, a report on another
/// program goes to standard error.
pub fn open_report(path: Option<&Path>) -> Result<Box<dyn Write>> {
    Ok(match path {
        Some(path) => Box::new(File::create(path).with_context(|| format!("cannot write {}", path.display()))?),
        None => Box::new(io::stderr()),
    })
}

/// One line of JSON.
pub fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string(value)? + "\n")
}

/// Nanoseconds in the unit that suits them.
pub fn time(nanoseconds: u64) -> String {
    format!("{:.2?}", std::time::Duration::from_nanos(nanoseconds))
}

/// Bytes in the unit that suits them.
pub fn size(bytes: u64) -> String {
    match bytes.max(1).ilog2().min(40) / 10 {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}iB", bytes as f64 / (1_u64 << (10 * power)) as f64, &"_KMGT"[power as usize..][..1]),
    }
}
