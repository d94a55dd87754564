//! Where registers hold values that are still to be read, as one lane sees it.
//!
//! A masked write leaves the other lanes alone, so to a vector the arms of an `if` are alternatives. A scalar has no
//! lanes: to it the arms of a divergent `if` run one after the other.

use std::ops::Range;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::machine::{Flow, Inst, Program, ROW, Reg};

/// Ordered ranges of points. Instruction `n` reads at point `2n`, and writes at `2n + 1`.
pub type Segments = Vec<Range<u32>>;

/// The registers that are live, each with the point at which its present segment ends.
type Live = FxHashMap<Reg, u32>;

/// The segments of the registers in `wanted`.
pub fn segments(program: &Program, wanted: &EntitySet<Reg>) -> SecondaryMap<Reg, Segments> {
    let mut first = SecondaryMap::with_default(usize::MAX);
    for (index, inst) in program.insts.iter().enumerate().rev() {
        inst.references().for_each(|(reg, _)| first[reg] = index);
    }
    let mut walk = Walk { program, wanted, first, loop_heads: Vec::new(), segments: SecondaryMap::new() };
    // The first walk finds what is live at the head of each loop, and the second carries that round the back edge.
    walk.run();
    walk.segments.clear();
    walk.run();
    walk.segments.values_mut().for_each(|segments| segments.reverse());
    walk.segments
}

struct Walk<'a> {
    program: &'a Program,
    wanted: &'a EntitySet<Reg>,
    /// The instruction that first refers to each register.
    first: SecondaryMap<Reg, usize>,
    /// What is live at the head of each loop, from the one that ends last.
    loop_heads: Vec<Vec<Reg>>,
    segments: SecondaryMap<Reg, Segments>,
}

impl Walk<'_> {
    fn run(&mut self) {
        let mut live = Live::default();
        // For each open `if`, what is live where the arm that is not being walked joins or starts.
        let mut others: Vec<Vec<Reg>> = Vec::new();
        let (mut open_loops, mut loops) = (Vec::new(), 0);
        for (index, inst) in self.program.insts.iter().enumerate().rev() {
            let point = 2 * index as u32;
            let revive =
                |live: &mut Live, regs: &[Reg]| regs.iter().for_each(|&reg| _ = live.entry(reg).or_insert(point));
            match inst.flow() {
                None => self.step(index, inst, &mut live),
                Some(Flow::EndIf) => others.push(live.keys().copied().collect()),
                Some(Flow::Else) => {
                    let after = others.pop().expect("ifs nest");
                    others.push(live.keys().copied().collect());
                    let is_shared = |reg: Reg| inst.channels.masked && self.program.regs[reg].bytes < ROW;
                    for (reg, end) in live.extract_if(|&reg, _| !is_shared(reg)) {
                        self.segments[reg].push(point..end);
                    }
                    revive(&mut live, &after);
                }
                Some(Flow::If) => revive(&mut live, &others.pop().expect("ifs nest")),
                Some(Flow::While) => {
                    self.loop_heads.resize(self.loop_heads.len().max(loops + 1), Vec::new());
                    revive(&mut live, &self.loop_heads[loops]);
                    open_loops.push(loops);
                    loops += 1;
                }
                Some(Flow::Do) => {
                    self.loop_heads[open_loops.pop().expect("loops nest")] = live.keys().copied().collect()
                }
            }
        }
    }

    fn step(&mut self, index: usize, inst: &Inst, live: &mut Live) {
        let point = 2 * index as u32;
        if let Some((reg, bytes)) = inst.write().filter(|(reg, _)| self.wanted.contains(*reg)) {
            let end = *live.entry(reg).or_insert(point + 2);
            let is_whole = bytes == (0..self.program.regs[reg].bytes) && !inst.is_conditional();
            if is_whole || self.first[reg] == index {
                live.remove(&reg);
                self.segments[reg].push(point + 1..end);
            }
        }
        for (reg, _) in inst.reads().filter(|(reg, _)| self.wanted.contains(*reg)) {
            live.entry(reg).or_insert(point + 1);
        }
    }
}
