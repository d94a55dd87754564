//! What is known of one value.

use std::rc::Rc;

use super::Range;
use crate::{Dim, sign_extend, truncate};

/// A box of work-items that run together. Its items are numbered with x fastest.
///
/// Its first item is a real one. Its distance from the first item of its group, or of the range for a kernel that
/// cannot tell where groups end, is a multiple of the extent in each dimension. Others may lie past the edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tile {
    /// The number of items along each dimension.
    pub extent: [u32; 3],
    /// The tile is a sub-group, and its items' numbers are their lanes.
    pub is_sub_group: bool,
}

impl Tile {
    /// A single work-item.
    pub const ITEM: Self = Self { extent: [1; 3], is_sub_group: false };

    /// The number of items.
    pub fn items(self) -> usize {
        self.extent.iter().product::<u32>() as usize
    }

    /// The difference between the numbers of neighbours along a dimension.
    pub fn step(self, dim: Dim) -> usize {
        self.extent[..dim.index()].iter().product::<u32>() as usize
    }

    /// An item's place along a dimension.
    pub fn coordinate(self, item: usize, dim: Dim) -> usize {
        item / self.step(dim) % self.extent[dim.index()] as usize
    }

    /// The dimensions in which the tile has more than one item.
    pub fn dims(self) -> Dims {
        Dims::matching(|dim| self.extent[dim.index()] > 1)
    }

    /// The item that agrees with `item` along `free`, and is first along the other dimensions.
    pub fn representative(self, item: usize, free: Dims) -> usize {
        Dim::ALL.into_iter().filter(|&dim| free.has(dim)).map(|dim| self.coordinate(item, dim) * self.step(dim)).sum()
    }
}

bitflags::bitflags! {
    /// A set of dimensions.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Dims: u8 {
        /// Dimension 0.
        const X = 1;
        /// Dimension 1.
        const Y = 2;
        /// Dimension 2.
        const Z = 4;
    }
}

impl Dims {
    /// The dimensions that pass a test.
    pub fn matching(test: impl Fn(Dim) -> bool) -> Self {
        Self::from_bits_retain(Dim::ALL.into_iter().filter(|&dim| test(dim)).map(|dim| 1 << dim.index()).sum())
    }

    /// Whether a dimension is in the set.
    pub fn has(self, dim: Dim) -> bool {
        self.bits() >> dim.index() & 1 != 0
    }
}

/// The largest set of work-items that agree on a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// All.
    Launch,
    /// Those of a work-group.
    Group,
    /// Those of a sub-group.
    SubGroup,
    /// None need agree.
    Item,
}

/// The low bits of a number, as far as they are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LowBits {
    /// How many are known.
    pub count: u32,
    /// Those bits.
    pub bits: u64,
}

impl LowBits {
    /// The low `count` bits of a number.
    pub fn new(bits: u64, count: u32) -> Self {
        if count == 0 { Self::default() } else { Self { count: count.min(64), bits: truncate(bits, count.min(64)) } }
    }

    /// How many of the lowest bits are known to be zero.
    pub fn zeros(self) -> u32 {
        self.bits.trailing_zeros().min(self.count)
    }

    fn plus(self, offset: i64) -> Self {
        Self::new(self.bits.wrapping_add_signed(offset), self.count)
    }

    fn common(self, other: Self) -> Self {
        Self::new(self.bits, self.count.min(other.count).min((self.bits ^ other.bits).trailing_zeros()))
    }
}

/// How a value varies. In a tile, each item's value is that of its [`Tile::representative`] plus a constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The value's width, modulo which the offsets hold.
    pub bits: u32,
    /// Who agrees on the value.
    pub scope: Scope,
    /// The dimensions of the tile along which nothing is known.
    pub free: Dims,
    /// The low bits of the representatives' values.
    pub base: LowBits,
    /// The bounds of the value as a signed number.
    pub range: Range,
    /// For each item, what it adds to its representative's value. Absent if all are zero.
    pub(super) offsets: Option<Rc<[i64]>>,
}

impl Shape {
    /// Any value that is the same throughout the tile.
    pub(super) fn uniform(scope: Scope, bits: u32) -> Self {
        Self { bits, scope, free: Dims::empty(), base: LowBits::default(), range: Range::full(bits), offsets: None }
    }

