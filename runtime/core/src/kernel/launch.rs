//! A launch from the time that it is enqueued, with its arguments as they were then.

use std::sync::Arc;

use cruller_program::printf::Table;
use cruller_program::{Access, Parameter, ParameterKind};
use smallvec::SmallVec;

use super::facts::Observation;
use super::family::Family;
use super::reach::reach;
use super::variants::{Variant, Variants};
use super::{Argument, Kernel, RangeRequest, place_local};
use crate::check::Watch;
use crate::device::{Binding, Launch, Memory, NdRange, Operation, Progress, Stream, Svm};
use crate::profile::Work;
use crate::{Action, Error, Processor, Resource, Result, SharedMemory, ensure};

/// One launch of a kernel.
pub struct KernelLaunch {
    pub(super) variants: Arc<Variants>,
    /// The generic code, and from its submission on the code that it runs as.
    pub(super) variant: Arc<Variant>,
    pub(super) is_trial: bool,
    pub(super) range: NdRange,
    /// The argument block. Addresses and offsets are filled in when it is submitted.
    pub(super) block: Vec<u8>,
    /// One for each parameter.
    pub(super) slots: Vec<Slot>,
    /// Further memory that pointers may lead to, if the kernel follows any.
    pub(super) indirect: Option<Vec<Resource>>,
    /// Present if the host has enqueued a kernel that enqueues.
    pub(super) family: Option<Box<Family>>,
}

/// What an argument needs besides its bytes in the block.
pub(super) enum Slot {
    /// Nothing: it is a value, a sampler or a null pointer.
    Complete,
    /// It points at this offset in a resource, or is its image.
    Memory(Resource, usize),
    /// It points into memory of unknown extent, such as the application's own.
    Unbounded,
    /// It is this many bytes of local memory.
    Local(usize),
}

impl Slot {
    pub(super) fn resource(&self) -> Option<&Resource> {
        if let Self::Memory(resource, _) = self { Some(resource) } else { None }
    }
}

impl Kernel {
    /// The action that launches the kernel on a device with the arguments that it has now.
    pub fn launch(&self, processor: &Processor, request: &RangeRequest) -> Result<Action> {
        let variants = self.variants(processor).map_err(|_| Error::InvalidProgramExecutable)?;
        let range = self.range(processor, request)?;
        let variant = variants.generated().expect("the range was checked against it").clone();
        let mut block = vec![0; variants.signature.arguments_size as usize];

        let arguments = self.arguments.lock();
        let mut slots = Vec::with_capacity(arguments.values.len());
        for (parameter, value) in variants.signature.parameters.iter().zip(&arguments.values) {
            let slot =
                self.capture(processor, value.as_ref().ok_or(Error::InvalidKernelArgs)?, field(&mut block, parameter))?;
            slots.push(slot);
        }
        let indirect = (arguments.indirect && processor.info().svm > Svm::None || variants.is_checked())
            .then(|| self.program.context.heap.all().into_iter().map(Resource::Shared).collect());
        let family = variants.signature.enqueues.then(|| self.family(processor, &arguments.values)).transpose()?;
        drop(arguments);

        let launch = KernelLaunch {
            variants: variants.clone(),
            variant,
            is_trial: false,
            range,
            block,
            slots,
            indirect,
            family,
        };
        launch.check_local_memory(processor)?;
        Ok(if range.items() == 0 { Action::Nothing } else { Action::Launch(launch) })
    }

    fn family(&self, processor: &Processor, arguments: &[Option<Argument>]) -> Result<Box<Family>> {
        let built = self.program.executables().swap_remove(self.program.index(processor)?);
        let size = |argument: &Argument| if let Argument::Queue(queue) = argument { queue.size.into() } else { 0_u64 };
        let given = arguments.iter().flatten().map(size).sum();
        Ok(Family::new(&self.program.context, processor, built.ok_or(Error::InvalidProgramExecutable)?, given))
    }

    fn capture(&self, processor: &Processor, argument: &Argument, field: &mut [u8]) -> Result<Slot> {
        Ok(match *argument {
            Argument::Bytes(ref bytes) => {
                field.copy_from_slice(bytes);
                Slot::Complete
            }
            Argument::Object(ref object) => {
                Slot::Memory(Resource::Object(object.upgrade().ok_or(Error::InvalidKernelArgs)?), 0)
            }
            Argument::Local(size) => Slot::Local(size),
            Argument::Queue(queue) => {
                store(field, queue.handle);
                Slot::Complete
            }
            Argument::Pointer(0) => Slot::Complete,
            Argument::Pointer(address) => match (self.program.context.heap.find(address), processor.info().svm) {
                (Some((memory, offset)), Svm::Coarse | Svm::Fine | Svm::System) => {
                    Slot::Memory(Resource::Shared(memory), offset)
                }
                (None, Svm::System) => {
                    store(field, address as u64);
                    Slot::Unbounded
                }
                _ => return Err(Error::InvalidKernelArgs),
            },
        })
    }
}

