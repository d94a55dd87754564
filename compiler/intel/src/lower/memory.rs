//! Turns loads, stores and atomics into those that one kind of message can do.
//!
//! Afterwards an access moves one element of up to four bytes, or aligned dwords, and its address is one of:
//!
//! - `ptr_add small(root, offset)`, where the root is a leaf that a surface stands for, and the offset has 32 bits;
//! - the same from a null local or private pointer, with the offset into local memory or the private surface;
//! - the same from the slot of an array that lives in registers;
//! - any other global or constant pointer, which is a plain address.
//!
//! As a number, a local or private pointer is its offset under a tag. So it is never null, and is generic as it is.

use cruller_ir::passes::{self, Address};
use cruller_ir::{Flags, Function, InstData, Layout, Leaf, Op, SlotData, Space, System, Type, Value};
use cruller_program::{Chip, Facts};
use smallvec::SmallVec;

use super::atomics;
use super::term::{Code, Term, Terms, rewrite};

/// How many of a pointer's top bits tell its space.
pub const TAG_BITS: u32 = 4;

/// Private memory interleaves this many work-items dword by dword, so that they share cache lines.
pub const INTERLEAVE: u32 = 16;

/// The first address of a space. No GPU address is in these ranges: Gen7's lie below 2³¹, and later ones are 48 bits
/// with a sign.
pub fn tag(space: Space, pointer_bits: u32) -> u64 {
    let tag = match space {
        Space::Local => 0b1000,
        Space::Private => 0b1001,
        _ => 0,
    };
    tag << (pointer_bits - TAG_BITS)
}

/// The memory that a kernel declares.
pub struct Declared {
    /// The bytes of local memory.
    pub local_size: u64,
    /// The bytes of private memory for each work-item: a multiple of 4.
    pub private_size: u64,
    /// Some private arrays are in registers, and so must not be spilled.
    pub has_arrays: bool,
    /// The contents of the one constant slot that is left.
    pub constants: Vec<u8>,
}

struct Plan<'a> {
    local: Layout,
    private: Layout,
    constant: Layout,
    /// The slot that holds all constants.
    pool: Value,
    /// The spaces other than global that a generic pointer may point into.
    generic: Vec<Space>,
    huge: bool,
    /// The lock for 64-bit atomic operations on local memory, if there may be any.
    lock: Option<Value>,
    /// The private slots that live in registers.
    arrays: &'a [Value],
}

/// Lowers all accesses, and replaces the pointers to slots and to local memory.
pub fn lower(function: &mut Function, chip: Chip, facts: &Facts, arrays: &[Value]) -> Declared {
    let [mut local, mut private, constant] =
        [Space::Local, Space::Private, Space::Constant].map(|s| function.layout(s));
    let mut constants = vec![0; constant.size as usize];
    let mut generic = Vec::new();
    for (value, leaf) in function.used_leaves() {
        match (leaf, function.ty(value)) {
            _ if arrays.contains(&value) => {}
            (Leaf::Slot(slot), Type::Ptr(Space::Constant)) => {
                let bytes = &function.slots[slot].bytes;
                constants[constant.offsets[slot] as usize..][..bytes.len()].copy_from_slice(bytes);
            }
            (_, Type::Ptr(space @ (Space::Local | Space::Private))) if !generic.contains(&space) => generic.push(space),
            _ => {}
        }
    }
    private.size = if generic.contains(&Space::Private) { private.size.next_multiple_of(4) } else { 0 };
    let pool = function.add_slot(SlotData { space: Space::Constant, size: 0, align: 4, bytes: Vec::new() });
    let may_be_local =
        |data: &InstData| matches!(function.ty(data.operands[0]), Type::Ptr(Space::Local | Space::Generic));
    let needs_lock = generic.contains(&Space::Local)
        && function.body.any_inst(function, &|data| atomics::is_long(function, data) && may_be_local(data));
    let (lock, opening) = needs_lock.then(|| atomics::add_lock(function, local.size.next_multiple_of(4))).unzip();
    local.size = if needs_lock { local.size.next_multiple_of(4) + u64::from(atomics::LOCK_SIZE) } else { local.size };
    let plan = Plan { local, private, constant, pool, generic, huge: facts.huge, lock, arrays };
    // From here on the flag marks the addresses that selection takes apart.
    function.body.insts().into_iter().for_each(|inst| function[inst].flags -= Flags::SMALL);
    rewrite(function, chip, |code, data| data.op.is_access().then(|| plan.access(code, data)));
    function.body.nodes.splice(..0, opening.into_iter().flatten());
    passes::remove_dead(function);
    passes::replace_leaves(function, |builder, value, leaf| {
        let (ty, size_type) = (builder.ty(value), builder.size_type());
        let offset = match (leaf, ty.space()?) {
            _ if value == pool || arrays.contains(&value) => return None,
            (Leaf::Slot(slot), Space::Constant) => {
                return Some(builder.displace(pool, plan.constant.offsets[slot] as i64));
            }
            (Leaf::Slot(slot), space) => builder.constant(size_type, plan.layout(space).offsets[slot]),
            (Leaf::Argument { .. }, Space::Local) => builder.leaf(size_type, leaf),
            _ => return None,
        };
        let tag = tag(ty.space()?, builder.pointer_bits);
        let address = builder.with_constant(Op::Or, offset, tag);
        Some(builder.typed(Op::Bitcast, &[address], ty))
    });
    Declared { local_size: plan.local.size, private_size: plan.private.size, has_arrays: !arrays.is_empty(), constants }
}

