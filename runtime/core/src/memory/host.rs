//! Aligned blocks of the host's memory.

use std::alloc::{self, Layout};

use memmap2::{Advice, MmapMut};

use crate::device::{HostPointer, MEMORY_ALIGNMENT};
use crate::sync::Lock;
use crate::{Error, Result};

const HUGE_PAGE: usize = 2 << 20;

/// Blocks of this size or more are mapped, and so sit on huge pages where the system allows it.
const MAPPED_SIZE: usize = HUGE_PAGE / 2;

/// The most bytes of mappings that are kept after their blocks have gone.
const SPARE_SIZE: usize = 16 << 20;

/// Those mappings, the oldest first. Many programs make a buffer for each launch, and new pages must be cleared.
/// Nobody waits for the lock, which a parent may have held at a `fork`.
static SPARE: Lock<Vec<MmapMut>> = Lock::new(Vec::new());

/// Bytes of undefined contents, aligned to at least [`MEMORY_ALIGNMENT`].
pub struct HostBlock {
    start: HostPointer,
    owner: Owner,
}

enum Owner {
    Heap(Layout),
    Pages(Option<MmapMut>),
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
        let length = size.checked_add(HUGE_PAGE)?;
        let spare = SPARE.try_lock().and_then(|mut spare| spare.extract_if(.., |old| old.len() == length).next());
        let mut mapping = spare.or_else(|| MmapMut::map_anon(length).ok())?;
        let offset = mapping.as_ptr().align_offset(HUGE_PAGE);
        // A system without huge pages refuses, and small ones will do.
        let _ = mapping.advise_range(Advice::HugePage, offset, size);
        // SAFETY: the block owns the bytes.
        let start = unsafe { HostPointer::new(mapping.as_mut_ptr()) }.at(offset);
        Some(Self { start, owner: Owner::Pages(Some(mapping)) })
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        match &mut self.owner {
            // SAFETY: `from_heap` allocated it with this layout.
            Owner::Heap(layout) => unsafe { alloc::dealloc(self.start.get(), *layout) },
            Owner::Pages(mapping) => {
                let Some(mut spare) = SPARE.try_lock() else { return };
                spare.extend(mapping.take_if(|mapping| mapping.len() <= SPARE_SIZE));
                while spare.iter().map(|mapping| mapping.len()).sum::<usize>() > SPARE_SIZE {
                    spare.remove(0);
                }
            }
        }
    }
}
