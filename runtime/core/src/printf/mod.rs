//! Reading the records that `printf` leaves in a print buffer, as [`cruller_program::printf`] lays them out.

mod format;
mod number;

use std::sync::Arc;

use cruller_program::printf::{HEADER_SIZE, Table};

pub use self::format::records as format_records;
use crate::device::{Allocation, Memory};
use crate::{Processor, Result};

/// The bytes of records that one launch can leave. Later calls print nothing.
pub const PRINT_BUFFER_SIZE: usize = 4 << 20;

const HEADER: usize = HEADER_SIZE as usize;

/// A print buffer without records.
pub(crate) struct PrintBuffer(Arc<dyn Memory>);

impl PrintBuffer {
    /// The bytes that it takes.
    pub const SIZE: usize = HEADER + PRINT_BUFFER_SIZE;

    pub fn new(processor: &Processor) -> Result<Self> {
        Self::within(processor, Self::SIZE)
    }

    /// One at the start of an allocation of this size.
    pub fn within(processor: &Processor, size: usize) -> Result<Self> {
        let buffer = Self(processor.driver.allocate(&Allocation { size, ..Allocation::default() })?);
        buffer.clear(processor, Self::SIZE)?;
        Ok(buffer)
    }

    pub fn memory(&self) -> &Arc<dyn Memory> {
        &self.0
    }

    /// Prints the records of a launch that has ended, and clears them.
    pub fn print(&self, processor: &Processor, table: &Table) -> Result {
        let used = (self.read(processor, 1)?[0] as u32 as usize).clamp(HEADER, Self::SIZE);
        if used > HEADER {
            write_to_standard_output(&format::records(table, &self.read(processor, used / 8)?[1..]));
            self.clear(processor, used)?;
        }
        Ok(())
    }

    fn read(&self, processor: &Processor, count: usize) -> Result<Vec<u64>> {
        let mut words = vec![0_u64; count];
        processor.read_now(&*self.0, 0, bytemuck::cast_slice_mut(&mut words)).map(|()| words)
    }

    fn clear(&self, processor: &Processor, used: usize) -> Result {
        processor.clear_now(&*self.0, 0..used)?;
        processor.write_now(&*self.0, 0, &[HEADER_SIZE.to_le_bytes(), (Self::SIZE as u32).to_le_bytes()].concat())
    }
}

/// Goes through the C library's stream, so that the text takes its place among the application's own.
fn write_to_standard_output(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
    }
    // SAFETY: the bytes are those of a slice, and the stream is the library's.
    unsafe {
        libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout);
        libc::fflush(stdout);
    }
}
