//! Logic on truth values.
//!
//! Where a target has no mask registers, LLVM packs a vector of truth values into narrow lanes for each `and`, and
//! between blocks, and unpacks it for each use. There such vectors are kept as the sign bits of 32-bit lanes instead.

use cruller_ir::Type;
use cruller_llvm::llvm_sys::{LLVMIntPredicate, LLVMOpcode};

use crate::writer::intrinsic_id;
use crate::{Val, Writer};

const FENCE: &str = "arithmetic.fence";

impl Writer<'_> {
    /// Tells that the target has no mask registers.
    pub fn keep_truths_in_lanes(&mut self) {
        self.truths_in_lanes = true;
    }

    /// The form in which a value should pass between blocks. Only vectors of truth values may change.
    pub fn hold(&self, value: Val) -> Val {
        let ty = self.ty(value);
        if !self.truths_in_lanes || self.bits(ty) != 1 || self.length(ty).is_none() {
            return value;
        }
        if let Some(signs) = self.tested_signs(value) {
            return signs;
        }
        let signs = self.resize(value, 32, true);
        if self.as_constants(signs).is_some() {
            return signs;
        }
        self.opaque(signs)
    }

    /// The same floats, or integers as wide, of which LLVM's code generator knows nothing. This costs nothing.
    pub fn opaque(&self, value: Val) -> Val {
        let float = [Type::F16, Type::F32, Type::F64].into_iter().find(|ty| ty.bits(0) == self.bits(self.ty(value)));
        let floats = self.reinterpret(value, self.like(value, self.scalar(float.expect("a float is as wide"))));
        self.reinterpret(self.intrinsic(FENCE, &[self.ty(floats)], &[floats]), self.ty(value))
    }

    /// What to store for a value. LLVM makes a masked store of a choice between a new vector and the old one, and
    /// without mask registers that is slow on AMD's cores.
    pub(crate) fn for_store(&self, value: Val) -> Val {
        let ty = self.ty(value);
        let is_maskable = self.length(ty).is_some() && self.bits(ty) >= 32 && !self.is_pointer(ty);
        let is_choice = !llvm!(LLVMIsASelectInst(value.0)).is_null();
        if self.truths_in_lanes && is_maskable && is_choice { self.opaque(value) } else { value }
    }

    /// Truth values from their held form, or from any integers by their signs.
    pub fn release(&self, held: Val) -> Val {
        if self.bits(self.ty(held)) == 1 {
            held
        } else {
            self.compare(LLVMIntPredicate::LLVMIntSLT, held, self.constant_like(held, 0))
        }
    }

    /// The 32-bit integers whose signs these truth values are, if they were made so.
    fn tested_signs(&self, truths: Val) -> Option<Val> {
        let test = llvm!(LLVMIsAICmpInst(truths.0));
        let operand = |index| Val(llvm!(LLVMGetOperand(test, index)));
        let is_sign = !test.is_null() && llvm!(LLVMGetICmpPredicate(test)) == LLVMIntPredicate::LLVMIntSLT;
        (is_sign && self.bits(self.ty(operand(0))) == 32 && llvm!(LLVMIsNull(operand(1).0)) != 0).then(|| operand(0))
    }

    /// The comparison that truth values were held for, if it is in this block. A select gains by seeing it: it may be
    /// a minimum, and its lanes may have another width than 32 bits.
    pub(crate) fn comparison(&self, truths: Val) -> Option<Val> {
        use LLVMOpcode::*;
        let opcode = |value: Val| llvm!(LLVMGetInstructionOpcode(value.0));
        let inside = |value: Val, wanted: LLVMOpcode| {
            let is_wanted = !llvm!(LLVMIsAInstruction(value.0)).is_null() && opcode(value) == wanted;
            is_wanted.then(|| Val(llvm!(LLVMGetOperand(value.0, 0))))
        };
        let signs = self.tested_signs(truths).filter(|_| self.truths_in_lanes)?;
        let fence = inside(signs, LLVMBitCast)?;
        let floats = inside(fence, LLVMCall).filter(|_| self.is_intrinsic(fence, FENCE))?;
        let held = inside(inside(floats, LLVMBitCast)?, LLVMSExt)?;
        let is_comparison = inside(held, LLVMICmp).or(inside(held, LLVMFCmp)).is_some();
        (is_comparison && llvm!(LLVMGetInstructionParent(held.0)) == self.here()).then_some(held)
    }

    fn is_intrinsic(&self, call: Val, name: &str) -> bool {
        let callee = llvm!(LLVMGetCalledValue(call.0));
        llvm!(LLVMGetIntrinsicID(callee)) == intrinsic_id(name)
    }

    /// The truth values that these are the complement of, if [`Self::not`] made them in their held form.
    pub(crate) fn complement(&self, truths: Val) -> Option<Val> {
        let signs = self.tested_signs(truths).filter(|_| self.truths_in_lanes)?;
        let is_xor = !llvm!(LLVMIsABinaryOperator(signs.0)).is_null()
            && llvm!(LLVMGetInstructionOpcode(signs.0)) == LLVMOpcode::LLVMXor;
        let operand = |index| Val(llvm!(LLVMGetOperand(signs.0, index)));
        (is_xor && operand(1) == self.constant_like(signs, u64::MAX)).then(|| self.release(operand(0)))
    }

    /// `a != b`.
    pub(crate) fn xor(&self, a: Val, b: Val) -> Val {
        match (self.as_truth(a), self.as_truth(b)) {
            (_, Some(false)) => a,
            (_, Some(true)) if let Some(inner) = self.complement(a) => inner,
            (Some(_), None) => self.xor(b, a),
            _ => self.logic(LLVMOpcode::LLVMXor, a, b),
        }
    }

    fn logic(&self, opcode: LLVMOpcode, a: Val, b: Val) -> Val {
        self.release(self.binary(opcode, self.hold(a), self.hold(b)))
    }

    /// `a && b`.
    pub fn and(&self, a: Val, b: Val) -> Val {
        match (self.as_truth(a), self.as_truth(b)) {
            (Some(true), _) | (_, Some(false)) => b,
            (Some(false), _) | (_, Some(true)) => a,
            _ => self.logic(LLVMOpcode::LLVMAnd, a, b),
        }
    }

    /// `a || b`.
    pub fn or(&self, a: Val, b: Val) -> Val {
        match (self.as_truth(a), self.as_truth(b)) {
            (Some(false), _) | (_, Some(true)) => b,
            (Some(true), _) | (_, Some(false)) => a,
            _ => self.logic(LLVMOpcode::LLVMOr, a, b),
        }
    }

    /// `!a`.
    pub fn not(&self, a: Val) -> Val {
        self.xor(a, self.constant_like(a, 1))
    }
}
