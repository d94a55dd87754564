//! Pipes: buffers that start with their own counters.

use std::sync::Arc;

use cruller_program::pipe::{HEADER_SIZE, Header, MAX_PACKETS};

use super::{Contents, MemoryAttributes, MemoryObject};
use crate::{Context, Error, Result, ensure};

impl MemoryObject {
    /// Makes an empty pipe for so many packets of so many bytes.
    pub fn pipe(context: &Arc<Context>, flags: u64, packet_size: u32, capacity: u32) -> Result<Arc<Self>> {
        let size = HEADER_SIZE + packet_size as usize * capacity as usize;
        ensure(capacity <= MAX_PACKETS && context.can_allocate(size), Error::MemObjectAllocationFailure)?;
        let attributes = MemoryAttributes { flags, ..MemoryAttributes::default() };
        let mut pipe = Self::buffer(context, attributes, size, Contents::Undefined)?;
        let (header, device) = (Header::new(packet_size, capacity), &context.domains[0]);
        device.write_now(&**pipe.storage.acquire(device, 0..size, true)?, 0, bytemuck::bytes_of(&header))?;
        Arc::get_mut(&mut pipe).expect("it is new").pipe = Some(header);
        Ok(pipe)
    }

    /// Whether it is neither an image nor a pipe.
    pub fn is_buffer(&self) -> bool {
        self.image.is_none() && self.pipe.is_none()
    }
}
