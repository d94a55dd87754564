//! Many threads, and many calls.

use std::{env, fs, thread};

use cruller_tests::opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use cruller_tests::opencl3::event::{Event, create_user_event, set_user_event_status};
use cruller_tests::opencl3::program::Program;
use cruller_tests::{Argument, Session, Setup, Value, enqueue, eventually, read_on, set_arguments};

use crate::{ADD, evaluate, unspecialised};

/// `STRESS=1000 cargo test` makes these tests that many times as long.
fn scaled(count: usize) -> usize {
    count * env::var("STRESS").map_or(1, |factor| factor.parse().unwrap())
}

/// Random calls on shared and private queues, with each launch after the last, so that the sum is known.
fn wander(cl: &Session, program: &Program, shared: &[CommandQueue], seed: u64) {
    const ITEMS: usize = 20_000;
    let mut random = fastrand::Rng::with_seed(seed);
    let (mut kernel, mut own, numbers) = (cl.first_kernel(program), cl.new_queue(0, 0), cl.buffer(&[0; ITEMS]));
    let (mut last, mut sum): (Option<Event>, i32) = (None, 0);
    for _ in 0..scaled(300) {
        let queue = shared.get(random.usize(..=shared.len())).unwrap_or(&own);
        set_arguments(&kernel, &[&numbers, &Value(1)]);
        match random.u8(..10) {
            0 => kernel = cl.first_kernel(program),
            1 => own = cl.new_queue(random.usize(..2), 0),
            2 => queue.flush().unwrap(),
            3 => queue.finish().unwrap(),
            4 => assert!(
                Value(seed).set(&kernel, random.u32(1..)).is_err() && enqueue(queue, &kernel, &[7], &[2], &[]).is_err()
            ),
            5 => {
                let gate = Event::new(create_user_event(cl.context.get()).unwrap());
                let doomed = enqueue(queue, &kernel, &[ITEMS], &[], &[&gate]).unwrap();
                set_user_event_status(gate.get(), -1).unwrap();
                assert!(random.bool() || doomed.wait().is_err());
            }
            6 => {
                last.iter().for_each(|event| event.wait().unwrap());
                assert_eq!(read_on(queue, &numbers)[0], sum);
            }
            _ => {
                last = Some(enqueue(queue, &kernel, &[random.usize(1..=ITEMS)], &[], &Vec::from_iter(&last)).unwrap());
                sum += 1;
            }
        }
    }
}

#[test]
fn sixteen_threads_of_valid_and_invalid_calls_neither_deadlock_nor_lose_a_launch() {
    Setup::cpu().with("CRULLER_DEVICES", "cpu,cpu").with("CRULLER_THREADS", "3").run(|cl| {
        let program = &cl.build(ADD, "").unwrap();
        let shared = &[cl.new_queue(0, 0), cl.new_queue(1, 0), cl.new_queue(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)];
        thread::scope(|scope| (0..16).for_each(|seed| _ = scope.spawn(move || wander(cl, program, shared, seed))));
    });
}

#[test]
fn launches_builds_and_queues_leave_memory_threads_and_descriptors_flat() {
    // The allocator counts the free blocks that it keeps for each thread as being in use.
    unspecialised().with("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0").run(|cl| {
        let count = |folder| fs::read_dir(folder).unwrap().count();
        // SAFETY: the call has no preconditions.
        let heap = || unsafe { libc::mallinfo2() }.uordblks;
        let round = |number: usize| {
            let cl = Session::on(cl.devices.clone());
            assert_eq!(evaluate(&cl, "", &number.to_string(), ""), number as i32);
            let (kernel, numbers) = (cl.kernel(ADD), cl.buffer(&[0; 64]));
            (0..1000).for_each(|_| _ = cl.launch(&kernel, &[&numbers, &Value(1)], &[64], &[]));
            assert_eq!(cl.read(&numbers), [1000; 64]);
        };
        round(0);
        let before = (heap(), count("/proc/self/task"), count("/proc/self/fd"));
        (1..=scaled(10)).for_each(round);
        eventually(|| count("/proc/self/task") <= before.1);
        assert_eq!(count("/proc/self/fd"), before.2);
        assert!(heap() < before.0 + (64 << 10), "the heap grew from {} to {}", before.0, heap());
    });
}
