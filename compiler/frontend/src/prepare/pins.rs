//! Keeps LLVM from optimising away the faults that a checked kernel is to find.
//!
//! To LLVM an access outside a variable cannot happen, so it would drop one whose index it knows. Until the other
//! passes are done, each private array is therefore handed to an unknown function, and constants' contents are hidden.

use super::{Touches, calls_of, describe, passes};
use crate::data::Offset;
use crate::llvm::{Builder, Layout, Module, Opcode, Type, TypeKind, Value};
use crate::spir;

const PIN: &str = "pin";

/// Needs the program without the builtins.
pub fn place(module: &Module) {
    module.globals().filter(|global| holds_array(global.value_type())).for_each(|global| global.hide_contents(true));
    let instructions = module.functions().filter(|function| !function.is_declaration()).flat_map(Value::instructions);
    let variables: Vec<_> = instructions.filter(|&instruction| may_be_overrun(instruction)).collect();
    for variable in variables {
        let pin =
            module.declare(&format!("{}{PIN}", spir::PRIMITIVE), module.context().void().function(&[variable.ty()]));
        describe(pin, Touches::ChangesHiddenState);
        let next = variable.next_instruction().expect("a block ends with a terminator");
        Builder::before(module.context(), next).call(pin, &[variable]);
    }
}

/// Takes out of memory the variables whose accesses are all known to be inside them, and leaves no pin.
pub fn release(module: &Module) {
    let layout = module.layout();
    let is_safe = |variable: Value| {
        variable.opcode() == Some(Opcode::LLVMAlloca)
            && stays_within(variable, 0, layout.size(variable.allocated_type()), layout)
    };
    calls_of(module, PIN).into_iter().filter(|pin| is_safe(pin.operand(0))).for_each(|pin| pin.erase());
    passes::promote_variables(module);
    calls_of(module, PIN).into_iter().for_each(|pin| pin.erase());
}

fn holds_array(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::LLVMArrayTypeKind => true,
        TypeKind::LLVMStructTypeKind => (0..ty.member_count()).any(|index| holds_array(ty.member(index))),
        _ => false,
    }
}

/// Whether this declares an array, or a scalar or vector whose address is taken.
fn may_be_overrun(instruction: Value) -> bool {
    let is_access = |user: Value| match user.opcode() {
        Some(Opcode::LLVMStore) => user.operand(0) != instruction,
        opcode => opcode == Some(Opcode::LLVMLoad),
    };
    instruction.opcode() == Some(Opcode::LLVMAlloca)
        && match instruction.allocated_type() {
            ty if holds_array(ty) => true,
            ty => !ty.is_structure() && !instruction.users().into_iter().all(is_access),
        }
}

/// Whether all uses of a pointer, which is `offset` bytes into a variable, are accesses at known places within `size`.
fn stays_within(pointer: Value, offset: u64, size: u64, layout: Layout) -> bool {
    let fits = |bytes: u64| offset.checked_add(bytes).is_some_and(|end| end <= size);
    pointer.users().into_iter().all(|user| match user.opcode() {
        Some(Opcode::LLVMLoad) => fits(layout.bits(user.ty()).div_ceil(8)),
        Some(Opcode::LLVMStore) => user.operand(0) != pointer && fits(layout.bits(user.operand(0).ty()).div_ceil(8)),
        Some(Opcode::LLVMAddrSpaceCast) => stays_within(user, offset, size, layout),
        Some(Opcode::LLVMGetElementPtr) => {
            let step = Offset::of(user, layout);
            step.terms.is_empty() && stays_within(user, offset.wrapping_add(step.constant), size, layout)
        }
        _ => user.callee().is_some_and(|callee| match callee.name() {
            name if name.starts_with("llvm.mem") => user.operand(2).as_int().is_some_and(fits),
            name => name.starts_with("llvm.lifetime") || spir::primitive(name) == Some(PIN),
        }),
    })
}
