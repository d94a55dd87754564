//! Integer operations at any width.

use cruller_ir as ir;
use cruller_ir::{Builder, Op, Type};
use smallvec::SmallVec;

use super::bits::{Row, keep_low, spread_sign};
use super::parts::{LIMB, Part};
use super::{Outcome, Parts, Refusal};

/// Does an operation on integers that are split as `shape` says.
pub fn apply(builder: &mut Builder, op: Op, operands: &[&[ir::Value]], shape: &[Part]) -> Outcome {
    let &[part] = shape else { return Wide { builder, shape }.apply(op, operands) };
    let operands: Parts = operands.iter().map(|operand| operand[0]).collect();
    let is_native = part.is_plain() || matches!(op, Op::And | Op::Or | Op::Xor);
    Ok(SmallVec::from([if is_native { builder.pure(op, &operands) } else { odd(builder, op, &operands, part)? }]))
}

fn is_signed(op: Op) -> bool {
    matches!(op, Op::Sdiv | Op::Srem | Op::Smin | Op::Smax | Op::Abs | Op::Ashr | Op::Slt | Op::Sle)
}

/// An operation on integers that are narrower than their type, or on truth values.
fn odd(builder: &mut Builder, op: Op, operands: &[ir::Value], part: Part) -> Outcome<ir::Value> {
    use Op::*;
    let ty = if part.ty == Type::I64 { Type::I64 } else { Type::I32 };
    let spare = u64::from(ty.bits(0) - part.bits);
    // These care where the top of the number is, so it is moved to the top of the type.
    let raise = matches!(op, SaddSat | UaddSat | SsubSat | UsubSat | ByteSwap | BitReverse);
    let widen = |&operand: &ir::Value| match builder.resize(operand, ty, false) {
        value if raise => builder.with_constant(Shl, value, spare),
        value if is_signed(op) => spread_sign(builder, value, part.bits),
        value => value,
    };
    let mut operands: Parts = operands.iter().map(widen).collect();
    if op == Ctz {
        operands[0] = builder.with_constant(Or, operands[0], 1 << part.bits);
    }
    let result = match op {
        FunnelShl | FunnelShr => funnel(builder, op, [operands[0], operands[1], operands[2]], part.bits),
        _ => builder.pure(op, &operands),
    };
    let result = match op {
        Eq | Ne | Slt | Sle | Ult | Ule => return Ok(result),
        SaddSat | UaddSat | SsubSat | UsubSat => builder.with_constant(Lshr, result, spare),
        Clz => builder.with_constant(Sub, result, spare),
        SmulHi | UmulHi => return Err(Refusal::Unsupported),
        _ => result,
    };
    let result = builder.resize(result, part.ty, false);
    Ok(keep_low(builder, result, part.bits))
}

fn funnel(builder: &mut Builder, op: Op, [high, low, amount]: [ir::Value; 3], bits: u32) -> ir::Value {
    let amount = builder.with_constant(Op::Urem, amount, bits.into());
    let ty = builder.ty(amount);
    let width = builder.constant(ty, bits.into());
    let rest = builder.pure(Op::Sub, &[width, amount]);
    let (up, down) = if op == Op::FunnelShl { (amount, rest) } else { (rest, amount) };
    let halves = [builder.pure(Op::Shl, &[high, up]), builder.pure(Op::Lshr, &[low, down])];
    builder.pure(Op::Or, &halves)
}

/// Operations on rows of limbs. LLVM makes such integers when it forwards a vector through memory, and when it sums
/// a series in closed form.
struct Wide<'a, 'f> {
    builder: &'a mut Builder<'f>,
    shape: &'a [Part],
}

impl Wide<'_, '_> {
    fn apply(&mut self, op: Op, operands: &[&[ir::Value]]) -> Outcome {
        let &[a, b] = operands else { return Err(Refusal::Unsupported) };
        Ok(match op {
            Op::And | Op::Or | Op::Xor => a.iter().zip(b).map(|(&a, &b)| self.builder.pure(op, &[a, b])).collect(),
            Op::Add | Op::Sub => self.add(op, a, b),
            Op::Mul => self.multiply(a, b),
            Op::Shl | Op::Lshr | Op::Ashr => self.shift(op, a, b[0]),
            Op::Eq | Op::Ne | Op::Slt | Op::Sle | Op::Ult | Op::Ule => SmallVec::from([self.compare(op, a, b)]),
            _ => return Err(Refusal::Unsupported),
        })
    }

