//! Structured control flow.

use cruller_llvm::llvm_sys::LLVMIntPredicate;
use cruller_llvm::llvm_sys::prelude::LLVMBasicBlockRef;

use crate::{Val, Writer};

impl Writer<'_> {
    pub(crate) fn here(&self) -> LLVMBasicBlockRef {
        llvm!(LLVMGetInsertBlock(self.builder))
    }

    fn new_block(&self) -> LLVMBasicBlockRef {
        llvm!(LLVMCreateBasicBlockInContext(self.context, c"".as_ptr()))
    }

    fn enter(&self, block: LLVMBasicBlockRef) {
        llvm!(LLVMAppendExistingBasicBlock(self.function, block));
        llvm!(LLVMPositionBuilderAtEnd(self.builder, block));
    }

    fn phi(&self, mut value: Val, mut from: LLVMBasicBlockRef) -> Val {
        let phi = llvm!(LLVMBuildPhi(self.builder, self.ty(value).0, c"".as_ptr()));
        llvm!(LLVMAddIncoming(phi, &raw mut value.0, &raw mut from, 1));
        Val(phi)
    }

    fn feed(&self, phis: &[Val], values: Vec<Val>, mut from: LLVMBasicBlockRef) {
        assert_eq!(phis.len(), values.len());
        for (phi, mut value) in phis.iter().zip(values) {
            llvm!(LLVMAddIncoming(phi.0, &raw mut value.0, &raw mut from, 1));
        }
    }

    /// Writes `arm(true)` and `arm(false)` behind a branch, and merges their values. A constant needs only one.
    pub fn choose(&self, condition: Val, mut arm: impl FnMut(bool) -> Vec<Val>) -> Vec<Val> {
        if let Some(truth) = self.as_truth(condition) {
            return arm(truth);
        }
        let [taken, other, after] = [(); 3].map(|()| self.new_block());
        llvm!(LLVMBuildCondBr(self.builder, condition.0, taken, other));
        let [first, second] = [(true, taken), (false, other)].map(|(truth, block)| {
            self.enter(block);
            let values = arm(truth);
            llvm!(LLVMBuildBr(self.builder, after));
            (values, self.here())
        });
        self.enter(after);
        let phis: Vec<Val> = first.0.into_iter().map(|value| self.phi(value, first.1)).collect();
        self.feed(&phis, second.0, second.1);
        phis
    }

    /// Writes code that runs if a condition holds. Otherwise its values are zeros. It is written in any case.
    pub fn when(&self, condition: Val, body: impl FnOnce() -> Vec<Val>) -> Vec<Val> {
        let condition = if self.as_truth(condition) == Some(false) { self.freeze(condition) } else { condition };
        let (mut body, mut values) = (Some(body), Vec::new());
        self.choose(condition, |_| match body.take() {
            Some(body) => {
                values = body();
                values.clone()
            }
            None => values.iter().map(|&value| self.constant_like(value, 0)).collect(),
        })
    }

    /// Tells LLVM what a condition usually is.
    pub fn expect(&self, condition: Val, usual: bool) -> Val {
        if self.as_truth(condition).is_some() {
            return condition;
        }
        self.intrinsic("expect", &[self.int(1)], &[condition, self.constant_like(condition, usual.into())])
    }

    /// A loop that runs at least once. `body` gives whether to repeat, and the next values of its parameters.
    /// What it computes may be used after the loop.
    pub fn repeat(&self, initial: &[Val], body: impl FnOnce(&[Val]) -> (Val, Vec<Val>)) {
        let (before, header, after) = (self.here(), self.new_block(), self.new_block());
        llvm!(LLVMBuildBr(self.builder, header));
        self.enter(header);
        let phis: Vec<Val> = initial.iter().map(|&value| self.phi(value, before)).collect();
        let (again, next) = body(&phis);
        self.feed(&phis, next, self.here());
        llvm!(LLVMBuildCondBr(self.builder, again.0, header, after));
        self.enter(after);
    }

    /// Runs `body` for `start`, and for each further step that is below `end`.
    pub fn count(&self, start: Val, end: Val, step: u32, body: impl FnOnce(Val)) {
        let advance = |index: Val| {
            let next = self.add(index, self.constant_like(index, step.into()));
            (self.compare(LLVMIntPredicate::LLVMIntULT, next, end), vec![next])
        };
        if self.as_truth(advance(start).0) == Some(false) {
            return body(start);
        }
        self.repeat(&[start], |index| {
            body(index[0]);
            advance(index[0])
        });
    }
}
