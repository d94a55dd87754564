//! Runs a kernel's work-items in blocks of another shape than its groups.
//!
//! Small groups are packed side by side, so that warps are full. A kernel that cannot tell where its groups end gets
//! the warps that touch the fewest sectors of memory, whichever dimension they run along. The result is a kernel for
//! a new range, which computes the old ids.

use cruller_ir::passes::{self, narrow_addresses, replace_leaves};
use cruller_ir::shapes::Shapes;
use cruller_ir::{Block, Builder, Dim, Effect, Function, Inst, Leaf, Op, SlotData, Space, System, Type, Value, Values};
use cruller_program::nvidia::{LOCAL_MEMORY_SIZE, Range, WARP_SIZE};
use cruller_program::{Facts, SMALL_LIMIT};

use crate::fuse::{Fusions, may_wait_on_groups};
use crate::passes::{has_local_arguments, local_room};
use crate::traffic;

/// The threads of a new block. With half as many, a multiprocessor could just be full.
const BLOCK: u32 = 128;

/// The widths of a warp that are tried. The rest of its lanes go along a second dimension.
const WIDTHS: [u32; 2] = [WARP_SIZE, 8];

/// The share of the estimated sectors that may be left after a change of shape.
const WORTHWHILE: f64 = 0.7;

/// A kernel for another range.
pub struct Regrouped {
    /// The code. Its addresses are narrow.
    pub function: Function,
    /// What holds of the new range.
    pub facts: Facts,
    /// That range.
    pub range: Range,
}

/// The regrouping that is worth timing, if any is.
pub fn promising(function: &Function, facts: &Facts) -> Option<Regrouped> {
    let now = sectors(function, facts);
    let shapes = Dim::ALL.into_iter().flat_map(|lanes| WIDTHS.map(|width| (lanes, width)));
    let best = Fusions::new(function, facts)
        .is_free()
        .then(|| shapes.filter_map(|(lanes, width)| reshape(function, facts, lanes, width)))
        .and_then(|all| {
            let costs = all.map(|new| (sectors(&new.function, &new.facts), new));
            costs.min_by(|a, b| a.0.total_cmp(&b.0))
        });
    match best {
        Some((cost, new)) if cost < WORTHWHILE * now || wastes_threads(facts) => Some(new),
        _ => pack(function, facts).filter(|_| wastes_threads(facts)),
    }
}

/// Whether blocks of the groups' size leave many lanes idle, or are too small to fill a multiprocessor.
fn wastes_threads(facts: &Facts) -> bool {
    let size: u32 = facts.local_size.map_or(BLOCK, |size| size.iter().product());
    size < BLOCK / 2 || 8 * size < 7 * size.next_multiple_of(WARP_SIZE)
}

/// The estimated sectors of global memory that the whole range asks for.
fn sectors(function: &Function, facts: &Facts) -> f64 {
    let Some((local, global)) = facts.local_size.zip(facts.global_size) else { return 0.0 };
    let warp = traffic::warp_tile(local);
    let shapes = Shapes::new(function, facts, warp);
    let cost = |(inst, times): (Inst, f64)| match function[inst].operands[0] {
        pointer if function.ty(pointer) == Type::Ptr(Space::Private) => 0.0,
        pointer => times * traffic::sectors(&shapes[pointer], warp) as f64,
    };
    traffic::accesses(function).into_iter().map(cost).sum::<f64>()
        * (global.iter().product::<u64>() / warp.items() as u64) as f64
}

/// The range, if it is known and all its work-items can be counted in 32 bits.
fn known_range(facts: &Facts) -> Option<Range> {
    let (global_size, local_size) = facts.global_size.zip(facts.local_size)?;
    let items = global_size.into_iter().fold(1, u64::saturating_mul);
    (facts.zero_offset && !facts.huge && items <= SMALL_LIMIT).then_some(Range { global_size, local_size })
}

/// Gives a kernel that cannot tell where its groups end warps that are `width` lanes long along a dimension.
pub fn reshape(function: &Function, facts: &Facts, lanes: Dim, width: u32) -> Option<Regrouped> {
    let old = known_range(facts)?;
    let mut order = Dim::ALL;
    order.sort_by_key(|&dim| (dim != lanes, old.global_size[dim.index()] == 1));
    let sizes = order.map(|dim| old.global_size[dim.index()]);
    let local_size = match sizes {
        [length, ..] if length < width.into() => return None,
        [_, 1, _] => [BLOCK, 1, 1],
        [_, rows, _] => [width, (BLOCK / width).min(1 << rows.ilog2()), 1],
    };
    let global_size = std::array::from_fn(|d| sizes[d].next_multiple_of(local_size[d].into()));
    let new_id = |builder: &mut Builder, dim: Dim| {
        let index = order.iter().position(|&other| other == dim).expect("each dimension is there");
        builder.leaf(Type::I32, Leaf::System(System::GlobalId(Dim::ALL[index])))
    };
    let mut function = function.clone();
    replace_leaves(&mut function, |builder, value, leaf| match leaf {
        Leaf::System(System::GlobalId(dim)) => Some(as_type_of(value, new_id(builder, dim), builder)),
        _ => old_size(builder, value, leaf, old),
    });
    Some(confine(function, facts, sizes, Range { global_size, local_size }))
}

