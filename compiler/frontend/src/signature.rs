//! What a host can ask about a kernel, read from clang's metadata.

use cruller_program::{Access, ImageKind, Parameter, ParameterKind, Signature};

use crate::llvm::{AddressSpace, Layout, Site, Type, TypeKind, Value};
use crate::{Error, Result, spir};

/// The signature of a kernel. Each argument is naturally aligned in the argument block.
pub fn signature(kernel: Value, layout: Layout) -> Result<Signature> {
    let texts = |name| {
        let nodes = kernel.metadata(&format!("kernel_arg_{name}")).unwrap_or_default();
        nodes.into_iter().map(Value::metadata_text).collect()
    };
    let [names, types, base_types, qualifiers, accesses]: [Vec<String>; 5] =
        ["name", "type", "base_type", "type_qual", "access_qual"].map(texts);
    let mut end = 0_u64;
    let mut parameters = Vec::new();
    for index in 0..kernel.parameter_count() {
        let text = |list: &[String]| list.get(index as usize).cloned().unwrap_or_default();
        let Some((kind, size, align)) = classify(kernel, index, layout) else {
            let (parameter, ty, kernel) = (text(&names), text(&types), kernel.name());
            return Err(Error::program(format!("kernel '{kernel}' cannot take '{parameter}', of type '{ty}'")));
        };
        let offset = end.next_multiple_of(align.into());
        end = offset + size;
        let qualifiers = text(&qualifiers);
        // These have plain types in LLVM.
        let kind = match kind {
            ParameterKind::Global if qualifiers.contains("pipe") => {
                ParameterKind::Pipe(if text(&accesses) == "write_only" { Access::Write } else { Access::Read })
            }
            ParameterKind::Value if text(&base_types) == "queue_t" => ParameterKind::Queue,
            kind => kind,
        };
        parameters.push(Parameter {
            name: text(&names),
            type_name: text(&types),
            kind,
            offset: offset as u32,
            size: size as u32,
            is_const: qualifiers.contains("const"),
            is_restrict: qualifiers.contains("restrict"),
            is_volatile: qualifiers.contains("volatile"),
        });
    }
    let too_large = |_| Error::program(format!("the arguments of kernel '{}' are too large", kernel.name()));
    Ok(Signature {
        name: kernel.name().into(),
        parameters,
        arguments_size: end.try_into().map_err(too_large)?,
        required_local_size: numbers(kernel, "reqd_work_group_size").try_into().ok(),
        required_sub_group_size: numbers(kernel, "intel_reqd_sub_group_size").first().copied(),
        uniform_groups: kernel.text_attribute(Site::Function, c"uniform-work-group-size") == Some(b"true"),
        enqueues: kernel.text_attribute(Site::Function, spir::ENQUEUES).is_some(),
        attributes: attributes(kernel),
    })
}

/// What a parameter takes, with its size and alignment in the argument block.
fn classify(kernel: Value, index: u32, layout: Layout) -> Option<(ParameterKind, u64, u32)> {
    let ty = kernel.parameter(index).ty();
    let stated_align = kernel.int_attribute(Site::Parameter(index), "align").map(|align| align as u32);
    let pointer = |kind| Some((kind, layout.pointer_size().into(), layout.pointer_size()));
    if let Some(structure) = kernel.by_value_type(index) {
        return Some((ParameterKind::Value, layout.size(structure), stated_align.unwrap_or(layout.align(structure))));
    }
    match (ty.space(), ty.target_name()) {
        (Some(AddressSpace::Global), _) => pointer(ParameterKind::Global),
        (Some(AddressSpace::Constant), _) => pointer(ParameterKind::Constant),
        // A `local void *` may be cast to anything.
        (Some(AddressSpace::Local), _) => {
            pointer(ParameterKind::Local { align: stated_align.unwrap_or(1).max(spir::MAX_ALIGNMENT) })
        }
        (_, Some("spirv.Image")) => pointer(image(ty)?),
        (_, Some("spirv.Sampler")) => Some((ParameterKind::Sampler, 4, 4)),
        (None, None) if ty.kind() != TypeKind::LLVMPointerTypeKind => {
            Some((ParameterKind::Value, layout.size(ty), layout.align(ty)))
        }
        _ => None,
    }
}

/// The parameters of the type are the operands of SPIR-V's `OpTypeImage`.
pub fn image(ty: Type) -> Option<ParameterKind> {
    let [dimension, _depth, arrayed, multisampled, _sampled, _format, access] =
        std::array::from_fn(|index| ty.int_parameter(index as u32));
    let kind = match (dimension, arrayed, multisampled) {
        (0, 0, 0) => ImageKind::Line,
        (0, 1, 0) => ImageKind::LineArray,
        (1, 0, 0) => ImageKind::Plane,
        (1, 1, 0) => ImageKind::PlaneArray,
        (2, 0, 0) => ImageKind::Volume,
        (5, 0, 0) => ImageKind::Buffer,
        _ => return None,
    };
    Some(ParameterKind::Image(kind, *[Access::Read, Access::Write, Access::ReadWrite].get(access as usize)?))
}

fn numbers(kernel: Value, metadata: &str) -> Vec<u32> {
    kernel.metadata(metadata).into_iter().flatten().filter_map(|value| Some(value.as_int()? as u32)).collect()
}

fn attributes(kernel: Value) -> String {
    let sizes = ["reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"].into_iter();
    let sizes = sizes.filter_map(|name| {
        let values: Vec<_> = numbers(kernel, name).iter().map(u32::to_string).collect();
        (!values.is_empty()).then(|| format!("{name}({})", values.join(",")))
    });
    sizes.chain(type_hint(kernel).map(|name| format!("vec_type_hint({name})"))).collect::<Vec<_>>().join(" ")
}

fn type_hint(kernel: Value) -> Option<String> {
    let &[sample, signed] = &kernel.metadata("vec_type_hint")?[..] else { return None };
    let (element, count) = (sample.ty().scalar(), sample.ty().member_count());
    let name = match (element.float_bits(), element.kind()) {
        (Some(16), _) => "half".into(),
        (Some(32), _) => "float".into(),
        (Some(_), _) => "double".into(),
        (None, TypeKind::LLVMIntegerTypeKind) => {
            let name = ["char", "short", "int", "long"].get((element.int_bits() / 8).checked_ilog2()? as usize)?;
            format!("{}{name}", if signed.is_zero() { "u" } else { "" })
        }
        _ => return None,
    };
    Some(if count > 1 { format!("{name}{count}") } else { name })
}
