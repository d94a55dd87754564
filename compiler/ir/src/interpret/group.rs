//! Runs one work-group.

use std::mem::offset_of;

use cruller_program::cpu::Image;
use smallvec::SmallVec;

use super::{Fault, Launch, Memory, Step, points};
use crate::{
    Block, Effect, Function, InstData, Leaf, Node, Op, SecondaryMap, Space, System, Type, Value, eval, sign_extend,
    truncate,
};

/// What undefined values and fresh memory hold. It is not zero, so that code which relies on them goes wrong.
const GARBAGE: u64 = 0xa5a5_a5a5_a5a5_a5a5;

pub(super) fn run(
    function: &Function,
    launch: &Launch,
    memory: &mut Memory,
    id: [u64; 3],
    observer: &mut dyn FnMut(Step),
) -> Result<(), Fault> {
    let size = std::array::from_fn(|d| launch.local_size[d].min(launch.global_size[d] - id[d] * launch.local_size[d]));
    let items: Vec<usize> = (0..points(size).count()).collect();
    let layout = function.layout(Space::Local);
    let fresh = |size: u64| vec![GARBAGE as u8; size as usize];
    let local = memory.allocate_in(Space::Local, fresh(layout.size + launch.local_arguments_size));
    let mut group =
        Group { function, launch, memory, id, observer, values: SecondaryMap::with_default(vec![0; items.len()]) };
    for (value, leaf) in function.used_leaves() {
        for (item, local_id) in points(size).enumerate() {
            let bits = match leaf {
                Leaf::Constant(bits) => bits,
                Leaf::Undefined => GARBAGE,
                Leaf::Argument { index, offset } => {
                    let bytes = launch.arguments.get(offset as usize..(offset + function.bytes(value)) as usize);
                    let base = if function.ty(value) == Type::Ptr(Space::Local) { local } else { 0 };
                    base + cruller_program::little_endian(bytes.ok_or(Fault::MissingArgument(index))?)
                }
                Leaf::System(which) => system(which, launch, id, size, local_id, item as u64),
                Leaf::Slot(slot) => match &function.slots[slot] {
                    data if data.space == Space::Local => local + layout.offsets[slot],
                    data if data.space == Space::Private => {
                        group.memory.allocate_in(data.space, fresh(data.size.into()))
                    }
                    data if item == 0 => group.memory.allocate_in(data.space, data.bytes.clone()),
                    _ => group.values[value][0],
                },
            };
            group.set(value, item, bits);
        }
        group.show(&[value], &items);
    }
    let outcome = group.block(&function.body, &items);
    memory.free_from(local);
    outcome
}

fn system(which: System, launch: &Launch, group: [u64; 3], size: [u64; 3], local_id: [u64; 3], item: u64) -> u64 {
    let lanes = u64::from(launch.sub_group_size);
    match which {
        System::GlobalId(dim) => {
            let d = dim.index();
            launch.global_offset[d] + group[d] * launch.local_size[d] + local_id[d]
        }
        System::LocalId(dim) => local_id[dim.index()],
        System::GroupId(dim) => group[dim.index()],
        System::GlobalSize(dim) => launch.global_size[dim.index()],
        System::LocalSize(dim) => size[dim.index()],
        System::EnqueuedLocalSize(dim) => launch.local_size[dim.index()],
        System::GroupCount(dim) => launch.global_size[dim.index()].div_ceil(launch.local_size[dim.index()]),
        System::GlobalOffset(dim) => launch.global_offset[dim.index()],
        System::Dimensions => launch.dimensions.into(),
        System::SubGroupSize => lanes,
        System::SubGroupId => item / lanes,
        System::Lane => item % lanes,
        System::ProgramData => launch.program_data,
        System::PrintBuffer => launch.print_buffer,
        System::Scratch => 0,
    }
}

struct Group<'a> {
    function: &'a Function,
    launch: &'a Launch,
    memory: &'a mut Memory,
    id: [u64; 3],
    observer: &'a mut dyn FnMut(Step),
    /// The bits of each value, by linear local id.
    values: SecondaryMap<Value, Vec<u64>>,
}

