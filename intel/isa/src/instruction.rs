//! One machine instruction.

use strum::{Display, EnumIter, EnumString, FromRepr};

use crate::message::SharedFunction;
use crate::{Destination, Form, MathFunction, Opcode, Place, Region, Register, Source, Type};

/// One instruction, in terms that all generations share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// The operation.
    pub opcode: Opcode,
    /// The number of channels: 1, 2, 4, 8, 16 or 32.
    pub exec_size: u8,
    /// The bit of the execution mask and of the flag that belongs to the first channel: a multiple of 4, below 32.
    pub channel_offset: u8,
    /// Which channels the flag lets run.
    pub predicate: Option<Predicate>,
    /// What is written to the flag. In `sel` and `csel` it chooses a source, and the flag stays as it is.
    pub condition: Option<Condition>,
    /// The flag of the predicate and of the condition.
    pub flag: Flag,
    /// The single-bit controls.
    pub options: Options,
    /// The result. Null where the form has none.
    pub destination: Destination,
    /// The first [`Instruction::source_count`] are read; the rest are [`Source::NULL`].
    pub sources: [Source; 3],
    /// What only some forms have.
    pub detail: Detail,
}

bitflags::bitflags! {
    /// The single-bit controls of an instruction.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Options: u16 {
        /// All channels run, whatever the execution mask says. The predicate still applies.
        const NO_MASK = 1 << 0;
        /// The result is clamped to the destination's range, or to 0..=1 for floats.
        const SATURATE = 1 << 1;
        /// Operands have swizzles and write masks in place of regions.
        const ALIGN16 = 1 << 2;
        /// The accumulator is written too.
        const ACCUMULATOR_WRITE = 1 << 3;
        /// The destination stays marked as busy.
        const NO_DEPENDENCY_CLEAR = 1 << 4;
        /// The instruction does not wait for earlier writes to its destination.
        const NO_DEPENDENCY_CHECK = 1 << 5;
        /// No other thread runs before the next instruction.
        const ATOMIC = 1 << 6;
        /// Another thread runs next.
        const SWITCH = 1 << 7;
        /// A debugger stops here.
        const BREAKPOINT = 1 << 8;
        /// From Gen8: the JIP of this `if` or `else` leads to a `join`, or this `goto` leads backwards.
        const BRANCH_CONTROL = 1 << 9;
        /// This send ends the thread.
        const END_OF_THREAD = 1 << 10;
        /// On Gen9: this send does not mark its payload as busy.
        const NO_SOURCE_DEPENDENCY = 1 << 11;
        /// The instruction takes 8 bytes, not 16.
        const COMPACTED = 1 << 12;
    }
}

/// The parts of an instruction that only some forms have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Detail {
    /// Nothing. A branch or call without targets takes them from its first source.
    None,
    /// For `math`.
    Math(MathFunction),
    /// For the sends.
    Send(SendDetail),
    /// For branches and calls.
    Targets(Targets),
}

/// Where a branch leads, in bytes from its own first byte, `jmpi` included. The JIP of `calla` is absolute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Targets {
    /// Where the thread continues when it jumps.
    pub jip: i32,
    /// Where the channels that leave here rejoin. Zero unless the form is [`Form::DoubleBranch`].
    pub uip: i32,
}

/// What a send tells its shared function. The payloads are the sources, and the response is the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SendDetail {
    /// The receiver.
    pub function: SharedFunction,
    /// The lengths and the request: see [`crate::message::Message`].
    pub descriptor: Descriptor,
    /// On Gen9, the extended descriptor. An immediate one is without its low six bits, which are the function and the
    /// end of the thread; bits 6 to 9 are the length of the second payload.
    pub extended: Descriptor,
}

impl SendDetail {
    /// Where an extended descriptor keeps the length of the second payload.
    pub(crate) const SECOND_LENGTH_SHIFT: u32 = 6;

    /// A send with constant descriptors. Only a split send has a second payload, of `second_length` registers.
    pub fn new(function: SharedFunction, descriptor: u32, second_length: u8) -> Self {
        let extended = Descriptor::Immediate(u32::from(second_length) << Self::SECOND_LENGTH_SHIFT);
        Self { function, descriptor: Descriptor::Immediate(descriptor), extended }
    }

    /// The number of registers in the second payload, given the value of the extended descriptor.
    pub fn second_length(extended: u32) -> u8 {
        (extended >> Self::SECOND_LENGTH_SHIFT & 0xf) as u8
    }
}

/// A descriptor of a send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    /// A constant.
    Immediate(u32),
    /// This 32-bit element of `a0`. It is 0 but for extended descriptors.
    Address(u8),
}

/// Sixteen bits of a flag register. An instruction of 32 channels uses the whole register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flag {
    /// 0 or 1.
    pub register: u8,
    /// 0 or 1.
    pub half: u8,
}

/// How the flag enables channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    /// Which bits a channel looks at.
    pub control: PredicateControl,
    /// The outcome is inverted.
    pub invert: bool,
}

/// Which bits of the flag enable a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PredicateControl {
    /// Its own.
    Normal,
    /// Any of its aligned group of 2, 4, 8, 16 or 32.
    Any(u8),
    /// All of its aligned group of 2, 4, 8, 16 or 32.
    All(u8),
    /// Its own in `f0` or in `f1`.
    AnyVertical,
    /// Its own in both `f0` and `f1`.
    AllVertical,
    /// In Align16, this one of its group of four.
    Replicate(u8),
}

