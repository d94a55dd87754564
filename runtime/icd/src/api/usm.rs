//! `cl_intel_unified_shared_memory`, over the same allocations as shared virtual memory.

use std::ffi::c_void;

use cruller_runtime::device::HostPointer;
use cruller_runtime::{Action, Context, Error, Processor, Queue, Result, SharedKind, SharedRequest, ensure};
use opencl_sys as cl;

use super::buffer_commands::check_pattern;
use super::{features, svm};
use crate::c::{Answer, Bytes, Events, Properties, Ref, Reply};

const PLACEMENT: u64 = cl::CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | cl::CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

pub fn allocate_host(
    context: Ref<Context>,
    properties: Properties<u64>,
    size: usize,
    alignment: u32,
) -> Result<HostPointer> {
    allocate(&context, SharedKind::Host, None, &properties, size, alignment)
}

pub fn allocate_device(
    context: Ref<Context>,
    device: Ref<Processor>,
    properties: Properties<u64>,
    size: usize,
    alignment: u32,
) -> Result<HostPointer> {
    allocate(&context, SharedKind::Device, Some(device), &properties, size, alignment)
}

pub fn allocate_shared(
    context: Ref<Context>,
    device: Option<Ref<Processor>>,
    properties: Properties<u64>,
    size: usize,
    alignment: u32,
) -> Result<HostPointer> {
    allocate(&context, SharedKind::Shared, device, &properties, size, alignment)
}

fn allocate(
    context: &Context,
    kind: SharedKind,
    device: Option<Ref<Processor>>,
    properties: &Properties<u64>,
    size: usize,
    alignment: u32,
) -> Result<HostPointer> {
    let processor = device.as_deref().cloned();
    ensure(processor.iter().all(|processor| context.has(processor)), Error::InvalidDevice)?;
    let candidates = if processor.is_some() { processor.as_slice() } else { &context.processors };
    ensure(
        candidates.iter().any(|processor| features::has_unified_shared_memory(processor.info())),
        Error::InvalidOperation,
    )?;
    svm::check_alignment(alignment)?;
    let flags = match properties.pairs(Error::InvalidProperty)? {
        [] => 0,
        [[cl::CL_MEM_ALLOC_FLAGS_INTEL, flags]] => *flags,
        _ => return Err(Error::InvalidProperty),
    };
    let known = cl::CL_MEM_ALLOC_WRITE_COMBINED_INTEL | if kind == SharedKind::Shared { PLACEMENT } else { 0 };
    ensure(flags & !known == 0 && flags & PLACEMENT != PLACEMENT, Error::InvalidProperty)?;
    context.allocate_shared(SharedRequest { size, kind, processor, flags })
}

pub fn wait_and_free(context: Ref<Context>, pointer: Option<HostPointer>) -> Result {
    pointer.map_or(Ok(()), |pointer| context.wait_and_free_shared(pointer.address()))
}

pub fn info(context: Ref<Context>, pointer: *const c_void, name: u32, reply: Reply) -> Result {
    let found = context.heap.find(pointer.addr()).map(|(memory, _)| memory);
    let memory = found.as_deref().filter(|memory| memory.kind != SharedKind::Svm);
    reply.send(match name {
        cl::CL_MEM_ALLOC_TYPE_INTEL => Answer::uint(match memory.map(|memory| memory.kind) {
            Some(SharedKind::Host) => cl::CL_MEM_TYPE_HOST_INTEL,
            Some(SharedKind::Device) => cl::CL_MEM_TYPE_DEVICE_INTEL,
            Some(SharedKind::Shared) => cl::CL_MEM_TYPE_SHARED_INTEL,
            Some(SharedKind::Svm) | None => cl::CL_MEM_TYPE_UNKNOWN_INTEL,
        }),
        cl::CL_MEM_ALLOC_BASE_PTR_INTEL => Answer::size(memory.map_or(0, |memory| memory.start.address())),
        cl::CL_MEM_ALLOC_SIZE_INTEL => Answer::size(memory.map_or(0, |memory| memory.size)),
        cl::CL_MEM_ALLOC_DEVICE_INTEL => Answer::optional(memory.and_then(|memory| memory.processor.as_ref())),
        _ if u64::from(name) == cl::CL_MEM_ALLOC_FLAGS_INTEL => Answer::ulong(memory.map_or(0, |memory| memory.flags)),
        _ => return Err(Error::InvalidValue),
    })
}

pub fn fill(queue: Ref<Queue>, pointer: HostPointer, pattern: Bytes, size: usize, events: Events) -> Result {
    let pattern = check_pattern(&pattern, pointer.address(), size)?;
    events.enqueue(&queue, cl::CL_COMMAND_MEMFILL_INTEL, svm::filling(&queue, Some(pointer), pattern, size)?)
}

pub fn set(queue: Ref<Queue>, pointer: HostPointer, value: i32, size: usize, events: Events) -> Result {
    events.enqueue(&queue, cl::CL_COMMAND_MEMFILL_INTEL, svm::filling(&queue, Some(pointer), vec![value as u8], size)?)
}

pub fn migrate(queue: Ref<Queue>, pointer: HostPointer, size: usize, flags: u64, events: Events) -> Result {
    events.enqueue(
        &queue,
        cl::CL_COMMAND_MIGRATEMEM_INTEL,
        svm::migrating(&queue, svm::Ranges(vec![(pointer, size)]), flags)?,
    )
}

/// The extension defines no advice but zero.
pub fn advise(queue: Ref<Queue>, _: HostPointer, _size: usize, advice: u32, events: Events) -> Result {
    ensure(advice == 0, Error::InvalidValue)?;
    events.enqueue(&queue, cl::CL_COMMAND_MEMADVISE_INTEL, Action::Nothing)
}
