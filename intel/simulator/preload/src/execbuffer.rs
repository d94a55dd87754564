//! Submitting a batch: places its objects, fills in their addresses, and runs it.

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::sync::Arc;

use cruller_intel_hardware::i915::{self, ExecObject2, Execbuffer2, Relocation, exec, exec_object};
use cruller_intel_simulator::{Memory, Statistics};
use cruller_program::Generation;
use rustix::io::{Errno, Result};

use crate::device::Device;
use crate::object::{PAGE, Pages};
use crate::user::{Caller, check};
use crate::{parameters, settings, stop};

/// The lowest address that the kernel chooses, so that a null pointer is unbound.
const FIRST_ADDRESS: u64 = 1 << 20;

/// A batch that has been accepted.
pub struct Submission {
    context: u32,
    start: u64,
    objects: Vec<Bound>,
}

/// An object at its address.
struct Bound {
    handle: u32,
    address: u64,
    pages: Arc<Pages>,
    writable: bool,
}

/// The address space in which a batch runs.
fn bind(objects: &[Bound]) -> Result<Memory<'_>> {
    let mut memory = Memory::default();
    for object in objects {
        check(memory.bind(object.address, object.pages.dwords()?, object.writable))?;
    }
    Ok(memory)
}

impl Device {
    pub fn submit(&mut self, caller: &Caller, request: &Execbuffer2) -> Result<()> {
        check(request.flags & !(exec::RENDER | exec::NO_RELOC | exec::HANDLE_LUT | exec::BATCH_FIRST) == 0)?;
        check((request.batch_start_offset | request.batch_len).is_multiple_of(8))?;
        if self.contexts.get(request.context as u32)?.is_banned() {
            return Err(Errno::IO);
        }
        let list: &mut [ExecObject2] = caller.array(request.buffers_ptr, request.buffer_count)?;
        check(list.iter().map(|entry| entry.handle).collect::<HashSet<_>>().len() == list.len())?;
        let objects = list.iter().map(|entry| self.place(entry)).collect::<Result<Vec<_>>>()?;
        bind(&objects)?;
        let batch = if request.flags & exec::BATCH_FIRST == 0 { objects.last() } else { objects.first() };
        let batch = batch.ok_or(Errno::INVAL)?;
        check(u64::from(request.batch_start_offset) + u64::from(request.batch_len) <= batch.pages.length() as u64)?;

        let moved = list.iter().zip(&objects).any(|(entry, object)| entry.offset != i915::canonical(object.address));
        for (entry, object) in list.iter_mut().zip(&objects) {
            if moved || request.flags & exec::NO_RELOC == 0 {
                for relocation in caller.array(entry.relocs_ptr, entry.relocation_count)? {
                    self.relocate(object, relocation, &objects, request.flags & exec::HANDLE_LUT != 0)?;
                }
            }
            entry.offset = i915::canonical(object.address);
        }
        let start = batch.address + u64::from(request.batch_start_offset);
        self.pending.push(Submission { context: request.context as u32, start, objects });
        if !settings().lazy {
            self.run_pending();
        }
        Ok(())
    }

    fn place(&mut self, entry: &ExecObject2) -> Result<Bound> {
        let space = parameters::address_space(self.model);
        let object = self.objects.get(entry.handle)?;
        let (pages, writable, chosen) = (object.pages.clone(), object.writable, object.address);
        let (length, alignment) = (pages.length() as u64, entry.alignment.max(PAGE));
        let address = if entry.flags & exec_object::PINNED != 0 {
            let address = entry.offset & ((1 << 48) - 1);
            let end = if entry.flags & exec_object::SUPPORTS_48B_ADDRESS == 0 { space.min(1 << 32) } else { space };
            check(
                entry.offset == i915::canonical(address)
                    && address.is_multiple_of(alignment)
                    && address + length <= end,
            )?;
            address
        } else if let Some(address) = chosen {
            address
        } else {
            let address = self.free_range(length, alignment);
            if address + length > space.min(1 << 32) {
                return Err(Errno::NOSPC);
            }
            *self.objects.get(entry.handle)?.address.insert(address)
        };
        Ok(Bound { handle: entry.handle, address, pages, writable })
    }

    /// The lowest place for an object that leaves an unbound page on each side of it.
    fn free_range(&self, length: u64, alignment: u64) -> u64 {
        let mut placed: Vec<_> = self.objects.placed().collect();
        placed.sort_unstable();
        let mut address = FIRST_ADDRESS.next_multiple_of(alignment);
        for (start, end) in placed {
            if address + length + PAGE <= start {
                break;
            }
            address = address.max((end + PAGE).next_multiple_of(alignment));
        }
        address
    }

    fn relocate(
        &mut self,
        object: &Bound,
        relocation: &mut Relocation,
        objects: &[Bound],
        by_index: bool,
    ) -> Result<()> {
        let target = if by_index {
            objects.get(relocation.target_handle as usize)
        } else {
            objects.iter().find(|target| target.handle == relocation.target_handle)
        };
        let address = i915::canonical(target.ok_or(Errno::NOENT)?.address);
        if relocation.presumed_offset == address {
            return Ok(());
        }
        check(relocation.offset.is_multiple_of(4))?;
        // The kernel does not change an object under a batch that uses it.
        if self.pending.iter().flat_map(|earlier| &earlier.objects).any(|used| used.handle == object.handle) {
            self.run_pending();
        }
        let value = address.wrapping_add_signed((relocation.delta as i32).into()).to_le_bytes();
        let size = if self.model.chip.generation() < Generation::Gen8 { 4 } else { 8 };
        self.objects.get(object.handle)?.write(relocation.offset, &value[..size])?;
        relocation.presumed_offset = address;
        Ok(())
    }

    /// Runs the batches that have been accepted. Closing an object or a context does this first, so theirs exist.
    pub fn run_pending(&mut self) {
        for submission in std::mem::take(&mut self.pending) {
            let context = self.contexts.get(submission.context).expect("the context outlives its batches");
            if self.injector.reset() {
                context.reset(self.model);
            } else if !context.is_banned() {
                self.run(&submission).unwrap_or_else(|_| stop("the process has unmapped memory that a batch uses"));
            }
        }
    }

    fn run(&mut self, submission: &Submission) -> Result<()> {
        let mut through_aperture = Vec::new();
        for object in &submission.objects {
            if self.objects.get(object.handle)?.use_aperture(false) {
                through_aperture.push(object.handle);
            }
        }
        let streamer = &mut self.contexts.get(submission.context)?.streamer;
        streamer.clock = streamer.clock.max(parameters::clock());
        streamer.run(&bind(&submission.objects)?, submission.start, &mut record).unwrap_or_else(|fault| stop(fault));
        for handle in through_aperture {
            self.objects.get(handle)?.use_aperture(true);
        }
        Ok(())
    }
}

/// Appends a launch's line to the file of statistics, in one write, because other processes may be appending too.
fn record(statistics: Statistics) {
    let Some(path) = &settings().stats else { return };
    let line = serde_json::to_string(&statistics).expect("numbers can be serialised") + "\n";
    let appended =
        File::options().append(true).create(true).open(path).and_then(|mut file| file.write_all(line.as_bytes()));
    appended.unwrap_or_else(|error| stop(format_args!("cannot append to {}: {error}", path.display())));
}
