//! Interprets functions before and after lowering.

use cruller_ir::interpret::{self, Launch, Memory};
use cruller_ir::{Builder, Dim, Effect, Flags, Function, Leaf, Op, Space, System, Type, eval, truncate, verify};
use cruller_program::{Chip, Facts};
use strum::IntoEnumIterator;

const TYPES: [Type; 7] = [Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];

/// The work-items of a run. Each has four slots of 8 bytes: three operands, and the result.
const CASES: usize = 400;

/// Bits that are often at or near an edge.
fn sample(ty: Type, random: &mut fastrand::Rng) -> u64 {
    let width = ty.bits(64);
    let near = |random: &mut fastrand::Rng, bits: u64| bits.wrapping_add_signed(random.i64(-1..=1));
    let bits = match (random.u8(..4), ty.is_float()) {
        (0, _) => random.u64(..),
        (1, _) => random.u64(..) >> random.u32(64 - width..64),
        (2, false) => {
            let power = 1 << random.u32(..width);
            near(random, power)
        }
        (2, true) => eval::narrow(f64::from(random.i32(-99..99)) * 0.5f64.powi(random.i32(-60..4)), width),
        (_, false) => near(random, 0) << random.u32(..width),
        (_, true) => {
            let special = [0.0, -0.0, 1.0, f64::INFINITY, f64::NAN, f64::MIN_POSITIVE, f64::MAX][random.usize(..7)];
            near(random, eval::narrow(special, width))
        }
    };
    truncate(bits, width)
}

/// A kernel that applies one operation, if that is well typed. `constant` stands for the last operand.
fn kernel(op: Op, from: Type, to: Type, constant: Option<u64>) -> Option<Function> {
    let mut function = Function::new("test", 64);
    let mut builder = Builder::new(&mut function);
    let buffer = builder.leaf(Type::Ptr(Space::Global), Leaf::Argument { index: 0, offset: 0 });
    let id = builder.leaf(Type::I32, Leaf::System(System::GlobalId(Dim::X)));
    let offset = builder.with_constant(Op::Mul, id, 32);
    let own = builder.pure(Op::PtrAdd, &[buffer, offset]);
    let mut operands = Vec::new();
    for index in 0..op.signature().0.len() {
        let address = builder.displace(own, 8 * index as i64);
        let load = builder.load(address, from, 1, 8);
        operands.push(builder[load].results[0]);
    }
    if let Some(bits) = constant {
        *operands.last_mut()? = builder.constant(from, bits);
    }
    let inst = builder.append(op, &operands, &[to]);
    let result = builder[inst].results[0];
    let result = if to == Type::Bool { builder.resize(result, Type::I8, false) } else { result };
    let address = builder.displace(own, 24);
    builder.store(address, &[result], 8);
    function.body.nodes = builder.nodes;
    verify(&function).is_ok().then_some(function)
}

/// The words of a buffer after a run over `items` work-items.
fn run(function: &Function, words: &[u64], items: usize) -> Vec<u64> {
    let mut memory = Memory::default();
    let address = memory.allocate(words.iter().flat_map(|word| word.to_le_bytes()).collect());
    let size = [items as u64, 1, 1];
    interpret::run(function, &Launch::new(address.to_le_bytes().into(), size, size), &mut memory).unwrap();
    memory.bytes(address).as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes)).collect()
}

/// Whether the IR says what an operation gives.
fn is_specified(op: Op, [a, b]: [u64; 2], from: Type, to: Type) -> bool {
    let (width, range) = (from.bits(64), 2f64.powi(to.bits(64) as i32));
    let overflows = a == 1 << (width - 1) && b == truncate(u64::MAX, width);
    match op {
        Op::Udiv | Op::Urem => b != 0,
        Op::Sdiv | Op::Srem => b != 0 && !overflows,
        Op::FloatToSigned => eval::widen(a, width).abs() < range / 2.0,
        Op::FloatToUnsigned => (0.0..range).contains(&eval::widen(a, width)),
        Op::Fmin | Op::Fmax => eval::widen(a, width) != eval::widen(b, width),
        _ => true,
    }
}

fn check(chip: Chip, op: Op, [from, to]: [Type; 2], constant: Option<u64>, random: &mut fastrand::Rng) -> bool {
    let Some(before) = kernel(op, from, to, constant) else { return false };
    let mut after = before.clone();
    super::arithmetic(&mut after, chip);
    verify(&after).unwrap_or_else(|error| panic!("{op} from {from:?} to {to:?}: {error}"));
    let words: Vec<u64> = (0..4 * CASES).map(|index| if index % 4 == 3 { 0 } else { sample(from, random) }).collect();
    for (expected, found) in run(&before, &words, CASES).chunks(4).zip(run(&after, &words, CASES).chunks(4)) {
        let is_nan = |bits: u64| to.is_float() && eval::widen(bits, to.bits(64)).is_nan();
        let matters = is_specified(op, [expected[0], constant.unwrap_or(expected[1])], from, to);
        assert!(
            expected == found || is_nan(expected[3]) && is_nan(found[3]) || !matters,
            "{op} from {from:?} to {to:?}, constant {constant:x?}: {found:x?}, not {expected:x?}"
        );
    }
    true
}

