//! The driver for Intel's Gen7 to Gen9 GPUs. It speaks only the ioctls of Linux's i915.
//!
//! A launch is cut into `slices` that the kernel's hang check lets finish. `dispatch` writes the state of each slice
//! into a `batch`, and `pipeline` the commands that run it. The `stream` hands batches to the kernel, and a
//! `submission` is one that it has accepted. Copies and fills run on the host, which shares the GPU's memory.

mod batch;
mod device;
mod dispatch;
mod gpu;
mod image;
mod kernel;
mod l3;
mod memory;
mod node;
mod object;
mod pipeline;
mod sampler;
mod slices;
mod stream;
mod submission;

use cruller_runtime::device::Found;

/// What each render node gives.
pub fn devices() -> Vec<Found> {
    let open = |node: Result<_, _>| Ok(Box::new(device::GenDevice::new(gpu::Gpu::new(node?)?)) as _);
    let found: Vec<_> = node::Node::all().map(open).collect();
    if found.is_empty() {
        vec![Err("there is no /dev/dri/renderD*, so Linux's i915 has found no GPU".into())]
    } else {
        found
    }
}
