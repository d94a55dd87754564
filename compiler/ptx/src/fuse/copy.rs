//! Writes the fused function: one instance of each value for each class of copies that agree on it.
//!
//! Copies that agree on a condition go through its node together. The others go through it one class after another.

use cruller_ir::passes::Address;
use cruller_ir::shapes::Dims;
use cruller_ir::{
    Block, Builder, Dim, Effect, Function, If, Inst, InstData, Leaf, Loop, Node, Op, Slot, SlotData, Space, System,
    Type, Value,
};
use cruller_program::Facts;
use rustc_hash::FxHashMap;

use super::{Dependence, Fusion};
use crate::passes::MAX_ACCESS;

pub fn fuse(function: &mut Function, facts: &Facts, dependence: &Dependence, fusion: Fusion) {
    let mut copier = Copier { dependence, fusion, names: FxHashMap::default(), interleaved: FxHashMap::default() };
    let all: Vec<usize> = (0..fusion.copies().items()).collect();
    let (leaves, body) = (function.used_leaves(), function.body.clone());
    function.body = Builder::new(function).block(|builder| {
        for (value, leaf) in leaves {
            match leaf {
                Leaf::System(which) => copier.system(builder, facts, value, which, &all),
                Leaf::Slot(slot) => copier.slot(builder, value, slot, &all),
                _ => {}
            }
        }
        copier.nodes(builder, &body, &all);
        Vec::new()
    });
}

struct Copier<'a> {
    dependence: &'a Dependence,
    fusion: Fusion,
    /// The latest instance of each value, by the first copy of its class.
    names: FxHashMap<(Value, usize), Value>,
    /// For a slot whose instances alternate in memory, how many do.
    interleaved: FxHashMap<Value, u32>,
}

