//! Cuts launches into slices that end before the kernel takes them for a hang.
//!
//! i915 resets a GPU whose batch runs for some seconds and cannot be preempted. Time is counted in waves: a wave is as
//! many threads as the GPU holds. Every slice is timed, and a batch gets as many waves as fit in [`BATCH_TIME`]. A
//! group cannot be cut, so one that runs for seconds is still killed.

use std::array;

use cruller_program::intel;
use cruller_runtime::device::NdRange;
use cruller_runtime::sync::Lock;
use rustc_hash::FxHashMap;

/// How long a batch should run, in nanoseconds: long beside the cost of a submission, short beside the hang check.
pub const BATCH_TIME: u64 = 100_000_000;

/// The waves in a batch of a kernel that has not been timed.
const UNTIMED_WAVES: u64 = 32;

/// The most waves in a batch. Time may depend on data, and this bounds the harm of a wrong estimate.
const MAX_WAVES: u64 = 8192;

/// How many shapes of one kernel are remembered.
const MAX_SHAPES: usize = 1024;

/// The nanoseconds that a wave of a kernel took, for each [`crate::kernel::Kernel::shape`].
#[derive(Default)]
pub struct Costs(Lock<FxHashMap<u64, u64>>);

impl Costs {
    /// The nanoseconds to allow for a wave.
    pub fn estimate(&self, shape: u64) -> u64 {
        self.0
            .lock()
            .get(&shape)
            .map_or(BATCH_TIME / UNTIMED_WAVES, |&time| time.clamp(BATCH_TIME / MAX_WAVES, BATCH_TIME))
    }

    /// Learns from a slice. Estimates rise at once and fall by steps, since some groups may have little to do.
    pub fn record(&self, shape: u64, wave_time: u64) {
        let mut costs = self.0.lock();
        if costs.len() >= MAX_SHAPES {
            costs.clear();
        }
        costs.entry(shape).and_modify(|time| *time = wave_time.max(*time / 2)).or_insert(wave_time);
    }
}

/// A box of groups of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    pub range: intel::Range,
    pub groups: [u64; 3],
}

impl Slice {
    /// The number of groups.
    pub fn size(&self) -> u64 {
        self.groups.iter().product()
    }

    /// Cuts along a dimension after some groups.
    fn cut(self, dimension: usize, count: u64) -> (Self, Self) {
        let (mut head, mut tail) = (self, self);
        head.groups[dimension] = count;
        tail.groups[dimension] -= count;
        tail.range.first_group[dimension] += count;
        (head, tail)
    }
}

/// The groups of a launch that have yet to run.
pub struct Remaining(Vec<Slice>);

impl Remaining {
    /// All groups: up to eight boxes, since those at the far edge of each dimension may be smaller.
    pub fn new(range: &NdRange) -> Self {
        let local_size = range.local_size.map(u64::from);
        let whole = intel::Range {
            global_offset: range.offset,
            global_size: range.global_size,
            enqueued_local_size: local_size,
            local_size,
            first_group: [0; 3],
        };
        let mut boxes = vec![Slice { range: whole, groups: range.group_count() }];
        let edges: [u64; 3] = array::from_fn(|d| range.global_size[d] % local_size[d]);
        for (dimension, edge) in edges.into_iter().enumerate().filter(|&(_, edge)| edge > 0) {
            let cut = |slice: Slice| {
                let (full, mut rest) = slice.cut(dimension, slice.groups[dimension] - 1);
                rest.range.local_size[dimension] = edge;
                [rest, full]
            };
            boxes = boxes.into_iter().flat_map(cut).filter(|slice| slice.size() > 0).collect();
        }
        Self(boxes)
    }

    /// The box that the next slice comes from.
    pub fn peek(&self) -> Option<Slice> {
        self.0.last().copied()
    }

    /// Takes a box of at least one and at most `limit` groups: whole planes if one fits, else whole rows if one does.
    pub fn take(&mut self, limit: u64) -> Option<Slice> {
        let mut slice = self.0.pop()?;
        for dimension in (0..3).rev() {
            let count = (limit / slice.groups[..dimension].iter().product::<u64>()).max(1);
            if count < slice.groups[dimension] {
                let (head, tail) = slice.cut(dimension, count);
                self.0.push(tail);
                slice = head;
            }
        }
        Some(slice)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn slices_hold_each_group_once_at_its_own_size() {
        for (global_size, local_size) in [([64, 1, 1], [8, 1, 1]), ([37, 11, 7], [4, 3, 2]), ([3, 20, 2], [8, 4, 2])] {
            let range = NdRange { dimensions: 3, offset: [0; 3], global_size, local_size };
            for limit in [1, 2, 7, 40, 1000] {
                let mut remaining = Remaining::new(&range);
                let (mut groups, mut items) = (HashSet::new(), 0);
                while let Some(slice) = remaining.take(limit) {
                    assert!((1..=limit).contains(&slice.size()));
                    items += slice.size() * slice.range.local_size.iter().product::<u64>();
                    let [width, height, _] = slice.groups;
                    for index in 0..slice.size() {
                        let within = [index % width, index / width % height, index / width / height];
                        assert!(groups.insert(array::from_fn::<_, 3, _>(|d| slice.range.first_group[d] + within[d])));
                    }
                }
                assert_eq!((groups.len() as u64, items), (range.group_count().iter().product(), range.items()));
            }
        }
    }

    #[test]
    fn estimates_rise_at_once_and_fall_by_steps() {
        let costs = Costs::default();
        assert_eq!(costs.estimate(1), BATCH_TIME / UNTIMED_WAVES);
        costs.record(1, 8_000_000);
        costs.record(1, 1);
        assert_eq!(costs.estimate(1), 4_000_000);
        costs.record(1, 10 * BATCH_TIME);
        assert_eq!(costs.estimate(1), BATCH_TIME);
        costs.record(2, 1);
        assert_eq!(costs.estimate(2), BATCH_TIME / MAX_WAVES);
    }
}
