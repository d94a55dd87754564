//! Links the builtins that a kernel uses, and answers the library's questions about the target.

use cruller_program::{Failure, Simd, Target};

use super::{Touches, calls_of, describe};
use crate::llvm::{Linkage, Module, Site, Value};
use crate::{Error, Result, Variant, spir};

/// Whether the target has a fused multiplication and addition for floats of this width.
pub fn has_fma(target: &Target, bits: u32) -> bool {
    match target {
        Target::Cpu(simd) => *simd >= Simd::Avx2 && bits > 16,
        Target::Gen(_) | Target::Nvidia(_) => true,
    }
}

/// The values of the traits in the library's `primitives.h`.
fn traits(Variant { target, facts, .. }: Variant, kernel: Value) -> [(&'static str, u64); 11] {
    let is_gen = matches!(target, Target::Gen(_));
    let estimate_bits = match target {
        Target::Cpu(Simd::Avx512) => 14,
        Target::Cpu(_) => 11,
        Target::Gen(_) | Target::Nvidia(_) => 22,
    };
    [
        ("has_fast_fma", has_fma(target, 32).into()),
        ("has_fp64", target.supports("cl_khr_fp64").into()),
        ("has_math_unit", (!matches!(target, Target::Cpu(_))).into()),
        ("has_scale", (*target == Target::Cpu(Simd::Avx512)).into()),
        ("has_sampler", is_gen.into()),
        ("has_textures", matches!(target, Target::Nvidia(_)).into()),
        ("only_textures", (!facts.huge).into()),
        ("estimate_bits", estimate_bits),
        ("max_group_size", target.max_group_size().into()),
        ("usual_sub_group_size", target.sub_group_size().into()),
        ("relaxed_math", kernel.text_attribute(Site::Function, spir::RELAXED_MATH).is_some().into()),
    ]
}

/// Leaves nothing undefined but primitives and intrinsics.
pub fn link(module: &Module, kernel: Value, variant: Variant) -> Result<()> {
    // Builtins call each other by name, and must not get a function that the program has given the same one.
    for function in module.functions().filter(|&function| function != kernel && !function.is_declaration()) {
        function.set_linkage(Linkage::LLVMInternalLinkage);
    }
    let missing = |function: Value| {
        function.is_declaration().then(|| cruller_builtins::find(function.name(), variant.target.pointer_bits()))?
    };
    while let Some(part) = module.functions().find_map(missing) {
        module.link_needed(part.bitcode).map_err(|message| Error::new(Failure::Internal, message))?;
    }
    for (name, value) in traits(variant, kernel) {
        for call in calls_of(module, name) {
            call.replace(call.ty().int(value));
        }
    }
    for function in module.functions().filter(|function| function.is_declaration()) {
        if let Some(touches) = touches(function) {
            describe(function, touches);
        }
    }
    Ok(())
}

/// What OpenCL C cannot say of a primitive. Barriers and fences are left to touch everything.
fn touches(function: Value) -> Option<Touches> {
    let name = function.name();
    match spir::primitive(name) {
        Some("ballot" | "shuffle" | "broadcast" | "image_store" | "raw_image_store") => {
            Some(Touches::ChangesHiddenState)
        }
        Some("image_sample" | "image_load" | "raw_image_load") => Some(Touches::ReadsHiddenState),
        Some("sampler_bits" | "parameter_index") => Some(Touches::Nothing),
        Some(_) => (function.int_attribute(Site::Function, "memory") == Some(0)).then_some(Touches::Nothing),
        None => (name == spir::MAKE_SAMPLER).then_some(Touches::Nothing),
    }
}
