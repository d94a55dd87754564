//! Picks the fusions that are worth timing.
//!
//! For each number of copies, an estimate of instructions finds the best box. Which number is best turns on registers,
//! occupancy and caches, and that is left for the driver to measure.

use cruller_ir::shapes::{Dims, Shapes, Tile};
use cruller_ir::{Block, Dim, Effect, InstData, Leaf, Node, Op, Space, Type, passes};
use cruller_program::nvidia::{LOCAL_MEMORY_SIZE, WARP_SIZE};

use super::copy::is_worth_versions;
use super::{Fusion, Fusions};
use crate::passes::MAX_ACCESS;
use crate::traffic::USUAL_TRIPS;

/// The numbers of copies that are tried.
const COPIES: [u32; 5] = [2, 4, 8, 16, 32];

/// Up to so many copies may pay by their loads in flight alone. More must each time save [`WORTHWHILE`].
const FEW_COPIES: u32 = 8;

/// The share of the estimate that may be left after doubling the copies.
const WORTHWHILE: f64 = 0.88;

/// The most fusions that are compiled and timed.
const MAX_CHOICES: usize = 3;

/// The most instructions in a fused kernel. This bounds the time that NVIDIA's assembler takes.
const MAX_SIZE: f64 = 4000.0;

/// The most bytes of private arrays for a thread.
const MAX_PRIVATE_SIZE: u32 = 1024;

/// With fewer blocks or threads than these, a large GPU stands partly idle.
const MIN_BLOCKS: u64 = 128;
const MIN_THREADS: u64 = 1 << 15;

/// The groups that fill no box run unfused, and may be at most one in so many.
const MAX_LEFT_OVER: u64 = 16;

/// Costs, in arithmetic instructions.
const THREAD_COST: f64 = 16.0;
const ACCESS_COST: f64 = 4.0;
const BARRIER_COST: f64 = 8.0;

pub fn promising(fusions: &Fusions, most: usize) -> Vec<Fusion> {
    let widest = widest_row_access(fusions);
    let mut chosen = Vec::new();
    let mut last_cost = f64::INFINITY;
    for copies in COPIES {
        let boxes = (0..=copies.ilog2()).map(|shift| [copies >> shift, 1 << shift, 1]);
        let fitting = boxes.map(|groups| deal(fusions, groups, widest)).filter(|&fusion| fits(fusions, fusion));
        let costs = fitting.map(|fusion| (fusion, Estimate { fusions, fusion }.time() / f64::from(copies)));
        match costs.min_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((fusion, cost)) if copies <= FEW_COPIES || cost < WORTHWHILE * last_cost => {
                chosen.push(fusion);
                last_cost = cost;
            }
            _ => break,
        }
    }
    chosen.split_off(chosen.len().saturating_sub(most.min(MAX_CHOICES)))
}

/// Neighbouring rows share the loads of a stencil. Neighbours in a row are taken only if that makes wide accesses,
/// because otherwise it spreads a warp over more cache lines.
fn deal(fusions: &Fusions, groups: [u32; 3], widest: Option<u32>) -> Fusion {
    let is_wide = widest.is_some_and(|size| size * groups[0] <= MAX_ACCESS);
    let wanted = Dims::matching(|dim| groups[dim.index()] > 1 && (dim != Dim::X || is_wide));
    Fusion { groups, adjacent: wanted & fusions.dependence.free }
}

/// The size of the widest access that differs along x, if work-items make all of those side by side in aligned buffers.
fn widest_row_access(fusions: &Fusions) -> Option<u32> {
    let (function, row) = (fusions.function, Tile { extent: [WARP_SIZE, 1, 1], is_sub_group: false });
    let shapes = Shapes::new(function, fusions.facts, row);
    let accesses = function.body.insts().into_iter().map(|inst| &function[inst]).filter(|data| data.op.is_access());
    accesses.filter(|data| function.ty(data.operands[0]) != Type::Ptr(Space::Private)).try_fold(0, |widest, data| {
        let (shape, size) = (&shapes[data.operands[0]], function.access_size(data) as u32);
        match shape.stride(row, Dim::X)? {
            0 => Some(widest),
            stride => (stride == size.into() && shape.base.count >= MAX_ACCESS.ilog2()).then_some(widest.max(size)),
        }
    })
}

