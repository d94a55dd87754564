//! The memory of whoever makes an ioctl.

use std::os::fd::BorrowedFd;

use bytemuck::Pod;
use cruller_intel_hardware::i915::{self, Ioctl};
use rustix::io::{Errno, Result};

/// An ioctl in progress. It stands for the promise that the addresses within its argument are valid.
pub struct Caller<'a> {
    pub file: BorrowedFd<'a>,
    request: u64,
    argument: u64,
}

impl<'a> Caller<'a> {
    /// # Safety
    /// `argument`, and all that it points at, are valid for `request`. The methods are given no other addresses.
    pub unsafe fn new(file: BorrowedFd<'a>, request: u64, argument: u64) -> Self {
        Self { file, request, argument }
    }

    /// The caller's bytes at an address.
    #[expect(clippy::mut_from_ref, reason = "the bytes are the caller's, and each is borrowed once")]
    pub fn bytes(&self, address: u64, length: usize) -> Result<&mut [u8]> {
        match (address, length) {
            (_, 0) => Ok(&mut []),
            (0, _) => Err(Errno::FAULT),
            // SAFETY: the promise made to `new`.
            _ => Ok(unsafe { std::slice::from_raw_parts_mut(address as *mut u8, length) }),
        }
    }

    pub fn array<T: Pod>(&self, address: u64, count: u32) -> Result<&mut [T]> {
        match self.bytes(address, count as usize * size_of::<T>())? {
            [] => Ok(&mut []),
            bytes => bytemuck::try_cast_slice_mut(bytes).map_err(|_| Errno::FAULT),
        }
    }

    /// Whether the request has the number of `T`'s.
    pub fn is<T: Ioctl>(&self) -> bool {
        i915::number(self.request) == i915::number(T::REQUEST)
    }

    /// Lets `serve` work on a copy of the argument. As in the kernel, a shorter one is extended with zeros.
    pub fn with_argument<T: Ioctl>(&self, serve: impl FnOnce(&mut T) -> Result<()>) -> Result<()> {
        let theirs = self.bytes(self.argument, i915::argument_size(self.request).min(size_of::<T>()))?;
        let mut ours = T::zeroed();
        bytemuck::bytes_of_mut(&mut ours)[..theirs.len()].copy_from_slice(theirs);
        let result = serve(&mut ours);
        if i915::copies_back(self.request) {
            theirs.copy_from_slice(&bytemuck::bytes_of(&ours)[..theirs.len()]);
        }
        result
    }
}

/// `EINVAL` unless a condition holds.
pub fn check(condition: bool) -> Result<()> {
    condition.ok_or(Errno::INVAL)
}
