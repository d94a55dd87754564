//! Calls of the library's primitives and of LLVM's intrinsics.

use cruller_ir as ir;
use cruller_ir::{Builder, Dim, Flags, Leaf, Op, Space, System, Type};
use smallvec::SmallVec;

use super::bits::to_integer;
use super::parts::{Part, parts};
use super::{Importer, Outcome, Parts, Refusal, integer};
use crate::llvm::Value;
use crate::spir;

/// Intrinsics that only tell LLVM something.
const HINTS: &[&str] = &["assume", "dbg", "donothing", "experimental", "lifetime", "prefetch", "sideeffect", "trap"];

impl Importer<'_> {
    pub(super) fn call(&mut self, call: Value) -> Outcome {
        if let Some(assembly) = call.assembly() {
            return self.assembly(assembly.join(&0), call);
        }
        let callee = call.callee().ok_or(Refusal::Unsupported)?;
        match (callee.name(), spir::primitive(callee.name())) {
            (_, Some(name)) => self.primitive(name, call),
            (spir::MAKE_SAMPLER, _) => self.operand(call, 0),
            ("printf", _) => self.printf(call),
            (name, _) => self.intrinsic(name.strip_prefix("llvm.").ok_or(Refusal::Unsupported)?, call),
        }
    }

    fn assembly(&mut self, bytes: Vec<u8>, call: Value) -> Outcome {
        let results: Vec<_> = parts(call.ty(), self.layout)?.iter().map(|part| part.ty).collect();
        let text = ir::SlotData { space: Space::Constant, size: bytes.len() as u32, align: 1, bytes };
        let mut operands = vec![self.builder.add_slot(text)];
        for index in 0..call.argument_count() {
            operands.push(self.scalar(call, index)?);
        }
        Ok(self.emit(Op::Assembly, Flags::empty(), &operands, &results))
    }

    fn primitive(&mut self, name: &str, call: Value) -> Outcome {
        let results: Vec<_> = parts(call.ty(), self.layout)?.iter().map(|part| part.ty).collect();
        let mut operands = Parts::new();
        for argument in call.arguments() {
            operands.extend(self.value(argument)?);
        }
        if let Some(system) = system(name) {
            return Ok(SmallVec::from([self.builder.leaf(results[0], Leaf::System(system))]));
        }
        if name == "parameter_index" {
            let Some(Leaf::Argument { index, .. }) = self.builder.as_leaf(operands[0]) else {
                return Err(Refusal::Because("an enqueued block cannot capture a choice among images".into()));
            };
            return Ok(SmallVec::from([self.builder.constant(results[0], index.into())]));
        }
        // The others have the names of the IR's operations.
        let (name, flags) = match name.strip_prefix("approximate_") {
            Some(name) => (name, Flags::APPROXIMATE),
            None if let Some(name) = name.strip_prefix("raw_") => (name, Flags::RAW),
            None if matches!(name, "image" | "sampler_bits") => return Ok(operands),
            None => (name, Flags::empty()),
        };
        let op = name.parse().map_err(|_| Refusal::Unsupported)?;
        Ok(match op {
            Op::Barrier | Op::GroupFence | Op::DeviceFence => {
                self.emit(op, fence_flags(self.builder.as_constant(operands[0])), &[], &[])
            }
            Op::IsLocal | Op::IsPrivate if let Some(space) = self.origin(operands[0]) => SmallVec::from([self
                .builder
                .boolean(space == if op == Op::IsLocal { Space::Local } else { Space::Private })]),
            _ => self.emit(op, flags, &operands, &results),
        })
    }

    /// The space that a generic pointer was cast from, where that is plain to see.
    fn origin(&self, pointer: ir::Value) -> Option<Space> {
        let producer = self.builder.producer(pointer)?;
        match producer.op {
            Op::PtrAdd => self.origin(producer.operands[0]),
            Op::SpaceCast => self.builder.ty(producer.operands[0]).space(),
            _ => None,
        }
    }

    fn intrinsic(&mut self, name: &str, call: Value) -> Outcome {
        let (family, rest) = name.split_once('.').unwrap_or((name, ""));
        if let Some(op) = direct(family, rest) {
            return self.operate(op, call, op.signature().0.len());
        }
        match family {
            _ if HINTS.contains(&family) && !call.is_used() => Ok(Parts::new()),
            "expect" | "ssa" => self.operand(call, 0),
            "memcpy" | "memset" => self.transfer(call, false),
            "memmove" => self.transfer(call, true),
            "scmp" | "ucmp" => self.three_way(call, if family == "scmp" { Op::Slt } else { Op::Ult }),
            "is" if rest.starts_with("fpclass") => {
                let classes = call.operand(1).unsigned();
                self.each_element(call, 1, |builder, operands, _| {
                    Ok(SmallVec::from([is_class(builder, operands[0][0], classes)]))
                })
            }
            "is" if rest.starts_with("constant") => Ok(SmallVec::from([self.builder.boolean(false)])),
            _ if rest.starts_with("with.overflow") => {
                let pairs =
                    self.each_element(call, 2, |builder, operands, shape| overflow(builder, family, operands, shape))?;
                Ok((0..2).flat_map(|half| pairs.iter().skip(half).step_by(2)).copied().collect())
            }
            "vector" => {
                let family = rest.strip_prefix("reduce.").and_then(|rest| rest.split('.').next());
                let op = family.and_then(|family| family.parse().ok()).filter(|op: &Op| op.is_commutative());
                let (op, shape) = (op.ok_or(Refusal::Unsupported)?, parts(call.ty(), self.layout)?);
                let elements = self.operand(call, 0)?;
                let (first, others) = elements.split_at(shape.len());
                let combine = |sum: Parts, next| integer::apply(&mut self.builder, op, &[&sum, next], &shape);
                others.chunks(shape.len()).try_fold(first.into(), combine)
            }
            _ => Err(Refusal::Unsupported),
        }
    }

    fn three_way(&mut self, call: Value, less: Op) -> Outcome {
        let result = parts(call.ty().scalar(), self.layout)?[0];
        self.each_element(call, 2, |builder, operands, shape| {
            let below = integer::apply(builder, less, operands, shape)?[0];
            let above = integer::apply(builder, less, &[operands[1], operands[0]], shape)?[0];
            let [above, below] = [above, below].map(|truth| builder.resize(truth, result.ty, false));
            integer::apply(builder, Op::Sub, &[&[above], &[below]], &[result])
        })
    }
}

