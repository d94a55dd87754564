//! Insertion of instructions.

use std::marker::PhantomData;

use cruller_llvm::llvm_sys::core::*;
use cruller_llvm::llvm_sys::prelude::*;

use super::*;

/// Declares methods that each build one unnamed instruction.
macro_rules! instructions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) = $function:ident;)*) => {$(
        pub fn $name(&self, $($argument: $type),*) -> Value {
            // SAFETY: see the contract of the `llvm` module.
            unsafe { $function(self.0, $($argument.convert(),)* c"".as_ptr()) }.convert()
        }
    )*};
}

/// Puts instructions before a given one, at its source position. Constant operands fold.
pub struct Builder<'c>(LLVMBuilderRef, PhantomData<&'c Context>);

impl<'c> Builder<'c> {
    pub fn before(context: &'c Context, instruction: Value) -> Self {
        // SAFETY: the instruction is in a function of this context.
        unsafe {
            let builder = LLVMCreateBuilderInContext(context.0);
            LLVMPositionBuilderBefore(builder, instruction.0);
            LLVMSetCurrentDebugLocation2(builder, instruction.location());
            Self(builder, PhantomData)
        }
    }

    instructions! {
        fn binary(opcode: Opcode, left: Value, right: Value) = LLVMBuildBinOp;
        fn cast(opcode: Opcode, value: Value, to: Type) = LLVMBuildCast;
        fn compare(predicate: IntPredicate, left: Value, right: Value) = LLVMBuildICmp;
        fn select(condition: Value, then: Value, otherwise: Value) = LLVMBuildSelect;
        fn variable(ty: Type) = LLVMBuildAlloca;
        fn aligned_load(ty: Type, pointer: Value) = LLVMBuildLoad2;
        fn negate(value: Value) = LLVMBuildFNeg;
        fn extract(vector: Value, index: Value) = LLVMBuildExtractElement;
        fn insert(vector: Value, element: Value, index: Value) = LLVMBuildInsertElement;
    }

    /// A load that promises no alignment.
    pub fn load(&self, ty: Type, pointer: Value) -> Value {
        let load = self.aligned_load(ty, pointer);
        load.set_alignment(1);
        load
    }

    /// A store that promises no alignment.
    pub fn store(&self, value: Value, pointer: Value) {
        // SAFETY: see the contract of the `llvm` module.
        Value(unsafe { LLVMBuildStore(self.0, value.0, pointer.0) }).set_alignment(1);
    }

    /// A pointer to so many bytes further on.
    pub fn displace(&self, pointer: Value, bytes: u64) -> Value {
        // SAFETY: the one index is passed with its count.
        unsafe {
            let context = LLVMGetTypeContext(pointer.ty().0);
            let mut offset = LLVMConstInt(LLVMInt32TypeInContext(context), bytes, 0);
            LLVMBuildGEP2(self.0, LLVMInt8TypeInContext(context), pointer.0, &mut offset, 1, c"".as_ptr()).convert()
        }
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        // SAFETY: `Value` is a transparent wrapper, and LLVM only reads the array.
        unsafe {
            let call = LLVMBuildCall2(self.0, function.value_type().0, function.0, start, count, c"".as_ptr());
            LLVMSetInstructionCallConv(call, function.convention());
            call.convert()
        }
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the builder's one owner.
        unsafe { LLVMDisposeBuilder(self.0) }
    }
}
