//! Messages as descriptors.
//!
//! Source: "Shared Functions" in the Ivy Bridge manual, volume 4 part 1, and the message descriptors in the Skylake
//! manual, volume 2d.

use cruller_program::Generation::{self, Gen7, Gen8, Gen9, Gen75};

use super::Direction::{Read, Write};
use super::SharedFunction::{ConstantCache, DataCache0, DataCache1, RenderCache};
use super::*;

/// Why a descriptor and a [`Message`] do not correspond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MessageError {
    /// The descriptor is reserved, or asks for something that compute kernels do not use.
    #[error("the descriptor {descriptor:#010x} is no known message to {function:?}")]
    Unknown {
        /// The receiver.
        function: SharedFunction,
        /// The descriptor.
        descriptor: u32,
    },
    /// The generation has no such message.
    #[error("this generation has no such message as {0:?}")]
    Unavailable(Message),
}

/// A field of a descriptor, from its highest to its lowest bit.
#[derive(Clone, Copy)]
struct Bits(u32, u32);

impl Bits {
    fn mask(self) -> u32 {
        (2 << (self.0 - self.1)) - 1
    }

    fn get(self, descriptor: u32) -> u32 {
        descriptor >> self.1 & self.mask()
    }

    fn put(self, value: impl Into<u32>) -> Option<u32> {
        Some(value.into()).filter(|&value| value <= self.mask()).map(|value| value << self.1)
    }

    /// The entry of `meanings` that the field selects. Zero stands for a reserved value.
    fn get_from(self, descriptor: u32, meanings: &[u8]) -> Option<u8> {
        meanings.get(self.get(descriptor) as usize).copied().filter(|&meaning| meaning != 0)
    }

    fn put_from(self, value: u8, meanings: &[u8]) -> Option<u32> {
        self.put(meanings.iter().position(|&meaning| meaning == value && value != 0)? as u32)
    }
}

const PAYLOAD_LENGTH: Bits = Bits(28, 25);
const RESPONSE_LENGTH: Bits = Bits(24, 20);
const HEADER: Bits = Bits(19, 19);
const SURFACE: Bits = Bits(7, 0);
const PORT_MESSAGE: Bits = Bits(18, 14);

const DISABLED_CHANNELS: Bits = Bits(11, 8);
const UNTYPED_LANES: (Bits, &[u8]) = (Bits(13, 12), &[0, 16, 8]);
const DWORD_LANES: (Bits, &[u8]) = (Bits(9, 8), &[0, 0, 8, 16]);
const BYTE_LANES: (Bits, &[u8]) = (Bits(8, 8), &[8, 16]);
const BYTE_COUNT: (Bits, &[u8]) = (Bits(11, 10), &[1, 2, 4]);
const A64_ELEMENT: (Bits, &[u8]) = (Bits(9, 8), &[1, 4, 8]);
const A64_COUNT: (Bits, &[u8]) = (Bits(11, 10), &[1, 2, 4, 8]);
const A64_LANES: (Bits, &[u8]) = (Bits(12, 12), &[8, 16]);
const BLOCK_SIZE: Bits = Bits(10, 8);
const A64_BLOCK_UNALIGNED: Bits = Bits(12, 11);
const ATOMIC_OP: Bits = Bits(11, 8);
const ATOMIC_LANES: (Bits, &[u8]) = (Bits(12, 12), &[16, 8]);
const ATOMIC_WIDE: Bits = Bits(12, 12);
const ATOMIC_HIGH_SLOTS: Bits = Bits(12, 12);
const ATOMIC_RETURNS: Bits = Bits(13, 13);
/// Sets the floating-point operations of [`AtomicOp`] apart from the integer ones with the same code.
const FLOAT_ATOMIC: u8 = 16;
const TYPED_SLOTS: Bits = Bits(13, 12);
const FENCE_FLUSH: Bits = Bits(12, 8);
const FENCE_COMMIT: Bits = Bits(13, 13);

const SCRATCH: Bits = Bits(18, 18);
const SCRATCH_WRITE: Bits = Bits(17, 17);
const SCRATCH_DWORD_MASK: Bits = Bits(16, 16);
const SCRATCH_SIZE: Bits = Bits(13, 12);
const SCRATCH_OFFSET: Bits = Bits(11, 0);

