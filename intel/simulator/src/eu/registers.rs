//! A thread's registers. The architecture's own lie behind the general ones, so that one kind of operand reaches both.

use std::ops::Range;

use bytemuck::Pod;
use cruller_intel_hardware::state::{InterfaceDescriptor, Rounding};
use cruller_intel_isa::{REGISTER_BYTES, REGISTER_COUNT, Register, Type};

use crate::Cause;
use crate::launch::DWORDS;

/// What registers and local memory hold before they are written. Zeros would hide a read of them.
pub const GARBAGE: u32 = 0xdead_beef;

/// The bytes of the general registers.
pub const GENERAL_BYTES: usize = REGISTER_COUNT * REGISTER_BYTES;

const ADDRESS: usize = GENERAL_BYTES;
const FLAGS: usize = ADDRESS + REGISTER_BYTES;
const STATE: usize = FLAGS + REGISTER_BYTES;
const CONTROL: usize = STATE + REGISTER_BYTES;
const NOTIFICATION: usize = CONTROL + REGISTER_BYTES;
const CHANNEL_ENABLE: usize = NOTIFICATION + REGISTER_BYTES;
const POINTER: usize = CHANNEL_ENABLE + REGISTER_BYTES;
const TIMESTAMP: usize = POINTER + REGISTER_BYTES;
const NULL: usize = TIMESTAMP + REGISTER_BYTES;

/// Offsets are taken modulo this, which spares a check on each element.
const SPAN: usize = 2 * GENERAL_BYTES;
/// Room for the longest access at the last offset.
const SLACK: usize = 128;

/// The registers.
#[repr(C, align(64))]
pub struct Registers {
    dwords: [u32; (SPAN + SLACK) / 4],
    /// An element for each channel: an integer in its full precision, or a float's bits.
    pub accumulator: [i64; 48],
}

impl Default for Registers {
    fn default() -> Self {
        Self { dwords: [0; _], accumulator: [0; _] }
    }
}

impl Registers {
    /// Where a register other than an accumulator starts.
    pub fn offset_of(register: Register) -> Result<usize, Cause> {
        Ok(match register {
            Register::General(number) => usize::from(number) * REGISTER_BYTES,
            Register::Address => ADDRESS,
            Register::Flag(number) => FLAGS + 4 * usize::from(number),
            Register::State(0) => STATE,
            Register::Control => CONTROL,
            Register::Notification(0) => NOTIFICATION,
            Register::ChannelEnable => CHANNEL_ENABLE,
            Register::InstructionPointer => POINTER,
            Register::Timestamp => TIMESTAMP,
            Register::Null => NULL,
            other => return Err(Cause::NotSimulated(format!("the register {other:?}"))),
        })
    }

    pub fn reset(&mut self, payload: [&[u32]; 3], lanes: u32, mode: Mode, position: u32) {
        let mut end = 0;
        for part in payload {
            self.dwords[end..][..part.len()].copy_from_slice(part);
            end += part.len();
        }
        self.dwords[end..STATE / 4].fill(GARBAGE);
        self.accumulator.fill(GARBAGE.into());
        self.write(STATE, [position, 0, lanes, lanes]);
        self.write(CONTROL, [mode.0, 0, 0]);
    }

    /// Brings up to date the registers that mirror the thread's progress.
    pub fn publish(&mut self, active: u32, pointer: u32, clock: u64) {
        self.write(CHANNEL_ENABLE, active);
        self.write(POINTER, pointer);
        self.write(TIMESTAMP, [clock, 0]);
    }

    #[inline(always)]
    pub fn read<T: Pod>(&self, offset: usize) -> T {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&self.dwords)[offset % SPAN..][..size_of::<T>()])
    }

    #[inline(always)]
    pub fn write<T: Pod>(&mut self, offset: usize, value: T) {
        let bytes = &mut bytemuck::bytes_of_mut(&mut self.dwords)[offset % SPAN..][..size_of::<T>()];
        bytes.copy_from_slice(bytemuck::bytes_of(&value));
    }

    /// The dwords of some general registers.
    pub fn general(&self, registers: Range<usize>) -> &[u32] {
        &self.dwords[registers.start * DWORDS..registers.end * DWORDS]
    }

    pub fn general_mut(&mut self, registers: Range<usize>) -> &mut [u32] {
        &mut self.dwords[registers.start * DWORDS..registers.end * DWORDS]
    }

    /// An element of `a0`.
    pub fn address<T: Pod>(&self, index: u8) -> T {
        self.read(ADDRESS + usize::from(index) * size_of::<T>())
    }

    /// `f0`, and `f1` above it.
    #[inline(always)]
    pub fn flags(&self) -> u64 {
        self.read(FLAGS)
    }

    /// Gives the bits of `mask` their values in `bits`.
    #[inline(always)]
    pub fn set_flags(&mut self, mask: u64, bits: u64) {
        self.write(FLAGS, self.flags() & !mask | bits & mask);
    }

    #[inline(always)]
    pub fn mode(&self) -> Mode {
        Mode(self.read(CONTROL))
    }

    /// `ip`.
    pub fn pointer(&self) -> u32 {
        self.read(POINTER)
    }

    /// On Haswell, the page at which the thread says that its local memory starts.
    pub fn local_page(&self) -> u32 {
        self.read::<u32>(STATE + 4) >> 8 & 0xf
    }
}

/// `cr0.0`: how floats are rounded and flushed.
#[derive(Clone, Copy)]
pub struct Mode(u32);

impl Mode {
    const ROUNDING_SHIFT: u32 = 4;
    const KEEP_DOUBLE: u32 = 1 << 6;
    const KEEP_SINGLE: u32 = 1 << 7;
    const KEEP_HALF: u32 = 1 << 10;

    pub fn at_dispatch(descriptor: &InterfaceDescriptor) -> Self {
        let keep = if descriptor.kernel_sets_denormals { 0 } else { Self::KEEP_DOUBLE | Self::KEEP_HALF };
        Self(keep | (descriptor.rounding as u32) << Self::ROUNDING_SHIFT)
    }

    /// The mode as Gen7 obeys it: it has no say over single and half precision.
    #[inline(always)]
    pub fn on_gen7(self) -> Self {
        Self(self.0 & !Self::KEEP_SINGLE | Self::KEEP_HALF)
    }

    #[inline(always)]
    pub fn rounding(self) -> Rounding {
        Rounding::from_repr((self.0 >> Self::ROUNDING_SHIFT & 3) as usize).expect("all four values have a meaning")
    }

    /// The magnitude below which a value of a float type becomes zero.
    #[inline(always)]
    pub fn flush_below(self, ty: Type) -> f64 {
        let (keep, least_normal) = match ty {
            Type::HF => (Self::KEEP_HALF, half::f16::MIN_POSITIVE.to_f64_const()),
            Type::F => (Self::KEEP_SINGLE, f32::MIN_POSITIVE.into()),
            _ => (Self::KEEP_DOUBLE, f64::MIN_POSITIVE),
        };
        if self.0 & keep == 0 { least_normal } else { 0.0 }
    }
}
