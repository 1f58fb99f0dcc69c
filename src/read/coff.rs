//! PE images, COFF objects, and the members of import libraries.

use std::{vec, vec::Vec};

use goblin::pe::header::{COFF_MACHINE_ARM64, COFF_MACHINE_X86_64, CoffHeader, SIZEOF_COFF_HEADER};

use super::error::{Result, malformed};
use super::region::{Fields, Region};
use super::{Format, Header};
use crate::{ArchSpec, Core, Image, Os};

const MACHINE_ARM64X: u16 = 0xa64e;
const SECTION_SIZE: usize = 40;
const BIGOBJ_CLASS: [u8; 16] = *b"\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";

#[cfg_attr(not(feature = "offload"), expect(dead_code))]
pub(crate) struct Section {
    pub name: [u8; 8],
    address: u64,
    pub offset: u64,
    /// The bytes that the file holds, without an image's padding.
    pub size: u64,
    pub characteristics: u32,
}

pub(crate) struct CoffFile<'a> {
    pub region: Region<'a>,
    machine: u16,
    /// Only an image has one.
    optional_header: Option<Region<'a>>,
    section_table: (u64, u64),
    #[cfg_attr(not(feature = "offload"), expect(dead_code))]
    pub string_table: u64,
}

impl<'a> CoffFile<'a> {
    /// `None` if this is neither PE nor COFF.
    pub fn open(region: Region<'a>) -> Result<Option<Self>> {
        let head = region.head::<64>()?;
        match head {
            [b'M', b'Z', ..] if region.len >= 64 => {
                let signature = region.rest(head.le32(0x3c).into());
                // Without the signature it is a DOS program, or no program.
                (&signature.head()? == b"PE\0\0")
                    .then(|| Self::standard(region, signature.start - region.start + 4))
                    .transpose()
            }
            [0, 0, 0xff, 0xff, ..] if ArchSpec::from_coff(head.le16(6)).is_ok() => {
                Self::anonymous(region, &head).map(Some)
            }
            // An object has no magic: it starts with a listed machine, and has no optional header.
            _ if region.len >= SIZEOF_COFF_HEADER as u64
                && head.le16(16) == 0
                && ArchSpec::from_coff(head.le16(0)).is_ok() =>
            {
                let file = Self::standard(region, 0)?;
                let (offset, count) = file.section_table;
                Ok((offset + count * SECTION_SIZE as u64 <= region.len).then_some(file))
            }
            _ => Ok(None),
        }
    }

    fn standard(region: Region<'a>, offset: u64) -> Result<Self> {
        let bytes = region.array::<SIZEOF_COFF_HEADER>(offset, "the COFF header")?;
        let header = CoffHeader::parse(&bytes, &mut 0).map_err(malformed("COFF header"))?;
        let end = offset + SIZEOF_COFF_HEADER as u64;
        let optional_size = u64::from(header.size_of_optional_header);
        Ok(Self {
            region,
            machine: header.machine,
            optional_header: (offset != 0).then(|| region.rest(end).first(optional_size)),
            section_table: (end + optional_size, header.number_of_sections.into()),
            string_table: u64::from(header.pointer_to_symbol_table) + 18 * u64::from(header.number_of_symbol_table),
        })
    }

    /// A short import, an object for link-time code generation, or a bigobj, which alone has sections.
    fn anonymous(region: Region<'a>, head: &[u8; 64]) -> Result<Self> {
        let is_bigobj = head.le16(4) >= 2 && head[12..28] == BIGOBJ_CLASS;
        region.part(0, if is_bigobj { 56 } else { 20 }, "the COFF header")?;
        Ok(Self {
            region,
            machine: head.le16(6),
            optional_header: None,
            section_table: (56, if is_bigobj { head.le32(44).into() } else { 0 }),
            string_table: u64::from(head.le32(48)) + 20 * u64::from(head.le32(52)),
        })
    }

    pub fn sections(&self) -> Result<Vec<Section>> {
        let (offset, count) = self.section_table;
        let table = self.region.table(offset, count, SECTION_SIZE, "the section table")?;
        let section = |entry: &[u8]| {
            let (virtual_size, raw_size, offset) = (entry.le32(8), entry.le32(16), entry.le32(20));
            let size =
                if self.optional_header.is_some() && virtual_size != 0 { virtual_size.min(raw_size) } else { raw_size };
            let size = if offset == 0 { 0 } else { size.into() };
            Section {
                name: entry.field(0),
                address: entry.le32(12).into(),
                offset: offset.into(),
                size,
                characteristics: entry.le32(36),
            }
        };
        Ok(table.chunks(SECTION_SIZE).map(section).collect())
    }

    /// ARM64X holds ARM64 and ARM64EC code in one file, and gives an image for each.
    pub fn images(&self) -> Result<Vec<Image>> {
        let mut spec = ArchSpec::from_coff(self.machine)?;
        let optional_header = self.optional_header.map(|header| header.head::<200>()).transpose()?;
        let is_hybrid = match &optional_header {
            Some(header) if matches!(self.machine, COFF_MACHINE_X86_64 | COFF_MACHINE_ARM64) => {
                self.has_hybrid_metadata(header)?
            }
            _ => self.machine == MACHINE_ARM64X,
        };
        let cores = match (is_hybrid, self.machine) {
            (false, _) => vec![spec.arch],
            (true, COFF_MACHINE_X86_64) => vec![Core::Arm64ec],
            (true, _) => vec![spec.arch, Core::Arm64ec],
        };
        // The four EFI subsystems.
        if optional_header.is_some_and(|header| matches!(header.le16(68), 10..=13)) {
            spec.os = Some(Os::Uefi);
        }
        let format = if optional_header.is_some() { Format::Pe } else { Format::Coff };
        let image = |arch| {
            Image::new(ArchSpec { arch, ..spec.clone() }, format, self.region)
                .with_plain_header(Header::Coff { machine: self.machine })
        };
        Ok(cores.into_iter().map(image).collect())
    }

    /// Whether the load configuration of a PE32+ image has a `CHPEMetadataPointer`.
    fn has_hybrid_metadata(&self, optional_header: &[u8; 200]) -> Result<bool> {
        const LOAD_CONFIG_DIRECTORY: usize = 10;
        const POINTER: usize = 0xc8;
        let address = u64::from(optional_header.le32(112 + 8 * LOAD_CONFIG_DIRECTORY));
        if optional_header.le16(0) != 0x20b
            || optional_header.le32(108) as usize <= LOAD_CONFIG_DIRECTORY
            || address == 0
        {
            return Ok(false);
        }
        let holder = self
            .sections()?
            .into_iter()
            .find(|section| (section.address..section.address + section.size).contains(&address));
        let Some(section) = holder else { return Ok(false) };
        let config = self.region.rest(section.offset + (address - section.address));
        let has_pointer = config.array::<4>(0, "the load configuration")?.le32(0) as usize >= POINTER + 8;
        Ok(has_pointer && config.array::<8>(POINTER as u64, "the load configuration")?.le64(0) != 0)
    }
}
