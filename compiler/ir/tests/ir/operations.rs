//! The oracle itself: operations at their edges, and the faults that the interpreter catches.

use cruller_ir::interpret::{self, Fault, Launch, Memory};
use cruller_ir::{Function, Op, eval};

use crate::launch::Setup;

#[test]
fn integer_operations_agree_with_rust_on_all_bytes() {
    for (a, b) in (0..=u8::MAX).flat_map(|a| (0..=u8::MAX).map(move |b| (a, b))) {
        let (sa, sb) = (a as i8, b as i8);
        for (op, operands, expected) in [
            (Op::SmulHi, &[a, b][..], Some(((i16::from(sa) * i16::from(sb)) >> 8) as u8)),
            (Op::UmulHi, &[a, b], Some(((u16::from(a) * u16::from(b)) >> 8) as u8)),
            (Op::Sdiv, &[a, b], sa.checked_div(sb).map(i8::cast_unsigned)),
            (Op::Srem, &[a, b], sa.checked_rem(sb).map(i8::cast_unsigned)),
            (Op::SaddSat, &[a, b], Some(sa.saturating_add(sb) as u8)),
            (Op::SsubSat, &[a, b], Some(sa.saturating_sub(sb) as u8)),
            (Op::UaddSat, &[a, b], Some(a.saturating_add(b))),
            (Op::Shl, &[a, b], Some(a.wrapping_shl(b.into()))),
            (Op::Ashr, &[a, b], Some(sa.wrapping_shr(b.into()) as u8)),
            (Op::FunnelShl, &[a, a, b], Some(a.rotate_left(b.into()))),
            (Op::FunnelShr, &[a, a, b], Some(a.rotate_right(b.into()))),
            (Op::Abs, &[a], Some(sa.unsigned_abs())),
            (Op::Clz, &[a], Some(a.leading_zeros() as u8)),
            (Op::Ctz, &[a], Some(a.trailing_zeros() as u8)),
            (Op::BitReverse, &[a], Some(a.reverse_bits())),
        ] {
            let result = eval::pure(op, &operands.iter().map(|&byte| byte.into()).collect::<Vec<_>>(), 8, 8);
            assert!(expected.is_none_or(|expected| result == Some(expected.into())), "{op} {operands:?}: {result:?}");
        }
    }
}

#[test]
fn conversions_round_once() {
    let above_a_tie = (1 << 53) + (1 << 29) + 1;
    assert_eq!(eval::pure(Op::UnsignedToFloat, &[above_a_tie], 64, 32), Some(0x5a00_0001));
    let above_a_tie = 1.0 + 2_f64.powi(-11) + 2_f64.powi(-40);
    assert_eq!(eval::pure(Op::Fconvert, &[above_a_tie.to_bits()], 64, 16), Some(0x3c01));
}

#[test]
fn sub_group_operations_see_only_the_active_lanes() {
    let text = "
        kernel lanes 64
        %odd:bool = trunc lane:i32
        if %odd
          %votes:i32 = ballot true:bool
          %third:i32 = broadcast global_id.x:i32, 3:i32
          store align 4 arg0+0:global, %votes, %third
        end";
    let [buffer, _] = Setup::PLAIN.run(&text.parse().unwrap());
    assert_eq!(buffer[..8], [0b10_1010, 0, 0, 0, 9, 0, 0, 0]);
}

#[test]
fn stray_accesses_are_faults() {
    let run = |body: &str| {
        let mut memory = Memory::default();
        let buffer = memory.allocate(vec![0; 8]);
        let function: Function = format!("kernel stray 64\n{body}").parse().unwrap();
        let fault = interpret::run(&function, &Launch::new(buffer.to_le_bytes().into(), [1; 3], [1; 3]), &mut memory);
        fault.unwrap_err()
    };
    let at = |offset: i32| format!("%0:global = ptr_add arg0+0:global, {offset}:i32\nstore align 4 %0, 1:i32, 2:i32");
    std::assert_matches!(run(&at(4)), Fault::OutOfBounds { .. });
    std::assert_matches!(run(&at(-4)), Fault::OutOfBounds { .. });
    std::assert_matches!(run(&at(2)), Fault::Misaligned { .. });
    assert_eq!(run("store align 4 arg1+8:global, 1:i32"), Fault::MissingArgument(1));
}
