//! The `cruller` command. Each subcommand is a module with its `Arguments` and a `run`.

mod completions;

use std::process::ExitCode;

use clap::Parser;

/// An OpenCL compiler for CPUs and Intel GPUs, and its tools.
#[derive(Parser)]
#[command(name = "cruller", version)]
enum Command {
    Completions(completions::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Completions(arguments) => completions::run(arguments),
    };
    result.unwrap_or_else(|error| {
        eprintln!("cruller: {error:#}");
        ExitCode::FAILURE
    })
}
