//! Computes addresses in 32 bits, with their constant parts split off.
//!
//! An access to a small buffer is right if its offset is right modulo 2³². So all extensions in an index can go,
//! whatever its signedness, and shapes can follow it from lane to lane with no proof that it does not wrap.
//!
//! Each value on the way to an address gets a 32-bit twin, made where the value is, so nothing moves into a loop.

use cruller_program::Facts;

use super::Roots;
use crate::{
    Block, Builder, Definition, EntitySet, Flags, Function, Inst, MAX_DISPLACEMENT, Node, Op, SecondaryMap, Type, Value,
};

/// The parts of an access's address: `base + offset + displacement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// A pointer. After [`narrow_addresses`] it is a root, if that is small.
    pub base: Value,
    /// A signed number of bytes. It is an `I32` if the base is a small root.
    pub offset: Option<Value>,
    /// A constant number of bytes.
    pub displacement: i64,
}

impl Address {
    /// Takes a pointer apart.
    pub fn of(function: &Function, pointer: Value) -> Self {
        let mut address = Self { base: pointer, offset: None, displacement: 0 };
        while let Some([base, offset]) = function.operands_of(address.base, Op::PtrAdd) {
            match function.as_signed(offset) {
                Some(bytes) => address.displacement = address.displacement.wrapping_add(bytes),
                None if address.offset.is_none() => address.offset = Some(offset),
                None => break,
            }
            address.base = base;
        }
        address
    }
}

/// Gives each access to a small root the address `ptr_add(ptr_add small(root, offset), displacement)`, less any part
/// that is zero. An access through a generic pointer takes its root's space.
pub fn narrow_addresses(function: &mut Function, facts: &Facts) {
    let roots = Roots::new(function, facts);
    let wanted = wanted(function, &roots);
    let mut body = std::mem::take(&mut function.body);
    Narrower { roots, wanted, twins: SecondaryMap::new() }.block(function, &mut body, |_, _, _| {});
    function.body = body;
    super::simplify(function);
}

/// The operands from whose low 32 bits those of `value` follow, or nothing if it needs more.
fn followed<'f>(function: &'f Function, roots: &Roots, value: Value) -> Option<&'f [Value]> {
    let data = function.producer(value)?;
    let is_wide = function.bits(value) > 32;
    match data.op {
        _ if function.bits(value) < 32 || function.ty(value).space().is_some() && roots.of(value) == value => None,
        Op::PtrAdd | Op::SpaceCast | Op::Add | Op::Sub | Op::Mul | Op::Trunc => Some(&data.operands),
        Op::Zext | Op::Sext if function.bits(data.operands[0]) == 32 => Some(&data.operands),
        Op::Shl if function.as_constant(data.operands[1]).is_some_and(|amount| amount < 32) => Some(&data.operands),
        Op::And | Op::Or | Op::Xor if is_wide => Some(&data.operands),
        Op::Select if function.ty(value) != Type::I32 => Some(&data.operands[1..]),
        _ => None,
    }
}

/// The values that need twins made from the twins of their inputs.
fn wanted(function: &Function, roots: &Roots) -> EntitySet<Value> {
    let accesses = function.body.insts().into_iter().filter(|&inst| function[inst].op.is_access());
    let mut work: Vec<Value> = accesses.map(|inst| function[inst].operands[0]).filter(|&p| roots.is_small(p)).collect();
    let sources = function.body.merge_sources();
    let mut wanted = EntitySet::new();
    while let Some(value) = work.pop() {
        let inputs = match (function.definition(value), function.ty(value)) {
            (Definition::Merge, Type::I64) => Some(&sources[value][..]),
            (Definition::Merge, Type::Ptr(_)) if roots.of(value) != value => Some(&sources[value][..]),
            _ => followed(function, roots, value),
        };
        if let Some(inputs) = inputs
            && wanted.insert(value)
        {
            work.extend(inputs);
        }
    }
    wanted
}

/// The low 32 bits of an integer, or of a pointer's distance from its root: a value plus a constant.
#[derive(Clone, Copy)]
struct Twin(Value, u32);

impl Twin {
    fn whole(self, builder: &mut Builder) -> Value {
        builder.with_constant(Op::Add, self.0, self.1.into())
    }
}

struct Narrower {
    roots: Roots,
    wanted: EntitySet<Value>,
    twins: SecondaryMap<Value, Option<Twin>>,
}

impl Narrower {
    fn twin(&self, builder: &mut Builder, value: Value) -> Twin {
        let zero = builder.constant(Type::I32, 0);
        match (self.twins[value], builder.as_constant(value)) {
            (Some(twin), _) => twin,
            _ if builder.is_undefined(value) => Twin(builder.undefined(Type::I32), 0),
            _ if builder.ty(value).space().is_some() => Twin(zero, 0),
            (_, Some(_)) => Twin(zero, builder.as_signed(value).unwrap_or_default() as u32),
            _ => Twin(builder.resize(value, Type::I32, true), 0),
        }
    }

