//! Puts more loads in flight at once, and drops those that repeat.

use cruller_ir::passes::{self, Remainder};
use cruller_ir::{Block, Effect, Function, InstData, Loop, Node, Op, SecondaryMap, Space, Type, Value};
use cruller_program::Facts;
use rustc_hash::FxHashMap;

/// The most instructions that an unrolled body may have.
const BUDGET: usize = 640;

/// The most iterations in an unrolled body, for a loop of known length.
const MAX_TIMES: usize = 64;

/// The same for any other loop, which pays a comparison for each and may be short. It is also what fills a wide load.
const USUAL_TIMES: usize = 4;

/// Unrolls the innermost loops that load. Addresses are narrow afterwards.
pub fn unroll_loading_loops(function: &mut Function, facts: &Facts) {
    passes::unroll_loops(function, Remainder::After, &times);
    passes::narrow_addresses(function, facts);
    passes::hoist_invariants(function);
}

fn times(function: &Function, node: &Loop) -> Option<usize> {
    let loads = node.body.any_inst(function, &|data| data.op.effect() == Effect::Read);
    // Lanes would meet at these in another grouping if some ran unrolled iterations and some did not.
    let meets = |data: &InstData| matches!(data.op.effect(), Effect::Lanes | Effect::Sync) || is_signal(data);
    if !loads || node.body.any_inst(function, &meets) {
        return None;
    }
    let most = (1 << (BUDGET / node.body.nodes.len()).checked_ilog2()?).min(MAX_TIMES);
    let exact = passes::trip_count(function, node).map_or(1, |count| 1 << count.trailing_zeros().min(most.ilog2()));
    Some(exact.max(USUAL_TIMES.min(most)))
}

fn is_signal(data: &InstData) -> bool {
    !data.is_plain() && !data.op.is_atomic()
}

/// Of equal reads of constant memory or of a texture in one block, keeps the first. Neighbours in a stencil have many.
pub fn share_loads(function: &mut Function) {
    let mut names = SecondaryMap::new();
    find_repeats(function, &function.body, &mut names);
    let mut body = std::mem::take(&mut function.body);
    passes::rename(function, &mut body, &|value| names[value].unwrap_or(value));
    function.body = body;
    passes::simplify(function);
}

fn find_repeats(function: &Function, block: &Block, names: &mut SecondaryMap<Value, Option<Value>>) {
    let mut loaded = FxHashMap::default();
    for node in &block.nodes {
        node.blocks().iter().for_each(|inner| find_repeats(function, inner, names));
        let &Node::Inst(inst) = node else { continue };
        let data = &function[inst];
        let is_constant = || data.is_plain() && function.ty(data.operands[0]) == Type::Ptr(Space::Constant);
        if data.op == Op::ImageSample || data.op == Op::Load && is_constant() {
            for (index, &result) in data.results.iter().enumerate() {
                names[result] =
                    Some(*loaded.entry((data.operands.clone(), index, function.ty(result))).or_insert(result));
            }
        }
    }
}
