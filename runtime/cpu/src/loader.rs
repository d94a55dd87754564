//! Loading a relocatable ELF object into executable memory.
//!
//! The object's sections are laid out one after another, followed by a stub for each symbol that it imports or reaches
//! through the global offset table. Nothing in it is writable: a program's variables live in a buffer.

use std::collections::HashMap;
use std::ffi::{CString, c_void};

use half::f16;
use memmap2::{Mmap, MmapMut};
use object::elf;
use object::read::elf::{ElfFile64, ElfSection64};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex, SymbolIndex,
};

/// `jmp *2(%rip)` and `ud2`. The address that it jumps to follows, and serves as the symbol's table entry too.
const JUMP: [u8; 8] = [0xff, 0x25, 2, 0, 0, 0, 0x0f, 0x0b];
const STUB_SIZE: usize = JUMP.len() + size_of::<usize>();

type File<'a> = ElfFile64<'a, LittleEndian>;

/// Why an object cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// It is not a well-formed ELF object.
    #[error(transparent)]
    Format(#[from] object::Error),
    /// The system gave no executable memory.
    #[error(transparent)]
    Memory(#[from] std::io::Error),
    /// It needs a symbol that nothing defines.
    #[error("the symbol {0} is undefined")]
    Undefined(String),
    /// It has variables of its own.
    #[error("the section {0} is writable")]
    Writable(String),
    /// It cannot be relocated.
    #[error("a relocation is of an unknown kind or out of range: {0:?}")]
    Relocation(RelocationFlags),
}

/// An object in memory.
pub struct Image {
    memory: Mmap,
    entry: usize,
    sections: HashMap<SectionIndex, usize>,
}

impl Image {
    /// Loads an object that defines the symbol `entry`.
    pub fn load(object: &[u8], entry: &str) -> Result<Self, LoadError> {
        let file = File::parse(object)?;
        let mut sections = HashMap::new();
        let mut size: usize = 0;
        for section in file.sections().filter(|section| has_flag(section, elf::SHF_ALLOC)) {
            // Tables of addresses are written only by the relocations.
            if has_flag(&section, elf::SHF_WRITE) && !section.name()?.starts_with(".data.rel.ro") && section.size() > 0
            {
                return Err(LoadError::Writable(section.name()?.into()));
            }
            let start = size.next_multiple_of(section.align().max(1) as usize);
            sections.insert(section.index(), start);
            size = start + section.size() as usize;
        }
        let stubs = size.next_multiple_of(STUB_SIZE);
        let memory = MmapMut::map_anon(stubs + (file.symbols().count() + 1) * STUB_SIZE)?;
        let mut linker = Linker { file: &file, memory, sections, stubs };
        for section in file.sections() {
            linker.place(&section)?;
        }
        let symbol = file.symbol_by_name(entry).ok_or_else(|| LoadError::Undefined(entry.into()))?;
        let entry = linker.address(symbol.index())? - linker.base();
        Ok(Self { memory: linker.memory.make_exec()?, entry, sections: linker.sections })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.memory
    }

    /// Where one of the object's sections is, if it was loaded.
    pub(crate) fn offset(&self, section: SectionIndex) -> Option<usize> {
        self.sections.get(&section).copied()
    }

    /// The address of the entry point.
    pub fn entry(&self) -> *const u8 {
        self.memory[self.entry..].as_ptr()
    }
}

struct Linker<'a> {
    file: &'a File<'a>,
    memory: MmapMut,
    /// The offset of each section that is loaded.
    sections: HashMap<SectionIndex, usize>,
    /// The offset of the stubs, which are in the order of the symbols.
    stubs: usize,
}

