//! The entry point: it reads the launch, and walks the groups and tiles of its span.

use std::mem::offset_of;

use cruller_export::{LLVMIntPredicate, LLVMOpcode, Lines, Val, Writer};
use cruller_ir::{Dim, Function, Layout, Leaf, Op, SecondaryMap, Space, System, Type, Value};
use cruller_llvm::inkwell::context::Context;
use cruller_llvm::inkwell::module::Module;
use cruller_program::Simd;
use cruller_program::cpu::{self, Launch, Span, Unit};

use crate::lanes::{Lanes, Place};
use crate::machine;
use crate::plan::Plan;
use crate::regions::Regions;
use crate::variant::{Variant, Variants};

/// Writes the module, and gives it with the bytes of workspace that a work-item needs.
pub fn write<'c>(context: &'c Context, variants: &Variants, local: &Layout, plan: &Plan) -> (Module<'c>, u64) {
    let gap = gap(variants);
    let attempt = |unread: Vec<Value>| {
        let kernel = &variants.main.function;
        let module = if kernel.debug { Lines::Dwarf } else { Lines::None }.module(context, kernel);
        let mut writer = Writer::new(&module, cpu::ENTRY, 3, &machine::ATTRIBUTES);
        if plan.simd < Simd::Avx512 && plan.lanes > 1 {
            writer.keep_truths_in_lanes();
        }
        let entry = Entry::new(&writer, plan, local, gap);
        let mut main = entry.runner(&variants.main, unread);
        let mut edge = variants.edge.as_ref().map(|edge| entry.runner(edge, Vec::new()));
        let test = variants.test.as_ref().map(|(test, verdict)| (entry.runner(test, Vec::new()), *verdict));
        entry.for_each_box(|items| match &mut edge {
            Some(edge) => entry.cover(items, &mut main, test, edge),
            None => entry.run(items, &mut main, [writer.size(0); 3], items.size, plan.divides_evenly()),
        });
        edge.iter().chain([&main]).for_each(|runner| runner.lanes.finish_streams());
        let item_size = edge.map_or(0, |edge| edge.item_size(gap)).max(main.item_size(gap));
        let unread = main.lanes.unread_arrays();
        if plan.outgrows_registers() {
            writer.order_depth_first();
        }
        drop(writer);
        (module, item_size, unread)
    };
    // Stores to a local array can go if each load is served from registers, which shows only once all are written.
    let (module, item_size, unread) = attempt(Vec::new());
    (if unread.is_empty() { module } else { attempt(unread).0 }, item_size)
}

/// The bytes between local and private memory. A kernel that asks where a pointer points needs some, because one just
/// past the last local array is still local.
fn gap(variants: &Variants) -> u64 {
    let asks = |Variant { function, .. }: &Variant| {
        function.body.any_inst(function, &|data| matches!(data.op, Op::IsLocal | Op::IsPrivate))
    };
    if variants.edge.iter().chain([&variants.main]).any(asks) { cpu::ALIGNMENT as u64 } else { 0 }
}

/// Writes the code of a variant.
struct Runner<'a> {
    lanes: Lanes<'a>,
    regions: Option<Regions<'a>>,
    /// The bytes of private workspace for each tile.
    tile_size: u64,
}

impl Runner<'_> {
    fn item_size(&self, gap: u64) -> u64 {
        (self.tile_size + gap).div_ceil(self.lanes.tile().items() as u64)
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
    global_offset: [Val; 3],
    global_size: [Val; 3],
    local_size: [Val; 3],
    /// Where local memory starts.
    workspace: Val,
    /// Where it ends.
    local_end: Val,
    /// Where private memory starts.
    private: Val,
}

impl<'a> Entry<'a> {
    fn new(writer: &'a Writer<'a>, plan: &'a Plan, local: &'a Layout, gap: u64) -> Self {
        let vector = |field: usize, known: Option<[u64; 3]>| match known {
            Some(known) => known.map(|number| writer.size(number)),
            None => plan.axes.map(|axis| read(writer, 0, field + 8 * axis.index())),
        };
        let workspace = writer.displace(writer.parameter(2), cpu::WORKSPACE_SLACK as i64 / 2);
        let local_end = writer.offset(workspace, read(writer, 0, offset_of!(Launch, local_memory_size)));
        Self {
            writer,
            plan,
            local,
            workspace,
            global_offset: vector(offset_of!(Launch, global_offset), plan.facts.zero_offset.then_some([0; 3])),
            global_size: vector(offset_of!(Launch, global_size), plan.facts.global_size),
            local_size: vector(offset_of!(Launch, local_size), plan.facts.local_size.map(|size| size.map(u64::from))),
            local_end,
            private: writer.displace(local_end, gap as i64),
        }
    }

