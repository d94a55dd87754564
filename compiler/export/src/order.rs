//! Reorders instructions so that fewer values are live at once.

use std::iter::successors;

use cruller_llvm::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};
use cruller_llvm::llvm_sys::{LLVMAttributeFunctionIndex, LLVMOpcode};
use rustc_hash::FxHashSet;

use crate::writer::attribute_kind;
use crate::{Writer, live};

impl Writer<'_> {
    /// Moves each computation down to the first instruction of its block that needs it, operands first. Code that was
    /// written a step at a time for many vectors then runs many steps at a time for a few.
    pub fn order_depth_first(&self) {
        let (here, first) = (self.here(), live(llvm!(LLVMGetFirstBasicBlock(self.function))));
        // Otherwise each instruction that moves would take the builder's source position.
        llvm!(LLVMSetCurrentDebugLocation2(self.builder, std::ptr::null_mut()));
        successors(first, |&block| live(llvm!(LLVMGetNextBasicBlock(block)))).for_each(|block| self.order_block(block));
        llvm!(LLVMPositionBuilderAtEnd(self.builder, here));
    }

    fn order_block(&self, block: LLVMBasicBlockRef) {
        let first = live(llvm!(LLVMGetFirstInstruction(block)));
        let all: Vec<LLVMValueRef> = successors(first, |&inst| live(llvm!(LLVMGetNextInstruction(inst))))
            .filter(|&inst| llvm!(LLVMIsAPHINode(inst)).is_null())
            .collect();
        let mut order = Order { waiting: all.iter().copied().collect(), placed: Vec::new() };
        let mut loads = Vec::new();
        let (body, end) = all.split_at(all.len() - usize::from(!llvm!(LLVMGetBasicBlockTerminator(block)).is_null()));
        for &inst in body {
            if !llvm!(LLVMIsALoadInst(inst)).is_null() && llvm!(LLVMGetVolatile(inst)) == 0 {
                loads.push(inst);
            } else if !is_pure(inst) {
                order.place_operands(inst);
                loads.drain(..).chain([inst]).for_each(|inst| order.place(inst));
            }
        }
        // What is left serves other blocks, or nothing. The last results lead to the others.
        let has_user_in_block = order.waiting.iter().flat_map(|&inst| operands(inst)).collect::<FxHashSet<_>>();
        let results = body.iter().filter(|inst| !has_user_in_block.contains(inst));
        results.chain(body).chain(end).for_each(|&inst| order.place(inst));
        llvm!(LLVMPositionBuilderAtEnd(self.builder, block));
        for inst in order.placed {
            llvm!(LLVMInstructionRemoveFromParent(inst));
            llvm!(LLVMInsertIntoBuilder(self.builder, inst));
        }
    }
}

struct Order {
    waiting: FxHashSet<LLVMValueRef>,
    placed: Vec<LLVMValueRef>,
}

impl Order {
    fn place(&mut self, inst: LLVMValueRef) {
        if self.waiting.remove(&inst) {
            self.place_operands(inst);
            self.placed.push(inst);
        }
    }

    fn place_operands(&mut self, inst: LLVMValueRef) {
        operands(inst).for_each(|operand| self.place(operand));
    }
}

fn operands(inst: LLVMValueRef) -> impl Iterator<Item = LLVMValueRef> {
    (0..llvm!(LLVMGetNumOperands(inst)) as u32).map(move |index| llvm!(LLVMGetOperand(inst, index)))
}

fn is_pure(inst: LLVMValueRef) -> bool {
    use LLVMOpcode::*;
    match llvm!(LLVMGetInstructionOpcode(inst)) {
        LLVMLoad | LLVMStore | LLVMAlloca | LLVMFence | LLVMAtomicRMW | LLVMAtomicCmpXchg => false,
        LLVMCall => {
            let (callee, kind) = (llvm!(LLVMGetCalledValue(inst)), attribute_kind(c"memory"));
            let memory = live(llvm!(LLVMGetEnumAttributeAtIndex(callee, LLVMAttributeFunctionIndex, kind)));
            memory.is_some_and(|memory| llvm!(LLVMGetEnumAttributeValue(memory)) == 0)
        }
        _ => true,
    }
}