fn system(name: &str) -> Option<System> {
    let along = |system: fn(Dim) -> System, digit: &str| Some(system(*Dim::ALL.get(digit.parse::<usize>().ok()?)?));
    match (name, name.rsplit_once('_').unwrap_or_default()) {
        ("dimensions", _) => Some(System::Dimensions),
        ("sub_group_size", _) => Some(System::SubGroupSize),
        ("sub_group_id", _) => Some(System::SubGroupId),
        ("print_buffer", _) => Some(System::PrintBuffer),
        ("lane", _) => Some(System::Lane),
        (_, ("global_id", digit)) => along(System::GlobalId, digit),
        (_, ("local_id", digit)) => along(System::LocalId, digit),
        (_, ("group_id", digit)) => along(System::GroupId, digit),
        (_, ("global_size", digit)) => along(System::GlobalSize, digit),
        (_, ("local_size", digit)) => along(System::LocalSize, digit),
        (_, ("enqueued_local_size", digit)) => along(System::EnqueuedLocalSize, digit),
        (_, ("group_count", digit)) => along(System::GroupCount, digit),
        (_, ("global_offset", digit)) => along(System::GlobalOffset, digit),
        _ => None,
    }
}

/// From `CLK_LOCAL_MEM_FENCE`, `CLK_GLOBAL_MEM_FENCE` and `CLK_IMAGE_MEM_FENCE`, in that order of bits.
fn fence_flags(spaces: Option<u64>) -> Flags {
    let named = |(bit, _): &(u32, Flags)| spaces.is_none_or(|spaces| spaces >> bit & 1 != 0);
    (0..).zip([Flags::LOCAL, Flags::GLOBAL, Flags::IMAGE]).filter(named).map(|(_, flag)| flag).collect()
}

