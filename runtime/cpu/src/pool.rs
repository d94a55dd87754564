//! Threads that help the caller with one job at a time.
//!
//! Helpers spin for a moment after a job, because the next usually follows at once, and then sleep. A job never waits
//! for a helper to arrive: the caller starts at once, and closes the job when it finds no work left.

use std::hint::spin_loop;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Condvar};
use std::time::{Duration, Instant};

use cruller_runtime::sync::{Lock, wait};
use cruller_runtime::{process, yield_to_compilers};

use crate::scratch::Scratch;

/// How long a thread spins before it sleeps: several times what a sleep and a wake cost.
const SPIN: Duration = Duration::from_micros(100);

/// The bits of [`Shared::state`]: the job's number, whether it takes helpers, and how many are inside.
const NUMBER_ONE: u64 = 1 << 32;
const OPEN: u64 = 1 << 31;
const INSIDE: u64 = OPEN - 1;

/// Called once on each thread that takes part, with its seat: 0 for the caller, and always the same for a helper.
pub type Job<'a> = &'a (dyn Fn(usize, &mut Scratch) + Sync);

pub struct Pool {
    seats: usize,
    shared: Arc<Shared>,
    /// Held for the whole of a job. It says whether the helpers have been started.
    turn: Lock<bool>,
}

#[derive(Default)]
struct Shared {
    state: AtomicU64,
    /// Points to the caller's [`Job`], which lives while the job is open or anyone is inside.
    job: AtomicPtr<()>,
    closing_down: AtomicBool,
    opened: Signal,
    emptied: Signal,
}

impl Pool {
    /// A pool for `seats` threads, the caller among them.
    pub fn new(seats: usize) -> Self {
        Self { seats, shared: Arc::default(), turn: Lock::new(false) }
    }

    /// Runs `job` here, and on each helper that arrives before that call returns. It must not panic.
    pub fn run(&self, scratch: &mut Scratch, job: Job) {
        let shared = &*self.shared;
        let mut started = self.turn.lock();
        shared.job.store(ptr::from_ref(&job).cast_mut().cast(), Ordering::Relaxed);
        shared.state.fetch_add(NUMBER_ONE | OPEN, Ordering::SeqCst);
        shared.opened.notify();
        if !std::mem::replace(&mut *started, true) {
            for seat in 1..self.seats {
                let shared = self.shared.clone();
                // The others do the share of a helper that cannot be started.
                let _ = process::spawn("cruller-cpu", move || shared.help(seat));
            }
        }
        job(0, scratch);
        shared.state.fetch_and(!OPEN, Ordering::SeqCst);
        shared.emptied.wait_until(|| shared.state.load(Ordering::SeqCst) & INSIDE == 0);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.closing_down.store(true, Ordering::SeqCst);
        self.shared.opened.notify();
    }
}

impl Shared {
    fn help(&self, seat: usize) {
        let mut scratch = Scratch::default();
        let mut last = 0;
        while !self.closing_down.load(Ordering::SeqCst) {
            // A job that closed before this thread woke still starts a new spin, for the sake of the next.
            self.opened.wait_until(|| {
                self.state.load(Ordering::SeqCst) / NUMBER_ONE != last || self.closing_down.load(Ordering::SeqCst)
            });
            yield_to_compilers(seat);
            let entry = self
                .state
                .try_update(Ordering::SeqCst, Ordering::SeqCst, |state| (state & OPEN != 0).then_some(state + 1));
            last = entry.unwrap_or_else(|closed| closed) / NUMBER_ONE;
            if entry.is_ok() {
                // SAFETY: this thread is inside, so the caller is still in `run`.
                let job = unsafe { *self.job.load(Ordering::Relaxed).cast::<Job>() };
                job(seat, &mut scratch);
                if self.state.fetch_sub(1, Ordering::SeqCst) & (OPEN | INSIDE) == 1 {
                    self.emptied.notify();
                }
            }
        }
    }
}

/// A condition that threads spin on and then sleep on. Notifying costs nothing while none sleeps.
#[derive(Default)]
struct Signal {
    sleepers: AtomicU32,
    lock: Lock<()>,
    changed: Condvar,
}

impl Signal {
    /// `holds` must read with sequential consistency what is written so before [`Self::notify`].
    fn wait_until(&self, holds: impl Fn() -> bool) {
        const SPINS_PER_LOOK_AT_THE_CLOCK: u32 = 64;
        let mut deadline = None;
        while deadline.is_none_or(|deadline| Instant::now() < deadline) {
            for _ in 0..SPINS_PER_LOOK_AT_THE_CLOCK {
                if holds() {
                    return;
                }
                spin_loop();
            }
            deadline.get_or_insert_with(|| Instant::now() + SPIN);
        }
        let mut guard = self.lock.lock();
        self.sleepers.fetch_add(1, Ordering::SeqCst);
        while !holds() {
            guard = wait(&self.changed, guard);
        }
        self.sleepers.fetch_sub(1, Ordering::SeqCst);
    }

    fn notify(&self) {
        if self.sleepers.load(Ordering::SeqCst) > 0 {
            drop(self.lock.lock());
            self.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_seat_can_take_part_and_a_job_ends_only_when_all_have_left() {
        let pool = Pool::new(3);
        for _ in 0..20 {
            let (arrived, left) = (AtomicU32::new(0), AtomicU32::new(0));
            pool.run(&mut Scratch::default(), &|seat, _| {
                arrived.fetch_or(1 << seat, Ordering::SeqCst);
                while arrived.load(Ordering::SeqCst) != 0b111 {
                    std::thread::yield_now();
                }
                std::thread::sleep(SPIN * seat as u32);
                left.fetch_add(1, Ordering::SeqCst);
            });
            assert_eq!(left.into_inner(), 3);
        }
    }
}
