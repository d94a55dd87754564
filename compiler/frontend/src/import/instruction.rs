//! The instructions that compute values, and the constant expressions of the same names.

use std::ops::Range;

use cruller_ir as ir;
use cruller_ir::{Builder, Op};
use smallvec::SmallVec;

use super::bits::{Row, spread_sign, to_integer};
use super::parts::{Part, parts};
use super::{Importer, Outcome, Parts, Refusal, integer};
use crate::llvm::{FloatPredicate, IntPredicate, Opcode, Value};

impl Importer<'_> {
    /// Anything but a phi or a terminator.
    pub(super) fn instruction(&mut self, instruction: Value) -> Outcome {
        use Opcode::*;
        let opcode = instruction.opcode().ok_or(Refusal::Unsupported)?;
        if let Some(op) = arithmetic(opcode) {
            // A disjoint `or` is an addition that LLVM has rewritten, and strides are found through additions.
            let is_sum = op == Op::Or && instruction.is_disjoint() && instruction.ty().scalar().int_bits() > 1;
            return self.operate(if is_sum { Op::Add } else { op }, instruction, instruction.operands().count());
        }
        match opcode {
            LLVMICmp => self.compare_integers(instruction),
            LLVMFCmp => self.compare_floats(instruction),
            LLVMSelect => self.select(instruction),
            LLVMFreeze => self.freeze(instruction),
            LLVMBitCast => {
                let row = Row::new(&self.operand(instruction, 0)?, &parts(instruction.operand(0).ty(), self.layout)?);
                Ok(row.cut(&mut self.builder, 0, &parts(instruction.ty(), self.layout)?))
            }
            LLVMExtractElement | LLVMInsertElement => self.element(instruction),
            LLVMShuffleVector => self.shuffle(instruction),
            LLVMExtractValue => Ok(self.operand(instruction, 0)?[self.member_range(instruction)?].into()),
            LLVMInsertValue => {
                let mut whole = self.operand(instruction, 0)?;
                whole[self.member_range(instruction)?].copy_from_slice(&self.operand(instruction, 1)?);
                Ok(whole)
            }
            LLVMAlloca => self.alloca(instruction),
            LLVMGetElementPtr => self.address(instruction),
            LLVMLoad => self.load(instruction),
            LLVMStore => self.store(instruction),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(instruction),
            LLVMFence => Ok(self.emit(Op::DeviceFence, ir::Flags::GLOBAL | ir::Flags::LOCAL, &[], &[])),
            LLVMCall => self.call(instruction),
            _ => self.convert(opcode, instruction),
        }
    }

    /// Calls `scalar` with each element of the first `count` operands, and the parts of the first one's element.
    pub(super) fn each_element(
        &mut self,
        instruction: Value,
        count: usize,
        mut scalar: impl FnMut(&mut Builder, &[&[ir::Value]], &[Part]) -> Outcome,
    ) -> Outcome {
        let ty = instruction.operand(0).ty();
        let shape = parts(ty.scalar(), self.layout)?;
        let operands = instruction.operands().take(count).map(|operand| self.value(operand));
        let operands = operands.collect::<Outcome<SmallVec<Parts, 3>>>()?;
        let mut results = Parts::new();
        for index in 0..ty.member_count() as usize {
            let elements = operands.iter().map(|operand| &operand[index * shape.len()..][..shape.len()]);
            results.extend(scalar(&mut self.builder, &elements.collect::<SmallVec<_, 3>>(), &shape)?);
        }
        Ok(results)
    }

    /// An operation of the IR on each element of the first `count` operands.
    pub(super) fn operate(&mut self, op: Op, instruction: Value, count: usize) -> Outcome {
        self.each_element(instruction, count, |builder, operands, shape| integer::apply(builder, op, operands, shape))
    }

    fn compare_integers(&mut self, instruction: Value) -> Outcome {
        use IntPredicate::*;
        let predicate = instruction.int_predicate();
        let op = match predicate {
            LLVMIntEQ => Op::Eq,
            LLVMIntNE => Op::Ne,
            LLVMIntULT | LLVMIntUGT => Op::Ult,
            LLVMIntULE | LLVMIntUGE => Op::Ule,
            LLVMIntSLT | LLVMIntSGT => Op::Slt,
            LLVMIntSLE | LLVMIntSGE => Op::Sle,
        };
        let first = usize::from(matches!(predicate, LLVMIntUGT | LLVMIntUGE | LLVMIntSGT | LLVMIntSGE));
        self.each_element(instruction, 2, |builder, operands, shape| {
            let [a, b] = [first, 1 - first]
                .map(|side| operands[side].iter().map(|&value| to_integer(builder, value)).collect::<Parts>());
            integer::apply(builder, op, &[&a, &b], shape)
        })
    }

    fn compare_floats(&mut self, instruction: Value) -> Outcome {
        use FloatPredicate::*;
        // Each comparison that is true for a NaN is the complement of one that is not.
        let (op, swap, complement) = match instruction.float_predicate() {
            LLVMRealOEQ => (Op::Feq, false, false),
            LLVMRealUNE => (Op::Feq, false, true),
            LLVMRealOLT => (Op::Flt, false, false),
            LLVMRealUGE => (Op::Flt, false, true),
            LLVMRealOGT => (Op::Flt, true, false),
            LLVMRealULE => (Op::Flt, true, true),
            LLVMRealOLE => (Op::Fle, false, false),
            LLVMRealUGT => (Op::Fle, false, true),
            LLVMRealOGE => (Op::Fle, true, false),
            LLVMRealULT => (Op::Fle, true, true),
            LLVMRealONE => (Op::Fdiffer, false, false),
            LLVMRealUEQ => (Op::Fdiffer, false, true),
            LLVMRealORD => (Op::Fordered, false, false),
            LLVMRealUNO => (Op::Fordered, false, true),
            // Inlining has folded these.
            LLVMRealPredicateFalse | LLVMRealPredicateTrue => return Err(Refusal::Unsupported),
        };
        self.each_element(instruction, 2, |builder, operands, _| {
            let truth = builder.pure(op, &[operands[usize::from(swap)][0], operands[usize::from(!swap)][0]]);
            Ok(SmallVec::from([if complement { builder.not(truth) } else { truth }]))
        })
    }

    fn select(&mut self, instruction: Value) -> Outcome {
        let conditions = self.operand(instruction, 0)?;
        let (then, otherwise) = (self.operand(instruction, 1)?, self.operand(instruction, 2)?);
        let condition = |index: usize| conditions[index * conditions.len() / then.len()];
        let choose = |index| self.builder.pure(Op::Select, &[condition(index), then[index], otherwise[index]]);
        Ok((0..then.len()).map(choose).collect())
    }

    /// The IR has no poison, but an undefined value may differ from one use to the next.
    fn freeze(&mut self, instruction: Value) -> Outcome {
        let mut values = self.operand(instruction, 0)?;
        for value in &mut values {
            if self.builder.is_undefined(*value) {
                let ty = self.builder.ty(*value);
                *value = self.builder.constant(ty, 0);
            }
        }
        Ok(values)
    }

    fn convert(&mut self, opcode: Opcode, instruction: Value) -> Outcome {
        use Opcode::*;
        let to = parts(instruction.ty().scalar(), self.layout)?;
        self.each_element(instruction, 1, |builder, operands, from| {
            let mut row = Row::new(operands[0], from);
            let (value, scalars) = (operands[0][0], from.len() == 1 && to.len() == 1);
            match opcode {
                LLVMTrunc | LLVMZExt | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr => Ok(row.cut(builder, 0, &to)),
                LLVMSExt if scalars && to[0].is_plain() => {
                    let value = spread_sign(builder, value, from[0].bits);
                    Ok(SmallVec::from([builder.resize(value, to[0].ty, true)]))
                }
                LLVMSExt => {
                    row.extend_sign(builder, to.iter().map(|part| part.bits).sum());
                    Ok(row.cut(builder, 0, &to))
                }
                _ if !scalars => Err(Refusal::Unsupported),
                LLVMAddrSpaceCast => Ok(SmallVec::from([builder.typed(Op::SpaceCast, &[value], to[0].ty)])),
                LLVMFPTrunc | LLVMFPExt => Ok(SmallVec::from([builder.typed(Op::Fconvert, &[value], to[0].ty)])),
                LLVMSIToFP | LLVMUIToFP => {
                    // Signed conversions are the cheaper on every target.
                    let signed = opcode == LLVMSIToFP || instruction.is_non_negative();
                    Ok(SmallVec::from([to_float(builder, value, from[0], to[0].ty, signed)]))
                }
                _ => Err(Refusal::Unsupported),
            }
        })
    }

    /// `extractelement` and `insertelement`. A variable index becomes a choice among all the elements.
    fn element(&mut self, instruction: Value) -> Outcome {
        let inserts = instruction.opcode() == Some(Opcode::LLVMInsertElement);
        let mut vector = self.operand(instruction, 0)?;
        let size = vector.len() / instruction.operand(0).ty().member_count() as usize;
        let index = self.scalar(instruction, 1 + u32::from(inserts))?;
        let index = self.builder.resize(index, ir::Type::I32, false);
        let mut element = if inserts { self.operand(instruction, 1)? } else { vector[..size].into() };
        let known = self.builder.as_constant(index);
        for (place, member) in (0..).zip(vector.chunks_mut(size)) {
            if known.is_some_and(|index| index != place) {
                continue;
            }
            let here = self.builder.with_constant(Op::Eq, index, place);
            let (target, source) = if inserts { (member, &element[..]) } else { (&mut element[..], &*member) };
            for (old, &new) in target.iter_mut().zip(source) {
                *old = self.builder.pure(Op::Select, &[here, new, *old]);
            }
        }
        Ok(if inserts { vector } else { element })
    }

    fn shuffle(&mut self, instruction: Value) -> Outcome {
        let mut sources = self.operand(instruction, 0)?;
        sources.extend(self.operand(instruction, 1)?);
        let undefined = self.constant(instruction.ty().element().poison())?;
        let element = |index| match usize::try_from(instruction.mask_element(index)) {
            Ok(source) => &sources[source * undefined.len()..][..undefined.len()],
            Err(_) => &undefined,
        };
        Ok((0..instruction.ty().member_count() as u32).flat_map(element).copied().collect())
    }

    /// Which parts of its aggregate an `extractvalue` or `insertvalue` names.
    fn member_range(&self, instruction: Value) -> Outcome<Range<usize>> {
        let (mut ty, mut start) = (instruction.operand(0).ty(), 0);
        for &index in instruction.indices() {
            for before in 0..index {
                start += parts(ty.member(before.into()), self.layout)?.len();
            }
            ty = ty.member(index.into());
        }
        Ok(start..start + parts(ty, self.layout)?.len())
    }
}

