//! Unrolls small counted loops, so that the loads of several iterations merge, or are under way together.
//!
//! A loop becomes a series of loops that do 2ⁿ, 2ⁿ⁻¹ and so on down to 1 of its iterations at a time. Each runs while
//! that many are sure to be left, so no iteration needs a test of its own, and few remain for the last.

use cruller_ir::shapes::{Scope, Shapes, Tile};
use cruller_ir::{Block, Builder, Effect, Function, Loop, Node, Op, SecondaryMap, Value, passes};
use cruller_program::Facts;
use rustc_hash::FxHashMap;

/// The most instructions of an unrolled body.
const BUDGET: usize = 320;

/// The most instructions that unrolling may add to a kernel.
const GROWTH: usize = 4000;

/// The most iterations at a time: of a loop that reads memory in step, and of any other.
const MAX_TIMES: usize = 16;
const MAX_OTHER_TIMES: usize = 4;

/// The largest step for which the looking ahead cannot overflow.
const MAX_STEP: u64 = 1 << 24;

/// A loop that goes on while `counter + step`, compared with `bound`, passes a test.
struct Count {
    /// The index of the parameter.
    counter: usize,
    step: Value,
    bound: Value,
    /// The test, and the strict order of the same signedness.
    test: Op,
    order: Op,
}

/// Unrolls the innermost loops that have no branches.
pub fn unroll(function: &mut Function, facts: &Facts) {
    let mut has_loop = false;
    function.body.for_each_node(&mut |node| has_loop |= matches!(node, Node::Loop(_)));
    if has_loop && !passes::Optional::Unroll.is_off() {
        let (shapes, mut body) = (Shapes::new(function, facts, Tile::ITEM), std::mem::take(&mut function.body));
        let mut unroller = Unroller { shapes, room: GROWTH, names: Default::default() };
        unroller.block(function, &mut body);
        passes::rename(function, &mut body, &|value| unroller.names[value].unwrap_or(value));
        function.body = body;
        passes::simplify(function);
    }
}

struct Unroller {
    shapes: Shapes,
    room: usize,
    /// What stands for the results of the loops that are gone.
    names: SecondaryMap<Value, Option<Value>>,
}

impl Unroller {
    fn block(&mut self, function: &mut Function, block: &mut Block) {
        let mut builder = Builder::new(function);
        for mut node in std::mem::take(&mut block.nodes) {
            node.blocks_mut().iter_mut().for_each(|inner| self.block(&mut builder, inner));
            if let Node::Loop(node) = &node
                && let Some((times, count)) = self.times(&builder, node).zip(count(&builder, node))
            {
                self.room = self.room.saturating_sub(2 * times * node.body.nodes.len());
                builder.position = node.position;
                let results = series(&mut builder, node, &count, times);
                node.results.iter().zip(results).for_each(|(&old, new)| self.names[old] = Some(new));
            } else {
                builder.nodes.push(node);
            }
        }
        block.nodes = builder.nodes;
    }

    /// How many iterations to do at a time, if more than one.
    fn times(&self, function: &Function, node: &Loop) -> Option<usize> {
        let has = |effect: Effect| node.body.any_inst(function, &|data| data.op.effect() == effect);
        if has(Effect::Sync) || !node.body.nodes.iter().all(|node| matches!(node, Node::Inst(_))) {
            return None;
        }
        let (size, is_in_step) = (node.body.nodes.len(), self.shapes[node.repeat].scope <= Scope::SubGroup);
        let (budget, most) = match has(Effect::Read) {
            true => (BUDGET, if is_in_step && !has(Effect::Write) { MAX_TIMES } else { MAX_OTHER_TIMES }),
            // Only the branch is saved.
            false => (BUDGET / 4, MAX_OTHER_TIMES),
        };
        let times = (budget.min(self.room / 2) / size.max(1)).min(most);
        (times > 1).then(|| 1 << times.ilog2())
    }
}

