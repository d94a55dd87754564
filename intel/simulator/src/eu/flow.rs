//! Branches.
//!
//! Each channel has an instruction pointer of its own, and runs only while that equals the thread's. A branch parks
//! channels at another offset, and they resume when the thread gets there.

use cruller_intel_isa::{Detail, Instruction, Opcode, Options, Place, Targets};
use smallvec::SmallVec;

use super::Registers;
use super::enable::Enable;
use crate::Cause;

/// Where a thread and its channels are. Offsets count from the kernel's start.
#[derive(Default)]
pub struct Flow {
    pub offset: u32,
    /// The channels that are at `offset`.
    pub active: u32,
    /// The channels that have yet to return from the innermost call.
    called: u32,
    /// The other channels, by their offsets.
    parked: SmallVec<(u32, u32), 8>,
    /// The [`hint`]s of those offsets, so that most instructions need not search them.
    hints: u64,
}

fn hint(offset: u32) -> u64 {
    1 << (offset / 8 % 64)
}

/// A branch, ready to run.
pub struct Branch {
    opcode: Opcode,
    enable: Enable,
    /// Where the thread jumps to.
    jump: Target,
    /// Where the channels that leave wait.
    rejoin: u32,
    /// The registers that hold a return address and a call mask.
    link: usize,
    /// The kernel's offset from the instruction base, from which addresses in registers count.
    origin: u32,
}

enum Target {
    Fixed(u32),
    /// An offset, and the register of a distance from it.
    Relative(u32, usize),
}

impl Branch {
    /// Prepares the branch at `offset`. `size_at` gives the size of another instruction.
    pub fn new(
        instruction: &Instruction,
        offset: u32,
        origin: u32,
        size_at: impl Fn(u32) -> Result<u32, Cause>,
    ) -> Result<Self, Cause> {
        let opcode = instruction.opcode;
        let source =
            || register_offset(instruction.sources[0].as_register().map_or(Place::NULL, |source| source.place));
        let base = if opcode == Opcode::Calla { origin.wrapping_neg() } else { offset };
        let (jump, rejoin) = match (instruction.detail, opcode) {
            (Detail::Targets(Targets { jip, uip }), _) => {
                (Target::Fixed(base.wrapping_add_signed(jip)), offset.wrapping_add_signed(uip))
            }
            (_, Opcode::Jmpi) if instruction.size() == 16 => (Target::Relative(offset + 16, source()?), 0),
            (_, Opcode::Call | Opcode::Calla) => (Target::Relative(base, source()?), 0),
            (_, Opcode::Ret) => (Target::Relative(origin.wrapping_neg(), source()?), 0),
            _ => return Err(Cause::NotSimulated(format!("{opcode} through a register"))),
        };
        if matches!(opcode, Opcode::If | Opcode::Else) && instruction.has(Options::BRANCH_CONTROL) {
            return Err(Cause::NotSimulated(format!("{opcode} with branch control")));
        }
        // The UIP of `break` is the loop's `while`, and its channels wait behind that.
        let rejoin = if opcode == Opcode::Break { rejoin + size_at(rejoin)? } else { rejoin };
        let link = if opcode == Opcode::Ret { source()? } else { register_offset(instruction.destination.place)? };
        Ok(Self { opcode, enable: Enable::of(instruction), jump, rejoin, link, origin })
    }
}

fn register_offset(place: Place) -> Result<usize, Cause> {
    match place {
        Place::Direct { register, offset } => Ok(Registers::offset_of(register)? + usize::from(offset)),
        Place::Indirect { .. } => Err(Cause::NotSimulated("a branch with an indirect operand".into())),
    }
}

impl Flow {
    pub fn new(active: u32) -> Self {
        Self { active, ..Self::default() }
    }

    /// Where some channels are parked, if any are.
    pub fn straggler(&self) -> Option<u32> {
        self.parked.first().map(|&(offset, _)| offset)
    }

    /// Wakes the channels that wait at the present instruction.
    #[inline]
    pub fn resume(&mut self) {
        if self.hints & hint(self.offset) != 0
            && let Some(index) = self.find(self.offset)
        {
            self.active |= self.parked.swap_remove(index).1;
            self.hints = self.parked.iter().fold(0, |hints, &(offset, _)| hints | hint(offset));
        }
    }

    fn find(&self, offset: u32) -> Option<usize> {
        self.parked.iter().position(|&(parked, _)| parked == offset)
    }

    fn park(&mut self, channels: u32, offset: u32) {
        if channels == 0 {
            return;
        }
        self.active &= !channels;
        self.hints |= hint(offset);
        match self.find(offset) {
            Some(index) => self.parked[index].1 |= channels,
            None => self.parked.push((offset, channels)),
        }
    }

    /// Parks the channels that leave. The thread jumps if none is left to run the next instruction.
    fn leave(&mut self, channels: u32, rejoin: u32, jump: u32, next: u32) -> u32 {
        self.park(channels, rejoin);
        if self.active == 0 && self.find(next).is_none() { jump } else { next }
    }

    /// The thread jumps if any channel does, and the others wait at the next instruction.
    fn lead(&mut self, channels: u32, jump: u32, next: u32) -> u32 {
        if channels == 0 {
            return next;
        }
        self.park(self.active & !channels, next);
        jump
    }

    /// Runs a branch, and gives the offset at which the thread goes on.
    pub fn branch(&mut self, branch: &Branch, next: u32, registers: &mut Registers) -> u32 {
        let enable = &branch.enable;
        let jump = match branch.jump {
            Target::Fixed(offset) => offset,
            Target::Relative(base, register) => base.wrapping_add(registers.read(register)),
        };
        let chosen = enable.channels & enable.predicate(registers);
        // A scalar branch that ignores the execution mask takes the whole thread along.
        let whole = branch.opcode == Opcode::Jmpi || enable.no_mask && enable.channels <= 0b11;
        let taken = self.active & if whole { (chosen & 1).wrapping_neg() } else { chosen << enable.offset };
        match branch.opcode {
            Opcode::Jmpi if chosen & 1 != 0 => jump,
            Opcode::Jmpi => next,
            Opcode::If => self.leave(self.active & !taken, jump, jump, next),
            Opcode::Else => self.leave(self.active, jump, jump, next),
            Opcode::Endif | Opcode::Join => {
                if self.active == 0 {
                    jump
                } else {
                    next
                }
            }
            Opcode::While | Opcode::Brd => self.lead(taken, jump, next),
            Opcode::Goto if branch.rejoin < next => self.lead(taken, branch.rejoin, next),
            // Going forwards it is like `if`: the channels that fail the predicate are those that leave.
            Opcode::Goto => {
                let present = if whole { u32::MAX } else { enable.channels << enable.offset };
                self.leave(self.active & present & !taken, branch.rejoin, jump, next)
            }
            Opcode::Call | Opcode::Calla => {
                if taken != 0 {
                    registers.write(branch.link, [branch.origin + next, self.called]);
                    self.called = taken;
                }
                self.lead(taken, jump, next)
            }
            Opcode::Ret => {
                self.park(taken, jump);
                self.called &= !taken;
                if self.called != 0 {
                    return next;
                }
                self.called = registers.read(branch.link + 4);
                jump
            }
            _ => self.leave(taken, branch.rejoin, jump, next),
        }
    }
}
