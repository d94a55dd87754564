//! Restates a loaded object as an ELF executable: the object's own bytes with addresses filled in, and then the image.

use cruller_program::cpu::ENTRY;
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64, Sym64};
use object::read::elf::ElfFile64;
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, U32, U64, pod};

use crate::Image;

const PAGE_SIZE: usize = 4096;

/// Gives the file and the image's offset in it, unless the object has no table of lines. The entry point gets `name`.
pub fn restate(object: &[u8], image: &Image, name: &str) -> Option<(Vec<u8>, usize)> {
    let file = ElfFile64::<LE>::parse(object).ok()?;
    file.section_by_name(".debug_line")?;
    let base = image.bytes().as_ptr().addr() as u64;
    let address = |section: SectionIndex| image.offset(section).map_or(0, |offset| base + offset as u64);
    let mut out = object.to_vec();

    for section in file.sections().filter(|section| image.offset(section.index()).is_none()) {
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(symbol) = relocation.target() else { return None };
            let symbol = file.symbol_by_index(symbol).ok()?;
            let value = (address(symbol.section_index()?) + symbol.address()).wrapping_add_signed(relocation.addend());
            let (at, size) = ((section.file_range()?.0 + offset) as usize, usize::from(relocation.size() / 8));
            out[at..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }

    let strings = file.section_by_name(".strtab")?;
    let (names, symbols) = (strings.data().ok()?, file.section_by_name(".symtab")?.file_range()?.0);
    for symbol in file.symbols() {
        let entry: &mut Sym64<LE> = element(&mut out, symbols, symbol.index().0)?;
        entry.st_value.set(LE, symbol.address() + symbol.section_index().map_or(0, address));
        if symbol.name() == Ok(ENTRY) {
            entry.st_name.set(LE, names.len() as u32);
        }
    }
    let names = [names, name.as_bytes(), b"\0"].concat();
    let names_offset = append(&mut out, &names, 1);
    let image_offset = append(&mut out, image.bytes(), PAGE_SIZE);

    for section in file.sections() {
        let index = section.index();
        let header: &mut SectionHeader64<LE> = element(&mut out, file.elf_header().e_shoff.get(LE), index.0)?;
        if let Some(offset) = image.offset(index) {
            header.sh_addr.set(LE, address(index));
            header.sh_offset.set(LE, image_offset + offset as u64);
        } else if index == strings.index() {
            header.sh_offset.set(LE, names_offset);
            header.sh_size.set(LE, names.len() as u64);
        } else if header.sh_type.get(LE) == elf::SHT_RELA {
            header.sh_type.set(LE, elf::SHT_NULL);
        }
    }

    let (start, size) = (U64::new(LE, base), U64::new(LE, image.bytes().len() as u64));
    let segment = ProgramHeader64 {
        p_type: U32::new(LE, elf::PT_LOAD),
        p_flags: U32::new(LE, elf::PF_R | elf::PF_X),
        p_offset: U64::new(LE, image_offset),
        p_vaddr: start,
        p_paddr: start,
        p_filesz: size,
        p_memsz: size,
        p_align: U64::new(LE, PAGE_SIZE as u64),
    };
    let segment_offset = append(&mut out, pod::bytes_of(&segment), PAGE_SIZE);
    let header: &mut FileHeader64<LE> = element(&mut out, 0, 0)?;
    header.e_type.set(LE, elf::ET_EXEC);
    header.e_phoff.set(LE, segment_offset);
    header.e_phentsize.set(LE, size_of_val(&segment) as u16);
    header.e_phnum.set(LE, 1);
    Some((out, image_offset as usize))
}

/// An entry of the table that starts at an offset.
fn element<T: pod::Pod>(file: &mut [u8], table: u64, index: usize) -> Option<&mut T> {
    Some(pod::from_bytes_mut(file.get_mut(table as usize + index * size_of::<T>()..)?).ok()?.0)
}

/// Gives the offset of what it appends.
fn append(file: &mut Vec<u8>, bytes: &[u8], align: usize) -> u64 {
    let offset = file.len().next_multiple_of(align);
    file.resize(offset, 0);
    file.extend(bytes);
    offset as u64
}
