//! Keeps local arrays in registers, when one tile is the whole group and the indices are known.
//!
//! Each such store notes which lane of which vector now holds each element, and a load shuffles those vectors. Stores
//! still go to memory, for the loads that cannot be served so, unless the array turns out to have none.

use std::collections::BTreeMap;

use cruller_export::Val;
use cruller_ir::passes::{Address, Roots};
use cruller_ir::shapes::Dims;
use cruller_ir::{Block, Effect, EntitySet, Function, InstData, Op, Space, Type, Value, sign_extend};

use super::permute::{Recipe, permute};
use super::{Lanes, Mask, Spot};
use crate::plan::Plan;
use crate::variant::Variant;

/// Past this many, scalar loads go to memory: x86 broadcasts from there for free, but not from a lane.
const SCALAR_LOADS: u32 = 8;

/// The lane of a vector of integers that holds an element.
#[derive(Clone, Copy)]
struct Held {
    vector: Val,
    lane: usize,
    size: i64,
}

pub struct Forwarding {
    /// Absent unless the tile is the whole group.
    roots: Option<Roots>,
    /// By array and byte offset.
    held: BTreeMap<(Value, i64), Held>,
    written: EntitySet<Value>,
    /// The arrays that were read from memory; all of them after a read through an unknown pointer.
    read: Option<EntitySet<Value>>,
    /// The arrays that are known never to be read from memory.
    unread: Vec<Value>,
    scalar_loads: u32,
}

fn may_be_local(function: &Function, data: &InstData) -> bool {
    data.op.is_access() && matches!(function.ty(data.operands[0]), Type::Ptr(Space::Local | Space::Generic))
}

impl Forwarding {
    pub fn new(plan: &Plan, variant: &Variant, unread: Vec<Value>) -> Self {
        let roots = plan.is_whole_group(variant.tiling).then(|| Roots::new(&variant.function, &plan.facts));
        Self {
            roots,
            held: BTreeMap::new(),
            written: EntitySet::new(),
            read: Some(EntitySet::new()),
            unread,
            scalar_loads: 0,
        }
    }

    /// Forgets what a block may overwrite. This is due wherever LLVM's control flow enters it again or leaves it.
    pub fn forget(&mut self, function: &Function, block: &Block) {
        for data in block.insts().into_iter().map(|inst| &function[inst]) {
            if !self.held.is_empty() && data.op.effect() == Effect::Write && may_be_local(function, data) {
                self.overwrite(self.array(function, data));
            }
        }
    }

    /// The local array that an access is to, if that is known. A generic pointer may lead to a buffer instead.
    fn array(&self, function: &Function, data: &InstData) -> Option<Value> {
        let root = self.roots.as_ref()?.of(data.operands[0]);
        (function.as_leaf(root).is_some() && function.ty(root) == Type::Ptr(Space::Local)).then_some(root)
    }

    fn overwrite(&mut self, array: Option<Value>) {
        self.held.retain(|&(root, _), _| array.is_some_and(|array| array != root));
    }

    fn set(&mut self, array: Value, offset: i64, size: i64, new: Option<Held>) {
        let near = (array, offset - 7)..(array, offset + size);
        self.held.extract_if(near, |&(_, start), old| start + old.size > offset).for_each(drop);
        self.held.extend(new.map(|new| ((array, offset), new)));
    }
}

/// For each lane of a vector, the byte offset that it accesses, unless it is certainly off.
type Offsets = Vec<Option<i64>>;

