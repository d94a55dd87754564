//! Estimates the cycles that a stretch of code takes on a recent x86 core.

use cruller_ir::passes::trip_count;
use cruller_ir::shapes::{Dims, Shapes};
use cruller_ir::{Block, Function, InstData, Loop, Node, Op, SecondaryMap, Space, Type, Value};
use cruller_program::Simd;

use super::spills::{ByLayout, Reuses};
use super::{Plan, Tiling, bundle_length, follows_ids};

/// How often a loop is taken to repeat, if that is not known.
pub const TRIPS: f64 = 16.0;

/// The vector instructions that a core starts in a cycle.
const ISSUE_WIDTH: f64 = 4.0;

/// The vector instructions across which a core finds independent work by itself.
const WINDOW: f64 = 48.0;

/// The cycles that a mispredicted branch costs.
const MISPREDICTION: f64 = 16.0;

/// The most masks that a divergent loop can keep in registers, beside those of its conditions.
const LOOP_MASKS: f64 = 4.0;

/// The issue slots that ending a region and starting the next take.
const BARRIER: f64 = 16.0;

/// The cycles that they take for a single work-item.
const SCALAR_BARRIER: f64 = 2.0;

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

/// The dimensions along which an instruction is repeated.
pub fn layout(shapes: &Shapes, data: &InstData) -> Dims {
    match data.results.first() {
        Some(&result) => shapes[result].free,
        None => {
            data.operands.iter().fold(Dims::empty(), |dims, &operand| dims | shapes[operand].varying(shapes.tile()))
        }
    }
}

/// The kernel's body or a loop's, without the loops inside it.
#[derive(Default)]
pub struct Stretch {
    /// How often it runs.
    weight: f64,
    lane_bits: u32,
    /// The target has AVX-512.
    is_recent: bool,
    /// How many more results have 64 bits than have fewer.
    wide_surplus: i32,
    /// Issue slots.
    work: ByLayout,
    /// Those of them that access memory.
    traffic: ByLayout,
    /// Those of these in which lanes gather, or each moves several elements.
    scattered: ByLayout,
    /// The issue slots for each vector that barriers cost in regions, beyond what they cost in lockstep.
    cooperation: f64,
    barriers: f64,
    /// The cycles that one work-item takes to issue by itself.
    scalar_work: f64,
    reuses: Reuses,
    /// The cycles of the longest chain of dependences, and of the longest that the next iteration waits for.
    chain: u32,
    recurrence: u32,
    /// Lanes leave the loop at different times.
    pub is_divergent: bool,
}

impl Stretch {
    /// The stretches of a kernel.
    pub fn all(function: &Function, shapes: &Shapes, plan: &Plan) -> Vec<Self> {
        let mut all = Vec::new();
        Self::collect(function, shapes, plan, (&function.body, None), 1.0, &mut all);
        all
    }

    fn collect(
        function: &Function,
        shapes: &Shapes,
        plan: &Plan,
        (body, around): (&Block, Option<&Loop>),
        weight: f64,
        all: &mut Vec<Self>,
    ) {
        let lane_bits = 32 * plan.simd.lanes() / plan.lanes;
        let mut stretch = Self { weight, lane_bits, is_recent: plan.simd == Simd::Avx512, ..Self::default() };
        let mut nodes = Vec::new();
        flatten(function, body, &mut nodes);
        stretch.measure_cooperation(function, shapes, body, false);
        stretch.is_divergent =
            around.is_some_and(|node| !shapes[node.repeat].is_uniform() && !follows_ids(function, shapes, node.repeat));
        stretch.measure_work(function, shapes, &nodes, around);
        stretch.scalar_work = scalar_work(function, &nodes, plan.simd);
        stretch.reuses = Reuses::new(function, shapes, &nodes, &body.yields, lane_bits);
        all.push(stretch);
        for node in nodes {
            if let Node::Loop(node) = node {
                let trips = trip_count(function, node).map_or(TRIPS, |count| count as f64);
                Self::collect(function, shapes, plan, (&node.body, Some(node)), weight * trips, all);
            }
        }
    }

