//! A module with one function, and its types and constants.

use std::ffi::{CStr, CString};
use std::marker::PhantomData;

use cruller_ir::Type;
use cruller_llvm::inkwell::attributes::AttributeLoc;
use cruller_llvm::inkwell::context::AsContextRef;
use cruller_llvm::inkwell::module::Module;
use cruller_llvm::inkwell::values::{AsValueRef, FunctionValue};
use cruller_llvm::llvm_sys::prelude::*;
use cruller_llvm::llvm_sys::{LLVMLinkage, LLVMTypeKind};

/// An LLVM value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Val(pub(crate) LLVMValueRef);

/// An LLVM type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ty(pub(crate) LLVMTypeRef);

/// Appends to one function of a module. Dropping it ends the function.
pub struct Writer<'m> {
    pub(crate) context: LLVMContextRef,
    pub(crate) builder: LLVMBuilderRef,
    pub(crate) function: LLVMValueRef,
    pub(crate) module: LLVMModuleRef,
    pub(crate) truths_in_lanes: bool,
    /// For each source file, if the code tells its positions.
    pub(crate) scopes: Vec<LLVMMetadataRef>,
    borrow: PhantomData<&'m ()>,
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        llvm!(LLVMBuildRetVoid(self.builder));
        llvm!(LLVMDisposeBuilder(self.builder));
    }
}

impl<'m> Writer<'m> {
    /// Starts a function that takes pointers and returns nothing.
    pub fn new(module: &'m Module, name: &str, parameters: usize, attributes: &[(&str, &str)]) -> Self {
        let context = module.get_context();
        let parameters = vec![context.ptr_type(Default::default()).into(); parameters];
        let function = module.add_function(name, context.void_type().fn_type(&parameters, false), None);
        for (key, value) in attributes {
            function.add_attribute(AttributeLoc::Function, context.create_string_attribute(key, value));
        }
        Self::for_function(module, function)
    }

    /// Starts the body of a function that the module declares.
    pub fn for_function(module: &'m Module, function: FunctionValue) -> Self {
        let context = module.get_context();
        let entry = context.append_basic_block(function, "").as_mut_ptr();
        let (context, function) = (context.as_ctx_ref(), function.as_value_ref());
        let builder = llvm!(LLVMCreateBuilderInContext(context));
        llvm!(LLVMPositionBuilderAtEnd(builder, entry));
        let (scopes, borrow) = (Vec::new(), PhantomData);
        let mut writer =
            Self { context, builder, function, truths_in_lanes: false, module: module.as_mut_ptr(), scopes, borrow };
        writer.adopt_scopes(module);
        writer
    }

    /// A parameter of the function.
    pub fn parameter(&self, index: u32) -> Val {
        Val(llvm!(LLVMGetParam(self.function, index)))
    }

    /// An integer type.
    pub fn int(&self, bits: u32) -> Ty {
        Ty(llvm!(LLVMIntTypeInContext(self.context, bits)))
    }

    /// The scalar type for one of the IR's. All pointers are flat.
    pub fn scalar(&self, ty: Type) -> Ty {
        let context = self.context;
        match ty {
            Type::F16 => Ty(llvm!(LLVMHalfTypeInContext(context))),
            Type::F32 => Ty(llvm!(LLVMFloatTypeInContext(context))),
            Type::F64 => Ty(llvm!(LLVMDoubleTypeInContext(context))),
            Type::Ptr(_) => Ty(llvm!(LLVMPointerTypeInContext(context, 0))),
            _ => self.int(ty.bits(0)),
        }
    }

    /// A vector type.
    pub fn vector(&self, element: Ty, lanes: usize) -> Ty {
        Ty(llvm!(LLVMVectorType(element.0, lanes as u32)))
    }

    /// A value's type.
    pub fn ty(&self, value: Val) -> Ty {
        Ty(llvm!(LLVMTypeOf(value.0)))
    }

    /// The length of a vector type, or nothing for a scalar.
    pub fn length(&self, ty: Ty) -> Option<usize> {
        (llvm!(LLVMGetTypeKind(ty.0)) == LLVMTypeKind::LLVMVectorTypeKind)
            .then(|| llvm!(LLVMGetVectorSize(ty.0)) as usize)
    }

    /// The type of a vector's elements, or a scalar's own.
    pub fn element(&self, ty: Ty) -> Ty {
        self.length(ty).map_or(ty, |_| Ty(llvm!(LLVMGetElementType(ty.0))))
    }

    /// Whether a type is a pointer or a vector of them.
    pub(crate) fn is_pointer(&self, ty: Ty) -> bool {
        llvm!(LLVMGetTypeKind(self.element(ty).0)) == LLVMTypeKind::LLVMPointerTypeKind
    }

    /// The width of a type's elements.
    pub fn bits(&self, ty: Ty) -> u32 {
        let element = self.element(ty).0;
        match llvm!(LLVMGetTypeKind(element)) {
            LLVMTypeKind::LLVMIntegerTypeKind => llvm!(LLVMGetIntTypeWidth(element)),
            LLVMTypeKind::LLVMHalfTypeKind => 16,
            LLVMTypeKind::LLVMFloatTypeKind => 32,
            _ => 64,
        }
    }

