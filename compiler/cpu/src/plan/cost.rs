//! The cost model that chooses a tile.
//!
//! More vectors at a time hide latency, and more rows share what does not depend on y. Against that stand spills,
//! lanes that idle in divergent code, and the time to compile. The model weighs these for the kernel's hottest code.

use cruller_ir::shapes::{Dims, Shapes};
use cruller_ir::{Block, Function, InstData, Loop, Node, Op, SecondaryMap, Value};
use cruller_program::cpu::Unit;
use cruller_program::{Effort, Simd};

use super::{Plan, Tiling, follows_ids};

/// How often a loop is taken to repeat.
const TRIPS: f64 = 16.0;

/// The most instructions, counted once for each vector, that a tile may come to.
const CODE_BUDGET: usize = 6000;

/// The same for a tile that holds a whole group, which gains far more.
const GROUP_BUDGET: usize = 16_000;

/// The vector instructions that a core starts in a cycle.
const ISSUE_WIDTH: f64 = 3.0;

/// The vector instructions across which a core finds independent work by itself.
const WINDOW: f64 = 96.0;

/// How much slower vectors must look before work-items run one by one.
const SCALAR_MARGIN: f64 = 1.3;

/// The cycles that a mispredicted branch costs.
const MISPREDICTION: f64 = 16.0;

/// The tiles that a range should have at least, so that all cores get some.
const MIN_TILES: u64 = 32;

