//! The maths functions, held to the specification's bounds and special cases. `reference.c` measures the errors.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use cruller_tests::{Session, Setup};

use crate::kernel::{evaluate, on_each_level};
use crate::scalar::{DOUBLE, FLOAT, HALF, INT, Scalar, operands};

/// Correctly rounded. The reference is itself rounded, so it may put a result a hair beyond half an ulp.
const ROUNDED: f64 = 0.501;

/// Calls, and their bounds in ulp for half and for the wider types. `T` stands for the type.
#[rustfmt::skip]
const FUNCTIONS: &[(&str, f64, f64)] = &[
    ("acos(a)", 2.0, 4.0), ("asin(a)", 2.0, 4.0), ("atan(a)", 2.0, 5.0), ("atan2(a, b)", 2.0, 6.0),
    ("acospi(a)", 2.0, 5.0), ("asinpi(a)", 2.0, 5.0), ("atanpi(a)", 2.0, 5.0), ("atan2pi(a, b)", 2.0, 6.0),
    ("cos(a)", 2.0, 4.0), ("sin(a)", 2.0, 4.0), ("tan(a)", 2.5, 5.0),
    ("cospi(a)", 2.0, 4.0), ("sinpi(a)", 2.0, 4.0), ("tanpi(a)", 2.0, 6.0),
    ("cosh(a)", 2.0, 4.0), ("sinh(a)", 2.0, 4.0), ("tanh(a)", 2.0, 5.0),
    ("acosh(a)", 2.0, 4.0), ("asinh(a)", 2.0, 4.0), ("atanh(a)", 2.0, 5.0),
    ("exp(a)", 2.0, 3.0), ("exp2(a)", 2.0, 3.0), ("exp10(a)", 2.0, 3.0), ("expm1(a)", 2.0, 3.0),
    ("log(a)", 2.0, 3.0), ("log2(a)", 2.0, 3.0), ("log10(a)", 2.0, 3.0), ("log1p(a)", 2.0, 2.0),
    ("pow(a, b)", 4.0, 16.0), ("powr(a, b)", 4.0, 16.0),
    ("sqrt(a)", 1.5, 3.0), ("rsqrt(a)", 1.0, 2.0), ("cbrt(a)", 2.0, 2.0), ("hypot(a, b)", 2.0, 4.0),
    ("erf(a)", 4.0, 16.0), ("erfc(a)", 4.0, 16.0), ("tgamma(a)", 4.0, 16.0),
    ("degrees(a)", 2.0, 2.0), ("radians(a)", 2.0, 2.0), ("length((T3)(a, b, c))", 1.75, 4.25),
    ("fmod(a, b)", 0.0, 0.0), ("remainder(a, b)", 0.0, 0.0), ("nextafter(a, b)", 0.0, 0.0), ("logb(a)", 0.0, 0.0),
    ("ceil(a)", 0.0, 0.0), ("floor(a)", 0.0, 0.0), ("trunc(a)", 0.0, 0.0),
    ("rint(a)", 0.0, 0.0), ("round(a)", 0.0, 0.0), ("frexp(a, &(int){0})", 0.0, 0.0), ("modf(a, &(T){0})", 0.0, 0.0),
    ("fract(a, &(T){0})", ROUNDED, ROUNDED), ("fdim(a, b)", ROUNDED, ROUNDED), ("fma(a, b, c)", ROUNDED, ROUNDED),
];

/// The same, where `b` is an `int`.
const WITH_INTEGER: &[(&str, f64, f64)] =
    &[("pown(a, b)", 4.0, 16.0), ("rootn(a, b)", 4.0, 16.0), ("ldexp(a, b)", ROUNDED, ROUNDED)];

/// A call, the name of its reference, and its bound.
struct Check {
    call: String,
    reference: &'static str,
    bound: f64,
}

