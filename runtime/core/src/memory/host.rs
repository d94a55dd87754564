//! Aligned blocks of the host's memory.

use std::alloc::{self, Layout};

use memmap2::{Advice, MmapMut};

use crate::device::{HostPointer, MEMORY_ALIGNMENT};
use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// Blocks of this size or more are mapped, and so sit on huge pages where the system allows it.
const MAPPED_SIZE: usize = HUGE_PAGE / 2;

/// Bytes of undefined contents, aligned to at least [`MEMORY_ALIGNMENT`].
pub struct HostBlock {
    start: HostPointer,
    owner: Owner,
}

enum Owner {
    Heap(Layout),
    Pages { _mapping: MmapMut },
}

impl HostBlock {
    /// Allocates `size` bytes.
    pub fn new(size: usize) -> Result<Self> {
        let block = if size < MAPPED_SIZE { Self::from_heap(size) } else { Self::from_pages(size) };
        block.ok_or(Error::MemObjectAllocationFailure)
    }

    /// The first byte.
    pub fn start(&self) -> HostPointer {
        self.start
    }

    fn from_heap(size: usize) -> Option<Self> {
        let layout = Layout::from_size_align(size.max(1), MEMORY_ALIGNMENT).ok()?.pad_to_align();
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc(layout) };
        // SAFETY: the block owns the bytes.
        (!start.is_null()).then(|| Self { start: unsafe { HostPointer::new(start) }, owner: Owner::Heap(layout) })
    }

    fn from_pages(size: usize) -> Option<Self> {
        let size = size.checked_next_multiple_of(HUGE_PAGE)?;
        let mut mapping = MmapMut::map_anon(size.checked_add(HUGE_PAGE)?).ok()?;
        let offset = mapping.as_ptr().align_offset(HUGE_PAGE);
        // A system without huge pages refuses, and small ones will do.
        let _ = mapping.advise_range(Advice::HugePage, offset, size);
        // SAFETY: the block owns the bytes.
        let start = unsafe { HostPointer::new(mapping.as_mut_ptr()) }.at(offset);
        Some(Self { start, owner: Owner::Pages { _mapping: mapping } })
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        if let Owner::Heap(layout) = self.owner {
            // SAFETY: `from_heap` allocated it with this layout.
            unsafe { alloc::dealloc(self.start.get(), layout) }
        }
    }
}
