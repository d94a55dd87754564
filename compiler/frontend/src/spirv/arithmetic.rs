//! Arithmetic, comparisons and conversions.

use std::rc::Rc;

use spirv::{Decoration, Op};

use super::{Id, Operands, Outcome, Reader, Type, Value};

/// The suffixes of OpenCL C for each `FPRoundingMode`.
pub fn rounding(mode: u32) -> Outcome<&'static str> {
    ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize).copied().ok_or_else(|| "there is no such rounding".into())
}

/// The instruction of LLVM that takes the same two operands.
fn binary(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor => "xor",
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => "icmp eq",
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => "icmp ne",
        Op::UGreaterThan => "icmp ugt",
        Op::SGreaterThan => "icmp sgt",
        Op::UGreaterThanEqual => "icmp uge",
        Op::SGreaterThanEqual => "icmp sge",
        Op::ULessThan => "icmp ult",
        Op::SLessThan => "icmp slt",
        Op::ULessThanEqual => "icmp ule",
        Op::SLessThanEqual => "icmp sle",
        Op::FOrdEqual => "fcmp oeq",
        Op::FUnordEqual => "fcmp ueq",
        Op::FOrdNotEqual | Op::LessOrGreater => "fcmp one",
        Op::FUnordNotEqual => "fcmp une",
        Op::FOrdLessThan => "fcmp olt",
        Op::FUnordLessThan => "fcmp ult",
        Op::FOrdGreaterThan => "fcmp ogt",
        Op::FUnordGreaterThan => "fcmp ugt",
        Op::FOrdLessThanEqual => "fcmp ole",
        Op::FUnordLessThanEqual => "fcmp ule",
        Op::FOrdGreaterThanEqual => "fcmp oge",
        Op::FUnordGreaterThanEqual => "fcmp uge",
        Op::Ordered => "fcmp ord",
        Op::Unordered => "fcmp uno",
        _ => return None,
    })
}

/// The builtin that takes the same operands, and whether they are signed.
fn builtin(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::BitFieldInsert => ("bitfield_insert", false),
        Op::BitFieldSExtract => ("bitfield_extract_signed", false),
        Op::BitFieldUExtract => ("bitfield_extract_unsigned", false),
        _ => return None,
    })
}

/// The classes of `llvm.is.fpclass` that a test accepts.
fn classes(op: Op) -> Option<u32> {
    Some(match op {
        Op::IsNan => 0x003,
        Op::IsInf => 0x204,
        Op::IsFinite => 0x1f8,
        Op::IsNormal => 0x108,
        _ => return None,
    })
}

/// An integer in each element of a type.
fn splat(ty: &Rc<Type>, number: i64) -> Value {
    Value::new(ty, if ty.count() > 1 { format!("splat ({} {number})", ty.scalar()) } else { number.to_string() })
}

