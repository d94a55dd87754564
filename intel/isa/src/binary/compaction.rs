//! The 64-bit form of instructions, in which groups of fields are replaced by indices into tables of the hardware.
//!
//! Source: "EU Compact Instructions" in the Ivy Bridge manual, volume 4 part 3, and in the Skylake manual, volume 7.

use cruller_program::Generation::{self, Gen8};

use super::codes::{FILES, File};
use super::fields::*;
use super::word::{Field, Word, field, fields};
use crate::{Form, Instruction, Opcode, Source};

fields! {
    CONTROL: [90:89, 31:31, 23:8], [33:31, 23:12, 10:9, 34:34, 8:8];
    TYPES: [63:61, 46:32], [63:61, 94:89, 46:35];
    OFFSETS: [100:96, 68:64, 52:48];
    SOURCE0_REGION: [88:77];
    SOURCE1_REGION: [120:109];
    TERNARY_CONTROL: [], [34:32, 28:8];
    TERNARY_OPERANDS: [], [114:107, 93:86, 72:65, 55:37];
    /// In the compacted form: an immediate, which is sign-extended.
    SHORT_IMMEDIATE: [39:35, 63:56];
}

/// Common values of [`CONTROL`].
const CONTROLS: &[u64] = &[
    0x00002, 0x04000, 0x04001, 0x04002, 0x04003, 0x04004, 0x04005, 0x04007, 0x04008, 0x04009, 0x0400d, 0x06000,
    0x06001, 0x06002, 0x06003, 0x06004, 0x06005, 0x06007, 0x06009, 0x0600d, 0x06010, 0x06100, 0x08000, 0x08002,
    0x08004, 0x08100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100,
];

/// Common values of [`TYPES`] before Gen8.
const GEN7_TYPES: &[u64] = &[
    0x8001, 0x8020, 0x8021, 0x8061, 0x80bd, 0x82fd, 0x83a1, 0x83a5, 0x83bd, 0x8421, 0x8c20, 0x8c21, 0x94a5, 0x9ca4,
    0x9ca5, 0xf3bd, 0xf79d, 0xf7bc, 0xf7bd, 0xffbc, 0x020c, 0x803d, 0x80a5, 0x8420, 0x94a4, 0x9c84, 0xa509, 0xdfbd,
    0xffbd, 0xbdac, 0xa528, 0xad28,
];

/// Common values of [`TYPES`] from Gen8.
const GEN8_TYPES: &[u64] = &[
    0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745, 0x4075d, 0x41041, 0x43040, 0x43041,
    0x45145, 0x47144, 0x47145, 0x5c75d, 0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x0040c, 0x4005d, 0x40145, 0x41040,
    0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248,
];

/// Common values of [`OFFSETS`].
const COMMON_OFFSETS: &[u64] = &[
    0x0000, 0x0001, 0x0008, 0x000f, 0x0010, 0x0080, 0x0100, 0x0180, 0x0200, 0x0210, 0x0280, 0x1000, 0x1001, 0x1081,
    0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180, 0x11e8, 0x2000, 0x2180, 0x3000, 0x3c87, 0x4000,
    0x5000, 0x6000, 0x7000, 0x701c,
];

/// Common regions and modifiers of a source.
const REGIONS: &[u64] = &[
    0x0000, 0x0002, 0x0010, 0x0012, 0x0018, 0x0020, 0x0028, 0x0048, 0x0050, 0x0070, 0x0078, 0x0300, 0x0302, 0x0308,
    0x0310, 0x0312, 0x0320, 0x0328, 0x0338, 0x0340, 0x0342, 0x0348, 0x0350, 0x0360, 0x0368, 0x0370, 0x0371, 0x0378,
    0x0468, 0x0469, 0x046a, 0x0588,
];

/// Common values of [`TERNARY_CONTROL`].
const TERNARY_CONTROLS: &[u64] = &[0x806001, 0x06001, 0x08001, 0x08021];

/// Common values of [`TERNARY_OPERANDS`].
const COMMON_TERNARY_OPERANDS: &[u64] = &[0x7272720f000, 0x7272720f002, 0x7272720f008, 0x7272720f020];

