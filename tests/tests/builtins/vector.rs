//! Vector forms, against the scalar ones and against plain indexing.

use cruller_tests::{Session, Setup};

use crate::kernel::{evaluate_with, run};
use crate::scalar::{self, FLOAT, INT, Scalar, operands};

const WIDTHS: [usize; 5] = [2, 3, 4, 8, 16];

/// Asserts statements about the elements `k` of the vectors `x`, `y` and `z`, whose type is `V`.
///
/// Each is an expression for the whole vectors, which gives `r`, and a condition on `r[k]`. `T` is the element's type,
/// `U` the unsigned one and `N` the width.
fn assert_elements(cl: &Session, ty: Scalar, widths: &[usize], claims: &[(&str, &str)]) {
    let (mut helpers, mut calls) = (String::new(), Vec::new());
    for width in widths {
        for (index, (whole, condition)) in claims.iter().enumerate() {
            let name = format!("claim_{width}_{index}");
            let helper = format!(
                "int {name}(T a, T b, T c) {{
                    V x, y, z;
                    for (int k = 0; k < N; k++)
                        x[k] = k % 3 ? a + (T)k : b, y[k] = k % 2 ? b - (T)k : c, z[k] = c + (T)(5 * k);
                    __auto_type r = {whole};
                    int holds = 1;
                    for (int k = 0; k < N; k++) holds &= {condition};
                    return holds;
                }}\n"
            );
            let (element, unsigned) = (ty.name, ty.unsigned().name);
            helpers += &helper
                .replace('V', "TN")
                .replace('N', &width.to_string())
                .replace('T', element)
                .replace('U', unsigned);
            calls.push((INT, format!("{name}(a, b, c)")));
        }
    }
    let helpers = format!("#define same(p, q) ((p) == (q) || ((p) != (p) && (q) != (q)))\n{helpers}");
    let rows = operands([ty; 3], 100);
    for (index, results) in evaluate_with(cl, &helpers, [ty; 3], &rows, &calls).into_iter().enumerate() {
        let (claim, width) = (claims[index % claims.len()].0, widths[index / claims.len()]);
        assert!(results.iter().all(|&holds| holds == 1), "{claim} of {}{width}", ty.name);
    }
}

#[test]
fn float_vectors_act_element_by_element() {
    Setup::cpu().run(|cl| {
        let claims = [
            ("round(x)", "same(r[k], round(x[k]))"),
            ("fdim(x, y)", "same(r[k], fdim(x[k], y[k]))"),
            ("mix(x, y, z)", "same(r[k], mix(x[k], y[k], z[k]))"),
            ("step(a, x)", "r[k] == !(x[k] < a)"),
            ("modf(x, &z)", "same(z[k], trunc(x[k])) && same(r[k], modf(x[k], &a))"),
            ("convert_shortN_sat_rtn(x)", "r[k] == convert_short_sat_rtn(x[k])"),
            ("isless(x, y)", "r[k] == -(x[k] < y[k]) && isless(x[k], y[k]) == (x[k] < y[k])"),
            ("signbit(x)", "r[k] == -signbit(x[k]) && signbit(x[k]) == as_int(x[k]) < 0"),
            ("select(x, y, as_UN(z))", "same(r[k], signbit(z[k]) ? y[k] : x[k])"),
        ];
        assert_elements(cl, FLOAT, &WIDTHS, &claims);
    });
}

#[test]
fn integer_vectors_act_element_by_element() {
    Setup::cpu().run(|cl| {
        let claims = [
            ("rotate(x, y)", "r[k] == rotate(x[k], y[k])"),
            ("rhadd(x, y)", "r[k] == rhadd(x[k], y[k])"),
            ("abs_diff(x, y)", "r[k] == abs_diff(x[k], y[k])"),
            ("mad_sat(x, y, z)", "r[k] == mad_sat(x[k], y[k], z[k])"),
            ("upsample(x, as_UN(y))", "r[k] == x[k] * 256 + (U)y[k]"),
            ("bitfield_extract_signed(x, 2, 5)", "r[k] == bitfield_extract_signed(x[k], 2, 5)"),
            ("(int2)(any(x), all(x))", "r.x >= (x[k] < 0) && r.y <= (x[k] < 0) && r.x == !all(~x)"),
        ];
        assert_elements(cl, scalar::INTEGERS[0], &WIDTHS, &claims);
    });
}

#[test]
fn shuffles_use_only_the_low_bits_of_their_masks() {
    Setup::cpu().run(|cl| {
        let claims = [
            ("shuffle(x, as_UN(z))", "r[k] == x[z[k] & (N - 1)]"),
            ("shuffle2(x.s01, y.s01, as_UN(z))", "r[k] == (z[k] & 2 ? y : x)[z[k] & 1]"),
        ];
        assert_elements(cl, INT, &[2, 4, 8, 16], &claims);
    });
}

#[test]
fn loads_and_stores_need_only_an_elements_alignment() {
    Setup::cpu().run(|cl| {
        const ITEMS: usize = 21;
        for width in WIDTHS {
            let source = format!(
                "kernel void test(global const float *in, global float *out, global half *halves, global float *back) {{
                    size_t i = get_global_id(0);
                    float{width} v = vload{width}(i, in + 1);
                    vstore{width}(v, i, out + 3);
                    vstorea_half{width}_rtz(v, i, halves);
                    vstore{width}(vloada_half{width}(i, halves), i, back);
                }}"
            );
            let input: Vec<f32> = (0..ITEMS * 17).map(|n| 1024.75 + n as f32).collect();
            let mut buffers = [input.clone(), vec![0.0; input.len()], vec![0.0; input.len()], vec![0.0; input.len()]];
            run(cl, &source, ITEMS, None, &mut buffers);

            let moved = &input[1..=ITEMS * width];
            let padded = |before: usize, values: Vec<f32>| [vec![0.0; before], values, vec![0.0; input.len()]].concat();
            assert_eq!(buffers[1], padded(3, moved.to_vec())[..input.len()], "width {width}");
            assert_eq!(
                buffers[3],
                padded(0, moved.iter().map(|x| x.floor()).collect())[..input.len()],
                "width {width}"
            );
        }
    });
}

#[test]
fn normalize_survives_overflow_underflow_and_infinities() {
    Setup::cpu().run(|cl| {
        let source = "kernel void test(global float2 *v) { v[get_global_id(0)] = normalize(v[get_global_id(0)]); }";
        let mut buffers = [vec![3.0, 4.0, 3e37, -4e37, 3e-41, 4e-41, 0.0, 0.0, f32::NEG_INFINITY, 5.0]];
        run(cl, source, 5, None, &mut buffers);
        for (result, expected) in buffers[0].iter().zip([0.6, 0.8, 0.6, -0.8, 0.6, 0.8, 0.0, 0.0, -1.0, 0.0]) {
            assert!((result - expected).abs() < 1e-4, "{buffers:?}");
        }
        // The small element of a huge vector keeps its digits.
        let mut buffers = [vec![2_f32.powi(70), 0.3e-14]];
        run(cl, source, 1, None, &mut buffers);
        assert!((buffers[0][1] * 2_f32.powi(70) / 0.3e-14 - 1.0).abs() < 1e-6, "{buffers:?}");
    });
}
