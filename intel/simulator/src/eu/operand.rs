//! Operands, resolved to the bytes that each channel reads or writes.

use bytemuck::Pod;
use cruller_intel_isa::{
    Destination, Immediate, Instruction, Options, Place, REGISTER_BYTES, Region, Register, RegisterSource, Source, Type,
};
use num_traits::AsPrimitive;

use super::Registers;
use super::registers::GENERAL_BYTES;
use crate::Cause;
use crate::fault::require;

/// The channels of a pass. All are computed, whether they run or not, because fixed loops become vector code.
pub const WIDTH: usize = 16;

/// A value for each channel.
pub type Lanes<T> = [T; WIDTH];

/// Computes a value for each channel.
#[inline(always)]
pub fn lanes<T: Copy + Default>(mut value: impl FnMut(usize) -> T) -> Lanes<T> {
    let mut values = [T::default(); WIDTH];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// The mask of the channels for which something holds.
#[inline(always)]
pub fn mask_of(holds: impl Fn(usize) -> bool) -> u32 {
    lanes(|lane| u32::from(holds(lane)) << lane).into_iter().fold(0, |mask, bit| mask | bit)
}

/// Whether a mask has a channel.
#[inline(always)]
pub fn has(mask: u32, lane: usize) -> bool {
    mask & 1 << lane != 0
}

/// The channels of a mask, in order.
#[inline(always)]
pub fn each(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.lowest_one()?;
        mask &= mask - 1;
        Some(lane as usize)
    })
}

/// Where the elements are. Offsets are those of [`Registers`].
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Nowhere: the result is dropped.
    Null,
    Packed(u16),
    Scalar(u16),
    Spread(Lanes<u16>),
    /// From this element of the accumulator on.
    Accumulator(u8),
    Constant(u64),
    /// The high 16 bits of each element, which is all that a packed immediate has.
    Vector(Lanes<u16>),
}

/// A source or destination.
#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: Type,
    pub access: Access,
    pub negate: bool,
    pub absolute: bool,
    /// For an indirect operand, the element of `a0` that is added to each channel's offset.
    pub addresses: Option<Lanes<u8>>,
}

/// The channels of an instruction that a pass runs.
#[derive(Clone, Copy)]
pub struct Pass {
    pub first: usize,
    pub count: usize,
}

impl Pass {
    /// The instruction's channel for each lane. Idle lanes repeat the last.
    fn channels(self) -> Lanes<usize> {
        lanes(|lane| self.first + lane.min(self.count - 1))
    }
}

impl Operand {
    pub const NULL: Self = Self::plain(Type::UD, Access::Null);

    pub const fn plain(ty: Type, access: Access) -> Self {
        Self { ty, access, negate: false, absolute: false, addresses: None }
    }

    pub fn source(instruction: &Instruction, source: &Source, pass: Pass) -> Result<Self, Cause> {
        let source = match source {
            Source::Immediate(immediate) => return Ok(Self::immediate(*immediate, &instruction.destination)),
            Source::Register(source) => source,
        };
        let channels = pass.channels();
        let width = usize::from(source.region.width);
        let (rows, elements) = if source.region.vertical == Region::ADDRESS_PER_ROW {
            (lanes(|lane| channels[lane] / width), channels.map(|c| c % width * usize::from(source.region.horizontal)))
        } else {
            ([0; WIDTH], channels.map(|channel| element(instruction, source, channel)))
        };
        let operand = Self::at(source.place, source.ty, pass, rows, elements)?;
        Ok(Self { negate: source.negate, absolute: source.absolute, ..operand })
    }

    pub fn destination(destination: &Destination, pass: Pass) -> Result<Self, Cause> {
        if destination.place.register() == Some(Register::Null) {
            return Ok(Self::plain(destination.ty, Access::Null));
        }
        let elements = pass.channels().map(|channel| channel * usize::from(destination.stride));
        Self::at(destination.place, destination.ty, pass, [0; WIDTH], elements)
    }

    fn immediate(Immediate { ty, bits }: Immediate, destination: &Destination) -> Self {
        // The nibbles become eight words, and a channel takes the word that lies where its result goes.
        let step = usize::from(destination.stride * destination.ty.size()).div_ceil(2);
        let nibble = |lane: usize| (bits >> (lane * step % 8 * 4)) as u16 & 0xf;
        match ty {
            Type::UV => Self::plain(Type::UW, Access::Vector(lanes(nibble))),
            Type::V => Self::plain(Type::W, Access::Vector(lanes(|lane| ((nibble(lane) << 12) as i16 >> 12) as u16))),
            Type::VF => Self::plain(Type::F, Access::Vector(lanes(|lane| widen_float((bits >> (lane % 4 * 8)) as u8)))),
            _ => Self::plain(ty, Access::Constant(bits)),
        }
    }

