//! Values of every kind, and basic blocks.

use std::ffi::{CStr, c_char};
use std::{fmt, iter, slice, str};

use cruller_llvm::llvm_sys::core::*;
use cruller_llvm::llvm_sys::debuginfo::*;
use cruller_llvm::llvm_sys::prelude::*;
use cruller_llvm::llvm_sys::{
    LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex, LLVMGEPFlagNUW,
};

use super::*;

handle! {
    /// A constant, global, function, argument, instruction or piece of metadata.
    Value(LLVMValueRef)
}

handle! {
    /// A basic block.
    Block(LLVMBasicBlockRef)
}

handle! {
    /// One operand's reference to a value.
    Use(LLVMUseRef)
}

impl Use {
    methods! {
        fn next() -> Option<Use> = LLVMGetNextUse;
        fn user() -> Value = LLVMGetUser;
    }
}

impl Block {
    methods! {
        pub fn first() -> Value = LLVMGetFirstInstruction;
        pub fn terminator() -> Value = LLVMGetBasicBlockTerminator;
        pub fn function() -> Value = LLVMGetBasicBlockParent;
        fn next() -> Option<Block> = LLVMGetNextBasicBlock;
    }

    /// The instructions in order. The one that was given last may be erased.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        iter::successors(Some(self.first()), Value::next_instruction)
    }
}

unsafe extern "C" {
    /// `llvm-sys` declares the second parameter wrongly.
    fn LLVMGetRawDataValues(array: LLVMValueRef, size: &mut usize) -> *const c_char;
    fn cruller_clear_fast_math(instruction: LLVMValueRef);
    fn cruller_bit_field(constant: LLVMValueRef, start: u32, count: u32) -> u64;
}

/// Any value.
impl Value {
    methods! {
        pub fn ty() -> Type = LLVMTypeOf;
        pub fn kind() -> ValueKind = LLVMGetValueKind;
        pub fn is_constant() -> bool = LLVMIsConstant;
        pub fn operand(index: u32) -> Value = LLVMGetOperand;
        pub fn set_operand(index: u32, value: Value) = LLVMSetOperand;
        pub fn replace_uses(with: Value) = LLVMReplaceAllUsesWith;
        fn operand_count() -> i32 = LLVMGetNumOperands;
        fn first_use() -> Option<Use> = LLVMGetFirstUse;
    }

    pub fn name(&self) -> &str {
        let mut length = 0;
        // SAFETY: LLVM gives the length, and the name lives with the value.
        let bytes = unsafe { borrow_bytes(LLVMGetValueName2(self.0, &mut length), length) };
        str::from_utf8(bytes).unwrap_or_default()
    }

    /// The operands of an instruction or constant.
    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count().max(0) as u32).map(move |index| self.operand(index))
    }

    /// What uses a global, argument or instruction, once for each use.
    pub fn users(self) -> Vec<Value> {
        iter::successors(self.first_use(), Use::next).map(|place| place.user()).collect()
    }

    pub fn is_used(self) -> bool {
        self.first_use().is_some()
    }

    /// The operation of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            ValueKind::LLVMInstructionValueKind => Some(self.instruction_opcode()),
            ValueKind::LLVMConstantExprValueKind => Some(self.constant_opcode()),
            _ => None,
        }
    }

    fn context(self) -> LLVMContextRef {
        // SAFETY: every value has a type.
        unsafe { LLVMGetTypeContext(self.ty().0) }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the string is ours to free.
        formatter.write_str(unsafe { take_message(LLVMPrintValueToString(self.0)) }.trim())
    }
}

