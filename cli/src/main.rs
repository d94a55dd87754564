//! The `cruller` command. Each subcommand is a module with its `Arguments` and a `run`.

mod cache;
mod compile;
mod completions;
mod exec;
mod installation;
mod limits;
mod listing;
mod output;
mod self_test;
mod serve;
mod simulate;

use std::process::ExitCode;

use clap::Parser;

/// An OpenCL compiler for CPUs and Intel GPUs, and its tools.
#[derive(Parser)]
#[command(name = "cruller", version)]
enum Command {
    Compile(compile::Arguments),
    Explain(compile::explain::Arguments),
    Exec(exec::Arguments),
    Cache(cache::Arguments),
    Disassemble(listing::Disassemble),
    Assemble(listing::Assemble),
    Simulate(simulate::Arguments),
    SelfTest(self_test::Arguments),
    Completions(completions::Arguments),
    #[command(hide = true)]
    Serve(serve::Arguments),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Compile(arguments) => compile::run(arguments),
        Command::Explain(arguments) => compile::explain::run(arguments),
        Command::Exec(arguments) => exec::run(arguments),
        Command::Cache(arguments) => cache::run(arguments),
        Command::Disassemble(arguments) => listing::disassemble(arguments),
        Command::Assemble(arguments) => listing::assemble(arguments),
        Command::SelfTest(arguments) => self_test::run(arguments),
        Command::Serve(arguments) => serve::run(arguments),
        Command::Simulate(arguments) => simulate::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
    };
    result.unwrap_or_else(|error| {
        eprintln!("cruller: {error:#}");
        ExitCode::FAILURE
    })
}
