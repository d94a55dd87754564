//! Runs work-groups one after another on one of the host's threads.

use cruller_program::Generation;

use crate::eu::{Mode, Program, Status, Thread};
use crate::launch::{DWORDS, Launch};
use crate::shared::SharedFunctions;
use crate::timing::Load;
use crate::{Cause, Fault};

/// What runs groups. Its parts are reused from one to the next.
pub struct Worker<'a> {
    launch: &'a Launch<'a>,
    /// The slot of its first thread. Workers take the highest slots, which shows up memory that is sized for too few.
    first_slot: u32,
    program: Program<'a>,
    threads: Vec<Thread>,
    shared: SharedFunctions<'a>,
}

impl<'a> Worker<'a> {
    pub fn new(launch: &'a Launch<'a>, index: u32) -> Self {
        Self {
            launch,
            first_slot: launch.dispatcher.max_threads - (index + 1) * launch.threads(),
            program: Program::new(launch),
            threads: (0..launch.threads()).map(|_| Thread::default()).collect(),
            shared: SharedFunctions::new(launch),
        }
    }

    /// The work of all the groups that it ran.
    pub fn into_load(self) -> Load {
        self.shared.load
    }

    /// Gives the threads turns until all have ended.
    pub fn run_group(&mut self, group: [u32; 3]) -> Result<(), Fault> {
        self.shared.begin_group();
        for index in 0..self.threads.len() {
            self.dispatch(group, index);
        }
        while let Some(first) = self.threads.iter().position(|thread| thread.status != Status::Ended) {
            let before = self.shared.load.instructions;
            for index in first..self.threads.len() {
                let label = self.launch.trace.then(|| format!("{group:?} {index}"));
                let turn = self.threads[index].run(&mut self.program, &mut self.shared, label.as_deref());
                turn.map_err(|cause| self.fault(group, index, cause))?;
            }
            if self.shared.load.instructions == before {
                return Err(self.fault(group, first, self.shared.barrier.deadlock()));
            }
        }
        let cycles = self.threads.iter().map(|thread| thread.scoreboard.clock()).max().unwrap_or(0);
        self.shared.load.end_group(cycles);
        Ok(())
    }

    /// Starts a thread as the thread spawner does.
    fn dispatch(&mut self, [x, y, z]: [u32; 3], index: usize) {
        let launch = self.launch;
        let slot = self.first_slot + index as u32;
        let scratch = launch.dispatcher.scratch + u64::from(slot * launch.scratch_bytes());
        let local_memory = if launch.generation() == Generation::Gen75 { SharedFunctions::LOCAL_PAGE } else { 0 };
        let r0: [u32; DWORDS] = [
            local_memory << 24,
            x,
            SharedFunctions::BARRIER_ID << 24,
            launch.descriptor.samplers | launch.dispatcher.scratch_code,
            launch.descriptor.binding_table,
            scratch as u32 | slot,
            y,
            z,
        ];
        let [first, second] = launch.thread_payload(index);
        let mode = Mode::at_dispatch(&launch.descriptor);
        self.threads[index].start(
            [&r0, first, second],
            launch.dispatch_mask(index as u32),
            mode,
            position(launch, slot),
        );
    }

    fn fault(&self, group: [u32; 3], thread: usize, cause: Cause) -> Fault {
        let offset = self.threads[thread].offset();
        Fault::Kernel {
            kernel: self.launch.kernel(),
            offset,
            instruction: self.program.text(offset),
            group,
            thread,
            cause,
        }
    }
}

/// Where a slot is on the chip, as `sr0.0` says it: the subslice, the EU and the thread.
fn position(launch: &Launch, slot: u32) -> u32 {
    let (per_subslice, per_eu) = (launch.model.threads_per_subslice(), launch.model.threads_per_eu);
    (slot / per_subslice) << 12 | (slot % per_subslice / per_eu) << 8 | (slot % per_eu)
}
