//! From instructions to bytes.

use cruller_program::Generation::{self, Gen8, Gen9};

use super::codes::*;
use super::fields::*;
use super::word::{Codes, Field, Word};
use super::{EncodeError, compaction};
use crate::*;

type Result<T = ()> = std::result::Result<T, EncodeError>;

/// Appends an instruction to `code`: 8 bytes if it has [`Options::COMPACTED`], else 16.
///
/// This refuses only what the bits cannot say. Whether the hardware accepts it is for the validator to tell.
pub fn encode(generation: Generation, instruction: &Instruction, code: &mut Vec<u8>) -> Result {
    let mut word = Word::of(generation, instruction)?;
    if instruction.has(Options::COMPACTED) {
        word = compaction::compact(word, instruction).ok_or(EncodeError::NotCompactable)?;
    }
    code.extend_from_slice(&word.bits.to_le_bytes()[..instruction.size()]);
    Ok(())
}

/// Whether an instruction can be encoded with [`Options::COMPACTED`].
pub fn can_compact(generation: Generation, instruction: &Instruction) -> bool {
    Word::of(generation, &instruction.with(Options::COMPACTED))
        .is_ok_and(|word| compaction::compact(word, instruction).is_some())
}

fn require(condition: bool, otherwise: &'static str) -> Result {
    condition.ok_or(EncodeError::Form(otherwise))
}

fn in_registers(source: &Source) -> Result<&RegisterSource> {
    source.as_register().ok_or(EncodeError::Form("this source cannot be an immediate"))
}

fn general(place: Place) -> Result<(u8, u8)> {
    match place {
        Place::Direct { register: Register::General(number), offset } if usize::from(number) < REGISTER_COUNT => {
            Ok((number, offset))
        }
        _ => Err(EncodeError::Form("this operand must be in one of the general registers r0 to r127")),
    }
}

fn whole_register(place: Place) -> Result<Register> {
    match place {
        Place::Direct { register, offset: 0 } => Ok(register),
        _ => Err(EncodeError::Form("the operands of a split send are whole registers")),
    }
}

impl Word {
    fn of(generation: Generation, instruction: &Instruction) -> Result<Self> {
        let opcode = instruction.opcode;
        let form = opcode.form(generation);
        require(opcode.exists_on(generation), "this generation lacks the operation")?;
        let mut word = Self::new(generation);
        word.set(OPCODE, opcode.code())?;
        if form == Form::Nullary {
            word.set(BREAKPOINT, instruction.has(Options::BREAKPOINT))?;
            return Ok(word);
        }
        word.set_controls(instruction)?;
        match (form, instruction.detail) {
            (Form::Unary | Form::Binary, Detail::None) => word.set_plain_operands(instruction)?,
            (Form::Math, Detail::Math(function)) => {
                word.set(FUNCTION, function as u8)?;
                word.set_plain_operands(instruction)?;
            }
            (Form::Ternary, Detail::None) => word.set_ternary_operands(instruction)?,
            (Form::Send, Detail::Send(detail)) => word.set_send_operands(instruction, detail)?,
            (Form::SplitSend, Detail::Send(detail)) => word.set_split_send_operands(instruction, detail)?,
            (Form::Branch | Form::DoubleBranch | Form::Call, _) => word.set_branch_operands(instruction)?,
            (Form::SourceOnly, Detail::None) => word.set_lone_source(instruction)?,
            _ => return Err(EncodeError::Form("the detail does not belong to the operation")),
        }
        Ok(word)
    }

    fn set_controls(&mut self, instruction: &Instruction) -> Result {
        let form = instruction.opcode.form(self.generation);
        let mut unplaced = instruction.options - Options::COMPACTED;
        for (option, field) in option_fields(self.generation, instruction.opcode) {
            self.set(field, instruction.has(option))?;
            unplaced -= option;
        }
        require(unplaced.is_empty(), "the operation cannot have one of these options")?;
        let align16 = instruction.has(Options::ALIGN16);
        require(align16 || form != Form::Ternary && !instruction.is_macro(), "the operation exists only in Align16")?;
        self.set_coded(EXEC_SIZE, EXEC_SIZES, instruction.exec_size)?;
        self.set_scaled(CHANNEL_GROUP, instruction.channel_offset, 4)?;
        if let Some(Predicate { control, invert }) = instruction.predicate {
            self.set_coded(PREDICATE, predicates(align16), Some(control))?;
            self.set(PREDICATE_INVERT, invert)?;
        }
        if let Some(condition) = instruction.condition {
            require(
                matches!(form, Form::Unary | Form::Binary | Form::Ternary),
                "the operation cannot have a condition",
            )?;
            self.set(FUNCTION, condition as u8)?;
        }
        if instruction.uses_flag() {
            let Flag { register, half } = instruction.flag;
            require(register < 2 && half < 2, "there is no such flag")?;
            require(instruction.opcode != Opcode::Dim, "the immediate of `dim` leaves no room for a flag")?;
            self.set(flag_field(form), register << 1 | half)?;
        }
        Ok(())
    }

