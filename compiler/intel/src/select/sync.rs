//! Barriers and fences, and the start and the end of the thread.

use cruller_intel_isa::message::{self, Addressing, Request, SamplerOp};
use cruller_intel_isa::{Opcode, Register, Type};
use cruller_ir::{Flags, InstData, Op};
use cruller_program::Generation;
use cruller_program::intel::Surface;

use super::Selector;
use super::leaves::Common;
use super::message::{Item, Message};
use crate::chip::Abilities;
use crate::machine::{Action, Areas, Channels, Inst, Operand, ROW, ROWS, Storage};

/// The dword of the header, and of a barrier's message, that holds the barrier's id.
const BARRIER_ID_DWORD: u32 = 2;

/// The bits of `cr0` that keep subnormal doubles and halves.
const SUBNORMAL_DOUBLES: u32 = 1 << 6;
const SUBNORMAL_HALVES: u32 = 1 << 10;

impl Selector<'_> {
    /// Selects a barrier or a fence.
    pub(super) fn synchronise(&mut self, data: &InstData) {
        let is_local = data.op != Op::SubGroupBarrier && !data.flags.intersects(Flags::GLOBAL | Flags::IMAGE);
        let areas = if is_local { Areas::LOCAL } else { Areas::VISIBLE };
        self.push(Action::Order(areas), Operand::NULL, &[]);
        self.fence(data.flags);
        let is_one_thread = self.facts.local_size.is_some_and(|size| size.iter().product::<u32>() <= self.lanes());
        if data.op == Op::Barrier && !is_one_thread {
            self.barrier(areas);
        }
    }

    /// Orders the accesses to some spaces. Local memory serves a group's messages in order, so it needs no message.
    pub(super) fn fence(&mut self, spaces: Flags) {
        if spaces.intersects(Flags::GLOBAL | Flags::IMAGE) {
            self.request_and_wait(Request::Fence { commit: true, flush: 0 });
        }
        let image = self.out.surfaces.iter().position(|surface| !matches!(surface, Surface::Buffer(_)));
        if let Some(index) = image.filter(|_| spaces.contains(Flags::IMAGE)) {
            if self.chip.is_gen7() {
                self.request_and_wait(Request::TypedFence { commit: true });
            }
            let (op, surface) = (SamplerOp::Flush, message::Surface(index as u8));
            self.request_and_wait(Request::Sample { op, surface, sampler: 0, lanes: 32, half_response: false });
        }
    }

    fn signal(&mut self, request: Request, header: Operand, response: u32, writes: Areas) -> Operand {
        let message = Message {
            request,
            address: &[Item::Row(header.with_stride(1))],
            data: &[],
            response,
            reads: writes,
            writes,
        };
        self.within(Channels::ROW, |this| this.send(message))
    }

    fn request_and_wait(&mut self, request: Request) {
        let response = self.signal(request, Operand::header(0), 1, Areas::VISIBLE);
        self.within(Channels::ROW, |this| this.mov(Operand::NULL.with_stride(1), response));
    }

    fn barrier(&mut self, areas: Areas) {
        let mask = if self.chip.generation() >= Generation::Gen9 { 0x8f00_0000 } else { 0x0f00_0000 };
        let sources = [Operand::header(BARRIER_ID_DWORD), Operand::immediate(mask)];
        let payload = self.common(Common::Barrier, Channels::ROW, |this| this.alu(Opcode::And, Type::UD, &sources));
        self.signal(Request::Barrier, payload, 0, areas);
        self.push(Action::Wait(areas), Operand::NULL, &[]);
    }

    /// The last message must come from one of the last 16 registers.
    pub(super) fn end_thread(&mut self) {
        let header = Operand::header(0).with_stride(1);
        let copy = self.within(Channels::ROW, |this| this.alu(Opcode::Mov, Type::UD, &[header]));
        self.out.program.regs[copy.reg().expect("it is new")].fixed = Some((ROWS - 1) * ROW);
        self.signal(Request::EndThread, copy, 0, Areas::ALL);
    }

    /// Starts the thread by setting the modes that its instructions need.
    pub(super) fn set_modes(&mut self) {
        let insts = &mut self.out.program.insts;
        let subnormals = insts.iter().flat_map(Inst::operands).fold(0, |modes, operand| match operand.ty {
            Type::DF => modes | SUBNORMAL_DOUBLES,
            Type::HF => modes | SUBNORMAL_HALVES,
            _ => modes,
        });
        let local = Some(Addressing::Offsets(message::Surface::LOCAL));
        let has_local = insts.iter().filter_map(Inst::send).any(|send| send.request.addressing() == local);
        let mut start_with = |opcode: Opcode, destination: Operand, sources: [Operand; 2]| {
            insts.insert(0, Inst::new(Action::Alu(opcode), Channels::SCALAR, destination, &sources, insts[0].position));
        };
        let mode = |register: Register| Operand::new(Storage::Mode(register), Type::UD, 0);
        if subnormals != 0 {
            start_with(Opcode::Or, mode(Register::Control), [mode(Register::Control), Operand::immediate(subnormals)]);
        }
        // Haswell tells a thread where its local memory is, but leaves it to tell the data port.
        if has_local && self.chip.generation() == Generation::Gen75 {
            start_with(Opcode::Shr, mode(Register::State(0)).at(4), [Operand::header(0), Operand::immediate(16)]);
        }
    }
}
