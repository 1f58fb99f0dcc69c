//! From bytes to [`Image`]s.
//!
//! [`images`] is strict, and [`scan`] goes on past damage. Both take any [`Source`] and read only headers.
//! With the `offload` feature they also find the GPU code inside host files.

pub(crate) mod abi;
mod archive;
pub(crate) mod coff;
pub(crate) mod elf;
pub(crate) mod error;
pub(crate) mod image;
mod macho;
mod options;
pub(crate) mod region;
pub(crate) mod scanner;
mod source;
mod wasm;
mod xcoff;

use std::vec::{self, Vec};

pub use error::{Error, ErrorKind};
pub use image::{Format, Header};
pub use options::Options;
pub use source::{Source, Window};

use crate::Image;

/// Every image in `source`, each host image before the GPU code in it. The first fault is the error.
/// An empty archive or container has none.
///
/// A module that a loader has mapped lacks its section table. For one in a process's memory, take the first
/// result of [`scan`], which is its image, and ignore the error that follows.
///
/// ```
/// let file = std::fs::File::open(std::env::current_exe()?)?;
/// let images = archwise::read::images(&file)?;
/// assert!(images[0].spec().is_compatible_match(&archwise::ArchSpec::host()?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn images<S: Source + ?Sized>(source: &S) -> Result<Vec<Image>, Error> {
    scan(source, &Options::default()).collect()
}

/// A result for each image in `source`, so that one damaged slice, member or bundle hides no other.
///
/// ```
/// use archwise::read::{ErrorKind, Options, scan};
///
/// let results: Vec<_> = scan(b"\x7fELF", &Options::default()).collect();
/// assert_eq!(results[0].as_ref().unwrap_err().kind(), ErrorKind::Truncated);
/// ```
pub fn scan<S: Source + ?Sized>(source: &S, options: &Options) -> Scan {
    Scan(scanner::scan(&source, options).into_iter())
}

/// The results of [`scan`], in file order.
#[derive(Debug)]
pub struct Scan(vec::IntoIter<Result<Image, Error>>);

impl Iterator for Scan {
    type Item = Result<Image, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}
