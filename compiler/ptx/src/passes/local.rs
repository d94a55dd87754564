//! What the passes that use local memory have in common.

use cruller_ir::passes::{Address, Roots};
use cruller_ir::{Builder, Dim, Function, Inst, InstData, Leaf, Node, Op, Slot, Space, System, Type, Value};
use cruller_program::Facts;
use cruller_program::nvidia::LOCAL_MEMORY_SIZE;

use crate::emit::SHARED_ALIGNMENT;

/// Whether it takes local memory whose size only the launch knows.
pub fn has_local_arguments(function: &Function) -> bool {
    let is_one = |(value, leaf)| matches!(leaf, Leaf::Argument { .. }) && function.ty(value) == Type::Ptr(Space::Local);
    function.used_leaves().into_iter().any(is_one)
}

/// The bytes of local memory that a block may yet be given.
pub fn local_room(function: &Function) -> u64 {
    let used = function.layout(Space::Local).size + u64::from(SHARED_ALIGNMENT);
    if has_local_arguments(function) { 0 } else { u64::from(LOCAL_MEMORY_SIZE).saturating_sub(used) }
}

/// Whether a lane may wait in a loop for another. That one must then not be made to wait for it in turn.
pub fn may_spin(function: &Function) -> bool {
    let polls = |data: &InstData| !data.is_plain() || data.op.is_atomic() || data.op == Op::Assembly;
    let mut spins = false;
    function.body.for_each_node(&mut |node| spins |= matches!(node, Node::Loop(_)) && node.any_inst(function, &polls));
    spins
}

/// The thread's number in a block of this size.
pub fn thread_number(builder: &mut Builder, size: [u32; 3]) -> Value {
    let zero = builder.constant(Type::I32, 0);
    Dim::ALL.into_iter().filter(|dim| size[dim.index()] > 1).rfold(zero, |outer, dim| {
        let id = builder.leaf(Type::I32, Leaf::System(System::LocalId(dim)));
        let start = builder.with_constant(Op::Mul, outer, size[dim.index()].into());
        builder.pure(Op::Add, &[start, id])
    })
}

/// A slot whose every access is in plain sight, and has a narrow address.
pub struct Array {
    pub slot: Slot,
    pub pointer: Value,
    pub accesses: Vec<Inst>,
}

/// All such slots of a space.
pub fn arrays(function: &Function, facts: &Facts, space: Space) -> Vec<Array> {
    let roots = Roots::new(function, facts);
    let (escaping, mut all) = (roots.escaping(function), function.body.insts());
    all.retain(|&inst| function[inst].op.is_access());
    let array = |(pointer, leaf)| {
        let Leaf::Slot(slot) = leaf else { return None };
        let accesses: Vec<_> =
            all.iter().copied().filter(|&inst| roots.of(function[inst].operands[0]) == pointer).collect();
        let is_narrow = |&inst: &Inst| {
            let address = Address::of(function, function[inst].operands[0]);
            address.base == pointer && address.offset.is_none_or(|offset| function.ty(offset) == Type::I32)
        };
        (function.slots[slot].space == space && !escaping.contains(pointer) && accesses.iter().all(is_narrow))
            .then_some(Array { slot, pointer, accesses })
    };
    function.used_leaves().into_iter().filter_map(array).collect()
}

/// The bytes from the base of a narrow address.
pub fn whole_offset(builder: &mut Builder, address: Address) -> Value {
    let offset = address.offset.unwrap_or_else(|| builder.constant(Type::I32, 0));
    builder.with_constant(Op::Add, offset, address.displacement as u64)
}
