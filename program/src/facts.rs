//! What the runtime knows about a launch and the source does not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The largest buffer, and the largest global id, of a launch that is not [`Facts::huge`].
///
/// It leaves room below 2³¹, so that a constant displacement can be split from a signed 32-bit offset.
pub const SMALL_LIMIT: u64 = (1 << 31) - (1 << 26);

/// The alignment in bytes that [`ArgumentFact::Buffer::aligned`] promises.
pub const BUFFER_ALIGNMENT: u64 = 64;

/// Promises about every launch of one variant of a kernel. The default is the generic variant.
///
/// All variants of a kernel give the same bits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facts {
    /// A buffer or a global id may exceed [`SMALL_LIMIT`], or an argument may point into memory of unknown extent or
    /// be an image that the device's sampler cannot read.
    pub huge: bool,
    /// The launch tells the bounds of its memory, as [`crate::check`] lays down, and the code is to check them.
    pub checked: bool,
    /// The size of every work-group. Absent for a range with smaller groups at its edges.
    pub local_size: Option<[u32; 3]>,
    /// The size of the range.
    pub global_size: Option<[u64; 3]>,
    /// The global offset is zero.
    pub zero_offset: bool,
    /// What is known of arguments, by their index.
    pub arguments: BTreeMap<u32, ArgumentFact>,
}

/// A promise about one argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ArgumentFact {
    /// An integer with these bits, zero-extended. Only for those in [`crate::Code::shaping_arguments`].
    Integer(u64),
    /// A pointer to global or constant memory.
    Buffer {
        /// Its address is a multiple of [`BUFFER_ALIGNMENT`], and is not null.
        aligned: bool,
        /// Its bytes overlap those of no other argument.
        disjoint: bool,
    },
    /// An image of this format.
    Image {
        /// The `cl_channel_order`.
        order: u32,
        /// The `cl_channel_type`.
        data_type: u32,
    },
    /// A sampler with these `CLK_` bits.
    Sampler(u32),
    /// A pointer to this many bytes of local memory.
    Local(u32),
}

/// How much time the compiler may spend on a variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effort {
    /// A program waits for the code.
    Quick,
    /// The kernel is hot, and other code runs it meanwhile.
    Full,
    /// The same, for one of [`crate::cpu::Kernel::rivals`].
    Rival(crate::cpu::TileShape),
}
