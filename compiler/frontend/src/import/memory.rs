//! Addresses, loads, stores and atomics.

use cruller_ir as ir;
use cruller_ir::{Flags, MAX_ELEMENTS, Op, SlotData, Space};
use smallvec::SmallVec;

use super::bits::{Row, to_integer};
use super::parts::{Part, parts};
use super::{Importer, Outcome, Parts, Refusal};
use crate::data::Offset;
use crate::llvm::{AtomicOp, Layout, Opcode, Type, TypeKind, Value};

/// A scalar or vector within a value in memory.
pub struct Run {
    pub offset: u64,
    /// Its parts as a value.
    shape: SmallVec<Part, 4>,
    /// What it is read and written as: its own elements if they can be in memory, else bytes or words.
    pub unit: Part,
    pub count: usize,
}

/// The runs of a value of this type.
pub fn runs(ty: Type, offset: u64, layout: Layout) -> Outcome<Vec<Run>> {
    if matches!(ty.kind(), TypeKind::LLVMStructTypeKind | TypeKind::LLVMArrayTypeKind) {
        parts(ty, layout)?;
        let member = |index| runs(ty.member(index), offset + layout.member_offset(ty, index), layout);
        return Ok((0..ty.member_count()).map(member).collect::<Outcome<Vec<_>>>()?.into_iter().flatten().collect());
    }
    let shape = parts(ty, layout)?;
    let (unit, count) = if shape.iter().all(|part| part.is_plain()) {
        (shape[0], shape.len())
    } else {
        let size = layout.bits(ty).div_ceil(8);
        let unit = alignment_at(4, size);
        (Part::int(unit * 8), (size / u64::from(unit)) as usize)
    };
    Ok(vec![Run { offset, shape, unit, count }])
}

/// The alignment of an address this far past one that has `align`.
pub fn alignment_at(align: u32, offset: u64) -> u32 {
    (u64::from(align) | offset).isolate_lowest_one() as u32
}

impl Run {
    /// The parts of the value that these units make up.
    pub fn assemble(&self, builder: &mut ir::Builder, units: &[ir::Value]) -> Parts {
        Row::new(units, &vec![self.unit; self.count]).cut(builder, 0, &self.shape)
    }

    /// The offset of the unit of this index.
    pub fn offset_of(&self, index: usize) -> u64 {
        self.offset + index as u64 * u64::from(self.unit.bits / 8)
    }
}

fn access_flags(access: Value) -> Flags {
    let is_transfer = matches!(access.opcode(), Some(Opcode::LLVMLoad | Opcode::LLVMStore));
    let mut flags = Flags::empty();
    flags.set(Flags::VOLATILE, is_transfer && (access.is_volatile() || access.is_atomic()));
    flags.set(Flags::ORDERED, access.is_ordered());
    flags
}

