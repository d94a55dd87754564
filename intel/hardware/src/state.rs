//! The structures in the heaps that commands point at.

use cruller_program::Generation::{self, Gen7, Gen8, Gen9, Gen75};

use crate::layout::{ABSENT, address, bit, bits, count};
use crate::{SurfaceFormat, Tiling};

field_values! {
    /// How floating-point results are rounded.
    Rounding {
        /// To nearest, ties to even.
        NearestEven = 0,
        /// Towards positive infinity.
        Up = 1,
        /// Towards negative infinity.
        Down = 2,
        /// Towards zero.
        Zero = 3,
    }

    /// The shape of a surface.
    SurfaceType {
        /// A row of texels.
        OneD = 0,
        /// A plane of texels.
        TwoD = 1,
        /// A volume of texels.
        ThreeD = 2,
        /// A run of elements, or of bytes if the format is raw.
        Buffer = 4,
        /// Reads give zero and writes are dropped.
        Null = 7,
    }

    /// Where a channel that a kernel reads comes from.
    ChannelSelect {
        /// It is zero.
        Zero = 0,
        /// It is one.
        One = 1,
        /// The surface's red.
        Red = 4,
        /// The surface's green.
        Green = 5,
        /// The surface's blue.
        Blue = 6,
        /// The surface's alpha.
        Alpha = 7,
    }

    /// How texels are blended.
    Filter {
        /// They are not.
        Nearest = 0,
        /// By their distance.
        Linear = 1,
    }

    /// What a coordinate outside the surface means.
    AddressMode {
        /// The surface repeats.
        Wrap = 0,
        /// The surface repeats, every other time mirrored.
        Mirror = 1,
        /// The nearest edge.
        Clamp = 2,
        /// The border colour.
        Border = 4,
    }
}

structures! {
    /// Says how to run a kernel.
    InterfaceDescriptor [8, 8, 8, 8] {
        /// The kernel's offset from the instruction base.
        kernel: u64 = address(0, 31, 6).since(Gen8, 0, 47, 6),
        /// Threads start by flushing the subnormals of every type, and set `cr0` themselves. Otherwise they start by
        /// flushing only those of single precision.
        kernel_sets_denormals: bool = ABSENT.since(Gen8, 2, 19, 19),
        /// All lanes follow one path.
        single_program_flow: bool = bit(1, 18).since(Gen8, 2, 18, 18),
        /// Floating point has no infinities or NaNs.
        alternate_floats: bool = bit(1, 16).since(Gen8, 2, 16, 16),
        /// The samplers' offset from the dynamic base.
        samplers: u32 = address(2, 31, 5).since(Gen8, 3, 31, 5),
        /// How many fours of samplers to prefetch.
        sampler_prefetch: u32 = bits(2, 4, 2).since(Gen8, 3, 4, 2),
        /// The offset from the surface base of a table of dwords, each such an offset of a [`SurfaceState`].
        binding_table: u32 = address(3, 15, 5).since(Gen8, 4, 15, 5),
        /// How many of its entries to prefetch.
        binding_prefetch: u32 = bits(3, 4, 0).since(Gen8, 4, 4, 0),
        /// How many registers of CURBE data each thread has for itself. In memory they follow the shared ones.
        per_thread_registers: u32 = bits(4, 31, 16).since(Gen8, 5, 31, 16),
        /// Where in the CURBE the data starts, in registers.
        curbe_offset: u32 = bits(4, 15, 0).gone_in(Gen75).since(Gen8, 5, 15, 0),
        /// The rounding mode that threads start with.
        rounding: Rounding = bits(5, 23, 22).since(Gen8, 6, 23, 22),
        /// The group has a barrier.
        barrier: bool = bit(5, 21).since(Gen8, 6, 21, 21),
        /// The group's local memory, as [`local_memory_code`] gives it.
        local_memory_code: u32 = bits(5, 20, 16).since(Gen8, 6, 20, 16),
        /// The number of threads in a group.
        threads: u32 = bits(5, 7, 0).since(Gen8, 6, 9, 0),
        /// How many registers of CURBE data all threads share. After r0 a thread finds these and then its own, but the
        /// other way round if the data is a walker's indirect data.
        cross_thread_registers: u32 = ABSENT.since(Gen75, 6, 7, 0).since(Gen8, 7, 7, 0),
    }

    /// Describes a buffer or an image. It is aligned to its own size.
    SurfaceState [8, 8, 16, 16] {
        /// The shape.
        kind: SurfaceType = bits(0, 31, 29),
        /// `depth` counts the images of an array.
        array: bool = bit(0, 28),
        /// The texels' format.
        format: SurfaceFormat = bits(0, 26, 18).since(Gen9, 0, 27, 18),
        /// Slices start at multiples of `2 << this` rows. From Gen8 on, zero is reserved.
        vertical_alignment: u32 = bits(0, 17, 16),
        /// The alignment of mip levels within a row. From Gen8 on, zero is reserved.
        horizontal_alignment: u32 = bit(0, 15).since(Gen8, 0, 15, 14),
        /// The order of the bytes in memory.
        tiling: Tiling = bits(0, 14, 13).since(Gen8, 0, 13, 12),
        /// The images of an array leave no room for mip levels.
        compact_array: bool = bit(0, 10).gone_in(Gen8),
        /// Where the surface is.
        address: u64 = address(1, 31, 0).since(Gen8, 8, 47, 0),
        /// How it is cached.
        mocs: u32 = bits(5, 19, 16).since(Gen8, 1, 30, 24),
        /// The distance between slices, in fours of rows (of texels, for one dimension on Gen9).
        slice_pitch: u32 = ABSENT.since(Gen8, 1, 14, 0),
        /// The height in texels.
        height: u32 = count(2, 29, 16),
        /// The width in texels.
        width: u32 = count(2, 13, 0),
        /// The number of slices.
        depth: u32 = count(3, 31, 21),
        /// The distance in bytes between rows, or between a buffer's elements.
        pitch: u32 = count(3, 17, 0),
        /// The first slice that the kernel sees.
        first_slice: u32 = bits(4, 28, 18),
        /// How many slices typed writes may reach.
        view_extent: u32 = count(4, 17, 7),
        /// The surface is kept coherent with the processor's caches.
        coherent: bool = ABSENT.since(Gen8, 5, 14, 14),
        /// The source of red.
        red: ChannelSelect = ABSENT.since(Gen75, 7, 27, 25),
        /// The source of green.
        green: ChannelSelect = ABSENT.since(Gen75, 7, 24, 22),
        /// The source of blue.
        blue: ChannelSelect = ABSENT.since(Gen75, 7, 21, 19),
        /// The source of alpha.
        alpha: ChannelSelect = ABSENT.since(Gen75, 7, 18, 16),
    }

    /// Says how to sample an image.
    SamplerState [4, 4, 4, 4] {
        /// Samples are zero.
        disabled: bool = bit(0, 31),
        /// The filter when the image is magnified, as it always is at level zero.
        magnify: Filter = bits(0, 19, 17),
        /// The filter when the image is reduced.
        minify: Filter = bits(0, 16, 14),
        /// The offset from the dynamic base of the border colour, four floats.
        border: u32 = address(2, 31, 5).since(Gen8, 2, 23, 6),
        /// Six bits, for each dimension and filter, that round a coordinate to fixed point and do not truncate it.
        address_rounding: u32 = bits(3, 18, 13),
        /// Coordinates count texels.
        unnormalized: bool = bit(3, 10),
        /// The mode of x.
        address_x: AddressMode = bits(3, 8, 6),
        /// The mode of y.
        address_y: AddressMode = bits(3, 5, 3),
        /// The mode of z.
        address_z: AddressMode = bits(3, 2, 0),
    }
}

