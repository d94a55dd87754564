//! The commands that set up the compute pipeline and run walkers, with the flushes that the manuals demand.
//!
//! A batch assumes nothing of those before it. Between walkers the pipeline is idle and the caches are flushed, which
//! orders the launches and is also what every change of state needs. Numbered workarounds are those of the Skylake
//! manual, volume 16.

use cruller_intel_hardware::command::{self, *};
use cruller_program::Generation::{Gen8, Gen9, Gen75};

use crate::batch::{Batch, Pointer, Section};
use crate::l3;
use crate::object::PAGE;

/// The largest size of a heap, or before Gen8 its largest end. Heaps are not bounded.
const NO_LIMIT: u32 = 0xffff_f000;

/// The bits of a [`PipelineSelect`] that choose the pipeline and stop the media sampler's clock.
const SELECT_MASK: u32 = 0x13;

/// Compute threads use no URB entries, but from Gen8 on there must be some. This is their number and their size.
const SPARE_URB: u32 = 2;

/// What the last command of a batch writes to its slot.
pub const FINISHED: u64 = 1;

/// What a walker needs, all of it already in the batch's heaps.
pub struct Walk {
    pub code: Pointer,
    /// The scratch space, and the code for each thread's share of it.
    pub scratch: Option<(Pointer, u32)>,
    pub uses_local_memory: bool,
    pub curbe: MediaCurbeLoad,
    pub descriptor: MediaInterfaceDescriptorLoad,
    pub walker: GpgpuWalker,
}

/// A batch, and the state in which its commands so far leave the pipeline.
pub struct Pipeline {
    pub batch: Batch,
    has_local_memory: Option<bool>,
    /// The handles of the objects that the instruction base and the scratch space are in.
    bases: Option<(u32, Option<u32>)>,
    dispatcher: Option<MediaVfeState>,
}

impl Pipeline {
    /// Starts a batch by switching to the compute pipeline.
    pub fn new(batch: Batch) -> Self {
        let mut pipeline = Self { batch, has_local_memory: None, bases: None, dispatcher: None };
        if pipeline.batch.gpu.generation >= Gen8 {
            // Workaround 0642: a valid colour calculator state can hang a compute context as it is restored.
            pipeline.batch.emit(CcStatePointers { valid: false });
        }
        pipeline.flush();
        pipeline.invalidate();
        let select =
            PipelineSelect { mask: SELECT_MASK, media_sampler_clock_gate: true, pipeline: command::Pipeline::Gpgpu };
        pipeline.batch.emit(select);
        pipeline
    }

    /// Runs a walker after all before it. Gives the slots of the timestamps of its start and its end.
    pub fn walk(&mut self, walk: &Walk) -> [usize; 2] {
        self.divide_l3(walk.uses_local_memory);
        self.set_bases(walk);
        self.invalidate();
        // This also is the stall that must come before a `MediaVfeState`.
        let start = self.write_slot(PostSync::WriteTimestamp);
        self.set_dispatcher(walk);
        if walk.curbe.length > 0 {
            self.batch.emit(walk.curbe);
        }
        self.batch.emit(walk.descriptor);
        self.batch.emit(walk.walker);
        // Workaround 0243.
        self.batch.emit(MediaStateFlush::default());
        self.flush();
        [start, self.write_slot(PostSync::WriteTimestamp)]
    }

    /// Ends the batch. Gives it with the slot that holds [`FINISHED`] once all of it has run.
    pub fn finish(mut self) -> (Batch, usize) {
        // Before Gen8 the division of L3 is not a context's own, and graphics cannot work beside local memory.
        if self.batch.gpu.generation < Gen8 {
            self.divide_l3(false);
        }
        let finished = self.write_slot(PostSync::WriteImmediate);
        self.batch.emit(MiBatchBufferEnd {});
        (self.batch, finished)
    }

    /// Waits for all threads, and writes their data to memory. Gen7's typed writes go through the render cache, and
    /// workaround 0290 wants that flushed before a change of bases.
    fn flush(&mut self) {
        let stall = PipeControl { stall: true, ..Default::default() };
        // Beignet, which was tested on the hardware, never asks Haswell for both flushes at once.
        let apart = self.batch.gpu.generation == Gen75;
        self.batch.emit(PipeControl { flush_data_cache: true, flush_render_cache: !apart, ..stall });
        if apart {
            self.batch.emit(PipeControl { flush_render_cache: true, ..stall });
        }
    }

