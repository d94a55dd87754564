//! The sizes past which a program is refused. `docs/language.md` states them.

/// The bytes of a source text or header.
pub const MAX_SOURCE_SIZE: u64 = 64 << 20;

/// The depth of nested parentheses, brackets and braces.
pub const MAX_NESTING: u32 = 1024;

/// The instructions of a kernel with all of its calls inlined, before any optimisation.
pub const MAX_KERNEL_SIZE: u64 = 50_000_000;

/// The bytes of all of a program's variables and constants.
pub const MAX_PROGRAM_DATA: u64 = 1 << 30;

/// The bytes of private memory for one work-item.
pub const MAX_PRIVATE_SIZE: u64 = 16 << 20;

/// The bytes of local memory that a kernel declares. A device may have less.
pub const MAX_LOCAL_SIZE: u64 = 16 << 20;