fn fits(fusions: &Fusions, fusion: Fusion) -> bool {
    let Some((local, global)) = fusions.facts.local_size.zip(fusions.facts.global_size) else { return false };
    let groups: [u64; 3] = std::array::from_fn(|d| global[d] / u64::from(local[d]));
    let blocks: u64 = (0..3).map(|d| groups[d] / u64::from(fusion.groups[d])).product();
    let left_over = groups.iter().product::<u64>() - blocks * u64::from(fusion.instances(Dims::all()));
    let estimate = Estimate { fusions, fusion };
    fusions.allows(fusion)
        && blocks >= MIN_BLOCKS
        && blocks.saturating_mul(local.iter().product::<u32>().into()) >= MIN_THREADS
        && left_over <= groups.iter().product::<u64>() / MAX_LEFT_OVER
        && estimate.memory(Space::Local) <= LOCAL_MEMORY_SIZE.into()
        && estimate.memory(Space::Private) <= MAX_PRIVATE_SIZE.into()
        && estimate.size(&fusions.function.body) <= MAX_SIZE
}

/// What one thread would need under a fusion.
struct Estimate<'a> {
    fusions: &'a Fusions<'a>,
    fusion: Fusion,
}

impl Estimate<'_> {
    fn memory(&self, space: Space) -> u64 {
        let Fusions { function, dependence, .. } = self.fusions;
        let size = |(value, leaf)| match leaf {
            Leaf::Slot(slot) if function.slots[slot].space == space => {
                let data = &function.slots[slot];
                u64::from(data.size.next_multiple_of(data.align))
                    * u64::from(self.fusion.instances(dependence.of(value)))
            }
            _ => 0,
        };
        function.used_leaves().into_iter().map(size).sum()
    }

    fn dims(&self, data: &InstData) -> Dims {
        self.fusions.dependence.of_inst(self.fusions.function, data)
    }

    fn size(&self, block: &Block) -> f64 {
        let Fusions { function, dependence, .. } = self.fusions;
        let size = |node: &Node| match node {
            Node::Inst(inst) => self.fusion.instances(self.dims(&function[*inst]) | dependence.control(*inst)).into(),
            _ => {
                let is_split =
                    matches!(node, Node::If(node) if self.fusion.instances(dependence.of(node.condition)) > 1);
                let versions = if is_split && is_worth_versions(function, node) { 2.0 } else { 1.0 };
                versions * node.blocks().iter().map(|inner| self.size(inner)).sum::<f64>()
            }
        };
        block.nodes.iter().map(size).sum()
    }

    fn time(&self) -> f64 {
        THREAD_COST + self.block_time(&self.fusions.function.body, Dims::empty())
    }

    /// `apart` are the dimensions along which copies run the block one after another.
    fn block_time(&self, block: &Block, apart: Dims) -> f64 {
        let Fusions { function, dependence, .. } = self.fusions;
        let time = |node: &Node| match node {
            Node::Inst(inst) => self.inst_time(&function[*inst], apart),
            Node::If(branch) => {
                let splits =
                    if is_worth_versions(function, node) { Dims::empty() } else { dependence.of(branch.condition) };
                branch.arms.iter().map(|arm| self.block_time(arm, apart | splits)).sum()
            }
            Node::Loop(node) => {
                let trips = passes::trip_count(function, node).unwrap_or(USUAL_TRIPS) as f64;
                trips * self.block_time(&node.body, apart | dependence.of(node.repeat))
            }
        };
        block.nodes.iter().map(time).sum()
    }

    fn inst_time(&self, data: &InstData, apart: Dims) -> f64 {
        let (cost, merged) = match data.op.effect() {
            Effect::Sync => (BARRIER_COST, Dims::empty()),
            // Copies differ in the constant part of an address, which is free.
            _ if data.op == Op::PtrAdd => (1.0, Dims::all()),
            _ if data.op.is_access() => (ACCESS_COST, self.fusion.adjacent & Dims::X),
            Effect::Read => (ACCESS_COST, Dims::empty()),
            _ => (1.0, Dims::empty()),
        };
        cost * f64::from(self.fusion.instances((self.dims(data) - merged) | apart))
    }
}
