//! Contexts and modules: reading, linking, optimising and writing them.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::{fmt, iter, mem, ptr};

use cruller_llvm::llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use cruller_llvm::llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use cruller_llvm::llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use cruller_llvm::llvm_sys::core::*;
use cruller_llvm::llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
use cruller_llvm::llvm_sys::error::{LLVMErrorRef, LLVMGetErrorMessage};
use cruller_llvm::llvm_sys::ir_reader::LLVMParseIRInContext2;
use cruller_llvm::llvm_sys::linker::LLVMLinkModules2;
use cruller_llvm::llvm_sys::prelude::*;
use cruller_llvm::llvm_sys::target::LLVMGetModuleDataLayout;
use cruller_llvm::llvm_sys::{LLVMDiagnosticSeverity, LLVMMemoryBuffer};

use super::*;

/// How large a loop may become by full unrolling. `shim/passes.cpp` has the same structure, and tells what each means.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Unrolling {
    pub plain: u32,
    pub private_array: u32,
    pub arithmetic: u32,
}

unsafe extern "C" {
    fn cruller_run_passes(module: LLVMModuleRef, pipeline: *const c_char, limits: &Unrolling) -> LLVMErrorRef;
    fn cruller_link_needed(target: LLVMModuleRef, source: LLVMModuleRef) -> bool;
}

/// The owner of types and constants. It keeps LLVM's error messages, which would otherwise end the process.
pub struct Context(pub(super) LLVMContextRef, Box<RefCell<String>>);

extern "C" fn keep_error(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
    // SAFETY: `errors` is the box of a live `Context`, and the description is ours to free.
    unsafe {
        if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            (*errors.cast::<RefCell<String>>()).replace(take_message(LLVMGetDiagInfoDescription(diagnostic)));
        }
    }
}

/// Lends bytes to LLVM, which must be done with them before they go.
fn lend(bytes: &[u8]) -> *mut LLVMMemoryBuffer {
    // SAFETY: the length is passed, and no terminator is promised.
    unsafe { LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr(), 0) }
}

impl Context {
    pub fn new() -> Self {
        let errors = Box::<RefCell<String>>::default();
        // SAFETY: the box is dropped after the context.
        unsafe {
            let context = LLVMContextCreate();
            LLVMContextSetDiagnosticHandler(context, Some(keep_error), ptr::from_ref(&*errors).cast_mut().cast());
            Self(context, errors)
        }
    }

    methods! {
        pub fn int(bits: u32) -> Type = LLVMIntTypeInContext;
        pub fn float() -> Type = LLVMFloatTypeInContext;
        pub fn void() -> Type = LLVMVoidTypeInContext;
    }

    pub fn pointer(&self, space: AddressSpace) -> Type {
        // SAFETY: the context is live.
        unsafe { LLVMPointerTypeInContext(self.0, space as u32) }.convert()
    }

    pub fn raw(&self) -> LLVMContextRef {
        self.0
    }

    fn outcome(&self, failed: bool) -> Result<(), String> {
        if failed { Err(self.1.take()) } else { Ok(()) }
    }

    /// Reads and verifies bitcode.
    pub fn read_bitcode(&self, bitcode: &[u8]) -> Result<Module<'_>, String> {
        let (buffer, mut module) = (lend(bitcode), ptr::null_mut());
        // SAFETY: this reader is done with the buffer when it returns, and does not free it.
        self.outcome(unsafe {
            let failed = LLVMParseBitcodeInContext2(self.0, buffer, &mut module);
            LLVMDisposeMemoryBuffer(buffer);
            failed != 0
        })?;
        Module(module, self).verified()
    }

    /// Reads bitcode but for the bodies of its functions, which linking reads as it needs them. It is not verified.
    pub fn read_lazily<'a>(&'a self, bitcode: &'a [u8]) -> Result<Module<'a>, String> {
        let mut module = ptr::null_mut();
        // SAFETY: the module owns the buffer, and cannot outlive the bytes.
        self.outcome(unsafe { LLVMGetBitcodeModuleInContext2(self.0, lend(bitcode), &mut module) } != 0)?;
        Ok(Module(module, self))
    }

    /// Reads and verifies LLVM's text form.
    pub fn read_text(&self, text: &str) -> Result<Module<'_>, String> {
        let (mut module, mut message) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the copy has the terminator that the parser needs. The parser does not free it.
        unsafe {
            // Clang may have turned names off, and the parser needs them.
            LLVMContextSetDiscardValueNames(self.0, 0);
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), c"".as_ptr());
            let failed = LLVMParseIRInContext2(self.0, buffer, &mut module, &mut message);
            LLVMDisposeMemoryBuffer(buffer);
            if failed != 0 { Err(take_message(message)) } else { Module(module, self).verified() }
        }
    }

    /// An empty module.
    pub fn module(&self, triple: &CStr, layout: &CStr) -> Module<'_> {
        // SAFETY: the context is live.
        let module = Module(unsafe { LLVMModuleCreateWithNameInContext(c"".as_ptr(), self.0) }, self);
        module.retarget(triple.as_ptr(), layout.as_ptr());
        module
    }

    /// Takes ownership of a module.
    ///
    /// # Safety
    ///
    /// The module belongs to this context, and nothing else owns it.
    pub unsafe fn adopt(&self, module: LLVMModuleRef) -> Module<'_> {
        Module(module, self)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: modules and builders borrow the context, so none is left.
        unsafe { LLVMContextDispose(self.0) }
    }
}

/// Functions and global variables.
pub struct Module<'c>(LLVMModuleRef, &'c Context);

