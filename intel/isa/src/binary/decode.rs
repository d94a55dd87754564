//! From bytes to instructions.
//!
//! Fields that an instruction does not use are dropped, so two encodings that mean the same decode the same.

use cruller_program::Generation::{self, Gen8, Gen9};

use super::codes::*;
use super::fields::*;
use super::word::{Field, Word};
use super::{DecodeError, compaction};
use crate::message::SharedFunction;
use crate::*;

type Result<T> = std::result::Result<T, DecodeError>;

/// Decodes the instruction at the start of `code`. [`Instruction::size`] says where the next one starts.
pub fn decode(generation: Generation, code: &[u8]) -> Result<Instruction> {
    let short =
        Word { bits: u64::from_le_bytes(*code.first_chunk().ok_or(DecodeError::Truncated)?).into(), generation };
    if short.is_set(COMPACTED) {
        compaction::expand(short).ok_or(short.reserved(COMPACTED))?.instruction(Options::COMPACTED)
    } else {
        let bits = u128::from_le_bytes(*code.first_chunk().ok_or(DecodeError::Truncated)?);
        Word { bits, generation }.instruction(Options::empty())
    }
}

/// Decodes instruction after instruction, each with its offset, up to the end or the first error.
pub fn decode_all(generation: Generation, code: &[u8]) -> impl Iterator<Item = (usize, Result<Instruction>)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let offset = next;
        let decoded = (offset < code.len()).then(|| decode(generation, &code[offset..]))?;
        next = decoded.as_ref().map_or(code.len(), |instruction| offset + instruction.size());
        Some((offset, decoded))
    })
}

impl Word {
    fn instruction(&self, size: Options) -> Result<Instruction> {
        let opcode = self.interpret(OPCODE, |code| Opcode::from_code(self.generation, code))?;
        let form = opcode.form(self.generation);
        let mut instruction = Instruction::new(opcode, 1, Destination::null(Type::UD), &[]);
        instruction.options = size;
        if form == Form::Nullary {
            instruction.options.set(Options::BREAKPOINT, self.is_set(BREAKPOINT));
            return Ok(instruction);
        }
        self.controls(&mut instruction)?;
        match form {
            Form::Unary | Form::Binary | Form::Math => self.plain_operands(&mut instruction)?,
            Form::Ternary => self.ternary_operands(&mut instruction)?,
            Form::Send => self.send_operands(&mut instruction)?,
            Form::SplitSend => self.split_send_operands(&mut instruction)?,
            Form::Branch | Form::DoubleBranch | Form::Call => self.branch_operands(&mut instruction)?,
            Form::SourceOnly => instruction.sources[0] = self.bare_source(0)?,
            Form::Nullary => {}
        }
        if instruction.uses_flag() {
            // The immediate of `dim` covers the flag.
            if opcode == Opcode::Dim {
                return Err(self.reserved(FLAG));
            }
            let flag = self.byte(flag_field(form));
            instruction.flag = Flag { register: flag >> 1, half: flag & 1 };
        }
        Ok(instruction)
    }

    fn controls(&self, instruction: &mut Instruction) -> Result<()> {
        for (option, field) in option_fields(self.generation, instruction.opcode) {
            instruction.options.set(option, self.is_set(field));
        }
        instruction.exec_size = self.get_coded(EXEC_SIZE, EXEC_SIZES)?;
        instruction.channel_offset = self.byte(CHANNEL_GROUP) * 4;
        let control = self.get_coded(PREDICATE, predicates(self.is_set(ALIGN16)))?;
        instruction.predicate = control.map(|control| Predicate { control, invert: self.is_set(PREDICATE_INVERT) });
        match instruction.opcode.form(self.generation) {
            Form::Math => {
                let exists = |function: &MathFunction| self.generation >= Gen8 || !function.is_macro();
                let function = self.interpret(FUNCTION, |code| MathFunction::from_repr(code).filter(exists))?;
                instruction.detail = Detail::Math(function);
            }
            Form::Unary | Form::Binary | Form::Ternary if self.is_set(FUNCTION) => {
                instruction.condition = Some(self.interpret(FUNCTION, Condition::from_repr)?);
            }
            _ => {}
        }
        let needs_align16 = instruction.opcode.latest_form() == Form::Ternary || instruction.is_macro();
        if needs_align16 && !self.is_set(ALIGN16) { Err(self.reserved(ALIGN16)) } else { Ok(()) }
    }

    fn plain_operands(&self, instruction: &mut Instruction) -> Result<()> {
        let count = instruction.source_count();
        instruction.destination = self.destination()?;
        for (index, fields) in SOURCES.iter().enumerate().take(count) {
            instruction.sources[index] = match self.get_coded(fields.operand.file, FILES)? {
                File::Immediate if index + 1 < count || instruction.is_macro() => {
                    return Err(self.reserved(fields.operand.file));
                }
                File::Immediate => self.immediate(index, instruction.opcode)?.into(),
                File::General | File::Architecture => self.register_source(fields)?.into(),
            };
        }
        if instruction.is_macro() {
            self.macro_accumulators(instruction, WRITE_MASK, &SOURCES.map(|source| source.swizzle))?;
        }
        Ok(())
    }