/// A test of each channel's result against zero, or of the first source against the second in a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString, FromRepr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Condition {
    /// Equal.
    Eq = 1,
    /// Not equal, or unordered.
    Ne = 2,
    /// Greater.
    Gt = 3,
    /// Greater or equal.
    Ge = 4,
    /// Less.
    Lt = 5,
    /// Less or equal.
    Le = 6,
    /// The result overflowed.
    #[strum(serialize = "ov")]
    Overflow = 8,
    /// A NaN is involved.
    #[strum(serialize = "un")]
    Unordered = 9,
}

impl Instruction {
    /// An unpredicated instruction with up to three sources.
    ///
    /// A three-source operation becomes Align16, and its regions are respelt to suit. Align16 has no single
    /// channel, so one channel becomes a group with a write mask, and its sources are replicated.
    pub fn new(opcode: Opcode, exec_size: u8, destination: Destination, given: &[Source]) -> Self {
        let mut sources = [Source::NULL; 3];
        sources[..given.len()].copy_from_slice(given);
        let mut instruction = Self {
            opcode,
            exec_size,
            channel_offset: 0,
            predicate: None,
            condition: None,
            flag: Flag::default(),
            options: Options::empty(),
            destination,
            sources,
            detail: Detail::None,
        };
        if opcode.latest_form() == Form::Ternary {
            instruction.respell_as_align16();
        }
        instruction
    }

    /// An operation of the math unit.
    pub fn math(function: MathFunction, exec_size: u8, destination: Destination, sources: &[Source]) -> Self {
        let mut instruction = Self::new(Opcode::Math, exec_size, destination, sources);
        instruction.detail = Detail::Math(function);
        if function.is_macro() {
            instruction.respell_as_align16();
        }
        instruction
    }

    /// A `send` of one payload or a `sends` of two. The response goes to [`Place::NULL`] if there is none.
    pub fn send(exec_size: u8, response: Place, payloads: &[Place], detail: SendDetail) -> Self {
        let opcode = if payloads.len() > 1 { Opcode::Sends } else { Opcode::Send };
        let mut instruction = Self::new(opcode, exec_size, Destination::new(response, Type::UD), &[]);
        for (source, &payload) in instruction.sources.iter_mut().zip(payloads) {
            *source = Source::register(payload, Type::UD, Region::SCALAR);
        }
        Self { detail: Detail::Send(detail), ..instruction }
    }

    /// A branch. `jmpi` ignores the execution mask.
    pub fn branch(opcode: Opcode, exec_size: u8, targets: Targets) -> Self {
        let options = if opcode == Opcode::Jmpi { Options::NO_MASK } else { Options::empty() };
        let plain = Self::new(opcode, exec_size, Destination::null(Type::UD), &[]);
        Self { options, detail: Detail::Targets(targets), ..plain }
    }

    /// The same with more options.
    pub fn with(self, options: Options) -> Self {
        Self { options: self.options | options, ..self }
    }

    /// The same, for the channels whose bit of the flag is set, or clear if `invert`.
    pub fn predicated(self, flag: Flag, invert: bool) -> Self {
        Self { predicate: Some(Predicate { control: PredicateControl::Normal, invert }), flag, ..self }
    }

    /// The same, writing a condition to the flag.
    pub fn setting(self, flag: Flag, condition: Condition) -> Self {
        Self { condition: Some(condition), flag, ..self }
    }

    /// Whether it has all of these options.
    pub fn has(&self, options: Options) -> bool {
        self.options.contains(options)
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        if self.has(Options::COMPACTED) { 8 } else { 16 }
    }

    /// How many of its sources it reads.
    pub fn source_count(&self) -> usize {
        match (self.opcode.latest_form(), self.detail) {
            (_, Detail::Math(function)) => function.source_count(),
            (Form::Nullary, _) | (_, Detail::Targets(_)) => 0,
            (Form::Binary | Form::Math | Form::SplitSend, _) => 2,
            (Form::Ternary, _) => 3,
            (Form::Unary | Form::Send | Form::SourceOnly | Form::Branch | Form::DoubleBranch | Form::Call, _) => 1,
        }
    }

    /// The sources that it reads.
    pub fn used_sources(&self) -> &[Source] {
        &self.sources[..self.source_count()]
    }

    /// Whether its operands name math macro accumulators.
    pub fn is_macro(&self) -> bool {
        self.opcode == Opcode::Madm || matches!(self.detail, Detail::Math(function) if function.is_macro())
    }

    /// Whether its second source is outside the general registers. Intel's tools never compact such an instruction.
    pub(crate) fn has_architecture_second_source(&self) -> bool {
        let register = self.used_sources().get(1).and_then(|source| source.as_register()?.place.register());
        register.is_some_and(|register| !matches!(register, Register::General(_)))
    }

    /// Whether its flag means anything. A math macro sets the flag for the channels that need no further steps.
    pub fn uses_flag(&self) -> bool {
        self.predicate.is_some() || self.condition.is_some() || self.opcode == Opcode::Math && self.is_macro()
    }
}