    /// `rows` picks among the addresses of an indirect operand, and `elements` count from the place or the address.
    fn at(place: Place, ty: Type, pass: Pass, rows: Lanes<usize>, elements: Lanes<usize>) -> Result<Self, Cause> {
        let size = usize::from(ty.size());
        let offsets = |start: u16| elements.map(|element| start.wrapping_add((element * size) as u16));
        let (register, offset) = match place {
            Place::Direct { register, offset } => (register, usize::from(offset)),
            Place::Indirect { address, offset } => {
                let addresses = Some(rows.map(|row| address + row as u8));
                return Ok(Self { addresses, ..Self::plain(ty, Access::Spread(offsets(offset as u16))) });
            }
        };
        if let Register::Accumulator(number @ 0..=1) = register {
            let first = (usize::from(number) * REGISTER_BYTES + offset) / size.max(2) + pass.first;
            return Ok(Self::plain(ty, Access::Accumulator(first as u8)));
        }
        let offsets = offsets((Registers::offset_of(register)? + offset) as u16);
        let has_stride = |stride| (0..pass.count).all(|lane| offsets[lane] == offsets[0] + (lane * stride) as u16);
        Ok(Self::plain(
            ty,
            match () {
                () if has_stride(0) => Access::Scalar(offsets[0]),
                () if has_stride(size) => Access::Packed(offsets[0]),
                () => Access::Spread(offsets),
            },
        ))
    }

    /// The same, with the present values of `a0` added if it is indirect.
    pub fn resolve(mut self, registers: &Registers, running: u32) -> Result<Self, Cause> {
        if let (Some(addresses), Access::Spread(offsets)) = (self.addresses.take(), &mut self.access) {
            *offsets = lanes(|lane| offsets[lane].wrapping_add(registers.address(addresses[lane])));
            for offset in each(running).map(|lane| usize::from(offsets[lane])) {
                let fits = offset < GENERAL_BYTES && offset.is_multiple_of(self.ty.size().into());
                require!(fits, "the indirect address {offset:#x} is misaligned or outside the registers");
            }
        }
        Ok(self)
    }

    /// The elements, which have the size of `E`.
    #[inline(always)]
    pub fn load<E: Pod + Default>(&self, registers: &Registers) -> Lanes<E>
    where
        u64: AsPrimitive<E>,
    {
        match &self.access {
            Access::Packed(offset) => registers.read((*offset).into()),
            Access::Scalar(offset) => [registers.read((*offset).into()); WIDTH],
            Access::Constant(bits) => [bits.as_(); WIDTH],
            Access::Spread(offsets) => lanes(|lane| registers.read(offsets[lane].into())),
            Access::Accumulator(first) => {
                lanes(|lane| (registers.accumulator[usize::from(*first) + lane] as u64).as_())
            }
            Access::Vector(high) => lanes(|lane| (u64::from(high[lane]) << (8 * size_of::<E>()) >> 16).as_()),
            Access::Null => [E::default(); WIDTH],
        }
    }

    /// Writes the low bits of the values of some channels. An accumulator keeps all bits.
    #[inline(always)]
    pub fn store(&self, registers: &mut Registers, mask: u32, values: &Lanes<i64>) {
        match (self.access, self.ty.size()) {
            (Access::Null, _) => {}
            (Access::Accumulator(first), _) => {
                let old = &mut registers.accumulator[first.into()..][..WIDTH];
                let new = lanes(|lane| if has(mask, lane) { values[lane] } else { old[lane] });
                old.copy_from_slice(&new);
            }
            (_, 1) => self.store_elements(registers, mask, lanes(|lane| values[lane] as u8)),
            (_, 2) => self.store_elements(registers, mask, lanes(|lane| values[lane] as u16)),
            (_, 4) => self.store_elements(registers, mask, lanes(|lane| values[lane] as u32)),
            _ => self.store_elements(registers, mask, *values),
        }
    }

    /// Writes some channels of a destination that is neither null nor an accumulator.
    #[inline(always)]
    pub fn store_elements<E: Pod + Default>(&self, registers: &mut Registers, mask: u32, values: Lanes<E>) {
        match &self.access {
            Access::Packed(offset) if mask == 0xffff => registers.write((*offset).into(), values),
            Access::Packed(offset) => {
                let old: Lanes<E> = registers.read((*offset).into());
                registers.write((*offset).into(), lanes(|lane| if has(mask, lane) { values[lane] } else { old[lane] }));
            }
            Access::Scalar(offset) => registers.write((*offset).into(), values[0]),
            Access::Spread(offsets) => each(mask).for_each(|lane| registers.write(offsets[lane].into(), values[lane])),
            _ => unreachable!("a constant is no destination"),
        }
    }
}

/// The element of a source that a channel reads.
fn element(instruction: &Instruction, source: &RegisterSource, channel: usize) -> usize {
    let swizzle = |index: usize| usize::from(source.swizzle.0[index]);
    if !instruction.has(Options::ALIGN16) || source.region == Region::SCALAR {
        source.region.element(channel)
    } else if instruction.is_macro() {
        channel
    } else if source.ty.size() == 8 {
        // The swizzle picks dwords within 16 bytes, so it takes a pair of its letters to name an element.
        let row = if source.region.vertical == 0 { 0 } else { channel / 2 * 2 };
        row + swizzle(channel % 2 * 2) / 2
    } else {
        channel / 4 * usize::from(source.region.vertical) + swizzle(channel % 4)
    }
}

/// The high half of the float that has the value of a sign, three bits of exponent and four of fraction.
fn widen_float(bits: u8) -> u16 {
    const BIAS: u16 = 127 - 3;
    let (sign, magnitude) = (u16::from(bits & 0x80) << 8, u16::from(bits & 0x7f));
    if magnitude == 0 { sign } else { sign | ((magnitude << 3) + (BIAS << 7)) }
}