impl Lanes<'_> {
    /// The local arrays that were written, and whose loads were all served from registers.
    pub fn unread_arrays(&self) -> Vec<Value> {
        let Forwarding { written, read, .. } = &self.forwarding;
        written.iter().filter(|&array| read.as_ref().is_some_and(|read| !read.contains(array))).collect()
    }

    /// Takes note of an access, and tells whether nothing is left to do in memory.
    pub(super) fn forward(&mut self, data: &InstData, mask: &Mask) -> bool {
        if self.forwarding.roots.is_none() || !may_be_local(self.function, data) {
            return false;
        }
        let array = self.forwarding.array(self.function, data);
        let layout = self.access_layout(data);
        let offsets = array.and_then(|array| self.known_offsets(data, array, layout, mask));
        match (data.op, array, offsets) {
            (Op::Load, Some(array), Some(offsets)) if self.forward_load(data, array, layout, &offsets) => return true,
            (Op::Load, ..) => {}
            (Op::Store, Some(array), Some(offsets)) if layout.contains(Dims::X) => {
                self.note_store(data, array, mask, &offsets)
            }
            _ => self.forwarding.overwrite(array),
        }
        match (data.op, array, &mut self.forwarding.read) {
            (Op::Store, Some(array), _) => {
                self.forwarding.written.insert(array);
                return self.forwarding.unread.contains(&array);
            }
            (Op::Store, None, _) | (_, _, None) => {}
            (_, Some(array), Some(read)) => read.extend([array]),
            (_, None, read) => *read = None,
        }
        false
    }

    fn known_offsets(&self, data: &InstData, array: Value, layout: Dims, mask: &Mask) -> Option<Vec<Offsets>> {
        let address = Some(Address::of(self.function, data.operands[0])).filter(|address| address.base == array)?;
        let at = |item: usize| match address.offset.map(|offset| &self.shapes[offset]) {
            Some(shape) => Some(sign_extend(shape.constant(item)?, shape.bits) + address.displacement),
            None => Some(address.displacement),
        };
        let piece = |spot: Spot| {
            let running = self.writer.as_constants(self.covering(mask, layout, spot));
            let lane =
                |(lane, item)| Some(running.as_ref().is_none_or(|on: &Vec<u64>| on[lane] != 0).then_some(at(item)?));
            self.items(layout, spot).enumerate().map(lane).collect()
        };
        self.spots(layout).map(piece).collect()
    }

    /// Vectors of integers with the elements at these offsets, if registers hold them all.
    fn recall(&self, array: Value, size: i64, wanted: &[Offsets]) -> Option<Vec<Val>> {
        let mut sources =
            vec![self.writer.constant(self.writer.vector(self.writer.int(8 * size as u32), self.width), 0)];
        let mut recipes: Vec<Recipe> = vec![vec![None; self.width]; wanted.len()];
        for (recipe, offsets) in recipes.iter_mut().zip(wanted) {
            for (pick, offset) in recipe.iter_mut().zip(offsets) {
                let Some(offset) = offset else { continue };
                let held = self.forwarding.held.get(&(array, *offset)).filter(|held| held.size == size)?;
                let source = sources.iter().position(|&source| source == held.vector).unwrap_or_else(|| {
                    sources.push(held.vector);
                    sources.len() - 1
                });
                *pick = Some((source, held.lane));
            }
        }
        Some(permute(self.writer, &sources, &recipes))
    }

    fn forward_load(&mut self, data: &InstData, array: Value, layout: Dims, offsets: &[Offsets]) -> bool {
        let (w, ty, size) =
            (self.writer, self.function.ty(data.results[0]), self.function.bytes(data.results[0]).into());
        if !layout.contains(Dims::X) {
            self.forwarding.scalar_loads += (offsets.len() * data.results.len()) as u32;
            if self.forwarding.scalar_loads > SCALAR_LOADS {
                return false;
            }
        }
        let wanted: Vec<Offsets> =
            (0..data.results.len()).flat_map(|element| shifted(offsets, element, size)).collect();
        let Some(vectors) = self.recall(array, size, &wanted) else { return false };
        for (&result, vectors) in data.results.iter().zip(vectors.chunks(offsets.len())) {
            let piece = |&vector: &Val| if layout.contains(Dims::X) { vector } else { w.lane(vector, 0) };
            self.define(
                result,
                vectors.iter().map(|vector| w.reinterpret(piece(vector), self.piece_type(ty, layout))).collect(),
            );
        }
        true
    }

    fn note_store(&mut self, data: &InstData, array: Value, mask: &Mask, offsets: &[Offsets]) {
        let (w, layout) = (self.writer, self.access_layout(data));
        for (element, &value) in data.elements().iter().enumerate() {
            let size = i64::from(self.function.bytes(value));
            for (spot, offsets) in self.spots(layout).zip(shifted(offsets, element, size)) {
                let (piece, running) = (self.piece(value, layout, spot), self.covering(mask, layout, spot));
                let new = w.reinterpret(piece, w.like(piece, w.int(8 * size as u32)));
                let is_distinct =
                    (0..self.width).all(|lane| offsets[lane].is_none() || !offsets[..lane].contains(&offsets[lane]));
                let vector = match w.as_constants(running) {
                    Some(_) => Some(new),
                    None if is_distinct => self
                        .recall(array, size, std::slice::from_ref(&offsets))
                        .map(|old| w.select(running, new, old[0])),
                    None => None,
                };
                for (lane, offset) in offsets.into_iter().enumerate() {
                    if let Some(offset) = offset {
                        self.forwarding.set(array, offset, size, vector.map(|vector| Held { vector, lane, size }));
                    }
                }
            }
        }
    }
}

/// The offsets of a later element of an access.
fn shifted(offsets: &[Offsets], element: usize, size: i64) -> Vec<Offsets> {
    let shift = |offset: &Option<i64>| offset.map(|offset| offset + element as i64 * size);
    offsets.iter().map(|lanes| lanes.iter().map(shift).collect()).collect()
}

#[cfg(test)]
mod tests {
    use cruller_program::{Effort, Facts, Simd};

    use crate::{Settings, compile};

    #[test]
    fn a_buffer_behind_a_generic_pointer_is_written_though_never_read() {
        let text = "kernel k 64
            %0:generic = space_cast arg0+0:global
            barrier local
            store align 4 %0, 1:i32";
        let facts = &Facts { huge: true, local_size: Some([8, 1, 1]), ..Facts::default() };
        let settings = Settings { simd: Simd::Avx2, sub_group_size: 8, facts, effort: Effort::Quick, tile: None };
        let mut is_stored = false;
        compile(text.parse().unwrap(), settings, &mut |stage, code| {
            is_stored |= stage == "lanes" && code.to_string().contains("store i32 1");
        })
        .unwrap();
        assert!(is_stored);
    }
}
