//! LLVM's instructions.

use std::ffi::{CStr, c_char};

use cruller_ir::Op;
use cruller_llvm::llvm_sys::{LLVMAtomicOrdering, LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate};

use crate::operations::read_modify_write;
use crate::{Ty, Val, Writer, live};

pub(crate) const NAMELESS: *const c_char = c"".as_ptr();
const SEQUENTIAL: LLVMAtomicOrdering = LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent;

impl Writer<'_> {
    /// A binary operator, without flags.
    pub fn binary(&self, opcode: LLVMOpcode, a: Val, b: Val) -> Val {
        Val(llvm!(LLVMBuildBinOp(self.builder, opcode, a.0, b.0, NAMELESS)))
    }

    /// `a + b`, on integers.
    pub fn add(&self, a: Val, b: Val) -> Val {
        if llvm!(LLVMIsNull(b.0)) != 0 { a } else { self.binary(LLVMOpcode::LLVMAdd, a, b) }
    }

    /// `a - b`, on integers.
    pub fn sub(&self, a: Val, b: Val) -> Val {
        self.binary(LLVMOpcode::LLVMSub, a, b)
    }

    /// `a * b`, on integers.
    pub fn mul(&self, a: Val, b: Val) -> Val {
        self.binary(LLVMOpcode::LLVMMul, a, b)
    }

    pub(crate) fn negate(&self, value: Val) -> Val {
        Val(llvm!(LLVMBuildFNeg(self.builder, value.0, NAMELESS)))
    }

    /// Makes any poison in a value some fixed bits.
    pub fn freeze(&self, value: Val) -> Val {
        Val(llvm!(LLVMBuildFreeze(self.builder, value.0, NAMELESS)))
    }

    /// Compares integers.
    pub fn compare(&self, predicate: LLVMIntPredicate, a: Val, b: Val) -> Val {
        Val(llvm!(LLVMBuildICmp(self.builder, predicate, a.0, b.0, NAMELESS)))
    }

    /// Compares floats.
    pub fn compare_floats(&self, predicate: LLVMRealPredicate, a: Val, b: Val) -> Val {
        Val(llvm!(LLVMBuildFCmp(self.builder, predicate, a.0, b.0, NAMELESS)))
    }

    /// `condition ? a : b`.
    pub fn select(&self, condition: Val, a: Val, b: Val) -> Val {
        match self.as_truth(condition) {
            Some(false) => b,
            None if let Some(opposite) = self.complement(condition) => self.select(opposite, b, a),
            None if a != b => {
                let condition = self.comparison(condition).unwrap_or(condition);
                Val(llvm!(LLVMBuildSelect(self.builder, condition.0, a.0, b.0, NAMELESS)))
            }
            _ => a,
        }
    }

    /// Converts each lane to another element type.
    pub(crate) fn cast(&self, opcode: LLVMOpcode, value: Val, element: Ty) -> Val {
        Val(llvm!(LLVMBuildCast(self.builder, opcode, value.0, self.like(value, element).0, NAMELESS)))
    }

    /// Truncates or extends each lane of an integer.
    pub fn resize(&self, value: Val, bits: u32, signed: bool) -> Val {
        Val(llvm!(LLVMBuildIntCast2(
            self.builder,
            value.0,
            self.like(value, self.int(bits)).0,
            signed.into(),
            NAMELESS
        )))
    }

    /// The same bits as another type.
    pub fn reinterpret(&self, value: Val, ty: Ty) -> Val {
        let opcode = match (self.is_pointer(self.ty(value)), self.is_pointer(ty)) {
            (true, false) => LLVMOpcode::LLVMPtrToInt,
            (false, true) => LLVMOpcode::LLVMIntToPtr,
            _ => LLVMOpcode::LLVMBitCast,
        };
        Val(llvm!(LLVMBuildCast(self.builder, opcode, value.0, ty.0, NAMELESS)))
    }

    /// One lane of a vector. The index must be in range.
    pub fn extract(&self, vector: Val, lane: Val) -> Val {
        Val(llvm!(LLVMBuildExtractElement(self.builder, vector.0, lane.0, NAMELESS)))
    }

    /// One lane of a vector, by a constant index.
    pub fn lane(&self, vector: Val, lane: usize) -> Val {
        self.extract(vector, self.size(lane as u64))
    }

    /// A vector of scalars.
    pub fn assemble(&self, scalars: &[Val]) -> Val {
        self.insert_all(scalars, scalars.len())
    }

    /// The same, if all the scalars are lanes of one vector.
    pub fn reassemble(&self, scalars: &[Val]) -> Option<Val> {
        let origin = |scalar: &Val| {
            let lane = live(llvm!(LLVMIsAExtractElementInst(scalar.0)))?;
            let [vector, index] = [0, 1].map(|index| Val(llvm!(LLVMGetOperand(lane, index))));
            Some((vector, self.as_constants(index)?[0] as usize))
        };
        let (vectors, lanes): (Vec<Val>, Vec<usize>) = scalars.iter().map(origin).collect::<Option<_>>()?;
        let is_one = vectors.iter().all(|&vector| vector == vectors[0]);
        is_one.then(|| self.shuffle(vectors[0], None, lanes.into_iter().map(Some)))
    }

    fn insert_all(&self, scalars: &[Val], lanes: usize) -> Val {
        (0..).zip(scalars).fold(self.unused(self.vector(self.ty(scalars[0]), lanes)), |vector, (lane, scalar)| {
            Val(llvm!(LLVMBuildInsertElement(self.builder, vector.0, scalar.0, self.size(lane).0, NAMELESS)))
        })
    }

    /// A vector with one scalar in each lane.
    pub fn splat(&self, scalar: Val, lanes: usize) -> Val {
        if self.truths_in_lanes && self.bits(self.ty(scalar)) == 1 {
            return self.release(self.splat(self.resize(scalar, 32, true), lanes));
        }
        self.shuffle(self.insert_all(&[scalar], lanes), None, std::iter::repeat_n(Some(0), lanes))
    }

    /// Picks lanes of `a` followed by `b`. A lane without an index holds some bits.
    pub fn shuffle(&self, a: Val, b: Option<Val>, indices: impl IntoIterator<Item = Option<usize>>) -> Val {
        let indices: Vec<Option<usize>> = indices.into_iter().collect();
        let lanes = self.length(self.ty(a)).expect("only vectors are shuffled");
        if indices.len() == lanes && (0..).zip(&indices).all(|(lane, index)| index.is_none_or(|index| index == lane)) {
            return a;
        }
        let has_gaps = indices.contains(&None);
        let index = |index: Option<usize>| {
            index.map_or(self.unused(self.int(32)), |index| self.constant(self.int(32), index as u64))
        };
        let (b, mask) =
            (b.unwrap_or(self.unused(self.ty(a))), self.constant_vector(indices.into_iter().map(index).collect()));
        let shuffled = Val(llvm!(LLVMBuildShuffleVector(self.builder, a.0, b.0, mask.0, NAMELESS)));
        if has_gaps { self.freeze(shuffled) } else { shuffled }
    }

    /// Adds signed bytes to a pointer. Either may be a vector.
    pub fn offset(&self, pointer: Val, mut bytes: Val) -> Val {
        Val(llvm!(LLVMBuildGEP2(self.builder, self.int(8).0, pointer.0, &raw mut bytes.0, 1, NAMELESS)))
    }

    /// The scalar pointer and the offsets that [`Self::offset`] made a vector of pointers from.
    pub fn base_and_offsets(&self, pointers: Val) -> Option<[Val; 2]> {
        let sum = live(llvm!(LLVMIsAGetElementPtrInst(pointers.0)))?;
        Some([0, 1].map(|index| Val(llvm!(LLVMGetOperand(sum, index)))))
            .filter(|&[base, _]| self.length(self.ty(base)).is_none())
    }

    /// Adds a constant number of bytes to a pointer.
    pub fn displace(&self, pointer: Val, bytes: i64) -> Val {
        if bytes == 0 { pointer } else { self.offset(pointer, self.size(bytes as u64)) }
    }

    /// Reads memory of any alignment.
    pub fn load(&self, ty: Ty, pointer: Val) -> Val {
        let load = llvm!(LLVMBuildLoad2(self.builder, ty.0, pointer.0, NAMELESS));
        llvm!(LLVMSetAlignment(load, 1));
        Val(load)
    }

    /// Reads memory even if LLVM knows what it holds.
    pub fn reload(&self, ty: Ty, pointer: Val) -> Val {
        let load = self.load(ty, pointer);
        llvm!(LLVMSetVolatile(load.0, 1));
        load
    }

    /// Writes memory of any alignment.
    pub fn store(&self, pointer: Val, value: Val) {
        let value = self.for_store(value);
        let store = llvm!(LLVMBuildStore(self.builder, value.0, pointer.0));
        llvm!(LLVMSetAlignment(store, 1));
    }

    /// Writes a whole aligned vector past the caches. Other threads see it only after a fence.
    pub fn stream(&self, pointer: Val, vector: Val, align: u32) {
        let store = llvm!(LLVMBuildStore(self.builder, vector.0, pointer.0));
        llvm!(LLVMSetAlignment(store, align));
        self.annotate(Val(store), c"nontemporal", &[self.constant(self.int(32), 1)]);
    }

    /// Gives an instruction metadata that lists these constants.
    pub(crate) fn annotate(&self, instruction: Val, name: &CStr, constants: &[Val]) {
        let kind = llvm!(LLVMGetMDKindIDInContext(self.context, name.as_ptr(), name.count_bytes() as u32));
        let mut operands: Vec<_> = constants.iter().map(|constant| llvm!(LLVMValueAsMetadata(constant.0))).collect();
        let node = llvm!(LLVMMDNodeInContext2(self.context, operands.as_mut_ptr(), operands.len()));
        let node = llvm!(LLVMMetadataAsValue(self.context, node));
        llvm!(LLVMSetMetadata(instruction.0, kind, node));
    }

    /// A sequentially consistent read-modify-write. Gives the old value.
    pub fn atomic(&self, op: Op, pointer: Val, operand: Val) -> Val {
        let op = read_modify_write(op);
        Val(llvm!(LLVMBuildAtomicRMW(self.builder, op, pointer.0, operand.0, SEQUENTIAL, 0)))
    }

    /// A sequentially consistent compare-and-swap. Gives the old value.
    pub fn compare_swap(&self, pointer: Val, expected: Val, new: Val) -> Val {
        let pair = llvm!(LLVMBuildAtomicCmpXchg(self.builder, pointer.0, expected.0, new.0, SEQUENTIAL, SEQUENTIAL, 0));
        Val(llvm!(LLVMBuildExtractValue(self.builder, pair, 0, NAMELESS)))
    }

    /// Keeps accesses from moving past this point: in the compiler, and with `hardware` in the processor too.
    pub fn fence(&self, hardware: bool) {
        llvm!(LLVMBuildFence(self.builder, SEQUENTIAL, (!hardware).into(), NAMELESS));
    }
}
