//! Runs a kernel, given as assembly, on a buffer.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU32;

use cruller_intel_hardware::command::*;
use cruller_intel_hardware::state::{self, InterfaceDescriptor, SurfaceState};
use cruller_intel_hardware::{Model, Structure, SurfaceFormat, register};
use cruller_intel_isa::Listing;
use cruller_intel_simulator::{Fault, Memory, Statistics, Streamer};
use cruller_program::{Chip, Generation};

const BATCH: u64 = 0x1_0000;
/// The heap of all state. It starts with the binding table, which has one entry.
const HEAP: u64 = 0x2_0000;
const SURFACE: u32 = 64;
const DESCRIPTOR: u32 = 128;
const CODE: u64 = 0x3_0000;
const BUFFER: u64 = 0x10_0000;

/// Puts each lane's number in r2, and four times that in r4.
const PROLOGUE: &str = "
    (W) mov (8|M0) r1.0<1>:uw 0x76543210:uv
    (W) add (8|M0) r1.8<1>:uw r1.0<8;8,1>:uw 8:uw
    (W) mov (16|M0) r2.0<1>:d r1.0<8;8,1>:uw
    (W) shl (16|M0) r4.0<1>:d r2.0<8;8,1>:d 2:d
";
const EPILOGUE: &str = "
    (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud
    (W) send (8|M0) null:ud r127 0x27 0x02000010 {EOT}
";

/// A launch of threads of 16 lanes. Surface 0 is the buffer.
pub struct Rig {
    pub chip: Chip,
    pub groups: u32,
    pub threads: u32,
    pub workers: usize,
    /// L3 has room for local memory, of which each group has 4 KiB.
    pub local_memory: bool,
    pub buffer: Vec<u32>,
}

impl Rig {
    pub fn new(chip: Chip) -> Self {
        Self { chip, groups: 1, threads: 1, workers: 1, local_memory: true, buffer: vec![0; 1024] }
    }

    pub fn run(&mut self, body: &str) -> Result<Statistics, Fault> {
        let generation = self.chip.generation();
        let listing = Listing::parse(generation, &format!("{PROLOGUE}{body}{EPILOGUE}")).unwrap().remove(0);
        let code: Vec<u32> = listing.assemble().unwrap().chunks(4).map(bytemuck::pod_read_unaligned).collect();
        let objects = [self.batch(generation), self.heap(generation), code, self.buffer.clone()]
            .map(|dwords| dwords.into_iter().map(AtomicU32::new).collect::<Vec<_>>());
        let mut memory = Memory::default();
        for (address, object) in [BATCH, HEAP, CODE, BUFFER].into_iter().zip(&objects) {
            assert!(memory.bind(address, object, address == BUFFER));
        }
        let mut streamer = Streamer::new(Model::typical(self.chip));
        streamer.workers = NonZeroUsize::new(self.workers).unwrap();
        let mut statistics = None;
        streamer.run(&memory, BATCH, &mut |launch| statistics = Some(launch))?;
        let [.., buffer] = objects;
        self.buffer = buffer.into_iter().map(AtomicU32::into_inner).collect();
        Ok(statistics.unwrap())
    }

    fn heap(&self, generation: Generation) -> Vec<u32> {
        let mut heap = vec![SURFACE; 1024];
        let surface = SurfaceState::buffer(SurfaceFormat::Raw, BUFFER, 4 * self.buffer.len() as u64);
        surface.pack_into(generation, &mut heap[SURFACE as usize / 4..]);
        let descriptor = InterfaceDescriptor {
            kernel: CODE,
            barrier: true,
            threads: self.threads,
            local_memory_code: state::local_memory_code(generation, 4096).unwrap(),
            ..Default::default()
        };
        descriptor.pack_into(generation, &mut heap[DESCRIPTOR as usize / 4..]);
        heap
    }

    fn batch(&self, generation: Generation) -> Vec<u32> {
        let batch = &mut Vec::new();
        let l3 = if generation < Generation::Gen8 { register::L3_CONTROL_2 } else { register::L3_CONTROL };
        MiLoadRegisterImm { register: l3, data: self.local_memory.into() }.pack(generation, batch);
        PipelineSelect { mask: 3, pipeline: Pipeline::Gpgpu, ..Default::default() }.pack(generation, batch);
        StateBaseAddress {
            surface: HEAP,
            modify_surface: true,
            dynamic: HEAP,
            modify_dynamic: true,
            ..Default::default()
        }
        .pack(generation, batch);
        MediaVfeState { max_threads: 32, urb_entries: 1, gpgpu_mode: true, ..Default::default() }
            .pack(generation, batch);
        MediaInterfaceDescriptorLoad { length: 32, offset: DESCRIPTOR }.pack(generation, batch);
        let walker = GpgpuWalker {
            simd: SimdSize::Simd16,
            thread_width: self.threads,
            end_x: self.groups,
            end_y: 1,
            end_z: 1,
            right_mask: u32::MAX,
            bottom_mask: u32::MAX,
            ..Default::default()
        };
        walker.pack(generation, batch);
        MiBatchBufferEnd {}.pack(generation, batch);
        std::mem::take(batch)
    }
}
