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

#[test]
fn each_launch_runs_once_while_rival_tiles_take_turns() {
    Setup::cpu().run(|cl| {
        const COUNT: usize = 1 << 16;
        const LAUNCHES: u32 = 3000;
        let kernel = cl.kernel(
            "kernel void add(global uint4 *sums, global const uint4 *terms, global const uint *places) {
                sums[get_global_id(0)] += terms[places[get_global_id(0)]];
            }",
        );
        let places: Vec<u32> = (0..COUNT as u32).map(|index| index * 77 % 1000).collect();
        let (sums, terms) = (cl.buffer(&vec![0_u32; 4 * COUNT]), cl.buffer(&Vec::from_iter(0..4000_u32)));
        let order = cl.buffer(&places);
        (0..LAUNCHES).for_each(|_| _ = cl.launch(&kernel, &[&sums, &terms, &order], &[COUNT], &[]));
        let wanted = places.iter().flat_map(|place| (4 * place..4 * place + 4).map(|term| LAUNCHES * term));
        assert!(cl.read(&sums).into_iter().eq(wanted));
    });
}

#[test]
fn a_switch_with_a_case_for_every_value_takes_each() {
    in_each_variant(|cl| {
        let kernel = cl.kernel(
            "kernel void pick(global int *out, global const uchar *keys) {
                int i = get_global_id(0);
                switch (keys[i * 5 % 37] & 3) {
                case 0: out[i] = 10; break;
                case 1: out[i] += 20; break;
                case 2: out[i] *= 30; break;
                default: out[i] = -i;
                }
            }",
        );
        let (out, keys) = (cl.buffer(&[2; 37]), cl.buffer(&Vec::from_iter(0..37_u8)));
        cl.launch(&kernel, &[&out, &keys], &[37], &[]);
        assert_eq!(cl.read(&out), Vec::from_iter((0..37).map(|i| [10, 22, 60, -i][(i * 5 % 37 % 4) as usize])));
    });
}

#[test]
fn a_work_item_keeps_what_it_read_from_a_variable_before_it_wrote_there() {
    in_each_variant(|cl| {
        let kernel = cl.kernel(
            "kernel void replace(global int *out, global const int *who) {
                local int variable;
                int me = get_local_id(0), reader = who[0], writer = who[1], old = 0;
                if (me == 0) variable = 1;
                barrier(CLK_LOCAL_MEM_FENCE);
                if (me == reader) old = variable;
                if (me == writer) variable = 7;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[me] = 10 * variable + old;
            }",
        );
        let (out, who) = (cl.buffer(&[0; 1024]), cl.buffer(&[5, 5]));
        cl.launch(&kernel, &[&out, &who], &[1024], &[1024]);
        assert_eq!(cl.read(&out), Vec::from_iter((0..1024).map(|me| 70 + i32::from(me == 5))));
    });
}

#[test]
fn a_work_item_keeps_what_it_read_through_a_parameter_before_it_wrote_there() {
    in_each_variant(|cl| {
        let kernel = cl.kernel(
            "kernel void replace(global int *out, global const int *who, global int cell[static 1]) {
                int me = get_local_id(0), reader = who[0], writer = who[1], old = 0;
                if (me == reader) old = *cell;
                if (me == writer) *cell = 7;
                barrier(CLK_GLOBAL_MEM_FENCE);
                out[me] = 10 * *cell + old;
            }",
        );
        let (out, who, cell) = (cl.buffer(&[0; 1024]), cl.buffer(&[5, 5]), cl.buffer(&[1]));
        cl.launch(&kernel, &[&out, &who, &cell], &[1024], &[1024]);
        assert_eq!(cl.read(&out), Vec::from_iter((0..1024).map(|me| 70 + i32::from(me == 5))));
    });
}

#[test]
fn the_last_value_of_a_loop_decides_a_barrier_whatever_the_first_was() {
    in_each_variant(|cl| {
        let kernel = cl.kernel(
            "kernel void rounds(global int *out, volatile global int *start, int n) {
                local int seen[64];
                int me = get_local_id(0), round = 0;
                bool goes = *start > 0;
                do {
                    seen[me] = goes ? round : out[me];
                    barrier(CLK_LOCAL_MEM_FENCE);
                    goes = seen[1] > 0;
                    barrier(CLK_LOCAL_MEM_FENCE);
                } while (++round < n);
                if (goes) {
                    seen[me] = me;
                    barrier(CLK_LOCAL_MEM_FENCE);
                    out[me] = seen[63 - me];
                }
            }",
        );
        let (out, start) = (cl.buffer(&[9; 64]), cl.buffer(&[0]));
        cl.launch(&kernel, &[&out, &start, &Value(2)], &[64], &[64]);
        assert_eq!(cl.read(&out), Vec::from_iter((0..64).rev()));
    });
}

