//! What kernels know of an image, and the texture objects that read it.
//!
//! A texture object joins an image and a sampler. A kernel may use any sampler, so an image gets one for each.

use std::{mem, ptr};

use cruller_program::{ImageKind, cpu, nvidia};
use cruller_runtime::Result;
use cruller_runtime::clk::*;
use cruller_runtime::device::{Binding, Memory};
use cruller_runtime::image::{ChannelType, ImageFormat};
use cudarc::driver::sys::CUaddress_mode::*;
use cudarc::driver::sys::CUarray_format::{self, *};
use cudarc::driver::sys::{self, CUdeviceptr, CUfilter_mode, CUresourcetype, CUtexObject};

use crate::cuda::{Current, Owned};
use crate::memory::{GpuMemory, allocate};

/// What the texture units of every GPU since Pascal ask of linear memory.
pub const PITCH_ALIGNMENT: usize = 32;
const START_ALIGNMENT: u64 = 512;
const MAX_PITCH: u64 = (2 << 20) - PITCH_ALIGNMENT as u64;

/// An image, and its [`nvidia::Image`] on the GPU.
pub struct Description {
    software: cpu::Image,
    textures: Vec<Owned<CUtexObject>>,
    handle: Owned<CUdeviceptr>,
}

/// Whether usual code takes it for a texture.
pub fn is_read_only_plane(binding: &Binding) -> bool {
    !binding.writable && binding.image.is_some_and(|image| image.kind == ImageKind::Plane)
}

/// Whether the texture units read it.
pub fn is_texture(binding: &Binding) -> bool {
    texture_format(binding).is_some()
}

/// The type of its channels, and whether they are read as integers.
fn texture_format(binding: &Binding) -> Option<(CUarray_format, bool)> {
    let (ImageFormat { order, data_type }, image) = (binding.image?.format, software_image(binding));
    let fits = is_read_only_plane(binding)
        && !order.is_srgb()
        && GpuMemory::of(&**binding.memory).host().is_none()
        && image.pixels.is_multiple_of(START_ALIGNMENT)
        && image.row_pitch.is_multiple_of(PITCH_ALIGNMENT as u64)
        && image.row_pitch <= MAX_PITCH;
    let format = match data_type {
        ChannelType::Unorm8 => (CU_AD_FORMAT_UNSIGNED_INT8, false),
        ChannelType::Unorm16 => (CU_AD_FORMAT_UNSIGNED_INT16, false),
        ChannelType::Snorm8 => (CU_AD_FORMAT_SIGNED_INT8, false),
        ChannelType::Snorm16 => (CU_AD_FORMAT_SIGNED_INT16, false),
        ChannelType::Half => (CU_AD_FORMAT_HALF, false),
        ChannelType::Float => (CU_AD_FORMAT_FLOAT, false),
        ChannelType::Unsigned8 => (CU_AD_FORMAT_UNSIGNED_INT8, true),
        ChannelType::Unsigned16 => (CU_AD_FORMAT_UNSIGNED_INT16, true),
        ChannelType::Unsigned32 => (CU_AD_FORMAT_UNSIGNED_INT32, true),
        ChannelType::Signed8 => (CU_AD_FORMAT_SIGNED_INT8, true),
        ChannelType::Signed16 => (CU_AD_FORMAT_SIGNED_INT16, true),
        ChannelType::Signed32 => (CU_AD_FORMAT_SIGNED_INT32, true),
        _ => return None,
    };
    fits.then_some(format)
}

fn software_image(binding: &Binding) -> cpu::Image {
    let (image, layout) = binding.software_image().zip(binding.image).expect("the argument is an image");
    let (pixels, pitches) = GpuMemory::of(&**binding.memory).locate(binding.bytes.start, layout.pitches);
    cpu::Image { pixels, row_pitch: pitches.row as u64, slice_pitch: pitches.slice as u64, ..image }
}

