//! The division of the L3 cache, out of which shared local memory is carved.
//!
//! The divisions are among the validated ones of the manuals' chapters "L3 Cache and URB".

use cruller_intel_hardware::register::{self, L3Control, L3Control2, L3Control3, L3Credits};
use cruller_intel_hardware::{Model, Structure};
use cruller_program::{Chip, Generation};

use crate::gpu::Gpu;

/// The first version of the kernel's command parser that lets a batch turn on Haswell's atomics in L3.
const PARSER_WITH_ATOMICS: u32 = 4;

/// Clears the bit of ROW_CHICKEN3 that turns off atomics in L3: the upper half of the register is a write mask.
const ALLOW_L3_ATOMICS: u32 = 1 << 6 << 16;

/// Roughly how much of L3 can hold the data of kernels.
pub fn data_bytes(model: &Model) -> u64 {
    let (kibibytes, times) = match model.chip.generation() {
        Generation::Gen7 | Generation::Gen75 => (64, model.subslices),
        _ if model.chip.is_low_power() => (192, 1),
        _ => (512, model.slices),
    };
    u64::from(kibibytes * times) << 10
}

/// The registers to write, with their values, for kernels with or without local memory.
pub fn registers(gpu: &Gpu, local_memory: bool) -> Vec<(u32, u32)> {
    let (chip, generation) = (gpu.model.chip, gpu.generation);
    if generation >= Generation::Gen8 {
        // The smallest parts have a single bank, and fewer ways to give away.
        let is_small = generation == Generation::Gen9 && chip.is_low_power() && gpu.model.subslices < 3;
        let (urb, shared) = match (local_memory, is_small) {
            (true, _) => (16, 48),
            (false, true) => (32, 48),
            (false, false) => (32, 64),
        };
        return vec![(
            register::L3_CONTROL,
            pack(generation, L3Control { local_memory, urb, shared, compute_credits: true, ..Default::default() }),
        )];
    }
    // The power-on values of the queue's credits.
    let credits = match chip {
        Chip::Ivb => 0x73 << 2,
        Chip::Byt => 0xd3 << 2,
        _ => 0x61 << 2,
    };
    // Bay Trail counts the URB's ways above the 32 that it always has.
    let urb = match (chip, local_memory) {
        (_, false) => 32,
        (Chip::Byt, true) => 0,
        (_, true) => 16,
    };
    let urb_low_bandwidth = local_memory && chip != Chip::Byt;
    let ways = L3Control2 { local_memory, urb, urb_low_bandwidth, read_only: 16, data: 16 };
    let mut registers = vec![
        (register::L3_CREDITS, pack(generation, L3Credits { credits, ..Default::default() })),
        (register::L3_CONTROL_2, pack(generation, ways)),
        (register::L3_CONTROL_3, pack(generation, L3Control3::default())),
    ];
    if chip == Chip::Hsw && gpu.command_parser >= PARSER_WITH_ATOMICS {
        registers.extend([(register::HASWELL_SCRATCH_1, 0), (register::HASWELL_ROW_CHICKEN_3, ALLOW_L3_ATOMICS)]);
    }
    registers
}

fn pack(generation: Generation, register: impl Structure) -> u32 {
    let mut dword = [0];
    register.pack_into(generation, &mut dword);
    dword[0]
}
