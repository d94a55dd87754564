//! `cruller exec`: runs a program on Cruller alone.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use crate::installation;

/// Run a program with Cruller as its only OpenCL driver, installed or not.
#[derive(clap::Args)]
pub struct Arguments {
    /// The kinds of device to offer, in this order.
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = ["cpu", "gen", "nvidia"])]
    devices: Vec<String>,
    /// Present the CPU as a GPU, for a program that accepts nothing else.
    #[arg(long)]
    cpu_as_gpu: bool,
    /// The program and its arguments.
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// Becomes the program, so that its signals and its exit status are the caller's to see.
pub fn run(Arguments { devices, cpu_as_gpu, command }: Arguments) -> Result<ExitCode> {
    let library = installation::library("libcruller.so")?;
    let mut program = Command::new(&command[0]);
    // The loader ocl-icd takes a library in the first variable. Khronos's finds no folder there, and reads the second.
    program.args(&command[1..]).env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
    program.envs((!devices.is_empty()).then(|| ("CRULLER_DEVICES", devices.join(","))));
    program.envs(cpu_as_gpu.then_some(("CRULLER_CPU_AS_GPU", "1")));
    Err(program.exec()).with_context(|| format!("cannot run {}", command[0].display()))
}
