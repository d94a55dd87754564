//! The boxes of bytes that commands read and write.

use std::ops::Range;
use std::sync::Arc;

use super::{MemoryObject, SharedMemory, Storage};
use crate::device::{Extent, HostPointer, Pitches, Place, Start};
use crate::{Error, Processor, Result, ensure};

/// Memory that a command keeps alive.
#[derive(Clone)]
pub enum Resource {
    /// A buffer or an image.
    Object(Arc<MemoryObject>),
    /// Shared virtual memory.
    Shared(Arc<SharedMemory>),
}

impl Resource {
    pub(crate) fn storage(&self) -> &Storage {
        match self {
            Self::Object(object) => &object.storage,
            Self::Shared(shared) => &shared.storage,
        }
    }

    /// Its part of the storage.
    pub(crate) fn bytes(&self) -> Range<usize> {
        match self {
            Self::Object(object) => object.bytes.clone(),
            Self::Shared(shared) => 0..shared.storage.size(),
        }
    }

    /// Whether it is this allocation, or was made over some of it.
    pub(crate) fn is_in(&self, memory: &SharedMemory) -> bool {
        self.storage().host().is_some_and(|start| memory.holds(start))
    }
}

/// A box of bytes, in the application's memory or within the bounds of a resource.
#[derive(Clone)]
pub struct Area {
    pub(crate) location: Location,
    pub(crate) pitches: Pitches,
    pub(crate) extent: Extent,
}

#[derive(Clone)]
pub(crate) enum Location {
    Host(HostPointer),
    /// At an offset in the resource's storage.
    Device(Resource, usize),
}

impl Area {
    /// A box that starts at an offset from a pointer of the application's.
    pub fn host(base: HostPointer, offset: usize, pitches: Pitches, extent: Extent) -> Result<Self> {
        let fits =
            !extent.contains(&0) && base.address().checked_add(offset.saturating_add(pitches.span(extent))).is_some();
        ensure(fits, Error::InvalidValue)?;
        Ok(Self { location: Location::Host(base.at(offset)), pitches, extent })
    }

    /// A box that starts at an offset in a resource.
    pub fn within(resource: Resource, offset: usize, pitches: Pitches, extent: Extent) -> Result<Self> {
        let bytes = resource.bytes();
        let fits = !extent.contains(&0) && offset.saturating_add(pitches.span(extent)) <= bytes.len();
        ensure(fits, Error::InvalidValue)?;
        Ok(Self { location: Location::Device(resource, bytes.start + offset), pitches, extent })
    }

    /// A run of bytes in a buffer.
    pub fn of_buffer(buffer: &Arc<MemoryObject>, offset: usize, size: usize) -> Result<Self> {
        Self::within(Resource::Object(buffer.clone()), offset, Pitches::default(), [size, 1, 1])
    }

    /// A box of pixels in an image. Layers are slices.
    pub fn of_image(image: &Arc<MemoryObject>, origin: [usize; 3], size: [usize; 3]) -> Result<Self> {
        let layout = image.image.as_ref().ok_or(Error::InvalidMemObject)?;
        ensure((0..3).all(|d| origin[d].saturating_add(size[d]) <= layout.size[d]), Error::InvalidValue)?;
        let offset = layout.pitches.offset(layout.in_bytes(origin));
        Self::within(Resource::Object(image.clone()), offset, layout.pitches, layout.in_bytes(size))
    }

    /// Its size.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// The same bytes as one slice, if each slice of the box is a single row.
    pub fn slices_as_rows(self) -> Self {
        let [bytes, 1, slices] = self.extent else { return self };
        Self { pitches: Pitches { row: self.pitches.slice, ..self.pitches }, extent: [bytes, slices, 1], ..self }
    }

    /// Whether two boxes of the same extent have a byte in common.
    pub fn overlaps(&self, other: &Self) -> bool {
        let (first, second) = match (&self.location, &other.location) {
            (Location::Host(first), Location::Host(second)) => (first.address(), second.address()),
            (Location::Device(one, first), Location::Device(two, second))
                if std::ptr::eq(one.storage(), two.storage()) =>
            {
                (*first, *second)
            }
            _ => return false,
        };
        if first + self.span() <= second || second + other.span() <= first {
            return false;
        }
        // The rows of each box rise, so one pass over both finds any pair that meets.
        let (mut ours, mut theirs) = (self.rows(first).peekable(), other.rows(second).peekable());
        while let (Some(our), Some(their)) = (ours.peek(), theirs.peek()) {
            if our.abs_diff(*their) < self.extent[0] {
                return true;
            }
            if our < their {
                ours.next()
            } else {
                theirs.next()
            };
        }
        false
    }

    pub(crate) fn is_in(&self, memory: &SharedMemory) -> bool {
        match &self.location {
            Location::Host(pointer) => memory.holds(*pointer),
            Location::Device(resource, _) => resource.is_in(memory),
        }
    }

    /// The bytes from its start to its end.
    pub(crate) fn span(&self) -> usize {
        self.pitches.span(self.extent)
    }

    /// The box as a device sees it, up to date.
    pub(crate) fn place(&self, processor: &Arc<Processor>, writes: bool) -> Result<Place<'_>> {
        let start = match &self.location {
            Location::Host(pointer) => Start::Host(*pointer),
            Location::Device(resource, offset) => {
                Start::Device(&**resource.storage().acquire(processor, *offset..offset + self.span(), writes)?, *offset)
            }
        };
        Ok(Place { start, pitches: self.pitches })
    }

    fn rows(&self, start: usize) -> impl Iterator<Item = usize> {
        let ([_, rows, slices], pitches) = (self.extent, self.pitches);
        (0..slices).flat_map(move |slice| (0..rows).map(move |row| start + pitches.offset([0, row, slice])))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::repeatable_cases(256))]

        #[test]
        fn boxes_overlap_exactly_when_they_share_a_byte(
            extent in [1..5_usize, 1..4, 1..4],
            layouts in [(0..40_usize, 0..8_usize, 0..20_usize), (0..40, 0..8, 0..20)],
        ) {
            let boxes = layouts.map(|(start, row_gap, slice_gap)| {
                let row = extent[0] + row_gap;
                let pitches = Pitches { row, slice: row * extent[1] + slice_gap };
                // SAFETY: the area is only compared.
                let area = Area::host(unsafe { HostPointer::new(start as *const u8) }, 0, pitches, extent).unwrap();
                let bytes: BTreeSet<_> = area.rows(start).flat_map(|row| row..row + extent[0]).collect();
                (area, bytes)
            });
            prop_assert_eq!(boxes[0].0.overlaps(&boxes[1].0), !boxes[0].1.is_disjoint(&boxes[1].1));
        }
    }
}
