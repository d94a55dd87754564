//! The state of one slice of a launch: its binding table, samplers, payload and interface descriptor.

use std::io;
use std::sync::Arc;

use cruller_intel_hardware::command::{GpgpuWalker, MediaCurbeLoad, MediaInterfaceDescriptorLoad, SimdSize};
use cruller_intel_hardware::state::{self, InterfaceDescriptor, SurfaceState, SurfaceType};
use cruller_intel_hardware::{Structure, SurfaceFormat};
use cruller_program::Generation::{Gen7, Gen8};
use cruller_program::intel::{self, Half, ImageProperty, Word};
use cruller_program::little_endian;
use cruller_runtime::device::{Binding, Launch, Memory};
use cruller_runtime::image::ImageLayout;
use cruller_runtime::{Error, Result};

use crate::batch::{Batch, Pointer, Section};
use crate::gpu::Gpu;
use crate::image::Storage;
use crate::kernel::Kernel;
use crate::memory::GenMemory;
use crate::object::Object;
use crate::pipeline::Walk;
use crate::sampler;
use crate::slices::Slice;

const REGISTER_BYTES: usize = 32;

/// The alignment that suits every structure in the heaps.
const STATE_ALIGNMENT: usize = 64;

/// The most registers of payload that the URB holds for a group, on the smallest Gen7 parts and on all others.
const CURBE_REGISTERS: (u32, u32) = (992, 2016);

/// The largest raw surface.
const MAX_SURFACE: usize = 1 << 31;

/// The memory in which each running thread of a stream has a share. It grows to the largest need.
#[derive(Default)]
pub struct ThreadMemory {
    scratch: Option<Arc<Object>>,
    private: Option<Arc<Object>>,
}

/// Gives an object with `bytes` for each of the GPU's thread slots, unless there is no need.
fn reserve(gpu: &Arc<Gpu>, object: &mut Option<Arc<Object>>, bytes: u32) -> io::Result<Option<Pointer>> {
    let size = bytes as usize * gpu.model.scratch_slots() as usize;
    if size > object.as_ref().map_or(0, |object| object.size) {
        *object = Some(Object::new(gpu, size)?);
    }
    Ok(object.as_ref().filter(|_| size > 0).map(|object| Pointer::to(object, true)))
}

/// A launch for which all that can fail has been done.
pub struct Dispatch<'a> {
    gpu: Arc<Gpu>,
    kernel: &'a Kernel,
    launch: &'a Launch<'a>,
    scratch: Option<(Pointer, u32)>,
    private: Option<Pointer>,
    local_memory_code: u32,
}

/// Bytes that a kernel reaches.
struct Buffer {
    start: Pointer,
    size: usize,
}

impl<'a> Dispatch<'a> {
    pub fn new(gpu: &Arc<Gpu>, kernel: &'a Kernel, launch: &'a Launch, memory: &mut ThreadMemory) -> Result<Self> {
        let (generation, interface) = (gpu.generation, &kernel.interface);
        let scratch_code = state::scratch_code(generation, interface.scratch_size).ok_or(Error::OutOfResources)?;
        let scratch_size = state::scratch_bytes(generation, scratch_code).filter(|_| interface.scratch_size > 0);
        let scratch =
            reserve(gpu, &mut memory.scratch, scratch_size.unwrap_or(0)).map_err(|_| Error::OutOfResources)?;
        let dispatch = Self {
            gpu: gpu.clone(),
            kernel,
            launch,
            scratch: scratch.map(|scratch| (scratch, scratch_code)),
            private: reserve(gpu, &mut memory.private, interface.private_size).map_err(|_| Error::OutOfResources)?,
            local_memory_code: state::local_memory_code(generation, launch.local_memory_size)
                .ok_or(Error::OutOfResources)?,
        };
        let is_small = generation == Gen7 && gpu.model.subslices == 1;
        let limit = if is_small { CURBE_REGISTERS.0 } else { CURBE_REGISTERS.1 };
        if dispatch.payload_registers() <= limit { Ok(dispatch) } else { Err(Error::OutOfResources) }
    }

    /// The registers that all threads share and that each has for itself. Gen7 cannot share any.
    fn register_counts(&self) -> (u32, u32) {
        let (shared, own) = (self.kernel.interface.shared_registers(), self.kernel.interface.per_thread_registers());
        if self.gpu.generation == Gen7 { (0, shared + own) } else { (shared, own) }
    }

    /// The registers of the payload of a full group.
    fn payload_registers(&self) -> u32 {
        let (shared, own) = self.register_counts();
        shared + own * self.launch.range.local_size.iter().product::<u32>().div_ceil(self.kernel.interface.lanes)
    }

    /// Whether the state of any slice fits in a batch.
    pub fn fits(&self, batch: &Batch) -> bool {
        let interface = &self.kernel.interface;
        let surfaces = (2 * interface.surfaces.len() + 2) * STATE_ALIGNMENT;
        let samplers = 2 * sampler::BORDER_ALIGNMENT + interface.samplers.len() * STATE_ALIGNMENT;
        batch.has_room(surfaces, samplers + self.payload_registers() as usize * REGISTER_BYTES + 4 * STATE_ALIGNMENT)
    }

