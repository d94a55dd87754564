//! Splits the interior of the range from its borders.
//!
//! Bounds tests, clamps and the divisions that take a flat index apart are monotonic in the ids. In most tiles each has
//! one outcome throughout, and then the code is simpler: masks go, and gathers become loads that rows can share. This
//! pass gives that code, and a test of a tile's corners that tells when it is right. Which outcomes are usual is found
//! by evaluating the tests on a sample of the range.

use cruller_ir::shapes::Shapes;
use cruller_ir::{
    Block, Builder, Definition, Dim, Effect, EntitySet, Function, Inst, Leaf, Node, Op, SecondaryMap, System, Type,
    Value, eval, passes, truncate,
};
use cruller_program::cpu::Unit;

use crate::plan::{Plan, Tiling};

/// One bit for each sampled tile.
type Samples = u128;

/// The least share of tiles in which one assumption, and all together, must hold.
const EACH: f64 = 0.8;
const TOGETHER: f64 = 0.6;

/// An assumption may uncover more, as in a clamp of a remainder.
const ROUNDS: usize = 6;

/// The most operations that an id may go through. A hash of an id has no interior.
const DEPTH: u32 = 24;

/// A kernel for the tiles that pass a test.
pub struct Interior {
    pub function: Function,
    /// Pure instructions, and their verdict. A tile's first item runs them.
    pub test: (Function, Value),
    /// The share of tiles that fail.
    pub border: f64,
}

/// The kernel under what holds in most tiles, if anything does. Addresses must be narrow, and are so in the result.
pub fn interior(function: &Function, plan: &Plan, tiling: Tiling) -> Option<Interior> {
    if cruller_ir::passes::Optional::Interior.is_off() {
        return None;
    }
    let (mut function, facts) = (function.clone(), plan.facts_for(tiling));
    let mut pass = Pass {
        origins: origins(plan, tiling)?,
        passing: Samples::MAX,
        tests: Vec::new(),
        sampled: SecondaryMap::new(),
    };
    for _ in 0..ROUNDS {
        let (shapes, before) = (Shapes::new(&function, &facts, plan.tile(tiling)), pass.tests.len());
        let original = function.clone();
        passes::rewrite(&mut function, |builder, inst| {
            // Shapes know nothing of the values that this round has put in.
            let is_fresh = builder[inst].operands != original[inst].operands;
            (!is_fresh).then(|| pass.assume(builder, &shapes, inst))?.map(|value| [value].as_slice().into())
        });
        if pass.tests.len() == before {
            break;
        }
        passes::simplify(&mut function);
    }
    let test = pass.test(&function)?;
    passes::narrow_addresses(&mut function, &facts);
    Some(Interior { function, test, border: 1.0 - share(pass.passing) })
}

fn share(samples: Samples) -> f64 {
    f64::from(samples.count_ones()) / f64::from(Samples::BITS)
}

/// The ids of a tile's first item.
struct Origin {
    global: [u64; 3],
    local: [u64; 3],
    group: [u64; 3],
}

/// Tiles spread over the range.
fn origins(plan: &Plan, tiling: Tiling) -> Option<Vec<Origin>> {
    /// Multiples of these irrational numbers fill a cube evenly.
    const STEPS: [f64; 3] = [0.819_172_513, 0.671_043_607, 0.549_700_478];
    let (range, tile) =
        (plan.facts.global_size.filter(|_| plan.facts.zero_offset && !plan.is_flat)?, plan.tile(tiling).extent);
    let size = if plan.unit == Unit::Tiles { tile } else { plan.facts.local_size? }.map(u64::from);
    let origin = |sample: u32| {
        let point: [u64; 3] =
            std::array::from_fn(|d| ((f64::from(sample) * STEPS[d]).fract() * range[d] as f64) as u64);
        let local = std::array::from_fn(|d| point[d] % size[d] / u64::from(tile[d]) * u64::from(tile[d]));
        let group = std::array::from_fn(|d| point[d] / size[d]);
        Origin { global: std::array::from_fn(|d| group[d] * size[d] + local[d]), local, group }
    };
    Some((1..=Samples::BITS).map(origin).collect())
}

/// A value that changes linearly across a tile, by its least and greatest value there unless it wraps.
#[derive(Clone, Copy)]
struct Span {
    low: Value,
    high: Value,
    /// How far each item is above the least.
    above: Value,
}

struct Pass {
    origins: Vec<Origin>,
    /// The samples that pass all tests so far.
    passing: Samples,
    tests: Vec<Value>,
    /// Each value at each origin. It is empty for one that depends on more than ids.
    sampled: SecondaryMap<Value, Option<Vec<u64>>>,
}

