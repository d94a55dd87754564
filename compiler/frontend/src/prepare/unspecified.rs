//! Keeps from LLVM the results that OpenCL leaves open: a float that is cast to an integer type which cannot hold it,
//! and the lesser or greater of two zeros.
//!
//! Once a launch fact shows it the operands, LLVM would fold these to other bits than the hardware gives.

use super::declare_pure;
use super::float::Step;
use crate::llvm::{Module, Opcode, Value, ValueKind};

/// Makes casts saturate, as clang's do already, so that constants can fold during inlining without becoming poison.
pub fn saturate_casts(module: &Module) {
    for cast in module.functions().flat_map(Value::instructions).collect::<Vec<_>>() {
        let name = match cast.opcode() {
            Some(Opcode::LLVMFPToSI) => "llvm.fptosi.sat",
            Some(Opcode::LLVMFPToUI) => "llvm.fptoui.sat",
            _ => continue,
        };
        let intrinsic = module.intrinsic(name, &[cast.ty(), cast.operand(0).ty()]);
        cast.replace(Step::new(module, cast).builder.call(intrinsic, &[cast.operand(0)]));
    }
}

/// Turns what inlining left of both kinds of operation into primitives. The casts no longer saturate then.
pub fn hide(module: &Module) {
    for function in module.functions().filter(|function| function.is_declaration()).collect::<Vec<_>>() {
        let rewrite: fn(&Step) -> Option<Value> =
            match function.name().strip_prefix("llvm.").and_then(|name| name.split('.').next()) {
                Some("fptosi") => |step| Some(cast(step, true)),
                Some("fptoui") => |step| Some(cast(step, false)),
                Some("minnum") => |step| extremum(step, "fmin"),
                Some("maxnum") => |step| extremum(step, "fmax"),
                _ => continue,
            };
        for call in function.calls() {
            rewrite(&Step::new(module, call)).inspect(|&hidden| call.replace(hidden));
        }
    }
}

/// Leaves the back ends only floats and doubles, and integers of 32 and 64 bits.
fn cast(step: &Step, is_signed: bool) -> Value {
    let (context, to) = (step.module.context(), step.instruction.ty().scalar());
    let bits = if to.int_bits() <= 32 { 32 } else { 64 };
    let is_signed = is_signed || to.int_bits() < bits;
    step.each(|[mut real]| {
        if real.ty().float_bits() == Some(16) {
            real = step.builder.cast(Opcode::LLVMFPExt, real, context.float());
        }
        let name = if is_signed { "float_to_signed" } else { "float_to_unsigned" };
        let name = format!("{name}.{}.{bits}", real.ty().float_bits().unwrap_or_default());
        let whole = step.builder.call(declare_pure(step.module, &name, context.int(bits), &[real.ty()]), &[real]);
        let resize = match to.int_bits() <= bits {
            true => Opcode::LLVMTrunc,
            false if is_signed => Opcode::LLVMSExt,
            false => Opcode::LLVMZExt,
        };
        step.builder.cast(resize, whole, to)
    })
}

/// A constant that is not zero rules out the tie. Zero goes last, where it makes the cheapest code.
fn extremum(step: &Step, name: &str) -> Option<Value> {
    let is_not_zero = |value: Value| {
        value.kind() == ValueKind::LLVMConstantFPValueKind
            && value.ty().float_bits().is_some_and(|bits| value.float_bits() << (65 - bits) != 0)
    };
    if step.instruction.arguments().any(is_not_zero) {
        return None;
    }
    let ty = step.instruction.ty().scalar();
    let function = declare_pure(step.module, &format!("{name}.{}", ty.float_bits()?), ty, &[ty, ty]);
    Some(step.each(|[a, b]| step.builder.call(function, &if a.is_constant() { [b, a] } else { [a, b] })))
}
