//! Comparisons, and truth values in flags.
//!
//! There are too few flags to keep values in. So a truth value is kept as a mask, and a user that needs a flag compares
//! again, unless one of the last few flags has it. Conjunctions and disjunctions are comparisons under a predicate.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;
use cruller_intel_isa::{Condition, Opcode, Type};
use cruller_ir::{InstData, Op, Value};

use super::Selector;
use super::sources::Reading;
use crate::machine::{Flag, Inst, Operand, Storage};

/// The most comparisons that are repeated to make one flag.
const MAX_CHAIN: u32 = 8;

/// A flag, and the value that it has where something holds.
#[derive(Clone, Copy)]
pub(super) struct Test {
    flag: Flag,
    holds: bool,
}

impl Test {
    /// The test for the opposite.
    pub fn inverse(self) -> Self {
        Self { holds: !self.holds, ..self }
    }

    /// Makes an instruction depend on the test.
    pub fn guard(self, inst: &mut Inst) {
        (inst.flag, inst.predicate) = (Some(self.flag), Some(self.holds));
    }
}

/// The virtual flags.
#[derive(Default)]
pub(super) struct Flags {
    count: usize,
    /// The latest tests: of which value, and whether for the thread as a whole. With one more flag for passing use,
    /// they are never more than the hardware has.
    recent: VecDeque<(Value, bool, Test)>,
}

impl Flags {
    /// A flag that nothing has used.
    pub fn fresh(&mut self) -> Flag {
        self.count += 1;
        Flag::new(self.count - 1)
    }

    /// Ends the lives of the recent flags, as at the end of a block.
    pub fn forget(&mut self) {
        self.recent.clear();
    }
}

/// What one instruction can test.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    condition: Condition,
    kind: Kind,
    operands: [Value; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Integers(Reading),
    Floats,
    /// The `and` of the operands, against zero.
    Bits,
}

impl Comparison {
    /// Tests the mask of a truth value.
    fn of_mask(value: Value, truth: bool) -> Self {
        Self { condition: if truth { Condition::Ne } else { Condition::Eq }, kind: Kind::Bits, operands: [value; 2] }
    }

    /// The comparison for the opposite. With NaNs about, an order has none.
    fn inverse(self) -> Option<Self> {
        let condition = match self.condition {
            Condition::Eq => Condition::Ne,
            Condition::Ne => Condition::Eq,
            _ if self.kind == Kind::Floats => return None,
            Condition::Lt => Condition::Ge,
            _ => Condition::Gt,
        };
        Some(Self { condition, ..self })
    }
}

/// The condition that holds with the operands exchanged.
fn mirrored(condition: Condition) -> Condition {
    match condition {
        Condition::Lt => Condition::Gt,
        Condition::Le => Condition::Ge,
        Condition::Gt => Condition::Lt,
        Condition::Ge => Condition::Le,
        symmetric => symmetric,
    }
}