    /// Writes the state of a slice, for which the batch has room.
    pub fn prepare(&self, batch: &mut Batch, slice: &Slice) -> Walk {
        let interface = &self.kernel.interface;
        self.relocate_program_data(batch);
        if interface.stateless {
            self.keep_all(batch);
        }
        let threads = interface.threads(&slice.range);
        let (cross_thread_registers, per_thread_registers) = self.register_counts();
        let descriptor = InterfaceDescriptor {
            kernel_sets_denormals: self.gpu.generation >= Gen8,
            samplers: self.write_samplers(batch),
            binding_table: self.write_surfaces(batch),
            per_thread_registers,
            cross_thread_registers,
            barrier: interface.has_barrier,
            local_memory_code: self.local_memory_code,
            threads,
            ..Default::default()
        };
        let curbe = self.write_payload(batch, &slice.range);
        let offset = batch.align(Section::Dynamic, STATE_ALIGNMENT);
        batch.push(Section::Dynamic, &descriptor, &[]);
        let [end_x, end_y, end_z] = slice.groups.map(|count| count as u32);
        let simd = [SimdSize::Simd8, SimdSize::Simd16, SimdSize::Simd32]
            .into_iter()
            .find(|simd| simd.lanes() == interface.lanes);
        let walker = GpgpuWalker {
            simd: simd.expect("a thread has 8, 16 or 32 lanes"),
            thread_width: threads,
            thread_height: 1,
            thread_depth: 1,
            end_x,
            end_y,
            end_z,
            right_mask: interface.last_thread_mask(&slice.range),
            bottom_mask: u32::MAX,
            ..Default::default()
        };
        Walk {
            code: Pointer::to(&self.kernel.code, false),
            scratch: self.scratch.clone(),
            uses_local_memory: self.launch.local_memory_size > 0,
            curbe,
            descriptor: MediaInterfaceDescriptorLoad {
                offset,
                length: 4 * InterfaceDescriptor::dwords(self.gpu.generation) as u32,
            },
            walker,
        }
    }

    /// Makes all that the kernel could reach resident.
    fn keep_all(&self, batch: &mut Batch) {
        for binding in self.launch.bindings {
            batch.keep(&GenMemory::of(&**binding.memory).object, binding.writable);
        }
        let implicit =
            [intel::Memory::ProgramData, intel::Memory::PrintBuffer, intel::Memory::Constants, intel::Memory::Private];
        for Buffer { start, .. } in implicit.into_iter().filter_map(|memory| self.buffer(memory)) {
            batch.keep(&start.object, start.written);
        }
    }

    fn relocate_program_data(&self, batch: &mut Batch) {
        let Some(data) = self.launch.program_data.map(|data| GenMemory::of(&**data)) else { return };
        if !batch.uses(&data.object) {
            for &(offset, target) in data.pointers.get().into_iter().flatten() {
                batch.relocate(&data.object, offset, &Pointer::to(&data.object, false), target);
            }
        }
    }

