//! Writes large outputs past the caches. That saves reading each line before it is overwritten.

use cruller_ir::passes::{Address, Roots};
use cruller_ir::{EntitySet, Flags, Function, InstData, Leaf, Op, Space, Type, Value};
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
    // A store that releases is a plain move, which may overtake the streamed ones before it.
    if accesses.iter().any(|data| data.op == Op::Store && data.flags.contains(Flags::ORDERED)) {
        return streamed;
    }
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

#[cfg(test)]
mod tests {
    use cruller_program::{Effort, Facts, Simd};

    use super::*;
    use crate::Settings;

    /// Whether a large output streams, if a store with these flags follows it.
    fn streams(flags: &str) -> bool {
        let text = format!(
            "kernel k 64
            store align 4 arg0+0:global, 1:i32
            store {flags} align 4 arg1+8:global, 1:i32"
        );
        let function: Function = text.parse().unwrap();
        let mut facts = Facts { global_size: Some([LEAST_SIZE, 1, 1]), ..Facts::default() };
        facts.arguments.insert(0, ArgumentFact::Buffer { aligned: true, disjoint: true });
        let settings =
            Settings { simd: Simd::Avx2, sub_group_size: 8, facts: &facts, effort: Effort::Full, tile: None };
        !streamed_buffers(&function, &Plan::arrange(&function, &settings)).is_empty()
    }

    #[test]
    fn an_output_that_a_store_releases_is_not_streamed() {
        assert!(streams("volatile"));
        assert!(!streams("volatile ordered"));
    }
}