    /// The same shape with other offsets.
    pub(super) fn with_offsets(self, tile: Tile, offset: impl Fn(usize) -> i64) -> Self {
        let offsets: Rc<[i64]> = (0..tile.items()).map(|item| sign_extend(offset(item) as u64, self.bits)).collect();
        Self { offsets: offsets.iter().any(|&offset| offset != 0).then_some(offsets), ..self }
    }

    /// What an item adds to its representative's value.
    pub fn offset(&self, item: usize) -> i64 {
        self.offsets.as_ref().map_or(0, |offsets| offsets[item])
    }

    /// Whether any item differs from its representative.
    pub fn has_offsets(&self) -> bool {
        self.offsets.is_some()
    }

    /// An item's value, if it is known outright.
    pub fn constant(&self, item: usize) -> Option<u64> {
        (self.base.count >= self.bits).then(|| truncate(self.base.plus(self.offset(item)).bits, self.bits))
    }

    /// Whether the whole tile has one value.
    pub fn is_uniform(&self) -> bool {
        self.free.is_empty() && !self.has_offsets()
    }

    /// The dimensions along which the tile's items may differ.
    pub fn varying(&self, tile: Tile) -> Dims {
        if self.has_offsets() { self.free | changing(tile, |item| self.offset(item)) } else { self.free }
    }

    /// The difference between neighbours along a dimension, if it is one constant.
    pub fn stride(&self, tile: Tile, dim: Dim) -> Option<i64> {
        let step = tile.step(dim);
        let later = (0..tile.items()).filter(|&item| tile.coordinate(item, dim) > 0);
        let mut steps =
            later.map(|item| sign_extend(self.offset(item).wrapping_sub(self.offset(item - step)) as u64, self.bits));
        let first = steps.next().unwrap_or(0);
        (!self.free.has(dim) && steps.all(|next| next == first)).then_some(first)
    }

    /// The largest power of two, up to 2³¹, that divides every item's value.
    pub fn alignment(&self) -> u32 {
        let offsets = self.offsets.iter().flat_map(|offsets| offsets.iter());
        1 << offsets.fold(self.base.zeros().min(31), |zeros, offset| zeros.min(offset.trailing_zeros()))
    }

    /// Whether the items differ from their representatives in the low `count` bits alone, and those are known.
    pub(super) fn is_confined(&self, count: u32) -> bool {
        let low = i128::from(LowBits::new(self.base.bits, count).bits);
        let mut offsets = self.offsets.iter().flat_map(|offsets| offsets.iter());
        count <= self.base.count && offsets.all(|&offset| (0..1 << count).contains(&(low + i128::from(offset))))
    }

    /// Forgets what is known along more dimensions.
    pub(super) fn freed(&self, dims: Dims, tile: Tile) -> Self {
        let free = self.free | dims;
        if free == self.free || !self.has_offsets() {
            return Self { free, ..self.clone() };
        }
        let start = |item: usize| self.offset(tile.representative(item, free));
        let base = (0..tile.items()).fold(self.base, |base, item| base.common(self.base.plus(start(item))));
        Self { free, base, ..self.clone() }.with_offsets(tile, |item| self.offset(item).wrapping_sub(start(item)))
    }

    /// A shape that covers both, for a value that the whole tile takes from one or the other.
    pub(super) fn join(&self, other: &Self, tile: Tile) -> Self {
        let mut free = self.free | other.free;
        let (mut a, mut b) = (self.freed(free, tile), other.freed(free, tile));
        if a.offsets != b.offsets {
            free |= changing(tile, |item| a.offset(item).wrapping_sub(b.offset(item)));
            (a, b) = (a.freed(free, tile), b.freed(free, tile));
        }
        Self { scope: a.scope.max(b.scope), base: a.base.common(b.base), range: a.range.union(b.range), ..a }
    }

    /// The shape once a condition has chosen among values of this one.
    pub(super) fn decided_by(&self, condition: &Self, tile: Tile) -> Self {
        Self { scope: self.scope.max(condition.scope), ..self.freed(condition.varying(tile), tile) }
    }
}

/// The dimensions along which a function of the items changes.
fn changing(tile: Tile, of: impl Fn(usize) -> i64) -> Dims {
    Dims::matching(|dim| {
        let (step, extent) = (tile.step(dim), tile.extent[dim.index()] as usize);
        let mut runs = (0..tile.items()).step_by(step * extent);
        runs.any(|start| (start + step..start + step * extent).any(|item| of(item) != of(item - step)))
    })
}
