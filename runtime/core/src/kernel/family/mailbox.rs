//! The memory through which kernels hand commands to the driver, as [`cruller_program::enqueue`] lays it out.

use std::sync::Arc;

use bytemuck::Pod;
use cruller_program::enqueue::{Event, Header, MAX_EVENTS, Record};

use crate::printf::PrintBuffer;
use crate::{Error, Processor, Resource, Result, ensure};

const EVENTS: usize = PrintBuffer::SIZE + size_of::<Header>();
const RECORDS: usize = EVENTS + MAX_EVENTS as usize * size_of::<Event>();

/// A command as a kernel wrote it.
pub(super) struct Command {
    pub record: Record,
    pub arguments: Vec<u8>,
    /// Its parent's images, each with the index of its parameter.
    pub images: Vec<(u64, Resource)>,
    /// The events that it still waits for.
    pub waits: Vec<u32>,
    /// One of the others has failed.
    pub is_doomed: bool,
}

/// A queue keeps one from each family of kernels to the next. No kernel may be running while it is used.
pub(crate) struct Mailbox {
    pub(super) print: PrintBuffer,
    /// The truth between launches.
    pub(super) header: Header,
    processor: Arc<Processor>,
    capacity: u32,
}

impl Mailbox {
    /// One with no event in use and room for `capacity` bytes of records. It is `spare` if that is large enough.
    pub(super) fn open(spare: Option<Self>, processor: &Arc<Processor>, capacity: u32, queue: u64) -> Result<Self> {
        let (print, capacity, used_events) = match spare.filter(|spare| spare.capacity >= capacity) {
            Some(spare) => (spare.print, spare.capacity, spare.header.next_event.min(MAX_EVENTS)),
            None => (PrintBuffer::within(processor, RECORDS + capacity as usize)?, capacity, MAX_EVENTS),
        };
        processor.clear_now(&**print.memory(), EVENTS..EVENTS + used_events as usize * size_of::<Event>())?;
        let local_memory_size = processor.info().local_memory_size;
        let header = Header { spare_events: MAX_EVENTS, local_memory_size, default_queue: queue, ..Header::default() };
        Ok(Self { print, header, processor: processor.clone(), capacity })
    }

    /// Makes it ready for a launch that may leave so many bytes of records.
    pub(super) fn prepare(&mut self, limit: u32) -> Result {
        self.header = Header { used: 0, limit, ..self.header };
        self.write(PrintBuffer::SIZE, &self.header)
    }

    /// The commands that the launch left.
    pub(super) fn collect(&mut self) -> Result<Vec<Command>> {
        self.header = self.read(PrintBuffer::SIZE)?;
        let mut bytes = vec![0; self.header.used.min(self.header.limit).min(self.capacity) as usize];
        self.processor.read_now(&**self.print.memory(), RECORDS, &mut bytes)?;
        let (mut rest, mut commands) = (&bytes[..], Vec::new());
        while !rest.is_empty() {
            // Only a kernel that wrote out of bounds leaves a broken one.
            commands.push(parse(&mut rest).ok_or(Error::OutOfResources)?);
        }
        Ok(commands)
    }

    pub(super) fn event(&self, event: u32) -> Result<Event> {
        self.read(place(event)?)
    }

    /// Stores the state of an event, less one reference.
    pub(super) fn release(&mut self, event: u32, state: Event) -> Result {
        self.header.spare_events += u32::from(state.references == 1);
        self.write(place(event)?, &Event { references: state.references.saturating_sub(1), ..state })
    }

    fn read<T: Pod>(&self, offset: usize) -> Result<T> {
        let mut value = T::zeroed();
        self.processor.read_now(&**self.print.memory(), offset, bytemuck::bytes_of_mut(&mut value)).map(|()| value)
    }

    fn write<T: Pod>(&self, offset: usize, value: &T) -> Result {
        self.processor.write_now(&**self.print.memory(), offset, bytemuck::bytes_of(value))
    }
}

fn place(event: u32) -> Result<usize> {
    ensure((1..=MAX_EVENTS).contains(&event), Error::OutOfResources)?;
    Ok(EVENTS + (event as usize - 1) * size_of::<Event>())
}

fn parse(bytes: &mut &[u8]) -> Option<Command> {
    let record: Record = bytemuck::pod_read_unaligned(bytes.get(..size_of::<Record>())?);
    let own = bytes.split_off(..record.size())?;
    let (arguments, waits) = own[size_of::<Record>()..].split_at(record.arguments_size as usize);
    let waits = waits.as_chunks().0[..record.wait_count as usize].iter().copied().map(u32::from_le_bytes).collect();
    Some(Command { record, arguments: arguments.into(), images: Vec::new(), waits, is_doomed: false })
}
