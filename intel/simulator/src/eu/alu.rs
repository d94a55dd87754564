//! Instructions that compute: how they are prepared, and what those on integers and on floats share.

use cruller_intel_isa::{Condition, Detail, Instruction, MathFunction, Opcode, Options, Region, Source, Type};
use cruller_program::Generation;

use super::enable::Enable;
use super::operand::{Access, Lanes, Operand, Pass, WIDTH, has, lanes, mask_of};
use super::{Mode, Registers, float, integer, single};
use crate::Cause;
use crate::fault::require;

/// The host's type in which an instruction computes.
#[derive(Clone, Copy, PartialEq)]
enum Domain {
    /// `i64`, which holds any result of 32-bit sources, and the low bits of any other.
    Integer,
    /// `i128`, for when more than the low 64 bits matter.
    WideInteger,
    /// `f64`.
    Float,
    /// `f32`, where that gives the same.
    Single,
}

/// Up to 16 channels of an instruction, ready to run.
#[derive(Clone)]
pub struct Alu {
    pub opcode: Opcode,
    pub function: Option<MathFunction>,
    pub destination: Operand,
    pub sources: [Operand; 3],
    pub source_count: usize,
    pub condition: Option<Condition>,
    pub saturate: bool,
    pub enable: Enable,
    /// The accumulator that some operations read, and that is written if `writes_accumulator`.
    pub accumulator: Operand,
    pub writes_accumulator: bool,
    /// The widest type among the sources.
    pub execution_type: Type,
    pub before_gen8: bool,
    domain: Domain,
    indirect: bool,
}

impl Alu {
    /// The passes of an instruction: two if it has 32 channels.
    pub fn passes(generation: Generation, instruction: &Instruction) -> impl Iterator<Item = Result<Self, Cause>> {
        let instruction = respell(if generation == Generation::Gen7 { unpair(*instruction) } else { *instruction });
        let size = usize::from(instruction.exec_size);
        let passes = (0..size).step_by(WIDTH).map(move |first| Pass { first, count: size.min(WIDTH) });
        passes.map(move |pass| Self::new(generation, &instruction, pass))
    }

    fn new(generation: Generation, instruction: &Instruction, pass: Pass) -> Result<Self, Cause> {
        let mut sources = [Operand::NULL; 3];
        for (operand, source) in sources.iter_mut().zip(instruction.used_sources()) {
            *operand = Operand::source(instruction, source, pass)?;
        }
        let source_count = instruction.source_count();
        let destination = Operand::destination(&instruction.destination, pass)?;
        let execution_type = sources[..source_count].iter().map(|s| s.ty).max_by_key(|ty| ty.size()).expect("a source");
        // Only floats have a second accumulator, which the second quarter of a thread uses.
        let second = if execution_type == Type::F { instruction.channel_offset & 8 } else { 0 };
        let mut alu = Self {
            opcode: instruction.opcode,
            function: if let Detail::Math(function) = instruction.detail { Some(function) } else { None },
            destination,
            sources,
            source_count,
            condition: instruction.condition,
            saturate: instruction.has(Options::SATURATE),
            enable: enable(instruction, pass),
            accumulator: Operand::plain(execution_type, Access::Accumulator(second + pass.first as u8)),
            writes_accumulator: instruction.has(Options::ACCUMULATOR_WRITE),
            execution_type,
            before_gen8: generation < Generation::Gen8,
            domain: Domain::Integer,
            indirect: sources.iter().chain([&destination]).any(|operand| operand.addresses.is_some()),
        };
        alu.choose_domain()?;
        Ok(alu)
    }

    fn choose_domain(&mut self) -> Result<(), Cause> {
        let sources = &mut self.sources[..self.source_count];
        let (ty, floats) = (self.destination.ty, sources.iter().filter(|source| source.ty.is_float()).count());
        let unchanged = sources.iter().all(|source| source.ty == ty && !source.negate && !source.absolute);
        let moves = matches!(self.opcode, Opcode::Mov | Opcode::Sel) && self.condition.is_none() && !self.saturate;
        if floats > 0 && moves && unchanged {
            // A plain move keeps every bit, of subnormals and NaNs too.
            let bits = [Type::UW, Type::UD, Type::UQ][usize::from(ty.size() / 4)];
            sources.iter_mut().chain([&mut self.destination]).for_each(|operand| operand.ty = bits);
        } else if floats > 0 {
            require!(floats == sources.len(), "the sources mix integers and floats");
            self.domain = if single::suits(self) { Domain::Single } else { Domain::Float };
        } else if self.execution_type.size() == 8 || self.opcode == Opcode::Mul {
            let compares = self.condition.is_some() && sources.iter().any(|source| source.ty == Type::UQ);
            if self.saturate || compares || ty.is_float() || self.condition == Some(Condition::Overflow) {
                self.domain = Domain::WideInteger;
            }
        }
        Ok(())
    }

    /// Runs the channels that are enabled among the thread's `active` ones.
    #[inline]
    pub fn execute(&self, registers: &mut Registers, active: u32) -> Result<(), Cause> {
        // The predicate of `sel` chooses a source, and disables nothing.
        let predicate = if self.opcode == Opcode::Sel { u32::MAX } else { self.enable.predicate(registers) };
        let running = self.enable.unmasked(active) & predicate;
        let known = match running {
            0 => true,
            _ if self.indirect => self.resolve(registers, running)?.compute(registers, running),
            _ => self.compute(registers, running),
        };
        if known { Ok(()) } else { Err(Cause::NotSimulated(format!("{} on :{}", self.opcode, self.execution_type))) }
    }

