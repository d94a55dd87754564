//! A kernel: its values, instructions and memory.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Block, Dim, Effect, Flags, Op, Space, Type, sign_extend, truncate};

/// An SSA value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

/// An instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A piece of memory that the kernel declares.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(u32);
entity_impl!(Slot, "slot");

/// A short list of values.
pub type Values = SmallVec<Value, 4>;

/// A place in the source. Line 0 is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// An index into [`Function::files`].
    pub file: u32,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1.
    pub column: u32,
}

/// What the launch tells a work-item. Integers may be read as any integer type, and are truncated to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum System {
    /// `get_global_id`.
    GlobalId(Dim),
    /// `get_local_id`.
    LocalId(Dim),
    /// `get_group_id`.
    GroupId(Dim),
    /// `get_global_size`.
    GlobalSize(Dim),
    /// `get_local_size`: that of the work-item's own group.
    LocalSize(Dim),
    /// `get_enqueued_local_size`.
    EnqueuedLocalSize(Dim),
    /// `get_num_groups`.
    GroupCount(Dim),
    /// `get_global_offset`.
    GlobalOffset(Dim),
    /// `get_work_dim`.
    Dimensions,
    /// The size of a full sub-group, which is a run of work-items in the order of their linear local ids.
    SubGroupSize,
    /// The sub-group's index in its group.
    SubGroupId,
    /// The work-item's index in its sub-group.
    Lane,
    /// A global pointer to the program's variables.
    ProgramData,
    /// A global pointer to the print buffer.
    PrintBuffer,
    /// A global pointer to memory that a back end sets aside for the work-items that run together.
    Scratch,
}

impl System {
    /// The same value along another dimension, if it has one.
    pub fn along(mut self, other: impl FnOnce(Dim) -> Dim) -> Self {
        use System::*;
        if let GlobalId(dim)
        | LocalId(dim)
        | GroupId(dim)
        | GlobalSize(dim)
        | LocalSize(dim)
        | EnqueuedLocalSize(dim)
        | GroupCount(dim)
        | GlobalOffset(dim) = &mut self
        {
            *dim = other(*dim);
        }
        self
    }
}

/// A value that no instruction computes, and that is in scope everywhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    /// These bits, zero-extended.
    Constant(u64),
    /// Any bits.
    Undefined,
    /// A scalar in the argument block. A local pointer there is an offset into the group's local memory.
    ///
    /// Only a whole parameter has a pointer's type. A pointer inside a structure is read as an integer.
    Argument {
        /// The parameter that it is, or is a part of.
        index: u32,
        /// Its place, from the start of the block.
        offset: u32,
    },
    /// Something that the launch tells.
    System(System),
    /// A pointer to the start of a slot.
    Slot(Slot),
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// From outside the body.
    Leaf(Leaf),
    /// It is a result of an instruction.
    Inst(Inst),
    /// It is a result of an `if` or a loop, or a parameter of a loop or of a graph's block.
    Merge,
}

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InstData {
    /// The operation.
    pub op: Op,
    /// Its modifiers.
    pub flags: Flags,
    /// The alignment of an access's address in bytes. Otherwise 0.
    pub align: u32,
    /// Its operands.
    pub operands: Values,
    /// Its results.
    pub results: Values,
    /// What it stands for in the source.
    pub position: Position,
}

impl InstData {
    /// The values that an access reads or writes, one for each consecutive element.
    pub fn elements(&self) -> &[Value] {
        if self.op == Op::Store { &self.operands[1..] } else { &self.results }
    }

    /// Whether the instruction matters even if its results are unused.
    pub fn is_observable(&self) -> bool {
        matches!(self.op.effect(), Effect::Write | Effect::Sync) || !self.is_plain()
    }

    /// Whether it is neither volatile nor ordered.
    pub fn is_plain(&self) -> bool {
        !self.flags.intersects(Flags::VOLATILE | Flags::ORDERED)
    }
}

/// A piece of private, local or constant memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotData {
    /// Its space.
    pub space: Space,
    /// Its size in bytes.
    pub size: u32,
    /// Its alignment in bytes.
    pub align: u32,
    /// The contents of a constant slot. Empty for the others.
    pub bytes: Vec<u8>,
}

