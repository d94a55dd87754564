//! Gives pipes, reservations, queues and device events plain types.
//!
//! Clang has opaque types for them, which LLVM can neither compare nor keep in registers when they are punned, though
//! clang itself emits comparisons. A pipe becomes a global pointer, and the others integers of the same width.

use crate::llvm::{Context, Module, Opcode, Type, Value};
use crate::{Error, Result};

const PIPE: &str = "spirv.Pipe";
const NUMBERS: [&str; 3] = ["spirv.ReserveId", "spirv.Queue", "spirv.DeviceEvent"];

/// LLVM cannot change a type in place, so this goes through the text, in which no string holds a bare quote.
pub fn make_plain<'c>(context: &'c Context, module: Module<'c>) -> Result<Module<'c>> {
    if !module.functions().any(uses_handles) {
        return Ok(module);
    }
    let integer = format!("i{}", module.layout().pointer_bits());
    let pipes = [0, 1].map(|access| (format!("target(\"{PIPE}\", {access})"), "ptr addrspace(1)"));
    let numbers = NUMBERS.map(|name| (format!("target(\"{name}\")"), integer.as_str()));
    let text = pipes.iter().chain(&numbers).fold(module.to_string(), |text, (from, to)| text.replace(from, to));
    context.read_text(&text).map_err(Error::program)
}

/// Whether a function takes, gives or compares any. One that only moves them does no harm.
fn uses_handles(function: Value) -> bool {
    let is_handle = |ty: Type| ty.target_name().is_some_and(|name| name == PIPE || NUMBERS.contains(&name));
    let compared = function.instructions().filter(|instruction| instruction.opcode() == Some(Opcode::LLVMICmp));
    is_handle(function.value_type().result())
        || function.parameters().chain(compared.map(|comparison| comparison.operand(0))).any(|it| is_handle(it.ty()))
}
