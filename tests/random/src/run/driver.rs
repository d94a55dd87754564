//! Runs a case through the OpenCL API, on the first device that the ICD loader offers.

use std::ptr::{from_ref, null, null_mut};
use std::sync::LazyLock;

use anyhow::{Context as _, Result};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, ClMem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_mem};

use super::Buffers;
use crate::case::{Argument, Case, KERNEL, Setup};
use crate::check::Failure;

static CONTEXT: LazyLock<Result<Context>> = LazyLock::new(|| {
    let device = *get_all_devices(CL_DEVICE_TYPE_ALL)?.first().context("there is no device")?;
    Ok(Context::from_device(&Device::new(device))?)
});

pub fn run(case: &Case) -> Result<Buffers, Failure> {
    let context = CONTEXT.as_ref().map_err(|error| Failure::Refused(error.to_string()))?;
    let program = Program::create_and_build_from_source(context, &case.source(), &format!("{} -w", case.setup.options));
    let program = program.map_err(|log| unless_too_large(log, Failure::Build))?;
    // A driver may compile more at the launch.
    let log = || program.get_build_log(context.default_device()).unwrap_or_default();
    launch(context, &program, &case.setup)
        .map_err(|error| unless_too_large(format!("{error:#} {}", log()), Failure::Refused))
}

/// Ivy Bridge has little room for spills, which is a stated limit and no fault.
fn unless_too_large(log: String, failure: fn(String) -> Failure) -> Failure {
    if log.contains("too large for this GPU") { Failure::TooLarge } else { failure(log) }
}

fn launch(context: &Context, program: &Program, setup: &Setup) -> Result<Buffers> {
    let kernel = Kernel::create(program, KERNEL)?;
    let mut contents: Vec<Vec<u8>> =
        setup.arguments.iter().enumerate().map(|(index, argument)| argument.bytes(index)).collect();
    let mut buffers: Vec<Option<Buffer<u8>>> = Vec::new();
    for (index, (&argument, bytes)) in setup.arguments.iter().zip(&mut contents).enumerate() {
        // SAFETY: the pointer is to that many bytes, which are copied at once.
        let create =
            || unsafe { Buffer::create(context, CL_MEM_COPY_HOST_PTR, bytes.len(), bytes.as_mut_ptr().cast()) };
        buffers.push(matches!(argument, Argument::Buffer(..)).then(create).transpose()?);
        let owner = if let Argument::Alias(original) = argument { original } else { index };
        let handle = buffers[owner].as_ref().map_or(null_mut(), Buffer::get);
        let (size, value) = match argument {
            Argument::Buffer(..) | Argument::Alias(_) => (size_of::<cl_mem>(), from_ref(&handle).cast()),
            Argument::Local(size) => (size, null()),
            Argument::Int(_) | Argument::Noise(_) => (bytes.len(), bytes.as_ptr().cast()),
        };
        // SAFETY: the value is null or has that size.
        unsafe { set_kernel_arg(kernel.get(), index as u32, size, value) }.map_err(ClError)?;
    }

    let (queue, range) = (CommandQueue::create_default(context, 0)?, setup.range);
    let [offset, global, local] =
        [range.offset, range.global, range.local].map(|sizes| sizes.map(|size| size as usize));
    // SAFETY: each array has at least as many sizes as there are dimensions, and the kernel stays in bounds.
    unsafe {
        queue.enqueue_nd_range_kernel(
            kernel.get(),
            range.dimensions as u32,
            offset.as_ptr(),
            global.as_ptr(),
            local.as_ptr(),
            &[],
        )
    }?;
    for (buffer, bytes) in buffers.iter().zip(&mut contents) {
        if let Some(buffer) = buffer {
            // SAFETY: the read is as long as the buffer, and blocks.
            unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, bytes, &[]) }?;
        }
    }
    Ok(Buffers::collect(setup, |index| std::mem::take(&mut contents[index])))
}
