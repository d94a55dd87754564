//! Which items of the tile are running.

use cruller_export::{LLVMIntPredicate, Val};
use cruller_ir::shapes::Dims;
use cruller_ir::{Type, Value};

use super::{Lanes, Pieces, Spot};

/// The running items, as vectors of truth values in their held form.
#[derive(Clone)]
pub struct Mask {
    /// It always has x, and has y if rows may differ.
    pub(super) layout: Dims,
    pub(super) pieces: Pieces,
    /// Some item is known to be running.
    pub(super) is_inhabited: bool,
}

impl Lanes<'_> {
    /// The items before the edge, which is `width` items from the first.
    pub(super) fn mask_below(&self, width: Option<Val>) -> Mask {
        let (w, extent) = (self.writer, self.writer.size(self.tile().extent[0].into()));
        let below = |a, b| w.compare(LLVMIntPredicate::LLVMIntULT, a, b);
        let width = width.map_or(extent, |width| w.select(below(width, extent), width, extent));
        let width = w.splat(w.resize(width, 32, false), self.width);
        let places = |spot| w.constants(w.int(32), self.items(Dims::X, spot).map(|item| item as u64));
        let pieces = self.spots(Dims::X).map(|spot| self.writer.hold(below(places(spot), width))).collect();
        Mask { layout: Dims::X, pieces, is_inhabited: true }
    }

    /// The running items for which a condition is `truth`.
    pub(super) fn restrict(&self, mask: &Mask, condition: Value, truth: bool) -> Mask {
        let (w, layout) = (self.writer, mask.layout | self.varying(condition));
        let piece = |spot| {
            let condition = self.piece(condition, layout, spot);
            self.writer.hold(w.and(self.running(mask, spot), if truth { condition } else { w.not(condition) }))
        };
        let pieces: Pieces = self.spots(layout).map(piece).collect();
        let has_item = |&piece: &Val| w.as_constants(piece).is_some_and(|lanes| lanes.iter().any(|&lane| lane != 0));
        Mask { layout, is_inhabited: pieces.iter().any(has_item), pieces }
    }

    /// The running lanes of one vector.
    pub(super) fn running(&self, mask: &Mask, spot: Spot) -> Val {
        self.release(mask.pieces[self.index(mask.layout, spot)], Type::Bool)
    }

    /// For each lane of a piece in some layout, whether any item that it stands for is running.
    pub(super) fn covering(&self, mask: &Mask, layout: Dims, spot: Spot) -> Val {
        let w = self.writer;
        if mask.is_inhabited && (mask.layout & layout).is_empty() {
            return w.constant(w.int(1), 1);
        }
        let is_covered =
            |other: &Spot| self.index(layout & mask.layout, *other) == self.index(layout & mask.layout, spot);
        let vectors = self.spots(mask.layout).filter(is_covered).map(|other| self.running(mask, other));
        let lanes = vectors.reduce(|a, b| w.or(a, b)).expect("a piece stands for some items");
        if layout.contains(Dims::X) { lanes } else { self.any_lane(lanes) }
    }

    /// Whether any item is running.
    pub(super) fn any(&self, mask: &Mask) -> Val {
        self.covering(mask, Dims::empty(), Spot { row: 0, part: 0 })
    }

    /// Whether all items are running.
    pub(super) fn all(&self, mask: &Mask) -> Val {
        let vectors = self.spots(mask.layout).map(|spot| self.running(mask, spot));
        self.all_lanes(vectors.reduce(|a, b| self.writer.and(a, b)).expect("a mask has pieces"))
    }

    /// A vector of truth values as the bits of a 32-bit integer.
    pub(super) fn lane_bits(&self, lanes: Val) -> Val {
        let w = self.writer;
        match w.as_constants(lanes) {
            Some(truths) => w.constant(w.int(32), truths.iter().rev().fold(0, |bits, truth| bits << 1 | truth)),
            None => w.resize(w.reinterpret(lanes, w.int(self.width as u32)), 32, false),
        }
    }

    pub(super) fn any_lane(&self, lanes: Val) -> Val {
        let bits = self.lane_bits(lanes);
        self.writer.compare(LLVMIntPredicate::LLVMIntNE, bits, self.writer.constant_like(bits, 0))
    }

    pub(super) fn all_lanes(&self, lanes: Val) -> Val {
        let bits = self.lane_bits(lanes);
        self.writer.compare(LLVMIntPredicate::LLVMIntEQ, bits, self.writer.constant_like(bits, (1 << self.width) - 1))
    }

    /// The first true lane, or the last lane if there is none.
    pub(super) fn first_lane(&self, bits: Val) -> Val {
        let w = self.writer;
        let bits = w.binary(cruller_export::LLVMOpcode::LLVMOr, bits, w.constant_like(bits, 1 << (self.width - 1)));
        match w.as_constants(bits) {
            Some(known) => w.constant_like(bits, known[0].trailing_zeros().into()),
            None => self.operation(cruller_ir::Op::Ctz, &[bits], Type::I32),
        }
    }

    /// The last true lane, or the first lane if there is none.
    pub(super) fn last_lane(&self, bits: Val) -> Val {
        let w = self.writer;
        let bits = w.binary(cruller_export::LLVMOpcode::LLVMOr, bits, w.constant_like(bits, 1));
        match w.as_constants(bits) {
            Some(known) => w.constant_like(bits, known[0].ilog2().into()),
            None => w.sub(w.constant_like(bits, 31), self.operation(cruller_ir::Op::Clz, &[bits], Type::I32)),
        }
    }
}
