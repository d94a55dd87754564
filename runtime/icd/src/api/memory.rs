//! What buffers and images have in common.

use std::ffi::c_void;
use std::sync::Arc;

use cruller_runtime::device::HostPointer;
use cruller_runtime::{
    Action, Area, Contents, Error, MapAccess, Mapping, MemoryAttributes, MemoryObject, Queue, Resource, Result, ensure,
};
use opencl_sys as cl;

use super::external::MemoryProperties;
use super::image;
use crate::c::{Answer, Events, Notify, Ref, Reply, handle, references};

pub const KERNEL_ACCESS: u64 = cl::CL_MEM_READ_WRITE | cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY;
const HOST_ACCESS: u64 = cl::CL_MEM_HOST_READ_ONLY | cl::CL_MEM_HOST_WRITE_ONLY | cl::CL_MEM_HOST_NO_ACCESS;
pub const HOST_POINTER: u64 = cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_ALLOC_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR;

pub fn check_flags(flags: u64) -> Result {
    let is_valid = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0
        && (flags & KERNEL_ACCESS).count_ones() <= 1
        && (flags & HOST_ACCESS).count_ones() <= 1
        && (flags & cl::CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == cl::CL_MEM_USE_HOST_PTR);
    ensure(is_valid, Error::InvalidValue)
}

/// Checks what a new object is said to be.
pub fn attributes(flags: u64, properties: &MemoryProperties) -> Result<MemoryAttributes> {
    check_flags(flags)?;
    Ok(MemoryAttributes { flags, properties: properties.list.clone() })
}

/// Checks the flags of an object over another's bytes, which may only narrow the parent's, and adds those it inherits.
pub fn inherit(parent: &MemoryObject, attributes: MemoryAttributes) -> Result<MemoryAttributes> {
    let (own, inherited) = (attributes.flags, parent.attributes.flags);
    let narrows = |group: u64, widest: u64, narrowest: u64| {
        [0, narrowest, inherited & group].contains(&(own & group)) || [0, widest].contains(&(inherited & group))
    };
    let is_narrower =
        narrows(KERNEL_ACCESS, cl::CL_MEM_READ_WRITE, 0) && narrows(HOST_ACCESS, 0, cl::CL_MEM_HOST_NO_ACCESS);
    ensure(own & HOST_POINTER == 0 && is_narrower, Error::InvalidValue)?;
    let choose = |group| if own & group == 0 { inherited & group } else { own & group };
    Ok(MemoryAttributes { flags: choose(KERNEL_ACCESS) | choose(HOST_ACCESS) | choose(HOST_POINTER), ..attributes })
}

pub fn contents(flags: u64, host: Option<HostPointer>) -> Result<Contents> {
    match (flags & (cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR), host) {
        (0, None) => Ok(Contents::Undefined),
        (cl::CL_MEM_USE_HOST_PTR, Some(pointer)) => Ok(Contents::Use(pointer)),
        (cl::CL_MEM_COPY_HOST_PTR, Some(pointer)) => Ok(Contents::Copy(pointer)),
        _ => Err(Error::InvalidHostPtr),
    }
}

pub fn check_context(queue: &Queue, object: &MemoryObject) -> Result {
    ensure(Arc::ptr_eq(&queue.context, &object.context), Error::InvalidContext)
}

/// The two ways of a transfer between an object and the application's memory.
pub const READ: bool = false;
pub const WRITE: bool = true;

fn check_host_access(object: &MemoryObject, writes: bool) -> Result {
    let opposite = if writes { cl::CL_MEM_HOST_READ_ONLY } else { cl::CL_MEM_HOST_WRITE_ONLY };
    ensure(!object.has(opposite | cl::CL_MEM_HOST_NO_ACCESS), Error::InvalidOperation)
}

/// The action that reads or writes a part of an object, if the host may.
pub fn transfer(object: &MemoryObject, writes: bool, inside: Area, host: Area) -> Result<Action> {
    check_host_access(object, writes)?;
    let (from, to) = if writes { (host, inside) } else { (inside, host) };
    Ok(Action::Copy { from, to })
}

pub fn map_access(flags: cl::cl_map_flags) -> Result<MapAccess> {
    match flags {
        cl::CL_MAP_READ => Ok(MapAccess::Read),
        cl::CL_MAP_WRITE_INVALIDATE_REGION => Ok(MapAccess::Replace),
        _ if flags & !(cl::CL_MAP_READ | cl::CL_MAP_WRITE) == 0 => Ok(MapAccess::Write),
        _ => Err(Error::InvalidValue),
    }
}

