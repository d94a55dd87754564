//! Pipes, as calls of the functions that clang makes of their builtins.

use std::rc::Rc;

use spirv::Op;

use super::{Id, Operands, Outcome, Reader, Type, Value};

/// The library's name for an instruction, without the group's.
fn function(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::ReadPipe => "read_pipe_2",
        Op::WritePipe => "write_pipe_2",
        Op::ReservedReadPipe => "read_pipe_4",
        Op::ReservedWritePipe => "write_pipe_4",
        Op::ReserveReadPipePackets | Op::GroupReserveReadPipePackets => "reserve_read_pipe",
        Op::ReserveWritePipePackets | Op::GroupReserveWritePipePackets => "reserve_write_pipe",
        Op::CommitReadPipe | Op::GroupCommitReadPipe => "commit_read_pipe",
        Op::CommitWritePipe | Op::GroupCommitWritePipe => "commit_write_pipe",
        Op::GetNumPipePackets => "get_pipe_num_packets_ro",
        Op::GetMaxPipePackets => "get_pipe_max_packets_ro",
        _ => return None,
    })
}

impl Reader<'_> {
    pub(super) fn pipe(&mut self, op: Op, ty: &Rc<Type>, _: Id, mut operands: Operands) -> Outcome<Option<Value>> {
        if op == Op::IsValidReserveId {
            let id = self.take::<1>(&mut operands)?;
            return self.builtin(ty, "is_valid_reserve_id", true, &id).map(Some);
        }
        let Some(name) = function(op) else { return Ok(None) };
        let is_joint = (Op::GroupReserveReadPipePackets..=Op::GroupCommitWritePipe).contains(&op);
        let group = if is_joint { format!("{}_", self.scope(&mut operands)?) } else { String::new() };
        let arguments = self.all(operands)?;
        self.library_call(ty, &format!("__{group}{name}"), &arguments).map(Some)
    }

    /// Gives whether the instruction is one that commits a reservation.
    pub(super) fn commit(&mut self, op: Op, operands: Operands) -> Outcome<bool> {
        let commits = function(op).is_some_and(|name| name.starts_with("commit"));
        Ok(commits && self.pipe(op, &Type::Void.into(), 0, operands)?.is_some())
    }
}
