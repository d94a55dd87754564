//! Runs a kernel with barriers when its group takes more than one tile.
//!
//! The code between barriers is a region, which all tiles run before any goes on. Ifs and loops around barriers run
//! once for the group; `passes::make_barriers_uniform` has seen to it that they can. A value that is used outside its
//! region has a [`Home`].

use cruller_export::Val;
use cruller_ir::passes::{Roots, has_barrier};
use cruller_ir::shapes::{Scope, Shapes};
use cruller_ir::{
    Block, Definition, Effect, EntitySet, Flags, Function, If, Inst, Loop, Node, Op, SecondaryMap, Value,
};
use cruller_program::Facts;

use crate::lanes::{Lanes, Place};
use crate::variant::Variant;

/// The most that computing a value again may cost, where a scalar instruction costs 1.
const RECOMPUTE_LIMIT: u32 = 16;
const VECTOR_COST: u32 = 4;

#[derive(Clone, Copy, PartialEq)]
enum Home {
    /// The group agrees on it, so what the last tile computed serves all.
    Shared,
    /// It is computed again where it is needed, at this cost.
    Recomputed(u32),
    /// It is at this offset in each tile's private memory.
    Stored(u64),
}

/// Calls its argument with each tile of the group.
type Tiles<'a> = &'a dyn Fn(&mut dyn FnMut(Place));

/// Where the values of a kernel live between regions.
pub struct Regions<'a> {
    variant: &'a Variant,
    homes: SecondaryMap<Value, Option<Home>>,
    /// The values that some region reads and does not define.
    crossing: EntitySet<Value>,
    /// The values that tiles may differ on, although their scope is the group.
    disputed: EntitySet<Value>,
    tile_size: u64,
}

/// A region, with the values that it hands to the if or loop after it or around it.
struct Region<'a> {
    nodes: &'a [Node],
    /// Each target with its source. A condition is its own target.
    handed: Vec<(Value, Value)>,
}

impl Region<'_> {
    /// The values that the region reads from earlier ones.
    fn inputs(&self, function: &Function) -> Vec<Value> {
        let block =
            Block { nodes: self.nodes.to_vec(), yields: self.handed.iter().map(|&(_, source)| source).collect() };
        let mut known: EntitySet<Value> = EntitySet::new();
        known.extend(block.definitions(function));
        let mut inputs = Vec::new();
        block.for_each_use(function, &mut |value| {
            if function.as_leaf(value).is_none() && known.insert(value) {
                inputs.push(value);
            }
        });
        inputs
    }
}

fn pairs(targets: &[Value], sources: &[Value]) -> Vec<(Value, Value)> {
    targets.iter().copied().zip(sources.iter().copied()).collect()
}

/// What the end of a loop's body hands on: the parameters, the results and the condition.
fn latch(node: &Loop) -> Vec<(Value, Value)> {
    [pairs(&node.parameters, &node.body.yields), pairs(&node.results, &node.exits), vec![(node.repeat, node.repeat)]]
        .concat()
}

/// The regions of a block, each with the node that ends it. The last hands on `last`.
fn split<'a>(function: &Function, block: &'a Block, last: Vec<(Value, Value)>) -> Vec<(Region<'a>, Option<&'a Node>)> {
    let (mut regions, mut start) = (Vec::new(), 0);
    for (end, node) in block.nodes.iter().enumerate().filter(|(_, node)| has_barrier(function, node)) {
        let handed = match node {
            Node::Inst(_) => Vec::new(),
            Node::If(node) => vec![(node.condition, node.condition)],
            Node::Loop(node) => pairs(&node.parameters, &node.initial),
        };
        regions.push((Region { nodes: &block.nodes[start..end], handed }, Some(node)));
        start = end + 1;
    }
    regions.push((Region { nodes: &block.nodes[start..], handed: last }, None));
    regions
}

/// The instructions of each region of a block, and of the blocks inside it.
fn insts_by_region(function: &Function, block: &Block) -> Vec<Vec<Inst>> {
    let mut all = Vec::new();
    for (region, end) in split(function, block, Vec::new()) {
        all.push(Block { nodes: region.nodes.to_vec(), yields: Vec::new() }.insts());
        all.extend(end.into_iter().flat_map(Node::blocks).flat_map(|inner| insts_by_region(function, inner)));
    }
    all
}

