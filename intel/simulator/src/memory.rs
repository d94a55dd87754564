//! The GPU's address space.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cruller_intel_hardware::Structure;
use cruller_program::Generation;
use smallvec::SmallVec;

use crate::Cause;
use crate::fault::aligned;

/// The bits of an address that count.
const ADDRESS_MASK: u64 = (1 << 48) - 1;

/// The objects that a batch may touch. They are atomic dwords because groups on several cores, and the host, may race.
#[derive(Default)]
pub struct Memory<'a> {
    /// In the order of their addresses.
    bindings: Vec<Binding<'a>>,
}

/// One object, or by default none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Binding<'a> {
    start: u64,
    dwords: &'a [AtomicU32],
    writable: bool,
}

impl<'a> Binding<'a> {
    fn end(&self) -> u64 {
        self.start + size_of_val(self.dwords) as u64
    }

    /// The dword that holds the byte at `address`, if the object has it and allows the access.
    #[inline]
    pub fn dword(&self, address: u64, write: bool) -> Option<&'a AtomicU32> {
        self.dwords
            .get(((address & ADDRESS_MASK).wrapping_sub(self.start) / 4) as usize)
            .filter(|_| self.writable || !write)
    }
}

impl<'a> Memory<'a> {
    /// Puts an object at an address. Returns false, and does nothing, if another is in the way.
    #[must_use]
    pub fn bind(&mut self, address: u64, dwords: &'a [AtomicU32], writable: bool) -> bool {
        let binding = Binding { start: address & ADDRESS_MASK, dwords, writable };
        let index = self.bindings.partition_point(|other| other.end() <= binding.start);
        let free = self.bindings.get(index).is_none_or(|next| binding.end() <= next.start);
        if free {
            self.bindings.insert(index, binding);
        }
        free
    }

    /// The object at `address`, and its dword there.
    pub(crate) fn find(&self, address: u64, write: bool) -> Result<(Binding<'a>, &'a AtomicU32), Cause> {
        let index = self.bindings.partition_point(|binding| binding.end() <= address & ADDRESS_MASK);
        let binding = self.bindings.get(index).copied().unwrap_or_default();
        match binding.dword(address, write) {
            Some(dword) => Ok((binding, dword)),
            None if binding.dword(address, false).is_some() => Err(Cause::ReadOnly(address)),
            None => Err(Cause::Unbound(address)),
        }
    }

    pub(crate) fn read(&self, address: u64) -> Result<u32, Cause> {
        Ok(self.find(aligned(address, 4)?, false)?.1.load(Relaxed))
    }

    pub(crate) fn read_many(&self, address: u64, count: usize) -> Result<SmallVec<u32, 20>, Cause> {
        (address..).step_by(4).take(count).map(|address| self.read(address)).collect()
    }

    pub(crate) fn read_structure<T: Structure>(&self, generation: Generation, address: u64) -> Result<T, Cause> {
        Ok(T::unpack(generation, &self.read_many(address, T::dwords(generation))?)?)
    }

    pub(crate) fn write(&self, address: u64, dwords: &[u32]) -> Result<(), Cause> {
        for (address, &dword) in (aligned(address, 4)?..).step_by(4).zip(dwords) {
            // Release, because a driver may poll this to learn that all before it is done.
            self.find(address, true)?.1.store(dword, std::sync::atomic::Ordering::Release);
        }
        Ok(())
    }
}
