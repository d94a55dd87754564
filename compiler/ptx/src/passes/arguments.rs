//! Turns what is known of pointer arguments into things that later passes see in the IR.

use cruller_ir::passes::{self, Roots};
use cruller_ir::{Effect, Function, Leaf, Op, SlotData, Space, Type};
use cruller_program::{ArgumentFact, Facts};

use super::MAX_ACCESS;
use crate::emit::SHARED_ALIGNMENT;

/// Makes local arguments of known size into slots, and aligns every local slot for the widest access.
pub fn declare_local_arguments(function: &mut Function, facts: &Facts) {
    passes::replace_leaves(function, |builder, _, leaf| {
        let Leaf::Argument { index, .. } = leaf else { return None };
        let &ArgumentFact::Local(size) = facts.arguments.get(&index)? else { return None };
        // What it points to is no larger than it, and so no more strictly aligned.
        let align = size.next_power_of_two().min(SHARED_ALIGNMENT);
        Some(builder.add_slot(SlotData { space: Space::Local, size, align, bytes: Vec::new() }))
    });
    for slot in function.slots.values_mut().filter(|slot| slot.space == Space::Local && slot.size >= MAX_ACCESS) {
        slot.align = slot.align.max(MAX_ACCESS);
    }
}

/// Moves each buffer that provably nothing writes into the constant space. Its accesses follow once they are narrowed,
/// and become `ld.global.nc`, which the assembler may move past stores and barriers.
pub fn mark_read_only(function: &mut Function, facts: &Facts) {
    if function.body.any_inst(function, &|data| data.op == Op::Assembly) {
        return;
    }
    let roots = Roots::new(function, facts);
    let accesses = function.body.insts().into_iter().map(|inst| &function[inst]).filter(|data| data.op.is_access());
    // Whoever reads a buffer as volatile expects another to write it.
    let changing = accesses.filter(|data| data.op.effect() == Effect::Write || !data.is_plain());
    let mut changing: Vec<_> = changing.map(|data| roots.of(data.operands[0])).collect();
    changing.sort_unstable();
    changing.dedup();
    passes::replace_leaves(function, |builder, value, leaf| {
        let is_buffer = matches!(leaf, Leaf::Argument { .. }) && builder.ty(value) == Type::Ptr(Space::Global);
        if !is_buffer || changing.iter().any(|&root| roots.may_alias(builder, facts, root, value)) {
            return None;
        }
        let constant = builder.leaf(Type::Ptr(Space::Constant), leaf);
        Some(builder.typed(Op::SpaceCast, &[constant], Type::Ptr(Space::Global)))
    });
}
