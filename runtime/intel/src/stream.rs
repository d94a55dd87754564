//! A queue's operations in order: launches gather in batches, and all else waits for them and runs on the host.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use cruller_runtime::device::{self, Launch, Operation, Progress, Source, Start};
use cruller_runtime::{Error, Result};

use crate::batch::Batch;
use crate::dispatch::{Dispatch, ThreadMemory};
use crate::gpu::Gpu;
use crate::kernel::Kernel;
use crate::memory::{self, GenMemory};
use crate::pipeline::Pipeline;
use crate::slices::{BATCH_TIME, Remaining};
use crate::submission::{Context, Fence, Measurement, Stamp, Submission};

/// How many batches may run ahead of the application. Each holds half a megabyte.
const MAX_IN_FLIGHT: usize = 16;

/// The batch that launches are added to.
struct Open {
    context: Arc<Context>,
    pipeline: Pipeline,
    measurements: Vec<Measurement>,
    /// The nanoseconds that it is expected to run.
    time: u64,
}

pub struct Stream {
    gpu: Arc<Gpu>,
    context: Option<Arc<Context>>,
    thread_memory: ThreadMemory,
    open: Option<Open>,
    /// The batches that may still run, oldest first.
    in_flight: VecDeque<Arc<Submission>>,
    /// How a batch failed, if one did since the host last looked at memory or began anew.
    failure: Option<Error>,
    /// What the next fence covers.
    unfenced: Vec<Arc<Submission>>,
    timed: Vec<Range<Stamp>>,
}

impl device::Stream for Stream {
    fn submit(&mut self, operation: &Operation) -> Result<Progress> {
        match operation {
            Operation::Launch(launch) => return self.launch(launch),
            Operation::Transfer(transfer) => {
                let reads_device =
                    matches!(transfer.from, Source::Place(place) if matches!(place.start, Start::Device(..)));
                self.drain().or_else(|error| if reads_device { Err(error) } else { Ok(()) })?;
                memory::transfer(transfer);
            }
            Operation::Map(memory, bytes) => {
                self.drain()?;
                GenMemory::of(*memory).synchronise(bytes.clone());
            }
            Operation::Unmap(memory, bytes) => GenMemory::of(*memory).synchronise(bytes.clone()),
        }
        Ok(Progress::Done)
    }

    fn flush(&mut self) -> Result<Box<dyn device::Fence>> {
        self.close();
        let (batches, timed) = (std::mem::take(&mut self.unfenced), std::mem::take(&mut self.timed));
        Ok(Box::new(Fence { gpu: self.gpu.clone(), batches, timed }))
    }
}

impl Stream {
    pub fn new(gpu: &Arc<Gpu>) -> Self {
        Self {
            gpu: gpu.clone(),
            context: None,
            thread_memory: ThreadMemory::default(),
            open: None,
            in_flight: VecDeque::new(),
            failure: None,
            unfenced: Vec::new(),
            timed: Vec::new(),
        }
    }

    fn launch(&mut self, launch: &Launch) -> Result<Progress> {
        self.forget_reported();
        let is_first = self.open.is_none() && self.unfenced.is_empty();
        let added = self.add_slices(launch);
        if added.is_err() {
            // Some slices may have started. They must end before their memory is freed, and no later fence is to blame.
            self.close();
            self.wait_until(0);
            if is_first {
                self.unfenced.clear();
            }
        }
        added.map(|()| Progress::Pending)
    }

    fn add_slices(&mut self, launch: &Launch) -> Result {
        let mut remaining = Remaining::new(&launch.range);
        let mut stamps: Option<Range<Stamp>> = None;
        let mut successor = None;
        while remaining.peek().is_some() {
            if stamps.is_some() && self.open.is_none() {
                // The batch before the running one tells how large the next may be.
                self.wait_until(1);
                self.failure.map_or(Ok(()), Err)?;
                successor = successor.or_else(|| launch.successor?());
            }
            let kernel = Kernel::of(successor.as_deref().unwrap_or(launch.executable));
            let slice = self.add_slice(kernel, launch, &mut remaining)?;
            stamps = Some(stamps.map_or(slice.start, |stamps| stamps.start)..slice.end);
        }
        self.timed.extend(stamps.filter(|_| launch.timed));
        Ok(())
    }

    /// Adds as many of the remaining groups to a batch as it has time for.
    fn add_slice(&mut self, kernel: &Kernel, launch: &Launch, remaining: &mut Remaining) -> Result<Range<Stamp>> {
        let dispatch = Dispatch::new(&self.gpu, kernel, launch, &mut self.thread_memory)?;
        let shape = kernel.shape(launch.arguments);
        let wave_time = kernel.costs.estimate(shape);
        let next = remaining.peek().expect("the launch has groups left");
        let groups_in_wave = u64::from(self.gpu.threads() / kernel.interface.threads(&next.range)).max(1);
        let slice = remaining.take(BATCH_TIME / wave_time * groups_in_wave).expect("the launch has groups left");
        let waves = slice.size().div_ceil(groups_in_wave);

        let has_room = |open: &Open| open.time + waves * wave_time <= BATCH_TIME && dispatch.fits(&open.pipeline.batch);
        if !self.open.as_ref().is_some_and(has_room) {
            self.close();
        }
        let mut open = self.open.take().map_or_else(|| self.begin(), Ok)?;
        let walk = dispatch.prepare(&mut open.pipeline.batch, &slice);
        let slots = open.pipeline.walk(&walk);
        open.measurements.push(Measurement { costs: kernel.costs.clone(), shape, waves, slots });
        open.time += waves * wave_time;
        self.open = Some(open);

        let [start, end] = slots.map(|slot| Stamp { batch: self.unfenced.len(), slot });
        if slice.size() < next.size() {
            self.close();
        }
        Ok(start..end)
    }

    fn begin(&mut self) -> Result<Open> {
        self.wait_until(MAX_IN_FLIGHT - 1);
        let context = match self.context.take().filter(|context| !context.is_lost()) {
            Some(context) => context,
            None => {
                // The kernel keeps only the batches of one context in order.
                self.wait_until(0);
                Context::new(&self.gpu).map_err(|_| Error::OutOfResources)?
            }
        };
        self.context = Some(context.clone());
        let batch = Batch::new(&self.gpu, context.buffers().map_err(|_| Error::OutOfResources)?);
        Ok(Open { context, pipeline: Pipeline::new(batch), measurements: Vec::new(), time: 0 })
    }

    /// Hands the open batch to the kernel.
    fn close(&mut self) {
        let Some(Open { context, pipeline, measurements, .. }) = self.open.take() else { return };
        let submission = Submission::start(context, pipeline, measurements);
        self.in_flight.push_back(submission.clone());
        self.unfenced.push(submission);
    }

    /// Waits until at most `count` batches may still run.
    fn wait_until(&mut self, count: usize) {
        for submission in self.in_flight.drain(..self.in_flight.len().saturating_sub(count)) {
            self.failure = self.failure.or(submission.wait().err());
        }
    }

    /// Waits for all launches. Fails if one did, so that nobody takes what it left in memory for its result.
    fn drain(&mut self) -> Result {
        self.close();
        self.wait_until(0);
        self.failure.take().map_or(Ok(()), Err)
    }

    /// A launch after a fence has ended starts anew: the application has had the chance to learn of any failure.
    fn forget_reported(&mut self) {
        if self.unfenced.is_empty() && self.in_flight.iter().all(|submission| submission.known_outcome().is_some()) {
            self.in_flight.clear();
            self.failure = None;
        }
    }
}
