//! Settings for testing the compiler, which take choices away from it.

use std::env;

/// What is forced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overrides {
    /// The SIMD width of every kernel that cannot tell its sub-groups: 8, 16 or 32.
    pub lanes: Option<u32>,
    /// The most registers that may hold unspilled values.
    pub registers: Option<u32>,
    /// Check the IR after each pass, and the allocation of registers.
    pub verify: bool,
}

impl Default for Overrides {
    fn default() -> Self {
        Self { lanes: None, registers: None, verify: cfg!(debug_assertions) }
    }
}

impl Overrides {
    /// Reads `CRULLER_GEN_SIMD`, `CRULLER_GEN_REGISTERS` and `CRULLER_GEN_VERIFY`, or says which is malformed.
    pub fn from_environment() -> Result<Self, String> {
        Ok(Self {
            lanes: number("CRULLER_GEN_SIMD", "8, 16 or 32", |lanes| matches!(lanes, 8 | 16 | 32))?,
            registers: number("CRULLER_GEN_REGISTERS", "a number from 0 to 128", |count| count <= 128)?,
            verify: number("CRULLER_GEN_VERIFY", "0 or 1", |on| on <= 1)?.map_or(Self::default().verify, |on| on == 1),
        })
    }
}

fn number(name: &str, expected: &str, is_allowed: fn(u32) -> bool) -> Result<Option<u32>, String> {
    let Some(text) = env::var_os(name).filter(|text| !text.is_empty()) else { return Ok(None) };
    let number = text.to_str().and_then(|text| text.parse().ok()).filter(|&number| is_allowed(number));
    number.map(Some).ok_or_else(|| format!("{name} is {text:?}, but must be {expected}"))
}
