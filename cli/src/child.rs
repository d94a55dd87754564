//! The program that `exec`, `profile` and `check` run.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode};
use std::sync::atomic::{AtomicI32, Ordering};

use anyhow::{Context, Result};
use cruller_devices::Kind;
use cruller_runtime::journal::Journal;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{devices, installation};

/// What a shell adds to the number of the signal that ended a program.
const SIGNALLED: i32 = 128;

#[derive(clap::Args)]
pub struct Child {
    /// Present the CPU as a GPU, for a program that accepts nothing else.
    #[arg(long)]
    cpu_as_gpu: bool,
    /// The program and its arguments.
    #[arg(last = true, required = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct Choice {
    /// The kinds of device to offer, in this order.
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = devices::kinds())]
    pub devices: Vec<Kind>,
}

impl Child {
    /// The program with Cruller as its only driver. With no kinds of device, the environment chooses.
    pub fn command(&self, devices: &[Kind]) -> Result<Command> {
        let library = installation::library(installation::DRIVER)?;
        let devices: Vec<_> = devices.iter().map(Kind::to_string).collect();
        let mut program = Command::new(&self.command[0]);
        // ocl-icd takes a library in the first variable. Khronos's loader finds no folder there, and reads the second.
        program.args(&self.command[1..]).env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
        program.envs((!devices.is_empty()).then(|| ("CRULLER_DEVICES", devices.join(","))));
        program.envs(self.cpu_as_gpu.then_some(("CRULLER_CPU_AS_GPU", "1")));
        Ok(program)
    }
}

/// Becomes a program, so that its signals and its exit status are the caller's to see.
pub fn replace_self(program: &mut Command) -> Result<ExitCode> {
    Err(program.exec()).with_context(|| format!("cannot run {}", program.get_program().display()))
}

/// Runs a program to its end, and gives its status with what it and its children noted in a journal.
pub fn observe<T: Serialize + DeserializeOwned>(
    program: &mut Command,
    journal: &Journal<T>,
) -> Result<(ExitCode, Vec<T>)> {
    let file = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    let child = program.env(journal.variable, file.path()).spawn();
    let mut child = child.with_context(|| format!("cannot run {}", program.get_program().display()))?;
    outlive(child.id());
    let status = child.wait()?;
    CHILD.store(0, Ordering::Relaxed);
    let code = status.code().or(status.signal().map(|signal| SIGNALLED + signal)).unwrap_or(1);
    Ok((ExitCode::from(code as u8), journal.read(file.path()).context("cannot read the program's records")?))
}

static CHILD: AtomicI32 = AtomicI32::new(0);

/// Leaves the signals that would end this process to the child, so that one that is stopped still gets its report.
fn outlive(child: u32) {
    extern "C" fn pass_on(signal: libc::c_int) {
        if let child @ 1.. = CHILD.load(Ordering::Relaxed) {
            // SAFETY: a handler may make this call.
            unsafe { libc::kill(child, signal) };
        }
    }
    CHILD.store(child.cast_signed(), Ordering::Relaxed);
    // SAFETY: the handler is sound at any time. The terminal sends the first two signals to the child as well.
    unsafe {
        libc::signal(libc::SIGINT, libc::SIG_IGN);
        libc::signal(libc::SIGQUIT, libc::SIG_IGN);
        libc::signal(libc::SIGTERM, pass_on as *const () as libc::sighandler_t);
    }
}
