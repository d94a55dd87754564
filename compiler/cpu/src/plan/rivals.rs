//! Names the tiles that the runtime should time against the cost model's choice.
//!
//! The model knows little of caches, of the data, or of which core it is for. Tiles that are alike fail alike, so the
//! rivals are one of each kind, where the model does not rule it out.

use cruller_ir::Function;
use cruller_program::cpu::TileShape;

use super::cost::Estimate;
use super::stretch::Stretch;
use super::{Plan, may_wait};

const MAX_RIVALS: usize = 4;

/// How many times too slow the model may think a tile: for code that computes, and for code that accesses memory.
const COMPUTE_DOUBT: f64 = 1.4;
const MEMORY_DOUBT: f64 = 3.3;

/// The share of issue slots for accesses from which code is of the second kind.
const MEMORY_SHARE: f64 = 0.05;

/// The same without lanes, where they are apart in memory. The model then misses the most: how many lanes idle, that
/// caches like one stream best, and that LLVM can put a work-item's own vectors in registers whole.
const SCALAR_DOUBT: f64 = 12.0;
const SCATTERED_SHARE: f64 = 0.2;

/// The work-items without lanes that run together, to hide latency or to fill vectors with their own elements.
const SCALAR_PARTS: usize = 4;

/// The most values that such a kernel may have. The time of LLVM's vectoriser grows with their square.
const SCALARS_SIZE: usize = 250;

/// The likeliest come first.
pub(super) fn rivals(
    function: &Function,
    plan: &Plan,
    best: Estimate,
    estimates: &[Estimate],
    stretches: &[Stretch],
) -> Vec<TileShape> {
    if may_wait(function) {
        return Vec::new();
    }
    let [scattered, traffic, work] =
        [0, 1, 2].map(|which| stretches.iter().map(|stretch| stretch.slots()[which]).sum::<f64>());
    let doubt = if traffic > MEMORY_SHARE * work { MEMORY_DOUBT } else { COMPUTE_DOUBT };
    let kind = |is_of_kind: &dyn Fn(TileShape) -> bool| {
        let plausible = estimates.iter().filter(|it| is_of_kind(it.shape) && it.cycles <= doubt * best.cycles);
        plausible.min_by(|a, b| a.cycles.total_cmp(&b.cycles)).map(|estimate| estimate.shape)
    };
    let (lanes, size) = (plan.lanes, |shape: TileShape| shape.parts * shape.rows);
    let with_lanes = |is_of_kind: &dyn Fn(TileShape) -> bool| kind(&|shape| shape.lanes == lanes && is_of_kind(shape));

    let doubt = if scattered > SCATTERED_SHARE * work { SCALAR_DOUBT } else { doubt };
    let scalar = estimates.iter().find(|it| it.shape.lanes == 1 && it.cycles <= doubt * best.cycles).map(|it| it.shape);
    let is_in_step = !stretches.iter().any(|stretch| stretch.is_divergent);
    let has_room = plan.extent().is_some_and(|[x, ..]| x >= SCALAR_PARTS as u64);
    let size_in_elements = function.body.insts().iter().map(|&inst| function[inst].results.len()).sum::<usize>();
    let scalars = scalar
        .filter(|_| is_in_step && has_room && size_in_elements <= SCALARS_SIZE)
        .map(|shape| TileShape { parts: SCALAR_PARTS, ..shape });

    let kinds = [
        scalar,
        with_lanes(&|shape| size(shape) == 1),
        with_lanes(&|shape| shape.rows == 1 && (3..=4).contains(&shape.parts)),
        with_lanes(&|shape| size(shape) >= 2 * size(best.shape)),
        with_lanes(&|shape| shape.rows > 1 && shape.parts == 1),
        with_lanes(&|shape| shape.rows == 1 && shape.parts == 2),
        scalars,
        kind(&|shape| (2..lanes).contains(&shape.lanes)),
    ];
    let mut chosen = vec![best.shape];
    for shape in kinds.into_iter().flatten() {
        chosen.extend((!chosen.contains(&shape)).then_some(shape));
    }
    chosen.into_iter().skip(1).take(MAX_RIVALS).collect()
}
