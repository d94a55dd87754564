//! The entry points of optional features that no device reports. The loader calls them without asking.

use std::ffi::c_void;

use cruller_runtime::{Error, Result};

use crate::c::{Ignored, Ref};

pub fn operation<T>(_: Ref<T>, _: Ignored) -> Result {
    Err(Error::InvalidOperation)
}

pub fn object<T>(_: Ref<T>, _: Ignored) -> Result<*mut c_void> {
    Err(Error::InvalidOperation)
}

/// Sharing with OpenGL and EGL.
pub fn sharing(_: Ignored) -> Result {
    Err(Error::InvalidOperation)
}