    fn set_plain_operands(&mut self, instruction: &Instruction) -> Result {
        let sources = instruction.used_sources();
        self.set_destination(&instruction.destination)?;
        for (index, source) in sources.iter().enumerate() {
            match source {
                Source::Immediate(immediate) if index + 1 == sources.len() => {
                    self.set_immediate(index, *immediate, instruction.opcode)?;
                }
                _ if instruction.is_macro() => {
                    // The vertical stride spans one oword.
                    let source = in_registers(source)?;
                    require(source.region == Region::QUADS, "the sources of a math macro are consecutive elements")?;
                    let region = Region { vertical: 16 / source.ty.size(), ..Region::QUADS };
                    self.set_register_source(index, &RegisterSource { region, ..*source })?;
                }
                _ => self.set_register_source(index, in_registers(source)?)?,
            }
        }
        self.set_macro_accumulators(instruction, WRITE_MASK, &SOURCES.map(|source| source.swizzle))
    }

    fn set_macro_accumulators(&mut self, instruction: &Instruction, write_mask: Field, swizzles: &[Field]) -> Result {
        if !instruction.is_macro() {
            return Ok(());
        }
        self.set_coded(write_mask, MACRO_ACCUMULATORS, instruction.destination.macro_accumulator)?;
        for (source, &swizzle) in instruction.used_sources().iter().zip(swizzles) {
            self.set_coded(swizzle, MACRO_ACCUMULATORS, in_registers(source)?.macro_accumulator)?;
        }
        Ok(())
    }

    /// Writes a register's number, and tells whether it is a general one.
    fn set_register(&mut self, number: Field, register: Register) -> Result<bool> {
        match register {
            Register::General(_) => self.set(number, general(Place::of(register))?.0).map(|()| true),
            _ => self.set_coded(number, ARCHITECTURE_REGISTERS, register).map(|()| false),
        }
    }

    fn set_operand(&mut self, fields: &OperandFields, place: Place, ty: Type) -> Result {
        let align16 = self.is_set(ALIGN16);
        self.set_coded(fields.ty, REGISTER_TYPES, ty)?;
        match place {
            Place::Direct { register, offset } => {
                let file = if self.set_register(fields.number, register)? { File::General } else { File::Architecture };
                self.set_coded(fields.file, FILES, file)?;
                if align16 { self.set_scaled(fields.oword, offset, 16) } else { self.set(fields.offset, offset) }
            }
            Place::Indirect { address, offset } => {
                self.set_coded(fields.file, FILES, File::General)?;
                self.set(fields.indirect, true)?;
                self.set(fields.address, address)?;
                let (field, unit) = if align16 { (fields.address_oword, 16) } else { (fields.address_offset, 1) };
                self.set_signed(field, offset.into(), unit)
            }
        }
    }

    fn set_destination(&mut self, destination: &Destination) -> Result {
        self.set_operand(&DESTINATION, destination.place, destination.ty)?;
        self.set_coded(DESTINATION_STRIDE, HORIZONTAL_STRIDES, destination.stride)?;
        if self.is_set(ALIGN16) {
            require(destination.stride == 1, "an Align16 destination has no stride")?;
            self.set(WRITE_MASK, destination.write_mask)
        } else {
            require(destination.write_mask == WRITE_ALL, "only Align16 has write masks")
        }
    }

    fn set_register_source(&mut self, index: usize, source: &RegisterSource) -> Result {
        let fields = &SOURCES[index];
        let Region { vertical, width, horizontal } = source.region;
        self.set_operand(&fields.operand, source.place, source.ty)?;
        self.set(fields.negate, source.negate)?;
        self.set(fields.absolute, source.absolute)?;
        self.set_coded(fields.vertical, VERTICAL_STRIDES, vertical)?;
        if self.is_set(ALIGN16) {
            require((width, horizontal) == (4, 1), "the rows of an Align16 source are four consecutive elements")?;
            self.set(fields.swizzle, source.swizzle.bits())
        } else {
            require(source.swizzle == Swizzle::IDENTITY, "only Align16 has swizzles")?;
            self.set_coded(fields.width, WIDTHS, width)?;
            self.set_coded(fields.horizontal, HORIZONTAL_STRIDES, horizontal)
        }
    }

