//! How the CPU device calls generated code.

use serde::{Deserialize, Serialize};

/// The symbol of the entry point: `extern "C" fn(launch: &Launch, span: &Span, workspace: *mut u8)`.
pub const ENTRY: &str = "cruller_kernel";

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u32 = 4096;

/// The alignment of the workspace and of the argument block.
pub const ALIGNMENT: usize = 128;

/// The bytes that a workspace has besides its local and private memory. Half lie before those and half after, so that
/// whole vectors can be read and written back around any element.
pub const WORKSPACE_SLACK: usize = 512;

/// A kernel compiled for the CPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// A position-independent ELF object that defines [`ENTRY`]. It needs nothing but functions of the C library.
    #[serde(with = "serde_bytes")]
    pub object: Vec<u8>,
    /// What a [`Span`] counts.
    pub unit: Unit,
    /// The work-items that run together, along each dimension.
    pub tile: [u32; 3],
    /// The bytes of workspace that each work-item needs for its private arrays and for values that cross barriers.
    pub item_size: u64,
    /// Other tiles that may be faster than the chosen one, the likeliest first. Only timing them can tell.
    pub rivals: Vec<TileShape>,
}

/// How the work-items that run together are laid over registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TileShape {
    /// The lanes of a vector. With 1, each work-item has scalar registers, and vector ones for its own vectors.
    pub lanes: u32,
    /// The vectors side by side along a row.
    pub parts: usize,
    /// The rows.
    pub rows: usize,
}

/// The pieces that a launch is divided into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    /// Work-groups.
    Groups,
    /// Tiles of the whole range, for a kernel that cannot tell where its groups end. The last may be partial.
    Tiles,
}

impl Kernel {
    /// The number of units in a launch, along each dimension.
    pub fn units(&self, launch: &Launch) -> [u64; 3] {
        match self.unit {
            Unit::Groups => launch.group_count,
            Unit::Tiles => std::array::from_fn(|d| launch.global_size[d].div_ceil(self.tile[d].into())),
        }
    }

    /// The bytes of workspace that follow [`Launch::local_memory_size`].
    pub fn private_workspace(&self, local_size: [u64; 3]) -> u64 {
        let items = |d: usize| match self.unit {
            Unit::Groups => local_size[d].next_multiple_of(self.tile[d].into()),
            Unit::Tiles => self.tile[d].into(),
        };
        self.item_size * items(0) * items(1) * items(2)
    }
}

/// All that is the same for each thread of a launch. Unused dimensions have size 1.
///
/// Each thread also has a workspace of its own: the group's local memory, then [`Kernel::private_workspace`].
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Launch {
    /// The address of the argument block. An image's handle is the address of its [`Image`].
    pub arguments: u64,
    /// The address of the program's variables.
    pub program_data: u64,
    /// The address of the print buffer.
    pub print_buffer: u64,
    /// The bytes of local memory, declared and passed, rounded up to [`ALIGNMENT`].
    pub local_memory_size: u64,
    /// The number of dimensions in use.
    pub dimensions: u64,
    /// The first global id.
    pub global_offset: [u64; 3],
    /// The size of the range.
    pub global_size: [u64; 3],
    /// The local size as enqueued. Groups at the far edges may be smaller.
    pub local_size: [u64; 3],
    /// The number of groups.
    pub group_count: [u64; 3],
}

/// A box of units, not empty, for one call of the entry point.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Span {
    /// The first unit along each dimension.
    pub start: [u64; 3],
    /// One past the last.
    pub end: [u64; 3],
}

/// An image in linear memory, as the software sampler of the builtin library reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Image {
    /// The address of the first pixel.
    pub pixels: u64,
    /// The bytes from one row to the next.
    pub row_pitch: u64,
    /// The bytes from one slice or array layer to the next.
    pub slice_pitch: u64,
    /// The width in pixels.
    pub width: u32,
    /// The height, or 1.
    pub height: u32,
    /// The depth or the number of array layers, or 1.
    pub depth: u32,
    /// The `cl_channel_order`.
    pub order: u32,
    /// The `cl_channel_type`.
    pub data_type: u32,
}
