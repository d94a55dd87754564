//! Puts each access under a test of its bounds.

use std::mem::offset_of;

use cruller_ir::shapes::{Shapes, Tile};
use cruller_ir::{Builder, Function, Inst, Leaf, Node, Op, SecondaryMap, Space, Type, Value, Values, passes};
use cruller_program::check::{Header, MIDDLE, Test, Transfer};

use crate::launch::Launch;
use crate::provenance::{Place, Provenance};
use crate::report::Reporter;

/// For each value that a checked access gives, the truth value that tells whether the access happened.
pub type Guards = SecondaryMap<Value, Option<Value>>;

/// The largest stride and displacement of an [`Index`], which keep its sums far from wrapping.
const MAX_STEP: i64 = 1 << 24;

pub fn guard(function: &mut Function, launch: Launch, provenance: &Provenance, reporter: &mut Reporter) -> Guards {
    let escaping = provenance.roots.escaping(function);
    let mut variables = function.used_leaves();
    variables.retain(|&(value, leaf)| {
        let is_own = matches!(leaf, Leaf::Slot(_)) || function.ty(value) == Type::Ptr(Space::Local);
        is_own && escaping.contains(value)
    });
    let mut checker = Checker {
        launch,
        provenance,
        reporter,
        shapes: Shapes::new(function, launch.facts, Tile::ITEM),
        variables: variables.into_iter().filter_map(|(value, _)| Some((value, provenance.place(value)?))).collect(),
        prologue: Vec::new(),
        guards: Guards::new(),
    };
    passes::rewrite(function, |builder, inst| checker.access(builder, inst));
    function.body.nodes.splice(..0, checker.prologue);
    checker.guards
}

struct Checker<'a, 'r> {
    launch: Launch<'a>,
    provenance: &'a Provenance,
    reporter: &'a mut Reporter<'r>,
    shapes: Shapes,
    /// The private, local and constant objects that a pointer of unknown origin may lead to.
    variables: Vec<(Value, Place)>,
    /// Computes limits once, outside all loops.
    prologue: Vec<Node>,
    guards: Guards,
}

impl Checker<'_, '_> {
    fn access(&mut self, builder: &mut Builder, inst: Inst) -> Option<Values> {
        let data = builder[inst].clone();
        let pointer = *data.operands.first().filter(|&&at| data.op.is_access() && !self.provenance.is_trusted(at))?;
        let transfer = Transfer { writes: data.op != Op::Load, size: builder.access_size(&data) as u32 };
        let place = self.provenance.place(pointer);
        let is_inside = match place {
            Some(place) => self.is_within(builder, place, transfer),
            None => self.is_anywhere(builder, pointer, transfer),
        };
        if builder.as_constant(is_inside) == Some(1) {
            return None;
        }
        builder.expect(is_inside, true);
        let perform = builder.block(|inner| {
            let copy = inner.duplicate(inst, |value| value);
            inner[copy].results.to_vec()
        });
        let refuse = builder.block(|inner| {
            match place {
                Some(place) => self.report_overrun(inner, place, transfer),
                None => self.report_address(inner, pointer, transfer),
            }
            let types: Vec<_> = data.results.iter().map(|&result| inner.ty(result)).collect();
            types.into_iter().map(|ty| inner.constant(ty, 0)).collect()
        });
        let results = builder.branch(is_inside, [perform, refuse]);
        results.iter().for_each(|&result| self.guards[result] = Some(is_inside));
        Some(results.into())
    }

    fn is_within(&mut self, builder: &mut Builder, place: Place, transfer: Transfer) -> Value {
        let (size, last) = (limit(place, transfer), i64::from(transfer.size) - 1);
        if let Some(size) = builder.as_signed(size)
            && let range = self.shapes[place.offset].range
            && range.min >= 0
            && range.max < size - last
        {
            return builder.boolean(true);
        }
        // A comparison of 32 bits does twice the lanes of one of 64, and needs no extension.
        let Some(index) = Index::of(builder, place.offset).filter(|_| !self.launch.facts.huge) else {
            let end = self.derive(builder, size, |builder| builder.with_constant(Op::UsubSat, size, last as u64));
            return builder.pure(Op::Ult, &[place.offset, end]);
        };
        let count = self.derive(builder, size, |builder| {
            let taken = index.displacement.rem_euclid(index.stride) + last;
            let room = builder.with_constant(Op::UsubSat, size, taken as u64);
            let room = builder.with_constant(Op::Add, room, index.stride as u64 - 1);
            let count = builder.with_constant(Op::Udiv, room, index.stride as u64);
            builder.resize(count, Type::I32, false)
        });
        let element = builder.resize(index.value, Type::I32, index.is_signed);
        let skipped = index.displacement.div_euclid(index.stride);
        // The largest unsigned indices would wrap round into the object.
        let add = if !index.is_signed && skipped > 0 { Op::UaddSat } else { Op::Add };
        let element = builder.with_constant(add, element, skipped as u64);
        builder.pure(Op::Ult, &[element, count])
    }

    /// Builds what depends on nothing but a size, in the prologue if that is known there.
    fn derive(&mut self, builder: &mut Builder, size: Value, build: impl FnOnce(&mut Builder) -> Value) -> Value {
        let mut inner = builder.nested();
        let value = build(&mut inner);
        let nodes = inner.nodes;
        if builder.as_leaf(size).is_some() { &mut self.prologue } else { &mut builder.nodes }.extend(nodes);
        value
    }

