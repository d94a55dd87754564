//! Writes LLVM IR for the back ends that end in LLVM.
//!
//! The same calls serve scalars and vectors, which inkwell's types keep apart, so this is a layer over LLVM's C API.
//! Its contract is LLVM's: a handle goes only to the [`Writer`] that made it, and operands have the types that the
//! instruction needs. LLVM's verifier checks the latter.
//!
//! Nothing written here is poison for any operands, because lanes that a mask turns off compute too.

/// Calls a function of LLVM's core API.
macro_rules! llvm {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: the arguments are live handles of one writer, by the crate's contract, or pointers to slices and
        // strings that outlive the call, with their lengths.
        unsafe { cruller_llvm::llvm_sys::core::$function($($argument),*) }
    };
}

mod control;
mod gpu;
mod instructions;
mod lines;
mod operations;
mod order;
mod truths;
mod writer;

pub use cruller_llvm::llvm_sys::{LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate};
pub use lines::Lines;
pub use writer::{Ty, Val, Writer};

/// LLVM gives null for the end of a list, and for a value that is not of the kind that was asked for.
fn live<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}
