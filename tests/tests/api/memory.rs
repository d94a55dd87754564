//! Buffers, images and shared virtual memory.

use std::ptr;

use cruller_tests::opencl3::error_codes::*;
use cruller_tests::opencl3::memory::*;
use cruller_tests::opencl3::svm::SvmVec;
use cruller_tests::opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};
use cruller_tests::{Setup, Shared, Value, enqueue, read_on, set_arguments};

use crate::ADD;

#[test]
fn large_fills_and_copies_reach_exactly_their_bytes() {
    Setup::cpu().with("CRULLER_THREADS", "3").run(|cl| {
        let mut wanted: Vec<u32> = (0..1_000_003).collect();
        let (source, mut target) = (cl.buffer(&wanted), cl.buffer(&wanted));
        // SAFETY: the ranges are within the buffers.
        unsafe {
            cl.queue.enqueue_fill_buffer(&mut target, &[7, 8], 8, 4 * 400_000, &[]).unwrap();
            cl.queue.enqueue_copy_buffer(&source, &mut target, 4, 4 * 500_000, 4 * 500_001, &[]).unwrap();
        }
        wanted.copy_within(1..500_002, 500_000);
        wanted[2..400_002].as_chunks_mut().0.fill([7, 8]);
        assert!(cl.read(&target) == wanted);
    });
}

#[test]
fn a_read_beyond_the_cache_is_exact_at_odd_addresses() {
    Setup::cpu().run(|cl| {
        let mut bytes = vec![0; (32 << 20) + 100];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        let (buffer, mut read) = (cl.buffer(&bytes), vec![0; bytes.len()]);
        let end = bytes.len() - 7;
        // SAFETY: the call blocks, and the range is within the buffer.
        unsafe { cl.queue.enqueue_read_buffer(&buffer, CL_BLOCKING, 1, &mut read[3..end], &[]) }.unwrap();
        assert!(read[..3] == [0; 3] && read[3..end] == bytes[1..end - 2] && read[end..] == [0; 7]);
    });
}

