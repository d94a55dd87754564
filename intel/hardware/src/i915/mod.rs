//! The ioctls of Linux's i915 driver, for a 64-bit process.
//!
//! Each declaration names its original in `i915_drm.h` or `drm.h`, and a test has a C compiler check that they agree.
//! Pointers are integers, as they are in most of the originals.

#[macro_use]
mod declare;

mod arguments;
mod constants;

pub use arguments::*;
use bytemuck::Pod;
pub use constants::*;

/// The argument of an ioctl.
pub trait Ioctl: Pod {
    /// The request: its direction, the argument's size, DRM's letter and its number.
    const REQUEST: u64;
}

/// The number within a request. The kernel goes by it alone, which lets an argument grow.
pub const fn number(request: u64) -> u8 {
    request as u8
}

/// The size of a request's argument.
pub const fn argument_size(request: u64) -> usize {
    (request >> 16 & 0x3fff) as usize
}

/// Whether the kernel copies a request's argument back to the caller.
pub const fn copies_back(request: u64) -> bool {
    request & READ != 0
}

/// An address with bit 47 copied to the bits above it, as the kernel takes and gives it.
pub const fn canonical(address: u64) -> u64 {
    ((address << 16) as i64 >> 16) as u64
}

const WRITE: u64 = 1 << 30;
const READ: u64 = 1 << 31;
const READ_WRITE: u64 = READ | WRITE;

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    #[test]
    fn the_declarations_agree_with_the_kernels_header() {
        let mut source = String::from("#include <stddef.h>\n#include <libdrm/i915_drm.h>\n");
        for (expression, value) in super::argument_claims().into_iter().chain(super::constant_claims()) {
            source += &format!("_Static_assert({expression} == {value}, \"{expression}\");\n");
        }
        let mut cc = Command::new("cc").args(["-fsyntax-only", "-xc", "-"]).stdin(Stdio::piped()).spawn().unwrap();
        cc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        assert!(cc.wait().unwrap().success());
    }
}