#[test]
fn each_operation_keeps_its_meaning() {
    let (mut random, mut checked) = (fastrand::Rng::with_seed(1), 0);
    let is_portable = |op: &Op| eval::pure(*op, &[1, 1, 1], 32, 32).is_some() && op.effect() == Effect::Pure;
    for op in Op::iter().filter(is_portable) {
        for types in TYPES.into_iter().flat_map(|from| TYPES.into_iter().chain([Type::Bool]).map(move |to| [from, to]))
        {
            checked += usize::from(check(Chip::Skl, op, types, None, &mut random));
        }
    }
    assert!(checked > 250, "only {checked} were well typed");
    assert!(check(Chip::Ivb, Op::Fconvert, [Type::F64, Type::F32], None, &mut random));
    for op in [Op::Fadd, Op::Fsub, Op::Fmul, Op::Fma, Op::Feq, Op::Flt, Op::Fle] {
        assert!([Type::F16, Type::Bool].into_iter().any(|to| check(Chip::Hsw, op, [Type::F16, to], None, &mut random)));
    }
}

#[test]
fn constant_divisors_factors_and_amounts_keep_their_meaning() {
    use Op::*;
    let mut random = fastrand::Rng::with_seed(2);
    for op in [Sdiv, Udiv, Srem, Urem, Mul, UmulHi, Shl, Lshr, Ashr, FunnelShl, FunnelShr, Add] {
        for ty in [Type::I16, Type::I32, Type::I64] {
            let samples: Vec<u64> = (0..8).map(|_| sample(ty, &mut random)).collect();
            for constant in [0, 1, 2, 3, 7, 10, 32, 33, u64::MAX, -7i64 as u64].into_iter().chain(samples) {
                assert!(check(Chip::Skl, op, [ty, ty], Some(truncate(constant, ty.bits(64))), &mut random));
            }
        }
    }
}

#[test]
fn an_approximate_quotient_stays_close_with_a_huge_divisor() {
    let mut function = kernel(Op::Fdiv, Type::F32, Type::F32, None).unwrap();
    let division = function.body.insts().into_iter().find(|&inst| function[inst].op == Op::Fdiv).unwrap();
    function[division].flags = Flags::APPROXIMATE;
    super::arithmetic(&mut function, Chip::Skl);
    let [a, b] = [1.5e38f32, 3e38].map(|number| u64::from(number.to_bits()));
    assert!(run(&function, &[a, b, 0, 0], 1)[3].abs_diff(0.5f32.to_bits().into()) <= 2);
}

#[test]
fn an_unrolled_loop_runs_the_same_iterations() {
    for (test, tested) in ["slt", "sle", "ult", "ule", "ne"].into_iter().flat_map(|test| [(test, "%9"), (test, "%6")]) {
        let text = format!(
            "kernel sum 64
             %0:i32 = shl global_id.x:i32, 4:i32
             %1:global = ptr_add arg0+0:global, %0
             %2:i32, %3:i32, %4:i32 = load align 4 %1
             %5:i32 = loop %6:i32, %7:i32 = %2, 0:i32
               %8:i32 = mul %7, 31:i32
               %9:i32 = add %6, %4
               %10:i32 = add %8, %6
               %11:bool = {test} {tested}, %3
             repeat %11 with %9, %10 exit %10
             store align 4 %1, %5"
        );
        let before: Function = text.parse().unwrap();
        let mut after = before.clone();
        super::unroll::unroll(&mut after, &Facts::default());
        verify(&after).unwrap();
        assert!(after.body.insts().len() > 3 * before.body.insts().len());
        // Starts near each place where a counter or a lowered bound could wrap.
        let starts = [0, 5, 0x7fff_ff00, 0x8000_0000, 0xffff_ff00u32];
        let cases =
            starts.into_iter().flat_map(|start| (1..12).flat_map(move |trips| [1, 3].map(|step| (start, trips, step))));
        let words: Vec<u64> = cases
            .flat_map(|(start, trips, step)| [u64::from(start + trips * step) << 32 | u64::from(start), step.into()])
            .collect();
        assert_eq!(run(&before, &words, words.len() / 2), run(&after, &words, words.len() / 2), "{test} of {tested}");
    }
}

#[test]
fn unrolling_keeps_together_the_lanes_that_vote() {
    let text = "kernel votes 64
        %0:i32 = shl global_id.x:i32, 3:i32
        %1:global = ptr_add arg0+0:global, %0
        %2:i32 = loop %3:i32, %4:i32 = 0:i32, 0:i32
          %5:i32 = ballot true:bool
          %6:i32 = add %4, %5
          %7:i32 = add %3, 1:i32
          %8:bool = ule %7, global_id.x:i32
        repeat %8 with %7, %6 exit %6
        store align 4 %1, %2";
    let mut function: Function = text.parse().unwrap();
    super::unroll::unroll(&mut function, &Facts::default());
    assert_eq!(run(&function, &[0; 16], 16)[..2], [0xffff, 0xffff + 0xfffe]);
}

#[test]
fn an_atomic_store_of_64_bits_takes_the_lock_too() {
    for (flags, locks) in [("", 1), ("volatile", 2)] {
        let text = format!(
            "kernel k 64
             slot0 local 8 align 8
             %old:i64 = atomic_add align 8 slot0:local, 1:i64
             store {flags} align 8 slot0:local, %old"
        );
        let mut function: Function = text.parse().unwrap();
        super::memory::lower(&mut function, Chip::Skl, &Facts::default(), &[]);
        verify(&function).unwrap();
        let insts = function.body.insts();
        assert_eq!(insts.into_iter().filter(|&inst| function[inst].op == Op::AtomicCompareSwap).count(), locks);
    }
}
