//! Where shipped drivers break the manuals' rules, and the hardware evidently lets them.
//!
//! Each exception respells an instruction before it is validated, so that all other rules still apply to it.

use cruller_intel_isa::{Destination, Detail, Instruction, Opcode, Options, Region, Source, Targets, Violation};
use cruller_program::Chip;

/// Checks an instruction against the rules that the hardware holds it to.
pub fn validate(chip: Chip, mut instruction: Instruction) -> Result<(), Violation> {
    if !instruction.has(Options::ALIGN16) {
        trim_single_rows(&mut instruction);
    }
    let is_scalar = |source: &Source| source.as_register().is_none_or(|source| source.region == Region::SCALAR);
    match instruction.opcode {
        // Beignet leaves the targets wrong where every channel passes. A channel that did fail would never rejoin
        // its thread, and that is a fault of its own.
        Opcode::If => instruction.detail = Detail::Targets(Targets::default()),
        // On Ivy Bridge it splits comparisons of 16 dwords as it must, except those of scalars.
        Opcode::Cmp if instruction.used_sources().iter().all(is_scalar) => {
            instruction.destination = Destination::null(instruction.destination.ty);
            instruction.options |= Options::SWITCH;
        }
        _ => {}
    }
    cruller_intel_isa::validate(chip, &instruction)
}

/// Beignet is careless with the parts of a region that no channel reaches.
fn trim_single_rows(instruction: &mut Instruction) {
    let size = instruction.exec_size;
    for source in &mut instruction.sources {
        if let Source::Register(source) = source
            && source.region.width >= size
            && let Some(stride) = source.region.stride(size)
        {
            source.region = Region::strided(stride);
        }
    }
}
