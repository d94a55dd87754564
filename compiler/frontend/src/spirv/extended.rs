//! The extended instruction set `OpenCL.std`, whose instructions are named after OpenCL C's builtins.

use std::rc::Rc;

use spirv::OpenclStd100Op;

use super::arithmetic::rounding;
use super::{Operands, Outcome, Reader, Type, Value, list};

impl Reader<'_> {
    pub(super) fn extended(&mut self, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let (_set, op) = (operands.word()?, operands.named(OpenclStd100Op::from_u32)?);
        let name = format!("{op:?}");
        if name.starts_with("vload") || name.starts_with("vstore") {
            return self.transfer(&name, ty, operands);
        }
        let arguments = self.all(operands)?;
        let signed = !name.starts_with("u_")
            && !matches!(op, OpenclStd100Op::nan | OpenclStd100Op::shuffle | OpenclStd100Op::shuffle2);
        let name = match (op, &arguments[..]) {
            (OpenclStd100Op::printf, _) => {
                return Ok(
                    self.emit(ty, format!("call spir_func i32 (ptr addrspace(2), ...) @printf({})", list(arguments)))
                );
            }
            (OpenclStd100Op::s_upsample, [high, low]) => {
                return self.wrap(ty, "upsample(a, b)", &[(high, true), (low, false)]);
            }
            (OpenclStd100Op::prefetch, _) => return Ok(Value::new(ty, "")),
            (OpenclStd100Op::fclamp, _) => "clamp",
            (OpenclStd100Op::fmax_common, _) => "max",
            (OpenclStd100Op::fmin_common, _) => "min",
            _ => name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(&name),
        };
        self.builtin(ty, name, signed, &arguments)
    }

    /// A load or store. A final `n` in its name stands for the vector's length, and `_r` for a rounding mode.
    fn transfer(&mut self, name: &str, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let loads = name.starts_with("vload");
        let arguments = self.all(operands.split(if loads { 2 } else { 3 })?)?;
        let (name, mode) = match name.strip_suffix("_r") {
            Some(name) => (name, rounding(operands.word()?)?),
            None => (name, ""),
        };
        let name = match (name.strip_suffix('n'), if loads { ty } else { &arguments[0].ty }.count()) {
            (Some(stem), 1) => stem.replace("a_half", "_half"),
            (Some(stem), count) => format!("{stem}{count}"),
            (None, _) => name.into(),
        };
        self.builtin(ty, &(name + mode), true, &arguments)
    }
}
