//! Constants, arguments and ids: what the thread's payload holds, and what the prologue computes from it.

use cruller_intel_isa::{Opcode, Type};
use cruller_ir::{Dim, Leaf, Slot, Space, System, Value};
use cruller_program::intel::{Figure, Half, Memory, ThreadItem, Word};

use super::{Parts, Selector};
use crate::chip::Abilities;
use crate::machine::{Channels, Input, Operand, ROW};

/// The most inputs among which constants are still passed in the payload. A constant costs no instruction there, but
/// takes its place from the start of the thread.
const MAX_POOLED: usize = 128;

/// The dwords of the header that hold the group's id.
const GROUP_ID_DWORDS: [u32; 3] = [1, 6, 7];

/// The dword of the header whose low bits are the thread's slot.
const THREAD_ID_DWORD: u32 = 5;

const ZERO: Operand = Operand::ZERO;

/// What the prologue computes for several users.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Common {
    /// The payload of a barrier's message.
    Barrier,
    /// How many global ids the groups before this one in its walker have.
    GroupStart(Dim),
    /// The first lane's element of an id.
    FirstId(Value),
    /// The offsets of consecutive dwords, one for each channel.
    Dwords,
    /// The same for the lanes from this one on.
    LaneOffsets(u32),
    /// A private array.
    Array(Slot),
}

/// The buffer that a pointer leaf points to the start of.
pub(super) fn memory(leaf: Leaf) -> Option<Memory> {
    Some(match leaf {
        Leaf::Argument { index, .. } => Memory::Argument(index),
        Leaf::Slot(_) => Memory::Constants,
        Leaf::System(System::ProgramData) => Memory::ProgramData,
        Leaf::System(System::PrintBuffer) => Memory::PrintBuffer,
        _ => return None,
    })
}

