//! The variants that wait to be compiled in the background.

use std::sync::{Arc, Condvar, Weak};

use cruller_program::{Effort, Facts};

use super::Variants;
use crate::Result;
use crate::process::{self, PerProcess};
use crate::sync::{Lock, wait};

/// Variants are compiled on at most one core in this many, since the kernels that they are for need the rest.
const CORES_PER_WORKER: usize = 4;

static BACKLOG: PerProcess<Lock<Backlog>> = PerProcess::new();

/// A worker has ended.
static ENDED: PerProcess<Condvar> = PerProcess::new();

#[derive(Default)]
struct Backlog {
    /// A kernel that is released before its turn costs nothing, which matters to programs that run each once.
    waiting: Vec<(Weak<Variants>, Facts, Effort)>,
    workers: usize,
    /// One of them compiles a rival, which must not hold up a kernel's first variant.
    has_rival: bool,
}

/// Has [`Variants::specialise`] called on another thread.
pub(super) fn push(variants: &Arc<Variants>, facts: Facts, effort: Effort) -> Result {
    let shared = BACKLOG.get_or_init(Lock::default);
    let mut backlog = shared.lock();
    if backlog.workers < max_workers() + usize::from(backlog.has_rival) {
        process::spawn("cruller-variant", || work(shared))?;
        backlog.workers += 1;
    }
    backlog.waiting.retain(|(variants, ..)| variants.strong_count() > 0);
    backlog.waiting.push((Arc::downgrade(variants), facts, effort));
    Ok(())
}

pub(super) fn is_idle() -> bool {
    BACKLOG.get().is_none_or(|shared| shared.lock().workers == 0)
}

fn max_workers() -> usize {
    (process::cores() / CORES_PER_WORKER).max(1)
}

/// Waits while the compilers need the core of the thread with this number, among those that run kernels from 0 up.
/// Sharing it would delay the better code, and hold up each launch by a time slice.
pub fn yield_to_compilers(seat: usize) {
    let Some(shared) = BACKLOG.get().filter(|_| seat + max_workers() + 1 >= process::cores()) else { return };
    let mut backlog = shared.lock();
    while backlog.workers > 0 && seat + backlog.workers >= process::cores() {
        backlog = wait(ENDED.get_or_init(Condvar::new), backlog);
    }
}

fn work(shared: &Lock<Backlog>) {
    loop {
        let mut backlog = shared.lock();
        // The kernel that has run longest has the most to gain.
        let urgency = |(variants, ..): &(Weak<Variants>, _, _)| variants.upgrade().map(|variants| variants.run_time());
        let Some(next) = (0..backlog.waiting.len()).max_by_key(|&index| urgency(&backlog.waiting[index])) else {
            backlog.workers -= 1;
            ENDED.get_or_init(Condvar::new).notify_all();
            return;
        };
        let (variants, facts, effort) = backlog.waiting.remove(next);
        let is_rival = effort != Effort::Full;
        backlog.has_rival |= is_rival;
        drop(backlog);
        if let Some(variants) = variants.upgrade() {
            variants.specialise(facts, effort);
        }
        shared.lock().has_rival &= !is_rival;
    }
}
