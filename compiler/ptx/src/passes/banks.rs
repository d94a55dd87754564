//! Shuffles a local array in memory where a warp's lanes would queue at one bank.
//!
//! The place within each row of banks is combined with the row's number by exclusive or. A row stays a row, and the
//! elements of a column come to lie in different banks.

use cruller_ir::passes::{self, Address};
use cruller_ir::shapes::Shapes;
use cruller_ir::{Function, Inst, Op, SecondaryMap, Space};
use cruller_program::Facts;

use super::local::{arrays, local_room, whole_offset};
use crate::traffic::{self, BANK, BANK_ROW};

/// What the arithmetic costs at each access, in turns at the banks.
const ADDRESS_COST: u32 = 1;

/// Needs accesses that have their final width.
pub fn spread_over_banks(function: &mut Function, facts: &Facts) {
    let (Some(local_size), arrays) = (facts.local_size, arrays(function, facts, Space::Local)) else { return };
    if arrays.is_empty() || local_room(function) < arrays.len() as u64 * u64::from(2 * BANK_ROW) {
        return;
    }
    let warp = traffic::warp_tile(local_size);
    let (shapes, mut times) = (Shapes::new(function, facts, warp), SecondaryMap::new());
    traffic::accesses(function).into_iter().for_each(|(inst, often)| times[inst] = often);
    let mut granules = SecondaryMap::<Inst, Option<u32>>::new();
    for array in arrays {
        let size = |inst: Inst| function.access_size(&function[inst]) as u32;
        let granule = array.accesses.iter().map(|&inst| size(inst)).fold(BANK, u32::max);
        let gain = |&inst: &Inst| {
            let turns = |place: &dyn Fn(u32) -> u32| {
                traffic::turns(&shapes[function[inst].operands[0]], size(inst), warp, place)
            };
            let after = turns(&|offset| offset ^ (offset >> row_shift(granule) & (BANK_ROW - granule))) + ADDRESS_COST;
            times[inst] * (f64::from(turns(&|offset| offset)) - f64::from(after))
        };
        if array.accesses.iter().all(|&inst| function[inst].align >= size(inst))
            && array.accesses.iter().map(gain).sum::<f64>() > 0.0
        {
            array.accesses.iter().for_each(|&inst| granules[inst] = Some(granule));
            let data = &mut function.slots[array.slot];
            (data.size, data.align) = (data.size.next_multiple_of(BANK_ROW), BANK_ROW);
        }
    }
    passes::rewrite(function, |builder, inst| {
        let (granule, address) = (granules[inst]?, Address::of(builder, builder[inst].operands[0]));
        let offset = whole_offset(builder, address);
        let row = builder.with_constant(Op::Lshr, offset, row_shift(granule).into());
        let change = builder.with_constant(Op::And, row, (BANK_ROW - granule).into());
        let offset = builder.pure(Op::Xor, &[offset, change]);
        builder[inst].operands[0] = builder.pure(Op::PtrAdd, &[address.base, offset]);
        builder[inst].align = builder[inst].align.min(granule);
        None
    });
    passes::simplify(function);
}

/// The shift of an offset that leaves the number of its row where the number of its granule was.
fn row_shift(granule: u32) -> u32 {
    (BANK_ROW / granule).ilog2()
}
