//! Arithmetic on integers of up to 32 bits, and on floats.

use cruller_intel_isa::{Condition, MathFunction, Opcode, Type};
use cruller_ir::{InstData, Op, Value};

use super::Selector;
use super::sources::Reading::{self, Logic, Signed, Unsigned, Wrapping};
use crate::chip::Abilities;
use crate::machine::{Channels, Operand, Storage};

/// The channels that the integer accumulator holds.
const ACCUMULATOR_CHANNELS: u32 = 8;

impl Selector<'_> {
    /// Selects an operation on integers or truth values.
    pub(super) fn integer_operation(&mut self, data: &InstData) -> Option<Operand> {
        let (a, b) = (data.operands[0], *data.operands.last()?);
        Some(match data.op {
            Op::Add => self.binary(Opcode::Add, Wrapping, a, b),
            Op::Sub => self.difference(a, b),
            Op::Mul => self.product(a, b),
            Op::SmulHi => self.high_product(Type::D, a, b),
            Op::UmulHi => self.high_product(Type::UD, a, b),
            Op::Sdiv => self.divide(MathFunction::Quotient, Type::D, a, b),
            Op::Udiv => self.divide(MathFunction::Quotient, Type::UD, a, b),
            Op::Srem => self.divide(MathFunction::Remainder, Type::D, a, b),
            Op::Urem => self.divide(MathFunction::Remainder, Type::UD, a, b),
            Op::Smin => self.extreme(Condition::Lt, Signed, a, b),
            Op::Smax => self.extreme(Condition::Ge, Signed, a, b),
            Op::Umin => self.extreme(Condition::Lt, Unsigned, a, b),
            Op::Umax => self.extreme(Condition::Ge, Unsigned, a, b),
            Op::SaddSat | Op::UaddSat => {
                let sum = self.binary(Opcode::Add, if data.op == Op::SaddSat { Signed } else { Unsigned }, a, b);
                self.last().saturate = true;
                sum
            }
            Op::And => self.binary(Opcode::And, Logic, a, b),
            Op::Or => self.binary(Opcode::Or, Logic, a, b),
            Op::Xor => self.binary(Opcode::Xor, Logic, a, b),
            Op::Shl => self.shift(Opcode::Shl, Type::D, a, b),
            Op::Lshr => self.shift(Opcode::Shr, Type::UD, a, b),
            Op::Ashr => self.shift(Opcode::Asr, Type::D, a, b),
            _ => return self.unary_integer_operation(data.op, a),
        })
    }

    fn unary_integer_operation(&mut self, op: Op, a: Value) -> Option<Operand> {
        let a = self.register(a);
        Some(match op {
            Op::Abs => self.alu(Opcode::Mov, Type::D, &[Operand { absolute: true, ..a.view(Type::D) }]),
            Op::Clz => self.alu(Opcode::Lzd, Type::UD, &[a]),
            Op::Popcount => self.alu(Opcode::Cbit, Type::UD, &[a]),
            Op::BitReverse => self.alu(Opcode::Bfrev, Type::UD, &[a]),
            Op::Ctz => {
                let reversed = self.alu(Opcode::Bfrev, Type::UD, &[a]);
                self.alu(Opcode::Lzd, Type::UD, &[reversed])
            }
            Op::ByteSwap => {
                let result = self.temporary(Type::UD);
                (0..4).for_each(|byte| self.mov(result.view(Type::UB).at(byte), a.view(Type::UB).at(3 - byte)));
                result
            }
            _ => return None,
        })
    }

    fn binary(&mut self, opcode: Opcode, reading: Reading, a: Value, b: Value) -> Operand {
        let sources = [a, b].map(|value| self.integer(value, reading));
        self.alu(opcode, if reading == Unsigned { Type::UD } else { Type::D }, &sources)
    }

    fn difference(&mut self, a: Value, b: Value) -> Operand {
        let [a, b] = [a, b].map(|value| self.integer(value, Wrapping));
        let b = self.in_register(b).negated();
        self.alu(Opcode::Add, Type::D, &[a, b])
    }

    fn extreme(&mut self, condition: Condition, reading: Reading, a: Value, b: Value) -> Operand {
        let result = self.binary(Opcode::Sel, reading, a, b);
        self.last().condition = Some(condition);
        result
    }

    /// A shift reads only the low five bits of its amount.
    fn shift(&mut self, opcode: Opcode, ty: Type, a: Value, amount: Value) -> Operand {
        let amount = match self.function.operands_of(amount, Op::And) {
            Some([inner, mask]) if self.function.as_constant(mask).is_some_and(|mask| mask & 31 == 31) => inner,
            _ => amount,
        };
        let amount = match self.integer(amount, Wrapping) {
            dword if dword.size() == 4 => dword,
            _ => self.raw(amount),
        };
        let a = if opcode == Opcode::Shl { self.integer(a, Unsigned) } else { self.raw(a).view(ty) };
        self.alu(opcode, ty, &[a, amount])
    }

    fn divide(&mut self, function: MathFunction, ty: Type, a: Value, b: Value) -> Operand {
        let sources = [a, b].map(|value| self.raw(value).view(ty));
        self.math(function, ty, &sources)
    }

    /// A product with a word is one instruction on every chip, and at the full rate.
    fn product(&mut self, a: Value, b: Value) -> Operand {
        for (dword, short) in [(a, b), (b, a)] {
            if let Some(short) = self.word(short) {
                let dword = self.raw(dword).view(Type::D);
                return self.alu(Opcode::Mul, Type::D, &[dword, short]);
            }
        }
        let [a, b] = [a, b].map(|value| self.raw(value).view(Type::D));
        if self.chip.multiplies_dwords() {
            return self.alu(Opcode::Mul, Type::D, &[a, b]);
        }
        let [low, high] = [0, 2].map(|offset| self.alu(Opcode::Mul, Type::D, &[a, b.view(Type::UW).at(offset)]));
        let upper = low.view(Type::UW).at(2);
        self.emit(Opcode::Add, upper, &[upper, high.view(Type::UW)]);
        low
    }

    fn high_product(&mut self, ty: Type, a: Value, b: Value) -> Operand {
        let [a, b] = [a, b].map(|value| self.register(value).view(ty));
        let (result, accumulator) = (self.temporary(ty), Operand::new(Storage::Accumulator, ty, 1));
        // Before Gen8, `mul` takes the low word of a second dword by itself.
        let low = if self.chip.is_gen8_or_later() { b.view(Type::UW) } else { b };
        for (skip, piece) in self.channels.pieces(ACCUMULATOR_CHANNELS) {
            // Gen7 would use the second accumulator for later lanes, and that holds no integers.
            let detours = self.chip.is_gen7() && piece.first > 0;
            let product = self.within(if detours { Channels::unmasked(piece.count) } else { piece }, |this| {
                let product = if detours { this.temporary(ty) } else { result.skip(skip) };
                this.emit(Opcode::Mul, accumulator, &[a.skip(skip), low.skip(skip)]);
                this.emit(Opcode::Mach, product, &[a.skip(skip), b.skip(skip)]);
                product
            });
            if detours {
                self.within(piece, |this| this.mov(result.skip(skip), product));
            }
        }
        result
    }

    /// Selects an operation from floats to a float of the same type.
    pub(super) fn float_operation(&mut self, data: &InstData) -> Option<Operand> {
        let (first, last) = (data.operands[0], *data.operands.last()?);
        let ty = self.float_type(first);
        if matches!(data.op, Op::Fneg | Op::Fabs) {
            return Some(self.change_sign(data));
        }
        let a = self.float(first);
        let b = if data.op == Op::Fsub { self.opposite(last) } else { self.float(last) };
        Some(match data.op {
            Op::Fadd | Op::Fsub => self.alu(Opcode::Add, ty, &[a, b]),
            Op::Fmul => self.alu(Opcode::Mul, ty, &[a, b]),
            Op::Fma => {
                let factor = self.float(data.operands[1]);
                self.ternary(Opcode::Mad, ty, [b, a, factor])
            }
            Op::Fmin | Op::Fmax => {
                let result = self.alu(Opcode::Sel, ty, &[a, b]);
                self.last().condition = Some(if data.op == Op::Fmin { Condition::Lt } else { Condition::Ge });
                result
            }
            Op::Floor => self.alu(Opcode::Rndd, ty, &[a]),
            Op::Ceil => self.alu(Opcode::Rndu, ty, &[a]),
            Op::Ftrunc => self.alu(Opcode::Rndz, ty, &[a]),
            Op::RoundEven => self.alu(Opcode::Rnde, ty, &[a]),
            Op::Sqrt => self.math(MathFunction::Sqrt, ty, &[a]),
            Op::EstimateRecip => self.math(MathFunction::Inv, ty, &[a]),
            Op::EstimateRsqrt => self.math(MathFunction::Rsqrt, ty, &[a]),
            Op::EstimateExp2 => self.math(MathFunction::Exp, ty, &[a]),
            Op::EstimateLog2 => self.math(MathFunction::Log, ty, &[a]),
            Op::EstimateSin => self.math(MathFunction::Sin, ty, &[a]),
            Op::EstimateCos => self.math(MathFunction::Cos, ty, &[a]),
            _ => return None,
        })
    }

    /// Works on the bits where it can, since a modifier flushes subnormal singles.
    fn change_sign(&mut self, data: &InstData) -> Operand {
        let (a, bits) = (self.raw(data.operands[0]), self.function.bits(data.results[0]));
        match (data.op, bits) {
            (Op::Fneg, 64) => self.alu(Opcode::Mov, Type::DF, &[a.negated()]),
            (_, 64) => self.alu(Opcode::Mov, Type::DF, &[Operand { absolute: true, ..a }]),
            (Op::Fneg, _) => self.alu(Opcode::Xor, Type::UD, &[a, Operand::immediate(1 << (bits - 1))]),
            _ => self.alu(Opcode::And, Type::UD, &[a, Operand::immediate((1 << (bits - 1)) - 1)]),
        }
    }
}
