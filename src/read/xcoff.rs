//! AIX's XCOFF.

use super::error::Result;
use super::region::{Fields, Region};
use super::{Format, Header};
use crate::{ArchSpec, Image};

/// `None` if this is not XCOFF. Two bytes of magic prove little, so the section table must fit too.
pub(super) fn image(region: Region<'_>) -> Result<Option<Image>> {
    let header = region.head::<24>()?;
    let number = |at| u16::from_be_bytes(header.field(at));
    let magic = number(0);
    let Ok(spec) = ArchSpec::from_xcoff(magic) else { return Ok(None) };
    let (header_size, section_size) = if spec.address_size() == 8 { (24, 72) } else { (20, 40) };
    region.part(0, header_size, "the XCOFF header")?;
    let tables_end = header_size + u64::from(number(16)) + u64::from(number(2)) * section_size;
    Ok((tables_end <= region.len)
        .then(|| Image::new(spec, Format::Xcoff, region).with_plain_header(Header::Xcoff { magic })))
}
