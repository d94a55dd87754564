//! Dividing work between threads.
//!
//! Each seat starts with the same run of the work in every launch, so data stays in the cache of the core that last
//! used it. It takes pieces from the front of its run, and then steals from the backs of the others. Pieces start
//! large, because calls cost time and break the walk along memory, and shrink towards the end, for balance.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use cruller_program::cpu::Span;

/// A piece is this fraction of what is left of a run.
const PIECE_DIVISOR: u32 = 4;

/// The most grains in a run, which bounds the number of pieces.
const MAX_GRAINS_PER_SEAT: u64 = 256;

/// A range of numbers, and what is left of each seat's run of it.
pub struct Shares {
    work: Range<u64>,
    grain: u64,
    runs: Vec<Run>,
}

/// The first grain and the end, in the low and high halves. Each has its own pair of cache lines.
#[repr(align(128))]
struct Run(AtomicU64);

impl Shares {
    /// Divides `work` at multiples of `grain` from its start.
    pub fn new(work: Range<u64>, grain: u64, seats: usize) -> Self {
        let (length, seats) = (work.end - work.start, seats as u64);
        let grain = grain.saturating_mul(length.div_ceil(grain).div_ceil(seats * MAX_GRAINS_PER_SEAT).max(1));
        let boundary = |seat: u64| (length.div_ceil(grain) * seat).div_ceil(seats) as u32;
        let runs = (0..seats).map(|seat| Run(pack(boundary(seat)..boundary(seat + 1)).into())).collect();
        Self { work, grain, runs }
    }

    /// The pieces that fall to a seat. They end when nothing is left of any run.
    pub fn pieces(&self, seat: usize) -> impl Iterator<Item = Range<u64>> {
        let own = std::iter::from_fn(move || self.runs[seat].take(End::Front));
        let others = self.runs[seat + 1..].iter().chain(&self.runs[..seat]);
        let stolen = others.flat_map(|run| std::iter::from_fn(|| run.take(End::Back)));
        let at =
            |grain: u32| u64::from(grain).saturating_mul(self.grain).saturating_add(self.work.start).min(self.work.end);
        own.chain(stolen).map(move |grains| at(grains.start)..at(grains.end))
    }
}

#[derive(Clone, Copy)]
enum End {
    Front,
    Back,
}

impl Run {
    fn take(&self, end: End) -> Option<Range<u32>> {
        let split = |packed: u64| {
            let left = packed as u32..(packed >> 32) as u32;
            let size = (left.len() as u32).div_ceil(PIECE_DIVISOR);
            match end {
                End::Front => (left.start..left.start + size, left.start + size..left.end),
                End::Back => (left.end - size..left.end, left.start..left.end - size),
            }
        };
        let rest = |packed| Some(split(packed)).filter(|(piece, _)| !piece.is_empty()).map(|(_, rest)| pack(rest));
        self.0.try_update(Ordering::Relaxed, Ordering::Relaxed, rest).ok().map(|before| split(before).0)
    }
}

fn pack(grains: Range<u32>) -> u64 {
    u64::from(grains.start) | u64::from(grains.end) << 32
}

/// The boxes, five at most, that make up a run of a grid's cells in the order of rows.
pub fn boxes(grid: [u64; 3], mut run: Range<u64>) -> impl Iterator<Item = Span> {
    let [width, height, _] = grid;
    let plane = width * height;
    std::iter::from_fn(move || {
        let left = run.end.checked_sub(run.start).filter(|&left| left > 0)?;
        let start @ [x, y, _] = [run.start % width, run.start / width % height, run.start / plane];
        let size = if x > 0 || left < width {
            [left.min(width - x), 1, 1]
        } else if y > 0 || left < plane {
            [width, (left / width).min(height - y), 1]
        } else {
            [width, height, left / plane]
        };
        run.start += size.iter().product::<u64>();
        Some(Span { start, end: std::array::from_fn(|d| start[d] + size[d]) })
    })
}

/// Where a launch can pass from units of one size to units of another, once `done` of the first have run.
///
/// That is the next boundary along the outermost dimension that both share, as the number of a unit of each size.
pub fn handover(global_size: [u64; 3], unit_sizes: [[u64; 3]; 2], done: u64) -> [u64; 2] {
    let outer = global_size.iter().rposition(|&size| size > 1).unwrap_or(0);
    let layer = |unit: [u64; 3]| (0..outer).map(|d| global_size[d].div_ceil(unit[d])).product::<u64>();
    let [old, new] = unit_sizes;
    let mut boundaries =
        (done.div_ceil(layer(old))..).map(|index| index * old[outer]).take_while(|&at| at < global_size[outer]);
    let at = boundaries.find(|at| at.is_multiple_of(new[outer])).unwrap_or(global_size[outer]);
    unit_sizes.map(|unit| at.div_ceil(unit[outer]) * layer(unit))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn pieces_cover_the_work_once_in_any_order_of_seats(
            start in 0..100_u64,
            length in prop_oneof![1..2000_u64, 1..u64::MAX - 100],
            grain in 1..50_u64,
            turns in prop::collection::vec(0..5_usize, 1..50),
        ) {
            let shares = Shares::new(start..start + length, grain, 5);
            let mut pieces: Vec<_> = turns.iter().filter_map(|&seat| shares.pieces(seat).next()).collect();
            pieces.extend(shares.pieces(turns[0]));
            pieces.sort_by_key(|piece| piece.start);
            let end = pieces.iter().try_fold(start, |end, piece| {
                (piece.start == end && !piece.is_empty() && (piece.start - start) % grain == 0).then_some(piece.end)
            });
            prop_assert_eq!(end, Some(start + length));
        }

        #[test]
        fn a_handover_leaves_each_item_to_one_size_of_unit(
            global_size in [1..30_u64, 1..9, 1..4],
            unit_sizes in [[1..7_u64, 1..5, 1..3], [1..7_u64, 1..5, 1..3]],
            done: prop::sample::Index,
        ) {
            let grid = |unit: [u64; 3]| [0, 1, 2].map(|d| global_size[d].div_ceil(unit[d]));
            let number = |unit: [u64; 3], item: [u64; 3]| {
                (0..3).rev().fold(0, |number, d| number * grid(unit)[d] + item[d] / unit[d])
            };
            let done = done.index(grid(unit_sizes[0]).iter().product::<u64>() as usize) as u64;
            let [until, from] = handover(global_size, unit_sizes, done);
            prop_assert!(until >= done);
            let [width, height, depth] = global_size;
            for item in (0..width * height * depth).map(|n| [n % width, n / width % height, n / width / height]) {
                prop_assert_ne!(number(unit_sizes[0], item) < until, number(unit_sizes[1], item) >= from);
            }
        }

        #[test]
        fn boxes_cover_a_run_in_order(grid in [1..6_u64, 1..6, 1..6], ends: [prop::sample::Index; 2]) {
            let [one, other] = ends.map(|end| end.index(grid.iter().product::<u64>() as usize + 1) as u64);
            let run = one.min(other)..one.max(other);
            let mut cells = Vec::new();
            for Span { start, end } in boxes(grid, run.clone()) {
                for z in start[2]..end[2] {
                    for y in start[1]..end[1] {
                        cells.extend((start[0]..end[0]).map(|x| (z * grid[1] + y) * grid[0] + x));
                    }
                }
            }
            prop_assert!(boxes(grid, run.clone()).count() <= 5);
            prop_assert_eq!(cells, run.collect::<Vec<_>>());
        }
    }
}
