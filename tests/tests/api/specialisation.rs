//! Variants of a kernel for the facts of its launches.

use std::fs;

use cruller_tests::{Setup, Value, eventually};

use crate::compiler_process::{compilers, unload_compiler};
use crate::{ADD, evaluate};

#[test]
fn a_variant_serves_only_launches_that_keep_its_facts() {
    let setup = Setup::cpu().with("CRULLER_SPECIALISE", "always").with("CRULLER_LOG", "1");
    let printed = setup.run(|cl| {
        let kernel = cl.kernel(
            "kernel void k(global int *to, global int *from, int n) {
                 for (int i = 0; i < n; i++) to[32] += from[0] + 1;
             }",
        );
        let (one, other) = (cl.buffer(&[0; 64]), cl.buffer(&[0; 64]));
        // SAFETY: the part is within the buffer.
        let part_of_one = unsafe { one.create_sub_buffer(0, 32, 32) }.unwrap();
        let mut wanted = 0;
        for steps in 1..=6 {
            cl.launch(&kernel, &[&one, &other, &Value(steps)], &[1], &[]);
            cl.launch(&kernel, &[&one, &part_of_one, &Value(steps)], &[1], &[]);
            wanted = (0..steps).fold(wanted + steps, |sum, _| 2 * sum + 1);
            assert_eq!(cl.read(&one)[32], wanted);
        }
    });
    let log = printed.unwrap().errors;
    assert_eq!(log.matches("kernel k (Full").count(), 8, "{log}");
    assert!(log.contains("disjoint: true") && log.contains("disjoint: false"), "{log}");
}

#[test]
fn plain_data_never_becomes_a_fact() {
    let setup = Setup::cpu().with("CRULLER_SPECIALISE", "always").with("CRULLER_LOG", "1");
    let printed =
        setup.run(|cl| _ = cl.launch(&cl.kernel(ADD), &[&cl.buffer(&[0]), &Value(123_456)], &[1], &[]).wait());
    let log = printed.unwrap().errors;
    assert!(log.contains("(Full") && !log.contains("Integer"), "{log}");
}

#[test]
fn a_hot_kernel_keeps_running_and_builds_go_on_while_its_variant_is_compiled() {
    let hold_the_second = "echo $$ >> pids; if [ $(wc -l < pids) = 2 ]; then until [ -e go ]; do sleep 0.01; done; fi";
    Setup::cpu().before_compiler(hold_the_second).run(|cl| {
        let (kernel, numbers) = (cl.kernel(ADD), cl.buffer(&vec![0; 1 << 16]));
        unload_compiler(cl);
        let mut launches = 0;
        let mut launch = || {
            cl.launch(&kernel, &[&numbers, &Value(1)], &[1 << 16], &[]).wait().unwrap();
            launches += 1;
        };
        while compilers().len() < 2 {
            launch();
        }
        assert_eq!(evaluate(cl, "", "3", ""), 3);
        launch();
        let entries = || fs::read_dir("cache/cruller").unwrap().count();
        let before = entries();
        fs::write("go", "").unwrap();
        eventually(|| entries() > before);
        (0..100).for_each(|_| launch());
        assert!(cl.read(&numbers).iter().all(|&number| number == launches));
    });
}

#[test]
fn a_long_launch_that_may_change_variant_midway_runs_each_item_once() {
    Setup::cpu().run(|cl| {
        let kernel = cl.kernel(
            "kernel void k(global uint *p, int n) {
                 size_t me = get_global_id(1) * get_global_size(0) + get_global_id(0);
                 uint x = p[me] + me;
                 for (int i = 0; i < n; i++) x = rotate(x, 1u) + (x & (x >> 31) & p[me]);
                 p[me] = x;
             }",
        );
        let numbers = cl.buffer(&vec![0_u32; 1050 * 1001]);
        cl.launch(&kernel, &[&numbers, &Value(32 * 300)], &[1050, 1001], &[10, 7]);
        assert!(cl.read(&numbers).into_iter().eq(0..1050 * 1001));
    });
}

#[test]
fn a_launch_whose_variant_cannot_be_had_fails_the_next_wait() {
    Setup::cpu().with("CRULLER_SPECIALISE", "always").before_compiler("mkdir started || exit").run(|cl| {
        let (kernel, numbers) = (cl.kernel(ADD), cl.buffer(&[0]));
        unload_compiler(cl);
        cl.launch(&kernel, &[&numbers, &Value(1)], &[1], &[]);
        assert!(cl.queue.finish().is_err());
        assert_eq!(cl.read(&numbers), [0]);
    });
}
