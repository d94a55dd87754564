//! Lets an unsigned index step backwards.
//!
//! Ids are `size_t`, so in the first work-item `centre[get_local_id(0) - 1]` gets to the element before by wrapping.
//! Clang tells LLVM that no unsigned index does, and LLVM concludes that such an access cannot touch that element.

use crate::llvm::{Module, Opcode, Value};

/// Withdraws the promise from every address. LLVM makes it again where it sees that the index is not negative.
pub fn allow_wrapping(module: &Module) {
    let instructions = module.functions().flat_map(Value::instructions);
    instructions.filter(|value| value.opcode() == Some(Opcode::LLVMGetElementPtr)).for_each(Value::allow_unsigned_wrap);
}
