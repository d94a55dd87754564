//! `cruller run`: launches one kernel on arrays and numbers, and times it. It needs no library and no ICD loader.

mod argument;
mod array;
mod bench;
mod scalar;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use cruller_devices::Kind;
use cruller_program::Signature;
use cruller_runtime::{Processor, RangeRequest};
use serde_json::json;

use self::bench::Bench;
use crate::{check, devices, numbers, output};

/// Unless they are counted, launches are timed for about this long.
const TIMING: Duration = Duration::from_millis(200);
const MAX_LAUNCHES: usize = 1000;

const HELP: &str = "\
Values:
  x=data.npy       A NumPy array, for a buffer, an image or a structure
  x=2.5, x=1,2,3   Numbers, for a scalar, a vector or a small buffer
  x=zeros:64,64    A buffer or an image of this shape
  x=256            For local memory, the number of elements
  x=linear,repeat  A sampler: normalized; nearest or linear; none, clamp_to_edge, clamp, repeat or mirrored_repeat
  x=float4:VALUE   The type, where the parameter's is a typedef or an image

Example:
  cruller run saxpy.cl out=zeros:1000 x=x.npy y=y.npy a=2 n=1000 --output out=out.npy";

/// Launch a kernel on .npy arrays and numbers, show what it changed, and time it.
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Arguments {
    /// OpenCL C or SPIR-V.
    file: PathBuf,
    /// A value for each of the kernel's parameters.
    #[arg(value_name = "NAME=VALUE", value_parser = parse_pair)]
    arguments: Vec<(String, String)>,
    /// The kernel, if the file has several.
    #[arg(short, long, value_name = "NAME")]
    kernel: Option<String>,
    /// The size of the range. By default it has a work-item for each element of the first buffer or image.
    #[arg(short, long, value_name = "X[,Y[,Z]]", value_parser = numbers::size::<u64>)]
    global_size: Option<([u64; 3], u32)>,
    /// The size of a group. By default the driver chooses.
    #[arg(short, long, value_name = "X[,Y[,Z]]", value_parser = numbers::size::<u64>)]
    local_size: Option<([u64; 3], u32)>,
    /// Write a buffer or an image, as one launch leaves it, to a .npy file.
    #[arg(short, long, value_name = "NAME=FILE", value_parser = parse_pair)]
    output: Vec<(String, String)>,
    /// Build options, as clBuildProgram takes them.
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,
    /// The kind of device. By default it is the first that `cruller devices` lists.
    #[arg(short, long, value_name = "KIND", value_parser = devices::kinds())]
    device: Option<Kind>,
    /// Time this many more launches, each on the same inputs. By default: for 0.2 s, or none if it prints or checks.
    #[arg(short, long, value_name = "N")]
    repeat: Option<usize>,
    /// Run on the CPU with the checks of `cruller check`. The exit status is 3 after a fault.
    #[arg(long, conflicts_with = "device")]
    check: bool,
    /// Print one JSON object, after anything that the kernel prints.
    #[arg(long)]
    json: bool,
}

fn parse_pair(text: &str) -> Result<(String, String)> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).context("expected a parameter's name and =")
}

impl Arguments {
    /// Launches are timed as those of a hot kernel.
    pub fn settings(&self) -> Vec<(&'static str, &'static str)> {
        vec![if self.check { check::SETTING } else { ("CRULLER_SPECIALISE", "always") }]
    }

    fn processor(&self) -> Result<Arc<Processor>> {
        let mut reasons = Vec::new();
        for found in self
            .device
            .or(self.check.then_some(Kind::Cpu))
            .map_or_else(Kind::chosen, |kind| vec![kind])
            .into_iter()
            .flat_map(Kind::find)
        {
            match devices::admit(found) {
                Ok(processor) => return Ok(processor),
                Err(reason) => reasons.push(reason),
            }
        }
        bail!("there is no device: {}", reasons.join("; "))
    }

