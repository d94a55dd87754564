//! How a kernel that was compiled with [`crate::Facts::checked`] learns the bounds of memory, and reports faults.
//!
//! Its argument block goes on with `u64` words, from [`start`]: a [`Header`], and then the [`Bounds`] of the program's
//! variables and of each parameter.
//!
//! Each [`Site`] has a [`Record`], all ones at first. A work-item that faults there lowers each word atomically to its
//! own number times 2³² plus a detail, so the record ends as that of the first work-item, however threads were timed.

use serde::{Deserialize, Serialize};

use crate::Signature;

/// Where the words start in the argument block.
pub fn start(signature: &Signature) -> u32 {
    signature.arguments_size.next_multiple_of(8)
}

/// The first words.
#[derive(Clone, Copy, bytemuck::NoUninit)]
#[repr(C)]
pub struct Header {
    /// The address of the records.
    pub records: u64,
    /// The address of the starts and ends of all the global memory that a pointer may lead to. They are in order, no
    /// two overlap, and there is at least one.
    pub spans: u64,
    /// Their number.
    pub span_count: u64,
}

/// The memory around a pointer.
#[derive(Clone, Copy, Default, bytemuck::NoUninit)]
#[repr(C)]
pub struct Bounds {
    /// The pointer's offset in it. Only a launch that is [`crate::Facts::huge`] has any but zero.
    pub offset: u64,
    /// The bytes that may be read.
    pub readable: u64,
    /// The bytes that may be written.
    pub writable: u64,
}

impl Bounds {
    /// Those that every access is within.
    pub const NONE: Self = Self { offset: 1 << 62, readable: 1 << 63, writable: 1 << 63 };

    /// Those of a pointer to the start of so many bytes.
    pub fn whole(size: u64) -> Self {
        Self { offset: 0, readable: size, writable: size }
    }
}

/// The two words of a site. Their details are:
///
/// | Site | First | Second |
/// |---|---|---|
/// | [`Test::Within`] | [`MIDDLE`] plus the offset if it is negative, or else plus the bytes past the end | The index of the [`Object`], unless the site has it |
/// | [`Test::Anywhere`] | The low half of the address | The high half |
/// | A barrier | The work-items that reached it | Those that should have |
pub type Record = [u64; 2];

/// The middle of a detail's range. A distance that does not fit saturates.
pub const MIDDLE: i64 = 1 << 31;

/// The number that stands for all later work-items too. They count in the order of their global ids, x fastest.
pub const LAST_ITEM: u64 = u32::MAX as u64 - 1;

/// All that a kernel checks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The names of source files.
    pub files: Vec<String>,
    /// What pointers point into.
    pub objects: Vec<Object>,
    /// In the order of their records.
    pub sites: Vec<Site>,
}

/// What a pointer is derived from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Object {
    /// The argument of this index.
    Parameter(u32),
    /// A private, local or constant variable.
    Variable {
        /// Its address space, as OpenCL C names it.
        space: String,
        /// Its name, or nothing if the program has lost it.
        name: String,
        /// Its bytes.
        size: u32,
    },
    /// The program's variables.
    ProgramData,
    /// Nothing: the pointer is null or was never set.
    Null,
}

/// One test at one place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// An index into [`Table::files`].
    pub file: u32,
    /// The line, or zero.
    pub line: u32,
    /// The column.
    pub column: u32,
    /// What must hold there.
    pub test: Test,
}

/// What must hold at a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Test {
    /// An access is within its pointer's object, which has this index if it is always the same.
    Within(Transfer, Option<u32>),
    /// An access through a pointer of unknown origin is within some object.
    Anywhere(Transfer),
    /// The whole work-group reaches a barrier.
    Barrier,
    /// The whole sub-group reaches a barrier.
    SubGroupBarrier,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Transfer {
    /// It writes, and may read too.
    pub writes: bool,
    /// Its bytes.
    pub size: u32,
}