fn count(function: &Function, node: &Loop) -> Option<Count> {
    let is_inside = |value: &Value| {
        node.parameters.contains(value) || node.body.nodes.iter().any(|inner| inner.results(function).contains(value))
    };
    let data = function.producer(node.repeat)?;
    let (is_inverted, data) = match data.op {
        Op::Xor if function.as_constant(data.operands[1]).is_some() => (true, function.producer(data.operands[0])?),
        _ => (false, data),
    };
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
    is_sound.then_some(Count { counter, step, bound, test: if test == Op::Ne { order } else { test }, order })
}

/// Builds the series of loops, and gives what stands for the results of the old one.
///
/// The state between them is whether to go on, then the parameters, then the exits.
fn series(builder: &mut Builder, node: &Loop, count: &Count, most: usize) -> Vec<Value> {
    let mut state = vec![builder.boolean(true)];
    state.extend(&node.initial);
    for &result in &node.results {
        let ty = builder.ty(result);
        state.push(builder.undefined(ty));
    }
    let small_step = builder.with_constant(Op::Ult, count.step, MAX_STEP);
    for times in (0..=most.ilog2()).rev().map(|power| 1 << power) {
        let (mut condition, mut limit) = (state[0], None);
        if times > 1 {
            let ahead = builder.with_constant(Op::Mul, count.step, times as u64 - 1);
            let lowered = *limit.insert(builder.pure(Op::Sub, &[count.bound, ahead]));
            let does_not_wrap = builder.pure(count.order, &[lowered, count.bound]);
            let is_sound = builder.pure(Op::And, &[small_step, does_not_wrap]);
            let has_enough = builder.pure(count.test, &[state[1 + count.counter], lowered]);
            let may_run = builder.pure(Op::And, &[condition, is_sound]);
            condition = builder.pure(Op::And, &[may_run, has_enough]);
        }
        state =
            stage(builder, node, count, Stage { times, limit, repeats: times == most || times == 1 }, condition, state);
    }
    state.split_off(1 + node.parameters.len())
}

struct Stage {
    times: usize,
    /// What the counter must pass the test against for all those iterations to be due.
    limit: Option<Value>,
    /// It may be due more than once.
    repeats: bool,
}

/// Builds one loop of the series under its condition, and gives the state after it.
fn stage(
    builder: &mut Builder,
    node: &Loop,
    count: &Count,
    stage: Stage,
    condition: Value,
    state: Vec<Value>,
) -> Vec<Value> {
    let carried = 1..=node.parameters.len();
    let initial = state[carried.clone()].to_vec();
    let parameters = if stage.repeats { builder.merges_like(&initial) } else { initial.clone() };
    let mut inner = builder.nested();
    let mut ends = iteration(&mut inner, node, &parameters);
    for _ in 1..stage.times {
        ends = iteration(&mut inner, node, &ends[carried.clone()]);
    }
    let repeat = stage.limit.map_or(ends[0], |limit| inner.pure(count.test, &[ends[1 + count.counter], limit]));
    let mut arm = Block { nodes: inner.nodes, yields: ends };
    if stage.repeats {
        let body = Block { nodes: arm.nodes, yields: arm.yields[carried].to_vec() };
        arm = builder.block(|inner| inner.repetition(parameters, initial, body, repeat, arm.yields));
    }
    builder.branch(condition, [arm, Block { nodes: Vec::new(), yields: state }])
}

/// Appends a copy of the body with these values for its parameters, and gives the state after it.
fn iteration(builder: &mut Builder, node: &Loop, arguments: &[Value]) -> Vec<Value> {
    let mut names: FxHashMap<Value, Value> = node.parameters.iter().copied().zip(arguments.iter().copied()).collect();
    for inst in node.body.insts() {
        let copy = builder.duplicate(inst, |value| *names.get(&value).unwrap_or(&value));
        names.extend(builder[inst].results.iter().copied().zip(builder[copy].results.iter().copied()));
    }
    let ends = [&node.repeat].into_iter().chain(&node.body.yields).chain(&node.exits);
    ends.map(|value| *names.get(value).unwrap_or(value)).collect()
}
