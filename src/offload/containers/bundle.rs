//! Clang offload bundles: plain, compressed, and spread over sections ("Clang Offload Bundler").

use std::io::Read;
use std::{format, string::String, sync::Arc, vec, vec::Vec};

use super::{kind_of, labelled, parse_label};
use crate::offload::compression::{Codec, RegionReader, Stream, stream_error};
use crate::read::Format;
use crate::read::error::{Result, fault};
use crate::read::image::Compressed;
use crate::read::region::{Fields, Region, budget_for, over_budget};
use crate::read::scanner::Scanner;
use crate::{ArchSpec, Image};

pub(crate) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const HEADER: u64 = 32;
const ENTRY: u64 = 24;

struct Entry {
    offset: u64,
    size: u64,
    id: Vec<u8>,
}

struct Table {
    /// Without the empty ones.
    entries: Vec<Entry>,
    end: u64,
    /// A bundle states no size, so this is the end of its furthest entry.
    bundle_end: u64,
}

/// Reads the table of a bundle that has at most `size` bytes.
fn read_table(scanner: &mut Scanner, stream: &mut dyn Read, size: u64, region: Region<'_>) -> Result<Table> {
    let mut header = [0; HEADER as usize];
    stream.read_exact(&mut header).map_err(stream_error)?;
    let count = header.le64(MAGIC.len());
    if !header.starts_with(MAGIC) {
        return Err(fault!(Malformed, "it does not hold an offload bundle"));
    }
    if count > size / ENTRY {
        return Err(fault!(Malformed, "it claims {count} entries, more than its {size} bytes can hold"));
    }
    region.check_count(count, "its table")?;
    let mut table = Table { entries: Vec::new(), end: HEADER, bundle_end: 0 };
    for _ in 0..count {
        let mut fields = [0; ENTRY as usize];
        stream.read_exact(&mut fields).map_err(stream_error)?;
        let (offset, entry_size, id_length) = (fields.le64(0), fields.le64(8), fields.le64(16));
        let Some(end) = offset.checked_add(entry_size).filter(|end| *end <= size || entry_size == 0) else {
            return Err(fault!(
                Truncated,
                "truncated: an entry needs {entry_size} bytes at offset {offset}, but the data ends at {size}"
            ));
        };
        let limit = region.options().max_triple_length as u64;
        match id_length {
            _ if id_length > size => return Err(fault!(Malformed, "an entry claims a label of {id_length} bytes")),
            _ if id_length > limit => {
                return Err(fault!(Limit, "a label has {id_length} bytes, past the triple length limit of {limit}"));
            }
            _ => table.end += ENTRY + id_length,
        }
        let mut id = vec![0; id_length as usize];
        stream.read_exact(&mut id).map_err(stream_error)?;
        if entry_size == 0 {
            scanner.count_entry(region)?;
        } else {
            table.bundle_end = table.bundle_end.max(end);
            table.entries.push(Entry { offset, size: entry_size, id });
        }
    }
    if table.entries.iter().any(|entry| entry.offset < table.end) {
        return Err(fault!(Malformed, "an entry overlaps the table"));
    }
    if table.entries.iter().fold(0, |total: u64, entry| total.saturating_add(entry.size)) > budget_for(size) {
        return Err(over_budget());
    }
    table.bundle_end = table.bundle_end.max(table.end);
    Ok(table)
}

/// An ID is an offload kind, a dash and a triple. One that is no triple costs only its own entry.
fn spec_of(scanner: &mut Scanner, id: &[u8], bundle: Region<'_>) -> Result<Option<ArchSpec>> {
    let triple = id.splitn(2, |byte| *byte == b'-').nth(1).unwrap_or(id);
    match parse_label(triple, bundle) {
        Ok(spec) => Ok(Some(spec)),
        error => {
            scanner.settle(error, format!("entry {:?} of the offload bundle", String::from_utf8_lossy(id)), bundle)
        }
    }
}

pub(super) fn plain(scanner: &mut Scanner, region: Region<'_>) -> Result<u64> {
    let table = read_table(scanner, &mut RegionReader(region), region.len, region)?;
    for entry in &table.entries {
        if let Some(spec) = spec_of(scanner, &entry.id, region)? {
            let payload = region.part(entry.offset, entry.size, "an entry")?;
            scanner.add(labelled(spec, Format::Bundle, payload, region.start)?, region)?;
        }
    }
    Ok(table.bundle_end)
}

pub(super) fn compressed(scanner: &mut Scanner, region: Region<'_>) -> Result<u64> {
    let header = region.head::<32>()?;
    let (header_size, total_size, raw_size) = match header.le16(4) {
        1 => (20, None, header.le32(8).into()),
        2 => (24, Some(header.le32(8).into()), header.le32(12).into()),
        3 => (32, Some(header.le64(8)), header.le64(16)),
        _ if region.len < 8 => (8, None, 0),
        version => return Err(fault!(Unsupported, "unknown version {version}")),
    };
    region.part(0, header_size, "its header")?;
    let codec = match header.le16(6) {
        0 => Codec::Zlib,
        1 => Codec::Zstd,
        method => return Err(fault!(Unsupported, "unknown compression method {method}")),
    };
    let total_size = match total_size {
        Some(size) if size <= header_size => return Err(fault!(Malformed, "it claims a size of {size} bytes")),
        Some(size) => size,
        None => header_size + codec.stream_length(region.rest(header_size), raw_size)?,
    };
    let data = region.part(0, total_size, "it")?.rest(header_size);
    let stream: Arc<dyn Compressed> = Arc::new(Stream::new(Some(codec), data, raw_size)?);
    let mut decoder = codec.decoder(data)?;
    let table = read_table(scanner, &mut decoder, raw_size, region)?;
    let magic = first_payload_magic(&mut decoder, &table);

    for Entry { offset, size, id } in table.entries {
        if let Some(spec) = spec_of(scanner, &id, region)? {
            let (kind, compressed) = (kind_of(&spec, &magic), Some(stream.clone()));
            let image = Image::new(spec, Format::CompressedBundle, region);
            scanner
                .add(Image { kind, offset, size, compressed, bundle_offset: Some(region.start), ..image }, region)?;
        }
    }
    Ok(total_size)
}

/// Bitcode is bundled without padding, so four more bytes after the table show it. Code objects are
/// aligned further on, where a listing does not go.
fn first_payload_magic(decoder: &mut dyn Read, table: &Table) -> [u8; 4] {
    let mut magic = [0; 4];
    let follows_table = table.entries.iter().any(|entry| entry.offset == table.end);
    if follows_table && decoder.read_exact(&mut magic).is_ok() { magic } else { [0; 4] }
}

/// An entry that is a section of its own. The host's is a one-byte stand-in for the file around it.
pub(crate) fn section_entry(scanner: &mut Scanner, id: &[u8], section: Region<'_>, bundle_offset: u64) -> Result<()> {
    if section.len == 0 || id.starts_with(b"host-") {
        return Ok(());
    }
    let Some(spec) = spec_of(scanner, id, section)? else { return Ok(()) };
    scanner.add(labelled(spec, Format::Bundle, section, bundle_offset)?, section)
}
