//! Keeps some registers in scratch space, or computes them again at each use.
//!
//! Scratch messages move whole rows for all lanes. So a write to rows that already hold something loads them first,
//! and then no mask, predicate or layout can go wrong.

use std::collections::BinaryHeap;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use cruller_intel_isa::message::{Direction, Request};
use cruller_intel_isa::{Opcode, Type};
use cruller_ir::Position;

use super::lives::{Lives, pressure};
use crate::chip::Abilities;
use crate::machine::{Action, Areas, Channels, Input, Inst, Operand, Program, ROW, Reg, Role, Send, rows};

/// For how many instructions a loaded copy is kept for further uses.
const REUSE: usize = 12;

/// The most rows of one scratch message on every chip.
const MAX_ROWS: u32 = 4;

/// Where a spilled register's value is to be had.
#[derive(Clone, Copy)]
enum Home {
    /// From this row of the scratch space on.
    Scratch(u32),
    /// By repeating this instruction.
    Repeat(usize),
}

/// Rewrites a program so that the registers that keep their places need at most `capacity` bytes at once. Also gives
/// the rows of scratch space that it uses.
pub fn spill(program: &Program, lives: &Lives, capacity: u32) -> (Program, u32) {
    let recipes = recipes(program);
    let (mut homes, mut slots) = (SecondaryMap::new(), Vec::<u32>::new());
    for reg in victims(program, lives, &recipes, capacity) {
        homes[reg] = Some(recipes[reg].map(Home::Repeat).unwrap_or_else(|| {
            let (life, count) = (&lives[reg], program.regs[reg].rows() as usize);
            let is_free = |rows: &[u32]| rows.iter().all(|&free_from| free_from <= life.start);
            let first = slots.windows(count).position(is_free).unwrap_or(slots.len());
            slots.resize(slots.len().max(first + count), 0);
            slots[first..][..count].fill(life.end() + 1);
            Home::Scratch(first as u32)
        }));
    }
    let out = Program { insts: Vec::new(), regs: program.regs.clone(), ..*program };
    let mut spiller = Spiller { program, lives, homes, out, copies: Vec::new(), written: SecondaryMap::new() };
    spiller.save_inputs();
    program.insts.iter().for_each(|inst| spiller.inst(*inst));
    (spiller.out, slots.len() as u32)
}

/// For each register that one instruction computes from constants and arguments alone, that instruction.
fn recipes(program: &Program) -> SecondaryMap<Reg, Option<usize>> {
    let (mut recipes, mut writes) = (SecondaryMap::new(), SecondaryMap::<Reg, u32>::new());
    for (index, inst) in program.insts.iter().enumerate() {
        let Some((reg, bytes)) = inst.write() else { continue };
        writes[reg] += 1;
        let is_plain = matches!(inst.action, Action::Alu(opcode) if opcode != Opcode::Mach) && inst.flag.is_none();
        let is_fixed = |(source, _)| matches!(program.regs[source].input, Some(Input::Header | Input::Shared(_)));
        let is_whole = writes[reg] == 1 && bytes == (0..program.regs[reg].bytes);
        recipes[reg] = (is_plain && is_whole && inst.reads().all(is_fixed)).then_some(index);
    }
    recipes
}

/// The registers to spill, in the order of their starts: wherever too many live, those that are used least for the
/// length of their lives.
fn victims(program: &Program, lives: &Lives, recipes: &SecondaryMap<Reg, Option<usize>>, capacity: u32) -> Vec<Reg> {
    let may_go = |reg: Reg| match program.regs[reg].input {
        Some(ref input) => matches!(input, Input::Thread(_)),
        None => program.regs[reg].fixed.is_none(),
    };
    let mut waiting: Vec<Reg> = lives.keys().filter(|&reg| !lives[reg].ends.is_empty() && may_go(reg)).collect();
    waiting.sort_by_key(|&reg| std::cmp::Reverse(lives[reg].start));
    let (mut candidates, mut victims) = (BinaryHeap::new(), Vec::new());
    // The bytes that victims no longer take, and by how much that falls after each instruction.
    let (mut relief, mut expiring) = (0, vec![0; program.insts.len() + 1]);
    for (used, index) in pressure(program, lives).into_iter().zip(0..) {
        while let Some(reg) = waiting.pop_if(|reg| lives[*reg].start <= index) {
            let cost = lives[reg].weight * if recipes[reg].is_some() { 0.2 } else { 1.0 };
            let gain = ((lives[reg].end() - lives[reg].start) * program.regs[reg].bytes.min(ROW)) as f32;
            candidates.push(((gain / cost).to_bits(), reg));
        }
        while used - relief > capacity
            && let Some((_, reg)) = candidates.pop()
        {
            let bytes = program.regs[reg].bytes.min(ROW);
            for &end in lives[reg].ends.iter().filter(|&&end| end > index) {
                relief += bytes;
                expiring[end as usize] += bytes;
            }
            victims.extend((lives[reg].end() > index).then_some(reg));
        }
        relief -= expiring[index as usize];
    }
    victims.sort_by_key(|&reg| lives[reg].start);
    victims
}

/// Some rows of a spilled register, in a register of their own.
struct Copy {
    reg: Reg,
    rows: Range<u32>,
    place: Operand,
    made_at: usize,
}

