//! The scalar and vector types of OpenCL C, as text, as bytes and as NumPy names them.

use anyhow::{Context, Result};
use half::f16;
use npyz::DType;
use strum::{Display, EnumIter, EnumString, IntoEnumIterator};

#[derive(Clone, Copy, Debug, PartialEq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Scalar {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Half,
    Float,
    Double,
}

/// A scalar, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Vector {
    pub scalar: Scalar,
    pub length: usize,
}

impl Vector {
    /// The type of this name, or the one that a pointer of this name points to.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim_end_matches('*').trim_start_matches("atomic_");
        let (scalar, length) = name.split_at(name.find(|letter: char| letter.is_ascii_digit()).unwrap_or(name.len()));
        let length = if length.is_empty() { 1 } else { length.parse().ok()? };
        [1, 2, 3, 4, 8, 16].contains(&length).then_some(Self { scalar: scalar.parse().ok()?, length })
    }

    /// The scalars that it takes the room of.
    pub fn room(self) -> usize {
        self.length.next_power_of_two()
    }

    pub fn size(self) -> usize {
        self.room() * self.scalar.size()
    }
}

impl Scalar {
    /// NumPy's letter for its kind, and its size.
    fn code(self) -> (char, usize) {
        use Scalar::*;
        let kind = match self {
            Char | Short | Int | Long => 'i',
            Uchar | Ushort | Uint | Ulong => 'u',
            Half | Float | Double => 'f',
        };
        let size = match self {
            Char | Uchar => 1,
            Short | Ushort | Half => 2,
            Int | Uint | Float => 4,
            Long | Ulong | Double => 8,
        };
        (kind, size)
    }

    pub fn size(self) -> usize {
        self.code().1
    }

    pub fn is_float(self) -> bool {
        self.code().0 == 'f'
    }

    pub fn dtype(self) -> DType {
        let (kind, size) = self.code();
        DType::Plain(format!("{}{kind}{size}", if size == 1 { '|' } else { '<' }).parse().expect("NumPy has each"))
    }

    /// The name in NumPy.
    pub fn numpy_name(self) -> String {
        let (kind, size) = self.code();
        format!("{}{}", if kind == 'f' { "float" } else { ["int", "uint"][usize::from(kind == 'u')] }, 8 * size)
    }

    /// What an array of this type is made of. A truth value is a byte, and a complex number is two floats.
    pub fn within(dtype: &DType) -> Option<Self> {
        let DType::Plain(ty) = dtype else { return None };
        let code = match (ty.type_char().to_str().chars().next()?, ty.num_bytes()?) {
            ('b', size) => ('u', size),
            ('c', size) => ('f', size / 2),
            code => code,
        };
        Self::iter().find(|scalar| scalar.code() == code)
    }

    /// The bytes of a number. An integer may be hexadecimal.
    pub fn parse(self, text: &str) -> Result<Vec<u8>> {
        let (text, (kind, size)) = (text.trim(), self.code());
        let bytes = match self {
            Self::Half => text.parse().ok().map(|number| f16::from_f64(number).to_le_bytes().into()),
            Self::Float => text.parse().ok().map(|number: f32| number.to_le_bytes().into()),
            Self::Double => text.parse().ok().map(|number: f64| number.to_le_bytes().into()),
            _ => {
                let count = 1_i128 << (8 * size);
                let least = if kind == 'i' && !text.starts_with("0x") { -count / 2 } else { 0 };
                let number =
                    crate::numbers::integer(text).ok().filter(|number| (least..least + count).contains(number));
                number.map(|number: i128| number.to_le_bytes()[..size].into())
            }
        };
        bytes.with_context(|| format!("'{text}' is not a value of type {self}"))
    }

    pub fn show(self, bytes: &[u8]) -> String {
        let bits = cruller_program::little_endian(bytes);
        let unused = 64 - 8 * self.size();
        match self {
            Self::Half => format!("{:?}", f16::from_bits(bits as u16)),
            Self::Float => format!("{:?}", f32::from_bits(bits as u32)),
            Self::Double => format!("{:?}", f64::from_bits(bits)),
            _ if self.code().0 == 'i' => ((bits << unused).cast_signed() >> unused).to_string(),
            _ => bits.to_string(),
        }
    }
}
