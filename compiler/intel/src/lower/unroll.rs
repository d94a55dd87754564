//! Chooses how far to unroll small counted loops, so that the loads of several iterations merge or overlap.

use std::cell::Cell;

use cruller_ir::passes::{self, Remainder};
use cruller_ir::shapes::{Scope, Shapes, Tile};
use cruller_ir::{Effect, Function, Loop};
use cruller_program::Facts;

/// The most instructions of an unrolled body.
const BUDGET: usize = 320;

/// The most instructions that unrolling may add to a kernel.
const GROWTH: usize = 4000;

/// The most iterations at a time: of a loop that reads memory in step, and of any other.
const MAX_TIMES: usize = 16;
const MAX_OTHER_TIMES: usize = 4;

/// Unrolls the innermost loops that have no branches.
pub fn unroll(function: &mut Function, facts: &Facts) {
    if function.body.has_loop() {
        let (shapes, room) = (Shapes::new(function, facts, Tile::ITEM), Cell::new(GROWTH));
        passes::unroll_loops(function, Remainder::Halving, &|function, node| {
            let times = times(function, &shapes, node, room.get())?;
            room.set(room.get().saturating_sub(2 * times * node.body.nodes.len()));
            Some(times)
        });
        passes::simplify(function);
    }
}

/// How many iterations to do at a time, if more than one.
fn times(function: &Function, shapes: &Shapes, node: &Loop, room: usize) -> Option<usize> {
    let has = |effect: Effect| node.body.any_inst(function, &|data| data.op.effect() == effect);
    let (size, is_in_step) = (node.body.nodes.len(), shapes[node.repeat].scope <= Scope::SubGroup);
    // Lanes with different counts would run different stages, and so miss each other at a ballot or a shuffle.
    if has(Effect::Sync) || has(Effect::Lanes) && !is_in_step {
        return None;
    }
    let (budget, most) = match has(Effect::Read) {
        true => (BUDGET, if is_in_step && !has(Effect::Write) { MAX_TIMES } else { MAX_OTHER_TIMES }),
        // Only the branch is saved.
        false => (BUDGET / 4, MAX_OTHER_TIMES),
    };
    let times = (budget.min(room / 2) / size.max(1)).min(most);
    (times > 1).then(|| 1 << times.ilog2())
}