/// The values of the group's scope that follow from a load which its region may overwrite.
///
/// LLVM moves a load that cannot fault out of its condition: that of a variable, or of a parameter like `p[static 1]`.
/// So all run what only the writer was meant to, and that one needs what its own tile loaded. A value that decides a
/// barrier matters to all, and so cannot have come from such a race.
fn disputed(variant: &Variant, facts: &Facts) -> EntitySet<Value> {
    let Variant { function, shapes, .. } = variant;
    let (roots, mut racing) = (Roots::new(function, facts), Vec::new());
    let pointer = |inst: Inst| function[inst].operands[0];
    let is_shared_load = |inst: Inst| function[inst].op == Op::Load && shapes[pointer(inst)].scope <= Scope::Group;
    for insts in insts_by_region(function, &function.body) {
        let writes: Vec<Inst> =
            insts.iter().copied().filter(|&inst| function[inst].op.effect() == Effect::Write).collect();
        let is_written =
            |load: Inst| writes.iter().any(|&write| roots.may_alias(function, facts, pointer(load), pointer(write)));
        racing.extend(insts.into_iter().filter(|&inst| is_shared_load(inst) && is_written(inst)));
    }
    let mut disputed = EntitySet::new();
    if racing.is_empty() {
        return disputed;
    }
    let (mut marked, mut conditions) = (function.clone(), Vec::new());
    racing.into_iter().for_each(|load| marked[load].flags |= Flags::VOLATILE);
    let wary = Shapes::new(&marked, facts, shapes.tile());
    function.body.for_each_node(&mut |node| match node {
        Node::If(inner) if has_barrier(function, node) => conditions.push(inner.condition),
        Node::Loop(inner) if has_barrier(function, node) => conditions.push(inner.repeat),
        _ => {}
    });
    let is_disputed = |value: &Value| wary[*value].scope > shapes[*value].scope && !conditions.contains(value);
    disputed.extend(function.body.definitions(function).into_iter().filter(is_disputed));
    disputed
}

impl<'a> Regions<'a> {
    pub fn new(variant: &'a Variant, facts: &Facts) -> Self {
        let (tile_size, disputed) = (variant.scratch_size, disputed(variant, facts));
        let mut this = Self { variant, homes: SecondaryMap::new(), crossing: EntitySet::new(), disputed, tile_size };
        this.survey(&variant.function.body, Vec::new());
        this
    }

    /// The bytes of private memory that each tile needs.
    pub fn tile_size(&self) -> u64 {
        self.tile_size
    }

    /// Whether all tiles compute the same for a value.
    fn is_agreed(&self, value: Value) -> bool {
        self.variant.shapes[value].scope <= Scope::Group && !self.disputed.contains(value)
    }

    /// Finds homes for what the regions of a block need.
    fn survey(&mut self, block: &Block, last: Vec<(Value, Value)>) {
        let function = &self.variant.function;
        for (region, end) in split(function, block, last) {
            for value in region.inputs(function) {
                self.crossing.insert(value);
                self.house(value);
            }
            region.handed.iter().for_each(|&(target, _)| self.house(target));
            match end {
                Some(Node::If(node)) => {
                    node.arms.iter().for_each(|arm| self.survey(arm, pairs(&node.results, &arm.yields)))
                }
                Some(Node::Loop(node)) => {
                    self.share_homes(node);
                    self.survey(&node.body, latch(node));
                }
                _ => {}
            }
        }
    }

    /// A result that is a parameter's next value needs no place of its own. One that is agreed stays shared, because
    /// it may decide a barrier.
    fn share_homes(&mut self, node: &Loop) {
        let shapes = &self.variant.shapes;
        for (result, exit) in pairs(&node.results, &node.exits) {
            for (parameter, next) in pairs(&node.parameters, &node.body.yields) {
                let is_stored = matches!(self.homes[parameter], Some(Home::Stored(_)));
                let is_alike = next == exit && shapes[parameter].free == shapes[result].free;
                if is_stored && is_alike && !self.is_agreed(result) {
                    self.homes[result] = self.homes[parameter];
                }
            }
        }
    }

    fn house(&mut self, value: Value) {
        if self.homes[value].is_none() {
            let home = self.cheap_home(value, RECOMPUTE_LIMIT).or_else(|| self.home_in_parts(value));
            self.homes[value] = Some(home.unwrap_or_else(|| {
                let size = Lanes::stored_size(self.variant, value);
                let offset = self.tile_size.next_multiple_of(size.next_power_of_two().min(64));
                self.tile_size = offset + size;
                Home::Stored(offset)
            }));
        }
    }

    /// An address is kept as its base and its offset, which are smaller, and which an access wants apart.
    fn home_in_parts(&mut self, address: Value) -> Option<Home> {
        let function = &self.variant.function;
        for part in function.operands_of::<2>(address, Op::PtrAdd)? {
            if function.as_leaf(part).is_none() {
                self.crossing.insert(part);
                self.house(part);
            }
        }
        Some(Home::Recomputed(RECOMPUTE_LIMIT))
    }

    /// A home that needs no memory, if there is one within the budget. It houses the operands that it relies on.
    fn cheap_home(&mut self, value: Value, budget: u32) -> Option<Home> {
        let (function, shape) = (&self.variant.function, &self.variant.shapes[value]);
        if self.is_agreed(value) {
            return Some(Home::Shared);
        }
        let data = function.producer(value).filter(|data| data.op.effect() == Effect::Pure)?;
        let mut cost = if shape.free.is_empty() { 1 } else { VECTOR_COST };
        for &operand in data.operands.iter().filter(|&&operand| function.as_leaf(operand).is_none()) {
            let home = self.homes[operand].or_else(|| self.cheap_home(operand, budget.checked_sub(cost)?))?;
            self.homes[operand] = Some(home);
            match home {
                Home::Shared => {}
                Home::Recomputed(more) => cost += more,
                Home::Stored(_) => return None,
            }
        }
        (cost <= budget).then_some(Home::Recomputed(cost))
    }

