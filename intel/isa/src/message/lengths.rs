//! How many registers a request sends and receives.

use super::{Addressing, Direction, Request};
use crate::REGISTER_BYTES;

/// The lengths in registers that a request fixes. A header comes on top.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lengths {
    /// The lanes' addresses.
    pub addresses: u8,
    /// The data that follows them.
    pub data: u8,
    /// The response.
    pub response: u8,
}

impl Request {
    /// The lengths of an access to a buffer or to scratch space. Those of other requests depend on their payloads.
    pub fn lengths(&self) -> Option<Lengths> {
        let registers = |bytes: usize| bytes.div_ceil(REGISTER_BYTES) as u8;
        let per_lane = |lanes: u8, bytes: u8| registers(usize::from(lanes) * usize::from(bytes));
        let address_size = if let Some(Addressing::A64(_)) = self.addressing() { 8 } else { 4 };
        let moving = |direction, lanes, length| {
            let (data, response) = if direction == Direction::Write { (length, 0) } else { (0, length) };
            Some(Lengths { addresses: per_lane(lanes, address_size), data, response })
        };
        match *self {
            Self::Untyped { direction, lanes, channels, .. } => {
                moving(direction, lanes, per_lane(lanes, 4 * channels.count()))
            }
            Self::Scattered { direction, lanes, element, count, .. } => {
                moving(direction, lanes, per_lane(lanes, (element * count).max(4)))
            }
            Self::Block { direction, size, .. } => moving(direction, 0, registers(size.bytes())),
            Self::Scratch { direction, registers, .. } => moving(direction, 0, registers),
            Self::Atomic { op, lanes, wide, returns, .. } => {
                let values = per_lane(lanes, if wide { 8 } else { 4 });
                let response = if returns { values } else { 0 };
                Some(Lengths { addresses: per_lane(lanes, address_size), data: values * op.operand_count(), response })
            }
            _ => None,
        }
    }
}
