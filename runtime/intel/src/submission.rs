//! Batches that the kernel has accepted, and what became of them.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use cruller_intel_hardware::i915;
use cruller_runtime::sync::Lock;
use cruller_runtime::{Error, Result};

use crate::batch::Buffers;
use crate::gpu::Gpu;
use crate::object::Object;
use crate::pipeline::{FINISHED, Pipeline};
use crate::slices::Costs;

/// A hardware context. Each stream has its own, so that a hang costs only the stream that caused it.
pub struct Context {
    gpu: Arc<Gpu>,
    id: u32,
    /// A reset has hit it, and it takes no more batches.
    lost: AtomicBool,
    /// The buffers of finished batches.
    spare: Lock<Vec<Buffers>>,
}

impl Context {
    pub fn new(gpu: &Arc<Gpu>) -> io::Result<Arc<Self>> {
        let id = gpu.node.request(i915::ContextCreate::default())?.ctx_id;
        // After a reset, the batches that follow must not run on what the lost one left. Kernels before 5.1 lack this
        // switch; there they run, and fail by the reset statistics all the same.
        let _ = gpu.node.request(i915::ContextSetParam {
            ctx_id: id,
            param: i915::context_param::RECOVERABLE,
            ..Default::default()
        });
        Ok(Arc::new(Self { gpu: gpu.clone(), id, lost: AtomicBool::new(false), spare: Lock::default() }))
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    /// Buffers for a new batch.
    pub fn buffers(&self) -> io::Result<Buffers> {
        self.spare.lock().pop().map_or_else(|| Buffers::new(&self.gpu), Ok)
    }

    /// Whether no reset has caught one of its batches, running or waiting.
    fn is_untouched(&self) -> bool {
        let statistics = self.gpu.node.request(i915::ResetStats { ctx_id: self.id, ..Default::default() });
        statistics.is_ok_and(|statistics| statistics.batch_active == 0 && statistics.batch_pending == 0)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Destroying a context of our own cannot fail.
        let _ = self.gpu.node.request(i915::ContextDestroy { ctx_id: self.id, pad: 0 });
    }
}

/// What the timestamps of a slice will tell about its kernel.
pub struct Measurement {
    pub costs: Arc<Costs>,
    pub shape: u64,
    pub waves: u64,
    pub slots: [usize; 2],
}

/// What a batch holds until it has finished.
struct Running {
    buffers: Buffers,
    _objects: Vec<Arc<Object>>,
    measurements: Vec<Measurement>,
    /// The last slot, which tells whether the batch reached its end.
    finished: usize,
}

/// A batch that has been handed to the kernel.
pub struct Submission {
    context: Arc<Context>,
    running: Lock<Option<Running>>,
    /// The contents of its slots.
    outcome: OnceLock<Result<Vec<u64>>>,
}

impl Submission {
    /// Starts a batch. If the kernel refuses it, that is its outcome.
    pub fn start(context: Arc<Context>, pipeline: Pipeline, measurements: Vec<Measurement>) -> Arc<Self> {
        let (batch, finished) = pipeline.finish();
        let (running, outcome) = match batch.execute(context.id) {
            Ok((buffers, objects)) => {
                (Some(Running { buffers, _objects: objects, measurements, finished }), OnceLock::new())
            }
            Err(error) => {
                context.lost.fetch_or(error.raw_os_error() == Some(libc::EIO), Ordering::Relaxed);
                let is_full = matches!(error.raw_os_error(), Some(libc::ENOMEM | libc::ENOSPC));
                (None, Err(if is_full { Error::MemObjectAllocationFailure } else { Error::OutOfResources }).into())
            }
        };
        Arc::new(Self { context, running: Lock::new(running), outcome })
    }

    /// Its outcome, if somebody has waited for it or the kernel has refused it.
    pub fn known_outcome(&self) -> Option<Result> {
        self.outcome.get().map(|outcome| outcome.as_ref().map(drop).map_err(|&error| error))
    }

    /// Sleeps until the batch has ended, and gives the contents of its slots.
    pub fn wait(&self) -> Result<&[u64]> {
        let finish = || self.running.lock().take().map_or(Err(Error::OutOfResources), |running| self.finish(running));
        self.outcome.get_or_init(finish).as_deref().map_err(|&error| error)
    }

    fn finish(&self, Running { buffers, _objects, measurements, finished }: Running) -> Result<Vec<u64>> {
        let gpu = &self.context.gpu;
        let waited = gpu.node.request(i915::GemWait { bo_handle: buffers.commands.handle, flags: 0, timeout_ns: -1 });
        let slots = buffers.read_slots(finished + 1);
        // A batch that a reset interrupts may be run again from its start, so reaching the end is not enough.
        if waited.is_err() || slots[finished] != FINISHED || !self.context.is_untouched() {
            self.context.lost.store(true, Ordering::Relaxed);
            return Err(Error::OutOfResources);
        }
        for Measurement { costs, shape, waves, slots: [start, end] } in measurements {
            costs.record(shape, gpu.elapsed(slots[start]..slots[end]) / waves);
        }
        self.context.spare.lock().push(buffers);
        Ok(slots)
    }
}

/// A slot of one of a fence's batches.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub batch: usize,
    pub slot: usize,
}

/// The batches between two flushes of a stream, and the stamps around each timed launch in them.
pub struct Fence {
    pub gpu: Arc<Gpu>,
    pub batches: Vec<Arc<Submission>>,
    pub timed: Vec<Range<Stamp>>,
}

impl cruller_runtime::device::Fence for Fence {
    fn wait(self: Box<Self>) -> Result<Vec<Range<u64>>> {
        // All are waited for, even after a failure, since the caller may then free their memory.
        let outcomes: Vec<_> = self.batches.iter().map(|batch| batch.wait()).collect();
        let slots = outcomes.into_iter().collect::<Result<Vec<_>>>()?;
        let Some(clock) = self.timed.first().and_then(|_| self.gpu.clock()) else { return Ok(Vec::new()) };
        let time = |stamp: Stamp| clock(slots[stamp.batch][stamp.slot]);
        Ok(self.timed.iter().map(|stamps| time(stamps.start)..time(stamps.end)).collect())
    }
}
