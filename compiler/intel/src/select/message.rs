//! Puts operands side by side, and sends them.

use cruller_intel_isa::Type;
use cruller_intel_isa::message::Request;
use smallvec::SmallVec;

use super::Selector;
use crate::chip::Abilities;
use crate::machine::{Action, Areas, Channels, Operand, ROW, Send};

/// The dword of a header whose low half enables lanes.
const LANE_MASK_DWORD: u32 = 7;

/// A part of a payload.
#[derive(Clone, Copy)]
pub(super) enum Item {
    /// A header that is ready in a row.
    Row(Operand),
    /// A header that enables all lanes, and says nothing else.
    Header,
    /// A dword for each channel.
    Dwords(Operand),
    /// Two dwords for each channel, from a low and a high operand.
    Pairs([Operand; 2]),
}

/// A short list of items.
pub(super) type Items = SmallVec<Item, 8>;

/// A short list of operands.
pub(super) type Operands = SmallVec<Operand, 4>;

/// What to send.
pub(super) struct Message<'a> {
    pub request: Request,
    /// What says where: a header, addresses or coordinates.
    pub address: &'a [Item],
    /// What is written there.
    pub data: &'a [Item],
    /// The rows of the response.
    pub response: u32,
    pub reads: Areas,
    pub writes: Areas,
}

impl<'a> Message<'a> {
    /// A message that only reads.
    pub fn read(request: Request, address: &'a [Item], response: u32, reads: Areas) -> Self {
        Self { request, address, data: &[], response, reads, writes: Areas::NONE }
    }
}

impl Selector<'_> {
    /// The lanes of a message for the present channels. It has room for at least 8.
    pub(super) fn message_lanes(&self) -> u8 {
        self.channels.count.max(8) as u8
    }

    /// The rows that hold a dword for each lane of a message.
    pub(super) fn dword_rows(&self) -> u32 {
        u32::from(self.message_lanes()) * 4 / ROW
    }

    /// Sends a message, and gives its response.
    pub(super) fn send(&mut self, message: Message) -> Operand {
        let Message { request, address, data, response, reads, writes } = message;
        let [first, second] = if self.chip.has_split_sends() && !data.is_empty() {
            let first = self.payload(address, None);
            [first, self.payload(data, Some(first.0))]
        } else {
            [self.payload(&[address, data].concat(), None), (Operand::NULL, 0)]
        };
        let destination =
            if response == 0 { Operand::NULL } else { self.out.program.add_reg(response * ROW, Type::UD) };
        let header = matches!(address[0], Item::Row(_) | Item::Header);
        let send = Send { request, header, payloads: [first.1, second.1], response: response as u8, reads, writes };
        self.push(Action::Send(send), destination, &[first.0, second.0]);
        destination
    }

    /// One dword of a response, for each channel.
    fn response_part(&self, response: Operand, index: usize) -> Operand {
        response.at(index as u32 * self.dword_rows() * ROW).with_stride(self.channels.stride())
    }

    fn item_rows(&self, item: &Item) -> u32 {
        match item {
            Item::Row(_) | Item::Header => 1,
            Item::Dwords(_) => self.dword_rows(),
            Item::Pairs(_) => 2 * self.dword_rows(),
        }
    }

    /// Contiguous rows that hold the items, and their number. They are in another register than `other`.
    fn payload(&mut self, items: &[Item], other: Option<Operand>) -> (Operand, u8) {
        let rows: u32 = items.iter().map(|item| self.item_rows(item)).sum();
        if let Some(start) = self.in_place(items).filter(|start| other.is_none_or(|other| other.reg() != start.reg())) {
            return (start, rows as u8);
        }
        let payload = self.out.program.add_reg(rows * ROW, Type::UD);
        let mut next = payload;
        for item in items {
            self.fill(next, item);
            next = next.at(self.item_rows(item) * ROW);
        }
        (payload, rows as u8)
    }

    /// Where the items start, if they are side by side already.
    fn in_place(&self, items: &[Item]) -> Option<Operand> {
        let rows = |item: &Item| match *item {
            Item::Row(row) => Some(row),
            Item::Dwords(dwords) => (dwords.pitch() == 4 && dwords.offset % ROW == 0).then_some(dwords.view(Type::UD)),
            _ => None,
        };
        let start = rows(&items[0])?;
        let mut next = start;
        for item in items {
            next = rows(item).filter(|&here| here == next)?.at(self.item_rows(item) * ROW);
        }
        Some(start)
    }

    fn fill(&mut self, place: Operand, item: &Item) {
        let stride = self.channels.stride();
        match *item {
            Item::Row(row) => self.within(Channels::ROW, |this| this.mov(place, row)),
            Item::Header => {
                self.fill(place, &Item::Row(Operand::ZERO));
                let mask = place.at(4 * LANE_MASK_DWORD).with_stride(0);
                self.within(Channels::SCALAR, |this| this.mov(mask, Operand::immediate(0xffff)));
            }
            Item::Dwords(dwords) => self.mov(place.with_stride(stride), dwords.view(Type::UD)),
            Item::Pairs(halves) => {
                for (offset, half) in [0, 4].into_iter().zip(halves) {
                    self.mov(place.at(offset).with_stride(2 * stride), half.view(Type::UD));
                }
            }
        }
    }

    /// Sends a message for each piece of the present channels, and joins the dwords of their responses.
    pub(super) fn in_pieces(
        &mut self,
        limit: u32,
        dwords: usize,
        mut send: impl FnMut(&mut Self, u32) -> Operand,
    ) -> Operands {
        if self.channels.count <= limit {
            let response = send(self, 0);
            return (0..dwords).map(|index| self.response_part(response, index)).collect();
        }
        let results: Operands = (0..dwords).map(|_| self.temporary(Type::UD)).collect();
        for (skip, piece) in self.channels.pieces(limit) {
            self.within(piece, |this| {
                let response = send(this, skip);
                for (index, result) in results.iter().enumerate() {
                    this.mov(result.skip(skip), this.response_part(response, index));
                }
            });
        }
        results
    }
}
