//! Functions that the work-items of a group or sub-group call together, and atomics.

use cruller_tests::Session;

use crate::kernel::{on_each_level, run};

/// Groups of this size end with a short sub-group, whatever the sub-group's size, and have more than 16 of them.
const GROUP: usize = 299;
const ITEMS: usize = 2 * GROUP;

/// What a work-item can see of those that call a function with it.
struct View<'a> {
    values: &'a [i64],
    own: usize,
}

impl View<'_> {
    /// The values of the lanes that `SOME` leaves active.
    fn some(&self, lanes: std::ops::Range<usize>) -> impl Iterator<Item = i64> {
        self.values[lanes].iter().copied().filter(|x| x % 3 != 0)
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.values.len()
    }

    /// The value of another lane, or nothing if the result is undefined.
    fn lane(&self, lane: usize) -> Option<i64> {
        self.values.get(lane).copied()
    }
}

type Claim = (&'static str, fn(&View) -> Option<i64>);

/// Checks expressions in `long x`, over runs of as many work-items as the expression `extent` gives.
fn assert_collective(cl: &Session, extent: &str, claims: &[Claim]) {
    assert_collective_with(cl, "", extent, claims);
}

/// The same, for a kernel with an attribute.
fn assert_collective_with(cl: &Session, attribute: &str, extent: &str, claims: &[Claim]) {
    let stores: String =
        (1..).zip(claims).map(|(row, (text, _))| format!("out[{row} * {ITEMS} + i] = {text};\n")).collect();
    let source = format!(
        "#define SOME(call) (x % 3 != 0 ? call : 0)
        {attribute} kernel void test(global const long *in, global long *out) {{
            size_t i = get_global_id(0);
            long x = in[i];
            out[i] = {extent};
            {stores}
        }}"
    );
    let mut rng = fastrand::Rng::with_seed(1);
    let mut buffers = [(0..ITEMS).map(|_| rng.i64(..) >> 20).collect(), vec![0; ITEMS * (claims.len() + 1)]];
    run(cl, &source, ITEMS, Some(GROUP), &mut buffers);

    let [input, output] = &buffers;
    let runs = || input.chunks(GROUP).flat_map(|group| group.chunks(output[0] as usize));
    for ((text, reference), results) in claims.iter().zip(output.chunks(ITEMS).skip(1)) {
        let views = runs().flat_map(|values| (0..values.len()).map(move |own| View { values, own }));
        for (item, (view, &result)) in views.zip(results).enumerate() {
            let idle = text.starts_with("SOME") && view.values[view.own] % 3 == 0;
            assert_eq!(result, if idle { 0 } else { reference(&view).unwrap_or(result) }, "{text}, item {item}");
        }
    }
}

#[test]
fn work_groups_reduce_scan_and_broadcast() {
    on_each_level(|cl| {
        let claims: &[Claim] = &[
            ("work_group_reduce_add(x)", |v| Some(v.values.iter().sum())),
            ("work_group_reduce_max((double)x)", |v| v.values.iter().copied().max()),
            ("work_group_scan_inclusive_add(x)", |v| Some(v.values[..=v.own].iter().sum())),
            ("work_group_broadcast(x, 277)", |v| v.lane(277)),
            ("work_group_scan_exclusive_min(x)", |v| Some(v.values[..v.own].iter().copied().fold(i64::MAX, i64::min))),
            ("work_group_any(x % 400 == 0)", |v| Some(v.values.iter().any(|x| x % 400 == 0).into())),
            ("work_group_all(x != 0)", |_| Some(1)),
        ];
        assert_collective(cl, "get_local_size(0)", claims);
    });
}

#[test]
fn sub_groups_reduce_scan_and_shuffle() {
    on_each_level(|cl| {
        let claims: &[Claim] = &[
            ("get_sub_group_size()", |v| Some(v.values.len() as i64)),
            ("sub_group_reduce_add(x)", |v| Some(v.values.iter().sum())),
            ("sub_group_reduce_min((char)x)", |v| v.values.iter().map(|&x| (x as i8).into()).min()),
            ("sub_group_scan_inclusive_max(x)", |v| v.values[..=v.own].iter().copied().max()),
            ("sub_group_scan_exclusive_add(x)", |v| Some(v.values[..v.own].iter().sum())),
            ("sub_group_broadcast((long3)(0, 0, x), 2).z", |v| v.lane(2)),
            ("sub_group_shuffle_xor(x, 3)", |v| v.lane(v.own ^ 3)),
            ("sub_group_shuffle_up(x, 1)", |v| v.lane(v.own.checked_sub(1)?)),
            ("sub_group_clustered_rotate(x, 1, 4)", |v| v.lane(v.own / 4 * 4 + (v.own + 1) % 4)),
            ("intel_sub_group_shuffle_down(x, -x, get_max_sub_group_size())", |v| Some(-v.values[v.own])),
            ("intel_sub_group_block_read_ul((global ulong *)in + i - get_sub_group_local_id())", |v| v.lane(v.own)),
            ("sub_group_ballot(x < 0).x", |v| Some(v.all().map(|lane| i64::from(v.values[lane] < 0) << lane).sum())),
            ("sub_group_ballot_bit_count(~(uint4)0) - get_max_sub_group_size()", |_| Some(0)),
            ("sub_group_all(x > -(1L << 42))", |v| Some(v.values.iter().all(|&x| x > -(1 << 42)).into())),
        ];
        assert_collective(cl, "get_max_sub_group_size()", claims);
    });
}

#[test]
fn non_uniform_functions_see_only_active_lanes() {
    on_each_level(|cl| {
        let claims: &[Claim] = &[
            ("SOME(sub_group_non_uniform_reduce_add(x))", |v| Some(v.some(v.all()).sum())),
            ("SOME(sub_group_non_uniform_scan_inclusive_xor(x))", |v| v.some(0..v.own + 1).reduce(|a, b| a ^ b)),
            ("SOME(sub_group_non_uniform_scan_exclusive_mul(x))", |v| {
                Some(v.some(0..v.own).fold(1, i64::wrapping_mul))
            }),
            ("SOME(sub_group_non_uniform_scan_exclusive_logical_and(x & 6))", |v| {
                Some(v.some(0..v.own).all(|x| x & 6 != 0).into())
            }),
            ("SOME(sub_group_clustered_reduce_max(x, 4))", |v| {
                v.some(v.own & !3..v.values.len().min((v.own | 3) + 1)).max()
            }),
            ("SOME(sub_group_broadcast_first(x))", |v| v.some(v.all()).next()),
            ("SOME(sub_group_elect())", |v| Some(v.some(0..v.own).next().is_none().into())),
            ("SOME(sub_group_ballot_exclusive_scan(sub_group_ballot(1)))", |v| Some(v.some(0..v.own).count() as i64)),
        ];
        assert_collective(cl, "get_max_sub_group_size()", claims);
    });
}

#[test]
fn a_kernel_gets_the_size_of_sub_group_that_it_requires() {
    let claims: &[Claim] = &[
        ("get_sub_group_size()", |v| Some(v.values.len() as i64)),
        ("sub_group_scan_inclusive_add(x)", |v| Some(v.values[..=v.own].iter().sum())),
        ("sub_group_shuffle_xor((char)x, 3)", |v| Some((v.lane(v.own ^ 3)? as i8).into())),
        ("sub_group_ballot(x < 0).x", |v| Some(v.all().map(|lane| i64::from(v.values[lane] < 0) << lane).sum())),
        ("SOME(sub_group_non_uniform_reduce_add(x))", |v| Some(v.some(v.all()).sum())),
        ("work_group_reduce_add(1) + in[i - get_sub_group_local_id()]", |v| Some(GROUP as i64 + v.values[0])),
        ("rint(native_recip(native_rsqrt((float)(x & 63) * (x & 63) + 0.1f)))", |v| Some(v.values[v.own] & 63)),
    ];
    let requiring = |size| format!("__attribute__((intel_reqd_sub_group_size({size})))");
    on_each_level(|cl| {
        for size in [4, 8, 16, 32] {
            assert_collective_with(cl, &requiring(size), &size.to_string(), claims);
        }
        let (_, log) = cl.build(&format!("{} kernel void k() {{}}", requiring(64)), "").unwrap_err();
        assert!(log.contains("requires sub-groups of 64"), "{log}");
    });
}

#[test]
fn copies_pass_through_local_memory() {
    on_each_level(|cl| {
        let source = "kernel void test(global const int2 *in, global int2 *out) {
            local int2 staged[50];
            event_t event = async_work_group_strided_copy(staged, in, 50, 3, 0);
            wait_group_events(1, &event);
            event = async_work_group_copy(out, staged, 50, 0);
            wait_group_events(1, &event);
        }";
        let mut buffers = [(0..300).collect(), vec![-1; 102]];
        run(cl, source, 19, Some(19), &mut buffers);
        assert_eq!(buffers[1], (0..100).map(|n| n / 2 * 6 + n % 2).chain([-1, -1]).collect::<Vec<i32>>());
    });
}

#[test]
fn atomics_lose_no_update() {
    on_each_level(|cl| {
        let source = "kernel void test(global int *out) {
            int i = get_global_id(0);
            global atomic_int *atomics = (global atomic_int *)out;
            atomic_add(out, i);
            atomic_dec(out + 1);
            atomic_max((global uint *)out + 2, -i);
            atom_add((global long *)(out + 4), 1L << 31);
            atomic_fetch_min_explicit(atomics + 3, -i, memory_order_relaxed, memory_scope_device);
            int seen = atomic_load(atomics + 6);
            while (!atomic_compare_exchange_weak(atomics + 6, &seen, seen + 2)) {}
            atomic_fetch_add((global atomic_float *)out + 7, 0.5f);
            atomic_fetch_add(atomics + 8, !atomic_flag_test_and_set((global atomic_flag *)out + 9));
        }";
        let mut buffers = [vec![0; 10]];
        run(cl, source, 1000, None, &mut buffers);
        assert_eq!(buffers[0], [499_500, -1000, -1, -999, 0, 500, 2000, 500f32.to_bits() as i32, 1, 1]);
    });
}
