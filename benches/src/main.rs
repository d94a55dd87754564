//! Runs the same workloads on several OpenCL drivers, checks that they agree, and compares their times.
//!
//! Each measurement has a process and an empty cache of its own, and reaches its driver through the ICD loader.

mod calls;
mod chart;
mod driver;
mod measure;
mod table;
mod workloads;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::driver::Driver;
use crate::measure::{Job, Measurement};
use crate::table::Table;
use crate::workloads::{Scale, Set, Workload};

/// Compares the first driver with the best of the others.
#[derive(Parser)]
#[command(name = "./x bench")]
struct Arguments {
    /// ICD libraries. With only one, the drivers in /etc/OpenCL/vendors are its peers.
    #[arg(required = true, value_name = "LABEL=LIBRARY")]
    drivers: Vec<Driver>,
    /// Run only these workloads.
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Run only one set of workloads.
    #[arg(long)]
    set: Option<Set>,
    /// The size of the inputs.
    #[arg(long, default_value = "cpu")]
    scale: Scale,
    /// Also time the way from source to the first result, with and without a cache.
    #[arg(long)]
    start: bool,
    /// Run the first driver as `cruller check` does. With no other, its peer is its own generic code.
    #[arg(long)]
    check: bool,
    /// The file to which `cruller simulate --stats` appends. Reports simulated counts in place of times.
    #[arg(long)]
    stats: Option<PathBuf>,
    /// Draw the kernels' ratios in this SVG file.
    #[arg(long)]
    chart: Option<PathBuf>,
}

fn main() -> Result<ExitCode> {
    if let Ok(job) = std::env::var(measure::JOB_VARIABLE) {
        return measure::serve(&serde_json::from_str(&job)?).map(|()| ExitCode::SUCCESS);
    }
    let mut arguments = Arguments::parse();
    if arguments.check {
        let first = arguments.drivers[0].clone();
        arguments.drivers[0] = first.with("checked", "CRULLER_CHECK", "1");
        if arguments.drivers.len() == 1 {
            arguments.drivers.push(first.with("generic", "CRULLER_SPECIALISE", "off"));
        }
    } else if arguments.drivers.len() == 1 {
        arguments.drivers.extend(Driver::installed()?);
    }
    let kernels = workloads::all().map(|(set, workload)| (set, workload.name, Some(workload)));
    let all: Vec<_> = kernels.chain(calls::ALL.iter().map(|call| (Set::Calls, call.name, None))).collect();
    for name in &arguments.only {
        ensure!(all.iter().any(|(_, known, _)| known == name), "there is no workload {name:?}");
    }
    let mut tables = Vec::new();
    let mut is_right = true;
    for (set, name, workload) in all {
        let is_usual = !matches!(set, Set::Builtins | Set::Calls);
        if arguments.set.map_or(is_usual || !arguments.only.is_empty(), |only| only == set)
            && (arguments.only.is_empty() || arguments.only.iter().any(|only| only == name))
        {
            eprint!("{name} ");
            is_right &= compare(&arguments, set, name, workload, &mut tables)?;
        }
    }
    eprintln!();
    tables.sort_by_key(|table| table.order);
    tables.iter().for_each(|table| println!("{table}"));
    if let Some(path) = &arguments.chart {
        std::fs::write(path, chart::draw(tables.iter().filter(|table| table.order == 0)))?;
    }
    Ok(if is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Adds the rows of a kernel's workload or of a call to the tables, and tells whether the first driver got it right.
fn compare(
    arguments: &Arguments,
    set: Set,
    name: &'static str,
    workload: Option<&Workload>,
    tables: &mut Vec<Table>,
) -> Result<bool> {
    let job = Job { name: name.into(), scale: arguments.scale, is_timed: true, stats: arguments.stats.clone() };
    let mut results = Vec::new();
    for driver in &arguments.drivers {
        let result = driver.measure(&job, tempfile::tempdir()?.path());
        results
            .push(result.inspect_err(|error| eprintln!("\n{} failed on {}: {error:#}", job.name, driver.label)).ok());
    }
    let launch = workload.map(|workload| (workload.launch)(&mut workloads::Inputs::new(arguments.scale)));
    let agrees = |got: &[_], wanted: &[_]| launch.as_ref().map_or(got == wanted, |launch| launch.agrees(got, wanted));
    let is_confirmed = |index: usize, mine: &Measurement| {
        let mut others =
            results.iter().enumerate().filter(|&(other, _)| other != index).flat_map(|(_, result)| result).peekable();
        others.peek().is_none()
            || others.any(|other| mine.outputs.iter().all(|outputs| agrees(outputs, &other.outputs[0])))
    };
    let checked: Vec<Option<&Measurement>> =
        (0..).zip(&results).map(|(index, result)| result.as_ref().filter(|mine| is_confirmed(index, mine))).collect();
    for (index, driver) in
        arguments.drivers.iter().enumerate().filter(|&(index, _)| results[index].is_some() && checked[index].is_none())
    {
        eprintln!("\n{} on {} (column {index}) agrees with no other driver", job.name, driver.label);
    }
    let mut add = |order: usize, what: &str, figures: Vec<Option<f64>>| {
        let title = format!("{set}: {what}");
        let index = tables.iter().position(|table| table.title == title).unwrap_or_else(|| {
            tables.push(Table::new(order, title, &arguments.drivers));
            tables.len() - 1
        });
        tables[index].rows.push((name, figures));
    };
    for (order, (what, _)) in checked.iter().flatten().take(1).flat_map(|result| &result.figures).enumerate() {
        add(order, what, checked.iter().map(|result| Some(result.as_ref()?.figures.get(order)?.1)).collect());
    }
    if arguments.start && workload.is_some() {
        let job = Job { scale: Scale::Tiny, is_timed: false, ..job };
        let homes = arguments.drivers.iter().map(|_| tempfile::tempdir()).collect::<Result<Vec<_>, _>>()?;
        for (order, what) in [(10, "source to result, no cache, ms"), (11, "source to result, cached, ms")] {
            let runs = arguments.drivers.iter().zip(&homes).map(|(driver, home)| driver.measure(&job, home.path()));
            add(order, what, runs.map(|run| Some(run.ok()?.first_result)).collect());
        }
    }
    Ok(checked[0].is_some())
}