/// Places for slots in one block of memory.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The offset of each slot that was placed.
    pub offsets: SecondaryMap<Slot, u64>,
    /// The size of the block.
    pub size: u64,
}

/// One kernel, with all calls inlined.
#[derive(Clone, Debug)]
pub struct Function {
    /// The kernel's name.
    pub name: String,
    /// The width of pointers.
    pub pointer_bits: u32,
    /// The names of the source files that positions refer to.
    pub files: Vec<String>,
    /// The memory that it declares.
    pub slots: PrimaryMap<Slot, SlotData>,
    /// What the source calls each slot, where that is known.
    pub slot_names: SecondaryMap<Slot, String>,
    /// It was built with `-g`, so its machine code should tell debuggers its positions.
    pub debug: bool,
    /// What a work-item does. It yields nothing.
    pub body: Block,
    values: PrimaryMap<Value, (Type, Definition)>,
    insts: PrimaryMap<Inst, InstData>,
    leaves: FxHashMap<(Type, Leaf), Value>,
}

impl Function {
    /// A kernel that does nothing.
    pub fn new(name: impl Into<String>, pointer_bits: u32) -> Self {
        Self {
            name: name.into(),
            pointer_bits,
            files: Vec::new(),
            slots: PrimaryMap::new(),
            slot_names: SecondaryMap::new(),
            debug: false,
            body: Block::default(),
            values: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            leaves: FxHashMap::default(),
        }
    }

