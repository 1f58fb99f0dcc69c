//! Code objects and cubins that a program keeps as plain arrays.

use goblin::elf::section_header::SHT_NOBITS;

use crate::Image;
use crate::read::elf::{self, ElfFile};
use crate::read::error::{Result, fault};
use crate::read::region::{Fields, Region};
use crate::read::scanner::Scanner;
use crate::spec::elf::{EM_AMDGPU, EM_CUDA};

pub(super) fn is_for_gpu(header: &[u8]) -> bool {
    header.len() >= 20 && matches!(header.le16(18), EM_AMDGPU | EM_CUDA)
}

/// Nothing stores the length, so it is the furthest end of anything that the tables name.
/// The objects of one section are taken as alternatives, since a program picks among them itself.
pub(super) fn read(scanner: &mut Scanner, region: Region<'_>, section_offset: u64) -> Result<u64> {
    let mut file = ElfFile::open(region)?;
    file.read_tables()?;
    let header = file.header;
    let tables = [
        (header.e_shoff, file.sections.len() as u64 * u64::from(header.e_shentsize)),
        (header.e_phoff, file.segments.len() as u64 * u64::from(header.e_phentsize)),
    ];
    let sections =
        file.sections.iter().filter(|section| section.sh_type != SHT_NOBITS).map(|it| (it.sh_offset, it.sh_size));
    let segments = file.segments.iter().map(|segment| (segment.p_offset, segment.p_filesz));
    let ranges = tables.into_iter().chain(sections).chain(segments).filter(|(_, size)| *size != 0);
    let length = ranges.map(|(offset, size)| offset.saturating_add(size)).max();
    file.region = region.part(0, length.ok_or_else(|| fault!(Malformed, "it has no sections or segments"))?, "it")?;
    scanner.add(Image { bundle_offset: Some(section_offset), ..elf::image(&file)? }, region)?;
    Ok(file.region.len)
}
