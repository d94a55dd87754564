//! What a message costs, by the memory that it touches.

use smallvec::SmallVec;

use super::Load;

const LINE_BYTES: u64 = 64;
const BANKS: usize = 16;
/// The texels that the sampler reads in a cycle.
const SAMPLER_TEXELS: u64 = 16;
/// The latency of a message that touches no memory.
const GATEWAY_LATENCY: u64 = 30;

/// The units of a subslice that serve messages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    DataPort,
    LocalMemory,
    Sampler,
}

impl Unit {
    /// The cycles until the first part of a response arrives.
    fn latency(self) -> u64 {
        match self {
            Self::DataPort => 150,
            Self::LocalMemory => 60,
            Self::Sampler => 250,
        }
    }
}

/// The memory that one message has touched.
#[derive(Default)]
pub struct Footprint {
    /// The unit that serves it, if it touches memory.
    pub unit: Option<Unit>,
    /// The lanes of an atomic operation, which go one at a time.
    pub atomics: u64,
    pub texels: u64,
    lines: SmallVec<u64, 16>,
    recent_line: Option<u64>,
    /// For each bank of local memory, one more than the last dword read from it, and its number of passes.
    banks: [(u32, u32); BANKS],
}

impl Footprint {
    #[inline(always)]
    pub fn touch_global(&mut self, address: u64) {
        let line = address / LINE_BYTES;
        if self.recent_line.replace(line) != Some(line) {
            self.add_line(line);
        }
    }

    fn add_line(&mut self, line: u64) {
        if !self.lines.contains(&line) {
            self.lines.push(line);
        }
    }

    /// Successive lanes that want the same dword of a bank share a pass.
    #[inline]
    pub fn touch_local(&mut self, dword: u32) {
        let (last, passes) = &mut self.banks[dword as usize % BANKS];
        *passes += u32::from(*last != dword + 1);
        *last = dword + 1;
    }
}

impl Load {
    /// Counts a message that moved `registers` in its longer direction, and gives the latency of its response.
    pub fn message(&mut self, footprint: &Footprint, registers: u8) -> u64 {
        self.sends += 1;
        let Some(unit) = footprint.unit else { return GATEWAY_LATENCY };
        let passes = match unit {
            Unit::DataPort => (footprint.lines.len() as u64).max(footprint.atomics),
            Unit::LocalMemory => {
                footprint.banks.iter().map(|&(_, passes)| passes.into()).fold(footprint.atomics / 2, u64::max)
            }
            Unit::Sampler => (footprint.lines.len() as u64).max(footprint.texels.div_ceil(SAMPLER_TEXELS)),
        };
        // The bus carries a cache line, which is two registers, in a cycle.
        let busy = passes.max(u64::from(registers).div_ceil(2));
        self.units[unit as usize] += busy;
        unit.latency() + busy
    }
}