impl Reader<'_> {
    pub(super) fn binary(&mut self, ty: &Rc<Type>, instruction: &str, a: &Value, b: &Value) -> Value {
        self.emit(ty, format!("{instruction} {a}, {}", b.text))
    }

    /// Extends or truncates integers.
    pub(super) fn resize(&mut self, value: &Value, ty: &Rc<Type>, signed: bool) -> Outcome<Value> {
        let instruction = match value.ty.bits()?.cmp(&ty.bits()?) {
            std::cmp::Ordering::Less if signed => "sext",
            std::cmp::Ordering::Less => "zext",
            std::cmp::Ordering::Equal => "bitcast",
            std::cmp::Ordering::Greater => "trunc",
        };
        Ok(self.emit(ty, format!("{instruction} {value} to {ty}")))
    }

    fn intrinsic(&mut self, ty: &Rc<Type>, name: &str, arguments: &[&Value]) -> Value {
        self.emit(ty, format!("call {ty} @llvm.{name}({})", super::list(arguments)))
    }

    pub(super) fn arithmetic(
        &mut self,
        op: Op,
        ty: &Rc<Type>,
        id: Id,
        mut operands: Operands,
    ) -> Outcome<Option<Value>> {
        if let Some((name, signed)) = builtin(op) {
            let arguments = self.all(operands)?;
            return self.builtin(ty, name, signed, &arguments).map(Some);
        }
        Ok(Some(match op {
            _ if let Some(instruction) = binary(op) => {
                let [a, b] = self.take(&mut operands)?;
                self.binary(ty, instruction, &a, &b)
            }
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::VectorTimesScalar | Op::Dot => {
                self.float(op, ty, operands)?
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => self.shift(op, ty, operands)?,
            Op::SMod => self.modulus(ty, operands)?,
            Op::FRem | Op::FMod => self.float_remainder(op, ty, operands)?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.extended_result(op, ty, operands)?
            }
            _ if (Op::SDot..=Op::SUDotAccSat).contains(&op) => self.integer_dot(op, ty, operands)?,
            _ if (Op::ConvertFToU..=Op::FConvert).contains(&op)
                || matches!(op, Op::SatConvertSToU | Op::SatConvertUToS) =>
            {
                self.convert(op, ty, id, operands)?
            }
            _ => return self.unary(op, ty, operands),
        }))
    }

    fn unary(&mut self, op: Op, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Option<Value>> {
        let mut operand = |this: &mut Self| this.value(operands.word()?);
        Ok(Some(match op {
            Op::SNegate => {
                let a = operand(self)?;
                self.binary(ty, "sub", &splat(ty, 0), &a)
            }
            Op::FNegate => {
                let a = operand(self)?;
                self.emit(ty, format!("fneg {a}"))
            }
            Op::Not | Op::LogicalNot => {
                let a = operand(self)?;
                self.binary(ty, "xor", &a, &splat(ty, -1))
            }
            Op::BitCount | Op::BitReverse => {
                let a = operand(self)?;
                let result = self.intrinsic(&a.ty, if op == Op::BitCount { "ctpop" } else { "bitreverse" }, &[&a]);
                self.resize(&result, ty, false)?
            }
            Op::Any | Op::All => {
                let a = operand(self)?;
                self.intrinsic(ty, if op == Op::Any { "vector.reduce.or" } else { "vector.reduce.and" }, &[&a])
            }
            Op::SignBitSet => {
                let a = operand(self)?;
                let integer = a.ty.shaped(Type::Int(a.ty.bits()?));
                let bits = self.emit(&integer, format!("bitcast {a} to {integer}"));
                self.binary(ty, "icmp slt", &bits, &splat(&integer, 0))
            }
            _ if let Some(classes) = classes(op) => {
                let a = operand(self)?;
                self.intrinsic(ty, "is.fpclass", &[&a, &splat(&Type::Int(32).into(), classes.into())])
            }
            _ => return Ok(None),
        }))
    }

    fn float(&mut self, op: Op, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let [a, mut b] = self.take(&mut operands)?;
        let flags = if self.may_contract() { "contract" } else { "" };
        if op == Op::VectorTimesScalar {
            b = self.construct(ty, &vec![b; ty.count() as usize])?;
        }
        let product = format!("fmul {flags}");
        Ok(match op {
            Op::FAdd => self.binary(ty, &format!("fadd {flags}"), &a, &b),
            Op::FSub => self.binary(ty, &format!("fsub {flags}"), &a, &b),
            Op::FDiv if self.options.exact_division => self.binary(ty, "fdiv", &a, &b),
            Op::FDiv => self.emit(ty, format!("fdiv {a}, {}, !fpmath !{{float 2.5}}", b.text)),
            Op::Dot if a.ty.count() <= 4 => self.builtin(ty, "dot", true, &[a, b])?,
            Op::Dot => {
                let products = self.binary(&a.ty, &product, &a, &b);
                let first = self.extract(&products, 0)?;
                (1..a.ty.count()).try_fold(first, |sum, index| {
                    self.extract(&products, index).map(|term| self.binary(ty, "fadd", &sum, &term))
                })?
            }
            _ => self.binary(ty, &product, &a, &b),
        })
    }

    /// A remainder with the sign of the divisor. It needs no wrapper, so a specialisation constant can be one.
    fn modulus(&mut self, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let [a, b] = self.take(&mut operands)?;
        let (truth, zero) = (ty.shaped(Type::Int(1)), splat(ty, 0));
        let remainder = self.binary(ty, "srem", &a, &b);
        let signs = self.binary(ty, "xor", &remainder, &b);
        let differs = self.binary(&truth, "icmp slt", &signs, &zero);
        let remains = self.binary(&truth, "icmp ne", &remainder, &zero);
        let moves = self.binary(&truth, "and", &differs, &remains);
        let moved = self.binary(ty, "add", &remainder, &b);
        Ok(self.emit(ty, format!("select {moves}, {moved}, {remainder}")))
    }

    /// `FRem` has the sign of the dividend, and `FMod` that of the divisor.
    fn float_remainder(&mut self, op: Op, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let [a, b] = self.take(&mut operands)?;
        // A specialisation constant cannot call the library, and LLVM's own instruction is only good for folding.
        let remainder = match self.body.is_open() {
            true => self.builtin(ty, "fmod", true, &[a, b.clone()])?,
            false => self.binary(ty, "frem", &a, &b),
        };
        if op == Op::FRem {
            return Ok(remainder);
        }
        let signed = self.intrinsic(ty, "copysign", &[&remainder, &b]);
        let moves = self.binary(&ty.shaped(Type::Int(1)), "fcmp one", &signed, &remainder);
        let moved = self.binary(ty, "fadd", &remainder, &b);
        Ok(self.emit(ty, format!("select {moves}, {moved}, {signed}")))
    }

    /// Too long a shift gives an undefined value in SPIR-V, where LLVM's poison would be worse.
    fn shift(&mut self, op: Op, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let [value, amount] = self.take(&mut operands)?;
        let amount = self.resize(&amount, ty, false)?;
        let amount = self.binary(ty, "and", &amount, &splat(ty, i64::from(ty.bits()?) - 1));
        let instruction = match op {
            Op::ShiftLeftLogical => "shl",
            Op::ShiftRightLogical => "lshr",
            _ => "ashr",
        };
        Ok(self.binary(ty, instruction, &value, &amount))
    }

    /// An operation that gives the low and the high half of its result.
    fn extended_result(&mut self, op: Op, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let [a, b] = self.take(&mut operands)?;
        let (half, truth) = (a.ty.clone(), a.ty.shaped(Type::Int(1)));
        let halves = if matches!(op, Op::IAddCarry | Op::ISubBorrow) {
            let low = self.binary(&half, if op == Op::IAddCarry { "add" } else { "sub" }, &a, &b);
            let wrapped = self.binary(&truth, "icmp ult", if op == Op::IAddCarry { &low } else { &a }, &b);
            [low, self.resize(&wrapped, &half, false)?]
        } else {
            [self.binary(&half, "mul", &a, &b), self.builtin(&half, "mul_hi", op == Op::SMulExtended, &[a, b])?]
        };
        self.construct(ty, &halves)
    }

    fn integer_dot(&mut self, op: Op, ty: &Rc<Type>, mut operands: Operands) -> Outcome<Value> {
        let signs = match op {
            Op::SDot | Op::SDotAccSat => [true, true],
            Op::UDot | Op::UDotAccSat => [false, false],
            _ => [true, false],
        };
        let mut factors = self.take::<2>(&mut operands)?;
        for (factor, signed) in factors.iter_mut().zip(signs) {
            if factor.ty.count() == 1 {
                let bytes = Type::Vector(Type::Int(8).into(), 4).into();
                *factor = self.emit(&bytes, format!("bitcast {factor} to {bytes}"));
            }
            *factor = self.resize(factor, &factor.ty.shaped(Type::Int(ty.bits()?)), signed)?;
        }
        let products = self.binary(&factors[0].ty, "mul", &factors[0], &factors[1]);
        let sum = self.intrinsic(ty, "vector.reduce.add", &[&products]);
        if op < Op::SDotAccSat {
            return Ok(sum);
        }
        let [accumulator] = self.take(&mut operands)?;
        Ok(self.intrinsic(ty, if signs[0] { "sadd.sat" } else { "uadd.sat" }, &[&sum, &accumulator]))
    }

    fn convert(&mut self, op: Op, ty: &Rc<Type>, id: Id, mut operands: Operands) -> Outcome<Value> {
        let [value] = self.take(&mut operands)?;
        let from_signed = matches!(op, Op::ConvertSToF | Op::SConvert | Op::SatConvertSToU);
        let to_signed = matches!(op, Op::ConvertFToS | Op::SConvert | Op::SatConvertUToS);
        let saturates = op > Op::FConvert || self.decoration(id, Decoration::SaturatedConversion).is_some();
        let mode = self.decoration(id, Decoration::FPRoundingMode).map(rounding).transpose()?;
        if saturates || mode.is_some() {
            let (name, saturation) = (self.spell(ty, to_signed)?, if saturates { "_sat" } else { "" });
            return self.builtin(
                ty,
                &format!("convert_{name}{saturation}{}", mode.unwrap_or("")),
                from_signed,
                &[value],
            );
        }
        let instruction = match op {
            Op::ConvertFToU => "fptoui",
            Op::ConvertFToS => "fptosi",
            Op::ConvertSToF => "sitofp",
            Op::ConvertUToF => "uitofp",
            Op::FConvert if value.ty.bits()? < ty.bits()? => "fpext",
            Op::FConvert => "fptrunc",
            _ => return self.resize(&value, ty, from_signed),
        };
        Ok(self.emit(ty, format!("{instruction} {value} to {ty}")))
    }
}
