//! The formats of OpenCL C's `printf`. The C library's would follow the application's locale and rounding mode.

use cruller_program::printf::{Argument, Element, Table};
use half::f16;

use super::number;

/// The most that a width or a precision is taken to be.
const MAX_FIELD: usize = 1 << 12;

/// One conversion, from its `%` to its letter.
#[derive(Default)]
pub(super) struct Specifier {
    pub left: bool,
    pub plus: bool,
    pub space: bool,
    pub alternate: bool,
    pub zeros: bool,
    pub width: usize,
    pub precision: Option<usize>,
    /// The width of the integer that a length modifier names.
    pub bits: Option<u32>,
    pub letter: u8,
}

/// The text of all the records in `words`.
pub fn records(table: &Table, mut words: &[u64]) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some(call) = words.split_off_first().and_then(|id| table.calls.get((*id as usize).checked_sub(1)?)) {
        let take = |argument: &Argument| Some((argument.element, words.split_off(..usize::from(argument.count))?));
        let Some(arguments) = call.arguments.iter().map(take).collect::<Option<Vec<_>>>() else { break };
        if let [(Element::String, [format]), rest @ ..] = &arguments[..] {
            expand(table, string(table, *format), rest, &mut text);
        }
    }
    text
}

fn string(table: &Table, index: u64) -> &[u8] {
    table.strings.get(index as usize).map_or(b"(null)", Vec::as_slice)
}

fn expand(table: &Table, mut format: &[u8], arguments: &[(Element, &[u64])], text: &mut Vec<u8>) {
    let mut arguments = arguments.iter();
    while let Some(&byte) = format.split_off_first() {
        let mut rest = format;
        let specifier = if byte == b'%' { Specifier::parse(&mut rest) } else { None };
        match specifier {
            Some(Specifier { letter: b'%', .. }) => text.push(b'%'),
            Some(specifier) => {
                let Some((element, values)) = arguments.next() else { return };
                for (index, &value) in values.iter().enumerate() {
                    text.extend((index > 0).then_some(b','));
                    specifier.write(table, *element, value, text);
                }
            }
            None => {
                text.push(byte);
                continue;
            }
        }
        format = rest;
    }
}

impl Specifier {
    fn parse(text: &mut &[u8]) -> Option<Self> {
        let mut specifier = Self::default();
        loop {
            match text.first()? {
                b'-' => specifier.left = true,
                b'+' => specifier.plus = true,
                b' ' => specifier.space = true,
                b'#' => specifier.alternate = true,
                b'0' => specifier.zeros = true,
                _ => break,
            }
            *text = &text[1..];
        }
        specifier.width = digits(text);
        specifier.precision = skip(text, b".").then(|| digits(text));
        // The record says how many elements a vector has.
        if skip(text, b"v") {
            digits(text);
        }
        let lengths: [(&[u8], u32); 8] =
            [(b"hh", 8), (b"hl", 32), (b"h", 16), (b"ll", 64), (b"l", 64), (b"z", 64), (b"t", 64), (b"j", 64)];
        specifier.bits = lengths.into_iter().find_map(|(name, bits)| skip(text, name).then_some(bits));
        specifier.letter = *text.split_off_first().filter(|letter| b"diouxXfFeEgGaAcsp%".contains(letter))?;
        Some(specifier)
    }

    fn write(&self, table: &Table, element: Element, value: u64, text: &mut Vec<u8>) {
        match (self.letter, element) {
            (b's', Element::String) => {
                let string = string(table, value);
                self.pad(&string[..string.len().min(self.precision.unwrap_or(usize::MAX))], text);
            }
            (b's', _) => self.pad(b"(null)", text),
            (b'c', _) => self.pad(&[value as u8], text),
            (b'p', _) => self.pad(format!("{value:#x}").as_bytes(), text),
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', _) => {
                let passed = if let Element::Integer(bits) = element { bits.clamp(1, 64).into() } else { 64 };
                self.pad(number::integer(self, value, self.bits.unwrap_or(32).min(passed)).as_bytes(), text);
            }
            (_, Element::Float(16)) => {
                self.pad(number::float(self, f16::from_bits(value as u16).into()).as_bytes(), text)
            }
            (_, Element::Float(32)) => self.pad(number::float(self, widen(value as u32)).as_bytes(), text),
            _ => self.pad(number::float(self, f64::from_bits(value)).as_bytes(), text),
        }
    }

    fn pad(&self, field: &[u8], text: &mut Vec<u8>) {
        let spaces = vec![b' '; self.width.saturating_sub(field.len())];
        text.extend(if self.left { [field, &spaces] } else { [&spaces, field] }.concat());
    }
}

