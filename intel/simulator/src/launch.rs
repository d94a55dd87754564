//! One walker: what its threads start with, and how its groups are spread over the host's cores.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cruller_intel_hardware::Model;
use cruller_intel_hardware::command::{GpgpuWalker, MediaVfeState};
use cruller_intel_hardware::state::{self, InterfaceDescriptor};
use cruller_intel_isa::REGISTER_COUNT;
use cruller_program::Generation;

use crate::fault::require;
use crate::group::Worker;
use crate::timing::{Load, Occupancy};
use crate::{Cause, Fault, Memory, Statistics};

/// The dwords in a register.
pub const DWORDS: usize = cruller_intel_isa::REGISTER_BYTES / 4;

/// The addresses of the heaps.
#[derive(Clone, Copy, Default)]
pub struct Bases {
    pub general: u64,
    pub surface: u64,
    pub dynamic: u64,
    pub indirect: u64,
    pub instruction: u64,
}

/// The data that all threads share, followed by that of each.
pub enum Payload {
    Curbe(Vec<u32>),
    Indirect(Vec<u32>),
}

/// A walker with all the state that it runs under.
pub struct Launch<'a> {
    pub model: &'static Model,
    pub memory: &'a Memory<'a>,
    pub bases: Bases,
    pub dispatcher: MediaVfeState,
    pub descriptor: InterfaceDescriptor,
    pub walker: GpgpuWalker,
    pub payload: Payload,
    /// L3 has ways set aside for local memory.
    pub has_local_memory: bool,
    pub trace: bool,
}

impl Launch<'_> {
    pub fn generation(&self) -> Generation {
        self.model.chip.generation()
    }

    /// The address of the kernel's first instruction.
    pub fn kernel(&self) -> u64 {
        self.bases.instruction + self.descriptor.kernel
    }

    /// The number of threads in a group.
    pub fn threads(&self) -> u32 {
        self.walker.thread_width * self.walker.thread_height * self.walker.thread_depth
    }

    pub fn local_bytes(&self) -> u32 {
        state::local_memory_bytes(self.generation(), self.descriptor.local_memory_code).expect("checked")
    }

    pub fn scratch_bytes(&self) -> u32 {
        state::scratch_bytes(self.generation(), self.dispatcher.scratch_code).expect("checked")
    }

    /// Checks what the manuals demand of the state as a whole.
    pub fn check(&self) -> Result<(), Cause> {
        let (descriptor, threads) = (&self.descriptor, self.threads());
        if descriptor.single_program_flow || descriptor.alternate_floats {
            return Err(Cause::NotSimulated("single program flow or the alternate floating-point mode".into()));
        }
        let (local, scratch) = (descriptor.local_memory_code, self.dispatcher.scratch_code);
        require!(state::local_memory_bytes(self.generation(), local).is_some(), "{local} is no size of local memory");
        require!(state::scratch_bytes(self.generation(), scratch).is_some(), "{scratch} is no size of scratch space");
        if descriptor.barrier {
            let counted = descriptor.threads;
            require!(counted == threads, "the barrier counts {counted} threads, but a group has {threads}");
        }
        let room = self.model.threads_per_subslice().min(self.dispatcher.max_threads);
        require!(threads <= room, "a group has {threads} threads, but only {room} can run together");

        let (shared, own) = (descriptor.cross_thread_registers, descriptor.per_thread_registers);
        require!(((shared + own) as usize) < REGISTER_COUNT, "a payload of {} registers does not fit", shared + own);
        let (Payload::Curbe(data) | Payload::Indirect(data)) = &self.payload;
        let (needed, loaded) = (shared + own * threads, data.len() / DWORDS);
        require!(needed as usize <= loaded, "a group reads {needed} registers of payload, but {loaded} are loaded");
        Ok(())
    }

    /// What a thread finds after r0, in two parts.
    pub fn thread_payload(&self, thread: usize) -> [&[u32]; 2] {
        let (Payload::Curbe(data) | Payload::Indirect(data)) = &self.payload;
        let (shared, rest) = data.split_at(self.descriptor.cross_thread_registers as usize * DWORDS);
        let length = self.descriptor.per_thread_registers as usize * DWORDS;
        let own = &rest[thread * length..][..length];
        if matches!(self.payload, Payload::Curbe(_)) { [shared, own] } else { [own, shared] }
    }

    /// The lanes that a thread starts with.
    pub fn dispatch_mask(&self, thread: u32) -> u32 {
        let GpgpuWalker { thread_width: width, thread_height: height, .. } = self.walker;
        let right = if thread % width == width - 1 { self.walker.right_mask } else { u32::MAX };
        let bottom = if thread / width % height == height - 1 { self.walker.bottom_mask } else { u32::MAX };
        right & bottom & u32::MAX >> (32 - self.walker.simd.lanes())
    }

    /// The groups, numbered with x counting fastest.
    fn groups(&self) -> std::ops::Range<u64> {
        let GpgpuWalker { start_x, start_y, start_z, end_x, end_y, end_z, .. } = self.walker;
        let number = |x: u32, y: u32, z: u32| {
            (u64::from(z) * u64::from(end_y) + u64::from(y)).saturating_mul(end_x.into()).saturating_add(x.into())
        };
        number(start_x, start_y, start_z)..number(0, 0, end_z)
    }

    fn group_id(&self, number: u64) -> [u32; 3] {
        let (width, height) = (u64::from(self.walker.end_x), u64::from(self.walker.end_y));
        [number % width, number / width % height, number / width / height].map(|id| id as u32)
    }

    /// Runs all groups. Of several faults it gives that of the first group, so that the message is always the same.
    pub fn run(&self, workers: NonZeroUsize) -> Result<Statistics, Fault> {
        let groups = self.groups();
        let count = groups.end.saturating_sub(groups.start);
        // Each worker's threads need slots of their own, for scratch space.
        let most = if self.trace { 1 } else { self.dispatcher.max_threads / self.threads() };
        let workers = count.min(workers.get() as u64).min(most.into()) as u32;

        let next = AtomicU64::new(groups.start);
        let work = |index| {
            let mut worker = Worker::new(self, index);
            for number in std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&n| n < groups.end) {
                if let Err(fault) = worker.run_group(self.group_id(number)) {
                    next.store(groups.end, Relaxed);
                    return Err((number, fault));
                }
            }
            Ok(worker.into_load())
        };
        let mut results = std::thread::scope(|scope| {
            let others: Vec<_> = (1..workers).map(|index| scope.spawn(move || work(index))).collect();
            let mut results = vec![work(0)];
            results.extend(others.into_iter().map(|other| other.join().expect("workers do not panic")));
            results
        });
        results.sort_by_key(|result| result.as_ref().err().map(|(number, _)| *number));

        let mut load = Load::default();
        for result in results {
            load.add(&result.map_err(|(_, fault)| fault)?);
        }
        Ok(load.statistics(self.model, &self.occupancy(count)))
    }

    fn occupancy(&self, groups: u64) -> Occupancy {
        Occupancy {
            groups,
            threads_per_group: self.threads(),
            lanes: self.walker.simd.lanes(),
            local_bytes: self.local_bytes(),
            barrier: self.descriptor.barrier,
            payload_registers: 1 + self.descriptor.cross_thread_registers + self.descriptor.per_thread_registers,
        }
    }
}
