//! The Gen compiler's code, run on simulated chips.

mod listings;

use cruller_tests::opencl3::kernel::Kernel;
use cruller_tests::{Argument, CHIPS, Session, Setup, Value, read_on, set_arguments};

/// One chip for each set of rules that the compiler tells apart.
const KINDS: [&str; 6] = ["ivb", "hsw", "bdw", "chv", "skl", "bxt"];

/// The global offset, the global size and the local size of a launch.
type Range = [[usize; 2]; 3];

/// What a kernel writes to its first argument, of 1024 words, on the simulated chip and on the CPU.
fn on_both(cl: &Session, kernel: &Kernel, inputs: &[&dyn Argument], range: Range) -> [Vec<u32>; 2] {
    [0, 1].map(|device| {
        let (queue, output) = (cl.new_queue(device, 0), cl.buffer(&[0u32; 1024]));
        set_arguments(kernel, &[&[&output as &dyn Argument], inputs].concat());
        let [offset, global, local] = range.each_ref().map(|sizes| sizes.as_ptr());
        // SAFETY: each array has an element for each of the two dimensions.
        unsafe { queue.enqueue_nd_range_kernel(kernel.get(), 2, offset, global, local, &[]) }.unwrap();
        read_on(&queue, &output)
    })
}

/// Runs each kernel of `language.cl` on the simulated chip and on the CPU, from this global id.
fn agrees_with_the_cpu(cl: &Session, first_id: usize) {
    let is_gen8 = cl.devices[0].extensions().unwrap().contains("cl_khr_fp16");
    let options = format!("-cl-std=CL3.0 -w {}", if is_gen8 { "-DGEN8" } else { "" });
    let program = cl.build(include_str!("language.cl"), &options).unwrap_or_else(|(_, log)| panic!("{log}"));
    let mut random = fastrand::Rng::with_seed(1);
    let input = cl.buffer(&std::iter::repeat_with(|| random.u32(..)).take(4096).collect::<Vec<_>>());
    for name in program.get_kernel_names().unwrap().split(';') {
        let kernel = Kernel::create(&program, name).unwrap();
        let [found, expected] = on_both(cl, &kernel, &[&input], [[first_id, 0], [128, 1], [64, 1]]);
        for (item, (found, expected)) in found.chunks(8).zip(expected.chunks(8)).enumerate() {
            assert_eq!(found, expected, "work-item {item} of {name}");
        }
    }
}

fn beside_the_cpu(chip: &str) -> Setup {
    Setup::simulated(chip).with("CRULLER_DEVICES", "gen,cpu").with("CRULLER_GEN_VERIFY", "1")
}

#[test]
fn the_language_works_at_each_width() {
    for (chip, lanes) in
        KINDS.into_iter().zip(["8", "16", "32"].into_iter().cycle()).chain([("ivb", "32"), ("skl", "8")])
    {
        beside_the_cpu(chip).with("CRULLER_GEN_SIMD", lanes).run(|cl| agrees_with_the_cpu(cl, 0));
    }
}

#[test]
fn the_language_works_with_spills() {
    for chip in ["hsw", "skl"] {
        beside_the_cpu(chip).with("CRULLER_GEN_REGISTERS", "0").run(|cl| agrees_with_the_cpu(cl, 0));
    }
}

/// Ids past 2³¹ need the variant that has no surfaces for its arguments.
#[test]
fn the_language_works_with_plain_addresses() {
    for chip in ["hsw", "skl"] {
        beside_the_cpu(chip).run(|cl| agrees_with_the_cpu(cl, 0xc000_0000));
    }
}

#[test]
fn a_few_benchmarks_agree_with_the_cpu() {
    const SIDE: usize = 32;
    beside_the_cpu("skl").run(|cl| {
        // Small whole numbers, whose sums are exact with or without `fma`.
        let input = cl.buffer(&(0..SIDE * SIDE).map(|index| (index * 7 % 23) as f32).collect::<Vec<_>>());
        let (side, factor, count, limit) = (Value(SIDE as i32), Value(2.5f32), Value(1000), Value(4));
        let (line, square) = ([[0; 2], [SIDE * SIDE, 1], [64, 1]], [[0; 2], [SIDE; 2], [16; 2]]);
        let cases: [(_, &[&dyn Argument], _); 3] = [
            (include_str!("../../../benches/kernels/saxpy.cl"), &[&input, &input, &factor, &count], line),
            (include_str!("../../../benches/kernels/sgemm_tiled.cl"), &[&input, &input, &side], square),
            (include_str!("../../../benches/kernels/mandelbrot.cl"), &[&side, &limit], square),
        ];
        for (source, inputs, range) in cases {
            let [found, expected] = on_both(cl, &cl.kernel(source), inputs, range);
            assert!(found == expected && expected.iter().any(|&word| word != 0), "{source}");
        }
    });
}

