//! Variables that ask for more alignment than a device gives to local and private memory.

use cruller_ir::passes::{Roots, replace_leaves};
use cruller_ir::{Function, Leaf, Op, SlotData, Space};
use cruller_program::Facts;

/// What every device gives: the alignment of OpenCL's widest type.
const GIVEN: u32 = 128;

/// Afterwards no local or private slot needs more. One whose address can be seen is padded, and starts further in.
pub fn pad_overaligned(function: &mut Function) {
    let is_overaligned = |data: &SlotData| data.space != Space::Constant && data.align > GIVEN;
    if !function.slots.values().any(is_overaligned) {
        return;
    }
    let escaping = Roots::new(function, &Facts::default()).escaping(function);
    replace_leaves(function, |builder, start, leaf| {
        let Leaf::Slot(slot) = leaf else { return None };
        let data = Some(&mut builder.slots[slot]).filter(|data| is_overaligned(data))?;
        let wanted = std::mem::replace(&mut data.align, GIVEN);
        escaping.contains(start).then(|| {
            builder.slots[slot].size = builder.slots[slot].size.saturating_add(wanted - GIVEN);
            let ty = builder.size_type();
            let address = builder.typed(Op::Bitcast, &[start], ty);
            let negated = builder.with_constant(Op::Mul, address, u64::MAX);
            let padding = builder.with_constant(Op::And, negated, (wanted - 1).into());
            builder.pure(Op::PtrAdd, &[start, padding])
        })
    });
}
