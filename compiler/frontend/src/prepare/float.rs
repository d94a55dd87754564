//! Settles how floating-point operations round, before any launch fact is known.
//!
//! Afterwards no instruction has a fast-math flag, and approximate operations are calls that LLVM cannot fold. All that
//! its passes can then do is exact, so every variant gives the same bits.

use cruller_program::Target;

use super::declare_pure;
use super::library::has_fma;
use crate::llvm::{Builder, MAY_APPROXIMATE, MAY_FUSE, MAY_INVERT, Module, Opcode, Value, ValueKind};
use crate::{Options, spir};

/// Records on a function's arithmetic what its options permit. The builtins that are inlined into it stay strict.
pub fn permit(function: Value, options: &Options) {
    let flags = if options.mad { MAY_FUSE } else { 0 } | if options.unsafe_math { MAY_INVERT } else { 0 };
    if flags != 0 {
        let arithmetic = |instruction: &Value| instruction.takes_fast_math() && instruction.callee().is_none();
        function.instructions().filter(arithmetic).for_each(|instruction| instruction.add_fast_math(flags));
    }
}

/// Turns the calls of `sqrt` that may be approximate into the intrinsic. Inlining would forget that they may.
pub fn expose_square_roots(module: &Module) {
    let roots: Vec<_> = module.functions().filter(|function| function.name().starts_with("_Z4sqrt")).collect();
    for call in roots.into_iter().filter(|root| root.is_declaration()).flat_map(Value::calls) {
        if let Some(tolerance) = call.tolerance() {
            let intrinsic = module.intrinsic("llvm.sqrt", &[call.ty()]);
            let root = Builder::before(module.context(), call).call(intrinsic, &[call.operand(0)]);
            root.set_tolerance(tolerance);
            call.replace(root);
        }
    }
}

/// Repeats each tolerance as a flag. When LLVM merges an approximate operation with an exact one, only the flag goes.
pub fn flag_tolerances(module: &Module) {
    let arithmetic = module.functions().flat_map(Value::instructions).filter(|value| value.takes_fast_math());
    arithmetic.filter(|value| value.tolerance().is_some()).for_each(|value| value.add_fast_math(MAY_APPROXIMATE));
}

/// Makes every choice that the source and its options leave open.
pub fn pin(module: &Module, kernel: Value, target: &Target) {
    let arithmetic = || kernel.instructions().filter(|instruction| instruction.takes_fast_math());
    for instruction in arithmetic().collect::<Vec<_>>() {
        let Some(bits) = instruction.ty().scalar().float_bits() else { continue };
        let step = Step::new(module, instruction);
        let callee = instruction.callee();
        let calls = |prefix| callee.is_some_and(|callee| callee.name().starts_with(prefix));
        let approximate = bits == 32 && instruction.fast_math() & MAY_APPROXIMATE != 0;
        let replacement = match instruction.opcode() {
            Some(Opcode::LLVMFAdd | Opcode::LLVMFSub) if has_fma(target, bits) => step.fuse(),
            Some(Opcode::LLVMFDiv) if approximate => Some(step.divide(matches!(target, Target::Nvidia(_)))),
            Some(Opcode::LLVMFDiv) if bits == 64 => step.invert_constant(),
            _ if calls("llvm.fmuladd.") => Some(step.multiply_add(has_fma(target, bits))),
            _ if calls("llvm.sqrt.") && approximate => Some(step.each(|[x]| step.approximate("sqrt", &[x]))),
            _ => None,
        };
        if let Some(replacement) = replacement {
            instruction.replace(replacement);
        }
    }
    arithmetic().for_each(|instruction| instruction.clear_fast_math());
}

/// The rewriting of one instruction.
pub(super) struct Step<'a> {
    pub module: &'a Module<'a>,
    pub builder: Builder<'a>,
    pub instruction: Value,
}

impl<'a> Step<'a> {
    pub fn new(module: &'a Module<'a>, instruction: Value) -> Self {
        Self { module, builder: Builder::before(module.context(), instruction), instruction }
    }

    fn fma(&self, operands: [Value; 3]) -> Value {
        self.builder.call(self.module.intrinsic("llvm.fma", &[self.instruction.ty()]), &operands)
    }