#[test]
fn sub_groups_exchange_values_in_divergent_code() {
    let source = "kernel void k(global uint4 *out) {
            uint id = get_global_id(0), size = get_sub_group_size();
            out[id].x = sub_group_shuffle(id, (id * 5 + 3) % size);
            out[id].y = sub_group_reduce_add(id);
            if (id % 3 == 1) out[id].zw = (uint2)(sub_group_ballot(id & 1).x, sub_group_broadcast_first(id));
        }";
    for chip in KINDS {
        Setup::simulated(chip).run(|cl| {
            let output = cl.buffer(&[[0u32; 4]; 32]);
            cl.launch(&cl.kernel_with(source, "-cl-std=CL3.0"), &[&output], &[32], &[32]);
            for (found, id) in cl.read(&output).into_iter().zip(0u32..) {
                let peers = || id / 16 * 16..id / 16 * 16 + 16;
                let active = || peers().filter(|peer| peer % 3 == 1 && id % 3 == 1);
                let ballot = active().map(|peer| (peer & 1) << (peer % 16)).sum();
                let first = active().next().unwrap_or(0);
                assert_eq!(found, [peers().start + (id * 5 + 3) % 16, peers().sum(), ballot, first], "work-item {id}");
            }
        });
    }
}

/// What 32 work-items write with specialised code of 16 lanes, if the input counts up from zero.
fn in_two_threads(source: &str, expected: impl Fn(u32) -> u32) {
    for chip in ["hsw", "skl"] {
        Setup::simulated(chip).with("CRULLER_SPECIALISE", "always").with("CRULLER_GEN_SIMD", "16").run(|cl| {
            let (output, input) = (cl.buffer(&[0u32; 32]), cl.buffer(&(0..64u32).collect::<Vec<_>>()));
            cl.launch(&cl.kernel_with(source, "-cl-std=CL3.0"), &[&output, &input], &[32], &[32]);
            assert_eq!(cl.read(&output), (0..32).map(&expected).collect::<Vec<_>>());
        });
    }
}

#[test]
fn a_scalar_takes_an_id_that_the_other_arm_has_replaced() {
    let source = "kernel void k(global uint *out, global uint *in) {
            uint id = get_global_id(0), x = id;
            if (in[id] == 0) x = atomic_inc(&in[63]) + 100; else out[id] = in[3 + (id >> 4)];
            out[id] += x;
        }";
    in_two_threads(source, |id| if id == 0 { 163 } else { 3 + id / 16 + id });
}

#[test]
fn a_broadcast_names_its_lane_by_an_id() {
    let source = "kernel void k(global uint *out, global uint *in) {
            uint id = get_global_id(0), x = in[32 + id];
            if (in[id] == 5) out[id] = sub_group_non_uniform_broadcast(x, get_sub_group_local_id());
        }";
    in_two_threads(source, |id| if id == 5 { 37 } else { 0 });
}

/// No lane meets both conditions, so their conjunction is a scalar.
#[test]
fn a_scalar_condition_looks_at_one_lane() {
    let source = "kernel void k(global uint *out, global uint *in) {
            uint id = get_global_id(0), lane = get_sub_group_local_id();
            if (in[id] < 9) return;
            out[id] = 1;
            if ((lane < 8) & ((lane * 5 & 127) >= 40)) atomic_add(&out[id], 100);
        }";
    in_two_threads(source, |id| (id >= 9).into());
}

/// LLVM does the arithmetic and the comparisons in halves, since that gives the same results.
#[test]
fn chips_without_halves_compute_with_loaded_ones() {
    let source = "kernel void k(global uint *out, global half *in) {
            uint id = get_global_id(0);
            float x = vload_half(id, in), y = vload_half(id + 2, in);
            global half *halves = (global half *)(out + 3 * id);
            vstore_half(x + y, 0, halves);
            vstore_half(x - y, 1, halves);
            vstore_half(x * y, 2, halves);
            out[3 * id + 2] = (x < y) + 2 * (x == y) + 4 * (x <= 1.5f) + 8 * isnan(y);
        }";
    for chip in ["ivb", "hsw"] {
        Setup::simulated(chip).run(|cl| {
            // 1.5 and 2, and the least subnormal number twice.
            let (output, input) = (cl.buffer(&[0u32; 6]), cl.buffer(&[0x3e00u16, 1, 0x4000, 1]));
            cl.launch(&cl.kernel(source), &[&output, &input], &[2], &[2]);
            assert_eq!(cl.read(&output), [0xb800_4300, 0x4200, 5, 2, 0, 6]);
        });
    }
}