#[test]
fn bad_ranges_and_flags_get_their_error_codes() {
    Setup::cpu().run(|cl| {
        let buffer = cl.buffer(&[0_u8; 1024]);
        // SAFETY: each call is refused, or makes a view within the buffer.
        unsafe {
            let create = |flags, size| Buffer::<u8>::create(&cl.context, flags, size, ptr::null_mut()).unwrap_err().0;
            assert_eq!(create(0, 0), CL_INVALID_BUFFER_SIZE);
            assert_eq!(create(0, usize::MAX), CL_INVALID_BUFFER_SIZE);
            assert_eq!(create(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 1), CL_INVALID_VALUE);
            assert_eq!(create(CL_MEM_USE_HOST_PTR, 1), CL_INVALID_HOST_PTR);
            assert_eq!(buffer.create_sub_buffer(0, 1, 8).unwrap_err().0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
            assert_eq!(buffer.create_sub_buffer(0, 1024, 1).unwrap_err().0, CL_INVALID_VALUE);

            let read = |buffer, offset| {
                cl.queue.enqueue_read_buffer(buffer, CL_BLOCKING, offset, &mut [0; 2], &[]).unwrap_err().0
            };
            let mut part = buffer.create_sub_buffer(CL_MEM_HOST_NO_ACCESS, 128, 128).unwrap();
            assert_eq!(
                [read(&buffer, 1023), read(&buffer, usize::MAX), read(&part, 0)],
                [CL_INVALID_VALUE, CL_INVALID_VALUE, CL_INVALID_OPERATION]
            );
            assert_eq!(
                cl.queue.enqueue_copy_buffer(&buffer, &mut part, 100, 0, 29, &[]).unwrap_err().0,
                CL_MEM_COPY_OVERLAP
            );
        }
    });
}

#[test]
fn overlapping_sub_buffers_stay_coherent_between_devices() {
    // Naming a driver twice gives two devices with a memory each.
    for setup in
        [Setup::cpu().with("CRULLER_DEVICES", "cpu,cpu"), Setup::simulated("skl").with("CRULLER_DEVICES", "gen,cpu")]
    {
        setup.run(|cl| {
            let (kernel, queues) = (cl.kernel(ADD), [cl.new_queue(0, 0), cl.new_queue(1, 0)]);
            let mut wanted = vec![0; 8 * 32];
            let whole = cl.buffer(&wanted);
            let mut random = fastrand::Rng::with_seed(1);
            for amount in 1..40 {
                let start = random.usize(0..8);
                let part = 32 * start..32 * random.usize(start + 1..=8);
                // SAFETY: the part is within the buffer.
                let view = unsafe { whole.create_sub_buffer(0, part.start, part.len()) }.unwrap();
                set_arguments(&kernel, &[&view, &Value(amount)]);
                enqueue(&queues[random.usize(0..2)], &kernel, &[part.len()], &[], &[]).unwrap().wait().unwrap();
                wanted[part].iter_mut().for_each(|number| *number += amount);
                if amount % 5 == 0 {
                    assert_eq!(read_on(&queues[random.usize(0..2)], &whole), wanted);
                }
            }
        });
    }
}

#[test]
fn a_buffer_on_the_applications_memory_is_mapped_there() {
    Setup::cpu().run(|cl| {
        let mut numbers = [1, 2, 3, 4];
        let start = numbers.as_mut_ptr();
        // SAFETY: the array outlives the buffer, and is read only while it is mapped.
        unsafe {
            let buffer = Buffer::<i32>::create(&cl.context, CL_MEM_USE_HOST_PTR, 4, start.cast()).unwrap();
            cl.launch(&cl.kernel(ADD), &[&buffer, &Value(10)], &[4], &[]);
            let mut mapped = ptr::null_mut();
            cl.queue.enqueue_map_buffer(&buffer, CL_BLOCKING, CL_MAP_READ, 4, 8, &mut mapped, &[]).unwrap();
            assert_eq!((mapped.cast(), mapped.cast::<[i32; 2]>().read()), (start.add(1), [12, 13]));
            cl.queue.enqueue_unmap_mem_object(buffer.get(), mapped, &[]).unwrap().wait().unwrap();
            assert_eq!(cl.queue.enqueue_unmap_mem_object(buffer.get(), mapped, &[]).unwrap_err().0, CL_INVALID_VALUE);
        }
    });
}

#[test]
fn what_is_written_to_a_mapping_survives_its_end_on_another_device() {
    // The CPU uses these few bytes in place, and the GPU takes a copy.
    Setup::simulated("skl").with("CRULLER_DEVICES", "gen,cpu").run(|cl| {
        let (queues, mut number) = ([cl.new_queue(0, 0), cl.new_queue(1, 0)], 0);
        // SAFETY: the number outlives the buffer, and is written only while it is mapped.
        unsafe {
            let start = ptr::from_mut(&mut number).cast();
            let buffer = Buffer::<i32>::create(&cl.context, CL_MEM_USE_HOST_PTR, 1, start).unwrap();
            for (opener, closer, wanted) in [(&queues[0], &queues[1], 7), (&queues[1], &queues[0], 8)] {
                let mut mapped = ptr::null_mut();
                opener.enqueue_map_buffer(&buffer, CL_BLOCKING, CL_MAP_WRITE, 0, 4, &mut mapped, &[]).unwrap();
                mapped.cast::<i32>().write(wanted);
                closer.enqueue_unmap_mem_object(buffer.get(), mapped, &[]).unwrap().wait().unwrap();
                assert_eq!([read_on(closer, &buffer), read_on(opener, &buffer)], [[wanted]; 2]);
            }
        }
    });
}

#[test]
fn two_devices_map_parts_of_one_image_for_writing() {
    Setup::simulated("skl").with("CRULLER_DEVICES", "gen,cpu").run(|cl| {
        let queues = [cl.new_queue(0, 0), cl.new_queue(1, 0)];
        let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT8 };
        let (origins, pixel, row) = ([[0, 0, 0], [1, 0, 0]], [1, 1, 1], [3, 1, 1]);
        for flags in [CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR] {
            for (opened, closed) in [([0, 1], [0, 1]), ([0, 1], [1, 0]), ([1, 0], [0, 1]), ([1, 0], [1, 0])] {
                let (mut pixels, mut read) = ([1_u8, 2, 3], [0_u8; 3]);
                // SAFETY: zeros make a description, the pixels outlive the image, and each is written while mapped.
                unsafe {
                    let description = cl_image_desc {
                        image_type: CL_MEM_OBJECT_IMAGE2D,
                        image_width: 3,
                        image_height: 1,
                        ..std::mem::zeroed()
                    };
                    let start = pixels.as_mut_ptr().cast();
                    let image = Image::create(&cl.context, flags, &format, &description, start).unwrap();
                    let mut mapped = [ptr::null_mut(); 2];
                    for x in opened {
                        let (at, size, place) = (origins[x].as_ptr(), pixel.as_ptr(), &mut mapped[x]);
                        queues[x]
                            .enqueue_map_image(&image, CL_BLOCKING, CL_MAP_WRITE, at, size, &mut 0, &mut 0, place, &[])
                            .unwrap();
                    }
                    mapped[0].cast::<u8>().write(7);
                    mapped[1].cast::<u8>().write(8);
                    for x in closed {
                        queues[x].enqueue_unmap_mem_object(image.get(), mapped[x], &[]).unwrap().wait().unwrap();
                    }
                    let (at, to) = (origins[0].as_ptr(), read.as_mut_ptr().cast());
                    queues[0].enqueue_read_image(&image, CL_BLOCKING, at, row.as_ptr(), 0, 0, to, &[]).unwrap();
                }
                assert_eq!(read, [7, 8, 3], "opened by {opened:?} and closed by {closed:?}");
            }
        }
    });
}

