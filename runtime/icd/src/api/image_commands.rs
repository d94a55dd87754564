//! Reading, writing, copying, filling and mapping images.

use std::ffi::c_void;
use std::sync::Arc;

use cruller_program::ImageKind;
use cruller_runtime::device::{HostPointer, Pitches};
use cruller_runtime::image::{ChannelOrder, ImageLayout};
use cruller_runtime::{Action, Area, Error, MemoryObject, Queue, Resource, Result, ensure};
use opencl_sys as cl;

use super::{buffer_commands, image, memory};
use crate::c::{Bytes, Events, FromC, Out, Ref};

type Image = Ref<MemoryObject>;

/// An origin and a size in pixels, as the application gives them.
pub struct Region {
    origin: [usize; 3],
    size: [usize; 3],
}

impl FromC<(*const usize, *const usize)> for Region {
    unsafe fn from_c((origin, size): (*const usize, *const usize)) -> Result<Self> {
        // SAFETY: they are an origin and a region.
        unsafe { Ok(Self { origin: FromC::from_c(origin)?, size: FromC::from_c(size)? }) }
    }
}

fn layout<'a>(queue: &Queue, image: &'a MemoryObject) -> Result<&'a ImageLayout> {
    let layout = image.image.as_ref().ok_or(Error::InvalidMemObject)?;
    memory::check_context(queue, image)?;
    ensure(queue.processor.info().images.is_some(), Error::InvalidOperation).map(|()| layout)
}

/// Applications give the layers of a 1D array as its second dimension, and we keep them as slices.
fn with_layers_last(layout: &ImageLayout, [x, y, z]: [usize; 3]) -> [usize; 3] {
    if layout.kind == ImageKind::LineArray { [x, z, y] } else { [x, y, z] }
}

fn area(queue: &Queue, image: &Arc<MemoryObject>, region: &Region) -> Result<Area> {
    let layout = layout(queue, image)?;
    Area::of_image(image, with_layers_last(layout, region.origin), with_layers_last(layout, region.size))
}

pub fn transfer<const WRITES: bool>(
    queue: Ref<Queue>,
    image: Image,
    blocking: bool,
    region: Region,
    (row, slice): (usize, usize),
    host: HostPointer,
    events: Events,
) -> Result {
    let inside = area(&queue, &image, &region)?;
    let slice = if image::has_slices(layout(&queue, &image)?.kind) { slice } else { 0 };
    let pitches = buffer_commands::pitches(inside.extent(), row, slice).ok_or(Error::InvalidValue)?;
    let host = Area::host(host, 0, pitches, inside.extent())?;
    let action = memory::transfer(&image, WRITES, inside, host)?;
    events.submit(&queue, if WRITES { cl::CL_COMMAND_WRITE_IMAGE } else { cl::CL_COMMAND_READ_IMAGE }, action, blocking)
}

pub fn copy(
    queue: Ref<Queue>,
    from: Image,
    to: Image,
    from_origin: [usize; 3],
    to_origin: [usize; 3],
    size: [usize; 3],
    events: Events,
) -> Result {
    ensure(layout(&queue, &from)?.format == layout(&queue, &to)?.format, Error::ImageFormatMismatch)?;
    let (source, target) = (
        area(&queue, &from, &Region { origin: from_origin, size })?,
        area(&queue, &to, &Region { origin: to_origin, size })?,
    );
    // Between a 1D array and another kind, the layers of one are the rows of the other.
    let action = if source.extent() == target.extent() {
        Action::copy(source, target)
    } else {
        Action::copy(source.slices_as_rows(), target.slices_as_rows())
    };
    events.enqueue(&queue, cl::CL_COMMAND_COPY_IMAGE, action?)
}

/// The pixels of a region, and the same packed in a buffer.
fn with_buffer(
    queue: &Queue,
    image: &Image,
    region: &Region,
    buffer: &Arc<MemoryObject>,
    offset: usize,
) -> Result<(Area, Area)> {
    buffer_commands::check(queue, buffer)?;
    let is_own_buffer = layout(queue, image)?.kind == ImageKind::Buffer
        && image.parent.as_ref().is_some_and(|parent| Arc::ptr_eq(parent, buffer));
    ensure(!is_own_buffer, Error::InvalidMemObject)?;
    let pixels = area(queue, image, region)?;
    let packed =
        Area::within(Resource::Object(buffer.clone()), offset, Pitches::tight(pixels.extent()), pixels.extent())?;
    Ok((pixels, packed))
}

pub fn copy_to_buffer(
    queue: Ref<Queue>,
    image: Image,
    buffer: Ref<MemoryObject>,
    region: Region,
    offset: usize,
    events: Events,
) -> Result {
    let (pixels, packed) = with_buffer(&queue, &image, &region, &buffer, offset)?;
    events.enqueue(&queue, cl::CL_COMMAND_COPY_IMAGE_TO_BUFFER, Action::copy(pixels, packed)?)
}

pub fn copy_from_buffer(
    queue: Ref<Queue>,
    buffer: Ref<MemoryObject>,
    image: Image,
    offset: usize,
    region: Region,
    events: Events,
) -> Result {
    let (pixels, packed) = with_buffer(&queue, &image, &region, &buffer, offset)?;
    events.enqueue(&queue, cl::CL_COMMAND_COPY_BUFFER_TO_IMAGE, Action::copy(packed, pixels)?)
}

pub fn fill(queue: Ref<Queue>, image: Image, colour: *const c_void, region: Region, events: Events) -> Result {
    let format = layout(&queue, &image)?.format;
    let components = if format.order == ChannelOrder::Depth { 1 } else { 4 };
    // SAFETY: a depth is one float, and any other colour has four components.
    let given = unsafe { Bytes::from_c((colour, components * size_of::<u32>())) }?;
    let mut colour = [0_u32; 4];
    bytemuck::cast_slice_mut(&mut colour[..components]).copy_from_slice(given.get().ok_or(Error::InvalidValue)?);
    let action = Action::Fill { pattern: format.pack(colour), to: area(&queue, &image, &region)? };
    events.enqueue(&queue, cl::CL_COMMAND_FILL_IMAGE, action)
}

/// Where the pitches of a mapping go.
pub struct OutPitches {
    row: Out<usize>,
    slice: Out<usize>,
}

impl FromC<(*mut usize, *mut usize)> for OutPitches {
    unsafe fn from_c((row, slice): (*mut usize, *mut usize)) -> Result<Self> {
        // SAFETY: each is null or writable.
        unsafe { Ok(Self { row: Out::new(row), slice: Out::new(slice) }) }
    }
}

pub fn map(
    queue: Ref<Queue>,
    image: Image,
    blocking: bool,
    flags: u64,
    region: Region,
    out: OutPitches,
    events: Events,
) -> Result<HostPointer> {
    let has_slices = image::has_slices(layout(&queue, &image)?.kind);
    let (area, access) = (area(&queue, &image, &region)?, memory::map_access(flags)?);
    ensure(out.row.is_wanted() && (out.slice.is_wanted() || !has_slices), Error::InvalidValue)?;
    memory::check_map(&image, flags)?;
    let mapping = memory::map(&queue, cl::CL_COMMAND_MAP_IMAGE, area, access, blocking, events)?;
    out.row.set(mapping.pitches.row);
    out.slice.set(if has_slices { mapping.pitches.slice } else { 0 });
    Ok(mapping.pointer)
}
