//! Integer operations that Gen lacks at every width, and arithmetic on pointers.

use cruller_ir::{Flags, Op, Space, Type};

use super::memory::{TAG_BITS, tag};
use super::term::Term;

/// Lowers an operation in terms of others of its own width.
pub fn rule<'a>(op: Op, operands: &[Term<'a>], ty: Type, flags: Flags) -> Option<Term<'a>> {
    let is_long = ty == Type::I64;
    Some(match (op, operands) {
        (Op::Trunc, &[a]) if ty == Type::Bool => (a & 1).differs(0),
        (Op::FunnelShl | Op::FunnelShr, &[high, low, amount]) => funnel(op, high, low, amount),
        (Op::UmulHi, &[a, b]) if [a, b].iter().any(|factor| factor.as_constant().is_some_and(|n| n <= 1)) => a.like(0),
        (Op::UsubSat, &[a, b]) => a.binary(Op::Umax, b) - b,
        (Op::UaddSat, &[a, b]) if is_long => (a + b).below(a).choose(a.like(-1), a + b),
        (Op::SaddSat, &[a, b]) if is_long => saturate(a, a + b, !(a ^ b)),
        (Op::SsubSat, &[a, b]) => saturate(a, a - b, a ^ b),

        // The memory pass marks the addresses that selection takes apart.
        (Op::PtrAdd, &[pointer, offset]) if !flags.contains(Flags::SMALL) => {
            let address = pointer.bits();
            (address + offset.resize(address.ty(), true)).cast(ty)
        }
        (Op::Select, &[condition, a, b]) if ty.space().is_some() => condition.choose(a.bits(), b.bits()).cast(ty),
        (Op::SpaceCast, &[pointer]) => pointer.bits().cast(ty),
        (Op::IsLocal, &[pointer]) => points_into(pointer, Space::Local),
        (Op::IsPrivate, &[pointer]) => points_into(pointer, Space::Private),
        _ => return None,
    })
}

fn funnel<'a>(op: Op, high: Term<'a>, low: Term<'a>, amount: Term<'a>) -> Term<'a> {
    let (kept, other, back) = if op == Op::FunnelShl { (high, low, Op::Lshr) } else { (low, high, Op::Shl) };
    let (forth, width) = (if op == Op::FunnelShl { Op::Shl } else { Op::Lshr }, u64::from(high.width()));
    match amount.as_constant().map(|amount| (amount % width) as i64) {
        Some(0) => kept,
        Some(amount) => kept.binary(forth, amount) | other.binary(back, width as i64 - amount),
        None if high.value == low.value => kept.binary(forth, amount) | kept.binary(back, -amount),
        // Two steps, so that an amount of zero shifts everything out.
        None => kept.binary(forth, amount) | other.binary(back, 1).binary(back, !amount),
    }
}

/// The signed result of an operation on `first`. It may have overflowed where `at_risk` is negative.
fn saturate<'a>(first: Term<'a>, wrapped: Term<'a>, at_risk: Term<'a>) -> Term<'a> {
    let limit = first.sign() ^ (i64::MAX >> (64 - first.width()));
    (at_risk & (first ^ wrapped)).less(0).choose(limit, wrapped)
}

fn points_into(pointer: Term, space: Space) -> Term {
    let shift = pointer.width() - TAG_BITS;
    (pointer.bits() >> i64::from(shift)).equals((tag(space, pointer.width()) >> shift) as i64)
}
