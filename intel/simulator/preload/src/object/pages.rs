//! The memory behind an object.

use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::atomic::AtomicU32;

use memmap2::{MmapOptions, MmapRaw, UncheckedAdvice};
use rustix::io::{Errno, Result};
use rustix::mm::{MremapFlags, MsyncFlags};

pub const PAGE: u64 = 4096;

/// Whole pages, mapped in this process.
pub enum Pages {
    /// A part of a device's memfd, which is freed with this.
    Own(MmapRaw),
    /// A file that stands for another device's dma-buf.
    Imported(MmapRaw),
    /// The process's own.
    User { address: u64, length: usize },
}

pub fn map(file: BorrowedFd, offset: u64, length: u64) -> Result<MmapRaw> {
    MmapOptions::new().offset(offset).len(length as usize).map_raw(file.as_raw_fd()).map_err(|_| Errno::NOMEM)
}

impl Pages {
    fn start(&self) -> *mut u8 {
        match self {
            Self::Own(map) | Self::Imported(map) => map.as_mut_ptr(),
            Self::User { address, .. } => *address as *mut u8,
        }
    }

    pub fn length(&self) -> usize {
        match self {
            Self::Own(map) | Self::Imported(map) => map.len(),
            Self::User { length, .. } => *length,
        }
    }

    /// Fails if the process has unmapped any of its pages.
    pub fn probe(&self) -> Result<()> {
        let Self::User { length, .. } = self else { return Ok(()) };
        // SAFETY: an asynchronous `msync` only checks the range.
        unsafe { rustix::mm::msync(self.start().cast(), *length, MsyncFlags::ASYNC) }.map_err(|_| Errno::FAULT)
    }

    /// The memory, as the GPU and the process share it.
    pub fn dwords(&self) -> Result<&[AtomicU32]> {
        self.probe()?;
        // SAFETY: the pages are mapped, and stay so while an object holds them; atomics let others write meanwhile.
        Ok(unsafe { std::slice::from_raw_parts(self.start().cast(), self.length() / 4) })
    }

    /// The address of a range, if the pages hold it.
    fn range(&self, offset: u64, length: usize) -> Result<*mut u8> {
        self.probe()?;
        let fits = offset.checked_add(length as u64).is_some_and(|end| end <= self.length() as u64);
        if fits { Ok(self.start().wrapping_add(offset as usize)) } else { Err(Errno::INVAL) }
    }

    pub fn read(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let source = self.range(offset, bytes.len())?;
        // SAFETY: the range is mapped, and no batch runs during an ioctl.
        unsafe { source.copy_to(bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    pub fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let destination = self.range(offset, bytes.len())?;
        // SAFETY: as for `read`.
        unsafe { destination.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    /// Maps a range once more, for the process to keep.
    pub fn map_again(&self, offset: u64, length: usize) -> Result<u64> {
        if !matches!(self, Self::Own(_)) {
            return Err(Errno::NXIO);
        }
        // SAFETY: with an old size of zero, `mremap` leaves a shared mapping alone and makes a new one.
        unsafe { rustix::mm::mremap(self.range(offset, length)?.cast(), 0, length, MremapFlags::MAYMOVE) }
            .map(|new| new as u64)
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        if let Self::Own(map) = self {
            // SAFETY: nothing borrows the pages any more. If this fails they are only freed later, with the file.
            let _ = unsafe { map.unchecked_advise(UncheckedAdvice::Remove) };
        }
    }
}
