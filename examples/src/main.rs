//! Renders a fractal on each OpenCL device that the system's loader offers. It knows nothing of any one driver.

mod reference;

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::ptr;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::{Parser, value_parser};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_WRITE_ONLY};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use self::reference::{CLOSE_ENOUGH, MAX_STEPS, Pixel, VIEW_HEIGHT};

/// Devices may round in other ways than the host, which changes a few pixels on the fractal's edge.
const MAX_DIFFERING: f64 = 0.005;

/// Renders a picture on each OpenCL device, checks it against the host's, and prints the times.
#[derive(Parser)]
struct Arguments {
    /// The picture's width in pixels
    #[arg(long, default_value_t = 1920, value_parser = value_parser!(u16).range(1..=16384))]
    width: u16,
    /// Its height
    #[arg(long, default_value_t = 1080, value_parser = value_parser!(u16).range(1..=16384))]
    height: u16,
    /// How many times to render it; the fastest counts
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..))]
    frames: u32,
    /// The folder for the pictures, which are named after the devices
    #[arg(long, default_value = ".")]
    output: PathBuf,
}

struct Rendering {
    pixels: Vec<Pixel>,
    build: Duration,
    frame: Duration,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let size = [arguments.width, arguments.height].map(usize::from);
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL).context("cannot find an OpenCL platform")?;
    ensure!(!devices.is_empty(), "no platform offers a device");
    fs::create_dir_all(&arguments.output).with_context(|| format!("cannot make {}", arguments.output.display()))?;

    let started = Instant::now();
    let wanted = reference::picture(size[0], size[1]);
    println!("{} x {} pixels take {:.1?} in plain code on one core", size[0], size[1], started.elapsed());

    for device in devices.into_iter().map(Device::new) {
        let name = device.name()?;
        let Rendering { pixels, build, frame } =
            render(&device, size, arguments.frames).with_context(|| name.clone())?;
        let path = arguments.output.join(file_name(&name));
        save(&path, size, &pixels).with_context(|| format!("cannot write {}", path.display()))?;
        let differing = pixels.iter().zip(&wanted).filter(|(got, wanted)| got != wanted).count();
        println!("{name} ({})", device.version()?);
        println!("  build    {build:.1?}");
        println!("  frame    {frame:.1?}");
        println!("  check    {} of {} pixels equal the host's", pixels.len() - differing, pixels.len());
        println!("  picture  {}", path.display());
        ensure!(differing as f64 <= (MAX_DIFFERING * pixels.len() as f64).ceil(), "the picture from {name} is wrong");
    }
    Ok(())
}

fn render(device: &Device, size: [usize; 2], frames: u32) -> Result<Rendering> {
    let context = Context::from_device(device)?;
    let queue = CommandQueue::create_default(&context, 0)?;

    let started = Instant::now();
    let options = format!("-D MAX_STEPS={MAX_STEPS} -D CLOSE_ENOUGH={CLOSE_ENOUGH:e}f -D VIEW_HEIGHT={VIEW_HEIGHT:e}f");
    let program = Program::create_and_build_from_source(&context, include_str!("newton.cl"), &options)
        .map_err(|log| anyhow!(log))?;
    let kernel = Kernel::create(&program, "newton")?;
    let build = started.elapsed();

    let mut pixels = vec![Pixel::default(); size[0] * size[1]];
    // SAFETY: no host pointer is given.
    let buffer = unsafe { Buffer::create(&context, CL_MEM_WRITE_ONLY, pixels.len(), ptr::null_mut()) }?;
    let mut frame = Duration::MAX;
    for _ in 0..frames {
        let started = Instant::now();
        // SAFETY: the kernel takes this buffer, and writes one pixel for each work-item.
        unsafe { ExecuteKernel::new(&kernel).set_arg(&buffer).set_global_work_sizes(&size).enqueue_nd_range(&queue) }?
            .wait()?;
        frame = frame.min(started.elapsed());
    }
    // SAFETY: the call blocks, and the pixels fill the buffer.
    unsafe { queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 0, &mut pixels, &[]) }?;
    Ok(Rendering { pixels, build, frame })
}

fn file_name(device: &str) -> String {
    let words: Vec<_> =
        device.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    format!("newton-{}.png", words.join("-").to_lowercase())
}

fn save(path: &Path, [width, height]: [usize; 2], pixels: &[Pixel]) -> Result<()> {
    let mut encoder = png::Encoder::new(BufWriter::new(File::create(path)?), width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
