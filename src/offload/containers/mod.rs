//! Walks and searches a range of bytes for containers, each of which has a module here.

pub(super) mod bundle;
mod embedded_elf;
mod fatbin;
mod offload_binary;

use std::{string::String, vec::Vec};

use crate::read::error::{Result, fault};
use crate::read::region::Region;
use crate::read::scanner::Scanner;
use crate::read::{ErrorKind, Format};
use crate::{ArchSpec, CodeKind, Image, Machine};

/// Enough of a container's start to tell what it is.
const HEAD: usize = 32;
const SEARCH_CHUNK: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub(crate) enum Container {
    #[strum(to_string = "offload bundle")]
    Bundle,
    #[strum(to_string = "compressed offload bundle")]
    CompressedBundle,
    #[strum(to_string = "offload binary")]
    OffloadBinary,
    #[strum(to_string = "fatbin")]
    Fatbin,
    #[strum(to_string = "embedded code object")]
    EmbeddedElf,
}

impl Container {
    const MAGICS: [(&[u8], Self); 4] = [
        (bundle::MAGIC, Self::Bundle),
        (bundle::COMPRESSED_MAGIC, Self::CompressedBundle),
        (offload_binary::MAGIC, Self::OffloadBinary),
        (fatbin::MAGIC, Self::Fatbin),
    ];

    /// `CCOB` could start a line of text, but then no small version number would follow.
    pub fn sniff(head: &[u8]) -> Option<Self> {
        let (_, container) = Self::MAGICS.into_iter().find(|(magic, _)| head.starts_with(magic))?;
        (container != Self::CompressedBundle || head.get(5).is_none_or(|byte| *byte == 0)).then_some(container)
    }
}

/// The containers of one section, or of one bare file.
struct Sequence<'s> {
    scanner: &'s mut Scanner,
    start: u64,
    alternatives: offload_binary::Alternatives,
}

impl<'s> Sequence<'s> {
    fn new(scanner: &'s mut Scanner, region: Region<'_>) -> Self {
        Self { scanner, start: region.start, alternatives: Default::default() }
    }

    /// Reads the container at the start of `region`, and gives its length.
    fn read(&mut self, container: Container, region: Region<'_>) -> Result<u64> {
        match container {
            Container::Bundle => bundle::plain(self.scanner, region),
            Container::CompressedBundle => bundle::compressed(self.scanner, region),
            Container::OffloadBinary => offload_binary::read(self.scanner, region, &mut self.alternatives),
            Container::Fatbin => fatbin::read(self.scanner, region),
            Container::EmbeddedElf => embedded_elf::read(self.scanner, region, self.start),
        }
    }

    /// Tries each magic in `region`. In data most are strings and constants, and one that is unaligned
    /// lies inside a damaged container, so failures of those go unreported.
    fn search(&mut self, region: Region<'_>, is_data: bool) -> Result<()> {
        let mut resume = 0;
        while resume < region.len {
            let rest = region.rest(resume);
            let chunk = rest.first(SEARCH_CHUNK + HEAD as u64).contents()?;
            let mut end = 0;
            for (offset, container) in candidates(&chunk, is_data) {
                if offset < end || offset >= SEARCH_CHUNK {
                    continue;
                }
                let (candidate, found_before) = (rest.rest(offset), self.scanner.found.len());
                let is_doubtful = is_data || !(candidate.start - self.start).is_multiple_of(8);
                match self.read(container, candidate) {
                    Err(error) if is_doubtful && !matches!(error.kind(), ErrorKind::Limit | ErrorKind::Io) => {
                        self.scanner.found.truncate(found_before)
                    }
                    result => end = offset + self.scanner.settle(result, container, candidate)?.unwrap_or(0),
                }
            }
            resume += end.max(SEARCH_CHUNK);
        }
        Ok(())
    }
}

fn candidates(chunk: &[u8], with_elf: bool) -> Vec<(u64, Container)> {
    let places = |magic| memchr::memmem::find_iter(chunk, magic);
    let containers = Container::MAGICS.into_iter().flat_map(|(magic, _)| places(magic));
    let mut found: Vec<_> = containers.filter_map(|at| Some((at as u64, Container::sniff(&chunk[at..])?))).collect();
    if with_elf {
        let objects = places(goblin::elf::header::ELFMAG).filter(|at| embedded_elf::is_for_gpu(&chunk[*at..]));
        found.extend(objects.map(|at| (at as u64, Container::EmbeddedElf)));
    }
    found.sort_unstable_by_key(|(offset, _)| *offset);
    found
}

/// Containers that follow each other with only zeros between. After damage, it searches for the next.
pub(crate) fn walk(scanner: &mut Scanner, region: Region<'_>) -> Result<()> {
    let mut sequence = Sequence::new(scanner, region);
    let mut rest = skip_zeros(region)?;
    while rest.len > 0 {
        let length = match Container::sniff(&rest.head::<HEAD>()?) {
            Some(container) => {
                let result = sequence.read(container, rest);
                sequence.scanner.settle(result, container, rest)?
            }
            None => sequence.scanner.settle(
                Err(fault!(Malformed, "it starts with no known magic")),
                "GPU container",
                rest,
            )?,
        };
        let Some(length) = length else { return sequence.search(rest.rest(1), false) };
        rest = skip_zeros(rest.rest(length))?;
    }
    Ok(())
}

/// The deep search of one data section.
pub(super) fn search_data(scanner: &mut Scanner, region: Region<'_>) -> Result<()> {
    Sequence::new(scanner, region).search(region, true)
}

fn skip_zeros(mut region: Region<'_>) -> Result<Region<'_>> {
    while region.len > 0 {
        match region.head::<256>()?.iter().position(|byte| *byte != 0) {
            Some(position) => return Ok(region.rest(position as u64)),
            None => region = region.rest(256),
        }
    }
    Ok(region)
}

fn parse_label(label: &[u8], region: Region<'_>) -> Result<ArchSpec> {
    let text = String::from_utf8_lossy(label);
    Ok(ArchSpec::parse_with_limit(&text, region.options().max_triple_length)?)
}

/// Labels and headers do not tell bitcode from an object, so the payload's first bytes decide.
fn kind_of(spec: &ArchSpec, magic: &[u8]) -> CodeKind {
    match magic {
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => CodeKind::Bitcode,
        _ if spec.machine() == Machine::Spirv => CodeKind::Spirv,
        [b'/', b'/', ..] | [b'\n', ..] | [b'.', b'v', b'e', b'r', ..] if spec.machine() == Machine::Nvptx => {
            CodeKind::Ptx
        }
        _ => CodeKind::Machine,
    }
}

/// An uncompressed entry of a container.
fn labelled(spec: ArchSpec, format: Format, payload: Region<'_>, bundle_offset: u64) -> Result<Image> {
    let kind = kind_of(&spec, &payload.first(4).contents()?);
    Ok(Image { kind, bundle_offset: Some(bundle_offset), ..Image::new(spec, format, payload) })
}
