//! A pipe in memory: a [`Header`], and then a ring of packets. The builtin library's `pipe.cl` works on it.

use bytemuck::{Pod, Zeroable};

/// The bytes before the first packet. They align it for any type.
pub const HEADER_SIZE: usize = 128;

/// The most packets in a pipe. It leaves the counters room for the claims that are under way.
pub const MAX_PACKETS: u32 = 1 << 30;

/// The state of a pipe.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// The bytes of a packet.
    pub packet_size: u32,
    /// The packets that it can hold.
    pub capacity: u32,
    /// The reading end and the writing end.
    ends: [End; 2],
}

/// The counters of one end, in packets. `pipe.cl` says how they move.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
struct End {
    available: u32,
    next: u32,
    open: u32,
    unpublished: u32,
}

impl Header {
    /// That of an empty pipe.
    pub fn new(packet_size: u32, capacity: u32) -> Self {
        Self { packet_size, capacity, ends: [End::default(), End { available: capacity, ..End::default() }] }
    }
}
