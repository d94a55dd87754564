//! Runs binaries of the Khronos OpenCL conformance tests on Cruller, each test in a process of its own.

#![forbid(unsafe_code)]

mod plan;
mod run;
mod suites;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};

use plan::{Selection, Test};
use run::{Outcome, Runner, Verdict};

/// Run already built binaries of the Khronos OpenCL CTS in their quick modes, and count the results of each suite.
///
/// The exit status is 1 if a test failed, crashed or ran out of time, and 2 if the tests could not be run.
#[derive(Parser)]
#[command(name = "./x conformance", bin_name = "./x conformance")]
struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    runner: Runner,
    /// Print the tests, and run none
    #[arg(long)]
    list: bool,
}

fn main() -> ExitCode {
    match conform(Arguments::parse(), &mut io::stdout()) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn conform(Arguments { selection, runner, list }: Arguments, out: &mut impl Write) -> Result<bool> {
    let (tests, missing) = selection.tests()?;
    if list {
        tests.iter().try_for_each(|test| writeln!(out, "{}/{}", test.suite, test.name))?;
        return Ok(true);
    }
    let style = ProgressStyle::with_template("{elapsed_precise} [{bar:30}] {pos}/{len} {wide_msg}")?;
    let bar = ProgressBar::new(tests.len() as u64).with_style(style.progress_chars("=> "));
    bar.enable_steady_tick(std::time::Duration::from_secs(1));
    writeln!(out, "| {:24} | Pass | Fail | Skip | Seconds |\n|{:-<26}|-----:|-----:|-----:|--------:|", "Suite", "")?;
    let mut all = Vec::new();
    for suite in tests.chunk_by(|a, b| a.suite == b.suite) {
        let outcomes = suite.iter().map(|test| run_shown(&runner, test, &bar)).collect::<Result<Vec<_>>>()?;
        bar.suspend(|| write_row(out, suite[0].suite, &outcomes))?;
        all.extend(outcomes);
    }
    bar.finish_and_clear();
    write_row(out, "All", &all)?;
    if !missing.is_empty() {
        writeln!(out, "\nNot run, for lack of a binary: {}", missing.join(", "))?;
    }
    Ok(!all.iter().any(|outcome| outcome.verdict.is_failure()))
}

/// Tells of a failure at once.
fn run_shown(runner: &Runner, test: &Test, bar: &ProgressBar) -> Result<Outcome> {
    let name = format!("{}/{}", test.suite, test.name);
    bar.set_message(name.clone());
    let outcome = runner.run(test)?;
    if outcome.verdict.is_failure() {
        bar.suspend(|| eprintln!("{}: {name}, see {}", outcome.verdict, runner.log(test).display()));
    }
    bar.inc(1);
    Ok(outcome)
}

fn write_row(out: &mut impl Write, name: &str, outcomes: &[Outcome]) -> io::Result<()> {
    let count = |verdict| outcomes.iter().filter(|outcome| outcome.verdict == verdict).count();
    let (passed, skipped) = (count(Verdict::Pass), count(Verdict::Skip));
    let failed = outcomes.len() - passed - skipped;
    let seconds: f64 = outcomes.iter().map(|outcome| outcome.seconds).sum();
    writeln!(out, "| {name:24} | {passed:4} | {failed:4} | {skipped:4} | {seconds:7.0} |")
}