/// Checks that the host may map an object with these flags.
pub fn check_map(object: &MemoryObject, flags: cl::cl_map_flags) -> Result {
    let uses = [(cl::CL_MAP_READ, READ), (cl::CL_MAP_WRITE | cl::CL_MAP_WRITE_INVALIDATE_REGION, WRITE)];
    uses.into_iter().filter(|(bits, _)| flags & bits != 0).try_for_each(|(_, writes)| check_host_access(object, writes))
}

pub fn map(
    queue: &Arc<Queue>,
    command_type: u32,
    area: Area,
    access: MapAccess,
    blocking: bool,
    events: Events,
) -> Result<Mapping> {
    let (resource, mapping) = Mapping::new(area, &queue.processor, access)?;
    events.submit(queue, command_type, Action::Map(resource.clone(), mapping), blocking)?;
    resource.add_mapping(mapping);
    Ok(mapping)
}

pub fn unmap(queue: Ref<Queue>, object: Ref<MemoryObject>, pointer: *mut c_void, events: Events) -> Result {
    check_context(&queue, &object)?;
    let resource = Resource::Object(object.clone());
    let mapping = resource.take_mapping(pointer.addr()).ok_or(Error::InvalidValue)?;
    end_mapping(&queue, cl::CL_COMMAND_UNMAP_MEM_OBJECT, &resource, mapping, events)
}

/// Enqueues the end of a mapping that was taken from a resource. If that is refused, the resource gets it back.
pub fn end_mapping(
    queue: &Arc<Queue>,
    command_type: u32,
    resource: &Resource,
    mapping: Mapping,
    events: Events,
) -> Result {
    let outcome = events.enqueue(queue, command_type, Action::Unmap(resource.clone(), mapping));
    outcome.inspect_err(|_| resource.add_mapping(mapping))
}

/// The action that brings memory to a queue's device. Nothing has to move towards the host before it is mapped.
pub fn migration(resources: Vec<Resource>, flags: cl::cl_mem_migration_flags) -> Result<Action> {
    ensure(
        flags & !(cl::CL_MIGRATE_MEM_OBJECT_HOST | cl::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0,
        Error::InvalidValue,
    )?;
    Ok(if flags == 0 { Action::Migrate(resources) } else { Action::Nothing })
}

pub fn migrate(
    queue: Ref<Queue>,
    objects: Vec<Arc<MemoryObject>>,
    flags: cl::cl_mem_migration_flags,
    events: Events,
) -> Result {
    ensure(!objects.is_empty(), Error::InvalidValue)?;
    objects.iter().try_for_each(|object| check_context(&queue, object))?;
    let action = migration(objects.into_iter().map(Resource::Object).collect(), flags)?;
    events.enqueue(&queue, cl::CL_COMMAND_MIGRATE_MEM_OBJECTS, action)
}

pub fn info(object: Ref<MemoryObject>, name: u32, reply: Reply) -> Result {
    let host = object.host_pointer().map(HostPointer::address);
    reply.send(match name {
        cl::CL_MEM_TYPE if object.pipe.is_some() => Answer::uint(cl::CL_MEM_OBJECT_PIPE),
        cl::CL_MEM_TYPE => {
            Answer::uint(object.image.map_or(cl::CL_MEM_OBJECT_BUFFER, |layout| image::object_type(layout.kind)))
        }
        cl::CL_MEM_FLAGS => Answer::ulong(object.attributes.flags),
        cl::CL_MEM_PROPERTIES => Answer::list(&object.attributes.properties),
        cl::CL_MEM_SIZE => Answer::size(object.size()),
        cl::CL_MEM_HOST_PTR => Answer::size(host.unwrap_or(0)),
        cl::CL_MEM_MAP_COUNT => Answer::uint(object.map_count() as u32),
        cl::CL_MEM_REFERENCE_COUNT => Answer::uint(references(&object)),
        cl::CL_MEM_CONTEXT => Answer::object(&object.context),
        cl::CL_MEM_ASSOCIATED_MEMOBJECT => Answer::optional(object.parent.as_ref()),
        cl::CL_MEM_OFFSET => Answer::size(object.offset()),
        cl::CL_MEM_USES_SVM_POINTER => {
            Answer::boolean(host.is_some_and(|address| object.context.heap.find(address).is_some()))
        }
        _ => return Err(Error::InvalidValue),
    })
}

pub fn on_destruction(object: Ref<MemoryObject>, notify: Notify) -> Result {
    object.destructors.push(notify.with(handle(&object)));
    Ok(())
}