impl<'c> Module<'c> {
    methods! {
        pub fn layout() -> Layout = LLVMGetModuleDataLayout;
        fn first_function() -> Option<Value> = LLVMGetFirstFunction;
        fn first_global() -> Option<Value> = LLVMGetFirstGlobal;
        fn function_named(name: *const c_char, length: usize) -> Option<Value> = LLVMGetNamedFunctionWithLength;
        fn add_function(name: *const c_char, ty: Type) -> Value = LLVMAddFunction;
        fn triple() -> *const c_char = LLVMGetTarget;
        fn layout_text() -> *const c_char = LLVMGetDataLayoutStr;
        fn set_triple(triple: *const c_char) = LLVMSetTarget;
        fn set_layout(layout: *const c_char) = LLVMSetDataLayout;
    }

    pub fn context(&self) -> &'c Context {
        self.1
    }

    pub fn functions(&self) -> impl Iterator<Item = Value> + use<> {
        iter::successors(self.first_function(), Value::next_function)
    }

    pub fn globals(&self) -> impl Iterator<Item = Value> + use<> {
        iter::successors(self.first_global(), Value::next_global)
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        self.function_named(name.as_ptr().cast(), name.len())
    }

    /// The calls of the function of this name.
    pub fn calls_of(&self, name: &str) -> Vec<Value> {
        self.function(name).map_or_default(Value::calls)
    }

    /// The function of this name, which is declared if it is new.
    pub fn declare(&self, name: &str, ty: Type) -> Value {
        self.function(name).unwrap_or_else(|| {
            let name = CString::new(name).unwrap_or_default();
            self.add_function(name.as_ptr(), ty)
        })
    }

    /// A new function that only returns. If the name is taken, it gets a number at its end.
    pub fn define(&self, name: &str, ty: Type) -> Value {
        let function = self.add_function(CString::new(name).unwrap_or_default().as_ptr(), ty);
        // SAFETY: the builder lives only here.
        unsafe {
            let builder = LLVMCreateBuilderInContext(self.1.0);
            LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(self.1.0, function.0, c"".as_ptr()));
            LLVMBuildRetVoid(builder);
            LLVMDisposeBuilder(builder);
        }
        function
    }

    /// The declaration of an intrinsic for its overloaded types.
    pub fn intrinsic(&self, name: &str, types: &[Type]) -> Value {
        // SAFETY: both lengths are passed. `Type` is a transparent wrapper, and LLVM only reads the array.
        unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            LLVMGetIntrinsicDeclaration(self.0, id, types.as_ptr().cast_mut().cast(), types.len()).convert()
        }
    }

    fn retarget(&self, triple: *const c_char, layout: *const c_char) {
        self.set_triple(triple);
        self.set_layout(layout);
    }

    /// The same module, if it is well formed.
    pub fn verified(self) -> Result<Self, String> {
        let mut message = ptr::null_mut();
        // SAFETY: the module is live, and the message is ours to free.
        let (failed, message) = unsafe {
            let failed = LLVMVerifyModule(self.0, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message);
            (failed != 0, take_message(message))
        };
        if failed { Err(message) } else { Ok(self) }
    }

    /// Moves all of `other` into this module.
    pub fn link(&self, other: Module<'c>) -> Result<(), String> {
        let source = other.0;
        other.retarget(self.triple(), self.layout_text());
        mem::forget(other);
        // SAFETY: both belong to one context, and the linker frees the source.
        self.1.outcome(unsafe { LLVMLinkModules2(self.0, source) } != 0)
    }

    /// Reads from bitcode the definitions that this module lacks and what they use, and nothing else.
    pub fn link_needed(&self, bitcode: &[u8]) -> Result<(), String> {
        let source = mem::ManuallyDrop::new(self.1.read_lazily(bitcode)?);
        source.retarget(self.triple(), self.layout_text());
        // SAFETY: both belong to one context, and the linker frees the source.
        self.1.outcome(unsafe { cruller_link_needed(self.0, source.0) })
    }

    /// Runs a pipeline in the syntax of `opt -passes`. Handles to what the passes may delete die here.
    pub fn run_passes(&self, pipeline: &str, unrolling: Unrolling) {
        let pipeline = CString::new(pipeline).expect("a pipeline is text");
        // SAFETY: the arguments are live, and an error's message is a terminated string.
        unsafe {
            let error = cruller_run_passes(self.0, pipeline.as_ptr(), &unrolling);
            assert!(error.is_null(), "{:?}", CStr::from_ptr(LLVMGetErrorMessage(error)));
        }
    }

    /// Removes the source positions.
    pub fn strip_positions(&self) {
        // SAFETY: the module is live.
        unsafe { LLVMStripModuleDebugInfo(self.0) };
    }

    /// Adds an array of local memory.
    pub fn add_local(&self, element: Type, count: u64) -> Value {
        // SAFETY: the type belongs to the module's context.
        unsafe {
            let ty = LLVMArrayType2(element.0, count);
            let global = LLVMAddGlobalInAddressSpace(self.0, ty, c"".as_ptr(), AddressSpace::Local as u32);
            LLVMSetInitializer(global, LLVMGetUndef(ty));
            global.convert()
        }
    }

    pub fn bitcode(&self) -> Vec<u8> {
        // SAFETY: the bytes are copied before the buffer is freed.
        unsafe {
            let buffer = LLVMWriteBitcodeToMemoryBuffer(self.0);
            let bytes = borrow_bytes(LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the string is ours to free.
        formatter.write_str(&unsafe { take_message(LLVMPrintModuleToString(self.0)) })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: this is the module's one owner.
        unsafe { LLVMDisposeModule(self.0) }
    }
}
