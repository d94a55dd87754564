//! Divides a range into CUDA's grids, which are bounded in size and have blocks of one shape.

use std::ops::Range;

use cruller_runtime::device::NdRange;
use smallvec::SmallVec;

/// The most blocks in a grid, along each dimension.
const MAX_BLOCKS: [u64; 3] = [i32::MAX as u64, 65535, 65535];

/// One launch of CUDA's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// Its blocks run a box of groups each, and not one.
    pub is_fused: bool,
    /// The index of its first block.
    pub first: [u64; 3],
    /// The number of blocks.
    pub blocks: [u32; 3],
    /// The size of a block.
    pub threads: [u32; 3],
}

/// Visits grids that run each group once: in boxes of `fused` groups as far as those fit, and the rest one by one.
pub fn for_each_grid<E>(
    range: &NdRange,
    fused: [u32; 3],
    mut visit: impl FnMut(Grid) -> Result<(), E>,
) -> Result<(), E> {
    let [xs, ys, zs] =
        std::array::from_fn(|d| stretches(range.global_size[d], range.local_size[d], fused[d], MAX_BLOCKS[d]));
    for z in &zs {
        for y in &ys {
            for x in &xs {
                let sides = [x, y, z];
                let is_fused = fused != [1; 3] && sides.iter().all(|side| side.fills_boxes);
                let blocks = |d: usize, groups: u64| if is_fused { groups / u64::from(fused[d]) } else { groups };
                visit(Grid {
                    is_fused,
                    first: std::array::from_fn(|d| blocks(d, sides[d].groups.start)),
                    blocks: std::array::from_fn(|d| blocks(d, sides[d].groups.end - sides[d].groups.start) as u32),
                    threads: sides.map(|side| side.threads),
                })?;
            }
        }
    }
    Ok(())
}

/// Groups of one size, in a row along one dimension.
struct Stretch {
    groups: Range<u64>,
    threads: u32,
    fills_boxes: bool,
}

fn stretches(global: u64, local: u32, fused: u32, limit: u64) -> SmallVec<Stretch, 3> {
    let (full, ragged) = (global / u64::from(local), (global % u64::from(local)) as u32);
    let whole_boxes = |groups: u64| groups - groups % u64::from(fused);
    let (boxed, step) = (whole_boxes(full), whole_boxes(limit));
    let starts = (0..boxed).step_by(step as usize);
    let mut all: SmallVec<_, _> = starts
        .map(|start| Stretch { groups: start..boxed.min(start + step), threads: local, fills_boxes: true })
        .collect();
    all.extend((boxed < full).then_some(Stretch { groups: boxed..full, threads: local, fills_boxes: false }));
    all.extend((ragged > 0).then_some(Stretch { groups: full..full + 1, threads: ragged, fills_boxes: false }));
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grids(global_size: [u64; 3], local_size: [u32; 3], fused: [u32; 3]) -> Vec<Grid> {
        let (range, mut grids) = (NdRange { dimensions: 3, offset: [0; 3], global_size, local_size }, Vec::new());
        for_each_grid(&range, fused, |grid| {
            grids.push(grid);
            Ok::<_, ()>(())
        })
        .unwrap();
        grids
    }

    #[test]
    fn an_ordinary_range_is_one_grid() {
        let only = Grid { is_fused: true, first: [0; 3], blocks: [2, 4, 1], threads: [16, 8, 1] };
        assert_eq!(grids([128, 64, 1], [16, 8, 1], [4, 2, 1]), [only]);
    }

    #[test]
    fn each_work_item_runs_once() {
        for (global, local, fused) in [
            ([37, 22, 3], [4, 3, 2], [1; 3]),
            ([44, 21, 2], [4, 3, 1], [4, 2, 1]),
            ([3, 140_001, 1], [1; 3], [2, 8, 1]),
        ] {
            let mut runs = vec![0; global.iter().product::<u64>() as usize];
            for grid in grids(global, local, fused) {
                assert!((0..3).all(|d| (1..=MAX_BLOCKS[d]).contains(&grid.blocks[d].into())));
                let [xs, ys, zs] = std::array::from_fn(|d| {
                    let scale = if grid.is_fused { u64::from(fused[d]) } else { 1 };
                    let groups = grid.first[d] * scale..(grid.first[d] + u64::from(grid.blocks[d])) * scale;
                    let items =
                        |group: u64| (0..grid.threads[d]).map(move |id| group * u64::from(local[d]) + u64::from(id));
                    groups.flat_map(items).collect::<Vec<_>>()
                });
                for (z, y) in zs.iter().flat_map(|z| ys.iter().map(move |y| (z, y))) {
                    xs.iter().for_each(|x| runs[((z * global[1] + y) * global[0] + x) as usize] += 1);
                }
            }
            assert!(runs.iter().all(|&count| count == 1), "{global:?}");
        }
    }
}
