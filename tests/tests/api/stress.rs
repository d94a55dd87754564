//! Many threads, and many calls. `LONG_TESTS=1` gives the long forms.

use std::ffi::c_void;
use std::sync::atomic::{AtomicIsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, ptr, thread};

use cruller_tests::opencl3::command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue};
use cruller_tests::opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use cruller_tests::opencl3::kernel::Kernel;
use cruller_tests::opencl3::memory::{Buffer, CL_MAP_READ, ClMem};
use cruller_tests::opencl3::program::Program;
use cruller_tests::opencl3::types::{CL_BLOCKING, cl_event};
use cruller_tests::{Argument, Session, Setup, Value, enqueue, eventually, is_long, read_on, set_arguments};

use crate::compiler_process::{compilers, recording};
use crate::{ADD, evaluate, size_of_process};

const ITEMS: usize = 20_000;

/// The callbacks that were set and have not fired.
static AWAITED: AtomicIsize = AtomicIsize::new(0);

extern "C" fn fire(_: cl_event, _: i32, _: *mut c_void) {
    AWAITED.fetch_sub(1, Ordering::SeqCst);
}

fn watch(event: &Event) {
    AWAITED.fetch_add(1, Ordering::SeqCst);
    event.set_callback(CL_COMPLETE, fire, ptr::null_mut()).unwrap();
}

/// One thread's objects. Each command that changes its numbers waits for the last, so that the first is known.
struct Wanderer<'a> {
    cl: &'a Session,
    program: &'a Program,
    random: fastrand::Rng,
    kernel: Kernel,
    numbers: Buffer<i32>,
    last: Option<Event>,
    first: i32,
}

impl Wanderer<'_> {
    fn valid_call(&mut self, queue: &CommandQueue) {
        let Self { cl, random, kernel, numbers, last, first, .. } = self;
        let after = Vec::from_iter(last.as_ref().map(Event::get));
        set_arguments(kernel, &[numbers, &Value(1)]);
        // SAFETY: all ranges are within their buffers, and the mapping is read only while it is open.
        unsafe {
            match random.u8(..24) {
                0 => *kernel = cl.first_kernel(self.program),
                1 => queue.flush().unwrap(),
                2 => queue.finish().unwrap(),
                3 => {
                    let gate = Event::new(create_user_event(cl.context.get()).unwrap());
                    let doomed = enqueue(queue, kernel, &[ITEMS], &[], &[&gate]).unwrap();
                    watch(&doomed);
                    set_user_event_status(gate.get(), -1).unwrap();
                    assert!(random.bool() || doomed.wait().is_err());
                }
                4 | 5 => {
                    last.iter().for_each(|event| event.wait().unwrap());
                    assert_eq!(read_on(queue, numbers)[0], *first);
                }
                6 => {
                    *first = random.i32(..1000);
                    *last = Some(queue.enqueue_fill_buffer(numbers, &[*first], 0, 4 * ITEMS, &after).unwrap());
                }
                7 => {
                    let mut copy = cl.buffer(&[0; ITEMS]);
                    *last = Some(queue.enqueue_copy_buffer(numbers, &mut copy, 0, 0, 4 * ITEMS, &after).unwrap());
                    *numbers = copy;
                }
                8 => {
                    let mut mapped = ptr::null_mut();
                    queue.enqueue_map_buffer(numbers, CL_BLOCKING, CL_MAP_READ, 0, 4, &mut mapped, &after).unwrap();
                    assert_eq!(*mapped.cast::<i32>(), *first);
                    *last = Some(queue.enqueue_unmap_mem_object(numbers.get(), mapped, &[]).unwrap());
                }
                9 => last.iter().for_each(watch),
                10 => *last = Some(queue.enqueue_barrier_with_wait_list(&after).unwrap()),
                11 if random.u8(..16) == 0 => {
                    let value = random.i32(0..3);
                    assert_eq!(evaluate(&Session::on(cl.devices.clone()), "", &value.to_string(), ""), value);
                }
                choice => {
                    let part = numbers.create_sub_buffer(0, 0, ITEMS).unwrap();
                    if choice % 2 == 0 {
                        part.set(kernel, 0).unwrap();
                    }
                    *last =
                        Some(enqueue(queue, kernel, &[random.usize(1..=ITEMS)], &[], &Vec::from_iter(&*last)).unwrap());
                    *first += 1;
                }
            }
        }
    }

    fn invalid_call(&mut self, queue: &CommandQueue) {
        let Self { cl, random, kernel, numbers, .. } = self;
        let beyond = 4 * ITEMS + (random.usize(1..usize::MAX / 2) >> random.u32(..60)) + 1;
        // SAFETY: the driver must refuse each call before it touches any memory.
        let is_refused = unsafe {
            match random.u8(..12) {
                0 => Value(0_u64).set(kernel, random.u32(1..)).is_err(),
                1 => Value(queue.get()).set(kernel, 0).is_err(),
                2 => enqueue(queue, kernel, &[7], &[2], &[]).is_err(),
                3 => enqueue(queue, &cl.first_kernel(self.program), &[1], &[], &[]).is_err(),
                4 => queue.enqueue_read_buffer(numbers, CL_BLOCKING, beyond, &mut [0], &[]).is_err(),
                5 => queue.enqueue_fill_buffer(numbers, &[0], 0, beyond, &[]).is_err(),
                6 => queue.enqueue_marker_with_wait_list(&[numbers.get()]).is_err(),
                7 => queue.enqueue_unmap_mem_object(numbers.get(), ptr::without_provenance_mut(1), &[]).is_err(),
                8 => numbers.create_sub_buffer(0, 0, beyond / 4 + 1).is_err(),
                9 => Buffer::<u8>::create(&cl.context, 0, usize::MAX - beyond, ptr::null_mut()).is_err(),
                10 => Kernel::create(self.program, "missing").is_err(),
                _ => self.last.iter().all(|event| set_user_event_status(event.get(), CL_COMPLETE).is_err()),
            }
        };
        assert!(is_refused);
    }
}

