//! An instruction on virtual registers.

use std::ops::Range;

use cruller_intel_isa::message::Request;
use cruller_intel_isa::{Condition, MathFunction, Opcode};
use cruller_ir::Position;

use super::{Flag, Operand, ROW, Reg, Storage};

/// What an instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// An ordinary operation.
    Alu(Opcode),
    /// An operation of the math unit.
    Math(MathFunction),
    /// A message. The sources are its payloads, and the destination is its response.
    Send(Send),
    /// Reads the dword of the first source, a table of this many bytes, at the sum of the other two.
    Gather(u32),
    /// Writes the first source into the destination, a table of this many bytes, from the sum of the other two.
    Scatter(u32),
    /// Waits for the barrier that the last message joined. No access to these areas crosses it.
    Wait(Areas),
    /// Starts the life of the destination, with any contents. It makes no code.
    Declare,
    /// Keeps accesses to these areas on their sides of it. It makes no code.
    Order(Areas),
    /// A part of the tree of ifs and loops.
    Flow(Flow),
}

/// Structured control flow. Unmasked, it is for lanes that agree, and becomes plain jumps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Runs what follows where the predicate holds.
    If,
    /// Runs what follows in the other lanes.
    Else,
    /// Ends an `If`.
    EndIf,
    /// Starts a loop.
    Do,
    /// Repeats the loop where the predicate holds.
    While,
}

/// A message, and what it means to the order of accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Send {
    /// What is asked.
    pub request: Request,
    /// The first payload starts with a header.
    pub header: bool,
    /// The rows of each payload.
    pub payloads: [u8; 2],
    /// The rows of the response.
    pub response: u8,
    /// The memory that it reads.
    pub reads: Areas,
    /// The memory that it writes.
    pub writes: Areas,
}

/// A set of parts of memory that do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Areas(pub u16);

impl Areas {
    /// No memory that anything writes.
    pub const NONE: Self = Self(0);
    /// Local memory.
    pub const LOCAL: Self = Self(1);
    /// Private arrays.
    pub const PRIVATE: Self = Self(1 << 1);
    /// Spilled registers.
    pub const SCRATCH: Self = Self(1 << 2);
    /// The global memory that is not known to stand alone.
    pub const SHARED: Self = Self(1 << 3);
    /// All global memory.
    pub const GLOBAL: Self = Self(u16::MAX << 3);
    /// All that other work-items can see.
    pub const VISIBLE: Self = Self(Self::GLOBAL.0 | Self::LOCAL.0);
    /// Everything.
    pub const ALL: Self = Self(u16::MAX);

    /// The buffer of an argument that overlaps no other.
    pub fn alone(argument: u32) -> Self {
        Self(Self::SHARED.0 << (1 + argument % Self::SHARED.0.leading_zeros()))
    }

    /// The number of each part.
    pub fn members(self) -> impl Iterator<Item = usize> {
        (0..self.0.bit_width() as usize).filter(move |bit| self.0 >> bit & 1 != 0)
    }
}

/// The channels that an instruction runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channels {
    /// How many.
    pub count: u32,
    /// The lane of the first.
    pub first: u32,
    /// The execution mask applies. Otherwise the instruction works for the thread as a whole.
    pub masked: bool,
}

impl Channels {
    /// One channel, for the thread as a whole.
    pub const SCALAR: Self = Self::unmasked(1);
    /// The dwords of one row.
    pub const ROW: Self = Self::unmasked(ROW / 4);

    /// Channels that stand for no lanes.
    pub const fn unmasked(count: u32) -> Self {
        Self { count, first: 0, masked: false }
    }

    /// The stride of consecutive elements.
    pub fn stride(self) -> u8 {
        (self.count > 1).into()
    }

    /// The channels in pieces of at most `limit`, each with its distance from the first.
    pub fn pieces(self, limit: u32) -> impl Iterator<Item = (u32, Self)> {
        let count = self.count.min(limit);
        let first = move |skip: u32| if self.masked { self.first + skip } else { 0 };
        (0..self.count).step_by(count as usize).map(move |skip| (skip, Self { count, first: first(skip), ..self }))
    }
}

