//! A GPU as OpenCL sees it.

use std::os::fd::BorrowedFd;
use std::sync::Arc;

use cruller_program::{Chip, Code, Generation, Signature, Target, intel};
use cruller_runtime::device::{self, Allocation, Device, DeviceInfo, DeviceKind, Executable, Memory, Svm};
use cruller_runtime::{Error, Result, ensure};

use crate::gpu::Gpu;
use crate::image;
use crate::kernel::Kernel;
use crate::memory::GenMemory;
use crate::object::{CACHE_LINE, Object, PAGE};
use crate::stream::Stream;

const INTEL_VENDOR_ID: u32 = 0x8086;

/// i915 tells the clock only through sysfs. Every model runs within a fifth or so of these.
const CLOCK_MHZ: (u32, u32) = (750, 1100);

/// The largest buffer: i915 cannot map an object of 4 GiB.
const MAX_ALLOCATION: u64 = (4 << 30) - 2 * PAGE as u64;

pub struct GenDevice {
    gpu: Arc<Gpu>,
    info: DeviceInfo,
}

impl GenDevice {
    pub fn new(gpu: Arc<Gpu>) -> Self {
        let (model, chip) = (gpu.model, gpu.model.chip);
        // The rest is left to the host, and to the other users of the address space.
        let memory_size = host_memory().min(gpu.address_space) / 4 * 3;
        let l3_per_slice = match (chip, gpu.generation) {
            (Chip::Byt, _) => 64,
            (_, Generation::Gen7 | Generation::Gen75) => 64 * u64::from(model.subslices / model.slices) * 2,
            _ if chip.is_low_power() => 192,
            _ => 512,
        };
        let info = DeviceInfo {
            name: format!("Intel(R) Graphics {}", model.name),
            vendor: "Intel(R) Corporation".into(),
            vendor_id: INTEL_VENDOR_ID,
            kind: DeviceKind::Gpu,
            target: Target::Gen(chip),
            compute_units: gpu.eus,
            divisible: false,
            clock_mhz: if chip.is_low_power() { CLOCK_MHZ.0 } else { CLOCK_MHZ.1 },
            timer_resolution: gpu.elapsed(0..1) as usize,
            memory_size,
            max_allocation: (memory_size / 2).min(MAX_ALLOCATION),
            cache_size: (l3_per_slice << 10) * u64::from(model.slices),
            cache_line: CACHE_LINE as u32,
            unified_memory: true,
            local_memory_size: 64 << 10,
            max_group_size: intel::MAX_GROUP_SIZE,
            sub_group_sizes: vec![8, 16, 32],
            svm: if gpu.spans_host_addresses() { Svm::Coarse } else { Svm::None },
            images: Some(image::support()),
        };
        Self { gpu, info }
    }
}

fn host_memory() -> u64 {
    // SAFETY: the call takes no pointers.
    let pages = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) };
    pages.max(0) as u64 * PAGE as u64
}

impl Device for GenDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, request: &Allocation) -> Result<Arc<dyn Memory>> {
        Ok(Arc::new(GenMemory::new(&self.gpu, request).map_err(|_| Error::MemObjectAllocationFailure)?))
    }

    fn import(&self, dma_buf: BorrowedFd, size: usize) -> Result<Arc<dyn Memory>> {
        let object = Object::import(&self.gpu, dma_buf).map_err(|_| Error::InvalidProperty)?;
        ensure(size <= object.size, Error::InvalidBufferSize)?;
        Ok(Arc::new(GenMemory::at(object, 0)))
    }

    fn load(&self, signature: &Signature, code: &Code) -> Result<Arc<dyn Executable>> {
        Ok(Arc::new(Kernel::load(&self.gpu, signature, code)?))
    }

    fn stream(&self) -> Result<Box<dyn device::Stream>> {
        Ok(Box::new(Stream::new(&self.gpu)))
    }
}
