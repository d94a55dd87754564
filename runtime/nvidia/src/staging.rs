//! Copies between pageable memory and the GPU.
//!
//! The GPU reaches only pinned memory, and one thread cannot fill that as fast as the bus empties it. So several
//! threads share a copy, each with two pinned buffers: it works on one while the GPU works on the other.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, thread};

use cruller_runtime::sync::Lock;
use cruller_runtime::{Error, Result, process};
use cudarc::driver::sys::CUdeviceptr;

use crate::cuda::{Context, Current, Owned, Stream};
use crate::memory::pin;

/// The bytes of one buffer. Two stay in a core's own cache.
const CHUNK: usize = 1 << 20;

/// The bytes that are worth starting a thread for.
const SHARE: usize = 4 * CHUNK;

/// Smaller copies would have one thread, and that is what CUDA does itself.
pub const MIN_SIZE: usize = 2 * SHARE;

/// Up to this size a read is all latency, which is less for pinned memory.
pub const MAX_SMALL_READ: usize = 64 << 10;

/// These are enough to fill PCIe 5.
const MAX_THREADS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    ToDevice,
    ToHost,
}

/// A device's pinned buffers, which are made as they are needed.
#[derive(Default)]
pub struct Staging {
    spare: Lock<Vec<[Buffer; 2]>>,
}

struct Buffer {
    bytes: Owned<*mut c_void>,
    stream: Stream,
}

struct Job {
    direction: Direction,
    host: u64,
    device: CUdeviceptr,
    size: usize,
    /// The offset of the first chunk that no thread has taken.
    next: AtomicUsize,
}

impl Staging {
    /// Carries out a part of a submitted transfer, once all earlier operations have ended.
    pub fn copy(&self, direction: Direction, host: u64, device: CUdeviceptr, size: usize, current: &Current) -> Result {
        let (job, context) = (Job { direction, host, device, size, next: AtomicUsize::new(0) }, current.context());
        let threads = process::cores().min(MAX_THREADS).min(size / SHARE);
        thread::scope(|scope| {
            // The others do the share of a thread that cannot be started.
            let start = |_| thread::Builder::new().spawn_scoped(scope, || self.take_part(&job, context)).ok();
            let helpers: Vec<_> = process::without_signals(|| (1..threads).filter_map(start).collect());
            self.take_part(&job, context)?;
            helpers.into_iter().try_for_each(|helper| helper.join().unwrap_or(Err(Error::OutOfResources)))
        })
    }

    /// Carries out a submitted read of at most [`MAX_SMALL_READ`] bytes, in the order of its stream.
    pub fn read(
        &self,
        host: *mut c_void,
        device: CUdeviceptr,
        size: usize,
        stream: &Stream,
        current: &Current,
    ) -> Result {
        let buffers = self.take(current)?;
        let bytes = buffers[0].bytes.raw();
        // SAFETY: the buffer is idle and large enough, and is read only once the stream is idle again.
        unsafe {
            cu!(cuMemcpyDtoHAsync_v2(bytes, device, size, stream.raw()))?;
            stream.wait(current)?;
            ptr::copy_nonoverlapping(bytes.cast::<u8>(), host.cast(), size);
        }
        self.spare.lock().push(buffers);
        Ok(())
    }

    fn take(&self, current: &Current) -> Result<[Buffer; 2]> {
        let spare = self.spare.lock().pop();
        spare.map_or_else(|| Ok([Buffer::new(current)?, Buffer::new(current)?]), Ok)
    }

    fn take_part(&self, job: &Job, context: Context) -> Result {
        let current = context.enter()?;
        let buffers = self.take(&current)?;
        let mut in_flight = [None; 2];
        for turn in (0..2).cycle() {
            if let Some(offset) = in_flight[turn] {
                buffers[turn].finish(job, offset)?;
            }
            in_flight[turn] = Some(job.next.fetch_add(CHUNK, Ordering::Relaxed)).filter(|&offset| offset < job.size);
            match in_flight[turn] {
                Some(offset) => buffers[turn].start(job, offset)?,
                None if in_flight == [None; 2] => break,
                None => {}
            }
        }
        self.spare.lock().push(buffers);
        Ok(())
    }
}

impl Job {
    /// Where a chunk is on the host and on the GPU, and its size.
    fn chunk(&self, offset: usize) -> (*mut u8, CUdeviceptr, usize) {
        let host = ptr::with_exposed_provenance_mut(self.host as usize + offset);
        (host, self.device + offset as u64, CHUNK.min(self.size - offset))
    }
}

impl Buffer {
    fn new(current: &Current) -> Result<Self> {
        Ok(Self { bytes: pin(current, CHUNK)?, stream: current.stream()? })
    }

    fn start(&self, job: &Job, offset: usize) -> Result {
        let ((host, device, size), bytes, stream) = (job.chunk(offset), self.bytes.raw(), self.stream.raw());
        // SAFETY: the chunk is within the transfer and is this thread's alone, and the buffer is idle.
        unsafe {
            match job.direction {
                Direction::ToHost => cu!(cuMemcpyDtoHAsync_v2(bytes, device, size, stream)),
                Direction::ToDevice => {
                    ptr::copy_nonoverlapping(host, bytes.cast(), size);
                    cu!(cuMemcpyHtoDAsync_v2(device, bytes, size, stream))
                }
            }
        }
    }

    fn finish(&self, job: &Job, offset: usize) -> Result {
        let (host, _, size) = job.chunk(offset);
        // SAFETY: as in `start`, once the stream is idle.
        unsafe {
            cu!(cuStreamSynchronize(self.stream.raw()))?;
            if job.direction == Direction::ToHost {
                ptr::copy_nonoverlapping(self.bytes.raw().cast(), host, size);
            }
        }
        Ok(())
    }
}