    /// Reads the write mask and the swizzles again, as a math macro means them.
    fn macro_accumulators(&self, instruction: &mut Instruction, write_mask: Field, swizzles: &[Field]) -> Result<()> {
        instruction.destination.write_mask = WRITE_ALL;
        instruction.destination.macro_accumulator = self.get_coded(write_mask, MACRO_ACCUMULATORS)?;
        let (count, is_math) = (instruction.source_count(), instruction.opcode == Opcode::Math);
        for (source, &swizzle) in instruction.sources[..count].iter_mut().zip(swizzles) {
            let Source::Register(source) = source else { continue };
            let mut low_half = *self;
            low_half.set_low_bits(swizzle, self.get(swizzle) & 0xf);
            source.macro_accumulator = low_half.get_coded(swizzle, MACRO_ACCUMULATORS)?;
            source.swizzle = Swizzle::IDENTITY;
            if is_math {
                source.region = Region::QUADS;
            }
        }
        Ok(())
    }

    fn general(&self, number: Field) -> Result<Register> {
        self.interpret(number, |number| (usize::from(number) < REGISTER_COUNT).then_some(Register::General(number)))
    }

    fn register(&self, is_general: bool, number: Field) -> Result<Register> {
        match is_general {
            true => self.general(number),
            // The high four bits alone say that it is the null register, and Beignet counts the low ones up.
            false if self.byte(number) >> 4 == 0 => Ok(Register::Null),
            false => self.get_coded(number, ARCHITECTURE_REGISTERS),
        }
    }

    fn place(&self, fields: &OperandFields) -> Result<Place> {
        let align16 = self.is_set(ALIGN16);
        let file = self.get_coded(fields.file, FILES)?;
        if file == File::Immediate || file == File::Architecture && self.is_set(fields.indirect) {
            return Err(self.reserved(fields.file));
        }
        if self.is_set(fields.indirect) {
            let offset = if align16 {
                self.get_signed(fields.address_oword) * 16
            } else {
                self.get_signed(fields.address_offset)
            };
            return Ok(Place::Indirect { address: self.byte(fields.address), offset: offset as i16 });
        }
        let register = self.register(file == File::General, fields.number)?;
        let offset = if align16 { self.byte(fields.oword) * 16 } else { self.byte(fields.offset) };
        Ok(Place::Direct { register, offset })
    }

    fn destination(&self) -> Result<Destination> {
        let plain = Destination::new(self.place(&DESTINATION)?, self.get_coded(DESTINATION.ty, REGISTER_TYPES)?);
        Ok(if self.is_set(ALIGN16) {
            Destination { write_mask: self.byte(WRITE_MASK), ..plain }
        } else {
            plain.with_stride(self.get_coded(DESTINATION_STRIDE, HORIZONTAL_STRIDES)?)
        })
    }

    /// A source whose region and modifiers mean nothing.
    fn bare_source(&self, index: usize) -> Result<Source> {
        let fields = &SOURCES[index].operand;
        Ok(Source::register(self.place(fields)?, self.get_coded(fields.ty, REGISTER_TYPES)?, Region::SCALAR))
    }

    fn register_source(&self, fields: &SourceFields) -> Result<RegisterSource> {
        let vertical = self.get_coded(fields.vertical, VERTICAL_STRIDES)?;
        let (region, swizzle) = if self.is_set(ALIGN16) {
            (Region { vertical, ..Region::QUADS }, Swizzle::from_bits(self.byte(fields.swizzle)))
        } else {
            let horizontal = self.get_coded(fields.horizontal, HORIZONTAL_STRIDES)?;
            (Region::new(vertical, self.get_coded(fields.width, WIDTHS)?, horizontal), Swizzle::IDENTITY)
        };
        let ty = self.get_coded(fields.operand.ty, REGISTER_TYPES)?;
        Ok(RegisterSource {
            swizzle,
            negate: self.is_set(fields.negate),
            absolute: self.is_set(fields.absolute),
            ..RegisterSource::new(self.place(&fields.operand)?, ty, region)
        })
    }

    fn immediate(&self, index: usize, opcode: Opcode) -> Result<Immediate> {
        let field = SOURCES[index].operand.ty;
        let ty = self.get_coded(field, if opcode == Opcode::Dim { DIM_TYPES } else { IMMEDIATE_TYPES })?;
        match (ty.size(), index) {
            (8, 0) => Ok(Immediate::new(ty, self.get(IMMEDIATE_64))),
            (8, _) => Err(self.reserved(field)),
            _ => Ok(Immediate::new(ty, self.get(IMMEDIATE_32))),
        }
    }

