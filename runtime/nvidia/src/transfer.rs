//! Copies and fills.

use std::ffi::c_void;
use std::ptr;

use cruller_runtime::Result;
use cruller_runtime::device::{Extent, Pitches, Place, Progress, Source, Start, Transfer};
use cudarc::driver::sys::{CUDA_MEMCPY3D, CUdeviceptr, CUmemorytype};

use crate::cuda::{Current, Stream};
use crate::memory::{GpuMemory, is_pinned};
use crate::staging::{self, Direction, Staging};

/// The greatest pitch that CUDA's copies take.
const MAX_PITCH: usize = i32::MAX as usize;

/// Starts a transfer on a stream, which may be busy with earlier operations.
pub fn start(
    transfer: &Transfer,
    stream: &Stream,
    is_busy: bool,
    staging: &Staging,
    current: &Current,
) -> Result<Progress> {
    let (done, pending) = (|()| Progress::Done, |()| Progress::Pending);
    let (to, extent) = (Side::of(&transfer.to), transfer.extent);
    let from = match &transfer.from {
        Source::Place(from) => Some(Side::of(from)),
        Source::Pattern(_) => None,
    };
    let size = transfer.size();
    let row = from.filter(|from| from.is_tight(extent) && to.is_tight(extent));
    if let Some(from) = row.filter(|from| to.is_host && !from.is_host && size <= staging::MAX_SMALL_READ) {
        return staging.read(to.pointer(), from.address, size, stream, current).map(done);
    }
    if let Some(from) = from.filter(|from| from.is_host != to.is_host && size > staging::MAX_SMALL_READ) {
        let host = if to.is_host { to } else { from };
        if is_pinned(host.address..host.address + host.pitches.span(extent) as u64, current) {
            return copy(from, to, extent, stream).map(pending);
        }
    }
    // CUDA would spin until the stream got to a copy of pageable memory.
    if is_busy && (to.is_host || from.is_some_and(|from| from.is_host)) {
        stream.wait(current)?;
    }
    match (transfer.from, from) {
        _ if to.is_host && from.is_none_or(|from| from.is_host) => {
            // SAFETY: the transfer was submitted, and the stream is idle.
            unsafe { transfer.run_on_host(0..size) };
            Ok(Progress::Done)
        }
        (Source::Pattern(pattern), _) => fill(to, pattern, extent, stream).map(pending),
        (Source::Place(from), _) => {
            let from = Side::of(&from);
            let is_staged = size >= staging::MIN_SIZE && row.is_some();
            match (from.is_host, to.is_host) {
                (true, _) if is_staged => {
                    staging.copy(Direction::ToDevice, from.address, to.address, size, current).map(done)
                }
                (_, true) if is_staged => {
                    staging.copy(Direction::ToHost, to.address, from.address, size, current).map(done)
                }
                _ => copy(from, to, extent, stream).map(pending),
            }
        }
    }
}

/// One side of a copy. The host and the GPU have one space of addresses.
#[derive(Clone, Copy)]
struct Side {
    address: CUdeviceptr,
    pitches: Pitches,
    is_host: bool,
}

impl Side {
    fn of(place: &Place) -> Self {
        match place.start {
            Start::Host(pointer) => Self { address: pointer.address() as u64, pitches: place.pitches, is_host: true },
            Start::Device(memory, offset) => {
                let (address, pitches) = GpuMemory::of(memory).locate(offset, place.pitches);
                Self { address, pitches, is_host: false }
            }
        }
    }

    fn at(self, position: [usize; 3]) -> Self {
        Self { address: self.address + self.pitches.offset(position) as u64, ..self }
    }

    fn is_tight(self, extent: Extent) -> bool {
        self.pitches.span(extent) == extent.iter().product()
    }

    /// The row pitch and the rows in a slice, if CUDA can describe the box so.
    fn layout(self, [width, height, depth]: Extent) -> Option<(usize, usize)> {
        let Pitches { row, slice } = self.pitches;
        let (row, slice) = match (height, depth) {
            (1, _) => (slice, slice),
            (_, 1) => (row, row.saturating_mul(height)),
            _ => (row, slice),
        };
        ((width..=MAX_PITCH).contains(&row) && slice.is_multiple_of(row)).then(|| (row, slice / row))
    }

