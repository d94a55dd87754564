//! The two symbols of GDB's JIT interface, which the CPU's driver uses. The command has LLVM's.

use std::sync::atomic::AtomicU64;

/// Version 1, no action, and an empty list.
#[unsafe(export_name = "__jit_debug_descriptor")]
static DESCRIPTOR: [AtomicU64; 3] = [AtomicU64::new(1), AtomicU64::new(0), AtomicU64::new(0)];

#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn notify() {
    // The debugger's breakpoint needs a body of its own.
    std::hint::black_box(&DESCRIPTOR);
}