const SAMPLER_INDEX: Bits = Bits(11, 8);
const SAMPLER_OP: Bits = Bits(16, 12);
const SAMPLER_LANES: (Bits, &[u8]) = (Bits(18, 17), &[4, 8, 16, 32]);
const SAMPLER_HALF_RESPONSE: Bits = Bits(30, 30);

const GATEWAY_OP: Bits = Bits(2, 0);
const GATEWAY_BARRIER: u32 = 4;
const GATEWAY_NOTIFY: Bits = Bits(16, 15);

const SPAWNER_SPAWNS: Bits = Bits(0, 0);
/// A compute thread owns no URB handle, so it must ask the spawner not to free one.
const SPAWNER_KEEPS_URB: Bits = Bits(4, 4);

/// The messages of the data ports.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Block(Direction, Cache),
    UnalignedBlock(Cache),
    Dwords(Direction, Cache),
    Bytes(Direction),
    Untyped(Direction),
    Atomic { float: bool },
    Typed(Direction),
    TypedAtomic,
    MediaBlock(Direction),
    Fence,
    TypedFence,
    A64Scattered(Direction),
    A64Untyped(Direction),
    A64Atomic { float: bool },
    A64Block(Direction),
}

/// Each message with its port, its code there, and the first and last generation that has it so.
const PORT_MESSAGES: &[(Kind, SharedFunction, u32, Generation, Generation)] = &[
    (Kind::Block(Read, Cache::Data), DataCache0, 0x00, Gen7, Gen9),
    (Kind::UnalignedBlock(Cache::Data), DataCache0, 0x01, Gen7, Gen9),
    (Kind::Dwords(Read, Cache::Data), DataCache0, 0x03, Gen7, Gen9),
    (Kind::Bytes(Read), DataCache0, 0x04, Gen7, Gen9),
    (Kind::Untyped(Read), DataCache0, 0x05, Gen7, Gen7),
    (Kind::Atomic { float: false }, DataCache0, 0x06, Gen7, Gen7),
    (Kind::Fence, DataCache0, 0x07, Gen7, Gen9),
    (Kind::Block(Write, Cache::Data), DataCache0, 0x08, Gen7, Gen9),
    (Kind::Dwords(Write, Cache::Data), DataCache0, 0x0b, Gen7, Gen9),
    (Kind::Bytes(Write), DataCache0, 0x0c, Gen7, Gen9),
    (Kind::Untyped(Write), DataCache0, 0x0d, Gen7, Gen7),
    (Kind::Block(Read, Cache::Constant), ConstantCache, 0x00, Gen7, Gen9),
    (Kind::UnalignedBlock(Cache::Constant), ConstantCache, 0x01, Gen7, Gen9),
    (Kind::Dwords(Read, Cache::Constant), ConstantCache, 0x03, Gen7, Gen9),
    (Kind::MediaBlock(Read), RenderCache, 0x04, Gen7, Gen7),
    (Kind::Typed(Read), RenderCache, 0x05, Gen7, Gen7),
    (Kind::TypedAtomic, RenderCache, 0x06, Gen7, Gen7),
    (Kind::TypedFence, RenderCache, 0x07, Gen7, Gen7),
    (Kind::MediaBlock(Write), RenderCache, 0x0a, Gen7, Gen7),
    (Kind::Typed(Write), RenderCache, 0x0d, Gen7, Gen7),
    (Kind::Untyped(Read), DataCache1, 0x01, Gen75, Gen9),
    (Kind::Atomic { float: false }, DataCache1, 0x02, Gen75, Gen9),
    (Kind::MediaBlock(Read), DataCache1, 0x04, Gen75, Gen9),
    (Kind::Typed(Read), DataCache1, 0x05, Gen75, Gen9),
    (Kind::TypedAtomic, DataCache1, 0x06, Gen75, Gen9),
    (Kind::Untyped(Write), DataCache1, 0x09, Gen75, Gen9),
    (Kind::MediaBlock(Write), DataCache1, 0x0a, Gen75, Gen9),
    (Kind::Typed(Write), DataCache1, 0x0d, Gen75, Gen9),
    (Kind::A64Scattered(Read), DataCache1, 0x10, Gen8, Gen9),
    (Kind::A64Untyped(Read), DataCache1, 0x11, Gen8, Gen9),
    (Kind::A64Atomic { float: false }, DataCache1, 0x12, Gen8, Gen9),
    (Kind::A64Block(Read), DataCache1, 0x14, Gen8, Gen9),
    (Kind::A64Block(Write), DataCache1, 0x15, Gen8, Gen9),
    (Kind::A64Untyped(Write), DataCache1, 0x19, Gen8, Gen9),
    (Kind::A64Scattered(Write), DataCache1, 0x1a, Gen8, Gen9),
    (Kind::Atomic { float: true }, DataCache1, 0x1b, Gen9, Gen9),
    (Kind::A64Atomic { float: true }, DataCache1, 0x1d, Gen9, Gen9),
];

