//! Turns allocated instructions into the instruction set's own.

use cranelift_entity::EntityRef;
use cruller_intel_isa::message::{Message, Request};
use cruller_intel_isa::{
    self as isa, Destination, Instruction, Opcode, Options, Place, Region, Register, RegisterSource, SendDetail,
    Source, Type,
};
use smallvec::SmallVec;

use crate::Error;
use crate::chip::Abilities;
use crate::machine::{Action, HALF, Inst, Operand, Program, ROW, Send, Storage};

/// The largest horizontal stride of a region.
const MAX_STRIDE: u8 = 4;

/// The instructions for anything but control flow.
pub fn instructions(program: &Program, inst: &Inst) -> Result<SmallVec<Instruction, 2>, Error> {
    let encoder = Encoder { program, inst };
    Ok(match inst.action {
        Action::Alu(Opcode::Mov) if inst.is_copy() && inst.destination == inst.sources[0] => SmallVec::new(),
        Action::Alu(_) | Action::Math(_) => SmallVec::from([encoder.operation()]),
        Action::Send(send) => SmallVec::from([encoder.send(send)?]),
        Action::Gather(_) | Action::Scatter(_) => encoder.indirect().into(),
        Action::Wait(_) => {
            let source = Source::register(Place::of(Register::Notification(0)), Type::UD, Region::SCALAR);
            SmallVec::from([
                Instruction::new(Opcode::Wait, 1, Destination::null(Type::UD), &[source]).with(Options::NO_MASK)
            ])
        }
        Action::Declare | Action::Order(_) | Action::Flow(_) => SmallVec::new(),
    })
}

/// The branch for a marker of control flow, without its targets.
pub fn branch(program: &Program, inst: &Inst, opcode: Opcode) -> Instruction {
    Encoder { program, inst }.controlled(Instruction::branch(
        opcode,
        inst.channels.count as u8,
        isa::Targets::default(),
    ))
}

struct Encoder<'a> {
    program: &'a Program,
    inst: &'a Inst,
}