    /// Writes a source whose region and modifiers mean nothing.
    fn set_bare_source(&mut self, index: usize, source: &Source) -> Result {
        let source = in_registers(source)?;
        let fields = &SOURCES[index];
        if self.is_set(ALIGN16) {
            self.set(fields.swizzle, Swizzle::IDENTITY.bits())?;
        }
        self.set_operand(&fields.operand, source.place, source.ty)
    }

    fn mark_immediate(&mut self, index: usize, types: Codes<Type>, ty: Type) -> Result {
        self.set_coded(SOURCES[index].operand.file, FILES, File::Immediate)?;
        self.set_coded(SOURCES[index].operand.ty, types, ty)
    }

    fn set_immediate(&mut self, index: usize, Immediate { ty, bits }: Immediate, opcode: Opcode) -> Result {
        self.mark_immediate(index, if opcode == Opcode::Dim { DIM_TYPES } else { IMMEDIATE_TYPES }, ty)?;
        match Immediate::width(ty) {
            64 => {
                require(index == 0, "only an instruction with one source can have a 64-bit immediate")?;
                self.set(IMMEDIATE_64, bits)
            }
            // The hardware wants a 16-bit immediate in both halves of the dword.
            16 => self.set(IMMEDIATE_32, bits << 16 | bits),
            _ => self.set(IMMEDIATE_32, bits),
        }
    }

    fn set_ternary_operands(&mut self, instruction: &Instruction) -> Result {
        let destination = &instruction.destination;
        let (number, offset) = general(destination.place)?;
        require(destination.stride == 1, "an Align16 destination has no stride")?;
        self.set(TERNARY_DESTINATION_NUMBER, number)?;
        self.set_scaled(TERNARY_DESTINATION_DWORD, offset, 4)?;
        self.set(TERNARY_WRITE_MASK, destination.write_mask)?;
        self.set_coded(TERNARY_DESTINATION_TYPE, TERNARY_TYPES, destination.ty)?;
        let first_type = instruction.sources[0].ty();
        self.set_coded(TERNARY_SOURCE_TYPE, TERNARY_TYPES, first_type)?;
        for (index, fields) in TERNARY_SOURCES.iter().enumerate() {
            let source = in_registers(&instruction.sources[index])?;
            let may_mix = [first_type, source.ty].iter().all(|ty| matches!(ty, Type::F | Type::HF));
            require(source.ty == first_type || may_mix, "three sources share one type")?;
            self.set(fields.half, index > 0 && source.ty == Type::HF)?;
            let (number, offset) = general(source.place)?;
            self.set(fields.number, number)?;
            self.set(fields.dword, offset / 4)?;
            self.set_scaled(fields.upper_word, offset % 4, 2)?;
            let replicate = source.region == Region::SCALAR;
            require(replicate || source.region == Region::QUADS, "each of three sources is a scalar or consecutive")?;
            self.set(fields.replicate, replicate)?;
            self.set(fields.swizzle, source.swizzle.bits())?;
            self.set(fields.negate, source.negate)?;
            self.set(fields.absolute, source.absolute)?;
        }
        self.set_macro_accumulators(instruction, TERNARY_WRITE_MASK, &TERNARY_SOURCES.map(|source| source.swizzle))
    }

    fn set_send_operands(&mut self, instruction: &Instruction, detail: SendDetail) -> Result {
        self.set(FUNCTION, detail.function as u8)?;
        self.set_destination(&instruction.destination)?;
        self.set_bare_source(0, &instruction.sources[0])?;
        match detail.descriptor {
            Descriptor::Immediate(descriptor) => {
                self.mark_immediate(1, IMMEDIATE_TYPES, Type::UD)?;
                self.set(DESCRIPTOR, descriptor)?;
            }
            Descriptor::Address(element) => {
                require(element == 0, "the descriptor is in a0.0")?;
                self.set_operand(&SOURCES[1].operand, Place::of(Register::Address), Type::UD)?;
            }
        }
        match detail.extended {
            Descriptor::Immediate(extended) if self.generation >= Gen9 && extended & 0xffff == 0 => {
                self.set(SEND_EXTENDED_HIGH, extended >> 16)
            }
            extended => require(extended == Descriptor::Immediate(0), "only a split send has this extended descriptor"),
        }
    }

