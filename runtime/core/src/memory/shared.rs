//! Shared virtual memory: allocations that have one address on the host and on the devices.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Area, Mapping, Resource, Storage};
use crate::device::{Affinity, Allocation, HostPointer, Pitches, Svm};
use crate::sync::Lock;
use crate::{Context, Error, Processor, Result, ensure};

/// One allocation of `clSVMAlloc` or of Intel's unified shared memory.
pub struct SharedMemory {
    /// The address that the application was given.
    pub start: HostPointer,
    /// The size that it asked for.
    pub size: usize,
    /// How it asked.
    pub kind: SharedKind,
    /// The device that it named.
    pub processor: Option<Arc<Processor>>,
    /// The flags that it gave.
    pub flags: u64,
    pub(super) storage: Arc<Storage>,
    pub(super) mappings: Lock<Vec<Mapping>>,
}

impl SharedMemory {
    pub(super) fn holds(&self, pointer: HostPointer) -> bool {
        pointer.address().wrapping_sub(self.start.address()) < self.size
    }
}

/// The call that made a [`SharedMemory`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedKind {
    /// `clSVMAlloc`.
    Svm,
    /// `clHostMemAllocINTEL`.
    Host,
    /// `clDeviceMemAllocINTEL`.
    Device,
    /// `clSharedMemAllocINTEL`.
    Shared,
}

/// A request for [`SharedMemory`].
pub struct SharedRequest {
    /// The size in bytes.
    pub size: usize,
    /// How it is asked for.
    pub kind: SharedKind,
    /// The device that it is meant for.
    pub processor: Option<Arc<Processor>>,
    /// The flags to report.
    pub flags: u64,
}

/// The live allocations of a context, by address.
#[derive(Default)]
pub struct SharedHeap(Lock<BTreeMap<usize, Arc<SharedMemory>>>);

impl Context {
    /// Allocates shared virtual memory, aligned to [`crate::device::MEMORY_ALIGNMENT`].
    pub fn allocate_shared(
        &self,
        SharedRequest { size, kind, processor, flags }: SharedRequest,
    ) -> Result<HostPointer> {
        let mut domains: Vec<_> = self.domains.iter().filter(|domain| domain.info().svm > Svm::None).cloned().collect();
        ensure(!domains.is_empty(), Error::InvalidOperation)?;
        ensure(size > 0 && self.can_allocate(size), Error::InvalidBufferSize)?;
        // The first allocates, and the others reach its memory.
        domains.sort_by_key(|domain| !processor.as_ref().is_some_and(|named| Arc::ptr_eq(named.root(), domain)));
        let affinity = match kind {
            SharedKind::Host => Affinity::Host,
            SharedKind::Device => Affinity::Device,
            SharedKind::Svm | SharedKind::Shared => Affinity::Unknown,
        };
        let request = Allocation { size, shared: true, affinity, ..Allocation::default() };
        let storage = Arc::new(Storage::new(&domains, request, None)?);
        let start = storage.host().expect("the host can reach shared memory");
        let memory = SharedMemory { start, size, kind, processor, flags, storage, mappings: Lock::default() };
        self.heap.0.lock().insert(start.address(), Arc::new(memory));
        Ok(start)
    }

    /// Waits for the commands that may use the allocation that starts at an address, and frees it.
    pub fn wait_and_free_shared(&self, address: usize) -> Result {
        let Some((memory, 0)) = self.heap.find(address) else { return Err(Error::InvalidValue) };
        self.queues().iter().for_each(|queue| queue.finish_with(&memory));
        self.heap.free(address)
    }
}

impl SharedHeap {
    /// Frees the allocation that starts at an address, once the commands that use it have ended.
    pub fn free(&self, address: usize) -> Result {
        let memory = self.0.lock().remove(&address);
        memory.map(drop).ok_or(Error::InvalidValue)
    }

    /// The allocation that holds an address, and the offset in it.
    pub fn find(&self, address: usize) -> Option<(Arc<SharedMemory>, usize)> {
        let heap = self.0.lock();
        let (start, memory) = heap.range(..=address).next_back()?;
        (address - start < memory.size).then(|| (memory.clone(), address - start))
    }

    /// All live allocations.
    pub fn all(&self) -> Vec<Arc<SharedMemory>> {
        self.0.lock().values().cloned().collect()
    }

    /// A run of bytes at a pointer, which may be into shared memory or the application's own.
    pub fn area(&self, start: HostPointer, size: usize) -> Result<Area> {
        match self.find(start.address()) {
            Some((memory, offset)) => Area::within(Resource::Shared(memory), offset, Pitches::default(), [size, 1, 1]),
            None => Area::host(start, 0, Pitches::default(), [size, 1, 1]),
        }
    }
}
