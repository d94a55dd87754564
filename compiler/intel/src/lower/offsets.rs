//! Regroups the sums in addresses: outer loops' terms before inner ones', and uniform terms apart from the others.
//!
//! What a loop does not change can then leave it, and what the lanes agree on is scalar. Most often one addition of a
//! vector is left for each access.

use cruller_ir::shapes::{Scope, Shapes};
use cruller_ir::{Block, Builder, Flags, Function, Node, Op, SecondaryMap, Type, Value, passes};
use smallvec::SmallVec;

/// The most operations that one offset is taken apart into.
const MAX_STEPS: u32 = 16;

/// A value, and its factor modulo 2³².
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Term {
    class: Class,
    factor: u32,
    value: Value,
}

/// When a term is added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    /// The number of loops around it that may change it.
    depth: u32,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Uniform,
    Varying,
    /// The distance between the accesses of an unrolled loop. Added sooner, it would cost a vector for each.
    Stride,
}

/// Rebuilds the offset of each address that has been narrowed.
pub fn regroup(function: &mut Function, shapes: &Shapes) {
    let mut depths = SecondaryMap::new();
    find_depths(function, &function.body, 0, &mut depths);
    passes::rewrite(function, |builder, inst| {
        if builder[inst].flags.contains(Flags::SMALL) {
            let mut sum = Sum { shapes, depths: &depths, steps: MAX_STEPS, terms: SmallVec::new() };
            let offset = builder[inst].operands[1];
            sum.take_apart(builder, offset, 1);
            sum.terms.sort();
            let mut total = builder.constant(Type::I32, 0);
            for group in sum.terms.chunk_by(|a, b| a.class == b.class) {
                let part = add_up(builder, group);
                total = builder.pure(Op::Add, &[total, part]);
            }
            builder[inst].operands[1] = total;
        }
        None
    });
}

/// For each value, the number of loops around it that may change it.
fn find_depths(function: &Function, block: &Block, depth: u32, depths: &mut SecondaryMap<Value, u32>) {
    for node in &block.nodes {
        if let Node::Loop(node) = node {
            node.parameters.iter().for_each(|&parameter| depths[parameter] = depth + 1);
        }
        let inner = depth + u32::from(matches!(node, Node::Loop(_)));
        node.blocks().iter().for_each(|block| find_depths(function, block, inner, depths));
        let own = match node {
            Node::Inst(inst) if function[*inst].op.effect() == cruller_ir::Effect::Pure => {
                node.inputs(function).iter().map(|&input| depths[input]).max().unwrap_or(0)
            }
            _ => depth,
        };
        node.results(function).iter().for_each(|&result| depths[result] = own);
    }
}

struct Sum<'a> {
    shapes: &'a Shapes,
    depths: &'a SecondaryMap<Value, u32>,
    steps: u32,
    terms: SmallVec<Term, 8>,
}

impl Sum<'_> {
    fn class(&self, value: Value) -> Class {
        let kind = if self.shapes[value].scope > Scope::SubGroup { Kind::Varying } else { Kind::Uniform };
        Class { depth: self.depths[value], kind }
    }

    fn add(&mut self, value: Value, factor: u32, class: Class) {
        match self.terms.iter_mut().find(|term| (term.value, term.class) == (value, class)) {
            Some(term) => term.factor = term.factor.wrapping_add(factor),
            None => self.terms.push(Term { class, factor, value }),
        }
    }

    /// Adds the terms of a value.
    fn take_apart(&mut self, builder: &mut Builder, value: Value, factor: u32) {
        let class = self.class(value);
        // What is computed once for the thread may well be needed as it is.
        let is_worth_it = self.steps > 0 && class != Class { depth: 0, kind: Kind::Uniform };
        let producer = builder.producer(value).filter(|_| is_worth_it);
        let Some((op, &[a, b])) = producer.map(|data| (data.op, &data.operands[..])) else {
            return self.add(value, factor, class);
        };
        self.steps -= 1;
        match (op, builder.as_constant(b).map(|bits| bits as u32)) {
            (Op::Add | Op::Sub, _) => {
                self.take_apart(builder, a, factor);
                self.take_apart(builder, b, if op == Op::Sub { factor.wrapping_neg() } else { factor });
            }
            (Op::Mul, Some(by)) => self.take_apart(builder, a, factor.wrapping_mul(by)),
            (Op::Shl, Some(by)) => self.take_apart(builder, a, factor.wrapping_shl(by)),
            (Op::Mul, None) => self.distribute(builder, value, [a, b], factor),
            _ => self.add(value, factor, class),
        }
    }

    /// Adds `(x + constant) * stride` as a product that its neighbours share, and a multiple of the stride.
    fn distribute(&mut self, builder: &mut Builder, product: Value, [a, b]: [Value; 2], factor: u32) {
        let class = self.class(product);
        for (index, stride) in [(a, b), (b, a)] {
            if let Some([base, step]) = builder.operands_of(index, Op::Add)
                && let Some(step) = builder.as_constant(step)
                && self.class(stride).kind == Kind::Uniform
            {
                let shared = builder.pure(Op::Mul, &if index == a { [base, stride] } else { [stride, base] });
                self.add(shared, factor, class);
                return self.add(
                    stride,
                    factor.wrapping_mul(step as u32),
                    Class { depth: u32::MAX, kind: Kind::Stride },
                );
            }
        }
        self.add(product, factor, class);
    }
}

/// Adds terms that are in the order of their factors, with one multiplication for each factor.
fn add_up(builder: &mut Builder, terms: &[Term]) -> Value {
    let zero = builder.constant(Type::I32, 0);
    terms.chunk_by(|a, b| a.factor == b.factor).fold(zero, |total, equals| {
        let sum = equals.iter().fold(zero, |sum, term| builder.pure(Op::Add, &[sum, term.value]));
        let factor = equals[0].factor as i32;
        let product = builder.with_constant(Op::Mul, sum, factor.unsigned_abs().into());
        builder.pure(if factor < 0 { Op::Sub } else { Op::Add }, &[total, product])
    })
}
