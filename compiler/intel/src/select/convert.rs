//! Conversions, and the operations that only give registers new names.

use cruller_intel_isa::{Opcode, Type};
use cruller_ir::{InstData, Op};

use super::sources::Reading;
use super::{Parts, Selector};
use crate::chip::Abilities;
use crate::machine::Operand;

impl Selector<'_> {
    /// Selects a cast, or one of the operations that lowering leaves of 64-bit integers.
    pub(super) fn rename(&mut self, data: &InstData) -> Option<Parts> {
        let (result, a, b) = (data.results[0], data.operands[0], *data.operands.last()?);
        Some(match (data.op, self.is_pair(a), self.is_pair(result)) {
            (Op::Bitcast, true, false) => {
                let parts = self.parts(a);
                [self.interleave(parts), Operand::ZERO]
            }
            (Op::Bitcast, false, true) => [0, 4].map(|offset| self.raw(a).view(Type::UD).at(offset)),
            (Op::Bitcast, ..) => self.parts(a),
            (Op::Trunc, ..) => [self.raw(a), Operand::ZERO],
            (Op::Zext, ..) if self.function.bits(a) == 32 => [self.raw(a), Operand::ZERO],
            (Op::Shl, true, _) => [Operand::ZERO, self.parts(a)[0]],
            (Op::Lshr, true, _) => [self.parts(a)[1], Operand::ZERO],
            (Op::Or, true, _) => {
                let (a, b) = (self.parts(a), self.parts(b));
                [0, 1].map(|index| if a[index].as_immediate() == Some(0) { b[index] } else { a[index] })
            }
            _ => return None,
        })
    }

    /// Two dwords side by side, as a double.
    pub(super) fn interleave(&mut self, parts: Parts) -> Operand {
        let whole = self.temporary(Type::DF);
        for (offset, part) in [0, 4].into_iter().zip(parts) {
            self.mov(whole.view(Type::UD).at(offset), part.view(Type::UD));
        }
        whole
    }

    /// Selects a conversion that changes bits.
    pub(super) fn conversion(&mut self, data: &InstData) -> Option<Operand> {
        let (result, a) = (data.results[0], data.operands[0]);
        let (source, ty) = match data.op {
            Op::Zext | Op::Sext => return Some(self.extend(data)),
            Op::Fconvert => (self.float(a), self.float_type(result)),
            Op::SignedToFloat => (self.integer(a, Reading::Signed), self.float_type(result)),
            Op::UnsignedToFloat => (self.integer(a, Reading::Unsigned), self.float_type(result)),
            Op::FloatToSigned => (self.float(a), Type::D),
            Op::FloatToUnsigned => (self.float(a), Type::UD),
            _ => return None,
        };
        let source = self.in_register(source);
        Some(match (source.ty, ty) {
            (Type::HF, _) if !self.chip.is_gen8_or_later() => {
                let bits = self.register(a).view(Type::W);
                self.alu(Opcode::F16to32, ty, &[bits])
            }
            (_, Type::HF) if !self.chip.is_gen8_or_later() => self.alu(Opcode::F32to16, Type::W, &[source]),
            (Type::DF, _) => {
                // A destination's elements are as far apart as those of the widest source.
                let spread = self.temporary(Type::DF).view(ty);
                self.mov(spread, source);
                spread
            }
            (_, Type::DF) => self.convert_to_double(source),
            _ => self.alu(Opcode::Mov, ty, &[source]),
        })
    }

    /// Only dwords convert to doubles. On the low-power chips they must already be as far apart; on Gen7 adjacent.
    fn convert_to_double(&mut self, mut source: Operand) -> Operand {
        let ty = if source.size() == 4 { source.ty } else { Type::D };
        let slot = if self.chip.is_low_power() && self.chip.is_gen8_or_later() { Type::DF } else { ty };
        let pitch = u32::from(slot.size());
        if source.size() < 4 || source.stride != 0 && (source.pitch(), source.offset % pitch) != (pitch, 0) {
            let spread = self.temporary(slot).view(ty);
            self.mov(spread, source);
            source = spread;
        }
        self.alu(Opcode::Mov, Type::DF, &[source])
    }

    fn extend(&mut self, data: &InstData) -> Operand {
        let source = match self.field(data.results[0]) {
            Some((whole, offset, ty)) => self.register(whole).view(ty).at(offset),
            None if data.op == Op::Sext => self.raw(data.operands[0]).view(Type::D),
            None => self.register(data.operands[0]).view(Type::D).negated(),
        };
        self.alu(Opcode::Mov, Type::D, &[source])
    }
}
