//! A device's description.

use cruller_program::{ImageKind, Target};

use crate::image::{ChannelOrder, ImageFormat};

/// What a device is and what it can do. Its language features and sub-group sizes follow from its [`Target`].
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// The hardware's own name.
    pub name: String,
    /// Its maker.
    pub vendor: String,
    /// Its maker's PCI id.
    pub vendor_id: u32,
    /// What sort of processor it is.
    pub kind: DeviceKind,
    /// What its kernels are compiled for.
    pub target: Target,
    /// The number of threads, execution units or multiprocessors.
    pub compute_units: u32,
    /// Whether [`super::Device::part`] works.
    pub divisible: bool,
    /// The highest clock frequency in MHz.
    pub clock_mhz: u32,
    /// The resolution of its timestamps in nanoseconds.
    pub timer_resolution: usize,
    /// The bytes of global memory.
    pub memory_size: u64,
    /// The bytes of the largest allocation.
    pub max_allocation: u64,
    /// The bytes of the last cache before global memory.
    pub cache_size: u64,
    /// The bytes of a cache line.
    pub cache_line: u32,
    /// Whether global memory is the host's memory.
    pub unified_memory: bool,
    /// Whether [`super::Device::import`] and [`super::Memory::export`] work.
    pub shares_dma_bufs: bool,
    /// The bytes of local memory that a group may use.
    pub local_memory_size: u32,
    /// The most work-items in a group.
    pub max_group_size: u32,
    /// How far it shares the host's addresses.
    pub svm: Svm,
    /// Its images, if it has any.
    pub images: Option<ImageSupport>,
    /// Present for one of NVIDIA's GPUs.
    pub nvidia: Option<NvidiaInfo>,
}

/// What `cl_nv_device_attribute_query` tells.
#[derive(Clone, Debug)]
pub struct NvidiaInfo {
    /// The major and minor numbers of the compute capability.
    pub capability: [u32; 2],
    /// The 32-bit registers that a group may use.
    pub registers_per_block: u32,
    /// The number of copies that can run beside kernels.
    pub copy_engines: u32,
    /// A watchdog ends long kernels.
    pub has_timeout: bool,
    /// The GPU has no memory of its own.
    pub is_integrated: bool,
    /// Its PCI domain.
    pub pci_domain: u32,
    /// Its bus in that domain.
    pub pci_bus: u32,
    /// Its number on that bus.
    pub pci_device: u32,
}

/// The sorts of processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceKind {
    /// The host's own. Its streams finish each operation as it is submitted.
    Cpu,
    /// A graphics processor.
    Gpu,
}

/// Levels of shared virtual memory. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Svm {
    /// None.
    None,
    /// Allocations that the host maps before it uses them.
    Coarse,
    /// Allocations that the host may use at any time, but not with atomics.
    Fine,
    /// Any memory of the process at any time, with atomics.
    System,
}

/// A device's limits on images. Sizes are in pixels.
#[derive(Clone, Debug)]
pub struct ImageSupport {
    /// The greatest width and height of a 1D or 2D image.
    pub max_size_2d: usize,
    /// The greatest width, height and depth of a 3D image.
    pub max_size_3d: usize,
    /// The most layers in an array.
    pub max_layers: usize,
    /// The greatest width of a 1D image over a buffer.
    pub max_buffer_size: usize,
    /// What the row pitch and the start of a 2D image over a buffer must be multiples of.
    pub pitch_alignment: u32,
    /// The formats that kernels can read.
    pub readable: Vec<ImageFormat>,
    /// The formats that kernels can write.
    pub writable: Vec<ImageFormat>,
    /// The formats that one kernel can both read and write.
    pub read_write: Vec<ImageFormat>,
}

impl ImageSupport {
    /// Whether an image may have a size, which is given as in [`crate::image::ImageLayout`].
    pub fn fits(&self, kind: ImageKind, size: [usize; 3]) -> bool {
        let largest = match kind {
            ImageKind::Buffer => [self.max_buffer_size, 1, 1],
            ImageKind::Volume => [self.max_size_3d; 3],
            _ => [self.max_size_2d, self.max_size_2d, self.max_layers],
        };
        (0..3).all(|d| size[d] <= largest[d])
    }

    /// What the builtin library's software sampler can do.
    pub fn software() -> Self {
        use ChannelOrder::{Rgbx, Rgx, Rx, Srgb, Srgbx};
        let readable: Vec<_> =
            ImageFormat::all().filter(|format| !matches!(format.order, Rx | Rgx | Rgbx | Srgb | Srgbx)).collect();
        let writable: Vec<_> = readable.iter().copied().filter(|format| !format.order.is_srgb()).collect();
        Self {
            max_size_2d: 16384,
            max_size_3d: 2048,
            max_layers: 2048,
            max_buffer_size: 1 << 27,
            pitch_alignment: 1,
            readable,
            read_write: writable.clone(),
            writable,
        }
    }
}