    fn multiply_add(&self, fused: bool) -> Value {
        let [a, b, c] = [0, 1, 2].map(|index| self.instruction.operand(index));
        if fused {
            return self.fma([a, b, c]);
        }
        self.builder.binary(Opcode::LLVMFAdd, self.builder.binary(Opcode::LLVMFMul, a, b), c)
    }

    /// A sum or difference as one with a product that nothing else uses.
    fn fuse(&self) -> Option<Value> {
        let sum = self.instruction;
        let may_fuse = |value: Value| value.fast_math() & MAY_FUSE != 0;
        let is_product =
            |value: Value| value.opcode() == Some(Opcode::LLVMFMul) && may_fuse(value) && value.users().len() == 1;
        let side = (0..2).find(|&side| may_fuse(sum) && is_product(sum.operand(side)))?;
        let product = sum.operand(side);
        let mut operands = [product.operand(0), product.operand(1), sum.operand(1 - side)];
        if sum.opcode() == Some(Opcode::LLVMFSub) {
            let subtracted = if side == 0 { 2 } else { 0 };
            operands[subtracted] = self.builder.negate(operands[subtracted]);
        }
        Some(self.fma(operands))
    }

    /// `has_rsqrt` says that the estimate of an inverse root is better than an approximate root and quotient need be.
    fn divide(&self, has_rsqrt: bool) -> Value {
        let may_invert = self.instruction.fast_math() & MAY_INVERT != 0;
        self.each(|[dividend, divisor]| {
            let one = divisor.ty().float(1.0);
            let is_root =
                divisor.callee().is_some_and(|callee| spir::primitive(callee.name()) == Some("approximate_sqrt"));
            let reciprocal = match as_float(divisor) {
                None if has_rsqrt && is_root => {
                    let estimate = declare_pure(self.module, "estimate_rsqrt", divisor.ty(), &[divisor.ty()]);
                    self.builder.call(estimate, &[divisor.operand(0)])
                }
                Some(_) if dividend.is_constant() => return self.builder.binary(Opcode::LLVMFDiv, dividend, divisor),
                Some(value) if value.recip().is_normal() && (may_invert || is_power_of_two(value)) => {
                    divisor.ty().float(value.recip().into())
                }
                // A reciprocal can leave a loop, or serve several divisions.
                None if may_invert => self.approximate("fdiv", &[one, divisor]),
                _ => return self.approximate("fdiv", &[dividend, divisor]),
            };
            self.builder.binary(Opcode::LLVMFMul, dividend, reciprocal)
        })
    }

    /// A division of doubles by a constant as a product, if it may be one.
    fn invert_constant(&self) -> Option<Value> {
        let applies = self.instruction.fast_math() & MAY_INVERT != 0 && self.instruction.operand(1).is_constant();
        applies.then(|| {
            self.each(|[dividend, divisor]| {
                let is_number = divisor.kind() == ValueKind::LLVMConstantFPValueKind;
                match is_number.then(|| f64::from_bits(divisor.float_bits()).recip()) {
                    Some(reciprocal) if reciprocal.is_normal() => {
                        self.builder.binary(Opcode::LLVMFMul, dividend, divisor.ty().float(reciprocal))
                    }
                    _ => self.builder.binary(Opcode::LLVMFDiv, dividend, divisor),
                }
            })
        })
    }

    fn approximate(&self, operation: &str, operands: &[Value]) -> Value {
        let float = operands[0].ty();
        let function =
            declare_pure(self.module, &format!("approximate_{operation}"), float, &[float; 2][..operands.len()]);
        self.builder.call(function, operands)
    }

    /// Applies a scalar operation to each element of the instruction's operands.
    pub fn each<const N: usize>(&self, scalar: impl Fn([Value; N]) -> Value) -> Value {
        let ty = self.instruction.ty();
        let operands = std::array::from_fn(|index| self.instruction.operand(index as u32));
        if !ty.has_members() {
            return scalar(operands);
        }
        (0..ty.member_count()).fold(ty.poison(), |vector, index| {
            let index = self.module.context().int(32).int(index);
            self.builder.insert(vector, scalar(operands.map(|operand| self.builder.extract(operand, index))), index)
        })
    }
}

fn as_float(value: Value) -> Option<f32> {
    (value.kind() == ValueKind::LLVMConstantFPValueKind).then(|| f32::from_bits(value.float_bits() as u32))
}

fn is_power_of_two(value: f32) -> bool {
    value.to_bits().trailing_zeros() >= f32::MANTISSA_DIGITS - 1
}
