//! `cl_intel_unified_shared_memory`, whose functions applications look up by name.

use std::ffi::c_void;
use std::time::Duration;
use std::{ptr, slice, thread};

use cruller_tests::opencl3::error_codes::*;
use cruller_tests::opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use cruller_tests::{Argument, Setup, Shared, Value, enqueue, set_arguments};
use opencl_sys as cl;

use crate::ADD;

#[test]
fn an_allocation_is_filled_launched_on_described_copied_and_freed() {
    // SAFETY: each function has its type from the extension's header, and all ranges are within the allocation.
    Setup::cpu().run(|session| unsafe {
        let allocate = session.extension::<cl::clDeviceMemAllocINTEL_t>(c"clDeviceMemAllocINTEL").unwrap();
        let fill = session.extension::<cl::clEnqueueMemFillINTEL_t>(c"clEnqueueMemFillINTEL").unwrap();
        let set_argument =
            session.extension::<cl::clSetKernelArgMemPointerINTEL_t>(c"clSetKernelArgMemPointerINTEL").unwrap();
        let describe = session.extension::<cl::clGetMemAllocInfoINTEL_t>(c"clGetMemAllocInfoINTEL").unwrap();
        let copy = session.extension::<cl::clEnqueueMemcpyINTEL_t>(c"clEnqueueMemcpyINTEL").unwrap();
        let free = session.extension::<cl::clMemBlockingFreeINTEL_t>(c"clMemBlockingFreeINTEL").unwrap();
        let (context, queue, kernel) = (session.context.get(), session.queue.get(), session.kernel(ADD));

        let start = allocate(context, session.devices[0].id(), ptr::null(), 16, 0, ptr::null_mut());
        let inside = start.byte_add(4);
        assert_eq!(fill(queue, start, ptr::from_ref(&7).cast(), 4, 16, 0, ptr::null(), ptr::null_mut()), CL_SUCCESS);
        assert_eq!(set_argument(kernel.get(), 0, inside), CL_SUCCESS);
        Value(1).set(&kernel, 1).unwrap();
        enqueue(&session.queue, &kernel, &[2], &[], &[]).unwrap();

        let mut base: *mut c_void = ptr::null_mut();
        describe(context, inside, cl::CL_MEM_ALLOC_BASE_PTR_INTEL, 8, ptr::from_mut(&mut base).cast(), ptr::null_mut());
        assert_eq!(base, start);

        let mut numbers = [0; 4];
        let mut read = |from, size| {
            copy(queue, cl::CL_TRUE, numbers.as_mut_ptr().cast(), from, size, 0, ptr::null(), ptr::null_mut())
        };
        assert_eq!([read(inside, 16), read(start, 16)], [CL_INVALID_VALUE, CL_SUCCESS]);
        assert_eq!(numbers, [7, 8, 8, 7]);
        assert_eq!([free(context, inside), free(context, start)], [CL_INVALID_VALUE, CL_SUCCESS]);
    });
}

#[test]
fn a_blocking_free_waits_for_the_commands_that_use_the_memory_and_for_no_others() {
    // SAFETY: each function has its type from the extension's header, and all ranges are within the allocation.
    Setup::cpu().run(|session| unsafe {
        let allocate = session.extension::<cl::clHostMemAllocINTEL_t>(c"clHostMemAllocINTEL").unwrap();
        let free = session.extension::<cl::clMemBlockingFreeINTEL_t>(c"clMemBlockingFreeINTEL").unwrap();
        let (context, kernel, numbers) = (session.context.get(), session.kernel(ADD), session.buffer(&[0]));
        let gate = || Event::new(create_user_event(context).unwrap());
        let (other_queue, closed) = (session.new_queue(0, 0), gate());
        set_arguments(&kernel, &[&numbers, &Value(1)]);
        enqueue(&other_queue, &kernel, &[1], &[], &[&closed]).unwrap();

        for is_argument in [true, false] {
            let (start, gate) = (allocate(context, ptr::null(), 4, 0, ptr::null_mut()).cast::<i32>(), gate());
            start.write(0);
            let user = if is_argument {
                set_arguments(&kernel, &[&Shared(start)]);
                enqueue(&session.queue, &kernel, &[1], &[], &[&gate])
            } else {
                let target = slice::from_raw_parts_mut(start, 1);
                session.queue.enqueue_read_buffer(&numbers, cl::CL_FALSE, 0, target, &[gate.get()])
            };
            thread::scope(|scope| {
                scope.spawn(|| {
                    thread::sleep(Duration::from_millis(50));
                    set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
                });
                assert_eq!(free(context, start.cast()), CL_SUCCESS);
                assert_eq!(user.unwrap().command_execution_status().unwrap().0, CL_COMPLETE);
            });
        }
    });
}
