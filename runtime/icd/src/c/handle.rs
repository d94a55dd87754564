//! Handles. A handle is the address of an object in an [`Arc`], and each of the application's references is one of its.

use std::ffi::c_void;
use std::mem::{ManuallyDrop, offset_of};
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cruller_runtime::{
    Context, Error, Event, Header, Kernel, MemoryObject, Processor, Program, Queue, Result, Sampler, ensure,
};

use super::FromC;
use crate::dispatch::DISPATCH;
use crate::platform::Platform;

/// No object lies in the first page. Programs pass small numbers for handles, by mistake and in tests.
const LOWEST_ADDRESS: usize = 4096;

/// A type that applications hold handles to. Its first field is its header.
pub trait Object {
    /// What its header's tag holds.
    const TAG: u32;
    /// The error for a handle that is not one of its.
    const INVALID: Error;

    fn header(&self) -> &Header;
}

macro_rules! objects {
    ($($object:ident $tag:literal $invalid:ident,)*) => {$(
        impl Object for $object {
            const TAG: u32 = u32::from_le_bytes(*$tag);
            const INVALID: Error = Error::$invalid;

            fn header(&self) -> &Header {
                const { assert!(offset_of!(Self, header) == 0) };
                &self.header
            }
        }
    )*};
}

objects! {
    Platform b"Plat" InvalidPlatform,
    Processor b"Devi" InvalidDevice,
    Context b"Cont" InvalidContext,
    Queue b"Queu" InvalidCommandQueue,
    MemoryObject b"Memo" InvalidMemObject,
    Sampler b"Samp" InvalidSampler,
    Program b"Prog" InvalidProgram,
    Kernel b"Kern" InvalidKernel,
    Event b"Even" InvalidEvent,
}

/// An object's handle, without a reference.
pub fn handle<T: Object>(object: &Arc<T>) -> *mut c_void {
    let header = object.header();
    header.dispatch.store(ptr::from_ref(&DISPATCH).cast_mut().cast(), Ordering::Relaxed);
    header.tag.store(T::TAG, Ordering::Relaxed);
    Arc::as_ptr(object).cast_mut().cast()
}

/// An object's handle, with a reference that the application now holds.
pub fn give<T: Object>(object: Arc<T>) -> *mut c_void {
    object.header().references.fetch_add(1, Ordering::Relaxed);
    handle(&ManuallyDrop::new(object))
}

/// The number of references that the application holds.
pub fn references<T: Object>(object: &Arc<T>) -> u32 {
    object.header().references.load(Ordering::Relaxed)
}

/// `clRetain…`.
pub fn retain<T: Object>(object: Ref<T>) -> Result {
    give(object.clone());
    Ok(())
}

/// `clRelease…`. One release too many is refused if something else keeps the object alive.
pub fn release<T: Object>(object: Ref<T>) -> Result {
    let references = &object.header().references;
    references
        .try_update(Ordering::Relaxed, Ordering::Relaxed, |count| count.checked_sub(1))
        .map_err(|_| T::INVALID)?;
    drop(ManuallyDrop::into_inner(object.0));
    Ok(())
}

/// An object that the application lends for one call.
pub struct Ref<T>(ManuallyDrop<Arc<T>>);

impl<T> Deref for Ref<T> {
    type Target = Arc<T>;

    fn deref(&self) -> &Arc<T> {
        &self.0
    }
}

impl<T: Object> FromC<*mut c_void> for Ref<T> {
    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        let header = handle.cast::<Header>();
        ensure(header.is_aligned() && header.addr() >= LOWEST_ADDRESS, T::INVALID)?;
        // SAFETY: a handle is the address of some driver's object, and the tag says whether it is one of our `T`s.
        unsafe {
            ensure((*header).tag.load(Ordering::Relaxed) == T::TAG, T::INVALID)?;
            Ok(Self(ManuallyDrop::new(Arc::from_raw(handle.cast()))))
        }
    }
}

impl<T: Object> FromC<*mut c_void> for Option<Ref<T>> {
    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        // SAFETY: it is a handle.
        (!handle.is_null()).then(|| unsafe { Ref::from_c(handle) }).transpose()
    }
}

/// For a call that has other errors to give first.
impl<T: Object> FromC<*mut c_void> for Result<Ref<T>> {
    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        // SAFETY: it is a handle.
        Ok(unsafe { Ref::from_c(handle) })
    }
}

/// A count and a list of handles, which are zero and null together.
impl<T: Object> FromC<(u32, *const *mut c_void)> for Vec<Arc<T>> {
    unsafe fn from_c(list: (u32, *const *mut c_void)) -> Result<Self> {
        // SAFETY: it is a list of handles.
        unsafe {
            <&[_]>::from_c(list)?.iter().map(|&handle| Ref::<T>::from_c(handle).map(|object| object.clone())).collect()
        }
    }
}
