//! Types, registers, regions and the operands made of them.

use strum::{Display, EnumIter, EnumString};

/// The size of a register in bytes.
pub const REGISTER_BYTES: usize = 32;

/// The number of general registers of a thread.
pub const REGISTER_COUNT: usize = 128;

/// The type of an operand's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    /// `u8`.
    UB,
    /// `i8`.
    B,
    /// `u16`.
    UW,
    /// `i16`.
    W,
    /// `u32`.
    UD,
    /// `i32`.
    D,
    /// `u64`, from Gen8.
    UQ,
    /// `i64`, from Gen8.
    Q,
    /// Half precision, from Gen8.
    HF,
    /// Single precision.
    F,
    /// Double precision.
    DF,
    /// An immediate of eight unsigned 4-bit integers, read as `UW`.
    UV,
    /// An immediate of eight signed 4-bit integers, read as `W`.
    V,
    /// An immediate of four 8-bit floats, read as `F`.
    VF,
}

impl Type {
    /// The size in bytes of an element as an instruction reads it.
    pub fn size(self) -> u8 {
        match self {
            Self::UB | Self::B => 1,
            Self::UW | Self::W | Self::HF | Self::UV | Self::V => 2,
            Self::UD | Self::D | Self::F | Self::VF => 4,
            Self::UQ | Self::Q | Self::DF => 8,
        }
    }

    /// Whether elements are floating-point numbers.
    pub fn is_float(self) -> bool {
        matches!(self, Self::HF | Self::F | Self::DF | Self::VF)
    }

    /// Whether elements are signed integers.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V)
    }

    /// Whether it packs several elements into one immediate.
    pub fn is_vector(self) -> bool {
        matches!(self, Self::UV | Self::V | Self::VF)
    }
}

/// A general register, or one of the architecture register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    /// `r0` to `r127`.
    General(u8),
    /// `null`: writes vanish.
    Null,
    /// `a0`: 16-bit addresses for indirect operands, and send descriptors.
    Address,
    /// `acc0` and `acc1`, and from Gen8 the math macro accumulators 2 to 9.
    Accumulator(u8),
    /// `f0` and `f1`, of 32 bits each.
    Flag(u8),
    /// `ce`: the channels that are enabled.
    ChannelEnable,
    /// `msg0` to `msg7`.
    MessageControl(u8),
    /// `sp`.
    StackPointer,
    /// `sr0` and `sr1`: where the thread runs, and its dispatch mask.
    State(u8),
    /// `cr0`: rounding and denormal modes.
    Control,
    /// `n0`, and on Gen7 `n1`: what `wait` waits on.
    Notification(u8),
    /// `ip`.
    InstructionPointer,
    /// `tdr0`.
    ThreadDependency,
    /// `tm0`.
    Timestamp,
    /// `fc0` to `fc4`.
    FlowControl(u8),
    /// `dbg0`.
    Debug,
}

/// Where the first element of an operand lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// In a named register.
    Direct {
        /// The register.
        register: Register,
        /// The offset within it, in bytes.
        offset: u8,
    },
    /// In the general registers, at the byte address that `a0` holds.
    Indirect {
        /// Which 16-bit element of `a0`.
        address: u8,
        /// Bytes added to the address: -512 to 511.
        offset: i16,
    },
}

impl Place {
    /// The null register.
    pub const NULL: Self = Self::of(Register::Null);

    /// The start of a register.
    pub const fn of(register: Register) -> Self {
        Self::Direct { register, offset: 0 }
    }

    /// A number of bytes after the start of a general register. The offset may reach into later registers.
    pub const fn general(number: u8, offset: usize) -> Self {
        let register = Register::General(number + (offset / REGISTER_BYTES) as u8);
        Self::Direct { register, offset: (offset % REGISTER_BYTES) as u8 }
    }

    /// The register, if the place is direct.
    pub fn register(self) -> Option<Register> {
        match self {
            Self::Direct { register, .. } => Some(register),
            Self::Indirect { .. } => None,
        }
    }

    /// The byte address within the general register file, if the place is a direct one there.
    pub fn general_address(self) -> Option<usize> {
        match self {
            Self::Direct { register: Register::General(number), offset } => {
                Some(usize::from(number) * REGISTER_BYTES + usize::from(offset))
            }
            _ => None,
        }
    }
}

/// How channels map to the elements of a source: rows of `width` elements, `horizontal` apart, that start `vertical`
/// apart. Strides count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    /// 0, 1, 2, 4, 8, 16, 32 or [`Region::ADDRESS_PER_ROW`].
    pub vertical: u8,
    /// 1, 2, 4, 8 or 16.
    pub width: u8,
    /// 0, 1, 2 or 4.
    pub horizontal: u8,
}

impl Region {
    /// As a vertical stride of an indirect source: each row starts at the next element of `a0`.
    pub const ADDRESS_PER_ROW: u8 = u8::MAX;
    /// One element for all channels.
    pub const SCALAR: Self = Self::new(0, 1, 0);
    /// Consecutive elements, as Align16 spells it.
    pub const QUADS: Self = Self::new(4, 4, 1);

    /// The region `<vertical;width,horizontal>`.
    pub const fn new(vertical: u8, width: u8, horizontal: u8) -> Self {
        Self { vertical, width, horizontal }
    }

