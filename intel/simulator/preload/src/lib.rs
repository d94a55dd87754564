//! A virtual i915. Preloaded under a program, it answers for `/dev/dri/renderD128` and hides the other DRM nodes.
//!
//! Each open file of the device is a memfd that holds its objects' pages, so that `mmap`, `dup` and `close` need no
//! help. Only opening and `ioctl` are taken over.

mod context;
mod device;
mod execbuffer;
mod injection;
mod object;
mod parameters;
mod user;

use std::ffi::{CStr, VaList, c_char, c_int, c_uint, c_ulong, c_void};
use std::os::fd::BorrowedFd;
use std::panic::UnwindSafe;
use std::sync::OnceLock;

use cruller_intel_simulator::Settings;
use rustix::io::{Errno, Result};

/// The exit status when the simulation cannot go on: `EX_SOFTWARE`.
const FAULT_STATUS: c_int = 70;

/// Ends the process with a message. Its other threads may be inside the driver, so no destructors run.
fn stop(message: impl std::fmt::Display) -> ! {
    eprintln!("cruller simulate: {message}");
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(FAULT_STATUS) }
}

fn settings() -> &'static Settings {
    static SETTINGS: OnceLock<Settings> = OnceLock::new();
    SETTINGS.get_or_init(|| {
        let json = std::env::var(Settings::VARIABLE).unwrap_or_default();
        serde_json::from_str(&json)
            .unwrap_or_else(|error| stop(format_args!("{} is wrong: {error}", Settings::VARIABLE)))
    })
}

/// Gives a result the form that C expects. A panic, which has printed its message, stops the process.
fn to_c(call: impl FnOnce() -> Result<c_int> + UnwindSafe) -> c_int {
    let result = std::panic::catch_unwind(call).unwrap_or_else(|_| stop("the simulator has a bug"));
    result.unwrap_or_else(|error| {
        // SAFETY: the C library gives each thread a valid place for its error number.
        unsafe { *libc::__errno_location() = error.raw_os_error() };
        -1
    })
}

/// If `path` is a DRM node, answers for it: with `call` for ours, and that there is none for any other.
///
/// # Safety
/// `path` is null or a C string.
unsafe fn on_node(path: *const c_char, call: impl FnOnce() -> Result<c_int> + UnwindSafe) -> Option<c_int> {
    // SAFETY: the caller's promise.
    let path = (!path.is_null()).then(|| unsafe { CStr::from_ptr(path) })?;
    let node = path.to_bytes().strip_prefix(b"/dev/dri/")?;
    Some(to_c(|| if node == b"renderD128" { call() } else { Err(Errno::NOENT) }))
}

/// Defines functions of the C library. Each gives its own answer if it has one, and otherwise calls the original.
/// After a semicolon come the name of the variadic arguments, and the one that is taken from them.
macro_rules! take_over {
    ($(
        fn $name:ident($($parameter:ident: $type:ty),* $(; $rest:ident, $last:ident = $take:expr)?) = $answer:expr;
    )*) => {$(
        #[doc = concat!("Stands in for the C library's `", stringify!($name), "`.")]
        ///
        /// # Safety
        /// As for the original.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $type),* $(, mut $rest: ...)?) -> c_int {
            type Original = unsafe extern "C" fn($($parameter: $type),* $(, $rest: ...)?) -> c_int;
            static ORIGINAL: OnceLock<Original> = OnceLock::new();
            // SAFETY: the C library has this symbol with this signature, and the caller keeps to its contract, which
            // is all that the answer needs too.
            unsafe {
                $(let $last = $take;)?
                $answer.unwrap_or_else(|| {
                    let symbol = concat!(stringify!($name), "\0").as_ptr().cast();
                    let find = || std::mem::transmute::<*mut c_void, Original>(libc::dlsym(libc::RTLD_NEXT, symbol));
                    ORIGINAL.get_or_init(find)($($parameter),* $(, $last)?)
                })
            }
        }
    )*};
}

take_over! {
    fn open(path: *const c_char, flags: c_int; rest, mode = mode(flags, &mut rest)) =
        on_node(path, device::open);
    fn open64(path: *const c_char, flags: c_int; rest, mode = mode(flags, &mut rest)) =
        on_node(path, device::open);
    fn __open_2(path: *const c_char, flags: c_int) = on_node(path, device::open);
    fn __open64_2(path: *const c_char, flags: c_int) = on_node(path, device::open);
    fn openat(folder: c_int, path: *const c_char, flags: c_int; rest, mode = mode(flags, &mut rest)) =
        on_node(path, device::open);
    fn openat64(folder: c_int, path: *const c_char, flags: c_int; rest, mode = mode(flags, &mut rest)) =
        on_node(path, device::open);
    fn access(path: *const c_char, mode: c_int) = on_node(path, || Ok(0));
    fn ioctl(file: c_int, request: c_ulong; rest, argument = rest.next_arg::<*mut c_void>()) =
        on_device(file, request, argument);
}

/// The permissions of a new file, which callers pass only when `flags` may make one.
///
/// # Safety
/// `rest` holds the arguments of a call of `open` that follow `flags`.
unsafe fn mode(flags: c_int, rest: &mut VaList) -> c_uint {
    let creates = flags & libc::O_CREAT != 0 || flags & libc::O_TMPFILE == libc::O_TMPFILE;
    // SAFETY: the caller's promise.
    if creates { unsafe { rest.next_arg() } } else { 0 }
}

/// Answers an ioctl if it is one of DRM's on our device.
///
/// # Safety
/// `argument`, and all that it points at, are valid for `request`.
unsafe fn on_device(file: c_int, request: c_ulong, argument: *mut c_void) -> Option<c_int> {
    if file < 0 || (request >> 8) as u8 != b'd' {
        return None;
    }
    // SAFETY: the descriptor is not -1, and if it is not open the calls on it merely fail.
    let file = unsafe { BorrowedFd::borrow_raw(file) };
    let device = device::find(file)?;
    // SAFETY: the caller's promise.
    let caller = unsafe { user::Caller::new(file, request, argument as u64) };
    Some(to_c(|| device.lock().expect("a panic stops the process").ioctl(&caller).map(|()| 0)))
}
