//! Removes empty arms, and runs short divergent ifs under their predicates.

use cruller_intel_isa::Opcode;

use crate::machine::{Action, Flow, Inst, Program};

/// The most instructions, for each half of the lanes, that cost less than branching round them.
const MAX_PREDICATED: usize = 6;

/// Simplifies each `if`, from the inside out. Selection gives each one an `else`.
pub fn simplify(program: &mut Program) {
    let limit = MAX_PREDICATED * program.lanes.div_ceil(crate::machine::HALF) as usize;
    let (mut insts, mut markers) = (Vec::with_capacity(program.insts.len()), Vec::new());
    for inst in std::mem::take(&mut program.insts) {
        match inst.flow() {
            Some(Flow::If | Flow::Else) => markers.push(insts.len()),
            Some(Flow::EndIf) => {
                let (middle, start) = markers.pop().zip(markers.pop()).expect("ifs nest");
                if !flatten(&mut insts, start, middle, limit) {
                    trim(&mut insts, start, middle);
                    insts.push(inst);
                }
                continue;
            }
            _ => {}
        }
        insts.push(inst);
    }
    program.insts = insts;
}

fn is_empty(arm: &[Inst]) -> bool {
    arm.iter().all(|inst| inst.action == Action::Declare)
}

/// Drops the `else` at `middle` of the last `if`, if one arm is empty. What that arm declares goes before the `if`.
fn trim(insts: &mut Vec<Inst>, start: usize, middle: usize) {
    let declarations: Vec<Inst> = if is_empty(&insts[middle + 1..]) {
        insts.drain(middle..).skip(1).collect()
    } else if is_empty(&insts[start + 1..middle]) {
        insts[start].predicate = insts[start].predicate.map(|holds| !holds);
        insts.drain(start + 1..=middle).filter(|inst| inst.flow().is_none()).collect()
    } else {
        return;
    };
    insts.splice(start..start, declarations);
}

/// Whether an instruction may stand outside its `if`, under the predicate or, if it is for the whole thread, without.
fn can_be_predicated(inst: &Inst) -> bool {
    match inst.action {
        Action::Alu(opcode) => {
            inst.flag.is_none() && !matches!(opcode, Opcode::Sel | Opcode::Mach) && !inst.is_observable()
        }
        // Lanes that skip a load should not wait for it.
        Action::Send(send) => inst.channels.masked && inst.flag.is_none() && send.response == 0,
        action => action == Action::Declare,
    }
}

/// Replaces the last `if` with its instructions, and tells whether it could.
fn flatten(insts: &mut Vec<Inst>, start: usize, middle: usize, limit: usize) -> bool {
    let (branch, arms) = (insts[start], [&insts[start + 1..middle], &insts[middle + 1..]]);
    let is_short = branch.channels.masked && arms[0].len() + arms[1].len() <= limit;
    if !arms.iter().all(|arm| is_empty(arm) || is_short && arm.iter().all(can_be_predicated)) {
        return false;
    }
    for (index, inst) in insts.iter_mut().enumerate().skip(start) {
        if inst.channels.masked && inst.action != Action::Declare {
            (inst.flag, inst.predicate) = (branch.flag, branch.predicate.map(|holds| holds == (index < middle)));
        }
    }
    insts.remove(middle);
    insts.remove(start);
    true
}
