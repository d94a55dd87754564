//! Shows the code of kernels that were built with `-g` to debuggers and profilers.
//!
//! The loaded object is restated as an executable at its addresses. Debuggers get that through GDB's JIT interface.
//! Profilers look up the file behind each address, so the executable is also kept in the cache, and the code is mapped
//! from there.

mod executable;
mod gdb;

use std::fs::File;
use std::os::fd::AsRawFd;

use cruller_runtime::{compiler, settings};
pub use gdb::Registration;

use crate::Image;

/// Does so if the object has a table of lines. No thread may be running the image yet.
pub fn publish(object: &[u8], image: &Image, name: &str) -> Option<Registration> {
    let (executable, offset) = executable::restate(object, image, name)?;
    if let Some(path) = compiler::keep(name, "elf", &executable)
        && let Err(error) = File::open(&path).and_then(|file| map_over(image.bytes(), &file, offset))
    {
        settings::log(format_args!("cannot map {}: {error}", path.display()));
    }
    Some(Registration::new(executable))
}

fn map_over(pages: &[u8], file: &File, offset: usize) -> std::io::Result<()> {
    let (start, flags) = (pages.as_ptr().cast_mut().cast(), libc::MAP_PRIVATE | libc::MAP_FIXED);
    let protection = libc::PROT_READ | libc::PROT_EXEC;
    // SAFETY: the pages are the image's own, and the file has the same bytes at the offset. It is never written again.
    let mapped = unsafe { libc::mmap(start, pages.len(), protection, flags, file.as_raw_fd(), offset as i64) };
    if mapped == start { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}
