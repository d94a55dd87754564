//! Private arrays in registers. Each dword of an array is a vector, and `a0` picks among them.

use cruller_intel_isa::{Opcode, Type};
use cruller_ir::passes::Address;
use cruller_ir::{InstData, Op, Slot};
use cruller_program::intel::ThreadItem;

use super::Selector;
use super::leaves::Common;
use crate::machine::{Action, Channels, Operand, ROW};

impl Selector<'_> {
    /// Selects a load or a store of dwords of a slot.
    pub(super) fn array_access(&mut self, data: &InstData, slot: Slot, address: Address) {
        let lanes = self.lanes();
        let size = self.function.slots[slot].size.next_multiple_of(4);
        let bytes = size * lanes;
        let array = self.common(Common::Array(slot), Channels::unmasked(bytes / 4), |this| {
            let array = this.out.program.add_reg(bytes, Type::UD);
            this.out.program.regs[array.reg().expect("it is new")].is_array = true;
            this.push(Action::Declare, array, &[]);
            array
        });
        for (&element, index) in data.elements().iter().zip(0..) {
            let byte = (address.displacement as u32).wrapping_add(4 * index);
            let (start, is_element) = (byte.wrapping_mul(lanes), byte < size && byte.is_multiple_of(4));
            self.across(false, |this| {
                let offset = address.offset.map(|offset| {
                    // The lanes agree on where they store, even if lowering has since hidden that from the shapes.
                    let is_uniform = data.op == Op::Store || this.is_uniform(offset);
                    let channels = if is_uniform { Channels::SCALAR } else { this.channels };
                    this.within(channels, |this| {
                        let offset = this.raw(offset);
                        this.alu(Opcode::Shl, Type::UD, &[offset, Operand::immediate(lanes.ilog2())])
                    })
                });
                let value = if data.op == Op::Store { this.raw(element) } else { this.temporary(Type::UD) };
                match (offset, data.op) {
                    // Lowering can turn an index into a constant, and in code that never runs that may be any number.
                    (None, Op::Store) if !is_element => {}
                    (None, _) if !is_element => this.mov(value, Operand::ZERO),
                    (None, Op::Store) => this.mov(array.at(start).skip(this.channels.first), value),
                    (None, _) => this.mov(value, array.at(start).skip(this.channels.first)),
                    (Some(offset), Op::Store) => this.write_element((array, bytes), offset, start, value),
                    (Some(offset), _) => this.read_element((array, bytes), offset, start, value),
                }
                if data.op == Op::Load {
                    this.define(element, value);
                }
            });
        }
    }

    fn read_element(&mut self, table: (Operand, u32), offset: Operand, start: u32, result: Operand) {
        let own = self.common(Common::LaneOffsets(self.channels.first), self.channels, |this| {
            let lane = this.thread_item(ThreadItem::Lane);
            this.alu(Opcode::Shl, Type::UD, &[lane, Operand::immediate(2)])
        });
        let offsets = self.alu(Opcode::Add, Type::UD, &[own, offset]);
        self.gather_into(result, table, offsets, start);
    }

    fn write_element(&mut self, (array, bytes): (Operand, u32), offset: Operand, start: u32, value: Operand) {
        for (skip, piece) in self.channels.pieces(ROW / 4) {
            let sources = [value.skip(skip), offset, Operand::immediate(start.wrapping_add(4 * piece.first))];
            self.within(piece, |this| _ = this.push(Action::Scatter(bytes), array, &sources));
        }
    }
}
