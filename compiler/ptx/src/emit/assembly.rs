//! Inline PTX.

use cruller_export::Val;
use cruller_ir::{Function, InstData, Leaf, Op, Value};

use super::Emitter;
use crate::Error;

/// The constraints and the text of an [`Op::Assembly`].
fn source<'f>(function: &'f Function, data: &InstData) -> (Vec<String>, &'f [u8]) {
    let Some(Leaf::Slot(slot)) = function.as_leaf(data.operands[0]) else { panic!("assembly has no text") };
    let mut parts = function.slots[slot].bytes.splitn(2, |&byte| byte == 0);
    let constraints = String::from_utf8_lossy(parts.next().unwrap_or_default());
    // The front end adds an `r` to the other letters of outputs, to get them past clang.
    let original =
        |one: &str| one.strip_suffix('r').filter(|rest| rest.ends_with(char::is_alphabetic)).unwrap_or(one).into();
    (constraints.split_terminator(',').map(original).collect(), parts.next().unwrap_or_default())
}

/// Clang compiles for SPIR, which takes any constraint, and LLVM's back end ends the process on a wrong one.
pub fn check_constraints(function: &Function) -> Result<(), Error> {
    for data in function.body.insts().into_iter().map(|inst| &function[inst]).filter(|data| data.op == Op::Assembly) {
        let (mut constraints, _) = source(function, data);
        constraints.retain(|one| !one.starts_with('~'));
        let values: Vec<Value> = data.results.iter().chain(&data.operands[1..]).copied().collect();
        let suits = |constraint: &str, value: Value| match constraint.trim_start_matches(['=', '&']) {
            "b" => function.bits(value) == 1,
            "c" | "h" => [8, 16].contains(&function.bits(value)),
            "r" | "f" => (8..=32).contains(&function.bits(value)),
            "l" | "d" => function.bits(value) >= 8,
            "n" | "i" => function.as_constant(value).is_some(),
            tied => tied.parse().is_ok_and(|index: usize| index < data.results.len()),
        };
        let is_wrong =
            |&index: &usize| !constraints.get(index).zip(values.get(index)).is_some_and(|(a, &b)| suits(a, b));
        if let Some(index) = (0..values.len().max(constraints.len())).find(is_wrong) {
            return Err(Error::Constraint(constraints.get(index).cloned().unwrap_or_default()));
        }
    }
    Ok(())
}

impl Emitter<'_> {
    pub(super) fn assembly(&self, data: &InstData) -> Vec<Val> {
        let (constraints, text) = source(self.function, data);
        let results: Vec<_> = data.results.iter().map(|&result| self.ty(self.function.ty(result))).collect();
        self.writer.assembly(text, constraints.join(",").as_bytes(), &self.all(&data.operands[1..]), &results)
    }
}