/// Numbers the work-items group by group, and gives each block a run of them.
///
/// Groups that have local memory or barriers must each lie within a warp. So must those that might count on lockstep.
pub fn pack(function: &Function, facts: &Facts) -> Option<Regrouped> {
    let old = known_range(facts)?;
    let (size, items) = (old.local_size.iter().product::<u32>(), old.global_size.iter().product::<u64>());
    let local_bytes = u64::from(LOCAL_MEMORY_SIZE) - local_room(function);
    let cooperates = function.layout(Space::Local).size > 0
        || function.body.any_inst(function, &|data| data.op.effect() == Effect::Sync);
    if may_wait_on_groups(function)
        || has_local_arguments(function)
        || function.uses_sub_groups() && size != WARP_SIZE
        || cooperates && !WARP_SIZE.is_multiple_of(size)
    {
        return None;
    }
    let fits = |block: &u32| !cooperates || u64::from(block / size) * local_bytes <= LOCAL_MEMORY_SIZE.into();
    let block = [BLOCK, BLOCK / 2, WARP_SIZE].into_iter().filter(|&block| block != size).find(fits)?;

    let mut function = function.clone();
    replace_leaves(&mut function, |builder, value, leaf| {
        let [item, thread] = [System::GlobalId(Dim::X), System::LocalId(Dim::X)]
            .map(|which| builder.leaf(Type::I32, Leaf::System(which)));
        // The thread's number is the same for all blocks, which fusion can make use of.
        let member = if block.is_multiple_of(size) { thread } else { item };
        let member = builder.with_constant(Op::Urem, member, size.into());
        let group = builder.with_constant(Op::Udiv, item, size.into());
        let counts = std::array::from_fn(|d| old.global_size[d] / u64::from(old.local_size[d]));
        let local_id = |builder: &mut Builder, dim| digit(builder, member, old.local_size.map(u64::from), dim);
        let id = match leaf {
            Leaf::System(System::GlobalId(Dim::X)) if old.global_size[0] == items => item,
            Leaf::System(System::GlobalId(dim)) => {
                let group = digit(builder, group, counts, dim);
                let first = builder.with_constant(Op::Mul, group, old.local_size[dim.index()].into());
                let local = local_id(builder, dim);
                builder.pure(Op::Add, &[first, local])
            }
            Leaf::System(System::GroupId(dim)) => digit(builder, group, counts, dim),
            Leaf::System(System::LocalId(dim)) => local_id(builder, dim),
            Leaf::System(System::SubGroupId) => builder.constant(Type::I32, 0),
            Leaf::Slot(slot) if builder.slots[slot].space == Space::Local => {
                let data = builder.slots[slot].clone();
                let stride = data.size.next_multiple_of(data.align);
                let all = builder.add_slot(SlotData { size: stride * (block / size), ..data });
                let index = builder.with_constant(Op::Udiv, thread, size.into());
                let offset = builder.with_constant(Op::Mul, index, stride.into());
                return Some(builder.pure(Op::PtrAdd, &[all, offset]));
            }
            _ => return old_size(builder, value, leaf, old),
        };
        Some(as_type_of(value, id, builder))
    });
    passes::rewrite(&mut function, |builder, inst| {
        (builder[inst].op == Op::Barrier)
            .then(|| _ = builder.append(Op::SubGroupBarrier, &[], &[]))
            .map(|()| Values::new())
    });
    let new = Range { global_size: [items.next_multiple_of(block.into()), 1, 1], local_size: [block, 1, 1] };
    let packed = confine(function, facts, [items, 1, 1], new);
    (local_room(&packed.function) > 0).then_some(packed)
}

/// One coordinate of a number that counts through a box with x fastest.
fn digit(builder: &mut Builder, number: Value, sides: [u64; 3], dim: Dim) -> Value {
    let above = builder.with_constant(Op::Udiv, number, sides[..dim.index()].iter().product());
    let is_last = sides[dim.index() + 1..].iter().all(|&side| side == 1);
    if is_last { above } else { builder.with_constant(Op::Urem, above, sides[dim.index()]) }
}

fn as_type_of(model: Value, id: Value, builder: &mut Builder) -> Value {
    let ty = builder.ty(model);
    builder.resize(id, ty, false)
}

/// The value in the old range of a leaf that is a size.
fn old_size(builder: &mut Builder, value: Value, leaf: Leaf, old: Range) -> Option<Value> {
    let (Leaf::System(which), ty) = (leaf, builder.ty(value)) else { return None };
    let size = match which {
        System::GlobalSize(dim) => old.global_size[dim.index()],
        System::LocalSize(dim) | System::EnqueuedLocalSize(dim) => old.local_size[dim.index()].into(),
        System::GroupCount(dim) => old.global_size[dim.index()] / u64::from(old.local_size[dim.index()]),
        _ => return None,
    };
    Some(builder.constant(ty, size))
}

/// Keeps the threads that fill the last blocks of the new range from doing anything.
fn confine(mut function: Function, facts: &Facts, wanted: [u64; 3], new: Range) -> Regrouped {
    let body = std::mem::take(&mut function.body);
    function.body = Builder::new(&mut function).block(|builder| {
        let mut is_real = builder.boolean(true);
        for dim in Dim::ALL.into_iter().filter(|dim| wanted[dim.index()] < new.global_size[dim.index()]) {
            let id = builder.leaf(Type::I32, Leaf::System(System::GlobalId(dim)));
            let is_inside = builder.with_constant(Op::Ult, id, wanted[dim.index()]);
            is_real = builder.pure(Op::And, &[is_real, is_inside]);
        }
        builder.branch(is_real, [body, Block::default()])
    });
    let facts = Facts { global_size: Some(new.global_size), local_size: Some(new.local_size), ..facts.clone() };
    passes::run(&mut function, |function| narrow_addresses(function, &facts));
    Regrouped { function, facts, range: new }
}
