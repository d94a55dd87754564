//! `cruller exec`: runs a program on Cruller alone.

use std::process::ExitCode;

use crate::child::{self, Child, Choice};

/// Run a program with Cruller as its only OpenCL driver, installed or not.
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    child: Child,
}

pub fn run(Arguments { choice, child }: Arguments) -> anyhow::Result<ExitCode> {
    child::replace_self(&mut child.command(&choice.devices)?)
}
