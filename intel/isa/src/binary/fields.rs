//! Where the fields of a 128-bit instruction lie.
//!
//! Source: "EU Instruction Formats" in the Ivy Bridge manual, volume 4 part 3, and in the Skylake manual, volume 7.

use cruller_program::Generation::{self, Gen7, Gen8, Gen9};

use super::word::{Field, field, fields};
use crate::{Form, Opcode, Options};

fields! {
    OPCODE: [6:0];
    ALIGN16: [8:8];
    NO_MASK: [9:9], [34:34];
    NO_DEPENDENCY_CLEAR: [10:10], [9:9];
    NO_DEPENDENCY_CHECK: [11:11], [10:10];
    /// The quarter and nibble controls, which together count groups of four channels.
    CHANNEL_GROUP: [13:12, 47:47], [13:12, 11:11];
    ATOMIC: [14:14];
    SWITCH: [15:15];
    PREDICATE: [19:16];
    PREDICATE_INVERT: [20:20];
    EXEC_SIZE: [23:21];
    /// The condition, or the math function, or the shared function of a send.
    FUNCTION: [27:24];
    /// See [`option_fields`].
    FORM_OPTION: [28:28];
    COMPACTED: [29:29];
    BREAKPOINT: [30:30];
    SATURATE: [31:31];
    FLAG: [90:89], [33:32];

    DESTINATION_STRIDE: [62:61];
    WRITE_MASK: [51:48];
    IMMEDIATE_32: [127:96];
    IMMEDIATE_64: [127:64];

    JIP: [111:96], [127:96];
    UIP: [127:112], [95:64];

    END_OF_THREAD: [127:127];
    DESCRIPTOR: [126:96];
    /// Gen9 keeps bits 16 to 31 of the extended descriptor in fields that a `send` has no use for.
    SEND_EXTENDED_HIGH: [], [94:91, 88:85, 83:80, 67:64];

    SPLIT_DESTINATION_IS_GENERAL: [], [35:35];
    SPLIT_SOURCE1_IS_GENERAL: [], [36:36];
    SPLIT_SOURCE1_NUMBER: [], [51:44];
    SPLIT_EXTENDED_IN_ADDRESS: [], [61:61];
    SPLIT_SECOND_LENGTH: [], [67:64];
    SPLIT_DESCRIPTOR_IN_ADDRESS: [], [77:77];
    SPLIT_EXTENDED_ADDRESS: [], [82:80];
    SPLIT_EXTENDED_HIGH: [], [95:80];

    TERNARY_FLAG: [34:33], [33:32];
    TERNARY_SOURCE_TYPE: [43:42], [45:43];
    TERNARY_DESTINATION_TYPE: [45:44], [48:46];
    TERNARY_WRITE_MASK: [52:49];
    TERNARY_DESTINATION_DWORD: [55:53];
    TERNARY_DESTINATION_NUMBER: [63:56];
}

/// The fields that say where an operand of a one- or two-source instruction is.
pub struct OperandFields {
    pub file: Field,
    pub ty: Field,
    pub indirect: Field,
    pub number: Field,
    pub offset: Field,
    /// Align16 keeps only the part of the offset that counts owords.
    pub oword: Field,
    pub address: Field,
    pub address_offset: Field,
    pub address_oword: Field,
}

/// The fields of one source of a one- or two-source instruction.
pub struct SourceFields {
    pub operand: OperandFields,
    pub absolute: Field,
    pub negate: Field,
    pub horizontal: Field,
    pub width: Field,
    pub vertical: Field,
    pub swizzle: Field,
}

/// The fields of one source of a three-source instruction.
pub struct TernarySourceFields {
    pub absolute: Field,
    pub negate: Field,
    pub replicate: Field,
    pub swizzle: Field,
    pub dword: Field,
    /// From Cherryview: the source starts at the upper word of that dword.
    pub upper_word: Field,
    pub number: Field,
    /// From Gen8: the source is half precision. The first source has no such bit.
    pub half: Field,
}

/// Fills in a structure of fields, and names each after its operand.
macro_rules! group {
    ($ty:ident $owner:literal { $($name:ident: $gen7:tt $(, $gen8:tt)?;)* } $($nested:ident: $value:expr)?) => {
        $ty { $($name: field!(concat!($owner, ".", stringify!($name)), $gen7 $(, $gen8)?),)* $($nested: $value)? }
    };
}

pub const DESTINATION: OperandFields = group!(OperandFields "DESTINATION" {
    file: [33:32], [36:35];
    ty: [36:34], [40:37];
    indirect: [63:63];
    number: [60:53];
    offset: [52:48];
    oword: [52:52];
    address: [60:58], [60:57];
    address_offset: [57:48], [47:47, 56:48];
    address_oword: [57:52], [47:47, 56:52];
});

