//! Makes each lane move more at once where lanes are apart in memory.

use cruller_ir::shapes::{Dims, Shapes};
use cruller_ir::{Builder, Function, Inst, InstData, Op, Space, Type, Value, Values, passes};

use crate::plan::{Plan, likely_stride};

/// Merges a work-item's adjacent accesses, unless neighbouring lanes are adjacent already or share their address.
pub fn merge_strided_accesses(function: &mut Function, plan: &Plan) {
    let (shapes, original) = (plan.probe(function), function.clone());
    passes::merge_accesses(function, &plan.facts, |data| is_strided(&original, &shapes, data));
}

/// Whether there are gaps between what neighbouring lanes access. Private arrays will be interleaved, so have none.
pub(super) fn is_strided(function: &Function, shapes: &Shapes, data: &InstData) -> bool {
    let (pointer, lanes) = (data.operands[0], shapes.tile().extent[0] as usize);
    let is_near = |step: i64| step.unsigned_abs() <= function.access_size(data);
    let step = |lane: usize| shapes[pointer].offset(lane).wrapping_sub(shapes[pointer].offset(lane - 1));
    function.ty(pointer) != Type::Ptr(Space::Private)
        && match shapes[pointer].free.contains(Dims::X) {
            true => !likely_stride(function, shapes, pointer).is_some_and(is_near),
            false => !(1..lanes).map(step).any(is_near),
        }
}

/// Moves runs of 8- and 16-bit elements as 32-bit ones. Shifts take those apart more cheaply than shuffles do.
pub fn pack_small_elements(function: &mut Function) {
    passes::rewrite(function, |builder, inst| {
        let data = &builder[inst];
        if !matches!(data.op, Op::Load | Op::Store) || builder.ty(data.operands[0]) == Type::Ptr(Space::Private) {
            return None;
        }
        let (bits, count) = (builder.bits(data.elements()[0]), data.elements().len() as u32);
        let packed = [32, 16].into_iter().find(|&packed| packed > bits && (bits * count).is_multiple_of(packed))?;
        Some(pack(builder, inst, Type::int(bits)?, Type::int(packed)?))
    });
}

fn pack(builder: &mut Builder, inst: Inst, small: Type, packed: Type) -> Values {
    let data = builder[inst].clone();
    let shifts = (0..packed.bits(0)).step_by(small.bits(0) as usize).map(u64::from);
    let runs = data.elements().chunks(shifts.clone().count());
    let mut results = Values::new();
    let access = if data.op == Op::Store {
        let join = |run: &[Value]| {
            run.iter().zip(shifts.clone()).fold(builder.constant(packed, 0), |word, (&element, shift)| {
                let bits = builder.typed(Op::Bitcast, &[element], small);
                let wide = builder.resize(bits, packed, false);
                let placed = builder.with_constant(Op::Shl, wide, shift);
                builder.pure(Op::Or, &[word, placed])
            })
        };
        let words: Vec<Value> = runs.map(join).collect();
        builder.store(data.operands[0], &words, data.align)
    } else {
        let (load, ty) = (builder.load(data.operands[0], packed, runs.len(), data.align), builder.ty(data.results[0]));
        for word in builder[load].results.clone() {
            for shift in shifts.clone() {
                let moved = builder.with_constant(Op::Lshr, word, shift);
                let bits = builder.resize(moved, small, false);
                results.push(builder.typed(Op::Bitcast, &[bits], ty));
            }
        }
        load
    };
    builder[access].flags = data.flags;
    results
}