    fn ternary_operands(&self, instruction: &mut Instruction) -> Result<()> {
        let register = self.general(TERNARY_DESTINATION_NUMBER)?;
        let place = Place::Direct { register, offset: self.byte(TERNARY_DESTINATION_DWORD) * 4 };
        instruction.destination = Destination::new(place, self.get_coded(TERNARY_DESTINATION_TYPE, TERNARY_TYPES)?);
        instruction.destination.write_mask = self.byte(TERNARY_WRITE_MASK);
        let first_type = self.get_coded(TERNARY_SOURCE_TYPE, TERNARY_TYPES)?;
        for (index, fields) in TERNARY_SOURCES.iter().enumerate() {
            let ty = match first_type {
                Type::F | Type::HF if index > 0 && self.is_set(fields.half) => Type::HF,
                Type::HF if index > 0 => Type::F,
                ty => ty,
            };
            let offset = self.byte(fields.dword) * 4 + self.byte(fields.upper_word) * 2;
            let place = Place::Direct { register: self.general(fields.number)?, offset };
            let (region, swizzle) = if self.is_set(fields.replicate) {
                (Region::SCALAR, Swizzle::IDENTITY)
            } else {
                (Region::QUADS, Swizzle::from_bits(self.byte(fields.swizzle)))
            };
            let (negate, absolute) = (self.is_set(fields.negate), self.is_set(fields.absolute));
            instruction.sources[index] =
                RegisterSource { swizzle, negate, absolute, ..RegisterSource::new(place, ty, region) }.into();
        }
        if instruction.is_macro() {
            self.macro_accumulators(instruction, TERNARY_WRITE_MASK, &TERNARY_SOURCES.map(|source| source.swizzle))?;
        }
        Ok(())
    }

    fn send_detail(&self, descriptor_in_address: bool, extended: Descriptor) -> Result<Detail> {
        let descriptor = if descriptor_in_address {
            Descriptor::Address(0)
        } else {
            Descriptor::Immediate(self.get(DESCRIPTOR) as u32)
        };
        let function = self.interpret(FUNCTION, SharedFunction::from_repr)?;
        Ok(Detail::Send(SendDetail { function, descriptor, extended }))
    }

    fn send_operands(&self, instruction: &mut Instruction) -> Result<()> {
        instruction.destination = self.destination()?.with_stride(1);
        let mut payload = *self;
        let mut extended = 0;
        if self.generation >= Gen9 {
            extended = (self.get(SEND_EXTENDED_HIGH) as u32) << 16;
            payload.set_low_bits(SEND_EXTENDED_HIGH, 0);
        }
        instruction.sources[0] = payload.bare_source(0)?;
        let in_address = self.get_coded(SOURCES[1].operand.file, FILES)? != File::Immediate;
        instruction.detail = self.send_detail(in_address, Descriptor::Immediate(extended))?;
        Ok(())
    }

    fn split_send_operands(&self, instruction: &mut Instruction) -> Result<()> {
        let indirect =
            [DESTINATION.indirect, SOURCES[0].operand.indirect].into_iter().find(|&field| self.is_set(field));
        if let Some(field) = indirect {
            return Err(self.reserved(field));
        }
        let response = self.register(self.is_set(SPLIT_DESTINATION_IS_GENERAL), DESTINATION.number)?;
        instruction.destination =
            Destination::new(Place::of(response), self.get_coded(DESTINATION.ty, REGISTER_TYPES)?);
        let first = self.general(SOURCES[0].operand.number)?;
        let second = self.register(self.is_set(SPLIT_SOURCE1_IS_GENERAL), SPLIT_SOURCE1_NUMBER)?;
        for (source, register) in instruction.sources.iter_mut().zip([first, second]) {
            *source = Source::register(Place::of(register), Type::UD, Region::SCALAR);
        }
        let extended = if self.is_set(SPLIT_EXTENDED_IN_ADDRESS) {
            Descriptor::Address(self.byte(SPLIT_EXTENDED_ADDRESS))
        } else {
            let length = self.get(SPLIT_SECOND_LENGTH) << SendDetail::SECOND_LENGTH_SHIFT;
            Descriptor::Immediate((self.get(SPLIT_EXTENDED_HIGH) << 16 | length) as u32)
        };
        instruction.detail = self.send_detail(self.is_set(SPLIT_DESCRIPTOR_IN_ADDRESS), extended)?;
        Ok(())
    }

    fn branch_operands(&self, instruction: &mut Instruction) -> Result<()> {
        let form = instruction.opcode.form(self.generation);
        let fields = TargetFields::of(self.generation, instruction.opcode);
        if form == Form::Call {
            instruction.destination = self.destination()?.with_stride(1);
        }
        if let Some(index) = fields.register
            && self.get_coded(SOURCES[index].operand.file, FILES)? == File::General
        {
            instruction.sources[0] = self.bare_source(index)?;
            return Ok(());
        }
        let origin = if fields.from_next { instruction.size() as i32 } else { 0 };
        let jip = self.get_signed(fields.jip).checked_mul(fields.unit).and_then(|jip| jip.checked_add(origin));
        let uip = if form == Form::DoubleBranch { self.get_signed(UIP) * fields.unit } else { 0 };
        instruction.detail = Detail::Targets(Targets { jip: jip.ok_or(self.reserved(fields.jip))?, uip });
        Ok(())
    }
}