/// Where an access starts.
#[derive(Clone, Copy)]
enum Place<'a> {
    /// A root and an offset.
    Surface(Term<'a>, Term<'a>),
    /// An offset in the work-item's own memory, as a value and a constant.
    Private(Term<'a>, i64),
    /// A pointer.
    Anywhere(Term<'a>),
}

impl Plan<'_> {
    fn layout(&self, space: Space) -> &Layout {
        match space {
            Space::Local => &self.local,
            Space::Private => &self.private,
            _ => &self.constant,
        }
    }

    fn access<'a>(&self, code: &'a Code<'a>, data: &InstData) -> Terms<'a> {
        let pointer = code.term(data.operands[0]);
        let is_long = atomics::is_long(&code.builder(), data);
        match (self.rooted(pointer), pointer.ty().space()) {
            // Only messages with 64-bit addresses have these.
            (_, Some(Space::Global)) if is_long => self.at(code, data, Place::Anywhere(pointer)),
            (Some(place), _) => self.at(code, data, place),
            (None, Some(Space::Generic)) => self.dispatch(data, pointer, &self.generic),
            (None, space) => self.at(code, data, by_value(pointer, space.unwrap_or(Space::Global))),
        }
    }

    /// Tests a generic pointer for each of these spaces in turn.
    fn dispatch<'a>(&self, data: &InstData, pointer: Term<'a>, spaces: &[Space]) -> Terms<'a> {
        let within = |space: Space| self.at(pointer.code, data, by_value(pointer, space));
        let Some((&space, others)) = spaces.split_first() else { return within(Space::Global) };
        let test = pointer.convert(if space == Space::Local { Op::IsLocal } else { Op::IsPrivate }, Type::Bool);
        pointer.code.branch(test, || within(space), || self.dispatch(data, pointer, others))
    }

    /// The place of a pointer whose root is in plain sight.
    fn rooted<'a>(&self, pointer: Term<'a>) -> Option<Place<'a>> {
        let code = pointer.code;
        let Address { base, offset, displacement } = Address::of(&code.builder(), pointer.value);
        let (leaf, root) = (code.builder().as_leaf(base)?, code.term(base));
        let space = root.ty().space()?;
        let offset = offset.map_or(code.constant(Type::I32, 0), |offset| code.term(offset).resize(Type::I32, true));
        let start = match leaf {
            Leaf::Slot(slot) => displacement + self.layout(space).offsets[slot] as i64,
            _ => displacement,
        };
        Some(match (leaf, space) {
            _ if self.arrays.contains(&base) => Place::Surface(root, offset + displacement),
            (Leaf::Slot(_), Space::Private) => Place::Private(offset, start),
            (Leaf::Slot(_), Space::Local) => Place::Surface(root.like(0), offset + start),
            (Leaf::Slot(_), _) => Place::Surface(code.term(self.pool), offset + start),
            (Leaf::Argument { .. }, Space::Local) => {
                let first = code.builder().leaf(Type::I32, leaf);
                Place::Surface(root.like(0), offset + code.term(first) + start)
            }
            (Leaf::Argument { .. }, _) if !self.huge => Place::Surface(root, offset + start),
            (Leaf::System(_), _) => Place::Surface(root, offset + start),
            _ => return None,
        })
    }

    /// The final address of the byte at a distance from a place. `align` is that byte's alignment.
    fn address<'a>(&self, place: Place<'a>, distance: u32, align: u32) -> Term<'a> {
        let (root, offset) = match place {
            Place::Anywhere(pointer) => return (pointer.bits() + i64::from(distance)).cast(pointer.ty()),
            Place::Surface(root, offset) => (root, offset + i64::from(distance)),
            Place::Private(offset, start) => {
                let (start, spread) = (start + i64::from(distance), i64::from(INTERLEAVE));
                let null = offset.code.constant(Type::Ptr(Space::Private), 0);
                let own = self.own_memory(offset.code);
                let byte = offset + start;
                match align >= 4 && start % 4 == 0 {
                    true => (null, own + offset * spread + start * spread),
                    false => (null, own + ((byte & !3) * spread + (byte & 3))),
                }
            }
        };
        root.code.append(Op::PtrAdd, &[root, offset], &[root.ty()], Flags::SMALL, 0)[0]
    }

    /// The offset of the work-item's first dword in the private surface.
    fn own_memory<'a>(&self, code: &'a Code<'a>) -> Term<'a> {
        let system = |which: System| code.term(code.builder().leaf(Type::I32, Leaf::System(which)));
        let (lane, last) = (system(System::Lane), i64::from(INTERLEAVE) - 1);
        system(System::Scratch) + (lane & last) * 4 + (lane & !last) * self.private.size as i64
    }

    fn at<'a>(&self, code: &'a Code<'a>, data: &InstData, place: Place<'a>) -> Terms<'a> {
        let (is_long, is_private) = (code.term(data.elements()[0]).width() == 64, matches!(place, Place::Private(..)));
        if data.op.is_atomic() && is_long && !matches!(place, Place::Anywhere(_)) {
            let access = |step: &InstData| self.unlocked(code, step, place).pop();
            let steps = || atomics::in_two_steps(data, &code.terms(&data.operands), access);
            return SmallVec::from([self
                .lock
                .filter(|_| !is_private)
                .map_or_else(steps, |lock| atomics::locked(code.term(lock), steps))]);
        }
        // An atomic store that came between another thread's two steps would be lost.
        let is_local = matches!(place, Place::Surface(root, _) if root.ty() == Type::Ptr(Space::Local));
        if let Some(lock) = self.lock.filter(|_| data.op == Op::Store && !data.is_plain() && is_long && is_local) {
            atomics::locked(code.term(lock), || {
                self.unlocked(code, data, place);
                code.constant(Type::I64, 0)
            });
            return Terms::new();
        }
        self.unlocked(code, data, place)
    }

    fn unlocked<'a>(&self, code: &'a Code<'a>, data: &InstData, place: Place<'a>) -> Terms<'a> {
        let (elements, is_private) = (code.terms(data.elements()), matches!(place, Place::Private(..)));
        let ty = elements[0].ty();
        if data.op.is_atomic() || elements[0].width() == 32 && data.align >= 4 && !is_private {
            let mut operands = code.terms(&data.operands);
            operands[0] = self.address(place, 0, data.align);
            return code.append(data.op, &operands, &vec![ty; data.results.len()], data.flags, data.align);
        }
        let size = elements[0].width() / 8;
        let mut bytes = Bytes::default();
        if data.op == Op::Store {
            elements.iter().for_each(|element| bytes.push(element.bits()));
        }
        for Piece { start, size, count, align } in pieces(size * elements.len() as u32, data.align, is_private) {
            let mut operands: Terms = SmallVec::from([self.address(place, start, align)]);
            let mut results = vec![int(size); count as usize];
            if data.op == Op::Store {
                operands.extend((0..count).map(|index| bytes.get(start + index * size, size)));
                results.clear();
            }
            code.append(data.op, &operands, &results, data.flags, align).into_iter().for_each(|part| bytes.push(part));
        }
        (0..data.results.len() as u32).map(|index| bytes.get(index * size, size).cast(ty)).collect()
    }
}