/// Why an instruction is there, for the checker of allocations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It was there before allocation.
    Program,
    /// It moves registers to or from scratch space, or helps to.
    Spill,
    /// It repeats the only definition of this register.
    Repeat(Reg),
}

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    /// What it does.
    pub action: Action,
    /// Where it runs.
    pub channels: Channels,
    /// It runs only where its flag has this value.
    pub predicate: Option<bool>,
    /// What it writes to its flag. In a `sel` this chooses instead.
    pub condition: Option<Condition>,
    /// The flag that it reads or writes.
    pub flag: Option<Flag>,
    /// The result is clamped.
    pub saturate: bool,
    /// The result.
    pub destination: Operand,
    /// The sources, and then nulls.
    pub sources: [Operand; 3],
    /// What it stands for in the source.
    pub position: Position,
    /// Why it is there.
    pub role: Role,
}

impl Inst {
    /// An instruction without flags.
    pub fn new(
        action: Action,
        channels: Channels,
        destination: Operand,
        given: &[Operand],
        position: Position,
    ) -> Self {
        let mut sources = [Operand::NULL; 3];
        sources[..given.len()].copy_from_slice(given);
        let (predicate, condition, flag, saturate, role) = (None, None, None, false, Role::Program);
        Self { action, channels, predicate, condition, flag, saturate, destination, sources, position, role }
    }

    /// Whether it is this ordinary operation.
    pub fn is(&self, opcode: Opcode) -> bool {
        self.action == Action::Alu(opcode)
    }

    /// Its part in control flow, if it has one.
    pub fn flow(&self) -> Option<Flow> {
        match self.action {
            Action::Flow(flow) => Some(flow),
            _ => None,
        }
    }

    /// Its message, if it sends one.
    pub fn send(&self) -> Option<&Send> {
        match &self.action {
            Action::Send(send) => Some(send),
            _ => None,
        }
    }

    /// The bytes that a source covers.
    pub fn source_span(&self, index: usize) -> Range<u32> {
        let source = self.sources[index];
        match self.action {
            Action::Send(send) => source.offset..source.offset + u32::from(send.payloads[index]) * ROW,
            Action::Gather(bytes) if index == 0 => source.offset..source.offset + bytes,
            _ => source.span(self.channels.count),
        }
    }

    /// The registers that it reads, with the bytes of each.
    pub fn reads(&self) -> impl Iterator<Item = (Reg, Range<u32>)> {
        (0..3).filter_map(|index| Some((self.sources[index].reg()?, self.source_span(index))))
    }

    /// The register that it writes, with the bytes.
    pub fn write(&self) -> Option<(Reg, Range<u32>)> {
        let (reg, start) = (self.destination.reg()?, self.destination.offset);
        Some(match self.action {
            Action::Send(send) => (reg, start..start + u32::from(send.response) * ROW),
            Action::Scatter(bytes) => (reg, start..start + bytes),
            _ => (reg, self.destination.span(self.channels.count)),
        })
    }

    /// All that it reads, and then what it writes.
    pub fn references(&self) -> impl Iterator<Item = (Reg, Range<u32>)> {
        self.reads().chain(self.write())
    }

    /// The sources and the destination.
    pub fn operands(&self) -> impl Iterator<Item = Operand> {
        self.sources.into_iter().chain([self.destination])
    }

    /// The sources and the destination.
    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Operand> {
        self.sources.iter_mut().chain([&mut self.destination])
    }

    /// Whether it changes its flag.
    pub fn writes_flag(&self) -> bool {
        self.condition.is_some() && !self.is(Opcode::Sel) || self.destination.storage == Storage::Flag
    }

    /// Whether it depends on its flag.
    pub fn reads_flag(&self) -> bool {
        self.predicate.is_some() || self.sources[0].storage == Storage::Flag
    }

    /// Whether it leaves some active lanes of its destination as they were.
    pub fn is_conditional(&self) -> bool {
        self.predicate.is_some() && !self.is(Opcode::Sel)
    }

    /// Whether it copies consecutive elements bit for bit, or one scalar.
    pub fn is_copy(&self) -> bool {
        let (to, from) = (self.destination, self.sources[0]);
        self.is(Opcode::Mov)
            && (to.ty, to.stride) == (from.ty, from.stride)
            && to.stride == self.channels.stride()
            && to.reg().is_some()
            && from.reg().is_some()
            && !(from.is_modified() || self.saturate || self.flag.is_some())
    }

    /// Whether it matters even if nothing reads its results.
    pub fn is_observable(&self) -> bool {
        match (self.action, self.destination.storage) {
            (Action::Send(send), _) => send.writes != Areas::NONE,
            (Action::Flow(_) | Action::Wait(_) | Action::Order(_), _) | (_, Storage::Mode(_)) => true,
            // A read with no result waits for a response.
            (_, storage) => storage == Storage::Null && !self.writes_flag(),
        }
    }
}
