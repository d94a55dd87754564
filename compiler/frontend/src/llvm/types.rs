//! Types, and their layout in memory.

use std::ffi::CStr;

use cruller_llvm::llvm_sys::core::*;
use cruller_llvm::llvm_sys::prelude::*;
use cruller_llvm::llvm_sys::target::*;

use super::{AddressSpace, Convert, TypeKind, Value, handle, methods};

handle! {
    /// A type.
    Type(LLVMTypeRef)
}

impl Type {
    methods! {
        pub fn kind() -> TypeKind = LLVMGetTypeKind;
        /// The width of an integer type.
        pub fn int_bits() -> u32 = LLVMGetIntTypeWidth;
        /// What a vector or array holds.
        pub fn element() -> Type = LLVMGetElementType;
        pub fn field(index: u32) -> Type = LLVMStructGetTypeAtIndex;
        /// What a function type gives.
        pub fn result() -> Type = LLVMGetReturnType;
        pub fn array(count: u64) -> Type = LLVMArrayType2;
        pub fn pointer_space() -> u32 = LLVMGetPointerAddressSpace;
        pub fn zero() -> Value = LLVMConstNull;
        pub fn poison() -> Value = LLVMGetPoison;
        pub fn float(value: f64) -> Value = LLVMConstReal;
        /// The parameter of this index of a target type.
        pub fn int_parameter(index: u32) -> u32 = LLVMGetTargetExtTypeIntParam;
        fn scalar_int(value: u64, signed: bool) -> Value = LLVMConstInt;
        fn vector_length() -> u32 = LLVMGetVectorSize;
        fn array_length() -> u64 = LLVMGetArrayLength2;
        fn field_count() -> u32 = LLVMCountStructElementTypes;
    }

    /// A constant of this integer type, or of this vector of integers.
    pub fn int(self, value: u64) -> Value {
        let scalar = self.scalar().scalar_int(value, false);
        if self.kind() != TypeKind::LLVMVectorTypeKind {
            return scalar;
        }
        let mut elements = vec![scalar.0; self.member_count() as usize];
        // SAFETY: the array has the length that is passed.
        unsafe { LLVMConstVector(elements.as_mut_ptr(), elements.len() as u32) }.convert()
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar(self) -> Type {
        if self.kind() == TypeKind::LLVMVectorTypeKind { self.element() } else { self }
    }

    /// Whether this is a vector, an array or a structure.
    pub fn has_members(self) -> bool {
        matches!(self.kind(), TypeKind::LLVMVectorTypeKind | TypeKind::LLVMArrayTypeKind | TypeKind::LLVMStructTypeKind)
    }

    pub fn is_structure(self) -> bool {
        self.kind() == TypeKind::LLVMStructTypeKind
    }

    /// The number of elements or fields; 1 for a scalar.
    pub fn member_count(self) -> u64 {
        match self.kind() {
            TypeKind::LLVMVectorTypeKind => self.vector_length().into(),
            TypeKind::LLVMArrayTypeKind => self.array_length(),
            TypeKind::LLVMStructTypeKind => self.field_count().into(),
            _ => 1,
        }
    }

    /// The type of an element or field.
    pub fn member(self, index: u64) -> Type {
        if self.is_structure() { self.field(index as u32) } else { self.element() }
    }

    /// The width of a floating-point type.
    pub fn float_bits(self) -> Option<u32> {
        match self.kind() {
            TypeKind::LLVMHalfTypeKind => Some(16),
            TypeKind::LLVMFloatTypeKind => Some(32),
            TypeKind::LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// Where a pointer points; nothing for other types, and for address spaces that OpenCL lacks.
    pub fn space(self) -> Option<AddressSpace> {
        (self.kind() == TypeKind::LLVMPointerTypeKind).then(|| AddressSpace::from_repr(self.pointer_space()))?
    }

    /// The name of a target type, such as `spirv.Image`.
    pub fn target_name(&self) -> Option<&str> {
        if self.kind() != TypeKind::LLVMTargetExtTypeKind {
            return None;
        }
        // SAFETY: it is a target type, whose name is terminated and lives with the context.
        unsafe { CStr::from_ptr(LLVMGetTargetExtTypeName(self.0)) }.to_str().ok()
    }

    /// The type of functions that take `parameters` and give this type.
    pub fn function(self, parameters: &[Type]) -> Type {
        // SAFETY: `Type` is a transparent wrapper, and LLVM only reads the array.
        unsafe { LLVMFunctionType(self.0, parameters.as_ptr().cast_mut().cast(), parameters.len() as u32, 0) }.convert()
    }
}

handle! {
    /// A module's data layout.
    Layout(LLVMTargetDataRef)
}

impl Layout {
    methods! {
        /// The bytes from one element of an array of this type to the next.
        pub fn size(ty: Type) -> u64 = LLVMABISizeOfType;
        /// The bits of a value, without padding.
        pub fn bits(ty: Type) -> u64 = LLVMSizeOfTypeInBits;
        pub fn align(ty: Type) -> u32 = LLVMABIAlignmentOfType;
        pub fn pointer_size() -> u32 = LLVMPointerSize;
        fn field_offset(ty: Type, index: u32) -> u64 = LLVMOffsetOfElement;
    }

    pub fn pointer_bits(self) -> u32 {
        8 * self.pointer_size()
    }

    /// Where an element or field starts.
    pub fn member_offset(self, ty: Type, index: u64) -> u64 {
        match ty.kind() {
            TypeKind::LLVMStructTypeKind => self.field_offset(ty, index as u32),
            _ => self.size(ty.element()) * index,
        }
    }
}