/// The operation that an intrinsic is.
fn direct(family: &str, rest: &str) -> Option<Op> {
    Some(match (family, rest.starts_with("sat.")) {
        ("sadd", true) => Op::SaddSat,
        ("uadd", true) => Op::UaddSat,
        ("ssub", true) => Op::SsubSat,
        ("usub", true) => Op::UsubSat,
        (_, true) => return None,
        ("abs" | "smin" | "smax" | "umin" | "umax" | "fma" | "sqrt" | "fabs" | "copysign" | "floor" | "ceil", _) => {
            family.parse().ok()?
        }
        ("fshl", _) => Op::FunnelShl,
        ("fshr", _) => Op::FunnelShr,
        ("ctlz", _) => Op::Clz,
        ("cttz", _) => Op::Ctz,
        ("ctpop", _) => Op::Popcount,
        ("bswap", _) => Op::ByteSwap,
        ("bitreverse", _) => Op::BitReverse,
        ("minnum" | "minimumnum", _) => Op::Fmin,
        ("maxnum" | "maximumnum", _) => Op::Fmax,
        ("trunc", _) => Op::Ftrunc,
        ("roundeven" | "rint" | "nearbyint", _) => Op::RoundEven,
        _ => return None,
    })
}

/// The wrapped result of `llvm.*.with.overflow`, and whether it differs from the true one.
fn overflow(builder: &mut Builder, family: &str, operands: &[&[ir::Value]], shape: &[Part]) -> Outcome {
    let (op, saturating) = match family {
        "sadd" => (Op::Add, Op::SaddSat),
        "uadd" => (Op::Add, Op::UaddSat),
        "ssub" => (Op::Sub, Op::SsubSat),
        "usub" => (Op::Sub, Op::UsubSat),
        "smul" => (Op::Mul, Op::SmulHi),
        _ => (Op::Mul, Op::UmulHi),
    };
    let witness = integer::apply(builder, saturating, operands, shape)?[0];
    let wrapped = integer::apply(builder, op, operands, shape)?[0];
    let expected = match saturating {
        Op::SmulHi => builder.with_constant(Op::Ashr, wrapped, (shape[0].bits - 1).into()),
        Op::UmulHi => builder.constant(shape[0].ty, 0),
        _ => wrapped,
    };
    Ok(SmallVec::from([wrapped, integer::apply(builder, Op::Ne, &[&[witness], &[expected]], shape)?[0]]))
}

/// `llvm.is.fpclass`. Its ten classes are the two kinds of NaN, then from minus to plus infinity, and each is a range
/// of the bits or of the magnitude's bits.
fn is_class(builder: &mut Builder, value: ir::Value, classes: u64) -> ir::Value {
    let fraction = match builder.ty(value) {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    };
    let sign = 1 << (builder.bits(value) - 1);
    let (normal, infinity) = (1 << fraction, sign - (1 << fraction));
    let quiet = infinity + normal / 2;
    let bits = to_integer(builder, value);
    let magnitude = builder.with_constant(Op::And, bits, sign - 1);
    let nans = [(magnitude, infinity + 1, quiet - 1), (magnitude, quiet, sign - 1)];
    let positive = [(0, 0), (1, normal - 1), (normal, infinity - 1), (infinity, infinity)];
    let negative = positive.into_iter().rev().map(|(low, high)| (low + sign, high + sign));
    let ranges = nans.into_iter().chain(negative.chain(positive).map(|(low, high)| (bits, low, high)));
    let none = builder.boolean(false);
    (0..).zip(ranges).filter(|(class, _)| classes >> class & 1 != 0).fold(none, |any, (_, (subject, low, high))| {
        let distance = builder.with_constant(Op::Sub, subject, low);
        let within = builder.with_constant(Op::Ule, distance, high - low);
        builder.pure(Op::Or, &[within, any])
    })
}