    /// Writes the code for one group.
    pub fn write(&self, lanes: &mut Lanes, tiles: Tiles) {
        self.block(lanes, tiles, &self.variant.function.body, Vec::new());
    }

    /// Gives the values that the block's end hands to shared targets, in order.
    fn block(&self, lanes: &mut Lanes, tiles: Tiles, block: &Block, last: Vec<(Value, Value)>) -> Vec<Val> {
        let mut handed = Vec::new();
        for (region, end) in split(&self.variant.function, block, last) {
            handed = self.region(lanes, tiles, &region);
            match end {
                Some(Node::If(node)) => self.branch(lanes, tiles, node, handed[0]),
                Some(Node::Loop(node)) => self.repetition(lanes, tiles, node, &handed),
                _ => {}
            }
        }
        handed
    }

    fn is_shared(&self, value: Value) -> bool {
        self.homes[value] == Some(Home::Shared)
    }

    fn define_shared(&self, lanes: &mut Lanes, targets: &[Value], values: &[Val]) {
        let shared = targets.iter().filter(|&&target| self.is_shared(target));
        shared.zip(values).for_each(|(&target, &value)| lanes.define(target, [value].as_slice().into()));
    }

    fn branch(&self, lanes: &mut Lanes, tiles: Tiles, node: &If, condition: Val) {
        let merged = lanes.writer.choose(condition, |truth| {
            let arm = &node.arms[usize::from(!truth)];
            self.block(lanes, tiles, arm, pairs(&node.results, &arm.yields))
        });
        self.define_shared(lanes, &node.results, &merged);
    }

    fn repetition(&self, lanes: &mut Lanes, tiles: Tiles, node: &Loop, initial: &[Val]) {
        lanes.writer.repeat(initial, |parameters| {
            self.define_shared(lanes, &node.parameters, parameters);
            let mut next = self.block(lanes, tiles, &node.body, latch(node));
            let again = next.pop().expect("the condition is handed on last");
            self.define_shared(lanes, &node.results, &next.split_off(initial.len()));
            (again, next)
        });
    }

    fn region(&self, lanes: &mut Lanes, tiles: Tiles, region: &Region) -> Vec<Val> {
        let function = &self.variant.function;
        let is_at_hand = |value: Value| self.is_shared(value) || function.as_constant(value).is_some();
        if region.nodes.is_empty()
            && region.handed.iter().all(|&(target, source)| self.is_shared(target) && is_at_hand(source))
        {
            return self.hand_on(lanes, region);
        }
        let (mut handed, has_bundles) = (Vec::new(), lanes.has_bundles());
        tiles(&mut |place| {
            let mask = lanes.enter(place);
            let mut restored = EntitySet::new();
            region.inputs(function).into_iter().for_each(|value| self.restore(lanes, value, &mut restored));
            // A value is saved soon after it is made, so that it needs no register until the region ends.
            let crosses = |node: &Node| node.results(function).iter().any(|&value| self.crossing.contains(value));
            for nodes in region.nodes.chunk_by(|before, after| !crosses(before) || has_bundles && crosses(after)) {
                lanes.nodes(nodes, &mask);
                for &value in nodes.iter().flat_map(|node| node.results(function)) {
                    if let Some(Home::Stored(offset)) = self.homes[value].filter(|_| self.crossing.contains(value)) {
                        lanes.save(value, value, offset);
                    }
                }
            }
            handed = self.hand_on(lanes, region);
            let defined = region.nodes.iter().flat_map(|node| node.results(function)).copied();
            let own = restored.iter().chain(defined).filter(|&value| !self.is_agreed(value));
            own.for_each(|value| lanes.forget(value));
        });
        handed
    }

    fn restore(&self, lanes: &mut Lanes, value: Value, restored: &mut EntitySet<Value>) {
        match (self.homes[value], self.variant.function.definition(value)) {
            _ if !restored.insert(value) => {}
            (Some(Home::Stored(offset)), _) => lanes.restore(value, offset),
            (Some(Home::Recomputed(_)), Definition::Inst(inst)) => {
                let data = &self.variant.function[inst];
                data.operands.iter().for_each(|&operand| self.restore(lanes, operand, restored));
                lanes.pure(data);
            }
            _ => {}
        }
    }

    fn hand_on(&self, lanes: &mut Lanes, region: &Region) -> Vec<Val> {
        let mut shared = Vec::new();
        for &(target, source) in &region.handed {
            match self.homes[target] {
                Some(Home::Stored(offset)) => lanes.save(target, source, offset),
                _ => shared.push(lanes.first(source)),
            }
        }
        shared
    }
}
