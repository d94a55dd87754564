//! Places private arrays in the tile's scratch memory.
//!
//! Where all accesses to an array are in sight, the items' copies are interleaved element by element, so that one
//! index for all is one vector access. Otherwise each item gets its array whole, and pointers to it work as usual.

use cruller_ir::passes::{self, Address, Roots};
use cruller_ir::shapes::Tile;
use cruller_ir::{Builder, Dim, Function, Inst, Leaf, Op, SecondaryMap, Space, System, Type, Value, Values};
use cruller_program::Facts;

/// Where an array is.
#[derive(Clone, Copy)]
struct Placement {
    start: u64,
    /// The bytes that an item has in a row, if the array is interleaved.
    granule: Option<u32>,
    /// The array's size, rounded up to its alignment.
    size: u64,
}

/// Leaves no private slot, and gives the bytes that a tile needs. Addresses must be narrow already.
pub fn place_private(function: &mut Function, facts: &Facts, tile: Tile) -> u64 {
    let granules = granules(function, facts);
    let (mut placements, mut end) = (SecondaryMap::<Value, Option<Placement>>::new(), 0_u64);
    for (value, leaf) in function.used_leaves() {
        if let (Leaf::Slot(slot), Type::Ptr(Space::Private)) = (leaf, function.ty(value)) {
            let (data, granule) = (&function.slots[slot], granules[value]);
            let size = data.size.next_multiple_of(data.align.max(granule.unwrap_or(1))).into();
            let start = end.next_multiple_of(data.align.max(64).into());
            placements[value] = Some(Placement { start, granule, size });
            end = start + size * tile.items() as u64;
        }
    }
    if placements.values().all(Option::is_none) {
        return 0;
    }
    passes::rewrite(function, |builder, inst| {
        let address = Address::of(builder, *builder[inst].operands.first().filter(|_| builder[inst].op.is_access())?);
        let placement = placements[address.base]?;
        Some(interleaved(builder, inst, address, placement.start, placement.granule?, tile))
    });
    passes::remove_dead(function);
    passes::replace_leaves(function, |builder, value, _| {
        let Placement { start, size, .. } = placements[value]?;
        let zero = builder.constant(Type::I32, 0);
        let pointer = in_scratch(builder, tile, start, size, zero);
        Some(builder.typed(Op::SpaceCast, &[pointer], Type::Ptr(Space::Private)))
    });
    passes::narrow_addresses(function, facts);
    end
}

/// For each array that can be interleaved, the size of its largest elements.
fn granules(function: &Function, facts: &Facts) -> SecondaryMap<Value, Option<u32>> {
    let roots = Roots::new(function, facts);
    let mut unfit = roots.escaping(function);
    let mut granules = SecondaryMap::<Value, Option<u32>>::new();
    for data in function.body.insts().into_iter().map(|inst| &function[inst]).filter(|data| data.op.is_access()) {
        let (root, size) = (roots.of(data.operands[0]), function.bytes(data.elements()[0]));
        granules[root] = granules[root].max(Some(size));
        if data.align < size || data.op.is_atomic() || Address::of(function, data.operands[0]).base != root {
            unfit.insert(root);
        }
    }
    unfit.iter().for_each(|root| granules[root] = None);
    granules
}

/// The pointer `scratch + start + item * stride + offset`, where `item` is the work-item's number in its tile.
fn in_scratch(builder: &mut Builder, tile: Tile, start: u64, stride: u64, offset: Value) -> Value {
    let mut sum = builder.with_constant(Op::Add, offset, start);
    for dim in [Dim::X, Dim::Y] {
        let id = builder.leaf(Type::I32, Leaf::System(System::LocalId(dim)));
        let within = builder.with_constant(Op::Urem, id, tile.extent[dim.index()].into());
        let scaled = builder.with_constant(Op::Mul, within, stride * tile.step(dim) as u64);
        sum = builder.pure(Op::Add, &[sum, scaled]);
    }
    let scratch = builder.leaf(Type::Ptr(Space::Global), Leaf::System(System::Scratch));
    builder.pure(Op::PtrAdd, &[scratch, sum])
}

/// An access to an interleaved array, one element at a time.
fn interleaved(builder: &mut Builder, inst: Inst, address: Address, start: u64, granule: u32, tile: Tile) -> Values {
    let data = builder[inst].clone();
    let variable = address.offset.unwrap_or(builder.constant(Type::I32, 0));
    let mut results = Values::new();
    for (index, &element) in (0..).zip(data.elements()) {
        let (ty, size) = (builder.ty(element), builder.bytes(element));
        let offset = builder.with_constant(Op::Add, variable, (address.displacement + index * i64::from(size)) as u64);
        let within = builder.with_constant(Op::And, offset, (granule - size).into());
        let row = builder.pure(Op::Sub, &[offset, within]);
        let row = builder.with_constant(Op::Mul, row, tile.items() as u64);
        let offset = builder.pure(Op::Add, &[row, within]);
        let pointer = in_scratch(builder, tile, start, granule.into(), offset);
        let access = if data.op == Op::Load {
            builder.load(pointer, ty, 1, size)
        } else {
            builder.store(pointer, &[element], size)
        };
        results.extend(builder[access].results.iter().copied());
    }
    results
}
