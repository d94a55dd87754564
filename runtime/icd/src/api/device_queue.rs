//! Queues on the device.

use std::sync::Arc;

use cruller_program::enqueue::MAX_EVENTS;
use cruller_runtime::device::DeviceInfo;
use cruller_runtime::{Context, Error, MAX_QUEUE_SIZE, PREFERRED_QUEUE_SIZE, Processor, Queue, Result, ensure};
use opencl_sys as cl;

use super::device_info::only;
use super::queue::HOST_FLAGS;
use crate::c::{Answer, Ref};

/// A queue costs nothing, so this is only a number that programs can work with.
const MAX_QUEUES: u32 = 16;

fn can_enqueue(info: &DeviceInfo) -> bool {
    info.target.supports("__opencl_c_device_enqueue")
}

/// Makes a queue whose flags have `CL_QUEUE_ON_DEVICE`.
pub fn create(
    context: &Arc<Context>,
    device: &Arc<Processor>,
    flags: u64,
    properties: Vec<u64>,
    size: Option<u64>,
) -> Result<Arc<Queue>> {
    let known = HOST_FLAGS | cl::CL_QUEUE_ON_DEVICE | cl::CL_QUEUE_ON_DEVICE_DEFAULT;
    ensure(flags & !known == 0 && flags & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0, Error::InvalidValue)?;
    ensure(can_enqueue(device.info()), Error::InvalidQueueProperties)?;
    let size = size.unwrap_or(PREFERRED_QUEUE_SIZE.into());
    ensure(size <= MAX_QUEUE_SIZE.into(), Error::InvalidValue)?;
    Queue::new_on_device(context, device, flags, properties, size as u32)
}

/// The queue's own handle is judged last, as a device without such queues refuses the call whatever it is.
pub fn set_default(context: Ref<Context>, device: Ref<Processor>, queue: Result<Ref<Queue>>) -> Result {
    ensure(context.has(&device), Error::InvalidDevice)?;
    ensure(can_enqueue(device.info()), Error::InvalidOperation)?;
    let queue = queue?;
    ensure(
        Arc::ptr_eq(&queue.context, &context) && Arc::ptr_eq(&queue.processor, &device),
        Error::InvalidCommandQueue,
    )?;
    queue.make_default()
}

pub fn device_info(info: &DeviceInfo, name: u32) -> Option<Answer> {
    let number = |value| Answer::uint(only(can_enqueue(info), value));
    let bits = |value| Answer::ulong(only(can_enqueue(info), value));
    Some(match name {
        cl::CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            bits(cl::CL_DEVICE_QUEUE_SUPPORTED | cl::CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT)
        }
        cl::CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => bits(HOST_FLAGS),
        cl::CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => number(PREFERRED_QUEUE_SIZE),
        cl::CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => number(MAX_QUEUE_SIZE),
        cl::CL_DEVICE_MAX_ON_DEVICE_QUEUES => number(MAX_QUEUES),
        cl::CL_DEVICE_MAX_ON_DEVICE_EVENTS => number(MAX_EVENTS),
        _ => return None,
    })
}
