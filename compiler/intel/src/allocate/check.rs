//! Proves an allocation right, by following each dword of each virtual register through the register file and scratch
//! space. It shares no analysis with the allocator.
//!
//! - Each dword that an instruction reads must hold what the instruction read before allocation.
//! - A write may skip lanes and bytes, so it must go where the old value is, if there is one. All other copies of the
//!   old value are then stale.
//! - A destination may overlap a source only channel for channel.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use cruller_intel_isa::message::{Direction, Request};
use rustc_hash::FxHashSet;

use crate::machine::{Action, Flow, Inst, Operand, Program, ROW, ROWS, Reg, Role};

/// A dword of a virtual register.
type Symbol = (Reg, u32);

/// Why an allocation is wrong.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {index} after allocation {fault}")]
pub struct Mistake {
    index: usize,
    fault: &'static str,
}

struct Checker<'a> {
    before: &'a Program,
    /// Each instruction after allocation, with the index of the one that it was.
    steps: Vec<(&'a Inst, Option<usize>)>,
    /// The first and the last step that refer to each register.
    spans: SecondaryMap<Reg, Range<usize>>,
    /// What each dword of the register file, and then of scratch space, holds.
    holders: Vec<Option<Symbol>>,
    /// The symbols that have a value.
    defined: FxHashSet<Symbol>,
}

/// Checks that `after`, whose operands are all in the register file, does what `before` does.
pub fn check(before: &Program, after: &[Inst], scratch_rows: u32) -> Result<(), Mistake> {
    let mut originals = 0..;
    let steps = after.iter().map(|inst| (inst, (inst.role == Role::Program).then(|| originals.next()).flatten()));
    let holders = vec![None; ((ROWS + scratch_rows) * ROW / 4) as usize];
    let mut checker = Checker {
        before,
        steps: steps.collect(),
        spans: SecondaryMap::with_default(0..0),
        holders,
        defined: FxHashSet::default(),
    };
    if originals.start != before.insts.len() {
        return Err(Mistake { index: after.len(), fault: "is missing" });
    }
    for (index, &(_, original)) in checker.steps.iter().enumerate() {
        for (reg, _) in original.into_iter().flat_map(|original| before.insts[original].references()) {
            let span = &mut checker.spans[reg];
            *span = if span.end == 0 { index } else { span.start }..index + 1;
        }
    }
    for (reg, data) in before.regs.iter().filter(|(_, data)| data.input.is_some()) {
        for (dword, place) in data.fixed.into_iter().flat_map(|start| (0..data.bytes / 4).zip(start / 4..)) {
            checker.holders[place as usize] = Some((reg, dword));
            checker.defined.insert((reg, dword));
        }
    }
    checker.block(0).map(drop)
}

/// The dwords that an operand touches.
fn dwords(inst: &Inst, operand: Operand, span: Range<u32>) -> Vec<u32> {
    let is_strided = inst.send().is_none() && operand.pitch() > operand.size().max(4);
    let step = if is_strided { operand.pitch() / 4 } else { 1 };
    (span.start / 4..span.end.div_ceil(4)).step_by(step as usize).collect()
}

