//! What is known of each work-item of a group at compile time: the branches that it takes and the places that it names.

use cruller_ir::passes::Address;
use cruller_ir::shapes::{Shapes, Tile};
use cruller_ir::{Function, If, InstData, Value};
use cruller_program::Facts;

/// Work-items are numbered as the threads of a block are.
pub struct Group(Shapes);

impl Group {
    pub fn new(function: &Function, facts: &Facts) -> Option<Self> {
        Some(Self(Shapes::new(function, facts, Tile { extent: facts.local_size?, is_sub_group: false })))
    }

    pub fn items(&self) -> Vec<usize> {
        (0..self.0.tile().items()).collect()
    }

    fn constants(&self, value: Value, items: &[usize]) -> Option<Vec<u64>> {
        items.iter().map(|&item| self.0[value].constant(item)).collect()
    }

    /// Those of some items that take each arm.
    pub fn split(&self, node: &If, items: &[usize]) -> Option<[Vec<usize>; 2]> {
        let truths = self.constants(node.condition, items)?;
        let taking =
            |truth| items.iter().zip(&truths).filter(|&(_, &other)| other == truth).map(|(&item, _)| item).collect();
        Some([taking(1), taking(0)])
    }

    /// For each of some items, the bytes from the base of an access's narrow address.
    pub fn offsets(&self, function: &Function, access: &InstData, items: &[usize]) -> Option<Vec<u32>> {
        let Address { offset, displacement, .. } = Address::of(function, access.operands[0]);
        let offsets = offset.map_or(Some(vec![0; items.len()]), |offset| self.constants(offset, items))?;
        Some(offsets.into_iter().map(|offset| offset.wrapping_add_signed(displacement) as u32).collect())
    }
}
