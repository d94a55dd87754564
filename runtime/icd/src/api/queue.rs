//! Command queues, markers and barriers.

use std::sync::Arc;

use cruller_runtime::{Action, Context, Error, Event, Processor, Queue, Result, ensure};
use opencl_sys as cl;

use super::device_queue;
use crate::c::{self, Answer, Events, Out, Properties, Ref, Reply, references};

/// The properties that a queue can have.
pub const HOST_FLAGS: cl::cl_command_queue_properties =
    cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl::CL_QUEUE_PROFILING_ENABLE;

pub fn create(context: Ref<Context>, device: Ref<Processor>, flags: u64) -> Result<Arc<Queue>> {
    ensure(flags & !HOST_FLAGS == 0, Error::InvalidValue)?;
    Queue::new(&context, &device, flags, Vec::new())
}

pub fn create_with_properties(
    context: Ref<Context>,
    device: Ref<Processor>,
    properties: Properties<u64>,
) -> Result<Arc<Queue>> {
    let (mut flags, mut size) = (0, None);
    for &[name, value] in properties.pairs(Error::InvalidValue)? {
        match u32::try_from(name) {
            Ok(cl::CL_QUEUE_PROPERTIES) => flags = value,
            Ok(cl::CL_QUEUE_SIZE) => size = Some(value),
            _ => return Err(Error::InvalidValue),
        }
    }
    if flags & cl::CL_QUEUE_ON_DEVICE != 0 {
        return device_queue::create(&context, &device, flags, properties.0, size);
    }
    ensure(flags & !HOST_FLAGS == 0 && size.is_none(), Error::InvalidValue)?;
    Queue::new(&context, &device, flags, properties.0)
}

pub fn release(queue: Ref<Queue>) -> Result {
    queue.flush();
    c::release(queue)
}

pub fn info(queue: Ref<Queue>, name: u32, reply: Reply) -> Result {
    reply.send(match name {
        cl::CL_QUEUE_CONTEXT => Answer::object(&queue.context),
        cl::CL_QUEUE_DEVICE => Answer::object(&queue.processor),
        cl::CL_QUEUE_REFERENCE_COUNT => Answer::uint(references(&queue)),
        cl::CL_QUEUE_PROPERTIES => Answer::ulong(queue.flags),
        cl::CL_QUEUE_PROPERTIES_ARRAY => Answer::list(&queue.properties),
        cl::CL_QUEUE_DEVICE_DEFAULT => Answer::optional(queue.context.default_queues.of(&queue.processor).as_ref()),
        cl::CL_QUEUE_SIZE => Answer::uint(queue.on_device().ok_or(Error::InvalidCommandQueue)?.size),
        _ => return Err(Error::InvalidValue),
    })
}

pub fn flush(queue: Ref<Queue>) -> Result {
    queue.ensure_on_host().map(|()| queue.flush())
}

pub fn finish(queue: Ref<Queue>) -> Result {
    queue.ensure_on_host().and_then(|()| queue.finish())
}

pub fn marker(queue: Ref<Queue>, events: Events) -> Result {
    events.enqueue(&queue, cl::CL_COMMAND_MARKER, Action::Marker)
}

pub fn marker_after_all(queue: Ref<Queue>, event: Out<cl::cl_event>) -> Result {
    ensure(event.is_wanted(), Error::InvalidValue)?;
    marker(queue, Events { after: Vec::new(), event })
}

pub fn barrier(queue: Ref<Queue>, events: Events) -> Result {
    events.enqueue(&queue, cl::CL_COMMAND_BARRIER, Action::Barrier)
}

pub fn barrier_after_all(queue: Ref<Queue>) -> Result {
    barrier(queue, Events { after: Vec::new(), event: Out::unwanted() })
}

pub fn wait_for_events(queue: Ref<Queue>, after: Vec<Arc<Event>>) -> Result {
    ensure(!after.is_empty(), Error::InvalidValue)?;
    barrier(queue, Events { after, event: Out::unwanted() })
}
