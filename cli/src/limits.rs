//! The time and the memory that one job of the compiler may take.

use std::fs;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use cruller_runtime::settings;
use rustix::time::{ClockId, clock_gettime};

/// How often a job is measured.
const PERIOD: Duration = Duration::from_millis(50);

const SECONDS: (&str, u64) = (settings::COMPILER_LIMITS[0], 1200);
const MEBIBYTES: (&str, u64) = (settings::COMPILER_LIMITS[1], 8192);

#[derive(Clone, Copy)]
pub struct Limits {
    /// Of the processor's time, so that a busy machine fails no build.
    seconds: u64,
    mebibytes: u64,
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

/// The second field of `statm` counts resident pages. The peak in `getrusage` would include the parent's.
fn resident_bytes() -> Option<u64> {
    let pages: u64 = fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}

/// Ends the process while a job may be running. Unlike `exit`, this does not destroy LLVM's globals under it.
pub fn abandon(status: i32) -> ! {
    // SAFETY: the call has no preconditions.
    unsafe { libc::_exit(status) }
}

impl Limits {
    pub fn from_environment() -> Self {
        let read = |(name, default)| settings::read(name).unwrap_or(default);
        Self { seconds: read(SECONDS), mebibytes: read(MEBIBYTES) }
    }

    /// Runs a job on a thread of the compiler's. A job cannot be stopped, so after an error, [`abandon`] the process.
    pub fn enforce<T: Send + 'static>(self, job: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        let (finish, finished) = mpsc::channel();
        let start = processor_time();
        cruller_pipeline::thread().spawn(move || finish.send(job()).is_ok())?;
        loop {
            match finished.recv_timeout(PERIOD) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Disconnected) => bail!("internal compiler error"),
                Err(RecvTimeoutError::Timeout) => {}
            }
            let Self { seconds, mebibytes } = self;
            let in_time = processor_time() - start <= Duration::from_secs(seconds);
            ensure!(in_time, "the compiler needs more than its limit of {seconds} s; {} sets it", SECONDS.0);
            let fits = resident_bytes().is_none_or(|bytes| bytes >> 20 < mebibytes);
            ensure!(fits, "the compiler needs more than its limit of {mebibytes} MiB; {} sets it", MEBIBYTES.0);
        }
    }
}