    fn binding(&self, parameter: u32) -> Option<&Binding<'a>> {
        self.launch.bindings.iter().find(|binding| binding.parameter == Some(parameter as usize))
    }

    /// The bytes at a place in the argument block, as a number. There are zeros past its end.
    fn argument(&self, place: std::ops::Range<usize>) -> u64 {
        let block = self.launch.arguments;
        little_endian(block.get(place.start..place.end.min(block.len())).unwrap_or_default())
    }

    fn pointer(&self, parameter: u32) -> u64 {
        self.argument(self.kernel.arguments[parameter as usize].clone())
    }

    /// The bytes that a kernel means, unless the pointer to them is null.
    fn buffer(&self, memory: intel::Memory) -> Option<Buffer> {
        let whole = |start: Pointer| Buffer { size: start.object.size - start.offset, start };
        let start_of = |memory: &Arc<dyn Memory>, written| {
            let memory = GenMemory::of(&**memory);
            Pointer { object: memory.object.clone(), offset: memory.offset, written }
        };
        match memory {
            intel::Memory::Argument(parameter) => {
                let binding = self.binding(parameter)?;
                let offset = (self.pointer(parameter) - binding.memory.address()) as usize;
                let start = start_of(binding.memory, binding.writable);
                Some(Buffer {
                    start: Pointer { offset: start.offset + offset, ..start },
                    size: binding.bytes.end - offset,
                })
            }
            intel::Memory::ProgramData => self.launch.program_data.map(|data| whole(start_of(data, true))),
            intel::Memory::PrintBuffer => self.launch.print_buffer.map(|buffer| whole(start_of(buffer, true))),
            intel::Memory::Constants => self.kernel.constants.as_ref().map(|object| whole(Pointer::to(object, false))),
            intel::Memory::Private => self.private.clone().map(whole),
        }
    }

    fn image(&self, parameter: u32) -> Option<(&Binding<'a>, &ImageLayout)> {
        self.binding(parameter).and_then(|binding| Some((binding, binding.image?)))
    }

    fn surface(&self, surface: intel::Surface) -> Option<(SurfaceState, Pointer)> {
        match surface {
            intel::Surface::Buffer(memory) => {
                let Buffer { start, size } = self.buffer(memory).filter(|buffer| buffer.size > 0)?;
                let size = size.next_multiple_of(4).min(MAX_SURFACE);
                Some((SurfaceState::buffer(SurfaceFormat::Raw, start.address(), size as u64), start))
            }
            intel::Surface::Image(parameter) | intel::Surface::RawImage(parameter) => {
                let (binding, &layout) = self.image(parameter)?;
                let memory = GenMemory::of(&**binding.memory);
                let offset = memory.offset + binding.bytes.start;
                let start = Pointer { object: memory.object.clone(), offset, written: binding.writable };
                let storage =
                    memory.storage.map_or(Storage::in_buffer(layout), |storage| storage.viewed_as(layout.format));
                let storage =
                    if matches!(surface, intel::Surface::RawImage(_)) { storage.as_dwords() } else { storage };
                Some((storage.surface(start.address()), start))
            }
        }
    }

    /// Gives the offset of the binding table.
    fn write_surfaces(&self, batch: &mut Batch) -> u32 {
        let mut table = Vec::new();
        for &surface in &self.kernel.interface.surfaces {
            table.push(batch.align(Section::Surfaces, STATE_ALIGNMENT));
            match self.surface(surface) {
                Some((state, start)) => {
                    let state = SurfaceState { mocs: self.gpu.cache_control(), ..state };
                    batch.push(Section::Surfaces, &state, &[(SurfaceState::address(), &start)]);
                }
                None => {
                    batch.push(Section::Surfaces, &SurfaceState::new(SurfaceType::Null, SurfaceFormat::R32Uint, 0), &[])
                }
            }
        }
        let offset = batch.align(Section::Surfaces, STATE_ALIGNMENT);
        batch.extend(Section::Surfaces, table);
        offset
    }

    /// Gives the offset of the sampler states.
    fn write_samplers(&self, batch: &mut Batch) -> u32 {
        if self.kernel.interface.samplers.is_empty() {
            return 0;
        }
        let border = batch.align(Section::Dynamic, sampler::BORDER_ALIGNMENT);
        batch.extend(Section::Dynamic, sampler::BORDER);
        let offset = batch.align(Section::Dynamic, STATE_ALIGNMENT);
        for &source in &self.kernel.interface.samplers {
            let bits = match source {
                intel::Sampler::Constant(bits) => bits,
                intel::Sampler::Argument(offset) => self.dword_argument(offset),
            };
            batch.push(Section::Dynamic, &sampler::state(bits, border), &[]);
        }
        offset
    }

    fn dword_argument(&self, offset: u32) -> u32 {
        self.argument(offset as usize..offset as usize + 4) as u32
    }

    fn write_payload(&self, batch: &mut Batch, range: &intel::Range) -> MediaCurbeLoad {
        let interface = &self.kernel.interface;
        let offset = batch.align(Section::Dynamic, STATE_ALIGNMENT);
        for thread in 0..interface.threads(range) {
            if thread == 0 || self.gpu.generation == Gen7 {
                interface.shared.iter().for_each(|&word| self.write_word(batch, word, range));
                batch.align(Section::Dynamic, REGISTER_BYTES);
            }
            batch.extend(Section::Dynamic, interface.thread_payload(range, thread));
        }
        MediaCurbeLoad { offset, length: batch.align(Section::Dynamic, STATE_ALIGNMENT) - offset }
    }

    fn write_word(&self, batch: &mut Batch, word: Word, range: &intel::Range) {
        let value = match word {
            Word::Constant(bits) => bits,
            Word::Argument(offset) => self.dword_argument(offset),
            Word::Address(memory, half) => match (self.buffer(memory), half) {
                (Some(buffer), Half::Low) => return batch.push_address(Section::Dynamic, &buffer.start),
                (Some(buffer), Half::High) => half.of(buffer.start.address()),
                // A block may capture a pointer into no buffer of its own. Its code takes that for a plain address.
                (None, _) => match memory {
                    intel::Memory::Argument(parameter) => half.of(self.pointer(parameter)),
                    _ => 0,
                },
            },
            Word::Range(figure, dimension, half) => half.of(range.figure(figure, dimension)),
            Word::Dimensions => self.launch.range.dimensions,
            Word::Image(parameter, property) => self.image(parameter).map_or(0, |(_, layout)| match property {
                ImageProperty::Order => layout.format.order as u32,
                ImageProperty::DataType => layout.format.data_type as u32,
                ImageProperty::Width => layout.size[0] as u32,
                ImageProperty::Height => layout.size[1] as u32,
                ImageProperty::Depth => layout.size[2] as u32,
            }),
        };
        batch.extend(Section::Dynamic, [value]);
    }
}