impl Encoder<'_> {
    fn flag(&self) -> isa::Flag {
        let half = self.inst.flag.map_or(0, |flag| flag.index() as u8) << u8::from(self.program.lanes > HALF);
        isa::Flag { register: half / 2, half: half % 2 }
    }

    /// An instruction with the channels, the predicate and the condition.
    fn controlled(&self, instruction: Instruction) -> Instruction {
        let inst = self.inst;
        let mut instruction = Instruction { channel_offset: inst.channels.first as u8, ..instruction };
        instruction.options.set(Options::NO_MASK, !inst.channels.masked);
        instruction.options.set(Options::SATURATE, inst.saturate);
        let instruction = inst.predicate.map_or(instruction, |holds| instruction.predicated(self.flag(), !holds));
        inst.condition.map_or(instruction, |condition| instruction.setting(self.flag(), condition))
    }

    fn place(&self, operand: Operand) -> Place {
        match operand.storage {
            Storage::Reg(_) => Place::general(0, operand.offset as usize),
            Storage::Accumulator => Place::of(Register::Accumulator(0)),
            Storage::Flag => {
                Place::Direct { register: Register::Flag(self.flag().register), offset: 2 * self.flag().half }
            }
            Storage::Mode(register) => Place::Direct { register, offset: operand.offset as u8 },
            Storage::Null | Storage::Immediate(_) => Place::NULL,
        }
    }

    fn destination(&self) -> Destination {
        let operand = self.inst.destination;
        Destination::new(self.place(operand), operand.ty).with_stride(operand.stride.max(1))
    }

    fn source(&self, operand: Operand) -> Source {
        if let Some(bits) = operand.as_immediate() {
            return Source::immediate(operand.ty, bits.into());
        }
        let (count, stride) = (self.inst.channels.count, operand.stride);
        let region = if stride == 0 || count == 1 {
            Region::SCALAR
        } else if stride > MAX_STRIDE {
            Region::strided(stride)
        } else {
            let width = count.min(ROW / operand.pitch()) as u8;
            Region::new(width * stride, width, stride)
        };
        let plain = RegisterSource::new(self.place(operand), operand.ty, region);
        RegisterSource { negate: operand.negate, absolute: operand.absolute, ..plain }.into()
    }

    fn operation(&self) -> Instruction {
        let (inst, chip) = (self.inst, self.program.chip);
        let sources = inst.sources.iter().take_while(|source| source.storage != Storage::Null);
        let sources: SmallVec<Source, 3> = sources.map(|&source| self.source(source)).collect();
        let (count, destination) = (inst.channels.count as u8, self.destination());
        let mut instruction = self.controlled(match inst.action {
            Action::Math(function) => Instruction::math(function, count, destination, &sources),
            Action::Alu(opcode) => Instruction::new(opcode, count, destination, &sources),
            _ => unreachable!("only these are operations"),
        });
        let only_compares = inst.is(Opcode::Cmp) && inst.destination.storage == Storage::Null;
        let must_switch =
            only_compares && !chip.is_gen8_or_later() || matches!(inst.destination.storage, Storage::Mode(_));
        instruction.options.set(Options::SWITCH, must_switch);
        instruction.options.set(Options::ACCUMULATOR_WRITE, inst.is(Opcode::Mach));
        if chip.is_gen7() && inst.operands().any(|operand| operand.ty == Type::DF) {
            count_doubles_twice(&mut instruction);
        }
        instruction
    }

    fn send(&self, send: Send) -> Result<Instruction, Error> {
        let Send { request, header, payloads: [payload_length, second_length], response: response_length, .. } = send;
        let message = Message { request, header, payload_length, response_length };
        let encoded = message.encode(self.program.chip.generation());
        let (function, descriptor) = encoded.map_err(|error| Error::Internal(error.to_string()))?;
        let payloads = self.inst.sources.map(|source| self.place(source));
        let (payloads, response) = (&payloads[..1 + usize::from(second_length > 0)], self.place(self.inst.destination));
        let detail = SendDetail::new(function, descriptor, second_length);
        let mut instruction =
            self.controlled(Instruction::send(self.inst.channels.count as u8, response, payloads, detail));
        instruction.options.set(Options::END_OF_THREAD, request == Request::EndThread);
        Ok(instruction)
    }

    /// Puts addresses in `a0`, and moves through them.
    fn indirect(&self) -> [Instruction; 2] {
        let ([first, offsets, start], count) = (self.inst.sources, self.inst.channels.count as u8);
        let (place, is_gather) =
            (Place::Indirect { address: 0, offset: 0 }, matches!(self.inst.action, Action::Gather(_)));
        let (table, addresses, destination, source) = if is_gather {
            let region = if count == 1 { Region::SCALAR } else { Region::strided(Region::ADDRESS_PER_ROW) };
            (first, count, self.destination(), Source::register(place, Type::UD, region))
        } else {
            (self.inst.destination, 1, Destination::new(place, Type::UD), self.source(first))
        };
        let base = Operand::immediate(table.offset.wrapping_add(start.as_immediate().unwrap_or(0)));
        let sources = [offsets, base].map(|source| self.source(source.view(Type::UW)));
        let register = Destination::new(Place::of(Register::Address), Type::UW);
        [
            Instruction::new(Opcode::Add, addresses, register, &sources).with(Options::NO_MASK),
            self.controlled(Instruction::new(Opcode::Mov, count, destination, &[source])),
        ]
    }
}

/// Gen7 spells a double as two channels of floats, and takes or fills both for a narrower operand beside it.
fn count_doubles_twice(instruction: &mut Instruction) {
    let is_single = instruction.exec_size == 1;
    instruction.exec_size *= 2;
    if instruction.has(Options::ALIGN16) {
        return;
    }
    instruction.destination.stride = 1;
    for source in &mut instruction.sources {
        let Source::Register(RegisterSource { ty, region, .. }) = source else { continue };
        *region = match (*ty, *region) {
            (Type::DF, _) if is_single => Region::new(2, 2, 1),
            (Type::DF, Region { vertical, width, .. }) => Region::new(2 * vertical, 2 * width, 1),
            (_, Region::SCALAR) => Region::SCALAR,
            (_, Region { horizontal, .. }) => Region::new(horizontal, 2, 0),
        };
    }
}
