//! The entries of the section table and of the program header table.

use std::vec::Vec;

use goblin::container::{Container, Ctx};
use goblin::elf::{ProgramHeader, SectionHeader};
use goblin::{elf64, error::Error};
use scroll::ctx::{SizeWith, TryFromCtx};
use scroll::{Endian, LE, Pread};

use crate::bytes::{Result, malformed};

pub(super) fn sections(table: &[u8], ctx: Ctx) -> Result<Vec<SectionHeader>> {
    parse::<_, elf64::section_header::SectionHeader>(table, ctx).map_err(malformed("section header"))
}

pub(super) fn segments(table: &[u8], ctx: Ctx) -> Result<Vec<ProgramHeader>> {
    parse::<_, elf64::program_header::ProgramHeader>(table, ctx).map_err(malformed("program header"))
}

/// `Wide` is the entry of a 64-bit file. Most files have that in little-endian order, and it parses several times
/// faster where the compiler knows so.
fn parse<'a, Entry, Wide>(table: &'a [u8], ctx: Ctx) -> core::result::Result<Vec<Entry>, Error>
where
    Entry: TryFromCtx<'a, Ctx, Error = Error> + SizeWith<Ctx> + From<Wide>,
    Wide: TryFromCtx<'a, Endian, Error = scroll::Error>,
{
    let mut entries = Vec::with_capacity(table.len() / Entry::size_with(&ctx));
    if ctx == Ctx::new(Container::Big, LE) {
        for entry in table.chunks_exact(size_of::<Wide>()) {
            entries.push(entry.pread_with::<Wide>(0, LE)?.into());
        }
    } else {
        for entry in table.chunks_exact(Entry::size_with(&ctx)) {
            entries.push(entry.pread_with(0, ctx)?);
        }
    }
    Ok(entries)
}
