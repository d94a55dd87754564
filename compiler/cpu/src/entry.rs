//! The entry point: it reads the launch, and walks the groups and tiles of its span.

use std::mem::offset_of;

use cruller_export::{LLVMIntPredicate, LLVMOpcode, Val, Writer};
use cruller_ir::shapes::Shapes;
use cruller_ir::{Dim, EntitySet, Function, Layout, Leaf, Op, SecondaryMap, Space, System, Type, Value};
use cruller_llvm::inkwell::context::Context;
use cruller_llvm::inkwell::module::Module;
use cruller_program::cpu::{self, Launch, Span, Unit};

use crate::lanes::{Lanes, Place};
use crate::plan::{Plan, Tiling};
use crate::regions::Regions;
use crate::{machine, passes};

/// The kernel as one size of tile runs it.
pub struct Variant {
    pub function: Function,
    pub shapes: Shapes,
    pub tiling: Tiling,
    /// The bytes that a tile needs for private arrays.
    pub scratch_size: u64,
}

impl Variant {
    fn new(function: &Function, plan: &Plan, tiling: Tiling) -> Self {
        let (mut function, tile) = (function.clone(), plan.tile(tiling));
        let mut scratch_size = 0;
        passes::run(&mut function, |function| scratch_size = passes::place_private(function, &plan.facts, tile));
        let shapes = Shapes::new(&function, &plan.facts_for(tiling), tile);
        Self { function, shapes, tiling, scratch_size }
    }
}

/// Writes the module, and gives it with the bytes of workspace that a work-item needs.
pub fn write<'c>(context: &'c Context, function: &Function, local: &Layout, plan: &Plan) -> (Module<'c>, u64) {
    let main = Variant::new(function, plan, plan.tiling);
    let regions = plan.has_regions(function).then(|| Regions::new(&main));
    let edge = plan.edge_tiling(function).map(|tiling| Variant::new(function, plan, tiling));
    let items = plan.tile(plan.tiling).items() as u64;
    let tile_size = regions.as_ref().map_or(main.scratch_size, Regions::tile_size);
    let item_size = tile_size.next_multiple_of(cpu::ALIGNMENT as u64).div_ceil(items);

    // Stores to a local array can go if each load is served from registers, which shows only once all are written.
    let mut unread = EntitySet::new();
    loop {
        let module = context.create_module(&function.name);
        let writer = Writer::new(&module, cpu::ENTRY, 3, &machine::ATTRIBUTES);
        let entry = Entry::new(&writer, plan, local, item_size * items);
        let mut lanes = entry.lanes(&main, unread.clone());
        let mut edge_lanes = edge.as_ref().map(|edge| entry.lanes(edge, EntitySet::new()));
        entry.for_each_box(|items| match &regions {
            Some(regions) => regions.write(&mut lanes, &|body| entry.for_each_tile(items, body)),
            None => entry.cover(items, &mut lanes, edge_lanes.as_mut()),
        });
        let found = lanes.unread_arrays();
        if found.is_empty() || !unread.is_empty() {
            drop((lanes, edge_lanes));
            drop(writer);
            return (module, item_size);
        }
        unread.extend(found);
    }
}

/// A box of work-items: a group, or the part of the range that a span covers. Its dimensions are the plan's.
struct Items {
    /// The extent that tiles cover.
    size: [Val; 3],
    /// The global id of the first.
    start: [Val; 3],
    group_id: [Val; 3],
    /// The group's true size, even if it is flattened.
    group_size: [Val; 3],
}

struct Entry<'a> {
    writer: &'a Writer<'a>,
    plan: &'a Plan,
    local: &'a Layout,
    /// The bytes of private workspace for each tile.
    tile_size: u64,
    global_offset: [Val; 3],
    global_size: [Val; 3],
    local_size: [Val; 3],
    /// Where local memory ends and private memory starts.
    private: Val,
}

