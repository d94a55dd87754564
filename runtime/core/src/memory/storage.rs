//! One allocation, with a replica on each device that uses it.

use std::ops::Range;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::{Arc, OnceLock};

use rangemap::RangeMap;

use super::HostBlock;
use crate::device::{Allocation, Extent, HostPointer, Memory, Operation, Pitches, Place, Source, Start, Transfer};
use crate::sync::{Lock, get_or_try_init};
use crate::{Error, Processor, Result};

/// A set of replicas, by their index.
type Replicas = u64;

/// The bytes behind a buffer or an image, and behind all sub-buffers and images that are made from it.
pub struct Storage {
    request: Allocation,
    /// The first is allocated at once, and the others when they are first used.
    replicas: Vec<Replica>,
    /// Which replicas hold the latest contents of each byte. With one replica, it always does.
    fresh: Option<Lock<RangeMap<usize, Replicas>>>,
    /// Where mappings go if the host cannot reach a replica.
    shadow: OnceLock<HostBlock>,
    /// The index of the replica that images are mapped through.
    image_replica: OnceLock<usize>,
}

struct Replica {
    domain: Arc<Processor>,
    memory: OnceLock<Arc<dyn Memory>>,
}

impl Storage {
    /// Allocates on the first of `domains`, and copies `contents`, laid out with its pitches, if there are any.
    pub fn new(
        domains: &[Arc<Processor>],
        request: Allocation,
        contents: Option<(HostPointer, Pitches)>,
    ) -> Result<Self> {
        let first = domains[0].driver.allocate(&request)?;
        let host = if request.shared { first.host() } else { request.host };
        let holders = if contents.is_some() { 1 } else { Replicas::MAX };
        let storage = Self::around(domains, Allocation { host, ..request }, first, holders);
        let first = &**storage.memory(0)?;

        if let Some((pointer, pitches)) = contents {
            let (to, extent) = storage.place(first, 0..request.size);
            let from = Source::Place(Place { start: Start::Host(pointer), pitches });
            if first.host() == Some(pointer) {
                domains[0].run_now(&Operation::Unmap(first, 0..request.size))?;
            } else {
                domains[0].run_now(&Operation::Transfer(&Transfer { from, to, extent }))?;
            }
        }
        Ok(storage)
    }

    fn around(domains: &[Arc<Processor>], request: Allocation, first: Arc<dyn Memory>, holders: Replicas) -> Self {
        let mut replicas: Vec<_> =
            domains.iter().map(|domain| Replica { domain: domain.clone(), memory: OnceLock::new() }).collect();
        replicas[0].memory = first.into();
        let fresh = (domains.len() > 1).then(|| Lock::new(RangeMap::from_iter([(0..request.size, holders)])));
        Self { request, replicas, fresh, shadow: OnceLock::new(), image_replica: OnceLock::new() }
    }

    /// Takes a dma-buf as the first replica, on a device that can. Other devices get copies.
    pub fn import(domains: &[Arc<Processor>], dma_buf: BorrowedFd, size: usize) -> Result<Self> {
        let mut domains = domains.to_vec();
        let owner = domains.iter().position(|domain| domain.info().shares_dma_bufs).ok_or(Error::InvalidProperty)?;
        domains.swap(0, owner);
        let first = domains[0].driver.import(dma_buf, size)?;
        Ok(Self::around(&domains, Allocation { size, ..Allocation::default() }, first, 1))
    }

    /// A dma-buf of the first replica, which is brought up to date.
    pub fn export(&self) -> Result<OwnedFd> {
        self.hand_over()?.export()
    }

    /// Makes the first replica the only one that counts, since others outside OpenCL share it.
    pub fn hand_over(&self) -> Result<&Arc<dyn Memory>> {
        self.acquire(&self.replicas[0].domain, 0..self.size(), true)
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.request.size
    }

    /// Whether it never migrates.
    pub fn has_one_replica(&self) -> bool {
        self.fresh.is_none()
    }