fn checks(ty: Scalar, table: &[(&'static str, f64, f64)]) -> Vec<Check> {
    let check = |&(call, half, wider): &(&'static str, f64, f64)| Check {
        call: call.replace('T', ty.name),
        reference: call.split_once('(').unwrap().0,
        bound: if ty == HALF { half } else { wider },
    };
    table.iter().map(check).collect()
}

/// The error of each record, by the program in `folder`.
fn errors(folder: &Path, function: &str, ty: Scalar, records: &[[f64; 4]]) -> Vec<f64> {
    fs::write(folder.join("records"), bytemuck::cast_slice(records)).unwrap();
    let mut reference = Command::new(folder.join("reference"));
    reference.arg(function).args([ty.digits().unwrap(), ty.max_exponent()].map(|number| number.to_string()));
    let output = reference.stdin(File::open(folder.join("records")).unwrap()).output().unwrap();
    assert_eq!(output.stdout.len(), records.len() * size_of::<f64>(), "{output:?}");
    bytemuck::pod_collect_to_vec(&output.stdout)
}

fn assert_bounds(cl: &Session, types: [Scalar; 3], rows: &[[u64; 3]], checks: &[Check]) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("reference.c"), include_str!("reference.c")).unwrap();
    let options = ["-Wall", "-Werror", "reference.c", "-o", "reference", "-lm"];
    assert!(Command::new("clang-22").args(options).current_dir(&folder).status().unwrap().success());

    let ty = types[0];
    let value = |ty: Scalar, bits| if ty == INT { ty.integer(bits) as f64 } else { ty.real(bits) };
    let record = |(&[a, b, c], result): (&[u64; 3], u64)| [ty.real(a), value(types[1], b), ty.real(c), ty.real(result)];
    let expressions: Vec<_> = checks.iter().map(|check| (ty, check.call.clone())).collect();
    for (check, results) in checks.iter().zip(evaluate(cl, types, rows, &expressions)) {
        let records: Vec<_> = rows.iter().zip(results).map(record).collect();
        for (error, [a, b, c, result]) in errors(folder.path(), check.reference, ty, &records).into_iter().zip(records)
        {
            let (call, name) = (&check.call, ty.name);
            assert!(error <= check.bound, "{call} of {name} {a:e}, {b:e}, {c:e} is {result:e}, off by {error} ulp");
        }
    }
}

fn assert_accurate(cl: &Session, ty: Scalar) {
    assert_bounds(cl, [ty; 3], &operands([ty; 3], 10_000), &checks(ty, FUNCTIONS));
    assert_bounds(cl, [ty, INT, ty], &operands([ty, INT, ty], 10_000), &checks(ty, WITH_INTEGER));
}

#[test]
fn half_is_accurate() {
    on_each_level(|cl| {
        assert_accurate(cl, HALF);
    });
}

#[test]
fn float_is_accurate() {
    on_each_level(|cl| {
        assert_accurate(cl, FLOAT);
    });
}

#[test]
fn double_is_accurate() {
    on_each_level(|cl| {
        assert_accurate(cl, DOUBLE);
    });
}

/// The simulated math unit is better than a real one, so this shows only that the paths for Gen are sound.
#[test]
fn float_is_accurate_with_a_math_unit() {
    Setup::simulated("skl").run(|cl| {
        // Subnormal numbers may be flushed, so operands and results stay far from them.
        let mut rows = operands([FLOAT; 3], 500);
        let is_plain = |x: f64| x == 0.0 || !x.is_finite() || (0.01..9.0).contains(&x.abs());
        rows.retain(|row| row.iter().all(|&bits| is_plain(FLOAT.real(bits))));
        let mut checks = checks(FLOAT, FUNCTIONS);
        checks.retain(|check| check.reference != "nextafter");
        assert_bounds(cl, [FLOAT; 3], &rows, &checks);
    });
}

/// Holds the named functions to their bounds on rows that `make` derives from random ones.
fn assert_on(cl: &Session, names: &[&str], make: fn(Scalar, [f64; 3]) -> [f64; 3]) {
    for ty in [FLOAT, DOUBLE] {
        let derive = |row: [u64; 3]| make(ty, row.map(|bits| ty.real(bits))).map(|value| ty.near(value));
        let rows: Vec<_> = operands([ty; 3], 10_000).into_iter().map(derive).collect();
        let mut checks = checks(ty, FUNCTIONS);
        checks.retain(|check| names.contains(&check.reference));
        assert_bounds(cl, [ty; 3], &rows, &checks);
    }
}

#[test]
fn angles_near_multiples_of_a_right_angle_lose_no_digits() {
    on_each_level(|cl| {
        assert_on(cl, &["sin", "cos", "tan"], |_, [a, b, _]| [(a * b).round() * std::f64::consts::FRAC_PI_2; 3]);
    });
}

