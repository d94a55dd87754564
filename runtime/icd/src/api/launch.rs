//! Launching kernels.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cruller_runtime::device::{DeviceKind, HostPointer};
use cruller_runtime::{Action, Error, Kernel, MemoryObject, Queue, RangeRequest, Resource, Result, ensure};
use opencl_sys as cl;

use super::buffer_commands;
use crate::c::{Events, FromC, Out, Ref, optional_slice};

type Sizes = *const usize;

impl FromC<(u32, Sizes, Sizes, Sizes)> for RangeRequest {
    unsafe fn from_c((dimensions, offset, global_size, local_size): (u32, Sizes, Sizes, Sizes)) -> Result<Self> {
        ensure((1..=3).contains(&dimensions), Error::InvalidWorkDimension)?;
        let read = |sizes, unused| {
            // SAFETY: each list is null or has an element for each dimension.
            let sizes: &[usize] = unsafe { optional_slice(sizes, dimensions as usize) }?;
            Some(std::array::from_fn(|d| sizes.get(d).map_or(unused, |&size| size as u64)))
        };
        // From OpenCL 2.1 on, a null global size is an empty range.
        let global_size = read(global_size, 1).unwrap_or([0, 1, 1]);
        Ok(Self {
            dimensions,
            offset: read(offset, 0).unwrap_or_default(),
            global_size,
            local_size: read(local_size, 1),
        })
    }
}

impl FromC<(u32, Sizes, Sizes)> for RangeRequest {
    unsafe fn from_c((dimensions, offset, global_size): (u32, Sizes, Sizes)) -> Result<Self> {
        // SAFETY: as above.
        unsafe { Self::from_c((dimensions, offset, global_size, ptr::null())) }
    }
}

fn check_context(queue: &Queue, kernel: &Kernel) -> Result {
    ensure(Arc::ptr_eq(&queue.context, &kernel.program.context), Error::InvalidContext)
}

pub fn range(queue: Ref<Queue>, kernel: Ref<Kernel>, range: RangeRequest, events: Events) -> Result {
    check_context(&queue, &kernel)?;
    events.enqueue(&queue, cl::CL_COMMAND_NDRANGE_KERNEL, kernel.launch(&queue.processor, &range)?)
}

pub fn task(queue: Ref<Queue>, kernel: Ref<Kernel>, events: Events) -> Result {
    check_context(&queue, &kernel)?;
    let range = RangeRequest { dimensions: 1, offset: [0; 3], global_size: [1; 3], local_size: Some([1; 3]) };
    events.enqueue(&queue, cl::CL_COMMAND_TASK, kernel.launch(&queue.processor, &range)?)
}

pub fn suggest_local_size(queue: Ref<Queue>, kernel: Ref<Kernel>, request: RangeRequest, out: *mut usize) -> Result {
    check_context(&queue, &kernel)?;
    ensure(!request.global_size.contains(&0), Error::InvalidGlobalWorkSize)?;
    ensure(!out.is_null(), Error::InvalidValue)?;
    kernel.launch(&queue.processor, &request)?;
    let local_size = kernel.range(&queue.processor, &request)?.local_size;
    for (d, &size) in local_size[..request.dimensions as usize].iter().enumerate() {
        // SAFETY: the list has an element for each dimension.
        unsafe { Out::new(out.add(d)) }.set(size as usize);
    }
    Ok(())
}

/// A copy of a native kernel's arguments, and the buffer that stands at each of some offsets in them.
pub struct NativeArguments {
    /// Words as wide as the alignment that `malloc` gives.
    block: Vec<u128>,
    buffers: Vec<(Arc<MemoryObject>, usize)>,
}

type RawNativeArguments = (*mut c_void, usize, u32, *const cl::cl_mem, *mut *const c_void);

impl FromC<RawNativeArguments> for NativeArguments {
    unsafe fn from_c((start, size, count, buffers, places): RawNativeArguments) -> Result<Self> {
        ensure(start.is_null() == (size == 0), Error::InvalidValue)?;
        // SAFETY: the arguments have `size` bytes, and each list has `count` elements.
        let (bytes, places, buffers): (_, &[*const c_void], Vec<_>) = unsafe {
            (
                optional_slice(start.cast::<u8>(), size).unwrap_or_default(),
                FromC::from_c((count, places))?,
                FromC::from_c((count, buffers))?,
            )
        };
        let mut block = vec![0; size.div_ceil(size_of::<u128>())];
        bytemuck::cast_slice_mut(&mut block)[..size].copy_from_slice(bytes);
        let offset = |place: &*const c_void| {
            let offset = place.addr().wrapping_sub(start.addr());
            ensure(offset.saturating_add(size_of::<usize>()) <= size, Error::InvalidValue).map(|()| offset)
        };
        let offsets = places.iter().map(offset).collect::<Result<Vec<_>>>()?;
        Ok(Self { block, buffers: buffers.into_iter().zip(offsets).collect() })
    }
}

pub fn native(
    queue: Ref<Queue>,
    function: Option<unsafe extern "C" fn(*mut c_void)>,
    arguments: NativeArguments,
    events: Events,
) -> Result {
    let (function, NativeArguments { mut block, buffers }) = (function.ok_or(Error::InvalidValue)?, arguments);
    ensure(queue.processor.info().kind == DeviceKind::Cpu, Error::InvalidOperation)?;
    buffers.iter().try_for_each(|(buffer, _)| buffer_commands::check(&queue, buffer))?;
    let (resources, offsets): (_, Vec<_>) =
        buffers.into_iter().map(|(buffer, offset)| (Resource::Object(buffer), offset)).unzip();
    let call = move |pointers: &[HostPointer]| {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut block);
        for (pointer, offset) in pointers.iter().zip(offsets) {
            bytes[offset..][..size_of::<usize>()].copy_from_slice(&pointer.address().to_ne_bytes());
        }
        // SAFETY: the application gave the function for these arguments.
        unsafe { function(if bytes.is_empty() { ptr::null_mut() } else { bytes.as_mut_ptr().cast() }) }
    };
    events.enqueue(&queue, cl::CL_COMMAND_NATIVE_KERNEL, Action::Call(resources, Box::new(call)))
}
