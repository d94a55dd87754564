//! The callbacks of builds, contexts and memory objects. Those of events are in `queues`.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

use cruller_tests::opencl3::command_queue::CommandQueue;
use cruller_tests::opencl3::context::Context;
use cruller_tests::opencl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use cruller_tests::opencl3::memory::{ClMem, set_mem_object_destructor_callback};
use cruller_tests::opencl3::program::{CL_BUILD_ERROR, CL_BUILD_SUCCESS, Program, build_program};
use cruller_tests::opencl3::types::{cl_mem, cl_program};
use cruller_tests::{Session, Setup, Value};

use crate::exhaustion::launch_without_room;
use crate::{ADD, check_that_it_works, evaluate, unspecialised};

/// A question that a callback puts to the driver, before it builds and runs a kernel.
struct Errand<'a, T> {
    cl: &'a Session,
    question: &'a (dyn Fn() -> T + Sync),
    answer: OnceLock<T>,
}

impl<'a, T> Errand<'a, T> {
    fn new(cl: &'a Session, question: &'a (dyn Fn() -> T + Sync)) -> Self {
        Self { cl, question, answer: OnceLock::new() }
    }

    fn data(&self) -> *mut c_void {
        ptr::from_ref(self).cast_mut().cast()
    }

    extern "C" fn run<Handle>(_: Handle, errand: *mut c_void) {
        // SAFETY: each test waits for the answer before it drops the errand.
        let errand = unsafe { &*errand.cast::<Self>() };
        let answer = (errand.question)();
        assert_eq!(evaluate(errand.cl, "", "42", ""), 42);
        assert!(errand.answer.set(answer).is_ok());
    }
}

#[test]
fn that_of_a_build_fires_on_errors_too_and_may_ask_for_the_status() {
    Setup::cpu().run(|cl| {
        for (source, outcome, status) in
            [(ADD, Ok(()), CL_BUILD_SUCCESS), ("wrong", Err(CL_BUILD_PROGRAM_FAILURE), CL_BUILD_ERROR)]
        {
            let program = Program::create_from_source(&cl.context, source).unwrap();
            let question = || program.get_build_status(cl.devices[0].id()).unwrap();
            let (errand, callback) = (Errand::new(cl, &question), Errand::<i32>::run::<cl_program>);
            assert_eq!(build_program(program.get(), cl.context.devices(), c"", Some(callback), errand.data()), outcome);
            assert_eq!(*errand.answer.wait(), status);
        }
    });
}

#[test]
fn that_of_a_buffer_comes_after_its_last_launch_and_may_call_the_driver() {
    Setup::cpu().run(|cl| {
        let (kernel, numbers) = (cl.kernel(ADD), cl.buffer(&vec![0; 1 << 20]));
        let launch = cl.launch(&kernel, &[&numbers, &Value(1)], &[1 << 20], &[]);
        let question = || launch.wait().is_ok();
        let errand = Errand::new(cl, &question);
        // SAFETY: the buffer is alive.
        unsafe { set_mem_object_destructor_callback(numbers.get(), Errand::<bool>::run::<cl_mem>, errand.data()) }
            .unwrap();
        drop((kernel, numbers));
        cl.queue.flush().unwrap();
        assert!(errand.answer.wait());
    });
}

#[test]
fn that_of_a_context_is_told_of_a_fault_and_may_wait_for_the_queue() {
    extern "C" fn listen(message: *const c_char, _: *const c_void, _: usize, errand: *mut c_void) {
        // SAFETY: the message is a C string.
        assert!(unsafe { CStr::from_ptr(message) }.to_string_lossy().contains("failed a command"));
        Errand::<bool>::run((), errand);
    }
    unspecialised().run(|cl| {
        let failing = OnceLock::<Session>::new();
        let question = || failing.wait().queue.finish().is_err();
        let errand = Errand::new(cl, &question);
        let context = Context::from_devices(cl.context.devices(), &[], Some(listen), errand.data()).unwrap();
        let queue = CommandQueue::create_default(&context, 0).unwrap();
        let failing = failing.get_or_init(|| Session { devices: cl.devices.clone(), context, queue });
        check_that_it_works(cl);
        assert!(launch_without_room(failing).is_err());
        assert!(errand.answer.wait());
    });
}
