//! The driver's side of CUDA, on the stand-in for it in `cuda.c`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, ptr};

use cruller_tests::opencl3::error_codes::*;
use cruller_tests::opencl3::event::CL_COMPLETE;
use cruller_tests::opencl3::memory::{self, Buffer};
use cruller_tests::opencl3::types::CL_BLOCKING;
use cruller_tests::{Setup, Shared, enqueue, eventually, read_on, set_arguments};

use crate::grey_image;

const INCREMENT: &str = "kernel void increment(global int *p) { p[get_global_id(0)]++; }";

/// The folder with the library, under both names that are looked for.
static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cuda");
    // A body's process has it loaded.
    if env::var_os("LD_LIBRARY_PATH").is_none_or(|path| path != folder) {
        std::fs::create_dir_all(&folder).unwrap();
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/nvidia/cuda.c");
        for name in ["libcuda.so", "libcuda.so.1"] {
            let options = ["-std=gnu23", "-Wall", "-Werror", "-shared", "-fPIC", source, "-o", name];
            assert!(Command::new("clang-22").args(options).current_dir(&folder).status().unwrap().success());
        }
    }
    folder
});

fn mocked() -> Setup {
    Setup::default()
        .with("CRULLER_DEVICES", "nvidia")
        .with("CRULLER_SPECIALISE", "off")
        .with("LD_LIBRARY_PATH", &*LIBRARY)
}

#[test]
fn gpus_of_one_model_have_different_uuids() {
    mocked().run(|cl| assert_ne!(cl.devices[0].uuid_khr().unwrap(), cl.devices[1].uuid_khr().unwrap()));
}

#[test]
fn a_buffer_follows_its_launches_from_one_gpu_to_the_other() {
    mocked().run(|cl| {
        let (kernel, numbers, second) = (cl.kernel(INCREMENT), cl.buffer(&[1, 2, 3]), cl.new_queue(1, 0));
        let first = cl.launch(&kernel, &[&numbers], &[3], &[]);
        enqueue(&second, &kernel, &[2], &[], &[&first]).unwrap();
        assert_eq!(read_on(&second, &numbers), [3, 4, 4]);
        assert_eq!(cl.read(&numbers), [3, 4, 4]);
    });
}

#[test]
fn both_gpus_and_the_host_share_fine_grained_memory() {
    // SAFETY: the allocation holds one int, and the host uses it only while no kernel runs.
    mocked().run(|cl| unsafe {
        let allocate = |flags| memory::svm_alloc(cl.context.get(), flags | memory::CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0);
        assert!(allocate(memory::CL_MEM_SVM_ATOMICS).is_err());
        let (number, kernel) = (allocate(0).unwrap().cast::<i32>(), cl.kernel(INCREMENT));
        *number = 5;
        set_arguments(&kernel, &[&Shared(number)]);
        (0..2).for_each(|gpu| enqueue(&cl.new_queue(gpu, 0), &kernel, &[1], &[], &[]).unwrap().wait().unwrap());
        assert_eq!(*number, 7);
    });
}

#[test]
fn each_kind_of_unified_memory_is_filled_launched_on_and_copied() {
    // SAFETY: each function has its type from the extension's header, and each allocation holds two ints.
    mocked().run(|cl| unsafe {
        use opencl_sys::*;
        let (context, queue, gpu) = (cl.context.get(), cl.queue.get(), cl.devices[0].id());
        let on_host = cl.extension::<clHostMemAllocINTEL_t>(c"clHostMemAllocINTEL").unwrap();
        let on_device = cl.extension::<clDeviceMemAllocINTEL_t>(c"clDeviceMemAllocINTEL").unwrap();
        let shared = cl.extension::<clSharedMemAllocINTEL_t>(c"clSharedMemAllocINTEL").unwrap();
        let fill = cl.extension::<clEnqueueMemFillINTEL_t>(c"clEnqueueMemFillINTEL").unwrap();
        let pass = cl.extension::<clSetKernelArgMemPointerINTEL_t>(c"clSetKernelArgMemPointerINTEL").unwrap();
        let copy = cl.extension::<clEnqueueMemcpyINTEL_t>(c"clEnqueueMemcpyINTEL").unwrap();
        let (none, unwanted, kernel) = (ptr::null(), ptr::null_mut(), cl.kernel(INCREMENT));
        for start in [
            on_host(context, none, 8, 0, unwanted),
            on_device(context, gpu, none, 8, 0, unwanted),
            shared(context, gpu, none, 8, 0, unwanted),
        ] {
            let mut numbers = [0; 2];
            assert_eq!(fill(queue, start, ptr::from_ref(&7).cast(), 4, 8, 0, ptr::null(), ptr::null_mut()), 0);
            assert_eq!(pass(kernel.get(), 0, start.byte_add(4)), 0);
            enqueue(&cl.queue, &kernel, &[1], &[], &[]).unwrap();
            assert_eq!(copy(queue, CL_TRUE, numbers.as_mut_ptr().cast(), start, 8, 0, ptr::null(), ptr::null_mut()), 0);
            assert_eq!(numbers, [7, 8]);
        }
    });
}

