//! The kernel as one size of tile runs it.

use cruller_ir::Function;
use cruller_ir::shapes::Shapes;
use cruller_program::Effort;
use cruller_program::cpu::TileShape;

use crate::passes;
use crate::plan::{Plan, Tiling};

/// A function that is ready to be widened.
pub struct Variant {
    pub function: Function,
    pub shapes: Shapes,
    pub tiling: Tiling,
    /// The bytes that a tile needs for private arrays.
    pub scratch_size: u64,
}

/// Gives each lane more to move at once. This depends on the number of lanes, but not on the tiling.
fn widen_accesses(mut function: Function, plan: &Plan) -> Function {
    if plan.lanes == 1 {
        return function;
    }
    if plan.effort == Effort::Full {
        passes::run(&mut function, |function| passes::unroll_strided_loops(function, plan));
    }
    passes::run(&mut function, |function| passes::merge_strided_accesses(function, plan));
    passes::run(&mut function, passes::pack_small_elements);
    function
}

impl Variant {
    pub fn new(mut function: Function, plan: &Plan, tiling: Tiling) -> Self {
        let (tile, facts) = (plan.tile(tiling), plan.facts_for(tiling));
        if plan.has_regions(tiling) {
            passes::run(&mut function, |function| passes::make_barriers_uniform(function, &facts));
        }
        let mut scratch_size = 0;
        passes::run(&mut function, |function| scratch_size = passes::place_private(function, &facts, tile));
        let shapes = Shapes::new(&function, &facts, tile);
        Self { function, shapes, tiling, scratch_size }
    }

    /// Pure instructions, as a tile's first item runs them.
    pub fn first_item(function: Function) -> Self {
        let shapes = Shapes::new(&function, &Default::default(), cruller_ir::shapes::Tile::ITEM);
        Self { function, shapes, tiling: Tiling::ONE, scratch_size: 0 }
    }
}

/// All that an entry point runs.
pub struct Variants {
    pub main: Variant,
    /// What a tile must pass to run `main`, and the verdict.
    pub test: Option<(Variant, cruller_ir::Value)>,
    /// For tiles that fail or are not full: single vectors under a mask.
    pub edge: Option<Variant>,
}

impl Variants {
    /// Settles the plan's tiling on the way.
    pub fn new(function: Function, plan: &mut Plan, forced: Option<TileShape>) -> Self {
        let (general, usual_lanes) = (widen_accesses(function.clone(), plan), plan.lanes);
        let split = |plan: &Plan, tiling: Tiling| {
            let interior = plan.may_split(tiling).then(|| passes::interior(&function, plan, tiling))??;
            Some(passes::Interior { function: widen_accesses(interior.function, plan), ..interior })
        };
        match split(plan, plan.probe_tiling()) {
            Some(sample) => plan.choose_tile(&sample.function, sample.border, forced),
            None => plan.choose_tile(&general, 0.0, forced),
        }
        let general = if plan.lanes == usual_lanes { general } else { widen_accesses(function.clone(), plan) };
        let edge = |general| Some(Variant::new(general, plan, Tiling::ONE));
        match split(plan, plan.tiling) {
            Some(passes::Interior { function, test: (test, verdict), .. }) => Self {
                main: Variant::new(function, plan, plan.tiling),
                test: Some((Variant::first_item(test), verdict)),
                edge: edge(general),
            },
            None => Self {
                edge: plan.wants_edge(&general).then(|| edge(general.clone())).flatten(),
                main: Variant::new(general, plan, plan.tiling),
                test: None,
            },
        }
    }
}