    /// The application's own bytes, or those of shared virtual memory.
    pub fn host(&self) -> Option<HostPointer> {
        self.request.host
    }

    /// Where the first byte is when the storage is mapped through a device.
    pub fn mapped_at(&self, processor: &Arc<Processor>) -> Result<HostPointer> {
        match self.request.host.or(self.memory(self.index(processor))?.host()).or(self.memory(0)?.shadow()) {
            Some(pointer) => Ok(pointer),
            None => Ok(get_or_try_init(&self.shadow, || HostBlock::new(self.request.size))?.start()),
        }
    }

    /// The replica on a device, with `bytes` up to date. If the device will write them, other replicas go stale.
    pub fn acquire(&self, processor: &Arc<Processor>, bytes: Range<usize>, writes: bool) -> Result<&Arc<dyn Memory>> {
        let Some(fresh) = &self.fresh else { return self.memory(0) };
        let index = self.index(processor);
        let memory = self.memory(index)?;
        // A tiled image has no ranges of bytes.
        let bytes = if self.request.image.is_some() { 0..self.request.size } else { bytes };
        let mut fresh = fresh.lock();
        let stale = fresh.overlapping(&bytes).filter(|(_, holders)| *holders & 1 << index == 0);
        let stale: Vec<_> =
            stale.map(|(part, &holders)| (part.start.max(bytes.start)..part.end.min(bytes.end), holders)).collect();
        for (part, holders) in stale {
            self.migrate(holders.trailing_zeros() as usize, index, part.clone())?;
            fresh.insert(part, holders | 1 << index);
        }
        if writes {
            fresh.insert(bytes, 1 << index);
        }
        Ok(memory)
    }

    /// The index of the replica that all images are mapped through, which is that of the first device to map one.
    ///
    /// More than a mapping's own box migrates, so with two replicas in use a refresh would overwrite an open mapping.
    pub(super) fn image_replica(&self, processor: &Arc<Processor>) -> usize {
        *self.image_replica.get_or_init(|| self.index(processor))
    }

    /// The device of the replica with this index.
    pub(super) fn domain(&self, index: usize) -> &Arc<Processor> {
        &self.replicas[index].domain
    }

    pub(super) fn index(&self, processor: &Arc<Processor>) -> usize {
        let domain = processor.root();
        self.replicas
            .iter()
            .position(|replica| Arc::ptr_eq(&replica.domain, domain))
            .expect("the device is in the context")
    }

    fn memory(&self, index: usize) -> Result<&Arc<dyn Memory>> {
        let replica = &self.replicas[index];
        get_or_try_init(&replica.memory, || replica.domain.driver.allocate(&self.request))
    }

    fn migrate(&self, from: usize, to: usize, bytes: Range<usize>) -> Result {
        let (giver, taker) = (&self.replicas[from].domain, &self.replicas[to].domain);
        let (source, target) = (&**self.memory(from)?, &**self.memory(to)?);
        if source.host().is_some() && source.host() == target.host() {
            giver.run_now(&Operation::Map(source, bytes.clone()))?;
            return taker.run_now(&Operation::Unmap(target, bytes));
        }
        let block = HostBlock::new(bytes.len())?;
        let ((from, extent), (to, _)) = (self.place(source, bytes.clone()), self.place(target, bytes));
        let staged = Place { start: Start::Host(block.start()), pitches: Pitches::tight(extent) };
        giver.run_now(&Operation::Transfer(&Transfer { from: Source::Place(from), to: staged, extent }))?;
        taker.run_now(&Operation::Transfer(&Transfer { from: Source::Place(staged), to, extent }))
    }

    /// The box for some bytes of a buffer, or for all of an image.
    fn place<'a>(&self, memory: &'a dyn Memory, bytes: Range<usize>) -> (Place<'a>, Extent) {
        let (pitches, extent) = match &self.request.image {
            Some(image) => (image.pitches, image.extent()),
            None => (Pitches::default(), [bytes.len(), 1, 1]),
        };
        (Place { start: Start::Device(memory, bytes.start), pitches }, extent)
    }
}
