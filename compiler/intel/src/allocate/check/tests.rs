//! The checker must refuse wrong allocations, and accept the allocator's for payloads of awkward shapes.

use cruller_intel_isa::message::Request;
use cruller_intel_isa::{Opcode, Type};
use cruller_ir::Position;
use cruller_program::Chip;

use super::check;
use crate::allocate::{fit, fit_with_spills, lay_out};
use crate::machine::*;
use crate::optimise::optimise;

const VECTOR: u32 = 2 * ROW;

fn push(program: &mut Program, action: Action, destination: Operand, sources: &[Operand]) {
    let inst = Inst::new(action, program.all_lanes(), destination, sources, Position::default());
    program.insts.push(inst);
}

/// A new vector, computed from another or from nothing.
fn vector(program: &mut Program, from: Operand) -> Operand {
    let vector = program.add_reg(VECTOR, Type::UD);
    push(program, Action::Alu(Opcode::Not), vector, &[from]);
    vector
}

/// Sends these vectors side by side.
fn send(program: &mut Program, parts: &[Operand]) {
    let payload = program.add_reg(VECTOR * parts.len() as u32, Type::UD);
    for (&part, index) in parts.iter().zip(0..) {
        push(program, Action::Alu(Opcode::Mov), payload.at(VECTOR * index), &[part]);
    }
    let (payloads, reads, writes) = ([2 * parts.len() as u8, 0], Areas::NONE, Areas::SHARED);
    let send = Send { request: Request::Barrier, header: false, payloads, response: 0, reads, writes };
    push(program, Action::Send(send), Operand::NULL, &[payload]);
}

fn marker(program: &mut Program, flow: Flow) {
    push(program, Action::Flow(flow), Operand::NULL, &[]);
}

/// The instructions with each register at the row that `row` gives for its number, counted from the first made.
fn placed(program: &Program, rows: &[u32]) -> Vec<Inst> {
    let mut insts = program.insts.clone();
    for operand in insts.iter_mut().flat_map(Inst::operands_mut) {
        if let Some(reg) = operand.reg() {
            *operand = operand.moved(0, Operand::from(Reg::FILE).at(ROW * rows[reg.as_u32() as usize - 2]));
        }
    }
    insts
}

fn fault(program: &Program, rows: &[u32]) -> Option<&'static str> {
    check(program, &placed(program, rows), 0).err().map(|mistake| mistake.fault)
}

#[test]
fn a_value_that_is_overwritten_is_missed() {
    let mut program = Program::new(Chip::Skl, 16);
    let parts = [0; 2].map(|_| vector(&mut program, Operand::ZERO));
    send(&mut program, &parts);
    assert_eq!(fault(&program, &[2, 4, 6]), None);
    assert_eq!(fault(&program, &[2, 3, 6]), Some("reads a value that is not there"));
    assert_eq!(fault(&program, &[2, 4, 4]), Some("reads a value that is not there"));
}

#[test]
fn a_destination_may_overlap_a_source_only_in_step() {
    let mut program = Program::new(Chip::Skl, 16);
    let first = vector(&mut program, Operand::ZERO);
    vector(&mut program, first);
    assert_eq!(fault(&program, &[2, 2]), None);
    assert_eq!(fault(&program, &[2, 3]), Some("overwrites a source before it has read it"));
}

#[test]
fn a_value_must_survive_the_back_edge() {
    let mut program = Program::new(Chip::Skl, 16);
    let outer = vector(&mut program, Operand::ZERO);
    marker(&mut program, Flow::Do);
    vector(&mut program, outer);
    marker(&mut program, Flow::While);
    assert_eq!(fault(&program, &[2, 4]), None);
    assert_eq!(fault(&program, &[2, 2]), Some("reads a value that is not there"));
}

#[test]
fn lanes_that_have_left_a_loop_keep_their_results() {
    let mut program = Program::new(Chip::Skl, 16);
    marker(&mut program, Flow::Do);
    let passing = vector(&mut program, Operand::ZERO);
    let result = vector(&mut program, passing);
    marker(&mut program, Flow::While);
    vector(&mut program, result);
    assert_eq!(fault(&program, &[2, 4, 6]), None);
    assert_eq!(fault(&program, &[2, 2, 6]), Some("loses the lanes that it does not write"));
}

#[test]
fn a_value_may_stand_twice_in_a_payload_and_in_payloads_that_conflict() {
    for chip in [Chip::Hsw, Chip::Skl] {
        let mut program = Program::new(chip, 16);
        let [a, b, c] = [0; 3].map(|_| vector(&mut program, Operand::ZERO));
        for parts in [&[a, a, b][..], &[b, a], &[c, a, b, c]] {
            send(&mut program, parts);
        }
        optimise(&mut program);
        lay_out(&mut program);
        let copies = program.insts.iter().filter(|inst| inst.is_copy()).count();
        assert_eq!(copies, 6, "each value's last place needs no copy");
        assert_eq!(check(&program, &fit(&program).unwrap(), 0), Ok(()));

        let (mut spilled, rows) = fit_with_spills(&program, 0).unwrap();
        assert_eq!(check(&program, &spilled, rows), Ok(()));
        spilled.retain(|inst| inst.send().is_none_or(|send| send.writes != Areas::SCRATCH));
        assert!(check(&program, &spilled, rows).is_err(), "without its stores");
    }
}
