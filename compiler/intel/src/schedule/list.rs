//! Orders one block: first for few registers, and then, with those that are left, for speed.

use super::graph::Edges;
use super::pressure::Gauge;
use super::timing;
use crate::machine::Inst;

/// How far ahead of the oldest waiting instruction another may be taken from. This keeps the time linear.
const WINDOW: usize = 256;

/// The order in which each instruction comes only when something needs it, and longer chains come first.
pub fn on_demand(block: &[Inst], graph: &[Edges]) -> Vec<u32> {
    let (mut depths, mut is_needed) = (vec![0u32; block.len()], vec![false; block.len()]);
    for (index, edges) in graph.iter().enumerate() {
        depths[index] = edges.iter().map(|&(earlier, _)| depths[earlier as usize] + 1).max().unwrap_or(0);
        edges.iter().for_each(|&(earlier, _)| is_needed[earlier as usize] = true);
    }
    let roots =
        (0..block.len() as u32).filter(|&index| !is_needed[index as usize] || block[index as usize].is_observable());
    let mut stack: Vec<(u32, bool)> = roots.rev().map(|root| (root, false)).collect();
    let (mut order, mut is_seen) = (Vec::with_capacity(block.len()), vec![false; block.len()]);
    while let Some((index, is_ready)) = stack.pop() {
        if is_ready {
            order.push(index);
        } else if !std::mem::replace(&mut is_seen[index as usize], true) {
            stack.push((index, true));
            let start = stack.len();
            stack.extend(graph[index as usize].iter().map(|&(earlier, _)| (earlier, false)));
            stack[start..].sort_by_key(|&(earlier, _)| (depths[earlier as usize], std::cmp::Reverse(earlier)));
        }
    }
    order
}

/// An instruction that is being scheduled.
#[derive(Clone, Default)]
struct Node {
    followers: Edges,
    /// How many edges into it are from instructions that still wait.
    waiting_for: usize,
    /// The longest path from its start to the end of the block.
    height: u32,
    ready_at: u32,
    /// Its place in the base order.
    rank: usize,
    is_done: bool,
}

fn nodes(block: &[Inst], graph: &[Edges], base: &[u32]) -> Vec<Node> {
    let mut nodes = vec![Node::default(); block.len()];
    base.iter().enumerate().for_each(|(rank, &index)| nodes[index as usize].rank = rank);
    for (index, edges) in graph.iter().enumerate().rev() {
        let inst = &block[index];
        let own =
            timing::issue(inst) + if inst.write().is_some() || inst.writes_flag() { timing::latency(inst) } else { 0 };
        let height = nodes[index].height.max(own);
        (nodes[index].height, nodes[index].waiting_for) = (height, edges.len());
        for &(earlier, delay) in edges {
            let earlier = &mut nodes[earlier as usize];
            earlier.height = earlier.height.max(height + delay);
            earlier.followers.push((index as u32, delay));
        }
    }
    nodes
}

/// Takes at each step the instruction that can start soonest, and of those the one with the longest path ahead.
///
/// The next in `base` is always allowed. Another is allowed only if what it adds would still fit in `capacity` bytes
/// at the highest point that `base` is about to reach.
pub fn for_speed(block: &[Inst], graph: &[Edges], base: &[u32], mut gauge: Gauge, capacity: i32) -> Vec<u32> {
    let mut nodes = nodes(block, graph, base);
    let profile = gauge.clone().profile(base);
    let peaks: Vec<i32> = profile.chunks(WINDOW).map(|chunk| chunk.iter().copied().max().unwrap_or(0)).collect();
    let (mut order, mut ready) = (Vec::with_capacity(block.len()), Vec::<u32>::new());
    let (mut oldest, mut admitted, mut clock) = (0, 0, 0);
    while oldest < base.len() {
        let horizon = base.len().min(oldest + WINDOW);
        ready.extend(base[admitted..horizon].iter().filter(|&&index| nodes[index as usize].waiting_for == 0));
        admitted = horizon;
        let peak = peaks[oldest / WINDOW..].iter().take(2).copied().max().unwrap_or(0);
        let room = (capacity - peak - (gauge.used - profile[oldest])).max(0);
        let mut best = ((u32::MAX, 0, 0), 0);
        for (place, &index) in ready.iter().enumerate() {
            let node = &nodes[index as usize];
            let key = (node.ready_at.max(clock), !node.height, node.rank);
            if key < best.0 && (node.rank == oldest || gauge.change(index as usize) <= room) {
                best = (key, place);
            }
        }
        let index = ready.swap_remove(best.1) as usize;
        let start = best.0.0;
        for (follower, delay) in std::mem::take(&mut nodes[index].followers) {
            let node = &mut nodes[follower as usize];
            (node.waiting_for, node.ready_at) = (node.waiting_for - 1, node.ready_at.max(start + delay));
            ready.extend((node.waiting_for == 0 && node.rank < admitted).then_some(follower));
        }
        gauge.advance(index);
        order.push(index as u32);
        (clock, nodes[index].is_done) = (start + timing::issue(&block[index]), true);
        oldest += base[oldest..].iter().take_while(|&&index| nodes[index as usize].is_done).count();
    }
    order
}
