//! Handles bytes and half-words in whole registers, which is all that the hardware has.

use cruller_ir::passes::{self, Address};
use cruller_ir::shapes::{Shapes, Tile};
use cruller_ir::{Builder, Function, Leaf, Op, SecondaryMap, Space, Type, Value, Values};
use cruller_program::Facts;

use super::local::whole_offset;

const WORD: u32 = 4;

/// Reads a run of small elements at an address of unknown alignment as the aligned words that hold it.
///
/// Needs merged accesses with narrow addresses. The driver's buffers end at whole words.
pub fn load_bytes_as_words(function: &mut Function, facts: &Facts) {
    let (shapes, mut is_wanted) = (Shapes::new(function, facts, Tile::ITEM), SecondaryMap::new());
    for inst in function.body.insts() {
        let data = &function[inst];
        if data.op == Op::Load && data.is_plain() && function.ty(data.operands[0]) == Type::Ptr(Space::Constant) {
            let (address, known) = (Address::of(function, data.operands[0]), &shapes[data.operands[0]]);
            let (size, align) = (function.access_size(data) as u32, known.alignment().max(data.align));
            is_wanted[inst] = known.base.count < WORD.ilog2()
                && function.bytes(data.results[0]) < WORD
                && size / align >= 2 * (size + WORD - align.min(WORD)).div_ceil(WORD)
                && shapes[address.base].alignment() >= WORD
                && matches!(function.as_leaf(address.base), Some(Leaf::Argument { .. }))
                && address.offset.is_some_and(|offset| function.ty(offset) == Type::I32);
        }
    }
    passes::rewrite(function, |builder, inst| {
        let data = is_wanted[inst].then(|| builder[inst].clone())?;
        let (address, size) = (Address::of(builder, data.operands[0]), builder.access_size(&data));
        let offset = whole_offset(builder, address);
        let last = builder.with_constant(Op::Add, offset, size - 1);
        let [first, last] = [offset, last].map(|offset| builder.with_constant(Op::And, offset, !u64::from(WORD - 1)));
        let mut words = Values::new();
        for (offset, count) in [(first, size.div_ceil(WORD.into())), (last, 1)] {
            let pointer = builder.pure(Op::PtrAdd, &[address.base, offset]);
            let load = builder.load(pointer, Type::I32, count as usize, WORD);
            words.extend(builder[load].results.iter().copied());
        }
        let (shift, bits) = (builder.with_constant(Op::Shl, offset, 3), builder.bits(data.results[0]) as usize);
        let element = |(index, &result): (usize, &Value)| {
            let (word, place) = (index * bits / 32, index * bits % 32);
            let word = builder.pure(Op::FunnelShr, &[words[word + 1], words[word], shift]);
            let (moved, ty) = (builder.with_constant(Op::Lshr, word, place as u64), builder.ty(result));
            let narrow = builder.typed(Op::Trunc, &[moved], if bits == 8 { Type::I8 } else { Type::I16 });
            builder.typed(Op::Bitcast, &[narrow], ty)
        };
        Some(data.results.iter().enumerate().map(element).collect())
    });
    passes::simplify(function);
}

/// Does unsigned arithmetic on 8 and 16 bits in 32, and clears the high bits only where they may be set and matter.
pub fn promote_arithmetic(function: &mut Function) {
    let mut words = Words(SecondaryMap::new());
    passes::rewrite(function, |builder, inst| {
        let data = builder[inst].clone();
        let (&first, &result) = data.operands.first().zip(data.results.first())?;
        let ty = builder.ty(result);
        if !matches!(builder.ty(first), Type::I8 | Type::I16) {
            return None;
        }
        let word = match data.op {
            Op::Zext => words.exact(builder, first),
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Umin | Op::Umax => {
                words.combine(builder, data.op, [first, data.operands[1]])
            }
            _ => return None,
        };
        let new = builder.resize(word.value, ty, false);
        words.0[new] = Some(word);
        Some(Values::from(&[new]))
    });
    passes::simplify(function);
}

/// A register whose low bits are a narrow value.
#[derive(Clone, Copy)]
struct Word {
    value: Value,
    /// The most that the whole register may hold.
    most: u32,
}

struct Words(SecondaryMap<Value, Option<Word>>);

impl Words {
    fn loose(&self, builder: &mut Builder, narrow: Value) -> Word {
        self.0[narrow].unwrap_or_else(|| {
            let most = builder.as_constant(narrow).map_or(greatest(builder, narrow), |bits| bits as u32);
            Word { value: builder.resize(narrow, Type::I32, false), most }
        })
    }

    fn exact(&self, builder: &mut Builder, narrow: Value) -> Word {
        let (word, most) = (self.loose(builder, narrow), greatest(builder, narrow));
        if word.most <= most {
            word
        } else {
            Word { value: builder.with_constant(Op::And, word.value, most.into()), most }
        }
    }

    fn combine(&self, builder: &mut Builder, op: Op, operands: [Value; 2]) -> Word {
        let compares = matches!(op, Op::Umin | Op::Umax);
        let [a, b] =
            operands.map(|narrow| if compares { self.exact(builder, narrow) } else { self.loose(builder, narrow) });
        let most = match op {
            Op::Add => a.most.saturating_add(b.most),
            Op::Mul => a.most.saturating_mul(b.most),
            Op::And | Op::Umin => a.most.min(b.most),
            Op::Umax => a.most.max(b.most),
            Op::Sub if distance(builder, a.value, b.value).is_some_and(|(op, _)| op == Op::Umax) => a.most,
            Op::Sub => u32::MAX,
            _ => u32::MAX.unbounded_shr((a.most | b.most).leading_zeros()),
        };
        Word { value: builder.pure(op, &[a.value, b.value]), most }
    }
}

fn greatest(function: &Function, narrow: Value) -> u32 {
    (1 << function.bits(narrow)) - 1
}

/// If `a - b` is the distance between two numbers: the operation that gives the greater of them, and the numbers.
pub fn distance(function: &Function, a: Value, b: Value) -> Option<(Op, [Value; 2])> {
    [(Op::Umax, Op::Umin), (Op::Smax, Op::Smin)].into_iter().find_map(|(greater, lesser)| {
        let ([x, y], others) = (function.operands_of(a, greater)?, function.operands_of(b, lesser)?);
        (others == [x, y] || others == [y, x]).then_some((greater, [x, y]))
    })
}