fn to_float(builder: &mut Builder, value: ir::Value, from: Part, to: ir::Type, signed: bool) -> ir::Value {
    let value = match from.ty {
        ir::Type::Bool => builder.resize(value, ir::Type::I32, signed),
        _ if signed => spread_sign(builder, value, from.bits),
        _ => value,
    };
    builder.typed(if signed { Op::SignedToFloat } else { Op::UnsignedToFloat }, &[value], to)
}

fn arithmetic(opcode: Opcode) -> Option<Op> {
    use Opcode::*;
    Some(match opcode {
        LLVMAdd => Op::Add,
        LLVMSub => Op::Sub,
        LLVMMul => Op::Mul,
        LLVMSDiv => Op::Sdiv,
        LLVMUDiv => Op::Udiv,
        LLVMSRem => Op::Srem,
        LLVMURem => Op::Urem,
        LLVMShl => Op::Shl,
        LLVMLShr => Op::Lshr,
        LLVMAShr => Op::Ashr,
        LLVMAnd => Op::And,
        LLVMOr => Op::Or,
        LLVMXor => Op::Xor,
        LLVMFAdd => Op::Fadd,
        LLVMFSub => Op::Fsub,
        LLVMFMul => Op::Fmul,
        LLVMFDiv => Op::Fdiv,
        LLVMFNeg => Op::Fneg,
        _ => return None,
    })
}
