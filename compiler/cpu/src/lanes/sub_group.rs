//! Operations across a sub-group, which is one vector.

use cruller_export::Val;
use cruller_ir::shapes::{Dims, Scope};
use cruller_ir::{InstData, Op, Type};

use super::{Lanes, Mask};

impl Lanes<'_> {
    pub(super) fn sub_group(&mut self, data: &InstData, mask: &Mask) {
        let (w, result, whole) = (self.writer, data.results[0], self.tile().dims());
        let piece = |spot| {
            let (running, source) = (self.running(mask, spot), self.piece(data.operands[0], whole, spot));
            let scalar = if data.op == Op::Ballot {
                self.lane_bits(w.and(running, source))
            } else {
                let lanes = self.piece(data.operands[1], whole, spot);
                let lanes = self.operation(Op::And, &[lanes, w.constant_like(lanes, self.width as u64 - 1)], Type::I32);
                if self.shapes[result].scope == Scope::Item {
                    return self.look_up(source, lanes);
                }
                let is_shared = !self.varying(data.operands[1]).contains(Dims::X);
                w.extract(
                    source,
                    w.extract(lanes, if is_shared { w.size(0) } else { self.first_lane(self.lane_bits(running)) }),
                )
            };
            if self.layout(result).contains(Dims::X) { w.splat(scalar, self.width) } else { scalar }
        };
        let pieces = self.spots(whole).map(piece).collect();
        self.define(result, pieces);
    }

    /// The lanes of `table` that `indices` name. LLVM makes one permutation of this.
    pub(super) fn look_up(&self, table: Val, indices: Val) -> Val {
        let w = self.writer;
        w.assemble(&(0..self.width).map(|lane| w.extract(table, w.lane(indices, lane))).collect::<Vec<_>>())
    }
}
