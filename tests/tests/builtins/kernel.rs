//! Runs small kernels.

use bytemuck::Pod;
use cruller_tests::{Argument, Session, Setup};
use opencl3::memory::*;
use opencl3::types::{CL_BLOCKING, cl_channel_order, cl_channel_type};

use crate::scalar::Scalar;

/// Runs a test on the host's best instructions, and on the least that we support: no fma, and sub-groups of four.
pub fn on_each_level(body: impl Fn(&Session)) {
    Setup::cpu().run(&body);
    Setup::cpu().with("CRULLER_SIMD", "sse4").run(&body);
}

/// An image and its pixels. The layers of an array count along the axis after its last.
pub struct Picture {
    pub kind: cl_mem_object_type,
    pub order: cl_channel_order,
    pub ty: cl_channel_type,
    pub size: [usize; 3],
    pub bytes: Vec<u8>,
}

impl Picture {
    fn upload(&mut self, cl: &Session) -> Image {
        let format = cl_image_format { image_channel_order: self.order, image_channel_data_type: self.ty };
        let [width, height, depth] = self.size;
        let description = cl_image_desc {
            image_type: self.kind,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: if self.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { height } else { depth },
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: std::ptr::null_mut(),
        };
        let pixels = self.bytes.as_mut_ptr().cast();
        // SAFETY: the bytes fill the image, and are copied during the call.
        unsafe { Image::create(&cl.context, CL_MEM_COPY_HOST_PTR, &format, &description, pixels) }.unwrap()
    }

    fn download(&mut self, cl: &Session, image: &Image) {
        let (origin, size, pixels) = ([0; 3], self.size.as_ptr(), self.bytes.as_mut_ptr().cast());
        // SAFETY: the call blocks, and the bytes have room for the image.
        unsafe { cl.queue.enqueue_read_image(image, CL_BLOCKING, origin.as_ptr(), size, 0, 0, pixels, &[]) }.unwrap();
    }
}

fn launch<T: Pod>(cl: &Session, source: &str, items: usize, group: &[usize], data: &mut [Vec<T>], images: &[Image]) {
    let buffers: Vec<_> = data.iter().map(|values| cl.buffer(values)).collect();
    let arguments = buffers.iter().map(|buffer| buffer as &dyn Argument).chain(images.iter().map(|image| image as _));
    cl.launch(&cl.kernel_with(source, "-cl-std=CL3.0"), &arguments.collect::<Vec<_>>(), &[items], group);
    data.iter_mut().zip(&buffers).for_each(|(values, buffer)| *values = cl.read(buffer));
}

/// Runs a kernel whose arguments are buffers, and reads them back.
pub fn run<T: Pod>(cl: &Session, source: &str, items: usize, group: Option<usize>, buffers: &mut [Vec<T>]) {
    launch(cl, source, items, group.as_slice(), buffers, &[]);
}

/// The same, where images follow the buffers.
pub fn run_with_images(cl: &Session, source: &str, items: usize, buffers: &mut [Vec<f64>], pictures: &mut [Picture]) {
    let images: Vec<_> = pictures.iter_mut().map(|picture| picture.upload(cl)).collect();
    launch(cl, source, items, &[], buffers, &images);
    pictures.iter_mut().zip(&images).for_each(|(picture, image)| picture.download(cl, image));
}

/// The values of expressions in `a`, `b` and `c` for each row of operands, one list for each expression.
pub fn evaluate<const N: usize>(
    cl: &Session,
    types: [Scalar; N],
    rows: &[[u64; N]],
    expressions: &[(Scalar, String)],
) -> Vec<Vec<u64>> {
    evaluate_with(cl, "", types, rows, expressions)
}

/// The same, where the expressions call functions that `helpers` defines.
pub fn evaluate_with<const N: usize>(
    cl: &Session,
    helpers: &str,
    types: [Scalar; N],
    rows: &[[u64; N]],
    expressions: &[(Scalar, String)],
) -> Vec<Vec<u64>> {
    let load = |((k, ty), name): ((usize, Scalar), char)| {
        format!("{0} {name} = as_{0}(({1})in[{N} * i + {k}]);\n", ty.name, ty.unsigned().name)
    };
    let store = |(k, (ty, text)): (usize, &(Scalar, String))| {
        format!("out[{k} * count + i] = as_{}(({})({text}));\n", ty.unsigned().name, ty.name)
    };
    let loads: String = types.into_iter().enumerate().zip('a'..).map(load).collect();
    let stores: String = expressions.iter().enumerate().map(store).collect();
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        {helpers}
        kernel void test(global const ulong *in, global ulong *out) {{
            size_t i = get_global_id(0), count = get_global_size(0);
            {loads}{stores}
        }}"
    );
    let mut buffers = [rows.as_flattened().to_vec(), vec![0; rows.len() * expressions.len()]];
    run(cl, &source, rows.len(), None, &mut buffers);
    buffers[1].chunks(rows.len()).map(Into::into).collect()
}
