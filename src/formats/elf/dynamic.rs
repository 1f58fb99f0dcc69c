//! The dynamic segment: what a file asks of the loader.

use std::borrow::Cow;

use goblin::elf::dynamic::{DT_NULL, Dyn};
use goblin::elf::program_header::PT_DYNAMIC;
use scroll::{Pread, ctx::SizeWith};

use super::ElfFile;
use crate::bytes::{Region, Result};

pub(super) struct Dynamic<'f> {
    file: &'f ElfFile<'f>,
    entries: Cow<'f, [u8]>,
}

impl<'f> Dynamic<'f> {
    /// A file without the segment has no entries.
    pub fn read(file: &'f ElfFile<'f>) -> Result<Self> {
        Ok(Self { file, entries: file.start_of(None, Some(PT_DYNAMIC))? })
    }

    pub fn values(&self, tag: u64) -> impl Iterator<Item = u64> {
        let entries = self.entries.chunks_exact(Dyn::size_with(&self.file.ctx));
        let entries = entries.map_while(|entry| entry.pread_with::<Dyn>(0, self.file.ctx).ok());
        entries.take_while(|it| it.d_tag != DT_NULL).filter(move |it| it.d_tag == tag).map(|it| it.d_val)
    }

    /// What an entry that holds an address points at.
    pub fn table(&self, tag: u64) -> Option<Region<'f>> {
        let address = self.values(tag).next()?;
        // glibc's loader adds the bias to these entries, and musl's does not.
        let unbiased = self.file.load_bias.and_then(|bias| self.file.at_address(address.wrapping_sub(bias)));
        unbiased.or_else(|| self.file.at_address(address))
    }
}