pub const SOURCES: [SourceFields; 2] = [
    group!(SourceFields "SOURCE0" {
        absolute: [77:77];
        negate: [78:78];
        horizontal: [81:80];
        width: [84:82];
        vertical: [88:85];
        swizzle: [83:80, 67:64];
    } operand: group!(OperandFields "SOURCE0" {
        file: [38:37], [42:41];
        ty: [41:39], [46:43];
        indirect: [79:79];
        number: [76:69];
        offset: [68:64];
        oword: [68:68];
        address: [76:74], [76:73];
        address_offset: [73:64], [95:95, 72:64];
        address_oword: [73:68], [95:95, 72:68];
    })),
    group!(SourceFields "SOURCE1" {
        absolute: [109:109];
        negate: [110:110];
        horizontal: [113:112];
        width: [116:114];
        vertical: [120:117];
        swizzle: [115:112, 99:96];
    } operand: group!(OperandFields "SOURCE1" {
        file: [43:42], [90:89];
        ty: [46:44], [94:91];
        indirect: [111:111];
        number: [108:101];
        offset: [100:96];
        oword: [100:100];
        address: [108:106], [108:105];
        address_offset: [105:96], [121:121, 104:96];
        address_oword: [105:100], [121:121, 104:100];
    })),
];

pub const TERNARY_SOURCES: [TernarySourceFields; 3] = [
    group!(TernarySourceFields "SOURCE0" {
        absolute: [36:36], [37:37];
        negate: [37:37], [38:38];
        replicate: [64:64];
        swizzle: [72:65];
        dword: [75:73];
        upper_word: [], [84:84];
        number: [83:76];
        half: [];
    }),
    group!(TernarySourceFields "SOURCE1" {
        absolute: [38:38], [39:39];
        negate: [39:39], [40:40];
        replicate: [85:85];
        swizzle: [93:86];
        dword: [96:94];
        upper_word: [], [105:105];
        number: [104:97];
        half: [], [36:36];
    }),
    group!(TernarySourceFields "SOURCE2" {
        absolute: [40:40], [41:41];
        negate: [41:41], [42:42];
        replicate: [106:106];
        swizzle: [114:107];
        dword: [117:115];
        upper_word: [], [126:126];
        number: [125:118];
        half: [], [35:35];
    }),
];

/// The options that an operation can have, each with its bit.
pub fn option_fields(generation: Generation, opcode: Opcode) -> impl Iterator<Item = (Options, Field)> {
    let form = opcode.form(generation);
    let is_send = matches!(form, Form::Send | Form::SplitSend);
    let form_option = match opcode {
        Opcode::If | Opcode::Else | Opcode::Goto if generation >= Gen8 => Some(Options::BRANCH_CONTROL),
        _ if is_send && generation >= Gen9 => Some(Options::NO_SOURCE_DEPENDENCY),
        _ if matches!(form, Form::Branch | Form::DoubleBranch | Form::Call | Form::SourceOnly) => None,
        _ => Some(Options::ACCUMULATOR_WRITE),
    };
    let common = [
        (Options::ALIGN16, ALIGN16),
        (Options::NO_MASK, NO_MASK),
        (Options::NO_DEPENDENCY_CLEAR, NO_DEPENDENCY_CLEAR),
        (Options::NO_DEPENDENCY_CHECK, NO_DEPENDENCY_CHECK),
        (Options::ATOMIC, ATOMIC),
        (Options::SWITCH, SWITCH),
        (Options::BREAKPOINT, BREAKPOINT),
    ];
    let last = match form {
        Form::Send | Form::SplitSend => Some((Options::END_OF_THREAD, END_OF_THREAD)),
        Form::Unary | Form::Binary | Form::Ternary | Form::Math => Some((Options::SATURATE, SATURATE)),
        _ => None,
    };
    common.into_iter().chain(form_option.map(|option| (option, FORM_OPTION))).chain(last)
}

/// The field that holds the flag of a form.
pub fn flag_field(form: Form) -> Field {
    if form == Form::Ternary { TERNARY_FLAG } else { FLAG }
}

/// How a branch holds its targets.
pub struct TargetFields {
    /// The field of the JIP.
    pub jip: Field,
    /// The bytes that one step of a target stands for.
    pub unit: i32,
    /// The JIP counts from the next instruction.
    pub from_next: bool,
    /// The source that may name a register in place of the targets.
    pub register: Option<usize>,
}

impl TargetFields {
    pub fn of(generation: Generation, opcode: Opcode) -> Self {
        // These change the instruction pointer by an operand, which counts bytes from Haswell on.
        let by_operand = matches!(opcode, Opcode::Jmpi | Opcode::Call | Opcode::Calla);
        let in_bytes = generation >= Gen8 || by_operand && generation > Gen7;
        let register = match opcode {
            Opcode::Brd | Opcode::Brc if generation > Gen7 => Some(0),
            _ => by_operand.then_some(1),
        };
        Self {
            jip: if in_bytes { IMMEDIATE_32 } else { JIP },
            unit: if in_bytes { 1 } else { 8 },
            from_next: opcode == Opcode::Jmpi,
            register,
        }
    }
}