/// Constants and global variables.
impl Value {
    methods! {
        /// The bits of an integer of at most 64 bits.
        pub fn unsigned() -> u64 = LLVMConstIntGetZExtValue;
        pub fn signed() -> i64 = LLVMConstIntGetSExtValue;
        /// An element or field of a constant; nothing for a constant expression.
        pub fn member(index: u32) -> Option<Value> = LLVMGetAggregateElement;
        pub fn is_zero() -> bool = LLVMIsNull;
        /// Whether it is undefined or poison.
        pub fn is_undefined() -> bool = LLVMIsUndef;
        pub fn constant_bitcast(to: Type) -> Value = LLVMConstBitCast;
        pub fn constant_pointer(to: Type) -> Value = LLVMConstIntToPtr;
        /// LLVM's passes may then assume nothing of a global's first contents.
        pub fn hide_contents(hidden: bool) = LLVMSetExternallyInitialized;
        pub fn initializer() -> Option<Value> = LLVMGetInitializer;
        /// What a global variable holds, or the type of a function.
        pub fn value_type() -> Type = LLVMGlobalGetValueType;
        pub fn is_declaration() -> bool = LLVMIsDeclaration;
        pub fn linkage() -> Linkage = LLVMGetLinkage;
        pub fn set_linkage(linkage: Linkage) = LLVMSetLinkage;
        /// The stated alignment of a global, an `alloca` or a memory access.
        pub fn alignment() -> u32 = LLVMGetAlignment;
        pub fn set_alignment(bytes: u32) = LLVMSetAlignment;
        pub(super) fn next_global() -> Option<Value> = LLVMGetNextGlobal;
        fn constant_opcode() -> Opcode = LLVMGetConstOpcode;
    }

    /// The bits of an integer constant of at most 64 bits, if this is one.
    pub fn as_int(self) -> Option<u64> {
        let is_int = self.kind() == ValueKind::LLVMConstantIntValueKind && !self.ty().has_members();
        (is_int && self.ty().int_bits() <= 64).then(|| self.unsigned())
    }

    /// The `count` bits from bit `start` of an integer constant of any width.
    pub fn bit_field(self, start: u32, count: u32) -> u64 {
        // SAFETY: it is an integer constant.
        unsafe { cruller_bit_field(self.0, start, count) }
    }

    /// A constant as LLVM writes it after its type.
    pub fn operand_text(self) -> String {
        if self.kind() == ValueKind::LLVMGlobalVariableValueKind {
            return self.to_string().split(" = ").next().unwrap_or_default().into();
        }
        // Poison is written as its type and one word.
        let type_length = self.ty().poison().to_string().len() - "poison".len();
        self.to_string().split_off(type_length)
    }

    /// The bits of a floating-point constant.
    pub fn float_bits(self) -> u64 {
        let width = self.ty().float_bits().expect("a floating-point constant");
        // SAFETY: the context is live.
        let integer = unsafe { LLVMIntTypeInContext(self.context(), width) }.convert();
        self.constant_bitcast(integer).unsigned()
    }

    /// The bytes of a constant array of plain numbers, if this is one.
    pub fn raw_data(&self) -> Option<&[u8]> {
        let mut length = 0;
        let is_data = self.kind() == ValueKind::LLVMConstantDataArrayValueKind;
        // SAFETY: it is such an array, and its bytes live with the context.
        is_data.then(|| unsafe { borrow_bytes(LLVMGetRawDataValues(self.0, &mut length), length) })
    }

    /// The operands of the metadata of this name on a function or a global variable.
    pub fn metadata(self, name: &str) -> Option<Vec<Value>> {
        // SAFETY: the entries are read within their count, and freed after; the node's operands fit the vector.
        unsafe {
            let kind = LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32);
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(self.0, &mut count);
            let index = (0..count as u32).find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node = index.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            let node = LLVMMetadataAsValue(self.context(), node?);
            let mut operands = vec![self; LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr().cast());
            Some(operands)
        }
    }

    /// Gives a function or a global variable metadata that holds one constant.
    pub fn set_metadata(self, name: &str, constant: Value) {
        // SAFETY: all belong to one context.
        unsafe {
            let kind = LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32);
            let node = LLVMMDNodeInContext2(self.context(), &mut LLVMValueAsMetadata(constant.0), 1);
            LLVMGlobalEraseMetadata(self.0, kind);
            LLVMGlobalSetMetadata(self.0, kind, node);
        }
    }

    /// The text of a metadata string; empty for anything else.
    pub fn metadata_text(self) -> String {
        let mut length = 0;
        // SAFETY: LLVM gives the length, or null.
        String::from_utf8_lossy(unsafe { borrow_bytes(LLVMGetMDString(self.0, &mut length), length as usize) }).into()
    }
}

