//! Pipes.

use std::{ptr, thread};

use cruller_tests::opencl3::error_codes::*;
use cruller_tests::opencl3::kernel::*;
use cruller_tests::opencl3::memory::{CL_MEM_READ_ONLY, ClMem, Pipe};
use cruller_tests::{Argument, Session, Setup, Value, enqueue, set_arguments};

use crate::{assemble, on_each_kind};

fn new_pipe(cl: &Session, packet_size: u32, capacity: u32) -> Pipe {
    // SAFETY: no pointer is passed.
    unsafe { Pipe::create(&cl.context, 0, packet_size, capacity) }.unwrap()
}

fn kernels<const N: usize>(cl: &Session, options: &str, names: [&str; N]) -> [Kernel; N] {
    let program = cl.build(include_str!("pipes.cl"), &format!("-cl-kernel-arg-info {options}")).unwrap();
    names.map(|name| Kernel::create(&program, name).unwrap())
}

#[test]
fn packets_keep_their_order_round_the_ring_and_stop_at_its_ends() {
    on_each_kind(|cl| {
        let [fill, drain] = kernels(cl, "-cl-std=CL2.0", ["fill", "drain"]);
        let (pipe, log) = (new_pipe(cl, 7, 5), cl.buffer(&[0; 8]));
        let run = |kernel, count: i32, first: i32| {
            cl.launch(kernel, &[&Value(pipe.get()), &log, &Value(count), &Value(first)], &[1], &[]);
            cl.read(&log)[..count as usize + 1].to_vec()
        };
        assert_eq!(run(&fill, 3, 10), [0, 0, 0, 3]);
        assert_eq!(run(&drain, 2, 0), [10, 11, 1]);
        assert_eq!(run(&fill, 6, 20), [0, 0, 0, 0, -1, -1, 5]);
        assert_eq!(run(&drain, 6, 0), [12, 20, 21, 22, 23, -1, 0]);
    });
}

#[test]
fn a_reservation_is_all_or_nothing_and_its_packets_stay_together() {
    on_each_kind(|cl| {
        for (prefix, run) in [("", 3), ("sub_group_", 4), ("work_group_", 20)] {
            let options = format!("-cl-std=CL3.0 -DPREFIX={prefix} -DRUN={run}");
            let [write, read] = kernels(cl, &options, ["write_runs", "read_runs"]);
            let group = if prefix.is_empty() { 1 } else { run };
            let pipe = new_pipe(cl, 4, 7 * run as u32 + 2);
            // The second round starts in the middle of the ring.
            for _ in 0..2 {
                let out = cl.buffer(&vec![-1; 9 * run]);
                cl.launch(&write, &[&Value(pipe.get())], &[9 * group], &[group]);
                cl.launch(&read, &[&Value(pipe.get()), &out], &[9 * group], &[group]);
                let mut runs: Vec<_> = cl.read(&out).chunks(run).filter(|run| run[0] >= 0).map(Vec::from).collect();
                runs.sort();
                runs.dedup();
                assert_eq!(runs.len(), 7, "{options}");
                assert!(runs.iter().all(|own| own.iter().copied().eq((own[0] / 100 * 100..).take(run))), "{runs:?}");
            }
        }
    });
}

#[test]
fn a_reader_beside_a_writer_gets_each_packet_once() {
    Setup::cpu().run(|cl| {
        const COUNT: usize = 2000;
        let kernels = kernels(cl, "-cl-std=CL3.0", ["produce", "consume"]);
        let (pipe, tallies) = (new_pipe(cl, 64, 37), [(); 2].map(|()| cl.buffer(&[0; COUNT])));
        thread::scope(|scope| {
            for (kernel, tally) in kernels.into_iter().zip(&tallies) {
                set_arguments(&kernel, &[&Value(pipe.get()), tally]);
                let queue = cl.new_queue(0, 0);
                scope.spawn(move || {
                    while cruller_tests::read_on(&queue, tally).contains(&0) {
                        enqueue(&queue, &kernel, &[COUNT], &[], &[]).unwrap();
                    }
                });
            }
        });
        assert_eq!(cl.read(&tallies[1]), [1; COUNT]);
    });
}

#[test]
fn a_pipe_is_not_a_buffer() {
    Setup::cpu().run(|cl| {
        let [fill, drain] = kernels(cl, "-cl-std=CL3.0", ["fill", "drain"]);
        let (pipe, buffer) = (new_pipe(cl, 7, 5), cl.buffer(&[0]));
        assert_eq!((pipe.pipe_packet_size().unwrap(), pipe.pipe_max_packets().unwrap()), (7, 5));
        assert_eq!(buffer.set(&fill, 0).unwrap_err().0, CL_INVALID_MEM_OBJECT);
        assert_eq!(Value(ptr::null::<u8>()).set(&fill, 0).unwrap_err().0, CL_INVALID_MEM_OBJECT);
        assert_eq!(Value(pipe.get()).set(&fill, 1).unwrap_err().0, CL_INVALID_MEM_OBJECT);
        assert_eq!(fill.get_arg_type_qualifier(0).unwrap(), u64::from(CL_KERNEL_ARG_TYPE_PIPE));
        assert_eq!(fill.get_arg_access_qualifier(0).unwrap(), CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
        assert_eq!(drain.get_arg_access_qualifier(0).unwrap(), CL_KERNEL_ARG_ACCESS_READ_ONLY);

        // SAFETY: no pointer is passed.
        let refusal = |flags, size, count| unsafe { Pipe::create(&cl.context, flags, size, count) }.unwrap_err().0;
        assert_eq!(refusal(CL_MEM_READ_ONLY, 4, 4), CL_INVALID_VALUE);
        assert_eq!([refusal(0, 0, 4), refusal(0, 4, 0), refusal(0, 1 << 20, 4)], [CL_INVALID_PIPE_SIZE; 3]);
        assert_eq!(refusal(0, 1024, u32::MAX), CL_MEM_OBJECT_ALLOCATION_FAILURE);
    });
}

#[test]
fn spirv_has_pipes() {
    Setup::cpu().run(|cl| {
        let program = assemble(cl, "pipes.spvasm");
        let [write, read] = ["write", "read"].map(|name| Kernel::create(&program, name).unwrap());
        let (pipe, numbers) = (new_pipe(cl, 4, 9), cl.buffer(&[11, 12, 13, 0, 0, 0]));
        let copy = cl.buffer(&[0; 6]);
        cl.launch(&write, &[&Value(pipe.get()), &numbers], &[1], &[]);
        cl.launch(&read, &[&Value(pipe.get()), &copy], &[1], &[]);
        assert_eq!(cl.read(&copy), [11, 13, 12, 3, 9, 0]);
    });
}