    /// Empties the read-only caches. That happens as the command is read, so it cannot share one with a stall. At
    /// most two come in a row, which keeps Ivy Bridge's rule that one `PipeControl` in four stalls.
    fn invalidate(&mut self) {
        self.batch.emit(PipeControl {
            invalidate_instructions: true,
            invalidate_textures: true,
            invalidate_constants: true,
            invalidate_state: true,
            ..Default::default()
        });
    }

    /// Stalls, and writes a timestamp or [`FINISHED`] to a new slot.
    fn write_slot(&mut self, post_sync: PostSync) -> usize {
        if self.batch.gpu.generation == Gen9 {
            // Workaround 0673: a separate stall comes first.
            self.batch.emit(PipeControl { stall: true, pixel_scoreboard_stall: true, ..Default::default() });
        }
        let (slot, index) = self.batch.slot();
        let data = if post_sync == PostSync::WriteImmediate { FINISHED } else { 0 };
        let command = PipeControl { stall: true, post_sync, address: slot.address(), data, ..Default::default() };
        self.batch.push(Section::Commands, &command, &[(PipeControl::address(), &slot)]);
        index
    }

    fn divide_l3(&mut self, local_memory: bool) {
        if self.has_local_memory.replace(local_memory) == Some(local_memory) {
            return;
        }
        // The ways may change hands only when they are empty, and the second stall waits for the invalidation.
        self.flush();
        self.invalidate();
        self.flush();
        for (register, data) in l3::registers(&self.batch.gpu, local_memory) {
            self.batch.emit(MiLoadRegisterImm { register, data });
        }
    }

    /// From Gen8 on scratch space must be within 4 GiB of the general base, which nothing else uses. It starts a page
    /// above it, since an offset of zero stands for none. Before Gen8 that base is zero, for stateless access.
    fn general_base(&self, walk: &Walk) -> u64 {
        let scratch = walk.scratch.as_ref().filter(|_| self.batch.gpu.generation >= Gen8);
        scratch.map_or(0, |(scratch, _)| scratch.address() - PAGE as u64)
    }

    fn set_bases(&mut self, walk: &Walk) {
        let bases = (walk.code.object.handle, walk.scratch.as_ref().map(|(scratch, _)| scratch.object.handle));
        if self.bases.replace(bases) == Some(bases) {
            return;
        }
        self.dispatcher = None;
        let (surface, dynamic) = (self.batch.base(Section::Surfaces), self.batch.base(Section::Dynamic));
        let mocs = self.batch.gpu.cache_control();
        let command = StateBaseAddress {
            general: self.general_base(walk),
            surface: surface.address(),
            dynamic: dynamic.address(),
            indirect: 0,
            instruction: walk.code.address(),
            general_mocs: mocs,
            stateless_mocs: mocs,
            surface_mocs: mocs,
            dynamic_mocs: mocs,
            indirect_mocs: mocs,
            instruction_mocs: mocs,
            general_limit: NO_LIMIT,
            dynamic_limit: NO_LIMIT,
            indirect_limit: NO_LIMIT,
            instruction_limit: NO_LIMIT,
            modify_general: true,
            modify_surface: true,
            modify_dynamic: true,
            modify_indirect: true,
            modify_instruction: true,
            modify_general_limit: true,
            modify_dynamic_limit: true,
            modify_indirect_limit: true,
            modify_instruction_limit: true,
        };
        let targets = [
            (StateBaseAddress::surface(), &surface),
            (StateBaseAddress::dynamic(), &dynamic),
            (StateBaseAddress::instruction(), &walk.code),
        ];
        self.batch.push(Section::Commands, &command, &targets);
    }

    fn set_dispatcher(&mut self, walk: &Walk) {
        let gpu = &self.batch.gpu;
        let spare_urb = if gpu.generation >= Gen8 { SPARE_URB } else { 0 };
        let (scratch, scratch_code) =
            walk.scratch.as_ref().map_or((0, 0), |(scratch, code)| (scratch.address(), *code));
        let state = MediaVfeState {
            scratch: scratch - self.general_base(walk),
            scratch_code,
            max_threads: gpu.threads(),
            urb_entries: spare_urb,
            urb_entry_size: spare_urb,
            reset_gateway_timer: true,
            bypass_gateway: true,
            gpgpu_mode: true,
            curbe_size: walk.curbe.length / 32,
        };
        if self.dispatcher.replace(state) != Some(state) {
            let target = walk.scratch.as_ref().map(|(scratch, _)| (MediaVfeState::scratch(), scratch));
            self.batch.push(Section::Commands, &state, target.as_slice());
        }
    }
}
