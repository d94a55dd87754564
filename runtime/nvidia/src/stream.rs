//! A queue's stream, and the times of its launches.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use cruller_runtime::Result;
use cruller_runtime::device::{Fence, Launch, Operation, Progress, Stream, now};

use crate::cuda::{self, Context, Current, Event};
use crate::entries::Entries;
use crate::kernel::Kernel;
use crate::memory::{GpuMemory, HOST};
use crate::staging::Staging;
use crate::transfer;
use crate::wait::Mark;

pub struct GpuStream {
    staging: Arc<Staging>,
    batch: Batch,
    /// The open batch has pending operations.
    is_busy: bool,
}

/// CUDA starts each operation as it comes, so a batch is only what there is to tell at its end.
struct Batch {
    stream: Arc<cuda::Stream>,
    timings: Vec<Timing>,
    /// Its end, while it is a single launch. Such a batch is all latency, which a mark made at the wait would add to.
    end: Option<Mark>,
}

struct Timing {
    start: Event,
    end: Event,
    /// The application wants to know.
    is_profiled: bool,
    /// The launch is a trial of this entry.
    trial: Option<(Arc<Entries>, usize)>,
}

impl GpuStream {
    pub fn new(context: Context, staging: Arc<Staging>) -> Result<Self> {
        Ok(Self {
            staging,
            batch: Batch { stream: Arc::new(context.enter()?.stream()?), timings: Vec::new(), end: None },
            is_busy: false,
        })
    }

    fn launch(&mut self, launch: &Launch, current: &Current) -> Result {
        let kernel: &Kernel = (launch.executable as &dyn Any).downcast_ref().expect("the kernel is this driver's");
        let (stream, pick) = (&self.batch.stream, kernel.entries.pick());
        let choice = pick.choice;
        let start = (launch.timed || choice.is_trial).then(|| current.event_after(stream)).transpose()?;
        kernel.launch(launch, &pick, stream, current)?;
        if let Some(start) = start {
            let trial = choice.is_trial.then(|| (kernel.entries.clone(), choice.entry));
            self.batch.timings.push(Timing {
                start,
                end: current.event_after(stream)?,
                is_profiled: launch.timed,
                trial,
            });
        } else if !self.is_busy {
            self.batch.end = Some(stream.mark(current)?);
        }
        Ok(())
    }
}

impl Stream for GpuStream {
    fn submit(&mut self, operation: &Operation) -> Result<Progress> {
        let current = self.batch.stream.enter()?;
        let (stream, device, pending) = (&self.batch.stream, current.context().device, |()| Progress::Pending);
        self.batch.end = None;
        let outcome = match operation {
            Operation::Launch(launch) => self.launch(launch, &current).map(pending),
            Operation::Transfer(transfer) => transfer::start(transfer, stream, self.is_busy, &self.staging, &current),
            Operation::Map(memory, bytes) => GpuMemory::of(*memory).prefetch(bytes, HOST, stream).map(pending),
            Operation::Unmap(memory, bytes) => GpuMemory::of(*memory).prefetch(bytes, device, stream).map(pending),
        };
        if outcome.is_err() {
            // A part of the operation may have started, and its memory is about to be let go.
            let _ = self.batch.stream.wait(&current);
        }
        self.is_busy = outcome == Ok(Progress::Pending);
        outcome
    }

    fn flush(&mut self) -> Result<Box<dyn Fence>> {
        self.is_busy = false;
        let Batch { stream, timings, end } = &mut self.batch;
        Ok(Box::new(Batch { stream: stream.clone(), timings: std::mem::take(timings), end: end.take() }))
    }
}

impl Fence for Batch {
    fn wait(self: Box<Self>) -> Result<Vec<Range<u64>>> {
        let current = self.stream.enter()?;
        // The moment at which the wait ends is known on both clocks.
        let is_profiled = self.timings.iter().any(|timing| timing.is_profiled);
        let last = is_profiled.then(|| current.event_after(&self.stream)).transpose()?;
        self.end.map_or_else(|| self.stream.wait(&current), |end| self.stream.wait_for(end, &current))?;
        let (ended, mut intervals) = (if is_profiled { now() } else { 0 }, Vec::new());
        for timing in &self.timings {
            let duration = timing.start.until(&timing.end)?;
            timing.trial.as_ref().inspect(|(entries, entry)| entries.record(*entry, duration));
            if let Some(last) = last.as_ref().filter(|_| timing.is_profiled) {
                let end = ended.saturating_sub(timing.end.until(last)?);
                intervals.push(end.saturating_sub(duration)..end);
            }
        }
        Ok(intervals)
    }
}
