//! Living in another program's process: its signals, and its calls of `fork`.

use std::cell::{Cell, RefCell};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering};
use std::sync::{LazyLock, Once, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::thread::{self, Thread};

use crate::{Error, Result};

/// Callbacks and native kernels run on our threads, and expect the stack that a C thread has.
const STACK_SIZE: usize = 8 << 20;

/// The number of cores that the affinity mask and the control group's quota allow.
pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Starts a thread that the application's signals are never delivered to.
pub fn spawn(name: &str, body: impl FnOnce() + Send + 'static) -> Result<Thread> {
    let builder = thread::Builder::new().name(name.into()).stack_size(STACK_SIZE);
    let handle = without_signals(|| builder.spawn(body)).map_err(|_| Error::OutOfHostMemory)?;
    Ok(handle.thread().clone())
}

/// Runs `body` with signals blocked, but for those that a fault raises, which the application may want to report.
pub fn without_signals<T>(body: impl FnOnce() -> T) -> T {
    let (mut blocked, mut previous) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read.
    unsafe {
        libc::sigfillset(blocked.as_mut_ptr());
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP] {
            libc::sigdelset(blocked.as_mut_ptr(), fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, blocked.as_ptr(), previous.as_mut_ptr());
    }
    let result = body();
    // SAFETY: the first call filled `previous`.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, previous.as_ptr(), ptr::null_mut()) };
    result
}

static FORKS: AtomicU32 = AtomicU32::new(0);
static FORK_GATE: RwLock<()> = RwLock::new(());

thread_local! {
    /// It has no destructor, so that it is still there for a `fork` in an exit handler.
    static CLOSED_GATE: Cell<Option<ManuallyDrop<RwLockWriteGuard<'static, ()>>>> = const { Cell::new(None) };
    /// Present while the thread, which is one of ours, delays forks.
    static DELAY: RefCell<Option<ManuallyDrop<RwLockReadGuard<'static, ()>>>> = const { RefCell::new(None) };
}

/// Tells a process from the children that it forks, which have its memory but not its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generation(u32);

impl Generation {
    /// That of this process.
    pub fn current() -> Self {
        static WATCH: Once = Once::new();
        WATCH.call_once(|| {
            // SAFETY: the handlers are sound at any time, and the library is never unloaded.
            unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork_in_child)) };
        });
        Self(FORKS.load(Ordering::Relaxed))
    }
}

/// Makes `fork` wait until the guard is dropped, so that a child never inherits our threads' half-done work.
pub(crate) fn delay_fork() -> ForkDelay {
    start_delay();
    ForkDelay(())
}

/// The guard of [`delay_fork`]. A thread has at most one, and keeps it to itself.
pub(crate) struct ForkDelay(());

impl Drop for ForkDelay {
    fn drop(&mut self) {
        end_delay();
    }
}

/// Runs the application's code without delaying forks, since it may need a lock that the forking thread holds.
pub(crate) fn allow_fork(body: impl FnOnce()) {
    let was_delaying = end_delay();
    body();
    if was_delaying {
        start_delay();
    }
}

fn start_delay() {
    DELAY.set(Some(ManuallyDrop::new(FORK_GATE.read().unwrap_or_else(PoisonError::into_inner))));
}

/// Gives whether there was one.
fn end_delay() -> bool {
    DELAY.take().map(ManuallyDrop::into_inner).is_some()
}

extern "C" fn before_fork() {
    // A native kernel that forks on such a thread would wait for itself.
    if DELAY.with_borrow(Option::is_none) {
        CLOSED_GATE.set(Some(ManuallyDrop::new(FORK_GATE.write().unwrap_or_else(PoisonError::into_inner))));
    }
}

extern "C" fn after_fork() {
    drop(CLOSED_GATE.take().map(ManuallyDrop::into_inner));
}

extern "C" fn after_fork_in_child() {
    // The child's copies of the sockets would keep the parent's compilers alive.
    crate::compiler::stop_idle();
    FORKS.fetch_add(1, Ordering::Relaxed);
    after_fork();
}

/// A value that stands for threads or connections, and so is made anew in a forked child.
///
/// What a child inherits is leaked, since the threads that held its locks are gone.
pub struct PerProcess<T>(AtomicPtr<(Generation, T)>, std::marker::PhantomData<T>);

impl<T> PerProcess<T> {
    /// One without a value yet.
    pub const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), std::marker::PhantomData)
    }

    /// This process's value, if it has made one.
    pub fn get(&self) -> Option<&T> {
        // SAFETY: a published box is freed only by `drop`.
        let (generation, value) = unsafe { self.0.load(Ordering::Acquire).as_ref() }?;
        (*generation == Generation::current()).then_some(value)
    }

    /// This process's value. Threads that race may each call `make`, and all but one result is dropped.
    pub fn get_or_init(&self, make: impl Fn() -> T) -> &T {
        loop {
            let seen = self.0.load(Ordering::Acquire);
            if let Some(value) = self.get() {
                return value;
            }
            let fresh = Box::into_raw(Box::new((Generation::current(), make())));
            if self.0.compare_exchange(seen, fresh, Ordering::AcqRel, Ordering::Acquire).is_err() {
                // SAFETY: the box was never published.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: the pointer is a published box, and nothing borrows it any more.
            drop(unsafe { Box::from_raw(*self.0.get_mut()) });
        }
    }
}