    /// In lockstep barriers are free, and tests of local ids and scattered local accesses mostly fold away.
    fn measure_cooperation(&mut self, function: &Function, shapes: &Shapes, block: &Block, is_guarded: bool) {
        for node in &block.nodes {
            match node {
                Node::Inst(inst) => {
                    let (data, slots) = (&function[*inst], slots(function, shapes, &function[*inst], self.lane_bits));
                    let is_local = data.op.is_access() && function.ty(data.operands[0]) == Type::Ptr(Space::Local);
                    if data.op == Op::Barrier {
                        self.cooperation += BARRIER;
                        self.barriers += 1.0;
                    } else if is_local && (is_guarded || shapes[data.operands[0]].free.contains(Dims::X)) {
                        self.cooperation += 2.0 * slots;
                    }
                }
                Node::If(node) => {
                    node.arms.iter().for_each(|arm| self.measure_cooperation(function, shapes, arm, true))
                }
                Node::Loop(_) => {}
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
                let (steps, latency) = self.expansion(function, data);
                let (layout, slots) = (layout(shapes, data), steps * slots(function, shapes, data, self.lane_bits));
                self.work.add(layout, slots);
                for &result in data.results.iter().filter(|_| layout.contains(Dims::X)) {
                    self.wide_surplus += if function.bits(result) == 64 { 1 } else { -1 };
                }
                if data.op.is_access() {
                    self.traffic.add(layout, slots);
                    if layout.contains(Dims::X) && (data.elements().len() >= 4 || is_gather(function, shapes, data)) {
                        self.scattered.add(layout, slots);
                    }
                }
                // An instruction of many slots, such as a gather, also takes long to start and to drain.
                cycles = latency + (3.0 * slots / steps / ISSUE_WIDTH) as u32;
            }
            self.chain = self.chain.max(start.0 + cycles);
            node.results(function)
                .iter()
                .for_each(|&result| ready[result] = (start.0 + cycles, start.1.map(|time| time + cycles)));
        }
        self.recurrence =
            around.iter().flat_map(|node| &node.body.yields).filter_map(|&next| ready[next].1).max().unwrap_or(0);
    }

    /// The instructions that an operation becomes, and their latency. Cores before AVX-512 have no rotation, but
    /// take one cycle for simple operations on integers.
    fn expansion(&self, function: &Function, data: &InstData) -> (f64, u32) {
        use Op::*;
        match data.op {
            _ if self.is_recent => (1.0, latency(data.op)),
            FunnelShl | FunnelShr if function.as_constant(data.operands[2]).is_some() => (3.0, 2),
            FunnelShl | FunnelShr => (5.0, 4),
            Add | Sub | And | Or | Xor | Shl | Lshr | Ashr => (1.0, 1),
            op => (1.0, latency(op)),
        }
    }

    /// What a tile loses by running region by region.
    pub fn region_cycles(&self, tiling: Tiling) -> f64 {
        self.weight * self.cooperation * tiling.vectors() as f64 / ISSUE_WIDTH
    }

    /// The issue slots of all runs for one vector: the scattered accesses, all accesses, and all.
    pub fn slots(&self) -> [f64; 3] {
        [self.scattered, self.traffic, self.work].map(|slots| self.weight * slots.total(Tiling::ONE))
    }

    pub fn is_mostly_wide(&self) -> bool {
        self.wide_surplus > 0
    }

    /// For one work-item without vectors.
    pub fn scalar_cycles(&self, has_regions: bool) -> f64 {
        let regions = if has_regions { self.barriers * SCALAR_BARRIER } else { 0.0 };
        let branch = if self.is_divergent { MISPREDICTION / TRIPS } else { 0.0 };
        self.weight * (self.scalar_work.max(self.recurrence.into()) + branch + regions)
    }

