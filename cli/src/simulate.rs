//! `cruller simulate`: runs a command with a virtual Intel GPU.

use std::ffi::OsString;
use std::fs::File;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cruller_intel_simulator::{Injections, Settings, Trace};
use cruller_program::Chip;
use strum::{IntoEnumIterator, VariantNames};

const LIBRARY: &str = "libcruller_simulator.so";

/// Run a command, and its children, with a simulated Intel GPU in place of any real one.
#[derive(clap::Args)]
pub struct Arguments {
    /// The GPU to simulate
    #[arg(long, value_parser = chips())]
    chip: Chip,

    /// Append a line of JSON for each launch, with its instructions, sends and cycles
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,

    /// Print each command, or each instruction too, to standard error as it runs
    #[arg(long, value_name = "WHAT", value_parser = traces(), num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "instructions")]
    trace: Option<Trace>,

    /// Run a batch only when the driver waits for it
    #[arg(long, help_heading = "Testing a driver")]
    lazy: bool,

    /// Make the Nth allocation fail with ENOMEM
    #[arg(long, value_name = "N", help_heading = "Testing a driver")]
    fail_allocation: Option<NonZeroU32>,

    /// Make every Nth ioctl fail once with EINTR
    #[arg(long, value_name = "N", help_heading = "Testing a driver")]
    interrupt_every: Option<NonZeroU32>,

    /// Lose the Nth batch to a reset of the GPU
    #[arg(long, value_name = "N", help_heading = "Testing a driver")]
    reset: Option<NonZeroU32>,

    /// The command and its arguments
    #[arg(required = true, last = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

/// Parses a chip's name, and lists the names in the help.
pub fn chips() -> impl TypedValueParser<Value = Chip> {
    PossibleValuesParser::new(Chip::iter().map(<&str>::from)).try_map(|name| name.parse::<Chip>())
}

fn traces() -> impl TypedValueParser<Value = Trace> {
    PossibleValuesParser::new(Trace::VARIANTS).try_map(|name| name.parse::<Trace>())
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { chip, stats, trace, lazy, fail_allocation, interrupt_every, reset, command } = arguments;
    let stats = stats.as_deref().map(prepare_stats).transpose()?;
    // Figures, traces and counted faults are for the command's own launches, not for those of Cruller's self-test.
    let is_observed = stats.is_some() || trace.is_some() || fail_allocation.is_some() || reset.is_some();
    let inject = Injections { failed_allocation: fail_allocation, interrupt_every, reset };
    let settings = serde_json::to_string(&Settings { chip, stats, trace, lazy, inject })?;

    let mut program = Command::new(&command[0]);
    program
        .args(&command[1..])
        .env(Settings::VARIABLE, settings)
        .envs(is_observed.then_some(("CRULLER_SELF_TEST", "0")))
        .env("LD_PRELOAD", prepend("LD_PRELOAD", &library()?)?);
    crate::child::replace_self(&mut program)
}

/// Checks that the file can be written, and names it so that children may change their directory.
fn prepare_stats(path: &Path) -> Result<PathBuf> {
    let context = || format!("cannot write {}", path.display());
    File::options().append(true).create(true).open(path).with_context(context)?;
    std::path::absolute(path).with_context(context)
}

/// A name for the preload library that `LD_PRELOAD` can hold.
fn library() -> Result<PathBuf> {
    let library = crate::installation::library(LIBRARY)?;
    if !library.as_os_str().as_encoded_bytes().iter().any(|byte| b" :".contains(byte)) {
        return Ok(library);
    }
    // The loader splits the variable at spaces and colons, and has no escapes. So the command inherits the open file,
    // and it and its children reach that through its process.
    let file = rustix::fs::open(&library, rustix::fs::OFlags::RDONLY, rustix::fs::Mode::empty())?;
    Ok(format!("/proc/{}/fd/{}", std::process::id(), std::os::fd::IntoRawFd::into_raw_fd(file)).into())
}

fn prepend(variable: &str, path: &Path) -> Result<OsString> {
    let others = std::env::var_os(variable).filter(|value| !value.is_empty());
    Ok(std::env::join_paths([path.to_owned()].into_iter().chain(others.iter().flat_map(std::env::split_paths)))?)
}
