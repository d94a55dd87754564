//! Makes a barrier one of the warp's alone, where no two warps exchange anything across it.

use cruller_ir::passes::Address;
use cruller_ir::{Block, Effect, EntitySet, Flags, Function, Inst, InstData, Node, Op, Space, Type, Value};
use cruller_program::Facts;
use cruller_program::nvidia::WARP_SIZE;
use rustc_hash::FxHashMap;

use super::group::Group;
use super::local::arrays;
use crate::traffic::BANK;

/// Needs narrow addresses.
pub fn weaken_barriers(function: &mut Function, facts: &Facts) {
    let has_barriers = function.body.any_inst(function, &is_barrier);
    let Some(group) = has_barriers.then(|| Group::new(function, facts)).flatten() else { return };
    let mut known = EntitySet::new();
    known.extend(arrays(function, facts, Space::Local).into_iter().map(|array| array.pointer));
    let mut finder = Finder { function, items: group.items(), group, arrays: known, weak: Vec::new() };
    finder.block(&function.body, true);
    for inst in finder.weak {
        (function[inst].op, function[inst].flags) = (Op::SubGroupBarrier, Flags::empty());
    }
}

fn is_barrier(data: &InstData) -> bool {
    data.op == Op::Barrier
}

/// Some memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Word(Value, u32),
    /// An unknown word of a local array.
    Within(Value),
    /// Any word of one. This sums up the two above.
    Array(Value),
    /// What is no such array. Global memory is all one, since a barrier may order it for other groups too.
    Elsewhere,
}

/// The warps that read and that write a place, as bits.
#[derive(Clone, Copy, Default)]
struct Warps {
    readers: u32,
    writers: u32,
}

#[derive(Default)]
struct Footprint {
    places: FxHashMap<Place, Warps>,
    /// It stands for code that is out of sight, or that has barriers of its own.
    is_unknown: bool,
}

impl Footprint {
    fn add(&mut self, place: Place, warps: Warps) {
        let sum = self.places.entry(place).or_default();
        (sum.readers, sum.writers) = (sum.readers | warps.readers, sum.writers | warps.writers);
    }

    fn clashes(&self, other: &Self) -> bool {
        let differ = |a: u32, b: u32| a != 0 && b != 0 && (a | b).count_ones() > 1;
        let clashes = |(&place, a): (&Place, &Warps)| {
            let rival = match place {
                Place::Within(array) => Place::Array(array),
                Place::Array(array) => Place::Within(array),
                _ => place,
            };
            let b = other.places.get(&rival).copied().unwrap_or_default();
            differ(a.writers, b.readers | b.writers) || differ(a.readers, b.writers)
        };
        self.is_unknown || other.is_unknown || self.places.iter().any(clashes)
    }
}

struct Finder<'a> {
    function: &'a Function,
    group: Group,
    items: Vec<usize>,
    arrays: EntitySet<Value>,
    weak: Vec<Inst>,
}

impl Finder<'_> {
    fn block(&mut self, block: &Block, is_whole_kernel: bool) {
        let function = self.function;
        block.nodes.iter().flat_map(Node::blocks).for_each(|inner| self.block(inner, false));
        let as_barrier = |node: &Node| match *node {
            Node::Inst(inst) if is_barrier(&function[inst]) => Some(inst),
            _ => None,
        };
        let barriers: Vec<_> = block.nodes.iter().filter_map(as_barrier).collect();
        if barriers.is_empty() {
            return;
        }
        let mut stretches = block.nodes.split(|node| as_barrier(node).is_some()).map(|nodes| {
            let mut footprint = Footprint::default();
            nodes.iter().for_each(|node| self.note(node, &self.items, &mut footprint));
            footprint
        });
        // All that has happened since the last barrier that stays.
        let (mut before, mut weak) = (stretches.next().expect("there is one more than barriers"), Vec::new());
        before.is_unknown |= !is_whole_kernel;
        for (&barrier, mut after) in barriers.iter().zip(stretches) {
            after.is_unknown |= !is_whole_kernel && Some(&barrier) == barriers.last();
            if self.items.len() > WARP_SIZE as usize && after.clashes(&before) {
                before = after;
            } else {
                after.places.into_iter().for_each(|(place, warps)| before.add(place, warps));
                weak.push(barrier);
            }
        }
        self.weak.append(&mut weak);
    }

    /// Adds what a node does for the items that may run it.
    fn note(&self, node: &Node, items: &[usize], footprint: &mut Footprint) {
        let arms = match node {
            Node::Inst(inst) => return self.note_inst(&self.function[*inst], items, footprint),
            Node::If(branch) => self.group.split(branch, items),
            Node::Loop(_) => None,
        };
        for (index, inner) in node.blocks().iter().enumerate() {
            let items = arms.as_ref().map_or(items, |arms| &arms[index]);
            inner.nodes.iter().for_each(|node| self.note(node, items, footprint));
        }
    }

    fn note_inst(&self, data: &InstData, items: &[usize], footprint: &mut Footprint) {
        let function = self.function;
        match data.op.effect() {
            _ if matches!(data.op, Op::Barrier | Op::DeviceFence | Op::Assembly) => footprint.is_unknown = true,
            _ if !data.op.is_access() => {}
            _ if matches!(function.ty(data.operands[0]), Type::Ptr(Space::Private | Space::Constant)) => {}
            effect => {
                let array =
                    Some(Address::of(function, data.operands[0]).base).filter(|&base| self.arrays.contains(base));
                let offsets = array.and_then(|_| self.group.offsets(function, data, items));
                let writes = effect == Effect::Write || array.is_none() && !data.is_plain();
                for (index, &item) in items.iter().enumerate() {
                    let warp = 1 << (item / WARP_SIZE as usize);
                    let warps =
                        if writes { Warps { readers: 0, writers: warp } } else { Warps { readers: warp, writers: 0 } };
                    footprint.add(array.map_or(Place::Elsewhere, Place::Array), warps);
                    match (array, &offsets) {
                        (Some(array), Some(offsets)) => {
                            let last = offsets[index].saturating_add(function.access_size(data) as u32 - 1);
                            (offsets[index] / BANK..=last / BANK)
                                .for_each(|word| footprint.add(Place::Word(array, word), warps));
                        }
                        (Some(array), None) => footprint.add(Place::Within(array), warps),
                        (None, _) => {}
                    }
                }
            }
        }
    }
}
