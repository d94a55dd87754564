//! What threads do together.
//!
//! Since Volta the lanes of a warp may drift apart at any time, so each operation among them names those that take
//! part. The tree says who they are: a ballot at each condition that may differ within a warp. Lanes that a short
//! warp lacks count as having exited, and may be named.

use cruller_export::Val;
use cruller_ir::shapes::Scope;
use cruller_ir::{InstData, Node, Op, Value};
use cruller_program::nvidia::WARP_SIZE;

use super::Emitter;

impl Emitter<'_> {
    /// Whether lanes may part at a node's condition, and something inside it must know.
    pub(super) fn parts_members(&self, node: &Node, condition: Value) -> bool {
        self.shapes[condition].scope > Scope::SubGroup
            && node.any_inst(self.function, &|data| data.op.involves_sub_group())
    }

    pub(super) fn ballot(&self, members: Val, vote: Val) -> Val {
        self.nvvm("vote.ballot.sync", &[members, vote])
    }

    pub(super) fn exchange(&self, data: &InstData, members: Val) -> Val {
        match self.all(&data.operands)[..] {
            [value, lane] => {
                let last_lane = self.writer.constant_like(lane, (WARP_SIZE - 1).into());
                self.nvvm("shfl.sync.idx.i32", &[members, value, lane, last_lane])
            }
            _ => self.ballot(members, self.get(data.operands[0])),
        }
    }

    pub(super) fn synchronise(&self, op: Op, members: Val) {
        match op {
            Op::Barrier => self.nvvm("barrier.cta.sync.aligned.all", &[self.writer.constant_like(members, 0)]),
            Op::SubGroupBarrier => self.nvvm("bar.warp.sync", &[members]),
            Op::GroupFence => self.nvvm("membar.cta", &[]),
            _ => self.nvvm("membar.gl", &[]),
        };
    }
}