impl Importer<'_> {
    pub(super) fn alloca(&mut self, instruction: Value) -> Outcome {
        let variable = || Refusal::Because("the size of a private array must be a constant".into());
        let count = instruction.operand(0).as_int().ok_or_else(variable)?;
        let size = self.layout.size(instruction.allocated_type()).saturating_mul(count);
        let address = self.private_slot(size, instruction.alignment());
        // Inlining adds suffixes.
        self.builder.name_slot(address, instruction.name().split('.').next().unwrap_or_default());
        Ok(SmallVec::from([address]))
    }

    pub(super) fn private_slot(&mut self, size: u64, align: u32) -> ir::Value {
        let size = size.try_into().unwrap_or(u32::MAX);
        self.builder.add_slot(SlotData { space: Space::Private, size, align, bytes: Vec::new() })
    }

    /// A `getelementptr`. Its constant part comes last, where a back end can fold it into an access.
    pub(super) fn address(&mut self, instruction: Value) -> Outcome {
        if instruction.ty().has_members() {
            return Err(Refusal::Unsupported);
        }
        let mut pointer = self.scalar(instruction, 0)?;
        let offset = Offset::of(instruction, self.layout);
        let size = [Part::int(self.builder.pointer_bits)];
        for (index, stride) in offset.terms {
            let (value, shape) = (self.value(index)?, parts(index.ty(), self.layout)?);
            let index = if let ([value], true) = (&value[..], shape[0].is_plain()) {
                self.builder.resize(*value, size[0].ty, true)
            } else {
                let mut row = Row::new(&value, &shape);
                row.extend_sign(&mut self.builder, size[0].bits);
                row.cut(&mut self.builder, 0, &size)[0]
            };
            let bytes = self.builder.with_constant(Op::Mul, index, stride);
            pointer = self.builder.pure(Op::PtrAdd, &[pointer, bytes]);
        }
        Ok(SmallVec::from([self.builder.displace(pointer, offset.constant as i64)]))
    }

    pub(super) fn load(&mut self, instruction: Value) -> Outcome {
        let pointer = self.scalar(instruction, 0)?;
        let mut values = Parts::new();
        for run in runs(instruction.ty(), 0, self.layout)? {
            let mut units = Parts::new();
            for first in (0..run.count).step_by(MAX_ELEMENTS) {
                let address = self.builder.displace(pointer, run.offset_of(first) as i64);
                let align = alignment_at(instruction.alignment(), run.offset_of(first));
                let load = self.builder.load(address, run.unit.ty, MAX_ELEMENTS.min(run.count - first), align);
                self.builder[load].flags = access_flags(instruction);
                units.extend(&self.builder[load].results);
            }
            values.extend(run.assemble(&mut self.builder, &units));
        }
        Ok(values)
    }

    pub(super) fn store(&mut self, instruction: Value) -> Outcome {
        let (values, pointer) = (self.operand(instruction, 0)?, self.scalar(instruction, 1)?);
        self.check_writable(pointer)?;
        let mut rest = &values[..];
        for run in runs(instruction.operand(0).ty(), 0, self.layout)? {
            let own = rest.split_off(..run.shape.len()).expect("the runs have the value's parts");
            let units = Row::new(own, &run.shape).cut(&mut self.builder, 0, &vec![run.unit; run.count]);
            for (first, elements) in (0..).step_by(MAX_ELEMENTS).zip(units.chunks(MAX_ELEMENTS)) {
                let address = self.builder.displace(pointer, run.offset_of(first) as i64);
                let align = alignment_at(instruction.alignment(), run.offset_of(first));
                let store = self.builder.store(address, elements, align);
                self.builder[store].flags = access_flags(instruction);
            }
        }
        Ok(Parts::new())
    }

    pub(super) fn check_writable(&self, pointer: ir::Value) -> Outcome<()> {
        match self.builder.ty(pointer).space() {
            Some(Space::Constant) => Err(Refusal::Because("constant memory cannot be written".into())),
            _ => Ok(()),
        }
    }

    pub(super) fn atomic(&mut self, instruction: Value) -> Outcome {
        let mut operands: Parts = SmallVec::from([self.scalar(instruction, 0)?]);
        self.check_writable(operands[0])?;
        let compares = instruction.opcode() == Some(Opcode::LLVMAtomicCmpXchg);
        for index in 1..=1 + u32::from(compares) {
            let value = self.scalar(instruction, index)?;
            operands.push(to_integer(&mut self.builder, value));
        }
        let op = if compares { Op::AtomicCompareSwap } else { atomic_op(instruction.atomic_op())? };
        let ty = self.builder.ty(operands[1]);
        let inst = self.builder.append(op, &operands, &[ty]);
        self.builder[inst].flags = access_flags(instruction);
        self.builder[inst].align = instruction.alignment();
        let old = self.builder[inst].results[0];
        let ty = parts(instruction.operand(1).ty(), self.layout)?[0].ty;
        let mut results: Parts = SmallVec::from([self.builder.typed(Op::Bitcast, &[old], ty)]);
        if compares {
            results.push(self.builder.pure(Op::Eq, &[old, operands[1]]));
        }
        Ok(results)
    }
}

fn atomic_op(op: AtomicOp) -> Outcome<Op> {
    use AtomicOp::*;
    Ok(match op {
        LLVMAtomicRMWBinOpXchg => Op::AtomicSwap,
        LLVMAtomicRMWBinOpAdd => Op::AtomicAdd,
        LLVMAtomicRMWBinOpSub => Op::AtomicSub,
        LLVMAtomicRMWBinOpAnd => Op::AtomicAnd,
        LLVMAtomicRMWBinOpOr => Op::AtomicOr,
        LLVMAtomicRMWBinOpXor => Op::AtomicXor,
        LLVMAtomicRMWBinOpMin => Op::AtomicSmin,
        LLVMAtomicRMWBinOpMax => Op::AtomicSmax,
        LLVMAtomicRMWBinOpUMin => Op::AtomicUmin,
        LLVMAtomicRMWBinOpUMax => Op::AtomicUmax,
        _ => return Err(Refusal::Unsupported),
    })
}
