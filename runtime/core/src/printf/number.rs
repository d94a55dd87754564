//! Numbers as C's `printf` writes them (C17 7.21.6.1), before any padding with spaces.

use super::format::Specifier;

const DEFAULT_PRECISION: usize = 6;

/// The low `bits` bits of `value`.
pub(super) fn integer(specifier: &Specifier, value: u64, bits: u32) -> String {
    let spare = 64 - bits;
    let (signed, unsigned) = ((value << spare) as i64 >> spare, value << spare >> spare);
    let least = specifier.precision.unwrap_or(1);
    let mut digits = match specifier.letter {
        _ if unsigned == 0 => "0".repeat(least),
        b'd' | b'i' => format!("{:0least$}", signed.unsigned_abs()),
        b'u' => format!("{unsigned:0least$}"),
        b'o' => format!("{unsigned:0least$o}"),
        _ => format!("{unsigned:0least$x}"),
    };
    if specifier.letter == b'o' && specifier.alternate && !digits.starts_with('0') {
        digits.insert(0, '0');
    }
    let prefix = match specifier.letter {
        b'd' | b'i' => sign(specifier, signed < 0),
        b'x' | b'X' if specifier.alternate && unsigned != 0 => "0x",
        _ => "",
    };
    join(specifier, prefix, &digits, specifier.precision.is_none())
}

pub(super) fn float(specifier: &Specifier, value: f64) -> String {
    let (sign, magnitude) = (sign(specifier, value.is_sign_negative() && !value.is_nan()), value.abs());
    if !value.is_finite() {
        return join(specifier, sign, if value.is_nan() { "nan" } else { "inf" }, false);
    }
    let precision = specifier.precision.unwrap_or(DEFAULT_PRECISION);
    let letter = specifier.letter.to_ascii_lowercase();
    let (mut digits, exponent) = match letter {
        b'f' => (format!("{magnitude:.precision$}"), String::new()),
        b'e' => with_exponent(scientific(magnitude, precision)),
        b'g' => general(magnitude, precision.max(1), specifier.alternate),
        _ => hexadecimal(magnitude, specifier.precision),
    };
    if specifier.alternate && !digits.contains('.') {
        digits.push('.');
    }
    join(specifier, &format!("{sign}{}", if letter == b'a' { "0x" } else { "" }), &(digits + &exponent), true)
}

fn sign(specifier: &Specifier, negative: bool) -> &'static str {
    [(negative, "-"), (specifier.plus, "+"), (specifier.space, " ")]
        .into_iter()
        .find(|(applies, _)| *applies)
        .map_or("", |(_, sign)| sign)
}

fn join(specifier: &Specifier, prefix: &str, digits: &str, takes_zeros: bool) -> String {
    let width = if specifier.zeros && takes_zeros && !specifier.left {
        specifier.width.saturating_sub(prefix.len())
    } else {
        0
    };
    let text = format!("{prefix}{digits:0>width$}");
    if specifier.letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
}

fn scientific(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("the format has an exponent");
    (digits.into(), exponent.parse().expect("an exponent is a number"))
}

fn with_exponent((digits, exponent): (String, i32)) -> (String, String) {
    (digits, format!("e{exponent:+03}"))
}

fn general(magnitude: f64, significant: usize, keep_zeros: bool) -> (String, String) {
    let rounded = scientific(magnitude, significant - 1);
    let (digits, exponent) = if (-4..significant as i32).contains(&rounded.1) {
        (format!("{magnitude:.*}", (significant as i32 - 1 - rounded.1) as usize), String::new())
    } else {
        with_exponent(rounded)
    };
    (if keep_zeros { digits } else { trim(&digits) }, exponent)
}

fn hexadecimal(magnitude: f64, precision: Option<usize>) -> (String, String) {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const FRACTION_DIGITS: usize = FRACTION_BITS as usize / 4;
    let bits = magnitude.to_bits();
    let biased = (bits >> FRACTION_BITS) as i32;
    let exponent = if bits == 0 { 0 } else { biased.max(1) - (f64::MAX_EXP - 1) };
    let significand = bits & ((1 << FRACTION_BITS) - 1) | u64::from(biased != 0) << FRACTION_BITS;

    let kept = precision.unwrap_or(FRACTION_DIGITS).min(FRACTION_DIGITS);
    let dropped = 4 * (FRACTION_DIGITS - kept);
    let to_even = if dropped == 0 { 0 } else { (1 << (dropped - 1)) - 1 + (significand >> dropped & 1) };
    let mut digits = format!("{:01$x}", (significand + to_even) >> dropped, kept + 1);
    if kept > 0 {
        digits.insert(1, '.');
    }
    let digits = precision.map_or_else(|| trim(&digits), |precision| digits.clone() + &"0".repeat(precision - kept));
    (digits, format!("p{exponent:+}"))
}

fn trim(digits: &str) -> String {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }.into()
}