impl SurfaceState {
    /// A surface of one texel with its channels in their own places, from which to build others.
    pub fn new(kind: SurfaceType, format: SurfaceFormat, address: u64) -> Self {
        Self {
            kind,
            format,
            address,
            vertical_alignment: 1,
            horizontal_alignment: 1,
            width: 1,
            height: 1,
            depth: 1,
            pitch: format.texel_bytes(),
            view_extent: 1,
            red: ChannelSelect::Red,
            green: ChannelSelect::Green,
            blue: ChannelSelect::Blue,
            alpha: ChannelSelect::Alpha,
            ..Self::default()
        }
    }

    /// A buffer of at least one element. A raw buffer's elements are bytes, and their number a multiple of four.
    pub fn buffer(format: SurfaceFormat, address: u64, elements: u64) -> Self {
        // The last element's index is spread over the three sizes.
        let last = elements - 1;
        Self {
            width: (last & 0x7f) as u32 + 1,
            height: (last >> 7 & 0x3fff) as u32 + 1,
            depth: (last >> 21) as u32 + 1,
            ..Self::new(SurfaceType::Buffer, format, address)
        }
    }

    /// How many elements a buffer has.
    pub fn elements(&self) -> u64 {
        (u64::from(self.depth - 1) << 21 | u64::from(self.height - 1) << 7 | u64::from((self.width - 1) & 0x7f)) + 1
    }
}

/// The bytes of local memory that a code stands for, unless it is reserved.
pub fn local_memory_bytes(generation: Generation, code: u32) -> Option<u32> {
    match (generation, code) {
        (_, 0) => Some(0),
        (Gen9, 1..=7) => Some(512 << code),
        (Gen7 | Gen75 | Gen8, 1 | 2 | 4 | 8 | 16) => Some(4096 * code),
        _ => None,
    }
}

/// The code for the least local memory that holds `bytes`, if a group can have that much.
pub fn local_memory_code(generation: Generation, bytes: u32) -> Option<u32> {
    (0..=16).find(|&code| local_memory_bytes(generation, code).is_some_and(|size| size >= bytes))
}

/// The bytes of each thread's scratch space that a code stands for, unless it is reserved.
pub fn scratch_bytes(generation: Generation, code: u32) -> Option<u32> {
    match (generation, code) {
        (Gen7, 0..=11) => Some(1024 * (code + 1)),
        (Gen75, 0..=10) => Some(2048 << code),
        (Gen8 | Gen9, 0..=11) => Some(1024 << code),
        _ => None,
    }
}

/// The code for the least scratch space that holds `bytes`, if a thread can have that much.
pub fn scratch_code(generation: Generation, bytes: u32) -> Option<u32> {
    (0..=11).find(|&code| scratch_bytes(generation, code).is_some_and(|size| size >= bytes))
}
