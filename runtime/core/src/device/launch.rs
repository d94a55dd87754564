//! One run of a kernel, as a driver sees it.

use std::ops::Range;
use std::sync::Arc;

use cruller_program::cpu;

use super::{Executable, Memory};
use crate::image::ImageLayout;

/// One run of a kernel.
pub struct Launch<'a> {
    /// The variant to run.
    pub executable: &'a dyn Executable,
    /// The work-items. There is at least one.
    pub range: NdRange,
    /// The argument block, complete but for the handles of images, which are zero.
    pub arguments: &'a [u8],
    /// All memory that the kernel may reach, apart from `program_data` and `print_buffer`.
    pub bindings: &'a [Binding<'a>],
    /// The bytes of local memory for each group, declared and passed.
    pub local_memory_size: u32,
    /// The program's variables.
    pub program_data: Option<&'a Arc<dyn Memory>>,
    /// Where `printf` writes.
    pub print_buffer: Option<&'a Arc<dyn Memory>>,
    /// The application wants to know when it started and ended.
    pub timed: bool,
    /// Present while a faster variant for this launch is being compiled, and gives it once it is ready. It takes the
    /// same arguments, so a driver may switch to it between groups.
    pub successor: Option<&'a dyn Fn() -> Option<Arc<dyn Executable>>>,
}

/// Memory that a kernel may reach.
pub struct Binding<'a> {
    /// The index of the parameter that names it. Shared virtual memory that is reached through pointers has none.
    pub parameter: Option<usize>,
    /// The whole allocation.
    pub memory: &'a Arc<dyn Memory>,
    /// The part of it that the argument stands for.
    pub bytes: Range<usize>,
    /// The image in those bytes, for an image parameter.
    pub image: Option<&'a ImageLayout>,
    /// The kernel may write it.
    pub writable: bool,
}

impl Binding<'_> {
    /// The image as the software sampler reads it.
    pub fn software_image(&self) -> Option<cpu::Image> {
        self.image.map(|layout| cpu::Image {
            pixels: self.memory.address() + self.bytes.start as u64,
            row_pitch: layout.pitches.row as u64,
            slice_pitch: layout.pitches.slice as u64,
            width: layout.size[0] as u32,
            height: layout.size[1] as u32,
            depth: layout.size[2] as u32,
            order: layout.format.order as u32,
            data_type: layout.format.data_type as u32,
        })
    }
}

/// The work-items of a launch. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    /// The number of dimensions in use.
    pub dimensions: u32,
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items.
    pub global_size: [u64; 3],
    /// The size of a group. Where it does not divide the global size, the last group is smaller.
    pub local_size: [u32; 3],
}

impl NdRange {
    /// The number of groups along each dimension.
    pub fn group_count(&self) -> [u64; 3] {
        std::array::from_fn(|d| self.global_size[d].div_ceil(self.local_size[d].into()))
    }

    /// The number of work-items in all.
    pub fn items(&self) -> u64 {
        self.global_size.iter().product()
    }

    /// Whether all groups have the same size.
    pub fn is_uniform(&self) -> bool {
        (0..3).all(|d| self.global_size[d].is_multiple_of(self.local_size[d].into()))
    }
}
