//! NVIDIA's GPUs as OpenCL devices, through the CUDA driver API.
//!
//! `libcuda` is loaded at run time. It assembles the compiler's PTX, and the machine code goes into Cruller's cache.
//! A command queue is a CUDA stream in the device's primary context, which is opened when it is first needed.

#[macro_use]
mod cuda;

mod assembler;
mod describe;
mod entries;
mod grid;
mod image;
mod kernel;
mod memory;
mod staging;
mod stream;
mod transfer;
mod wait;

use std::sync::{Arc, OnceLock};

use cruller_program::{Code, Machine, Signature};
use cruller_runtime::device::{Allocation, Binding, Device, DeviceInfo, Executable, Found, Memory, Stream};
use cruller_runtime::sync::get_or_try_init;
use cruller_runtime::{Error, Result};
use cudarc::driver::sys::CUdevice;

use self::cuda::Context;
use self::kernel::Kernel;
use self::memory::GpuMemory;
use self::staging::Staging;
use self::stream::GpuStream;

/// Each GPU of compute capability 6.0 or later, and why the others are missing.
pub fn devices() -> Vec<Found> {
    let open = |device: CUdevice| {
        let info = describe::describe(device).map_err(|_| format!("NVIDIA's GPU {device} does not answer"))?;
        let info = info.ok_or_else(|| format!("NVIDIA's GPU {device} is older than compute capability 6.0"))?;
        Ok(Box::new(Gpu { device, info, context: OnceLock::new(), staging: Arc::default() }) as Box<dyn Device>)
    };
    cuda::devices().map_or_else(|reason| vec![Err(reason)], |devices| devices.into_iter().map(open).collect())
}

struct Gpu {
    device: CUdevice,
    info: DeviceInfo,
    context: OnceLock<Context>,
    staging: Arc<Staging>,
}

impl Gpu {
    fn context(&self) -> Result<Context> {
        get_or_try_init(&self.context, || Context::primary(self.device)).copied()
    }
}

impl Device for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, request: &Allocation) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(GpuMemory::new(self.context()?, request)?))
    }

    fn load(&self, signature: &Signature, code: &Code) -> Result<Arc<dyn Executable>> {
        let Machine::Nvidia(kernel) = &code.machine else { return Err(Error::InvalidBinary) };
        Ok(Arc::new(Kernel::load(self.context()?, signature, kernel)?))
    }

    fn is_unusual(&self, binding: &Binding) -> bool {
        image::is_read_only_plane(binding) && !image::is_texture(binding)
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(GpuStream::new(self.context()?, self.staging.clone())?))
    }
}