fn port_messages(generation: Generation) -> impl Iterator<Item = (Kind, SharedFunction, u32)> {
    let exists = move |row: &&(_, _, _, Generation, Generation)| (row.3..=row.4).contains(&generation);
    PORT_MESSAGES.iter().filter(exists).map(|&(kind, function, code, ..)| (kind, function, code))
}

fn scratch_sizes(generation: Generation) -> &'static [u8] {
    if generation < Gen8 { &[1, 2, 0, 4] } else { &[1, 2, 4, 8] }
}

/// The values of [`TYPED_SLOTS`] for the low and the high lanes.
fn typed_slots(generation: Generation) -> [u32; 2] {
    if generation == Gen7 { [0, 2] } else { [1, 2] }
}

fn sampler_has(generation: Generation, op: SamplerOp) -> bool {
    generation >= Gen9 || !matches!(op, SamplerOp::SampleLevelZero | SamplerOp::LoadLevelZero)
}

impl Message {
    /// The lengths of the payload and of the response, which every descriptor has in the same place.
    pub fn lengths_in(descriptor: u32) -> (u8, u8) {
        (PAYLOAD_LENGTH.get(descriptor) as u8, RESPONSE_LENGTH.get(descriptor) as u8)
    }

    /// The meaning of a descriptor. Bits that are only hints to a cache are dropped.
    pub fn decode(generation: Generation, function: SharedFunction, descriptor: u32) -> Result<Self, MessageError> {
        let request = decode_request(generation, function, descriptor);
        let (payload_length, response_length) = Self::lengths_in(descriptor);
        let request = request.ok_or(MessageError::Unknown { function, descriptor })?;
        Ok(Self { request, header: HEADER.get(descriptor) != 0, payload_length, response_length })
    }

    /// The receiver and the descriptor.
    pub fn encode(&self, generation: Generation) -> Result<(SharedFunction, u32), MessageError> {
        let encoded = || {
            let (function, request) = encode_request(generation, self.request)?;
            let lengths = PAYLOAD_LENGTH.put(self.payload_length)? | RESPONSE_LENGTH.put(self.response_length)?;
            // A request whose parts do not go together decodes as another.
            (decode_request(generation, function, request)? == self.request)
                .then_some((function, request | lengths | HEADER.put(self.header)?))
        };
        encoded().ok_or(MessageError::Unavailable(*self))
    }
}

fn decode_request(generation: Generation, function: SharedFunction, descriptor: u32) -> Option<Request> {
    let is_set = |bits: Bits| bits.get(descriptor) != 0;
    match function {
        SharedFunction::Gateway => (GATEWAY_OP.get(descriptor) == GATEWAY_BARRIER).then_some(Request::Barrier),
        SharedFunction::Spawner => (!is_set(SPAWNER_SPAWNS)).then_some(Request::EndThread),
        SharedFunction::Sampler => Some(Request::Sample {
            op: SamplerOp::from_repr(SAMPLER_OP.get(descriptor) as u8).filter(|&op| sampler_has(generation, op))?,
            surface: Surface(SURFACE.get(descriptor) as u8),
            sampler: SAMPLER_INDEX.get(descriptor) as u8,
            lanes: SAMPLER_LANES.0.get_from(descriptor, SAMPLER_LANES.1)?,
            half_response: generation >= Gen8 && is_set(SAMPLER_HALF_RESPONSE),
        }),
        DataCache0 if is_set(SCRATCH) => Some(Request::Scratch {
            direction: if is_set(SCRATCH_WRITE) { Write } else { Read },
            registers: SCRATCH_SIZE.get_from(descriptor, scratch_sizes(generation))?,
            offset: SCRATCH_OFFSET.get(descriptor) as u16,
            dword_mask: is_set(SCRATCH_DWORD_MASK),
        }),
        _ => {
            let code = PORT_MESSAGE.get(descriptor);
            let (kind, ..) = port_messages(generation).find(|row| (row.1, row.2) == (function, code))?;
            decode_port_request(generation, kind, descriptor)
        }
    }
}

