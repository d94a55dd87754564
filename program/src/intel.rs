//! How the Gen driver launches generated code.
//!
//! A thread starts with the hardware's header in `r0`, then [`Kernel::shared`], then [`Kernel::per_thread`]. That is
//! the order of a CURBE with cross-thread data; Gen7 has none, so there the driver repeats the shared part for each
//! thread. Threads run in IEEE mode, and from Gen8 set their own denormal modes.
//!
//! A launch may be split into any boxes of groups of one size, one walker each. Group ids start at zero in each walker.

use serde::{Deserialize, Serialize};

/// The size of a register in bytes.
const REGISTER_BYTES: usize = 32;

/// The most work-items in a group. At the narrowest width they fit the smallest subslice of any chip.
pub const MAX_GROUP_SIZE: u32 = 256;

/// The size of a sub-group, unless the kernel requires another.
pub const SUB_GROUP_SIZE: u32 = 16;

/// A kernel compiled for Gen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    /// Position-independent instructions, with the entry point first. The driver pads them for the prefetcher.
    #[serde(with = "serde_bytes")]
    pub code: Vec<u8>,
    /// The lanes of a thread: 8, 16 or 32.
    pub lanes: u32,
    /// What all threads of a walker receive, a dword each, padded to whole registers.
    pub shared: Vec<Word>,
    /// What differs between the threads of a group. Each item is padded to whole registers.
    pub per_thread: Vec<ThreadItem>,
    /// The binding table.
    pub surfaces: Vec<Surface>,
    /// The sampler states.
    pub samplers: Vec<Sampler>,
    /// The contents of [`Memory::Constants`].
    #[serde(with = "serde_bytes")]
    pub constants: Vec<u8>,
    /// The bytes of scratch space that a thread needs for spills.
    pub scratch_size: u32,
    /// The bytes of [`Memory::Private`] that a thread needs.
    pub private_size: u32,
    /// It needs a hardware barrier.
    pub has_barrier: bool,
    /// It uses addresses that no surface stands for, so all memory that it could reach must be resident. These are
    /// 64-bit addresses from Gen8. Before, they are stateless offsets from a general state base of zero.
    pub stateless: bool,
}

/// A buffer that a kernel reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Memory {
    /// What the global or constant pointer parameter of this index points to.
    ///
    /// Its surface starts at the pointer. A pointer that is not a multiple of 4, or that has memory before it which
    /// the kernel may reach, needs a [`crate::Facts::huge`] variant, which has no such surfaces.
    Argument(u32),
    /// The program's variables.
    ProgramData,
    /// The print buffer.
    PrintBuffer,
    /// A copy of [`Kernel::constants`].
    Constants,
    /// [`Kernel::private_size`] bytes for each slot of the scratch space. A thread finds its own by the id in `r0.5`.
    Private,
}

/// An entry of the binding table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Surface {
    /// A raw buffer, with its size rounded up to a multiple of 4.
    Buffer(Memory),
    /// The image parameter of this index, as a surface of its own geometry and format. The sampler reads it, and typed
    /// messages write it.
    Image(u32),
    /// The same for a 2D image, with its rows as unsigned dwords.
    RawImage(u32),
}

/// Where the `CLK_` bits of a sampler state come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sampler {
    /// They are these.
    Constant(u32),
    /// From this offset in the argument block.
    Argument(u32),
}

/// Which 32 bits of a 64-bit number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Half {
    /// Bits 0 to 31.
    Low,
    /// Bits 32 to 63.
    High,
}

impl Half {
    /// These bits of a number.
    pub fn of(self, number: u64) -> u32 {
        match self {
            Self::Low => number as u32,
            Self::High => (number >> 32) as u32,
        }
    }
}

/// A dword that all threads of a walker receive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Word {
    /// These bits.
    Constant(u32),
    /// The four bytes at this offset in the argument block, with zeros past its end. Never part of a global pointer.
    Argument(u32),
    /// Half of a buffer's address.
    Address(Memory, Half),
    /// Half of a figure of the [`Range`], along a dimension.
    Range(Figure, u8, Half),
    /// The number of dimensions in use.
    Dimensions,
    /// A property of the image parameter of this index.
    Image(u32, ImageProperty),
}

