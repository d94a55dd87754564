//! The rules of sends and of their messages.

use std::ops::Range;

use cruller_program::Chip;
use cruller_program::Generation::{Gen7, Gen8, Gen9};

use super::{Subject, Verdict, Violation, rule};
use crate::message::{Addressing, Message, Request, Surface};
use crate::{Descriptor, Detail, Options, Place, REGISTER_COUNT, Register, SendDetail};

/// The first register that a send may read when it ends the thread: a new thread may already be given the lower ones.
const FIRST_FINAL_REGISTER: usize = 112;

/// The bits of a descriptor from this one up give the precision of the payload and of the response.
const FIRST_FORMAT_BIT: u32 = 29;

/// The longest response.
const MAX_RESPONSE: u8 = 16;

pub fn check(subject: &Subject) -> Verdict {
    let instruction = subject.instruction;
    let Detail::Send(SendDetail { function, descriptor, extended }) = instruction.detail else { return Ok(()) };
    let constant = |descriptor| if let Descriptor::Immediate(bits) = descriptor { Some(bits) } else { None };
    // Where a register holds a descriptor, the least that it could say is checked.
    let (first_length, response_length) = constant(descriptor).map_or((1, 0), Message::lengths_in);
    let second_length = constant(extended).map_or(0, SendDetail::second_length);
    let controls = Options::NO_DEPENDENCY_CHECK | Options::NO_DEPENDENCY_CLEAR | Options::ACCUMULATOR_WRITE;
    rule(!instruction.options.intersects(controls), "a send has no dependency control and writes no accumulator")?;
    let has_formats = subject.generation >= Gen8 && subject.chip != Chip::Bdw;
    let has_format_bits = constant(descriptor).is_some_and(|bits| bits >> FIRST_FORMAT_BIT != 0);
    rule(has_formats || !has_format_bits, "before Cherryview a descriptor has 29 bits")?;
    rule(first_length > 0, "a message has at least one register")?;
    rule(response_length <= MAX_RESPONSE, "a response has at most 16 registers")?;
    let mut payloads = subject.register_sources().map(|source| source.place);
    let first = registers(payloads.next(), first_length)?;
    let second = registers(payloads.next(), second_length)?;
    let response = match instruction.destination.place {
        Place::NULL => 0..0,
        place => registers(Some(place), response_length.max(1))?,
    };
    rule(!overlap(&first, &second), "the two payloads of a send do not overlap")?;
    let is_hazard = subject.generation >= Gen8 && response.end == REGISTER_COUNT && overlap(&first, &response);
    rule(!is_hazard, "a response that overlaps the payload does not reach r127")?;
    if instruction.has(Options::END_OF_THREAD) {
        let is_high = [first, second].iter().all(|payload| payload.is_empty() || payload.start >= FIRST_FINAL_REGISTER);
        rule(is_high, "the send that ends a thread reads r112 to r127")?;
        rule(response_length == 0, "the send that ends a thread has no response")?;
    }
    match constant(descriptor).and_then(|bits| Message::decode(subject.generation, function, bits).ok()) {
        Some(message) => check_message(subject, message, constant(extended).map(|_| first_length + second_length)),
        None => Ok(()),
    }
}

/// The general registers that a payload or a response takes.
fn registers(place: Option<Place>, length: u8) -> Result<Range<usize>, Violation> {
    let first = match place {
        _ if length == 0 => 0,
        Some(Place::Direct { register: Register::General(number), offset: 0 }) => usize::from(number),
        _ => return Err(Violation::Rule("payloads and responses are whole general registers")),
    };
    let end = first + usize::from(length);
    rule(end <= REGISTER_COUNT, "payloads and responses end within the register file").map(|()| first..end)
}

fn overlap(first: &Range<usize>, second: &Range<usize>) -> bool {
    first.start.max(second.start) < first.end.min(second.end)
}

fn check_message(subject: &Subject, message: Message, payload_length: Option<u8>) -> Verdict {
    let request = message.request;
    let needs_header = match request {
        Request::Block { .. } | Request::Scratch { .. } | Request::MediaBlock { .. } => true,
        Request::Typed { .. } | Request::TypedAtomic { .. } => subject.generation < Gen9,
        _ => false,
    };
    rule(message.header || !needs_header, "the message needs a header")?;
    if let Some(Addressing::A64(surface)) = request.addressing() {
        let is_stateless = matches!(surface, Surface::STATELESS | Surface::STATELESS_INCOHERENT);
        rule(is_stateless, "a message with 64-bit addresses is stateless")?;
        rule(message.header == needs_header, "a message with a 64-bit address for each lane has no header")?;
    }
    match request {
        Request::EndThread => {
            rule(subject.instruction.has(Options::END_OF_THREAD), "the spawner's message needs {EOT}")?
        }
        Request::Fence { commit, .. } | Request::TypedFence { commit } => {
            rule(message.response_length == u8::from(commit), "a fence has a response if it commits")?;
        }
        Request::Block { addressing: Addressing::Offsets(Surface::LOCAL), .. } => {
            rule(subject.generation > Gen7, "Gen7 has no block messages for local memory")?;
        }
        _ => {}
    }
    let Some(lengths) = request.lengths() else { return Ok(()) };
    let expected = u8::from(message.header) + lengths.addresses + lengths.data;
    rule(payload_length.is_none_or(|length| length == expected), "the payload has the length that the request needs")?;
    rule(message.response_length == lengths.response, "the response has the length that the request gives")
}
