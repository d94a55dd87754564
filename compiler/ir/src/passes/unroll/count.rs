//! Loops with a counter, where one comparison tells whether some number of iterations is left.

use crate::{Builder, Function, Loop, Op, Value};

/// The largest step for which the looking ahead cannot overflow.
const MAX_STEP: u64 = 1 << 24;

/// A loop that goes on while `counter + step`, compared with `bound`, passes a test.
pub struct Count {
    /// The index of the parameter.
    counter: usize,
    step: Value,
    bound: Value,
    /// The test, and the strict order of the same signedness.
    test: Op,
    order: Op,
}

impl Count {
    /// That of a loop, if it has one.
    pub fn of(function: &Function, node: &Loop) -> Option<Self> {
        let is_inside = |value: &Value| {
            node.parameters.contains(value)
                || node.body.nodes.iter().any(|inner| inner.results(function).contains(value))
        };
        let inverse = function.complement(node.repeat);
        let (is_inverted, data) = (inverse.is_some(), function.producer(inverse.unwrap_or(node.repeat))?);
        let &[first, second] = &data.operands[..] else { return None };
        let (test, tested, bound) = match (data.op, is_inverted) {
            (Op::Slt | Op::Sle | Op::Ult | Op::Ule | Op::Ne, false) => (data.op, first, second),
            (Op::Eq, true) => (Op::Ne, first, second),
            (Op::Slt, true) => (Op::Sle, second, first),
            (Op::Ult, true) => (Op::Ule, second, first),
            _ => return None,
        };
        // A test of the counter before its step is a stricter one of the counter after it.
        let is_next = |(&parameter, &next): (&Value, &Value)| tested == next || tested == parameter;
        let counter = node.parameters.iter().zip(&node.body.yields).position(is_next)?;
        let addends = function.operands_of::<2>(node.body.yields[counter], Op::Add)?;
        let step = addends[1 - addends.iter().position(|&addend| addend == node.parameters[counter])?];
        let is_sound = !is_inside(&step)
            && !is_inside(&bound)
            && function.bits(step) >= 32
            && function.as_constant(step).is_none_or(|step| step < MAX_STEP);
        let order = if matches!(test, Op::Slt | Op::Sle) { Op::Slt } else { Op::Ult };
        is_sound.then_some(Self { counter, step, bound, test: if test == Op::Ne { order } else { test }, order })
    }

    /// Whether [`Self::has_left`] can be trusted for so many iterations.
    pub fn is_sound(&self, builder: &mut Builder, times: usize) -> Value {
        let (small_step, limit) = (builder.with_constant(Op::Ult, self.step, MAX_STEP), self.limit(builder, times));
        let does_not_wrap = builder.pure(self.order, &[limit, self.bound]);
        builder.pure(Op::And, &[small_step, does_not_wrap])
    }

    /// Whether so many iterations are due, from these values of the parameters.
    pub fn has_left(&self, builder: &mut Builder, times: usize, start: &[Value]) -> Value {
        let limit = self.limit(builder, times);
        builder.pure(self.test, &[start[self.counter], limit])
    }

    fn limit(&self, builder: &mut Builder, times: usize) -> Value {
        let ahead = builder.with_constant(Op::Mul, self.step, times as u64 - 1);
        builder.pure(Op::Sub, &[self.bound, ahead])
    }
}