    /// Returns whether the operation is one that the domain has.
    #[inline]
    fn compute(&self, registers: &mut Registers, running: u32) -> bool {
        match self.domain {
            Domain::Integer => integer::execute(self, registers, running),
            Domain::WideInteger => integer::execute_wide(self, registers, running),
            Domain::Single => single::execute(self, registers, running),
            Domain::Float => float::execute(self, registers, running),
        }
        .is_some()
    }

    #[inline(never)]
    fn resolve(&self, registers: &Registers, running: u32) -> Result<Self, Cause> {
        let mut direct = self.clone();
        for operand in direct.sources.iter_mut().chain([&mut direct.destination]) {
            *operand = operand.resolve(registers, running)?;
        }
        Ok(direct)
    }

    #[inline(always)]
    pub fn mode(&self, registers: &Registers) -> Mode {
        if self.before_gen8 { registers.mode().on_gen7() } else { registers.mode() }
    }

    /// The condition, if it is a test of the result.
    #[inline(always)]
    pub fn result_condition(&self) -> Option<Condition> {
        self.condition.filter(|_| !matches!(self.opcode, Opcode::Sel | Opcode::Csel))
    }

    /// Finishes a comparison that holds for the channels of `holds`.
    #[inline(always)]
    pub fn store_comparison(&self, registers: &mut Registers, running: u32, holds: u32) {
        self.enable.set_flag(registers, running, holds);
        self.destination.store(registers, running, &lanes(|lane| -i64::from(has(holds, lane))));
    }
}

/// Rewrites the operations that are moves by another name.
fn respell(mut instruction: Instruction) -> Instruction {
    match (instruction.opcode, &mut instruction.sources[0]) {
        (Opcode::F32to16, _) => {
            instruction.destination.stride *= instruction.destination.ty.size() / 2;
            instruction.destination.ty = Type::HF;
        }
        (Opcode::F16to32, Source::Register(source)) => source.ty = Type::HF,
        (Opcode::F16to32, Source::Immediate(source)) => source.ty = Type::HF,
        (Opcode::Movi | Opcode::Dim, _) => {}
        _ => return instruction,
    }
    Instruction { opcode: Opcode::Mov, ..instruction }
}

/// Gen7 counts a double as two channels, of which a narrower operand uses the first (Ivy Bridge PRM, volume 4 part 3,
/// "Special Requirements for Handling Double Precision Data Types"). This gives the later spelling.
fn unpair(mut instruction: Instruction) -> Instruction {
    if instruction.destination.ty != Type::DF && instruction.sources[0].ty() != Type::DF {
        return instruction;
    }
    instruction.exec_size = instruction.exec_size.div_ceil(2);
    if instruction.has(Options::ALIGN16) {
        return instruction;
    }
    instruction.destination.stride *= 8 / instruction.destination.ty.size();
    for source in &mut instruction.sources {
        let Source::Register(source) = source else { continue };
        let Region { vertical, width, horizontal } = source.region;
        source.region = match source.ty {
            Type::DF => Region::new(vertical / 2, width.div_ceil(2), horizontal),
            _ if width == 1 => Region::strided(2 * vertical),
            _ => Region::new(vertical, width / 2, 2 * horizontal),
        };
    }
    instruction
}

fn enable(instruction: &Instruction, pass: Pass) -> Enable {
    let write_mask = match (instruction.destination.ty.size(), instruction.destination.write_mask) {
        // On qwords, these two masks count dwords within 16 bytes.
        (8, 0b0011) => 0b0101,
        (8, 0b1100) => 0b1010,
        (_, mask) => mask,
    };
    let mut enable = Enable::of(instruction);
    enable.channels &= u32::from(write_mask) * 0x1111;
    enable.offset += pass.first as u8;
    enable
}

/// The channels in which `a` stands to `b` as a condition says.
#[inline(always)]
pub fn compare<T: PartialOrd>(condition: Condition, a: &Lanes<T>, b: &Lanes<T>) -> Option<u32> {
    Some(match condition {
        Condition::Eq => mask_of(|lane| a[lane] == b[lane]),
        Condition::Ne => mask_of(|lane| a[lane] != b[lane]),
        Condition::Gt => mask_of(|lane| a[lane] > b[lane]),
        Condition::Ge => mask_of(|lane| a[lane] >= b[lane]),
        Condition::Lt => mask_of(|lane| a[lane] < b[lane]),
        Condition::Le => mask_of(|lane| a[lane] <= b[lane]),
        Condition::Unordered => mask_of(|lane| a[lane].partial_cmp(&b[lane]).is_none()),
        Condition::Overflow => return None,
    })
}

/// `a` in the channels of `mask`, and `b` in the others.
#[inline(always)]
pub fn select<T: Copy + Default>(mask: u32, a: &Lanes<T>, b: &Lanes<T>) -> Lanes<T> {
    lanes(|lane| if has(mask, lane) { a[lane] } else { b[lane] })
}
