//! Estimates of what a warp's accesses cost: sectors of global memory, and turns at the banks of local memory.

use cruller_ir::shapes::{Shape, Tile};
use cruller_ir::{Block, Function, Inst, Node, passes};
use cruller_program::nvidia::WARP_SIZE;
use rustc_hash::FxHashSet;

/// The bytes that the caches move at a time.
const SECTOR: i64 = 32;

/// The bytes of one of local memory's banks, and of all side by side.
pub const BANK: u32 = 4;
pub const BANK_ROW: u32 = BANK * WARP_SIZE;

/// The guess for a loop of unknown length.
pub const USUAL_TRIPS: u64 = 16;

/// The work-items of a warp, or nearly so where a side of the group is no power of two.
pub fn warp_tile(local_size: [u32; 3]) -> Tile {
    let mut left = WARP_SIZE;
    let extent = local_size.map(|size| {
        let side = size.next_power_of_two().min(left);
        left /= side;
        side
    });
    Tile { extent, is_sub_group: false }
}

/// Each access, with a guess of how often a work-item makes it.
pub fn accesses(function: &Function) -> Vec<(Inst, f64)> {
    fn collect(function: &Function, block: &Block, times: f64, all: &mut Vec<(Inst, f64)>) {
        for node in &block.nodes {
            let trips = match node {
                Node::Loop(node) => passes::trip_count(function, node).unwrap_or(USUAL_TRIPS),
                _ => 1,
            };
            node.blocks().iter().for_each(|inner| collect(function, inner, times * trips as f64, all));
            if let &Node::Inst(inst) = node {
                all.extend(function[inst].op.is_access().then_some((inst, times)));
            }
        }
    }
    let mut all = Vec::new();
    collect(function, &function.body, 1.0, &mut all);
    all
}

/// The sectors that a warp touches at an address.
pub fn sectors(address: &Shape, warp: Tile) -> usize {
    let sector = |lane| (warp.representative(lane, address.free), address.offset(lane).div_euclid(SECTOR));
    (0..warp.items()).map(sector).collect::<FxHashSet<_>>().len()
}

/// The turns that a warp takes at an address of local memory, if `place` says where each byte really is.
pub fn turns(address: &Shape, size: u32, warp: Tile, place: impl Fn(u32) -> u32) -> u32 {
    let words: Vec<u32> = (0..warp.items())
        .map(|lane| place((address.base.bits as u32).wrapping_add(address.offset(lane) as u32)) / BANK)
        .collect();
    let most_in_one_bank = |together: &[u32]| {
        let mut counts = [0; WARP_SIZE as usize];
        together.iter().collect::<FxHashSet<_>>().into_iter().for_each(|word| counts[(word % WARP_SIZE) as usize] += 1);
        counts.into_iter().max().unwrap_or(0)
    };
    words.chunks((BANK_ROW / size.max(BANK)) as usize).map(most_in_one_bank).sum()
}