#[test]
fn powers_are_accurate_to_the_ends_of_the_range() {
    on_each_level(|cl| {
        assert_on(cl, &["pow"], |ty, [a, b, _]| {
            [a.abs(), b.sin() * f64::from(ty.max_exponent()) / a.abs().log2(), 0.0]
        });
    });
}

#[test]
fn fma_keeps_what_cancellation_leaves() {
    on_each_level(|cl| {
        assert_on(cl, &["fma"], |_, [a, b, _]| [a, b, -a * b]);
    });
}

#[test]
fn the_other_forms_of_float_functions_keep_their_bounds() {
    on_each_level(|cl| {
        let check = |call: &str, reference, bound| Check { call: call.into(), reference, bound };
        let halves = ["exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "tan", "sqrt"];
        let mut checks: Vec<_> = halves.map(|name| check(&format!("half_{name}(a)"), name, 8192.0)).into();
        checks.push(check("half_powr(a, b)", "powr", 8192.0));
        checks.push(check("sincos(a, &c)", "sin", 4.0));
        checks.push(check("(sincos(a, &c), c)", "cos", 4.0));
        assert_bounds(cl, [FLOAT; 3], &operands([FLOAT; 3], 10_000), &checks);

        // The specification bounds none of these.
        let moderate: Vec<_> = (1..5000).map(|step| [FLOAT.near(f64::from(step) * 0.00317); 3]).collect();
        let natives = halves.into_iter().chain(["rsqrt"]).map(|name| check(&format!("native_{name}(a)"), name, 64.0));
        assert_bounds(
            cl,
            [FLOAT; 3],
            &moderate,
            &natives.chain([check("lgamma(a)", "lgamma", 16.0)]).collect::<Vec<_>>(),
        );
    });
}

/// Gen's arithmetic flushes subnormal singles. A function may take one for zero or for what it is, and nothing else.
#[test]
fn a_subnormal_operand_is_flushed_or_kept() {
    type Reference = fn(f64) -> f64;
    let functions: [(&str, Reference); 6] = [
        ("log(x)", f64::ln),
        ("log2(x)", f64::log2),
        ("pow(x, 0.125f)", |x| x.powf(0.125)),
        ("cbrt(x)", f64::cbrt),
        ("ldexp(x, 100)", |x| x * 2_f64.powi(100)),
        ("logb(x)", |x| x.log2().floor()),
    ];
    let operands = [1, 0x1000, 0x26_ede1, 0x7f_ffff].map(f32::from_bits);
    Setup::simulated("skl").run(|cl| {
        for (call, reference) in functions {
            let numbers = cl.buffer(&operands);
            let source =
                format!("kernel void k(global float *p) {{ p += get_global_id(0); float x = *p; *p = {call}; }}");
            cl.launch(&cl.kernel(&source), &[&numbers], &[operands.len()], &[]);
            for (x, found) in operands.into_iter().zip(cl.read(&numbers)) {
                let (found, kept) = (f64::from(found), reference(x.into()));
                assert!(found == reference(0.0) || (found / kept - 1.0).abs() < 1e-5, "{call} is {found} at {x:e}");
            }
        }
    });
}

/// The operands and the steps on the way may be subnormal.
#[test]
fn exact_functions_are_right_near_the_least_normal_number() {
    let least = f32::MIN_POSITIVE;
    let cases = [
        ("fmod(x, y)", [4.875 * 2.25 * least, 2.25 * least], 0.875 * 2.25 * least),
        ("(remquo(x, y, &n), n)", [5.25 * least, 1.5 * least], 4.0),
        ("nextafter(x, y)", [-least.next_down(), -1.0], -least),
        ("!isnan(rootn(x, 2)) && rootn(x, 2) != 0", [-0.5 * least, 0.0], 0.0),
    ];
    Setup::simulated("skl").run(|cl| {
        for (call, operands, expected) in cases {
            let source = format!("kernel void k(global float *p) {{ int n; float x = p[0], y = p[1]; *p = {call}; }}");
            let numbers = cl.buffer(&operands);
            cl.launch(&cl.kernel(&source), &[&numbers], &[1], &[]);
            assert_eq!(cl.read(&numbers)[0], expected, "{call}");
        }
    });
}
