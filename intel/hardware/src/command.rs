//! The commands of a compute batch on the render ring.
//!
//! The names are the manuals' (volume 2a), and so are the places of the fields.

use cruller_program::Generation::{self, Gen8, Gen9, Gen75};

use crate::layout::{ABSENT, address, bit, bits, count};
use crate::{Structure, UnpackError};

/// Whether a header begins a command for the command streamer itself, and not for a pipeline.
fn is_mi(header: u32) -> bool {
    header >> 29 == 0
}

/// The bits of a header that say which command it begins.
fn opcode(header: u32) -> u32 {
    header & if is_mi(header) { 0xff80_0000 } else { 0xffff_0000 }
}

fn header(opcode: u32, dwords: usize) -> u32 {
    opcode | dwords.saturating_sub(2) as u32
}

macro_rules! commands {
    ($($(#[$meta:meta])* $name:ident $lengths:tt = $opcode:literal $fields:tt)*) => {
        structures! { $($(#[$meta])* $name $lengths = $opcode $fields)* }

        /// Any command.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Command {
            $($(#[$meta])* $name($name),)*
        }

        impl Command {
            /// The length in dwords of the command that begins with `header`.
            pub fn dwords(generation: Generation, header: u32) -> Result<usize, UnpackError> {
                let usual = match opcode(header) {
                    $($opcode => $name::dwords(generation),)*
                    _ => return Err(UnpackError::UnknownCommand(header)),
                };
                // A command of one dword has no length field.
                Ok(if usual == 1 { 1 } else { (header & 0xff) as usize + 2 })
            }

            /// Reads the command that `dwords` holds.
            pub fn unpack(generation: Generation, dwords: &[u32]) -> Result<Self, UnpackError> {
                let &header = dwords.first().ok_or(UnpackError::Truncated("Command"))?;
                match opcode(header) {
                    $($opcode => $name::unpack(generation, dwords).map(Self::$name),)*
                    _ => Err(UnpackError::UnknownCommand(header)),
                }
            }
        }
    };
}

field_values! {
    /// The pipelines that share the EUs.
    Pipeline {
        /// Graphics.
        ThreeD = 0,
        /// Video.
        Media = 1,
        /// Compute.
        Gpgpu = 2,
    }

    /// What a [`PipeControl`] writes once its flushes are done.
    PostSync {
        /// Nothing.
        None = 0,
        /// Its 64 bits of data.
        WriteImmediate = 1,
        /// The 64-bit timestamp.
        WriteTimestamp = 3,
    }

    /// How many work-items a thread runs.
    SimdSize {
        /// Eight.
        Simd8 = 0,
        /// Sixteen.
        Simd16 = 1,
        /// Thirty-two.
        Simd32 = 2,
    }

    /// How a [`MiSemaphoreWait`] compares the dword in memory with its own.
    Comparison {
        /// Memory is greater.
        Greater = 0,
        /// Memory is greater or equal.
        GreaterOrEqual = 1,
        /// Memory is less.
        Less = 2,
        /// Memory is less or equal.
        LessOrEqual = 3,
        /// They are equal.
        Equal = 4,
        /// They differ.
        NotEqual = 5,
    }
}

impl SimdSize {
    /// The number of lanes.
    pub fn lanes(self) -> u32 {
        8 << self as u32
    }
}

commands! {
    /// Does nothing. It pads a batch to a multiple of eight bytes.
    MiNoop [1, 1, 1, 1] = 0x0000_0000 {}

    /// Offers a point at which the batch may be preempted.
    MiArbCheck [1, 1, 1, 1] = 0x0280_0000 {}

    /// Ends the batch, or returns from a second-level one.
    MiBatchBufferEnd [1, 1, 1, 1] = 0x0500_0000 {}

    /// Waits for a dword in memory, from Gen8 on.
    MiSemaphoreWait [4, 4, 4, 4] = 0x0e00_0000 {
        /// What ends the wait.
        comparison: Comparison = bits(0, 14, 12),
        /// What memory is compared with.
        data: u32 = bits(1, 31, 0),
        /// Where the dword is.
        address: u64 = address(2, 47, 2),
    }

    /// Writes a dword to memory, or a qword if the command is one dword longer.
    MiStoreDataImm [4, 4, 4, 4] = 0x1000_0000 {
        /// Where to write.
        address: u64 = address(2, 31, 2).since(Gen8, 1, 47, 2),
        /// What to write.
        data: u32 = bits(3, 31, 0),
    }

    /// Writes a register. Further pairs of register and data may follow within its length.
    MiLoadRegisterImm [3, 3, 3, 3] = 0x1100_0000 {
        /// The register's offset.
        register: u32 = address(1, 22, 2),
        /// What to write.
        data: u32 = bits(2, 31, 0),
    }

    /// Copies a register to memory.
    MiStoreRegisterMem [3, 3, 4, 4] = 0x1200_0000 {
        /// The register's offset.
        register: u32 = address(1, 22, 2),
        /// Where to write.
        address: u64 = address(2, 31, 2).since(Gen8, 2, 47, 2),
    }

    /// Copies memory to a register.
    MiLoadRegisterMem [3, 3, 4, 4] = 0x1480_0000 {
        /// The register's offset.
        register: u32 = address(1, 22, 2),
        /// Where to read.
        address: u64 = address(2, 31, 2).since(Gen8, 2, 47, 2),
    }

    /// Goes on in another batch.
    MiBatchBufferStart [2, 2, 3, 3] = 0x1880_0000 {
        /// The other batch's end returns here.
        second_level: bool = ABSENT.since(Gen75, 0, 22, 22),
        /// The address is the process's own, as it must be outside the kernel.
        per_process: bool = bit(0, 8),
        /// Where the other batch is.
        address: u64 = address(1, 31, 2).since(Gen8, 1, 47, 2),
    }

    /// Sets the bases of the heaps. Each base and limit changes only if its `modify` field is set.
    StateBaseAddress [10, 10, 16, 19] = 0x6101_0000 {
        /// The base of scratch space and of 32-bit stateless access.
        general: u64 = address(1, 31, 12).since(Gen8, 1, 47, 12),
        /// How the general heap is cached.
        general_mocs: u32 = bits(1, 11, 8).since(Gen8, 1, 10, 4),
        /// Sets `general`.
        modify_general: bool = bit(1, 0),
        /// How stateless access is cached.
        stateless_mocs: u32 = bits(1, 7, 4).since(Gen8, 3, 22, 16),
        /// The base of binding tables and surface states.
        surface: u64 = address(2, 31, 12).since(Gen8, 4, 47, 12),
        /// How the surface heap is cached.
        surface_mocs: u32 = bits(2, 11, 8).since(Gen8, 4, 10, 4),
        /// Sets `surface`.
        modify_surface: bool = bit(2, 0).since(Gen8, 4, 0, 0),
        /// The base of interface descriptors, CURBE data, samplers and border colours.
        dynamic: u64 = address(3, 31, 12).since(Gen8, 6, 47, 12),
        /// How the dynamic heap is cached.
        dynamic_mocs: u32 = bits(3, 11, 8).since(Gen8, 6, 10, 4),
        /// Sets `dynamic`.
        modify_dynamic: bool = bit(3, 0).since(Gen8, 6, 0, 0),
        /// The base of a walker's indirect data.
        indirect: u64 = address(4, 31, 12).since(Gen8, 8, 47, 12),
        /// How the indirect heap is cached.
        indirect_mocs: u32 = bits(4, 11, 8).since(Gen8, 8, 10, 4),
        /// Sets `indirect`.
        modify_indirect: bool = bit(4, 0).since(Gen8, 8, 0, 0),
        /// The base of kernels.
        instruction: u64 = address(5, 31, 12).since(Gen8, 10, 47, 12),
        /// How the instruction heap is cached.
        instruction_mocs: u32 = bits(5, 11, 8).since(Gen8, 10, 10, 4),
        /// Sets `instruction`.
        modify_instruction: bool = bit(5, 0).since(Gen8, 10, 0, 0),
        /// The general heap's size in bytes. Before Gen8 a limit is the heap's end, and zero means none.
        general_limit: u32 = address(6, 31, 12).since(Gen8, 12, 31, 12),
        /// Sets `general_limit`.
        modify_general_limit: bool = bit(6, 0).since(Gen8, 12, 0, 0),
        /// The dynamic heap's limit. Gen7 needs one, or it reads no border colours.
        dynamic_limit: u32 = address(7, 31, 12).since(Gen8, 13, 31, 12),
        /// Sets `dynamic_limit`.
        modify_dynamic_limit: bool = bit(7, 0).since(Gen8, 13, 0, 0),
        /// The indirect heap's limit.
        indirect_limit: u32 = address(8, 31, 12).since(Gen8, 14, 31, 12),
        /// Sets `indirect_limit`.
        modify_indirect_limit: bool = bit(8, 0).since(Gen8, 14, 0, 0),
        /// The instruction heap's limit.
        instruction_limit: u32 = address(9, 31, 12).since(Gen8, 15, 31, 12),
        /// Sets `instruction_limit`.
        modify_instruction_limit: bool = bit(9, 0).since(Gen8, 15, 0, 0),
    }

    /// Sets the routine that handles a thread's exceptions and preemption.
    StateSip [2, 2, 3, 3] = 0x6102_0000 {
        /// Its offset from the instruction base.
        routine: u64 = address(1, 31, 4).since(Gen8, 1, 47, 4),
    }

    /// Sets where a preempted thread's state is saved.
    GpgpuCsrBaseAddress [2, 2, 3, 3] = 0x6104_0000 {
        /// The save area.
        address: u64 = address(1, 31, 12).since(Gen8, 1, 47, 12),
    }

    /// Chooses the pipeline.
    PipelineSelect [1, 1, 1, 1] = 0x6904_0000 {
        /// Which of the low eight bits take effect: 3 for `pipeline`, 0x10 for the clock gate.
        mask: u32 = ABSENT.since(Gen9, 0, 15, 8),
        /// Lets the media sampler's clock stop.
        media_sampler_clock_gate: bool = ABSENT.since(Gen9, 0, 4, 4),
        /// The pipeline.
        pipeline: Pipeline = bits(0, 1, 0),
    }

    /// Sets up the thread dispatcher.
    MediaVfeState [8, 8, 9, 9] = 0x7000_0000 {
        /// The offset of scratch space from the general base.
        scratch: u64 = address(1, 31, 10).since(Gen8, 1, 47, 10),
        /// Each thread's scratch space, as [`crate::state::scratch_code`] gives it.
        scratch_code: u32 = bits(1, 3, 0),
        /// How many threads may run at once.
        max_threads: u32 = count(2, 31, 16).since(Gen8, 3, 31, 16),
        /// The number of URB entries: none before Gen8, and at least one from then on.
        urb_entries: u32 = bits(2, 15, 8).since(Gen8, 3, 15, 8),
        /// Restarts the gateway's timer.
        reset_gateway_timer: bool = bit(2, 7).since(Gen8, 3, 7, 7),
        /// Threads need not open the gateway.
        bypass_gateway: bool = bit(2, 6).since(Gen8, 3, 6, 6).gone_in(Gen9),
        /// Dispatches compute threads, not media ones.
        gpgpu_mode: bool = bit(2, 2).gone_in(Gen8),
        /// The size of a URB entry, in registers.
        urb_entry_size: u32 = bits(4, 31, 16).since(Gen8, 5, 31, 16),
        /// The room for CURBE data, in registers.
        curbe_size: u32 = bits(4, 15, 0).since(Gen8, 5, 15, 0),
    }

    /// Loads the CURBE: the data that threads find in their registers.
    MediaCurbeLoad [4, 4, 4, 4] = 0x7001_0000 {
        /// Its length in bytes.
        length: u32 = bits(2, 16, 0),
        /// Its offset from the dynamic base: a multiple of 32, and of 64 from Gen8 on.
        offset: u32 = bits(3, 31, 0),
    }

    /// Loads a table of [`crate::state::InterfaceDescriptor`]s.
    MediaInterfaceDescriptorLoad [4, 4, 4, 4] = 0x7002_0000 {
        /// Its length in bytes.
        length: u32 = bits(2, 16, 0),
        /// Its offset from the dynamic base: a multiple of 32, and of 64 from Gen8 on.
        offset: u32 = bits(3, 31, 0),
    }

    /// Waits until earlier walkers have read their state.
    MediaStateFlush [2, 2, 2, 2] = 0x7004_0000 {
        /// The index of the interface descriptor that is about to change.
        descriptor: u32 = bits(1, 5, 0),
    }

    /// Runs a grid of work-groups, from the start up to but without the end, with x counting fastest.
    ///
    /// A dimension that reaches its end goes back to zero, not to its start.
    GpgpuWalker [11, 11, 15, 15] = 0x7105_0000 {
        /// The ends come from [`crate::register::DISPATCH_DIMENSIONS`].
        indirect_parameters: bool = bit(0, 10),
        /// Runs only if the command streamer's predicate is set.
        predicated: bool = bit(0, 8),
        /// The index of the interface descriptor.
        descriptor: u32 = bits(1, 4, 0).since(Gen75, 1, 5, 0),
        /// The length in bytes of data that stands in for the CURBE, or zero.
        indirect_length: u32 = ABSENT.since(Gen8, 2, 16, 0),
        /// That data's offset from the indirect base.
        indirect_offset: u32 = ABSENT.aligned().since(Gen8, 3, 31, 6),
        /// The width of a thread.
        simd: SimdSize = bits(2, 31, 30).since(Gen8, 4, 31, 30),
        /// A group's depth in threads.
        thread_depth: u32 = count(2, 21, 16).since(Gen8, 4, 21, 16),
        /// A group's height in threads.
        thread_height: u32 = count(2, 13, 8).since(Gen8, 4, 13, 8),
        /// A group's width in threads.
        thread_width: u32 = count(2, 5, 0).since(Gen8, 4, 5, 0),
        /// The first group's x.
        start_x: u32 = bits(3, 31, 0).since(Gen8, 5, 31, 0),
        /// The end of x.
        end_x: u32 = bits(4, 31, 0).since(Gen8, 7, 31, 0),
        /// The first group's y.
        start_y: u32 = bits(5, 31, 0).since(Gen8, 8, 31, 0),
        /// The end of y.
        end_y: u32 = bits(6, 31, 0).since(Gen8, 10, 31, 0),
        /// The first group's z.
        start_z: u32 = bits(7, 31, 0).since(Gen8, 11, 31, 0),
        /// The end of z.
        end_z: u32 = bits(8, 31, 0).since(Gen8, 12, 31, 0),
        /// The lanes of the last thread of each row.
        right_mask: u32 = bits(9, 31, 0).since(Gen8, 13, 31, 0),
        /// The lanes of the threads of the last row.
        bottom_mask: u32 = bits(10, 31, 0).since(Gen8, 14, 31, 0),
    }

    /// Points at the colour calculator's state. Gen8 and Gen9 want it cleared before a switch to compute.
    CcStatePointers [2, 2, 2, 2] = 0x780e_0000 {
        /// Whether there is such state.
        valid: bool = bit(1, 0),
    }

    /// Waits for earlier work, flushes and invalidates caches, and then may write to memory.
    PipeControl [5, 5, 6, 6] = 0x7a00_0000 {
        /// `address` is in the global address space, which is the kernel's.
        global_address: bool = bit(1, 24),
        /// The command streamer waits for all this to finish.
        stall: bool = bit(1, 20),
        /// Invalidates the TLBs.
        invalidate_tlb: bool = bit(1, 18),
        /// Forgets the state of the media pipeline.
        clear_media_state: bool = bit(1, 16),
        /// What is written afterwards.
        post_sync: PostSync = bits(1, 15, 14),
        /// Waits for depth tests.
        depth_stall: bool = bit(1, 13),
        /// Flushes the render cache, through which Gen7's typed writes go.
        flush_render_cache: bool = bit(1, 12),
        /// Invalidates the instruction cache.
        invalidate_instructions: bool = bit(1, 11),
        /// Invalidates the sampler's caches.
        invalidate_textures: bool = bit(1, 10),
        /// Waits for the writes of earlier commands of this kind.
        flush_pipe_control: bool = bit(1, 7),
        /// Flushes the data cache in L3.
        flush_data_cache: bool = bit(1, 5),
        /// Invalidates the constant cache.
        invalidate_constants: bool = bit(1, 3),
        /// Invalidates the state cache.
        invalidate_state: bool = bit(1, 2),
        /// Waits at the pixel scoreboard: the cheapest of the companions, one of which `stall` needs.
        pixel_scoreboard_stall: bool = bit(1, 1),
        /// Flushes the depth cache.
        flush_depth_cache: bool = bit(1, 0),
        /// Where to write.
        address: u64 = address(2, 31, 3).since(Gen8, 2, 47, 3),
        /// What to write.
        data: u64 = bits(3, 63, 0).since(Gen8, 4, 63, 0),
    }
}
