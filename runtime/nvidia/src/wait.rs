//! Waiting for a stream.
//!
//! CUDA's own waits either spin throughout or always pay for an interrupt, and asking it over and over takes locks that
//! other threads need. So the stream is told to write a number to the host's memory, and the waiter watches that.

use std::ptr;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use cruller_runtime::Result;
use cudarc::driver::sys::{self, CUdeviceptr, CUresult};

use crate::cuda::{Current, Stream, check};

/// How long a wait spins. Waking from a sleep would add a noticeable share to anything shorter.
const SPIN: Duration = Duration::from_millis(3);

/// After that, each sleep is this many times shorter than the wait so far, and at most [`MAX_SLEEP`].
const SLEEP_DIVISOR: u32 = 128;
const MAX_SLEEP: Duration = Duration::from_millis(2);

/// How often CUDA is asked too. The number never comes after a fault, and a later wait may overwrite it.
const QUERY_INTERVAL: Duration = Duration::from_micros(100);

const WORDS: usize = 1024;

#[repr(align(4096))]
struct Page([AtomicU32; WORDS]);

/// The words that a context's streams write. They are ours and not CUDA's, so that they outlast a lost context.
pub struct Signals {
    page: &'static Page,
    address: CUdeviceptr,
    last: AtomicU32,
}

impl Signals {
    /// # Safety
    ///
    /// The context must be current.
    pub unsafe fn new() -> Result<Self> {
        let page = &*Box::leak(Box::new(Page([const { AtomicU32::new(0) }; WORDS])));
        let start = ptr::from_ref(page).cast_mut().cast();
        // SAFETY: the page lives for ever, and is only accessed atomically.
        let address = unsafe {
            cu!(cuMemHostRegister_v2(start, size_of::<Page>(), sys::CU_MEMHOSTREGISTER_DEVICEMAP))?;
            cu_get!(cuMemHostGetDevicePointer_v2(start, 0))?
        };
        Ok(Self { page, address, last: AtomicU32::new(0) })
    }
}

/// A point in a stream, by the number that is written there.
#[derive(Clone, Copy)]
pub struct Mark(u32);

impl Mark {
    fn index(self) -> usize {
        self.0 as usize % WORDS
    }
}

impl Stream {
    /// Waits until the stream has done all that it was given so far.
    pub fn wait(&self, current: &Current) -> Result {
        self.wait_for(self.mark(current)?, current)
    }

    /// The point after all that the stream was given so far.
    pub fn mark(&self, current: &Current) -> Result<Mark> {
        let signals = current.context().signals;
        let mark = Mark(signals.last.fetch_add(1, Ordering::Relaxed).wrapping_add(1));
        let word = signals.address + (mark.index() * size_of::<u32>()) as u64;
        // SAFETY: the stream lives, and the word is in the page.
        unsafe { cu!(cuStreamWriteValue32_v2(self.raw(), word, mark.0, 0)) }.map(|()| mark)
    }

    pub fn wait_for(&self, mark: Mark, current: &Current) -> Result {
        let (start, mut next_query) = (Instant::now(), QUERY_INTERVAL);
        while current.context().signals.page.0[mark.index()].load(Ordering::Acquire) != mark.0 {
            let waited = start.elapsed();
            if waited >= next_query {
                // SAFETY: the stream lives.
                match unsafe { sys::cuStreamQuery(self.raw()) } {
                    CUresult::CUDA_ERROR_NOT_READY => next_query = waited + QUERY_INTERVAL,
                    result => return check("cuStreamQuery", result),
                }
            }
            if waited < SPIN {
                std::hint::spin_loop()
            } else {
                std::thread::sleep(MAX_SLEEP.min(waited / SLEEP_DIVISOR))
            }
        }
        Ok(())
    }
}