    /// For a whole tile.
    pub fn cycles(&self, tiling: Tiling, registers: f64) -> f64 {
        // Without mask registers, a divergent loop takes vector ones for its masks.
        let held_masks = if self.is_divergent && registers < 30.0 { tiling.vectors().min(8) } else { 0 };
        let throughput =
            (self.work.total(tiling) + self.reuses.spills(tiling, registers - held_masks as f64)) / ISSUE_WIDTH;
        let overlap = if self.is_divergent { 1.0 } else { (self.work.total(Tiling::ONE) / WINDOW).min(1.0) };
        let latency = f64::from(self.recurrence).max(f64::from(self.chain) * overlap);
        let masks = (tiling.vectors() as f64 / LOOP_MASKS).max(1.0);
        let spread = 0.15 * (tiling.parts as f64).log2() + 0.1 * (tiling.rows as f64).log2();
        let idling = if self.is_divergent { (1.7 + spread) * masks } else { 1.0 };
        // Neither limit is ever reached in full while the other is near.
        self.weight * ((throughput.powi(3) + latency.powi(3)).cbrt() * idling + 1.0)
    }
}

/// The nodes of a block, with those of each if's arms before the if. Rare arms are left out.
fn flatten<'a>(function: &Function, block: &'a Block, nodes: &mut Vec<&'a Node>) {
    for node in &block.nodes {
        if let Node::If(node) = node {
            let arms = node.arms.iter().zip([true, false]);
            let usual = arms.filter(|&(_, truth)| function.expected(node.condition) != Some(!truth));
            usual.for_each(|(arm, _)| flatten(function, arm, nodes));
        }
        nodes.push(node);
    }
}

/// The cycles that a work-item takes to issue some nodes by itself, with its own vectors whole if it loads any.
fn scalar_work(function: &Function, mut nodes: &[&Node], simd: Simd) -> f64 {
    let has_vectors = nodes.iter().filter_map(|node| node.as_inst(function)).any(|data| data.results.len() >= 4);
    let mut cycles = 0.0;
    while let [first, ..] = nodes {
        let cost = |data: &InstData| f64::from(latency(data.op).max(2)) / if data.op == Op::Load { 16.0 } else { 8.0 };
        cycles += first.as_inst(function).map_or(0.0, cost);
        nodes = &nodes[if has_vectors { bundle_length(function, nodes, simd) } else { 1 }..];
    }
    cycles
}

fn is_gather(function: &Function, shapes: &Shapes, access: &InstData) -> bool {
    let address = access.operands[0];
    shapes[address].free.contains(Dims::X) && super::likely_stride(function, shapes, address).is_none()
}

/// The issue slots that one piece of an instruction takes.
fn slots(function: &Function, shapes: &Shapes, data: &InstData, lane_bits: u32) -> f64 {
    let is_vector = layout(shapes, data).contains(Dims::X);
    let registers = data.results.iter().chain(&data.operands).filter(|&&value| function.ty(value).space().is_none());
    let registers = f64::from(registers.map(|&value| function.bits(value).div_ceil(lane_bits)).max().unwrap_or(1));
    match data.op {
        op if op.is_access() && is_vector => {
            (if is_gather(function, shapes, data) {
                5.0 * f64::from(shapes.tile().extent[0]) / data.elements().len().min(4) as f64
            } else {
                // Each doubling of the elements takes another round of shuffles.
                (1.0 + (data.elements().len() as f64).log2()).max(2.0)
            }) * registers
                * data.elements().len() as f64
        }
        op if op.is_access() => data.elements().len() as f64,
        Op::Bitcast | Op::SpaceCast | Op::PtrAdd => 0.0,
        _ if !is_vector => 0.4,
        Op::UmulHi if function.bits(data.results[0]) == 64 => 14.0 * registers,
        op if latency(op) > 10 => f64::from(latency(op)) * registers,
        _ => registers,
    }
}