/// The pointer might be private, so its load has an arm in which the lanes differ.
#[test]
fn an_array_in_registers_takes_its_index_from_a_generic_pointer() {
    let source = "kernel void k(global uint *out, global uint *in) {
            uint large[100], small[8], id = get_global_id(0);
            for (int i = 0; i < 100; i++) large[i] = in[i & 31];
            for (int i = 0; i < 8; i++) small[i] = i;
            uint *index = (uint *)((size_t)in + in[1] * 8);
            if (in[id] != 0) small[*index & 7] = 50;
            out[id] = small[in[id] & 7] + 100 * large[in[id]];
        }";
    in_two_threads(source, |id| 100 * id + if id % 8 == 2 { 50 } else { id % 8 });
}

/// The upper half of the product is found to be zero only when it is lowered.
#[test]
fn code_that_never_runs_may_miss_an_array_in_registers() {
    let source = "kernel void k(global uint *out, global uint *in) {
            uint small[8], id = get_global_id(0);
            for (int i = 0; i < 8; i++) small[i] = in[id + i];
            small[in[1] & 7] = 50;
            ulong zero = mul_hi((ulong)in[2], 3ul);
            if (in[id] > 1000) small[zero + 8] = 1, small[zero - 1] = 2, small[0] = small[zero + 100];
            out[id] = small[in[id] & 7];
        }";
    in_two_threads(source, |id| if id % 8 == 1 { 50 } else { id + id % 8 });
}

/// OpenCL forbids this, and many programs do it.
#[test]
fn whole_threads_may_leave_before_a_barrier() {
    let source = "kernel void k(global uint *out, int count) {
            local uint shared[128];
            int id = get_local_id(0);
            if (id >= count) return;
            shared[id] = id;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[id] = shared[count - 1 - id];
            for (int round = id; round < count; round += 40) {
                barrier(CLK_LOCAL_MEM_FENCE);
                out[id] += 1000;
            }
        }";
    for chip in ["hsw", "skl"] {
        beside_the_cpu(chip).run(|cl| {
            let expected = (0..1024).map(|id| if id < 50 { 49 - id + if id < 10 { 2000 } else { 1000 } } else { 0 });
            let found = on_both(cl, &cl.kernel(source), &[&Value(50)], [[0; 2], [128, 1], [128, 1]]);
            assert_eq!(found, [(); 2].map(|()| expected.clone().collect::<Vec<_>>()));
        });
    }
}

/// RC5-32/12 with a key of 9 bytes, as Rivest defines it.
fn rc5(mut key: [u32; 3], plain: [u32; 2]) -> [u32; 2] {
    let mut table: [u32; 26] =
        std::array::from_fn(|i| 0xb7e1_5163u32.wrapping_add(0x9e37_79b9u32.wrapping_mul(i as u32)));
    let (mut a, mut b) = (0u32, 0u32);
    for i in 0..78 {
        a = table[i % 26].wrapping_add(a).wrapping_add(b).rotate_left(3);
        b = key[i % 3].wrapping_add(a).wrapping_add(b).rotate_left(a.wrapping_add(b));
        (table[i % 26], key[i % 3]) = (a, b);
    }
    let start = [plain[0].wrapping_add(table[0]), plain[1].wrapping_add(table[1])];
    table[2..].chunks(2).fold(start, |[a, b], round| {
        let a = (a ^ b).rotate_left(b).wrapping_add(round[0]);
        [a, (b ^ a).rotate_left(a).wrapping_add(round[1])]
    })
}

#[test]
fn a_key_search_finds_the_planted_key_on_every_chip() {
    // The swapped words have their sign bits set.
    let (planted, middle, high, plain) = (0x1e7u32, 0x8c03_53c0u32, 0xc9u32, [0x1234_5678, 0x9abc_def0]);
    let cipher = rc5([planted.swap_bytes(), middle.swap_bytes(), high], plain);
    for chip in CHIPS {
        Setup::simulated(chip).run(|cl| {
            let (kernel, output) =
                (cl.kernel(include_str!("../../../benches/kernels/rc5.cl")), cl.buffer(&[[0u32; 2]; 512]));
            cl.launch(
                &kernel,
                &[&output, &Value(high), &Value(middle), &Value(plain[0]), &Value(plain[1])],
                &[512],
                &[],
            );
            let found: Vec<u32> =
                (0..).zip(cl.read(&output)).filter(|&(_, text)| text == cipher).map(|(key, _)| key).collect();
            assert_eq!(found, [planted]);
        });
    }
}
