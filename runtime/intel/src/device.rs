//! A GPU as OpenCL sees it.

use std::fs;
use std::os::fd::BorrowedFd;
use std::sync::Arc;

use cruller_intel_hardware::i915;
use cruller_program::{Code, Signature, Target, intel};
use cruller_runtime::device::{self, Allocation, Device, DeviceInfo, DeviceKind, Executable, Memory, Svm};
use cruller_runtime::{Error, Result, ensure, settings};

use crate::gpu::Gpu;
use crate::kernel::Kernel;
use crate::memory::GenMemory;
use crate::object::{CACHE_LINE, Object, PAGE};
use crate::stream::Stream;
use crate::{image, l3};

const INTEL_VENDOR_ID: u32 = 0x8086;

/// The clock frequency that is reported where there is no sysfs to tell it.
const USUAL_MHZ: u32 = 1000;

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
        let memory_size = settings::limit_memory(host_memory().min(gpu.address_space) / 4 * 3);
        let info = DeviceInfo {
            name: format!("Intel(R) Graphics {}", model.name),
            vendor: "Intel(R) Corporation".into(),
            vendor_id: INTEL_VENDOR_ID,
            kind: DeviceKind::Gpu,
            target: Target::Gen(chip),
            compute_units: gpu.eus,
            divisible: false,
            clock_mhz: gpu.node.max_frequency().unwrap_or(USUAL_MHZ),
            timer_resolution: gpu.elapsed(0..1) as usize,
            memory_size,
            max_allocation: (memory_size / 2).min(MAX_ALLOCATION),
            cache_size: l3::data_bytes(model),
            cache_line: CACHE_LINE as u32,
            unified_memory: true,
            shares_dma_bufs: true,
            local_memory_size: 64 << 10,
            max_group_size: intel::MAX_GROUP_SIZE,
            svm: if gpu.spans_host_addresses() { Svm::Coarse } else { Svm::None },
            images: Some(image::support()),
            nvidia: None,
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

    fn unproved_system(&self) -> Option<String> {
        let gpu = &self.gpu;
        let revision = gpu.node.parameter(i915::param::REVISION).unwrap_or(0);
        let driver = gpu.node.driver().map_or_default(|driver| driver.description);
        let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
        let (id, eus, parser) = (gpu.pci_id, gpu.eus, gpu.command_parser);
        let hardware = format!("PCI id {INTEL_VENDOR_ID:04x}:{id:04x}, revision {revision}, {eus} EUs");
        Some(format!("{hardware}; Linux {}, i915 ({driver}), command parser {parser}", release.trim()))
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