impl Pass {
    fn sample(&mut self, function: &Function, value: Value, depth: u32) -> Option<Vec<u64>> {
        if self.sampled[value].is_none() {
            self.sampled[value] = Some(self.evaluate(function, value, depth).unwrap_or_default());
        }
        self.sampled[value].clone().filter(|samples| !samples.is_empty())
    }

    fn evaluate(&mut self, function: &Function, value: Value, depth: u32) -> Option<Vec<u64>> {
        let bits = function.bits(value);
        let leaf = |origin: &Origin| match function.as_leaf(value)? {
            Leaf::Constant(constant) => Some(constant),
            Leaf::System(System::GlobalId(dim)) => Some(truncate(origin.global[dim.index()], bits)),
            Leaf::System(System::LocalId(dim)) => Some(truncate(origin.local[dim.index()], bits)),
            Leaf::System(System::GroupId(dim)) => Some(truncate(origin.group[dim.index()], bits)),
            _ => None,
        };
        let Some(data) = function.producer(value) else { return self.origins.iter().map(leaf).collect() };
        let depth =
            depth.checked_sub(1).filter(|_| data.op.effect() == Effect::Pure && !function.ty(value).is_float())?;
        let operands =
            data.operands.iter().map(|&operand| self.sample(function, operand, depth)).collect::<Option<Vec<_>>>()?;
        let at = |index: usize| operands.iter().map(|samples| samples[index]).collect::<smallvec::SmallVec<u64, 3>>();
        (0..self.origins.len())
            .map(|index| eval::pure(data.op, &at(index), function.bits(data.operands[0]), bits))
            .collect()
    }

    /// Takes a test on, if most tiles pass it.
    fn accept(&mut self, function: &Function, test: Value) -> bool {
        let passes = self
            .sample(function, test, 2 * DEPTH)
            .unwrap_or_default()
            .iter()
            .fold(0, |bits, &pass| bits << 1 | Samples::from(pass));
        let is_usual = share(passes) >= EACH && share(passes & self.passing) >= TOGETHER;
        if is_usual {
            self.passing &= passes;
            self.tests.push(test);
        }
        is_usual
    }

    /// A simpler value for an instruction's result in most tiles.
    fn assume(&mut self, builder: &mut Builder, shapes: &Shapes, inst: Inst) -> Option<Value> {
        use Op::*;
        if matches!(builder[inst].op, Sext | Zext) {
            return self.extension(builder, shapes, inst);
        }
        let (op, &[a, b]) = (builder[inst].op, &builder[inst].operands[..]) else { return None };
        let is_first = shapes[b].is_uniform();
        let (varying, bound) = if is_first { (a, b) } else { (b, a) };
        let is_known = shapes[*builder[inst].results.first()?].free.is_empty();
        let is_divided =
            matches!(op, Sdiv | Udiv | Srem | Urem | Lshr | Ashr | And) && is_first && builder.ty(a).is_int();
        let order = match op {
            Slt | Sle | Smin | Smax | Sdiv | Srem | Ashr => Sle,
            Ult | Ule | Umin | Umax | UsubSat | Udiv | Urem | Lshr | And | Eq | Ne => Ule,
            _ => return None,
        };
        if is_known
            || !shapes[bound].is_uniform()
            || self.sample(builder, varying, DEPTH).and(self.sample(builder, bound, DEPTH)).is_none()
        {
            return None;
        }
        let span = span(builder, shapes, varying)?;
        let is_ordered = builder.pure(order, &[span.low, span.high]);
        if is_divided {
            return self.quotient(builder, op, [a, b], span, is_ordered);
        }
        // Whether a comparison of the operands has one outcome in most tiles.
        let mut outcome = |builder: &mut Builder, compare: Op| {
            let ends = [span.low, span.high]
                .map(|end| builder.pure(compare, &if is_first { [end, bound] } else { [bound, end] }));
            [true, false].into_iter().find(|&truth| {
                let ends = ends.map(|end| if truth { end } else { builder.not(end) });
                let test = ends.into_iter().fold(is_ordered, |all, end| builder.pure(And, &[all, end]));
                self.accept(builder, test)
            })
        };
        match op {
            Slt | Sle | Ult | Ule => outcome(builder, op).map(|truth| builder.boolean(truth)),
            Smin | Umin => outcome(builder, order).map(|truth| if truth { a } else { b }),
            Smax | Umax => outcome(builder, order).map(|truth| if truth { b } else { a }),
            UsubSat => outcome(builder, Ult).map(|truth| builder.pure(Sub, &[a, if truth { a } else { b }])),
            Eq | Ne => {
                let distances = [span.high, bound].map(|value| builder.pure(Sub, &[value, span.low]));
                let is_outside = builder.pure(Ult, &distances);
                self.accept(builder, is_outside).then(|| builder.boolean(op == Ne))
            }
            _ => None,
        }
    }

