//! 64-bit atomic operations on local memory, which has none. They take a lock that the whole group shares.

use cruller_ir::{Builder, Flags, Function, InstData, Node, Op, Space, Type, Value};
use smallvec::SmallVec;

use super::term::Term;

/// The size of the lock in bytes.
pub const LOCK_SIZE: u32 = 4;

/// Whether an instruction is an atomic operation on 64 bits.
pub fn is_long(function: &Function, data: &InstData) -> bool {
    data.op.is_atomic() && function.bits(data.results[0]) == 64
}

/// A pointer to a lock at this offset in local memory, and the nodes that open it when the kernel starts.
pub fn add_lock(function: &mut Function, offset: u64) -> (Value, Vec<Node>) {
    let mut builder = Builder::new(function);
    builder.position = builder.body.nodes[0].position(&builder);
    let (null, offset) = (builder.constant(Type::Ptr(Space::Local), 0), builder.constant(Type::I32, offset));
    let sum = builder.append(Op::PtrAdd, &[null, offset], &[Type::Ptr(Space::Local)]);
    builder[sum].flags = Flags::SMALL;
    let (lock, open) = (builder[sum].results[0], builder.constant(Type::I32, 0));
    builder.store(lock, &[open], LOCK_SIZE);
    let barrier = builder.append(Op::Barrier, &[], &[]);
    builder[barrier].flags = Flags::LOCAL;
    (lock, builder.nodes)
}

/// Does an atomic operation as a load and a store, which `access` makes. Gives the old value.
pub fn in_two_steps<'a>(
    data: &InstData,
    operands: &[Term<'a>],
    access: impl Fn(&InstData) -> Option<Term<'a>>,
) -> Term<'a> {
    let step = |op: Op, operands, results| InstData { op, flags: Flags::VOLATILE, operands, results, ..*data };
    let old =
        access(&step(Op::Load, SmallVec::from([data.operands[0]]), data.results.clone())).expect("a load has a result");
    let new = match data.op.atomic_combiner() {
        Some(op) => old.binary(op, operands[1]),
        None if data.op == Op::AtomicSwap => operands[1],
        None => old.equals(operands[1]).choose(operands[2], old),
    };
    access(&step(Op::Store, SmallVec::from([data.operands[0], new.value]), SmallVec::new()));
    old
}

/// Runs `section` under the lock. It stands inside the loop, so a lane never waits for another of its own thread.
pub fn locked<'a>(lock: Term<'a>, section: impl FnOnce() -> Term<'a>) -> Term<'a> {
    let code = lock.code;
    let [open, shut] = [0, 1].map(|state| code.constant(Type::I32, state));
    let nothing = code.constant(Type::I64, 0);
    let [result] = code.repeat([nothing], |_| {
        let was = code.append(Op::AtomicCompareSwap, &[lock, open, shut], &[Type::I32], Flags::VOLATILE, LOCK_SIZE)[0];
        let holding = || {
            let result = section();
            code.append(Op::Store, &[lock, open], &[], Flags::VOLATILE, LOCK_SIZE);
            SmallVec::from([result])
        };
        ([code.branch(was.equals(open), holding, || SmallVec::from([nothing]))[0]], was.differs(open))
    });
    result
}
