//! Computes the global ids of a huge range, for which the 32-bit shortcut of the payload will not do.

use cruller_ir::{Function, Leaf, Op, System, passes};
use cruller_program::Facts;

/// Replaces each global id with its definition, if the range may be huge.
pub fn expand(function: &mut Function, facts: &Facts) {
    if !facts.huge {
        return;
    }
    passes::replace_leaves(function, |builder, value, leaf| {
        let Leaf::System(System::GlobalId(dim)) = leaf else { return None };
        let ty = builder.ty(value);
        let [group, size, offset, local] =
            [System::GroupId, System::EnqueuedLocalSize, System::GlobalOffset, System::LocalId]
                .map(|which| builder.leaf(ty, Leaf::System(which(dim))));
        let start = builder.pure(Op::Mul, &[group, size]);
        let start = builder.pure(Op::Add, &[start, offset]);
        Some(builder.pure(Op::Add, &[start, local]))
    });
}
