//! Gives each register a place for the whole of its life, in one sweep.

use cranelift_entity::SecondaryMap;

use super::lives::Lives;
use crate::machine::{Action, Program, ROW, ROWS, Reg};

/// The rows to give out. The last is kept for the message that ends the thread.
const USABLE: u32 = ROWS - 1;

const DWORDS: usize = ROW as usize / 4;

/// For how many instructions a row rests before a roomy allocation reuses it, so that messages can finish reading it.
const REST: u32 = 8;

/// The address of each register.
pub type Places = SecondaryMap<Reg, u32>;

/// How freely rows are given out.
#[derive(Clone, Copy)]
pub struct Style {
    /// The rows over which scalars are spread before any two share one. The hardware tracks dependences by whole
    /// rows, so scalars that share one wait for each other.
    scalar_rows: usize,
    /// The instructions for which a row rests between uses, if others are free.
    rest: u32,
}

impl Style {
    /// From the one that gives the fastest code to the one that needs the fewest rows.
    pub const ALL: [Self; 4] = [
        Self { scalar_rows: 32, rest: REST },
        Self { scalar_rows: 12, rest: 0 },
        Self { scalar_rows: 4, rest: 0 },
        Self { scalar_rows: 0, rest: 0 },
    ];
}

struct Assigner<'a> {
    program: &'a Program,
    lives: &'a Lives,
    style: Style,
    places: Places,
    /// For each dword and each row, one more than the last instruction that needs it.
    dword_free_from: [[u32; DWORDS]; ROWS as usize],
    row_free_from: [u32; ROWS as usize],
    /// The rows that scalars share, from the one that took a scalar longest ago.
    shared: Vec<u32>,
}

/// Finds places, if it can.
pub fn assign(program: &Program, lives: &Lives, style: Style) -> Option<Places> {
    let mut order: Vec<Reg> = lives.iter().filter(|(_, life)| !life.ends.is_empty()).map(|(reg, _)| reg).collect();
    order.sort_by_key(|&reg| (program.regs[reg].fixed.is_none(), lives[reg].start));
    let mut assigner = Assigner {
        program,
        lives,
        style,
        places: Places::with_capacity(program.regs.len()),
        dword_free_from: [[0; DWORDS]; ROWS as usize],
        row_free_from: [0; ROWS as usize],
        shared: Vec::new(),
    };
    for reg in order {
        let place = program.regs[reg].fixed.or_else(|| assigner.find(reg))?;
        assigner.occupy(reg, place);
    }
    Some(assigner.places)
}

impl Assigner<'_> {
    fn occupy(&mut self, reg: Reg, place: u32) {
        self.places[reg] = place;
        let dwords = self.program.regs[reg].bytes.min(ROW) as usize / 4;
        for (row, &end) in ((place / ROW) as usize..).zip(&self.lives[reg].ends) {
            self.dword_free_from[row][(place % ROW) as usize / 4..][..dwords].fill(end + 1);
            self.row_free_from[row] = self.row_free_from[row].max(end + 1);
        }
    }

    fn find(&mut self, reg: Reg) -> Option<u32> {
        let (data, life) = (&self.program.regs[reg], &self.lives[reg]);
        if data.bytes < ROW {
            return self.share(data.bytes, life.start);
        }
        let rested = life.start.checked_sub(self.style.rest).filter(|_| self.style.rest > 0);
        let rested = rested.and_then(|start| self.free_rows(data.rows(), start));
        rested.or_else(|| self.in_place(reg)).or_else(|| self.free_rows(data.rows(), life.start))
    }

    /// The place of a source that dies where a register is born, if each channel would overwrite only what it reads.
    fn in_place(&self, reg: Reg) -> Option<u32> {
        let (life, bytes) = (&self.lives[reg], self.program.regs[reg].bytes);
        let inst = &self.program.insts[life.start as usize];
        let is_simple =
            matches!(inst.action, Action::Alu(_) | Action::Math(_)) && inst.write() == Some((reg, 0..bytes));
        let place_of = |index: usize| Some(self.places[inst.sources[index].reg()?] + inst.sources[index].offset);
        (0..3).filter(|_| is_simple && bytes >= ROW).filter_map(place_of).find(|&place| {
            let rows = (place / ROW) as usize..(place + bytes).div_ceil(ROW) as usize;
            let is_aligned = |index: usize| match place_of(index) {
                Some(start) if start < place + bytes && place < start + inst.source_span(index).len() as u32 => {
                    start == place && inst.sources[index].pitch() == inst.destination.pitch()
                }
                _ => true,
            };
            place % ROW == 0
                && rows.end <= USABLE as usize
                && self.row_free_from[rows].iter().all(|&from| from <= life.start + 1)
                && (0..3).all(is_aligned)
        })
    }

    /// The place of some consecutive rows that are free from `start`. Single rows come from the top, and longer runs
    /// from even rows at the bottom, so that few gaps are left.
    fn free_rows(&mut self, count: u32, start: u32) -> Option<u32> {
        let is_free = |&first: &u32| {
            first + count <= USABLE
                && self.row_free_from[first as usize..][..count as usize].iter().all(|&from| from <= start)
        };
        let first = match count {
            1 => (0..USABLE).rev().find(is_free),
            _ => (0..USABLE).step_by(2).chain((1..USABLE).step_by(2)).find(is_free),
        }?;
        self.shared.retain(|row| !(first..first + count).contains(row));
        Some(first * ROW)
    }

    /// A place for a scalar.
    fn share(&mut self, bytes: u32, start: u32) -> Option<u32> {
        self.shared.retain(|&row| self.row_free_from[row as usize] > start);
        let gap = |row: u32| {
            let mut slots = self.dword_free_from[row as usize].chunks(bytes as usize / 4);
            slots.position(|slot| slot.iter().all(|&from| from <= start)).map(|slot| row * ROW + slot as u32 * bytes)
        };
        let gap = self.shared.iter().find_map(|&row| gap(row));
        let wants_row = gap.is_none() || self.shared.len() < self.style.scalar_rows;
        let place = if wants_row { self.free_rows(1, start).or(gap) } else { gap }?;
        self.shared.retain(|&row| row != place / ROW);
        self.shared.push(place / ROW);
        Some(place)
    }
}
