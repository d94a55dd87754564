//! The cost model that chooses a tile.

use cruller_ir::{Block, Function, InstData, Node, Op};
use cruller_program::Effort;

use super::{Plan, Tiling, has_barriers};

/// How often a loop is taken to repeat.
const TRIPS: f64 = 16.0;

/// The most instructions, counted once for each vector, that a tile may come to.
const CODE_BUDGET: usize = 12_000;

/// The cycles until a vector operation's result is ready, on recent cores.
pub fn latency(op: Op) -> u32 {
    use Op::*;
    match op {
        Sdiv | Udiv | Srem | Urem => 25,
        Fdiv | Sqrt => 13,
        Fadd | Fsub | Fmul | Fma | Mul | SmulHi | UmulHi | EstimateRecip | EstimateRsqrt | Load => 4,
        Bitcast | SpaceCast | PtrAdd => 0,
        _ => 2,
    }
}

/// Visits each instruction with an estimate of how often it runs.
pub(super) fn for_each_weighted(
    function: &Function,
    block: &Block,
    weight: f64,
    visit: &mut impl FnMut(&InstData, f64),
) {
    for node in &block.nodes {
        match node {
            Node::Inst(inst) => visit(&function[*inst], weight),
            Node::If(node) => node.arms.iter().for_each(|arm| for_each_weighted(function, arm, weight, visit)),
            Node::Loop(node) => for_each_weighted(function, &node.body, weight * TRIPS, visit),
        }
    }
}

pub(super) fn tiling(function: &Function, plan: &Plan) -> Tiling {
    if plan.effort == Effort::Quick {
        return Tiling::ONE;
    }
    let (lanes, size) = (u64::from(plan.simd.lanes()), function.body.insts().len().max(1));
    let most = plan.extent().map(|[x, y, _]| Tiling { parts: x.div_ceil(lanes) as usize, rows: y as usize });
    if let Some(whole) = most.filter(|&whole| has_barriers(function) && plan.is_whole_group(whole))
        && whole.vectors() <= 32
        && whole.vectors() * size <= CODE_BUDGET
    {
        return whole;
    }
    Tiling { parts: (CODE_BUDGET / size).clamp(1, 4).min(most.map_or(4, |most| most.parts)), rows: 1 }
}
