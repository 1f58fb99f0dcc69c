//! What a scan looks for, and where it stops.

use crate::ArchSpec;

/// The deep search and the limits. Input past a limit is an [`ErrorKind::Limit`](super::ErrorKind::Limit)
/// that names it. An image keeps the limits that it was found under.
///
/// ```
/// use archwise::read::{ErrorKind, Options, scan};
///
/// let file = std::fs::File::open("tests/fixtures/cpu/universal.o")?; // four slices
/// let error = scan(&file, &Options::default().max_entries(3)).find_map(Result::err).unwrap();
/// assert_eq!(error.kind(), ErrorKind::Limit);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub(crate) deep: bool,
    pub(crate) max_depth: u32,
    pub(crate) max_entries: u64,
    pub(crate) max_table_size: u64,
    pub(crate) max_decompressed_size: u64,
    pub(crate) max_triple_length: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            deep: false,
            max_depth: 8,
            max_entries: 1_000_000,
            max_table_size: 1 << 30,
            max_decompressed_size: 4 << 30,
            max_triple_length: ArchSpec::MAX_TRIPLE_LENGTH,
        }
    }
}

impl Options {
    /// Also searches data sections for GPU code, which reads all of them. It needs the `offload` feature.
    pub fn deep(self, deep: bool) -> Self {
        Self { deep, ..self }
    }

    /// How deep archives and universal binaries may nest. The default is 8.
    pub fn max_depth(self, max_depth: u32) -> Self {
        Self { max_depth, ..self }
    }

    /// How many entries one table may have, and how many images one source. The default is a million.
    pub fn max_entries(self, max_entries: u64) -> Self {
        Self { max_entries, ..self }
    }

    /// How many bytes one table, such as a symbol table or a note section, may have. The default is 1 GiB.
    pub fn max_table_size(self, max_table_size: u64) -> Self {
        Self { max_table_size, ..self }
    }

    /// How many bytes one container, or one zero-filled global, may expand to. The default is 4 GiB.
    pub fn max_decompressed_size(self, max_decompressed_size: u64) -> Self {
        Self { max_decompressed_size, ..self }
    }

    /// How many bytes a bundle entry's label may have. The default is [`ArchSpec::MAX_TRIPLE_LENGTH`].
    pub fn max_triple_length(self, max_triple_length: usize) -> Self {
        Self { max_triple_length, ..self }
    }

    /// `subject` ends in its verb, as "it expands to" does.
    #[cfg(feature = "offload")]
    pub(crate) fn check_expansion(&self, subject: impl std::fmt::Display, size: u64) -> Result<(), super::Error> {
        match self.max_decompressed_size.min(isize::MAX as u64) {
            limit if size > limit => {
                Err(super::error::fault!(Limit, "{subject} {size} bytes, past the decompressed size limit of {limit}"))
            }
            _ => Ok(()),
        }
    }
}