/// The handle of an image argument. Any stream may use it at once.
pub fn handle(binding: &Binding, current: &Current) -> Result<CUdeviceptr> {
    let (software, format) = (software_image(binding), texture_format(binding));
    let mut known = GpuMemory::of(&**binding.memory).images.lock();
    let serves = |other: &&Description| other.software == software && other.textures.is_empty() == format.is_none();
    if let Some(description) = known.iter().find(serves) {
        return Ok(description.handle.raw());
    }
    let mut image = nvidia::Image { software, is_texture: format.is_some().into(), textures: [0; _] };
    let channels = binding.image.map_or(0, |layout| layout.format.order.components().len() as u32);
    let textures = format.map_or(Ok(Vec::new()), |format| make_textures(&mut image, format, channels, current))?;
    let (handle, stream) = (allocate(current, size_of_val(&image))?, current.stream()?);
    // SAFETY: both sides have this size, and `image` lives until the copy has ended.
    unsafe {
        cu!(cuMemcpyHtoDAsync_v2(handle.raw(), ptr::from_ref(&image).cast(), size_of_val(&image), stream.raw()))
    }?;
    stream.wait(current)?;
    Ok(known.push_mut(Description { software, textures, handle }).handle.raw())
}

/// Fills the image's table. A sampler whose results are undefined gets the texture of one that is like it.
fn make_textures(
    image: &mut nvidia::Image,
    (format, is_integer): (CUarray_format, bool),
    channels: u32,
    current: &Current,
) -> Result<Vec<Owned<CUtexObject>>> {
    // SAFETY: both structures are numbers, and CUDA wants zeros in their reserved parts.
    let (mut resource, mut sampler): (sys::CUDA_RESOURCE_DESC, sys::CUDA_TEXTURE_DESC) = unsafe { mem::zeroed() };
    resource.resType = CUresourcetype::CU_RESOURCE_TYPE_PITCH2D;
    resource.res.pitch2D = sys::CUDA_RESOURCE_DESC_st__bindgen_ty_1__bindgen_ty_4 {
        devPtr: image.software.pixels,
        format,
        numChannels: channels,
        width: image.software.width as usize,
        height: image.software.height as usize,
        pitchInBytes: image.software.row_pitch as usize,
    };
    let mut textures = Vec::new();
    for filter in [0, FILTER_LINEAR] {
        for (addressing, mode) in [
            (ADDRESS_CLAMP_TO_EDGE, CU_TR_ADDRESS_MODE_CLAMP),
            (ADDRESS_CLAMP, CU_TR_ADDRESS_MODE_BORDER),
            (ADDRESS_REPEAT, CU_TR_ADDRESS_MODE_WRAP),
            (ADDRESS_MIRRORED_REPEAT, CU_TR_ADDRESS_MODE_MIRROR),
            (ADDRESS_NONE, CU_TR_ADDRESS_MODE_CLAMP),
        ] {
            for normalised in [0, NORMALIZED_COORDS_TRUE] {
                image.textures[(filter | addressing | normalised) as usize] = match (addressing, normalised) {
                    _ if is_integer && filter == FILTER_LINEAR => image.textures[(addressing | normalised) as usize],
                    (ADDRESS_NONE, _) | (ADDRESS_REPEAT | ADDRESS_MIRRORED_REPEAT, 0) => {
                        image.textures[(filter | ADDRESS_CLAMP_TO_EDGE | normalised) as usize]
                    }
                    _ => {
                        sampler.addressMode = [mode; 3];
                        sampler.filterMode = match filter {
                            FILTER_LINEAR => CUfilter_mode::CU_TR_FILTER_MODE_LINEAR,
                            _ => CUfilter_mode::CU_TR_FILTER_MODE_POINT,
                        };
                        sampler.flags = (u32::from(is_integer) * sys::CU_TRSF_READ_AS_INTEGER)
                            | (normalised * sys::CU_TRSF_NORMALIZED_COORDINATES);
                        // SAFETY: the texture is new, and its memory outlives it.
                        let texture = unsafe {
                            let raw = cu_get!(cuTexObjectCreate(&raw const resource, &raw const sampler, ptr::null()))?;
                            current.own(raw, sys::cuTexObjectDestroy)
                        };
                        textures.push_mut(texture).raw()
                    }
                };
            }
        }
    }
    Ok(textures)
}
