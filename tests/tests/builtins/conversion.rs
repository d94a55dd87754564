//! Conversions between all types, in every rounding mode, against exact arithmetic.

use cruller_tests::Setup;

use crate::kernel::evaluate;
use crate::scalar::{self, Scalar, operands};

/// A finite number: `digits` times 2 to the power `exponent`.
#[derive(Clone, Copy)]
struct Exact {
    digits: i128,
    exponent: i32,
}

impl Exact {
    fn of(ty: Scalar, bits: u64) -> Self {
        if ty.digits().is_none() {
            return Self { digits: ty.integer(bits), exponent: 0 };
        }
        let (mantissa, exponent) = libm::frexp(ty.real(bits));
        Self { digits: libm::scalbn(mantissa, 53) as i128, exponent: exponent - 53 }
    }

    /// The number in units of 2 to this power, rounded. One that is beyond every integer type stays so.
    fn in_units(self, exponent: i32, mode: &str) -> i128 {
        if exponent <= self.exponent {
            return self.digits.saturating_mul(1 << (self.exponent - exponent).min(100));
        }
        let shift = (exponent - self.exponent).min(100);
        let (floor, rest) = (self.digits >> shift, self.digits & ((1 << shift) - 1));
        let up = match mode {
            "_rte" => 2 * rest + (floor & 1) > 1 << shift,
            "_rtz" => rest != 0 && floor < 0,
            "_rtp" => rest != 0,
            _ => false,
        };
        floor + i128::from(up)
    }

    /// The bits of a floating-point type, for a number that is not zero.
    fn to_float(self, to: Scalar, mode: &str) -> u64 {
        let leading = self.exponent + self.digits.unsigned_abs().ilog2() as i32;
        let unit = leading.max(1 - to.max_exponent()) + 1 - to.digits().unwrap();
        let value = libm::scalbn(self.in_units(unit, mode) as f64, unit).copysign(self.digits as f64);
        let towards_zero = mode == "_rtz" || mode == if value > 0.0 { "_rtn" } else { "_rtp" };
        to.near(value) - u64::from(towards_zero && to.real(to.near(value)).is_infinite())
    }
}

/// The result, unless the specification leaves it open.
fn expected(from: Scalar, bits: u64, to: Scalar, saturated: bool, mode: &str) -> Option<u64> {
    let real = from.digits().map(|_| from.real(bits));
    if to.digits().is_some() {
        return Some(match real.unwrap_or(from.integer(bits) as f64) {
            value if value == 0.0 || !value.is_finite() => to.near(value),
            _ => Exact::of(from, bits).to_float(to, if mode.is_empty() { "_rte" } else { mode }),
        });
    }
    let whole = match real {
        Some(value) if !value.is_finite() => return saturated.then(|| to.saturate(value as i128)),
        _ => Exact::of(from, bits).in_units(0, if mode.is_empty() { "_rtz" } else { mode }),
    };
    let fits = to.integer(to.wrap(whole)) == whole;
    if saturated { Some(to.saturate(whole)) } else { (fits || real.is_none()).then(|| to.wrap(whole)) }
}

#[test]
fn conversions_round_and_saturate_exactly() {
    Setup::cpu().run(|cl| {
        let mut forms = Vec::new();
        for to in scalar::all() {
            for saturation in ["", "_sat"].into_iter().filter(|suffix| suffix.is_empty() || to.digits().is_none()) {
                forms.extend(["", "_rte", "_rtz", "_rtp", "_rtn"].map(|mode| (to, saturation, mode)));
            }
        }
        let expressions: Vec<_> = forms
            .iter()
            .map(|(to, saturation, mode)| (*to, format!("convert_{}{saturation}{mode}(a)", to.name)))
            .collect();
        for from in scalar::all() {
            let rows = operands([from], 3000);
            for (&(to, saturation, mode), results) in forms.iter().zip(evaluate(cl, [from], &rows, &expressions)) {
                for (&[bits], result) in rows.iter().zip(results) {
                    let Some(expected) = expected(from, bits, to, !saturation.is_empty(), mode) else { continue };
                    let (from, name) = (from.name, to.name);
                    assert!(
                        to.same(result, expected),
                        "convert_{name}{saturation}{mode} of {from} {bits:#x} is {result:#x}, not {expected:#x}"
                    );
                }
            }
        }
    });
}
