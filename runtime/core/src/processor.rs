//! A device as applications know it: a `cl_device_id`.

use std::sync::Arc;

use crate::device::{
    Device, DeviceInfo, HostPointer, Memory, Operation, Pitches, Place, Progress, Source, Start, Stream, Transfer,
};
use crate::sync::Lock;
use crate::{Header, Result};

/// A device or a part of one.
#[repr(C)]
pub struct Processor {
    /// For the C interface.
    pub header: Header,
    /// What it is a part of.
    pub parent: Option<Arc<Processor>>,
    /// The properties that it was split off with, as the application gave them.
    pub partition: Vec<isize>,
    pub(crate) driver: Box<dyn Device>,
    /// Streams for the runtime's own transfers.
    spare_streams: Lock<Vec<Box<dyn Stream>>>,
}

impl Processor {
    /// Wraps a whole device.
    pub fn new(driver: Box<dyn Device>) -> Arc<Self> {
        Self::wrap(driver, None, Vec::new())
    }

    /// Splits off a sub-device.
    pub fn part(self: &Arc<Self>, compute_units: u32, partition: Vec<isize>) -> Result<Arc<Self>> {
        Ok(Self::wrap(self.driver.part(compute_units)?, Some(self.clone()), partition))
    }

    fn wrap(driver: Box<dyn Device>, parent: Option<Arc<Self>>, partition: Vec<isize>) -> Arc<Self> {
        Arc::new(Self { header: Header::default(), parent, partition, driver, spare_streams: Lock::default() })
    }

    /// What it is and what it can do.
    pub fn info(&self) -> &DeviceInfo {
        self.driver.info()
    }

    /// The whole device, whose memory all of its parts share.
    pub(crate) fn root(self: &Arc<Self>) -> &Arc<Self> {
        self.parent.as_ref().map_or(self, Self::root)
    }

    /// The place in `list` of this device, or else of the nearest one that it is a part of.
    pub fn position_in(&self, list: &[Arc<Self>]) -> Option<usize> {
        list.iter().position(|other| std::ptr::eq(&**other, self)).or_else(|| self.parent.as_ref()?.position_in(list))
    }

    /// Runs one operation to its end, apart from all queues.
    pub(crate) fn run_now(&self, operation: &Operation) -> Result {
        let spare = self.spare_streams.lock().pop();
        let mut stream = spare.map_or_else(|| self.driver.stream(), Ok)?;
        if stream.submit(operation)? == Progress::Pending {
            stream.flush()?.wait()?;
        }
        self.spare_streams.lock().push(stream);
        Ok(())
    }

    /// Writes bytes to the start of memory.
    pub(crate) fn write_now(&self, memory: &dyn Memory, bytes: &[u8]) -> Result {
        // SAFETY: the transfer only reads, and ends before the borrow does.
        let start = Start::Host(unsafe { HostPointer::new(bytes.as_ptr()) });
        let from = Source::Place(Place { start, pitches: Pitches::default() });
        let transfer = Transfer { from, to: Place::first_byte(memory), extent: [bytes.len(), 1, 1] };
        self.run_now(&Operation::Transfer(&transfer))
    }
}
