//! Starting the compiler so that the application cannot notice it.
//!
//! A child of the application would show in its `wait` and raise `SIGCHLD`. So a go-between starts the compiler and
//! exits, which leaves an orphan. The go-between is cloned with no exit signal, and that hides it from `wait` too.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use crate::process::without_signals;

const GO_BETWEEN_STACK: usize = 64 << 10;

unsafe extern "C" {
    static environ: *const *mut c_char;
}

struct Order {
    arguments: [*const c_char; 3],
    actions: MaybeUninit<libc::posix_spawn_file_actions_t>,
    attributes: MaybeUninit<libc::posix_spawnattr_t>,
    error: c_int,
}

/// Runs `command serve` with `socket` as its standard input, `errors` as its other two streams, and no other file.
///
/// Both descriptors must be above 2. It has a process group of its own, so that keys pressed at the terminal reach only
/// the application.
pub fn serve(command: &Path, socket: BorrowedFd, errors: BorrowedFd) -> io::Result<()> {
    let command = CString::new(command.as_os_str().as_bytes())?;
    let mut order = Order {
        arguments: [command.as_ptr(), c"serve".as_ptr(), ptr::null()],
        actions: MaybeUninit::uninit(),
        attributes: MaybeUninit::uninit(),
        error: libc::ECHILD,
    };
    // SAFETY: each structure is initialised before its use and destroyed after it.
    unsafe {
        let (actions, attributes) = (order.actions.as_mut_ptr(), order.attributes.as_mut_ptr());
        libc::posix_spawn_file_actions_init(actions);
        libc::posix_spawn_file_actions_adddup2(actions, socket.as_raw_fd(), libc::STDIN_FILENO);
        libc::posix_spawn_file_actions_adddup2(actions, errors.as_raw_fd(), libc::STDOUT_FILENO);
        libc::posix_spawn_file_actions_adddup2(actions, errors.as_raw_fd(), libc::STDERR_FILENO);
        libc::posix_spawn_file_actions_addclosefrom_np(actions, libc::STDERR_FILENO + 1);
        libc::posix_spawn_file_actions_addchdir_np(actions, c"/".as_ptr());

        let mut no_signals = MaybeUninit::uninit();
        libc::sigemptyset(no_signals.as_mut_ptr());
        libc::posix_spawnattr_init(attributes);
        libc::posix_spawnattr_setsigmask(attributes, no_signals.as_ptr());
        libc::posix_spawnattr_setflags(attributes, (libc::POSIX_SPAWN_SETSIGMASK | libc::POSIX_SPAWN_SETPGROUP) as _);

        let result = without_signals(|| run_go_between(&mut order));
        libc::posix_spawn_file_actions_destroy(order.actions.as_mut_ptr());
        libc::posix_spawnattr_destroy(order.attributes.as_mut_ptr());
        result
    }
}

/// # Safety
///
/// `order` must be initialised, and signals blocked: the go-between shares this thread's memory.
unsafe fn run_go_between(order: &mut Order) -> io::Result<()> {
    extern "C" fn go_between(order: *mut c_void) -> c_int {
        // SAFETY: the thread that owns the order is suspended until this returns.
        unsafe {
            let order = &mut *order.cast::<Order>();
            let (actions, attributes) = (order.actions.as_ptr(), order.attributes.as_ptr());
            let arguments = order.arguments.as_ptr().cast();
            order.error = libc::posix_spawn(&mut 0, order.arguments[0], actions, attributes, arguments, environ);
        }
        0
    }

    let mut stack = vec![0_u128; GO_BETWEEN_STACK / size_of::<u128>()];
    let top = stack.as_mut_ptr_range().end.cast();
    // SAFETY: CLONE_VFORK suspends this thread, so the stack and the order outlive the go-between.
    let pid = unsafe { libc::clone(go_between, top, libc::CLONE_VM | libc::CLONE_VFORK, ptr::from_mut(order).cast()) };
    if pid < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: no status is asked for.
    unsafe { libc::waitpid(pid, ptr::null_mut(), libc::__WCLONE) };
    if order.error == 0 { Ok(()) } else { Err(io::Error::from_raw_os_error(order.error)) }
}
