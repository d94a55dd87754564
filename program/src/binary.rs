//! Program binaries: what `CL_PROGRAM_BINARIES` gives and `clCreateProgramWithBinary` takes.
//!
//! | Bytes | Field |
//! |---|---|
//! | 8 | [`MAGIC`] |
//! | 4 | The format version, [`VERSION`] |
//! | 32 | The BLAKE3 hash of all that follows |
//! | … | Sections: a 4-byte tag, an 8-byte length, and the contents |
//!
//! Numbers are little-endian, and a reader skips the sections that it does not know.
//!
//! | Tag | Contents |
//! |---|---|
//! | `KIND` | One byte, a [`Kind`] |
//! | `PBIT` | One byte, the width of pointers in bits |
//! | `LLVM` | The [`Portable`] form |
//! | `COMP` | Optional: 32 bytes that identify the compiler, then the `postcard` encoding of a [`Compiled`] |
//!
//! Only the last depends on the layout of this crate's types. Other releases ignore it and compile the portable form.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::{Code, Module, Portable, Target};

/// The first bytes of every binary.
pub const MAGIC: [u8; 8] = *b"\x7fCRULLER";

/// The version of the format that this release writes, and the newest that it reads.
pub const VERSION: u32 = 1;

/// What machine code depends on: the release, and between releases the files that lay down its layout and its calls.
const INTERFACE: &[&str] = &[
    env!("CARGO_PKG_VERSION"),
    include_str!("cpu.rs"),
    include_str!("enqueue.rs"),
    include_str!("facts.rs"),
    include_str!("intel.rs"),
    include_str!("module.rs"),
    include_str!("nvidia.rs"),
    include_str!("pipe.rs"),
    include_str!("printf.rs"),
    include_str!("target.rs"),
];

static COMPILER: LazyLock<[u8; blake3::OUT_LEN]> = LazyLock::new(|| blake3::hash(INTERFACE.concat().as_bytes()).into());

type Tag = [u8; 4];
const KIND: Tag = *b"KIND";
const POINTER_BITS: Tag = *b"PBIT";
const PORTABLE: Tag = *b"LLVM";
const COMPILED: Tag = *b"COMP";

/// A program as applications store it.
#[derive(Clone, Debug, PartialEq)]
pub struct Binary {
    /// How far it has been built.
    pub kind: Kind,
    /// The [`Target::pointer_bits`] that it was compiled for.
    pub pointer_bits: u32,
    /// What any release can compile.
    pub portable: Portable,
    /// What this release can run without its compiler.
    pub compiled: Option<Compiled>,
}

/// How far a program has been built. The numbers are those of `cl_program_binary_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Kind {
    /// By `clCompileProgram`.
    Object = 1,
    /// By `clLinkProgram` with `-create-library`.
    Library = 2,
    /// Fully.
    Executable = 4,
}

/// The work of the compiler on an executable, for one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compiled {
    /// The machine that the rest is for.
    pub target: Target,
    /// The program. Its portable form is the binary's, and is stored once.
    pub module: Module,
    /// The generic variants of some or all of its kernels, each with the kernel's name.
    pub kernels: Vec<(String, Code)>,
}

/// Why bytes are not a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// They do not start with [`MAGIC`].
    #[error("not a Cruller program binary")]
    Foreign,
    /// A later release wrote them.
    #[error("the binary has format version {0}, and this release reads up to {VERSION}")]
    Version(u32),
    /// They are cut short or changed.
    #[error("the binary is damaged")]
    Damaged,
}

impl Binary {
    /// The bytes to store.
    pub fn encode(&self) -> Vec<u8> {
        let mut body = Vec::new();
        let mut section = |tag: Tag, contents: &[u8]| {
            body.extend(tag);
            body.extend((contents.len() as u64).to_le_bytes());
            body.extend(contents);
        };
        section(KIND, &[self.kind as u8]);
        section(POINTER_BITS, &[self.pointer_bits as u8]);
        section(PORTABLE, &self.portable.0);
        if let Some(mut compiled) = self.compiled.clone() {
            compiled.module.portable = Portable::default();
            section(COMPILED, &postcard::to_extend(&compiled, COMPILER.to_vec()).expect("a vector takes any value"));
        }
        [&MAGIC[..], &VERSION.to_le_bytes(), blake3::hash(&body).as_bytes(), &body].concat()
    }

    /// Reads what [`Self::encode`] wrote, in this release or an earlier one.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        let mut rest = bytes.strip_prefix(&MAGIC).ok_or(Error::Foreign)?;
        let version = u32::from_le_bytes(take(&mut rest)?);
        if version > VERSION {
            return Err(Error::Version(version));
        }
        let checksum: [u8; blake3::OUT_LEN] = take(&mut rest)?;
        if blake3::hash(rest) != checksum {
            return Err(Error::Damaged);
        }
        let sections = sections(rest)?;
        let section = |wanted: Tag| sections.iter().find_map(|&(tag, contents)| (tag == wanted).then_some(contents));
        let byte = |tag: Tag| section(tag).and_then(<[u8]>::first).copied().ok_or(Error::Damaged);
        let portable = Portable::from(section(PORTABLE).ok_or(Error::Damaged)?.to_vec());
        let compiled = section(COMPILED)
            .and_then(|contents| contents.strip_prefix(&*COMPILER))
            .and_then(|contents| postcard::from_bytes::<Compiled>(contents).ok())
            .map(|compiled| Compiled { module: Module { portable: portable.clone(), ..compiled.module }, ..compiled });
        let kind = Kind::from_repr(byte(KIND)?).ok_or(Error::Damaged)?;
        Ok(Self { kind, pointer_bits: byte(POINTER_BITS)?.into(), portable, compiled })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Error> {
    let (first, rest) = bytes.split_first_chunk().ok_or(Error::Damaged)?;
    *bytes = rest;
    Ok(*first)
}

fn sections(mut bytes: &[u8]) -> Result<Vec<(Tag, &[u8])>, Error> {
    let mut sections = Vec::new();
    while !bytes.is_empty() {
        let tag = take(&mut bytes)?;
        let length = u64::from_le_bytes(take(&mut bytes)?);
        sections.push((tag, bytes.split_off(..length as usize).ok_or(Error::Damaged)?));
    }
    Ok(sections)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Simd;

    fn sample() -> Binary {
        let portable = Portable::from(b"bitcode".to_vec());
        let module =
            Module { portable: portable.clone(), kernels: Vec::new(), blocks: Vec::new(), data: Default::default() };
        let compiled = Compiled { target: Target::Cpu(Simd::Avx2), module, kernels: Vec::new() };
        Binary { kind: Kind::Executable, pointer_bits: 64, portable, compiled: Some(compiled) }
    }

    #[test]
    fn round_trips() {
        assert_eq!(Binary::decode(&sample().encode()), Ok(sample()));
    }

    #[test]
    fn refuses_every_truncation_and_every_changed_byte() {
        let bytes = sample().encode();
        for index in 0..bytes.len() {
            assert!(Binary::decode(&bytes[..index]).is_err());
            let mut changed = bytes.clone();
            changed[index] ^= 0x40;
            assert!(Binary::decode(&changed).is_err());
        }
    }
}
