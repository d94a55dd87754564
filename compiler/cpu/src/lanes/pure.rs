//! Pure operations, and those among them that x86 has its own way for.

use cruller_export::{LLVMIntPredicate, Val};
use cruller_ir::{InstData, Op, Type};
use cruller_program::Simd;
use smallvec::SmallVec;

use super::Lanes;

impl Lanes<'_> {
    pub fn pure(&mut self, data: &InstData) {
        let result = data.results[0];
        if self.shapes[result].constant(0).is_some() {
            return;
        }
        let (layout, ty) = (self.layout(result), self.function.ty(result));
        let piece = |spot| {
            let operand = |(index, &value)| {
                // LLVM takes a scalar for the condition of a select, and for the base of a vector of addresses.
                let stays_scalar =
                    index == 0 && matches!(data.op, Op::Select | Op::PtrAdd) && self.shapes[value].is_uniform();
                if stays_scalar { self.first(value) } else { self.piece(value, layout, spot) }
            };
            self.operation(data.op, &data.operands.iter().enumerate().map(operand).collect::<SmallVec<Val, 3>>(), ty)
        };
        let pieces = self.spots(layout).map(piece).collect();
        self.define(result, pieces);
    }

    pub(super) fn operation(&self, op: Op, operands: &[Val], ty: Type) -> Val {
        let w = self.writer;
        let is_vector = w.length(w.ty(operands[0])) > Some(1);
        match op {
            Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem
                if is_vector && ty != Type::I64 && !self.is_one_constant(operands[1]) =>
            {
                self.divide(op, operands[0], operands[1], ty)
            }
            Op::Clz if is_vector && ty == Type::I32 && self.plan.simd < Simd::Avx512 => self.leading_zeros(operands[0]),
            Op::UmulHi if is_vector && ty == Type::I64 => self.high_product(operands[0], operands[1]),
            Op::EstimateRecip | Op::EstimateRsqrt | Op::Scale | Op::Exponent | Op::Mantissa => {
                self.by_register(op, operands, ty)
            }
            Op::Fmin | Op::Fmax => self.extremum(op, operands[0], operands[1]),
            Op::FloatToSigned | Op::FloatToUnsigned => self.float_to_integer(op, operands[0], ty),
            Op::IsLocal => self.is_within(operands[0], self.place().local_memory),
            Op::IsPrivate => self.is_within(operands[0], self.place().private_memory),
            _ => w.operation(op, operands, ty).unwrap_or_else(|| unreachable!("the CPU's builtins do not use {op}")),
        }
    }

    pub(super) fn is_one_constant(&self, vector: Val) -> bool {
        self.writer.as_constants(vector).is_some_and(|lanes| lanes.iter().all(|&lane| lane == lanes[0]))
    }

    /// x86 has no vector division of integers. A float with twice the bits to spare truncates to the exact quotient.
    fn divide(&self, op: Op, a: Val, b: Val, ty: Type) -> Val {
        let (w, signed) = (self.writer, matches!(op, Op::Sdiv | Op::Srem));
        let float = if ty == Type::I32 { Type::F64 } else { Type::F32 };
        let (there, back) = match signed || ty != Type::I32 {
            true => (Op::SignedToFloat, Op::FloatToSigned),
            false => (Op::UnsignedToFloat, Op::FloatToUnsigned),
        };
        let floats = [a, b].map(|value| self.operation(there, &[w.resize(value, 32, signed)], float));
        let quotient = self.operation(back, &[self.operation(Op::Fdiv, &floats, float)], Type::I32);
        let quotient = w.resize(quotient, ty.bits(0), signed);
        if matches!(op, Op::Sdiv | Op::Udiv) { quotient } else { w.sub(a, w.mul(quotient, b)) }
    }

    /// The exponent of the number as a float tells. Clearing the second bit keeps it from being rounded up.
    fn leading_zeros(&self, value: Val) -> Val {
        const EXPONENT_OF_TOP_BIT: u64 = 127 + 31;
        let w = self.writer;
        let with = |op, value, number| self.operation(op, &[value, w.constant_like(value, number)], Type::I32);
        let sparse = self.operation(Op::And, &[value, with(Op::Xor, with(Op::Lshr, value, 1), u64::MAX)], Type::I32);
        let float = w.reinterpret(self.operation(Op::SignedToFloat, &[sparse], Type::F32), w.ty(value));
        // The sign of a negative number makes this negative.
        let zeros = w.sub(w.constant_like(value, EXPONENT_OF_TOP_BIT), with(Op::Lshr, float, 23));
        with(Op::Smin, with(Op::Smax, zeros, 0), 32)
    }

    /// Lanes multiply no more than 32 by 32 bits. None of these sums can overflow.
    fn high_product(&self, a: Val, b: Val) -> Val {
        let w = self.writer;
        let low = |value| self.operation(Op::And, &[value, w.constant_like(value, u32::MAX.into())], Type::I64);
        let high = |value| self.operation(Op::Lshr, &[value, w.constant_like(value, 32)], Type::I64);
        let first = w.add(w.mul(high(a), low(b)), high(w.mul(low(a), low(b))));
        let second = w.add(w.mul(low(a), high(b)), low(first));
        w.add(w.add(w.mul(high(a), high(b)), high(first)), high(second))
    }

    /// An operation that LLVM has only for whole registers.
    fn by_register(&self, op: Op, operands: &[Val], ty: Type) -> Val {
        let (w, lanes) = (self.writer, (self.plan.simd.lanes() * 32 / ty.bits(0)) as usize);
        let each = |part: &dyn Fn(Val) -> Val| {
            self.native(op, &operands.iter().map(|&operand| part(operand)).collect::<Vec<_>>())
        };
        match w.length(w.ty(operands[0])) {
            None => w.lane(each(&|scalar| w.splat(scalar, lanes)), 0),
            Some(length) if length <= lanes => {
                let filled = each(&|vector| w.shuffle(vector, None, (0..lanes).map(|lane| Some(lane % length))));
                w.shuffle(filled, None, (0..length).map(Some))
            }
            Some(length) => {
                let half = |start: usize| {
                    let part = |&vector: &Val| w.shuffle(vector, None, (start..start + length / 2).map(Some));
                    self.by_register(op, &operands.iter().map(part).collect::<Vec<_>>(), ty)
                };
                w.shuffle(half(0), Some(half(length / 2)), (0..length).map(Some))
            }
        }
    }

    fn native(&self, op: Op, operands: &[Val]) -> Val {
        /// The rounding argument that means the present mode.
        const ROUNDING: u64 = 4;
        /// The mantissa is in [1, 2), and that of a negative number is a NaN.
        const MANTISSA_CONTROL: u64 = 12;
        let (w, value) = (self.writer, operands[0]);
        let (lanes, kind) = if w.bits(w.ty(value)) == 32 { (16, "ps") } else { (8, "pd") };
        let unmasked = [w.constant_like(value, 0), w.constant(w.int(lanes), u64::MAX)];
        let masked = |name: &str, control: &[u64]| {
            let number = |&number: &u64| w.constant(w.int(32), number);
            let arguments =
                [operands, &control.iter().map(number).collect::<Vec<_>>(), &unmasked, &[number(&ROUNDING)]];
            w.intrinsic(&format!("x86.avx512.mask.{name}.{kind}.512"), &[], &arguments.concat())
        };
        let estimate = if op == Op::EstimateRecip { "rcp" } else { "rsqrt" };
        match (op, self.plan.simd) {
            (Op::Scale, _) => masked("scalef", &[]),
            (Op::Exponent, _) => masked("getexp", &[]),
            (Op::Mantissa, _) => masked("getmant", &[MANTISSA_CONTROL]),
            (_, Simd::Sse4) => w.intrinsic(&format!("x86.sse.{estimate}.ps"), &[], operands),
            (_, Simd::Avx2) => w.intrinsic(&format!("x86.avx.{estimate}.ps.256"), &[], operands),
            (_, Simd::Avx512) => {
                w.intrinsic(&format!("x86.avx512.{estimate}14.ps.512"), &[], &[operands, &unmasked].concat())
            }
        }
    }

    /// The end counts, because a pointer just past an array is still in that array's space.
    fn is_within(&self, pointer: Val, bounds: [Val; 2]) -> Val {
        let w = self.writer;
        let [start, end] = bounds.map(|bound| w.length(w.ty(pointer)).map_or(bound, |lanes| w.splat(bound, lanes)));
        w.and(
            w.compare(LLVMIntPredicate::LLVMIntUGE, pointer, start),
            w.compare(LLVMIntPredicate::LLVMIntULE, pointer, end),
        )
    }
}
