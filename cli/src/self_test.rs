//! `cruller self-test`: tests each Intel GPU, and prints a report that its owner can send us.

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cruller_runtime::{Processor, self_test};

/// Test each Intel GPU and print a report. A GPU is offered to programs only once it has passed.
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(Arguments {}: Arguments) -> Result<ExitCode> {
    let devices = cruller_runtime_intel::devices();
    ensure!(
        !devices.is_empty(),
        "no Intel GPU of Gen7 to Gen9 can be opened; is there a /dev/dri/renderD*, and may you write to it?"
    );
    let mut out = stdout().lock();
    writeln!(out, "Cruller {}", env!("CARGO_PKG_VERSION"))?;
    let mut passed = true;
    for device in devices {
        // This comes first, so that it is there even if the test hangs the machine.
        writeln!(out, "\n{}\n{}\n", device.info().name, device.unproved_system().unwrap_or_default())?;
        let report = self_test::run(&Processor::new(device));
        write!(out, "{report}")?;
        passed &= report.passed();
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
