//! Unrolls straight loops in part, so that the accesses of several iterations can merge or be in flight together.
//!
//! The trip count need not be known: where pure instructions decide whether a loop repeats, they can run ahead.

mod count;

use count::Count;

use crate::{Block, Builder, Effect, EntitySet, Function, If, Inst, Loop, Node, Op, SecondaryMap, Value};

/// Where the iterations go that do not fill an unrolled body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remainder {
    /// In the same loop, which runs either many iterations or one.
    Inside,
    /// In a second loop. The first then has counters of known alignment, and lanes that leave it wait for the rest.
    After,
    /// In bodies of half as many iterations, and half again, before that second loop. Only for loops with a counter.
    Halving,
}

/// Unrolls each loop without inner nodes as often as `times` says, if it can look ahead. Tells whether any changed.
///
/// Lanes with different counts then run different copies, so `times` must refuse such a loop if its lanes meet.
pub fn unroll_loops(
    function: &mut Function,
    remainder: Remainder,
    times: &impl Fn(&Function, &Loop) -> Option<usize>,
) -> bool {
    if super::Optional::Unroll.is_off() {
        return false;
    }
    let mut body = std::mem::take(&mut function.body);
    let changed = visit(function, &mut body, remainder, times);
    function.body = body;
    changed
}

fn visit(
    function: &mut Function,
    block: &mut Block,
    remainder: Remainder,
    times: &impl Fn(&Function, &Loop) -> Option<usize>,
) -> bool {
    let mut changed = false;
    let mut builder = Builder::new(function);
    for mut node in std::mem::take(&mut block.nodes) {
        node.blocks_mut().iter_mut().for_each(|inner| changed |= visit(&mut builder, inner, remainder, times));
        if let Node::Loop(old) = &node
            && old.body.is_straight()
            && let count = (remainder == Remainder::Halving).then(|| Count::of(&builder, old))
            && !matches!(count, Some(None))
            && let Some(times) = times(&builder, old).filter(|&times| times > 1)
            && let Some(counting) = counting(&builder, old)
        {
            builder.position = old.position;
            let unroller = Unroller { old, all: old.body.insts(), counting, count: count.flatten(), times };
            node = match remainder {
                Remainder::Halving => {
                    unroller.in_stages(&mut builder, (1..=times.ilog2()).rev().map(|power| 1 << power))
                }
                _ if trip_count(&builder, old).is_some_and(|count| count.is_multiple_of(times as u64)) => {
                    unroller.with_body(&mut builder, |inner| unroller.iterate(inner, times, &old.parameters))
                }
                Remainder::Inside => unroller.with_body(&mut builder, |inner| unroller.many_or_one(inner)),
                Remainder::After => unroller.in_stages(&mut builder, [times].into_iter()),
            };
            changed = true;
        }
        builder.nodes.push(node);
    }
    block.nodes = builder.nodes;
    changed
}

/// How often a loop runs, if it counts up from one constant to another.
pub fn trip_count(function: &Function, node: &Loop) -> Option<u64> {
    let unless_equal = || function.operands_of(function.complement(node.repeat)?, Op::Eq);
    let unequal = function.operands_of(node.repeat, Op::Ne).or_else(unless_equal);
    let less = || [Op::Slt, Op::Ult].into_iter().find_map(|op| function.operands_of(node.repeat, op));
    let [tested, bound] = unequal.or_else(less)?;
    let split = |value: Value| match function.operands_of(value, Op::Add) {
        Some([base, offset]) => Some((base, i128::from(function.as_signed(offset)?))),
        None => Some((value, 0)),
    };
    let (counter, lead) = split(tested)?;
    let index = node.parameters.iter().position(|&parameter| parameter == counter)?;
    let (_, step) = split(node.body.yields[index]).filter(|&(base, step)| base == counter && step > 0)?;
    let first = i128::from(function.as_signed(node.initial[index])?) + lead;
    let bound = i128::from(function.as_signed(bound)?);
    let never_wraps = (0..=bound).contains(&first) && bound + step < 1 << (function.bits(counter) - 1);
    let stops = unequal.is_none() || (bound - first) % step == 0;
    (never_wraps && stops).then(|| ((bound - first) as u64).div_ceil(step as u64) + 1)
}

/// The instructions that decide whether a straight loop repeats, if they are pure.
fn counting(function: &Function, node: &Loop) -> Option<Vec<Inst>> {
    let mut inside = EntitySet::new();
    inside.extend(node.body.definitions(function));
    let (mut needed, mut work) = (EntitySet::new(), vec![node.repeat]);
    while let Some(value) = work.pop() {
        if needed.insert(value) {
            let index = node.parameters.iter().position(|&parameter| parameter == value);
            work.extend(index.map(|index| node.body.yields[index]));
            let producer = function.producer(value).filter(|_| inside.contains(value));
            work.extend(producer.into_iter().flat_map(|data| &data.operands));
        }
    }
    let mut counting = node.body.insts();
    counting.retain(|&inst| function[inst].results.iter().any(|&result| needed.contains(result)));
    counting.iter().all(|&inst| function[inst].op.effect() == Effect::Pure).then_some(counting)
}

struct Unroller<'a> {
    old: &'a Loop,
    all: Vec<Inst>,
    counting: Vec<Inst>,
    /// If present, it takes the place of running those instructions ahead.
    count: Option<Count>,
    times: usize,
}

