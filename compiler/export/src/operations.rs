//! The IR's pure operations, on scalars or lane by lane.

use cruller_ir::{Op, Type};
use cruller_llvm::llvm_sys::LLVMAtomicRMWBinOp::{self, *};
use cruller_llvm::llvm_sys::LLVMIntPredicate::*;
use cruller_llvm::llvm_sys::LLVMOpcode::{self, *};
use cruller_llvm::llvm_sys::LLVMRealPredicate::*;

use crate::{Val, Writer};

impl Writer<'_> {
    /// A pure operation with a result of type `ty`, or nothing if it depends on the target.
    pub fn operation(&self, op: Op, operands: &[Val], ty: Type) -> Option<Val> {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let element = self.scalar(ty);
        let call = |name: &str| self.intrinsic(name, &[self.ty(a)], operands);
        let never_poison = |name: &str| self.intrinsic(name, &[self.ty(a)], &[a, self.constant(self.int(1), 0)]);
        let shift =
            |opcode| self.binary(opcode, a, self.binary(LLVMAnd, b, self.constant_like(b, (ty.bits(0) - 1).into())));
        Some(match op {
            Op::Add => self.add(a, b),
            Op::Sub => self.sub(a, b),
            Op::Mul => self.mul(a, b),
            Op::SmulHi | Op::UmulHi => self.high_product(a, b, op == Op::SmulHi),
            Op::Sdiv => self.divide(LLVMSDiv, a, b),
            Op::Udiv => self.divide(LLVMUDiv, a, b),
            Op::Srem => self.divide(LLVMSRem, a, b),
            Op::Urem => self.divide(LLVMURem, a, b),
            Op::Smin => call("smin"),
            Op::Smax => call("smax"),
            Op::Umin => call("umin"),
            Op::Umax => call("umax"),
            Op::SaddSat => call("sadd.sat"),
            Op::UaddSat => call("uadd.sat"),
            Op::SsubSat => call("ssub.sat"),
            Op::UsubSat => call("usub.sat"),
            Op::Abs => never_poison("abs"),
            Op::And if ty == Type::Bool => self.and(a, b),
            Op::Or if ty == Type::Bool => self.or(a, b),
            Op::Xor if ty == Type::Bool => self.xor(a, b),
            Op::And => self.binary(LLVMAnd, a, b),
            Op::Or => self.binary(LLVMOr, a, b),
            Op::Xor => self.binary(LLVMXor, a, b),
            Op::Shl => shift(LLVMShl),
            Op::Lshr => shift(LLVMLShr),
            Op::Ashr => shift(LLVMAShr),
            Op::FunnelShl => call("fshl"),
            Op::FunnelShr => call("fshr"),
            Op::Clz => never_poison("ctlz"),
            Op::Ctz => never_poison("cttz"),
            Op::Popcount => call("ctpop"),
            Op::ByteSwap if ty == Type::I8 => a,
            Op::ByteSwap => call("bswap"),
            Op::BitReverse => call("bitreverse"),
            Op::Fadd => self.binary(LLVMFAdd, a, b),
            Op::Fsub => self.binary(LLVMFSub, a, b),
            Op::Fmul => self.binary(LLVMFMul, a, b),
            Op::Fdiv => self.binary(LLVMFDiv, a, b),
            Op::Fma => call("fma"),
            Op::Sqrt => call("sqrt"),
            Op::Fmin => call("minnum"),
            Op::Fmax => call("maxnum"),
            Op::Fneg => self.negate(a),
            Op::Fabs => call("fabs"),
            Op::Copysign => call("copysign"),
            Op::Floor => call("floor"),
            Op::Ceil => call("ceil"),
            Op::Ftrunc => call("trunc"),
            Op::RoundEven => call("roundeven"),
            Op::Eq => self.compare(LLVMIntEQ, a, b),
            Op::Ne => self.compare(LLVMIntNE, a, b),
            Op::Slt => self.compare(LLVMIntSLT, a, b),
            Op::Sle => self.compare(LLVMIntSLE, a, b),
            Op::Ult => self.compare(LLVMIntULT, a, b),
            Op::Ule => self.compare(LLVMIntULE, a, b),
            Op::Feq => self.compare_floats(LLVMRealOEQ, a, b),
            Op::Flt => self.compare_floats(LLVMRealOLT, a, b),
            Op::Fle => self.compare_floats(LLVMRealOLE, a, b),
            Op::Fdiffer => self.compare_floats(LLVMRealONE, a, b),
            Op::Fordered => self.compare_floats(LLVMRealORD, a, b),
            Op::Select => self.select(a, operands[1], b),
            Op::Trunc | Op::Zext | Op::Sext => self.resize(a, ty.bits(0), op == Op::Sext),
            Op::Fconvert if ty.bits(0) < self.bits(self.ty(a)) => self.cast(LLVMFPTrunc, a, element),
            Op::Fconvert => self.cast(LLVMFPExt, a, element),
            Op::SignedToFloat => self.cast(LLVMSIToFP, a, element),
            Op::UnsignedToFloat => self.cast(LLVMUIToFP, a, element),
            Op::FloatToSigned => self.freeze(self.cast(LLVMFPToSI, a, element)),
            Op::FloatToUnsigned => self.freeze(self.cast(LLVMFPToUI, a, element)),
            Op::Bitcast => self.reinterpret(a, self.like(a, element)),
            Op::PtrAdd => self.offset(a, b),
            Op::SpaceCast => a,
            _ => return None,
        })
    }

    fn high_product(&self, a: Val, b: Val, signed: bool) -> Val {
        let bits = self.bits(self.ty(a));
        let product = self.mul(self.resize(a, 2 * bits, signed), self.resize(b, 2 * bits, signed));
        let amount = self.resize(self.constant_like(a, bits.into()), 2 * bits, false);
        self.resize(self.binary(LLVMLShr, product, amount), bits, false)
    }

    /// Divides by one instead where the hardware would trap. For the one overflow that is the wrapped answer too.
    fn divide(&self, opcode: LLVMOpcode, a: Val, b: Val) -> Val {
        let is = |value: Val, bits: u64| self.compare(LLVMIntEQ, value, self.constant_like(value, bits));
        let mut traps = is(b, 0);
        if matches!(opcode, LLVMSDiv | LLVMSRem) {
            traps = self.or(traps, self.and(is(b, u64::MAX), is(a, 1 << (self.bits(self.ty(a)) - 1))));
        }
        self.binary(opcode, a, self.select(traps, self.constant_like(b, 1), b))
    }
}

/// LLVM's name for an atomic operation other than a compare-and-swap.
pub(crate) fn read_modify_write(op: Op) -> LLVMAtomicRMWBinOp {
    match op {
        Op::AtomicAdd => LLVMAtomicRMWBinOpAdd,
        Op::AtomicSub => LLVMAtomicRMWBinOpSub,
        Op::AtomicAnd => LLVMAtomicRMWBinOpAnd,
        Op::AtomicOr => LLVMAtomicRMWBinOpOr,
        Op::AtomicXor => LLVMAtomicRMWBinOpXor,
        Op::AtomicSmin => LLVMAtomicRMWBinOpMin,
        Op::AtomicSmax => LLVMAtomicRMWBinOpMax,
        Op::AtomicUmin => LLVMAtomicRMWBinOpUMin,
        Op::AtomicUmax => LLVMAtomicRMWBinOpUMax,
        _ => LLVMAtomicRMWBinOpXchg,
    }
}