/// The part of a function that an attribute describes.
#[derive(Clone, Copy)]
pub enum Site {
    Function,
    Result,
    Parameter(u32),
}

impl Site {
    fn index(self) -> u32 {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Result => LLVMAttributeReturnIndex,
            Self::Parameter(index) => index + 1,
        }
    }
}

fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the length is passed.
    let kind = unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) };
    assert!(kind != 0, "LLVM has no attribute {name}");
    kind
}

/// Functions.
impl Value {
    methods! {
        pub fn convention() -> u32 = LLVMGetFunctionCallConv;
        pub fn set_convention(convention: u32) = LLVMSetFunctionCallConv;
        pub fn parameter(index: u32) -> Value = LLVMGetParam;
        pub fn parameter_count() -> u32 = LLVMCountParams;
        pub fn entry() -> Block = LLVMGetEntryBasicBlock;
        pub(super) fn next_function() -> Option<Value> = LLVMGetNextFunction;
        fn first_block() -> Option<Block> = LLVMGetFirstBasicBlock;
    }

    pub fn is_kernel(self) -> bool {
        self.convention() == Convention::LLVMSPIRKERNELCallConv as u32 && !self.is_declaration()
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        (0..self.parameter_count()).map(move |index| self.parameter(index))
    }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        iter::successors(self.first_block(), Block::next)
    }

    /// All instructions of a function. The one that was given last may be erased.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The instructions that call a function.
    pub fn calls(self) -> Vec<Value> {
        let mut users = self.users();
        users.retain(|user| user.callee() == Some(self));
        users
    }

    fn attribute(self, site: Site, name: &str) -> Option<LLVMAttributeRef> {
        // SAFETY: it is a function.
        let attribute = unsafe { LLVMGetEnumAttributeAtIndex(self.0, site.index(), attribute_kind(name)) };
        (!attribute.is_null()).then_some(attribute)
    }

    /// The number in one of LLVM's own attributes, which is 0 for a flag.
    pub fn int_attribute(self, site: Site, name: &str) -> Option<u64> {
        // SAFETY: the attribute exists.
        self.attribute(site, name).map(|attribute| unsafe { LLVMGetEnumAttributeValue(attribute) })
    }

    /// The structure that a parameter takes by value.
    pub fn by_value_type(self, parameter: u32) -> Option<Type> {
        let attribute = self.attribute(Site::Parameter(parameter), "byval")?;
        // SAFETY: `byval` holds a type.
        unsafe { LLVMGetTypeAttributeValue(attribute) }.convert()
    }

    /// Sets one of LLVM's own attributes; `value` is 0 for a flag.
    pub fn add_attribute(self, site: Site, name: &str, value: u64) {
        // SAFETY: it is a function, and the kind exists.
        unsafe {
            let attribute = LLVMCreateEnumAttribute(self.context(), attribute_kind(name), value);
            LLVMAddAttributeAtIndex(self.0, site.index(), attribute);
        }
    }

    /// Promises that a function's integer result is at least `start` and below `end`.
    pub fn set_result_range(self, bits: u32, start: u64, end: u64) {
        // SAFETY: each bound is one word, which holds `bits` of at most 64.
        unsafe {
            let range = LLVMCreateConstantRangeAttribute(self.context(), attribute_kind("range"), bits, &start, &end);
            LLVMAddAttributeAtIndex(self.0, Site::Result.index(), range);
        }
    }

    /// Removes one of LLVM's own attributes from a function or a call.
    pub fn remove_attribute(self, site: Site, name: &str) {
        let is_call = self.kind() == ValueKind::LLVMInstructionValueKind;
        let remove = if is_call { LLVMRemoveCallSiteEnumAttribute } else { LLVMRemoveEnumAttributeAtIndex };
        // SAFETY: the function suits the kind of value.
        unsafe { remove(self.0, site.index(), attribute_kind(name)) }
    }

    /// The text of a string attribute.
    pub fn text_attribute(&self, site: Site, key: &CStr) -> Option<&[u8]> {
        // SAFETY: it is a function; LLVM gives the length, and the text lives with the context.
        unsafe {
            let attribute = LLVMGetStringAttributeAtIndex(self.0, site.index(), key.as_ptr(), key.count_bytes() as u32);
            let mut length = 0;
            (!attribute.is_null())
                .then(|| borrow_bytes(LLVMGetStringAttributeValue(attribute, &mut length), length as usize))
        }
    }

    /// Sets a string attribute that has no text.
    pub fn mark(self, site: Site, key: &CStr) {
        self.mark_with(site, key, "");
    }

    pub fn mark_with(self, site: Site, key: &CStr, text: &str) {
        // SAFETY: it is a function, and the lengths are passed.
        unsafe {
            let (length, start) = (key.count_bytes() as u32, text.as_ptr().cast());
            let attribute = LLVMCreateStringAttribute(self.context(), key.as_ptr(), length, start, text.len() as u32);
            LLVMAddAttributeAtIndex(self.0, site.index(), attribute);
        }
    }
}