impl KernelLaunch {
    pub(super) fn check_local_memory(&self, processor: &Processor) -> Result {
        let mut end = self.variant.code.local_size.into();
        for (parameter, slot) in self.variants.signature.parameters.iter().zip(&self.slots) {
            if let Slot::Local(size) = slot {
                place_local(&mut end, parameter.kind, *size);
            }
        }
        ensure(end <= processor.info().local_memory_size.into(), Error::OutOfResources)
    }

    /// Whether its earlier launches say that this one is over in a moment.
    pub(crate) fn is_brief(&self) -> bool {
        // Through shared memory a kernel may wait for the very thread that enqueues it.
        let is_shared = |slot: &Slot| matches!(slot, Slot::Unbounded | Slot::Memory(Resource::Shared(_), _));
        self.variants.is_brief(self.range.items())
            && self.indirect.is_none()
            && !self.enqueues()
            && !self.slots.iter().any(is_shared)
    }

    pub(crate) fn may_use(&self, memory: &SharedMemory) -> bool {
        let mut resources = self.slots.iter().filter_map(Slot::resource).chain(self.indirect.iter().flatten());
        self.slots.iter().any(|slot| matches!(slot, Slot::Unbounded)) || resources.any(|it| it.is_in(memory))
    }

    pub(crate) fn prints(&self) -> bool {
        !self.print_table().calls.is_empty()
    }

    pub(crate) fn print_table(&self) -> &Table {
        &self.variant.code.print
    }

    /// Its kernel's name, and what a profile tells of it.
    pub(crate) fn describe(&self) -> (String, Work) {
        let NdRange { dimensions, global_size, local_size, .. } = self.range;
        let work = Work::Kernel {
            global_size: global_size[..dimensions as usize].into(),
            local_size: local_size[..dimensions as usize].into(),
            specialised: self.variant.is_specialised(),
        };
        (self.variants.signature.name.clone(), work)
    }

    /// Notes how many nanoseconds it ran for.
    pub(crate) fn record(&self, time: u64) {
        self.variants.record(&self.variant, self.is_trial, self.range.items(), time);
    }

    /// Brings its memory to the device, chooses its variant, and submits it.
    pub(crate) fn submit(
        &mut self,
        processor: &Arc<Processor>,
        stream: &mut dyn Stream,
        print_buffer: Option<&Arc<dyn Memory>>,
        timed: bool,
    ) -> Result<Progress> {
        let Self { variants, variant, is_trial, range, block, slots, indirect, .. } = self;
        let parameters = &variants.signature.parameters;
        let mut bindings = SmallVec::<Binding, 8>::new();
        for (index, (parameter, slot)) in parameters.iter().zip(&*slots).enumerate() {
            if let Slot::Memory(resource, offset) = slot {
                let binding = bind(processor, resource, Some((index, parameter.kind)))?;
                if binding.image.is_none() {
                    store(field(block, parameter), binding.memory.address() + (binding.bytes.start + offset) as u64);
                }
                bindings.push(binding);
            }
        }
        for resource in indirect.iter().flatten() {
            bindings.push(bind(processor, resource, None)?);
        }

        let seen = Observation::new(variants, &variant.code, range, block, slots, &bindings);
        let choice = variants.choose(&seen)?;
        (*variant, *is_trial) = (choice.variant, choice.is_trial);
        let mut local_end = variant.code.local_size.into();
        for (parameter, slot) in parameters.iter().zip(&*slots) {
            if let Slot::Local(size) = slot {
                store(field(block, parameter), place_local(&mut local_end, parameter.kind, *size));
            }
        }

        let watch = |table| Watch::new(table, &variants.signature, reach(variants, slots, &bindings), block);
        let watch = variant.code.checks.as_ref().map(watch);

        let successor = || variants.successor(variant, &seen);
        let progress = stream.submit(&Operation::Launch(&Launch {
            executable: &*variant.executable,
            range: *range,
            arguments: block,
            bindings: &bindings,
            local_memory_size: local_end as u32,
            program_data: variants.program_data.as_ref(),
            print_buffer,
            timed,
            successor: (choice.awaits_better && print_buffer.is_none()).then_some(&successor),
        }));
        // Only the CPU checks, and its launches end as they are submitted.
        watch.into_iter().for_each(|watch| watch.report(range));
        progress
    }
}

fn bind<'a>(
    processor: &Arc<Processor>,
    resource: &'a Resource,
    parameter: Option<(usize, ParameterKind)>,
) -> Result<Binding<'a>> {
    let only_reads = matches!(parameter, Some((_, ParameterKind::Constant | ParameterKind::Image(_, Access::Read))));
    let (writable, image) = match resource {
        Resource::Object(object) => (!only_reads && object.is_writable(), object.image.as_ref()),
        Resource::Shared(_) => (!only_reads, None),
    };
    let memory = resource.storage().acquire(processor, resource.bytes(), writable)?;
    Ok(Binding { parameter: parameter.map(|(index, _)| index), memory, bytes: resource.bytes(), image, writable })
}

pub(super) fn field<'a>(block: &'a mut [u8], parameter: &Parameter) -> &'a mut [u8] {
    &mut block[parameter.offset as usize..][..parameter.size as usize]
}

/// Writes an address or an offset of the device's width.
fn store(field: &mut [u8], value: u64) {
    field.copy_from_slice(&value.to_le_bytes()[..field.len()]);
}
