//! One kernel on one device, with its arguments.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};
use cruller_program::spirv;
use cruller_runtime::device::{HostPointer, Pitches};
use cruller_runtime::*;
use opencl_sys as cl;

use super::argument::Value;
use super::array::Array;
use super::scalar::Vector;

pub struct Bench {
    pub kernel: Arc<Kernel>,
    queue: Arc<Queue>,
    /// The buffers and images, each with the index of its parameter and what it holds at the start of a launch.
    objects: Vec<(usize, Arc<MemoryObject>, Array)>,
}

impl Bench {
    /// Builds a file, and prints the log.
    pub fn new(processor: &Arc<Processor>, path: &Path, options: &str, name: Option<&str>) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let origin = match spirv::Module::parse(&bytes) {
            Err(spirv::Error::Foreign) => Origin::File(path.to_string_lossy().into(), bytes),
            _ => Origin::SpirV { bytes, constants: Default::default() },
        };
        let processors = std::slice::from_ref(processor);
        let context = Context::new(processors, Vec::new(), None);
        let program = Program::new(&context, processors.to_vec(), origin);
        let kernel = program.build(processors, options).map_err(Into::into).and_then(|()| choose(&program, name));
        eprint!("{}", program.build_for(processor)?.log);
        let queue = Queue::new(&context, processor, cl::CL_QUEUE_PROFILING_ENABLE, Vec::new())?;
        Ok(Self { kernel: kernel?, queue, objects: Vec::new() })
    }

    pub fn set(&mut self, index: usize, value: Value) -> Result<()> {
        let attributes = MemoryAttributes { flags: cl::CL_MEM_READ_WRITE, ..Default::default() };
        let context = &self.queue.context;
        let (object, array) = match value {
            Value::Plain(argument) => {
                self.kernel.set_argument(index, argument);
                return Ok(());
            }
            Value::Buffer(array) => {
                (MemoryObject::buffer(context, attributes, array.bytes.len(), Contents::Undefined)?, array)
            }
            Value::Image(array, layout) => {
                let support = self.queue.processor.info().images.as_ref().context("the device has no images")?;
                ensure!(support.readable.contains(&layout.format), Error::ImageFormatNotSupported);
                ensure!(support.fits(layout.kind, layout.size), Error::InvalidImageSize);
                (MemoryObject::image(context, attributes, layout, Contents::Undefined)?, array)
            }
        };
        self.kernel.set_argument(index, Argument::Object(Arc::downgrade(&object)));
        self.objects.push((index, object, array));
        Ok(())
    }

    /// What a buffer or an image was given.
    pub fn input(&self, index: usize) -> Option<&Array> {
        self.objects.iter().find(|(own, ..)| *own == index).map(|(.., array)| array)
    }

    /// A work-item for each pixel of the first object, or each of its elements, and the dimensions that this uses.
    pub fn natural_range(&self) -> Option<([u64; 3], u32)> {
        let (index, object, array) = self.objects.first()?;
        let Some(image) = object.image else {
            let declared = Vector::named(&self.kernel.signature().parameters[*index].type_name);
            let element = declared.map(Vector::size).or(array.dtype.num_bytes())?;
            return Some(([(array.bytes.len() / element) as u64, 1, 1], 1));
        };
        let dimensions = image.size.iter().rposition(|&length| length > 1).unwrap_or(0) + 1;
        Some((image.size.map(|length| length as u64), dimensions as u32))
    }

    /// Launches the kernel on fresh copies of its inputs, and gives the nanoseconds that it took.
    pub fn launch(&mut self, range: &RangeRequest) -> Result<u64> {
        for (_, object, array) in &mut self.objects {
            let [host, device] = areas(object, &mut array.bytes)?;
            perform(&self.queue, cl::CL_COMMAND_WRITE_BUFFER, Action::copy(host, device)?)?;
        }
        perform(&self.queue, cl::CL_COMMAND_NDRANGE_KERNEL, self.kernel.launch(&self.queue.processor, range)?)
    }

    /// What each buffer and image holds now, with the index of its parameter.
    pub fn results(&self) -> Result<Vec<(usize, Array)>> {
        let read = |(index, object, array): &(usize, Arc<MemoryObject>, Array)| {
            let mut array = array.clone();
            let [host, device] = areas(object, &mut array.bytes)?;
            perform(&self.queue, cl::CL_COMMAND_READ_BUFFER, Action::copy(device, host)?)?;
            Ok((*index, array))
        };
        self.objects.iter().map(read).collect()
    }
}

fn choose(program: &Arc<Program>, name: Option<&str>) -> Result<Arc<Kernel>> {
    let names: Vec<_> = program.signatures()?.into_iter().map(|signature| signature.name).collect();
    let name = match (name, &names[..]) {
        (_, []) => bail!("the program has no kernel"),
        (None, [only]) => only,
        (None, _) => bail!("choose one of the kernels with --kernel: {}", names.join(", ")),
        (Some(name), _) if names.iter().any(|known| known == name) => name,
        (Some(name), _) => bail!("the program has no kernel '{name}', only {}", names.join(", ")),
    };
    let kernel = Kernel::new(program, name)?;
    kernel.generate()?;
    Ok(kernel)
}

/// All of an array's bytes, and all of its object's.
fn areas(object: &Arc<MemoryObject>, bytes: &mut [u8]) -> Result<[Area; 2]> {
    let device = match object.image {
        Some(layout) => Area::of_image(object, [0; 3], layout.size)?,
        None => Area::of_buffer(object, 0, bytes.len())?,
    };
    // SAFETY: the bytes fill the area, and each command that uses it ends before they are touched again.
    let start = unsafe { HostPointer::new(bytes.as_mut_ptr()) };
    Ok([Area::host(start, 0, Pitches::tight(device.extent()), device.extent())?, device])
}

/// Runs a command to its end, and gives the nanoseconds that it took.
fn perform(queue: &Arc<Queue>, command_type: u32, action: Action) -> Result<u64> {
    let submission = Submission { command_type, action, after: Vec::new(), wants_event: true, blocking: true };
    let times = queue.enqueue(submission)?.context("the command has no event")?.times()?;
    Ok(times.ended - times.started)
}
