//! The rules of single operations.

use cruller_program::Generation::{Gen7, Gen8, Gen75};

use super::{Subject, Verdict, is_accumulator, rule};
use crate::Opcode::*;
use crate::{
    Condition, Destination, Detail, Form, MathFunction, Options, Place, Register, RegisterSource, Source, Targets, Type,
};

pub fn check(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    rule(instruction.opcode != Illegal, "the opcode is `illegal`")?;
    rule(!instruction.has(Options::ATOMIC | Options::SWITCH), "{Atomic} and {Switch} exclude each other")?;
    channels(subject)?;
    match (instruction.opcode.form(subject.generation), instruction.detail) {
        (_, Detail::Math(function)) => math(subject, function),
        (Form::Unary | Form::Binary | Form::Ternary, _) => {
            operand_kinds(subject)?;
            arithmetic(subject)
        }
        (Form::SourceOnly, _) if instruction.opcode == Wait => wait(subject),
        (Form::Branch | Form::DoubleBranch | Form::Call | Form::SourceOnly, _) => branch(subject),
        _ => Ok(()),
    }
}

fn channels(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let (size, offset) = (instruction.exec_size, instruction.channel_offset);
    // Gen7 counts a double as two channels, so its eight channels may start at any nibble.
    let is_paired = subject.generation == Gen7 && subject.types().any(|ty| ty == Type::DF);
    rule(
        offset.is_multiple_of(if is_paired { size / 2 } else { size }.max(1)),
        "the first channel is a multiple of the execution size",
    )?;
    let sets_flag = instruction.condition.is_some();
    rule(size < 32 || !sets_flag || subject.generation >= Gen8, "before Gen8 a condition allows at most 16 channels")
}

/// Which operations work on which kinds of values.
fn operand_kinds(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let all = |test: fn(Type) -> bool| subject.types().all(test);
    match instruction.opcode {
        Not | And | Or | Xor | Shl | Shr | Asr | Avg | Sad2 | Sada2 => {
            rule(all(|ty| !ty.is_float()), "the operation works on integers")
        }
        Bfrev | Bfe | Bfi1 | Bfi2 | Addc | Subb | Mach | Fbh | Fbl | Lzd | Cbit => {
            rule(all(|ty| !ty.is_float() && ty.size() <= 4), "the operation works on integers of at most 32 bits")?;
            rule(instruction.destination.ty.size() == 4, "the operation gives 32-bit integers")
        }
        Frc | Rndu | Rndd | Rnde | Rndz | Dp2 | Dp3 | Dp4 | Dph | Line | Pln | Lrp => {
            let is_single = |ty| matches!(ty, Type::F | Type::VF);
            rule(subject.source_types().all(is_single), "the operation works in single precision")
        }
        Mad | Madm | Csel => rule(all(Type::is_float), "the operation works on floats"),
        _ => Ok(()),
    }
}

fn arithmetic(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let (opcode, generation) = (instruction.opcode, subject.generation);
    rule(!instruction.used_sources().iter().any(Source::is_null), "a source cannot be null")?;
    let later_sources = instruction.used_sources().iter().skip(1).filter_map(Source::as_register);
    rule(!later_sources.map(|source| source.place).any(is_accumulator), "only the first source can be an accumulator")?;
    match opcode {
        Bfrev | Bfe | Bfi1 | Bfi2 | Cbit | Fbh | Fbl => {
            rule(!subject.has_modifiers(), "the operation takes no source modifiers")?;
            rule(instruction.condition.is_none(), "the operation takes no condition")?;
            rule(!instruction.has(Options::SATURATE), "the operation cannot saturate")?;
            rule(!subject.places().any(is_accumulator), "the operation cannot use the accumulator")?;
            let is_wide_insert = matches!(opcode, Bfi1 | Bfi2) && instruction.exec_size > 8;
            rule(!is_wide_insert || generation != Gen75, "on Haswell a bit field insert has at most 8 channels")
        }
        Not | And | Or | Xor => {
            let is_absolute = subject.register_sources().any(|source| source.absolute);
            rule(!is_absolute || generation < Gen8, "from Gen8 a logic operation takes no absolute value")?;
            rule(!instruction.has(Options::SATURATE), "the operation cannot saturate")
        }
        Movi | Smov => {
            rule(instruction.condition.is_none(), "the operation takes no condition")?;
            let is_plain = !subject.has_modifiers() && !instruction.has(Options::SATURATE);
            rule(opcode == Movi || is_plain, "`smov` copies bits unchanged")
        }
        Mach => rule(instruction.condition.is_none(), "the operation takes no condition"),
        Addc | Subb => {
            rule(!subject.has_modifiers(), "the operation takes no source modifiers")?;
            rule(
                !is_accumulator(instruction.destination.place),
                "the carry goes to the accumulator, so the result cannot",
            )
        }
        Frc => rule(!instruction.has(Options::SATURATE), "the operation cannot saturate"),
        Cmp | Cmpn => comparison(subject),
        Sel => {
            let is_both = instruction.predicate.is_some() && instruction.condition.is_some();
            rule(!is_both, "`sel` has a predicate or a condition, not both")
        }
        Csel => rule(instruction.condition.is_some(), "`csel` needs a condition"),
        Mul => multiplication(subject),
        _ => Ok(()),
    }
}

