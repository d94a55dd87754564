//! Removes copies, by giving both sides one register.

use std::cmp::Reverse;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::liveness::{self, Segments};
use crate::machine::{Flow, Inst, Operand, Program, Reg};

/// The most instructions by which a payload's life is lengthened to spare a copy.
const MAX_LEAD: usize = 200;

/// Where registers have been moved to.
type Moves = SecondaryMap<Reg, Option<Operand>>;

fn resolve(moves: &Moves, mut operand: Operand) -> Operand {
    while let Some(target) = operand.reg().and_then(|reg| moves[reg]) {
        operand = operand.moved(0, target);
    }
    operand
}

fn apply(program: &mut Program, moves: &Moves) {
    program.insts.retain_mut(|inst| {
        inst.operands_mut().for_each(|operand| *operand = resolve(moves, *operand));
        !(inst.is_copy() && inst.destination == inst.sources[0])
    });
}

/// Whether an operand of a copy is all of a register that may lie anywhere.
fn is_whole(program: &Program, inst: &Inst, operand: Operand) -> bool {
    let data = &program.regs[operand.reg().expect("a copy is between registers")];
    data.input.is_none()
        && data.fixed.is_none()
        && !data.is_array
        && operand.span(inst.channels.count) == (0..data.bytes)
}

/// Computes a value straight into its place in a larger register, if it ends its short life by being copied there.
///
/// A value that stands twice in a payload, or in two payloads, is copied to all places but the last.
pub fn into_payloads(program: &mut Program) {
    let mut spans = SecondaryMap::with_default((usize::MAX, 0));
    let mut unmasked = EntitySet::new();
    for (index, inst) in program.insts.iter().enumerate() {
        inst.references().for_each(|(reg, _)| spans[reg] = (spans[reg].0.min(index), index));
        unmasked.extend(inst.destination.reg().filter(|_| !inst.channels.masked));
    }
    let (mut moves, mut block_start) = (Moves::new(), 0);
    for (index, inst) in program.insts.iter().enumerate() {
        if inst.flow().is_some() {
            block_start = index;
        }
        let (Some(to), Some(from), true) = (inst.destination.reg(), inst.sources[0].reg(), inst.is_copy()) else {
            continue;
        };
        let (first, last) = spans[from];
        if is_whole(program, inst, inst.sources[0])
            && program.regs[to].bytes > program.regs[from].bytes
            && (last == index && first >= block_start && index - first <= MAX_LEAD)
            && !program.regs[to].is_array
            && unmasked.contains(from) != inst.channels.masked
        {
            moves[from] = Some(inst.destination);
        }
    }
    apply(program, &moves);
}

/// Joins whole registers that are never live together, starting in the innermost loops.
pub fn merges(program: &mut Program) {
    let (mut copies, mut depth) = (Vec::new(), 0);
    for inst in &program.insts {
        depth += i32::from(inst.flow() == Some(Flow::Do)) - i32::from(inst.flow() == Some(Flow::While));
        let sides = [inst.destination, inst.sources[0]];
        if inst.is_copy() && sides.iter().all(|&side| is_whole(program, inst, side)) {
            copies.push((Reverse(depth), sides));
        }
    }
    copies.sort_by_key(|copy| copy.0);
    let mut wanted = EntitySet::new();
    wanted.extend(copies.iter().flat_map(|(_, sides)| sides).filter_map(|side| side.reg()));
    let (mut segments, mut moves) = (liveness::segments(program, &wanted), Moves::new());
    for (_, sides) in copies {
        let mut regs = sides.map(|side| resolve(&moves, side).reg().expect("a copy is between registers"));
        regs.sort_by_key(|&reg| segments[reg].len());
        let [small, large] = regs;
        if small != large && !overlap(&segments[small], &segments[large]) {
            for segment in std::mem::take(&mut segments[small]) {
                let place = segments[large].partition_point(|other| other.start < segment.start);
                segments[large].insert(place, segment);
            }
            moves[small] = Some(large.into());
        }
    }
    apply(program, &moves);
}

fn overlap(few: &Segments, many: &Segments) -> bool {
    few.iter().any(|segment| {
        let next = many.get(many.partition_point(|other| other.end <= segment.start));
        next.is_some_and(|other| other.start < segment.end)
    })
}
