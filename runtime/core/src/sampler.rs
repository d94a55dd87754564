//! How kernels read images.

use std::sync::Arc;

use opencl_sys as cl;

use crate::{Context, Header};

/// A `cl_sampler`.
#[repr(C)]
pub struct Sampler {
    /// For the C interface.
    pub header: Header,
    /// Its context.
    pub context: Arc<Context>,
    /// Whether coordinates run from 0 to 1.
    pub normalised: bool,
    /// What lies beyond the edges.
    pub addressing: Addressing,
    /// What lies between pixels.
    pub filter: Filter,
    /// Its properties, as the application gave them.
    pub properties: Vec<u64>,
}

/// A `cl_addressing_mode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::FromRepr)]
#[strum(serialize_all = "snake_case")]
#[repr(u32)]
pub enum Addressing {
    /// Coordinates are always inside.
    None = cl::CL_ADDRESS_NONE,
    /// The nearest pixel of the edge.
    ClampToEdge = cl::CL_ADDRESS_CLAMP_TO_EDGE,
    /// The border colour.
    Clamp = cl::CL_ADDRESS_CLAMP,
    /// Copies of the image.
    Repeat = cl::CL_ADDRESS_REPEAT,
    /// Copies, every other of which is mirrored.
    MirroredRepeat = cl::CL_ADDRESS_MIRRORED_REPEAT,
}

/// A `cl_filter_mode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::FromRepr)]
#[strum(serialize_all = "snake_case")]
#[repr(u32)]
pub enum Filter {
    /// The nearest pixel.
    Nearest = cl::CL_FILTER_NEAREST,
    /// A blend of the pixels around.
    Linear = cl::CL_FILTER_LINEAR,
}

impl Sampler {
    /// The sampler as OpenCL C spells it.
    pub fn bits(&self) -> u32 {
        sampler_bits(self.normalised, self.addressing, self.filter)
    }
}

/// The bits of a sampler, as clang's `opencl-c-base.h` gives them to the `CLK_` names.
#[expect(missing_docs, reason = "the names are OpenCL C's")]
pub mod clk {
    pub const NORMALIZED_COORDS_TRUE: u32 = 0x01;
    pub const ADDRESS_NONE: u32 = 0x00;
    pub const ADDRESS_CLAMP_TO_EDGE: u32 = 0x02;
    pub const ADDRESS_CLAMP: u32 = 0x04;
    pub const ADDRESS_REPEAT: u32 = 0x06;
    pub const ADDRESS_MIRRORED_REPEAT: u32 = 0x08;
    /// Covers the five above.
    pub const ADDRESS_MASK: u32 = 0x0e;
    pub const FILTER_NEAREST: u32 = 0x10;
    pub const FILTER_LINEAR: u32 = 0x20;
}

/// A sampler's settings as [`clk`] bits.
pub fn sampler_bits(normalised: bool, addressing: Addressing, filter: Filter) -> u32 {
    let addressing = match addressing {
        Addressing::None => clk::ADDRESS_NONE,
        Addressing::ClampToEdge => clk::ADDRESS_CLAMP_TO_EDGE,
        Addressing::Clamp => clk::ADDRESS_CLAMP,
        Addressing::Repeat => clk::ADDRESS_REPEAT,
        Addressing::MirroredRepeat => clk::ADDRESS_MIRRORED_REPEAT,
    };
    let filter = match filter {
        Filter::Nearest => clk::FILTER_NEAREST,
        Filter::Linear => clk::FILTER_LINEAR,
    };
    u32::from(normalised) | addressing | filter
}
