//! Checking the range of a launch, and choosing its local size.

use cruller_program::Code;

use super::{Kernel, Variants};
use crate::device::NdRange;
use crate::{Error, Processor, Result, ensure};

/// The most work-items in a group whose size is ours to choose.
const PREFERRED_GROUP_SIZE: u64 = 256;

/// A chosen local size leaves about this many groups for each compute unit, if the range has them.
const GROUPS_PER_UNIT: u64 = 4;

/// A range as the application gives it. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug)]
pub struct RangeRequest {
    /// The number of dimensions in use.
    pub dimensions: u32,
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items. It may be zero.
    pub global_size: [u64; 3],
    /// The size of a group, unless it is left to the driver.
    pub local_size: Option<[u64; 3]>,
}

impl Kernel {
    /// Checks a range for this kernel on a device, and gives it a local size if it has none.
    pub fn range(&self, processor: &Processor, request: &RangeRequest) -> Result<NdRange> {
        self.variants(processor)?.range(processor, self.code(processor)?, request)
    }
}

impl Variants {
    /// The same, given the generic code.
    pub(super) fn range(&self, processor: &Processor, code: &Code, request: &RangeRequest) -> Result<NdRange> {
        let (info, signature) = (processor.info(), &self.signature);
        let &RangeRequest { dimensions, offset, global_size, local_size } = request;
        let size_max = u64::MAX >> (64 - info.target.pointer_bits());
        let items =
            global_size.iter().try_fold(1_u64, |items, &size| items.checked_mul(size).filter(|_| size <= size_max));
        let items = items.ok_or(Error::InvalidGlobalWorkSize)?;
        ensure((0..3).all(|d| offset[d] <= size_max - global_size[d]), Error::InvalidGlobalOffset)?;

        let max_group_size = u64::from(code.max_group_size.min(info.max_group_size));
        let limits = info.target.max_local_size().map(u64::from);
        let required = signature.required_local_size.map(|size| size.map(u64::from));
        let local_size = match local_size.or(required) {
            Some(size) => size,
            None => {
                let lanes = u64::from(code.sub_group_size);
                let share = items / (u64::from(info.compute_units) * GROUPS_PER_UNIT);
                let budget = share.max(lanes).min(PREFERRED_GROUP_SIZE.min(max_group_size));
                choose_local_size(global_size, budget, limits, lanes)
            }
        };
        ensure(
            !local_size.contains(&0) && required.is_none_or(|size| size == local_size),
            Error::InvalidWorkGroupSize,
        )?;
        ensure((0..3).all(|d| local_size[d] <= limits[d]), Error::InvalidWorkItemSize)?;
        ensure(local_size.iter().product::<u64>() <= max_group_size, Error::InvalidWorkGroupSize)?;
        let range = NdRange { dimensions, offset, global_size, local_size: local_size.map(|size| size as u32) };
        ensure(!signature.uniform_groups || range.is_uniform(), Error::InvalidWorkGroupSize)?;
        Ok(range)
    }
}

/// The group of at most `budget` items that divides the range and has the longest rows, of whole sub-groups if it can.
fn choose_local_size(global_size: [u64; 3], mut budget: u64, limits: [u64; 3], lanes: u64) -> [u64; 3] {
    let mut step = lanes;
    std::array::from_fn(|d| {
        let (size, most) = (global_size[d], budget.min(global_size[d]).min(limits[d]));
        let largest = |step: u64| (1..=most / step).rev().map(|count| count * step).find(|&n| size.is_multiple_of(n));
        let chosen = largest(step).or_else(|| largest(1)).unwrap_or(1);
        (budget, step) = (budget / chosen, 1);
        chosen
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chosen_size_divides_the_range_and_fills_sub_groups() {
        const LIMITS: [u64; 3] = [1024, 1024, 64];
        assert_eq!(choose_local_size([1, 1, 200], 256, LIMITS, 16), [1, 1, 50]);
        assert_eq!(choose_local_size([1 << 20, 1, 1], 256, LIMITS, 16), [256, 1, 1]);
        assert_eq!(choose_local_size([2000, 1, 1], 256, LIMITS, 16), [80, 1, 1]);
        assert_eq!(choose_local_size([1000, 1, 1], 256, LIMITS, 16), [250, 1, 1]);
        assert_eq!(choose_local_size([1009, 6, 1], 256, LIMITS, 16), [1, 6, 1]);
        assert_eq!(choose_local_size([8, 8, 8], 256, LIMITS, 16), [8, 8, 4]);
        assert_eq!(choose_local_size([0, 4, 1], 16, LIMITS, 16), [1, 4, 1]);
    }
}
