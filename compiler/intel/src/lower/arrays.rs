//! Finds the private arrays that can live in registers.
//!
//! A source may have an address for each lane, but a destination has only one. So any lane may read any element, but
//! the lanes must agree on which they write.

use cruller_ir::passes::{Address, Roots};
use cruller_ir::shapes::{Scope, Shapes, Tile};
use cruller_ir::{Function, Leaf, Op, Space, Type, Value};
use cruller_program::Facts;

/// The most bytes of arrays in registers for a work-item. At the narrowest width they fill half of the registers.
const MAX_BYTES: u32 = 256;

/// The pointers to the slots that are to be registers. Addresses must be narrow.
pub fn in_registers(function: &Function, facts: &Facts) -> Vec<Value> {
    let size = |leaf: Leaf| if let Leaf::Slot(slot) = leaf { function.slots[slot].size } else { u32::MAX };
    let mut slots: Vec<(u32, Value)> =
        function.used_leaves().into_iter().map(|(value, leaf)| (size(leaf), value)).collect();
    slots.retain(|&(size, value)| size <= MAX_BYTES && function.ty(value) == Type::Ptr(Space::Private));
    if slots.is_empty() {
        return Vec::new();
    }
    let (roots, shapes) = (Roots::new(function, facts), Shapes::new(function, facts, Tile::ITEM));
    let escaping = roots.escaping(function);
    for data in function.body.insts().into_iter().map(|inst| &function[inst]).filter(|data| data.op.is_access()) {
        let (root, Address { base, offset, displacement }) =
            (roots.of(data.operands[0]), Address::of(function, data.operands[0]));
        let is_uniform = offset.is_none_or(|offset| shapes[offset].scope <= Scope::SubGroup);
        let is_dwords = function.bits(data.elements()[0]) == 32 && data.align >= 4 && data.is_plain();
        let end = displacement + 4 * data.elements().len() as i64;
        let is_simple = base == root && is_dwords && (data.op == Op::Load || data.op == Op::Store && is_uniform);
        let is_inside = |size: u32| offset.is_some() || displacement >= 0 && end <= size.into();
        slots.retain(|&(size, slot)| slot != root || is_simple && is_inside(size));
    }
    slots.retain(|&(_, slot)| !escaping.contains(slot));
    slots.sort();
    let mut total = 0;
    let fitting = slots.into_iter().take_while(|(size, _)| {
        total += size;
        total <= MAX_BYTES
    });
    fitting.map(|(_, slot)| slot).collect()
}
