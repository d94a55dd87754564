//! Parts of memory that the application uses through pointers.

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
    /// The index of the replica that it is opened through.
    replica: usize,
}

impl Mapping {
    /// Chooses the pointer for a box of a resource, and gives the resource too.
    pub fn new(area: Area, processor: &Arc<Processor>, access: MapAccess) -> Result<(Resource, Self)> {
        let Location::Device(resource, offset) = area.location else { return Err(Error::InvalidValue) };
        let pointer = resource.storage().mapped_at(processor)?.at(offset);
        let replica = resource.storage().index(processor);
        Ok((resource, Self { pointer, pitches: area.pitches, offset, extent: area.extent, access, replica }))
    }

    /// The bytes in its box.
    pub(crate) fn size(&self) -> usize {
        self.extent.iter().product()
    }

    /// Brings the application's side up to date.
    pub(crate) fn open(
        &self,
        resource: &Resource,
        processor: &Arc<Processor>,
        stream: &mut dyn Stream,
    ) -> Result<Progress> {
        let bytes = self.offset..self.offset + self.pitches.span(self.extent);
        let memory = &**resource.storage().acquire(processor, bytes.clone(), false)?;
        let (device, host) = (self.place(Start::Device(memory, self.offset)), self.place(Start::Host(self.pointer)));
        if device.host() == Some(self.pointer) {
            stream.submit(&Operation::Map(memory, bytes))
        } else if self.access == MapAccess::Replace {
            Ok(Progress::Done)
        } else {
            stream.submit(&Operation::Transfer(&Transfer {
                from: Source::Place(device),
                to: host,
                extent: self.extent,
            }))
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
        let storage = resource.storage();
        // This device's replica may be stale and lie in the application's bytes, which refreshing it would overwrite.
        if storage.host().is_some() && storage.index(processor) != self.replica {
            let opener = storage.domain(self.replica);
            self.write_back(resource, opener, |operation| opener.run_now(operation))?;
        }
        self.write_back(resource, processor, |operation| stream.submit(operation))
    }

    fn write_back<T>(
        &self,
        resource: &Resource,
        processor: &Arc<Processor>,
        run: impl FnOnce(&Operation) -> Result<T>,
    ) -> Result<T> {
        let bytes = self.offset..self.offset + self.pitches.span(self.extent);
        let memory = &**resource.storage().acquire(processor, bytes.clone(), true)?;
        let (device, host) = (self.place(Start::Device(memory, self.offset)), self.place(Start::Host(self.pointer)));
        if device.host() == Some(self.pointer) {
            run(&Operation::Unmap(memory, bytes))
        } else {
            run(&Operation::Transfer(&Transfer { from: Source::Place(host), to: device, extent: self.extent }))
        }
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