#[test]
fn a_buffer_over_shared_memory_has_the_same_bytes() {
    for setup in [Setup::cpu(), Setup::simulated("skl")] {
        // SAFETY: the allocation outlives its use, and each buffer is within it.
        setup.run(|cl| unsafe {
            let (kernel, shared) = (cl.kernel(ADD), svm_alloc(cl.context.get(), CL_MEM_READ_WRITE, 132, 0).unwrap());
            for start in [0, 4, 72, 128].map(|offset| shared.byte_add(offset)) {
                let mut buffer = Buffer::<i32>::create(&cl.context, CL_MEM_USE_HOST_PTR, 1, start).unwrap();
                cl.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &[5], &[]).unwrap();
                cl.launch(&kernel, &[&Shared(start), &Value(2)], &[1], &[]);
                cl.launch(&kernel, &[&buffer, &Value(10)], &[1], &[]);
                assert_eq!(cl.read(&buffer), [17]);
            }
        });
    }
}

#[test]
fn an_image_over_shared_memory_starts_at_a_whole_pixel() {
    // SAFETY: the allocation outlives its use, each buffer is within it, and zeros make a description.
    Setup::cpu().run(|cl| unsafe {
        let shared = svm_alloc(cl.context.get(), CL_MEM_READ_WRITE, 64, 0).unwrap();
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
        let errors = [4, 16].map(|offset| {
            let bytes = Buffer::<u8>::create(&cl.context, CL_MEM_USE_HOST_PTR, 32, shared.byte_add(offset)).unwrap();
            let (image_type, buffer) = (CL_MEM_OBJECT_IMAGE1D_BUFFER, bytes.get());
            let description = cl_image_desc { image_type, image_width: 2, buffer, ..std::mem::zeroed() };
            Image::create(&cl.context, 0, &format, &description, ptr::null_mut()).err().map(|error| error.0)
        });
        assert_eq!(errors, [Some(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR), None]);
    });
}

#[test]
fn a_kernel_samples_an_image_with_padded_rows_after_a_fill() {
    Setup::cpu().run(|cl| {
        let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_UNSIGNED_INT8 };
        let mut pixels: [u8; 8] = [1, 2, 3, 0, 4, 5, 6, 0];
        // SAFETY: zeros make a description, and the pixels have its pitch.
        let image = unsafe {
            let description = cl_image_desc {
                image_type: CL_MEM_OBJECT_IMAGE2D,
                image_width: 3,
                image_height: 2,
                image_row_pitch: 4,
                ..std::mem::zeroed()
            };
            let mut image =
                Image::create(&cl.context, CL_MEM_COPY_HOST_PTR, &format, &description, pixels.as_mut_ptr().cast())
                    .unwrap();
            let colour = [999_u32; 4].as_ptr().cast();
            cl.queue.enqueue_fill_image(&mut image, colour, [1, 0, 0].as_ptr(), [1, 2, 1].as_ptr(), &[]).unwrap();
            image
        };
        let kernel = cl.kernel(
            "kernel void k(read_only image2d_t image, global uint *out) {
                 int x = get_global_id(0), y = get_global_id(1);
                 out[4 * y + x] = read_imageui(image, CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST, (int2)(x, y)).x;
             }",
        );
        let out = cl.buffer(&[0_u32; 8]);
        cl.launch(&kernel, &[&image, &out], &[4, 2], &[]);
        assert_eq!(cl.read(&out), [1, 255, 3, 3, 4, 255, 6, 6]);
    });
}

#[test]
fn kernels_follow_pointers_into_shared_and_ordinary_memory() {
    Setup::cpu().run(|cl| {
        let kernel = cl.kernel_with(
            "kernel void k(global int *global *table, global int *last) { *table[0] = last[-1]; }",
            "-cl-std=CL3.0",
        );
        let (mut ordinary, mut target) = ([5, 6], 0);
        let mut table = SvmVec::<usize>::allocate(&cl.context, 1).unwrap();
        table[0] = ptr::from_mut(&mut target).expose_provenance();
        let last = ordinary.as_mut_ptr().wrapping_add(1);
        cl.launch(&kernel, &[&Shared(table.as_mut_ptr()), &Shared(last)], &[1], &[]).wait().unwrap();
        assert_eq!(target, 5);
    });
}
