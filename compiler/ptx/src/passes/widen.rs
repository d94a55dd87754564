//! Makes accesses as wide as their proved alignment allows, and no wider: the hardware faults on any other.

use cruller_ir::shapes::{LowBits, Shapes, Tile};
use cruller_ir::{Function, Op, Values, passes};
use cruller_program::Facts;

/// The most bytes that one instruction loads or stores.
pub const MAX_ACCESS: u32 = 16;

/// Afterwards each load and store of several elements moves a power of two of bytes, at a multiple of that size.
pub fn widen_accesses(function: &mut Function, facts: &Facts) {
    passes::merge_accesses(function, facts, |_| true);
    let shapes = Shapes::new(function, facts, Tile::ITEM);
    let mut address_bits = cruller_ir::SecondaryMap::new();
    for inst in function.body.insts().into_iter().filter(|&inst| function[inst].op.is_access()) {
        let (proved, promised) = (shapes[function[inst].operands[0]].base, function[inst].align.ilog2());
        address_bits[inst] = if proved.count > promised { proved } else { LowBits::new(0, promised) };
    }
    passes::rewrite(function, |builder, inst| {
        let data = builder[inst].clone();
        if !matches!(data.op, Op::Load | Op::Store) || data.elements().len() == 1 {
            return None;
        }
        let (ty, size, known) = (builder.ty(data.elements()[0]), builder.bytes(data.elements()[0]), address_bits[inst]);
        let (mut rest, mut offset, mut results) = (data.elements(), 0, Values::new());
        while !rest.is_empty() {
            let align = 1 << LowBits::new(known.bits.wrapping_add(offset), known.count).zeros().min(MAX_ACCESS.ilog2());
            let fitting = if ty.space().is_some() { 1 } else { (align / size).max(1) as usize };
            let piece = rest.split_off(..fitting.min(1 << rest.len().ilog2())).expect("no more than the rest");
            let pointer = builder.displace(data.operands[0], offset as i64);
            let access = match data.op {
                Op::Load => builder.load(pointer, ty, piece.len(), align),
                _ => builder.store(pointer, piece, align),
            };
            builder[access].flags = data.flags;
            results.extend(builder[access].results.iter().copied());
            offset += u64::from(size) * piece.len() as u64;
        }
        Some(results)
    });
}
