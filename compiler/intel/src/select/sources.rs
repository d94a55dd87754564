//! Reads values as sources, looking through the instructions that a modifier or a region can stand for.

use cruller_intel_isa::Type;
use cruller_ir::{Op, Value};

use super::{Parts, Selector};
use crate::chip::Abilities;
use crate::machine::{HALF, Operand};

/// What an instruction makes of a dword source.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// An unsigned number, or mere bits.
    Unsigned,
    /// A signed number.
    Signed,
    /// A number modulo 2³².
    Wrapping,
    /// An operand of a logic operation.
    Logic,
}

impl Selector<'_> {
    /// Where a value is kept for the present channels.
    pub(super) fn home(&mut self, value: Value) -> Parts {
        match self.homes[value] {
            Some(home) => home[(self.channels.first / HALF) as usize],
            None => self.leaf(value),
        }
    }

    /// A value for the present channels. A uniform instruction may have a vector as an operand, if the differences
    /// between its lanes do not matter to it; any active lane will then do.
    pub(super) fn parts(&mut self, value: Value) -> Parts {
        self.any_lane(value, self.mixes_vectors)
    }

    /// A value without modifiers, typed as its slot.
    pub(super) fn raw(&mut self, value: Value) -> Operand {
        self.parts(value)[0].view(self.slot_type(value))
    }

    /// The same, in a register.
    pub(super) fn register(&mut self, value: Value) -> Operand {
        let raw = self.raw(value);
        self.in_register(raw)
    }

    /// The type in which a float is computed.
    pub(super) fn float_type(&self, value: Value) -> Type {
        match self.function.bits(value) {
            16 => Type::HF,
            32 => Type::F,
            _ => Type::DF,
        }
    }

    /// A float, with any changes of sign as modifiers.
    pub(super) fn float(&mut self, value: Value) -> Operand {
        if let Some([inner]) = self.function.operands_of(value, Op::Fneg) {
            return self.opposite(inner);
        }
        match self.function.operands_of(value, Op::Fabs) {
            Some([inner]) => {
                let inner = self.float(inner);
                Operand { negate: false, absolute: true, ..self.in_register(inner) }
            }
            None => self.raw(value).view(self.float_type(value)),
        }
    }

    /// The negation of a float.
    pub(super) fn opposite(&mut self, value: Value) -> Operand {
        let operand = self.float(value);
        match operand.as_immediate() {
            Some(bits) => Operand::immediate(bits ^ 1 << (8 * operand.size() - 1)).view(operand.ty),
            None => operand.negated(),
        }
    }

    /// An integer of up to 32 bits.
    pub(super) fn integer(&mut self, value: Value, reading: Reading) -> Operand {
        let ty = if reading == Reading::Unsigned { Type::UD } else { Type::D };
        let folded = self.modified(value, reading).or_else(|| {
            let (whole, offset, field) = self.field(value)?;
            let fits = !field.is_signed() || matches!(reading, Reading::Signed | Reading::Wrapping);
            fits.then(|| self.register(whole).view(field).at(offset))
        });
        folded.unwrap_or_else(|| self.raw(value).view(ty))
    }

    fn modified(&mut self, value: Value, reading: Reading) -> Option<Operand> {
        let (function, data) = (self.function, self.function.producer(value)?);
        let has_complement = self.chip.is_gen8_or_later();
        let inner = match (reading, data.op, &data.operands[..]) {
            (Reading::Wrapping, Op::Sub, &[zero, inner]) if function.as_constant(zero) == Some(0) => inner,
            (Reading::Wrapping, Op::Zext, &[truth]) if function.bits(truth) == 1 => truth,
            (Reading::Logic, Op::Xor, &[inner, ones]) if function.as_signed(ones) == Some(-1) && has_complement => {
                inner
            }
            _ => return None,
        };
        Some(self.register(inner).view(Type::D).negated())
    }

    /// If a value is a byte or a word of another, extended: that other, the field's offset, and its type.
    pub(super) fn field(&self, value: Value) -> Option<(Value, u32, Type)> {
        let (function, data) = (self.function, self.function.producer(value)?);
        let (inner, constant) = (*data.operands.first()?, function.as_constant(*data.operands.last()?));
        let (bytes, at_top) = match (data.op, function.bits(inner), constant) {
            (Op::Zext | Op::Sext, bits @ (8 | 16), _) => (bits / 8, false),
            (Op::And, 32, Some(0xff)) => (1, false),
            (Op::And, 32, Some(0xffff)) => (2, false),
            (Op::Lshr | Op::Ashr, 32, Some(shift @ (16 | 24))) => (4 - shift as u32 / 8, true),
            _ => return None,
        };
        let types = if bytes == 1 { [Type::UB, Type::B] } else { [Type::UW, Type::W] };
        let ty = types[usize::from(matches!(data.op, Op::Sext | Op::Ashr))];
        if at_top {
            return Some((inner, 4 - bytes, ty));
        }
        let dword = function.operands_of(inner, Op::Trunc).map_or(inner, |[dword]| dword);
        let shifted = function.operands_of(dword, Op::Lshr).or(function.operands_of(dword, Op::Ashr));
        Some(match shifted.map(|[whole, shift]| (whole, function.bits(whole), function.as_constant(shift))) {
            Some((whole, 32, Some(shift @ 0..32))) if (shift as u32).is_multiple_of(8 * bytes) => {
                (whole, shift as u32 / 8, ty)
            }
            _ => (inner, 0, ty),
        })
    }

    /// An integer as a word, if it is known to fit one.
    pub(super) fn word(&mut self, value: Value) -> Option<Operand> {
        let range = self.shapes[value].range;
        let is_short = self.function.bits(value) < 32;
        let ty = match (u16::try_from(range.min).and(u16::try_from(range.max)), self.field(value)) {
            (_, Some((whole, offset, ty))) if ty.size() == 2 => return Some(self.register(whole).view(ty).at(offset)),
            (fits, _) if fits.is_ok() || is_short => Type::UW,
            _ => i16::try_from(range.min).and(i16::try_from(range.max)).ok().map(|_| Type::W)?,
        };
        Some(self.raw(value).view(ty))
    }
}
