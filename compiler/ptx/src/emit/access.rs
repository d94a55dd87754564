//! Loads, stores and atomic operations.

use cruller_export::Val;
use cruller_ir::{Flags, InstData, Op, Space, Type};

use super::Emitter;

impl Emitter<'_> {
    pub(super) fn access(&self, data: &InstData) -> Vec<Val> {
        let (writer, operands) = (self.writer, self.all(&data.operands));
        self.order(data);
        let results = match data.op {
            Op::Load => self.load(data, operands[0]),
            Op::Store => {
                let value = if operands.len() == 2 { operands[1] } else { writer.assemble(&operands[1..]) };
                writer.store_aligned(operands[0], value, data.align, !data.is_plain());
                Vec::new()
            }
            Op::AtomicCompareSwap => vec![writer.relaxed_compare_swap(operands[0], operands[1], operands[2])],
            op => vec![writer.relaxed_atomic(op, operands[0], operands[1])],
        };
        self.order(data);
        results
    }

    /// `membar` is a sequentially consistent fence, and a volatile access is a relaxed one.
    fn order(&self, data: &InstData) {
        if data.flags.contains(Flags::ORDERED) {
            let is_local = self.function.ty(data.operands[0]) == Type::Ptr(Space::Local);
            self.nvvm(if is_local { "membar.cta" } else { "membar.gl" }, &[]);
        }
    }

    fn load(&self, data: &InstData, pointer: Val) -> Vec<Val> {
        let (writer, element, count) = (self.writer, self.ty(self.function.ty(data.results[0])), data.results.len());
        let ty = if count == 1 { element } else { writer.vector(element, count) };
        let loaded = match self.function.ty(data.operands[0]) {
            Type::Ptr(Space::Constant) if data.is_plain() => writer.load_invariant(ty, pointer, data.align),
            _ => writer.load_aligned(ty, pointer, data.align, !data.is_plain()),
        };
        if count == 1 { vec![loaded] } else { (0..count).map(|index| writer.lane(loaded, index)).collect() }
    }
}
