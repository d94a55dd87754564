//! The Gen driver under whole programs, on simulated GPUs.

use std::ffi::c_void;
use std::fs::File;
use std::io::Write;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Output;
use std::{mem, ptr};

use cruller_tests::opencl3::error_codes::*;
use cruller_tests::opencl3::memory::*;
use cruller_tests::opencl3::types::*;
use cruller_tests::{CHIPS, PRODUCTS, Session, Setup, Value, read_on};

/// One chip of each generation.
const GENERATIONS: [&str; 4] = ["ivb", "hsw", "bdw", "skl"];

const DMA_BUF: u64 = 0x2067;
const DEVICE_LIST: u64 = 0x2051;

/// Runs `cruller simulate` with these arguments, in which `cruller` stands for the command.
fn simulate(home: &Path, arguments: &str) -> (bool, String) {
    let cruller = PRODUCTS.join("cruller");
    let arguments =
        arguments.split(' ').map(|word| if word == "cruller" { cruller.as_os_str() } else { word.as_ref() });
    let setup = Setup::cpu().with("CRULLER_DEVICES", "gen");
    let Output { status, stdout, stderr } =
        setup.command(home, &cruller).arg("simulate").args(arguments).output().unwrap();
    (status.success(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

#[test]
fn every_chip_passes_the_self_test() {
    let home = tempfile::tempdir().unwrap();
    for chip in CHIPS {
        let (passed, report) = simulate(home.path(), &format!("--chip {chip} -- cruller self-test"));
        assert!(passed && report.matches("passed").count() == 7, "{report}");
    }
}

#[test]
fn a_gpu_is_offered_only_while_its_last_self_test_passed() {
    let home = tempfile::tempdir().unwrap();
    let list = || simulate(home.path(), "--chip hsw -- clinfo --list").1;
    assert!(list().contains("Device #0: Intel"));

    let (passed, report) = simulate(home.path(), "--chip hsw --reset 2 -- cruller self-test");
    assert!(!passed && report.matches("FAILED").count() == 1, "{report}");
    let listed = list();
    assert!(listed.contains("failed its self-test") && !listed.contains("Device #0"), "{listed}");

    assert!(simulate(home.path(), "--chip hsw -- cruller self-test").0);
    assert!(list().contains("Device #0: Intel"));
}

fn new_image(cl: &Session, kind: cl_mem_object_type, [width, height, depth]: [usize; 3], pixels: &[u32]) -> Image {
    let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT32 };
    // SAFETY: zeros are a valid description.
    let description = cl_image_desc {
        image_type: kind,
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: depth,
        ..unsafe { mem::zeroed() }
    };
    // SAFETY: the pixels fill the image, and are only read during the call.
    unsafe {
        Image::create(&cl.context, CL_MEM_COPY_HOST_PTR, &format, &description, pixels.as_ptr().cast_mut().cast())
    }
    .unwrap()
}

fn read_image(cl: &Session, image: &Image, region: [usize; 3]) -> Vec<u32> {
    let mut pixels = vec![0; region.iter().product()];
    let into = pixels.as_mut_ptr().cast();
    // SAFETY: the call blocks, and the pixels fill the region.
    unsafe { cl.queue.enqueue_read_image(image, CL_BLOCKING, [0; 3].as_ptr(), region.as_ptr(), 0, 0, into, &[]) }
        .unwrap();
    pixels
}

/// The driver chooses how each kind of image lies in memory, and both the host and the GPU must find its pixels.
#[test]
fn kernels_and_the_host_agree_on_where_pixels_are() {
    let kinds = [
        (CL_MEM_OBJECT_IMAGE1D, "image1d_t", "x", [70, 1, 1]),
        (CL_MEM_OBJECT_IMAGE1D_ARRAY, "image1d_array_t", "(int2)(x, z)", [70, 1, 3]),
        (CL_MEM_OBJECT_IMAGE2D, "image2d_t", "(int2)(x, y)", [37, 35, 1]),
        (CL_MEM_OBJECT_IMAGE2D_ARRAY, "image2d_array_t", "(int4)(x, y, z, 0)", [37, 10, 5]),
        (CL_MEM_OBJECT_IMAGE3D, "image3d_t", "(int4)(x, y, z, 0)", [37, 10, 5]),
    ];
    for chip in GENERATIONS {
        Setup::simulated(chip).run(|cl| {
            for (kind, name, position, size) in kinds {
                let kernel = cl.kernel(&format!(
                    "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
                     kernel void k(read_only {name} from, write_only {name} to) {{
                         int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
                         write_imageui(to, {position}, read_imageui(from, {position}) + (x | y << 8 | z << 16));
                     }}"
                ));
                let [width, height, depth] = size;
                let pixels: Vec<u32> = (0..(width * height * depth) as u32).map(|index| index * 7).collect();
                let [from, to] = [0, 1].map(|_| new_image(cl, kind, size, &pixels));
                cl.launch(&kernel, &[&from, &to], &size, &[]);
                let region = if kind == CL_MEM_OBJECT_IMAGE1D_ARRAY { [width, depth, 1] } else { size };
                let pixels = read_image(cl, &to, region);
                let expected = |index| {
                    index * 7 + (index % width + ((index / width % height) << 8) + ((index / width / height) << 16))
                };
                assert!(pixels.iter().enumerate().all(|(index, &pixel)| pixel as usize == expected(index)), "{name}");
            }
        });
    }
}

/// Before Gen8 the kernel places memory, and has to fill these pointers in.
#[test]
fn constants_may_point_at_each_other() {
    for chip in GENERATIONS {
        Setup::simulated(chip).run(|cl| {
            let kernel = cl.kernel(
                "constant int odd[] = {1, 3}, even[] = {2, 4};
                 constant int *constant rows[] = {even, odd, even + 1};
                 kernel void k(global int *p) { p[get_global_id(0)] = *rows[p[get_global_id(0)]]; }",
            );
            let numbers = cl.buffer(&[2, 0, 1]);
            cl.launch(&kernel, &[&numbers], &[3], &[]);
            assert_eq!(cl.read(&numbers), [4, 2, 1]);
        });
    }
}

fn import(cl: &Session, properties: &[u64], length: usize) -> Result<Buffer<u8>, i32> {
    // SAFETY: the list ends with a zero, and there is no host pointer.
    unsafe { Buffer::create_with_properties(&cl.context, properties.as_ptr(), 0, length, ptr::null_mut()) }
        .map_err(|error| error.0)
}

/// To the simulator, a file stands for another device's dma-buf.
#[test]
fn a_dma_buf_is_imported_and_handed_back_from_either_device() {
    Setup::simulated("skl").with("CRULLER_DEVICES", "cpu,gen").run(|cl| {
        type HandOver = unsafe extern "C" fn(*mut c_void, u32, *const cl_mem, u32, *const c_void, *mut c_void) -> i32;
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&[0; 4096]).unwrap();
        let descriptor = file.try_clone().unwrap().into_raw_fd() as u64;
        let gpu = cl.devices[1].id().addr() as u64;
        assert_eq!(import(cl, &[DMA_BUF, descriptor, 0], 8192).err(), Some(CL_INVALID_BUFFER_SIZE));
        assert_eq!(import(cl, &[DEVICE_LIST, gpu, 0, 0], 4).err(), Some(CL_INVALID_PROPERTY));
        assert_eq!(import(cl, &[DEVICE_LIST, 8, 0, DMA_BUF, descriptor, 0], 4).err(), Some(CL_INVALID_DEVICE));
        let buffer = import(cl, &[DEVICE_LIST, gpu, 0, DMA_BUF, descriptor, 0], 4).unwrap();

        let kernel = cl.kernel("kernel void k(global uchar *p, uchar n) { p[get_global_id(0)] += n; }");
        for (device, first) in [(0, 10_u8), (1, 20), (0, 30)] {
            let queue = cl.new_queue(device, 0);
            let hand_over = |name| {
                // SAFETY: both functions have this type, and are given one object.
                let status = unsafe {
                    let function = cl.extension::<Option<HandOver>>(name).unwrap();
                    function(queue.get(), 1, &buffer.get(), 0, ptr::null(), ptr::null_mut())
                };
                assert_eq!(status, CL_SUCCESS);
            };
            file.write_all_at(&[first, 1, 2, 3], 0).unwrap();
            hand_over(c"clEnqueueAcquireExternalMemObjectsKHR");
            cruller_tests::set_arguments(&kernel, &[&buffer, &Value(5_u8)]);
            cruller_tests::enqueue(&queue, &kernel, &[4], &[], &[]).unwrap();
            hand_over(c"clEnqueueReleaseExternalMemObjectsKHR");
            queue.finish().unwrap();
            let mut bytes = [0; 4];
            file.read_exact_at(&mut bytes, 0).unwrap();
            assert_eq!(bytes, [first + 5, 6, 7, 8]);
        }
    });
}

#[test]
fn an_exported_buffer_imports_as_the_same_bytes() {
    Setup::simulated("hsw").run(|cl| {
        type Export = unsafe extern "C" fn(*mut c_void, cl_mem, *mut i32) -> i32;
        let original = cl.buffer(&[1_u8, 2, 3, 4]);
        let mut descriptor = -1;
        // SAFETY: the function has this type, and gives a descriptor that is ours.
        let dma_buf = unsafe {
            let export = cl.extension::<Option<Export>>(c"clGetMemObjectFdIntel").unwrap();
            assert_eq!(export(cl.context.get(), original.get(), &mut descriptor), CL_SUCCESS);
            File::from_raw_fd(descriptor)
        };
        let twin = import(cl, &[DMA_BUF, dma_buf.into_raw_fd() as u64, 0], 4).unwrap();
        cl.launch(&cl.kernel("kernel void k(global uchar *p) { p[get_global_id(0)] *= 2; }"), &[&twin], &[4], &[]);
        assert_eq!(read_on(&cl.queue, &original), [2, 4, 6, 8]);
    });
}

#[test]
fn a_kernel_reads_what_it_has_written_to_an_image() {
    for chip in GENERATIONS {
        Setup::simulated(chip).run(|cl| {
            let formats = cl.context.get_supported_image_formats(CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D);
            assert!(formats.unwrap().iter().any(|format| format.image_channel_data_type == CL_UNSIGNED_INT32));
            let source = "kernel void k(read_write image2d_t image, global uint *out) {
                    int x = get_global_id(0);
                    write_imageui(image, (int2)(x, 0), read_imageui(image, (int2)(x, 0)) + x);
                    work_group_barrier(CLK_IMAGE_MEM_FENCE);
                    out[x] = read_imageui(image, (int2)(63 - x, 0)).x;
                }";
            let (image, out) = (new_image(cl, CL_MEM_OBJECT_IMAGE2D, [64, 1, 1], &[100; 64]), cl.buffer(&[0; 64]));
            cl.launch(&cl.kernel_with(source, "-cl-std=CL3.0"), &[&image, &out], &[64], &[64]);
            assert!(cl.read(&out).into_iter().eq((100..164).rev()));
        });
    }
}