/// What an iteration ends with.
struct Ends {
    repeat: Value,
    yields: Vec<Value>,
    exits: Vec<Value>,
}

impl Ends {
    fn list(self) -> Vec<Value> {
        [vec![self.repeat], self.yields, self.exits].concat()
    }
}

impl Unroller<'_> {
    fn ends_from(&self, list: &[Value]) -> Ends {
        let (yields, exits) = list[1..].split_at(self.old.parameters.len());
        Ends { repeat: list[0], yields: yields.into(), exits: exits.into() }
    }

    /// Appends a copy of some of the loop's instructions, with these values for its parameters.
    fn copy(&self, builder: &mut Builder, insts: &[Inst], start: &[Value]) -> Ends {
        let mut names = SecondaryMap::<Value, Option<Value>>::new();
        self.old.parameters.iter().zip(start).for_each(|(&parameter, &value)| names[parameter] = Some(value));
        for &inst in insts {
            let copy = builder.duplicate(inst, |value| names[value].unwrap_or(value));
            builder[inst].results.iter().zip(&builder[copy].results).for_each(|(&old, &new)| names[old] = Some(new));
        }
        let name = |value: &Value| names[*value].unwrap_or(*value);
        let [yields, exits] = [&self.old.body.yields, &self.old.exits].map(|list| list.iter().map(name).collect());
        Ends { repeat: name(&self.old.repeat), yields, exits }
    }

    fn iterate(&self, builder: &mut Builder, times: usize, start: &[Value]) -> Ends {
        let first = self.copy(builder, &self.all, start);
        (1..times).fold(first, |ends, _| self.copy(builder, &self.all, &ends.yields))
    }

    /// Whether enough iterations for an unrolled body are left, given that one is.
    fn has_enough(&self, builder: &mut Builder, start: &[Value]) -> Value {
        let (mut values, mut enough) = (start.to_vec(), builder.boolean(true));
        for _ in 1..self.times {
            let ends = self.copy(builder, &self.counting, &values);
            (values, enough) = (ends.yields, builder.pure(Op::And, &[enough, ends.repeat]));
        }
        enough
    }

    fn with_body(&self, builder: &mut Builder, body: impl FnOnce(&mut Builder) -> Ends) -> Node {
        let mut inner = builder.nested();
        let Ends { repeat, yields, exits } = body(&mut inner);
        Node::Loop(Box::new(Loop { body: Block { nodes: inner.nodes, yields }, repeat, exits, ..self.old.clone() }))
    }

    fn many_or_one(&self, builder: &mut Builder) -> Ends {
        let enough = self.has_enough(builder, &self.old.parameters);
        let arms =
            [self.times, 1].map(|times| builder.block(|inner| self.iterate(inner, times, &self.old.parameters).list()));
        self.ends_from(&builder.branch(enough, arms))
    }

    /// Runs an unrolled body if it is due, and gives the state after it. Only the longest can be due again.
    fn stage(&self, builder: &mut Builder, times: usize, before: Ends) -> Ends {
        let (may_run, enough) = match &self.count {
            Some(count) => {
                let is_sound = count.is_sound(builder, times);
                (builder.pure(Op::And, &[before.repeat, is_sound]), count.has_left(builder, times, &before.yields))
            }
            None => (before.repeat, self.has_enough(builder, &before.yields)),
        };
        let is_due = builder.pure(Op::And, &[may_run, enough]);
        let arm = builder.block(|outer| {
            if times < self.times {
                return self.iterate(outer, times, &before.yields).list();
            }
            let parameters = outer.merges_like(&self.old.parameters);
            let mut inner = outer.nested();
            let ends = self.iterate(&mut inner, times, &parameters);
            let repeat = match &self.count {
                Some(count) => count.has_left(&mut inner, times, &ends.yields),
                None => {
                    let enough = self.has_enough(&mut inner, &ends.yields);
                    inner.pure(Op::And, &[ends.repeat, enough])
                }
            };
            let body = Block { nodes: inner.nodes, yields: ends.yields.clone() };
            outer.repetition(parameters, before.yields.clone(), body, repeat, ends.list())
        });
        self.ends_from(&builder.branch(is_due, [arm, Block { nodes: Vec::new(), yields: before.list() }]))
    }

    /// A stage for each of these numbers of iterations, and then the loop as it was for the rest.
    fn in_stages(&self, builder: &mut Builder, stages: impl Iterator<Item = usize>) -> Node {
        let old = self.old;
        let types: Vec<_> = old.exits.iter().map(|&exit| builder.ty(exit)).collect();
        let exits = types.into_iter().map(|ty| builder.undefined(ty)).collect();
        let start = Ends { repeat: builder.boolean(true), yields: old.initial.clone(), exits };
        let left = stages.fold(start, |before, times| self.stage(builder, times, before));
        let rest = builder.block(|outer| {
            let parameters = outer.merges_like(&old.parameters);
            let mut inner = outer.nested();
            let Ends { repeat, yields, exits } = self.copy(&mut inner, &self.all, &parameters);
            let body = Block { nodes: inner.nodes, yields };
            outer.repetition(parameters, left.yields, body, repeat, exits)
        });
        let arms = [rest, Block { nodes: Vec::new(), yields: left.exits }];
        Node::If(Box::new(If { condition: left.repeat, arms, results: old.results.clone(), position: old.position }))
    }
}