    fn width(&self) -> u32 {
        self.shape.iter().map(|part| part.bits).sum()
    }

    /// Splits a 64-bit sum into the limb of this index and the signed or unsigned carry.
    fn settle(&mut self, sum: ir::Value, index: usize, shift: Op) -> (ir::Value, ir::Value) {
        let limb = self.builder.resize(sum, Type::I32, false);
        (keep_low(self.builder, limb, self.shape[index].bits), self.builder.with_constant(shift, sum, LIMB.into()))
    }

    fn long(&mut self, op: Op, a: ir::Value, b: ir::Value) -> ir::Value {
        let operands = [a, b].map(|value| self.builder.resize(value, Type::I64, false));
        self.builder.pure(op, &operands)
    }

    fn add(&mut self, op: Op, a: &[ir::Value], b: &[ir::Value]) -> Parts {
        let mut carry = self.builder.constant(Type::I64, 0);
        let mut limbs = Parts::from(a);
        for (index, limb) in limbs.iter_mut().enumerate() {
            let sum = self.long(op, *limb, b[index]);
            let sum = self.long(Op::Add, sum, carry);
            (*limb, carry) = self.settle(sum, index, Op::Ashr);
        }
        limbs
    }

    fn multiply(&mut self, a: &[ir::Value], b: &[ir::Value]) -> Parts {
        let zero = self.builder.constant(Type::I32, 0);
        let mut limbs: Parts = std::iter::repeat_n(zero, a.len()).collect();
        for (row, &factor) in b.iter().enumerate() {
            let mut carry = zero;
            for index in row..a.len() {
                let product = self.long(Op::Mul, a[index - row], factor);
                let sum = self.long(Op::Add, product, limbs[index]);
                let sum = self.long(Op::Add, sum, carry);
                (limbs[index], carry) = self.settle(sum, index, Op::Lshr);
            }
        }
        limbs
    }

    fn shift(&mut self, op: Op, value: &[ir::Value], amount: ir::Value) -> Parts {
        if let Some(amount) = self.builder.as_constant(amount) {
            return self.shift_by(op, value, (amount as u32).min(self.width()));
        }
        (0..self.width().bit_width()).fold(value.into(), |value, power| {
            let shifted = self.shift_by(op, &value, 1 << power);
            let bit = self.builder.with_constant(Op::Lshr, amount, power.into());
            let bit = self.builder.resize(bit, Type::Bool, false);
            shifted.into_iter().zip(value).map(|(new, old)| self.builder.pure(Op::Select, &[bit, new, old])).collect()
        })
    }

    fn shift_by(&mut self, op: Op, value: &[ir::Value], amount: u32) -> Parts {
        let mut row = Row::new(value, self.shape);
        if op == Op::Ashr {
            let width = self.width() + amount;
            row.extend_sign(self.builder, width);
        }
        row.cut(self.builder, if op == Op::Shl { -i64::from(amount) } else { amount.into() }, self.shape)
    }

    /// The highest pair of limbs that differ decides, or else the lowest pair.
    fn compare(&mut self, op: Op, a: &[ir::Value], b: &[ir::Value]) -> ir::Value {
        let unsigned = match op {
            Op::Slt => Op::Ult,
            Op::Sle => Op::Ule,
            other => other,
        };
        let lowest = self.builder.pure(unsigned, &[a[0], b[0]]);
        (1..a.len()).fold(lowest, |below, index| {
            let pair = [a[index], b[index]];
            let here = if is_signed(op) && index == a.len() - 1 {
                let pair = pair.map(|limb| spread_sign(self.builder, limb, self.shape[index].bits));
                self.builder.pure(op, &pair)
            } else {
                self.builder.pure(unsigned, &pair)
            };
            let same = self.builder.pure(Op::Eq, &pair);
            self.builder.pure(Op::Select, &[same, below, here])
        })
    }
}
