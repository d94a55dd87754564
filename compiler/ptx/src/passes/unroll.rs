//! Puts more loads in flight at once.

use cruller_ir::passes::{self, Remainder};
use cruller_ir::{Effect, Function, InstData, Loop};
use cruller_program::Facts;

use crate::emit::has_few_threads;

/// The most instructions that an unrolled body may have.
const BUDGET: usize = 640;

/// The most iterations in an unrolled body, for a loop of known length.
const MAX_TIMES: usize = 64;

/// The same for any other loop, which pays a comparison for each and may be short. It is also what fills a wide load.
const USUAL_TIMES: usize = 4;

/// The same where there are too few threads to hide one another's latency.
const DEEP_TIMES: usize = 32;

/// Unrolls the innermost loops that load. Addresses are narrow afterwards.
pub fn unroll_loading_loops(function: &mut Function, facts: &Facts, is_bold: bool) {
    let usual = if is_bold && has_few_threads(facts) { DEEP_TIMES } else { USUAL_TIMES };
    passes::unroll_loops(function, Remainder::After, &|function, node| times(function, node, usual));
    passes::narrow_addresses(function, facts);
    passes::hoist_invariants(function);
}

fn times(function: &Function, node: &Loop, usual: usize) -> Option<usize> {
    let loads = node.body.any_inst(function, &|data| data.op.effect() == Effect::Read);
    // Lanes would meet at these in another grouping if some ran unrolled iterations and some did not.
    let meets = |data: &InstData| matches!(data.op.effect(), Effect::Lanes | Effect::Sync) || is_signal(data);
    if !loads || node.body.any_inst(function, &meets) {
        return None;
    }
    let most = (1 << (BUDGET / node.body.nodes.len()).checked_ilog2()?).min(MAX_TIMES);
    let exact = passes::trip_count(function, node).map_or(1, |count| 1 << count.trailing_zeros().min(most.ilog2()));
    Some(exact.max(usual.min(most)))
}

fn is_signal(data: &InstData) -> bool {
    !data.is_plain() && !data.op.is_atomic()
}