/// A field of the compacted form, the field of the full form that it stands for, and the table between them, if any.
type Link = (Field, Field, Option<&'static [u64]>);

macro_rules! links {
    ($($short:tt => $full:expr $(, $table:expr)?;)*) => {
        [$((field!("", $short), $full, None$(.or(Some($table)))?)),*]
    };
}

/// The links of the fields that say whether there is an immediate, and of those that do not depend on it.
fn common_links(generation: Generation) -> [Link; 10] {
    links! {
        [6:0] => OPCODE;
        [7:7] => BREAKPOINT;
        [12:8] => CONTROL, CONTROLS;
        [17:13] => TYPES, if generation < Gen8 { GEN7_TYPES } else { GEN8_TYPES };
        [22:18] => OFFSETS, COMMON_OFFSETS;
        [23:23] => FORM_OPTION;
        [27:24] => FUNCTION;
        [34:30] => SOURCE0_REGION, REGIONS;
        [47:40] => DESTINATION.number;
        [55:48] => SOURCES[0].operand.number;
    }
}

/// The links of the fields that an immediate replaces.
fn register_links() -> [Link; 2] {
    links! {
        [39:35] => SOURCE1_REGION, REGIONS;
        [63:56] => SOURCES[1].operand.number;
    }
}

fn ternary_links() -> [Link; 15] {
    links! {
        [6:0] => OPCODE;
        [9:8] => TERNARY_CONTROL, TERNARY_CONTROLS;
        [11:10] => TERNARY_OPERANDS, COMMON_TERNARY_OPERANDS;
        [18:12] => TERNARY_DESTINATION_NUMBER;
        [28:28] => TERNARY_SOURCES[0].replicate;
        [30:30] => BREAKPOINT;
        [31:31] => SATURATE;
        [32:32] => TERNARY_SOURCES[1].replicate;
        [33:33] => TERNARY_SOURCES[2].replicate;
        [36:34] => TERNARY_SOURCES[0].dword;
        [39:37] => TERNARY_SOURCES[1].dword;
        [42:40] => TERNARY_SOURCES[2].dword;
        [49:43] => TERNARY_SOURCES[0].number;
        [56:50] => TERNARY_SOURCES[1].number;
        [63:57] => TERNARY_SOURCES[2].number;
    }
}

fn is_ternary(word: &Word) -> bool {
    Opcode::from_code(word.generation, word.byte(OPCODE)).is_some_and(|opcode| opcode.latest_form() == Form::Ternary)
}

fn has_immediate(full: &Word) -> bool {
    SOURCES.iter().any(|source| full.get_coded(source.operand.file, FILES) == Ok(File::Immediate))
}

/// The full form of a compacted instruction. Before Gen8, three-source instructions have no compacted form.
pub fn expand(short: Word) -> Option<Word> {
    let mut full = Word::new(short.generation);
    let follow = |full: &mut Word, links: &[Link]| {
        for &(from, to, table) in links {
            let value = short.get(from);
            full.set_low_bits(to, table.map_or(value, |table| table[value as usize]));
        }
    };
    if is_ternary(&short) {
        follow(&mut full, &ternary_links());
        return (short.generation >= Gen8).then_some(full);
    }
    follow(&mut full, &common_links(short.generation));
    if has_immediate(&full) {
        full.set_low_bits(IMMEDIATE_32, short.get_signed(SHORT_IMMEDIATE) as u64);
    } else {
        follow(&mut full, &register_links());
    }
    Some(full)
}

/// Has the bits set that decide the meaning. The offset of a source that is absent or a short immediate does not.
fn significant_bits(generation: Generation, instruction: &Instruction) -> Word {
    let mut significant = Word { bits: u128::MAX, generation };
    if matches!(instruction.opcode.latest_form(), Form::Unary | Form::Binary | Form::Math) {
        for (index, fields) in SOURCES.iter().enumerate() {
            let matters = |source: &Source| source.as_register().is_some() || source.ty().size() == 8;
            if !instruction.used_sources().get(index).is_some_and(matters) {
                significant.set_low_bits(fields.operand.offset, 0);
            }
        }
    }
    significant
}

/// The compacted form of an instruction whose full form is given, if there is one.
pub fn compact(full: Word, instruction: &Instruction) -> Option<Word> {
    let mut short = Word::new(full.generation);
    let mut significant = significant_bits(full.generation, instruction);
    if !is_ternary(&full) && has_immediate(&full) {
        significant.set_low_bits(SOURCES[1].operand.offset, 0);
    }
    let follow = |short: &mut Word, links: &[Link]| {
        links.iter().try_for_each(|&(to, from, table)| {
            let (value, mask) = (full.get(from), significant.get(from));
            let index = |table: &[u64]| table.iter().position(|entry| (entry ^ value) & mask == 0);
            short.set(to, table.map_or(Some(value), |table| Some(index(table)? as u64))?).ok()
        })
    };
    if is_ternary(&full) {
        follow(&mut short, &ternary_links())?;
    } else {
        follow(&mut short, &common_links(full.generation))?;
        if has_immediate(&full) {
            short.set_signed(SHORT_IMMEDIATE, full.get_signed(IMMEDIATE_32), 1).ok()?;
            significant.set_low_bits(IMMEDIATE_32, u64::MAX);
        } else {
            follow(&mut short, &register_links())?;
        }
    }
    short.set_low_bits(COMPACTED, 1);
    ((expand(short)?.bits ^ full.bits) & significant.bits == 0).then_some(short)
}
