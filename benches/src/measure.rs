//! Runs one workload on the one driver that this process has.

use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::Kernel;
use opencl3::memory::{self, Buffer, ClMem, Image};
use opencl3::program::Program;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::calls::{self, Call};
use crate::workloads::{self, Argument, Inputs, Launch, Scale};

/// Holds the [`Job`] of a measuring process, as JSON.
pub const JOB_VARIABLE: &str = "CRULLER_BENCH_JOB";
/// Names the file for its [`Measurement`]. Drivers print on standard output.
pub const REPORT_VARIABLE: &str = "CRULLER_BENCH_REPORT";

/// How long a driver that recompiles hot kernels is given to settle.
const WARM_UP: Duration = Duration::from_millis(500);
const TIMING: Duration = Duration::from_millis(250);

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub name: String,
    pub scale: Scale,
    /// Otherwise it stops at the first result.
    pub is_timed: bool,
    pub stats: Option<PathBuf>,
}

impl Job {
    /// The least that shows whether a driver works.
    pub fn trial() -> Self {
        Self { name: "saxpy".into(), scale: Scale::Tiny, is_timed: false, stats: None }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Measurement {
    /// The milliseconds from the source to the end of the first launch.
    pub first_result: f64,
    /// What was measured of a settled launch, with its unit.
    pub figures: Vec<(String, f64)>,
    /// The output buffers after the first launch, and after the last.
    pub outputs: Vec<Vec<ByteBuf>>,
}

/// Does a job, and writes its report.
pub fn serve(job: &Job) -> Result<()> {
    let report = calls::ALL.iter().find(|call| call.name == job.name).map_or_else(|| kernel(job), Call::measure)?;
    let path = std::env::var_os(REPORT_VARIABLE).context("no place for the report")?;
    Ok(std::fs::write(path, postcard::to_stdvec(&report)?)?)
}

fn kernel(job: &Job) -> Result<Measurement> {
    let (_, workload) = workloads::all().find(|(_, workload)| workload.name == job.name).context("no such workload")?;
    let launch = (workload.launch)(&mut Inputs::new(job.scale));
    let mut session = Session::open(&launch)?;
    let start = Instant::now();
    let kernel = session.kernel(workload.source, workload.name)?;
    session.run(&kernel)?;
    let mut report = Measurement { first_result: milliseconds(start.elapsed()), ..Default::default() };
    if job.is_timed {
        report.outputs.push(session.read_outputs()?);
        median(WARM_UP, || session.run(&kernel))?;
        if job.stats.is_none() {
            report.figures.push(("kernel, ms".into(), median(TIMING, || session.run(&kernel))?));
        }
        session.write_inputs()?;
        match &job.stats {
            Some(path) => report.figures = simulated(path, || session.run(&kernel))?,
            None => session.run(&kernel)?,
        }
        report.outputs.push(session.read_outputs()?);
    }
    Ok(report)
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub fn median(duration: Duration, mut action: impl FnMut() -> Result<()>) -> Result<f64> {
    let (mut times, begun) = (Vec::new(), Instant::now());
    while times.len() < 3 || begun.elapsed() < duration {
        let start = Instant::now();
        action()?;
        times.push(start.elapsed());
    }
    times.sort();
    Ok(milliseconds(times[times.len() / 2]))
}

/// The counts that the simulator appends for an action. A real device appends none.
fn simulated(path: &Path, action: impl FnOnce() -> Result<()>) -> Result<Vec<(String, f64)>> {
    let mut file = std::fs::File::options().read(true).append(true).create(true).open(path)?;
    file.seek(SeekFrom::End(0))?;
    action()?;
    let launches = BufReader::new(file)
        .lines()
        .map(|line| Ok(serde_json::from_str(&line?)?))
        .collect::<Result<Vec<serde_json::Value>>>()?;
    let total = |key: &str| {
        (
            format!("simulated {key}, thousands"),
            launches.iter().filter_map(|launch| launch[key].as_f64()).sum::<f64>() / 1e3,
        )
    };
    Ok(if launches.is_empty() { Vec::new() } else { ["cycles", "instructions", "sends", "spills"].map(total).into() })
}

struct Session<'a> {
    launch: &'a Launch,
    context: Context,
    queue: CommandQueue,
    /// By argument.
    buffers: Vec<Option<Buffer<u8>>>,
    images: Vec<Option<Image>>,
}

impl<'a> Session<'a> {
    fn open(launch: &'a Launch) -> Result<Self> {
        let (context, queue) = open()?;
        let (mut buffers, mut images) = (Vec::new(), Vec::new());
        for argument in &launch.arguments {
            // SAFETY: no host pointer is passed.
            let create =
                |bytes: &[u8]| unsafe { Buffer::create(&context, memory::CL_MEM_READ_WRITE, bytes.len(), null_mut()) };
            buffers.push(argument.contents().map(create).transpose()?);
            images.push(if let Argument::Image(side, pixels) = argument {
                Some(image(&context, *side, pixels)?)
            } else {
                None
            });
        }
        let mut session = Self { launch, context, queue, buffers, images };
        session.write_inputs()?;
        Ok(session)
    }

    fn write_inputs(&mut self) -> Result<()> {
        for (argument, buffer) in self.launch.arguments.iter().zip(&mut self.buffers) {
            if let Some((bytes, buffer)) = argument.contents().zip(buffer.as_mut()) {
                // SAFETY: the write blocks, so the bytes outlive it.
                unsafe { self.queue.enqueue_write_buffer(buffer, 1, 0, bytes, &[]) }?;
            }
        }
        Ok(self.queue.finish()?)
    }

    fn read_outputs(&self) -> Result<Vec<ByteBuf>> {
        let mut outputs = Vec::new();
        for (argument, buffer) in self.launch.arguments.iter().zip(&self.buffers) {
            if let (Argument::Output(_, zeros), Some(buffer)) = (argument, buffer) {
                let mut bytes = zeros.clone();
                // SAFETY: the read blocks, so the bytes outlive it.
                unsafe { self.queue.enqueue_read_buffer(buffer, 1, 0, &mut bytes, &[]) }?;
                outputs.push(bytes.into());
            }
        }
        Ok(outputs)
    }

    fn kernel(&self, source: &str, name: &str) -> Result<Kernel> {
        let program = Program::create_and_build_from_source(&self.context, source, "").map_err(|log| anyhow!(log))?;
        let kernel = Kernel::create(&program, name)?;
        for (index, argument) in self.launch.arguments.iter().enumerate() {
            let handle = self.buffers[index].as_ref().map(ClMem::get).or(self.images[index].as_ref().map(ClMem::get));
            let (size, value) = match (argument, &handle) {
                (_, Some(handle)) => (size_of_val(handle), std::ptr::from_ref(handle).cast()),
                (Argument::Scalar(bytes), _) => (bytes.len(), bytes.as_ptr().cast()),
                (Argument::Local(size), _) => (*size, std::ptr::null()),
                _ => unreachable!("the other arguments have handles"),
            };
            // SAFETY: `value` is null or points to `size` bytes.
            unsafe { opencl3::kernel::set_kernel_arg(kernel.get(), index as u32, size, value) }
                .map_err(opencl3::error_codes::ClError)?;
        }
        Ok(kernel)
    }

    fn run(&self, kernel: &Kernel) -> Result<()> {
        let Launch { range, group, .. } = self.launch;
        let group = if group.is_empty() { std::ptr::null() } else { group.as_ptr() };
        // SAFETY: both lists have a size for each dimension, and the workload's buffers are large enough for them.
        unsafe {
            self.queue.enqueue_nd_range_kernel(
                kernel.get(),
                range.len() as u32,
                std::ptr::null(),
                range.as_ptr(),
                group,
                &[],
            )
        }?;
        Ok(self.queue.finish()?)
    }
}

/// A queue on the driver's first device.
pub fn open() -> Result<(Context, CommandQueue)> {
    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().context("no device")?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    Ok((context, queue))
}

/// A square image of RGBA bytes.
pub fn image(context: &Context, side: usize, pixels: &[u8]) -> Result<Image> {
    let format = memory::cl_image_format {
        image_channel_order: memory::CL_RGBA,
        image_channel_data_type: memory::CL_UNORM_INT8,
    };
    let description = memory::cl_image_desc {
        image_type: memory::CL_MEM_OBJECT_IMAGE2D,
        image_width: side,
        image_height: side,
        image_depth: 0,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    let flags = memory::CL_MEM_READ_WRITE | memory::CL_MEM_COPY_HOST_PTR;
    // SAFETY: the pixels are as many as the description says, and are copied during the call.
    Ok(unsafe { Image::create(context, flags, &format, &description, pixels.as_ptr().cast_mut().cast()) }?)
}
