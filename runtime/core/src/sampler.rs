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

/// A sampler's settings, with the values that clang's `opencl-c-base.h` gives the `CLK_` names.
pub fn sampler_bits(normalised: bool, addressing: Addressing, filter: Filter) -> u32 {
    let addressing = match addressing {
        Addressing::None => 0,
        Addressing::ClampToEdge => 2,
        Addressing::Clamp => 4,
        Addressing::Repeat => 6,
        Addressing::MirroredRepeat => 8,
    };
    let filter = match filter {
        Filter::Nearest => 0x10,
        Filter::Linear => 0x20,
    };
    u32::from(normalised) | addressing | filter
}
