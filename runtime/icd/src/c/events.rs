//! The three arguments that end each `clEnqueue…`.

use std::sync::Arc;

use cruller_runtime::{Action, Error, Event, Queue, Result, Submission, ensure};
use opencl_sys::cl_event;

use super::{FromC, Out, give};

/// What a command waits for, and where its own event goes.
pub struct Events {
    pub after: Vec<Arc<Event>>,
    pub event: Out<cl_event>,
}

impl FromC<(u32, *const cl_event, *mut cl_event)> for Events {
    unsafe fn from_c((count, list, event): (u32, *const cl_event, *mut cl_event)) -> Result<Self> {
        // SAFETY: they are a list of handles and a place for one.
        unsafe {
            Ok(Self {
                after: Vec::from_c((count, list)).map_err(|_| Error::InvalidEventWaitList)?,
                event: Out::new(event),
            })
        }
    }
}

impl Events {
    /// Enqueues a command.
    pub fn enqueue(self, queue: &Arc<Queue>, command_type: u32, action: Action) -> Result {
        self.submit(queue, command_type, action, false)
    }

    /// Enqueues a command, and waits for it if `blocking`.
    pub fn submit(self, queue: &Arc<Queue>, command_type: u32, action: Action, blocking: bool) -> Result {
        let Self { after, event: out } = self;
        ensure(after.iter().all(|event| Arc::ptr_eq(&event.context, &queue.context)), Error::InvalidContext)?;
        if let Some(event) =
            queue.enqueue(Submission { command_type, action, after, wants_event: out.is_wanted(), blocking })?
        {
            out.set(give(event));
        }
        Ok(())
    }
}
