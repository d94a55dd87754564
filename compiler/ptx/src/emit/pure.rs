//! The pure operations that depend on the target.

use cruller_export::{LLVMIntPredicate, Val};
use cruller_ir::shapes::Range;
use cruller_ir::{Flags, InstData, Op, Space, Type, Value};

use super::Emitter;
use crate::passes::distance;

impl Emitter<'_> {
    pub(super) fn pure(&self, data: &InstData) -> Val {
        let (writer, ty, operands) = (self.writer, self.function.ty(data.results[0]), self.all(&data.operands));
        let call = |name: &str| self.nvvm(name, &operands);
        let is_approximate = data.flags.contains(Flags::APPROXIMATE) && ty == Type::F32;
        match data.op {
            // Unlike `div.approx`, this is within 2 ulp over the whole range.
            Op::Fdiv if is_approximate => call("div.full"),
            Op::Sqrt if is_approximate => call("sqrt.approx.f"),
            Op::EstimateRecip => {
                self.nvvm("div.full", &[writer.constant(self.ty(ty), 1_f32.to_bits().into()), operands[0]])
            }
            Op::EstimateRsqrt => call("rsqrt.approx.f"),
            Op::EstimateExp2 => writer.intrinsic("nvvm.ex2.approx", &[self.ty(ty)], &operands),
            Op::EstimateLog2 => call("lg2.approx.f"),
            Op::EstimateSin => call("sin.approx.f"),
            Op::EstimateCos => call("cos.approx.f"),
            // LLVM's own casts would fold a constant that is out of range to any value.
            Op::FloatToSigned | Op::FloatToUnsigned if ty.bits(0) >= 32 => {
                let from = if self.function.ty(data.operands[0]) == Type::F64 { "d" } else { "f" };
                let sign = if data.op == Op::FloatToUnsigned { "u" } else { "" };
                call(&format!("{from}2{sign}{}.rz", if ty == Type::I64 { "ll" } else { "i" }))
            }
            Op::IsLocal => self.nvvm("isspacep.shared", &[self.generic(data)]),
            Op::IsPrivate => self.nvvm("isspacep.local", &[self.generic(data)]),
            Op::SpaceCast => self.space_cast(data, ty),
            Op::Bitcast => writer.reinterpret(operands[0], self.ty(ty)),
            Op::PtrAdd => writer.offset(operands[0], self.wide_offset(data.operands[1])),
            Op::Sub
                if ty == Type::I32
                    && let Some((op, ends)) = distance(self.function, data.operands[0], data.operands[1]) =>
            {
                let [a, b] = ends.map(|end| self.get(end));
                self.nvvm(if op == Op::Umax { "sad.ui" } else { "sad.i" }, &[a, b, writer.constant_like(a, 0)])
            }
            // Narrower integers are converted by the slow unit for special functions.
            Op::SignedToFloat | Op::UnsignedToFloat if self.function.bits(data.operands[0]) < 32 => {
                let word = writer.resize(operands[0], 32, data.op == Op::SignedToFloat);
                writer.operation(Op::SignedToFloat, &[word], ty).expect("every target converts")
            }
            op => writer.operation(op, &operands, ty).unwrap_or_else(|| panic!("NVIDIA's GPUs have no {op}")),
        }
    }

    /// An index that cannot overflow is scaled after it is widened, which takes one instruction with the addition.
    fn wide_offset(&self, offset: Value) -> Val {
        let widen = |value: Value| self.writer.resize(self.get(value), 64, true);
        let scaled = || {
            let [index, shift] = self.function.operands_of(offset, Op::Shl)?;
            let shift = self.function.as_constant(shift).filter(|&shift| shift < 8)?;
            let (range, limits) = (self.shapes[index].range, Range::full(self.function.bits(offset)));
            let fits = limits.min >> shift <= range.min && range.max <= limits.max >> shift;
            let operands = [self.get(index), self.writer.constant(self.ty(Type::I32), 1 << shift)];
            (fits && self.function.ty(index) == Type::I32).then(|| {
                self.writer.assembly(b"mul.wide.s32 $0, $1, $2;", b"=l,r,n", &operands, &[self.ty(Type::I64)])[0]
            })
        };
        scaled().unwrap_or_else(|| widen(offset))
    }

    fn generic(&self, data: &InstData) -> Val {
        self.space_cast(data, Type::Ptr(Space::Generic))
    }

    /// Shared and private memory lie in windows of the generic space, so their null pointers need care.
    fn space_cast(&self, data: &InstData, to: Type) -> Val {
        let (writer, from, pointer) = (self.writer, self.function.ty(data.operands[0]), self.get(data.operands[0]));
        let cast = writer.change_space(pointer, self.ty(to));
        if ![from, to].iter().any(|ty| matches!(ty.space(), Some(Space::Local | Space::Private))) {
            return cast;
        }
        let is_null = writer.compare(LLVMIntPredicate::LLVMIntEQ, pointer, writer.constant_like(pointer, 0));
        writer.select(is_null, writer.constant_like(cast, 0), cast)
    }
}
