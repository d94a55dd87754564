//! The part of each object that belongs to the C interface.

use std::sync::atomic::{AtomicPtr, AtomicU32};

use crate::sync::Lock;

/// The first field of each object that applications hold a handle to. The ICD layer fills it in.
#[derive(Default)]
#[repr(C)]
pub struct Header {
    /// The table of entry points, which the ICD loader expects at the address of a handle.
    pub dispatch: AtomicPtr<()>,
    /// The object's type. It is cleared when the object ends, so that a stale handle is likely to be refused.
    pub tag: AtomicU32,
    /// The references that the application holds.
    pub references: AtomicU32,
}

impl Drop for Header {
    fn drop(&mut self) {
        // SAFETY: the pointer comes from a reference. A plain store just before a free would be optimised away.
        unsafe { std::ptr::write_volatile(self.tag.get_mut(), 0) };
    }
}

/// What the application wants called when an object ends.
#[derive(Default)]
pub struct Destructors(Lock<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    /// Adds a function. The last to be added is called first.
    pub fn push(&self, destructor: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(destructor));
    }

    pub(crate) fn run(&self) {
        let destructors = std::mem::take(&mut *self.0.lock());
        destructors.into_iter().rev().for_each(crate::queue::call_back);
    }
}
