//! The machines that the compiler generates code for.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

/// A machine, in all the detail that decides its code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// An x86-64 processor.
    Cpu(Simd),
    /// An Intel GPU.
    Gen(Chip),
    /// An NVIDIA GPU.
    Nvidia(Sm),
}

impl Target {
    /// The width of `size_t` and of pointers.
    pub fn pointer_bits(&self) -> u32 {
        match self {
            Self::Gen(Chip::Ivb | Chip::Byt | Chip::Hsw) => 32,
            _ => 64,
        }
    }
}

/// The vector instructions of an x86-64 processor.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumIter, EnumString,
)]
#[strum(serialize_all = "lowercase")]
pub enum Simd {
    /// x86-64-v2.
    Sse4,
    /// x86-64-v3, which brings FMA and F16C too.
    Avx2,
    /// x86-64-v4: the F, BW, CD, DQ and VL parts of AVX-512.
    Avx512,
}

impl Simd {
    /// The best level that this processor has, if it has any.
    pub fn host() -> Option<Self> {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        let sse4 = has!("sse4.2" "ssse3" "popcnt" "cmpxchg16b");
        let avx2 = sse4 && has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "movbe");
        let avx512 = avx2 && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl");
        [(avx512, Self::Avx512), (avx2, Self::Avx2), (sse4, Self::Sse4)]
            .into_iter()
            .find_map(|(present, level)| present.then_some(level))
    }

    /// How many 32-bit lanes a vector register holds. This is also the usual size of a sub-group.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Sse4 => 4,
            Self::Avx2 => 8,
            Self::Avx512 => 16,
        }
    }
}

/// A family of Intel GPUs that run the same code.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Chip {
    /// Ivy Bridge, Gen7.
    Ivb,
    /// Bay Trail, low-power Gen7.
    Byt,
    /// Haswell, Gen7.5.
    Hsw,
    /// Broadwell, Gen8.
    Bdw,
    /// Cherryview and Braswell, low-power Gen8.
    Chv,
    /// Skylake, Gen9.
    Skl,
    /// Broxton and Apollo Lake, low-power Gen9.
    Bxt,
    /// Kaby Lake, Gen9.
    Kbl,
    /// Gemini Lake, low-power Gen9.
    Glk,
    /// Coffee Lake and the Gen9 parts after it.
    Cfl,
}

/// A generation of Intel's GPU architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter)]
pub enum Generation {
    /// Ivy Bridge and Bay Trail.
    Gen7,
    /// Haswell.
    Gen75,
    /// Broadwell and Cherryview.
    Gen8,
    /// Skylake to Coffee Lake.
    Gen9,
}

impl Chip {
    /// The architecture that the chip implements.
    pub fn generation(self) -> Generation {
        match self {
            Self::Ivb | Self::Byt => Generation::Gen7,
            Self::Hsw => Generation::Gen75,
            Self::Bdw | Self::Chv => Generation::Gen8,
            Self::Skl | Self::Bxt | Self::Kbl | Self::Glk | Self::Cfl => Generation::Gen9,
        }
    }

    /// Whether this is an Atom part: it has no shared last-level cache, and stricter operand rules.
    pub fn is_low_power(self) -> bool {
        matches!(self, Self::Byt | Self::Chv | Self::Bxt | Self::Glk)
    }
}

/// An architecture of NVIDIA's. Code for one runs on all later ones too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sm(u32);

impl Sm {
    /// The compute capabilities that differ in their instructions, as ten times the major number plus the minor.
    const KNOWN: [u32; 8] = [60, 61, 70, 75, 80, 86, 89, 90];

    /// The latest architecture that a GPU of this compute capability runs, if it is at least 6.0.
    pub fn for_capability(major: u32, minor: u32) -> Option<Self> {
        Self::KNOWN.into_iter().rfind(|known| (known / 10, known % 10) <= (major, minor)).map(Self)
    }

    /// The same for a name such as `sm_86`.
    pub fn from_name(name: &str) -> Option<Self> {
        let number: u32 = name.strip_prefix("sm_")?.parse().ok()?;
        Self::for_capability(number / 10, number % 10)
    }
}

impl std::fmt::Display for Sm {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "sm_{}", self.0)
    }
}
