//! Where a structure's fields lie in each generation, and the macros that declare structures.

use cruller_program::Generation;

/// A structure that the GPU reads as a run of dwords.
pub trait Structure: Sized {
    /// Its length in dwords.
    fn dwords(generation: Generation) -> usize;

    /// Writes the structure to the start of `out`. Fields that `generation` lacks are left out.
    ///
    /// # Panics
    /// If `out` is too short, or a value does not fit its field or breaks its alignment.
    fn pack_into(&self, generation: Generation, out: &mut [u32]);

    /// Reads the structure from the start of `dwords`. Fields that `generation` lacks take their default.
    fn unpack(generation: Generation, dwords: &[u32]) -> Result<Self, UnpackError>;

    /// Appends the structure to `out`. Panics as [`Self::pack_into`] does.
    fn pack(&self, generation: Generation, out: &mut Vec<u32>) {
        let start = out.len();
        out.resize(start + Self::dwords(generation), 0);
        self.pack_into(generation, &mut out[start..]);
    }
}

/// Why dwords do not make a structure.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnpackError {
    /// The header belongs to no command of a compute batch.
    #[error("unknown command {0:#010x}")]
    UnknownCommand(u32),
    /// The structure, which this names, is cut short.
    #[error("{0} is too short")]
    Truncated(&'static str),
    /// A field, which this names, holds a value with no meaning.
    #[error("{0} has the reserved value {1:#x}")]
    Reserved(&'static str, u64),
}

/// A run of bits, which may go on into the next dword.
#[derive(Clone, Copy, Debug)]
struct Place {
    dword: usize,
    high: u32,
    low: u32,
}

impl Place {
    fn mask(self) -> u64 {
        (u64::MAX >> (63 - self.high)) & (u64::MAX << self.low)
    }
}

/// How a value becomes a field's bits.
#[derive(Clone, Copy, Debug)]
enum Coding {
    Plain,
    /// The value's low bits are zero, and other fields take their place.
    Aligned,
    /// The field holds one less than the value.
    Count,
}

/// Where one field lies in each generation.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    places: [Option<Place>; 4],
    coding: Coding,
}

/// A field that no generation has until [`Field::since`] says so.
pub(crate) const ABSENT: Field = Field { places: [None; 4], coding: Coding::Plain };

/// Bits `high` down to `low` of a dword, as the manuals number them.
pub(crate) const fn bits(dword: usize, high: u32, low: u32) -> Field {
    ABSENT.since(Generation::Gen7, dword, high, low)
}

/// One bit.
pub(crate) const fn bit(dword: usize, bit: u32) -> Field {
    bits(dword, bit, bit)
}

/// An address or offset that is a multiple of `1 << low`.
pub(crate) const fn address(dword: usize, high: u32, low: u32) -> Field {
    bits(dword, high, low).aligned()
}

/// A number of at least one, which the hardware holds less one.
pub(crate) const fn count(dword: usize, high: u32, low: u32) -> Field {
    Field { coding: Coding::Count, ..bits(dword, high, low) }
}

impl Field {
    const fn place_from(mut self, generation: Generation, place: Option<Place>) -> Self {
        let mut index = generation as usize;
        while index < self.places.len() {
            self.places[index] = place;
            index += 1;
        }
        self
    }

    pub(crate) const fn since(self, generation: Generation, dword: usize, high: u32, low: u32) -> Self {
        self.place_from(generation, Some(Place { dword, high, low }))
    }

    pub(crate) const fn gone_in(self, generation: Generation) -> Self {
        self.place_from(generation, None)
    }

    pub(crate) const fn aligned(self) -> Self {
        Self { coding: Coding::Aligned, ..self }
    }

    /// The index of the field's first dword, if `generation` has the field. A relocation needs it.
    pub fn dword(self, generation: Generation) -> Option<usize> {
        self.places[generation as usize].map(|place| place.dword)
    }

