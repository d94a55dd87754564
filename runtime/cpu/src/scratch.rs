//! What a thread needs in order to run generated code.

use std::arch::asm;

use cruller_runtime::{Error, HostBlock, Result};
use memmap2::{MmapMut, MmapOptions};

/// Private arrays are in the workspace, so this only has to hold the registers that a very large kernel spills.
const STACK_SIZE: usize = 16 << 20;
const GUARD_SIZE: usize = 64 << 10;

/// Rounding to nearest, subnormal numbers kept, and all exceptions masked.
const DEFAULT_MXCSR: u32 = 0x1f80;

/// The bits of MXCSR that record exceptions, and do not steer arithmetic.
const MXCSR_FLAGS: u32 = 0x3f;

/// A stack and a workspace, made when they are first needed. Their pages are touched only as far as they are used.
#[derive(Default)]
pub struct Scratch {
    stack: Option<MmapMut>,
    workspace: Option<(HostBlock, usize)>,
}

impl Scratch {
    /// Calls `body` with a workspace of `size` bytes, on a large stack, in the default floating-point mode.
    ///
    /// The application's thread may have a small stack and any mode, and finds its mode and flags as it left them.
    /// `body` must not panic.
    pub fn enter(&mut self, size: usize, body: impl FnOnce(*mut u8)) -> Result {
        let workspace = match &mut self.workspace {
            Some((block, capacity)) if *capacity >= size => block,
            other => &mut other.insert((HostBlock::new(size).map_err(|_| Error::OutOfResources)?, size)).0,
        };
        let workspace = workspace.start().get();
        let stack = match &mut self.stack {
            Some(stack) => stack,
            none => none.insert(new_stack().ok_or(Error::OutOfHostMemory)?),
        };
        let theirs = mxcsr();
        if theirs & !MXCSR_FLAGS != DEFAULT_MXCSR {
            set_mxcsr(DEFAULT_MXCSR);
        }
        // SAFETY: the stack is aligned, is ours alone, and has a guard below it. Nothing unwinds across it.
        unsafe { psm::on_stack(stack.as_mut_ptr().add(GUARD_SIZE), STACK_SIZE, || body(workspace)) };
        if mxcsr() != theirs {
            set_mxcsr(theirs);
        }
        Ok(())
    }
}

fn new_stack() -> Option<MmapMut> {
    let mut stack = MmapOptions::new().len(GUARD_SIZE + STACK_SIZE).stack().map_anon().ok()?;
    // SAFETY: the guard is the start of our own mapping, and is never read.
    (unsafe { libc::mprotect(stack.as_mut_ptr().cast(), GUARD_SIZE, libc::PROT_NONE) } == 0).then_some(stack)
}

fn mxcsr() -> u32 {
    let mut value = 0;
    // SAFETY: the instruction writes only `value`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut value, options(nostack, preserves_flags)) };
    value
}

fn set_mxcsr(value: u32) {
    // SAFETY: the value is the mode that Rust assumes, or the one that this thread had.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &value, options(nostack, readonly)) };
}