impl Selector<'_> {
    /// The comparison that computes a value, if one does.
    pub(super) fn comparison(&self, value: Value) -> Option<Comparison> {
        let data = self.function.producer(value)?;
        let (signed, unsigned) = (Kind::Integers(Reading::Signed), Kind::Integers(Reading::Unsigned));
        let (condition, kind) = match data.op {
            Op::Eq => (Condition::Eq, signed),
            Op::Ne => (Condition::Ne, signed),
            Op::Slt => (Condition::Lt, signed),
            Op::Sle => (Condition::Le, signed),
            Op::Ult => (Condition::Lt, unsigned),
            Op::Ule => (Condition::Le, unsigned),
            Op::Feq => (Condition::Eq, Kind::Floats),
            Op::Flt => (Condition::Lt, Kind::Floats),
            Op::Fle => (Condition::Le, Kind::Floats),
            _ => return None,
        };
        Some(Comparison { condition, kind, operands: [data.operands[0], data.operands[1]] })
    }

    /// The cheapest comparison that puts a truth value in a flag.
    fn flag_comparison(&self, value: Value) -> Comparison {
        let Some(comparison) = self.comparison(value) else { return Comparison::of_mask(value, true) };
        let Comparison { condition, operands: [a, b], .. } = comparison;
        let is_equality = matches!(condition, Condition::Eq | Condition::Ne);
        match self.function.operands_of(a, Op::And) {
            Some(operands) if is_equality && self.function.as_constant(b) == Some(0) && self.uses[a] == 1 => {
                Comparison { condition, kind: Kind::Bits, operands }
            }
            _ => comparison,
        }
    }

    fn compare(&mut self, comparison: Comparison, destination: Storage, flag: Flag) -> &mut Inst {
        let Comparison { mut condition, kind, operands } = comparison;
        self.note_operands(&operands);
        let [mut a, mut b] = operands.map(|value| match kind {
            Kind::Integers(reading) => self.integer(value, reading),
            Kind::Floats => self.float(value),
            Kind::Bits => self.raw(value),
        });
        if a.as_immediate().is_some() {
            (a, b, condition) = (b, a, mirrored(condition));
        }
        let ty = if kind == Kind::Floats { a.ty } else { Type::D };
        let destination = Operand::new(destination, ty, self.channels.stride());
        let inst = self.emit(if kind == Kind::Bits { Opcode::And } else { Opcode::Cmp }, destination, &[a, b]);
        (inst.condition, inst.flag) = (Some(condition), Some(flag));
        inst
    }

    /// The result of a comparison as all ones or zeros.
    pub(super) fn mask(&mut self, comparison: Comparison) -> Operand {
        let (mask, flag) = (self.temporary(Type::D), self.flags.fresh());
        if self.function.bits(comparison.operands[0]) == 32 {
            self.compare(comparison, mask.storage, flag);
        } else {
            // `cmp` would write a mask as wide as its sources.
            self.compare(comparison, Storage::Null, flag);
            let sources = [u32::MAX, 0].map(|bits| Operand::immediate(bits).view(Type::D));
            Test { flag, holds: true }.guard(self.emit(Opcode::Sel, mask, &sources));
        }
        mask
    }

    /// What a truth value is the complement of, or itself; and whether it is itself.
    fn positive(&self, value: Value) -> (Value, bool) {
        self.function.complement(value).map_or((value, true), |inner| (inner, false))
    }

    /// Puts a truth value in a flag, for each lane or, if `uniform`, in the first bit for the thread.
    pub(super) fn test(&mut self, value: Value, uniform: bool) -> Test {
        let (value, holds) = self.positive(value);
        let known = self.flags.recent.iter().find(|recent| (recent.0, recent.1) == (value, uniform));
        let test = known.map(|recent| recent.2).unwrap_or_else(|| {
            if self.flags.recent.len() + 1 >= self.out.program.flag_count() {
                self.flags.recent.pop_front();
            }
            let test = self.chain(value, uniform, MAX_CHAIN);
            self.flags.recent.push_back((value, uniform, test));
            test
        });
        if holds { test } else { test.inverse() }
    }

    /// Makes a new flag from at most `budget` comparisons.
    fn chain(&mut self, value: Value, uniform: bool, budget: u32) -> Test {
        if let (inner, false) = self.positive(value) {
            return self.chain(inner, uniform, budget).inverse();
        }
        // What is uniform has been worked out once for the thread, perhaps outside a loop.
        let is_cheap =
            budget > 1 && (self.uses[value] == 1 || budget == MAX_CHAIN) && self.is_uniform(value) == uniform;
        // Two scalar comparisons of vectors might each look at another lane.
        let can_split = |data: &&InstData| {
            matches!(data.op, Op::And | Op::Or) && (!uniform || data.operands.iter().all(|&it| self.is_uniform(it)))
        };
        let Some(data) = self.function.producer(value).filter(|data| is_cheap && can_split(data)) else {
            let (comparison, flag) = (self.flag_comparison(value), self.flags.fresh());
            self.across(uniform, |this| _ = this.compare(comparison, Storage::Null, flag));
            return Test { flag, holds: true };
        };
        // The second operand must be one comparison, of the sense that the first gives the flag.
        let ease = |value: Value| self.comparison(self.positive(value).0).map(|it| it.inverse().is_some());
        let (a, b) = (data.operands[0], data.operands[1]);
        let (first, second) = if ease(a) > ease(b) { (b, a) } else { (a, b) };
        let test = self.chain(first, uniform, budget - 1);
        let (second, is_positive) = self.positive(second);
        let comparison = match self.flag_comparison(second) {
            comparison if is_positive == test.holds => comparison,
            comparison => comparison.inverse().unwrap_or(Comparison::of_mask(second, false)),
        };
        let undecided = if data.op == Op::And { test } else { test.inverse() };
        self.across(uniform, |this| undecided.guard(this.compare(comparison, Storage::Null, test.flag)));
        test
    }

    /// Selects a `select`. Lowering splits those of 64-bit integers and pointers, but simplifying an `if` makes more.
    pub(super) fn choice(&mut self, data: &InstData) {
        let (result, uniform) = (data.results[0], self.is_uniform(data.results[0]));
        let test = self.test(data.operands[0], uniform);
        self.across(uniform, |this| {
            let (arms, ty) = ([1, 2].map(|index| this.parts(data.operands[index])), this.slot_type(result));
            let mut chosen = [Operand::ZERO; 2];
            for (index, part) in chosen.iter_mut().enumerate().take(this.part_count(result)) {
                let [a, b] = arms.map(|parts| parts[index].view(ty));
                let (test, sources) =
                    if a.as_immediate().is_some() { (test.inverse(), [b, a]) } else { (test, [a, b]) };
                *part = this.alu(Opcode::Sel, ty, &sources);
                test.guard(this.last());
            }
            this.define_parts(result, chosen);
        });
    }
}