fn decode_port_request(generation: Generation, kind: Kind, descriptor: u32) -> Option<Request> {
    let get = |bits: Bits| bits.get(descriptor) as u8;
    let coded = |(bits, meanings): (Bits, &[u8])| bits.get_from(descriptor, meanings);
    let surface = Surface(get(SURFACE));
    let addressing = match kind {
        Kind::A64Scattered(_) | Kind::A64Untyped(_) | Kind::A64Atomic { .. } | Kind::A64Block(_) => {
            Addressing::A64(surface)
        }
        _ => Addressing::Offsets(surface),
    };
    let channels = Some(Channels(!get(DISABLED_CHANNELS) & 0xf)).filter(|channels| channels.count() > 0);
    let op = |float| AtomicOp::from_repr(get(ATOMIC_OP) | if float { FLOAT_ATOMIC } else { 0 });
    let returns = get(ATOMIC_RETURNS) != 0;
    let block = |direction, aligned, cache| {
        Some(Request::Block { direction, addressing, size: BlockSize::from_repr(get(BLOCK_SIZE))?, aligned, cache })
    };
    let scattered = |direction, lanes, element, count, cache| {
        Some(Request::Scattered { direction, addressing, lanes: coded(lanes)?, element, count, cache })
    };
    match kind {
        Kind::Block(direction, cache) => block(direction, true, cache),
        Kind::UnalignedBlock(cache) => block(Read, false, cache),
        Kind::A64Block(direction) => match (get(A64_BLOCK_UNALIGNED), direction) {
            (0, _) => block(direction, true, Cache::Data),
            (1, Read) => block(direction, false, Cache::Data),
            _ => None,
        },
        Kind::Dwords(direction, cache) => scattered(direction, DWORD_LANES, 4, 1, cache),
        Kind::Bytes(direction) => scattered(direction, BYTE_LANES, 1, coded(BYTE_COUNT)?, Cache::Data),
        Kind::A64Scattered(direction) => {
            scattered(direction, A64_LANES, coded(A64_ELEMENT)?, coded(A64_COUNT)?, Cache::Data)
        }
        Kind::Untyped(direction) | Kind::A64Untyped(direction) => {
            Some(Request::Untyped { direction, addressing, lanes: coded(UNTYPED_LANES)?, channels: channels? })
        }
        Kind::Atomic { float } => {
            Some(Request::Atomic { op: op(float)?, addressing, lanes: coded(ATOMIC_LANES)?, wide: false, returns })
        }
        Kind::A64Atomic { float } => Some(Request::Atomic {
            op: op(float)?,
            addressing,
            lanes: 8,
            wide: !float && get(ATOMIC_WIDE) != 0,
            returns,
        }),
        Kind::Typed(direction) => {
            // Gen7 ignores the lower of the two bits.
            let code = TYPED_SLOTS.get(descriptor) & if generation == Gen7 { 2 } else { 3 };
            let slots = [Slots::Low, Slots::High][typed_slots(generation).iter().position(|&slots| slots == code)?];
            Some(Request::Typed { direction, surface, slots, channels: channels? })
        }
        Kind::TypedAtomic => {
            let slots = if get(ATOMIC_HIGH_SLOTS) != 0 { Slots::High } else { Slots::Low };
            Some(Request::TypedAtomic { op: op(false)?, surface, slots, returns })
        }
        Kind::MediaBlock(direction) => Some(Request::MediaBlock { direction, surface }),
        Kind::Fence => {
            let flush = if generation > Gen7 { get(FENCE_FLUSH) } else { 0 };
            Some(Request::Fence { commit: get(FENCE_COMMIT) != 0, flush })
        }
        Kind::TypedFence => Some(Request::TypedFence { commit: get(FENCE_COMMIT) != 0 }),
    }
}

