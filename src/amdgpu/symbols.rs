//! A code object's symbols, and the bytes that they stand for.

use std::collections::{HashMap, HashSet};
use std::{string::String, vec::Vec};

use goblin::elf::dynamic::{DT_GNU_HASH, DT_HASH, DT_NULL, DT_STRSZ, DT_STRTAB, DT_SYMTAB};
use goblin::elf::program_header::{PT_DYNAMIC, PT_LOAD};
use goblin::elf::section_header::{
    SHN_LORESERVE, SHN_XINDEX, SHT_DYNSYM, SHT_NOBITS, SHT_RELA, SHT_SYMTAB, SHT_SYMTAB_SHNDX,
};
use goblin::elf::sym::{STT_FUNC, STT_OBJECT, Sym};
use goblin::elf::{SectionHeader, header::ET_REL};
use scroll::Pread;

use crate::read::elf::ElfFile;
use crate::read::error::{Result, fault, malformed};
use crate::read::region::{Fields, Region, tail, until_nul};

pub(super) const STT_AMDGPU_HSA_KERNEL: u8 = 10;
const R_AMDGPU_REL64: u32 = 5;
const SYMBOL_SIZE: usize = goblin::elf::sym::sym64::SIZEOF_SYM;
const RELOCATION_SIZE: usize = goblin::elf::reloc::reloc64::SIZEOF_RELA;

pub(super) struct Symbol<'a> {
    pub name: &'a [u8],
    pub kind: u8,
    pub address: u64,
    pub size: u64,
    section: usize,
}

/// Where a symbol's bytes are in the image. What `stored` falls short of its size is zeros.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub offset: u64,
    pub stored: u64,
}

pub(super) struct SymbolTable<'f> {
    file: &'f ElfFile<'f>,
    entries: Vec<u8>,
    names: Vec<u8>,
    large_section_numbers: Vec<u8>,
    /// The loaded segments, by address.
    segments: Vec<&'f goblin::elf::ProgramHeader>,
}

impl<'f> SymbolTable<'f> {
    /// The full table, else the dynamic one, which a file without sections still has.
    pub fn read(file: &'f ElfFile<'f>) -> Result<Self> {
        let mut segments: Vec<_> = file.segments.iter().filter(|segment| segment.p_type == PT_LOAD).collect();
        segments.sort_by_key(|segment| segment.p_vaddr);
        let mut table =
            Self { file, entries: Vec::new(), names: Vec::new(), large_section_numbers: Vec::new(), segments };
        let of_type = |wanted| file.sections.iter().find(|section| section.sh_type == wanted);
        let contents = |section: Option<&SectionHeader>, what| {
            section.map_or(Ok(Vec::new()), |it| file.region.bytes(it.sh_offset, it.sh_size, what))
        };
        match of_type(SHT_SYMTAB).or_else(|| of_type(SHT_DYNSYM)) {
            Some(symbols) => {
                table.entries = file.region.table(
                    symbols.sh_offset,
                    symbols.sh_size / SYMBOL_SIZE as u64,
                    SYMBOL_SIZE,
                    "the symbol table",
                )?;
                table.names = contents(file.sections.get(symbols.sh_link as usize), "the symbols' names")?;
                table.large_section_numbers = contents(of_type(SHT_SYMTAB_SHNDX), "the symbols' sections")?;
            }
            None => table.read_dynamic()?,
        }
        Ok(table)
    }

    fn read_dynamic(&mut self) -> Result<()> {
        let Some(segment) = self.file.segments.iter().find(|segment| segment.p_type == PT_DYNAMIC) else {
            return Ok(());
        };
        let entries = self.file.region.bytes(segment.p_offset, segment.p_filesz, "the dynamic segment")?;
        let value = |tag| {
            entries
                .chunks_exact(16)
                .take_while(|entry| entry.le64(0) != DT_NULL)
                .find(|entry| entry.le64(0) == tag)
                .map(|entry| entry.le64(8))
        };
        let at = |tag| Some(self.file.region.rest(self.in_segment(value(tag)?, 0)?.offset));
        let (Some(symbols), Some(names)) = (at(DT_SYMTAB), at(DT_STRTAB)) else { return Ok(()) };
        let count = match (at(DT_HASH), at(DT_GNU_HASH)) {
            (Some(hash), _) => hash.array::<8>(0, "the hash table")?.le32(4).into(),
            (_, Some(hash)) => count_by_gnu_hash(hash)?,
            _ => 0,
        };
        self.entries = symbols.table(0, count, SYMBOL_SIZE, "the symbol table")?;
        self.names = names.bytes(0, value(DT_STRSZ).unwrap_or(0), "the symbols' names")?;
        Ok(())
    }

    /// `None` if it is undefined, absolute or common.
    fn symbol(&self, index: usize) -> Result<Option<(Sym, usize, u64)>> {
        let entry: Sym =
            self.entries.pread_with(index.saturating_mul(SYMBOL_SIZE), self.file.ctx).map_err(malformed("symbol"))?;
        let section = match entry.st_shndx as u32 {
            SHN_XINDEX => {
                self.large_section_numbers.pread_with::<u32>(4 * index, scroll::LE).map_err(malformed("symbol"))?
                    as usize
            }
            0 | SHN_LORESERVE.. => return Ok(None),
            _ => entry.st_shndx,
        };
        let base =
            self.file.sections.get(section).filter(|_| self.is_relocatable()).map_or(0, |section| section.sh_addr);
        let address =
            base.checked_add(entry.st_value).ok_or_else(|| fault!(Malformed, "a symbol's address overflows"))?;
        Ok(Some((entry, section, address)))
    }

