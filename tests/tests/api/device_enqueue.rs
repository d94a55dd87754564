//! Kernels that enqueue kernels.

use std::{mem, ptr};

use cruller_program::binary::Binary;
use cruller_tests::opencl3::command_queue::*;
use cruller_tests::opencl3::device::set_default_device_command_queue;
use cruller_tests::opencl3::error_codes::*;
use cruller_tests::opencl3::kernel::Kernel;
use cruller_tests::opencl3::memory::*;
use cruller_tests::opencl3::program::{self, Program};
use cruller_tests::{Argument, Session, Setup, Value, enqueue, set_arguments};

use crate::assemble;

const SOURCE: &str = include_str!("device_enqueue.cl");
const ON_DEVICE: u64 = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
const DEFAULT: u64 = ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
const FAILURE: i32 = -101;

/// Runs a body with one of the kernels and a default queue. Broxton does not share the host's cache.
fn with_kernel(name: &str, body: impl Fn(&Session, &Kernel)) -> Vec<String> {
    let setups = [Setup::cpu(), Setup::cpu().with("CRULLER_SPECIALISE", "always"), Setup::simulated("bxt")];
    let run = |setup: &Setup| {
        setup.run(|cl| {
            let _queue = cl.new_queue(0, DEFAULT);
            body(cl, &Kernel::create(&cl.build(SOURCE, "-cl-std=CL2.0").unwrap(), name).unwrap());
        })
    };
    setups.iter().filter_map(run).map(|printed| printed.output).collect()
}

fn check_sort(cl: &Session, kernel: &Kernel) {
    let numbers = cl.buffer(&(0..101).map(|i| i * 37 % 101).collect::<Vec<i32>>());
    cl.launch(kernel, &[&numbers, &Value(101)], &[1], &[]);
    assert!(cl.read(&numbers).into_iter().eq(0..101));
}

#[test]
fn blocks_recurse() {
    with_kernel("sort", check_sort);
}

#[test]
fn blocks_are_hidden_and_survive_links_and_binaries() {
    Setup::cpu().run(|cl| {
        let (_queue, devices) = (cl.new_queue(0, DEFAULT), cl.context.devices());
        let other = "static void sort_part(global int *p) {
                enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *p = 7; });
            }
            kernel void other(global int *p) { sort_part(p); }";
        let objects = [other, SOURCE].map(|source| {
            let mut object = Program::create_from_source(&cl.context, source).unwrap();
            object.compile(devices, "-cl-std=CL3.0", &[], &[]).map(|()| object).unwrap()
        });
        let inputs = objects.each_ref().map(Program::get);
        // SAFETY: all handles are alive, and there is no callback.
        let linked = unsafe { program::link_program(cl.context.get(), devices, c"", &inputs, None, ptr::null_mut()) };
        let binaries: Vec<Vec<u8>> =
            program::get_program_info(linked.unwrap(), program::CL_PROGRAM_BINARIES).unwrap().into();
        // Another machine's code is of no use, so the bitcode is linked once more.
        let portable = Binary { compiled: None, ..Binary::decode(&binaries[0]).unwrap() }.encode();
        let linked = Program::create_and_build_from_binary(&cl.context, &[&portable], "").unwrap();
        assert_eq!(linked.get_kernel_names().unwrap(), "other;sort;captures;order;gated;refusals;flood");
        check_sort(cl, &Kernel::create(&linked, "sort").unwrap());
        let result = cl.buffer(&[0]);
        cl.launch(&Kernel::create(&linked, "other").unwrap(), &[&result], &[1], &[]);
        assert_eq!(cl.read(&result), [7]);
    });
}

#[test]
fn a_block_captures_values_pointers_images_and_queues() {
    with_kernel("captures", |cl, kernel| {
        let format = cl_image_format { image_channel_order: CL_R, image_channel_data_type: CL_SIGNED_INT32 };
        let mut pixels = [8, 9];
        // SAFETY: zeros are a valid description, and the pixels fill the image.
        let image = unsafe {
            let description = cl_image_desc { image_type: CL_MEM_OBJECT_IMAGE1D, image_width: 2, ..mem::zeroed() };
            Image::create(&cl.context, CL_MEM_COPY_HOST_PTR, &format, &description, ptr::from_mut(&mut pixels).cast())
        };
        let (out, hidden, table) = (cl.buffer(&[0; 6]), cl.buffer(&[1000, 2000]), cl.buffer(&[0, 40]));
        let (image, queue) = (image.unwrap(), cl.new_queue(0, ON_DEVICE));
        assert_eq!(Value(cl.queue.get()).set(kernel, 4).unwrap_err().0, CL_INVALID_DEVICE_QUEUE);
        cl.launch(kernel, &[&out, &hidden, &table, &image, &Value(queue.get())], &[1], &[]);
        assert_eq!(cl.read(&out), [1, 15 * 11, 1120, 43, 2055, 9]);
    });
}