    /// A type with as many lanes as `model`, and other elements.
    pub fn like(&self, model: Val, element: Ty) -> Ty {
        self.length(self.ty(model)).map_or(element, |lanes| self.vector(element, lanes))
    }

    /// A constant of any type with these bits in each lane.
    pub fn constant(&self, ty: Ty, bits: u64) -> Val {
        match self.length(ty) {
            _ if bits == 0 => Val(llvm!(LLVMConstNull(ty.0))),
            Some(lanes) => self.constants(self.element(ty), std::iter::repeat_n(bits, lanes)),
            None => {
                let width = self.bits(ty);
                self.reinterpret(Val(llvm!(LLVMConstInt(self.int(width).0, cruller_ir::truncate(bits, width), 0))), ty)
            }
        }
    }

    /// A constant of the same type as `model`.
    pub fn constant_like(&self, model: Val, bits: u64) -> Val {
        self.constant(self.ty(model), bits)
    }

    /// A 64-bit integer constant.
    pub fn size(&self, number: u64) -> Val {
        self.constant(self.int(64), number)
    }

    /// A constant vector.
    pub fn constants(&self, element: Ty, bits: impl IntoIterator<Item = u64>) -> Val {
        self.constant_vector(bits.into_iter().map(|bits| self.constant(element, bits)).collect())
    }

    pub(crate) fn constant_vector(&self, mut lanes: Vec<Val>) -> Val {
        Val(llvm!(LLVMConstVector(lanes.as_mut_ptr().cast(), lanes.len() as u32)))
    }

    /// A value whose lanes will all be replaced or ignored.
    pub(crate) fn unused(&self, ty: Ty) -> Val {
        Val(llvm!(LLVMGetPoison(ty.0)))
    }

    /// The lanes of an integer scalar or vector, if it is constant.
    pub fn as_constants(&self, value: Val) -> Option<Vec<u64>> {
        let bits = |lane: LLVMValueRef| {
            let integer = llvm!(LLVMIsAConstantInt(lane));
            (!integer.is_null()).then(|| llvm!(LLVMConstIntGetZExtValue(integer)))
        };
        match self.length(self.ty(value)) {
            _ if llvm!(LLVMIsConstant(value.0)) == 0 => None,
            Some(lanes) => (0..lanes as u32).map(|lane| bits(llvm!(LLVMGetAggregateElement(value.0, lane)))).collect(),
            None => bits(value.0).map(|bits| vec![bits]),
        }
    }

    /// A truth value, or a vector of them, that is the same constant in each lane.
    pub fn as_truth(&self, value: Val) -> Option<bool> {
        let lanes = self.as_constants(value)?;
        lanes.iter().all(|&lane| lane == lanes[0]).then_some(lanes[0] != 0)
    }

    /// The address of read-only bytes.
    pub fn data(&self, bytes: &[u8], align: u32) -> Val {
        let contents = llvm!(LLVMConstStringInContext2(self.context, bytes.as_ptr().cast(), bytes.len(), 1));
        let global = llvm!(LLVMAddGlobal(self.module, self.ty(Val(contents)).0, c"".as_ptr()));
        llvm!(LLVMSetInitializer(global, contents));
        llvm!(LLVMSetGlobalConstant(global, 1));
        llvm!(LLVMSetLinkage(global, LLVMLinkage::LLVMPrivateLinkage));
        llvm!(LLVMSetAlignment(global, align));
        Val(global)
    }

    /// The address of bytes in the function's frame.
    pub fn frame(&self, size: u32, align: u32) -> Val {
        let here = llvm!(LLVMGetInsertBlock(self.builder));
        let entry = llvm!(LLVMGetEntryBasicBlock(self.function));
        llvm!(LLVMPositionBuilder(self.builder, entry, cruller_llvm::llvm_sys::core::LLVMGetFirstInstruction(entry)));
        let ty = llvm!(LLVMArrayType2(self.int(8).0, size.into()));
        let address = llvm!(LLVMBuildAlloca(self.builder, ty, c"".as_ptr()));
        llvm!(LLVMSetAlignment(address, align));
        llvm!(LLVMPositionBuilderAtEnd(self.builder, here));
        Val(address)
    }

    /// Calls the intrinsic `llvm.NAME` with the types that it is overloaded on.
    pub fn intrinsic(&self, name: &str, overloads: &[Ty], arguments: &[Val]) -> Val {
        let (module, types) = (self.module, overloads.as_ptr().cast_mut().cast());
        let callee = llvm!(LLVMGetIntrinsicDeclaration(module, intrinsic_id(name), types, overloads.len()));
        let (ty, values) = (llvm!(LLVMGlobalGetValueType(callee)), arguments.as_ptr().cast_mut().cast());
        Val(llvm!(LLVMBuildCall2(self.builder, ty, callee, values, arguments.len() as u32, c"".as_ptr())))
    }
}

pub(crate) fn attribute_kind(name: &CStr) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr(), name.count_bytes()))
}

pub(crate) fn intrinsic_id(name: &str) -> u32 {
    let name = CString::new(format!("llvm.{name}")).expect("names have no NUL");
    let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr(), name.count_bytes()));
    assert_ne!(id, 0, "LLVM has no {name:?}");
    id
}
