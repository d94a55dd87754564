//! The integer functions, against arithmetic that cannot overflow.

use cruller_tests::Setup;

use crate::kernel::evaluate;
use crate::scalar::{Class, INT, INTEGERS, Scalar, UINT, operands};

type Reference = fn(Scalar, [i128; 3]) -> u64;

/// The high half of a product, which for `ulong` is beyond `i128`.
fn high_half(ty: Scalar, a: i128, b: i128) -> i128 {
    if ty.class == Class::Signed { (a * b) >> ty.bits } else { ((a as u128 * b as u128) >> ty.bits) as i128 }
}

fn rotate(ty: Scalar, [a, b, _]: [i128; 3]) -> u64 {
    let twice = i128::from(ty.wrap(a)) << ty.bits | i128::from(ty.wrap(a));
    ty.wrap(twice >> (i128::from(ty.bits) - b.rem_euclid(ty.bits.into())))
}

/// The offset and the count of a bit field, as `FIELD` derives them from `c`.
fn field(ty: Scalar, c: i128) -> (u32, u32) {
    let offset = (c & 0xf) as u32 % (ty.bits + 1);
    (offset, (c & 0xff) as u32 % (ty.bits - offset + 1))
}

const FIELD: &str = "(c & 0xf) % (8 * sizeof a + 1), (c & 0xff) % (8 * sizeof a - (c & 0xf) % (8 * sizeof a + 1) + 1)";

const FUNCTIONS: &[(&str, Reference)] = &[
    ("abs(a)", |ty, [a, ..]| ty.wrap(a.abs())),
    ("abs_diff(a, b)", |ty, [a, b, _]| ty.wrap((a - b).abs())),
    ("add_sat(a, b)", |ty, [a, b, _]| ty.saturate(a + b)),
    ("sub_sat(a, b)", |ty, [a, b, _]| ty.saturate(a - b)),
    ("hadd(a, b)", |ty, [a, b, _]| ty.wrap((a + b) >> 1)),
    ("rhadd(a, b)", |ty, [a, b, _]| ty.wrap((a + b + 1) >> 1)),
    ("clamp(a, min(b, c), max(b, c))", |ty, [a, b, c]| ty.wrap(a.clamp(b.min(c), b.max(c)))),
    ("clz(a)", |ty, [a, ..]| (ty.wrap(a).leading_zeros() + ty.bits - 64).into()),
    ("ctz(a)", |ty, [a, ..]| a.trailing_zeros().min(ty.bits).into()),
    ("popcount(a)", |ty, [a, ..]| ty.wrap(a).count_ones().into()),
    ("mul_hi(a, b)", |ty, [a, b, _]| ty.wrap(high_half(ty, a, b))),
    ("mad_hi(a, b, c)", |ty, [a, b, c]| ty.wrap(high_half(ty, a, b) + c)),
    ("mad_sat(a, b, c)", |ty, [a, b, c]| ty.saturate(a.saturating_mul(b).saturating_add(c))),
    ("rotate(a, b)", rotate),
    ("bit_reverse(a)", |ty, [a, ..]| ty.wrap(a).reverse_bits() >> (64 - ty.bits)),
    ("bitselect(a, b, c)", |ty, [a, b, c]| ty.wrap(a & !c | b & c)),
    ("select(a, b, c)", |ty, [a, b, c]| ty.wrap(if c != 0 { b } else { a })),
    ("bitfield_insert(a, b, FIELD)", |ty, [a, b, c]| {
        let (offset, count) = field(ty, c);
        let mask = ((1 << count) - 1) << offset;
        ty.wrap(a & !mask | b << offset & mask)
    }),
    ("bitfield_extract_unsigned(a, FIELD)", |ty, [a, _, c]| {
        let (offset, count) = field(ty, c);
        ty.wrap(a >> offset & ((1 << count) - 1))
    }),
    ("bitfield_extract_signed(a, FIELD)", |ty, [a, _, c]| match field(ty, c) {
        (_, 0) => 0,
        (offset, count) => ty.wrap(a << (128 - offset - count) >> (128 - count)),
    }),
];

#[test]
fn integer_functions_are_exact() {
    Setup::cpu().run(|cl| {
        for ty in INTEGERS {
            let rows = operands([ty; 3], 2000);
            let expressions: Vec<_> = FUNCTIONS.iter().map(|(text, _)| (ty, text.replace("FIELD", FIELD))).collect();
            for ((text, reference), results) in FUNCTIONS.iter().zip(evaluate(cl, [ty; 3], &rows, &expressions)) {
                for (row, result) in rows.iter().zip(results) {
                    let values = row.map(|bits| ty.integer(bits));
                    assert_eq!(result, reference(ty, values), "{text} of {} {values:?}", ty.name);
                }
            }
        }
    });
}

#[test]
fn packed_dot_products_take_each_sign() {
    Setup::cpu().run(|cl| {
        let rows = operands([UINT, UINT, INT], 500);
        let forms = [("ss", true, true), ("us", false, true), ("su", true, false)];
        let expressions = forms.map(|(signs, ..)| (INT, format!("dot_acc_sat_4x8packed_{signs}_int(a, b, c)")));
        let byte = |word: u64, k: u32, signed: bool| INTEGERS[usize::from(!signed)].integer(word >> (8 * k) & 0xff);
        for ((signs, first, second), results) in
            forms.into_iter().zip(evaluate(cl, [UINT, UINT, INT], &rows, &expressions))
        {
            for (&[a, b, c], result) in rows.iter().zip(results) {
                let dot: i128 = (0..4).map(|k| byte(a, k, first) * byte(b, k, second)).sum();
                assert_eq!(result, INT.saturate(dot + INT.integer(c)), "{signs} of {a:#x} {b:#x} {c:#x}");
            }
        }
    });
}