fn comparison(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    rule(instruction.condition.is_some_and(|test| test != Condition::Overflow), "a comparison needs a condition")?;
    rule(!instruction.has(Options::SATURATE), "the operation cannot saturate")?;
    if subject.generation >= Gen8 {
        return Ok(());
    }
    let is_general = matches!(instruction.destination.place.register(), None | Some(Register::General(_)));
    rule(is_general || subject.writes_null(), "before Gen8 a comparison writes a general register or null")?;
    let switches = instruction.has(Options::SWITCH);
    rule(is_general || switches, "before Gen8 a comparison that writes null needs {Switch}")?;
    let is_wide = instruction.exec_size > 8 && subject.execution_size() == 4;
    rule(!(is_general && is_wide && subject.generation == Gen7), "on Gen7 a comparison writes at most 8 dwords")
}

fn multiplication(subject: &Subject) -> Verdict {
    let [first, second, _] = subject.instruction.sources.map(|source| source.ty());
    let is_integer = !first.is_float();
    rule(
        !is_integer || first.size() <= 4 && second.size() <= 4,
        "the factors of an integer product have at most 32 bits",
    )?;
    // Only the low 16 bits of the second source reach the multiplier of Gen7 and Gen7.5.
    let is_swapped = is_integer && first.size() < 4 && second.size() == 4;
    rule(!is_swapped || subject.generation < Gen8, "the 32-bit factor of a mixed product comes first")
}

fn math(subject: &Subject, function: MathFunction) -> Verdict {
    let instruction = subject.instruction;
    let sources = instruction.used_sources();
    rule(!sources.iter().any(Source::is_null), "a source cannot be null")?;
    let has_immediate = sources.iter().any(|source| source.as_register().is_none());
    rule(!has_immediate || subject.generation >= Gen8, "before Gen8 the math unit takes no immediates")?;
    rule(
        subject.places().all(|place| place.general_address().is_some()),
        "the math unit works on direct general registers",
    )?;
    if function.is_integer() {
        rule(subject.types().all(|ty| matches!(ty, Type::D | Type::UD)), "integer division works on 32 bits")?;
        rule(sources[0].ty() == sources[1].ty(), "the sources of a division have one type")?;
        rule(!subject.has_modifiers(), "integer division takes no source modifiers")?;
        rule(instruction.exec_size <= 8, "integer division has at most 8 channels")
    } else if function.is_macro() {
        rule(subject.types().all(|ty| matches!(ty, Type::F | Type::DF)), "a math macro works on floats and doubles")
    } else {
        let has_half = subject.generation > Gen8 || subject.chip.is_low_power() && subject.generation == Gen8;
        let is_known = |ty| ty == Type::F || ty == Type::HF && has_half;
        rule(subject.types().all(is_known), "the math unit works in single precision, and from Cherryview in half")
    }
}

fn wait(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let is_first_channel = (instruction.exec_size, instruction.channel_offset) == (1, 0);
    rule(is_first_channel && instruction.predicate.is_none(), "`wait` has one channel and no predicate")?;
    let is_counter = |source: &RegisterSource| match source.place {
        Place::Direct { register: Register::Notification(_), offset } => offset.is_multiple_of(source.ty.size()),
        _ => false,
    };
    rule(subject.register_sources().all(is_counter), "`wait` waits on a notification register")
}

fn branch(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let opcode = instruction.opcode;
    rule(instruction.predicate.is_none() || !matches!(opcode, Else | Endif), "`else` and `endif` take no predicate")?;
    let is_first_channel = (instruction.exec_size, instruction.channel_offset) == (1, 0);
    rule(opcode != Jmpi || is_first_channel, "`jmpi` has one channel, the first")?;
    let is_aligned = |place: Place, bytes| place.general_address().is_some_and(|address| address.is_multiple_of(bytes));
    let holds_target = |source: &RegisterSource| {
        is_aligned(source.place, 4) && (source.ty == Type::D || source.ty == Type::UD && opcode != Jmpi)
    };
    rule(subject.register_sources().all(holds_target), "a target in a register is a dword of a general register")?;
    let Destination { place, ty, .. } = instruction.destination;
    let holds_return = is_aligned(place, 8) && matches!(ty, Type::D | Type::UD);
    rule(!matches!(opcode, Call | Calla) || holds_return, "a call writes two dwords to a qword of a general register")?;
    let Detail::Targets(Targets { jip, uip }) = instruction.detail else { return Ok(()) };
    rule(jip % 8 == 0 && uip % 8 == 0, "a target is a multiple of 8 bytes")?;
    match opcode {
        While => rule(jip <= 0, "`while` leads backwards"),
        If | Else | Endif | Break | Cont => rule(jip >= 0 && uip >= 0, "a structured branch leads forwards"),
        _ => Ok(()),
    }
}
