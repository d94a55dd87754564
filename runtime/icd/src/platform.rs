//! The platform, and the devices that it offers.

use std::sync::{Arc, LazyLock};

use cruller_runtime::device::{Device, DeviceKind};
use cruller_runtime::{Header, Processor, compiler, self_test, settings};
use opencl_sys as cl;

/// Finds the devices of one kind of hardware.
type Driver = fn() -> Vec<Box<dyn Device>>;

/// Each driver by its name in `CRULLER_DEVICES`, in the default order: GPUs first.
const DRIVERS: &[(&str, Driver)] = &[
    ("nvidia", cruller_runtime_nvidia::devices),
    ("gen", cruller_runtime_intel::devices),
    ("cpu", cruller_cpu_device::devices),
];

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
pub static PROCESSORS: LazyLock<Vec<Arc<Processor>>> = LazyLock::new(|| {
    let drivers: Vec<_> = match settings::read::<String>("CRULLER_DEVICES") {
        Some(names) => names.split(',').filter_map(driver).collect(),
        None => DRIVERS.iter().map(|(_, driver)| *driver).collect(),
    };
    drivers.into_iter().flat_map(|driver| driver()).map(Processor::new).filter(self_test::admits).collect()
});

fn driver(name: &str) -> Option<Driver> {
    let found = DRIVERS.iter().find(|(known, _)| *known == name.trim());
    if found.is_none() {
        let known: Vec<_> = DRIVERS.iter().map(|(name, _)| *name).collect();
        settings::report(format_args!("ignoring {name:?} in CRULLER_DEVICES: the choices are {}", known.join(", ")));
    }
    found.map(|(_, driver)| *driver)
}

/// The type that a device is presented as.
pub fn device_type(processor: &Processor) -> cl::cl_device_type {
    static CPU_AS_GPU: LazyLock<bool> = LazyLock::new(|| settings::flag("CRULLER_CPU_AS_GPU"));
    match processor.info().kind {
        DeviceKind::Cpu if !*CPU_AS_GPU => cl::CL_DEVICE_TYPE_CPU,
        _ => cl::CL_DEVICE_TYPE_GPU,
    }
}