    /// Elements that lie `stride` apart. Rows of one element never cross a register, so this is legal at any size.
    pub const fn strided(stride: u8) -> Self {
        Self::new(stride, 1, 0)
    }

    /// The index of the element that a channel reads. Not for [`Region::ADDRESS_PER_ROW`].
    pub fn element(self, channel: usize) -> usize {
        let width = usize::from(self.width);
        channel / width * usize::from(self.vertical) + channel % width * usize::from(self.horizontal)
    }

    /// The distance between the elements of successive channels, if it is always the same.
    pub fn stride(self, exec_size: u8) -> Option<u8> {
        match self {
            Self { vertical: Self::ADDRESS_PER_ROW, .. } => None,
            _ if exec_size == 1 => Some(0),
            Self { width: 1, vertical, .. } => Some(vertical),
            Self { vertical, width, horizontal } => {
                (width >= exec_size || width.checked_mul(horizontal) == Some(vertical)).then_some(horizontal)
            }
        }
    }
}

/// In Align16, the element of its group of four that each of four channels reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(pub [u8; 4]);

impl Swizzle {
    /// `.xyzw`. Align1 operands have this one.
    pub const IDENTITY: Self = Self([0, 1, 2, 3]);
}

/// The write mask of all four channels of an Align16 group. Align1 destinations have this one.
pub const WRITE_ALL: u8 = 0b1111;

/// What an instruction writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Destination {
    /// The first element.
    pub place: Place,
    /// The type of the elements.
    pub ty: Type,
    /// The distance between elements: 1, 2 or 4.
    pub stride: u8,
    /// In Align16, the channels of each four that are written; bit 0 is x.
    pub write_mask: u8,
    /// In `madm`, `math.invm` and `math.rsqtm`, which of `mme0` to `mme7` takes the extra precision.
    pub macro_accumulator: Option<u8>,
}

impl Destination {
    /// Consecutive elements.
    pub const fn new(place: Place, ty: Type) -> Self {
        Self { place, ty, stride: 1, write_mask: WRITE_ALL, macro_accumulator: None }
    }

    /// Discards the result.
    pub const fn null(ty: Type) -> Self {
        Self::new(Place::NULL, ty)
    }

    /// The same with another stride.
    pub const fn with_stride(self, stride: u8) -> Self {
        Self { stride, ..self }
    }
}

/// A source in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterSource {
    /// The first element.
    pub place: Place,
    /// The type of the elements.
    pub ty: Type,
    /// The other elements. In Align16 the width is 4 and the horizontal stride 1, but for the replicated scalar of a
    /// three-source instruction, which is [`Region::SCALAR`].
    pub region: Region,
    /// The order within groups of four, in Align16.
    pub swizzle: Swizzle,
    /// Negated, after any absolute value. From Gen8, logic operations complement instead.
    pub negate: bool,
    /// The absolute value is taken.
    pub absolute: bool,
    /// In `madm`, `math.invm` and `math.rsqtm`, which of `mme0` to `mme7` supplies the extra precision.
    pub macro_accumulator: Option<u8>,
}

impl RegisterSource {
    /// A source without modifiers.
    pub const fn new(place: Place, ty: Type, region: Region) -> Self {
        Self { place, ty, region, swizzle: Swizzle::IDENTITY, negate: false, absolute: false, macro_accumulator: None }
    }
}

/// A constant in the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Immediate {
    /// Any type but the bytes.
    pub ty: Type,
    /// The value, zero-extended from the size of the type; 32 bits for the vector types.
    pub bits: u64,
}

impl Immediate {
    /// Keeps as many of the low bits as the type has.
    pub fn new(ty: Type, bits: u64) -> Self {
        Self { ty, bits: bits & (u64::MAX >> (64 - Self::width(ty))) }
    }

    /// How many bits an immediate of a type has.
    pub fn width(ty: Type) -> u32 {
        if ty.is_vector() { 32 } else { u32::from(ty.size()) * 8 }
    }
}

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// Registers.
    Register(RegisterSource),
    /// A constant. Only the last of one or two sources can be one.
    Immediate(Immediate),
}

impl Source {
    /// Stands where an instruction has no source.
    pub const NULL: Self = Self::register(Place::NULL, Type::UD, Region::SCALAR);

    /// Registers, without modifiers.
    pub const fn register(place: Place, ty: Type, region: Region) -> Self {
        Self::Register(RegisterSource::new(place, ty, region))
    }

    /// A constant: the low bits of `bits`.
    pub fn immediate(ty: Type, bits: u64) -> Self {
        Self::Immediate(Immediate::new(ty, bits))
    }

    /// The type of the elements.
    pub fn ty(&self) -> Type {
        match self {
            Self::Register(source) => source.ty,
            Self::Immediate(immediate) => immediate.ty,
        }
    }

    /// The registers, unless it is a constant.
    pub fn as_register(&self) -> Option<&RegisterSource> {
        match self {
            Self::Register(source) => Some(source),
            Self::Immediate(_) => None,
        }
    }

    /// Whether it is the null register.
    pub fn is_null(&self) -> bool {
        self.as_register().is_some_and(|source| source.place.register() == Some(Register::Null))
    }
}

impl From<RegisterSource> for Source {
    fn from(source: RegisterSource) -> Self {
        Self::Register(source)
    }
}

impl From<Immediate> for Source {
    fn from(immediate: Immediate) -> Self {
        Self::Immediate(immediate)
    }
}
