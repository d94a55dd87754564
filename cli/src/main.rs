//! The `cruller` command. Each subcommand is a module with its `Arguments` and a `run`.

mod cache;
mod check;
mod child;
mod compile;
mod completions;
mod devices;
mod exec;
mod installation;
mod limits;
mod listing;
mod numbers;
mod output;
mod profile;
mod run;
mod self_test;
mod serve;
mod simulate;

use std::process::ExitCode;

use clap::Parser;

/// The tools of Cruller, an OpenCL driver for CPUs, Intel GPUs and NVIDIA GPUs.
#[derive(Parser)]
#[command(name = "cruller", version)]
enum Command {
    Devices(devices::Arguments),
    Exec(exec::Arguments),
    Run(run::Arguments),
    Profile(profile::Arguments),
    Check(check::Arguments),
    Compile(compile::Arguments),
    Explain(compile::explain::Arguments),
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
    dispatch(Command::parse()).unwrap_or_else(|error| {
        eprintln!("cruller: {error:#}");
        ExitCode::FAILURE
    })
}

fn dispatch(command: Command) -> anyhow::Result<ExitCode> {
    if let (Command::Compile(_) | Command::Explain(_) | Command::Serve(_), Err(problem)) =
        (&command, cruller_pipeline::Dump::check_environment())
    {
        eprintln!("cruller: {problem}");
    }
    let runtime_settings = match &command {
        Command::Run(arguments) => Some(arguments.settings()),
        Command::Devices(_) | Command::SelfTest(_) => Some(Vec::new()),
        _ => None,
    };
    if let Some(settings) = runtime_settings {
        // SAFETY: this is the only thread so far.
        unsafe { installation::configure_runtime(&settings) }?;
    }
    match command {
        Command::Devices(arguments) => devices::run(arguments),
        Command::Exec(arguments) => exec::run(arguments),
        Command::Run(arguments) => run::run(arguments),
        Command::Profile(arguments) => profile::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Compile(arguments) => compile::run(arguments),
        Command::Explain(arguments) => compile::explain::run(arguments),
        Command::Cache(arguments) => cache::run(arguments),
        Command::Disassemble(arguments) => listing::disassemble(arguments),
        Command::Assemble(arguments) => listing::assemble(arguments),
        Command::Simulate(arguments) => simulate::run(arguments),
        Command::SelfTest(arguments) => self_test::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
        Command::Serve(arguments) => serve::run(arguments),
    }
}