#[test]
fn an_event_ends_with_the_last_descendant_of_its_command() {
    let outputs = with_kernel("order", |cl, kernel| {
        let (log, times) = (cl.buffer(&[0; 6]), cl.buffer(&[0_u64; 2]));
        set_arguments(kernel, &[&log, &times]);
        let event = enqueue(&cl.new_queue(0, CL_QUEUE_PROFILING_ENABLE), kernel, &[1], &[], &[]).unwrap();
        event.wait().unwrap();
        assert_eq!(cl.read(&log), [5, 1, 2, 3, 4, 5]);
        assert!(
            event.profiling_command_end().unwrap() + cl.read(&times)[1] < event.profiling_command_complete().unwrap()
        );
    });
    assert!(outputs.iter().all(|output| output == "first\nlast\n"), "{outputs:?}");
}

#[test]
fn a_user_event_that_fails_or_never_ends_fails_the_launch() {
    with_kernel("gated", |cl, kernel| {
        for status in [-3, 1, 0] {
            let ran = cl.buffer(&[0]);
            let event = cl.launch(kernel, &[&ran, &Value(status)], &[1], &[]);
            assert_eq!((event.wait().is_ok(), cl.queue.finish().is_ok()), (status == 0, status == 0));
            assert_eq!(cl.read(&ran), [i32::from(status == 0)]);
        }
    });
}

#[test]
fn a_wrong_command_is_refused_on_the_device() {
    with_kernel("refusals", |cl, kernel| {
        let out = cl.buffer(&[0; 8]);
        cl.launch(kernel, &[&out], &[1], &[]);
        assert_eq!(cl.read(&out), [0, FAILURE, FAILURE, FAILURE, FAILURE, FAILURE, 0, 0]);
    });
}

#[test]
fn a_full_queue_refuses_commands_and_loses_none_and_events_are_used_again() {
    Setup::cpu().run(|cl| {
        let kernel = Kernel::create(&cl.build(SOURCE, "-cl-std=CL3.0").unwrap(), "flood").unwrap();
        let accepted = || {
            let counts = cl.buffer(&[0; 3]);
            cl.launch(&kernel, &[&counts], &[100_000], &[]);
            let [ran, accepted, without_event] = cl.read(&counts)[..] else { unreachable!() };
            assert_eq!((ran, without_event), (accepted, 0));
            accepted
        };
        assert_eq!(accepted(), 0);
        let small = cl.new_queue(0, DEFAULT);
        assert!((5000..20_000).contains(&accepted()));
        assert_eq!(cl.new_queue(0, DEFAULT).get(), small.get());
        assert_eq!(small.finish().unwrap_err().0, CL_INVALID_COMMAND_QUEUE);

        let device = cl.devices[0].id();
        // SAFETY: the device is the context's.
        let large = unsafe { CommandQueue::create_with_properties(&cl.context, device, ON_DEVICE, 16 << 20) }.unwrap();
        set_default_device_command_queue(cl.context.get(), device, large.get()).unwrap();
        assert_eq!(accepted(), 100_000);
    });
}

#[test]
fn a_device_whose_memory_moves_refuses_to_enqueue() {
    Setup::simulated("hsw").run(|cl| {
        assert_eq!(cl.devices[0].opencl_c_version().unwrap(), "OpenCL C 1.2 Cruller");
        assert!(cl.build(SOURCE, "-cl-std=CL2.0").unwrap_err().1.contains("get_default_queue"));
    });
}

#[test]
fn spirv_enqueues() {
    Setup::cpu().run(|cl| {
        let (_queue, out) = (cl.new_queue(0, DEFAULT), cl.buffer(&[0; 6]));
        cl.launch(&cl.first_kernel(&assemble(cl, "device_enqueue.spvasm")), &[&out], &[1], &[]);
        assert_eq!(cl.read(&out), [cl.devices[0].max_work_group_size().unwrap() as i32, 0, 77, 77, 77, 0]);
    });
}