    fn set_split_send_operands(&mut self, instruction: &Instruction, detail: SendDetail) -> Result {
        self.set(FUNCTION, detail.function as u8)?;
        self.set_coded(DESTINATION.ty, REGISTER_TYPES, instruction.destination.ty)?;
        let is_general = self.set_register(DESTINATION.number, whole_register(instruction.destination.place)?)?;
        self.set(SPLIT_DESTINATION_IS_GENERAL, is_general)?;
        let [first, second] = [0, 1].map(|index| whole_register(in_registers(&instruction.sources[index])?.place));
        self.set(SOURCES[0].operand.number, general(Place::of(first?))?.0)?;
        let is_general = self.set_register(SPLIT_SOURCE1_NUMBER, second?)?;
        self.set(SPLIT_SOURCE1_IS_GENERAL, is_general)?;
        match detail.descriptor {
            Descriptor::Immediate(descriptor) => self.set(DESCRIPTOR, descriptor)?,
            Descriptor::Address(element) => {
                require(element == 0, "the descriptor is in a0.0")?;
                self.set(SPLIT_DESCRIPTOR_IN_ADDRESS, true)?;
            }
        }
        match detail.extended {
            Descriptor::Immediate(extended) => {
                let length = SendDetail::second_length(extended);
                let low = u32::from(length) << SendDetail::SECOND_LENGTH_SHIFT;
                require(extended & 0xffff == low, "the extended descriptor has bits that only a0 can hold")?;
                self.set(SPLIT_SECOND_LENGTH, length)?;
                self.set(SPLIT_EXTENDED_HIGH, extended >> 16)
            }
            Descriptor::Address(element) => {
                self.set(SPLIT_EXTENDED_IN_ADDRESS, true)?;
                self.set(SPLIT_EXTENDED_ADDRESS, element)
            }
        }
    }

    /// Writes the operands that the manual prescribes for a branch, though they say nothing.
    fn set_implied_operands(&mut self, instruction: &Instruction) -> Result {
        let pointer = Place::of(Register::InstructionPointer);
        match instruction.opcode {
            Opcode::Jmpi => {
                self.set_destination(&Destination::new(pointer, Type::UD))?;
                self.set_operand(&SOURCES[0].operand, pointer, Type::UD)
            }
            Opcode::Brd | Opcode::Brc => self.set_destination(&Destination::new(pointer, Type::D)),
            Opcode::Call | Opcode::Calla => {
                self.set_destination(&instruction.destination)?;
                self.set_return_region()
            }
            _ if self.generation >= Gen8 => self.set_destination(&Destination::null(Type::UD)),
            _ => {
                self.set_destination(&Destination::null(Type::D))?;
                self.set_operand(&SOURCES[0].operand, Place::NULL, Type::D)
            }
        }
    }

    /// Gives the first source the region `<2;2,1>`: a return address and a call mask.
    fn set_return_region(&mut self) -> Result {
        self.set_coded(SOURCES[0].vertical, VERTICAL_STRIDES, 2)?;
        self.set_coded(SOURCES[0].width, WIDTHS, 2)?;
        self.set_coded(SOURCES[0].horizontal, HORIZONTAL_STRIDES, 1)
    }

    fn set_branch_operands(&mut self, instruction: &Instruction) -> Result {
        let fields = TargetFields::of(self.generation, instruction.opcode);
        self.set_implied_operands(instruction)?;
        let Detail::Targets(Targets { jip, uip }) = instruction.detail else {
            let index = fields.register.ok_or(EncodeError::Form("the branch has no targets"))?;
            require(!instruction.sources[0].is_null(), "the branch has no targets")?;
            return self.set_bare_source(index, &instruction.sources[0]);
        };
        // From Gen8 a UIP covers the fields of the second source, so the first is marked as the immediate.
        let has_uip = instruction.opcode.form(self.generation) == Form::DoubleBranch;
        let index = fields.register.unwrap_or(usize::from(self.generation < Gen8 || !has_uip));
        let is_wide = self.generation >= Gen8 || fields.register == Some(1);
        self.mark_immediate(index, IMMEDIATE_TYPES, if is_wide { Type::D } else { Type::W })?;
        let origin = if fields.from_next { instruction.size() as i32 } else { 0 };
        self.set_signed(fields.jip, jip.checked_sub(origin).ok_or(EncodeError::Field(JIP.name))?, fields.unit)?;
        if has_uip { self.set_signed(UIP, uip, fields.unit) } else { Ok(()) }
    }

    fn set_lone_source(&mut self, instruction: &Instruction) -> Result {
        let source = in_registers(&instruction.sources[0])?;
        self.set_bare_source(0, &instruction.sources[0])?;
        if instruction.opcode == Opcode::Wait {
            // The notification register is also the destination: `wait` counts it down.
            self.set_destination(&Destination::new(source.place, source.ty))
        } else {
            self.set_destination(&Destination::null(Type::UD))?;
            self.set_return_region()
        }
    }
}