    /// A value's type.
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].0
    }

    /// A value's width.
    pub fn bits(&self, value: Value) -> u32 {
        self.ty(value).bits(self.pointer_bits)
    }

    /// A value's size in memory.
    pub fn bytes(&self, value: Value) -> u32 {
        self.bits(value) / 8
    }

    /// The bytes that an access reads or writes.
    pub fn access_size(&self, access: &InstData) -> u64 {
        u64::from(self.bytes(access.elements()[0])) * access.elements().len() as u64
    }

    /// The integer type as wide as a pointer.
    pub fn size_type(&self) -> Type {
        if self.pointer_bits == 64 { Type::I64 } else { Type::I32 }
    }

    /// Where a value comes from.
    pub fn definition(&self, value: Value) -> Definition {
        self.values[value].1
    }

    /// The instruction that computes a value, if one does.
    pub fn producer(&self, value: Value) -> Option<&InstData> {
        match self.definition(value) {
            Definition::Inst(inst) => Some(&self[inst]),
            _ => None,
        }
    }

    /// The operands of `value`, if `op` computes it.
    pub fn operands_of<const N: usize>(&self, value: Value, op: Op) -> Option<[Value; N]> {
        self.producer(value).filter(|data| data.op == op)?.operands[..].try_into().ok()
    }

    /// The truth value that a value is the complement of.
    pub fn complement(&self, truth: Value) -> Option<Value> {
        self.operands_of(truth, Op::Xor).filter(|&[_, ones]| self.as_constant(ones) == Some(1)).map(|[inner, _]| inner)
    }

    /// Notes what a truth value nearly always is.
    pub fn expect(&mut self, truth: Value, usual: bool) {
        match (self.complement(truth), self.definition(truth)) {
            (Some(inner), _) => self.expect(inner, !usual),
            (None, Definition::Inst(inst)) => self[inst].flags |= if usual { Flags::MOSTLY } else { Flags::RARELY },
            _ => {}
        }
    }

    /// What [`Self::expect`] has noted.
    pub fn expected(&self, truth: Value) -> Option<bool> {
        if let Some(inner) = self.complement(truth) {
            return self.expected(inner).map(|usual| !usual);
        }
        let flags = self.producer(truth)?.flags;
        (flags.contains(Flags::MOSTLY) != flags.contains(Flags::RARELY)).then_some(flags.contains(Flags::MOSTLY))
    }

    /// The leaf that a value is, if it is one.
    pub fn as_leaf(&self, value: Value) -> Option<Leaf> {
        match self.definition(value) {
            Definition::Leaf(leaf) => Some(leaf),
            _ => None,
        }
    }

    /// The bits of a constant, zero-extended.
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self.as_leaf(value)? {
            Leaf::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The bits of a constant, sign-extended.
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        self.as_constant(value).map(|bits| sign_extend(bits, self.bits(value)))
    }

    /// Whether a value is [`Leaf::Undefined`].
    pub fn is_undefined(&self, value: Value) -> bool {
        self.as_leaf(value) == Some(Leaf::Undefined)
    }

    /// Every value that was ever made, whether or not the body still uses it.
    pub fn values(&self) -> impl Iterator<Item = Value> + use<> {
        self.values.keys()
    }

    /// The one value for a leaf of a type.
    pub fn leaf(&mut self, ty: Type, leaf: Leaf) -> Value {
        *self.leaves.entry((ty, leaf)).or_insert_with(|| self.values.push((ty, Definition::Leaf(leaf))))
    }

    /// A constant with the low bits of `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.leaf(ty, Leaf::Constant(truncate(bits, ty.bits(self.pointer_bits))))
    }

    /// A truth value.
    pub fn boolean(&mut self, truth: bool) -> Value {
        self.constant(Type::Bool, truth.into())
    }

    /// A value whose bits do not matter.
    pub fn undefined(&mut self, ty: Type) -> Value {
        self.leaf(ty, Leaf::Undefined)
    }

    /// Declares memory, and gives a pointer to it.
    pub fn add_slot(&mut self, data: SlotData) -> Value {
        let ty = Type::Ptr(data.space);
        let slot = self.slots.push(data);
        self.leaf(ty, Leaf::Slot(slot))
    }

    /// Names the slot that a pointer from [`Self::add_slot`] is the start of.
    pub fn name_slot(&mut self, pointer: Value, name: &str) {
        if let Some(Leaf::Slot(slot)) = self.as_leaf(pointer) {
            self.slot_names[slot] = name.into();
        }
    }

    /// A new value for use as a parameter, or as the result of an `if` or a loop.
    pub fn merge(&mut self, ty: Type) -> Value {
        self.values.push((ty, Definition::Merge))
    }

    /// Makes an instruction, with new results of these types in place of those in `data`. It is in no block yet.
    pub fn add_inst(&mut self, mut data: InstData, results: &[Type]) -> Inst {
        let inst = self.insts.next_key();
        data.results = results.iter().map(|&ty| self.values.push((ty, Definition::Inst(inst)))).collect();
        self.insts.push(data)
    }

    /// The leaves that the body uses, in the order of their creation.
    pub fn used_leaves(&self) -> Vec<(Value, Leaf)> {
        let mut used = crate::EntitySet::new();
        self.body.for_each_use(self, &mut |value| {
            used.insert(value);
        });
        used.iter().filter_map(|value| Some((value, self.as_leaf(value)?))).collect()
    }

    /// Whether it matters to the body which work-items share a sub-group.
    pub fn uses_sub_groups(&self) -> bool {
        self.body.any_inst(self, &|data| data.op.involves_sub_group())
            || self
                .used_leaves()
                .iter()
                .any(|(_, leaf)| matches!(leaf, Leaf::System(System::Lane | System::SubGroupId)))
    }

    /// Places the slots of a space that the body uses one after another.
    pub fn layout(&self, space: Space) -> Layout {
        let mut layout = Layout::default();
        for (_, leaf) in self.used_leaves() {
            if let Leaf::Slot(slot) = leaf
                && self.slots[slot].space == space
            {
                layout.offsets[slot] = layout.size.next_multiple_of(self.slots[slot].align.into());
                layout.size = layout.offsets[slot] + u64::from(self.slots[slot].size);
            }
        }
        layout
    }
}

impl Index<Inst> for Function {
    type Output = InstData;

    fn index(&self, inst: Inst) -> &InstData {
        &self.insts[inst]
    }
}

impl IndexMut<Inst> for Function {
    fn index_mut(&mut self, inst: Inst) -> &mut InstData {
        &mut self.insts[inst]
    }
}