#[test]
fn arrays_have_the_alignment_that_they_ask_for() {
    in_each_variant(|cl| {
        let kernel = cl.kernel(
            "kernel void places(global ulong *out) {
                local int before[3], shared[16] __attribute__((aligned(1024)));
                int me = get_local_id(0), own[4] __attribute__((aligned(512)));
                before[me % 3] = 1, shared[me] = me, own[me & 3] = 100;
                barrier(CLK_LOCAL_MEM_FENCE);
                out[me] = (ulong)shared, out[16 + me] = (ulong)own;
                out[32 + me] = before[out[48]] + shared[15 - me] + own[(me + out[48]) & 3];
            }",
        );
        let out = cl.buffer(&[0_u64; 49]);
        cl.launch(&kernel, &[&out], &[16], &[16]);
        let out = cl.read(&out);
        assert!(out[..16].iter().all(|address| address % 1024 == 0), "{out:?}");
        assert!(out[16..32].iter().all(|address| address % 512 == 0), "{out:?}");
        assert_eq!(out[32..48], Vec::from_iter((101..=116).rev()));
    });
}

#[test]
fn program_variables_have_the_alignment_that_they_ask_for() {
    Setup::cpu().run(|cl| {
        let source = "global char first = 1, second[3] __attribute__((aligned(ALIGNMENT)));
            kernel void place(global ulong *out) { *out = (ulong)second * first; }";
        let out = cl.buffer(&[1_u64]);
        cl.launch(&cl.kernel_with(source, "-cl-std=CL2.0 -DALIGNMENT=4096"), &[&out], &[1], &[1]);
        assert_eq!(cl.read(&out)[0] % 4096, 0);
        let (_, log) = cl.build(source, "-cl-std=CL2.0 -DALIGNMENT=8192").unwrap_err();
        assert!(log.contains("the alignment of 'second' is above the limit of 4096 bytes"), "{log}");
    });
}

#[test]
fn an_address_that_is_passed_as_a_number_can_be_that_of_a_buffer() {
    in_each_variant(|cl| {
        let locate = cl.kernel("kernel void locate(global int *p, global ulong *address) { *address = (ulong)p; }");
        let kernel = cl.kernel(
            "kernel void relay(global int *p, ulong address) {
                if (!address) return;
                int i = get_global_id(0) * 8;
                ((global int *)address)[i + 1] = p[i] + 1;
                p[i + 4] = p[i + 1];
            }",
        );
        let (rows, address) = (cl.buffer(&[5; 8 * 64]), cl.buffer(&[0_u64]));
        cl.launch(&locate, &[&rows, &address], &[1], &[]);
        cl.launch(&kernel, &[&rows, &Value(cl.read(&address)[0])], &[64], &[]);
        assert_eq!(cl.read(&rows), [5, 6, 5, 5, 6, 5, 5, 5].repeat(64));
    });
}

#[test]
fn a_pointer_just_past_an_array_is_in_its_space() {
    in_each_variant(|cl| {
        let source = "kernel void spaces(global int *out, int n) {
                local int shared[32];
                int me = get_local_id(0), own[16];
                int *volatile places[] = {shared + n * 2, own + n, out + n * 16, shared, own};
                barrier(CLK_LOCAL_MEM_FENCE);
                for (int i = 0; i < 5; i++) {
                    int *p = places[i];
                    out[me] = 10 * out[me] + !!to_local(p) + 2 * !!to_private(p) + 4 * !!to_global(p);
                }
            }";
        let out = cl.buffer(&[0; 256]);
        cl.launch(&cl.kernel_with(source, "-cl-std=CL2.0"), &[&out, &Value(16)], &[256], &[256]);
        assert_eq!(cl.read(&out), [12412; 256]);

        let source = "kernel void space(global int *out, int is_own) {
                int own[32], *end = is_own ? (int *)own + 32 : (int *)out + 256;
                out[get_global_id(0)] = 2 * !!to_private(end) + 4 * !!to_global(end);
            }";
        cl.launch(&cl.kernel_with(source, "-cl-std=CL2.0"), &[&out, &Value(1)], &[256], &[]);
        assert_eq!(cl.read(&out), [2; 256]);
    });
}

#[test]
fn a_private_pointer_is_still_one_after_a_stay_in_local_memory() {
    in_each_variant(|cl| {
        let source = "kernel void recall(global int *out, int owner) {
                int *local kept;
                int me = get_local_id(0), own;
                if (me == owner) kept = &own;
                barrier(CLK_LOCAL_MEM_FENCE);
                bool is_private = to_private(kept);
                barrier(CLK_LOCAL_MEM_FENCE);
                out[me] = me == owner && is_private;
            }";
        let out = cl.buffer(&[-1; 1024]);
        cl.launch(&cl.kernel_with(source, "-cl-std=CL2.0"), &[&out, &Value(5)], &[1024], &[1024]);
        assert_eq!(cl.read(&out), Vec::from_iter((0..1024).map(|me| i32::from(me == 5))));
    });
}

#[test]
fn a_group_of_one_reports_its_local_memory() {
    in_each_variant(|cl| {
        let kernel = cl.kernel(
            "__attribute__((reqd_work_group_size(1, 1, 1))) kernel void alone(global int *p) {
                local int cells[1000];
                cells[p[0]] = 5;
                p[0] = cells[p[1]];
            }",
        );
        assert_eq!(kernel.get_local_mem_size(cl.context.default_device()).unwrap(), 4000);
    });
}
