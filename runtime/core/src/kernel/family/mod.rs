//! Device-side enqueue: a launch from the host, and all its descendants.
//!
//! A kernel leaves its commands in the [`Mailbox`]. When it has ended, the `schedule` orders them, and `heritage` makes
//! an ordinary launch of each. They run on the stream of the host's queue, before the first kernel's command ends.

mod heritage;
mod mailbox;
mod schedule;

use std::sync::Arc;

use cruller_program::enqueue::MARKER;
use heritage::Heritage;
pub(crate) use mailbox::Mailbox;
use schedule::{Schedule, Scope};

use super::KernelLaunch;
use crate::device::{Progress, Stream, now};
use crate::program::Built;
use crate::{Context, DeviceQueue, Error, MAX_QUEUE_SIZE, PREFERRED_QUEUE_SIZE, Processor, Result, ensure};

/// The most children that may be in a stream's batch.
const MAX_UNSETTLED: usize = 256;

/// What the launch of a kernel that enqueues needs besides.
pub(super) struct Family {
    context: Arc<Context>,
    built: Arc<Built>,
    default_queue: DeviceQueue,
    /// The most bytes of commands that may wait to run.
    capacity: u32,
    /// When the first kernel ended.
    first_ended: u64,
}

impl Family {
    /// `given` is the size of the queues among the arguments. All queues pool their room.
    pub fn new(context: &Arc<Context>, processor: &Processor, built: Arc<Built>, given: u64) -> Box<Self> {
        let default_queue = context.default_queues.of(processor).and_then(|it| it.on_device()).unwrap_or_default();
        let capacity = (given + u64::from(default_queue.size)).min(MAX_QUEUE_SIZE.into()) as u32;
        let capacity = capacity.max(PREFERRED_QUEUE_SIZE);
        Box::new(Self { context: context.clone(), built, default_queue, capacity, first_ended: 0 })
    }
}

impl KernelLaunch {
    /// Whether it is to be run by [`Self::run_family`].
    pub(crate) fn enqueues(&self) -> bool {
        self.variants.signature.enqueues
    }

    /// When the kernel itself ended, if its command went on with its descendants.
    pub(crate) fn ended_alone(&self) -> Option<u64> {
        self.family.as_ref().map(|family| family.first_ended)
    }

    /// Runs it and its descendants to their end, on a stream that is idle.
    pub(crate) fn run_family(
        &mut self,
        processor: &Arc<Processor>,
        stream: &mut dyn Stream,
        spare: &mut Option<Mailbox>,
    ) -> Result {
        let mut family = self.family.take().expect("the kernel enqueues");
        let heritage = Heritage::of(self, processor, &family.context, &family.built)?;
        let mailbox = Mailbox::open(spare.take(), processor, family.capacity, family.default_queue.handle)?;
        let (schedule, capacity) = (Schedule::new(mailbox), family.capacity);
        let mut run = Run { processor, stream, heritage, schedule, capacity, unsettled: Vec::new(), since: 0 };

        run.launch_and_listen(self, 0)?;
        family.first_ended = now();
        // Whatever happens, no child may still be running when its memory is let go.
        run.descendants().and(run.settle())?;
        let Run { schedule, .. } = run;
        if schedule.is_waiting() {
            family.context.report("an enqueued kernel waits for a user event that nothing is left to set".into());
        }
        ensure(!schedule.is_waiting() && !schedule.has_failed, Error::WaitListFailed)?;
        (*spare, self.family) = (Some(schedule.mailbox), Some(family));
        Ok(())
    }
}

struct Run<'a> {
    processor: &'a Arc<Processor>,
    stream: &'a mut dyn Stream,
    heritage: Heritage<'a>,
    schedule: Schedule,
    capacity: u32,
    /// The children in the stream's batch, and when the first was submitted.
    unsettled: Vec<KernelLaunch>,
    since: u64,
}

impl Run<'_> {
    fn descendants(&mut self) -> Result {
        while let Some((mut command, scope)) = self.schedule.next() {
            let runs = command.record.block != MARKER && !command.is_doomed;
            let launch = if runs { self.heritage.launch(&mut command)? } else { None };
            // The stream keeps launches in order, so only a command whose times may be asked for has to be watched.
            let is_watched = scope != 0;
            if is_watched {
                self.settle()?;
            }
            let started = now();
            match launch {
                Some(mut launch) if launch.enqueues() || launch.prints() => {
                    self.launch_and_listen(&mut launch, scope)?
                }
                Some(launch) => self.launch(launch)?,
                None => {}
            }
            if is_watched || self.unsettled.len() == MAX_UNSETTLED {
                self.settle()?;
            }
            self.schedule.end(&command, scope, started..now())?;
            for (address, times) in self.schedule.captures.drain(..) {
                self.heritage.write(address, bytemuck::bytes_of(&times))?;
            }
        }
        Ok(())
    }

    fn launch(&mut self, mut launch: KernelLaunch) -> Result {
        if self.unsettled.is_empty() {
            self.since = now();
        }
        match launch.submit(self.processor, self.stream, None, false)? {
            Progress::Done => launch.record(now() - self.since),
            Progress::Pending => self.unsettled.push(launch),
        }
        Ok(())
    }

    /// Runs a kernel to its end, and takes its commands and its text.
    fn launch_and_listen(&mut self, launch: &mut KernelLaunch, scope: Scope) -> Result {
        self.settle()?;
        let mailbox = &mut self.schedule.mailbox;
        mailbox.prepare(self.capacity.saturating_sub(self.schedule.backlog as u32))?;
        let started = now();
        if launch.submit(self.processor, self.stream, Some(mailbox.print.memory()), false)? == Progress::Pending {
            self.stream.flush()?.wait()?;
        }
        launch.record(now() - started);
        if launch.prints() {
            mailbox.print.print(self.processor, launch.print_table())?;
        }
        self.schedule.collect(scope, &heritage::images(launch))
    }

    fn settle(&mut self) -> Result {
        if !self.unsettled.is_empty() {
            let launches = std::mem::take(&mut self.unsettled);
            self.stream.flush()?.wait()?;
            let share = (now() - self.since) / launches.len() as u64;
            launches.iter().for_each(|launch| launch.record(share));
        }
        Ok(())
    }
}