#[test]
fn launches_that_nobody_flushes_all_end() {
    mocked().run(|cl| {
        let (kernel, number) = (cl.kernel(INCREMENT), cl.buffer(&[0]));
        for count in [1, 5, 1000] {
            let events: Vec<_> = (0..count).map(|_| cl.launch(&kernel, &[&number], &[1], &[])).collect();
            eventually(|| events.iter().all(|event| event.command_execution_status().unwrap().0 == CL_COMPLETE));
        }
        assert_eq!(cl.read(&number), [1006]);
    });
}

#[test]
fn a_lost_context_fails_all_on_its_gpu_and_nothing_on_the_other() {
    mocked().run(|cl| {
        let (kernel, fault, number) = (cl.kernel(INCREMENT), cl.kernel("kernel void fault() {}"), cl.buffer(&[0]));
        let second = cl.new_queue(1, 0);
        let event = enqueue(&second, &fault, &[1], &[], &[]).unwrap();
        assert_eq!(second.finish().unwrap_err().0, CL_OUT_OF_RESOURCES);
        assert_eq!(event.command_execution_status().unwrap().0, CL_OUT_OF_RESOURCES);

        cl.launch(&kernel, &[&number], &[1], &[]).wait().unwrap();
        assert!(enqueue(&second, &kernel, &[1], &[], &[]).unwrap().wait().is_err());
        assert_eq!(cl.read(&number), [1]);
    });
}

#[test]
fn a_failed_allocation_is_an_error_until_memory_is_freed() {
    mocked().run(|cl| {
        // SAFETY: no host pointer is passed.
        let allocate = || unsafe { Buffer::<u8>::create(&cl.context, 0, 24 << 20, ptr::null_mut()) };
        let [first, _second] = [allocate().unwrap(), allocate().unwrap()];
        assert_eq!(allocate().unwrap_err().0, CL_MEM_OBJECT_ALLOCATION_FAILURE);
        drop(first);
        allocate().unwrap();
    });
}

#[test]
fn machine_code_is_cached_for_each_level_and_described_on_request() {
    let printed = mocked().run(|cl| {
        for options in ["", "", "-cl-nv-opt-level=1"] {
            cl.kernel_with(INCREMENT, options);
        }
        let log = cl.build(INCREMENT, "-cl-nv-verbose").unwrap().get_build_log(cl.devices[0].id()).unwrap();
        assert!(log.contains("for increment") && log.contains("Used 42 registers"), "{log}");
    });
    printed.inspect(|printed| assert_eq!(printed.errors, "assembling at level 4\nassembling at level 1\n"));
}

#[test]
fn an_image_of_any_width_is_a_texture_and_keeps_its_pixels() {
    let printed = mocked().run(|cl| {
        let (image, mut part) = (grey_image(cl, 5, &Vec::from_iter(0..15)), [0_u8; 4]);
        cl.launch(&cl.kernel("kernel void k(read_only image2d_t image) {}"), &[&image], &[1], &[]);
        let (origin, size) = ([2, 1, 0], [2, 2, 1]);
        // SAFETY: the call blocks, and the pixels fit.
        unsafe {
            cl.queue.enqueue_read_image(
                &image,
                CL_BLOCKING,
                origin.as_ptr(),
                size.as_ptr(),
                0,
                0,
                part.as_mut_ptr().cast(),
                &[],
            )
        }
        .unwrap();
        assert_eq!(part, [7, 8, 12, 13]);
    });
    printed.inspect(|printed| assert!(printed.errors.contains("texture of 5 by 3"), "{}", printed.errors));
}
