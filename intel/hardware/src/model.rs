//! The GPUs that were sold, by PCI id.

use cruller_program::{Chip, Generation};

/// One size of a chip.
///
/// Single parts may have EUs fused off. From Gen8 on, i915 reports the true numbers.
#[derive(Debug, PartialEq, Eq)]
pub struct Model {
    /// The family.
    pub chip: Chip,
    /// The code name and size, as in "Skylake GT2".
    pub name: &'static str,
    /// The number of slices, each with its own L3.
    pub slices: u32,
    /// The number of subslices in all. Each has a sampler, a data port and 64 KiB of local memory.
    pub subslices: u32,
    /// The number of EUs in all.
    pub eus: u32,
    /// How many threads an EU holds.
    pub threads_per_eu: u32,
    /// The PCI device ids.
    pub pci_ids: &'static [u16],
}

macro_rules! models {
    ($($chip:ident $name:literal $slices:literal $subslices:literal $eus:literal $threads:literal [$($id:literal)*])*) => {
        &[$(Model {
            chip: Chip::$chip,
            name: $name,
            slices: $slices,
            subslices: $subslices,
            eus: $eus,
            threads_per_eu: $threads,
            pci_ids: &[$($id),*],
        }),*]
    };
}

/// Chip, name, slices, subslices, EUs, threads of an EU, and ids. A chip's commonest model comes first.
const MODELS: &[Model] = models! {
    Ivb "Ivy Bridge GT2" 1 2 16 8 [0x0162 0x0166 0x016a]
    Ivb "Ivy Bridge GT1" 1 1 6 6 [0x0152 0x0156 0x015a]
    Byt "Bay Trail" 1 1 4 8 [0x0f31 0x0f30 0x0f32 0x0f33 0x0155 0x0157]
    Hsw "Haswell GT2" 1 2 20 7 [
        0x0412 0x0416 0x041a 0x041b 0x041e 0x0a12 0x0a16 0x0a1a 0x0a1b 0x0a1e
        0x0c12 0x0c16 0x0c1a 0x0c1b 0x0c1e 0x0d12 0x0d16 0x0d1a 0x0d1b 0x0d1e
    ]
    Hsw "Haswell GT1" 1 1 10 7 [
        0x0402 0x0406 0x040a 0x040b 0x040e 0x0a02 0x0a06 0x0a0a 0x0a0b 0x0a0e
        0x0c02 0x0c06 0x0c0a 0x0c0b 0x0c0e 0x0d02 0x0d06 0x0d0a 0x0d0b 0x0d0e
    ]
    Hsw "Haswell GT3" 2 4 40 7 [
        0x0422 0x0426 0x042a 0x042b 0x042e 0x0a22 0x0a26 0x0a2a 0x0a2b 0x0a2e
        0x0c22 0x0c26 0x0c2a 0x0c2b 0x0c2e 0x0d22 0x0d26 0x0d2a 0x0d2b 0x0d2e
    ]
    Bdw "Broadwell GT2" 1 3 24 7 [0x1616 0x1612 0x161a 0x161b 0x161d 0x161e]
    Bdw "Broadwell GT1" 1 2 12 7 [0x1602 0x1606 0x160a 0x160b 0x160d 0x160e]
    Bdw "Broadwell GT3" 2 6 48 7 [0x1622 0x1626 0x162a 0x162b 0x162d 0x162e]
    Chv "Cherryview" 1 2 16 7 [0x22b0 0x22b1 0x22b2 0x22b3]
    Skl "Skylake GT2" 1 3 24 7 [0x1912 0x1916 0x191a 0x191b 0x191d 0x191e 0x1921]
    Skl "Skylake GT1" 1 2 12 7 [0x1902 0x1906 0x190a 0x190b 0x190e]
    Skl "Skylake GT1.5" 1 3 18 7 [0x1913 0x1915 0x1917]
    Skl "Skylake GT3" 2 6 48 7 [0x1923 0x1926 0x1927 0x192a 0x192b 0x192d]
    Skl "Skylake GT4" 3 9 72 7 [0x1932 0x193a 0x193b 0x193d]
    Bxt "Broxton 3x6" 1 3 18 6 [0x5a84 0x0a84 0x1a84]
    Bxt "Broxton 2x6" 1 2 12 6 [0x5a85 0x1a85]
    Kbl "Kaby Lake GT2" 1 3 24 7 [0x5912 0x5916 0x5917 0x591a 0x591b 0x591d 0x591e 0x5921]
    Kbl "Kaby Lake GT1" 1 2 12 7 [0x5902 0x5906 0x5908 0x590a 0x590b 0x590e]
    Kbl "Kaby Lake GT1.5" 1 3 18 7 [0x5913 0x5915]
    Kbl "Kaby Lake GT3" 2 6 48 7 [0x5923 0x5926 0x5927]
    Kbl "Kaby Lake GT4" 3 9 72 7 [0x593b]
    Kbl "Amber Lake GT2" 1 3 24 7 [0x591c 0x87c0]
    Glk "Gemini Lake 3x6" 1 3 18 6 [0x3184]
    Glk "Gemini Lake 2x6" 1 2 12 6 [0x3185]
    Cfl "Coffee Lake GT2" 1 3 24 7 [0x3e92 0x3e91 0x3e94 0x3e96 0x3e98 0x3e9a 0x3e9b 0x3ea9]
    Cfl "Coffee Lake GT1" 1 2 12 7 [0x3e90 0x3e93 0x3e99 0x3e9c]
    Cfl "Coffee Lake GT3" 2 6 48 7 [0x3ea5 0x3ea6 0x3ea7 0x3ea8]
    Cfl "Amber Lake GT2" 1 3 24 7 [0x87ca]
    Cfl "Whiskey Lake GT1" 1 2 12 7 [0x3ea1 0x3ea4]
    Cfl "Whiskey Lake GT2" 1 3 24 7 [0x3ea0 0x3ea3]
    Cfl "Whiskey Lake GT3" 2 6 48 7 [0x3ea2]
    Cfl "Comet Lake GT1" 1 2 12 7 [0x9b21 0x9ba0 0x9ba2 0x9ba4 0x9ba5 0x9ba8 0x9baa 0x9bab 0x9bac]
    Cfl "Comet Lake GT2" 1 3 24 7 [0x9b41 0x9bc0 0x9bc2 0x9bc4 0x9bc5 0x9bc6 0x9bc8 0x9bca 0x9bcb 0x9bcc 0x9be6 0x9bf6]
};

