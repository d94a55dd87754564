//! Checks that a linked program can be inlined into its kernels: each call has a body, and none comes back to itself.

use cruller_program::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::limits::MAX_KERNEL_SIZE;
use crate::llvm::{Module, Opcode, Value};
use crate::{Error, Result, spir};

/// The functions that the front end lowers itself.
const LOWERED: &[&str] = &["printf", spir::MAKE_SAMPLER];

/// Refuses the first fault that a kernel reaches.
pub fn check(module: &Module, target: &Target) -> Result<()> {
    let mut walk = Walk { target, sizes: FxHashMap::default(), open: FxHashSet::default() };
    for kernel in module.functions().filter(|function| function.is_kernel()) {
        if walk.inlined_size(kernel)? > MAX_KERNEL_SIZE {
            return Err(Error::program(format!(
                "kernel '{}' has more than the limit of {MAX_KERNEL_SIZE} instructions once its calls are inlined",
                kernel.name()
            )));
        }
    }
    match module.globals().find(|global| global.is_declaration() && global.is_used()) {
        Some(global) => Err(Error::program(format!("undefined variable '{}'", global.name()))),
        None => Ok(()),
    }
}

/// A function's name as the source spells it.
fn source_name(function: Value) -> String {
    let name = function.name();
    let name = name.strip_prefix(spir::KERNEL_BODY).unwrap_or(name);
    let symbol = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
    symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or_else(|| name.into())
}

struct Walk<'a> {
    target: &'a Target,
    sizes: FxHashMap<Value, u64>,
    /// The functions on the way from the kernel to here.
    open: FxHashSet<Value>,
}

impl Walk<'_> {
    fn inlined_size(&mut self, function: Value) -> Result<u64> {
        if let Some(&size) = self.sizes.get(&function) {
            return Ok(size);
        }
        self.open.insert(function);
        let mut size = 0_u64;
        for instruction in function.instructions() {
            let is_call = instruction.opcode() == Some(Opcode::LLVMCall);
            size = size.saturating_add(if is_call { self.call_size(instruction)? } else { 1 });
        }
        self.open.remove(&function);
        self.sizes.insert(function, size);
        Ok(size)
    }

    fn call_size(&mut self, call: Value) -> Result<u64> {
        let Some(callee) = call.callee() else {
            return match (call.assembly(), self.target) {
                (Some(_), Target::Nvidia(_)) => Ok(1),
                (Some(_), _) => Err(Error::at(call, "inline assembly is supported only on NVIDIA GPUs")),
                (None, _) => Err(Error::at(call, "calls through pointers are not supported")),
            };
        };
        let refuse = |message| Err(Error::at(call, message));
        let name = callee.name();
        if callee.value_type() != call.called_type() {
            refuse(format!("the call of '{}' does not match its definition", source_name(callee)))
        } else if self.open.contains(&callee) {
            refuse(format!("'{}' is recursive, and OpenCL C does not allow recursion", source_name(callee)))
        } else if !callee.is_declaration() {
            self.inlined_size(callee)
        } else if name.starts_with("llvm.")
            || LOWERED.contains(&name)
            || matches!(spir::primitive(name), Some("parameter_index" | "sampler_bits"))
            || cruller_builtins::find(name, self.target.pointer_bits()).is_some()
        {
            Ok(1)
        } else {
            refuse(format!("undefined function '{}'", source_name(callee)))
        }
    }
}
