//! What a GPU is and has.

use std::ffi::CStr;

use cruller_program::nvidia::{LOCAL_MEMORY_SIZE, MAX_GROUP_SIZE};
use cruller_program::{Sm, Target};
use cruller_runtime::device::{DeviceInfo, DeviceKind, ImageSupport, NvidiaInfo, Svm};
use cruller_runtime::{Result, settings};
use cudarc::driver::sys::CUdevice;
use cudarc::driver::sys::CUdevice_attribute::{self, *};

const VENDOR_ID: u32 = 0x10de;
const CACHE_LINE: u32 = 128;

/// The resolution that CUDA documents for its events, in nanoseconds.
const TIMER_RESOLUTION: usize = 500;

/// Nothing for a GPU that is too old.
pub fn describe(device: CUdevice) -> Result<Option<DeviceInfo>> {
    let (get, capability) = (|which| attribute(device, which), capability(device)?);
    let Some(sm) = Sm::for_capability(capability[0], capability[1]) else { return Ok(None) };
    // SAFETY: the call only writes its product.
    let memory_size = settings::limit_memory(unsafe { cu_get!(cuDeviceTotalMem_v2(device)) }? as u64);
    Ok(Some(DeviceInfo {
        name: name(device)?,
        vendor: "NVIDIA Corporation".into(),
        vendor_id: VENDOR_ID,
        kind: DeviceKind::Gpu,
        target: Target::Nvidia(sm),
        compute_units: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        divisible: false,
        clock_mhz: get(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? / 1000,
        timer_resolution: TIMER_RESOLUTION,
        memory_size,
        max_allocation: memory_size / 2,
        cache_size: get(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?.into(),
        cache_line: CACHE_LINE,
        unified_memory: false,
        shares_dma_bufs: false,
        local_memory_size: LOCAL_MEMORY_SIZE,
        max_group_size: MAX_GROUP_SIZE,
        // Without this, the host may touch no managed memory while any kernel runs.
        svm: if get(CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0 { Svm::Fine } else { Svm::None },
        images: Some(ImageSupport::software()),
        nvidia: Some(NvidiaInfo {
            capability,
            registers_per_block: get(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)?,
            copy_engines: get(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT)?,
            has_timeout: get(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0,
            is_integrated: get(CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0,
            pci_domain: get(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID)?,
            pci_bus: get(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)?,
            pci_device: get(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID)?,
        }),
    }))
}

/// The major and minor numbers of the compute capability.
pub fn capability(device: CUdevice) -> Result<[u32; 2]> {
    let get = |which| attribute(device, which);
    Ok([get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?, get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?])
}

fn attribute(device: CUdevice, which: CUdevice_attribute) -> Result<u32> {
    // SAFETY: the call only writes its product.
    unsafe { cu_get!(cuDeviceGetAttribute(which, device)) }.map(i32::cast_unsigned)
}

fn name(device: CUdevice) -> Result<String> {
    let mut bytes = [0_u8; 256];
    // SAFETY: the call writes no more bytes than it is told.
    unsafe { cu!(cuDeviceGetName(bytes.as_mut_ptr().cast(), bytes.len() as i32, device)) }?;
    Ok(CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into())
}
