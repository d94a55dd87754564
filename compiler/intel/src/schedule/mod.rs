//! Reorders the instructions of each block to hide latencies. It works on virtual registers and on allocated ones.

mod graph;
mod list;
mod pressure;
pub mod timing;

use std::ops::Range;

use cruller_intel_isa::message::Request;
use graph::Resources;
use pressure::Gauge;

use crate::allocate::{lives, pressure};
use crate::machine::{Inst, Program, ROW, Storage};

/// Whether nothing may move past an instruction.
fn is_boundary(inst: &Inst) -> bool {
    inst.flow().is_some()
        || matches!(inst.destination.storage, Storage::Mode(_))
        || inst.send().is_some_and(|send| send.request == Request::EndThread)
}

fn blocks(insts: &[Inst]) -> Vec<Range<usize>> {
    let mut start = 0;
    let ranges = insts.split(is_boundary).map(|block| {
        start += block.len() + 1;
        start - block.len() - 1..start - 1
    });
    ranges.filter(|block| block.len() > 1).collect()
}

/// Schedules a program so that it needs at most `capacity` rows at once, or as few more as it can.
pub fn schedule(program: &mut Program, capacity: u32) {
    if cruller_ir::passes::Optional::Schedule.is_off() {
        return;
    }
    let (lives, capacity) = (lives(program), (capacity * ROW) as i32);
    let pressure = pressure(program, &lives);
    let mut resources = Resources::new(program);
    let mut slots = vec![[None; 2]; resources.count()];
    for range in blocks(&program.insts) {
        let before = pressure[range.start.saturating_sub(1)];
        let gauge = Gauge::new(program, &lives, &resources, range.clone(), before, &mut slots);
        let block = &mut program.insts[range];
        let graph = resources.graph(block);
        let peak = |order: &[u32]| gauge.clone().profile(order).into_iter().max();
        let mut base: Vec<u32> = (0..block.len() as u32).collect();
        if peak(&base) > Some(capacity / 2) {
            base = std::cmp::min_by_key(base, list::on_demand(block, &graph), |order| peak(order));
        }
        let order = list::for_speed(block, &graph, &base, gauge, capacity);
        let ordered: Vec<Inst> = order.into_iter().map(|index| block[index as usize]).collect();
        block.copy_from_slice(&ordered);
    }
}
