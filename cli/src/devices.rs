//! `cruller devices`: what programs are offered, and why anything is missing.

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use cruller_devices::Kind;
use cruller_program::Target;
use cruller_runtime::device::{DeviceInfo, Found};
use cruller_runtime::{Processor, self_test};
use serde::Serialize;
use strum::{IntoEnumIterator, VariantNames};

use crate::{installation, output};

/// List the devices, and say why any is missing.
#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if no device is offered.")]
pub struct Arguments {
    /// Print one JSON object.
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    devices: Vec<Offered>,
    missing: Vec<Missing>,
    loader: Loader,
}

#[derive(Serialize)]
struct Offered {
    kind: String,
    name: String,
    vendor: String,
    target: String,
    compute_units: u32,
    memory_bytes: u64,
}

#[derive(Serialize)]
struct Missing {
    kind: String,
    reason: String,
}

/// Either the first two, or the last.
#[derive(Default, Serialize)]
struct Loader {
    registered_in: Option<String>,
    library: Option<String>,
    problem: Option<String>,
}

/// Parses a kind of device, and lists the kinds in the help.
pub fn kinds() -> impl TypedValueParser<Value = Kind> {
    PossibleValuesParser::new(Kind::VARIANTS).try_map(|name| name.parse::<Kind>())
}

pub fn run(Arguments { json }: Arguments) -> Result<ExitCode> {
    let (mut report, chosen) = (Report::default(), Kind::chosen());
    for &kind in &chosen {
        for found in kind.find() {
            match admit(found) {
                Ok(processor) => report.devices.push(describe(kind, processor.info())),
                Err(reason) => report.missing.push(Missing { kind: kind.to_string(), reason }),
            }
        }
    }
    let left_out = |kind: Kind| Missing { kind: kind.to_string(), reason: "CRULLER_DEVICES leaves it out".into() };
    report.missing.extend(Kind::iter().filter(|kind| !chosen.contains(kind)).map(left_out));
    match installation::registration() {
        Ok((source, library)) => {
            (report.loader.registered_in, report.loader.library) = (Some(source), Some(library.display().to_string()))
        }
        Err(error) => report.loader.problem = Some(error.to_string()),
    }
    output::write(None, if json { output::json(&report)? } else { report.text() }.as_bytes())?;
    Ok(if report.devices.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// The device, if it may be used.
pub fn admit(found: Found) -> Result<std::sync::Arc<Processor>, String> {
    let processor = Processor::new(found?);
    self_test::verdict(&processor).map(|()| processor)
}

fn describe(kind: Kind, info: &DeviceInfo) -> Offered {
    let target = match &info.target {
        Target::Cpu(simd) => simd.to_string(),
        Target::Gen(chip) => chip.to_string(),
        Target::Nvidia(sm) => sm.to_string(),
    };
    let (name, vendor) = (info.name.clone(), info.vendor.clone());
    let (compute_units, memory_bytes) = (info.compute_units, info.memory_size);
    Offered { kind: kind.to_string(), name, vendor, target, compute_units, memory_bytes }
}

impl Report {
    fn text(&self) -> String {
        let offered = self.devices.iter().map(|Offered { kind, name, target, compute_units, memory_bytes, .. }| {
            format!("{kind:8}{name} ({target}, {compute_units} compute units, {})\n", output::size(*memory_bytes))
        });
        let missing = self.missing.iter().map(|Missing { kind, reason }| format!("{kind:8}missing: {reason}\n"));
        let loader = match &self.loader {
            Loader { registered_in: Some(source), library: Some(library), .. } => {
                format!("\nPrograms find {library} through {source}.\n")
            }
            Loader { problem, .. } => format!(
                "\nPrograms will not find these devices: {}.\n{}.\n",
                problem.as_deref().unwrap_or_default(),
                installation::library(installation::DRIVER).map_or_else(
                    |error| error.to_string(),
                    |_| "Run them with `cruller exec -- PROGRAM`, or install Cruller".into()
                )
            ),
        };
        offered.chain(missing).chain([loader]).collect()
    }
}
