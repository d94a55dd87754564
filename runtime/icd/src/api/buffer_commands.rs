//! Reading, writing, copying, filling and mapping buffers.

use std::sync::Arc;

use cruller_runtime::device::{Extent, HostPointer, MEMORY_ALIGNMENT, Pitches};
use cruller_runtime::{Action, Area, Error, MemoryObject, Queue, Resource, Result, ensure};
use opencl_sys as cl;

use super::memory;
use crate::c::{Bytes, Events, FromC, Ref};

type Buffer = Ref<MemoryObject>;

pub fn check(queue: &Queue, buffer: &MemoryObject) -> Result {
    ensure(buffer.is_buffer(), Error::InvalidMemObject)?;
    memory::check_context(queue, buffer)
}

/// A run of a buffer's bytes, or none if `size` is zero.
fn run(queue: &Queue, buffer: &Arc<MemoryObject>, offset: usize, size: usize) -> Result<Option<Area>> {
    check(queue, buffer)?;
    ensure(offset <= buffer.size(), Error::InvalidValue)?;
    (size > 0).then(|| Area::of_buffer(buffer, offset, size)).transpose()
}

pub fn transfer<const WRITES: bool>(
    queue: Ref<Queue>,
    buffer: Buffer,
    blocking: bool,
    offset: usize,
    size: usize,
    host: HostPointer,
    events: Events,
) -> Result {
    let action = match run(&queue, &buffer, offset, size)? {
        Some(inside) => {
            memory::transfer(&buffer, WRITES, inside, Area::host(host, 0, Pitches::default(), [size, 1, 1])?)?
        }
        None => Action::Nothing,
    };
    events.submit(
        &queue,
        if WRITES { cl::CL_COMMAND_WRITE_BUFFER } else { cl::CL_COMMAND_READ_BUFFER },
        action,
        blocking,
    )
}

pub fn copy(
    queue: Ref<Queue>,
    from: Buffer,
    to: Buffer,
    from_offset: usize,
    to_offset: usize,
    size: usize,
    events: Events,
) -> Result {
    let areas = run(&queue, &from, from_offset, size)?.zip(run(&queue, &to, to_offset, size)?);
    let action = areas.map_or(Ok(Action::Nothing), |(from, to)| Action::copy(from, to))?;
    events.enqueue(&queue, cl::CL_COMMAND_COPY_BUFFER, action)
}

/// Checks a fill of `size` bytes at `start`. A pattern is one of OpenCL C's types, so it is no larger than `double16`.
pub fn check_pattern(pattern: &Bytes, start: usize, size: usize) -> Result<Vec<u8>> {
    let is_type = pattern.size.is_power_of_two() && pattern.size <= MEMORY_ALIGNMENT;
    ensure(is_type && (start | size).is_multiple_of(pattern.size), Error::InvalidValue)?;
    Ok(pattern.get().ok_or(Error::InvalidValue)?.to_vec())
}

pub fn fill(queue: Ref<Queue>, buffer: Buffer, pattern: Bytes, offset: usize, size: usize, events: Events) -> Result {
    let (to, pattern) = (run(&queue, &buffer, offset, size)?, check_pattern(&pattern, offset, size)?);
    events.enqueue(&queue, cl::CL_COMMAND_FILL_BUFFER, to.map_or(Action::Nothing, |to| Action::Fill { pattern, to }))
}

pub fn map(
    queue: Ref<Queue>,
    buffer: Buffer,
    blocking: bool,
    flags: u64,
    offset: usize,
    size: usize,
    events: Events,
) -> Result<HostPointer> {
    let (area, access) = (run(&queue, &buffer, offset, size)?.ok_or(Error::InvalidValue)?, memory::map_access(flags)?);
    memory::check_map(&buffer, flags)?;
    Ok(memory::map(&queue, cl::CL_COMMAND_MAP_BUFFER, area, access, blocking, events)?.pointer)
}

/// The two sides of a rectangular transfer, in the order of its arguments.
pub struct Boxes([Side; 2]);

struct Side {
    offset: usize,
    pitches: Pitches,
    extent: Extent,
}

type RawBoxes = (*const usize, *const usize, *const usize, usize, usize, usize, usize);

impl FromC<RawBoxes> for Boxes {
    unsafe fn from_c(
        (first, second, extent, first_row, first_slice, second_row, second_slice): RawBoxes,
    ) -> Result<Self> {
        // SAFETY: they are two origins and a region.
        let (first, second, extent) =
            unsafe { (FromC::from_c(first)?, FromC::from_c(second)?, FromC::from_c(extent)?) };
        Ok(Self([
            Side::new(first, extent, first_row, first_slice)?,
            Side::new(second, extent, second_row, second_slice)?,
        ]))
    }
}

impl Side {
    fn new(origin: [usize; 3], extent: Extent, row: usize, slice: usize) -> Result<Self> {
        ensure(!extent.contains(&0), Error::InvalidValue)?;
        let pitches = pitches(extent, row, slice).filter(|pitches| pitches.slice.is_multiple_of(pitches.row));
        let pitches = pitches.ok_or(Error::InvalidValue)?;
        Ok(Self { offset: pitches.offset(origin), pitches, extent })
    }

    fn in_buffer(&self, queue: &Queue, buffer: &Arc<MemoryObject>) -> Result<Area> {
        check(queue, buffer)?;
        Area::within(Resource::Object(buffer.clone()), self.offset, self.pitches, self.extent)
    }
}

/// The pitches that an application gave for a box, where zero means no gaps, if they leave room for it.
pub fn pitches(extent: Extent, row: usize, slice: usize) -> Option<Pitches> {
    let at_least = |given: usize, least: usize| (given == 0 || given >= least).then_some(given.max(least));
    let row = at_least(row, extent[0])?;
    Some(Pitches { row, slice: at_least(slice, row.checked_mul(extent[1])?)? })
}

pub fn transfer_box<const WRITES: bool>(
    queue: Ref<Queue>,
    buffer: Buffer,
    blocking: bool,
    Boxes([inside, outside]): Boxes,
    host: HostPointer,
    events: Events,
) -> Result {
    let host = Area::host(host, outside.offset, outside.pitches, outside.extent)?;
    let action = memory::transfer(&buffer, WRITES, inside.in_buffer(&queue, &buffer)?, host)?;
    let command_type = if WRITES { cl::CL_COMMAND_WRITE_BUFFER_RECT } else { cl::CL_COMMAND_READ_BUFFER_RECT };
    events.submit(&queue, command_type, action, blocking)
}

pub fn copy_box(queue: Ref<Queue>, from: Buffer, to: Buffer, Boxes([source, target]): Boxes, events: Events) -> Result {
    let differ = source.pitches.row != target.pitches.row && source.pitches.slice != target.pitches.slice;
    ensure(!(differ && Arc::ptr_eq(&from, &to)), Error::InvalidValue)?;
    let action = Action::copy(source.in_buffer(&queue, &from)?, target.in_buffer(&queue, &to)?)?;
    events.enqueue(&queue, cl::CL_COMMAND_COPY_BUFFER_RECT, action)
}