/// The cycles until a vector operation's result is ready, on recent cores.
pub fn latency(op: Op) -> u32 {
    use Op::*;
    match op {
        Sdiv | Udiv | Srem | Urem => 25,
        Fdiv | Sqrt => 13,
        Load => 8,
        Fadd | Fsub | Fmul | Fma | Mul | SmulHi | UmulHi | EstimateRecip | EstimateRsqrt => 4,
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

/// The best tile, or nothing if work-items are better run one by one. `border` is the share of single vectors that
/// cannot run `function`.
pub(super) fn tiling(function: &Function, plan: &Plan, border: f64) -> Option<Tiling> {
    if plan.effort == Effort::Quick {
        return Some(Tiling::ONE);
    }
    let shapes = plan.probe(function);
    let insts = function.body.insts().into_iter().map(|inst| &function[inst]);
    let size: usize =
        insts.map(|data| if layout(&shapes, data).contains(Dims::X) { data.elements().len().max(1) } else { 0 }).sum();
    let lanes = u64::from(plan.simd.lanes());
    let whole = plan.extent().map(|[x, y, _]| Tiling { parts: x.div_ceil(lanes) as usize, rows: y as usize });
    let is_affordable = |whole: &Tiling| whole.vectors() <= 32 && whole.vectors() * size <= GROUP_BUDGET;
    if let Some(whole) = whole.filter(|&whole| plan.has_barriers && plan.is_whole_group(whole)).filter(is_affordable) {
        return Some(whole);
    }
    let mut stretches = Vec::new();
    Stretch::collect(function, &shapes, &function.body, None, 1.0, &mut stretches);
    let registers = if plan.simd == Simd::Avx512 { 30.0 } else { 13.0 };
    let cost = |tiling: Tiling| {
        let cycles: f64 = stretches.iter().map(|stretch| stretch.weight * stretch.cycles(tiling, registers)).sum();
        // A larger tile must gain a little to be worth its code.
        cycles / tiling.vectors() as f64
            * (waste(plan, tiling) + 2.0 * border * tiling.parts as f64)
            * (1.0 + 0.02 * (tiling.vectors() as f64).log2())
    };
    let sizes: &[usize] = if plan.unit == Unit::Tiles { &[1, 2, 3, 4, 6, 8] } else { &[1, 2, 4, 8] };
    let candidates = sizes.iter().flat_map(|&parts| sizes.iter().map(move |&rows| Tiling { parts, rows }));
    let fitting = candidates.filter(|&tiling| tiling.vectors() * size <= CODE_BUDGET && fits(function, plan, tiling));
    let best = fitting.min_by(|&a, &b| cost(a).total_cmp(&cost(b))).unwrap_or(Tiling::ONE);
    let filled = plan.extent().map_or(lanes, |[x, ..]| x.min(lanes)) as f64;
    let one_by_one: f64 = stretches.iter().map(|stretch| stretch.weight * stretch.scalar_cycles()).sum();
    (plan.has_sub_groups || cost(best) / filled < SCALAR_MARGIN * one_by_one).then_some(best)
}

/// Whether the range or the group is likely to have room for a tile.
fn fits(function: &Function, plan: &Plan, tiling: Tiling) -> bool {
    let [width, height, _] = plan.tile(tiling).extent.map(u64::from);
    match (plan.extent(), plan.unit) {
        (Some([x, y, z]), Unit::Tiles) => {
            width <= x && height <= y && x.div_ceil(width) * y.div_ceil(height) * z >= MIN_TILES
        }
        (Some([x, y, _]), Unit::Groups) => width <= x && y % height == 0,
        (None, Unit::Tiles) => width <= 64 && (height == 1 || super::axes::uses(function, cruller_ir::Dim::Y)),
        (None, Unit::Groups) => tiling == Tiling::ONE,
    }
}

/// How much slower a tiling is for the edges that single vectors have to finish.
fn waste(plan: &Plan, tiling: Tiling) -> f64 {
    let (Some([x, y, _]), [width, height, _]) = (plan.extent(), plan.tile(tiling).extent.map(u64::from)) else {
        return 1.0;
    };
    2.0 - (x / width * width) as f64 * (y / height * height) as f64 / (x * y) as f64
}

/// The dimensions along which an instruction is repeated.
fn layout(shapes: &Shapes, data: &InstData) -> Dims {
    match data.results.first() {
        Some(&result) => shapes[result].free,
        None => {
            data.operands.iter().fold(Dims::empty(), |dims, &operand| dims | shapes[operand].varying(shapes.tile()))
        }
    }
}

/// A quantity for each layout, by the bits of its x and y.
#[derive(Clone, Copy, Default)]
struct ByLayout([f64; 4]);

impl ByLayout {
    fn add(&mut self, layout: Dims, amount: f64) {
        self.0[usize::from(layout.bits() & 3)] += amount;
    }

    fn total(self, tiling: Tiling) -> f64 {
        let pieces = |bits: u8| tiling.within(Dims::from_bits_retain(bits));
        (0..).zip(self.0).map(|(bits, amount)| amount * (pieces(bits).0 * pieces(bits).1) as f64).sum()
    }
}

/// The kernel's body or a loop's, without the loops inside it.
#[derive(Default)]
struct Stretch {
    weight: f64,
    /// Issue slots.
    work: ByLayout,
    /// The cycles that one work-item takes to issue by itself.
    scalar_work: f64,
    /// Vector registers, where the most are needed.
    live: ByLayout,
    /// The cycles of the longest chain of dependences, and of the longest that the next iteration waits for.
    chain: u32,
    recurrence: u32,
    /// Lanes leave the loop at different times.
    is_divergent: bool,
}

impl Stretch {
    fn collect(
        function: &Function,
        shapes: &Shapes,
        body: &Block,
        around: Option<&Loop>,
        weight: f64,
        all: &mut Vec<Self>,
    ) {
        let mut nodes = Vec::new();
        flatten(body, &mut nodes);
        let mut stretch = Self { weight, ..Self::default() };
        stretch.is_divergent =
            around.is_some_and(|node| !shapes[node.repeat].is_uniform() && !follows_ids(function, node.repeat));
        stretch.measure_work(function, shapes, &nodes, around);
        stretch.measure_pressure(function, shapes, &nodes, body);
        all.push(stretch);
        for node in nodes {
            if let Node::Loop(node) = node {
                Self::collect(function, shapes, &node.body, Some(node), weight * TRIPS, all);
            }
        }
    }

    fn measure_work(&mut self, function: &Function, shapes: &Shapes, nodes: &[&Node], around: Option<&Loop>) {
        // When each value is ready, from the start of the stretch, and from when the parameters are if it needs them.
        let mut ready = SecondaryMap::<Value, (u32, Option<u32>)>::new();
        for &parameter in
            around.iter().flat_map(|node| &node.parameters).filter(|&&value| !shapes[value].free.is_empty())
        {
            ready[parameter].1 = Some(0);
        }
        for node in nodes {
            let mut start = (0, None);
            let mut wait = |value: Value| start = (ready[value].0.max(start.0), ready[value].1.max(start.1));
            node.inputs(function)
                .iter()
                .chain(node.blocks().iter().flat_map(|block| &block.yields))
                .copied()
                .for_each(&mut wait);
            let mut cycles = 1;
            if let Node::Inst(inst) = node {
                let data = &function[*inst];
                let (layout, slots) = (layout(shapes, data), slots(function, shapes, data));
                self.work.add(layout, slots);
                self.scalar_work += f64::from(latency(data.op).max(2)) / if data.op == Op::Load { 16.0 } else { 8.0 };
                cycles = latency(data.op) + (slots / ISSUE_WIDTH) as u32;
            }
            self.chain = self.chain.max(start.0 + cycles);
            node.results(function)
                .iter()
                .for_each(|&result| ready[result] = (start.0 + cycles, start.1.map(|time| time + cycles)));
        }
        self.recurrence =
            around.iter().flat_map(|node| &node.body.yields).filter_map(|&next| ready[next].1).max().unwrap_or(0);
    }

    fn measure_pressure(&mut self, function: &Function, shapes: &Shapes, nodes: &[&Node], body: &Block) {
        let mut is_live = cruller_ir::EntitySet::new();
        let mut live = ByLayout::default();
        let mut change = |value: Value, is_used: bool, live: &mut ByLayout| {
            let has_changed = if is_used { is_live.insert(value) } else { is_live.remove(value) };
            if has_changed && shapes[value].free.contains(Dims::X) && function.bits(value) > 1 {
                live.add(
                    shapes[value].free,
                    f64::from(function.bits(value).div_ceil(32)) * if is_used { 1.0 } else { -1.0 },
                );
            }
        };
        body.yields.iter().for_each(|&value| change(value, true, &mut live));
        for node in nodes.iter().rev() {
            node.results(function).iter().for_each(|&value| change(value, false, &mut live));
            node.inputs(function).iter().for_each(|&value| change(value, true, &mut live));
            if live.total(Tiling::ONE) > self.live.total(Tiling::ONE) {
                self.live = live;
            }
        }
    }

    fn scalar_cycles(&self) -> f64 {
        self.scalar_work.max(self.recurrence.into()) + if self.is_divergent { MISPREDICTION / TRIPS } else { 0.0 }
    }

    fn cycles(&self, tiling: Tiling, registers: f64) -> f64 {
        let spilled = (1.0 - registers / self.live.total(tiling)).max(0.0);
        let throughput = self.work.total(tiling) * (1.0 + spilled) / ISSUE_WIDTH;
        let overlap = (self.work.total(Tiling::ONE) / WINDOW).min(1.0);
        let latency = f64::from(self.recurrence).max(f64::from(self.chain) * overlap);
        let idling = if self.is_divergent { 1.7 + 0.2 * (tiling.vectors() as f64).log2() } else { 1.0 };
        // Neither limit is ever reached in full while the other is near.
        (throughput.powi(3) + latency.powi(3)).cbrt() * idling + 1.0
    }
}

/// The nodes of a block, with those of each if's arms before the if.
fn flatten<'a>(block: &'a Block, nodes: &mut Vec<&'a Node>) {
    for node in &block.nodes {
        if let Node::If(node) = node {
            node.arms.iter().for_each(|arm| flatten(arm, nodes));
        }
        nodes.push(node);
    }
}

/// The issue slots that one piece of an instruction takes.
fn slots(function: &Function, shapes: &Shapes, data: &InstData) -> f64 {
    let is_vector = layout(shapes, data).contains(Dims::X);
    let registers = data.results.iter().chain(&data.operands).filter(|&&value| function.ty(value).space().is_none());
    let registers = f64::from(registers.map(|&value| function.bits(value).div_ceil(32)).max().unwrap_or(1));
    match data.op {
        op if op.is_access() && is_vector => {
            let is_gather = shapes[data.operands[0]].free.contains(Dims::X)
                && super::likely_stride(function, shapes, data.operands[0]).is_none();
            (if is_gather {
                4.0 * f64::from(shapes.tile().extent[0]) / data.elements().len().min(4) as f64
            } else {
                2.0
            }) * registers
                * data.elements().len() as f64
        }
        op if op.is_access() => data.elements().len() as f64,
        Op::Bitcast | Op::SpaceCast | Op::PtrAdd => 0.0,
        _ if !is_vector => 0.4,
        op if latency(op) > 10 => f64::from(latency(op)) * registers,
        _ => registers,
    }
}
