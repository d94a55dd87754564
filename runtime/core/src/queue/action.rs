//! What commands do.

use crate::device::{DeviceKind, HostPointer};
use crate::{Area, Error, KernelLaunch, Mapping, Processor, Resource, Result, SharedMemory, ensure};

/// The bytes that the host copies in about the time that it takes to wake another thread.
const BRIEF_TRANSFER: usize = 128 << 10;

/// A function that a command calls on the host, with the address of each of its buffers.
pub type HostFunction = Box<dyn FnOnce(&[HostPointer]) + Send>;

/// The work of one command.
pub enum Action {
    /// Nothing.
    Nothing,
    /// Nothing. With no events to wait for, it waits for all earlier commands.
    Marker,
    /// As a marker, and all later commands wait for it.
    Barrier,
    /// Runs a kernel.
    Launch(KernelLaunch),
    /// Copies between boxes of one extent.
    Copy {
        /// The source.
        from: Area,
        /// The destination.
        to: Area,
    },
    /// Repeats a pattern, whose size divides that of a row.
    Fill {
        /// The pattern.
        pattern: Vec<u8>,
        /// The destination.
        to: Area,
    },
    /// Lets the application use a mapping.
    Map(Resource, Mapping),
    /// Ends a mapping.
    Unmap(Resource, Mapping),
    /// Brings memory to the queue's device.
    Migrate(Vec<Resource>),
    /// Takes imported memory from its other users, or gives it back to them.
    HandOver(Vec<Resource>),
    /// Calls a function of the application's.
    Call(Vec<Resource>, HostFunction),
}

impl Action {
    /// A copy between boxes that must not overlap.
    pub fn copy(from: Area, to: Area) -> Result<Self> {
        ensure(!from.overlaps(&to), Error::MemCopyOverlap)?;
        Ok(Self::Copy { from, to })
    }

    /// Whether it may touch an allocation, under any name.
    pub(super) fn may_use(&self, memory: &SharedMemory) -> bool {
        match self {
            Self::Nothing | Self::Marker | Self::Barrier => false,
            Self::Launch(launch) => launch.may_use(memory),
            Self::Copy { from, to } => from.is_in(memory) || to.is_in(memory),
            Self::Fill { to, .. } => to.is_in(memory),
            Self::Map(resource, _) | Self::Unmap(resource, _) => resource.is_in(memory),
            Self::Migrate(resources) | Self::HandOver(resources) => resources.iter().any(|it| it.is_in(memory)),
            Self::Call(..) => true,
        }
    }

    /// Whether the device gets to work on it as soon as it is submitted, while the caller goes on.
    pub(super) fn starts_at_once(&self, processor: &Processor) -> bool {
        processor.info().nvidia.is_some()
            && matches!(self, Self::Launch(launch) if !launch.prints() && !launch.enqueues())
    }

    /// Whether running it takes less than handing it to another thread would.
    pub(super) fn is_brief(&self, processor: &Processor) -> bool {
        processor.info().kind == DeviceKind::Cpu
            && match self {
                Self::Nothing | Self::Marker | Self::Barrier => true,
                Self::Launch(launch) => launch.is_brief(),
                Self::Copy { to, .. } | Self::Fill { to, .. } => to.span() <= BRIEF_TRANSFER,
                Self::Map(resource, _) | Self::Unmap(resource, _) => resource.storage().has_one_replica(),
                Self::Migrate(_) | Self::HandOver(_) | Self::Call(..) => false,
            }
    }
}
