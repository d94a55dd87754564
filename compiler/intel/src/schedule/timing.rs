//! Rough costs of instructions in cycles, from Intel's descriptions of the execution unit.

use cruller_intel_isa::Opcode;
use cruller_intel_isa::message::{Addressing, Request, Surface};

use crate::machine::{Action, Inst};

/// The bytes that an FPU takes in a cycle.
const FPU_BYTES: u32 = 16;

/// A thread issues at most every other cycle.
const LEAST_ISSUE: u32 = 2;

/// For how long an instruction holds up its thread.
pub fn issue(inst: &Inst) -> u32 {
    let size = inst.operands().map(|operand| operand.size()).max().unwrap_or(4);
    let passes = (inst.channels.count * size / FPU_BYTES).max(LEAST_ISSUE);
    match inst.action {
        Action::Alu(Opcode::Mul) if !inst.destination.ty.is_float() && inst.sources[1].size() == 4 => 2 * passes,
        Action::Alu(_) => passes,
        Action::Math(function) => passes * if function.is_integer() { 12 } else { 2 },
        Action::Send(_) => LEAST_ISSUE,
        Action::Gather(_) | Action::Scatter(_) | Action::Flow(_) => 12,
        Action::Wait(_) => 30,
        Action::Declare | Action::Order(_) => 0,
    }
}

/// How long after that its results can be used.
pub fn latency(inst: &Inst) -> u32 {
    match inst.action {
        Action::Send(send) if matches!(send.request, Request::Sample { .. }) => 250,
        Action::Send(send) if send.request.addressing() == Some(Addressing::Offsets(Surface::LOCAL)) => 64,
        Action::Send(_) => 160,
        Action::Math(_) => 16,
        Action::Alu(_) | Action::Gather(_) => 8,
        _ => 0,
    }
}
