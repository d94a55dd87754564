//! Keeps a number that has no particular value from spoiling anything else.
//!
//! To LLVM a branch on such a number is undefined behaviour, so it would delete the code around it.

use rustc_hash::FxHashSet;

use crate::llvm::{Builder, Module, Opcode, TypeKind, Value, ValueKind};

/// Puts 0 where clang has put poison: for a constant division without a value, and for the fourth element of a vector
/// of three. Needs the program without the builtins.
pub fn replace_poison(module: &Module) {
    for instruction in module.functions().flat_map(Value::instructions).collect::<Vec<_>>() {
        zero_operands(module, instruction, |value| value.kind() == ValueKind::LLVMPoisonValueKind);
        if instruction.opcode() == Some(Opcode::LLVMShuffleVector)
            && [instruction.operand(0).ty(), instruction.ty()].map(|ty| ty.member_count()) == [3, 4]
            && instruction.mask_element(3) < 0
        {
            let next = instruction.next_instruction().expect("a block ends with a terminator");
            let (zero, last) = (instruction.ty().element().zero(), module.context().int(32).int(3));
            let filled = Builder::before(module.context(), next).insert(instruction, zero, last);
            instruction.replace_uses(filled);
            filled.set_operand(0, instruction);
        }
    }
}

/// Puts 0 for each variable that a branch may read before it is set. Others stay undefined, which costs no code.
///
/// Needs a kernel with everything inlined.
pub fn settle_branches(module: &Module, kernel: Value) {
    let mut pending: Vec<_> = kernel.blocks().map(|block| block.terminator()).collect();
    let mut seen = FxHashSet::default();
    while let Some(instruction) = pending.pop() {
        zero_operands(module, instruction, |value| value.is_undefined());
        let is_computed = |value: &Value| {
            value.kind() == ValueKind::LLVMInstructionValueKind && value.opcode() != Some(Opcode::LLVMLoad)
        };
        pending.extend(instruction.operands().filter(is_computed).filter(|&value| seen.insert(value)));
    }
}

/// Replaces the operands that are numbers without a value, and such elements of constant vectors.
fn zero_operands(module: &Module, instruction: Value, lacks_value: fn(Value) -> bool) {
    for (index, operand) in (0..).zip(instruction.operands()) {
        let (ty, scalar) = (operand.ty(), operand.ty().scalar());
        if scalar.kind() != TypeKind::LLVMIntegerTypeKind && scalar.float_bits().is_none() {
            continue;
        }
        if lacks_value(operand) {
            instruction.set_operand(index, ty.zero());
        } else if operand.kind() == ValueKind::LLVMConstantVectorValueKind {
            let builder = Builder::before(module.context(), instruction);
            let gaps = (0..ty.member_count()).filter(|&place| operand.member(place as u32).is_some_and(lacks_value));
            let fill = |vector, place| builder.insert(vector, scalar.zero(), module.context().int(32).int(place));
            instruction.set_operand(index, gaps.fold(operand, fill));
        }
    }
}
