//! Numbers on the command line.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};

/// Positive numbers between commas.
pub fn lengths<T: FromStr + PartialOrd + Default>(text: &str) -> Result<Vec<T>> {
    let parse = |word: &str| word.trim().parse().ok().filter(|length| *length > T::default());
    text.split(',')
        .map(|word| parse(word).with_context(|| format!("'{word}' is not a positive whole number")))
        .collect()
}

/// The size of a range or a group, and the number of dimensions that were given.
pub fn size<T: FromStr + PartialOrd + Default + From<u8> + Copy>(text: &str) -> Result<([T; 3], u32)> {
    let given = lengths::<T>(text)?;
    ensure!(given.len() <= 3, "expected at most three numbers");
    Ok((std::array::from_fn(|d| given.get(d).copied().unwrap_or(T::from(1))), given.len() as u32))
}

/// A decimal number, or a hexadecimal one after `0x`.
pub fn integer<T: TryFrom<i128>>(text: &str) -> Result<T> {
    let number = text.strip_prefix("0x").map_or(text.parse(), |digits| i128::from_str_radix(digits, 16));
    number.ok().and_then(|number| number.try_into().ok()).with_context(|| format!("'{text}' is not a number that fits"))
}
