//! A set of devices that share objects.

use std::sync::{Arc, Weak};

use crate::memory::SharedHeap;
use crate::sync::Lock;
use crate::{DefaultQueues, Destructors, Header, Processor, Queue};

/// Receives the text of errors that no call can return.
pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

/// A `cl_context`.
#[repr(C)]
pub struct Context {
    /// For the C interface.
    pub header: Header,
    /// Its devices. There is at least one.
    pub processors: Vec<Arc<Processor>>,
    /// Its properties, as the application gave them.
    pub properties: Vec<isize>,
    /// What to call when it ends.
    pub destructors: Destructors,
    /// Its shared virtual memory.
    pub heap: SharedHeap,
    /// Its devices' default queues.
    pub default_queues: DefaultQueues,
    /// The whole devices behind `processors`, each of which has memory of its own.
    pub(crate) domains: Vec<Arc<Processor>>,
    queues: Lock<Vec<Weak<Queue>>>,
    listener: Option<Listener>,
}

impl Context {
    /// Makes a context of one or more devices. Repeated ones count once.
    pub fn new(processors: &[Arc<Processor>], properties: Vec<isize>, listener: Option<Listener>) -> Arc<Self> {
        Arc::new(Self {
            header: Header::default(),
            processors: distinct(processors.iter()),
            properties,
            destructors: Destructors::default(),
            heap: SharedHeap::default(),
            default_queues: DefaultQueues::default(),
            domains: distinct(processors.iter().map(Processor::root)),
            queues: Lock::default(),
            listener,
        })
    }

    /// Whether a device is one of the context's, or a part of one.
    pub fn has(&self, processor: &Processor) -> bool {
        processor.position_in(&self.processors).is_some()
    }

    /// Whether some device takes allocations of this size.
    pub fn can_allocate(&self, size: usize) -> bool {
        self.processors.iter().any(|processor| size as u64 <= processor.info().max_allocation)
    }

    pub(crate) fn add_queue(&self, queue: &Arc<Queue>) {
        let mut queues = self.queues.lock();
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(Arc::downgrade(queue));
    }

    /// Its queues, with those that have been released and still have commands.
    pub(crate) fn queues(&self) -> Vec<Arc<Queue>> {
        self.queues.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Tells the application, and the log, what an error code cannot.
    pub(crate) fn report(self: &Arc<Self>, message: String) {
        crate::settings::log(format_args!("{message}"));
        let context = self.clone();
        crate::queue::call_back(move || _ = context.listener.as_ref().inspect(|listener| listener(&message)));
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.destructors.run();
    }
}

fn distinct<'a>(processors: impl Iterator<Item = &'a Arc<Processor>>) -> Vec<Arc<Processor>> {
    let mut list = Vec::new();
    for processor in processors {
        if !list.iter().any(|other| Arc::ptr_eq(other, processor)) {
            list.push(processor.clone());
        }
    }
    list
}