    pub(crate) fn write(self, generation: Generation, name: &str, value: u64, out: &mut [u32]) {
        let Some(place) = self.places[generation as usize] else { return };
        let bits = match self.coding {
            Coding::Plain => value << place.low,
            Coding::Aligned => value,
            Coding::Count => value.saturating_sub(1) << place.low,
        };
        assert!(bits & !place.mask() == 0, "{value:#x} does not fit {name} on {generation:?}");
        out[place.dword] |= bits as u32;
        if place.high >= 32 {
            out[place.dword + 1] |= (bits >> 32) as u32;
        }
    }

    pub(crate) fn read<T: Value>(
        self,
        generation: Generation,
        name: &'static str,
        dwords: &[u32],
    ) -> Result<T, UnpackError> {
        let Some(place) = self.places[generation as usize] else { return Ok(T::default()) };
        let upper = if place.high >= 32 { dwords[place.dword + 1] } else { 0 };
        let bits = (u64::from(upper) << 32 | u64::from(dwords[place.dword])) & place.mask();
        let value = match self.coding {
            Coding::Plain => bits >> place.low,
            Coding::Aligned => bits,
            Coding::Count => (bits >> place.low) + 1,
        };
        T::from_bits(value).ok_or(UnpackError::Reserved(name, value))
    }
}

/// What a field can hold.
pub(crate) trait Value: Copy + Default {
    fn to_bits(self) -> u64;
    fn from_bits(bits: u64) -> Option<Self>;
}

impl Value for bool {
    fn to_bits(self) -> u64 {
        self.into()
    }

    fn from_bits(bits: u64) -> Option<Self> {
        Some(bits != 0)
    }
}

macro_rules! integer_values {
    ($($type:ty)*) => {$(
        impl Value for $type {
            fn to_bits(self) -> u64 {
                self.into()
            }

            fn from_bits(bits: u64) -> Option<Self> {
                bits.try_into().ok()
            }
        }
    )*};
}
integer_values!(u32 u64);

/// Declares enumerations that fields hold. The first variant is the default.
macro_rules! field_values {
    ($($(#[$meta:meta])* $name:ident { $($variants:tt)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, strum::FromRepr, strum::EnumIter)]
        pub enum $name { #[default] $($variants)* }

        impl $crate::layout::Value for $name {
            fn to_bits(self) -> u64 {
                self as u64
            }

            fn from_bits(bits: u64) -> Option<Self> {
                Self::from_repr(bits as usize)
            }
        }
    )*};
}

/// Declares structures: the length in Gen7, 7.5, 8 and 9, a command's opcode, and the fields.
macro_rules! structures {
    ($(
        $(#[$meta:meta])*
        $name:ident $lengths:tt $(= $opcode:literal)? {
            $($(#[$field_meta:meta])* $field:ident: $type:ty = $place:expr,)*
        }
    )*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl $name {
            $(
                #[doc = concat!("Where `", stringify!($field), "` lies.")]
                pub const fn $field() -> $crate::Field {
                    const { $place }
                }
            )*
        }

        impl $crate::Structure for $name {
            fn dwords(generation: Generation) -> usize {
                $lengths[generation as usize]
            }

            fn pack_into(&self, generation: Generation, out: &mut [u32]) {
                let out = &mut out[..Self::dwords(generation)];
                out.fill(0);
                $(out[0] = header($opcode, out.len());)?
                $(Self::$field().write(
                    generation,
                    concat!(stringify!($name), "::", stringify!($field)),
                    $crate::layout::Value::to_bits(self.$field),
                    out,
                );)*
            }

            fn unpack(generation: Generation, dwords: &[u32]) -> Result<Self, $crate::UnpackError> {
                if dwords.len() < Self::dwords(generation) {
                    return Err($crate::UnpackError::Truncated(stringify!($name)));
                }
                Ok(Self {
                    $($field: Self::$field().read(
                        generation,
                        concat!(stringify!($name), "::", stringify!($field)),
                        dwords,
                    )?,)*
                })
            }
        }
    )*};
}