impl Copier<'_> {
    fn key(&self, value: Value, copy: usize) -> (Value, usize) {
        (value, self.fusion.copies().representative(copy, self.dependence.of(value)))
    }

    fn name(&self, value: Value, copy: usize) -> Value {
        self.names.get(&self.key(value, copy)).copied().unwrap_or(value)
    }

    /// Sorts copies into the classes that agree along these dimensions.
    fn classes(&self, copies: &[usize], dims: Dims) -> Vec<Vec<usize>> {
        let class = |copy: &usize| self.fusion.copies().representative(*copy, dims);
        let mut sorted = copies.to_vec();
        sorted.sort_by_key(class);
        sorted.chunk_by(|a, b| class(a) == class(b)).map(<[usize]>::to_vec).collect()
    }

    /// One copy from each of those classes.
    fn leaders(&self, copies: &[usize], dims: Dims) -> Vec<usize> {
        self.classes(copies, dims).iter().map(|class| class[0]).collect()
    }

    /// What feeds each instance of `targets`.
    fn read(&self, sources: &[Value], targets: &[Value], copies: &[usize]) -> Vec<Value> {
        let instances = |(&source, &target): (&Value, &Value)| {
            self.leaders(copies, self.dependence.of(target)).into_iter().map(move |copy| self.name(source, copy))
        };
        sources.iter().zip(targets).flat_map(instances).collect()
    }

    /// Names the instances of `targets`, in the order of [`Self::read`].
    fn define(&mut self, targets: &[Value], copies: &[usize], instances: &[Value]) {
        let mut instances = instances.iter();
        for &target in targets {
            for (copy, &instance) in self.leaders(copies, self.dependence.of(target)).into_iter().zip(&mut instances) {
                self.names.insert(self.key(target, copy), instance);
            }
        }
    }

    fn system(&mut self, builder: &mut Builder, facts: &Facts, value: Value, which: System, all: &[usize]) {
        let (System::GlobalId(dim) | System::GroupId(dim)) = which else { return };
        let (ty, count) = (builder.ty(value), self.fusion.groups[dim.index()].into());
        let block = builder.leaf(ty, Leaf::System(System::GroupId(dim)));
        let group = builder.with_constant(Op::Mul, block, count);
        let (first, step) = match which {
            System::GroupId(_) => (group, 1),
            _ => self.first_global_id(builder, facts, dim, group),
        };
        let instances: Vec<_> = (0..count).map(|index| builder.with_constant(Op::Add, first, index * step)).collect();
        self.define(&[value], all, &instances);
    }

    /// The global id of a thread's first copy, and the distance to its next.
    fn first_global_id(&self, builder: &mut Builder, facts: &Facts, dim: Dim, group: Value) -> (Value, u64) {
        let size = u64::from(facts.local_size.expect("fusion needs the local size")[dim.index()]);
        let count = self.fusion.groups[dim.index()].into();
        let (spread, step) = if self.fusion.adjacent.has(dim) { (count, 1) } else { (1, size) };
        let ty = builder.ty(group);
        let [thread, offset] =
            [System::LocalId(dim), System::GlobalOffset(dim)].map(|which| builder.leaf(ty, Leaf::System(which)));
        let parts = [(group, size), (thread, spread)].map(|(id, scale)| builder.with_constant(Op::Mul, id, scale));
        let id = builder.pure(Op::Add, &parts);
        (if facts.zero_offset { id } else { builder.pure(Op::Add, &[id, offset]) }, step)
    }

    /// Instances of a local array that are accessed in step alternate element by element, so that one wide access
    /// serves several.
    fn slot(&mut self, builder: &mut Builder, value: Value, slot: Slot, all: &[usize]) {
        let (data, count) = (builder.slots[slot].clone(), self.fusion.instances(self.dependence.of(value)));
        if count == 1 {
            return;
        }
        let granule = self.dependence.common_granule(builder, value, self.fusion.copies().dims());
        let granule = granule.filter(|&granule| data.space == Space::Local && granule < MAX_ACCESS);
        let (granule, together) = granule.map_or((1, 1), |granule| (granule, count.min(MAX_ACCESS / granule)));
        let (size, align) = (data.size.next_multiple_of(granule) * together, data.align.max(granule * together));
        let mut instances = Vec::new();
        for _ in 0..count / together {
            let start = builder.add_slot(SlotData { size, align, ..data.clone() });
            instances.extend((0..together).map(|index| builder.displace(start, (index * granule).into())));
        }
        self.define(&[value], all, &instances);
        self.interleaved.extend((together > 1).then_some((value, together)));
    }

    fn nodes(&mut self, builder: &mut Builder, block: &Block, copies: &[usize]) {
        for node in &block.nodes {
            builder.position = node.position(builder);
            match node {
                Node::Inst(inst) => self.inst(builder, *inst, copies),
                Node::If(branch) if is_worth_versions(builder, node) => self.versioned(builder, branch, copies),
                Node::If(branch) => self.branch(builder, branch, copies),
                Node::Loop(node) => {
                    for class in self.classes(copies, self.dependence.of(node.repeat)) {
                        self.repetition(builder, node, &class);
                    }
                }
            }
        }
    }

    fn inst(&mut self, builder: &mut Builder, inst: Inst, copies: &[usize]) {
        for copy in self.leaders(copies, self.dependence.of_inst(builder, &builder[inst])) {
            let address = self.interleaved_address(builder, inst, copy);
            let instance = builder.duplicate(inst, |operand| self.name(operand, copy));
            if let Some(address) = address {
                // What the source promised beyond an element's size is true of the first instance at best.
                let size = builder.access_size(&builder[inst]) as u32;
                builder[instance].operands[0] = address;
                builder[instance].align = size;
            }
            for (&old, &new) in builder[inst].results.iter().zip(&builder[instance].results) {
                self.names.insert(self.key(old, copy), new);
            }
        }
    }

    fn interleaved_address(&self, builder: &mut Builder, inst: Inst, copy: usize) -> Option<Value> {
        let address = Address::of(builder, *builder[inst].operands.first().filter(|_| builder[inst].op.is_access())?);
        let together = *self.interleaved.get(&address.base)?;
        let variable = address.offset.map_or(builder.constant(Type::I32, 0), |offset| self.name(offset, copy));
        let offset = builder.with_constant(Op::Add, variable, address.displacement as u64);
        let offset = builder.with_constant(Op::Mul, offset, together.into());
        Some(builder.pure(Op::PtrAdd, &[self.name(address.base, copy), offset]))
    }

    fn arm(&mut self, builder: &mut Builder, node: &If, index: usize, copies: &[usize]) -> Block {
        builder.block(|inner| {
            self.nodes(inner, &node.arms[index], copies);
            self.read(&node.arms[index].yields, &node.results, copies)
        })
    }

    fn branch(&mut self, builder: &mut Builder, node: &If, copies: &[usize]) {
        for class in self.classes(copies, self.dependence.of(node.condition)) {
            let arms = [0, 1].map(|index| self.arm(builder, node, index, &class));
            let results = builder.branch(self.name(node.condition, class[0]), arms);
            self.define(&node.results, &class, &results);
        }
    }

    /// Keeps copies together whenever they turn out to agree, as they do away from the borders of a range.
    fn versioned(&mut self, builder: &mut Builder, node: &If, copies: &[usize]) {
        let conditions = self.read(&[node.condition], &[node.condition], copies);
        if conditions.len() == 1 {
            return self.branch(builder, node, copies);
        }
        let [all, any] = [Op::And, Op::Or]
            .map(|op| conditions[1..].iter().fold(conditions[0], |sum, &next| builder.pure(op, &[sum, next])));
        let agreed = self.arm(builder, node, 0, copies);
        let otherwise = builder.block(|inner| {
            let mixed = inner.block(|inner| {
                self.branch(inner, node, copies);
                self.read(&node.results, &node.results, copies)
            });
            let refused = self.arm(inner, node, 1, copies);
            inner.branch(any, [mixed, refused])
        });
        let results = builder.branch(all, [agreed, otherwise]);
        self.define(&node.results, copies, &results);
    }

    fn repetition(&mut self, builder: &mut Builder, node: &Loop, copies: &[usize]) {
        let initial = self.read(&node.initial, &node.parameters, copies);
        let parameters = builder.merges_like(&initial);
        self.define(&node.parameters, copies, &parameters);
        let body = builder.block(|inner| {
            self.nodes(inner, &node.body, copies);
            self.read(&node.body.yields, &node.parameters, copies)
        });
        let (repeat, exits) = (self.name(node.repeat, copies[0]), self.read(&node.exits, &node.results, copies));
        let results = builder.repetition(parameters, initial, body, repeat, exits);
        self.define(&node.results, copies, &results);
    }
}

/// Versions pay where they overlap the latency of loads. They part a warp's lanes by the conditions of other groups,
/// so nothing inside may count on those lanes running together.
pub fn is_worth_versions(function: &Function, node: &Node) -> bool {
    let space = |data: &InstData| function.ty(data.operands[0]).space();
    let is_slow = |data: &InstData| {
        data.op.effect() == Effect::Read && matches!(space(data), Some(Space::Global | Space::Constant))
    };
    let involves_lanes = |data: &InstData| match data.op.effect() {
        Effect::Lanes | Effect::Sync => true,
        Effect::Write if matches!(space(data), Some(Space::Local | Space::Generic)) => true,
        _ => !data.is_plain(),
    };
    node.any_inst(function, &is_slow) && !node.any_inst(function, &involves_lanes)
}
