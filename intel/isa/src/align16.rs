//! The Align16 spelling of instructions that exist only so, though compilers and listings think of them as Align1.

use crate::{Form, Instruction, Options, Place, Region, Source, Swizzle, Type, WRITE_ALL};

impl Instruction {
    /// Turns regions into their Align16 equivalents.
    pub(crate) fn respell_as_align16(&mut self) {
        self.options |= Options::ALIGN16;
        let (count, is_macro) = (self.source_count(), self.is_macro());
        for source in &mut self.sources[..count] {
            let Source::Register(source) = source else { continue };
            match (source.region.stride(self.exec_size), &mut source.place) {
                _ if is_macro && self.exec_size == 1 => source.region = Region::QUADS,
                // A double cannot be replicated, but for one channel a swizzle of its two dwords does the same.
                (Some(0), Place::Direct { offset, .. }) if source.ty == Type::DF && self.exec_size == 1 => {
                    let low = *offset % 16 / 4;
                    *offset -= *offset % 16;
                    (source.region, source.swizzle) = (Region::QUADS, Swizzle([low, low + 1, low, low + 1]));
                }
                (Some(0), _) => source.region = Region::SCALAR,
                (Some(1), _) => source.region = Region::QUADS,
                _ => {}
            }
        }
        if let (1, false, Place::Direct { offset, .. }) = (self.exec_size, is_macro, &mut self.destination.place) {
            let size = self.destination.ty.size();
            let (group, mask) = if size == 8 { (2, 0b11) } else { (4, 0b1) };
            let element = *offset / size % group;
            *offset -= element * size;
            self.destination.write_mask = mask << (element * 4 / group);
            self.exec_size = group;
        }
    }

    /// The instruction without write masks or swizzles that respells as this one, if there is one.
    pub(crate) fn before_respelling(&self) -> Option<Self> {
        if self.opcode.latest_form() != Form::Ternary && !self.is_macro() {
            return None;
        }
        let mut plain = Self { options: self.options - Options::ALIGN16, ..*self };
        let destination = &mut plain.destination;
        if let (mask @ 1..WRITE_ALL, Place::Direct { offset, .. }) = (destination.write_mask, &mut destination.place) {
            *offset = offset.checked_add(mask.trailing_zeros() as u8 * destination.ty.size().min(4))?;
            plain.exec_size = 1;
        }
        destination.write_mask = WRITE_ALL;
        for source in &mut plain.sources {
            let Source::Register(source) = source else { continue };
            if let (true, Place::Direct { offset, .. }) = (source.swizzle != Swizzle::IDENTITY, &mut source.place) {
                *offset = offset.checked_add(source.swizzle.0[0] * 4)?;
                (source.region, source.swizzle) = (Region::SCALAR, Swizzle::IDENTITY);
            }
        }
        let mut respelt = plain;
        respelt.respell_as_align16();
        (respelt == *self).then_some(plain)
    }
}
