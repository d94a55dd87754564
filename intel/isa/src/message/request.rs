//! The requests that compute kernels make.

use strum::{Display, EnumIter, FromRepr};

/// An index into the binding table, or one of the special values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Surface(pub u8);

impl Surface {
    /// From Gen8: like [`Surface::STATELESS`], but not coherent with the processor's caches.
    pub const STATELESS_INCOHERENT: Self = Self(253);
    /// The group's shared local memory.
    pub const LOCAL: Self = Self(254);
    /// Addresses are offsets from the general state base, or absolute in 64-bit messages.
    pub const STATELESS: Self = Self(255);
}

/// What the addresses in a payload mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Addressing {
    /// 32-bit offsets into a surface.
    Offsets(Surface),
    /// From Gen8: 64-bit addresses. The surface is one of the two stateless ones.
    A64(Surface),
}

/// Which way data moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Direction {
    /// From memory to the response.
    Read,
    /// From the payload to memory.
    Write,
}

/// The cache that a read goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter)]
pub enum Cache {
    /// The data cache. All writes use it.
    Data,
    /// The read-only constant cache.
    Constant,
}

/// The red, green, blue and alpha channels that a message moves: bit 0 is red. In a buffer they are successive dwords.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channels(pub u8);

impl Channels {
    /// The first 1 to 4 channels.
    pub const fn first(count: u8) -> Self {
        Self((1 << count) - 1)
    }

    /// How many there are.
    pub fn count(self) -> u8 {
        self.0.count_ones() as u8
    }
}

/// Which half of the thread's 16-bit sample mask a typed message of eight lanes uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Slots {
    /// Lanes 0 to 7.
    Low,
    /// Lanes 8 to 15.
    High,
}

/// How much a block message moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, FromRepr)]
#[repr(u8)]
pub enum BlockSize {
    /// 16 bytes, in the low half of the register.
    LowOword = 0,
    /// 16 bytes, in the high half of the register.
    HighOword = 1,
    /// 32 bytes.
    Owords2 = 2,
    /// 64 bytes.
    Owords4 = 3,
    /// 128 bytes.
    Owords8 = 4,
}

impl BlockSize {
    /// The size in bytes.
    pub fn bytes(self) -> usize {
        match self {
            Self::LowOword | Self::HighOword => 16,
            Self::Owords2 => 32,
            Self::Owords4 => 64,
            Self::Owords8 => 128,
        }
    }
}

/// An atomic operation. It returns the old value, but for [`AtomicOp::PreDecrement`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, FromRepr)]
#[strum(serialize_all = "kebab-case")]
#[repr(u8)]
pub enum AtomicOp {
    /// Bitwise and.
    And = 1,
    /// Bitwise or.
    Or = 2,
    /// Bitwise exclusive or.
    Xor = 3,
    /// Stores the operand.
    Exchange = 4,
    /// Adds one.
    Increment = 5,
    /// Subtracts one.
    Decrement = 6,
    /// Adds the operand.
    Add = 7,
    /// Subtracts the operand.
    Subtract = 8,
    /// Subtracts the old value from the operand.
    ReverseSubtract = 9,
    /// The signed maximum.
    SignedMax = 10,
    /// The signed minimum.
    SignedMin = 11,
    /// The unsigned maximum.
    UnsignedMax = 12,
    /// The unsigned minimum.
    UnsignedMin = 13,
    /// Stores the second operand if the old value equals the first.
    CompareExchange = 14,
    /// Subtracts one and returns the new value.
    PreDecrement = 15,
    /// Gen9: the floating-point maximum.
    FloatMax = 17,
    /// Gen9: the floating-point minimum.
    FloatMin = 18,
    /// Gen9: compare and exchange, comparing as floats.
    FloatCompareExchange = 19,
}

impl AtomicOp {
    /// How many operands follow the addresses in the payload.
    pub fn operand_count(self) -> u8 {
        match self {
            Self::Increment | Self::Decrement | Self::PreDecrement => 0,
            Self::CompareExchange | Self::FloatCompareExchange => 2,
            _ => 1,
        }
    }

    /// Whether it works on floats.
    pub fn is_float(self) -> bool {
        matches!(self, Self::FloatMax | Self::FloatMin | Self::FloatCompareExchange)
    }
}

/// What the sampler does, with the parameters that the payload holds, in order. Trailing ones may be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, FromRepr)]
#[strum(serialize_all = "kebab-case")]
#[repr(u8)]
pub enum SamplerOp {
    /// Filters: u, v, r, array index.
    Sample = 0,
    /// Filters at a level of detail: lod, u, v, r, array index.
    SampleLod = 2,
    /// Reads a texel: u, lod, v, r before Gen9; u, v, lod, r on Gen9.
    Load = 7,
    /// Gives the size of the surface: lod.
    Size = 10,
    /// Gen9: filters at level zero: u, v, r, array index.
    SampleLevelZero = 24,
    /// Gen9: reads a texel of level zero: u, v, r.
    LoadLevelZero = 26,
    /// Invalidates the sampler's cache.
    Flush = 31,
}