impl Selector<'_> {
    /// Makes instructions that run before the body.
    fn in_prologue<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let body = std::mem::take(&mut self.out.program.insts);
        let made = make(self);
        let added = std::mem::replace(&mut self.out.program.insts, body);
        self.prologue.extend(added);
        made
    }

    /// Something that the prologue makes once.
    pub(super) fn common(
        &mut self,
        which: Common,
        channels: Channels,
        make: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let known = self.common.get(&which).copied();
        let operand = known.unwrap_or_else(|| self.in_prologue(|this| this.within(channels, make)));
        self.common.insert(which, operand);
        operand
    }

    fn input(&mut self, input: Input, bytes: u32) -> Operand {
        *self.inputs.entry(input).or_insert_with_key(|input| {
            let operand = self.out.program.add_reg(bytes, Type::UD);
            self.out.program.regs[operand.reg().expect("it is new")].input = Some(input.clone());
            operand
        })
    }

    /// A scalar in the payload.
    pub(super) fn shared(&mut self, words: &[Word]) -> Operand {
        self.input(Input::Shared(words.into()), 4 * words.len() as u32).with_stride(0)
    }

    /// The part of the thread's own payload for the present channels.
    pub(super) fn thread_item(&mut self, item: ThreadItem) -> Operand {
        let all = self.input(Input::Thread(item), item.registers(self.lanes()) * ROW);
        all.skip(self.channels.first).with_stride(self.channels.stride())
    }

    /// A constant of one or two dwords in a scalar register.
    pub(super) fn pooled(&mut self, dwords: &[u32]) -> Operand {
        let words: smallvec::SmallVec<Word, 2> = dwords.iter().map(|&bits| Word::Constant(bits)).collect();
        if self.inputs.len() < MAX_POOLED || self.inputs.contains_key(&Input::Shared(words.clone())) {
            return self.shared(&words);
        }
        let scalar = self.out.program.add_reg(4 * dwords.len() as u32, Type::UD).with_stride(0);
        for (offset, &bits) in [0, 4].into_iter().zip(dwords) {
            self.within(Channels::SCALAR, |this| this.mov(scalar.at(offset), Operand::immediate(bits)));
        }
        scalar
    }

    /// Where a leaf is, for the present channels.
    pub(super) fn leaf(&mut self, value: Value) -> Parts {
        let leaf = self.function.as_leaf(value).expect("values are defined before their uses");
        if !matches!(leaf, Leaf::System(_)) {
            return self.leaf_parts(value, leaf);
        }
        self.in_prologue(|this| {
            this.across(this.is_uniform(value), |this| {
                let parts = this.leaf_parts(value, leaf);
                this.define_parts(value, parts);
            });
        });
        self.home(value)
    }

    fn leaf_parts(&mut self, value: Value, leaf: Leaf) -> Parts {
        use cruller_ir::Type::{Bool, F64, Ptr};
        let halves = [Half::Low, Half::High];
        match (leaf, self.function.ty(value)) {
            (Leaf::Constant(bits), Bool) => [Operand::immediate((bits as u32).wrapping_neg()), ZERO],
            (Leaf::Constant(bits), F64) => [self.pooled(&halves.map(|half| half.of(bits))), ZERO],
            (Leaf::Constant(bits), _) => halves.map(|half| Operand::immediate(half.of(bits))),
            (Leaf::Undefined, F64) => [self.pooled(&[0, 0]), ZERO],
            (Leaf::Undefined, _) => [ZERO; 2],
            (_, Ptr(Space::Global | Space::Constant)) => {
                let memory = memory(leaf).expect("other pointers have been lowered");
                halves.map(|half| self.shared(&[Word::Address(memory, half)]))
            }
            (Leaf::Argument { offset, .. }, F64) => [self.shared(&[0, 4].map(|at| Word::Argument(offset + at))), ZERO],
            (Leaf::Argument { offset, .. }, _) if self.is_pair(value) => {
                [0, 4].map(|at| self.shared(&[Word::Argument(offset + at)]))
            }
            (Leaf::Argument { offset, .. }, _) => [self.shared(&[Word::Argument(offset)]), ZERO],
            (Leaf::System(which), _) => self.system(which),
            (Leaf::Slot(_), _) => unreachable!("a slot is a pointer"),
        }
    }

    fn figure(&mut self, figure: Figure, dim: Dim) -> Parts {
        [Half::Low, Half::High].map(|half| self.shared(&[Word::Range(figure, dim as u8, half)]))
    }

    fn system(&mut self, which: System) -> Parts {
        let low = match which {
            System::GlobalSize(dim) => return self.figure(Figure::GlobalSize, dim),
            System::GroupCount(dim) => return self.figure(Figure::GroupCount, dim),
            System::GlobalOffset(dim) => return self.figure(Figure::GlobalOffset, dim),
            System::GroupId(dim) => return self.group_id(dim),
            System::LocalSize(dim) => self.figure(Figure::LocalSize, dim)[0],
            System::EnqueuedLocalSize(dim) => self.figure(Figure::EnqueuedLocalSize, dim)[0],
            System::GlobalId(dim) => self.global_id(dim),
            System::LocalId(dim) => self.thread_item(ThreadItem::LocalId(dim as u8)),
            System::Lane => self.thread_item(ThreadItem::Lane),
            System::SubGroupId => self.thread_item(ThreadItem::Thread),
            System::SubGroupSize => Operand::immediate(self.lanes()),
            System::Dimensions => self.shared(&[Word::Dimensions]),
            System::Scratch => self.private_offset(),
            System::ProgramData | System::PrintBuffer => unreachable!("these are pointers"),
        };
        [low, ZERO]
    }

    fn group_id(&mut self, dim: Dim) -> Parts {
        let first = self.figure(Figure::FirstGroup, dim);
        self.add_step(first, Operand::header(GROUP_ID_DWORDS[dim.index()]))
    }

    /// A 64-bit number plus a step below 2³¹, which carries if it clears the top bit of the low dword.
    pub(super) fn add_step(&mut self, [low, high]: Parts, step: Operand) -> Parts {
        let sum = self.alu(Opcode::Add, Type::UD, &[low, step]);
        let cleared = self.alu(Opcode::Not, Type::UD, &[sum]);
        let cleared = self.alu(Opcode::And, Type::UD, &[cleared, low]);
        let carry = self.alu(Opcode::Shr, Type::UD, &[cleared, Operand::immediate(31)]);
        [sum, self.alu(Opcode::Add, Type::UD, &[high, carry])]
    }

    fn global_id(&mut self, dim: Dim) -> Operand {
        let size = match self.facts.local_size {
            Some(size) => Operand::immediate(size[dim.index()]),
            None => self.figure(Figure::EnqueuedLocalSize, dim)[0],
        };
        let start = self.common(Common::GroupStart(dim), Channels::SCALAR, |this| {
            this.alu(Opcode::Mul, Type::UD, &[Operand::header(GROUP_ID_DWORDS[dim.index()]), size.view(Type::UW)])
        });
        let first = self.thread_item(ThreadItem::FirstGlobalId(dim as u8));
        self.alu(Opcode::Add, Type::UD, &[first, start])
    }

    /// Where the thread's part of the private surface starts.
    fn private_offset(&mut self) -> Operand {
        let id_mask = match self.chip {
            chip if chip.is_gen7() => 0xff,
            chip if chip.is_gen8_or_later() => 0x3ff,
            _ => 0x1ff,
        };
        let id = self.alu(Opcode::And, Type::UD, &[Operand::header(THREAD_ID_DWORD), Operand::immediate(id_mask)]);
        self.alu(Opcode::Mul, Type::UD, &[Operand::immediate(self.private_size), id.view(Type::UW)])
    }
}
