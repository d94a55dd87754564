//! The cost model that chooses a tile.
//!
//! More vectors at a time hide latency, and more rows share what does not depend on y. Against that stand spills,
//! lanes that idle in divergent code, and the time to compile. The model weighs these for the kernel's hottest code.

use cruller_ir::shapes::Dims;
use cruller_ir::{Dim, Function};
use cruller_program::cpu::{TileShape, Unit};
use cruller_program::{Effort, Simd};

use super::rivals::rivals;
use super::stretch::{Stretch, layout};
use super::{Plan, Tiling, axes};
use crate::passes;

/// The most instructions, counted once for each vector, that a tile may come to.
const CODE_BUDGET: usize = 6000;

/// The same for a tile that holds a whole group, which gains far more.
const GROUP_BUDGET: usize = 16_000;
const GROUP_VECTORS: usize = 32;

/// How much better fewer lanes must look.
const MARGIN: f64 = 1.2;

/// The cores that a small range should keep busy.
const CORES: u64 = 8;

/// The best tile, and then its rivals. `border` is the share of single vectors that cannot run `function`.
pub(super) fn rank(function: &Function, plan: &Plan, border: f64) -> Vec<TileShape> {
    if plan.effort == Effort::Quick {
        // Whoever demands groups of one has written for a core, not for lanes.
        let lanes = if plan.facts.local_size == Some([1; 3]) { 1 } else { plan.lanes };
        return vec![TileShape { lanes, parts: 1, rows: 1 }];
    }
    let function = &mut function.clone();
    passes::place_private(function, &plan.facts, plan.tile(plan.probe_tiling()));
    let (mut estimates, stretches) = vectors(function, plan, border);
    let mut best = least(&estimates);
    if !plan.has_sub_groups {
        // A 64-bit value takes two registers, or one at half the lanes.
        if stretches.iter().any(Stretch::is_mostly_wide) {
            let half = least(&vectors(function, &Plan { lanes: plan.lanes / 2, ..plan.clone() }, border).0);
            best = if half.cycles * MARGIN < best.cycles { half } else { best };
            estimates.push(half);
        }
        let cycles = stretches.iter().map(|stretch| stretch.scalar_cycles(plan.has_regions(Tiling::ONE))).sum::<f64>();
        let shape = TileShape { lanes: 1, parts: 1, rows: 1 };
        let scalar = Estimate { shape, cycles: cycles * idleness(plan, [1; 3]) };
        best = if scalar.cycles * MARGIN < best.cycles { scalar } else { best };
        estimates.push(scalar);
    }
    [vec![best.shape], rivals(function, plan, best, &estimates, &stretches)].concat()
}

/// What a tile is thought to take.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub shape: TileShape,
    /// For each work-item.
    pub cycles: f64,
}

fn least(estimates: &[Estimate]) -> Estimate {
    *estimates.iter().min_by(|a, b| a.cycles.total_cmp(&b.cycles)).expect("one vector is always a tile")
}

/// The tiles with the plan's lanes that are worth a thought.
fn vectors(function: &Function, plan: &Plan, border: f64) -> (Vec<Estimate>, Vec<Stretch>) {
    let shapes = plan.probe(function);
    let insts = function.body.insts().into_iter().map(|inst| &function[inst]);
    let size: usize =
        insts.filter(|data| layout(&shapes, data).contains(Dims::X)).map(|data| data.elements().len().max(1)).sum();
    let stretches = Stretch::all(function, &shapes, plan);
    let registers = if plan.simd == Simd::Avx512 { 30.0 } else { 14.0 };
    let cost = |tiling: Tiling| {
        let regions = |stretch: &Stretch| if plan.has_regions(tiling) { stretch.region_cycles(tiling) } else { 0.0 };
        let cycles: f64 = stretches.iter().map(|stretch| stretch.cycles(tiling, registers) + regions(stretch)).sum();
        // A larger tile must gain a little to be worth its code.
        let bulk =
            if plan.is_whole_group(tiling) { 0.0 } else { (tiling.vectors() * size) as f64 / CODE_BUDGET as f64 };
        let code = 0.05 * (tiling.vectors() as f64).log2() + 0.8 * bulk;
        let overhead = waste(plan, tiling) + 2.0 * border * tiling.parts as f64 + code;
        cycles / tiling.vectors() as f64 * overhead * idleness(plan, plan.tile(tiling).extent)
    };
    let sizes: &[usize] = if plan.unit == Unit::Tiles { &[1, 2, 3, 4, 6, 8] } else { &[1, 2, 4, 8] };
    let grid = sizes.iter().flat_map(|&parts| sizes.iter().map(move |&rows| Tiling { parts, rows }));
    let fitting = grid.filter(|&tiling| {
        tiling == Tiling::ONE || tiling.vectors() * size <= CODE_BUDGET && fits(function, plan, tiling)
    });
    let lanes = u64::from(plan.lanes);
    let whole = plan.extent().map(|[x, y, _]| Tiling { parts: x.div_ceil(lanes) as usize, rows: y as usize });
    let is_affordable = |whole: Tiling| whole.vectors() <= GROUP_VECTORS && whole.vectors() * size <= GROUP_BUDGET;
    let whole = whole.filter(|&whole| plan.has_barriers && plan.is_whole_group(whole) && is_affordable(whole));
    let filled = plan.extent().map_or(lanes, |[x, ..]| x.min(lanes)) as f64;
    let estimate = |tiling @ Tiling { parts, rows }| Estimate {
        shape: TileShape { lanes: plan.lanes, parts, rows },
        cycles: cost(tiling) / filled,
    };
    (fitting.chain(whole).map(estimate).collect(), stretches)
}

/// Whether the range or the group is likely to have room for a tile.
fn fits(function: &Function, plan: &Plan, tiling: Tiling) -> bool {
    let [width, height, _] = plan.tile(tiling).extent.map(u64::from);
    match (plan.extent(), plan.unit) {
        (Some([x, y, _]), Unit::Tiles) => width <= x && height <= y,
        (Some([x, y, _]), Unit::Groups) => width <= x && y % height == 0,
        (None, Unit::Tiles) => {
            let is_flat = plan.facts.local_size.is_some_and(|[_, y, _]| y == 1);
            width <= 64 && (height == 1 || !is_flat && axes::uses(function, Dim::Y))
        }
        (None, Unit::Groups) => tiling == Tiling::ONE,
    }
}

/// How much slower a tile is for leaving cores idle.
fn idleness(plan: &Plan, tile: [u32; 3]) -> f64 {
    let Some(range) = plan.extent().filter(|_| plan.unit == Unit::Tiles) else { return 1.0 };
    let tiles: u64 = (0..3).map(|d| range[d].div_ceil(tile[d].into())).product();
    tiles.next_multiple_of(CORES) as f64 / tiles as f64
}

/// How much slower a tiling is for the edges that single vectors have to finish.
fn waste(plan: &Plan, tiling: Tiling) -> f64 {
    let [width, height, _] = plan.tile(tiling).extent.map(u64::from);
    let covered = |[x, y, _]: [u64; 3]| (x / width * width) as f64 * (y / height * height) as f64 / (x * y) as f64;
    2.0 - plan.extent().filter(|_| !plan.is_whole_group(tiling) && tiling != Tiling::ONE).map_or(1.0, covered)
}
