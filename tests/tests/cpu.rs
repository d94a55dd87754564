//! What the CPU device promises beyond the specification, because programs rely on it.

use cruller_tests::{Session, Setup, Value};

/// Runs a check on generic code, and on code for the facts of its launches.
fn in_each_variant(check: fn(&Session)) {
    for mode in ["off", "always"] {
        Setup::cpu().with("CRULLER_SPECIALISE", mode).run(check);
    }
}

#[test]
fn groups_of_one_can_take_turns_at_a_lock() {
    in_each_variant(|cl| {
        let kernel = cl.kernel(
            "kernel void count(volatile global int *state) {
                while (atomic_xchg(&state[0], 1)) {}
                state[1] += 1;
                atomic_xchg(&state[0], 0);
            }",
        );
        let state = cl.buffer(&[0, 0]);
        cl.launch(&kernel, &[&state], &[500], &[1]);
        assert_eq!(cl.read(&state), [0, 500]);
    });
}

#[test]
fn a_group_goes_on_past_a_barrier_without_those_that_returned() {
    in_each_variant(|cl| {
        let kernel = cl.kernel(
            "kernel void reverse(global int *out, int n) {
                local int ids[64];
                int me = get_local_id(0);
                if (me >= n) return;
                ids[me] = me;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[me] = ids[n - 1 - me];
            }",
        );
        let out = cl.buffer(&[-1; 64]);
        cl.launch(&kernel, &[&out, &Value(37)], &[64], &[64]);
        assert_eq!(cl.read(&out), (0..37).rev().chain([-1; 27]).collect::<Vec<_>>());
    });
}

#[test]
fn a_large_output_is_whole_when_the_launch_ends() {
    in_each_variant(|cl| {
        const COUNT: usize = (4 << 20) + 5;
        let kernel = cl.kernel("kernel void number(global uint *out) { out[get_global_id(0)] = get_global_id(0); }");
        let out = cl.buffer(&vec![0_u32; COUNT]);
        cl.launch(&kernel, &[&out], &[COUNT], &[]);
        assert!(cl.read(&out).into_iter().eq(0..COUNT as u32));
    });
}
