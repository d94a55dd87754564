//! What a pixel holds.

use opencl_sys as cl;
use strum::{EnumIter, FromRepr, IntoEnumIterator};

/// The format of a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    /// Its channels.
    pub order: ChannelOrder,
    /// What each channel is.
    pub data_type: ChannelType,
}

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $code:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, FromRepr)]
        #[repr(u32)]
        pub enum $name {
            $(#[doc = concat!("`", stringify!($code), "`.")] $variant = cl::$code,)*
        }
    };
}

numbered! {
    /// A `cl_channel_order`.
    ChannelOrder {
        R = CL_R,
        A = CL_A,
        Rg = CL_RG,
        Ra = CL_RA,
        Rgb = CL_RGB,
        Rgba = CL_RGBA,
        Bgra = CL_BGRA,
        Argb = CL_ARGB,
        Abgr = CL_ABGR,
        Intensity = CL_INTENSITY,
        Luminance = CL_LUMINANCE,
        Rx = CL_Rx,
        Rgx = CL_RGx,
        Rgbx = CL_RGBx,
        Depth = CL_DEPTH,
        Srgb = CL_sRGB,
        Srgbx = CL_sRGBx,
        Srgba = CL_sRGBA,
        Sbgra = CL_sBGRA,
    }
}

numbered! {
    /// A `cl_channel_type`.
    ChannelType {
        Snorm8 = CL_SNORM_INT8,
        Snorm16 = CL_SNORM_INT16,
        Unorm8 = CL_UNORM_INT8,
        Unorm16 = CL_UNORM_INT16,
        Unorm565 = CL_UNORM_SHORT_565,
        Unorm555 = CL_UNORM_SHORT_555,
        Unorm101010 = CL_UNORM_INT_101010,
        Unorm1010102 = CL_UNORM_INT_101010_2,
        Signed8 = CL_SIGNED_INT8,
        Signed16 = CL_SIGNED_INT16,
        Signed32 = CL_SIGNED_INT32,
        Unsigned8 = CL_UNSIGNED_INT8,
        Unsigned16 = CL_UNSIGNED_INT16,
        Unsigned32 = CL_UNSIGNED_INT32,
        Half = CL_HALF_FLOAT,
        Float = CL_FLOAT,
    }
}

impl ChannelOrder {
    /// For each channel in memory order, the component of a colour that it holds. Padding holds the fourth.
    pub fn components(self) -> &'static [usize] {
        match self {
            Self::R | Self::Intensity | Self::Luminance | Self::Depth => &[0],
            Self::A => &[3],
            Self::Rg => &[0, 1],
            Self::Ra | Self::Rx => &[0, 3],
            Self::Rgb | Self::Srgb => &[0, 1, 2],
            Self::Rgx => &[0, 1, 3],
            Self::Rgba | Self::Rgbx | Self::Srgba | Self::Srgbx => &[0, 1, 2, 3],
            Self::Bgra | Self::Sbgra => &[2, 1, 0, 3],
            Self::Argb => &[3, 0, 1, 2],
            Self::Abgr => &[3, 2, 1, 0],
        }
    }

    /// Whether its colours are on the sRGB curve.
    pub fn is_srgb(self) -> bool {
        matches!(self, Self::Srgb | Self::Srgbx | Self::Srgba | Self::Sbgra)
    }
}

impl ChannelType {
    /// The bytes of a channel, or of the whole pixel if the type is packed.
    pub fn size(self) -> usize {
        match self {
            Self::Snorm8 | Self::Unorm8 | Self::Signed8 | Self::Unsigned8 => 1,
            Self::Snorm16 | Self::Unorm16 | Self::Signed16 | Self::Unsigned16 | Self::Half => 2,
            Self::Unorm565 | Self::Unorm555 => 2,
            Self::Unorm101010 | Self::Unorm1010102 | Self::Signed32 | Self::Unsigned32 | Self::Float => 4,
        }
    }

    /// For a type that packs all channels into one word, the bits of each from the highest down.
    pub fn packing(self) -> Option<&'static [u32]> {
        match self {
            Self::Unorm565 => Some(&[5, 6, 5]),
            Self::Unorm555 => Some(&[5, 5, 5]),
            Self::Unorm101010 => Some(&[10, 10, 10]),
            Self::Unorm1010102 => Some(&[10, 10, 10, 2]),
            _ => None,
        }
    }
}

impl ImageFormat {
    /// The format with these OpenCL numbers, if the specification allows it.
    pub fn new(order: u32, data_type: u32) -> Option<Self> {
        let format = Self { order: ChannelOrder::from_repr(order)?, data_type: ChannelType::from_repr(data_type)? };
        format.is_valid().then_some(format)
    }

    /// Every format that the specification allows.
    pub fn all() -> impl Iterator<Item = Self> {
        ChannelOrder::iter()
            .flat_map(|order| ChannelType::iter().map(move |data_type| Self { order, data_type }))
            .filter(|format| format.is_valid())
    }

    /// The bytes of a pixel.
    pub fn pixel_size(self) -> usize {
        let words = if self.data_type.packing().is_some() { 1 } else { self.order.components().len() };
        words * self.data_type.size()
    }

    fn is_valid(self) -> bool {
        use {ChannelOrder as O, ChannelType as T};
        let packed_channels = self.data_type.packing().map(<[u32]>::len);
        match self.order {
            O::Rgb | O::Rgbx => packed_channels == Some(3),
            O::Rgba => packed_channels != Some(3),
            O::Intensity | O::Luminance => {
                matches!(self.data_type, T::Unorm8 | T::Unorm16 | T::Snorm8 | T::Snorm16 | T::Half | T::Float)
            }
            O::Depth => matches!(self.data_type, T::Unorm16 | T::Float),
            O::Srgb | O::Srgbx | O::Srgba | O::Sbgra => self.data_type == T::Unorm8,
            O::Bgra | O::Argb | O::Abgr => self.data_type.size() == 1,
            O::R | O::A | O::Rg | O::Ra | O::Rx | O::Rgx => packed_channels.is_none(),
        }
    }
}
