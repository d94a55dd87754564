//! Loads, stores and atomic operations.

use cruller_intel_isa::message::{self, Addressing, AtomicOp, BlockSize, Cache, Direction, Request};
use cruller_intel_isa::{Opcode, Type};
use cruller_ir::passes::Address;
use cruller_ir::{Flags, InstData, Leaf, Op, Space, Value};
use cruller_program::ArgumentFact;
use cruller_program::intel::{Memory, Surface, ThreadItem};

use super::leaves::{self, Common};
use super::message::{Item, Items, Message, Operands};
use super::{Parts, Selector};
use crate::Error;
use crate::chip::Abilities;
use crate::machine::{Areas, Channels, HALF, Operand, ROW};

/// The binding table's indices below the special ones.
const MAX_SURFACES: usize = 240;

/// The dwords that one untyped message moves for each lane.
const MAX_CHANNELS: usize = 4;

/// The lanes that a message with 64-bit addresses has on every chip.
const A64_LANES: u32 = 8;

/// The dword of a block message's header that holds the offset.
const BLOCK_OFFSET_DWORD: u32 = 2;

/// What an access reaches.
#[derive(Clone, Copy)]
struct Target {
    addressing: Addressing,
    areas: Areas,
    /// An offset or a pointer, to which the displacement is added.
    address: Option<Value>,
    displacement: u32,
}

impl Target {
    fn after(self, dwords: usize) -> Self {
        Self { displacement: self.displacement.wrapping_add(4 * dwords as u32), ..self }
    }
}

/// The index of an entry in a table, to which it is added if it is new.
pub(super) fn index_in<T: PartialEq>(table: &mut Vec<T>, entry: T) -> usize {
    table.iter().position(|other| *other == entry).unwrap_or_else(|| {
        table.push(entry);
        table.len() - 1
    })
}

