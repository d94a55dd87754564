//! Images: the sampler reads them, and typed messages write them.

use cruller_intel_isa::message::{self, Direction, Request, SamplerOp, Slots};
use cruller_ir::{Flags, InstData, Leaf, Op, Value};
use cruller_program::Generation;
use cruller_program::intel::{ImageProperty, Sampler, Surface, Word};

use super::Selector;
use super::memory::index_in;
use super::message::{Item, Items, Message, Operands};
use crate::Error;
use crate::machine::{Areas, HALF, Operand};

/// The sampler states that a descriptor can name.
const MAX_SAMPLERS: usize = 16;

fn property(op: Op) -> Option<ImageProperty> {
    Some(match op {
        Op::ImageOrder => ImageProperty::Order,
        Op::ImageDataType => ImageProperty::DataType,
        Op::ImageWidth => ImageProperty::Width,
        Op::ImageHeight => ImageProperty::Height,
        Op::ImageDepth => ImageProperty::Depth,
        _ => return None,
    })
}

/// The view of an image parameter that an access takes.
fn surface(index: u32, access: &InstData) -> Surface {
    if access.flags.contains(Flags::RAW) { Surface::RawImage(index) } else { Surface::Image(index) }
}

impl Selector<'_> {
    /// Gives each image a number for a handle, by which the tests that lowering made can tell them apart.
    pub(super) fn name_images(&mut self) {
        let function = self.function;
        for data in function.body.insts().into_iter().map(|inst| &function[inst]) {
            let has_pixels = matches!(data.op, Op::ImageSample | Op::ImageLoad | Op::ImageStore);
            if has_pixels || property(data.op).is_some() {
                let index = self.image_index(data.operands[0]);
                // A fence must know of the images that are used after it too.
                if has_pixels {
                    self.bind(surface(index, data));
                }
                self.define(data.operands[0], Operand::immediate(index));
            }
        }
    }

    fn image_index(&mut self, image: Value) -> u32 {
        let Some(Leaf::Argument { index, .. }) = self.function.as_leaf(image) else {
            self.refuse(Error::Unsupported("images that are kept in memory"));
            return 0;
        };
        index
    }

    /// Selects a question about an image.
    pub(super) fn image_property(&mut self, data: &InstData) -> Option<Operand> {
        let property = property(data.op)?;
        let index = self.image_index(data.operands[0]);
        Some(self.shared(&[Word::Image(index, property)]))
    }

    fn sampler(&mut self, value: Value) -> u8 {
        let sampler = match self.function.as_leaf(value) {
            Some(Leaf::Constant(bits)) => Sampler::Constant(bits as u32),
            Some(Leaf::Argument { offset, .. }) => Sampler::Argument(offset),
            _ => {
                self.refuse(Error::Unsupported("samplers that are kept in memory"));
                Sampler::Constant(0)
            }
        };
        let index = index_in(&mut self.out.samplers, sampler);
        if index >= MAX_SAMPLERS {
            self.refuse(Error::Limit(format!("it uses more than {MAX_SAMPLERS} samplers")));
        }
        index as u8
    }

    /// Selects a read or a write.
    pub(super) fn image(&mut self, data: &InstData) {
        let index = self.image_index(data.operands[0]);
        let surface = self.bind(surface(index, data));
        match data.op {
            Op::ImageStore => self.across(false, |this| this.write_image(data, surface)),
            _ => self.across(self.is_uniform(data.results[0]), |this| this.read_image(data, surface)),
        }
    }

    fn read_image(&mut self, data: &InstData, surface: message::Surface) {
        let filters = data.op == Op::ImageSample;
        let sampler = if filters { self.sampler(data.operands[1]) } else { 0 };
        let mut parameters: Operands = data.operands[1 + usize::from(filters)..].iter().map(|&v| self.raw(v)).collect();
        // Images have one level of detail, which Gen9 need not be told.
        let (op, level_at) = match (filters, self.chip.generation() >= Generation::Gen9) {
            (true, true) => (SamplerOp::SampleLevelZero, None),
            (false, true) => (SamplerOp::LoadLevelZero, None),
            (true, false) => (SamplerOp::SampleLod, Some(0)),
            (false, false) => (SamplerOp::Load, Some(1)),
        };
        if let Some(index) = level_at {
            parameters.insert(index, Operand::ZERO);
        }
        // The sampler takes the parameters that are left out for zero.
        while parameters.len() > 1 && parameters.last().is_some_and(|last| last.as_immediate() == Some(0)) {
            parameters.pop();
        }
        let address: Items = parameters.into_iter().map(Item::Dwords).collect();
        let pixel = self.in_pieces(HALF, 4, |this, _| {
            let request = Request::Sample { op, surface, sampler, lanes: this.message_lanes(), half_response: false };
            this.send(Message::read(request, &address, 4 * this.dword_rows(), Areas::SHARED))
        });
        data.results.iter().zip(pixel).for_each(|(&value, channel)| self.define(value, channel));
    }

    fn write_image(&mut self, data: &InstData, surface: message::Surface) {
        let operands: Operands = data.operands[1..].iter().map(|&value| self.raw(value)).collect();
        self.in_pieces(8, 0, |this, skip| {
            let items: Items = operands.iter().map(|operand| Item::Dwords(operand.skip(skip))).collect();
            let (address, data) =
                (&[Item::Header, items[0], items[1], items[2], Item::Dwords(Operand::ZERO)], &items[3..]);
            let slots = if this.channels.first % HALF == 0 { Slots::Low } else { Slots::High };
            let channels = message::Channels::first(4);
            let request = Request::Typed { direction: Direction::Write, surface, slots, channels };
            this.send(Message { request, address, data, response: 0, reads: Areas::NONE, writes: Areas::SHARED })
        });
    }
}
