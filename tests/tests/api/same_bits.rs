//! Results that OpenCL leaves open are the same in every variant of a kernel.

use cruller_tests::{Session, Setup};

/// Each result is computed from numbers that launch facts make constant, then from uniform and from varying ones.
const SOURCE: &str = "
    #define CASTS(x) *out++ = (char)(x); *out++ = (ushort)(x); *out++ = (int)(x); *out++ = (uint)(x); \\
        *out++ = (long)(x); *out++ = (ulong)(x); *out++ = convert_int4((float4)(x)).y;
    #define EXTREMES(a, b) *out++ = signbit(fmin(a, b)); *out++ = signbit(fmax(a, b)); *out++ = signbit(clamp(a, b, b));
    global long *results(global long *out, REAL one) {
        CASTS(one * -3) CASTS(one * 5e9f) CASTS(one * -5e9f) CASTS(one * 2e19f) CASTS(one * INFINITY) CASTS(one * NAN)
        REAL plus = one * 0, minus = one * -0.0f;
        EXTREMES(plus, minus) EXTREMES(minus, plus) EXTREMES((REAL)0, minus) EXTREMES(minus, (REAL)0)
        return out;
    }
    kernel void k(global long *out, global int *ones) {
        out += get_global_id(0) * 3 * RESULTS;
        results(results(results(out, (int)get_local_size(0) - 15), ones[0]), ones[get_global_id(0)]);
    }";

const RESULTS: usize = 6 * 7 + 4 * 3;

fn print_results(cl: &Session) {
    let has_doubles = cl.devices[0].double_fp_config().unwrap() != 0;
    for real in ["float", "double"].into_iter().take(1 + usize::from(has_doubles)) {
        let kernel = cl.kernel_with(SOURCE, &format!("-DREAL={real} -DRESULTS={RESULTS}"));
        let out = cl.buffer(&[0_i64; 16 * 3 * RESULTS]);
        cl.launch(&kernel, &[&out, &cl.buffer(&[1; 16])], &[16], &[16]);
        let all = cl.read(&out);
        all.chunks(RESULTS).for_each(|results| assert_eq!(results, &all[..RESULTS]));
        assert_eq!([all[0], all[2], all[4], all[11]], [-3, -3, -3, 5_000_000_000]);
        println!("{:?}", &all[..RESULTS]);
    }
}

#[test]
fn casts_out_of_range_and_the_lesser_of_two_zeros_do_not_depend_on_facts() {
    for setup in
        [Setup::cpu(), Setup::cpu().with("CRULLER_SIMD", "sse4"), Setup::simulated("hsw"), Setup::simulated("skl")]
    {
        let [generic, specialised] = ["off", "always"].map(|mode| {
            setup.clone().with("CRULLER_SPECIALISE", mode).run(print_results).map(|printed| printed.output)
        });
        assert_eq!(generic, specialised, "{setup:?}");
    }
}
