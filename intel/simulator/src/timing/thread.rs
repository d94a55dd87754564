//! The time that one thread takes: what each instruction costs, and what it waits for.

use cruller_intel_isa::{
    Detail, Form, Instruction, MathFunction, Opcode, Options, Place, REGISTER_BYTES, REGISTER_COUNT, Register, Source,
    Type,
};
use cruller_program::Generation;
use smallvec::SmallVec;

use super::Load;

/// The bytes that an FPU takes in a cycle.
const FPU_BYTES: u64 = 16;
/// A thread issues at most one instruction in this many cycles.
const LEAST_ISSUE: u64 = 2;
const BRANCH_ISSUE: u64 = 4;
/// The latencies: the cycles from the end of an instruction's issue until its result can be used.
const FPU_LATENCY: u64 = 8;
const MATH_LATENCY: u64 = 16;
const JUMP_LATENCY: u64 = 12;

/// The scoreboard's entries after those of the general registers.
const ADDRESS: u8 = REGISTER_COUNT as u8;
const ACCUMULATORS: u8 = ADDRESS + 1;
const FLAGS: u8 = ACCUMULATORS + 10;

type Entries = SmallVec<u8, 16>;

/// What an instruction costs, apart from any message.
pub struct Cost {
    issue: u64,
    latency: u64,
    single_fpu: bool,
    /// What it waits for: the sources, and the destination unless the instruction says not to.
    waits: Entries,
    writes: Entries,
}

impl Cost {
    pub fn of(generation: Generation, instruction: &Instruction) -> Self {
        let (mut waits, mut writes) = (Entries::new(), Entries::new());
        let last = usize::from(instruction.exec_size) - 1;
        for source in instruction.used_sources().iter().filter_map(Source::as_register) {
            let elements = || source.region.element(last) + 1;
            waits.extend(entries(source.place, || elements() * usize::from(source.ty.size())));
        }
        let destination = instruction.destination;
        let bytes = || (last * usize::from(destination.stride) + 1) * usize::from(destination.ty.size());
        match destination.place {
            _ if matches!(instruction.detail, Detail::Send(_)) => {}
            Place::Indirect { .. } => waits.push(ADDRESS),
            place => writes.extend(entries(place, bytes)),
        }
        if !instruction.has(Options::NO_DEPENDENCY_CHECK) {
            waits.extend(writes.iter().copied());
        }
        let flag = FLAGS + instruction.flag.register * 2 + instruction.flag.half + instruction.channel_offset / 16;
        waits.extend(instruction.predicate.map(|_| flag));
        let chooses = matches!(instruction.opcode, Opcode::Sel | Opcode::Csel);
        writes.extend(instruction.condition.filter(|_| !chooses).map(|_| flag));
        waits.extend(matches!(instruction.opcode, Opcode::Mac | Opcode::Mach).then_some(ACCUMULATORS));
        writes.extend(instruction.has(Options::ACCUMULATOR_WRITE).then_some(ACCUMULATORS));
        waits.sort_unstable();
        waits.dedup();

        let (issue, single_fpu) = issue(generation, instruction);
        let latency = if instruction.opcode == Opcode::Math { MATH_LATENCY } else { FPU_LATENCY };
        Self { issue, latency, single_fpu, waits, writes }
    }
}

/// The entries of an operand. Only a direct one in the general registers has a length in bytes.
fn entries(place: Place, bytes: impl FnOnce() -> usize) -> std::ops::Range<u8> {
    let Place::Direct { register, offset } = place else { return ADDRESS..ADDRESS + 1 };
    let (first, count) = match register {
        Register::General(number) => (number, (usize::from(offset) + bytes()).div_ceil(REGISTER_BYTES) as u8),
        Register::Address => (ADDRESS, 1),
        Register::Accumulator(number) => (ACCUMULATORS + number, 1),
        Register::Flag(number) => (FLAGS + number * 2 + offset / 2, bytes().div_ceil(2) as u8),
        _ => (0, 0),
    };
    first..first + count
}

/// For how long an instruction keeps an FPU busy, and whether only one of the two can take it.
fn issue(generation: Generation, instruction: &Instruction) -> (u64, bool) {
    match instruction.opcode.form(generation) {
        Form::Unary | Form::Binary | Form::Ternary | Form::Math => {}
        Form::Branch | Form::DoubleBranch | Form::Call | Form::SourceOnly => return (BRANCH_ISSUE, false),
        Form::Nullary | Form::Send | Form::SplitSend => return (LEAST_ISSUE, false),
    }
    let types = || instruction.used_sources().iter().map(Source::ty);
    let narrowest = if generation < Generation::Gen8 { 4 } else { 2 };
    let size = types().chain([instruction.destination.ty]).map(Type::size).fold(narrowest, u8::max);
    let passes = (u64::from(instruction.exec_size) * u64::from(size)).div_ceil(FPU_BYTES).max(LEAST_ISSUE);
    let integer = !types().any(Type::is_float);
    match instruction.detail {
        Detail::Math(function) if function.is_integer() => (passes * 12, true),
        Detail::Math(MathFunction::Fdiv | MathFunction::Pow) => (passes * 4, true),
        Detail::Math(_) => (passes * 2, true),
        _ if size == 8 => (passes, true),
        _ => {
            let wide_product = instruction.opcode == Opcode::Mul && integer && types().all(|ty| ty.size() == 4);
            let copy = instruction.opcode == Opcode::Mov;
            (if wide_product { passes * 2 } else { passes }, generation < Generation::Gen8 && integer && !copy)
        }
    }
}

/// A thread's clock, and when each of its registers is ready.
pub struct Scoreboard {
    clock: u64,
    ready: [u64; 256],
}

impl Default for Scoreboard {
    fn default() -> Self {
        Self { clock: 0, ready: [0; 256] }
    }
}

impl Scoreboard {
    pub fn clock(&self) -> u64 {
        self.clock
    }

    pub fn wait_until(&mut self, time: u64) {
        self.clock = self.clock.max(time);
    }

    /// Issues an instruction once its operands are ready.
    #[inline]
    pub fn issue(&mut self, cost: &Cost, load: &mut Load) {
        let start = cost.waits.iter().fold(self.clock, |time, &entry| time.max(self.ready[usize::from(entry)]));
        self.clock = start + cost.issue;
        for &entry in &cost.writes {
            self.ready[usize::from(entry)] = self.clock + cost.latency;
        }
        load.instructions += 1;
        load.fpu += cost.issue;
        load.single_fpu += if cost.single_fpu { cost.issue } else { 0 };
    }

    /// The thread did not go on to the next instruction.
    pub fn jump(&mut self) {
        self.clock += JUMP_LATENCY;
    }

    /// Waits for the general registers of a message.
    pub fn wait_for(&mut self, registers: std::ops::Range<usize>) {
        self.clock = self.ready[registers].iter().fold(self.clock, |time, &ready| time.max(ready));
    }

    /// The general registers of a response are ready after `latency`.
    pub fn expect(&mut self, registers: std::ops::Range<usize>, latency: u64) {
        self.ready[registers].fill(self.clock + latency);
    }
}
