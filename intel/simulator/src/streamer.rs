//! The command streamer: runs a batch, and keeps the state that commands set.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use cruller_intel_hardware::command::{
    Command, Comparison, GpgpuWalker, MediaCurbeLoad, MediaInterfaceDescriptorLoad, MediaVfeState, MiSemaphoreWait,
    PipeControl, Pipeline, PostSync, StateBaseAddress,
};
use cruller_intel_hardware::register::{self, L3Control, L3Control2};
use cruller_intel_hardware::state::InterfaceDescriptor;
use cruller_intel_hardware::{Model, Structure};
use cruller_intel_isa::REGISTER_BYTES;
use cruller_program::Generation;

use crate::fault::{aligned, require};
use crate::launch::{Bases, DWORDS, Launch, Payload};
use crate::{CLOCK_HERTZ, Cause, Fault, Memory, Statistics, Trace};

/// A batch with more commands than this is taken to loop for ever.
const MOST_COMMANDS: usize = 1 << 24;

/// The render ring as one context sees it. Its state lasts from batch to batch.
pub struct Streamer {
    model: &'static Model,
    /// What is printed as it runs.
    pub trace: Option<Trace>,
    /// On how many of the host's threads the groups of a launch run.
    pub workers: NonZeroUsize,
    /// The time in cycles, from which timestamps come.
    pub clock: u64,
    pipeline: Pipeline,
    bases: Bases,
    dispatcher: Option<MediaVfeState>,
    curbe: Vec<u32>,
    descriptors: Vec<u32>,
    registers: HashMap<u32, u32>,
}

/// What the streamer does after a command.
enum Next<'a> {
    Continue,
    Jump { address: u64, returns: bool },
    End,
    Launch(Box<Launch<'a>>),
}

impl Streamer {
    /// A new context, which uses all cores.
    pub fn new(model: &'static Model) -> Self {
        Self {
            model,
            trace: None,
            workers: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            clock: 0,
            pipeline: Pipeline::ThreeD,
            bases: Bases::default(),
            dispatcher: None,
            curbe: Vec::new(),
            descriptors: Vec::new(),
            registers: HashMap::new(),
        }
    }

    /// The timestamp at a time in cycles.
    pub fn timestamp(model: &Model, clock: u64) -> u64 {
        (u128::from(clock) * u128::from(model.timestamp_frequency()) / u128::from(CLOCK_HERTZ)) as u64
    }

    /// Runs the batch at `address` to its end. `report` hears of each launch before the next command runs.
    pub fn run(&mut self, memory: &Memory, mut address: u64, report: &mut dyn FnMut(Statistics)) -> Result<(), Fault> {
        let mut caller = None;
        for _ in 0..MOST_COMMANDS {
            let (length, next) = self.step(memory, address).map_err(|cause| Fault::Command { address, cause })?;
            address += 4 * length as u64;
            match next {
                Next::Continue => {}
                Next::Jump { address: target, returns } => {
                    caller = if returns { Some(address) } else { caller };
                    address = target;
                }
                Next::End => match caller.take() {
                    Some(caller) => address = caller,
                    None => return Ok(()),
                },
                Next::Launch(launch) => {
                    let statistics = launch.run(self.workers)?;
                    self.clock += statistics.cycles;
                    report(statistics);
                }
            }
        }
        Err(Fault::Command { address, cause: Cause::Hang })
    }

    fn generation(&self) -> Generation {
        self.model.chip.generation()
    }

