//! The shapes that the launch decides.

use cruller_program::{ArgumentFact, BUFFER_ALIGNMENT, Facts, SMALL_LIMIT};

use super::{LowBits, Range, Scope, Shape, Tile};
use crate::{Dim, Function, Leaf, Space, System, Value, sign_extend};

/// More than any device's largest work-group.
const GROUP_LIMIT: u64 = 1 << 14;

/// The shape of a leaf, or nothing if it is undefined.
pub(super) fn shape(function: &Function, facts: &Facts, tile: Tile, value: Value, leaf: Leaf) -> Option<Shape> {
    let bits = function.bits(value);
    let uniform = Shape::uniform(Scope::Launch, bits);
    Some(match leaf {
        Leaf::Undefined => return None,
        Leaf::Constant(constant) => {
            let range = Range::spanning(&[sign_extend(constant, bits).into()], bits);
            Shape { base: LowBits::new(constant, bits), range, ..uniform }
        }
        Leaf::Argument { index, .. } => match facts.arguments.get(&index) {
            Some(ArgumentFact::Buffer { aligned: true, .. }) => {
                Shape { base: LowBits::new(0, BUFFER_ALIGNMENT.ilog2()), ..uniform }
            }
            // The offset is the same everywhere, but each group has memory of its own there.
            _ if function.ty(value).space() == Some(Space::Local) => Shape::uniform(Scope::Group, bits),
            _ => uniform,
        },
        Leaf::Slot(slot) => {
            let aligned = Shape { base: LowBits::new(0, function.slots[slot].align.ilog2()), ..uniform };
            match function.slots[slot].space {
                Space::Private => Shape { scope: Scope::Item, free: tile.dims(), ..aligned },
                Space::Local => Shape { scope: Scope::Group, ..aligned },
                _ => aligned,
            }
        }
        Leaf::System(which) => system(which, facts, tile, bits),
    })
}

fn system(which: System, facts: &Facts, tile: Tile, bits: u32) -> Shape {
    let local_size = |dim: Dim| facts.local_size.map(|size| u64::from(size[dim.index()]));
    let global_size = |dim: Dim| facts.global_size.map(|size| size[dim.index()]);
    let id_limit = if facts.huge { u64::MAX } else { SMALL_LIMIT };
    let up_to = |scope: Scope, max: u64| Shape {
        range: Range::spanning(&[0, max.into()], bits),
        ..Shape::uniform(scope, bits)
    };
    // An id below `limit` that counts along a dimension, and whose first value in a tile has `zeros` low zero bits.
    let id = |dim: Dim, limit: u64, zeros: u32| {
        let scope = if local_size(dim) == Some(1) { Scope::Group } else { Scope::Item };
        let zeros = if limit <= tile.extent[dim.index()].into() { bits } else { zeros.min(bits) };
        Shape { base: LowBits::new(0, zeros), ..up_to(scope, limit - 1) }
            .with_offsets(tile, |item| tile.coordinate(item, dim) as i64)
    };
    let tile_zeros = |dim: Dim| tile.extent[dim.index()].trailing_zeros();
    match which {
        System::LocalId(dim) => id(dim, local_size(dim).unwrap_or(GROUP_LIMIT), tile_zeros(dim)),
        System::GlobalId(dim) if facts.zero_offset => {
            let zeros = tile_zeros(dim).min(local_size(dim).map_or(0, u64::trailing_zeros));
            let is_one_tile = global_size(dim) == local_size(dim);
            let limit = global_size(dim).filter(|&size| is_one_tile || size > tile.extent[dim.index()].into());
            id(dim, limit.unwrap_or(id_limit), zeros)
        }
        System::GlobalId(dim) => id(dim, id_limit, 0),
        System::GroupId(dim) => {
            let last =
                global_size(dim).zip(local_size(dim)).and_then(|(all, one)| all.saturating_sub(1).checked_div(one));
            up_to(Scope::Group, last.unwrap_or(id_limit))
        }
        System::LocalSize(_) => up_to(Scope::Group, GROUP_LIMIT),
        System::EnqueuedLocalSize(_) | System::Dimensions | System::SubGroupSize => up_to(Scope::Launch, GROUP_LIMIT),
        System::GlobalSize(_) | System::GroupCount(_) | System::GlobalOffset(_) => up_to(Scope::Launch, id_limit),
        System::SubGroupId if tile.is_sub_group => up_to(Scope::SubGroup, GROUP_LIMIT),
        System::SubGroupId => Shape { free: tile.dims(), ..up_to(Scope::SubGroup, GROUP_LIMIT) },
        System::Lane if tile.is_sub_group => {
            let first = Shape { base: LowBits::new(0, bits), ..up_to(Scope::Item, tile.items() as u64 - 1) };
            first.with_offsets(tile, |item| item as i64)
        }
        System::Lane => Shape { free: tile.dims(), ..up_to(Scope::Item, 31) },
        System::ProgramData | System::PrintBuffer => Shape::uniform(Scope::Launch, bits),
        System::Scratch => Shape::uniform(Scope::SubGroup, bits),
    }
}
