//! Which channels of an instruction run. In all masks here, bit 0 is the instruction's first channel.

use cruller_intel_isa::{Instruction, Options, Predicate, PredicateControl};

use super::Registers;

/// What decides the channels.
#[derive(Clone, Copy)]
pub struct Enable {
    /// The channels that the instruction has.
    pub channels: u32,
    /// The first channel's place in the thread.
    pub offset: u8,
    pub no_mask: bool,
    predicate: Option<Predicate>,
    /// The bit of the flags that belongs to the thread's first channel.
    flag: u8,
}

impl Enable {
    pub fn of(instruction: &Instruction) -> Self {
        Self {
            channels: u32::MAX >> (32 - instruction.exec_size),
            offset: instruction.channel_offset,
            no_mask: instruction.has(Options::NO_MASK),
            predicate: instruction.predicate,
            flag: instruction.flag.register * 32 + instruction.flag.half * 16,
        }
    }

    /// The channels that the execution mask lets run.
    #[inline(always)]
    pub fn unmasked(&self, active: u32) -> u32 {
        if self.no_mask { self.channels } else { self.channels & active >> self.offset }
    }

    /// The channels that the predicate lets run.
    #[inline(always)]
    pub fn predicate(&self, registers: &Registers) -> u32 {
        let Some(Predicate { control, invert }) = self.predicate else { return u32::MAX };
        let bits = match control {
            PredicateControl::Normal => (registers.flags() >> self.flag) as u32,
            _ => self.combine(control, registers.flags()),
        };
        (if invert { !bits } else { bits }) >> self.offset
    }

    /// The channels that run.
    #[inline(always)]
    pub fn running(&self, registers: &Registers, active: u32) -> u32 {
        self.unmasked(active) & self.predicate(registers)
    }

    /// Writes the flag for some channels.
    #[inline(always)]
    pub fn set_flag(&self, registers: &mut Registers, channels: u32, bits: u32) {
        let place = |bits: u32| u64::from(bits) << self.offset << self.flag;
        registers.set_flags(place(channels), place(bits));
    }

    /// The predicate of each of the thread's channels.
    fn combine(&self, control: PredicateControl, flags: u64) -> u32 {
        let bits = (flags >> self.flag) as u32;
        let [f0, f1] = [flags as u32, (flags >> 32) as u32].map(|register| register >> (self.flag % 32));
        match control {
            PredicateControl::Normal => bits,
            PredicateControl::Any(size) => any_in_group(bits, size),
            PredicateControl::All(size) => !any_in_group(!bits, size),
            PredicateControl::AnyVertical => f0 | f1,
            PredicateControl::AllVertical => f0 & f1,
            PredicateControl::Replicate(channel) => any_in_group(bits & 0x1111_1111 << channel, 4),
        }
    }
}

/// Sets all bits of each aligned group that has any.
fn any_in_group(bits: u32, size: u8) -> u32 {
    let groups = (0..32).step_by(size.into()).map(|first| u32::MAX >> (32 - size) << first);
    groups.filter(|group| bits & group != 0).sum()
}