impl Group<'_> {
    fn set(&mut self, value: Value, item: usize, bits: u64) {
        self.values[value][item] = truncate(bits, self.function.bits(value));
    }

    fn show(&mut self, values: &[Value], items: &[usize]) {
        for &value in values {
            (self.observer)(Step { value, group: self.id, items, bits: &self.values[value] });
        }
    }

    /// Copies all sources at once, since a target may be a source too.
    fn copy(&mut self, targets: &[Value], sources: &[Value], items: &[usize]) {
        for &item in items {
            let bits: SmallVec<u64, 8> = sources.iter().map(|&source| self.values[source][item]).collect();
            targets.iter().zip(bits).for_each(|(&target, bits)| self.set(target, item, bits));
        }
    }

    fn split(&self, condition: Value, items: &[usize]) -> [Vec<usize>; 2] {
        let (taken, others) = items.iter().partition(|&&item| self.values[condition][item] != 0);
        [taken, others]
    }

    fn block(&mut self, block: &Block, items: &[usize]) -> Result<(), Fault> {
        if items.is_empty() {
            return Ok(());
        }
        for node in &block.nodes {
            match node {
                Node::Inst(inst) => items.iter().try_for_each(|&item| self.inst(&self.function[*inst], item, items))?,
                Node::If(node) => {
                    for (arm, items) in node.arms.iter().zip(self.split(node.condition, items)) {
                        self.block(arm, &items)?;
                        self.copy(&node.results, &arm.yields, &items);
                    }
                }
                Node::Loop(node) => {
                    self.copy(&node.parameters, &node.initial, items);
                    let mut running = items.to_vec();
                    while !running.is_empty() {
                        self.show(&node.parameters, &running);
                        self.block(&node.body, &running)?;
                        let [staying, leaving] = self.split(node.repeat, &running);
                        self.copy(&node.results, &node.exits, &leaving);
                        self.copy(&node.parameters, &node.body.yields, &staying);
                        running = staying;
                    }
                }
            }
            self.show(node.results(self.function), items);
        }
        Ok(())
    }

    fn inst(&mut self, data: &InstData, item: usize, active: &[usize]) -> Result<(), Fault> {
        let operands: SmallVec<u64, 4> = data.operands.iter().map(|&value| self.values[value][item]).collect();
        let bits = match data.op.effect() {
            _ if data.op.is_access() => return self.access(data, item, &operands),
            _ if data.op == Op::Assembly => return Err(Fault::Unsupported(data.op)),
            Effect::Sync => return Ok(()),
            Effect::Lanes => self.lanes(data, item, active),
            Effect::Pure => self.pure(data, &operands)?,
            Effect::Read | Effect::Write => return Err(Fault::Unsupported(data.op)),
        };
        self.set(data.results[0], item, bits);
        Ok(())
    }

    fn pure(&self, data: &InstData, operands: &[u64]) -> Result<u64, Fault> {
        let width = |index: usize| self.function.bits(data.operands[index]);
        // Pure operations never fault, even on a handle that is not an image's.
        let field = |offset: usize| self.memory.read(operands[0].wrapping_add(offset as u64), 4).unwrap_or(GARBAGE);
        Ok(match data.op {
            Op::PtrAdd => operands[0].wrapping_add_signed(sign_extend(operands[1], width(1))),
            Op::SpaceCast => operands[0],
            Op::IsLocal => (self.memory.space(operands[0]) == Some(Space::Local)).into(),
            Op::IsPrivate => (self.memory.space(operands[0]) == Some(Space::Private)).into(),
            Op::ImageOrder => field(offset_of!(Image, order)),
            Op::ImageDataType => field(offset_of!(Image, data_type)),
            Op::ImageWidth => field(offset_of!(Image, width)),
            Op::ImageHeight => field(offset_of!(Image, height)),
            Op::ImageDepth => field(offset_of!(Image, depth)),
            op => {
                eval::pure(op, operands, width(0), self.function.bits(data.results[0])).ok_or(Fault::Unsupported(op))?
            }
        })
    }

    fn lanes(&self, data: &InstData, item: usize, active: &[usize]) -> u64 {
        let size = self.launch.sub_group_size as usize;
        let peers = active.iter().filter(|&&peer| peer / size == item / size);
        let mut lanes = peers.map(|&peer| ((peer % size) as u64, self.values[data.operands[0]][peer]));
        match data.op {
            Op::Ballot => lanes.map(|(lane, vote)| vote << lane).sum(),
            _ => lanes.find(|&(lane, _)| lane == self.values[data.operands[1]][item]).map_or(GARBAGE, |(_, bits)| bits),
        }
    }

    fn access(&mut self, data: &InstData, item: usize, operands: &[u64]) -> Result<(), Fault> {
        let (address, size) = (operands[0], self.function.bytes(data.elements()[0]));
        if !address.is_multiple_of(data.align.into()) {
            return Err(Fault::Misaligned { address });
        }
        for (index, &element) in data.elements().iter().enumerate() {
            let address = address.wrapping_add(index as u64 * u64::from(size));
            let old = self.memory.read(address, size)?;
            let new = match data.op {
                Op::Load => None,
                Op::Store | Op::AtomicSwap => Some(operands[1 + index]),
                Op::AtomicCompareSwap => (old == operands[1]).then_some(operands[2]),
                op => op.atomic_combiner().and_then(|op| eval::pure(op, &[old, operands[1]], 8 * size, 8 * size)),
            };
            new.map_or(Ok(()), |new| self.memory.write(address, size, new))?;
            if data.op != Op::Store {
                self.set(element, item, old);
            }
        }
        Ok(())
    }
}