    /// The objects, functions and v2 kernels that the file defines.
    pub fn defined(&self) -> Result<Vec<Symbol<'_>>> {
        let mut symbols = Vec::new();
        for index in 0..self.entries.len() / SYMBOL_SIZE {
            if let Some((entry, section, address)) = self.symbol(index)?
                && let kind @ (STT_OBJECT | STT_FUNC | STT_AMDGPU_HSA_KERNEL) = entry.st_type()
            {
                let name = until_nul(tail(&self.names, entry.st_name as u64));
                self.file.region.charge(name.len() as u64)?;
                symbols.push(Symbol { name, kind, address, size: entry.st_size, section });
            }
        }
        Ok(symbols)
    }

    /// The addresses at which executable sections and segments end.
    pub fn code_ends(&self) -> impl Iterator<Item = u64> {
        let sections =
            self.file.sections.iter().filter(|it| it.is_executable()).map(|it| it.sh_addr.checked_add(it.sh_size));
        let segments =
            self.segments.iter().filter(|it| it.is_executable()).map(|it| it.p_vaddr.checked_add(it.p_memsz));
        sections.chain(segments).flatten()
    }

    pub fn is_relocatable(&self) -> bool {
        self.file.header.e_type == ET_REL
    }

    fn in_segment(&self, address: u64, size: u64) -> Option<Extent> {
        let segment = self.segments[..self.segments.partition_point(|segment| segment.p_vaddr <= address)].last()?;
        extent(address - segment.p_vaddr, size, segment.p_memsz, segment.p_offset, segment.p_filesz)
    }

    /// Where the first `size` bytes of `symbol` are; `None` if they leave its section or segment.
    pub fn locate(&self, symbol: &Symbol<'_>, size: u64) -> Option<Extent> {
        let Some(section) = self.file.sections.get(symbol.section) else {
            return self.in_segment(symbol.address, size);
        };
        let stored = if section.sh_type == SHT_NOBITS { 0 } else { section.sh_size };
        extent(symbol.address.checked_sub(section.sh_addr)?, size, section.sh_size, section.sh_offset, stored)
    }

    pub fn contents<const N: usize>(&self, symbol: &Symbol<'_>) -> Result<[u8; N]> {
        let extent = self.locate(symbol, N as u64).filter(|extent| extent.stored == N as u64);
        let outside = || fault!(Malformed, "the descriptor {:?} lies outside its section", text(symbol.name));
        self.file.region.array(extent.ok_or_else(outside)?.offset, "a kernel descriptor")
    }

    /// In a relocatable object, the target `S + A` of each relative relocation in the sections of `descriptors`.
    pub fn relocations<'s>(&self, descriptors: impl Iterator<Item = &'s Symbol<'s>>) -> Result<Relocations> {
        let mut targets = HashMap::new();
        let sections: HashSet<_> = descriptors.map(|symbol| symbol.section).filter(|_| self.is_relocatable()).collect();
        for table in
            self.file.sections.iter().filter(|it| it.sh_type == SHT_RELA && sections.contains(&(it.sh_info as usize)))
        {
            let base = self.file.sections.get(table.sh_info as usize).map_or(0, |section| section.sh_addr);
            let entries = self.file.region.bytes(table.sh_offset, table.sh_size, "the relocations")?;
            for entry in entries.chunks_exact(RELOCATION_SIZE).filter(|entry| entry.le32(8) == R_AMDGPU_REL64) {
                let symbol = self.symbol(entry.le32(12) as usize)?;
                let target =
                    symbol.and_then(|(.., address)| address.checked_add_signed(i64::from_le_bytes(entry.field(16))));
                targets.extend(base.checked_add(entry.le64(0)).map(|place| ((table.sh_info as usize, place), target)));
            }
        }
        Ok(Relocations(targets))
    }
}

pub(super) struct Relocations(HashMap<(usize, u64), Option<u64>>);

impl Relocations {
    /// The entry point of a descriptor whose offset field reads `stored_offset`; `None` if it is out of range.
    pub fn entry(&self, descriptor: &Symbol<'_>, stored_offset: i64) -> Option<u64> {
        const FIELD: u64 = 16;
        // The linker stores `S + A - P`, where P is the field; the hardware adds that to the descriptor.
        match self.0.get(&(descriptor.section, descriptor.address.checked_add(FIELD)?)) {
            Some(target) => target.and_then(|target| target.checked_sub(FIELD)),
            None => descriptor.address.checked_add_signed(stored_offset),
        }
    }
}

pub(super) fn text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

fn extent(start: u64, size: u64, holder_size: u64, holder_offset: u64, holder_stored: u64) -> Option<Extent> {
    start.checked_add(size).filter(|end| *end <= holder_size)?;
    Some(Extent { offset: holder_offset.checked_add(start)?, stored: holder_stored.saturating_sub(start).min(size) })
}

/// A GNU hash table states no count: the last symbol ends the chain that starts furthest on.
fn count_by_gnu_hash(hash: Region<'_>) -> Result<u64> {
    let header = hash.array::<16>(0, "the hash table")?;
    let (bucket_count, first_hashed, buckets_at) =
        (u64::from(header.le32(0)), u64::from(header.le32(4)), 16 + 8 * u64::from(header.le32(8)));
    let buckets = hash.table(buckets_at, bucket_count, 4, "the hash table")?;
    let Some(mut index) =
        buckets.chunks(4).map(|bucket| u64::from(bucket.le32(0))).max().filter(|index| *index >= first_hashed)
    else {
        return Ok(first_hashed);
    };
    while hash.array::<4>(buckets_at + 4 * (bucket_count + index - first_hashed), "the hash table")?[0] & 1 == 0 {
        index += 1;
    }
    Ok(index + 1)
}
