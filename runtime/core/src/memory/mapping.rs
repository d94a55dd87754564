//! Parts of memory that the application uses through pointers.

use std::ops::Range;
use std::sync::Arc;

use super::{Area, Location, MemoryObject, Resource};
use crate::device::{Extent, HostPointer, Operation, Pitches, Place, Progress, Source, Start, Stream, Transfer};
use crate::{Error, Processor, Result};

/// What the application does with a mapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapAccess {
    /// It only reads.
    Read,
    /// It writes, and may read.
    Write,
    /// It writes every byte before it reads any.
    Replace,
}

/// A box of a resource's storage, and where the application finds it.
#[derive(Clone, Copy)]
pub struct Mapping {
    /// Where the application finds the first byte.
    pub pointer: HostPointer,
    /// The layout, which is the same on both sides.
    pub pitches: Pitches,
    offset: usize,
    extent: Extent,
    access: MapAccess,
    /// The index of the replica that it is opened and closed through, whichever queue does so.
    replica: usize,
}

impl Mapping {
    /// Chooses the pointer for a box of a resource, and gives the resource too.
    pub fn new(area: Area, processor: &Arc<Processor>, access: MapAccess) -> Result<(Resource, Self)> {
        let Location::Device(resource, offset) = area.location else { return Err(Error::InvalidValue) };
        let storage = resource.storage();
        let replica = match &resource {
            Resource::Object(object) if object.image.is_some() => storage.image_replica(processor),
            _ => storage.index(processor),
        };
        let pointer = storage.mapped_at(storage.domain(replica))?.at(offset);
        Ok((resource, Self { pointer, pitches: area.pitches, offset, extent: area.extent, access, replica }))
    }

    /// The bytes in its box.
    pub(crate) fn size(&self) -> usize {
        self.extent.iter().product()
    }

    /// Whether it goes through another device. Then it is opened and closed outside the stream, which must be idle.
    pub(crate) fn is_foreign(&self, resource: &Resource, processor: &Arc<Processor>) -> bool {
        resource.storage().index(processor) != self.replica
    }

    /// Brings the application's side up to date.
    pub(crate) fn open(
        &self,
        resource: &Resource,
        processor: &Arc<Processor>,
        stream: &mut dyn Stream,
    ) -> Result<Progress> {
        let (storage, bytes) = (resource.storage(), self.bytes());
        let memory = &**storage.acquire(storage.domain(self.replica), bytes.clone(), false)?;
        let (device, host) = (self.place(Start::Device(memory, self.offset)), self.place(Start::Host(self.pointer)));
        if device.host() == Some(self.pointer) {
            self.run(resource, processor, stream, &Operation::Map(memory, bytes))
        } else if self.access == MapAccess::Replace {
            Ok(Progress::Done)
        } else {
            let transfer = Transfer { from: Source::Place(device), to: host, extent: self.extent };
            self.run(resource, processor, stream, &Operation::Transfer(&transfer))
        }
    }

    /// Takes back what the application wrote.
    pub(crate) fn close(
        &self,
        resource: &Resource,
        processor: &Arc<Processor>,
        stream: &mut dyn Stream,
    ) -> Result<Progress> {
        if self.access == MapAccess::Read {
            return Ok(Progress::Done);
        }
        // Another replica may be stale and lie in the application's bytes, which refreshing it would overwrite.
        let (storage, bytes) = (resource.storage(), self.bytes());
        let memory = &**storage.acquire(storage.domain(self.replica), bytes.clone(), true)?;
        let (device, host) = (self.place(Start::Device(memory, self.offset)), self.place(Start::Host(self.pointer)));
        if device.host() == Some(self.pointer) {
            self.run(resource, processor, stream, &Operation::Unmap(memory, bytes))
        } else {
            let transfer = Transfer { from: Source::Place(host), to: device, extent: self.extent };
            self.run(resource, processor, stream, &Operation::Transfer(&transfer))
        }
    }

    fn run(
        &self,
        resource: &Resource,
        processor: &Arc<Processor>,
        stream: &mut dyn Stream,
        operation: &Operation,
    ) -> Result<Progress> {
        if self.is_foreign(resource, processor) {
            resource.storage().domain(self.replica).run_now(operation).map(|()| Progress::Done)
        } else {
            stream.submit(operation)
        }
    }

    fn bytes(&self) -> Range<usize> {
        self.offset..self.offset + self.pitches.span(self.extent)
    }

    fn place<'a>(&self, start: Start<'a>) -> Place<'a> {
        Place { start, pitches: self.pitches }
    }
}

impl Resource {
    /// Notes that the application holds a mapping.
    pub fn add_mapping(&self, mapping: Mapping) {
        self.mappings().lock().push(mapping);
    }

    /// Ends the latest mapping at an address.
    pub fn take_mapping(&self, address: usize) -> Option<Mapping> {
        let mut mappings = self.mappings().lock();
        let index = mappings.iter().rposition(|mapping| mapping.pointer.address() == address)?;
        Some(mappings.remove(index))
    }

    fn mappings(&self) -> &crate::sync::Lock<Vec<Mapping>> {
        match self {
            Self::Object(object) => &object.mappings,
            Self::Shared(shared) => &shared.mappings,
        }
    }
}

impl MemoryObject {
    /// The number of mappings that the application holds.
    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }
}
