//! Events.

use std::ffi::c_void;
use std::sync::Arc;

use cruller_runtime::{Context, Error, Event, Result, ensure};
use opencl_sys as cl;

use crate::c::{Answer, Callback, Ref, Reply, handle, references};

type StatusCallback = Callback<unsafe extern "C" fn(cl::cl_event, i32, *mut c_void)>;

pub fn create_user(context: Ref<Context>) -> Result<Arc<Event>> {
    Ok(Event::user(&context))
}

pub fn end_user(event: Ref<Event>, status: i32) -> Result {
    // A thread that the end wakes may release the event at once.
    event.clone().end(status)
}

pub fn wait(events: Vec<Arc<Event>>) -> Result {
    let first = events.first().ok_or(Error::InvalidValue)?;
    ensure(events.iter().all(|event| Arc::ptr_eq(&event.context, &first.context)), Error::InvalidContext)?;
    Event::wait_all(&events)
}

pub fn on_status(event: Ref<Event>, status: i32, notify: StatusCallback) -> Result {
    ensure(matches!(status, cl::CL_SUBMITTED | cl::CL_RUNNING | cl::CL_COMPLETE), Error::InvalidValue)?;
    // SAFETY: the application gave the function for this purpose.
    let call = move |event: &Arc<Event>, status| unsafe { (notify.function)(handle(event), status, notify.data()) };
    // The callback may release the event.
    event.clone().on_status(status, Box::new(call))
}

pub fn info(event: Ref<Event>, name: u32, reply: Reply) -> Result {
    reply.send(match name {
        cl::CL_EVENT_COMMAND_QUEUE => Answer::optional(event.queue.as_ref()),
        cl::CL_EVENT_CONTEXT => Answer::object(&event.context),
        cl::CL_EVENT_COMMAND_TYPE => Answer::uint(event.command_type),
        cl::CL_EVENT_REFERENCE_COUNT => Answer::uint(references(&event)),
        cl::CL_EVENT_COMMAND_EXECUTION_STATUS => {
            // Programs poll without a flush.
            event.flush();
            Answer::int(event.status())
        }
        _ => return Err(Error::InvalidValue),
    })
}

pub fn times(event: Ref<Event>, name: u32, reply: Reply) -> Result {
    let times = event.times()?;
    reply.send(Answer::ulong(match name {
        cl::CL_PROFILING_COMMAND_QUEUED => times.queued,
        cl::CL_PROFILING_COMMAND_SUBMIT => times.submitted,
        cl::CL_PROFILING_COMMAND_START => times.started,
        cl::CL_PROFILING_COMMAND_END => times.ended,
        cl::CL_PROFILING_COMMAND_COMPLETE => times.completed,
        _ => return Err(Error::InvalidValue),
    }))
}