impl Selector<'_> {
    /// The index of a surface in the binding table.
    pub(super) fn bind(&mut self, surface: Surface) -> message::Surface {
        let index = index_in(&mut self.out.surfaces, surface);
        if index >= MAX_SURFACES {
            self.refuse(Error::Limit(format!("it uses more than {MAX_SURFACES} buffers and images")));
        }
        message::Surface(index as u8)
    }

    fn target(&mut self, pointer: Value) -> Target {
        let Address { base, offset, displacement } = Address::of(self.function, pointer);
        let (leaf, space) = (self.function.as_leaf(base), self.function.ty(base).space());
        let memory = leaf.and_then(leaves::memory).filter(|it| !(self.facts.huge && matches!(it, Memory::Argument(_))));
        let (surface, areas) = match (space, memory) {
            (Some(Space::Local), _) => (message::Surface::LOCAL, Areas::LOCAL),
            (Some(Space::Private), _) => (self.bind(Surface::Buffer(Memory::Private)), Areas::PRIVATE),
            (Some(Space::Constant), Some(memory)) => (self.bind(Surface::Buffer(memory)), Areas::NONE),
            (_, Some(memory)) => (self.bind(Surface::Buffer(memory)), self.areas_of(leaf)),
            (_, None) => {
                let addressing = if self.chip.is_gen8_or_later() { Addressing::A64 } else { Addressing::Offsets };
                let addressing = addressing(message::Surface::STATELESS);
                return Target { addressing, areas: Areas::GLOBAL, address: Some(pointer), displacement: 0 };
            }
        };
        Target { addressing: Addressing::Offsets(surface), areas, address: offset, displacement: displacement as u32 }
    }

    fn areas_of(&self, root: Option<Leaf>) -> Areas {
        let Some(Leaf::Argument { index, .. }) = root else { return Areas::SHARED };
        match self.facts.arguments.get(&index) {
            Some(ArgumentFact::Buffer { disjoint: true, .. }) => Areas::alone(index),
            _ => Areas::SHARED,
        }
    }

    /// An offset, or the halves of a 64-bit address.
    fn address(&mut self, mut target: Target) -> Parts {
        if let Some([inner, step]) = target.address.and_then(|sum| self.function.operands_of(sum, Op::Add))
            && let Some(step) = self.function.as_constant(step).filter(|_| target.displacement != 0)
        {
            target =
                Target { address: Some(inner), displacement: target.displacement.wrapping_add(step as u32), ..target };
        }
        let displacement = Operand::immediate(target.displacement);
        match target.address.map(|value| self.parts(value).map(|part| part.view(Type::UD))) {
            None => [displacement, Operand::ZERO],
            Some(parts) if target.displacement == 0 => parts,
            Some(parts) => self.add_step(parts, displacement),
        }
    }

    /// Selects a load, a store or an atomic operation.
    pub(super) fn access(&mut self, data: &InstData) {
        if self.function.bits(data.elements()[0]) > 32 && !self.chip.is_gen8_or_later() {
            self.define(data.results[0], Operand::ZERO);
            return self.refuse(Error::Unsupported("64-bit atomic operations"));
        }
        let address = Address::of(self.function, data.operands[0]);
        if let (Some(Leaf::Slot(slot)), Some(Space::Private)) =
            (self.function.as_leaf(address.base), self.function.ty(address.base).space())
        {
            return self.array_access(data, slot, address);
        }
        let (target, is_ordered) = (self.target(data.operands[0]), data.flags.contains(Flags::ORDERED));
        if is_ordered {
            self.fence(Flags::GLOBAL);
        }
        match data.op {
            Op::Load => self.across(self.is_uniform(data.results[0]), |this| this.load(data, target)),
            Op::Store => self.across(false, |this| this.store(data, target)),
            _ => self.across(false, |this| this.atomic(data, target)),
        }
        if is_ordered {
            self.fence(Flags::GLOBAL);
        }
    }

    /// Sends a message with an address for each lane, and gives `results` dwords for each.
    fn scatter(
        &mut self,
        data: &InstData,
        target: Target,
        operands: &[Value],
        results: usize,
        request: impl Fn(u8) -> Request,
    ) -> Operands {
        let address = self.address(target);
        let operands: Operands = operands.iter().map(|&value| self.raw(value)).collect();
        let writes = match (data.is_plain(), data.is_observable()) {
            // Volatile accesses keep their order whatever they reach.
            (false, _) => Areas::ALL,
            (true, true) => target.areas,
            (true, false) => Areas::NONE,
        };
        let limit = if matches!(target.addressing, Addressing::A64(_)) { A64_LANES } else { HALF };
        self.in_pieces(limit, results, |this, skip| {
            let [low, high] = address.map(|half| half.skip(skip));
            let address: &[Item] = match target.addressing {
                Addressing::A64(_) => &[Item::Pairs([low, high])],
                // The header has a base address to add.
                Addressing::Offsets(message::Surface::STATELESS) => &[Item::Header, Item::Dwords(low)],
                Addressing::Offsets(_) => &[Item::Dwords(low)],
            };
            let data: Items = operands.iter().map(|operand| Item::Dwords(operand.skip(skip))).collect();
            let (request, response) = (request(this.message_lanes()), results as u32 * this.dword_rows());
            this.send(Message { request, address, data: &data, response, reads: target.areas, writes })
        })
    }

    /// The request that moves `count` of an access's elements.
    fn transfer(&self, data: &InstData, addressing: Addressing, count: usize) -> impl Fn(u8) -> Request + use<> {
        let direction = if data.op == Op::Load { Direction::Read } else { Direction::Write };
        let (size, is_aligned) = (self.function.bytes(data.elements()[0]) as u8, data.align >= 4);
        move |lanes| match size == 4 && is_aligned {
            true => Request::Untyped { direction, addressing, lanes, channels: message::Channels::first(count as u8) },
            false => Request::Scattered { direction, addressing, lanes, element: 1, count: size, cache: Cache::Data },
        }
    }

    fn store(&mut self, data: &InstData, target: Target) {
        for (index, elements) in data.elements().chunks(MAX_CHANNELS).enumerate() {
            let request = self.transfer(data, target.addressing, elements.len());
            self.scatter(data, target.after(MAX_CHANNELS * index), elements, 0, request);
        }
    }

    fn load(&mut self, data: &InstData, target: Target) {
        let mut done = 0;
        while done < data.results.len() {
            let (target, left) = (target.after(done), &data.results[done..]);
            let loaded = self.uniform_load(data, target, left.len()).unwrap_or_else(|| {
                let count = left.len().min(MAX_CHANNELS);
                self.scatter(data, target, &[], count, self.transfer(data, target.addressing, count))
            });
            left.iter().zip(&loaded).for_each(|(&value, &operand)| self.define(value, operand));
            done += loaded.len();
        }
    }

    /// Reads up to `count` dwords into consecutive scalars, if that is better than a row for each.
    fn uniform_load(&mut self, data: &InstData, target: Target, count: usize) -> Option<Operands> {
        let Addressing::Offsets(surface) = target.addressing else { return None };
        if self.channels.masked || count < 4 || surface == message::Surface::STATELESS || !data.is_plain() {
            return None;
        }
        // No message reads past the last dword that is asked for, since that may be the end of the surface.
        let is_local = surface == message::Surface::LOCAL;
        let count = (1 << count.ilog2()).min(if is_local { self.lanes().min(HALF) } else { 16 });
        let start = self.address(target)[0];
        let response = if is_local { self.read_across(start, count) } else { self.read_block(target, start, count) };
        Some((0..count).map(|index| response.at(4 * index).with_stride(0)).collect())
    }

    fn read_block(&mut self, target: Target, start: Operand, count: u32) -> Operand {
        let header = self.out.program.add_reg(ROW, Type::UD);
        self.mov(header.at(4 * BLOCK_OFFSET_DWORD).with_stride(0), start);
        let size = [BlockSize::LowOword, BlockSize::Owords2, BlockSize::Owords4][count.ilog2() as usize - 2];
        let (direction, addressing) = (Direction::Read, target.addressing);
        let request = Request::Block { direction, addressing, size, aligned: false, cache: Cache::Data };
        let (header, rows) = (&[Item::Row(header)], (4 * count).div_ceil(ROW));
        self.within(Channels::ROW, |this| this.send(Message::read(request, header, rows, target.areas)))
    }

    /// Block messages to local memory need an alignment that is seldom known, so each channel reads one of the dwords.
    fn read_across(&mut self, start: Operand, count: u32) -> Operand {
        let steps = self.common(Common::Dwords, Channels::unmasked(self.lanes().min(HALF)), |this| {
            let lane = this.thread_item(ThreadItem::Lane);
            this.alu(Opcode::Shl, Type::UD, &[lane, Operand::immediate(2)])
        });
        self.within(Channels::unmasked(count), |this| {
            let (lanes, rows) = (this.message_lanes(), this.dword_rows());
            let offsets = this.out.program.add_reg(rows * ROW, Type::UD);
            this.emit(Opcode::Add, offsets, &[steps, start]);
            let (addressing, channels) = (Addressing::Offsets(message::Surface::LOCAL), message::Channels::first(1));
            let request = Request::Untyped { direction: Direction::Read, addressing, lanes, channels };
            this.send(Message::read(request, &[Item::Dwords(offsets)], rows, Areas::LOCAL))
        })
    }

    fn long_atomic(&mut self, data: &InstData, target: Target, operands: &[Value], request: Request) {
        let (address, old) = (self.address(target), [0; 2].map(|_| self.temporary(Type::UD)));
        let operands: Vec<Parts> = operands.iter().map(|&value| self.parts(value)).collect();
        let response = request.lengths().map_or(0, |lengths| lengths.response.into());
        for (skip, piece) in self.channels.pieces(A64_LANES) {
            let pairs = |parts: &Parts| Item::Pairs(parts.map(|part| part.skip(skip)));
            let (address, data): (_, Items) = (&[pairs(&address)], operands.iter().map(pairs).collect());
            self.within(piece, |this| {
                let (reads, writes) = (target.areas, target.areas);
                let both = this.send(Message { request, address, data: &data, response, reads, writes });
                for (half, offset) in old.into_iter().zip([0, 4]).filter(|_| response > 0) {
                    this.mov(half.skip(skip), both.at(offset).with_stride(2));
                }
            });
        }
        self.define_parts(data.results[0], old);
    }

    fn atomic(&mut self, data: &InstData, target: Target) {
        let op = match (data.op, self.function.as_signed(data.operands[1])) {
            (Op::AtomicAdd, Some(1)) | (Op::AtomicSub, Some(-1)) => AtomicOp::Increment,
            (Op::AtomicAdd, Some(-1)) | (Op::AtomicSub, Some(1)) => AtomicOp::Decrement,
            (Op::AtomicAdd, _) => AtomicOp::Add,
            (Op::AtomicSub, _) => AtomicOp::Subtract,
            (Op::AtomicAnd, _) => AtomicOp::And,
            (Op::AtomicOr, _) => AtomicOp::Or,
            (Op::AtomicXor, _) => AtomicOp::Xor,
            (Op::AtomicSmin, _) => AtomicOp::SignedMin,
            (Op::AtomicSmax, _) => AtomicOp::SignedMax,
            (Op::AtomicUmin, _) => AtomicOp::UnsignedMin,
            (Op::AtomicUmax, _) => AtomicOp::UnsignedMax,
            (Op::AtomicSwap, _) => AtomicOp::Exchange,
            _ => AtomicOp::CompareExchange,
        };
        let (returns, addressing) = (self.uses[data.results[0]] > 0, target.addressing);
        let wide = self.is_pair(data.results[0]);
        let request = |lanes| Request::Atomic { op, addressing, lanes, wide, returns };
        let operands = &data.operands[1..=op.operand_count().into()];
        if wide {
            return self.long_atomic(data, target, operands, request(A64_LANES as u8));
        }
        if let Some(&old) = self.scatter(data, target, operands, returns.into(), request).first() {
            self.define(data.results[0], old);
        }
    }
}