struct Spiller<'a> {
    program: &'a Program,
    lives: &'a Lives,
    homes: SecondaryMap<Reg, Option<Home>>,
    out: Program,
    /// The recent copies that are still right.
    copies: Vec<Copy>,
    /// A bit for each row of a register that has been written.
    written: SecondaryMap<Reg, u32>,
}

impl Spiller<'_> {
    fn save_inputs(&mut self) {
        for (reg, data) in self.program.regs.iter().filter(|(_, data)| data.input.is_some()) {
            if let Some(Home::Scratch(slot)) = self.homes[reg] {
                self.transfer(Direction::Write, reg.into(), slot..slot + data.rows(), self.program.insts[0].position);
            }
        }
    }

    fn inst(&mut self, original: Inst) {
        let (mut inst, now) = (original, self.out.insts.len());
        self.copies.retain(|copy| now - copy.made_at < REUSE && inst.flow().is_none());
        for index in 0..3 {
            if let Some(reg) = inst.sources[index].reg().filter(|&reg| self.homes[reg].is_some()) {
                let (first, place) = self.fetch(reg, rows(&original.source_span(index)), inst.position);
                inst.sources[index] = inst.sources[index].moved(first * ROW, place);
            }
        }
        let Some((reg, bytes)) = inst.write().filter(|(reg, _)| self.homes[*reg].is_some()) else {
            return self.out.insts.push(inst);
        };
        let rows = rows(&bytes);
        let bits = (1 << rows.end) - (1 << rows.start);
        let (first, place) = match self.homes[reg] {
            Some(Home::Scratch(_)) if self.written[reg] & bits != 0 || self.lives[reg].is_early => {
                self.fetch(reg, rows.clone(), inst.position)
            }
            _ => (rows.start, self.out.add_reg(rows.len() as u32 * ROW, Type::UD)),
        };
        self.written[reg] |= bits;
        inst.destination = inst.destination.moved(first * ROW, place);
        self.out.insts.push(inst);
        let place = place.at((rows.start - first) * ROW);
        if let Some(Home::Scratch(slot)) = self.homes[reg] {
            self.transfer(Direction::Write, place, slot + rows.start..slot + rows.end, inst.position);
        }
        self.copies.retain(|copy| copy.reg != reg);
        self.copies.push(Copy { reg, rows, place, made_at: self.out.insts.len() });
    }

    /// A copy that holds some rows of a spilled register, and the first row that it holds.
    fn fetch(&mut self, reg: Reg, mut rows: Range<u32>, position: Position) -> (u32, Operand) {
        let covers = |copy: &&Copy| copy.reg == reg && copy.rows.start <= rows.start && rows.end <= copy.rows.end;
        if let Some(copy) = self.copies.iter().find(covers) {
            return (copy.rows.start, copy.place);
        }
        let home = self.homes[reg].expect("the register is spilled");
        if let Home::Repeat(_) = home {
            rows = 0..self.program.regs[reg].rows();
        }
        let place = self.out.add_reg(rows.len() as u32 * ROW, Type::UD);
        match home {
            Home::Scratch(slot) => self.transfer(Direction::Read, place, slot + rows.start..slot + rows.end, position),
            Home::Repeat(index) => {
                let recipe = self.program.insts[index];
                let destination = recipe.destination.moved(0, place);
                self.out.insts.push(Inst { destination, position, role: Role::Repeat(reg), ..recipe });
            }
        }
        self.copies.push(Copy { reg, rows: rows.clone(), place, made_at: self.out.insts.len() });
        (rows.start, place)
    }

    fn push(&mut self, action: Action, destination: Operand, sources: &[Operand], position: Position) {
        self.out
            .insts
            .push(Inst { role: Role::Spill, ..Inst::new(action, Channels::ROW, destination, sources, position) });
    }

    /// Moves rows between a register and scratch space.
    fn transfer(&mut self, direction: Direction, mut place: Operand, mut slots: Range<u32>, position: Position) {
        let header = Operand::from(Reg::HEADER);
        while !slots.is_empty() {
            let count = (1 << slots.len().ilog2()).min(MAX_ROWS);
            let registers = count as u8;
            let request = Request::Scratch { direction, registers, offset: slots.start as u16, dword_mask: false };
            let send = |payloads, response, writes| {
                Action::Send(Send { request, header: true, payloads, response, reads: Areas::SCRATCH, writes })
            };
            if direction == Direction::Read {
                self.push(send([1, 0], registers, Areas::NONE), place, &[header], position);
            } else if self.out.chip.has_split_sends() {
                self.push(send([1, registers], 0, Areas::SCRATCH), Operand::NULL, &[header, place], position);
            } else {
                let payload = self.out.add_reg((1 + count) * ROW, Type::UD);
                for (source, row) in [header].into_iter().chain((0..count).map(|row| place.at(row * ROW))).zip(0..) {
                    self.push(Action::Alu(Opcode::Mov), payload.at(row * ROW), &[source], position);
                }
                self.push(send([1 + registers, 0], 0, Areas::SCRATCH), Operand::NULL, &[payload], position);
            }
            (place, slots.start) = (place.at(count * ROW), slots.start + count);
        }
    }
}
