//! Running out of memory, threads or descriptors gives an error code, and the driver goes on afterwards.

use std::ptr;

use cruller_tests::opencl3::error_codes::*;
use cruller_tests::opencl3::memory::*;
use cruller_tests::opencl3::types::{cl_image_desc, cl_image_format};
use cruller_tests::{Session, Value, enqueue, opencl3, set_arguments};

use crate::{ADD, check_that_it_works, evaluate, size_of_process, unspecialised};

/// Runs `body` under a lower limit.
fn limited<T>(resource: libc::__rlimit_resource_t, most: u64, body: impl FnOnce() -> T) -> T {
    let mut usual = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the limits are valid structures.
    unsafe {
        libc::getrlimit(resource, &mut usual);
        assert_eq!(libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, ..usual }), 0);
        let result = body();
        libc::setrlimit(resource, &usual);
        result
    }
}

fn with_room<T>(bytes: u64, body: impl FnOnce() -> T) -> T {
    limited(libc::RLIMIT_AS, size_of_process("self", "VmSize:") + bytes, body)
}

#[test]
fn buffers_images_and_shared_memory_that_do_not_fit_are_refused() {
    unspecialised().run(|cl| {
        let format = cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_FLOAT };
        // SAFETY: zeros are a valid description, and no host pointer is given.
        with_room(128 << 20, || unsafe {
            let plane = cl_image_desc {
                image_type: CL_MEM_OBJECT_IMAGE2D,
                image_width: 4096,
                image_height: 4096,
                ..std::mem::zeroed()
            };
            let buffer = Buffer::<u8>::create(&cl.context, 0, 256 << 20, ptr::null_mut());
            let image = Image::create(&cl.context, 0, &format, &plane, ptr::null_mut());
            assert_eq!([buffer.unwrap_err().0, image.unwrap_err().0], [CL_MEM_OBJECT_ALLOCATION_FAILURE; 2]);
            assert!(svm_alloc(cl.context.get(), CL_MEM_READ_WRITE, 256 << 20, 0).is_err());
        });
        check_that_it_works(cl);
    });
}

/// Launches a kernel whose private arrays cannot be allocated, and waits for it.
pub fn launch_without_room(cl: &Session) -> opencl3::Result<()> {
    let kernel = cl.kernel(
        "kernel void k(global int *p) { int a[1 << 20]; a[*p] = 1; barrier(CLK_LOCAL_MEM_FENCE); p[1] = a[p[2]]; }",
    );
    let numbers = cl.buffer(&[0; 3]);
    set_arguments(&kernel, &[&numbers]);
    with_room(512 << 20, || enqueue(&cl.queue, &kernel, &[512], &[512], &[])?.wait())
}

#[test]
fn a_launch_whose_private_memory_does_not_fit_fails() {
    unspecialised().run(|cl| {
        assert!(launch_without_room(cl).is_err());
        // The queue may report the fault once more.
        let _ = cl.queue.finish();
        check_that_it_works(cl);
    });
}

#[test]
fn without_room_for_a_thread_a_launch_runs_or_fails() {
    unspecialised().with("CRULLER_THREADS", "3").run(|cl| {
        let (kernel, numbers) = (cl.kernel(ADD), cl.buffer(&vec![0; 1 << 20]));
        set_arguments(&kernel, &[&numbers, &Value(1)]);
        let outcome =
            with_room(1 << 20, || enqueue(&cl.queue, &kernel, &[1 << 20], &[], &[]).and_then(|event| event.wait()));
        let _ = cl.queue.finish();
        assert_eq!(cl.read(&numbers), vec![i32::from(outcome.is_ok()); 1 << 20]);
        check_that_it_works(cl);
    });
}

#[test]
fn a_build_without_descriptors_fails_with_a_log() {
    unspecialised().run(|cl| {
        let (error, log) = limited(libc::RLIMIT_NOFILE, 0, || cl.build(ADD, "").unwrap_err());
        assert!(error == CL_BUILD_PROGRAM_FAILURE && log.contains("cannot start the compiler"), "{error}: {log}");
        assert_eq!(evaluate(cl, "", "7", ""), 7);
    });
}