    fn set_arguments(&self, bench: &mut Bench, signature: &Signature, limit: u64) -> Result<()> {
        self.arguments.iter().try_for_each(|(name, _)| parameter_index(signature, name).map(drop))?;
        for (index, parameter) in signature.parameters.iter().enumerate() {
            let label = format!("{} {}", parameter.type_name, parameter.name);
            let mut values = self.arguments.iter().filter(|(name, _)| *name == parameter.name);
            let (_, text) = values.next().with_context(|| format!("{label} has no value; {}", usage(signature)))?;
            ensure!(values.next().is_none(), "{label} has two values");
            argument::parse(parameter, text, limit).and_then(|value| bench.set(index, value)).context(label)?;
        }
        Ok(())
    }

    fn range(&self, bench: &Bench) -> Result<RangeRequest> {
        let (global_size, dimensions) =
            self.global_size.or_else(|| bench.natural_range()).context("the range needs a size: give --global-size")?;
        let dimensions = dimensions.max(self.local_size.map_or(0, |(_, dimensions)| dimensions));
        Ok(RangeRequest { dimensions, offset: [0; 3], global_size, local_size: self.local_size.map(|(size, _)| size) })
    }
}

fn usage(signature: &Signature) -> String {
    let names = signature.parameters.iter().map(|parameter| format!("{} {}", parameter.type_name, parameter.name));
    format!("the kernel is {}({})", signature.name, names.collect::<Vec<_>>().join(", "))
}

fn parameter_index(signature: &Signature, name: &str) -> Result<usize> {
    let index = signature.parameters.iter().position(|parameter| parameter.name == name);
    index.with_context(|| format!("there is no parameter '{name}'; {}", usage(signature)))
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let processor = arguments.processor()?;
    let mut bench = Bench::new(&processor, &arguments.file, &arguments.options, arguments.kernel.as_deref())?;
    let signature = bench.kernel.signature().clone();
    ensure!(!signature.enqueues, "{} enqueues kernels, so it needs a host program with a device queue", signature.name);
    arguments.set_arguments(&mut bench, &signature, processor.info().max_allocation)?;
    for (name, _) in &arguments.output {
        ensure!(bench.input(parameter_index(&signature, name)?).is_some(), "{name} is not a buffer or an image");
    }
    let request = arguments.range(&bench)?;
    let range = bench.kernel.range(&processor, &request)?;
    bench.launch(&request).context("the launch failed")?;

    let (mut text, mut changed) = (String::new(), Vec::new());
    for (index, array) in bench.results()? {
        let name = &signature.parameters[index].name;
        let mut paths = arguments.output.iter().filter(|(wanted, _)| wanted == name);
        paths.try_for_each(|(_, path)| array.write(path.as_ref()))?;
        if bench.input(index).is_some_and(|input| input.bytes != array.bytes) {
            text += &format!("{name}: {} {:?} = {}\n", array.type_name(), array.shape, array.preview());
            changed.push(name);
        }
    }
    let prints = !bench.kernel.code(&processor)?.print.calls.is_empty();
    let times = time(&mut bench, &request, arguments.repeat.or((prints || arguments.check).then_some(0)))?;

    let (device, dimensions) = (&processor.info().name, range.dimensions as usize);
    let (global_size, local_size) = (&range.global_size[..dimensions], &range.local_size[..dimensions]);
    let (least, median) = (times.first(), times.get(times.len() / 2));
    text += &format!("{} ran over {global_size:?} in groups of {local_size:?} on {device}\n", signature.name);
    if let Some((&least, &median)) = least.zip(median) {
        text += &format!("{} launches: median {}, least {}\n", times.len(), output::time(median), output::time(least));
    }
    if arguments.json {
        text = output::json(&json!({
            "kernel": signature.name, "device": device, "global_size": global_size, "local_size": local_size,
            "changed": changed, "launches": times.len(), "median_ns": median, "min_ns": least, "max_ns": times.last(),
        }))?;
    }
    output::write(None, text.as_bytes())?;
    Ok(if cruller_runtime::check::fault_count() > 0 { check::FAULTY.into() } else { ExitCode::SUCCESS })
}

/// The nanoseconds of each launch, in rising order.
fn time(bench: &mut Bench, range: &RangeRequest, count: Option<usize>) -> Result<Vec<u64>> {
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < count.unwrap_or(MAX_LAUNCHES) && (count.is_some() || start.elapsed() < TIMING) {
        times.push(bench.launch(range)?);
    }
    times.sort_unstable();
    Ok(times)
}
