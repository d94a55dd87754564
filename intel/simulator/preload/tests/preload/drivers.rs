//! Intel's NEO and Beignet, unmodified, get right answers. Neither shares our reading of the manuals.

use std::io::Write;
use std::path::Path;
use std::ptr::null_mut;

use cruller_intel_simulator::Settings;
use cruller_program::Chip;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_GPU, Device, get_all_devices};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::*;
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};

use crate::{is_simulated, simulate};

/// Where Debian's intel-opencl-icd and beignet-opencl-icd put them.
const NEO: &str = "/usr/lib/x86_64-linux-gnu/intel-opencl/libigdrcl.so";
const BEIGNET: &str = "/usr/lib/x86_64-linux-gnu/beignet/libcl.so";

const ITEMS: usize = 256;
const GROUP: usize = 64;

/// A kernel's output at an index, given all inputs.
type Expected = fn(&[u32], usize) -> u32;

const KERNELS: [(&str, Expected); 7] = [
    ("collatz", |input, i| {
        let next = |&n: &u32| Some(if n & 1 == 1 { 3 * n + 1 } else { n / 2 });
        std::iter::successors(Some(input[i] % 1000 + 1), next).take_while(|&n| n != 1).take(100).count() as u32
    }),
    ("wide", |input, i| {
        let (x, wide) = (input[i], u64::from(input[i]));
        let products = wide.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 29 ^ (wide * 0xdead_beef) >> 32;
        products as u32 ^ (x / (x % 97 + 1)) ^ x.leading_zeros()
    }),
    ("roots", |input, i| input[i] % 4096 + (1 << (input[i] % 4096 + 1).ilog2())),
    ("prefix_sums", |input, i| input[i / GROUP * GROUP..=i].iter().fold(0, |sum, &x| sum.wrapping_add(x))),
    ("count_bytes", |input, i| {
        bytemuck::cast_slice::<u32, u8>(input)[..ITEMS].iter().filter(|&&byte| usize::from(byte) == i).count() as u32
    }),
    ("private_table", |input, i| input[(input[i] >> 26).wrapping_sub(input[i]) as usize % 64]),
    ("blend_texels", |input, i| {
        let right = if i % GROUP == GROUP - 1 { i } else { i + 1 };
        [i, right].iter().map(|&texel| input[texel] >> 8 & 0xff).sum()
    }),
];

fn check_kernels() {
    let device = Device::new(get_all_devices(CL_DEVICE_TYPE_GPU).unwrap()[0]);
    let context = Context::from_device(&device).unwrap();
    let queue = CommandQueue::create_default(&context, 0).unwrap();
    let options = format!("-DGROUP={GROUP}");
    let program = Program::create_and_build_from_source(&context, include_str!("kernels.cl"), &options).unwrap();
    let mut input: Vec<u32> = (1..=ITEMS as u32).map(|i| i.wrapping_mul(0x9e37_79b9).rotate_left(i)).collect();
    let buffer = |data: &mut [u32]| {
        // SAFETY: the data has the buffer's length, and is copied at once.
        unsafe { Buffer::<u32>::create(&context, CL_MEM_COPY_HOST_PTR, data.len(), data.as_mut_ptr().cast()) }.unwrap()
    };
    let (input_buffer, image) = (buffer(&mut input), image(&context, &mut input));

    for (name, expected) in KERNELS {
        let mut output = vec![0; ITEMS];
        let (kernel, output_buffer) = (Kernel::create(&program, name).unwrap(), buffer(&mut output));
        // SAFETY: the arguments have the kernel's types, and the read blocks until it has filled the output.
        unsafe {
            let mut launch = ExecuteKernel::new(&kernel);
            launch.set_arg(&output_buffer).set_arg(&input_buffer);
            if launch.num_args == 3 {
                launch.set_arg(&image);
            }
            launch.set_global_work_size(ITEMS).set_local_work_size(GROUP).enqueue_nd_range(&queue).unwrap();
            queue.enqueue_read_buffer(&output_buffer, CL_BLOCKING, 0, &mut output, &[]).unwrap();
        }
        assert_eq!(output, (0..ITEMS).map(|i| expected(&input, i)).collect::<Vec<_>>(), "{name}");
    }
}

fn image(context: &Context, texels: &mut [u32]) -> Image {
    let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNORM_INT8 };
    let shape = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width: GROUP,
        image_height: texels.len() / GROUP,
        image_depth: 1,
        image_array_size: 1,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    };
    // SAFETY: the texels fill the shape, and are copied at once.
    unsafe { Image::create(context, CL_MEM_COPY_HOST_PTR, &format, &shape, texels.as_mut_ptr().cast()) }.unwrap()
}

fn check_driver(library: &str, chip: Chip) {
    if is_simulated() {
        return check_kernels();
    }
    if !Path::new(library).exists() {
        // Not with `eprintln!`, which the test harness would swallow.
        let note = format!("skipped on {chip}: {library} is not installed\n");
        return std::io::stderr().write_all(note.as_bytes()).unwrap();
    }
    let stats = tempfile::NamedTempFile::new().unwrap();
    let settings = Settings { stats: Some(stats.path().into()), ..Settings::new(chip) };
    simulate(&settings, &[("OCL_ICD_VENDORS", library)], check_kernels);
    let launches: Vec<serde_json::Value> =
        serde_json::Deserializer::from_reader(stats).into_iter().collect::<Result<_, _>>().unwrap();
    assert!(launches.len() >= KERNELS.len());
    assert!(launches.iter().all(|launch| launch["cycles"].as_u64() > Some(0)));
}

macro_rules! drivers {
    ($($name:ident: $library:ident on $chip:ident,)*) => {$(
        #[test]
        fn $name() {
            check_driver($library, Chip::$chip);
        }
    )*};
}

drivers! {
    neo_on_broadwell: NEO on Bdw,
    neo_on_skylake: NEO on Skl,
    neo_on_broxton: NEO on Bxt,
    beignet_on_ivy_bridge: BEIGNET on Ivb,
    beignet_on_bay_trail: BEIGNET on Byt,
    beignet_on_haswell: BEIGNET on Hsw,
    beignet_on_cherryview: BEIGNET on Chv,
    beignet_on_skylake: BEIGNET on Skl,
}
