//! What the descendants of a launch may use: the program's blocks, and the memory that the first kernel was given.

use std::ops::Range;
use std::sync::Arc;

use cruller_program::{Parameter, ParameterKind, little_endian};

use super::mailbox::Command;
use crate::device::{Memory, Svm};
use crate::kernel::launch::{Slot, field};
use crate::kernel::{KernelLaunch, RangeRequest};
use crate::program::Built;
use crate::{Context, Error, Processor, Resource, Result, ensure};

pub(super) struct Heritage<'a> {
    processor: &'a Arc<Processor>,
    context: &'a Arc<Context>,
    built: &'a Built,
    buffers: Vec<Buffer>,
    program_data: Option<Arc<dyn Memory>>,
}

/// A buffer, a pipe or shared virtual memory.
struct Buffer {
    resource: Resource,
    memory: Arc<dyn Memory>,
    /// Where kernels find it.
    addresses: Range<u64>,
}

fn is_image(resource: &Resource) -> bool {
    matches!(resource, Resource::Object(object) if object.image.is_some())
}

/// The images of a launch, each with the index of its parameter.
pub(super) fn images(launch: &KernelLaunch) -> Vec<(u64, Resource)> {
    let resources = (0..).zip(&launch.slots).filter_map(|(index, slot)| Some((index, slot.resource()?)));
    resources.filter(|(_, resource)| is_image(resource)).map(|(index, image)| (index, image.clone())).collect()
}

impl<'a> Heritage<'a> {
    pub fn of(
        first: &KernelLaunch,
        processor: &'a Arc<Processor>,
        context: &'a Arc<Context>,
        built: &'a Built,
    ) -> Result<Self> {
        let mut buffers: Vec<Buffer> = Vec::new();
        let resources = first.slots.iter().filter_map(Slot::resource).chain(first.indirect.iter().flatten());
        for resource in resources.filter(|resource| !is_image(resource)) {
            let (bytes, resource) = (resource.bytes(), resource.clone());
            let memory = resource.storage().acquire(processor, bytes.clone(), false)?.clone();
            let addresses = memory.address() + bytes.start as u64..memory.address() + bytes.end as u64;
            if buffers.iter().all(|other| other.addresses != addresses) {
                buffers.push(Buffer { resource, memory, addresses });
            }
        }
        Ok(Self { processor, context, built, buffers, program_data: first.variants.program_data.clone() })
    }

    /// The launch of a command that is not a marker, unless its range is empty.
    pub fn launch(&self, command: &mut Command) -> Result<Option<KernelLaunch>> {
        let record = &command.record;
        let variants = self.built.blocks.get(record.block as usize).ok_or(Error::OutOfResources)?;
        let variant = variants.generic().map_err(|refusal| {
            self.context.report(format!("cannot compile an enqueued block:\n{}", refusal.log));
            refusal.error
        })?;
        let local_size = (record.local_size[0] != 0).then(|| record.local_size.map(u64::from));
        let (dimensions, offset, global_size) = (record.dimensions, record.offset, record.global_size);
        let request = RangeRequest { dimensions, offset, global_size, local_size };
        let range = variants.range(self.processor, &variant.code, &request)?;

        let mut block = std::mem::take(&mut command.arguments);
        block.resize(variants.signature.arguments_size as usize, 0);
        let mut unnamed: Vec<_> = self.buffers.iter().collect();
        let slot = |parameter: &Parameter| {
            let number = little_endian(field(&mut block, parameter));
            Ok(match parameter.kind {
                ParameterKind::Local { .. } => Slot::Local(number as usize),
                ParameterKind::Image(..) => {
                    let image = command.images.iter().find(|(index, _)| *index == number);
                    Slot::Memory(image.ok_or(Error::OutOfResources)?.1.clone(), 0)
                }
                ParameterKind::Global | ParameterKind::Constant if number != 0 => match self.only_holder(number) {
                    Some(buffer) => {
                        unnamed.retain(|other| !std::ptr::eq(*other, buffer));
                        Slot::Memory(buffer.resource.clone(), (number - buffer.addresses.start) as usize)
                    }
                    None => Slot::Unbounded,
                },
                _ => Slot::Complete,
            })
        };
        let slots = variants.signature.parameters.iter().map(slot).collect::<Result<_>>()?;
        // Pointers to the others may lie in memory, or within a captured structure.
        let indirect = Some(unnamed.into_iter().map(|buffer| buffer.resource.clone()).collect());
        let (variants, variant) = (variants.clone(), variant.clone());
        let launch = KernelLaunch { variants, variant, is_trial: false, range, block, slots, indirect, family: None };
        launch.check_local_memory(self.processor)?;
        Ok((range.items() > 0).then_some(launch))
    }

    /// The buffer that a pointer is into or just past, if there is no doubt about it.
    fn only_holder(&self, address: u64) -> Option<&Buffer> {
        let mut holders = self.buffers.iter().filter(|it| (it.addresses.start..=it.addresses.end).contains(&address));
        holders.next().filter(|_| holders.next().is_none())
    }

    /// Writes to an address that a kernel gave.
    pub fn write(&self, address: u64, bytes: &[u8]) -> Result {
        let buffers = self.buffers.iter().map(|buffer| (&buffer.memory, buffer.addresses.clone()));
        let size = self.built.module.data.bytes.len() as u64;
        let variables = self.program_data.iter().map(|data| (data, data.address()..data.address() + size));
        let end = address.saturating_add(bytes.len() as u64);
        if let Some((memory, _)) = buffers.chain(variables).find(|(_, own)| own.start <= address && end <= own.end) {
            return self.processor.write_now(&**memory, (address - memory.address()) as usize, bytes);
        }
        ensure(self.processor.info().svm == Svm::System, Error::OutOfResources)?;
        // SAFETY: the kernel could have written there itself, and named the place for these bytes.
        unsafe { std::ptr::with_exposed_provenance_mut::<u8>(address as usize).copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }
}