/// The kinds of `!prof` and `!fpmath`, which FixedMetadataKinds.def fixes.
const PROF: u32 = 2;
const FPMATH: u32 = 3;

/// Instructions.
impl Value {
    methods! {
        pub fn block() -> Block = LLVMGetInstructionParent;
        pub fn erase() = LLVMInstructionEraseFromParent;
        pub fn int_predicate() -> IntPredicate = LLVMGetICmpPredicate;
        pub fn float_predicate() -> FloatPredicate = LLVMGetFCmpPredicate;
        pub fn is_disjoint() -> bool = LLVMGetIsDisjoint;
        pub fn takes_fast_math() -> bool = LLVMCanValueUseFastMathFlags;
        pub fn fast_math() -> FastMath = LLVMGetFastMathFlags;
        /// Keeps the flags that are already set.
        pub fn add_fast_math(flags: FastMath) = LLVMSetFastMathFlags;
        pub fn clear_fast_math() = cruller_clear_fast_math;
        pub fn is_non_negative() -> bool = LLVMGetNNeg;
        pub fn is_volatile() -> bool = LLVMGetVolatile;
        pub fn atomic_op() -> AtomicOp = LLVMGetAtomicRMWBinOp;
        pub fn allocated_type() -> Type = LLVMGetAllocatedType;
        /// The type that the first index of a `getelementptr` steps over.
        pub fn indexed_type() -> Type = LLVMGetGEPSourceElementType;
        pub fn called_type() -> Type = LLVMGetCalledFunctionType;
        pub fn set_call_convention(convention: u32) = LLVMSetInstructionCallConv;
        pub fn argument_count() -> u32 = LLVMGetNumArgOperands;
        pub fn successor_count() -> u32 = LLVMGetNumSuccessors;
        pub fn successor(index: u32) -> Block = LLVMGetSuccessor;
        /// The constant that leads a `switch` to the successor of this index, which is not the default's 0.
        pub fn case_value(successor: u32) -> Value = LLVMGetSwitchCaseValue;
        /// The source of an element of a `shufflevector`; negative if it is undefined.
        pub fn mask_element(index: u32) -> i32 = LLVMGetMaskValue;
        pub fn next_instruction() -> Option<Value> = LLVMGetNextInstruction;
        pub fn line() -> u32 = LLVMGetDebugLocLine;
        pub fn column() -> u32 = LLVMGetDebugLocColumn;
        fn wrap_flags() -> u32 = LLVMGEPGetNoWrapFlags;
        fn set_wrap_flags(flags: u32) = LLVMGEPSetNoWrapFlags;
        fn ordering() -> LLVMAtomicOrdering = LLVMGetOrdering;
        fn success_ordering() -> LLVMAtomicOrdering = LLVMGetCmpXchgSuccessOrdering;
        fn attachment(kind: u32) -> Option<Value> = LLVMGetMetadata;
        fn attach(kind: u32, node: Value) = LLVMSetMetadata;
        fn instruction_opcode() -> Opcode = LLVMGetInstructionOpcode;
        fn called() -> Value = LLVMGetCalledValue;
        fn incoming_count() -> u32 = LLVMCountIncoming;
        fn incoming_block(index: u32) -> Block = LLVMGetIncomingBlock;
    }

