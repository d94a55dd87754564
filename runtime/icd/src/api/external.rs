//! Sharing memory as dma-bufs: `cl_khr_external_memory_dma_buf` imports, and Beignet's `clGetMemObjectFdIntel` exports.

use std::os::fd::{BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::sync::Arc;

use cruller_runtime::device::{DeviceInfo, HostPointer};
use cruller_runtime::image::ImageLayout;
use cruller_runtime::{Action, Context, Error, MemoryAttributes, MemoryObject, Queue, Resource, Result, ensure};
use opencl_sys as cl;

use super::memory;
use crate::c::{Answer, Events, FromC, Out, Ref, handle, terminated};

const DMA_BUF: u64 = cl::CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR as u64;

/// The type of `clGetMemObjectFdIntel`.
pub type ExportFunction = Option<unsafe extern "C" fn(cl::cl_context, cl::cl_mem, *mut RawFd) -> cl::cl_int>;

/// The properties of a new memory object. They are not all pairs: a list of devices has its own end.
#[derive(Default)]
pub struct MemoryProperties {
    /// As they were given.
    pub list: Vec<u64>,
    dma_buf: Option<RawFd>,
    devices: Option<Vec<u64>>,
}

impl FromC<*const u64> for MemoryProperties {
    unsafe fn from_c(raw: *const u64) -> Result<Self> {
        let mut properties = Self::default();
        if raw.is_null() {
            return Ok(properties);
        }
        loop {
            // SAFETY: the list goes on until a zero stands in the place of a name, and each name has its values.
            let (name, values) = unsafe {
                let next = raw.add(properties.list.len());
                match next.read() {
                    DMA_BUF => (DMA_BUF, vec![next.add(1).read()]),
                    name @ cl::CL_MEM_DEVICE_HANDLE_LIST_KHR => (name, terminated(next.add(1), 1)),
                    name => (name, Vec::new()),
                }
            };
            properties.list.extend([name].iter().chain(&values));
            match (name, &values[..]) {
                (0, _) => {
                    let is_complete = properties.devices.is_none() || properties.dma_buf.is_some();
                    return ensure(is_complete, Error::InvalidProperty).map(|()| properties);
                }
                (DMA_BUF, &[descriptor]) if properties.dma_buf.is_none() => {
                    properties.dma_buf = Some(descriptor.try_into().map_err(|_| Error::InvalidProperty)?);
                }
                (cl::CL_MEM_DEVICE_HANDLE_LIST_KHR, [devices @ .., _]) if properties.devices.is_none() => {
                    properties.devices = Some(devices.to_vec());
                }
                _ => return Err(Error::InvalidProperty),
            }
        }
    }
}

impl MemoryProperties {
    pub fn has_dma_buf(&self) -> bool {
        self.dma_buf.is_some()
    }

    /// Makes a buffer, or an image of one slice, in the dma-buf. On success the descriptor is closed.
    pub fn import(
        &self,
        context: &Arc<Context>,
        attributes: MemoryAttributes,
        size: usize,
        image: Option<ImageLayout>,
        host: Option<HostPointer>,
    ) -> Result<Arc<MemoryObject>> {
        ensure(host.is_none(), Error::InvalidHostPtr)?;
        ensure(attributes.flags & memory::HOST_POINTER == 0, Error::InvalidValue)?;
        let is_member = |&device: &u64| context.processors.iter().any(|member| handle(member).addr() as u64 == device);
        ensure(self.devices.iter().flatten().all(is_member), Error::InvalidDevice)?;
        let descriptor = self.dma_buf.ok_or(Error::InvalidProperty)?;
        // SAFETY: the descriptor is not -1, and if it is not open the calls on it merely fail.
        let object =
            MemoryObject::import(context, attributes, unsafe { BorrowedFd::borrow_raw(descriptor) }, size, image)?;
        // SAFETY: it is open, and the extension makes it ours.
        drop(unsafe { OwnedFd::from_raw_fd(descriptor) });
        Ok(object)
    }
}

/// The answers to the queries of `cl_khr_external_memory`.
pub fn device_info(info: &DeviceInfo, name: u32) -> Option<Answer> {
    let is_known = matches!(
        name,
        cl::CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR
            | cl::CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR
    );
    (is_known && info.shares_dma_bufs).then(|| Answer::list(&[cl::CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR]))
}

pub fn acquire(queue: Ref<Queue>, objects: Vec<Arc<MemoryObject>>, events: Events) -> Result {
    events.enqueue(&queue, cl::CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR, hand_over(&queue, objects)?)
}

pub fn release(queue: Ref<Queue>, objects: Vec<Arc<MemoryObject>>, events: Events) -> Result {
    events.enqueue(&queue, cl::CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR, hand_over(&queue, objects)?)
}

fn hand_over(queue: &Queue, objects: Vec<Arc<MemoryObject>>) -> Result<Action> {
    for object in &objects {
        ensure(object.attributes.properties.contains(&DMA_BUF), Error::InvalidMemObject)?;
        memory::check_context(queue, object)?;
    }
    Ok(Action::HandOver(objects.into_iter().map(Resource::Object).collect()))
}

pub fn export(context: Ref<Context>, object: Ref<MemoryObject>, descriptor: Out<RawFd>) -> Result {
    ensure(Arc::ptr_eq(&context, &object.context), Error::InvalidContext)?;
    ensure(descriptor.is_wanted(), Error::InvalidValue)?;
    descriptor.set(object.export()?.into_raw_fd());
    Ok(())
}
