//! The float operations whose result the IR leaves to the target in some cases.
//!
//! LLVM would choose differently for a constant, a scalar and a vector, and so in each variant of a kernel. These forms
//! leave it no choice, and become the same instructions.

use cruller_export::{LLVMRealPredicate, Val};
use cruller_ir::{Op, Type, eval};
use cruller_program::Simd;

use super::Lanes;

impl Lanes<'_> {
    /// Of two zeros this gives the second, as `minps` and `maxps` do.
    pub(super) fn extremum(&self, op: Op, a: Val, b: Val) -> Val {
        let w = self.writer;
        let order = if op == Op::Fmin { LLVMRealPredicate::LLVMRealOLT } else { LLVMRealPredicate::LLVMRealOGT };
        let chosen = w.select(w.compare_floats(order, a, b), a, b);
        w.select(w.compare_floats(LLVMRealPredicate::LLVMRealUNO, b, b), a, chosen)
    }

    pub(super) fn float_to_integer(&self, op: Op, real: Val, ty: Type) -> Val {
        if op == Op::FloatToSigned || self.plan.simd == Simd::Avx512 {
            return self.as_the_instruction(op, real, ty);
        }
        // A signed conversion that overflows gives only the top bit. The rest then come from the excess.
        let top = ty.bits(0) - 1;
        let apply = |op, operands: [Val; 2]| self.operation(op, &operands, ty);
        let excess = apply(Op::Fsub, [real, self.number_like(real, 2_f64.powi(top as i32))]);
        let [plain, excess] = [real, excess].map(|real| self.as_the_instruction(Op::FloatToSigned, real, ty));
        let overflows = apply(Op::Ashr, [plain, self.writer.constant_like(plain, top.into())]);
        apply(Op::Or, [plain, apply(Op::And, [excess, overflows])])
    }

    /// Out of range, x86 gives the least signed integer or the greatest unsigned one.
    fn as_the_instruction(&self, op: Op, real: Val, ty: Type) -> Val {
        let w = self.writer;
        let convert = |real| w.operation(op, &[real], ty).expect("the exporter has casts");
        if self.plan.lanes > 1 {
            return convert(w.opaque(real));
        }
        // Code without lanes meets LLVM's combiner, which sees through a fence, and its vectorisers, which stop at one.
        let (whole, top) = (convert(real), 1_u64 << (ty.bits(0) - 1));
        let less = |a, b| w.compare_floats(LLVMRealPredicate::LLVMRealOLT, a, b);
        let (fits, otherwise) = if op == Op::FloatToSigned {
            (less(self.operation(Op::Fabs, &[real], ty), self.number_like(real, top as f64)), top)
        } else {
            let [low, high] = [-1.0, 2.0 * top as f64].map(|limit| self.number_like(real, limit));
            (w.and(less(low, real), less(real, high)), u64::MAX)
        };
        w.select(fits, whole, w.constant_like(whole, otherwise))
    }

    fn number_like(&self, model: Val, number: f64) -> Val {
        let w = self.writer;
        w.constant_like(model, eval::narrow(number, w.bits(w.ty(model))))
    }
}
