//! Counts events, and makes the chosen ones fail.

use std::num::NonZeroU32;

use cruller_intel_simulator::Injections;
use rustix::io::{Errno, Result};

#[derive(Default)]
pub struct Injector {
    chosen: Injections,
    ioctls: u32,
    /// The last ioctl was interrupted, so this one is its repeat.
    repeating: bool,
    allocations: u32,
    batches: u32,
}

/// Counts an event, and says whether it is the chosen one.
fn is_chosen(count: &mut u32, chosen: Option<NonZeroU32>) -> bool {
    *count = count.wrapping_add(1);
    chosen.is_some_and(|chosen| chosen.get() == *count)
}

impl Injector {
    pub fn new(chosen: Injections) -> Self {
        Self { chosen, ..Self::default() }
    }

    pub fn ioctl(&mut self) -> Result<()> {
        self.repeating = !self.repeating && is_chosen(&mut self.ioctls, self.chosen.interrupt_every);
        if self.repeating {
            self.ioctls = 0;
            return Err(Errno::INTR);
        }
        Ok(())
    }

    pub fn allocation(&mut self) -> Result<()> {
        if is_chosen(&mut self.allocations, self.chosen.failed_allocation) { Err(Errno::NOMEM) } else { Ok(()) }
    }

    /// Whether the next batch is lost.
    pub fn reset(&mut self) -> bool {
        is_chosen(&mut self.batches, self.chosen.reset)
    }
}