/// Two rows of a block are copied from an odd byte of one image to the second row and word of another.
#[test]
fn sub_groups_move_blocks_of_an_images_bytes() {
    const WIDTH: usize = 72;
    let bytes: Vec<u8> = (0..4 * WIDTH * 3).map(|index| (index % 251) as u8).collect();
    for (chip, lanes) in [("ivb", 8), ("hsw", 16), ("skl", 32)] {
        Setup::simulated(chip).run(|cl| {
            for (suffix, size) in [("_uc", 1), ("_us", 2), ("", 4), ("_ul", 8)] {
                let kernel = cl.kernel(&format!(
                    "__attribute__((intel_reqd_sub_group_size({lanes})))
                     kernel void k(read_only image2d_t from, write_only image2d_t to) {{
                         intel_sub_group_block_write{suffix}2(to, (int2)(4, 1),
                            intel_sub_group_block_read{suffix}2(from, (int2)(3, 0)));
                     }}"
                ));
                let [from, to] = [bytemuck::pod_collect_to_vec(&bytes), vec![0; WIDTH * 3]]
                    .map(|pixels| new_image(cl, CL_MEM_OBJECT_IMAGE2D, [WIDTH, 3, 1], &pixels));
                cl.launch(&kernel, &[&from, &to], &[lanes], &[lanes]);
                let pixels = read_image(cl, &to, [WIDTH, 3, 1]);
                let mut expected = vec![0; bytes.len()];
                for row in [0, 4 * WIDTH] {
                    expected[row + 4 * WIDTH + 4..][..lanes * size].copy_from_slice(&bytes[row + 3..][..lanes * size]);
                }
                assert_eq!(bytemuck::cast_slice::<_, u8>(&pixels), expected, "{size} bytes");
            }
        });
    }
}