    /// The twins of those `values` that feed wanted `targets`.
    fn feeding(&self, builder: &mut Builder, values: &[Value], targets: &[Value]) -> Vec<Value> {
        let pairs = values.iter().zip(targets).filter(|&(_, &target)| self.wanted.contains(target));
        pairs.map(|(&value, _)| self.twin(builder, value).whole(builder)).collect()
    }

    /// New merged values as the twins of the wanted ones among `values`.
    fn merges(&mut self, function: &mut Function, values: &mut Vec<Value>) {
        for value in values.clone().into_iter().filter(|&value| self.wanted.contains(value)) {
            let twin = function.merge(Type::I32);
            self.twins[value] = Some(Twin(twin, 0));
            values.push(twin);
        }
    }

    /// Narrows a block. `finish` may add to its yields.
    fn block(
        &mut self,
        function: &mut Function,
        block: &mut Block,
        finish: impl FnOnce(&Self, &mut Builder, &mut Vec<Value>),
    ) {
        let mut builder = Builder::new(function);
        for mut node in std::mem::take(&mut block.nodes) {
            builder.position = node.position(&builder);
            self.node(&mut builder, &mut node);
            builder.nodes.push(node);
        }
        finish(self, &mut builder, &mut block.yields);
        block.nodes = builder.nodes;
    }

    fn node(&mut self, builder: &mut Builder, node: &mut Node) {
        let position = builder.position;
        match node {
            Node::Inst(inst) if builder[*inst].op.is_access() => self.access(builder, *inst),
            Node::Inst(inst) => {
                if let Some(&result) = builder[*inst].results.first().filter(|&&result| self.wanted.contains(result)) {
                    self.twins[result] = Some(self.compute(builder, *inst));
                }
            }
            Node::If(node) => {
                for arm in &mut node.arms {
                    self.block(builder, arm, |this, inner, yields| {
                        inner.position = position;
                        yields.extend(this.feeding(inner, yields, &node.results));
                    });
                }
                self.merges(builder, &mut node.results);
            }
            Node::Loop(node) => {
                node.initial.extend(self.feeding(builder, &node.initial, &node.parameters));
                self.merges(builder, &mut node.parameters);
                self.block(builder, &mut node.body, |this, inner, yields| {
                    inner.position = position;
                    yields.extend(this.feeding(inner, yields, &node.parameters));
                    node.exits.extend(this.feeding(inner, &node.exits, &node.results));
                });
                self.merges(builder, &mut node.results);
            }
        }
    }

    fn compute(&self, builder: &mut Builder, inst: Inst) -> Twin {
        let (op, operands) = (builder[inst].op, builder[inst].operands.clone());
        let last = self.twin(builder, operands[operands.len() - 1]);
        let Some(&before) = operands.iter().rev().nth(1) else { return last };
        let first = self.twin(builder, before);
        let is_constant = builder.as_constant(last.0) == Some(0);
        match op {
            Op::Add | Op::PtrAdd => Twin(builder.pure(Op::Add, &[first.0, last.0]), first.1.wrapping_add(last.1)),
            Op::Sub => Twin(builder.pure(op, &[first.0, last.0]), first.1.wrapping_sub(last.1)),
            Op::Mul | Op::Shl if is_constant => {
                let factor = if op == Op::Shl { 1 << last.1 } else { last.1 };
                Twin(builder.with_constant(Op::Mul, first.0, factor.into()), first.1.wrapping_mul(factor))
            }
            _ => {
                let mut inputs = operands[..operands.len() - 2].to_vec();
                inputs.extend([first.whole(builder), last.whole(builder)]);
                Twin(builder.pure(op, &inputs), 0)
            }
        }
    }

    fn access(&self, builder: &mut Builder, inst: Inst) {
        let pointer = builder[inst].operands[0];
        if !self.roots.is_small(pointer) {
            return;
        }
        let mut twin = self.twin(builder, pointer);
        if u64::from((twin.1 as i32).unsigned_abs()) > MAX_DISPLACEMENT {
            twin = Twin(twin.whole(builder), 0);
        }
        let mut base = self.roots.of(pointer);
        if builder.as_constant(twin.0) != Some(0) {
            let ty = builder.ty(base);
            let sum = builder.append(Op::PtrAdd, &[base, twin.0], &[ty]);
            builder[sum].flags = Flags::SMALL;
            base = builder[sum].results[0];
        }
        builder[inst].operands[0] = builder.displace(base, (twin.1 as i32).into());
    }
}
