//! Queues on the device.
//!
//! Their commands run on the host's queue that started the first kernel, so such a queue is no more than a name for
//! kernels to use and a size.

use std::sync::{Arc, Weak};

use opencl_sys as cl;

use super::Queue;
use crate::sync::Lock;
use crate::{Context, Error, Processor, Result, ensure};

/// The size in bytes of a device queue that is given none, and the least that a kernel gets.
pub const PREFERRED_QUEUE_SIZE: u32 = 1 << 20;

/// The size in bytes of the largest device queue, and the most that a kernel gets.
pub const MAX_QUEUE_SIZE: u32 = 64 << 20;

/// What a launch needs of a device queue.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeviceQueue {
    /// What kernels know it as. No other queue has the same number.
    pub handle: u64,
    /// Its size in bytes.
    pub size: u32,
}

/// The default device queue of each device of a context that has one.
#[derive(Default)]
pub struct DefaultQueues(Lock<Vec<(Arc<Processor>, Weak<Queue>)>>);

impl Queue {
    /// Makes a queue on a device. If the default one is asked for and exists, it is given instead.
    pub fn new_on_device(
        context: &Arc<Context>,
        processor: &Arc<Processor>,
        flags: u64,
        properties: Vec<u64>,
        size: u32,
    ) -> Result<Arc<Self>> {
        let is_default = flags & cl::CL_QUEUE_ON_DEVICE_DEFAULT != 0;
        if let Some(queue) = context.default_queues.of(processor).filter(|_| is_default) {
            return Ok(queue);
        }
        let queue = Self::with_size(context, processor, flags, properties, Some(size))?;
        if is_default {
            queue.make_default()?;
        }
        Ok(queue)
    }

    /// What kernels need of it, if it is on the device.
    pub fn on_device(&self) -> Option<DeviceQueue> {
        self.size.map(|size| DeviceQueue { handle: std::ptr::from_ref(self).addr() as u64, size })
    }

    /// Makes it its device's default queue, for as long as it lives.
    pub fn make_default(self: &Arc<Self>) -> Result {
        ensure(self.size.is_some(), Error::InvalidCommandQueue)?;
        let mut defaults = self.context.default_queues.0.lock();
        defaults.retain(|(processor, _)| !Arc::ptr_eq(processor, &self.processor));
        defaults.push((self.processor.clone(), Arc::downgrade(self)));
        Ok(())
    }

    /// Refuses a queue on the device, which takes no commands from the host.
    pub fn ensure_on_host(&self) -> Result {
        ensure(self.size.is_none(), Error::InvalidCommandQueue)
    }
}

impl DefaultQueues {
    /// That of one device.
    pub fn of(&self, processor: &Processor) -> Option<Arc<Queue>> {
        self.0.lock().iter().find(|(own, _)| std::ptr::eq(&**own, processor))?.1.upgrade()
    }
}
