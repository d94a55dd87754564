//! Strides that hold for most vectors and cannot be proved: those through a clamp, a remainder, or an extension that
//! might wrap. A test of the lanes costs a few cycles, and a gather dozens.

use cruller_export::{LLVMIntPredicate, Val};
use cruller_ir::passes::Address;
use cruller_ir::shapes::Dims;
use cruller_ir::{InstData, Op, Value};

use super::{Lanes, Spot};
use crate::plan::likely_stride;

/// If `witness` steps by `stride` from lane to lane, then an address steps by `bytes`.
pub(super) struct Guess {
    witness: Value,
    stride: i64,
    pub bytes: i64,
}

impl Lanes<'_> {
    pub(super) fn guess_stride(&self, data: &InstData) -> Option<Guess> {
        let address = (self.width > 1).then(|| Address::of(self.function, data.operands[0]))?;
        let mut witness = address.offset.filter(|_| !self.varying(address.base).contains(Dims::X))?;
        let bytes = likely_stride(self.function, self.shapes, witness)?;
        let size = i64::from(self.function.bytes(data.elements()[0]));
        let is_dense = bytes.abs() <= 2 * size * data.elements().len() as i64 && bytes % size == 0;
        // Accesses that differ by what is the same along a row share their test.
        while let Some(inner) =
            self.varying_operand(witness).filter(|&inner| likely_stride(self.function, self.shapes, inner).is_some())
        {
            witness = inner;
        }
        is_dense.then_some(Guess { witness, stride: likely_stride(self.function, self.shapes, witness)?, bytes })
    }

    /// The operand that a value follows linearly, if all else in it is the same along a row.
    fn varying_operand(&self, value: Value) -> Option<Value> {
        let data = self
            .function
            .producer(value)
            .filter(|data| data.operands.iter().all(|&operand| self.is_at_hand(operand)))?;
        let is_fixed = |operand: Value| !self.varying(operand).contains(Dims::X);
        match (data.op, &data.operands[..]) {
            (Op::Add, &[a, b]) if is_fixed(a) => Some(b),
            (Op::Add | Op::Sub, &[a, b]) if is_fixed(b) => Some(a),
            (Op::Mul | Op::Shl, &[a, b]) if self.function.as_constant(b).is_some() => Some(a),
            _ => None,
        }
    }

    /// Whether the guess is right for each vector of the tile.
    pub(super) fn holds(&self, guess: &Guess) -> Val {
        let w = self.writer;
        let steps = w.constants(
            w.int(self.function.bits(guess.witness)),
            (0..self.width as i64).map(|lane| (lane * guess.stride) as u64),
        );
        let agrees = |vector: Val| {
            w.compare(LLVMIntPredicate::LLVMIntEQ, vector, w.add(w.splat(w.lane(vector, 0), self.width), steps))
        };
        let vectors = self.fetch(guess.witness, self.layout(guess.witness) | Dims::X);
        self.all_lanes(vectors.into_iter().map(agrees).reduce(|a, b| w.and(a, b)).expect("a value has pieces"))
    }

    /// The address of a vector's first lane.
    pub(super) fn first_pointer(&self, address: Value, layout: Dims, spot: Spot) -> Val {
        let (w, parts) = (self.writer, Address::of(self.function, address));
        let base = w.displace(self.first_of(parts.base, layout, spot), parts.displacement);
        parts.offset.map_or(base, |offset| w.offset(base, self.first_of(offset, layout, spot)))
    }

    /// A vector's first lane, by scalar arithmetic as far as that spares the vector's.
    fn first_of(&self, value: Value, layout: Dims, spot: Spot) -> Val {
        if !self.varying(value).contains(Dims::X) {
            return self.piece(value, layout - Dims::X, Spot { part: 0, ..spot });
        }
        match self.function.producer(value).filter(|_| self.varying_operand(value).is_some()) {
            Some(data) => {
                let operands: Vec<Val> =
                    data.operands.iter().map(|&operand| self.first_of(operand, layout, spot)).collect();
                self.operation(data.op, &operands, self.function.ty(value))
            }
            None => self.writer.lane(self.piece(value, layout, spot), 0),
        }
    }
}
