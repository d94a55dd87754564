//! Shared virtual memory.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use cruller_runtime::device::{HostPointer, MEMORY_ALIGNMENT, Svm};
use cruller_runtime::{Action, Area, Context, Error, Queue, Resource, Result, SharedKind, SharedRequest, ensure};
use opencl_sys as cl;

use super::buffer_commands::check_pattern;
use super::memory::{self, KERNEL_ACCESS};
use crate::c::{Bytes, Callback, Events, FromC, Ref, handle, optional_slice};

type FreeCallback = Callback<unsafe extern "C" fn(cl::cl_command_queue, u32, *mut *mut c_void, *mut c_void)>;

pub fn check_alignment(alignment: u32) -> Result {
    ensure(alignment.count_ones() <= 1 && alignment as usize <= MEMORY_ALIGNMENT, Error::InvalidValue)
}

pub fn allocate(context: Ref<Context>, flags: u64, size: usize, alignment: u32) -> Result<HostPointer> {
    const WITH_ATOMICS: u64 = cl::CL_MEM_SVM_FINE_GRAIN_BUFFER | cl::CL_MEM_SVM_ATOMICS;
    let has = |level| context.processors.iter().any(|processor| processor.info().svm >= level);
    let granted = match flags & !KERNEL_ACCESS {
        0 => true,
        cl::CL_MEM_SVM_FINE_GRAIN_BUFFER => has(Svm::Fine),
        WITH_ATOMICS => has(Svm::System),
        _ => false,
    };
    ensure(granted, Error::InvalidValue)?;
    memory::check_flags(flags & KERNEL_ACCESS)?;
    check_alignment(alignment)?;
    context.allocate_shared(SharedRequest { size, kind: SharedKind::Svm, processor: None, flags })
}

pub fn free(context: Ref<Context>, pointer: Option<HostPointer>) -> Result {
    pointer.map_or(Ok(()), |pointer| context.heap.free(pointer.address()))
}

fn check(queue: &Queue) -> Result {
    ensure(queue.processor.info().svm > Svm::None, Error::InvalidOperation)
}

/// A list of pointers to free.
pub struct Addresses(Vec<usize>);

impl FromC<(u32, *mut *mut c_void)> for Addresses {
    unsafe fn from_c((count, list): (u32, *mut *mut c_void)) -> Result<Self> {
        // SAFETY: it is a list of that many pointers.
        let pointers: &[*mut c_void] = unsafe { FromC::from_c((count, list)) }?;
        Ok(Self(pointers.iter().map(|pointer| pointer.expose_provenance()).collect()))
    }
}

pub fn free_later(
    queue: Ref<Queue>,
    Addresses(addresses): Addresses,
    notify: Option<FreeCallback>,
    events: Events,
) -> Result {
    check(&queue)?;
    let owner = queue.clone();
    let free = move |_: &[HostPointer]| match notify {
        Some(notify) => {
            let mut pointers: Vec<_> = addresses.into_iter().map(ptr::with_exposed_provenance_mut).collect();
            // SAFETY: the application gave the function for this purpose.
            unsafe { (notify.function)(handle(&owner), pointers.len() as u32, pointers.as_mut_ptr(), notify.data()) }
        }
        // Null pointers are allowed, and no error can be given now for others.
        None => addresses.into_iter().for_each(|address| _ = owner.context.heap.free(address)),
    };
    events.enqueue(&queue, cl::CL_COMMAND_SVM_FREE, Action::Call(Vec::new(), Box::new(free)))
}

/// The bytes at a pointer, or none if `size` is zero.
fn area(queue: &Queue, pointer: Option<HostPointer>, size: usize) -> Result<Option<Area>> {
    check(queue)?;
    (size > 0).then(|| queue.context.heap.area(pointer.ok_or(Error::InvalidValue)?, size)).transpose()
}

