//! Estimates spills by reuse distance: a value must be loaded again if more than a register file of others has been
//! touched since it was. The count of live values would say less, since most of a large state may lie idle.

use cruller_ir::shapes::{Dims, Shapes};
use cruller_ir::{EntitySet, Function, Node, SecondaryMap, Value};

use super::Tiling;

/// The issue slots that loading or storing a vector takes.
const MOVE: f64 = 3.0;

/// Values touched longer ago than this many others count as just that far away.
const HORIZON: usize = 96;

/// A quantity for each layout, by the bits of its x and y.
#[derive(Clone, Copy, Default)]
pub struct ByLayout([f64; 4]);

impl ByLayout {
    pub fn add(&mut self, layout: Dims, amount: f64) {
        self.0[usize::from(layout.bits() & 3)] += amount;
    }

    /// The sum over the pieces of a tile.
    pub fn total(self, tiling: Tiling) -> f64 {
        let pieces = |bits: u8| tiling.within(Dims::from_bits_retain(bits));
        (0..).zip(self.0).map(|(bits, amount)| amount * (pieces(bits).0 * pieces(bits).1) as f64).sum()
    }
}

/// For each use of a vector, the registers touched since its last, and the slots that a spill would cost.
#[derive(Default)]
pub struct Reuses(Vec<(ByLayout, ByLayout)>);

impl Reuses {
    /// `nodes` run in order, and then `last` are read. A register has `lane_bits` for each lane.
    pub fn new(function: &Function, shapes: &Shapes, nodes: &[&Node], last: &[Value], lane_bits: u32) -> Self {
        let is_vector = |value: &Value| shapes[*value].free.contains(Dims::X) && function.bits(*value) > 1;
        let registers = |value: Value| f64::from(function.bits(value).div_ceil(lane_bits));
        let steps =
            || nodes.iter().map(|node| (node.inputs(function), node.results(function))).chain([(last, &[][..])]);
        let (mut uses_left, mut is_defined) = (SecondaryMap::<Value, u32>::new(), EntitySet::new());
        let mut recent: Vec<Value> = Vec::new();
        for (inputs, results) in steps() {
            for &value in inputs.iter().filter(|value| is_vector(value)) {
                recent.extend((uses_left[value] == 0 && !is_defined.contains(value)).then_some(value));
                uses_left[value] += 1;
            }
            is_defined.extend(results.iter().copied());
        }
        let mut reuses = Vec::new();
        for (inputs, results) in steps() {
            for &value in inputs.iter().filter(|value| is_vector(value)) {
                let place = recent.iter().rposition(|&other| other == value).unwrap_or(0);
                let (mut distance, mut cost) = (ByLayout::default(), ByLayout::default());
                recent[place..]
                    .iter()
                    .take(HORIZON)
                    .for_each(|&other| distance.add(shapes[other].free, registers(other)));
                uses_left[value] -= 1;
                // A value is stored once, however often it is loaded.
                let is_last = uses_left[value] == 0 && is_defined.contains(value);
                cost.add(shapes[value].free, registers(value) * if is_last { 2.0 * MOVE } else { MOVE });
                reuses.push((distance, cost));
                recent.retain(|&other| other != value);
                recent.extend(
                    (!is_last && (uses_left[value] > 0 || function.producer(value).is_some())).then_some(value),
                );
            }
            recent.extend(results.iter().filter(|&value| is_vector(value) && uses_left[*value] > 0));
            recent.drain(..recent.len().saturating_sub(2 * HORIZON));
        }
        Self(reuses)
    }

    /// The issue slots that a tile spends on spills.
    pub fn spills(&self, tiling: Tiling, registers: f64) -> f64 {
        let missed = |distance: ByLayout| (1.5 * (1.0 - registers / distance.total(tiling))).clamp(0.0, 1.0);
        self.0.iter().map(|&(distance, cost)| missed(distance) * cost.total(tiling)).sum()
    }
}