impl Model {
    /// Every model.
    pub fn all() -> &'static [Self] {
        MODELS
    }

    /// The model with this PCI device id, if it is one of Gen7 to Gen9.
    pub fn from_pci_id(id: u16) -> Option<&'static Self> {
        MODELS.iter().find(|model| model.pci_ids.contains(&id))
    }

    /// The commonest model of a chip, which is the one that the simulator plays.
    pub fn typical(chip: Chip) -> &'static Self {
        MODELS.iter().find(|model| model.chip == chip).expect("every chip has a model")
    }

    /// How many threads the GPU holds.
    pub fn threads(&self) -> u32 {
        self.eus * self.threads_per_eu
    }

    /// How many threads a subslice holds. A work-group must fit in one.
    pub fn threads_per_subslice(&self) -> u32 {
        self.threads() / self.subslices
    }

    /// For how many threads scratch space must have room.
    ///
    /// A thread's place in it comes from its position on the chip, and positions are numbered with gaps.
    pub fn scratch_slots(&self) -> u32 {
        match self.chip.generation() {
            Generation::Gen7 => self.threads(),
            // Four bits number the EU, and three the thread.
            Generation::Gen75 => self.subslices * 16 * 8,
            Generation::Gen8 => self.subslices * 8 * 7,
            // Every slice counts as four subslices.
            Generation::Gen9 => self.slices * 4 * 8 * 7,
        }
    }

    /// How often the timestamp ticks, in hertz.
    pub fn timestamp_frequency(&self) -> u32 {
        match self.chip.generation() {
            Generation::Gen9 if self.chip.is_low_power() => 19_200_000,
            Generation::Gen9 => 12_000_000,
            _ => 12_500_000,
        }
    }
}
