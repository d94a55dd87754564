//! `cl_nv_device_attribute_query`.

use cruller_program::nvidia::WARP_SIZE;
use cruller_runtime::device::DeviceInfo;
use opencl_sys as cl;

use crate::c::Answer;

/// NVIDIA's driver answers these too, and programs ask, though no header names them.
const COPY_ENGINES: u32 = 0x4007;
const PCI_DOMAIN: u32 = 0x400a;

pub fn info(info: &DeviceInfo, name: u32) -> Option<Answer> {
    let gpu = info.nvidia.as_ref()?;
    Some(match name {
        cl::CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => Answer::uint(gpu.capability[0]),
        cl::CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => Answer::uint(gpu.capability[1]),
        cl::CL_DEVICE_REGISTERS_PER_BLOCK_NV => Answer::uint(gpu.registers_per_block),
        cl::CL_DEVICE_WARP_SIZE_NV => Answer::uint(WARP_SIZE),
        cl::CL_DEVICE_GPU_OVERLAP_NV => Answer::boolean(gpu.copy_engines > 0),
        cl::CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV => Answer::boolean(gpu.has_timeout),
        cl::CL_DEVICE_INTEGRATED_MEMORY_NV => Answer::boolean(gpu.is_integrated),
        cl::CL_DEVICE_PCI_BUS_ID_NV => Answer::uint(gpu.pci_bus),
        // The device's number, above three bits for its function.
        cl::CL_DEVICE_PCI_SLOT_ID_NV => Answer::uint(gpu.pci_device << 3),
        COPY_ENGINES => Answer::uint(gpu.copy_engines),
        PCI_DOMAIN => Answer::uint(gpu.pci_domain),
        _ => return None,
    })
}
