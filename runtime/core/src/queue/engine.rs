//! Turning commands into a stream's operations, and ending them.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use opencl_sys as cl;

use super::{Action, Command, HostFunction, Queue};
use crate::device::{Operation, Progress, Source, Stream, Transfer, now};
use crate::kernel::Mailbox;
use crate::printf::PrintBuffer;
use crate::profile::{self, SPANS};
use crate::{Area, Error, KernelLaunch, Processor, Resource, Result};

/// The most commands in a batch. Their events all end with the last.
const MAX_BATCH: usize = 256;

/// A queue's stream, and the commands that it is working on.
pub(super) struct Engine {
    processor: Arc<Processor>,
    stream: Box<dyn Stream>,
    batch: Vec<Running>,
    print_buffer: Option<PrintBuffer>,
    mailbox: Option<Mailbox>,
}

struct Running {
    command: Command,
    /// When it was submitted, if anything needs to know.
    submitted: u64,
    /// It is a launch whose times the next fence may give.
    timed: bool,
}

impl Engine {
    pub fn new(processor: &Arc<Processor>) -> Result<Self> {
        Ok(Self {
            processor: processor.clone(),
            stream: processor.driver.stream()?,
            batch: Vec::new(),
            print_buffer: None,
            mailbox: None,
        })
    }

    /// Whether commands wait for [`Self::settle`].
    pub fn is_busy(&self) -> bool {
        !self.batch.is_empty()
    }

    /// Whether a batch is open and has room. The commands of a batch end together, so a profile wants none.
    pub fn wants_more(&self) -> bool {
        (1..MAX_BATCH).contains(&self.batch.len()) && !SPANS.is_kept()
    }

    /// Runs a command, or adds it to the batch.
    pub fn start(&mut self, queue: &Queue, mut command: Command) {
        if command.after.iter().any(|event| event.has_failed()) {
            self.settle(queue);
            return end(command, Err(Error::WaitListFailed));
        }
        let is_launch = matches!(command.action, Action::Launch(_));
        let needs_idle_stream = match &command.action {
            Action::Launch(launch) => launch.prints() || launch.enqueues(),
            Action::Map(resource, mapping) | Action::Unmap(resource, mapping) => {
                mapping.is_foreign(resource, &self.processor)
            }
            action => matches!(action, Action::Call(..)),
        };
        if needs_idle_stream {
            self.settle(queue);
        }
        let profiled = queue.is_profiling() && command.event.is_some() || SPANS.is_kept();
        let clock = || if is_launch || profiled { now() } else { 0 };
        let submitted = clock();
        command.event.as_ref().inspect(|event| _ = event.advance(cl::CL_RUNNING, |times| times.submitted = submitted));

        let outcome = catch_unwind(AssertUnwindSafe(|| self.perform(&mut command.action, profiled)));
        match outcome.unwrap_or(Err(Error::OutOfResources)) {
            Ok(Progress::Pending) => self.batch.push(Running { command, submitted, timed: is_launch && profiled }),
            Ok(Progress::Done) if self.is_busy() => {
                self.batch.push(Running { command, submitted, timed: false });
                self.settle(queue);
            }
            Ok(Progress::Done) => {
                let ended = clock();
                if let Action::Launch(launch) = &command.action
                    && !launch.enqueues()
                {
                    launch.record(ended - submitted);
                }
                end(command, Ok(submitted..ended));
            }
            Err(error) => {
                self.settle(queue);
                queue.report_fault(error);
                end(command, Err(error));
            }
        }
    }

