//! Ties the formats and containers together: picks a reader by magic, and collects what it finds.

use std::{fmt, sync::Arc, vec, vec::Vec};

use super::error::{Result, fault};
use super::region::{Input, Region};
use super::{ErrorKind, Options, Source, archive, coff, elf, macho, wasm, xcoff};
use crate::Image;
#[cfg(feature = "offload")]
use crate::offload::{containers, host};

pub(super) fn scan(source: &dyn Source, options: &Options) -> Vec<Result<Image>> {
    Input::new(source, *options).map_or_else(|error| vec![Err(error)], |input| scan_region(input.whole()))
}

pub(super) fn scan_region(region: Region<'_>) -> Vec<Result<Image>> {
    let mut scanner = Scanner {
        found: Vec::new(),
        entries_left: region.options().max_entries,
        depth: 0,
        member: None,
        members_passed_over: 0,
    };
    if let Err(error) = scanner.file(region) {
        scanner.found.push(Err(error));
    }
    scanner.found
}

pub(crate) struct Scanner {
    pub found: Vec<Result<Image>>,
    entries_left: u64,
    depth: u32,
    member: Option<Arc<str>>,
    members_passed_over: u64,
}

impl Scanner {
    fn file(&mut self, region: Region<'_>) -> Result<()> {
        let head = region.head::<32>()?;
        match &head[..region.first(32).len as usize] {
            [] => Err(fault!(Empty, "the file is empty")),
            [0x7f, b'E', b'L', b'F', ..] | [0x7f, b'E', b'L'] | [0x7f, b'E'] | [0x7f] => self.elf(region),
            magic if macho::is_thin(magic) => macho::thin(self, region),
            magic if macho::is_universal(magic) => macho::universal(self, region),
            [0, b'a', b's', b'm', ..] => self.add(wasm::image(region)?, region),
            magic if archive::is_archive(magic) => self.archive(region),
            #[cfg(feature = "offload")]
            magic if containers::Container::sniff(magic).is_some() => containers::walk(self, region),
            [b'B', b'C', 0xc0, 0xde, ..] => {
                Err(fault!(UnknownFormat, "LLVM bitcode is recognised only inside a container that labels it"))
            }
            _ => match (xcoff::image(region)?, coff::CoffFile::open(region)?) {
                (Some(image), _) => self.add(image, region),
                (_, Some(file)) => self.coff(&file),
                _ => Err(fault!(UnknownFormat, "not an object file, archive or GPU container of a known format")),
            },
        }
    }

    fn archive(&mut self, region: Region<'_>) -> Result<()> {
        let (found, passed_over) = (self.found.len(), self.members_passed_over);
        archive::members(self, region)?;
        if self.found.len() == found && self.members_passed_over > passed_over {
            return Err(fault!(
                UnknownFormat,
                "no member of the archive is of a known format; LLVM bitcode is not one"
            ));
        }
        Ok(())
    }

    fn elf(&mut self, region: Region<'_>) -> Result<()> {
        let mut file = elf::ElfFile::open(region)?;
        // The header still names the machine when the tables are cut off.
        let tables = file.read_tables();
        let image = elf::image(&file)?;
        #[cfg(feature = "offload")]
        if tables.is_ok() && !image.spec.machine().is_gpu() {
            return host::scan(self, vec![image], region, host::elf_sections(&file));
        }
        self.add(image, region)?;
        tables
    }

    fn coff(&mut self, file: &coff::CoffFile<'_>) -> Result<()> {
        let images = file.images()?;
        #[cfg(feature = "offload")]
        return host::scan(self, images, file.region, host::coff_sections(file));
        #[cfg(not(feature = "offload"))]
        images.into_iter().try_for_each(|image| self.add(image, file.region))
    }

    /// Counts an entry against the limit on the whole scan.
    pub fn count_entry(&mut self, region: Region<'_>) -> Result<()> {
        let limit = region.options().max_entries;
        let too_many = || fault!(Limit, "the source has more entries than the entry limit of {limit}").ending_scan();
        self.entries_left = self.entries_left.checked_sub(1).ok_or_else(too_many)?;
        Ok(())
    }

    pub fn add(&mut self, image: Image, region: Region<'_>) -> Result<()> {
        self.count_entry(region)?;
        // A caller may go on to read each image and print its member's name.
        let size = if image.compressed.is_some() { 0 } else { image.size };
        region.charge(size.saturating_add(self.member.as_ref().map_or(0, |name| name.len() as u64)))?;
        self.found.push(Ok(Image { member: self.member.clone(), ..image }));
        Ok(())
    }

    /// Records the failure of one part, so that the scan goes on with the next.
    pub fn settle<T>(&mut self, result: Result<T>, part: impl fmt::Display, region: Region<'_>) -> Result<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.ends_scan() => Err(error),
            Err(error) => {
                self.count_entry(region)?;
                self.found.push(Err(error.within(part, region.start)));
                Ok(None)
            }
        }
    }

    fn nested(&mut self, region: Region<'_>) -> Result<()> {
        let limit = region.options().max_depth;
        if self.depth >= limit {
            return Err(fault!(Limit, "containers nest deeper than the depth limit of {limit}"));
        }
        self.depth += 1;
        let result = self.file(region);
        self.depth -= 1;
        result
    }

    /// Scans the slice of a universal binary that its table puts at `offset`.
    pub fn slice(&mut self, universal: Region<'_>, offset: u64, size: u64) -> Result<()> {
        let result = universal.part(offset, size, "the slice").and_then(|slice| self.nested(slice));
        self.settle(result, "slice", universal.rest(offset)).map(drop)
    }

    /// Scans an archive member. Archives also hold text and indexes, which are passed over.
    pub fn member(&mut self, region: Region<'_>, name: &str) -> Result<()> {
        let outer = self.member.replace(name.into());
        let result = self.nested(region);
        self.member = outer;
        match result {
            Err(error) if matches!(error.kind(), ErrorKind::Empty | ErrorKind::UnknownFormat) => {
                self.members_passed_over += 1;
                Ok(())
            }
            result => self.settle(result, format_args!("member {name:?}"), region).map(drop),
        }
    }
}