    fn pointer(self) -> *mut c_void {
        ptr::with_exposed_provenance_mut(self.address as usize)
    }

    fn memory_type(self) -> CUmemorytype {
        if self.is_host { CUmemorytype::CU_MEMORYTYPE_HOST } else { CUmemorytype::CU_MEMORYTYPE_DEVICE }
    }
}

fn copy(from: Side, to: Side, extent: Extent, stream: &Stream) -> Result {
    if from.is_tight(extent) && to.is_tight(extent) {
        let size = extent.iter().product();
        // SAFETY: both boxes are within those of a submitted transfer.
        return unsafe {
            // Told the direction, CUDA does not have to look the host's address up.
            match (from.is_host, to.is_host) {
                (true, _) => cu!(cuMemcpyHtoDAsync_v2(to.address, from.pointer(), size, stream.raw())),
                (_, true) => cu!(cuMemcpyDtoHAsync_v2(to.pointer(), from.address, size, stream.raw())),
                _ => cu!(cuMemcpyDtoDAsync_v2(to.address, from.address, size, stream.raw())),
            }
        };
    }
    let Some((source, target)) = from.layout(extent).zip(to.layout(extent)) else {
        let outer = if extent[2] > 1 { 2 } else { 1 };
        let (part, place) = (with(extent, outer, 1), |index| with([0; 3], outer, index));
        return (0..extent[outer]).try_for_each(|index| copy(from.at(place(index)), to.at(place(index)), part, stream));
    };
    let description = CUDA_MEMCPY3D {
        srcXInBytes: 0,
        srcY: 0,
        srcZ: 0,
        srcLOD: 0,
        srcMemoryType: from.memory_type(),
        srcHost: from.pointer(),
        srcDevice: from.address,
        srcArray: ptr::null_mut(),
        reserved0: ptr::null_mut(),
        srcPitch: source.0,
        srcHeight: source.1,
        dstXInBytes: 0,
        dstY: 0,
        dstZ: 0,
        dstLOD: 0,
        dstMemoryType: to.memory_type(),
        dstHost: to.pointer(),
        dstDevice: to.address,
        dstArray: ptr::null_mut(),
        reserved1: ptr::null_mut(),
        dstPitch: target.0,
        dstHeight: target.1,
        WidthInBytes: extent[0],
        Height: extent[1],
        Depth: extent[2],
    };
    // SAFETY: as above.
    unsafe { cu!(cuMemcpy3DAsync_v2(&raw const description, stream.raw())) }
}

/// Writes a start, and doubles it along each dimension in turn.
fn fill(to: Side, pattern: &[u8], extent: Extent, stream: &Stream) -> Result {
    let extent = if to.is_tight(extent) { [extent.iter().product(), 1, 1] } else { extent };
    let word = pattern.first_chunk().filter(|&word| pattern.chunks(size_of::<u32>()).all(|next| next == word));
    let mut done = [extent[0], 1, 1];
    // SAFETY: each call writes within the first row, and the pattern lives until the transfer has ended.
    unsafe {
        match word.filter(|_| to.address.is_multiple_of(size_of::<u32>() as u64)) {
            _ if pattern.iter().all(|&byte| byte == pattern[0]) => {
                cu!(cuMemsetD8Async(to.address, pattern[0], extent[0], stream.raw()))
            }
            Some(&word) => {
                cu!(cuMemsetD32Async(to.address, u32::from_le_bytes(word), extent[0] / word.len(), stream.raw()))
            }
            None => {
                done[0] = pattern.len();
                cu!(cuMemcpyHtoDAsync_v2(to.address, pattern.as_ptr().cast(), pattern.len(), stream.raw()))
            }
        }
    }?;
    for dim in 0..3 {
        while done[dim] < extent[dim] {
            let step = done[dim].min(extent[dim] - done[dim]);
            copy(to, to.at(with([0; 3], dim, done[dim])), with(done, dim, step), stream)?;
            done[dim] += step;
        }
    }
    Ok(())
}

fn with(mut numbers: [usize; 3], dim: usize, number: usize) -> [usize; 3] {
    numbers[dim] = number;
    numbers
}
