//! The queries of `cl_ext_float_atomics`, whose numbers `opencl-sys` lacks.

use cruller_program::Target;
use cruller_runtime::device::DeviceInfo;

use crate::c::Answer;

/// `CL_DEVICE_…_FP_ATOMIC_CAPABILITIES_EXT`, and the type that each asks about.
const QUERIES: [(u32, &str); 3] = [(0x4231, "fp32"), (0x4232, "fp64"), (0x4233, "fp16")];

/// The first bit of a `cl_device_fp_atomic_capabilities_ext` for each address space.
const SPACES: [(u32, &str); 2] = [(0, "global"), (16, "local")];

/// In the order of their bits.
const OPERATIONS: [&str; 3] = ["load_store", "add", "min_max"];

pub fn info(info: &DeviceInfo, name: u32) -> Option<Answer> {
    let (_, width) = QUERIES.iter().find(|(query, _)| *query == name)?;
    Some(Answer::ulong(SPACES.iter().map(|(first, space)| operations(&info.target, width, space) << first).sum()))
}

fn operations(target: &Target, width: &str, space: &str) -> u64 {
    let has = |operation| target.supports(&format!("__opencl_c_ext_{width}_{space}_atomic_{operation}"));
    OPERATIONS.iter().enumerate().map(|(bit, operation)| u64::from(has(operation)) << bit).sum()
}
