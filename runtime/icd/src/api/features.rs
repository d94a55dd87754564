//! The versions and extensions that are reported.

use cruller_program::features::{LANGUAGE_VERSIONS, OPENCL_VERSION};
use cruller_runtime::device::{DeviceInfo, Svm};
use opencl_sys::{cl_version, make_version};

/// The major and minor numbers of the OpenCL version.
pub const VERSION: (u32, u32) = (OPENCL_VERSION / 100, OPENCL_VERSION / 10 % 10);

/// The version of most extensions.
const FIRST_VERSION: cl_version = make_version(1, 0, 0);

/// The driver's own version.
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// The extensions of the API that every device has.
pub const PLATFORM_EXTENSIONS: [&str; 10] = [
    "cl_khr_icd",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_versioning",
    "cl_khr_il_program",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_suggested_local_work_size",
];

pub fn version_text() -> String {
    format!("OpenCL {}.{} Cruller {RELEASE}", VERSION.0, VERSION.1)
}

pub fn numeric((major, minor): (u32, u32)) -> cl_version {
    make_version(major, minor, 0)
}

pub fn extensions(info: &DeviceInfo) -> Vec<&'static str> {
    let optional = [
        ("cl_khr_image2d_from_buffer", info.images.is_some()),
        ("cl_khr_external_memory", info.shares_dma_bufs),
        ("cl_khr_external_memory_dma_buf", info.shares_dma_bufs),
        ("cl_nv_compiler_options", info.nvidia.is_some()),
        ("cl_nv_device_attribute_query", info.nvidia.is_some()),
        ("cl_nv_pragma_unroll", info.nvidia.is_some()),
        ("cl_intel_unified_shared_memory", has_unified_shared_memory(info)),
    ];
    let optional = optional.into_iter().filter_map(|(name, present)| present.then_some(name));
    info.target.language_extensions().chain(PLATFORM_EXTENSIONS).chain(optional).collect()
}

pub fn with_version(extension: &str) -> (&str, cl_version) {
    let version = match extension {
        "cl_khr_integer_dot_product" => make_version(2, 0, 0),
        "cl_khr_external_memory" => make_version(1, 0, 1),
        _ => FIRST_VERSION,
    };
    (extension, version)
}

pub fn has_unified_shared_memory(info: &DeviceInfo) -> bool {
    info.svm >= Svm::Fine
}

/// The compiler accepts OpenCL C 2.0 on any device, but to report it is to promise device-side enqueue too.
pub fn language_versions(info: &DeviceInfo) -> impl Iterator<Item = (u32, u32)> {
    let has_all_of_2 = info.target.supports("__opencl_c_device_enqueue");
    LANGUAGE_VERSIONS.into_iter().filter(move |&version| version <= VERSION && (version.0 != 2 || has_all_of_2))
}