    /// An extension of a value that does not wrap within the tile.
    fn extension(&mut self, builder: &mut Builder, shapes: &Shapes, inst: Inst) -> Option<Value> {
        let (value, result, signed) =
            (builder[inst].operands[0], builder[inst].results[0], builder[inst].op == Op::Sext);
        self.sample(builder, value, DEPTH).filter(|_| !shapes[result].free.is_empty())?;
        let (span, ty) = (span(builder, shapes, value)?, builder.ty(result));
        let is_ordered = builder.pure(if signed { Op::Sle } else { Op::Ule }, &[span.low, span.high]);
        let start = builder.resize(span.low, ty, signed);
        self.accept(builder, is_ordered)
            .then(|| builder.resize(span.above, ty, false))
            .map(|above| builder.pure(Op::Add, &[start, above]))
    }

    /// A division, or a shift or mask that stands for one, where the whole tile has one quotient.
    fn quotient(
        &mut self,
        builder: &mut Builder,
        op: Op,
        [a, b]: [Value; 2],
        span: Span,
        is_ordered: Value,
    ) -> Option<Value> {
        let constant = builder.as_signed(b)?;
        let is_low_mask = op == Op::And && constant > 0 && constant.wrapping_add(1).count_ones() == 1;
        let is_high_mask = op == Op::And && constant < 0 && constant.wrapping_neg().count_ones() == 1;
        if !(is_high_mask || is_low_mask || op != Op::And && constant > 0) {
            return None;
        }
        let is_remainder = is_low_mask || matches!(op, Op::Srem | Op::Urem);
        // The part of the result that the tile shares: the quotient, or what a remainder leaves out.
        let [low, high] = [span.low, span.high].map(|end| {
            let result = builder.pure(op, &[end, b]);
            if is_remainder { builder.pure(Op::Sub, &[end, result]) } else { result }
        });
        let is_same = builder.pure(Op::Eq, &[low, high]);
        let test = builder.pure(Op::And, &[is_ordered, is_same]);
        self.accept(builder, test).then(|| if is_remainder { builder.pure(Op::Sub, &[a, low]) } else { low })
    }

    /// A function of nothing but the tests. Their instructions have left the body, but are still there to be had.
    fn test(&self, function: &Function) -> Option<(Function, Value)> {
        fn collect(function: &Function, value: Value, seen: &mut EntitySet<Value>, nodes: &mut Vec<Node>) {
            if let (Definition::Inst(inst), true) = (function.definition(value), seen.insert(value)) {
                function[inst].operands.iter().for_each(|&operand| collect(function, operand, seen, nodes));
                nodes.push(Node::Inst(inst));
            }
        }
        let mut function = function.clone();
        let mut builder = Builder::new(&mut function);
        let verdict = self.tests.iter().copied().reduce(|all, test| builder.pure(Op::And, &[all, test]))?;
        function.body = Block::default();
        let mut nodes = Vec::new();
        collect(&function, verdict, &mut EntitySet::new(), &mut nodes);
        function.body.nodes = nodes;
        Some((function, verdict))
    }
}

/// The ends of a value that has strides. Shapes will find them to be the same throughout the tile.
fn span(builder: &mut Builder, shapes: &Shapes, value: Value) -> Option<Span> {
    let (tile, ty) = (shapes.tile(), builder.ty(value));
    let (mut from_first, mut ends) = (builder.constant(ty, 0), [0_i64; 2]);
    for dim in [Dim::X, Dim::Y].into_iter().filter(|_| ty != Type::Bool) {
        let (stride, extent) = (shapes[value].stride(tile, dim)?, tile.extent[dim.index()]);
        let id = builder.leaf(Type::I32, Leaf::System(System::LocalId(dim)));
        let within = builder.with_constant(Op::Urem, id, extent.into());
        let within = builder.resize(within, ty, false);
        let offset = builder.with_constant(Op::Mul, within, stride as u64);
        from_first = builder.pure(Op::Add, &[from_first, offset]);
        let end = &mut ends[usize::from(stride > 0)];
        *end = end.checked_add(stride.checked_mul((extent - 1).into())?)?;
    }
    // A span that goes all the way round could look ordered.
    let is_short = ty != Type::Bool && ends[1].checked_sub(ends[0])? >> (builder.bits(value) - 1) == 0;
    let first = builder.pure(Op::Sub, &[value, from_first]);
    let [low, high] = ends.map(|end| builder.with_constant(Op::Add, first, end as u64));
    is_short.then(|| Span { low, high, above: builder.with_constant(Op::Sub, from_first, ends[0] as u64) })
}
