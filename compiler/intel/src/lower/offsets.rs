//! Regroups the sums in addresses: outer loops' terms before inner ones', and uniform terms apart from the others.
//!
//! What a loop does not change can then leave it, and what the lanes agree on is scalar. Most often one addition of a
//! vector is left for each access.

use cruller_ir::shapes::{Scope, Shapes};
use cruller_ir::{Block, Builder, Flags, Function, Node, Op, SecondaryMap, Type, Value, passes};
use smallvec::{SmallVec, smallvec};

/// The most operations that one offset is taken apart into.
const MAX_STEPS: u32 = 16;

/// Values with their factors, modulo 2³².
type Sum = SmallVec<[(Value, u32); 8]>;

/// Rebuilds the offset of each address that has been narrowed.
pub fn regroup(function: &mut Function, shapes: &Shapes) {
    let mut depths = SecondaryMap::new();
    find_depths(function, &function.body, 0, &mut depths);
    passes::rewrite(function, |builder, inst| {
        if builder[inst].flags.contains(Flags::SMALL) {
            let class = |value: Value| (depths[value], shapes[value].scope > Scope::SubGroup);
            let (mut sum, mut steps) = (smallvec![], MAX_STEPS);
            take_apart(builder, (builder[inst].operands[1], 1), &class, &mut steps, &mut sum);
            sum.sort_by_key(|&(value, factor)| (class(value), factor, value));
            let mut total = builder.constant(Type::I32, 0);
            for group in sum.chunk_by(|a, b| class(a.0) == class(b.0)) {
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

/// Adds the terms of a value to a sum.
fn take_apart(
    function: &Function,
    (value, factor): (Value, u32),
    class: &impl Fn(Value) -> (u32, bool),
    steps: &mut u32,
    sum: &mut Sum,
) {
    let parts = function.producer(value).filter(|_| *steps > 0).and_then(|data| {
        let (a, b) = (*data.operands.first()?, *data.operands.last()?);
        Some(match (data.op, function.as_constant(b).map(|bits| bits as u32)) {
            // A sum of one class may well be needed as it is.
            (Op::Add | Op::Sub, None) if class(a) == class(b) && class(a) == (0, false) => return None,
            (Op::Add, _) => [Some((a, factor)), Some((b, factor))],
            (Op::Sub, _) => [Some((a, factor)), Some((b, factor.wrapping_neg()))],
            (Op::Mul, Some(by)) => [Some((a, factor.wrapping_mul(by))), None],
            (Op::Shl, Some(by)) => [Some((a, factor.wrapping_shl(by))), None],
            _ => return None,
        })
    });
    let Some(parts) = parts else {
        return match sum.iter_mut().find(|term| term.0 == value) {
            Some(term) => term.1 = term.1.wrapping_add(factor),
            None => sum.push((value, factor)),
        };
    };
    *steps -= 1;
    parts.into_iter().flatten().for_each(|part| take_apart(function, part, class, steps, sum));
}

/// Adds terms that are in the order of their factors, with one multiplication for each factor.
fn add_up(builder: &mut Builder, terms: &[(Value, u32)]) -> Value {
    let zero = builder.constant(Type::I32, 0);
    terms.chunk_by(|a, b| a.1 == b.1).fold(zero, |total, equals| {
        let sum = equals.iter().fold(zero, |sum, term| builder.pure(Op::Add, &[sum, term.0]));
        let factor = equals[0].1 as i32;
        let product = builder.with_constant(Op::Mul, sum, factor.unsigned_abs().into());
        builder.pure(if factor < 0 { Op::Sub } else { Op::Add }, &[total, product])
    })
}