/// What a kernel can ask about an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageProperty {
    /// The `cl_channel_order`.
    Order,
    /// The `cl_channel_type`.
    DataType,
    /// The width in pixels.
    Width,
    /// The height, or 1.
    Height,
    /// The depth or the number of array layers, or 1.
    Depth,
}

/// A field of a [`Range`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Figure {
    /// [`Range::global_offset`].
    GlobalOffset,
    /// [`Range::global_size`].
    GlobalSize,
    /// [`Range::enqueued_local_size`].
    EnqueuedLocalSize,
    /// The number of groups in the whole launch.
    GroupCount,
    /// [`Range::local_size`].
    LocalSize,
    /// [`Range::first_group`].
    FirstGroup,
}

/// The part of a launch that one walker runs. Unused dimensions have size 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The first global id of the launch.
    pub global_offset: [u64; 3],
    /// The size of the launch.
    pub global_size: [u64; 3],
    /// The local size as enqueued.
    pub enqueued_local_size: [u64; 3],
    /// The size of this walker's groups, which is less at the far edges of a launch.
    pub local_size: [u64; 3],
    /// The id of this walker's first group.
    pub first_group: [u64; 3],
}

impl Range {
    /// One of its figures, along a dimension.
    pub fn figure(&self, figure: Figure, dimension: u8) -> u64 {
        let d = usize::from(dimension);
        match figure {
            Figure::GlobalOffset => self.global_offset[d],
            Figure::GlobalSize => self.global_size[d],
            Figure::EnqueuedLocalSize => self.enqueued_local_size[d],
            Figure::GroupCount => self.global_size[d].div_ceil(self.enqueued_local_size[d]),
            Figure::LocalSize => self.local_size[d],
            Figure::FirstGroup => self.first_group[d],
        }
    }

    fn local_id(&self, linear: u32, dimension: u8) -> u64 {
        let d = usize::from(dimension);
        u64::from(linear) / self.local_size[..d].iter().product::<u64>() % self.local_size[d]
    }
}

/// Data that differs between the threads of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ThreadItem {
    /// A dword for each lane: its local id along a dimension.
    LocalId(u8),
    /// A dword for each lane: the global id that it has along a dimension in the walker's first group.
    FirstGlobalId(u8),
    /// A dword for each lane: its index in the thread.
    Lane,
    /// One dword: the thread's index in its group.
    Thread,
}

impl ThreadItem {
    /// The registers that it fills in a thread of this width.
    pub fn registers(self, lanes: u32) -> u32 {
        if self == Self::Thread { 1 } else { lanes * 4 / REGISTER_BYTES as u32 }
    }
}

impl Kernel {
    /// The registers that [`Kernel::shared`] fills.
    pub fn shared_registers(&self) -> u32 {
        (self.shared.len() * 4).div_ceil(REGISTER_BYTES) as u32
    }

    /// The registers that [`Kernel::per_thread`] fills.
    pub fn per_thread_registers(&self) -> u32 {
        self.per_thread.iter().map(|item| item.registers(self.lanes)).sum()
    }

    /// The threads in each group of a walker.
    pub fn threads(&self, range: &Range) -> u32 {
        self.busy_lanes(range).div_ceil(self.lanes)
    }

    /// The walker's right execution mask: the lanes that run in the last thread of a group.
    pub fn last_thread_mask(&self, range: &Range) -> u32 {
        u32::MAX >> (32 - ((self.busy_lanes(range) - 1) % self.lanes + 1))
    }

    /// The dwords of [`Kernel::per_thread`] for one thread of a group.
    pub fn thread_payload(&self, range: &Range, thread: u32) -> impl Iterator<Item = u32> {
        self.per_thread.iter().flat_map(move |&item| {
            (0..item.registers(self.lanes) * (REGISTER_BYTES / 4) as u32).map(move |lane| {
                let local_id = |dimension| range.local_id(thread * self.lanes + lane, dimension);
                match item {
                    ThreadItem::LocalId(dimension) => local_id(dimension) as u32,
                    ThreadItem::FirstGlobalId(dimension) => {
                        let d = usize::from(dimension);
                        let first = range.global_offset[d] + range.first_group[d] * range.enqueued_local_size[d];
                        (first + local_id(dimension)) as u32
                    }
                    ThreadItem::Lane => lane,
                    ThreadItem::Thread => thread,
                }
            })
        })
    }

    fn busy_lanes(&self, range: &Range) -> u32 {
        range.local_size.iter().product::<u64>() as u32
    }
}