fn encode_request(generation: Generation, request: Request) -> Option<(SharedFunction, u32)> {
    Some(match request {
        Request::Barrier => (SharedFunction::Gateway, GATEWAY_OP.put(GATEWAY_BARRIER)? | GATEWAY_NOTIFY.put(true)?),
        Request::EndThread => (SharedFunction::Spawner, SPAWNER_KEEPS_URB.put(true)?),
        Request::Sample { op, surface, sampler, lanes, half_response } => {
            let what = SAMPLER_OP.put(op as u8)? | SURFACE.put(surface.0)? | SAMPLER_INDEX.put(sampler)?;
            let how = SAMPLER_LANES.0.put_from(lanes, SAMPLER_LANES.1)? | SAMPLER_HALF_RESPONSE.put(half_response)?;
            (SharedFunction::Sampler, what | how)
        }
        Request::Scratch { direction, registers, offset, dword_mask } => {
            let mode =
                SCRATCH.put(true)? | SCRATCH_WRITE.put(direction == Write)? | SCRATCH_DWORD_MASK.put(dword_mask)?;
            (
                DataCache0,
                mode | SCRATCH_SIZE.put_from(registers, scratch_sizes(generation))? | SCRATCH_OFFSET.put(offset)?,
            )
        }
        _ => {
            let (kind, controls) = encode_port_request(generation, request)?;
            let (_, function, code) = port_messages(generation).find(|row| row.0 == kind)?;
            let surface = request.surface().map_or(0, |surface| surface.0);
            (function, PORT_MESSAGE.put(code)? | controls | SURFACE.put(surface)?)
        }
    })
}

fn encode_port_request(generation: Generation, request: Request) -> Option<(Kind, u32)> {
    use Addressing::{A64, Offsets};
    let coded = |(bits, meanings): (Bits, &[u8]), value| bits.put_from(value, meanings);
    let enable = |channels: Channels| DISABLED_CHANNELS.put(channels.0 ^ 0xf);
    let atomic =
        |op: AtomicOp, returns: bool| Some(ATOMIC_OP.put(op as u8 & !FLOAT_ATOMIC)? | ATOMIC_RETURNS.put(returns)?);
    Some(match request {
        Request::Untyped { direction, addressing, lanes, channels } => {
            let kind = if let A64(_) = addressing { Kind::A64Untyped(direction) } else { Kind::Untyped(direction) };
            (kind, coded(UNTYPED_LANES, lanes)? | enable(channels)?)
        }
        Request::Scattered { direction, addressing: A64(_), lanes, element, count, .. } => {
            let data = coded(A64_ELEMENT, element)? | coded(A64_COUNT, count)?;
            (Kind::A64Scattered(direction), data | coded(A64_LANES, lanes)?)
        }
        Request::Scattered { direction, lanes, element: 1, count, .. } => {
            (Kind::Bytes(direction), coded(BYTE_LANES, lanes)? | coded(BYTE_COUNT, count)?)
        }
        Request::Scattered { direction, lanes, cache, .. } => {
            (Kind::Dwords(direction, cache), coded(DWORD_LANES, lanes)?)
        }
        Request::Block { direction, addressing, size, aligned, cache } => {
            let (kind, mode) = match addressing {
                A64(_) => (Kind::A64Block(direction), A64_BLOCK_UNALIGNED.put(!aligned)?),
                Offsets(_) if aligned => (Kind::Block(direction, cache), 0),
                Offsets(_) => (Kind::UnalignedBlock(cache), 0),
            };
            (kind, mode | BLOCK_SIZE.put(size as u8)?)
        }
        Request::Atomic { op, addressing: A64(_), wide, returns, .. } => {
            (Kind::A64Atomic { float: op.is_float() }, atomic(op, returns)? | ATOMIC_WIDE.put(wide)?)
        }
        Request::Atomic { op, lanes, returns, .. } => {
            (Kind::Atomic { float: op.is_float() }, atomic(op, returns)? | coded(ATOMIC_LANES, lanes)?)
        }
        Request::Typed { direction, slots, channels, .. } => {
            (Kind::Typed(direction), TYPED_SLOTS.put(typed_slots(generation)[slots as usize])? | enable(channels)?)
        }
        Request::TypedAtomic { op, slots, returns, .. } => {
            (Kind::TypedAtomic, atomic(op, returns)? | ATOMIC_HIGH_SLOTS.put(slots == Slots::High)?)
        }
        Request::MediaBlock { direction, .. } => (Kind::MediaBlock(direction), 0),
        Request::Fence { commit, flush } => (Kind::Fence, FENCE_COMMIT.put(commit)? | FENCE_FLUSH.put(flush)?),
        Request::TypedFence { commit } => (Kind::TypedFence, FENCE_COMMIT.put(commit)?),
        Request::Scratch { .. } | Request::Sample { .. } | Request::Barrier | Request::EndThread => return None,
    })
}
