//! `cruller self-test`: tests each Intel GPU, and prints a report that its owner can send us.

use std::io::{Write, stdout};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use cruller_devices::Kind;
use cruller_runtime::{Processor, self_test};

/// Test each Intel GPU and print a report. A GPU is offered to programs only once it has passed.
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(Arguments {}: Arguments) -> Result<ExitCode> {
    let (devices, missing): (Vec<_>, Vec<_>) = Kind::Gen.find().into_iter().partition(Result::is_ok);
    let reasons: Vec<_> = missing.into_iter().filter_map(Result::err).collect();
    ensure!(!devices.is_empty(), "no Intel GPU of Gen7 to Gen9 can be opened: {}", reasons.join("; "));
    let mut out = stdout().lock();
    writeln!(out, "Cruller {}", env!("CARGO_PKG_VERSION"))?;
    let mut passed = true;
    for device in devices.into_iter().flatten() {
        // This comes first, so that it is there even if the test hangs the machine.
        writeln!(out, "\n{}\n{}\n", device.info().name, device.unproved_system().unwrap_or_default())?;
        let report = self_test::run(&Processor::new(device));
        write!(out, "{report}")?;
        passed &= report.passed();
    }
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
