//! Barriers, and the operations of work-groups and sub-groups.

use std::rc::Rc;

use spirv::{GroupOperation, Op, Scope};

use super::{Id, Operands, Outcome, Reader, Type, Value};

/// The operation that a reduction or scan applies, and whether its integers are signed.
fn combiner(op: Op) -> Option<(&'static str, bool)> {
    Some(match op {
        Op::GroupIAdd | Op::GroupFAdd | Op::GroupNonUniformIAdd | Op::GroupNonUniformFAdd => ("add", true),
        Op::GroupSMin | Op::GroupFMin | Op::GroupNonUniformSMin | Op::GroupNonUniformFMin => ("min", true),
        Op::GroupSMax | Op::GroupFMax | Op::GroupNonUniformSMax | Op::GroupNonUniformFMax => ("max", true),
        Op::GroupUMin | Op::GroupNonUniformUMin => ("min", false),
        Op::GroupUMax | Op::GroupNonUniformUMax => ("max", false),
        Op::GroupNonUniformIMul | Op::GroupNonUniformFMul => ("mul", true),
        Op::GroupNonUniformBitwiseAnd => ("and", true),
        Op::GroupNonUniformBitwiseOr => ("or", true),
        Op::GroupNonUniformBitwiseXor => ("xor", true),
        Op::GroupNonUniformLogicalAnd => ("logical_and", true),
        Op::GroupNonUniformLogicalOr => ("logical_or", true),
        Op::GroupNonUniformLogicalXor => ("logical_xor", true),
        _ => return None,
    })
}

/// The builtin that takes the operands after the scope, without `work_group_` or `sub_group_`.
fn collective(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::GroupAll => "all",
        Op::GroupAny => "any",
        Op::GroupBroadcast => "broadcast",
        Op::GroupNonUniformElect => "elect",
        Op::GroupNonUniformAll => "non_uniform_all",
        Op::GroupNonUniformAny => "non_uniform_any",
        Op::GroupNonUniformAllEqual => "non_uniform_all_equal",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotBitCount => "ballot_bit_count",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        Op::GroupNonUniformRotateKHR => "rotate",
        _ => return None,
    })
}

impl Reader<'_> {
    /// What the names of the builtins for the next operand, a scope, start with.
    pub(super) fn scope(&mut self, operands: &mut Operands) -> Outcome<&'static str> {
        match Scope::from_u32(self.value(operands.word()?)?.number()? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err("the scope is neither a work-group nor a sub-group".into()),
        }
    }

    pub(super) fn group(&mut self, op: Op, ty: &Rc<Type>, _: Id, mut operands: Operands) -> Outcome<Option<Value>> {
        if op == Op::GroupAsyncCopy {
            let [_, target, source, count, stride, event] = self.take(&mut operands)?;
            let arguments = [target, source, count, stride, event];
            return self.builtin(ty, "async_work_group_strided_copy", true, &arguments).map(Some);
        }
        if combiner(op).is_none() && collective(op).is_none() {
            return Ok(None);
        }
        let scope = self.scope(&mut operands)?;
        let (name, signed) = match (combiner(op), collective(op)) {
            (Some((combiner, signed)), _) => {
                let uniformity = if op > Op::GroupSMax { "non_uniform_" } else { "" };
                let name = match operands.named(GroupOperation::from_u32)? {
                    GroupOperation::Reduce => format!("{uniformity}reduce_{combiner}"),
                    GroupOperation::InclusiveScan => format!("{uniformity}scan_inclusive_{combiner}"),
                    GroupOperation::ExclusiveScan => format!("{uniformity}scan_exclusive_{combiner}"),
                    _ => format!("clustered_reduce_{combiner}"),
                };
                (name, signed)
            }
            _ if op == Op::GroupNonUniformBallotBitCount => {
                let names = ["ballot_bit_count", "ballot_inclusive_scan", "ballot_exclusive_scan"];
                (names.get(operands.word()? as usize).ok_or("there is no such count")?.to_string(), false)
            }
            _ if op == Op::GroupNonUniformRotateKHR && operands.0.len() == 3 => ("clustered_rotate".into(), false),
            (_, name) => (name.unwrap_or_default().into(), false),
        };
        let mut arguments = self.all(operands)?;
        if op == Op::GroupBroadcast
            && let Some(id) = arguments.pop_if(|id| id.ty.count() > 1)
        {
            for dimension in 0..id.ty.count() {
                arguments.push(self.extract(&id, dimension)?);
            }
        }
        self.builtin(ty, &format!("{scope}_{name}"), signed, &arguments).map(Some)
    }

    /// Gives whether the instruction is one that waits or orders memory.
    pub(super) fn synchronise(&mut self, op: Op, mut operands: Operands) -> Outcome<bool> {
        let expression = match op {
            Op::ControlBarrier => format!("{}_barrier(FENCE(b), SCOPE(a))", self.scope(&mut operands)?),
            Op::MemoryBarrier => "atomic_work_item_fence(FENCE(b), ORDER(b), SCOPE(a))".into(),
            Op::GroupWaitEvents => {
                self.scope(&mut operands)?;
                "wait_group_events(a, (void *)b)".into()
            }
            _ => return Ok(false),
        };
        let [a, b] = self.take(&mut operands)?;
        self.wrap(&Type::Void.into(), &expression, &[(&a, true), (&b, true)])?;
        Ok(true)
    }
}
