//! The names and conventions that the printer and the parser share.

use crate::{Form, Instruction, Opcode, Options, PredicateControl, Register, Type};

/// The options that stand in braces, in the order in which they are printed.
pub const OPTIONS: [(Options, &str); 10] = [
    (Options::ACCUMULATOR_WRITE, "AccWrEn"),
    (Options::ATOMIC, "Atomic"),
    (Options::BREAKPOINT, "Breakpoint"),
    (Options::COMPACTED, "Compacted"),
    (Options::END_OF_THREAD, "EOT"),
    (Options::NO_DEPENDENCY_CHECK, "NoDDChk"),
    (Options::NO_DEPENDENCY_CLEAR, "NoDDClr"),
    (Options::NO_SOURCE_DEPENDENCY, "NoSrcDepSet"),
    (Options::SWITCH, "Switch"),
    (Options::ALIGN16, "Align16"),
];

/// The channels of an Align16 group.
pub const CHANNELS: [char; 4] = ['x', 'y', 'z', 'w'];

/// The bit of a printed extended descriptor that ends the thread.
pub const END_OF_THREAD_BIT: u32 = 1 << 5;

/// The bits of a printed extended descriptor that name the shared function.
pub const FUNCTION_BITS: u32 = 0xf;

/// What follows the flag in a predicate.
pub const PREDICATES: [(PredicateControl, &str); 17] = [
    (PredicateControl::Normal, ""),
    (PredicateControl::AnyVertical, ".anyv"),
    (PredicateControl::AllVertical, ".allv"),
    (PredicateControl::Any(2), ".any2h"),
    (PredicateControl::All(2), ".all2h"),
    (PredicateControl::Any(4), ".any4h"),
    (PredicateControl::All(4), ".all4h"),
    (PredicateControl::Any(8), ".any8h"),
    (PredicateControl::All(8), ".all8h"),
    (PredicateControl::Any(16), ".any16h"),
    (PredicateControl::All(16), ".all16h"),
    (PredicateControl::Any(32), ".any32h"),
    (PredicateControl::All(32), ".all32h"),
    (PredicateControl::Replicate(0), ".x"),
    (PredicateControl::Replicate(1), ".y"),
    (PredicateControl::Replicate(2), ".z"),
    (PredicateControl::Replicate(3), ".w"),
];

/// The number of the first math macro accumulator among the accumulators.
const FIRST_MACRO_ACCUMULATOR: u8 = 2;

impl Register {
    /// Its name, as letters and perhaps a number.
    pub(super) fn name(self) -> (&'static str, Option<u8>) {
        match self {
            Self::General(number) => ("r", Some(number)),
            Self::Null => ("null", None),
            Self::Address => ("a", Some(0)),
            Self::Accumulator(number @ ..FIRST_MACRO_ACCUMULATOR) => ("acc", Some(number)),
            Self::Accumulator(number) => ("mme", Some(number - FIRST_MACRO_ACCUMULATOR)),
            Self::Flag(number) => ("f", Some(number)),
            Self::ChannelEnable => ("ce", None),
            Self::MessageControl(number) => ("msg", Some(number)),
            Self::StackPointer => ("sp", None),
            Self::State(number) => ("sr", Some(number)),
            Self::Control => ("cr", Some(0)),
            Self::Notification(number) => ("n", Some(number)),
            Self::InstructionPointer => ("ip", None),
            Self::ThreadDependency => ("tdr", Some(0)),
            Self::Timestamp => ("tm", Some(0)),
            Self::FlowControl(number) => ("fc", Some(number)),
            Self::Debug => ("dbg", Some(0)),
        }
    }

    pub(super) fn from_name(letters: &str, number: Option<u8>) -> Option<Self> {
        let index = number.unwrap_or(0);
        let candidates = [
            Self::General(index),
            Self::Null,
            Self::Address,
            Self::Accumulator(index),
            Self::Accumulator(index.saturating_add(FIRST_MACRO_ACCUMULATOR)),
            Self::Flag(index),
            Self::ChannelEnable,
            Self::MessageControl(index),
            Self::StackPointer,
            Self::State(index),
            Self::Control,
            Self::Notification(index),
            Self::InstructionPointer,
            Self::ThreadDependency,
            Self::Timestamp,
            Self::FlowControl(index),
            Self::Debug,
        ];
        candidates.into_iter().find(|register| register.name() == (letters, number))
    }

    /// Whether its first element is printed without `.0`.
    pub(super) fn hides_first_element(self) -> bool {
        matches!(self, Self::Null | Self::ChannelEnable | Self::InstructionPointer)
    }
}

/// How an instruction's operands are spelt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// `r2.0<8;8,1>:f`.
    Regions,
    /// A three-source instruction as if it were Align1: `r2.0<2;1>:f`.
    Ternary,
    /// `r2.mme1:df`.
    Macro,
    /// `r2`: whole registers.
    Payload,
    /// `r2.0`: addresses of code.
    Pointer,
}

impl Style {
    /// The style of an instruction that is spelt with `{Align16}` only if it has that option.
    pub fn of(instruction: &Instruction) -> Self {
        match instruction.opcode.latest_form() {
            _ if instruction.is_macro() => Self::Macro,
            Form::Ternary if !instruction.has(Options::ALIGN16) => Self::Ternary,
            Form::Send | Form::SplitSend => Self::Payload,
            Form::Branch | Form::DoubleBranch | Form::Call => Self::Pointer,
            _ if instruction.opcode == Opcode::Ret => Self::Pointer,
            _ => Self::Regions,
        }
    }

    /// The type of an operand that shows none.
    pub fn implied_type(self) -> Option<Type> {
        match self {
            Self::Payload => Some(Type::UD),
            Self::Pointer => Some(Type::D),
            _ => None,
        }
    }
}

/// The regions of a three-source instruction, for a scalar and for consecutive elements. The last has no rows.
pub const TERNARY_REGIONS: [[&str; 2]; 3] = [["0;0", "2;1"], ["0;0", "2;1"], ["0", "1"]];

/// Whether an instruction has a destination to print.
pub fn has_destination(form: Form) -> bool {
    !matches!(form, Form::Nullary | Form::Branch | Form::DoubleBranch | Form::SourceOnly)
}

/// Whether an operation is printed without its channels when it has just the first.
pub fn implies_one_channel(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Jmpi | Opcode::Wait | Opcode::Nop | Opcode::Illegal)
}
