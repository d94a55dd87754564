//! A kernel's instructions, each decoded, validated and prepared when a thread first reaches it.

use cruller_intel_isa::{Detail, Form, Instruction, Opcode, Register, Source};
use smallvec::SmallVec;

use super::alu::Alu;
use super::flow::Branch;
use super::leniency;
use super::send::Send;
use crate::Cause;
use crate::fault::{aligned, require};
use crate::launch::Launch;
use crate::timing::Cost;

/// The size of a compacted instruction, of which all offsets are multiples.
const GRAIN: u32 = 8;
/// No kernel is longer, so a larger offset is a jump gone astray.
const LONGEST_KERNEL: u32 = 64 << 20;

/// An instruction, ready to run.
pub struct Step {
    pub action: Action,
    pub size: u32,
    pub cost: Cost,
    /// The value of `ip` here.
    pub pointer: u32,
    /// An operand is one of the registers that mirror the thread's progress.
    pub reads_state: bool,
    pub writes_pointer: bool,
    pub instruction: Instruction,
}

#[expect(clippy::large_enum_variant, reason = "the large one is the common one, and a box would slow it")]
pub enum Action {
    Alu(SmallVec<Alu, 1>),
    Branch(Branch),
    Send(Send),
    Wait,
    Nothing,
}

/// The part of a kernel that has run so far.
pub struct Program<'a> {
    launch: &'a Launch<'a>,
    /// For each [`GRAIN`], an index into `steps`, or one beyond any.
    indices: Vec<u32>,
    steps: Vec<Step>,
}

impl<'a> Program<'a> {
    pub fn new(launch: &'a Launch<'a>) -> Self {
        Self { launch, indices: Vec::new(), steps: Vec::new() }
    }

    /// The instruction at an offset.
    #[inline]
    pub fn step(&mut self, offset: u32) -> Result<&Step, Cause> {
        let index = match self.indices.get((offset / GRAIN) as usize) {
            Some(&index) if index != u32::MAX && offset.is_multiple_of(GRAIN) => index,
            _ => self.add(offset)?,
        };
        Ok(&self.steps[index as usize])
    }

    /// The instruction at an offset in words, or as much as can be said of it.
    pub fn text(&self, offset: u32) -> String {
        match self.decode(offset) {
            Ok(instruction) => instruction.display(self.launch.generation()).to_string(),
            Err(_) => format!("{:08x?}", self.fetch(offset).unwrap_or_default()),
        }
    }

    /// Up to 16 bytes: a compacted instruction may end its object.
    fn fetch(&self, offset: u32) -> Result<SmallVec<u32, 20>, Cause> {
        require!(offset < LONGEST_KERNEL, "a jump leaves the kernel");
        let address = self.launch.kernel() + aligned(offset.into(), GRAIN.into())?;
        self.launch.memory.read_many(address, 4).or_else(|_| self.launch.memory.read_many(address, 2))
    }

    fn decode(&self, offset: u32) -> Result<Instruction, Cause> {
        let dwords = self.fetch(offset)?;
        cruller_intel_isa::decode(self.launch.generation(), bytemuck::cast_slice(&dwords)).map_err(Cause::illegal)
    }

    #[cold]
    fn add(&mut self, offset: u32) -> Result<u32, Cause> {
        let instruction = self.decode(offset)?;
        leniency::validate(self.launch.model.chip, instruction).map_err(Cause::illegal)?;
        let is_state = |register| {
            matches!(register, Some(Register::ChannelEnable | Register::InstructionPointer | Register::Timestamp))
        };
        let mut sources = instruction.used_sources().iter().filter_map(Source::as_register);
        let writes_pointer = instruction.destination.place.register() == Some(Register::InstructionPointer);
        let origin = self.launch.descriptor.kernel as u32;
        self.steps.push(Step {
            action: self.action(&instruction, offset, origin)?,
            size: instruction.size() as u32,
            cost: Cost::of(self.launch.generation(), &instruction),
            pointer: origin.wrapping_add(offset),
            reads_state: writes_pointer || sources.any(|source| is_state(source.place.register())),
            writes_pointer,
            instruction,
        });
        let (grain, index) = ((offset / GRAIN) as usize, self.steps.len() as u32 - 1);
        self.indices.resize(self.indices.len().max(grain + 1), u32::MAX);
        self.indices[grain] = index;
        Ok(index)
    }

    fn action(&self, instruction: &Instruction, offset: u32, origin: u32) -> Result<Action, Cause> {
        let generation = self.launch.generation();
        Ok(match (instruction.opcode, instruction.detail) {
            (Opcode::Illegal, _) => return Err(Cause::illegal("the instruction is illegal")),
            (Opcode::Nop, _) => Action::Nothing,
            (Opcode::Wait, _) => Action::Wait,
            (_, Detail::Send(detail)) => Action::Send(Send::new(generation, instruction, detail)?),
            (opcode, _) => match opcode.form(generation) {
                Form::Unary | Form::Binary | Form::Ternary | Form::Math => {
                    Action::Alu(Alu::passes(generation, instruction).collect::<Result<_, _>>()?)
                }
                _ => Action::Branch(Branch::new(instruction, offset, origin, |at| Ok(self.decode(at)?.size() as u32))?),
            },
        })
    }
}
