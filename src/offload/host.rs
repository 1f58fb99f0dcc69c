//! Which sections of a host file hold GPU code.

use std::{string::String, vec::Vec};

use goblin::elf::program_header::PT_LOAD;
use goblin::elf::section_header::{SHF_ALLOC, SHF_EXECINSTR, SHN_XINDEX, SHT_NOBITS, SHT_PROGBITS};
use goblin::pe::section_table::{IMAGE_SCN_CNT_INITIALIZED_DATA, IMAGE_SCN_MEM_DISCARDABLE};

use super::containers::{self, bundle};
use crate::Image;
use crate::read::coff::CoffFile;
use crate::read::elf::ElfFile;
use crate::read::error::Result;
use crate::read::region::{Fields, Region, tail, until_nul};
use crate::read::scanner::Scanner;

enum Role {
    HipBundles,
    OtherContainers,
    /// One entry of a bundle that is spread over sections, with its label.
    BundleEntry(Vec<u8>),
    KpackReference,
    /// Where the deep search looks.
    Data,
}

pub(crate) struct Section {
    role: Role,
    offset: u64,
    size: u64,
}

/// `name` runs on to the end of its string table. A PE image cuts names to 8 bytes.
fn role(name: &[u8], is_data: bool, file: Region<'_>) -> Result<Option<Role>> {
    if let Some(label) = name.strip_prefix(bundle::MAGIC) {
        let label = until_nul(label);
        file.charge(label.len() as u64)?;
        return Ok(Some(Role::BundleEntry(label.to_vec())));
    }
    let is = |wanted: &str| name.strip_prefix(wanted.as_bytes()).is_some_and(|rest| matches!(rest, [] | [0, ..]));
    Ok(match () {
        _ if is(".hip_fatbin") || is(".hip_fat") => Some(Role::HipBundles),
        _ if is(".nv_fatbin") || is(".nv_fatb") || is("__nv_relfatbin") || is("__nv_rel") => {
            Some(Role::OtherContainers)
        }
        _ if is(".llvm.offloading") || is(".llvm.of") => Some(Role::OtherContainers),
        _ if is(".rocm_kpack_ref") || is(".kpackrf") => Some(Role::KpackReference),
        _ => (is_data && file.options().deep).then_some(Role::Data),
    })
}

pub(crate) fn elf_sections(file: &ElfFile<'_>) -> Result<Vec<Section>> {
    let Some(first) = file.sections.first() else {
        let loaded = file.segments.iter().filter(|segment| segment.p_type == PT_LOAD && file.region.options().deep);
        return Ok(loaded
            .map(|segment| Section { role: Role::Data, offset: segment.p_offset, size: segment.p_filesz })
            .collect());
    };
    let index =
        if u32::from(file.header.e_shstrndx) == SHN_XINDEX { first.sh_link } else { file.header.e_shstrndx.into() };
    let names = match file.sections.get(index as usize).filter(|_| index != 0) {
        Some(names) => file.region.bytes(names.sh_offset, names.sh_size, "the table of section names")?,
        None => Vec::new(),
    };
    let mut sections = Vec::new();
    // A debug file keeps the headers of the sections that it drops.
    for section in file.sections.iter().filter(|section| section.sh_type != SHT_NOBITS) {
        let is_data =
            section.sh_type == SHT_PROGBITS && section.sh_flags as u32 & (SHF_ALLOC | SHF_EXECINSTR) == SHF_ALLOC;
        let role = role(tail(&names, section.sh_name as u64), is_data, file.region)?;
        sections.extend(role.map(|role| Section { role, offset: section.sh_offset, size: section.sh_size }));
    }
    Ok(sections)
}

pub(crate) fn coff_sections(file: &CoffFile<'_>) -> Result<Vec<Section>> {
    let headers = file.sections()?;
    let long_name = |name: &[u8]| str::from_utf8(until_nul(name.strip_prefix(b"/")?)).ok()?.parse::<u64>().ok();
    let mut names = Vec::new();
    if headers.iter().any(|header| long_name(&header.name).is_some()) {
        // Stripping an image can remove the table and leave the references.
        let table = file.region.rest(file.string_table);
        names = table.bytes(0, table.len.min(table.head::<4>()?.le32(0).into()), "the string table")?;
    }
    let mut sections = Vec::new();
    for header in headers.iter().filter(|header| header.size != 0) {
        let name = long_name(&header.name).map_or(&header.name[..], |offset| tail(&names, offset));
        let is_data = header.characteristics & (IMAGE_SCN_CNT_INITIALIZED_DATA | IMAGE_SCN_MEM_DISCARDABLE)
            == IMAGE_SCN_CNT_INITIALIZED_DATA;
        sections.extend(role(name, is_data, file.region)?.map(|role| Section {
            role,
            offset: header.offset,
            size: header.size,
        }));
    }
    Ok(sections)
}

/// Adds the host's own images, then the GPU code in its sections.
pub(crate) fn scan(
    scanner: &mut Scanner,
    hosts: Vec<Image>,
    file: Region<'_>,
    sections: Result<Vec<Section>>,
) -> Result<()> {
    let reference = sections.iter().flatten().find(|section| matches!(section.role, Role::KpackReference));
    let external_gpu_code = reference.map(|section| kpack_paths(file, section));
    for host in hosts {
        scanner.add(Image { external_gpu_code: external_gpu_code.clone(), ..host }, file)?;
    }
    for Section { role, offset, size } in sections? {
        // What a cut-off file still has of a section is read, and the cut is reported after it.
        let region = file.rest(offset).first(size);
        let result = match role {
            Role::KpackReference => continue,
            // kpack zeroes whole pages, and leaves scraps of bundles around them.
            Role::HipBundles if external_gpu_code.is_some() => continue,
            Role::HipBundles | Role::OtherContainers => containers::walk(scanner, region),
            Role::BundleEntry(label) => bundle::section_entry(scanner, &label, region, file.start),
            Role::Data => containers::search_data(scanner, region),
        };
        scanner.settle(result.and_then(|()| file.part(offset, size, "the section")), "section", region)?;
    }
    Ok(())
}

/// The marker alone shows that the code is elsewhere, so paths that cannot be read are left out.
fn kpack_paths(file: Region<'_>, section: &Section) -> Vec<String> {
    #[derive(serde::Deserialize)]
    struct Reference {
        kpack_search_paths: Vec<String>,
    }
    let bytes = file.bytes(section.offset, section.size, "the kpack reference").unwrap_or_default();
    super::decode_msgpack::<Reference>(&bytes).map(|reference| reference.kpack_search_paths).unwrap_or_default()
}
