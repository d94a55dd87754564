//! A kernel with its launch. As a file, it is OpenCL C whose first line is a comment that holds the launch.

use std::fmt::{self, Display};
use std::str::FromStr;

use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::marks;
use crate::variant::Variant;

/// The name of each case's kernel.
pub const KERNEL: &str = "test";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub setup: Setup,
    /// The source, perhaps with [`marks`].
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub options: String,
    pub oracle: Oracle,
    pub range: Range,
    pub arguments: Vec<Argument>,
    /// The variant on which the case once failed.
    pub suspect: Option<Variant>,
}

/// What decides the right result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Oracle {
    /// The language: each driver must agree with the interpreter.
    Language,
    /// The target, by the size of its sub-groups or by what it fuses: all its variants agree with the interpreter.
    Target,
    /// The optimiser, by where lanes meet again: a variant agrees with the interpreter on its own IR.
    Variant,
    /// The hardware, by its estimates: all variants for a target agree with one another.
    Hardware,
}

/// Unused dimensions have size 1.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Range {
    pub dimensions: usize,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: [u64; 3],
}

impl Range {
    /// Whether all groups are full.
    pub fn is_uniform(&self) -> bool {
        (0..3).all(|d| self.global[d].is_multiple_of(self.local[d]))
    }

    pub fn groups(&self) -> [u64; 3] {
        std::array::from_fn(|d| self.global[d].div_ceil(self.local[d]))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Argument {
    /// Global or constant memory of this many bytes.
    Buffer(usize, Fill),
    /// The same buffer as an earlier argument.
    Alias(usize),
    /// This many bytes of local memory.
    Local(usize),
    /// An `int`.
    Int(i32),
    /// A vector or structure of this many bytes of noise.
    Noise(usize),
}

/// What a buffer holds at first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Fill {
    Noise,
    /// One byte throughout.
    Same(u8),
    /// Halves of moderate size.
    Halves,
    /// Floats, likewise.
    Floats,
    /// Doubles, likewise.
    Doubles,
}

impl Argument {
    /// The contents of a buffer or the bytes of a value, for the argument at `index`. Empty for the others.
    pub fn bytes(self, index: usize) -> Vec<u8> {
        let mut rng = fastrand::Rng::with_seed(index as u64);
        let mut real = || (rng.f64() + 0.01) * f64::from(rng.i8(..) | 1);
        match self {
            Self::Buffer(size, Fill::Halves) => {
                (0..size / 2).flat_map(|_| half::f16::from_f64(real()).to_le_bytes()).collect()
            }
            Self::Buffer(size, Fill::Floats) => (0..size / 4).flat_map(|_| (real() as f32).to_le_bytes()).collect(),
            Self::Buffer(size, Fill::Doubles) => (0..size / 8).flat_map(|_| real().to_le_bytes()).collect(),
            Self::Buffer(size, Fill::Noise) | Self::Noise(size) => (0..size).map(|_| rng.u8(..)).collect(),
            Self::Buffer(size, Fill::Same(byte)) => vec![byte; size],
            Self::Int(number) => number.to_le_bytes().into(),
            Self::Alias(_) | Self::Local(_) => Vec::new(),
        }
    }
}

impl Case {
    pub fn source(&self) -> String {
        marks::plain(&self.text)
    }
}

impl Display for Case {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "// {}\n{}", serde_json::to_string(&self.setup).map_err(|_| fmt::Error)?, self.source())
    }
}

impl FromStr for Case {
    type Err = anyhow::Error;

    fn from_str(file: &str) -> anyhow::Result<Self> {
        let lines = file.strip_prefix("// ").and_then(|rest| rest.split_once('\n'));
        let (setup, text) = lines.context("the first line must be a comment that holds the launch")?;
        Ok(Self { setup: serde_json::from_str(setup)?, text: text.into() })
    }
}