    fn is_anywhere(&mut self, builder: &mut Builder, pointer: Value, transfer: Transfer) -> Value {
        let (address, space) = (builder.typed(Op::Bitcast, &[pointer], Type::I64), builder.ty(pointer));
        let is_in = |builder: &mut Builder, start: Value, size: Value| {
            let offset = builder.pure(Op::Sub, &[address, start]);
            let end = builder.with_constant(Op::UsubSat, size, u64::from(transfer.size) - 1);
            builder.pure(Op::Ult, &[offset, end])
        };
        let mut is_inside = builder.boolean(false);
        if !matches!(space, Type::Ptr(Space::Private | Space::Local)) {
            let [start, end] = self.nearest_span(builder, address);
            let size = builder.pure(Op::Sub, &[end, start]);
            is_inside = is_in(builder, start, size);
        }
        for &(variable, place) in &self.variables {
            if [builder.ty(variable), Type::Ptr(Space::Generic)].contains(&space) {
                let start = builder.typed(Op::Bitcast, &[variable], Type::I64);
                let is_here = is_in(builder, start, place.readable);
                is_inside = builder.pure(Op::Or, &[is_inside, is_here]);
            }
        }
        is_inside
    }

    /// The start and end of the last span that starts at or before an address, by bisection.
    fn nearest_span(&self, builder: &mut Builder, address: Value) -> [Value; 2] {
        let spans = self.launch.word(builder, Type::Ptr(Space::Global), offset_of!(Header, spans));
        let count = self.launch.word(builder, Type::I32, offset_of!(Header, span_count));
        let [first, left] = [(); 2].map(|()| builder.merge(Type::I32));
        let mut again = builder.boolean(false);
        let body = builder.block(|inner| {
            let half = inner.with_constant(Op::Lshr, left, 1);
            let middle = inner.pure(Op::Add, &[first, half]);
            let offset = inner.with_constant(Op::Mul, middle, size_of::<[u64; 2]>() as u64);
            let span = inner.pure(Op::PtrAdd, &[spans, offset]);
            let start = inner.load(span, Type::I64, 1, 8);
            let start = inner[start].results[0];
            let is_passed = inner.pure(Op::Ule, &[start, address]);
            let (left, one) = (inner.pure(Op::Sub, &[left, half]), inner.constant(Type::I32, 1));
            again = inner.pure(Op::Ult, &[one, left]);
            vec![inner.pure(Op::Select, &[is_passed, middle, first]), left]
        });
        let (zero, exits) = (builder.constant(Type::I32, 0), vec![body.yields[0]]);
        let found = builder.repetition(vec![first, left], vec![zero, count], body, again, exits)[0];
        let offset = builder.with_constant(Op::Mul, found, size_of::<[u64; 2]>() as u64);
        let span = builder.pure(Op::PtrAdd, &[spans, offset]);
        let span = builder.load(span, Type::I64, 2, 8);
        [0, 1].map(|index| builder[span].results[index])
    }

    fn report_overrun(&mut self, builder: &mut Builder, place: Place, transfer: Transfer) {
        let end = builder.with_constant(Op::Add, place.offset, transfer.size.into());
        let past = builder.pure(Op::Sub, &[end, limit(place, transfer)]);
        let is_before = builder.with_constant(Op::Slt, place.offset, 0);
        let distance = builder.pure(Op::Select, &[is_before, place.offset, past]);
        let distance = builder.with_constant(Op::Smax, distance, (-MIDDLE) as u64);
        let distance = builder.with_constant(Op::Smin, distance, (MIDDLE - 1) as u64);
        let distance = builder.with_constant(Op::Add, distance, MIDDLE as u64);
        let details = [distance, place.object].map(|detail| builder.resize(detail, Type::I32, false));
        let object = builder.as_constant(place.object).map(|index| index as u32);
        self.reporter.record(builder, Test::Within(transfer, object), &details[..if object.is_some() { 1 } else { 2 }]);
    }

    fn report_address(&mut self, builder: &mut Builder, pointer: Value, transfer: Transfer) {
        let address = builder.typed(Op::Bitcast, &[pointer], Type::I64);
        let halves = [address, builder.with_constant(Op::Lshr, address, 32)];
        let details = halves.map(|half| builder.resize(half, Type::I32, false));
        self.reporter.record(builder, Test::Anywhere(transfer), &details);
    }
}

fn limit(place: Place, transfer: Transfer) -> Value {
    if transfer.writes { place.writable } else { place.readable }
}

/// An offset of the form `value * stride + displacement`, where the value has at most 32 bits.
struct Index {
    value: Value,
    is_signed: bool,
    stride: i64,
    displacement: i64,
}

impl Index {
    fn of(function: &Function, offset: Value) -> Option<Self> {
        let data = function.producer(offset)?;
        let value = *data.operands.first()?;
        if matches!(data.op, Op::Zext | Op::Sext) {
            return Some(Self { value, is_signed: data.op == Op::Sext, stride: 1, displacement: 0 });
        }
        let constant = function.as_signed(*data.operands.get(1)?).filter(|number| number.unsigned_abs() < 1 << 31)?;
        let (factor, addend) = match data.op {
            Op::Add => (1, constant),
            Op::Mul => (constant, 0),
            Op::Shl if (0..31).contains(&constant) => (1 << constant, 0),
            _ => return None,
        };
        let inner = Self::of(function, value)?;
        let (stride, displacement) = (inner.stride * factor, inner.displacement * factor + addend);
        ((1..MAX_STEP).contains(&stride) && displacement.abs() < MAX_STEP).then_some(Self {
            stride,
            displacement,
            ..inner
        })
    }
}
