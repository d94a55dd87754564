//! What only a GPU needs: address spaces, exact alignment, relaxed atomics and inline assembly.

use std::ffi::CStr;

use cruller_ir::Op;
use cruller_llvm::llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMInlineAsmDialect};

use crate::instructions::NAMELESS;
use crate::operations::read_modify_write;
use crate::writer::attribute_kind;
use crate::{Ty, Val, Writer};

const RELAXED: LLVMAtomicOrdering = LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;

impl Writer<'_> {
    /// The type of pointers into one of the target's address spaces.
    pub fn pointer(&self, space: u32) -> Ty {
        Ty(llvm!(LLVMPointerTypeInContext(self.context, space)))
    }

    /// A pointer to the same byte in another address space.
    pub fn change_space(&self, pointer: Val, ty: Ty) -> Val {
        Val(llvm!(LLVMBuildPointerCast(self.builder, pointer.0, ty.0, NAMELESS)))
    }

    /// The address of bytes that the launch provides.
    pub fn external(&self, name: &CStr, space: u32, align: u32) -> Val {
        let ty = llvm!(LLVMArrayType2(self.int(8).0, 0));
        let global = llvm!(LLVMAddGlobalInAddressSpace(self.module, ty, name.as_ptr(), space));
        llvm!(LLVMSetAlignment(global, align));
        Val(global)
    }

    /// Reads memory at an address of known alignment.
    pub fn load_aligned(&self, ty: Ty, pointer: Val, align: u32, volatile: bool) -> Val {
        self.qualify(self.load(ty, pointer), align, volatile)
    }

    /// Reads memory that nothing writes while the function runs.
    pub fn load_invariant(&self, ty: Ty, pointer: Val, align: u32) -> Val {
        let load = self.load_aligned(ty, pointer, align, false);
        self.annotate(load, c"invariant.load", &[]);
        load
    }

    /// Writes memory at an address of known alignment.
    pub fn store_aligned(&self, pointer: Val, value: Val, align: u32, volatile: bool) {
        self.qualify(Val(llvm!(LLVMBuildStore(self.builder, value.0, pointer.0))), align, volatile);
    }

    fn qualify(&self, access: Val, align: u32, volatile: bool) -> Val {
        llvm!(LLVMSetAlignment(access.0, align));
        llvm!(LLVMSetVolatile(access.0, volatile.into()));
        access
    }

    /// A read-modify-write that orders nothing else, and is atomic across the device. Gives the old value.
    pub fn relaxed_atomic(&self, op: Op, pointer: Val, operand: Val) -> Val {
        let op = read_modify_write(op);
        Val(llvm!(LLVMBuildAtomicRMWSyncScope(self.builder, op, pointer.0, operand.0, RELAXED, self.device_scope())))
    }

    /// The same for a compare-and-swap.
    pub fn relaxed_compare_swap(&self, pointer: Val, expected: Val, new: Val) -> Val {
        let (builder, scope) = (self.builder, self.device_scope());
        let pair =
            llvm!(LLVMBuildAtomicCmpXchgSyncScope(builder, pointer.0, expected.0, new.0, RELAXED, RELAXED, scope));
        Val(llvm!(LLVMBuildExtractValue(builder, pair, 0, NAMELESS)))
    }

    fn device_scope(&self) -> u32 {
        let name = c"device";
        llvm!(LLVMGetSyncScopeID(self.context, name.as_ptr(), name.count_bytes()))
    }

    /// Inline assembly that may do anything, and may involve other threads.
    pub fn assembly(&self, text: &[u8], constraints: &[u8], operands: &[Val], results: &[Ty]) -> Vec<Val> {
        let returned = match results {
            [] => llvm!(LLVMVoidTypeInContext(self.context)),
            [only] => only.0,
            _ => llvm!(LLVMStructTypeInContext(
                self.context,
                results.as_ptr().cast_mut().cast(),
                results.len() as u32,
                0
            )),
        };
        let mut types: Vec<_> = operands.iter().map(|&operand| self.ty(operand).0).collect();
        let ty = llvm!(LLVMFunctionType(returned, types.as_mut_ptr(), types.len() as u32, 0));
        let (has_effects, aligns_stack, throws) = (1, 0, 0);
        let callee = llvm!(LLVMGetInlineAsm(
            ty,
            text.as_ptr().cast(),
            text.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            has_effects,
            aligns_stack,
            LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            throws,
        ));
        let values = operands.as_ptr().cast_mut().cast();
        let call = llvm!(LLVMBuildCall2(self.builder, ty, callee, values, operands.len() as u32, NAMELESS));
        let kind = attribute_kind(c"convergent");
        let convergent = llvm!(LLVMCreateEnumAttribute(self.context, kind, 0));
        llvm!(LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, convergent));
        let member = |index| Val(llvm!(LLVMBuildExtractValue(self.builder, call, index, NAMELESS)));
        if results.len() == 1 { vec![Val(call)] } else { (0..results.len() as u32).map(member).collect() }
    }
}
