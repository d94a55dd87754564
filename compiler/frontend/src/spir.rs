//! The portable targets that programs are compiled for, and the marks that the front end leaves in them.

use std::ffi::CStr;

use cruller_program::Target;

/// On a kernel: the builtins may take their relaxed forms.
pub const RELAXED_MATH: &CStr = c"cruller-relaxed-math";
/// On a kernel: only what the back ends need is done to it.
pub const UNOPTIMISED: &CStr = c"cruller-unoptimised";
/// On a function: it uses device queues or their events.
pub const ENQUEUES: &CStr = c"cruller-enqueues";
/// On a kernel: it was built with `-g`.
pub const DEBUG: &CStr = c"cruller-debug";
/// On a kernel: the number of `-cl-nv-maxrregcount`.
pub const MAX_REGISTERS: &CStr = c"cruller-max-registers";
/// On a kernel: the number of `-cl-nv-opt-level`.
pub const ASSEMBLER_LEVEL: &CStr = c"cruller-assembler-level";
/// On a kernel's parameter: no other parameter or variable reaches its memory. `shim/passes.cpp` reads it.
pub const DISJOINT: &CStr = c"cruller-disjoint";
/// Metadata on a global variable: its offset in the program's data.
pub const DATA_OFFSET: &str = "cruller.offset";
/// Metadata on a block's kernel: the number that its parents enqueue it by.
pub const BLOCK_INDEX: &str = "cruller.block";

/// What the names of the library's primitives start with.
pub const PRIMITIVE: &str = "__cruller_";

/// What the name of a kernel's body starts with. The kernel calls it, and so may other functions.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

/// What clang calls to make a sampler of its bits.
pub const MAKE_SAMPLER: &str = "__translate_sampler_initializer";

/// What the name of a block's kernel starts with. No kernel of a source can have it.
pub const BLOCK_KERNEL: &str = "__block.";

/// What the SPIR-V reader calls for `enqueue_kernel`: clang's fullest form, and then the size of the literal.
pub const ENQUEUE_SIZED: &str = "__enqueue_kernel_sized";

/// The alignment of the largest type.
pub const MAX_ALIGNMENT: u32 = 128;

/// A primitive's name without the prefix, and without what tells its overloads apart.
pub fn primitive(symbol: &str) -> Option<&str> {
    if symbol.starts_with("_Z15__cruller_image") {
        return Some("image");
    }
    symbol.strip_prefix(PRIMITIVE)?.split('.').next()
}

/// LLVM's name for the portable target that has this one's pointers.
pub fn triple(target: &Target) -> &'static CStr {
    if target.pointer_bits() == 32 { c"spir" } else { c"spir64" }
}

/// That target's data layout. It adds to clang's that 32 bits is the widest native integer, which makes LLVM narrow
/// arithmetic where it can and never widen it.
pub fn layout(target: &Target) -> &'static CStr {
    if target.pointer_bits() == 32 {
        c"e-p:32:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32-G1"
    } else {
        c"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32-G1"
    }
}
