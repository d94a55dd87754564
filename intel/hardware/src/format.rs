//! The formats of texels.

use strum::IntoEnumIterator;

/// Which channels a texel has, in the order of their addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelOrder {
    /// Red.
    R,
    /// Alpha.
    A,
    /// Red and green.
    Rg,
    /// Red, green, blue and alpha.
    Rgba,
    /// Blue, green, red and alpha.
    Bgra,
    /// One value for red, green and blue.
    Luminance,
    /// One value for all four.
    Intensity,
}

impl ChannelOrder {
    /// How many channels are stored.
    pub fn channels(self) -> u32 {
        match self {
            Self::R | Self::A | Self::Luminance | Self::Intensity => 1,
            Self::Rg => 2,
            Self::Rgba | Self::Bgra => 4,
        }
    }
}

/// What a channel's bits mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    /// A fraction from 0 to 1.
    Unorm,
    /// The same, with the colours on the sRGB curve.
    Srgb,
    /// A fraction from -1 to 1.
    Snorm,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// An IEEE 754 number.
    Float,
}

macro_rules! formats {
    ($($name:ident = $code:literal: $order:ident $bits:literal $type:ident,)*) => {
        field_values! {
            /// The format of a surface. `Raw` is that of a buffer of bytes.
            SurfaceFormat {
                $(
                    #[doc = concat!(stringify!($order), ", ", $bits, "-bit ", stringify!($type), ".")]
                    $name = $code,
                )*
            }
        }

        impl SurfaceFormat {
            /// The channels, the bits of each, and their meaning.
            pub fn layout(self) -> (ChannelOrder, u32, ChannelType) {
                match self {
                    $(Self::$name => (ChannelOrder::$order, $bits, ChannelType::$type),)*
                }
            }
        }
    };
}

formats! {
    Raw = 0x1ff: R 8 Uint,
    Rgba32Float = 0x000: Rgba 32 Float,
    Rgba32Sint = 0x001: Rgba 32 Sint,
    Rgba32Uint = 0x002: Rgba 32 Uint,
    Rgba16Unorm = 0x080: Rgba 16 Unorm,
    Rgba16Snorm = 0x081: Rgba 16 Snorm,
    Rgba16Sint = 0x082: Rgba 16 Sint,
    Rgba16Uint = 0x083: Rgba 16 Uint,
    Rgba16Float = 0x084: Rgba 16 Float,
    Rg32Float = 0x085: Rg 32 Float,
    Rg32Sint = 0x086: Rg 32 Sint,
    Rg32Uint = 0x087: Rg 32 Uint,
    Bgra8Unorm = 0x0c0: Bgra 8 Unorm,
    Bgra8Srgb = 0x0c1: Bgra 8 Srgb,
    Rgba8Unorm = 0x0c7: Rgba 8 Unorm,
    Rgba8Srgb = 0x0c8: Rgba 8 Srgb,
    Rgba8Snorm = 0x0c9: Rgba 8 Snorm,
    Rgba8Sint = 0x0ca: Rgba 8 Sint,
    Rgba8Uint = 0x0cb: Rgba 8 Uint,
    Rg16Unorm = 0x0cc: Rg 16 Unorm,
    Rg16Snorm = 0x0cd: Rg 16 Snorm,
    Rg16Sint = 0x0ce: Rg 16 Sint,
    Rg16Uint = 0x0cf: Rg 16 Uint,
    Rg16Float = 0x0d0: Rg 16 Float,
    R32Sint = 0x0d6: R 32 Sint,
    R32Uint = 0x0d7: R 32 Uint,
    R32Float = 0x0d8: R 32 Float,
    Intensity32Float = 0x0e3: Intensity 32 Float,
    Luminance32Float = 0x0e4: Luminance 32 Float,
    A32Float = 0x0e5: A 32 Float,
    Rg8Unorm = 0x106: Rg 8 Unorm,
    Rg8Snorm = 0x107: Rg 8 Snorm,
    Rg8Sint = 0x108: Rg 8 Sint,
    Rg8Uint = 0x109: Rg 8 Uint,
    R16Unorm = 0x10a: R 16 Unorm,
    R16Snorm = 0x10b: R 16 Snorm,
    R16Sint = 0x10c: R 16 Sint,
    R16Uint = 0x10d: R 16 Uint,
    R16Float = 0x10e: R 16 Float,
    Intensity16Unorm = 0x111: Intensity 16 Unorm,
    Luminance16Unorm = 0x112: Luminance 16 Unorm,
    A16Unorm = 0x113: A 16 Unorm,
    Intensity16Float = 0x115: Intensity 16 Float,
    Luminance16Float = 0x116: Luminance 16 Float,
    A16Float = 0x117: A 16 Float,
    R8Unorm = 0x140: R 8 Unorm,
    R8Snorm = 0x141: R 8 Snorm,
    R8Sint = 0x142: R 8 Sint,
    R8Uint = 0x143: R 8 Uint,
    A8Unorm = 0x144: A 8 Unorm,
    Intensity8Unorm = 0x145: Intensity 8 Unorm,
    Luminance8Unorm = 0x146: Luminance 8 Unorm,
}

impl SurfaceFormat {
    /// The format of an image with this layout, if there is one.
    pub fn find(order: ChannelOrder, bits: u32, channel: ChannelType) -> Option<Self> {
        Self::iter().find(|&format| format != Self::Raw && format.layout() == (order, bits, channel))
    }

    /// The size of a texel.
    pub fn texel_bytes(self) -> u32 {
        let (order, bits, _) = self.layout();
        order.channels() * bits / 8
    }
}
