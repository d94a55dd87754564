//! The driver for NVIDIA's GPUs.

mod gpu;
mod mock;

use std::ptr;

use cruller_tests::Session;
use cruller_tests::opencl3::memory::{self, Image};

/// A 2D image of one byte for each pixel, which fill `pixels` without gaps.
fn grey_image(cl: &Session, width: usize, pixels: &[u8]) -> Image {
    let format =
        memory::cl_image_format { image_channel_order: memory::CL_R, image_channel_data_type: memory::CL_UNORM_INT8 };
    let description = memory::cl_image_desc {
        image_type: memory::CL_MEM_OBJECT_IMAGE2D,
        image_width: width,
        image_height: pixels.len() / width,
        image_depth: 0,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    };
    let start = pixels.as_ptr().cast_mut().cast();
    // SAFETY: the pixels are as many as the description says, and are copied during the call.
    unsafe { Image::create(&cl.context, memory::CL_MEM_COPY_HOST_PTR, &format, &description, start) }.unwrap()
}
