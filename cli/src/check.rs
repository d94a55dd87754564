//! `cruller check`: runs a program with each access and barrier of its kernels checked.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use cruller_devices::Kind;
use cruller_runtime::check::{FINDINGS, Finding};

use crate::child::{self, Child};
use crate::output;

/// The setting that turns the checks on.
pub const SETTING: (&str, &str) = ("CRULLER_CHECK", "1");

/// The exit status when a check has failed.
pub const FAULTY: u8 = 3;

const HELP: &str = "\
Each fault is printed once, when its launch ends. The faulty access does not happen, and the program goes on.
The exit status is 3 if there was a fault, and otherwise the program's.

Example:
  cruller check --cpu-as-gpu -- ./my-tests";

/// Run a program and its children on the CPU, and report accesses out of bounds and divergent barriers.
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Arguments {
    /// Give the summary as one JSON object, with each fault.
    #[arg(long)]
    json: bool,
    /// The file for the summary, in place of standard error.
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    child: Child,
}

pub fn run(Arguments { json, output, child }: Arguments) -> Result<ExitCode> {
    let mut program = child.command(&[Kind::Cpu])?;
    let mut report = output::open_report(output.as_deref())?;
    let (status, findings) = child::observe(program.envs([SETTING]), &FINDINGS)?;
    let (mut kernels, mut faults) = (BTreeSet::new(), Vec::new());
    for finding in findings {
        match finding {
            Finding::Checked(name) => _ = kernels.insert(name),
            Finding::Fault(fault) => faults.push(fault),
        }
    }
    let text = if json {
        output::json(&serde_json::json!({ "kernels": kernels, "faults": faults }))?
    } else if kernels.is_empty() {
        "cruller: the program ran no kernel on Cruller; if it accepts only a GPU, add --cpu-as-gpu\n".into()
    } else {
        // Standard error has had the faults already.
        let repeated: String = faults.iter().filter(|_| output.is_some()).map(|fault| format!("{fault}\n")).collect();
        format!("{repeated}cruller: {} in {}\n", count(faults.len(), "fault"), count(kernels.len(), "checked kernel"))
    };
    report.write_all(text.as_bytes()).context("cannot write the summary")?;
    Ok(if faults.is_empty() { status } else { FAULTY.into() })
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
