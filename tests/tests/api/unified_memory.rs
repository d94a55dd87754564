//! `cl_intel_unified_shared_memory`, whose functions applications look up by name.

use std::ffi::c_void;
use std::ptr;

use cruller_tests::opencl3::error_codes::*;
use cruller_tests::{Argument, Setup, Value, enqueue};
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
