//! Tests that need a GPU. Without one, each says that it was skipped.

use std::io::Write;
use std::path::Path;
use std::ptr;

use cruller_tests::opencl3::error_codes::CL_OUT_OF_RESOURCES;
use cruller_tests::opencl3::types::CL_BLOCKING;
use cruller_tests::{Printed, Session, Setup, Value};

fn on_gpu(body: impl FnOnce(&Session)) -> Option<Printed> {
    if !Path::new("/dev/nvidiactl").exists() {
        // Unlike the macros, this gets past the capture of a passing test's output.
        let notice = format!("skipped: {} needs an NVIDIA GPU\n", std::thread::current().name()?);
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    }
    let setup = Setup::default().with("CRULLER_DEVICES", "nvidia").with("CRULLER_LOG", "1");
    setup.with("CRULLER_SPECIALISE", "always").run(body)
}

#[test]
fn every_fusion_gives_the_same_sums_where_groups_are_left_over() {
    const SOURCE: &str = "kernel void k(global int *sums, global const int *in) {
        local int part[64];
        int me = get_local_id(0), mine = in[get_global_id(0)];
        part[me] = mine & 1 ? sub_group_non_uniform_reduce_add(mine) : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[get_global_id(0)] += part[me ^ 32];
    }";
    const SIZE: usize = 64 * 40_003;
    const LAUNCHES: i32 = 16;
    let printed = on_gpu(|cl| {
        let numbers: Vec<i32> = (0..SIZE as i32).map(|index| index % 1001).collect();
        let (kernel, sums, input) =
            (cl.kernel_with(SOURCE, "-cl-std=CL3.0"), cl.buffer(&vec![0; SIZE]), cl.buffer(&numbers));
        (0..LAUNCHES).for_each(|_| cl.launch(&kernel, &[&sums, &input], &[SIZE], &[64]).wait().unwrap());
        let odd_sums: Vec<i32> =
            numbers.chunks(32).map(|warp| warp.iter().filter(|&number| number & 1 != 0).sum()).collect();
        let expected = (0..SIZE).map(|index| LAUNCHES * (numbers[index ^ 32] & 1) * odd_sums[(index ^ 32) / 32]);
        assert!(cl.read(&sums).into_iter().eq(expected));
    });
    printed.inspect(|printed| assert!(printed.errors.contains("8x1x1"), "{}", printed.errors));
}

#[test]
fn inline_ptx_sees_a_warp_as_32_consecutive_work_items() {
    on_gpu(|cl| {
        let source = r#"kernel void k(global uint *p) {
            uint lane;
            asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
            p[get_global_id(1) * 16 + get_global_id(0)] = lane;
        }"#;
        let lanes = cl.buffer(&[0_u32; 128]);
        cl.launch(&cl.kernel_with(source, "-cl-nv-verbose -cl-nv-maxrregcount=32"), &[&lanes], &[16, 8], &[16, 4]);
        assert!(cl.read(&lanes).into_iter().eq((0..128).map(|index| index % 32)));
        assert_eq!(cl.devices[0].wrap_size_nv().unwrap(), 32);
    });
}

#[test]
fn a_range_may_be_taller_than_a_grid_and_ragged() {
    on_gpu(|cl| {
        let source = "kernel void k(global int *p) { p[get_global_id(1)] += get_group_id(1) + get_local_size(1); }";
        let (rows, out) = (140_001, cl.buffer(&vec![0; 140_001]));
        cl.launch(&cl.kernel_with(source, "-cl-std=CL3.0"), &[&out], &[1, rows as usize], &[1, 2]);
        assert!(cl.read(&out).into_iter().eq((0..rows).map(|row| row / 2 + if row == rows - 1 { 1 } else { 2 })));
    });
}

#[test]
fn a_staged_copy_moves_its_bytes_and_no_others() {
    on_gpu(|cl| {
        let mut expected = vec![7_u8; (24 << 20) + 77];
        let mut buffer = cl.buffer(&expected);
        let part = &mut expected[13..(21 << 20) + 5];
        part.iter_mut().enumerate().for_each(|(index, byte)| *byte = (index % 251) as u8);
        // SAFETY: the call blocks.
        unsafe { cl.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 13, part, &[]) }.unwrap();
        assert!(cl.read(&buffer) == expected);
    });
}

#[test]
fn a_fault_fails_its_event_and_the_process_lives() {
    on_gpu(|cl| {
        let kernel = cl.kernel("kernel void k(global int *p) { *p = 1; }");
        let event = cl.launch(&kernel, &[&Value(ptr::null::<u8>())], &[1], &[]);
        assert!(event.wait().is_err());
        assert_eq!(event.command_execution_status().unwrap().0, CL_OUT_OF_RESOURCES);
    });
}

#[test]
fn an_image_is_filtered_by_the_texture_units_with_its_border() {
    on_gpu(|cl| {
        let source = "kernel void k(global float4 *out, read_only image2d_t image) {
            const sampler_t sampler = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
            out[0] = read_imagef(image, (int2)(2, 1));
            out[1] = read_imagef(image, sampler, (float2)(1, 0.5f));
            out[2] = read_imagef(image, sampler, (float2)(3, 1.5f));
        }";
        let (out, image) = (cl.buffer(&[[9.0_f32; 4]; 3]), crate::grey_image(cl, 3, &[0, 102, 0, 0, 0, 255]));
        cl.launch(&cl.kernel(source), &[&out, &image], &[1], &[]);
        let hundredths: Vec<_> = cl.read(&out).iter().map(|pixel| pixel.map(|part| (100.0 * part).round())).collect();
        assert_eq!(hundredths, [100.0, 20.0, 50.0].map(|red| [red, 0.0, 0.0, 100.0]));
    });
}

#[test]
fn floats_that_are_added_by_swapping_keep_their_subnormal_terms() {
    on_gpu(|cl| {
        let source = "kernel void k(volatile global float *sums, global const float *terms, global float *seen) {
            size_t id = get_global_id(0);
            float old, term = terms[id % 2];
            do old = sums[id % 2];
            while (atomic_cmpxchg((global int *)sums + id % 2, as_int(old), as_int(old + term)) != as_int(old));
            seen[id] = old;
        }";
        let (sums, seen) = (cl.buffer(&[0.0_f32; 2]), cl.buffer(&[0.0_f32; 2000]));
        cl.launch(&cl.kernel(source), &[&sums, &cl.buffer(&[1.0, f32::from_bits(1)]), &seen], &[2000], &[]);
        assert_eq!(cl.read(&sums), [1000.0, f32::from_bits(1000)]);
        assert_eq!(cl.read(&seen).iter().step_by(2).sum::<f32>(), 999.0 * 500.0);
    });
}
