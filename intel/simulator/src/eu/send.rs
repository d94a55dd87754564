//! The EU's side of a send: gathers the payload, and times the response.

use std::ops::Range;

use cruller_intel_isa::message::{Message, Request};
use cruller_intel_isa::{Descriptor, Instruction, Options, Place, REGISTER_COUNT, Register, SendDetail};
use cruller_program::Generation;
use smallvec::SmallVec;

use super::enable::Enable;
use super::{Status, Thread};
use crate::Cause;
use crate::fault::require;
use crate::shared::{Envelope, SharedFunctions};

/// A send, ready to run.
pub struct Send {
    generation: Generation,
    detail: SendDetail,
    /// The meaning of the descriptor, if that is a constant.
    message: Option<Message>,
    enable: Enable,
    /// The first registers of the two payloads and of the response, unless they are null.
    places: [Option<u8>; 3],
    ends_thread: bool,
}

impl Send {
    pub fn new(generation: Generation, instruction: &Instruction, detail: SendDetail) -> Result<Self, Cause> {
        let register = |place: Place| match place.register() {
            Some(Register::General(number)) => Ok(Some(number)),
            Some(Register::Null) => Ok(None),
            _ => Err(Cause::NotSimulated("a message outside the direct general registers".into())),
        };
        let source = |index: usize| instruction.sources[index].as_register().map_or(Place::NULL, |source| source.place);
        let message = match detail.descriptor {
            Descriptor::Immediate(bits) => {
                Some(Message::decode(generation, detail.function, bits).map_err(Cause::illegal)?)
            }
            Descriptor::Address(_) => None,
        };
        Ok(Self {
            generation,
            detail,
            message,
            enable: Enable::of(instruction),
            places: [register(source(0))?, register(source(1))?, register(instruction.destination.place)?],
            ends_thread: instruction.has(Options::END_OF_THREAD),
        })
    }
}

/// The registers of a payload or response.
fn span(first: Option<u8>, length: u8) -> Result<Range<usize>, Cause> {
    let Some(first) = first.map(usize::from) else { return Ok(0..0) };
    let end = first + usize::from(length);
    require!(end <= REGISTER_COUNT, "the message runs past the last register");
    Ok(first..end)
}

impl Thread {
    fn descriptor(&self, descriptor: Descriptor) -> u32 {
        match descriptor {
            Descriptor::Immediate(bits) => bits,
            Descriptor::Address(index) => self.registers.address(index),
        }
    }

    pub(super) fn send(&mut self, send: &Send, shared: &mut SharedFunctions) -> Result<(), Cause> {
        let message = match send.message {
            Some(message) => message,
            None => Message::decode(send.generation, send.detail.function, self.descriptor(send.detail.descriptor))
                .map_err(Cause::illegal)?,
        };
        let first = span(send.places[0], message.payload_length)?;
        let second = span(send.places[1], SendDetail::second_length(self.descriptor(send.detail.extended)))?;
        let response = span(send.places[2], message.response_length)?;
        for registers in [&first, &second, &response] {
            self.scoreboard.wait_for(registers.clone());
        }
        let mut payload = SmallVec::<u32, 128>::from(self.registers.general(first.clone()));
        payload.extend(self.registers.general(second.clone()));

        let lanes = send.enable.running(&self.registers, self.flow.active);
        let (local_page, clock) = (self.registers.local_page(), self.scoreboard.clock());
        let mut dropped = SmallVec::<u32, 8>::new();
        let response_dwords = if send.places[2].is_some() {
            self.registers.general_mut(response.clone())
        } else {
            dropped.resize(usize::from(message.response_length) * crate::launch::DWORDS, 0);
            &mut dropped
        };
        let envelope =
            Envelope { header: message.header, payload: &payload, response: response_dwords, lanes, local_page, clock };
        let footprint = shared.receive(message.request, envelope)?;
        shared.load.spills += u64::from(matches!(message.request, Request::Scratch { .. }));
        let registers = message.response_length.max((first.len() + second.len()) as u8);
        self.scoreboard.expect(response, shared.load.message(&footprint, registers));

        require!(
            send.ends_thread == (message.request == Request::EndThread),
            "only the spawner's message ends a thread"
        );
        if send.ends_thread {
            if let Some(offset) = self.flow.straggler() {
                return Err(Cause::Illegal(format!("the thread ends while channels wait at offset {offset:#x}")));
            }
            self.status = Status::Ended;
        }
        Ok(())
    }
}
