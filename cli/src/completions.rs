//! `cruller completions`.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

/// Print a script that completes this command in a shell.
#[derive(clap::Args)]
pub struct Arguments {
    /// The shell to write it for.
    shell: Shell,
}

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::Command::command(), "cruller", &mut script);
    crate::output::write(None, &script)?;
    Ok(ExitCode::SUCCESS)
}