    /// Runs one command, and gives its length.
    fn step<'a>(&mut self, memory: &'a Memory, address: u64) -> Result<(usize, Next<'a>), Cause> {
        let dwords = memory.read_many(address, Command::dwords(self.generation(), memory.read(address)?)?)?;
        let command = Command::unpack(self.generation(), &dwords)?;
        if self.trace.is_some() && !matches!(command, Command::MiNoop(_)) {
            eprintln!("{address:#x}: {command:x?}");
        }
        let next = match command {
            Command::MiBatchBufferEnd(_) => Next::End,
            Command::MiBatchBufferStart(start) => {
                require!(start.per_process, "a process may not start a batch in the global address space");
                Next::Jump { address: start.address, returns: start.second_level }
            }
            Command::GpgpuWalker(walker) => Next::Launch(Box::new(self.prepare_launch(memory, walker)?)),
            _ => self.apply(memory, command, &dwords).map(|()| Next::Continue)?,
        };
        Ok((dwords.len(), next))
    }

    /// Runs a command that only changes state or memory.
    fn apply(&mut self, memory: &Memory, command: Command, dwords: &[u32]) -> Result<(), Cause> {
        match command {
            Command::MiSemaphoreWait(wait) => check_semaphore(memory, wait)?,
            Command::MiStoreDataImm(store) => memory.write(store.address, &dwords[3..])?,
            Command::MiLoadRegisterImm(_) => {
                self.registers.extend(dwords[1..].as_chunks().0.iter().map(|&[register, value]| (register, value)));
            }
            Command::MiStoreRegisterMem(store) => memory.write(store.address, &[self.register(store.register)])?,
            Command::MiLoadRegisterMem(load) => drop(self.registers.insert(load.register, memory.read(load.address)?)),
            Command::StateBaseAddress(bases) => self.set_bases(bases),
            Command::PipelineSelect(select) if self.generation() < Generation::Gen9 || select.mask & 3 == 3 => {
                self.pipeline = select.pipeline;
            }
            Command::MediaVfeState(dispatcher) => self.set_dispatcher(dispatcher)?,
            Command::MediaCurbeLoad(MediaCurbeLoad { length, offset }) => {
                let room = self.dispatcher()?.curbe_size as usize * REGISTER_BYTES;
                require!(length as usize <= room, "the CURBE has room for {room} bytes, not {length}");
                self.curbe = self.read_dynamic(memory, offset, length)?;
            }
            Command::MediaInterfaceDescriptorLoad(MediaInterfaceDescriptorLoad { length, offset }) => {
                self.descriptors = self.read_dynamic(memory, offset, length)?;
            }
            Command::PipeControl(control) => self.post_sync(memory, control)?,
            // The rest concerns caches, preemption and graphics, of which there are none here.
            _ => {}
        }
        Ok(())
    }

    fn register(&self, offset: u32) -> u32 {
        match offset & !4 {
            register::TIMESTAMP | register::CONTEXT_TIMESTAMP => {
                halves(Self::timestamp(self.model, self.clock))[usize::from(offset & 4 != 0)]
            }
            _ => self.registers.get(&offset).copied().unwrap_or(0),
        }
    }

    fn set_bases(&mut self, new: StateBaseAddress) {
        let bases = &mut self.bases;
        for (base, modify, value) in [
            (&mut bases.general, new.modify_general, new.general),
            (&mut bases.surface, new.modify_surface, new.surface),
            (&mut bases.dynamic, new.modify_dynamic, new.dynamic),
            (&mut bases.indirect, new.modify_indirect, new.indirect),
            (&mut bases.instruction, new.modify_instruction, new.instruction),
        ] {
            if modify {
                *base = value;
            }
        }
    }

    fn set_dispatcher(&mut self, dispatcher: MediaVfeState) -> Result<(), Cause> {
        if self.generation() < Generation::Gen8 {
            require!(dispatcher.gpgpu_mode, "the dispatcher is not in compute mode");
        } else {
            require!(dispatcher.urb_entries > 0, "the dispatcher has no URB entries");
        }
        self.dispatcher = Some(dispatcher);
        Ok(())
    }

    fn dispatcher(&self) -> Result<MediaVfeState, Cause> {
        self.dispatcher.ok_or_else(|| Cause::illegal("no MEDIA_VFE_STATE came before"))
    }

    fn read_dynamic(&self, memory: &Memory, offset: u32, length: u32) -> Result<Vec<u32>, Cause> {
        require!(length > 0, "a load has no length");
        let address = self.bases.dynamic + aligned(offset.into(), 32)?;
        Ok(memory.read_many(address, aligned(length.into(), 32)? as usize / 4)?.into_vec())
    }

    fn post_sync(&self, memory: &Memory, control: PipeControl) -> Result<(), Cause> {
        let value = match control.post_sync {
            PostSync::None => return Ok(()),
            PostSync::WriteImmediate => control.data,
            PostSync::WriteTimestamp => Self::timestamp(self.model, self.clock),
        };
        require!(!control.global_address, "a process may not write to the global address space");
        memory.write(control.address, &halves(value))
    }

    fn has_local_memory(&self) -> Result<bool, Cause> {
        let generation = self.generation();
        Ok(if generation < Generation::Gen8 {
            L3Control2::unpack(generation, &[self.register(register::L3_CONTROL_2)])?.local_memory
        } else {
            L3Control::unpack(generation, &[self.register(register::L3_CONTROL)])?.local_memory
        })
    }

    fn prepare_launch<'a>(&self, memory: &'a Memory, mut walker: GpgpuWalker) -> Result<Launch<'a>, Cause> {
        require!(self.pipeline == Pipeline::Gpgpu, "the compute pipeline is not selected");
        if walker.predicated {
            return Err(Cause::NotSimulated("a predicated walker".into()));
        }
        if walker.indirect_parameters {
            [walker.end_x, walker.end_y, walker.end_z] = register::DISPATCH_DIMENSIONS.map(|end| self.register(end));
        }
        let mut descriptors = self.descriptors.chunks_exact(InterfaceDescriptor::dwords(self.generation()));
        let Some(descriptor) = descriptors.nth(walker.descriptor as usize) else {
            return Err(Cause::Illegal(format!("interface descriptor {} is not loaded", walker.descriptor)));
        };
        let descriptor = InterfaceDescriptor::unpack(self.generation(), descriptor)?;
        if self.trace.is_some() {
            eprintln!("{descriptor:x?}");
        }
        let payload = if walker.indirect_length > 0 {
            let address = self.bases.indirect + u64::from(walker.indirect_offset);
            Payload::Indirect(memory.read_many(address, walker.indirect_length as usize / 4)?.into_vec())
        } else {
            Payload::Curbe(self.curbe.iter().copied().skip(descriptor.curbe_offset as usize * DWORDS).collect())
        };
        let launch = Launch {
            model: self.model,
            memory,
            bases: self.bases,
            dispatcher: self.dispatcher()?,
            descriptor,
            walker,
            payload,
            has_local_memory: self.has_local_memory()?,
            trace: self.trace == Some(Trace::Instructions),
        };
        launch.check()?;
        Ok(launch)
    }
}

fn halves(value: u64) -> [u32; 2] {
    bytemuck::cast(value)
}

/// Nothing else runs while a batch does, so a semaphore that is not yet signalled never will be.
fn check_semaphore(memory: &Memory, wait: MiSemaphoreWait) -> Result<(), Cause> {
    let order = memory.read(wait.address)?.cmp(&wait.data);
    let signalled = match wait.comparison {
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterOrEqual => order.is_ge(),
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Equal => order.is_eq(),
        Comparison::NotEqual => order.is_ne(),
    };
    signalled.ok_or(Cause::Hang)
}
