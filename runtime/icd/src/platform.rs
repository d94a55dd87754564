//! The platform, and the devices that it offers.

use std::sync::{Arc, LazyLock};

use cruller_runtime::device::DeviceKind;
use cruller_runtime::{Header, Processor, compiler, settings};
use opencl_sys as cl;

/// A `cl_platform_id`.
#[repr(C)]
pub struct Platform {
    pub header: Header,
}

/// The one platform. Loaders ask for it in every program that uses OpenCL, so it opens no device.
pub static PLATFORM: LazyLock<Arc<Platform>> = LazyLock::new(|| {
    // The library's path may be relative to the directory that the application is in now.
    compiler::is_available();
    Arc::new(Platform { header: Header::default() })
});

/// The devices on offer.
pub static PROCESSORS: LazyLock<Vec<Arc<Processor>>> = LazyLock::new(cruller_devices::offered);

/// The type that a device is presented as.
pub fn device_type(processor: &Processor) -> cl::cl_device_type {
    static CPU_AS_GPU: LazyLock<bool> = LazyLock::new(|| settings::flag("CRULLER_CPU_AS_GPU"));
    match processor.info().kind {
        DeviceKind::Cpu if !*CPU_AS_GPU => cl::CL_DEVICE_TYPE_CPU,
        _ => cl::CL_DEVICE_TYPE_GPU,
    }
}
