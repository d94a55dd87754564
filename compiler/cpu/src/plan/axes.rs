//! Chooses the dimension along which lanes run.

use cruller_ir::shapes::{Shapes, Tile};
use cruller_ir::{Block, Dim, Function, InstData, Leaf, Node, Op, Space, System, Type};
use cruller_program::cpu::Unit;

use super::Plan;
use super::stretch::TRIPS;

/// What a gather costs, where any other instruction costs 1.
const GATHER: f64 = 16.0;

/// How much better another dimension must be than x.
const MARGIN: f64 = 1.5;

/// Whether the kernel reads an id along a dimension.
pub fn uses(function: &Function, dim: Dim) -> bool {
    let ids = [System::GlobalId(dim), System::LocalId(dim)].map(Leaf::System);
    function.used_leaves().iter().any(|(_, leaf)| ids.contains(leaf))
}

/// The dimension with the fewest gathers and the fullest vectors.
pub fn lane_dimension(function: &Function, plan: &Plan) -> Dim {
    let is_used = |dim: Dim| uses(function, dim);
    // A group of unknown size may well be flat along another dimension.
    if !is_used(Dim::Y) && !is_used(Dim::Z) || plan.unit == Unit::Groups && plan.extent().is_none() {
        return Dim::X;
    }
    let tile = Tile { extent: [2; 3], is_sub_group: false };
    let shapes = Shapes::new(function, &Default::default(), tile);
    let cost = |dim: Dim| {
        let mut total = 0.0;
        for_each_weighted(function, &function.body, 1.0, &mut |data, weight| {
            let is_gather = data.op.is_access() && function.ty(data.operands[0]) != Type::Ptr(Space::Private) && {
                let stride = shapes[data.operands[0]].stride(tile, dim);
                stride.is_none_or(|stride| {
                    stride.unsigned_abs() > 4 * function.access_size(data) || stride == 0 && data.op != Op::Load
                })
            };
            total += if is_gather { GATHER * weight } else { weight };
        });
        let length = plan.extent().map_or(plan.simd.lanes().into(), |extent| extent[dim.index()]);
        let waste = length.next_multiple_of(plan.simd.lanes().into()) as f64 / length as f64;
        // Flattening fills the vectors of a narrow group, with a few short runs in each.
        total * if plan.unit == Unit::Groups { waste.sqrt() } else { waste }
    };
    let others = [Dim::Y, Dim::Z].into_iter().filter(|&dim| is_used(dim)).map(|dim| (dim, MARGIN * cost(dim)));
    others.fold((Dim::X, cost(Dim::X)), |best, other| if other.1 < best.1 { other } else { best }).0
}

/// Visits each instruction with an estimate of how often it runs.
fn for_each_weighted(function: &Function, block: &Block, weight: f64, visit: &mut impl FnMut(&InstData, f64)) {
    for node in &block.nodes {
        match node {
            Node::Inst(inst) => visit(&function[*inst], weight),
            Node::If(node) => node.arms.iter().for_each(|arm| for_each_weighted(function, arm, weight, visit)),
            Node::Loop(node) => for_each_weighted(function, &node.body, weight * TRIPS, visit),
        }
    }
}
