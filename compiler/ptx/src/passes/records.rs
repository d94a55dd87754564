//! Lets a warp store its lanes' records together.
//!
//! Where each lane stores a structure piece by piece, every piece is a partial write of another sector. Instead the
//! lanes lay their records out in local memory, and then store all pieces in order, neighbours side by side.

use cruller_ir::passes::{self, Address};
use cruller_ir::shapes::{Scope, Shapes, Tile};
use cruller_ir::{Block, Builder, Function, Inst, InstData, Op, SecondaryMap, SlotData, Space, Type, Value, Values};
use cruller_program::Facts;
use cruller_program::nvidia::WARP_SIZE;

use super::MAX_ACCESS;
use super::local::{local_room, may_spin, thread_number};
use crate::traffic::BANK;

/// With fewer pieces than this, the cache takes the partial writes as fast as memory takes the whole.
const MIN_PIECES: u32 = 3;

/// Needs merged accesses with narrow addresses, and keeps those narrow.
pub fn store_records_together(function: &mut Function, facts: &Facts) {
    let Some(local_size) = facts.local_size.filter(|_| !may_spin(function)) else { return };
    let (shapes, mut pieces) = (Shapes::new(function, facts, Tile::ITEM), SecondaryMap::<Inst, Option<u32>>::new());
    let (mut longest, mut widest) = (0, BANK);
    for inst in function.body.insts() {
        pieces[inst] = piece_size(function, &shapes, &function[inst]);
        if let Some(piece) = pieces[inst] {
            (longest, widest) = (longest.max(function.access_size(&function[inst]) as u32), widest.max(piece));
        }
    }
    // An odd number of pieces keeps the lanes in different banks.
    let row = (longest.div_ceil(widest) | 1) * widest;
    let size = row * local_size.iter().product::<u32>().next_multiple_of(WARP_SIZE);
    if longest == 0 || u64::from(size) > local_room(function) {
        return;
    }
    let rows = function.add_slot(SlotData { space: Space::Local, size, align: MAX_ACCESS, bytes: Vec::new() });
    passes::rewrite(function, |builder, inst| {
        let (piece, store) = (pieces[inst]?, builder[inst].clone());
        let thread = thread_number(builder, local_size);
        let lane = builder.with_constant(Op::Urem, thread, WARP_SIZE.into());
        Exchange { rows, row, thread, lane, piece, store }.write(builder);
        Some(Values::new())
    });
    passes::narrow_addresses(function, facts);
}

/// The size of the pieces in which a store of a record would be made, if it is worth making together.
fn piece_size(function: &Function, shapes: &Shapes, data: &InstData) -> Option<u32> {
    if data.op != Op::Store || !data.is_plain() || function.ty(data.operands[0]) != Type::Ptr(Space::Global) {
        return None;
    }
    let (address, size) = (Address::of(function, data.operands[0]), function.access_size(data) as u32);
    let align = shapes[data.operands[0]].alignment().max(data.align);
    let piece = 1 << (align | size | MAX_ACCESS).trailing_zeros();
    let is_narrow = shapes[address.base].scope == Scope::Launch && function.ty(address.offset?) == Type::I32;
    let is_record = shapes[data.operands[0]].scope == Scope::Item && size / piece >= MIN_PIECES;
    let element = data.elements()[0];
    (is_narrow && is_record && function.ty(element).space().is_none() && piece >= BANK.max(function.bytes(element)))
        .then_some(piece)
}

/// One store. Piece `p` of lane `l` has the number `l * pieces + p`, and falls to the lane of that number modulo 32.
struct Exchange {
    /// Local memory with a row of `row` bytes for each thread.
    rows: Value,
    row: u32,
    thread: Value,
    lane: Value,
    piece: u32,
    store: InstData,
}

impl Exchange {
    fn write(&self, builder: &mut Builder) {
        let count = builder.access_size(&self.store) as u32 / self.piece;
        let own_row = self.row_of(builder, self.thread);
        builder.store(own_row, self.store.elements(), self.piece);
        let present = builder.boolean(true);
        let ballot = builder.append(Op::Ballot, &[present], &[Type::I32]);
        let active = builder[ballot].results[0];
        builder.append(Op::SubGroupBarrier, &[], &[]);
        (0..count).for_each(|turn| self.help(builder, active, turn, count));
        let has_gaps = builder.with_constant(Op::Ne, active, u64::MAX);
        only_if(builder, has_gaps, |builder| self.store_the_rest(builder, active, count));
        builder.append(Op::SubGroupBarrier, &[], &[]);
    }

    fn row_of(&self, builder: &mut Builder, thread: Value) -> Value {
        let offset = builder.with_constant(Op::Mul, thread, self.row.into());
        builder.pure(Op::PtrAdd, &[self.rows, offset])
    }

    /// Stores a piece that falls to this lane.
    fn help(&self, builder: &mut Builder, active: Value, turn: u32, count: u32) {
        let number = builder.with_constant(Op::Add, self.lane, (turn * WARP_SIZE).into());
        let owner = builder.with_constant(Op::Udiv, number, count.into());
        let first = builder.with_constant(Op::Mul, owner, count.into());
        let index = builder.pure(Op::Sub, &[number, first]);
        let within = builder.with_constant(Op::Mul, index, self.piece.into());

        let warp = builder.pure(Op::Sub, &[self.thread, self.lane]);
        let thread = builder.pure(Op::Add, &[warp, owner]);
        let row = self.row_of(builder, thread);
        let source = builder.pure(Op::PtrAdd, &[row, within]);
        let (ty, length) = (builder.ty(self.store.elements()[0]), self.store.elements().len() / count as usize);
        let load = builder.load(source, ty, length, self.piece);

        let address = Address::of(builder, self.store.operands[0]);
        let shuffle = builder.append(Op::Shuffle, &[address.offset.expect("it varies"), owner], &[Type::I32]);
        let (start, elements) = (builder[shuffle].results[0], builder[load].results.clone());
        let offset = builder.pure(Op::Add, &[start, within]);
        let target = builder.pure(Op::PtrAdd, &[address.base, offset]);
        let target = builder.displace(target, address.displacement);
        let is_wanted = has_lane(builder, active, owner);
        only_if(builder, is_wanted, |builder| _ = builder.store(target, &elements, self.piece));
    }

    /// Stores the lane's own pieces that fall to lanes which are not here.
    fn store_the_rest(&self, builder: &mut Builder, active: Value, count: u32) {
        let (first, absent) = (builder.with_constant(Op::Mul, self.lane, count.into()), builder.not(active));
        for (index, elements) in (0..).zip(self.store.elements().chunks(self.store.elements().len() / count as usize)) {
            let helper = builder.with_constant(Op::Add, first, index);
            let target = builder.displace(self.store.operands[0], index as i64 * i64::from(self.piece));
            let is_left = has_lane(builder, absent, helper);
            only_if(builder, is_left, |builder| _ = builder.store(target, elements, self.piece));
        }
    }
}

/// Whether a set has the lane of a number modulo 32.
fn has_lane(builder: &mut Builder, lanes: Value, number: Value) -> Value {
    let shifted = builder.pure(Op::Lshr, &[lanes, number]);
    let bit = builder.with_constant(Op::And, shifted, 1);
    builder.with_constant(Op::Ne, bit, 0)
}

fn only_if(builder: &mut Builder, condition: Value, build: impl FnOnce(&mut Builder)) {
    let arm = builder.block(|inner| {
        build(inner);
        Vec::new()
    });
    builder.branch(condition, [arm, Block::default()]);
}