pub fn copy<const COMMAND_TYPE: u32>(
    queue: Ref<Queue>,
    blocking: bool,
    to: Option<HostPointer>,
    from: Option<HostPointer>,
    size: usize,
    events: Events,
) -> Result {
    let areas = area(&queue, from, size)?.zip(area(&queue, to, size)?);
    events.submit(
        &queue,
        COMMAND_TYPE,
        areas.map_or(Ok(Action::Nothing), |(from, to)| Action::copy(from, to))?,
        blocking,
    )
}

pub fn filling(queue: &Queue, pointer: Option<HostPointer>, pattern: Vec<u8>, size: usize) -> Result<Action> {
    Ok(area(queue, pointer, size)?.map_or(Action::Nothing, |to| Action::Fill { pattern, to }))
}

pub fn fill(queue: Ref<Queue>, pointer: Option<HostPointer>, pattern: Bytes, size: usize, events: Events) -> Result {
    check(&queue)?;
    let pattern = check_pattern(&pattern, pointer.map_or(0, HostPointer::address), size)?;
    events.enqueue(&queue, cl::CL_COMMAND_SVM_MEMFILL, filling(&queue, pointer, pattern, size)?)
}

pub fn map(queue: Ref<Queue>, blocking: bool, flags: u64, pointer: HostPointer, size: usize, events: Events) -> Result {
    let (area, access) = (area(&queue, Some(pointer), size)?.ok_or(Error::InvalidValue)?, memory::map_access(flags)?);
    match queue.context.heap.find(pointer.address()) {
        Some(_) => memory::map(&queue, cl::CL_COMMAND_SVM_MAP, area, access, blocking, events).map(drop),
        None => events.submit(&queue, cl::CL_COMMAND_SVM_MAP, Action::Nothing, blocking),
    }
}

/// Fine-grained memory needs no mapping, so a pointer without one is let through.
pub fn unmap(queue: Ref<Queue>, pointer: HostPointer, events: Events) -> Result {
    check(&queue)?;
    let resource = queue.context.heap.find(pointer.address()).map(|(memory, _)| Resource::Shared(memory));
    match resource {
        Some(resource) if let Some(mapping) = resource.take_mapping(pointer.address()) => {
            memory::end_mapping(&queue, cl::CL_COMMAND_SVM_UNMAP, &resource, mapping, events)
        }
        _ => events.enqueue(&queue, cl::CL_COMMAND_SVM_UNMAP, Action::Nothing),
    }
}

/// Pointers, each with a size. Zero stands for the whole allocation.
pub struct Ranges(pub Vec<(HostPointer, usize)>);

impl FromC<(u32, *mut *const c_void, *const usize)> for Ranges {
    unsafe fn from_c((count, pointers, sizes): (u32, *mut *const c_void, *const usize)) -> Result<Self> {
        ensure(count > 0, Error::InvalidValue)?;
        // SAFETY: there are that many pointers, and as many sizes unless their list is null.
        unsafe {
            let pointers: &[*const c_void] = FromC::from_c((count, pointers))?;
            let sizes = optional_slice(sizes, pointers.len());
            let range = |(index, &pointer)| {
                Ok((HostPointer::from_c(pointer)?, sizes.map_or(0, |sizes: &[usize]| sizes[index])))
            };
            pointers.iter().enumerate().map(range).collect::<Result<_>>().map(Self)
        }
    }
}

pub fn migrating(queue: &Arc<Queue>, Ranges(ranges): Ranges, flags: cl::cl_mem_migration_flags) -> Result<Action> {
    ranges.iter().try_for_each(|&(pointer, size)| area(queue, Some(pointer), size).map(drop))?;
    let found = ranges.iter().filter_map(|(pointer, _)| queue.context.heap.find(pointer.address()));
    memory::migration(found.map(|(memory, _)| Resource::Shared(memory)).collect(), flags)
}

pub fn migrate(queue: Ref<Queue>, ranges: Ranges, flags: cl::cl_mem_migration_flags, events: Events) -> Result {
    events.enqueue(&queue, cl::CL_COMMAND_SVM_MIGRATE_MEM, migrating(&queue, ranges, flags)?)
}
