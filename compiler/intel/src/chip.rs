//! What the chips can do, where that decides the code.

use cruller_program::{Chip, Generation};

/// Questions about a chip.
pub trait Abilities {
    /// Whether `mul` takes two dwords. The others take a dword and a word.
    fn multiplies_dwords(&self) -> bool;
    /// Whether it has halves as a type, 64-bit addresses, and complements as modifiers.
    fn is_gen8_or_later(&self) -> bool;
    /// Whether a message may have two payloads.
    fn has_split_sends(&self) -> bool;
    /// Whether it counts a double as two channels, and runs three-source operations a register at a time.
    fn is_gen7(&self) -> bool;
}

impl Abilities for Chip {
    fn multiplies_dwords(&self) -> bool {
        self.is_gen8_or_later() && !self.is_low_power()
    }

    fn is_gen8_or_later(&self) -> bool {
        self.generation() >= Generation::Gen8
    }

    fn has_split_sends(&self) -> bool {
        self.generation() >= Generation::Gen9
    }

    fn is_gen7(&self) -> bool {
        self.generation() == Generation::Gen7
    }
}
