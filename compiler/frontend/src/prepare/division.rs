//! Keeps from LLVM a zero divisor, and the least number divided by -1.
//!
//! In OpenCL C such a quotient is merely unspecified. To LLVM the division is undefined behaviour: once a launch fact
//! shows the operands, it may delete the code around it.

use super::float::Step;
use crate::llvm::{IntPredicate, Module, Opcode, Value};

/// Makes each integer division take 1 for a divisor of 0, and the next number for a dividend that would overflow.
///
/// Vectors are taken apart, because to LLVM one element of a divisor that was never set spoils all of the quotient.
pub fn guard(module: &Module) {
    use Opcode::*;
    for division in module.functions().flat_map(Value::instructions).collect::<Vec<_>>() {
        let Some(opcode @ (LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem)) = division.opcode() else { continue };
        if division.operand(1).as_int().is_some() && !matches!(division.operand(1).signed(), 0 | -1) {
            continue;
        }
        let (step, ty) = (Step::new(module, division), division.ty().scalar());
        let (builder, one) = (&step.builder, ty.int(1));
        let greater = |name, a, b| builder.call(module.intrinsic(name, &[ty]), &[a, b]);
        division.replace(step.each(|[mut dividend, divisor]| {
            let divisor = greater("llvm.umax", divisor, one);
            // The dividend gives way, so that a divisor that work-items share stays shared.
            if matches!(opcode, LLVMSDiv | LLVMSRem) {
                let least = builder.binary(LLVMShl, one, ty.int((ty.int_bits() - 1).into()));
                let negates =
                    builder.compare(IntPredicate::LLVMIntEQ, divisor, builder.binary(LLVMSub, ty.zero(), one));
                let floor = builder.select(negates, builder.binary(LLVMAdd, least, one), least);
                dividend = greater("llvm.smax", dividend, floor);
            }
            builder.binary(opcode, dividend, divisor)
        }));
    }
}
