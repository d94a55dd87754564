//! Keeps a zero divisor from LLVM.
//!
//! In OpenCL C the quotient is merely unspecified. To LLVM the division is undefined behaviour: once a launch fact
//! shows the zero, it may delete the code around it.

use crate::llvm::{Builder, IntPredicate, Module, Opcode, Value};

/// Makes each integer division take 1 for a divisor of 0.
pub fn guard(module: &Module) {
    use Opcode::*;
    for division in module.functions().flat_map(Value::instructions) {
        if !matches!(division.opcode(), Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem)) {
            continue;
        }
        let divisor = division.operand(1);
        let builder = Builder::before(module.context(), division);
        let is_zero = builder.compare(IntPredicate::LLVMIntEQ, divisor, divisor.ty().zero());
        division.set_operand(1, builder.select(is_zero, divisor.ty().int(1), divisor));
    }
}
