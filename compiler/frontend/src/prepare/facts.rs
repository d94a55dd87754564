//! Writes what is known of a launch into the kernel, as constants, ranges and marks.

use std::ops::RangeInclusive;

use cruller_program::{ArgumentFact, ParameterKind, SMALL_LIMIT, Signature, Target};

use super::{calls_of, declare_pure};
use crate::llvm::{Builder, Module, Opcode, Site, TypeKind, Value};
use crate::{Variant, spir};

/// The sizes that a sub-group may have. The largest is all that a ballot holds.
const SUB_GROUP_SIZES: RangeInclusive<u64> = 4..=32;

/// Needs a kernel with everything inlined.
pub fn apply(module: &Module, kernel: Value, signature: &Signature, variant: Variant) {
    let bound = |name: &str, range| bound(module, kernel, name, range);
    for dimension in 0..3 {
        for (name, range) in geometry(dimension, signature, variant) {
            bound(&format!("{name}_{dimension}"), range);
        }
    }
    let sub_group_size = match variant.target {
        Target::Cpu(simd) => signature.required_sub_group_size.or(Some(simd.lanes())),
        Target::Nvidia(_) => Some(cruller_program::nvidia::WARP_SIZE),
        Target::Gen(_) => signature.required_sub_group_size.filter(|&size| size > 0),
    };
    let sub_group_size = known_or(sub_group_size.map(u64::from), SUB_GROUP_SIZES);
    bound("lane", 0..=sub_group_size.end() - 1);
    let max_items =
        signature.required_local_size.map(|size| size.iter().fold(1, |items: u32, &n| items.saturating_mul(n)));
    let max_items = max_items.unwrap_or(u32::MAX).clamp(1, variant.target.max_group_size());
    let max_sub_groups = u64::from(max_items).div_ceil(*sub_group_size.start());
    bound("sub_group_size", sub_group_size);
    bound("sub_group_id", 0..=max_sub_groups - 1);
    bound("dimensions", 1..=3);

    if let calls @ [_, ..] = &calls_of(module, "group_scratch")[..] {
        let scratch = module.add_local(module.context().int(64), 1 + max_sub_groups);
        calls.iter().for_each(|call| call.replace(scratch));
    }
    for call in calls_of(module, "sampler_bits") {
        if call.operand(0).callee().is_some_and(|callee| callee.name() == spir::MAKE_SAMPLER) {
            call.replace(call.operand(0).operand(0));
        }
    }
    for (index, parameter) in (0..).zip(&signature.parameters) {
        if matches!(parameter.kind, ParameterKind::Local { .. }) {
            kernel.mark(Site::Parameter(index), spir::DISJOINT);
        }
        if let Some(fact) = variant.facts.arguments.get(&index) {
            apply_to_argument(kernel, index, parameter.kind, fact);
        }
    }
}

fn known_or(value: Option<u64>, otherwise: RangeInclusive<u64>) -> RangeInclusive<u64> {
    value.map_or(otherwise, |value| value..=value)
}

/// The values that each of the work-item primitives may have along a dimension.
fn geometry(dimension: usize, signature: &Signature, variant: Variant) -> [(&'static str, RangeInclusive<u64>); 8] {
    let facts = variant.facts;
    let along = |size: Option<[u32; 3]>| size.map(|size| u64::from(size[dimension].max(1)));
    let enqueued = along(facts.local_size.or(signature.required_local_size));
    let enqueued = known_or(enqueued, 1..=variant.target.max_group_size().into());
    let all_full = facts.local_size.is_some() || signature.uniform_groups;
    let local = if all_full { enqueued.clone() } else { 1..=*enqueued.end() };
    let last_id = if facts.huge { u64::MAX - 1 } else { SMALL_LIMIT };
    let global = known_or(facts.global_size.map(|size| size[dimension].max(1)), 1..=last_id + 1);
    let groups = global.start().div_ceil(*enqueued.end())..=global.end().div_ceil(*enqueued.start());
    [
        ("global_id", 0..=if facts.zero_offset { global.end() - 1 } else { last_id }),
        ("global_offset", 0..=if facts.zero_offset { 0 } else { last_id }),
        ("local_id", 0..=local.end() - 1),
        ("group_id", 0..=groups.end() - 1),
        ("global_size", global),
        ("local_size", local),
        ("enqueued_local_size", enqueued),
        ("group_count", groups),
    ]
}

/// Replaces the calls of a primitive with a constant, or with one 32-bit call that carries the range.
fn bound(module: &Module, kernel: Value, name: &str, range: RangeInclusive<u64>) {
    let calls = calls_of(module, name);
    let Some(ty) = calls.first().map(Value::ty) else { return };
    let (least, most) = range.into_inner();
    let value = if least == most {
        ty.int(least)
    } else if most < u32::MAX.into() {
        let narrow = declare_pure(module, &format!("{name}.bounded"), module.context().int(32), &[]);
        narrow.set_result_range(32, least, most + 1);
        let builder = Builder::before(module.context(), kernel.entry().first());
        builder.cast(Opcode::LLVMZExt, builder.call(narrow, &[]), ty)
    } else {
        return;
    };
    calls.into_iter().for_each(|call| call.replace(value));
}

/// A fact that does not suit its argument is ignored.
fn apply_to_argument(kernel: Value, index: u32, kind: ParameterKind, fact: &ArgumentFact) {
    let argument = kernel.parameter(index);
    match *fact {
        ArgumentFact::Integer(bits) if argument.ty().kind() == TypeKind::LLVMIntegerTypeKind => {
            argument.replace_uses(argument.ty().int(bits));
        }
        ArgumentFact::Buffer { aligned, disjoint }
            if matches!(kind, ParameterKind::Global | ParameterKind::Constant) =>
        {
            if aligned {
                kernel.add_attribute(Site::Parameter(index), "nonnull", 0);
            }
            if disjoint {
                kernel.mark(Site::Parameter(index), spir::DISJOINT);
            }
        }
        ArgumentFact::Image { order, data_type } => {
            for handle in queries(argument, "image") {
                answer(handle, "image_order", order);
                answer(handle, "image_data_type", data_type);
            }
        }
        ArgumentFact::Sampler(bits) => answer(argument, "sampler_bits", bits),
        _ => {}
    }
}

/// The calls of a primitive on a value.
fn queries(subject: Value, primitive: &str) -> Vec<Value> {
    let mut users = subject.users();
    users.retain(|user| user.callee().is_some_and(|callee| spir::primitive(callee.name()) == Some(primitive)));
    users
}

fn answer(subject: Value, primitive: &str, value: u32) {
    for call in queries(subject, primitive) {
        call.replace(call.ty().int(value.into()));
    }
}
