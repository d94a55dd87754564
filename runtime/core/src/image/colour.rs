//! Turning the colour of a fill into a pixel, as `write_image` would.

use half::f16;

use super::{ChannelType, ImageFormat};

impl ImageFormat {
    /// The bytes of a pixel. `colour` holds the bits of four floats, or of four integers for an integer format.
    pub fn pack(self, colour: [u32; 4]) -> Vec<u8> {
        if let Some(widths) = self.data_type.packing() {
            let append = |word: u32, (&width, bits)| word << width | unorm(f32::from_bits(bits), width);
            return widths.iter().zip(colour).fold(0, append).to_le_bytes()[..self.data_type.size()].to_vec();
        }
        let channel = |&component: &usize| {
            let mut bits = colour[component];
            if self.order.is_srgb() && component < 3 {
                bits = to_srgb(f32::from_bits(bits)).to_bits();
            }
            convert(self.data_type, bits).to_le_bytes().into_iter().take(self.data_type.size())
        };
        self.order.components().iter().flat_map(channel).collect()
    }
}

fn convert(data_type: ChannelType, bits: u32) -> u32 {
    let width = 8 * data_type.size() as u32;
    let signed_max = i32::MAX >> (32 - width);
    let float = f32::from_bits(bits);
    match data_type {
        ChannelType::Float => bits,
        ChannelType::Half => f16::from_f32(float).to_bits().into(),
        ChannelType::Snorm8 | ChannelType::Snorm16 => {
            ((float * signed_max as f32).round_ties_even() as i32).clamp(-signed_max - 1, signed_max) as u32
        }
        ChannelType::Signed8 | ChannelType::Signed16 | ChannelType::Signed32 => {
            (bits as i32).clamp(-signed_max - 1, signed_max) as u32
        }
        ChannelType::Unsigned8 | ChannelType::Unsigned16 | ChannelType::Unsigned32 => {
            bits.min(u32::MAX >> (32 - width))
        }
        _ => unorm(float, width),
    }
}

fn unorm(value: f32, width: u32) -> u32 {
    let max = (1 << width) - 1;
    ((value * max as f32).round_ties_even() as u32).min(max)
}

/// From "Conversion Rules for sRGBA and sBGRA Images" in the OpenCL C specification.
fn to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

#[cfg(test)]
mod tests {
    use super::super::ChannelOrder;
    use super::*;

    #[test]
    fn packs_by_order_and_saturates() {
        let pack = |order, data_type, colour| ImageFormat { order, data_type }.pack(colour);
        let floats = [1.0, 0.5, -3.0, f32::NAN].map(f32::to_bits);
        assert_eq!(pack(ChannelOrder::Bgra, ChannelType::Unorm8, floats), [0, 128, 255, 0]);
        assert_eq!(pack(ChannelOrder::Srgba, ChannelType::Unorm8, floats), [255, 188, 0, 0]);
        assert_eq!(pack(ChannelOrder::Rgba, ChannelType::Snorm8, floats), [127, 64, 0x80, 0]);
        assert_eq!(pack(ChannelOrder::Rgb, ChannelType::Unorm565, floats), 0xfc00_u16.to_le_bytes());
        assert_eq!(pack(ChannelOrder::R, ChannelType::Half, floats), 0x3c00_u16.to_le_bytes());
        assert_eq!(pack(ChannelOrder::Ra, ChannelType::Signed8, [300, 0, 0, -300_i32 as u32]), [127, 0x80]);
        assert_eq!(pack(ChannelOrder::A, ChannelType::Unsigned16, [0, 0, 0, 70_000]), [255, 255]);
    }
}
