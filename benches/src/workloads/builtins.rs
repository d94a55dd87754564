//! One builtin at a time, in a loop that is bound by arithmetic.

use super::Element::Float;
use super::{Inputs, Launch, Workload, int, output};

/// Lists workloads as `name = "expression"`, under the type that `kernels/builtin.cl` is to work in.
macro_rules! calls {
    ($($ty:ident { $($name:ident = $call:literal)* })*) => {
        pub const ALL: &[Workload] = &[$($(Workload {
            name: stringify!($name),
            source: concat!(
                "#define T ", stringify!($ty), "\n#define NAME ", stringify!($name), "\n#define CALL ", $call, "\n",
                include_str!("../../kernels/builtin.cl"),
            ),
            launch,
        },)*)*];
    };
}

calls! {
    float {
        exp_f32 = "exp(8 * a)"
        exp2_f32 = "exp2(8 * a)"
        expm1_f32 = "expm1(a)"
        log_f32 = "log(a)"
        log2_f32 = "log2(a)"
        log1p_f32 = "log1p(a)"
        pow_f32 = "pow(a, b)"
        pown_f32 = "pown(a, steps / 8)"
        rsqrt_f32 = "rsqrt(a)"
        cbrt_f32 = "cbrt(a)"
        hypot_f32 = "hypot(a, b)"
        sin_f32 = "sin(9 * a)"
        cos_f32 = "cos(9 * a)"
        tan_f32 = "tan(a)"
        sincos_f32 = "sincos(9 * a, &second) + second"
        sinpi_f32 = "sinpi(a)"
        huge_sin_f32 = "sin(0x1p60f * a)"
        asin_f32 = "asin(a)"
        atan_f32 = "atan(3 * a)"
        atan2_f32 = "atan2(a, b)"
        sinh_f32 = "sinh(3 * a)"
        tanh_f32 = "tanh(3 * a)"
        asinh_f32 = "asinh(a)"
        erf_f32 = "erf(3 * a)"
        erfc_f32 = "erfc(3 * a)"
        tgamma_f32 = "tgamma(12 * a)"
        lgamma_f32 = "lgamma(12 * a)"
        fmod_f32 = "fmod(64 * a, b)"
        ldexp_f32 = "ldexp(a, (int)(u & 7))"
        native_exp_f32 = "native_exp(a)"
        native_log_f32 = "native_log(a)"
        native_sin_f32 = "native_sin(a)"
        native_powr_f32 = "native_powr(a, b)"
        round_f32 = "round(64 * a)"
        fract_f32 = "fract(8 * a, &second)"
        smoothstep_f32 = "smoothstep(0.0f, 1 + b, a)"
        length_f32 = "length((float3)(a, b, a * b))"
        normalize_f32 = "normalize((float3)(a, b, a * b)).z"
        saturate_to_uchar = "convert_uchar_sat_rte(512 * a)"
        saturate_to_int = "convert_int_sat(0x1p32f * a)"
        round_uint_down = "convert_float_rtz(u)"
        mul_hi_u32 = "mul_hi(u, v)"
        mul_hi_u64 = "(uint)mul_hi(w, w ^ u)"
        mad_sat_i32 = "mad_sat((int)u >> 14, (int)v >> 14, (int)u)"
        count_bits = "clz(u) + popcount(v)"
        rotate_u32 = "rotate(u, v)"
        shuffle_f32 = "shuffle((float4)(a, b, 1, 2), (uint2)(u, v)).x"
        atomic_add_i32 = "(atomic_add(counts + (u >> 22), 1), a)"
        image_nearest = "dot(read_imagef(image, nearest, (float2)(a, b)), 1)"
        image_linear = "dot(read_imagef(image, linear, (float2)(a, b)), 1)"
    }
    double {
        exp_f64 = "exp(8 * a)"
        expm1_f64 = "expm1(a)"
        log_f64 = "log(a)"
        log1p_f64 = "log1p(a)"
        pow_f64 = "pow(a, b)"
        rsqrt_f64 = "rsqrt(a)"
        cbrt_f64 = "cbrt(a)"
        hypot_f64 = "hypot(a, b)"
        sin_f64 = "sin(9 * a)"
        tan_f64 = "tan(a)"
        sincos_f64 = "sincos(9 * a, &second) + second"
        huge_sin_f64 = "sin(0x1p60f * a)"
        asin_f64 = "asin(a)"
        atan_f64 = "atan(3 * a)"
        sinh_f64 = "sinh(3 * a)"
        tanh_f64 = "tanh(3 * a)"
        asinh_f64 = "asinh(a)"
        erf_f64 = "erf(3 * a)"
        erfc_f64 = "erfc(3 * a)"
        tgamma_f64 = "tgamma(12 * a)"
        lgamma_f64 = "lgamma(12 * a)"
        fmod_f64 = "fmod(64 * a, b)"
    }
}

fn launch(inputs: &mut Inputs) -> Launch {
    let n = inputs.size(64, 1 << 15, 1 << 22);
    let image = inputs.image(256);
    let arguments = [output(Float, n), inputs.between(n, 0.1, 0.9), image, inputs.ints(1024, 0), int(64)];
    // Other drivers' native_ functions have about eleven bits.
    Launch::new(&[n], &[64], arguments).within(2e-3, 0.0)
}
