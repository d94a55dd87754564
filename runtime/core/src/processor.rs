//! A device as applications know it: a `cl_device_id`.

use std::ops::Range;
use std::sync::Arc;

use crate::device::{
    Device, DeviceInfo, HostPointer, Memory, Operation, Place, Progress, Source, Start, Stream, Transfer,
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

    /// Writes bytes at an offset in memory.
    pub(crate) fn write_now(&self, memory: &dyn Memory, offset: usize, bytes: &[u8]) -> Result {
        // SAFETY: the transfer only reads, and ends before the borrow does.
        let from = Place::row(Start::Host(unsafe { HostPointer::new(bytes.as_ptr()) }));
        self.transfer_now(Source::Place(from), Start::Device(memory, offset), bytes.len())
    }

    /// Reads bytes from an offset in memory.
    pub(crate) fn read_now(&self, memory: &dyn Memory, offset: usize, bytes: &mut [u8]) -> Result {
        // SAFETY: the transfer ends before the borrow does.
        let to = Start::Host(unsafe { HostPointer::new(bytes.as_mut_ptr()) });
        self.transfer_now(Source::Place(Place::row(Start::Device(memory, offset))), to, bytes.len())
    }

    /// Sets some bytes of memory to zero.
    pub(crate) fn clear_now(&self, memory: &dyn Memory, bytes: Range<usize>) -> Result {
        self.transfer_now(Source::Pattern(&[0]), Start::Device(memory, bytes.start), bytes.len())
    }

    fn transfer_now(&self, from: Source, to: Start, size: usize) -> Result {
        let transfer = Transfer { from, to: Place::row(to), extent: [size, 1, 1] };
        if size > 0 { self.run_now(&Operation::Transfer(&transfer)) } else { Ok(()) }
    }
}
