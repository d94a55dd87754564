//! Finds along which dimensions each value may differ between groups, for work-items with the same local id.
//!
//! The contents of a local or private array count as a variable. Groups that write the same values to the same places
//! under the same conditions have the same array, and may share one.

use cruller_ir::passes::{Address, Roots};
use cruller_ir::shapes::Dims;
use cruller_ir::{
    Block, Dim, Effect, EntitySet, Function, Inst, InstData, Leaf, Node, Op, SecondaryMap, Space, System, Type, Value,
};
use cruller_program::Facts;

pub struct Dependence {
    /// The dimensions along which groups may be fused.
    pub fusible: Dims,
    /// Those along which the kernel cannot tell where groups end.
    pub free: Dims,
    /// For the pointer to a slot, this covers the slot's contents.
    values: SecondaryMap<Value, Dims>,
    /// What decides whether an instruction runs.
    control: SecondaryMap<Inst, Dims>,
    roots: Roots,
    changed: bool,
}

impl Dependence {
    pub fn new(function: &Function, facts: &Facts) -> Self {
        let mut this = Self {
            fusible: if facts.local_size.is_none() || may_wait_on_groups(function) {
                Dims::empty()
            } else {
                Dims::all()
            },
            free: Dims::all(),
            values: SecondaryMap::with_default(Dims::empty()),
            control: SecondaryMap::with_default(Dims::empty()),
            roots: Roots::new(function, facts),
            changed: true,
        };
        let escaping = this.roots.escaping(function);
        for (value, leaf) in function.used_leaves() {
            this.leaf(function.ty(value), value, leaf, escaping.contains(value));
        }
        while std::mem::take(&mut this.changed) && !this.fusible.is_empty() {
            this.block(function, &function.body, Dims::empty());
        }
        this
    }

    pub fn of(&self, value: Value) -> Dims {
        self.values[value]
    }

    /// The dimensions along which groups each need their own instance of an instruction, where they all run it.
    pub fn of_inst(&self, function: &Function, data: &InstData) -> Dims {
        if data.op.is_atomic() && !is_slot(function, self.roots.of(data.operands[0])) {
            return Dims::all();
        }
        data.operands.iter().fold(Dims::empty(), |dims, &operand| dims | self.of(operand))
    }

    pub fn control(&self, inst: Inst) -> Dims {
        self.control[inst]
    }

    /// The size of all accesses to a slot, if there is one, and if groups that differ along `dims` access it in step.
    pub fn common_granule(&self, function: &Function, slot: Value, dims: Dims) -> Option<u32> {
        let mut accesses = function.body.insts();
        accesses.retain(|&inst| function[inst].op.is_access() && self.roots.of(function[inst].operands[0]) == slot);
        let size = function.access_size(&function[*accesses.first()?]);
        let is_in_step = |&inst: &Inst| {
            let (data, address) = (&function[inst], Address::of(function, function[inst].operands[0]));
            let deciding = address.offset.map_or(Dims::empty(), |offset| self.of(offset)) | self.control(inst);
            let is_whole = function.access_size(data) == size && u64::from(data.align) >= size;
            is_whole && address.base == slot && !deciding.intersects(dims)
        };
        let is_hidden = self.roots.escaping(function).contains(slot);
        (size.is_power_of_two() && !is_hidden && accesses.iter().all(is_in_step)).then_some(size as u32)
    }

    fn leaf(&mut self, ty: Type, value: Value, leaf: Leaf, escapes: bool) {
        let only = |dim: Dim| Dims::matching(|other| other == dim);
        match leaf {
            Leaf::System(System::GlobalId(dim)) => self.raise(value, only(dim)),
            Leaf::System(System::GroupId(dim)) => {
                self.raise(value, only(dim));
                self.free -= only(dim);
            }
            Leaf::System(System::LocalId(dim)) => self.free -= only(dim),
            Leaf::System(System::Lane | System::SubGroupId) => self.free = Dims::empty(),
            Leaf::Argument { .. } if ty == Type::Ptr(Space::Local) => self.fusible = Dims::empty(),
            Leaf::Slot(_) if ty != Type::Ptr(Space::Constant) => {
                if ty == Type::Ptr(Space::Local) {
                    self.free = Dims::empty();
                }
                self.raise(value, if escapes { Dims::all() } else { Dims::empty() });
            }
            _ => {}
        }
    }

    fn raise(&mut self, value: Value, dims: Dims) {
        self.changed |= !self.of(value).contains(dims);
        self.values[value] |= dims;
    }

    fn feed(&mut self, targets: &[Value], sources: &[Value], deciding: Dims) {
        targets.iter().zip(sources).for_each(|(&target, &source)| self.raise(target, self.of(source) | deciding));
    }

    fn block(&mut self, function: &Function, block: &Block, control: Dims) {
        for node in &block.nodes {
            match node {
                Node::Inst(inst) => self.inst(function, *inst, control),
                Node::If(node) => {
                    for arm in &node.arms {
                        self.block(function, arm, control | self.of(node.condition));
                        self.feed(&node.results, &arm.yields, self.of(node.condition));
                    }
                }
                Node::Loop(node) => {
                    self.feed(&node.parameters, &node.initial, Dims::empty());
                    self.block(function, &node.body, control | self.of(node.repeat));
                    self.feed(&node.parameters, &node.body.yields, Dims::empty());
                    self.feed(&node.results, &node.exits, self.of(node.repeat));
                }
            }
        }
    }

    fn inst(&mut self, function: &Function, inst: Inst, control: Dims) {
        let data = &function[inst];
        let dims = self.of_inst(function, data);
        self.control[inst] = control;
        data.results.iter().for_each(|&result| self.raise(result, dims));
        match data.op.effect() {
            Effect::Write if is_slot(function, self.roots.of(data.operands[0])) => {
                self.raise(self.roots.of(data.operands[0]), dims | control);
            }
            Effect::Lanes | Effect::Sync => self.free = Dims::empty(),
            _ => {}
        }
        if data.op == Op::Barrier {
            self.fusible -= control;
        }
    }
}

fn is_slot(function: &Function, root: Value) -> bool {
    matches!(function.as_leaf(root), Some(Leaf::Slot(_)))
}

/// Whether a work-item may spin until another group acts. OpenCL does not promise that this ends, but on a GPU it
/// does, unless the other group is the same thread. Inline assembly may also read the block's index.
pub fn may_wait_on_groups(function: &Function) -> bool {
    let mut used = EntitySet::new();
    function.body.for_each_use(function, &mut |value| _ = used.insert(value));
    let polls = |data: &InstData| {
        data.op.is_access()
            && !matches!(function.ty(data.operands[0]), Type::Ptr(Space::Private | Space::Local))
            && (data.op.is_atomic() || !data.is_plain())
            && data.results.iter().any(|&result| used.contains(result))
    };
    let mut waits =
        function.body.any_inst(function, &|data| data.op == Op::Assembly || data.op == Op::Load && polls(data));
    function.body.for_each_node(&mut |node| {
        waits |= matches!(node, Node::Loop(_)) && node.any_inst(function, &polls);
    });
    waits
}