    fn runner(&self, variant: &'a Variant, unread: Vec<Value>) -> Runner<'a> {
        let mut leaves = SecondaryMap::new();
        for (value, leaf) in variant.function.used_leaves() {
            leaves[value] = self.launch_leaf(&variant.function, value, leaf);
        }
        let regions =
            self.plan.has_regions(variant.tiling).then(|| Regions::new(variant, &self.plan.facts_for(variant.tiling)));
        let tile_size = regions.as_ref().map_or(variant.scratch_size, Regions::tile_size);
        let lanes = Lanes::new(self.writer, self.plan, variant, leaves, unread);
        Runner { lanes, regions, tile_size: tile_size.next_multiple_of(cpu::ALIGNMENT as u64) }
    }

    /// The value of a leaf that is the same for the whole launch, and not a constant.
    fn launch_leaf(&self, function: &Function, value: Value, leaf: Leaf) -> Option<Val> {
        let (w, ty) = (self.writer, function.ty(value));
        let (workspace, pointer) = (self.workspace, w.scalar(Type::Ptr(Space::Global)));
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

    /// The tile whose first item is at `origin` in a box. Its private memory is the one numbered `index`.
    fn place(&self, items: &Items, origin: [Val; 3], tile_size: u64, index: Val, is_full: bool) -> Place {
        let w = self.writer;
        let scratch = w.offset(self.private, w.mul(index, w.size(tile_size)));
        Place {
            global_id: each(|d| w.add(items.start[d], origin[d])),
            local_id: if self.plan.unit == Unit::Tiles { [w.size(0); 3] } else { origin },
            group_id: items.group_id,
            group_size: items.group_size,
            width: (!is_full).then(|| w.sub(items.size[0], origin[0])),
            local_memory: [self.workspace, self.local_end],
            private_memory: [self.private, w.displace(scratch, tile_size as i64)],
            scratch,
        }
    }

    /// Runs the tiles from `start` to `end` in a box. With barriers that must be all of a group's.
    fn run(&self, items: &Items, runner: &mut Runner, start: [Val; 3], end: [Val; 3], is_full: bool) {
        let (w, extent, zero) = (self.writer, runner.lanes.tile().extent, self.writer.size(0));
        let place = |origin, index| self.place(items, origin, runner.tile_size, index, is_full);
        let Some(regions) = &runner.regions else {
            return self.for_each_point(start, end, extent, |origin| runner.lanes.run(place(origin, zero)));
        };
        let divide = |number: Val, d: usize| w.binary(LLVMOpcode::LLVMUDiv, number, w.size(extent[d].into()));
        let counts = each(|d| divide(w.add(items.size[d], w.size((extent[d] - 1).into())), d));
        let index =
            |origin: [Val; 3]| (0..3).rev().fold(zero, |index, d| w.add(w.mul(index, counts[d]), divide(origin[d], d)));
        regions.write(&mut runner.lanes, &|body| {
            self.for_each_point(start, end, extent, |origin| body(place(origin, index(origin))))
        });
    }

    /// Runs each tile of a box in `main` if it is full and passes the test, and otherwise in `edge`.
    fn cover(&self, items: &Items, main: &mut Runner, test: Option<(Runner, Value)>, edge: &mut Runner) {
        let (w, extent, zero) = (self.writer, main.lanes.tile().extent, self.writer.size(0));
        let is_whole_group = self.plan.is_whole_group(self.plan.tiling);
        self.for_each_point([zero; 3], items.size, extent, |origin| {
            let end = each(|d| w.add(origin[d], w.size(extent[d].into())));
            let place = self.place(items, origin, main.tile_size, zero, !is_whole_group);
            let mut is_usual = w.constant(w.int(1), 1);
            if !is_whole_group && !self.plan.divides_evenly() {
                is_usual = w.not(w.or(self.below(items.size[0], end[0]), self.below(items.size[1], end[1])));
            }
            if let Some((mut test, verdict)) = test {
                test.lanes.run(place);
                is_usual = w.and(is_usual, test.lanes.first(verdict));
            }
            w.choose(w.expect(is_usual, true), |is_usual| {
                match is_usual {
                    true => main.lanes.run(place),
                    false => self.run(
                        items,
                        edge,
                        origin,
                        each(|d| self.min(end[d], items.size[d])),
                        self.plan.fills_vectors(),
                    ),
                }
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
