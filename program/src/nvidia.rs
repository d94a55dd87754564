//! How the NVIDIA device starts generated code.
//!
//! An entry point has two parameters: a [`Launch`], and the argument block unless that is empty. An image's handle is
//! the address of its [`Image`] in device memory. All local memory is CUDA's dynamic shared memory.

use serde::{Deserialize, Serialize};

/// The work-items in a warp, which is a sub-group.
pub const WARP_SIZE: u32 = 32;

/// The most work-items in a group.
pub const MAX_GROUP_SIZE: u32 = 1024;

/// The most along z.
pub const MAX_GROUP_DEPTH: u32 = 64;

/// The bytes of shared memory that a block gets on every architecture.
pub const LOCAL_MEMORY_SIZE: u32 = 48 << 10;

/// A kernel compiled for an NVIDIA GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// The name of the entry point in each module.
    pub symbol: String,
    /// Code in which a block is one work-group.
    pub plain: Entry,
    /// Other code. All entries give the same bits, and the driver times them to choose one.
    pub others: Vec<Entry>,
    /// The value of `-cl-nv-opt-level`.
    pub level: Option<u32>,
}

/// What a program's options ask of NVIDIA's assembler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AssemblerOptions {
    /// `-cl-nv-maxrregcount`.
    pub max_registers: Option<u32>,
    /// `-cl-nv-opt-level`.
    pub level: Option<u32>,
}

/// The bits of a sampler that tell its texture from the others: all but that for the nearest pixel.
pub const SAMPLER_MASK: u32 = 0x2f;

/// An image as a kernel finds it.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Image {
    /// What the software sampler and the queries read.
    pub software: crate::cpu::Image,
    /// Whether the texture units read it. Code that is not [`crate::Facts::huge`] takes it that they read each 2D image
    /// that is `read_only`.
    pub is_texture: u64,
    /// If so, CUDA's texture object for each sampler, by its bits under [`SAMPLER_MASK`].
    pub textures: [u64; SAMPLER_MASK as usize + 1],
}

/// One way to run a kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// A module of PTX.
    pub ptx: String,
    /// The range to run in place of the launch's.
    pub range: Option<Range>,
    /// The groups of the range that one block runs, along each dimension. A block has a thread for each item of one
    /// group. Groups that fill no such box are left to the first entry for the same range, whose box is one group.
    pub groups: [u32; 3],
    /// The shared memory that a block needs.
    pub shared_size: SharedSize,
}

/// A range without an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    /// Its size.
    pub global_size: [u64; 3],
    /// The size of each of its groups.
    pub local_size: [u32; 3],
}

/// A number of bytes of shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SharedSize {
    /// So many.
    Exactly(u32),
    /// So many more than the launch's local memory, declared and passed.
    Extra(u32),
}

/// All that CUDA does not tell a thread. Unused dimensions have size 1.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Launch {
    /// The address of the program's variables.
    pub program_data: u64,
    /// The address of the print buffer.
    pub print_buffer: u64,
    /// The first global id.
    pub global_offset: [u64; 3],
    /// The size of the range.
    pub global_size: [u64; 3],
    /// The number of groups in the range.
    pub group_count: [u64; 3],
    /// What to add to a block's index. A range takes several grids if it is very large or has ragged edges.
    pub first_block: [u64; 3],
    /// The local size as enqueued. Blocks at the far edges may be smaller.
    pub local_size: [u32; 3],
    /// The number of dimensions in use.
    pub dimensions: u32,
}
