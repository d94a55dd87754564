//! How a kernel hands commands to the driver, which runs them once the kernel has ended.
//!
//! The print buffer of a kernel that [`crate::Signature::enqueues`] goes on past its capacity, with a [`Header`],
//! [`MAX_EVENTS`] of [`Event`], and the [`Record`]s of one launch. The builtin library's `enqueue/commands.cl` writes
//! them. The driver touches them only between launches.
//!
//! A `clk_event_t` is one more than an event's index. All device queues share the records, and a `queue_t` is any
//! number but zero.

use bytemuck::{Pod, Zeroable};

/// The most events that can be in use at once, among a kernel and its descendants.
pub const MAX_EVENTS: u32 = 1 << 16;

/// The [`Record::block`] of a marker.
pub const MARKER: u32 = u32::MAX;

/// What all commands share.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    /// The bytes of records that have been claimed.
    pub used: u32,
    /// The bytes of records that there is room for. The first claim that fails lowers it to where the records end.
    pub limit: u32,
    /// Where the search for a free event goes on. No event from here on has been used, until it passes the last.
    pub next_event: u32,
    /// How many events are free.
    pub spare_events: u32,
    /// Not zero if a user event has ended.
    pub signalled: u32,
    /// The most local memory that a group may have.
    pub local_memory_size: u32,
    /// What `get_default_queue` gives.
    pub default_queue: u64,
}

/// A device's event.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Event {
    /// Those of the program, of its command, and of each command that waits for it. It is free when there is none.
    pub references: u32,
    /// OpenCL's number for its status.
    pub status: i32,
    /// The address that `times` are copied to when it completes, or zero.
    pub capture: u64,
    /// The nanoseconds from its command's start to its end, and to the end of its last descendant.
    pub times: [u64; 2],
}

/// The start of one command. Its argument block follows, and then a `u32` for each event that it waits for.
///
/// In that block a local pointer's place holds its size, and an image's the index of the parent's parameter.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Record {
    /// The first global id.
    pub offset: [u64; 3],
    /// The number of work-items.
    pub global_size: [u64; 3],
    /// The size of a group. It starts with zero if that is left to the driver.
    pub local_size: [u32; 3],
    /// The number of dimensions in use.
    pub dimensions: u32,
    /// An index into [`crate::Module::blocks`], or [`MARKER`].
    pub block: u32,
    /// The command's own event, or zero.
    pub event: u32,
    /// The bytes that the argument block takes here: a multiple of 4.
    pub arguments_size: u32,
    /// The number of events that it waits for.
    pub wait_count: u32,
}

impl Record {
    /// The bytes from its start to that of the next.
    pub fn size(&self) -> usize {
        (size_of::<Self>() + self.arguments_size as usize + 4 * self.wait_count as usize).next_multiple_of(8)
    }
}
