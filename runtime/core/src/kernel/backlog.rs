//! The variants that wait to be compiled in the background.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use cruller_program::Facts;

use super::Variants;
use crate::Result;
use crate::process::{self, PerProcess};
use crate::sync::Lock;

/// Variants are compiled on at most one core in this many, since the kernels that they are for need the rest.
const CORES_PER_WORKER: usize = 4;

static BACKLOG: PerProcess<Lock<Backlog>> = PerProcess::new();

#[derive(Default)]
struct Backlog {
    /// A kernel that is released before its turn costs nothing, which matters to programs that run each once.
    waiting: VecDeque<(Weak<Variants>, Facts)>,
    workers: usize,
}

/// Has [`Variants::specialise`] called on another thread.
pub(super) fn push(variants: &Arc<Variants>, facts: Facts) -> Result {
    let shared = BACKLOG.get_or_init(Lock::default);
    let mut backlog = shared.lock();
    if backlog.workers == 0 || backlog.workers < process::cores() / CORES_PER_WORKER {
        process::spawn("cruller-variant", || work(shared))?;
        backlog.workers += 1;
    }
    backlog.waiting.push_back((Arc::downgrade(variants), facts));
    Ok(())
}

fn work(shared: &Lock<Backlog>) {
    loop {
        let mut backlog = shared.lock();
        let Some((variants, facts)) = backlog.waiting.pop_front() else {
            backlog.workers -= 1;
            return;
        };
        drop(backlog);
        if let Some(variants) = variants.upgrade() {
            variants.specialise(facts);
        }
    }
}