/// What a message asks. `lanes` is 8 or 16 everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Request {
    /// Moves up to four dwords at each lane's dword-aligned byte address. The data is laid out by channel.
    Untyped {
        /// Read or write.
        direction: Direction,
        /// What the addresses mean.
        addressing: Addressing,
        /// The number of lanes.
        lanes: u8,
        /// The dwords to move.
        channels: Channels,
    },
    /// Moves `count` elements at each lane's address.
    ///
    /// With [`Addressing::Offsets`] these are 1, 2 or 4 bytes at a byte offset, or one dword at an offset in dwords.
    /// With [`Addressing::A64`] they are 1, 2, 4 or 8 bytes, dwords or qwords at a byte address.
    Scattered {
        /// Read or write.
        direction: Direction,
        /// What the addresses mean.
        addressing: Addressing,
        /// The number of lanes.
        lanes: u8,
        /// The size of an element in bytes: 1, 4 or 8.
        element: u8,
        /// The elements that each lane moves.
        count: u8,
        /// The constant cache serves only dword reads at offsets.
        cache: Cache,
    },
    /// Moves consecutive bytes at the one address in the header, whatever the execution mask says.
    Block {
        /// Read or write.
        direction: Direction,
        /// An offset is the header's third dword; a 64-bit address is its first two.
        addressing: Addressing,
        /// How much.
        size: BlockSize,
        /// The address is a multiple of 16, and an offset counts owords. Otherwise this is a read, and the address or
        /// offset is in bytes and a multiple of 4.
        aligned: bool,
        /// The constant cache serves only reads at offsets.
        cache: Cache,
    },
    /// Changes the value at each lane's byte address atomically.
    Atomic {
        /// The operation.
        op: AtomicOp,
        /// What the addresses mean.
        addressing: Addressing,
        /// The number of lanes; 8 with [`Addressing::A64`].
        lanes: u8,
        /// The values have 64 bits. Only with [`Addressing::A64`].
        wide: bool,
        /// There is a response.
        returns: bool,
    },
    /// Moves eight texels, converting their format. The payload is a header, then u, v, r and lod, then any data.
    Typed {
        /// Read or write.
        direction: Direction,
        /// The image.
        surface: Surface,
        /// The lanes.
        slots: Slots,
        /// The channels to move.
        channels: Channels,
    },
    /// Changes eight texels atomically.
    TypedAtomic {
        /// The operation.
        op: AtomicOp,
        /// The image.
        surface: Surface,
        /// The lanes.
        slots: Slots,
        /// There is a response.
        returns: bool,
    },
    /// Moves the rectangle of an image's bytes that the header describes.
    MediaBlock {
        /// Read or write.
        direction: Direction,
        /// The image.
        surface: Surface,
    },
    /// Moves whole registers to or from the thread's scratch space. The header is a copy of `r0`.
    Scratch {
        /// Read or write.
        direction: Direction,
        /// 1, 2 or 4, and from Gen8 also 8.
        registers: u8,
        /// The place in the scratch space, in registers: below 4096.
        offset: u16,
        /// Each channel of the execution mask guards one dword. Otherwise each four guard an oword.
        dword_mask: bool,
    },
    /// Orders the thread's earlier accesses through the data cache before its later ones.
    Fence {
        /// A response of one register arrives once they are visible.
        commit: bool,
        /// From Gen7.5: the caches to flush as well, as bits 8 to 12 of the descriptor give them.
        flush: u8,
    },
    /// Gen7: the same for the render cache, which serves typed messages there.
    TypedFence {
        /// A response of one register arrives once they are visible.
        commit: bool,
    },
    /// A request to the sampler. The response holds four channels, less those that a header masks.
    Sample {
        /// The operation.
        op: SamplerOp,
        /// The image.
        surface: Surface,
        /// The index of the sampler state: below 16.
        sampler: u8,
        /// The number of lanes; 32 for [`SamplerOp::Flush`], and 4 for SIMD4x2, where each half of a register holds
        /// the parameters, or the channels, of one sample.
        lanes: u8,
        /// From Cherryview: the response is in half precision.
        half_response: bool,
    },
    /// Tells the gateway that the thread has reached a barrier. A `wait` on `n0` follows.
    Barrier,
    /// Tells the spawner that the thread ends. The payload is a copy of `r0`.
    EndThread,
}

impl Request {
    /// The surface that it names, if it names one.
    pub fn surface(&self) -> Option<Surface> {
        match *self {
            Self::Typed { surface, .. }
            | Self::TypedAtomic { surface, .. }
            | Self::MediaBlock { surface, .. }
            | Self::Sample { surface, .. } => Some(surface),
            _ => self.addressing().map(|(Addressing::Offsets(surface) | Addressing::A64(surface))| surface),
        }
    }

    /// What its addresses mean, if it accesses a buffer.
    pub fn addressing(&self) -> Option<Addressing> {
        match *self {
            Self::Untyped { addressing, .. }
            | Self::Scattered { addressing, .. }
            | Self::Block { addressing, .. }
            | Self::Atomic { addressing, .. } => Some(addressing),
            _ => None,
        }
    }
}