impl Checker<'_> {
    /// Checks steps up to the marker that closes their block, and gives its index.
    fn block(&mut self, mut index: usize) -> Result<usize, Mistake> {
        while let Some(&(inst, original)) = self.steps.get(index) {
            match (inst.flow(), inst.role) {
                (Some(Flow::If), _) => {
                    while self.steps[index].0.flow() != Some(Flow::EndIf) {
                        index = self.arm(index + 1)?;
                    }
                }
                (Some(Flow::Do), _) => index = self.repetition(index)?,
                (Some(_), _) => break,
                (None, Role::Spill) => self.follow(inst),
                (None, Role::Repeat(reg)) => self.repeat(inst, reg).map_err(|fault| Mistake { index, fault })?,
                (None, Role::Program) => {
                    let original = &self.before.insts[original.expect("the steps were counted")];
                    let outcome = self.read(original, inst).and_then(|()| self.write(original, inst));
                    outcome.map_err(|fault| Mistake { index, fault })?;
                }
            }
            index += 1;
        }
        Ok(index)
    }

    /// An arm may not run, so what it changes is known afterwards only if it had no value before.
    fn arm(&mut self, start: usize) -> Result<usize, Mistake> {
        let before = self.holders.clone();
        let end = self.block(start)?;
        for (holder, old) in self.holders.iter_mut().zip(before) {
            holder.take_if(|symbol| Some(*symbol) != old && self.spans[symbol.0].start < start);
        }
        Ok(end)
    }

    /// Checks a loop from the state before it, and again from the state at its end.
    fn repetition(&mut self, start: usize) -> Result<usize, Mistake> {
        let end = self.block(start + 1)?;
        // What an iteration gives birth to dies with it, unless lanes that have left still hold it.
        let is_divergent = self.steps[start].0.channels.masked;
        let is_born = |span: &Range<usize>| span.start > start && (span.end <= end || !is_divergent);
        self.defined.retain(|&(reg, _)| !is_born(&self.spans[reg]) || self.before.regs[reg].input.is_some());
        self.block(start + 1)
    }

    fn read(&self, original: &Inst, inst: &Inst) -> Result<(), &'static str> {
        for (index, source) in original.sources.into_iter().enumerate() {
            let Some(reg) = source.reg() else { continue };
            let places = dwords(inst, inst.sources[index], inst.source_span(index));
            for (dword, place) in dwords(original, source, original.source_span(index)).into_iter().zip(places) {
                if self.defined.contains(&(reg, dword)) && self.holders[place as usize] != Some((reg, dword)) {
                    return Err("reads a value that is not there");
                }
            }
            let (from, to) = (inst.source_span(index), inst.write().map_or(0..0, |(_, bytes)| bytes));
            let is_in_step = from.start / 4 == to.start / 4 && inst.sources[index].pitch() == inst.destination.pitch();
            let is_one_pass = to.len() <= ROW as usize || !matches!(inst.action, Action::Alu(_) | Action::Math(_));
            if from.start < to.end && to.start < from.end && !is_in_step && !is_one_pass {
                return Err("overwrites a source before it has read it");
            }
        }
        Ok(())
    }

    fn write(&mut self, original: &Inst, inst: &Inst) -> Result<(), &'static str> {
        let Some(((reg, symbols), (_, places))) = original.write().zip(inst.write()) else { return Ok(()) };
        let symbols = dwords(original, original.destination, symbols);
        let places = dwords(inst, inst.destination, places);
        for (&dword, &place) in symbols.iter().zip(&places) {
            let is_new = self.defined.insert((reg, dword));
            if !is_new && self.holders[place as usize] != Some((reg, dword)) && original.action != Action::Declare {
                return Err("loses the lanes that it does not write");
            }
        }
        for holder in &mut self.holders {
            holder.take_if(|(held, dword)| *held == reg && symbols.contains(dword));
        }
        symbols.into_iter().zip(places).for_each(|(dword, place)| self.holders[place as usize] = Some((reg, dword)));
        Ok(())
    }

    fn repeat(&mut self, inst: &Inst, reg: Reg) -> Result<(), &'static str> {
        let mut writers = self.before.insts.iter().filter(|other| other.destination.reg() == Some(reg));
        let (Some(original), None) = (writers.next(), writers.next()) else {
            return Err("repeats one write of several");
        };
        let constants = |inst: &Inst| (inst.action, inst.channels, inst.sources.map(Operand::as_immediate));
        if constants(original) != constants(inst) {
            return Err("is not the instruction that it repeats");
        }
        self.read(original, inst)?;
        let start = inst.destination.offset / 4;
        (0..self.before.regs[reg].bytes / 4)
            .for_each(|dword| self.holders[(start + dword) as usize] = Some((reg, dword)));
        Ok(())
    }

    /// Follows a copy of whole rows.
    fn follow(&mut self, inst: &Inst) {
        let (from, to, rows) = match inst.send().map(|send| (send.request, send.payloads)) {
            Some((Request::Scratch { direction, registers, offset, .. }, payloads)) => {
                let slot = (ROWS + u32::from(offset)) * ROW;
                let data = if payloads[1] > 0 { inst.sources[1].offset } else { inst.sources[0].offset + ROW };
                let (from, to) =
                    if direction == Direction::Read { (slot, inst.destination.offset) } else { (data, slot) };
                (from, to, u32::from(registers))
            }
            _ => (inst.sources[0].offset, inst.destination.offset, 1),
        };
        self.holders.copy_within((from / 4) as usize..((from + rows * ROW) / 4) as usize, (to / 4) as usize);
    }
}

#[cfg(test)]
mod tests;