    /// Waits for the batch, and ends its commands.
    pub fn settle(&mut self, queue: &Queue) {
        if !self.is_busy() {
            return;
        }
        let started = now();
        let outcome =
            catch_unwind(AssertUnwindSafe(|| self.stream.flush()?.wait())).unwrap_or(Err(Error::OutOfResources));
        let ended = now();
        let mut intervals = outcome.map(Vec::into_iter);
        if let Err(error) = intervals {
            queue.report_fault(error);
        }
        let share = (ended - started) / self.batch.len() as u64;
        for Running { command, submitted, timed } in self.batch.drain(..) {
            let measured = intervals.as_mut().map(|intervals| timed.then(|| intervals.next()).flatten());
            if let (Action::Launch(launch), Ok(measured)) = (&command.action, &measured) {
                launch.record(measured.as_ref().map_or(share, |interval| interval.end.saturating_sub(interval.start)));
            }
            end(command, measured.map(|measured| measured.unwrap_or(submitted..ended)).map_err(|error| *error));
        }
    }

    fn perform(&mut self, action: &mut Action, timed: bool) -> Result<Progress> {
        let idle = if self.is_busy() { Progress::Pending } else { Progress::Done };
        match action {
            Action::Nothing | Action::Marker | Action::Barrier => Ok(idle),
            Action::Launch(launch) if launch.enqueues() => {
                launch.run_family(&self.processor, &mut *self.stream, &mut self.mailbox).map(|()| Progress::Done)
            }
            Action::Launch(launch) if launch.prints() => self.launch_and_print(launch),
            Action::Launch(launch) => launch.submit(&self.processor, &mut *self.stream, None, timed),
            Action::Copy { from, to } => self.transfer(Source::Place(from.place(&self.processor, false)?), to),
            Action::Fill { pattern, to } => self.transfer(Source::Pattern(pattern), to),
            Action::Map(resource, mapping) => mapping.open(resource, &self.processor, &mut *self.stream),
            Action::Unmap(resource, mapping) => mapping.close(resource, &self.processor, &mut *self.stream),
            Action::Migrate(resources) => {
                for resource in resources {
                    resource.storage().acquire(&self.processor, resource.bytes(), false)?;
                }
                Ok(idle)
            }
            Action::HandOver(resources) => {
                resources.iter().try_for_each(|resource| resource.storage().hand_over().map(drop)).map(|()| idle)
            }
            Action::Call(resources, function) => self.call(resources, std::mem::replace(function, Box::new(|_| {}))),
        }
    }

    fn transfer(&mut self, from: Source, to: &Area) -> Result<Progress> {
        let transfer = Transfer { from, to: to.place(&self.processor, true)?, extent: to.extent() };
        self.stream.submit(&Operation::Transfer(&transfer))
    }

    fn launch_and_print(&mut self, launch: &mut KernelLaunch) -> Result<Progress> {
        let buffer = self.print_buffer.take().map_or_else(|| PrintBuffer::new(&self.processor), Ok)?;
        if launch.submit(&self.processor, &mut *self.stream, Some(buffer.memory()), false)? == Progress::Pending {
            self.stream.flush()?.wait()?;
        }
        buffer.print(&self.processor, launch.print_table())?;
        self.print_buffer = Some(buffer);
        Ok(Progress::Done)
    }

    fn call(&self, resources: &[Resource], function: HostFunction) -> Result<Progress> {
        let reach = |resource: &Resource| {
            let memory = resource.storage().acquire(&self.processor, resource.bytes(), true)?;
            Ok(memory.host().ok_or(Error::InvalidOperation)?.at(resource.bytes().start))
        };
        function(&resources.iter().map(reach).collect::<Result<Vec<_>>>()?);
        Ok(Progress::Done)
    }
}

/// Lets go of a command's memory first: whoever sees it end may expect the destructors to have run.
fn end(mut command: Command, outcome: Result<Range<u64>>) {
    if let Ok(interval) = &outcome {
        profile::note_command(&command.queue, &command.action, interval);
    }
    let event = command.event.take();
    let ended_alone = if let Action::Launch(launch) = &command.action { launch.ended_alone() } else { None };
    drop(command);
    let Some(event) = event else { return };
    match outcome {
        Ok(interval) => event.advance(cl::CL_COMPLETE, |times| {
            times.started = interval.start.max(times.submitted);
            times.completed = interval.end.max(times.started);
            times.ended = ended_alone.unwrap_or(times.completed);
        }),
        Err(error) => event.advance(error as i32, |_| {}),
    };
}
