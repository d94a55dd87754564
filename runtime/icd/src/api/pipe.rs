//! Pipes. Every device has them.

use std::sync::Arc;

use cruller_runtime::device::DeviceInfo;
use cruller_runtime::{Context, Error, MemoryObject, Result, ensure};
use opencl_sys as cl;

use crate::c::{Answer, Ref, Reply};

const MAX_PACKET_SIZE: u32 = 16 << 10;

/// A pipe takes the place of a pointer among a kernel's arguments.
const MAX_ARGUMENTS: u32 = 64;

/// Nothing is kept for a reservation, so this is only a number that programs can work with.
const MAX_ACTIVE_RESERVATIONS: u32 = 1024;

const FLAGS: u64 = cl::CL_MEM_READ_WRITE | cl::CL_MEM_HOST_NO_ACCESS;

pub fn create(
    context: Ref<Context>,
    flags: u64,
    packet_size: u32,
    capacity: u32,
    properties: *const cl::cl_pipe_properties,
) -> Result<Arc<MemoryObject>> {
    ensure(flags & !FLAGS == 0 && properties.is_null(), Error::InvalidValue)?;
    ensure((1..=MAX_PACKET_SIZE).contains(&packet_size) && capacity > 0, Error::InvalidPipeSize)?;
    MemoryObject::pipe(&context, if flags == 0 { FLAGS } else { flags }, packet_size, capacity)
}

pub fn info(object: Ref<MemoryObject>, name: u32, reply: Reply) -> Result {
    let pipe = object.pipe.ok_or(Error::InvalidMemObject)?;
    reply.send(match name {
        cl::CL_PIPE_PACKET_SIZE => Answer::uint(pipe.packet_size),
        cl::CL_PIPE_MAX_PACKETS => Answer::uint(pipe.capacity),
        cl::CL_PIPE_PROPERTIES => Answer::list(&object.attributes.properties),
        _ => return Err(Error::InvalidValue),
    })
}

pub fn device_info(_: &DeviceInfo, name: u32) -> Option<Answer> {
    Some(match name {
        cl::CL_DEVICE_PIPE_SUPPORT => Answer::boolean(true),
        cl::CL_DEVICE_MAX_PIPE_ARGS => Answer::uint(MAX_ARGUMENTS),
        cl::CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => Answer::uint(MAX_ACTIVE_RESERVATIONS),
        cl::CL_DEVICE_PIPE_MAX_PACKET_SIZE => Answer::uint(MAX_PACKET_SIZE),
        _ => return None,
    })
}
