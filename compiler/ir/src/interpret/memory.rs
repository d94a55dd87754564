//! The interpreter's address space: allocations with gaps between them, so that a stray access is caught.

use super::Fault;
use crate::Space;

/// The least distance between allocations, and their alignment.
const GAP: u64 = 4096;

/// Memory for interpreted kernels.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// In order of address.
    allocations: Vec<Allocation>,
}

#[derive(Clone, Debug)]
struct Allocation {
    start: u64,
    space: Space,
    bytes: Vec<u8>,
}

impl Memory {
    /// Adds global memory with these contents, and gives its address.
    pub fn allocate(&mut self, bytes: Vec<u8>) -> u64 {
        self.allocate_in(Space::Global, bytes)
    }

    /// The contents of the allocation that holds `address`, from there on.
    pub fn bytes(&self, address: u64) -> &[u8] {
        let holder = self.holder(address).map(|index| &self.allocations[index]);
        holder.and_then(|holder| holder.bytes.get((address - holder.start) as usize..)).unwrap_or_default()
    }

    pub(super) fn allocate_in(&mut self, space: Space, bytes: Vec<u8>) -> u64 {
        let end = self.allocations.last().map_or(0, |last| last.start + last.bytes.len() as u64);
        let start = (end + GAP).next_multiple_of(GAP);
        self.allocations.push(Allocation { start, space, bytes });
        start
    }

    /// Frees the allocation at `address` and all later ones.
    pub(super) fn free_from(&mut self, address: u64) {
        self.allocations.retain(|allocation| allocation.start < address);
    }

    pub(super) fn space(&self, address: u64) -> Option<Space> {
        self.holder(address).map(|index| self.allocations[index].space)
    }

    pub(super) fn read(&self, address: u64, size: u32) -> Result<u64, Fault> {
        self.bytes(address)
            .get(..size as usize)
            .map(cruller_program::little_endian)
            .ok_or(Fault::OutOfBounds { address })
    }

    pub(super) fn write(&mut self, address: u64, size: u32, bits: u64) -> Result<(), Fault> {
        let holder = self.holder(address).map(|index| &mut self.allocations[index]);
        let rest = holder.and_then(|holder| holder.bytes.get_mut((address - holder.start) as usize..));
        let target = rest.and_then(|rest| rest.get_mut(..size as usize)).ok_or(Fault::OutOfBounds { address })?;
        target.copy_from_slice(&bits.to_le_bytes()[..size as usize]);
        Ok(())
    }

    fn holder(&self, address: u64) -> Option<usize> {
        self.allocations.partition_point(|allocation| allocation.start <= address).checked_sub(1)
    }
}
