//! Launching kernels.

use cruller_tests::opencl3::error_codes::*;
use cruller_tests::{Argument, Local, Setup, Value, enqueue, set_arguments};

const NUMBER_ITEMS: &str = "kernel void k(global uint *p) { p[get_global_linear_id()] += get_global_linear_id() + 1; }";

#[test]
fn each_work_item_runs_once_for_any_shape_and_number_of_threads() {
    for threads in ["1", "3", "8"] {
        Setup::cpu().with("CRULLER_THREADS", threads).run(|cl| {
            let kernel = cl.kernel_with(NUMBER_ITEMS, "-cl-std=CL3.0");
            let shapes: [(&[usize], &[usize]); 6] = [
                (&[1], &[]),
                (&[100_003], &[]),
                (&[1000], &[64]),
                (&[37, 211], &[8, 4]),
                (&[3, 5000], &[]),
                (&[19, 7, 23], &[4, 2, 3]),
            ];
            for (global, local) in shapes {
                let count: usize = global.iter().product();
                let numbers = cl.buffer(&vec![0_u32; count]);
                cl.launch(&kernel, &[&numbers], global, local);
                assert!(cl.read(&numbers).into_iter().eq(1..=count as u32), "{global:?} in groups of {local:?}");
            }
        });
    }
}

#[test]
fn structures_and_local_arguments_reach_the_kernel() {
    Setup::cpu().run(|cl| {
        let kernel = cl.kernel(
            "typedef struct { char c; long l; } S;
             kernel void k(global long *out, local char *bytes, S s, local long4 *wide) {
                 local int own[3];
                 size_t me = get_local_id(0);
                 bytes[me] = me; own[me] = 10 * me; wide[me] = s.l * me;
                 barrier(CLK_LOCAL_MEM_FENCE);
                 out[me] = s.c + bytes[2 - me] + own[2 - me] + wide[2 - me].w;
             }",
        );
        let out = cl.buffer(&[0_i64; 3]);
        cl.launch(&kernel, &[&out, &Local(3), &Value([7_i64, 100]), &Local(96)], &[3], &[3]);
        assert_eq!(cl.read(&out), [229, 118, 7]);
    });
}

#[test]
fn bad_arguments_and_ranges_get_their_error_codes() {
    Setup::cpu().run(|cl| {
        let kernel = cl.kernel("kernel void k(global int *p, int n, local int *l) { *l = n; *p = *l; }");
        let refusal = |argument: &dyn Argument, index| argument.set(&kernel, index).unwrap_err().0;
        assert_eq!(refusal(&Value(1), 3), CL_INVALID_ARG_INDEX);
        assert_eq!(refusal(&Value(1_i64), 1), CL_INVALID_ARG_SIZE);
        assert_eq!(refusal(&Value(1), 2), CL_INVALID_ARG_VALUE);
        assert_eq!(refusal(&Value(cl.queue.get()), 0), CL_INVALID_MEM_OBJECT);

        let refusal =
            |global: &[usize], local: &[usize]| enqueue(&cl.queue, &kernel, global, local, &[]).unwrap_err().0;
        assert_eq!(refusal(&[4], &[]), CL_INVALID_KERNEL_ARGS);
        let buffer = cl.buffer(&[0]);
        set_arguments(&kernel, &[&buffer, &Value(1), &Local(1 << 30)]);
        assert_eq!(refusal(&[4], &[]), CL_OUT_OF_RESOURCES);
        assert_eq!(refusal(&[10], &[4]), CL_INVALID_WORK_GROUP_SIZE);
        assert_eq!(refusal(&[1024, 1024], &[1024, 1024]), CL_INVALID_WORK_GROUP_SIZE);
        assert_eq!(refusal(&[1; 4], &[]), CL_INVALID_WORK_DIMENSION);
        assert_eq!(refusal(&[usize::MAX; 2], &[]), CL_INVALID_GLOBAL_WORK_SIZE);
    });
}

#[test]
fn printf_reaches_standard_output_in_the_order_of_the_launches() {
    let printed = Setup::cpu().run(|cl| {
        let kernel =
            cl.kernel(r#"kernel void k(int n) { printf("%s %03d %.1v2hlf\n", "launch", n, (float2)(n, 0.5f)); }"#);
        (1..=2).for_each(|number| _ = cl.launch(&kernel, &[&Value(number)], &[1], &[]));
        cl.queue.finish().unwrap();
    });
    assert_eq!(printed.unwrap().output, "launch 001 1.0,0.5\nlaunch 002 2.0,0.5\n");
}
