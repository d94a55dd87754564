//! Values as rows of bits, which can be cut anew: for bit casts, and for integers that the IR has no type for.

use cruller_ir as ir;
use cruller_ir::{Builder, Op, Type};

use super::Parts;
use super::parts::Part;

/// A row of bits in pieces, the lowest first.
pub struct Row {
    /// Each value with the number of its bits that count. Those above are zero.
    pieces: Vec<(ir::Value, u32)>,
    width: u32,
}

/// An integer or truth value with the bits of any value.
pub fn to_integer(builder: &mut Builder, value: ir::Value) -> ir::Value {
    let ty = Type::int(builder.bits(value)).expect("each type is as wide as some integer");
    builder.typed(Op::Bitcast, &[value], ty)
}

/// Clears the bits above the first `bits`.
pub fn keep_low(builder: &mut Builder, value: ir::Value, bits: u32) -> ir::Value {
    builder.with_constant(Op::And, value, ir::truncate(u64::MAX, bits))
}

/// Copies the top one of the first `bits` into those above.
pub fn spread_sign(builder: &mut Builder, value: ir::Value, bits: u32) -> ir::Value {
    let spare = u64::from(builder.bits(value) - bits);
    if spare == 0 {
        return value;
    }
    let raised = builder.with_constant(Op::Shl, value, spare);
    builder.with_constant(Op::Ashr, raised, spare)
}

impl Row {
    pub fn new(values: &[ir::Value], shape: &[Part]) -> Self {
        let pieces: Vec<_> = values.iter().zip(shape).map(|(&value, part)| (value, part.bits)).collect();
        Self { width: pieces.iter().map(|(_, bits)| bits).sum(), pieces }
    }

    /// Appends copies of the top bit until the row has at least this width.
    pub fn extend_sign(&mut self, builder: &mut Builder, width: u32) {
        let top = self.field(builder, i64::from(self.width) - 1, Part::int(1));
        let fill = builder.typed(Op::Sext, &[top], Type::I32);
        while self.width < width {
            self.pieces.push((fill, 32));
            self.width += 32;
        }
    }

    /// Cuts parts from the row, from bit `start` on. There are zeros beyond both of its ends.
    pub fn cut(&self, builder: &mut Builder, mut start: i64, shape: &[Part]) -> Parts {
        let next = |&part: &Part| {
            start += i64::from(part.bits);
            self.field(builder, start - i64::from(part.bits), part)
        };
        shape.iter().map(next).collect()
    }

    fn field(&self, builder: &mut Builder, start: i64, part: Part) -> ir::Value {
        let end = start + i64::from(part.bits);
        let ty = Type::int(part.ty.bits(builder.pointer_bits)).expect("each type is as wide as some integer");
        let mut field = None;
        let mut high = 0;
        for &(piece, bits) in &self.pieces {
            let low = high;
            high += i64::from(bits);
            if high <= start || end <= low {
                continue;
            }
            if (low, high, builder.ty(piece)) == (start, end, part.ty) {
                return piece;
            }
            let mut value = to_integer(builder, piece);
            if low < start {
                value = builder.with_constant(Op::Lshr, value, (start - low) as u64);
            }
            value = builder.resize(value, ty, false);
            if start < low {
                value = builder.with_constant(Op::Shl, value, (low - start) as u64);
            }
            if end < high {
                value = keep_low(builder, value, part.bits);
            }
            field = Some(field.map_or(value, |below| builder.pure(Op::Or, &[below, value])));
        }
        let field = field.unwrap_or_else(|| builder.constant(ty, 0));
        builder.typed(Op::Bitcast, &[field], part.ty)
    }
}
