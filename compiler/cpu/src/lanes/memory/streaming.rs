//! Writes large outputs past the caches. That saves reading each line before it is overwritten.

use cruller_ir::passes::{Address, Roots};
use cruller_ir::{EntitySet, Function, InstData, Leaf, Op, Space, Type, Value};
use cruller_program::{ArgumentFact, BUFFER_ALIGNMENT};

use super::Lanes;
use crate::plan::Plan;

/// An output of this many bytes would have left the cache anyway before the next kernel read it.
const LEAST_SIZE: u64 = 12 << 20;

/// The buffers that a launch writes much of, and never reads.
pub fn streamed_buffers(function: &Function, plan: &Plan) -> EntitySet<Value> {
    let mut streamed = EntitySet::new();
    let Some(items) = plan.facts.global_size.map(|size| size.iter().product::<u64>()) else { return streamed };
    let roots = Roots::new(function, &plan.facts);
    let accesses: Vec<&InstData> =
        function.body.insts().into_iter().map(|inst| &function[inst]).filter(|data| data.op.is_access()).collect();
    for (root, leaf) in function.used_leaves() {
        let Leaf::Argument { index, .. } = leaf else { continue };
        let own = accesses.iter().filter(|data| roots.of(data.operands[0]) == root);
        if plan.facts.arguments.get(&index) == Some(&ArgumentFact::Buffer { aligned: true, disjoint: true })
            && function.ty(root) == Type::Ptr(Space::Global)
            && own.clone().all(|data| data.op == Op::Store && data.is_plain())
            && own.map(|data| function.access_size(data)).sum::<u64>().saturating_mul(items) >= LEAST_SIZE
        {
            streamed.insert(root);
        }
    }
    streamed
}

impl Lanes<'_> {
    /// Whether a store may stream, where its row starts `offset` bytes after the tile's first address.
    pub(super) fn may_stream(&self, data: &InstData, offset: i64) -> bool {
        let address = data.operands[0];
        self.streamed.contains(Address::of(self.function, address).base)
            && self.shapes[address].base.zeros() >= BUFFER_ALIGNMENT.ilog2()
            && offset % BUFFER_ALIGNMENT as i64 == 0
    }

    /// Makes streamed stores visible to other threads. It is due before the entry point returns.
    pub fn finish_streams(&self) {
        if !self.streamed.is_empty() {
            self.writer.intrinsic("x86.sse.sfence", &[], &[]);
        }
    }
}
