//! Moves private arrays that lanes index differently into local memory.
//!
//! In private memory each distinct index of a warp costs a line of the cache. Here the threads' arrays alternate word
//! by word, so each thread has a bank to itself whatever it indexes.

use cruller_ir::passes::{self, Address};
use cruller_ir::shapes::{Scope, Shapes, Tile};
use cruller_ir::{Builder, Function, Inst, Op, SecondaryMap, SlotData, Space, Type, Value, Values};
use cruller_program::Facts;
use cruller_program::nvidia::WARP_SIZE;

use super::local::{arrays, local_room, thread_number, whole_offset};
use crate::traffic::BANK;

/// The place of one array.
#[derive(Clone, Copy)]
struct Home {
    pointer: Value,
    /// The bytes that a thread has in a row.
    granule: u32,
    size: u32,
}

/// Needs narrow addresses and keeps them so.
pub fn stage_private_arrays(function: &mut Function, facts: &Facts) {
    let (Some(local_size), arrays) = (facts.local_size, arrays(function, facts, Space::Private)) else { return };
    let threads = local_size.iter().product::<u32>().next_multiple_of(WARP_SIZE);
    let (shapes, mut room) = (Shapes::new(function, facts, Tile::ITEM), local_room(function));
    let mut homes = SecondaryMap::<Inst, Option<Home>>::new();
    for array in arrays {
        let element_size = |&inst: &Inst| function.bytes(function[inst].elements()[0]);
        let is_simple = |inst: &Inst| !function[*inst].op.is_atomic() && function[*inst].align >= element_size(inst);
        let varies = |&inst: &Inst| {
            let offset = Address::of(function, function[inst].operands[0]).offset;
            offset.is_some_and(|offset| shapes[offset].scope == Scope::Item)
        };
        let granule = array.accesses.iter().map(element_size).fold(BANK, u32::max);
        let size = function.slots[array.slot].size.next_multiple_of(granule);
        let needed = u64::from(size + granule) * u64::from(threads);
        if needed <= room && array.accesses.iter().all(is_simple) && array.accesses.iter().any(varies) {
            room -= needed;
            let data = SlotData { space: Space::Local, size: size * threads, align: granule, bytes: Vec::new() };
            let home = Home { pointer: function.add_slot(data), granule, size };
            array.accesses.iter().for_each(|&inst| homes[inst] = Some(home));
        }
    }
    passes::rewrite(function, |builder, inst| {
        let (home, data) = (homes[inst]?, builder[inst].clone());
        let address = Address::of(builder, data.operands[0]);
        let (thread, mut results) = (thread_number(builder, local_size), Values::new());
        for (index, &element) in (0..).zip(data.elements()) {
            let (ty, size) = (builder.ty(element), builder.bytes(element));
            let address = Address { displacement: address.displacement + index * i64::from(size), ..address };
            let pointer = home.place(builder, address, size, thread, threads);
            let access = match data.op {
                Op::Load => builder.load(pointer, ty, 1, size),
                _ => builder.store(pointer, &[element], size),
            };
            results.extend(builder[access].results.iter().copied());
        }
        Some(results)
    });
    passes::narrow_addresses(function, facts);
}

impl Home {
    /// Programs get away with a stray index in private memory, so here it must reach no other thread's array.
    fn place(self, builder: &mut Builder, address: Address, size: u32, thread: Value, threads: u32) -> Value {
        let offset = whole_offset(builder, address);
        let offset = builder.with_constant(Op::Umin, offset, (self.size - size).into());
        let within = match size == self.granule {
            true => builder.constant(Type::I32, 0),
            false => builder.with_constant(Op::Urem, offset, self.granule.into()),
        };
        let row = builder.pure(Op::Sub, &[offset, within]);
        let row = builder.with_constant(Op::Mul, row, threads.into());
        let column = builder.with_constant(Op::Mul, thread, self.granule.into());
        let column = builder.pure(Op::Add, &[column, within]);
        let offset = builder.pure(Op::Add, &[column, row]);
        builder.pure(Op::PtrAdd, &[self.pointer, offset])
    }
}
