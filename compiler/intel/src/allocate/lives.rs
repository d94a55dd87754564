//! For how long each register needs its place.
//!
//! A life is one interval of the list of instructions. That covers both arms of an `if`, and whole loops, so no write
//! can harm a lane that is off, whatever its mask and its layout. Each row of a register ends with its own last use.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::machine::{Flow, Program, ROW, Reg, rows};

/// How many times a loop is taken to repeat.
const LOOP_WEIGHT: f32 = 8.0;

/// The life of one register, in indices of instructions.
#[derive(Clone, Default)]
pub struct Life {
    /// Where it starts.
    pub start: u32,
    /// Where each row ends. Empty if nothing refers to the register.
    pub ends: SmallVec<u32, 4>,
    /// It starts before its first write: it is an input, or lanes leave it behind in a loop.
    pub is_early: bool,
    /// How often it is referred to, by a guess.
    pub weight: f32,
}

impl Life {
    /// Where its last row ends.
    pub fn end(&self) -> u32 {
        self.ends.iter().copied().max().unwrap_or(0)
    }
}

/// The life of each register.
pub type Lives = SecondaryMap<Reg, Life>;

struct Loop {
    span: Range<u32>,
    is_divergent: bool,
    parent: Option<usize>,
}

/// Finds the lives.
pub fn lives(program: &Program) -> Lives {
    let mut lives = Lives::with_capacity(program.regs.len());
    let (mut loops, mut innermost) = (Vec::<Loop>::new(), Vec::with_capacity(program.insts.len()));
    let (mut current, mut weight) = (None, 1.0);
    for (inst, index) in program.insts.iter().zip(0..) {
        match (inst.flow(), current) {
            (Some(Flow::Do), parent) => {
                loops.push(Loop { span: index..index, is_divergent: inst.channels.masked, parent });
                (current, weight) = (Some(loops.len() - 1), weight * LOOP_WEIGHT);
            }
            (Some(Flow::While), Some(open)) => {
                loops[open].span.end = index;
                (current, weight) = (loops[open].parent, weight / LOOP_WEIGHT);
            }
            _ => {}
        }
        innermost.push(current);
        for (reg, bytes) in inst.references() {
            let (life, data) = (&mut lives[reg], &program.regs[reg]);
            if life.ends.is_empty() {
                life.is_early = data.input.is_some();
                life.start = if life.is_early { 0 } else { index };
                life.ends = std::iter::repeat_n(life.start, data.rows() as usize).collect();
            }
            rows(&bytes).for_each(|row| life.ends[row as usize] = index);
            life.weight += weight;
        }
    }
    let around =
        |index: u32| std::iter::successors(innermost[index as usize], |&inner| loops[inner].parent).map(|n| &loops[n]);
    for life in lives.values_mut().filter(|life| !life.ends.is_empty()) {
        let (start, last) = (life.start, life.end());
        for end in &mut life.ends {
            let entered = around(*end).take_while(|it| it.span.start > start || life.is_early);
            *end = entered.last().map_or(*end, |it| it.span.end);
        }
        if let Some(left) = around(start).filter(|it| it.span.end < last && it.is_divergent).last() {
            (life.start, life.is_early) = (left.span.start, true);
        }
    }
    lives
}

/// The bytes that are in use at each instruction.
pub fn pressure(program: &Program, lives: &Lives) -> Vec<u32> {
    let mut changes = vec![0i32; program.insts.len() + 1];
    for (reg, life) in lives.iter() {
        for &end in &life.ends {
            let bytes = program.regs[reg].bytes.min(ROW) as i32;
            changes[life.start as usize] += bytes;
            changes[end as usize + 1] -= bytes;
        }
    }
    let sums = changes.into_iter().scan(0, |sum, change| {
        *sum += change;
        Some(*sum as u32)
    });
    sums.collect()
}
