//! Bounded reads. Every parser goes through here, so none can read out of range, allocate by an
//! unchecked field, or do more work than the source's size explains.

use std::cell::{Cell, RefCell};
use std::{vec, vec::Vec};

use super::error::{Result, fault};
use super::{Error, Options, Source};

const BLOCK: u64 = 4096;

/// A sound file is read a few times over at most. Only entries that share their bytes cost more.
const READS_PER_BYTE: u64 = 16;
const SPARE_READS: u64 = 1 << 20;
const COST_OF_A_READ: u64 = 32;

/// The work that `size` bytes explain.
pub(crate) fn budget_for(size: u64) -> u64 {
    size.saturating_mul(READS_PER_BYTE).saturating_add(SPARE_READS)
}

pub(crate) fn over_budget() -> Error {
    fault!(Limit, "entries overlap or repeat past the limit of {READS_PER_BYTE} reads of each byte").ending_scan()
}

#[derive(Default)]
struct Block {
    start: u64,
    bytes: Vec<u8>,
}

/// One source, for the length of one scan.
pub(crate) struct Input<'a> {
    source: &'a dyn Source,
    size: u64,
    pub options: Options,
    budget: Cell<u64>,
    /// The first block, which holds most headers, and the latest other one.
    blocks: RefCell<[Block; 2]>,
}

impl<'a> Input<'a> {
    pub fn new(source: &'a dyn Source, options: Options) -> Result<Self> {
        let size = source.byte_len()?;
        Ok(Self { source, size, options, budget: Cell::new(budget_for(size)), blocks: RefCell::default() })
    }

    pub fn whole(&self) -> Region<'_> {
        Region { input: self, start: 0, len: self.size }
    }

    fn read_buffered(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let length = buffer.len() as u64;
        if length >= BLOCK {
            return Ok(self.source.read_into(offset, buffer)?);
        }
        let mut blocks = self.blocks.borrow_mut();
        let is_in_first = offset + length <= BLOCK;
        let block = &mut blocks[usize::from(!is_in_first)];
        if offset < block.start || offset + length > block.start + block.bytes.len() as u64 {
            // Near the end the block reaches back, where ELF keeps the names of its sections.
            block.start = if is_in_first { 0 } else { offset.min(self.size - BLOCK) };
            let mut bytes = std::mem::take(&mut block.bytes);
            bytes.resize(self.size.min(BLOCK) as usize, 0);
            self.source.read_into(block.start, &mut bytes)?;
            block.bytes = bytes;
        }
        Ok(block.bytes.read_into(offset - block.start, buffer)?)
    }
}

/// A range of an [`Input`]. Offsets count from its start; `what` names the thing read, for errors.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    input: &'a Input<'a>,
    pub start: u64,
    pub len: u64,
}

impl Region<'_> {
    pub fn options(&self) -> &Options {
        &self.input.options
    }

    pub fn part(&self, offset: u64, len: u64, what: &str) -> Result<Self> {
        match offset.checked_add(len) {
            Some(end) if end <= self.len => Ok(Self { input: self.input, start: self.start + offset, len }),
            _ => Err(fault!(
                Truncated,
                "truncated: {what} needs {len} bytes at offset {offset}, but the data ends at {}",
                self.len
            )),
        }
    }

    /// What follows `offset`; nothing if that is past the end.
    pub fn rest(&self, offset: u64) -> Self {
        let offset = offset.min(self.len);
        Self { input: self.input, start: self.start + offset, len: self.len - offset }
    }

    /// At most the first `len` bytes.
    pub fn first(&self, len: u64) -> Self {
        Self { len: self.len.min(len), ..*self }
    }

    /// Counts work on bytes that are already in memory, such as names that many entries share.
    pub fn charge(&self, bytes: u64) -> Result<()> {
        let left = self.input.budget.get().checked_sub(bytes.saturating_add(COST_OF_A_READ));
        self.input.budget.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(over_budget)
    }

    pub fn fill(&self, offset: u64, buffer: &mut [u8], what: &str) -> Result<()> {
        let part = self.part(offset, buffer.len() as u64, what)?;
        self.charge(part.len)?;
        self.input.read_buffered(part.start, buffer)
    }

    pub fn array<const N: usize>(&self, offset: u64, what: &str) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(offset, &mut bytes, what)?;
        Ok(bytes)
    }

    /// The first bytes, padded with zeros.
    pub fn head<const N: usize>(&self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(0, &mut bytes[..self.first(N as u64).len as usize], "the start")?;
        Ok(bytes)
    }

    /// All of it, however long, and with no reading ahead.
    pub fn contents(&self) -> Result<Vec<u8>> {
        self.charge(self.len)?;
        let mut bytes =
            vec![0; usize::try_from(self.len).map_err(|_| fault!(Limit, "{} bytes do not fit in memory", self.len))?];
        self.input.source.read_into(self.start, &mut bytes)?;
        Ok(bytes)
    }

    pub fn bytes(&self, offset: u64, len: u64, what: &str) -> Result<Vec<u8>> {
        self.part(offset, len, what)?;
        let limit = self.options().max_table_size.min(isize::MAX as u64);
        if len > limit {
            return Err(fault!(Limit, "{what} has {len} bytes, past the table size limit of {limit}"));
        }
        let mut bytes = vec![0; len as usize];
        self.fill(offset, &mut bytes, what)?;
        Ok(bytes)
    }

    /// `count` entries of `entry_size` bytes.
    pub fn table(&self, offset: u64, count: u64, entry_size: usize, what: &str) -> Result<Vec<u8>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let len = self.part(offset, count.saturating_mul(entry_size as u64), what)?.len;
        self.check_count(count, what)?;
        self.bytes(offset, len, what)
    }

    pub fn check_count(&self, count: u64, what: &str) -> Result<()> {
        match self.options().max_entries {
            limit if count > limit => Err(fault!(Limit, "{what} has {count} entries, past the entry limit of {limit}")),
            _ => Ok(()),
        }
    }
}

/// Numbers in a record whose length is already checked.
pub(crate) trait Fields {
    fn field<const N: usize>(&self, at: usize) -> [u8; N];

    fn le16(&self, at: usize) -> u16 {
        u16::from_le_bytes(self.field(at))
    }

    fn le32(&self, at: usize) -> u32 {
        u32::from_le_bytes(self.field(at))
    }

    fn le64(&self, at: usize) -> u64 {
        u64::from_le_bytes(self.field(at))
    }
}

impl Fields for [u8] {
    fn field<const N: usize>(&self, at: usize) -> [u8; N] {
        std::array::from_fn(|index| self[at + index])
    }
}

/// The text before the first NUL, or all of it.
pub(crate) fn until_nul(bytes: &[u8]) -> &[u8] {
    std::ffi::CStr::from_bytes_until_nul(bytes).map_or(bytes, |text| text.to_bytes())
}

/// What follows `offset` in a table; nothing if that is past its end.
pub(crate) fn tail(table: &[u8], offset: u64) -> &[u8] {
    usize::try_from(offset).ok().and_then(|offset| table.get(offset..)).unwrap_or_default()
}