/// The place of a pointer into a known space.
fn by_value(pointer: Term, space: Space) -> Place {
    let offset = || (pointer.bits().resize(Type::I32, false)) - tag(space, pointer.width()) as i64;
    match space {
        Space::Local => Place::Surface(pointer.code.constant(Type::Ptr(space), 0), offset()),
        Space::Private => Place::Private(offset(), 0),
        _ => Place::Anywhere(pointer),
    }
}

fn int(bytes: u32) -> Type {
    Type::int(8 * bytes).expect("elements have 1, 2, 4 or 8 bytes")
}

/// What one access moves.
struct Piece {
    start: u32,
    size: u32,
    count: u32,
    align: u32,
}

/// Covers `total` bytes. In private memory no piece may cross a dword.
fn pieces(total: u32, align: u32, is_private: bool) -> Vec<Piece> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < total {
        let align = 1 << (align | start).trailing_zeros();
        let size = (1 << (total - start).ilog2()).min(if is_private { align.min(4) } else { 4 });
        let is_run = size == 4 && align >= 4 && !is_private;
        let count = if is_run { ((total - start) / 4).min(cruller_ir::MAX_ELEMENTS as u32) } else { 1 };
        pieces.push(Piece { start, size, count, align });
        start += size * count;
    }
    pieces
}

/// Consecutive bytes, held in integers of any sizes, each with its offset.
#[derive(Default)]
struct Bytes<'a> {
    parts: Vec<(u32, Term<'a>)>,
    end: u32,
}

impl<'a> Bytes<'a> {
    fn push(&mut self, part: Term<'a>) {
        if part.ty() == Type::I64 {
            return super::long::halves(part).into_iter().for_each(|half| self.push(half));
        }
        self.parts.push((self.end, part));
        self.end += part.width() / 8;
    }

    /// Some of the bytes as an integer.
    fn get(&self, start: u32, size: u32) -> Term<'a> {
        if size == 8 {
            return super::long::pack(self.get(start, 4), self.get(start + 4, 4));
        }
        let overlapping = self.parts.iter().filter(|(at, part)| *at < start + size && start < at + part.width() / 8);
        let moved = overlapping.map(|&(at, part)| {
            let (dword, distance) = (part.resize(Type::I32, false), 8 * i64::from(at.abs_diff(start)));
            if at > start { dword << distance } else { dword >> distance }
        });
        moved.reduce(|a, b| a | b).expect("the bytes are there").resize(int(size), false)
    }
}
