//! Which instructions of a block must follow which.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use cruller_intel_isa::Opcode;
use smallvec::SmallVec;

use super::timing;
use crate::machine::{Action, Areas, HALF, Inst, Program, Reg, Storage, rows};

/// The numbers of the resources that are not rows.
const FLAGS: usize = u16::BITS as usize;
const ACCUMULATOR: usize = FLAGS + 4;
const FIRST_ROW: usize = ACCUMULATOR + 1;

/// The instructions that one must follow, each with the cycles between their starts.
pub type Edges = SmallVec<(u32, u32), 4>;

/// Numbers for all that instructions read and write: areas of memory, halves of flags, the accumulator, and the rows of
/// registers. Like the hardware, this does not tell apart the bytes of a row.
pub struct Resources {
    first_rows: SecondaryMap<Reg, usize>,
    is_wide: bool,
    /// The last writer of each resource and its readers since, within the present block.
    writers: Vec<Option<u32>>,
    readers: Vec<SmallVec<u32, 4>>,
}

type Numbers = SmallVec<usize, 16>;

impl Resources {
    /// Numbers the resources of a program.
    pub fn new(program: &Program) -> Self {
        let (mut first_rows, mut count) = (SecondaryMap::with_capacity(program.regs.len()), FIRST_ROW);
        for (reg, data) in &program.regs {
            first_rows[reg] = count;
            count += data.rows() as usize;
        }
        Self {
            first_rows,
            is_wide: program.lanes > HALF,
            writers: vec![None; count],
            readers: vec![SmallVec::new(); count],
        }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.writers.len()
    }

    /// The numbers of the rows that some bytes of a register touch.
    pub fn rows(&self, reg: Reg, bytes: &Range<u32>) -> Range<usize> {
        let rows = rows(bytes);
        self.first_rows[reg] + rows.start as usize..self.first_rows[reg] + rows.end as usize
    }

    /// What an instruction reads, and what it writes.
    fn touched(&self, inst: &Inst) -> (Numbers, Numbers) {
        let (read_areas, written_areas) = match inst.action {
            Action::Send(send) => (send.reads, send.writes),
            Action::Wait(areas) | Action::Order(areas) => (Areas::NONE, areas),
            _ => (Areas::NONE, if inst.is_observable() { Areas::VISIBLE } else { Areas::NONE }),
        };
        let (mut reads, mut writes): (Numbers, Numbers) =
            (read_areas.members().collect(), written_areas.members().collect());
        inst.reads().for_each(|(reg, bytes)| reads.extend(self.rows(reg, &bytes)));
        inst.write().into_iter().for_each(|(reg, bytes)| writes.extend(self.rows(reg, &bytes)));
        if let Some(flag) = inst.flag {
            let first = FLAGS + (flag.index() << usize::from(self.is_wide)) + (inst.channels.first / HALF) as usize;
            let is_whole = self.is_wide && inst.operands().any(|operand| operand.storage == Storage::Flag);
            let halves = first..=first + usize::from(is_whole);
            if inst.writes_flag() { writes.extend(halves) } else { reads.extend(halves) }
        }
        writes
            .extend((inst.is(Opcode::Mach) || inst.destination.storage == Storage::Accumulator).then_some(ACCUMULATOR));
        (reads, writes)
    }

    /// The edges into each instruction of a block.
    pub fn graph(&mut self, block: &[Inst]) -> Vec<Edges> {
        let (mut graph, mut used) = (Vec::with_capacity(block.len()), Vec::new());
        let delays: Vec<u32> = block.iter().map(|inst| timing::issue(inst) + timing::latency(inst)).collect();
        for (inst, index) in block.iter().zip(0..) {
            let ((reads, writes), mut edges) = (self.touched(inst), Edges::new());
            let mut follow = |earlier: u32, delay: u32| match edges.last_mut() {
                Some(last) if last.0 == earlier => last.1 = last.1.max(delay),
                _ => edges.push((earlier, delay)),
            };
            for &resource in reads.iter().chain(&writes) {
                // Messages keep their order without waiting for each other.
                let delay = |writer: u32| if resource < FLAGS { 0 } else { delays[writer as usize] };
                self.writers[resource].into_iter().for_each(|writer| follow(writer, delay(writer)));
            }
            for &resource in &writes {
                self.readers[resource].drain(..).for_each(|reader| follow(reader, 0));
                self.writers[resource] = Some(index);
            }
            reads.iter().for_each(|&resource| self.readers[resource].push(index));
            used.extend(reads.into_iter().chain(writes));
            graph.push(edges);
        }
        for resource in used {
            self.writers[resource] = None;
            self.readers[resource].clear();
        }
        graph
    }
}
