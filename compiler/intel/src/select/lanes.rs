//! Operations across the lanes of a thread.

use cruller_intel_isa::{Condition, Opcode, Type};
use cruller_ir::{InstData, Op, Value};

use super::leaves::Common;
use super::{Parts, Selector};
use crate::machine::{Action, Channels, HALF, Operand, Storage};

/// The addresses that `a0` holds on every chip.
const ADDRESSES: u32 = 8;

impl Selector<'_> {
    /// Selects a ballot, a shuffle or a broadcast.
    pub(super) fn lane_operation(&mut self, data: &InstData) {
        let (result, value) = (data.results[0], data.operands[0]);
        if data.op == Op::Ballot {
            let ballot = self.ballot(|this| this.raw(value));
            return self.define(result, ballot);
        }
        let (table, lane) = (self.table(value, 0, 0), data.operands[1]);
        self.across(self.is_uniform(result), |this| {
            // Only the active lanes need name the same lane.
            let lane = this.any_lane(lane, true)[0].view(Type::UD);
            let chosen = this.gather(table, lane);
            this.define(result, chosen);
        });
    }

    /// A scalar with a bit for each active lane in which a mask is set.
    fn ballot(&mut self, mut mask: impl FnMut(&mut Self) -> Operand) -> Operand {
        let ty = if self.lanes() > HALF { Type::UD } else { Type::UW };
        let (flag, bits) = (Some(self.flags.fresh()), Operand::new(Storage::Flag, ty, 0));
        self.within(Channels::SCALAR, |this| this.emit(Opcode::Mov, bits, &[Operand::ZERO.view(ty)]).flag = flag);
        self.across(false, |this| {
            let mask = mask(this);
            let compare = this.emit(Opcode::Cmp, Operand::NULL.with_stride(1), &[mask, Operand::ZERO]);
            (compare.flag, compare.condition) = (flag, Some(Condition::Ne));
        });
        let ballot = self.within(Channels::SCALAR, |this| this.alu(Opcode::Mov, Type::UD, &[bits]));
        self.last().flag = flag;
        ballot
    }

    /// One dword of one part of a value, for all lanes side by side; or a scalar.
    fn table(&mut self, value: Value, part: usize, offset: u32) -> Operand {
        let mut halves = Vec::new();
        self.across(false, |this| halves.push((this.channels, this.home(value)[part].view(Type::UD).at(offset))));
        match halves[..] {
            [(_, scalar), ..] if scalar.stride == 0 => scalar,
            [(_, packed)] if packed.stride == 1 => packed,
            _ => {
                let table = self.out.program.add_reg(4 * self.lanes(), Type::UD);
                for (channels, half) in halves {
                    self.within(channels, |this| this.mov(table.skip(channels.first), half));
                }
                table
            }
        }
    }

    /// The elements of a table that lane numbers choose.
    fn gather(&mut self, table: Operand, lane: Operand) -> Operand {
        let bytes = 4 * self.lanes();
        if table.stride == 0 {
            return table;
        }
        if let Some(lane) = lane.as_immediate() {
            // A copy, since lanes that go another way may reuse their parts of the table while this lives.
            return self.alu(Opcode::Mov, Type::UD, &[table.skip(lane % self.lanes()).with_stride(0)]);
        }
        let offset = self.alu(Opcode::Shl, Type::UD, &[lane, Operand::immediate(2)]);
        let result = self.temporary(Type::UD);
        self.gather_into(result, (table, bytes), offset, 0);
        result
    }

    /// Reads the dwords of a table of some bytes that lie at offsets from `start`.
    pub(super) fn gather_into(
        &mut self,
        result: Operand,
        (table, bytes): (Operand, u32),
        offsets: Operand,
        start: u32,
    ) {
        for (skip, piece) in self.channels.pieces(ADDRESSES) {
            let sources = [table, offsets.skip(skip), Operand::immediate(start)];
            self.within(piece, |this| _ = this.push(Action::Gather(bytes), result.skip(skip), &sources));
        }
    }

    /// Sees to it that [`Self::parts`] takes all of an instruction's operands from one lane.
    pub(super) fn note_operands(&mut self, operands: &[Value]) {
        let vectors = || operands.iter().filter(|&&value| !self.is_uniform(value));
        self.mixes_vectors = vectors().count() > 1 && vectors().any(|&value| self.function.as_leaf(value).is_none());
    }

    /// A value for the present channels. A scalar instruction gets a vector's element in one lane, for use at once.
    pub(super) fn any_lane(&mut self, value: Value, needs_active_lane: bool) -> Parts {
        let home = self.home(value);
        if self.channels.masked || home.iter().all(|part| part.stride == 0) {
            return home;
        }
        // The first lane is active unless a branch has turned it off.
        let first = home.map(|part| part.with_stride(0));
        if self.divergence == 0 {
            return first;
        }
        // Even then its ids will do, but as they were at the start: its own arm may have reused their registers.
        if self.function.as_leaf(value).is_some() && !needs_active_lane {
            let copy = |this: &mut Self| this.alu(Opcode::Mov, Type::UD, &[first[0]]);
            return [self.common(Common::FirstId(value), Channels::SCALAR, copy), first[1]];
        }
        let active = self.ballot(|_| Operand::immediate(1));
        let lane = self.alu(Opcode::Fbl, Type::UD, &[active]);
        let is_double = self.slot_type(value) == Type::DF;
        let dwords = [(0, 0), if is_double { (0, 4) } else { (1, 0) }].map(|(part, offset)| {
            let table = self.table(value, part, offset);
            self.gather(table, lane)
        });
        if is_double { [self.interleave(dwords), Operand::ZERO] } else { dwords }
    }
}
