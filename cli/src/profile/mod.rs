//! `cruller profile`: where a program's time in OpenCL goes.

mod summary;
mod trace;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use cruller_runtime::device::now;
use cruller_runtime::profile::SPANS;

use self::summary::Summary;
use crate::child::{self, Child, Choice};
use crate::output;

/// Run a program and its children on Cruller, and print the time of each kernel, transfer and build.
#[derive(clap::Args)]
#[command(after_help = "The exit status is the program's.\n\nExample:\n  cruller profile --trace trace.json -- clpeak")]
pub struct Arguments {
    /// Also write each event to a trace that Perfetto opens.
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Give the summary as one JSON object.
    #[arg(long)]
    json: bool,
    /// The file for the summary, in place of standard error.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    child: Child,
}

pub fn run(Arguments { trace, json, output, choice, child }: Arguments) -> Result<ExitCode> {
    let mut program = child.command(&choice.devices)?;
    let mut report = output::open_report(output.as_deref())?;
    let trace = trace.map(|path| output::open_report(Some(&path))).transpose()?;
    let start = now();
    let (status, spans) = child::observe(&mut program, &SPANS)?;
    let summary = Summary::new(&spans, now() - start);
    let text = if json { output::json(&summary)? } else { summary.to_string() };
    report.write_all(text.as_bytes()).context("cannot write the summary")?;
    if let Some(file) = trace {
        trace::write(BufWriter::new(file), &spans, start).context("cannot write the trace")?;
    }
    Ok(status)
}
