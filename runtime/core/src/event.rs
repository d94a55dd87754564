//! The state of a command, and what waits for it.

use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Condvar};

use opencl_sys as cl;

use crate::device::now;
use crate::process::{self, PerProcess};
use crate::sync::{Lock, wait};
use crate::{Context, Error, Header, Queue, Result, ensure};

/// A `cl_event`. Its status is OpenCL's number, which only falls: to `CL_COMPLETE`, or to a negative error.
#[repr(C)]
pub struct Event {
    /// For the C interface.
    pub header: Header,
    /// Its context.
    pub context: Arc<Context>,
    /// Its command's queue. A user event has none.
    pub queue: Option<Arc<Queue>>,
    /// Its `cl_command_type`.
    pub command_type: u32,
    /// Written under the lock.
    status: AtomicI32,
    state: Lock<State>,
    /// Signalled when a user event ends.
    ended: Condvar,
}

/// When a command reached each state, on the clock of [`now`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// It was enqueued.
    pub queued: u64,
    /// It was handed to the device.
    pub submitted: u64,
    /// It started.
    pub started: u64,
    /// It ended.
    pub ended: u64,
    /// All that it enqueued on the device had ended too.
    pub completed: u64,
}

/// Called with the event and the status that was asked for, or the error that came in its place.
pub type Callback = Box<dyn FnOnce(&Arc<Event>, i32) + Send>;

#[derive(Default)]
struct State {
    times: Times,
    callbacks: Vec<(i32, Callback)>,
    /// Other queues with commands that wait for this event.
    dependents: Vec<Arc<Queue>>,
}

impl Event {
    /// Makes an event that the application ends.
    pub fn user(context: &Arc<Context>) -> Arc<Self> {
        Self::new(context, None, cl::CL_COMMAND_USER, cl::CL_SUBMITTED, 0)
    }

    pub(crate) fn of_command(queue: &Arc<Queue>, command_type: u32) -> Arc<Self> {
        let queued = if queue.is_profiling() { now() } else { 0 };
        Self::new(&queue.context, Some(queue.clone()), command_type, cl::CL_QUEUED, queued)
    }

    fn new(
        context: &Arc<Context>,
        queue: Option<Arc<Queue>>,
        command_type: u32,
        status: i32,
        queued: u64,
    ) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            context: context.clone(),
            queue,
            command_type,
            status: status.into(),
            state: Lock::new(State { times: Times { queued, ..Times::default() }, ..State::default() }),
            ended: Condvar::new(),
        })
    }

    /// Its status.
    pub fn status(&self) -> i32 {
        self.status.load(Ordering::Acquire)
    }

    /// Whether it has completed or failed.
    pub fn has_ended(&self) -> bool {
        self.status() <= cl::CL_COMPLETE
    }

    /// Whether it has failed.
    pub fn has_failed(&self) -> bool {
        self.status() < cl::CL_COMPLETE
    }

    /// Makes sure that its command runs without further calls.
    pub fn flush(&self) {
        if let Some(queue) = self.queue.as_ref().filter(|_| !self.has_ended()) {
            queue.flush();
        }
    }

    /// Waits for all of `events`, and works on their commands meanwhile.
    pub fn wait_all(events: &[Arc<Self>]) -> Result {
        let Some(first) = events.first() else { return Ok(()) };
        let queue = |event: &Self| event.queue.as_ref().map(Arc::as_ptr);
        events.iter().filter(|event| queue(event) != queue(first)).for_each(|event| event.flush());
        events.iter().for_each(|event| event.wait());
        ensure(!events.iter().any(|event| event.has_failed()), Error::WaitListFailed)
    }

    fn wait(&self) {
        match &self.queue {
            _ if self.has_ended() => {}
            Some(queue) => queue.work_until_ended(self),
            None => {
                let mut state = self.state.lock();
                while !self.has_ended() {
                    state = wait(&self.ended, state);
                }
            }
        }
    }

    /// Ends a user event with `CL_COMPLETE` or an error.
    pub fn end(self: &Arc<Self>, status: i32) -> Result {
        ensure(self.queue.is_none(), Error::InvalidEvent)?;
        ensure(status <= cl::CL_COMPLETE, Error::InvalidValue)?;
        ensure(self.advance(status, |_| {}), Error::InvalidOperation)?;
        self.ended.notify_all();
        Ok(())
    }

    /// Its times, once it has completed on a queue that profiles.
    pub fn times(&self) -> Result<Times> {
        let profiled = self.queue.as_ref().is_some_and(|queue| queue.is_profiling());
        ensure(profiled && self.status() == cl::CL_COMPLETE, Error::ProfilingInfoNotAvailable)?;
        Ok(self.state.lock().times)
    }

    /// Has `callback` called when the status reaches `wanted`: here if it already has, or else on another thread.
    pub fn on_status(self: &Arc<Self>, wanted: i32, callback: Callback) -> Result {
        let mut state = self.state.lock();
        let status = self.status();
        if status > wanted {
            callback_thread()?;
            state.callbacks.push((wanted, callback));
            drop(state);
            self.flush();
        } else {
            drop(state);
            callback(self, reported(status, wanted));
        }
        Ok(())
    }

    /// Has `queue` flushed when the event ends.
    pub(crate) fn add_dependent(&self, queue: &Arc<Queue>) {
        let mut state = self.state.lock();
        if !self.has_ended() && !state.dependents.iter().any(|other| Arc::ptr_eq(other, queue)) {
            state.dependents.push(queue.clone());
        }
    }

    /// Moves to a later status, and tells those who wait. Gives false if the event had already ended.
    pub(crate) fn advance(self: &Arc<Self>, status: i32, stamp: impl FnOnce(&mut Times)) -> bool {
        let mut state = self.state.lock();
        if self.has_ended() {
            return false;
        }
        stamp(&mut state.times);
        self.status.store(status, Ordering::Release);
        let mut due: Vec<_> = state.callbacks.extract_if(.., |(wanted, _)| status <= *wanted).collect();
        let dependents = if self.has_ended() { std::mem::take(&mut state.dependents) } else { Vec::new() };
        drop(state);

        due.sort_by_key(|(wanted, _)| std::cmp::Reverse(*wanted));
        for (wanted, callback) in due {
            let event = self.clone();
            // The thread was started when the callback was set, and never ends.
            if let Ok(thread) = callback_thread() {
                let _ = thread.send(Box::new(move || callback(&event, reported(status, wanted))));
            }
        }
        dependents.iter().for_each(|queue| queue.flush());
        true
    }
}

fn reported(status: i32, wanted: i32) -> i32 {
    if status < cl::CL_COMPLETE { status } else { wanted }
}

type Errand = Box<dyn FnOnce() + Send>;

/// Callbacks have a thread of their own. So they may call anything, and take locks that a waiting thread holds.
fn callback_thread() -> Result<&'static Sender<Errand>> {
    static THREAD: PerProcess<std::sync::OnceLock<Sender<Errand>>> = PerProcess::new();
    crate::sync::get_or_try_init(THREAD.get_or_init(Default::default), || {
        let (sender, errands) = mpsc::channel::<Errand>();
        process::spawn("cruller-events", move || errands.into_iter().for_each(|errand| errand()))?;
        Ok(sender)
    })
}
