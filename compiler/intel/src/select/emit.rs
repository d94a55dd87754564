//! Appends instructions, and copies the operands that the hardware cannot take as they are.

use cruller_intel_isa::{MathFunction, Opcode, Type};

use super::Selector;
use crate::machine::{Action, Inst, Operand};

/// Three-source instructions address vectors in units of this many bytes.
const QUAD: u32 = 16;

impl Selector<'_> {
    /// A new register with an element for each of the present channels. Short elements lie a dword apart.
    pub(super) fn temporary(&mut self, ty: Type) -> Operand {
        let slot = if ty.size() == 8 { Type::DF } else { Type::UD };
        let operand = self.out.program.add_reg(self.channels.count * u32::from(slot.size()), slot);
        operand.with_stride(self.channels.stride()).view(ty)
    }

    /// Appends an instruction as it is.
    pub(super) fn push(&mut self, action: Action, destination: Operand, sources: &[Operand]) -> &mut Inst {
        self.out.program.insts.push_mut(Inst::new(action, self.channels, destination, sources, self.position))
    }

    /// Appends an operation of one or two sources.
    pub(super) fn emit(&mut self, opcode: Opcode, destination: Operand, sources: &[Operand]) -> &mut Inst {
        let &[mut a, mut b] = sources else { return self.push(Action::Alu(opcode), destination, sources) };
        let commutes = matches!(opcode, Opcode::Add | Opcode::And | Opcode::Or | Opcode::Xor)
            || opcode == Opcode::Mul && a.ty.is_float();
        if commutes && a.as_immediate().is_some() {
            (a, b) = (b, a);
        }
        let a = self.in_register(a);
        self.push(Action::Alu(opcode), destination, &[a, b])
    }

    /// An operation of one or two sources, into a new register.
    pub(super) fn alu(&mut self, opcode: Opcode, ty: Type, sources: &[Operand]) -> Operand {
        let result = self.temporary(ty);
        self.emit(opcode, result, sources);
        result
    }

    /// Copies, converting if the types differ.
    pub(super) fn mov(&mut self, destination: Operand, source: Operand) {
        self.emit(Opcode::Mov, destination, &[source]);
    }

    /// The instruction that was appended last.
    pub(super) fn last(&mut self) -> &mut Inst {
        self.out.program.insts.last_mut().expect("an instruction was just made")
    }

    /// An operation of the math unit, whose sources are scalars or consecutive elements in registers.
    pub(super) fn math(&mut self, function: MathFunction, ty: Type, sources: &[Operand]) -> Operand {
        let mut legal = [Operand::NULL; 2];
        for (legal, &source) in legal.iter_mut().zip(sources) {
            *legal = if source.stride > 1 { self.packed(source) } else { self.in_register(source) };
        }
        let result = self.temporary(ty);
        self.push(Action::Math(function), result, &legal);
        result
    }

    /// An operation of three sources. It has no immediates or strides, and can spread a scalar only if that is a dword.
    pub(super) fn ternary(&mut self, opcode: Opcode, ty: Type, sources: [Operand; 3]) -> Operand {
        let is_scalar = self.channels.count == 1;
        let sources = sources.map(|source| match source.stride {
            0 if is_scalar || ty.size() == 4 => self.in_register(source),
            1 if source.offset % QUAD == 0 => source,
            _ => self.packed(source),
        });
        let result = self.out.program.add_reg(self.channels.count * u32::from(ty.size()), ty);
        let result = result.with_stride(self.channels.stride());
        self.push(Action::Alu(opcode), result, &sources);
        if ty == Type::HF { self.alu(Opcode::Mov, Type::UD, &[result.view(Type::UW)]) } else { result }
    }

    /// A source as consecutive elements in a new register, with the same modifiers.
    fn packed(&mut self, source: Operand) -> Operand {
        let copy = self.out.program.add_reg(self.channels.count * source.size(), source.ty);
        let raw = match source.size() {
            2 => Type::UW,
            4 => Type::UD,
            _ => source.ty,
        };
        self.mov(copy.view(raw), Operand { negate: false, absolute: false, ..source.view(raw) });
        Operand { negate: source.negate, absolute: source.absolute, ..copy }
    }

    /// A source that is not an immediate.
    pub(super) fn in_register(&mut self, source: Operand) -> Operand {
        source.as_immediate().map_or(source, |bits| self.pooled(&[bits]).view(source.ty))
    }
}