/// A float as a double. The processor's conversion would lose a subnormal one in a program that flushes them.
fn widen(bits: u32) -> f64 {
    let single = f32::from_bits(bits);
    if bits & f32::INFINITY.to_bits() != 0 {
        return single.into();
    }
    (f64::from(bits << 1 >> 1) * 2_f64.powi(-149)).copysign(if single.is_sign_negative() { -1.0 } else { 1.0 })
}

fn skip(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn digits(text: &mut &[u8]) -> usize {
    let (digits, rest) = text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    digits.iter().fold(0, |value, digit| (value * 10 + usize::from(digit - b'0')).min(MAX_FIELD))
}

#[cfg(test)]
mod tests {
    use std::ffi::CString;

    use cruller_program::printf::Call;
    use proptest::prelude::*;

    use super::*;

    fn print(format: &[u8], element: Element, values: &[u64]) -> String {
        let arguments =
            vec![Argument { element: Element::String, count: 1 }, Argument { element, count: values.len() as u8 }];
        let table = Table { calls: vec![Call { arguments }], strings: vec![format.into(), b"text".into()] };
        String::from_utf8_lossy(&records(&table, &[&[1, 0], values].concat())).into()
    }

    fn c_print(format: &str, call: impl Fn(*mut libc::c_char, usize, *const libc::c_char) -> i32) -> String {
        let (mut text, format) = (vec![0_u8; 1024], CString::new(format).unwrap());
        let length = call(text.as_mut_ptr().cast(), text.len(), format.as_ptr());
        text.truncate(length as usize);
        String::from_utf8(text).unwrap()
    }

    #[test]
    fn prints_vectors_strings_and_narrow_types() {
        assert_eq!(print(b"%#v3hhx!", Element::Integer(8), &[0xfa, 0, 1]), "0xfa,0,0x1!");
        assert_eq!(print(b"%v2hd", Element::Integer(16), &[0xffff, 7]), "-1,7");
        assert_eq!(print(b"%2.2v2hlf", Element::Float(32), &[1.5_f32.to_bits().into(), 1]), "1.50,0.00");
        assert_eq!(print(b"%a", Element::Float(32), &[1]), "0x1p-149");
        assert_eq!(print(b"%g", Element::Float(16), &[0x3e00]), "1.5");
        assert_eq!(print(b"[%-5.3s] 100%% %q", Element::String, &[1]), "[tex  ] 100% %q");
    }

    proptest! {
        #![proptest_config(crate::repeatable_cases(3000))]

        #[test]
        fn integers_match_the_c_library(
            format in "%[-+ #0]{0,3}([1-9][0-9]?)?(\\.[0-9]?)?(hh|h|l|z|t)?[diouxX]",
            bits: u64,
            shift in 0..64,
        ) {
            let value: u64 = bits >> shift;
            // SAFETY: the format takes one integer.
            let wanted = c_print(&format, |text, size, format| unsafe { libc::snprintf(text, size, format, value) });
            prop_assert_eq!(print(format.as_bytes(), Element::Integer(64), &[value]), wanted);
        }

        #[test]
        fn floats_match_the_c_library(
            format in "%[-+ #0]{0,3}([1-9][0-9]?)?(\\.1?[0-9]?)?[fFeEgGaA]",
            value in prop_oneof![prop::num::f64::ANY, -1e7..1e7, (-4000..4000).prop_map(|n| f64::from(n) / 8.0)],
        ) {
            // SAFETY: the format takes one double.
            let wanted = c_print(&format, |text, size, format| unsafe { libc::snprintf(text, size, format, value) });
            prop_assume!(!value.is_nan());
            prop_assert_eq!(print(format.as_bytes(), Element::Float(64), &[value.to_bits()]), wanted);
        }

        #[test]
        fn any_format_and_records_give_bounded_text(format in "[%-9a-z]{0,12}", value: u64) {
            for element in [Element::Integer(32), Element::Float(32), Element::String] {
                prop_assert!(print(format.as_bytes(), element, &[value]).len() < 2 * MAX_FIELD);
            }
        }
    }
}
