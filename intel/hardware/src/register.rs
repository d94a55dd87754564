//! The memory-mapped registers that a compute batch touches.

use cruller_program::Generation;

use crate::layout::{bit, bits};

/// The render ring's 64-bit timestamp, of which 36 bits count.
pub const TIMESTAMP: u32 = 0x2358;
/// The ticks for which the current context has run.
pub const CONTEXT_TIMESTAMP: u32 = 0x23a8;
/// The ends of x, y and z for a walker with indirect parameters.
pub const DISPATCH_DIMENSIONS: [u32; 3] = [0x2500, 0x2504, 0x2508];
/// [`L3Control`], from Gen8 on.
pub const L3_CONTROL: u32 = 0x7034;
/// [`L3Credits`], before Gen8.
pub const L3_CREDITS: u32 = 0xb010;
/// [`L3Control2`], before Gen8.
pub const L3_CONTROL_2: u32 = 0xb020;
/// [`L3Control3`], before Gen8.
pub const L3_CONTROL_3: u32 = 0xb024;
/// Haswell's SCRATCH1, whose bit 27 turns off atomics in L3.
pub const HASWELL_SCRATCH_1: u32 = 0xb038;
/// Haswell's ROW_CHICKEN3, whose masked bit 6 turns off atomics in L3.
pub const HASWELL_ROW_CHICKEN_3: u32 = 0xe49c;

structures! {
    /// L3CNTLREG: how many ways of L3 each client has.
    L3Control [1, 1, 1, 1] {
        /// Some ways are local memory.
        local_memory: bool = bit(0, 0),
        /// The URB's ways.
        urb: u32 = bits(0, 7, 1),
        /// The queue's credits suit compute work.
        compute_credits: bool = bit(0, 8),
        /// The ways of the read-only clients.
        read_only: u32 = bits(0, 17, 11),
        /// The data cache's ways.
        data: u32 = bits(0, 24, 18),
        /// The ways that all clients share.
        shared: u32 = bits(0, 31, 25),
    }

    /// L3SQCREG1: the queue's credits, and the clients that bypass L3.
    L3Credits [1, 1, 1, 1] {
        /// The credits for general and for urgent requests.
        credits: u32 = bits(0, 23, 14),
        /// The data cache bypasses L3.
        uncached_data: bool = bit(0, 24),
        /// Instructions and state bypass L3.
        uncached_instructions: bool = bit(0, 25),
        /// Constants bypass L3.
        uncached_constants: bool = bit(0, 26),
        /// Textures bypass L3.
        uncached_textures: bool = bit(0, 27),
    }

    /// L3CNTLREG2: how many ways of L3 each client has.
    L3Control2 [1, 1, 1, 1] {
        /// Some ways are local memory.
        local_memory: bool = bit(0, 0),
        /// The URB's ways.
        urb: u32 = bits(0, 6, 1),
        /// The URB has only the banks that local memory leaves.
        urb_low_bandwidth: bool = bit(0, 7),
        /// The ways of the read-only clients.
        read_only: u32 = bits(0, 19, 14),
        /// The data cache's ways.
        data: u32 = bits(0, 26, 21),
    }

    /// L3CNTLREG3: the ways of each read-only client, if they do not share.
    L3Control3 [1, 1, 1, 1] {
        /// The ways of instructions and state.
        instructions: u32 = bits(0, 6, 1),
        /// The ways of constants.
        constants: u32 = bits(0, 13, 8),
        /// The ways of textures.
        textures: u32 = bits(0, 20, 15),
    }
}
