//! Dissolves groups that are too small to fill vectors, so that tiles can span them.

use cruller_ir::{Builder, Dim, Function, Leaf, Op, SlotData, Space, System, Type, Value, Values, passes};
use cruller_program::Facts;

/// Groups of fewer work-items than this are dissolved.
const SMALL_GROUP: u32 = 32;

/// Computes local and group ids from the global ones, if the work-items of a group do not cooperate. One that is alone
/// in its group has nobody to wait for, and its local arrays become private.
pub fn dissolve_small_groups(function: &mut Function, facts: &Facts) {
    if passes::Optional::Ungroup.is_off() {
        return;
    }
    let Some(size) = facts.local_size.filter(|size| size.iter().product::<u32>() < SMALL_GROUP) else { return };
    let is_alone = size == [1; 3];
    let escaping = passes::Roots::new(function, facts).escaping(function);
    let leaf_cooperates = |(value, leaf): (Value, Leaf)| match leaf {
        // A local pointer that escapes would keep its type, and so seem not to alias the private array.
        Leaf::Slot(_) if is_alone && !escaping.contains(value) => false,
        _ => function.ty(value) == Type::Ptr(Space::Local),
    };
    let cooperates = function.uses_sub_groups()
        || function.body.any_inst(function, &|data| match data.op {
            Op::Barrier => !is_alone,
            op => matches!(op, Op::IsLocal | Op::IsPrivate),
        });
    if cooperates || crate::plan::may_wait(function) || function.used_leaves().into_iter().any(leaf_cooperates) {
        return;
    }
    passes::rewrite(function, |builder, inst| (builder[inst].op == Op::Barrier).then(Values::new));
    passes::replace_leaves(function, |builder, value, leaf| {
        let ty = builder.ty(value);
        match leaf {
            Leaf::System(System::LocalId(dim)) => Some(split_id(builder, Op::Urem, dim, size, ty, facts)),
            Leaf::System(System::GroupId(dim)) => Some(split_id(builder, Op::Udiv, dim, size, ty, facts)),
            Leaf::Slot(slot) if ty == Type::Ptr(Space::Local) => {
                let data = SlotData { space: Space::Private, ..builder.slots[slot].clone() };
                let private = builder.add_slot(data);
                Some(builder.typed(Op::SpaceCast, &[private], ty))
            }
            _ => None,
        }
    });
}

/// The quotient or remainder of a work-item's place in the range by the size of a group.
fn split_id(builder: &mut Builder, op: Op, dim: Dim, size: [u32; 3], ty: Type, facts: &Facts) -> Value {
    let wide = if facts.huge { Type::I64 } else { Type::I32 };
    let mut place = builder.leaf(wide, Leaf::System(System::GlobalId(dim)));
    if !facts.zero_offset {
        let offset = builder.leaf(wide, Leaf::System(System::GlobalOffset(dim)));
        place = builder.pure(Op::Sub, &[place, offset]);
    }
    let part = builder.with_constant(op, place, size[dim.index()].into());
    builder.resize(part, ty, false)
}