    /// Puts `with` in the place of an instruction.
    pub fn replace(self, with: Value) {
        self.replace_uses(with);
        self.erase();
    }

    /// Takes `nuw` off a `getelementptr`.
    pub fn allow_unsigned_wrap(self) {
        self.set_wrap_flags(self.wrap_flags() & !LLVMGEPFlagNUW);
    }

    /// The function that this calls, if it is a direct call.
    pub fn callee(self) -> Option<Value> {
        let called = (self.opcode() == Some(Opcode::LLVMCall)).then(|| self.called())?;
        (called.kind() == ValueKind::LLVMFunctionValueKind).then_some(called)
    }

    /// The constraints and the text, if this is a call of inline assembly.
    pub fn assembly(self) -> Option<[Vec<u8>; 2]> {
        // SAFETY: the handle is a call, and each string is copied with the length that LLVM gives for it.
        unsafe {
            let assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(self.0));
            (!assembly.is_null()).then(|| {
                [LLVMGetInlineAsmConstraintString, LLVMGetInlineAsmAsmString].map(|get| {
                    let mut size = 0;
                    slice::from_raw_parts(get(assembly, &mut size).cast(), size).to_vec()
                })
            })
        }
    }

    /// The arguments of a call.
    pub fn arguments(self) -> impl Iterator<Item = Value> {
        self.operands().take(self.argument_count() as usize)
    }

    /// The alignment that a call states for a pointer argument.
    pub fn argument_alignment(self, index: u32) -> u32 {
        // SAFETY: it is a call, and the attribute is read only if it exists.
        unsafe {
            let attribute =
                LLVMGetCallSiteEnumAttribute(self.0, Site::Parameter(index).index(), attribute_kind("align"));
            if attribute.is_null() { 1 } else { LLVMGetEnumAttributeValue(attribute) as u32 }
        }
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Block, Value)> {
        (0..self.incoming_count()).map(move |index| (self.incoming_block(index), self.operand(index)))
    }

    /// Whether a load or store is atomic.
    pub fn is_atomic(self) -> bool {
        self.ordering() != LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
    }

    /// Whether an access orders other accesses.
    pub fn is_ordered(self) -> bool {
        let is_swap = self.opcode() == Some(Opcode::LLVMAtomicCmpXchg);
        let ordering = if is_swap { self.success_ordering() } else { self.ordering() };
        ordering as u32 > LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic as u32
    }

    /// The `!fpmath` metadata, by which clang says that a result need not be correctly rounded.
    pub fn tolerance(self) -> Option<Value> {
        self.attachment(FPMATH)
    }

    /// How often a branch takes each of its ways, where `__builtin_expect` has said so.
    pub fn branch_weights(self) -> Option<[u64; 2]> {
        let weights = self.attachment(PROF)?.operands().filter_map(Value::as_int);
        weights.collect::<Vec<_>>().try_into().ok()
    }

    pub fn set_tolerance(self, tolerance: Value) {
        self.attach(FPMATH, tolerance);
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn indices(&self) -> &[u32] {
        // SAFETY: it is such an instruction, which has at least one index and owns them.
        unsafe { slice::from_raw_parts(LLVMGetIndices(self.0), LLVMGetNumIndices(self.0) as usize) }
    }

    /// The name of the source file of an instruction or function; empty if it has no position.
    pub fn file(&self) -> &[u8] {
        let mut length = 0;
        // SAFETY: LLVM gives the length, and the name lives with the context.
        unsafe { borrow_bytes(LLVMGetDebugLocFilename(self.0, &mut length), length as usize) }
    }

    pub(super) fn location(self) -> LLVMMetadataRef {
        // SAFETY: it is an instruction.
        unsafe { LLVMInstructionGetDebugLoc(self.0) }
    }
}
