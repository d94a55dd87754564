//! The thread that runs a queue's commands when no caller does.

use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use super::Queue;
use crate::Result;
use crate::process::{self, Generation};

/// How long a command that was not flushed is left for a caller to run.
///
/// OpenCL allows it to wait for a flush, but many programs count on it to start. Looking in now and then costs less
/// than waking a thread for each command.
const PATIENCE: Duration = Duration::from_millis(2);

/// The watcher's part of a queue's state.
#[derive(Default)]
pub(super) struct Watcher {
    thread: Option<(Generation, Thread)>,
    /// It will look in again without being woken.
    alert: bool,
    /// Commands with lower numbers are its to run.
    due: u64,
}

impl Watcher {
    /// Makes sure that a new command is noticed.
    pub fn watch(&mut self, queue: &Arc<Queue>) -> Result {
        let alert = self.alert;
        let thread = self.thread(queue)?;
        if !alert {
            thread.unpark();
        }
        self.alert = true;
        Ok(())
    }

    /// Has it run what is due, now.
    pub fn wake(&mut self, queue: &Arc<Queue>) {
        // Without a thread, the commands run when a caller waits for them.
        let _ = self.thread(queue).map(Thread::unpark);
    }

    pub fn make_due(&mut self, end: u64) {
        self.due = self.due.max(end);
    }

    pub fn is_due(&self, number: u64) -> bool {
        number < self.due
    }

    fn thread(&mut self, queue: &Arc<Queue>) -> Result<&Thread> {
        let generation = Generation::current();
        if self.thread.as_ref().is_none_or(|(owner, _)| *owner != generation) {
            let queue = Arc::downgrade(queue);
            self.thread = Some((generation, process::spawn("cruller-queue", move || patrol(&queue))?));
        }
        Ok(&self.thread.as_ref().expect("it was just started").1)
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.thread.as_ref().inspect(|(_, thread)| thread.unpark());
    }
}

fn patrol(queue: &Weak<Queue>) {
    let mut seen = 0;
    loop {
        let no_fork = process::delay_fork();
        let Some(queue) = queue.upgrade() else { return };
        let mut state = queue.state.lock();
        state.watcher.make_due(seen);
        if queue.has_due_work(&state) {
            // No caller is keeping up, so what came meanwhile need not wait for one.
            seen = queue.run_batch(state).next;
            continue;
        }
        seen = state.next;
        state.watcher.alert = state.watcher.due < seen;
        let alert = state.watcher.alert;
        drop(state);
        drop((queue, no_fork));
        if alert { thread::park_timeout(PATIENCE) } else { thread::park() }
    }
}