/// Makes random calls on shared queues and on one of its own. Gives their number.
fn wander(cl: &Session, program: &Program, shared: &[CommandQueue], seed: u64) -> usize {
    let (random, kernel, numbers) = (fastrand::Rng::with_seed(seed), cl.first_kernel(program), cl.buffer(&[0; ITEMS]));
    let mut wanderer = Wanderer { cl, program, random, kernel, numbers, last: None, first: 0 };
    let (mut own, start) = (cl.new_queue(0, 0), Instant::now());
    let goes_on = |step: &usize| if is_long() { start.elapsed() < Duration::from_secs(600) } else { *step < 400 };
    let step = |_| {
        let queue = shared.get(wanderer.random.usize(..=shared.len())).unwrap_or(&own);
        match wanderer.random.u8(..16) {
            0 => own = cl.new_queue(wanderer.random.usize(..2), 0),
            1..5 => wanderer.invalid_call(queue),
            _ => wanderer.valid_call(queue),
        }
    };
    (0..).take_while(goes_on).map(step).count()
}

#[test]
fn sixteen_threads_of_valid_and_invalid_calls_neither_deadlock_nor_lose_a_launch() {
    let printed = Setup::cpu().with("CRULLER_DEVICES", "cpu,cpu").with("CRULLER_THREADS", "3").run(|cl| {
        let program = &cl.build(ADD, "").unwrap();
        let shared = &[cl.new_queue(0, 0), cl.new_queue(1, 0), cl.new_queue(0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)];
        let steps: usize = thread::scope(|scope| {
            let threads: Vec<_> = (0..16).map(|seed| scope.spawn(move || wander(cl, program, shared, seed))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).sum()
        });
        eventually(|| AWAITED.load(Ordering::SeqCst) == 0);
        println!("{steps} steps");
    });
    print!("{}", printed.unwrap().output);
}

#[test]
fn launches_builds_and_queues_leave_memory_threads_and_descriptors_flat() {
    // The allocator counts the free blocks that it keeps for each thread as being in use.
    let printed = recording().with("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0").run(|cl| {
        let count = |folder| fs::read_dir(folder).unwrap().count() as u64;
        let round = |number: usize| {
            let cl = Session::on(cl.devices.clone());
            assert_eq!(evaluate(&cl, "", &number.to_string(), ""), number as i32);
            let (kernel, numbers) = (cl.kernel(ADD), cl.buffer(&[0; 64]));
            (0..1000).for_each(|_| _ = cl.launch(&kernel, &[&numbers, &Value(1)], &[64], &[]));
            assert_eq!(cl.read(&numbers), [1000; 64]);
        };
        // Each with the growth that is no leak: the C library keeps some stacks and arenas for new threads.
        let measure = || {
            [
                // SAFETY: the call has no preconditions.
                ("heap", unsafe { libc::mallinfo2() }.uordblks as u64, 64 << 10),
                ("resident memory", size_of_process("self", "VmRSS:"), 4 << 20),
                ("mappings", fs::read_to_string("/proc/self/maps").unwrap().lines().count() as u64, 32),
                ("descriptors", count("/proc/self/fd"), 0),
                ("compiler's resident memory", size_of_process(compilers()[0], "RssAnon:"), 4 << 20),
            ]
        };
        (0..3).for_each(round);
        let (before, threads) = (measure(), count("/proc/self/task"));
        (3..).take(if is_long() { 1000 } else { 20 }).for_each(round);
        eventually(|| count("/proc/self/task") <= threads);
        for ((name, before, slack), (_, after, _)) in before.into_iter().zip(measure()) {
            println!("{name}: {before}, then {after}");
            assert!(after <= before + slack);
        }
    });
    print!("{}", printed.unwrap().output);
}
