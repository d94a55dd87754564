//! The order of commands, events and callbacks.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

use cruller_tests::opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROFILING_ENABLE};
use cruller_tests::opencl3::error_codes::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST as WAIT_LIST_FAILED;
use cruller_tests::opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use cruller_tests::opencl3::types::cl_event;
use cruller_tests::{Session, Setup, Shared, Value, enqueue, eventually, read_on, set_arguments};

use crate::{ADD, evaluate};

/// Appends a digit, so that a number tells the order of the launches.
const APPEND: &str = "kernel void k(global int *p, int digit) { *p = *p * 10 + digit; }";

fn gate(cl: &Session) -> Event {
    Event::new(create_user_event(cl.context.get()).unwrap())
}

#[test]
fn a_queue_out_of_order_passes_a_blocked_command_but_not_a_barrier() {
    Setup::cpu().run(|cl| {
        let (queue, gate) = (cl.new_queue(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), gate(cl));
        let (kernel, digits) = (cl.kernel(APPEND), cl.buffer(&[0]));
        let append = |digit: i32, after: &[&Event]| {
            set_arguments(&kernel, &[&digits, &Value(digit)]);
            enqueue(&queue, &kernel, &[1], &[], after).unwrap()
        };
        append(1, &[&gate]);
        let passing = append(2, &[]);
        // SAFETY: the list is empty.
        unsafe { queue.enqueue_barrier_with_wait_list(&[]) }.unwrap();
        append(3, &[]);
        passing.wait().unwrap();
        set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
        assert_eq!(read_on(&queue, &digits), [213]);
    });
}

#[test]
fn commands_that_wait_for_each_other_across_queues_keep_their_order() {
    Setup::cpu().run(|cl| {
        let (queues, gate) = ([cl.new_queue(0, 0), cl.new_queue(0, 0), cl.new_queue(0, 0)], gate(cl));
        let (kernel, digits) = (cl.kernel(APPEND), cl.buffer(&[0]));
        let mut last = None;
        for digit in 1..=9 {
            set_arguments(&kernel, &[&digits, &Value(digit as i32)]);
            last = Some(enqueue(&queues[digit % 3], &kernel, &[1], &[], &[last.as_ref().unwrap_or(&gate)]).unwrap());
        }
        set_user_event_status(gate.get(), CL_COMPLETE).unwrap();
        assert_eq!(read_on(&queues[0], &digits), [123_456_789]);
    });
}

#[test]
fn a_failure_stops_the_commands_that_wait_for_it_and_no_others() {
    Setup::cpu().run(|cl| {
        let (kernel, digits, gate) = (cl.kernel(APPEND), cl.buffer(&[0]), gate(cl));
        set_arguments(&kernel, &[&digits, &Value(1)]);
        let first = enqueue(&cl.queue, &kernel, &[1], &[], &[&gate]).unwrap();
        let second = enqueue(&cl.queue, &kernel, &[1], &[], &[&first]).unwrap();
        cl.launch(&kernel, &[&digits, &Value(2)], &[1], &[]);
        set_user_event_status(gate.get(), -99).unwrap();
        assert_eq!(second.wait().unwrap_err().0, WAIT_LIST_FAILED);
        assert_eq!(cl.read(&digits), [2]);
    });
}

#[test]
fn a_command_starts_without_a_flush() {
    Setup::cpu().run(|cl| {
        let (kernel, flag) = (cl.kernel(ADD), AtomicI32::new(0));
        for count in 1..=3 {
            cl.launch(&kernel, &[&Shared(flag.as_ptr()), &Value(1)], &[1], &[]);
            eventually(|| flag.load(Ordering::SeqCst) == count);
        }
    });
}

#[test]
fn callbacks_fire_on_errors_too_and_may_build_launch_and_wait() {
    struct Errand<'a> {
        cl: &'a Session,
        outcome: OnceLock<(i32, i32)>,
    }
    extern "C" fn callback(_: cl_event, status: i32, errand: *mut c_void) {
        // SAFETY: the test waits for the outcome before it drops the errand.
        let errand = unsafe { &*errand.cast::<Errand>() };
        errand.outcome.set((status, evaluate(errand.cl, "", "42", ""))).unwrap();
    }
    Setup::cpu().run(|cl| {
        for (given, reported) in [(CL_COMPLETE, CL_COMPLETE), (-99, WAIT_LIST_FAILED)] {
            let (gate, errand) = (gate(cl), Errand { cl, outcome: OnceLock::new() });
            // SAFETY: the event is alive.
            let marker = unsafe { cl.queue.enqueue_marker_with_wait_list(&[gate.get()]) }.unwrap();
            marker.set_callback(CL_COMPLETE, callback, ptr::from_ref(&errand).cast_mut().cast()).unwrap();
            set_user_event_status(gate.get(), given).unwrap();
            assert_eq!(errand.outcome.wait(), &(reported, 42));
        }
    });
}

#[test]
fn the_times_of_commands_rise() {
    Setup::cpu().run(|cl| {
        let (queue, kernel, numbers) =
            (cl.new_queue(0, CL_QUEUE_PROFILING_ENABLE), cl.kernel(ADD), cl.buffer(&[0; 4096]));
        set_arguments(&kernel, &[&numbers, &Value(1)]);
        let events = [(); 2].map(|()| enqueue(&queue, &kernel, &[4096], &[], &[]).unwrap());
        queue.finish().unwrap();
        let times = events.map(|event| {
            let queries = [
                Event::profiling_command_queued,
                Event::profiling_command_submit,
                Event::profiling_command_start,
                Event::profiling_command_end,
            ];
            queries.map(|query| query(&event).unwrap())
        });
        assert!(times.iter().all(|times| times.is_sorted() && times[0] > 0) && times[0][3] <= times[1][2], "{times:?}");
    });
}
