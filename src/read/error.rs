//! Why bytes could not be read as code.

use std::{boxed::Box, fmt, io, string::String};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// The kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The source has no bytes.
    Empty,
    /// The source is in no format that is read here.
    UnknownFormat,
    /// The data ends before something that it declares.
    Truncated,
    /// The data contradicts its format.
    Malformed,
    /// The format is known, but not this version or use of it.
    Unsupported,
    /// The header or label names a CPU that the tables do not list.
    UnlistedCpu,
    /// The data is past a limit of the [`Options`](super::Options).
    Limit,
    /// The source failed.
    Io,
}

/// What is wrong with a source, and where.
///
/// ```
/// let error = archwise::read::images(b"#!/bin/sh\n").unwrap_err();
/// assert_eq!(error.kind(), archwise::read::ErrorKind::UnknownFormat);
/// ```
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    offset: Option<u64>,
    message: String,
    ends_scan: bool,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details { kind, offset: None, message: fmt::format(message), ends_scan: false }))
    }

    /// Names the part of the source in which the fault lies. The innermost part gives the offset.
    pub(crate) fn within(mut self, part: impl fmt::Display, offset: u64) -> Self {
        if !self.0.ends_scan {
            self.0.message = std::format!("{part} at offset {offset} ({offset:#x}): {}", self.0.message);
            self.0.offset.get_or_insert(offset);
        }
        self
    }

    /// Marks a limit on the whole scan, past which every other image would fail too.
    pub(crate) fn ending_scan(mut self) -> Self {
        self.0.ends_scan = true;
        self
    }

    pub(crate) fn ends_scan(&self) -> bool {
        self.0.ends_scan
    }

    /// What kind of fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Where the damaged slice, member or container starts, if the fault lies in one.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// `fault!(Kind, "format", ..)`. Quote text from a file with `{:?}`, which escapes it.
macro_rules! fault {
    ($kind:ident, $($message:tt)+) => {
        $crate::read::Error::new($crate::read::ErrorKind::$kind, format_args!($($message)+))
    };
}
pub(crate) use fault;

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => fault!(Truncated, "truncated: the data ended while it was being read"),
            _ => fault!(Io, "{error}"),
        }
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        match error.kind() {
            crate::ErrorKind::UnlistedCpu => fault!(UnlistedCpu, "{error}"),
            crate::ErrorKind::TooLong => fault!(Limit, "{error}"),
            _ => fault!(Malformed, "{error}"),
        }
    }
}

/// For the parsers' own errors, whose types stay out of the public conversions.
pub(crate) fn malformed<E: fmt::Display>(what: &'static str) -> impl Fn(E) -> Error {
    move |error| fault!(Malformed, "malformed {what}: {error}")
}