impl<'a> Entry<'a> {
    fn new(writer: &'a Writer<'a>, plan: &'a Plan, local: &'a Layout, tile_size: u64) -> Self {
        let vector = |field: usize, known: Option<[u64; 3]>| match known {
            Some(known) => known.map(|number| writer.size(number)),
            None => plan.axes.map(|axis| read(writer, 0, field + 8 * axis.index())),
        };
        Self {
            writer,
            plan,
            local,
            tile_size,
            global_offset: vector(offset_of!(Launch, global_offset), plan.facts.zero_offset.then_some([0; 3])),
            global_size: vector(offset_of!(Launch, global_size), plan.facts.global_size),
            local_size: vector(offset_of!(Launch, local_size), plan.facts.local_size.map(|size| size.map(u64::from))),
            private: writer.offset(writer.parameter(2), read(writer, 0, offset_of!(Launch, local_memory_size))),
        }
    }

    fn lanes(&self, variant: &'a Variant, unread: EntitySet<Value>) -> Lanes<'a> {
        let mut leaves = SecondaryMap::new();
        for (value, leaf) in variant.function.used_leaves() {
            leaves[value] = self.launch_leaf(&variant.function, value, leaf);
        }
        Lanes::new(self.writer, self.plan, variant, leaves, unread)
    }

    /// The value of a leaf that is the same for the whole launch, and not a constant.
    fn launch_leaf(&self, function: &Function, value: Value, leaf: Leaf) -> Option<Val> {
        let (w, ty) = (self.writer, function.ty(value));
        let (workspace, pointer) = (w.parameter(2), w.scalar(Type::Ptr(Space::Global)));
        let address = |field: usize| w.load(pointer, w.displace(w.parameter(0), field as i64));
        let number = |number: Val| w.resize(number, function.bits(value), false);
        Some(match leaf {
            Leaf::Argument { offset, .. } => {
                let place = w.displace(address(offset_of!(Launch, arguments)), offset.into());
                if ty == Type::Ptr(Space::Local) {
                    w.offset(workspace, w.load(w.int(64), place))
                } else {
                    w.load(w.scalar(ty), place)
                }
            }
            Leaf::Slot(slot) if ty == Type::Ptr(Space::Local) => w.displace(workspace, self.local.offsets[slot] as i64),
            Leaf::Slot(slot) => w.data(&function.slots[slot].bytes, function.slots[slot].align),
            Leaf::System(System::GlobalSize(dim)) => number(self.global_size[dim.index()]),
            Leaf::System(System::EnqueuedLocalSize(dim)) => number(self.local_size[dim.index()]),
            Leaf::System(System::GlobalOffset(dim)) => number(self.global_offset[dim.index()]),
            Leaf::System(System::GroupCount(dim)) => {
                number(read(w, 0, offset_of!(Launch, group_count) + 8 * self.plan.axes[dim.index()].index()))
            }
            Leaf::System(System::Dimensions) => number(read(w, 0, offset_of!(Launch, dimensions))),
            Leaf::System(System::ProgramData) => address(offset_of!(Launch, program_data)),
            Leaf::System(System::PrintBuffer) => address(offset_of!(Launch, print_buffer)),
            _ => return None,
        })
    }

    fn min(&self, a: Val, b: Val) -> Val {
        self.writer.select(self.below(a, b), a, b)
    }

    fn below(&self, a: Val, b: Val) -> Val {
        self.writer.compare(LLVMIntPredicate::LLVMIntULT, a, b)
    }

    /// Runs `body` for each point of a grid that is not empty, x fastest.
    fn for_each_point(&self, start: [Val; 3], end: [Val; 3], step: [u32; 3], body: impl FnOnce([Val; 3])) {
        let along = |d: usize, body: Box<dyn FnOnce(Val) + '_>| self.writer.count(start[d], end[d], step[d], body);
        along(2, Box::new(|z| along(1, Box::new(|y| along(0, Box::new(|x| body([x, y, z])))))));
    }

    fn for_each_box(&self, body: impl FnOnce(&Items)) {
        let w = self.writer;
        let span = |field: usize| self.plan.axes.map(|axis| read(w, 1, field + 8 * axis.index()));
        let (first, end) = (span(offset_of!(Span, start)), span(offset_of!(Span, end)));
        if self.plan.unit == Unit::Tiles {
            let extent = self.plan.tile(self.plan.tiling).extent.map(|extent| w.size(extent.into()));
            let from = each(|d| w.mul(first[d], extent[d]));
            let size = each(|d| w.sub(self.min(w.mul(end[d], extent[d]), self.global_size[d]), from[d]));
            let start = each(|d| w.add(from[d], self.global_offset[d]));
            return body(&Items { size, start, group_id: first, group_size: size });
        }
        self.for_each_point(first, end, [1; 3], |group_id| {
            let from = each(|d| w.mul(group_id[d], self.local_size[d]));
            let group_size = match self.plan.facts.local_size {
                Some(_) => self.local_size,
                None => each(|d| self.min(self.local_size[d], w.sub(self.global_size[d], from[d]))),
            };
            let [x, y, z] = group_size;
            let size = if self.plan.is_flat { [w.mul(w.mul(x, y), z), w.size(1), w.size(1)] } else { group_size };
            body(&Items { size, start: each(|d| w.add(from[d], self.global_offset[d])), group_id, group_size });
        });
    }

    /// The tile whose first item is at `origin` in a box. It keeps its private memory in the tile numbered `index`.
    fn place(&self, items: &Items, origin: [Val; 3], index: Val, is_whole: bool) -> Place {
        let w = self.writer;
        let scratch = w.offset(self.private, w.mul(index, w.size(self.tile_size)));
        Place {
            global_id: each(|d| w.add(items.start[d], origin[d])),
            local_id: if self.plan.unit == Unit::Tiles { [w.size(0); 3] } else { origin },
            group_id: items.group_id,
            group_size: items.group_size,
            width: (!is_whole).then(|| w.sub(items.size[0], origin[0])),
            local_memory: [w.parameter(2), self.private],
            scratch: [scratch, w.displace(scratch, self.tile_size as i64)],
        }
    }

    /// Runs `body` for each tile of a group, each with private memory of its own.
    fn for_each_tile(&self, items: &Items, body: &mut dyn FnMut(Place)) {
        let (w, extent) = (self.writer, self.plan.tile(self.plan.tiling).extent);
        let divide = |number: Val, d: usize| w.binary(LLVMOpcode::LLVMUDiv, number, w.size(extent[d].into()));
        let counts = each(|d| divide(w.add(items.size[d], w.size((extent[d] - 1).into())), d));
        self.for_each_point([w.size(0); 3], items.size, extent, |origin| {
            let index = (0..3).rev().fold(w.size(0), |index, d| w.add(w.mul(index, counts[d]), divide(origin[d], d)));
            body(self.place(items, origin, index, self.plan.divides_evenly()));
        });
    }

    /// Runs a kernel without regions over a box: whole tiles in `main`, and what is left of each row in `edge`.
    fn cover(&self, items: &Items, main: &mut Lanes, edge: Option<&mut Lanes>) {
        let (w, extent) = (self.writer, self.plan.tile(self.plan.tiling).extent);
        let zero = w.size(0);
        let Some(edge) = edge else {
            let run = |origin| main.run(self.place(items, origin, zero, self.plan.divides_evenly()));
            return self.for_each_point([zero; 3], items.size, extent, run);
        };
        let [width, height, depth] = items.size;
        let round_down =
            w.operation(Op::Urem, &[width, w.size(extent[0].into())], Type::I64).map(|rest| w.sub(width, rest));
        self.for_each_point([zero; 3], [w.size(1), height, depth], extent, |[_, y, z]| {
            let (bottom, next) = (w.add(y, w.size(extent[1].into())), w.add(z, w.size(1)));
            let split = w.select(self.below(height, bottom), zero, round_down.unwrap_or(zero));
            w.when(self.below(zero, split), || {
                w.count(zero, split, extent[0], |x| main.run(self.place(items, [x, y, z], zero, true)));
                Vec::new()
            });
            w.when(self.below(split, width), || {
                let (end, step) = ([width, self.min(bottom, height), next], edge.tile().extent);
                self.for_each_point([split, y, z], end, step, |origin| {
                    edge.run(self.place(items, origin, zero, false))
                });
                Vec::new()
            });
        });
    }
}

/// Reads a number from the structure that a parameter points to.
fn read(writer: &Writer, parameter: u32, offset: usize) -> Val {
    writer.load(writer.int(64), writer.displace(writer.parameter(parameter), offset as i64))
}

fn each(value: impl FnMut(usize) -> Val) -> [Val; Dim::ALL.len()] {
    std::array::from_fn(value)
}
