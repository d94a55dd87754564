//! Copies and fills, and how the host carries them out.

use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};
use std::ops::Range;
use std::ptr;

use super::Memory;

/// An address in the host's memory. Whoever makes one vouches for the bytes that it is used to reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostPointer(usize);

impl HostPointer {
    /// Wraps an address.
    ///
    /// # Safety
    ///
    /// Each command or memory object that is given the result must be free to use the bytes that it names, from any
    /// thread, until it ends.
    pub unsafe fn new<T>(pointer: *const T) -> Self {
        Self(pointer.expose_provenance())
    }

    /// The address as a pointer.
    pub fn get(self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.0)
    }

    /// The address as a number.
    pub fn address(self) -> usize {
        self.0
    }

    pub(crate) fn at(self, offset: usize) -> Self {
        Self(self.0 + offset)
    }
}

/// The size of a box of bytes: the bytes in a row, the rows in a slice, and the slices.
pub type Extent = [usize; 3];

/// The distances in bytes between the rows and between the slices of a box.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pitches {
    /// From one row to the next.
    pub row: usize,
    /// From one slice to the next.
    pub slice: usize,
}

impl Pitches {
    /// Those of a box without gaps.
    pub fn tight(extent: Extent) -> Self {
        Self { row: extent[0], slice: extent[0].saturating_mul(extent[1]) }
    }

    /// The offset of a byte, row and slice. It saturates, so that a check of bounds catches overflow too.
    pub fn offset(self, [byte, row, slice]: [usize; 3]) -> usize {
        byte.saturating_add(row.saturating_mul(self.row)).saturating_add(slice.saturating_mul(self.slice))
    }

    /// The bytes from the start of a box, which is not empty, to its end.
    pub fn span(self, [bytes, rows, slices]: Extent) -> usize {
        self.offset([bytes, rows - 1, slices - 1])
    }
}

/// Where a box of bytes lies.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// Its first byte.
    pub start: Start<'a>,
    /// Its layout. Pitches along a dimension of size 1 mean nothing.
    pub pitches: Pitches,
}

/// The first byte of a [`Place`].
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// In the application's memory.
    Host(HostPointer),
    /// At an offset in the device's memory.
    Device(&'a dyn Memory, usize),
}

impl<'a> Place<'a> {
    /// That of a single row.
    pub(crate) fn row(start: Start<'a>) -> Self {
        Self { start, pitches: Pitches::default() }
    }

    /// Where the host finds the first byte, if it can reach it.
    pub fn host(&self) -> Option<HostPointer> {
        match self.start {
            Start::Host(pointer) => Some(pointer),
            Start::Device(memory, offset) => memory.host().map(|pointer| pointer.at(offset)),
        }
    }
}

/// A write of a box of bytes. It is in bounds, is not empty, and does not overlap its source.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    /// What is written.
    pub from: Source<'a>,
    /// Where.
    pub to: Place<'a>,
    /// How much.
    pub extent: Extent,
}

/// What a [`Transfer`] writes.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The bytes of another place.
    Place(Place<'a>),
    /// These bytes, over and over. Their number divides that of a row.
    Pattern(&'a [u8]),
}

/// The most bytes that a fill copies from its own start at a time, so that they stay in the first-level cache.
const FILL_BLOCK: usize = 16 << 10;

/// A copy of this size would push its own start out of the cache, so it goes round the cache. The C library cannot
/// tell, because it sees only one thread's piece.
const STREAMING_SIZE: usize = 32 << 20;

/// Shorter rows do not repay the fence.
const STREAMING_RUN: usize = 4 << 10;

impl Transfer<'_> {
    /// The number of bytes written.
    pub fn size(&self) -> usize {
        self.extent.iter().product()
    }

    /// Carries out a part of the transfer on the calling thread. `part` counts bytes in the order of rows, and for a
    /// fill its ends are multiples of the pattern's size.
    ///
    /// # Panics
    ///
    /// If a place has no [`Place::host`].
    ///
    /// # Safety
    ///
    /// The transfer must be one that was submitted to a stream, or be valid in the same way, and the device must have
    /// finished with its bytes.
    pub unsafe fn run_on_host(&self, part: Range<usize>) {
        let reach = |place: &Place| place.host().expect("the host can reach the place");
        let (to, streams) = (reach(&self.to), self.size() >= STREAMING_SIZE);
        for (position, length) in self.runs(part) {
            let to = to.at(self.to.pitches.offset(position)).get();
            match &self.from {
                Source::Place(from) => {
                    let from = reach(from).at(from.pitches.offset(position)).get();
                    // SAFETY: the run is within both places.
                    unsafe {
                        if !streams || length < STREAMING_RUN {
                            ptr::copy(from, to, length)
                        } else {
                            stream(from, to, length)
                        }
                    }
                }
                // SAFETY: the run is within the place.
                Source::Pattern(pattern) => unsafe { fill(to, length, pattern) },
            }
        }
    }

    /// The contiguous runs that make up `part`: the position and the length of each.
    pub fn runs(&self, mut part: Range<usize>) -> impl Iterator<Item = ([usize; 3], usize)> {
        let [width, height, _] = self.extent;
        std::iter::from_fn(move || {
            let (byte, row) = (part.start % width, part.start / width);
            let length = part.len().min(width - byte);
            part.start += length;
            (length > 0).then_some(([byte, row % height, row / height], length))
        })
    }
}

/// # Safety
///
/// As for [`ptr::copy`], except that bytes which overlap at different addresses may be garbled.
unsafe fn stream(from: *const u8, to: *mut u8, length: usize) {
    const LINE: usize = 64;
    let start = to.align_offset(LINE).min(length);
    let end = length - (length - start) % LINE;
    // SAFETY: all is within the two runs, and the stores are aligned. The fence orders them before whatever follows.
    unsafe {
        ptr::copy(from, to, start);
        for at in (start..end).step_by(LINE) {
            let line = from.add(at).cast::<[__m128i; 4]>().read_unaligned();
            line.into_iter()
                .enumerate()
                .for_each(|(part, bits)| _mm_stream_si128(to.add(at).cast::<__m128i>().add(part), bits));
        }
        _mm_sfence();
        ptr::copy(from.add(end), to.add(end), length - end);
    }
}

/// # Safety
///
/// `to` must be writable for `length` bytes, a multiple of the pattern's size and not zero.
unsafe fn fill(to: *mut u8, length: usize, pattern: &[u8]) {
    if pattern.iter().all(|&byte| byte == pattern[0]) {
        // SAFETY: by the contract.
        return unsafe { to.write_bytes(pattern[0], length) };
    }
    // SAFETY: the pattern fits at least once.
    unsafe { ptr::copy_nonoverlapping(pattern.as_ptr(), to, pattern.len()) };
    let block = FILL_BLOCK.next_multiple_of(pattern.len());
    let mut done = pattern.len();
    while done < length {
        let step = done.min(block).min(length - done);
        // SAFETY: the first `step` bytes are written, and end at or before `done`.
        unsafe { ptr::copy_nonoverlapping(to, to.add(done), step) };
        done += step;
    }
}
