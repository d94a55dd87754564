//! Making a C entry point from a Rust function.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;

use cruller_runtime::device::HostPointer;
use cruller_runtime::{Error, Result, settings};
use opencl_sys::{CL_SUCCESS, cl_int};

use super::{Object, give};

/// Makes the C function `name(arguments; error)` from a function that returns a [`Result`].
///
/// Commas part the Rust function's parameters. C parameters with only spaces between them make up one, through
/// [`super::FromC`]. The C types are inferred from the function pointer that the result is stored as, so the compiler
/// checks each entry point against `opencl-sys`. `error` is the `errcode_ret` of a call that returns a pointer.
macro_rules! entry {
    ($name:ident($($($argument:ident)+),* $(; $error:ident)?) => $function:path) => {{
        // Each argument lends its name to its type.
        #[allow(non_camel_case_types)]
        const fn wrap<F, R, $($($argument,)+)* $($error)?>(
            _: F,
        ) -> unsafe extern "C" fn($($($argument,)+)* $($error)?) -> R
        where
            F: Fn($($($argument,)+)* $($error)?) -> R + Copy,
        {
            unsafe extern "C" fn call<F, R, $($($argument,)+)* $($error)?>(
                $($($argument: $argument,)+)* $($error: $error)?
            ) -> R
            where
                F: Fn($($($argument,)+)* $($error)?) -> R,
            {
                const { assert!(size_of::<F>() == 0) };
                // SAFETY: `wrap` was given an `F`, which is `Copy` and has no bytes.
                let closure: F = unsafe { std::mem::zeroed() };
                closure($($($argument,)+)* $($error)?)
            }
            call::<F, R, $($($argument,)+)* $($error)?>
        }
        Some(wrap(|$($($argument,)+)* $($error)?| {
            let (value, _code) = $crate::c::guard(stringify!($name), || {
                // SAFETY: the arguments are those of an OpenCL call.
                $function($(unsafe { $crate::c::FromC::from_c(($($argument),+)) }?),*)
            });
            // SAFETY: it is null or writable.
            $(unsafe { $crate::c::Out::new($error) }.set(_code);)?
            value
        }))
    }};
}
pub(crate) use entry;

/// Runs the body of an entry point, and gives its C result and its error code. A panic stops here.
pub fn guard<T: IntoC<R>, R>(name: &str, body: impl FnOnce() -> Result<T>) -> (R, cl_int) {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Error::OutOfResources));
    let code = match outcome.as_ref().map_err(|error| *error).and_then(T::status) {
        Ok(()) => CL_SUCCESS,
        Err(error) => {
            settings::log(format_args!("{name} returns {} ({error})", error as cl_int));
            error as cl_int
        }
    };
    (T::into_c(outcome.ok(), code), code)
}

/// The product of a call whose C function returns an `R`.
pub trait IntoC<R>: Sized {
    /// What C gets.
    fn into_c(value: Option<Self>, code: cl_int) -> R;

    /// An error that comes along with the product.
    fn status(&self) -> Result {
        Ok(())
    }
}

impl IntoC<cl_int> for () {
    fn into_c(_: Option<()>, code: cl_int) -> cl_int {
        code
    }
}

impl IntoC<()> for () {
    fn into_c(_: Option<()>, _: cl_int) {}
}

impl<T: Object> IntoC<*mut c_void> for Arc<T> {
    fn into_c(value: Option<Self>, _: cl_int) -> *mut c_void {
        value.map_or(ptr::null_mut(), give)
    }
}

impl IntoC<*mut c_void> for HostPointer {
    fn into_c(value: Option<Self>, _: cl_int) -> *mut c_void {
        value.map_or(ptr::null_mut(), |pointer| pointer.get().cast())
    }
}

impl IntoC<*mut c_void> for *mut c_void {
    fn into_c(value: Option<Self>, _: cl_int) -> *mut c_void {
        value.unwrap_or_default()
    }
}

/// An object that is returned even with an error, for the sake of its log.
impl<T: Object> IntoC<*mut c_void> for (Arc<T>, Result) {
    fn into_c(value: Option<Self>, code: cl_int) -> *mut c_void {
        Arc::into_c(value.map(|(object, _)| object), code)
    }

    fn status(&self) -> Result {
        self.1
    }
}