impl Linker<'_> {
    fn base(&self) -> usize {
        self.memory.as_ptr() as usize
    }

    fn place(&mut self, section: &ElfSection64<LittleEndian>) -> Result<(), LoadError> {
        let Some(&start) = self.sections.get(&section.index()) else { return Ok(()) };
        let data = section.data()?;
        self.memory[start..][..data.len()].copy_from_slice(data);
        for (offset, relocation) in section.relocations() {
            let unknown = || LoadError::Relocation(relocation.flags());
            let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                return Err(unknown());
            };
            let is_imported = self.file.symbol_by_index(symbol)?.is_undefined();
            let target = match r_type {
                elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
                    self.stub(symbol)? + JUMP.len()
                }
                elf::R_X86_64_PLT32 if is_imported => self.stub(symbol)?,
                elf::R_X86_64_PLT32 | elf::R_X86_64_PC32 | elf::R_X86_64_64 => self.address(symbol)?,
                _ => return Err(unknown()),
            };
            let (at, value) = (start + offset as usize, target as i64 + relocation.addend());
            if r_type == elf::R_X86_64_64 {
                self.write(at, &value.to_le_bytes());
            } else {
                self.write(at, &i32::try_from(value - (self.base() + at) as i64).map_err(|_| unknown())?.to_le_bytes());
            }
        }
        Ok(())
    }

    fn address(&self, symbol: SymbolIndex) -> Result<usize, LoadError> {
        let symbol = self.file.symbol_by_index(symbol)?;
        let name = symbol.name()?;
        match symbol.section_index().and_then(|section| self.sections.get(&section)) {
            Some(start) => Ok(self.base() + start + symbol.address() as usize),
            None => import(name).ok_or_else(|| LoadError::Undefined(name.into())),
        }
    }

    fn stub(&mut self, symbol: SymbolIndex) -> Result<usize, LoadError> {
        let at = self.stubs + symbol.0 * STUB_SIZE;
        self.write(at, &[JUMP, self.address(symbol)?.to_le_bytes()].concat());
        Ok(self.base() + at)
    }

    fn write(&mut self, at: usize, bytes: &[u8]) {
        self.memory[at..][..bytes.len()].copy_from_slice(bytes);
    }
}

fn has_flag(section: &ElfSection64<LittleEndian>, flag: elf::SectionFlags) -> bool {
    section.elf_section_header().sh_flags.get(LittleEndian).contains(flag)
}

/// Finds a function that LLVM calls in place of an instruction that the processor lacks.
fn import(name: &str) -> Option<usize> {
    // A half travels in the low bits of a vector register, as a float does, and Rust has no type for it yet.
    extern "C" fn half_to_float(half: f32) -> f32 {
        f16::from_bits(half.to_bits() as u16).to_f32()
    }
    extern "C" fn float_to_half(value: f32) -> f32 {
        f32::from_bits(f16::from_f32(value).to_bits().into())
    }
    extern "C" fn double_to_half(value: f64) -> f32 {
        float_to_half(round_to_odd(value))
    }
    let function: *const c_void = match name {
        "__extendhfsf2" => half_to_float as _,
        "__truncsfhf2" => float_to_half as _,
        "__truncdfhf2" => double_to_half as _,
        _ => {
            let name = CString::new(name).ok()?;
            // SAFETY: both names are C strings. The library stays open, and brings the rest of the C library with it.
            unsafe { libc::dlsym(libc::dlopen(c"libm.so.6".as_ptr(), libc::RTLD_NOW), name.as_ptr()) }
        }
    };
    (!function.is_null()).then_some(function as usize)
}

/// Narrows so that a second rounding to fewer bits gives what one rounding of `value` would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return nearest;
    }
    let towards_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(towards_zero | 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_is_rounded_to_a_half_once() {
        let just_above_a_tie = 1.0 + 2_f64.powi(-11) + 2_f64.powi(-40);
        assert_eq!(f16::from_f32(round_to_odd(just_above_a_tie)).to_bits(), 0x3c01);
        assert_eq!(f16::from_f32(round_to_odd(1.0 + 2_f64.powi(-11))).to_bits(), 0x3c00);
        assert_eq!(f16::from_f32(round_to_odd(-1e300)), f16::NEG_INFINITY);
    }

    #[test]
    fn what_is_not_an_object_is_refused() {
        std::assert_matches!(Image::load(b"\x7fELF and no more", "entry").err(), Some(LoadError::Format(_)));
    }
}
