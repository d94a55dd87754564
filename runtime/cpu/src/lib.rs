//! The host's processor as an OpenCL device.
//!
//! Kernels are machine code that runs work-items in SIMD lanes. This crate loads it, and divides each launch and each
//! large transfer between the caller's thread and a pool.

mod debug;
mod describe;
mod launch;
mod loader;
mod pool;
mod schedule;
mod scratch;
mod transfer;

use std::sync::Arc;

use cruller_program::{Code, Machine, Signature};
use cruller_runtime::device::{
    Allocation, Device, DeviceInfo, Executable, Fence, Finished, Found, HostPointer, Memory, Operation, Progress,
    Stream,
};
use cruller_runtime::process::PerProcess;
use cruller_runtime::{Error, HostBlock, Result, settings};

use self::launch::{Launcher, LoadedKernel};
pub use self::loader::{Image, LoadError};
use self::pool::Pool;

/// The CPU, if it has at least SSE4.2.
pub fn devices() -> Vec<Found> {
    vec![describe::host().map(Cpu::boxed).ok_or_else(|| "this processor lacks SSE4.2".into())]
}

struct Cpu {
    info: DeviceInfo,
    threads: Arc<Threads>,
}

/// A device's pool, which starts when it is first needed.
struct Threads {
    count: usize,
    pool: PerProcess<Pool>,
}

impl Threads {
    fn pool(&self) -> &Pool {
        self.pool.get_or_init(|| Pool::new(self.count))
    }
}

impl Cpu {
    fn boxed(info: DeviceInfo) -> Box<dyn Device> {
        let threads = Arc::new(Threads { count: info.compute_units as usize, pool: PerProcess::new() });
        Box::new(Self { info, threads })
    }
}

impl Device for Cpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, request: &Allocation) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(match request.host {
            Some(start) => HostMemory { start, _block: None },
            None => {
                let block = HostBlock::new(request.size + request.alignment_mask)?;
                let padding = block.start().address().wrapping_neg() & request.alignment_mask;
                // SAFETY: the block has room for the padding, and lives as long as the pointer.
                let start = unsafe { HostPointer::new(block.start().get().add(padding)) };
                HostMemory { start, _block: Some(block) }
            }
        }))
    }

    fn load(&self, signature: &Signature, code: &Code) -> Result<Arc<dyn Executable>> {
        let Machine::Cpu(kernel) = &code.machine else { return Err(Error::InvalidBinary) };
        let loaded = LoadedKernel::new(signature, kernel).map_err(|error| {
            settings::log(format_args!("cannot load the kernel {}: {error}", signature.name));
            Error::OutOfResources
        })?;
        Ok(Arc::new(loaded))
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CpuStream { threads: self.threads.clone(), launcher: Launcher::default() }))
    }

    fn part(&self, compute_units: u32) -> Result<Box<dyn Device>> {
        Ok(Self::boxed(DeviceInfo { compute_units, ..self.info.clone() }))
    }
}

struct HostMemory {
    start: HostPointer,
    /// Absent when the bytes are the application's.
    _block: Option<HostBlock>,
}

impl Memory for HostMemory {
    fn address(&self) -> u64 {
        self.start.address() as u64
    }

    fn host(&self) -> Option<HostPointer> {
        Some(self.start)
    }
}

struct CpuStream {
    threads: Arc<Threads>,
    launcher: Launcher,
}

impl Stream for CpuStream {
    fn submit(&mut self, operation: &Operation) -> Result<Progress> {
        match operation {
            Operation::Launch(launch) => self.launcher.run(launch, &self.threads)?,
            Operation::Transfer(transfer) => transfer::run(transfer, &self.threads),
            Operation::Map(..) | Operation::Unmap(..) => {}
        }
        Ok(Progress::Done)
    }

    fn flush(&mut self) -> Result<Box<dyn Fence>> {
        Ok(Box::new(Finished))
    }
}
