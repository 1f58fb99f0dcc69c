//! Writes images to files.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{format, fs, string::String, string::ToString, vec::Vec};

use tempfile::{Builder, TempPath};

use crate::read::Source;
use crate::{CodeKind, Image, Machine};

/// Keeps a whole name well under the 255 bytes that file systems allow.
const MAX_PART_LENGTH: usize = 96;

/// What [`extract`] does about a file that is already there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail before anything is written.
    Keep,
    /// Replace it.
    Replace,
}

/// Writes each image, decompressed, to `directory/STEM.N.TARGET.EXTENSION`, and gives the paths.
/// `N` counts from 0, so names never collide, and the rest is reduced to letters, digits and `+-_.`.
///
/// Every image is written under a temporary name before any gets its own, so a failure leaves no partial file.
///
/// ```
/// use archwise::offload::{Existing, check, extract};
///
/// let (file, directory) = (std::fs::File::open("tests/fixtures/offload/bare.hipfb")?, tempfile::tempdir()?);
/// let images = archwise::read::images(&file)?;
/// let answer = check(&file, &images, &"gfx90a:xnack-".parse()?)?.unwrap();
/// let paths = extract(&file, answer.selected(), directory.path(), "bare", Existing::Keep)?;
/// assert_eq!(paths, [directory.path().join("bare.0.gfx90a_xnack-.co")]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn extract<S: Source + ?Sized>(
    source: &S,
    images: &[&Image],
    directory: &Path,
    stem: &str,
    existing: Existing,
) -> io::Result<Vec<PathBuf>> {
    let digits = images.len().saturating_sub(1).to_string().len();
    let name = |(index, image): (usize, &&Image)| {
        let target = image.spec.gpu().map_or(image.spec.arch.name().into(), ToString::to_string);
        directory.join(format!("{}.{index:0digits$}.{}.{}", safe(stem), safe(&target), extension(image)))
    };
    let paths: Vec<_> = images.iter().enumerate().map(name).collect();
    if let Some(path) = paths.iter().find(|path| existing == Existing::Keep && path.symlink_metadata().is_ok()) {
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, format!("{} already exists", path.display())));
    }
    if directory.exists() && !directory.is_dir() {
        return Err(writing(directory)(io::ErrorKind::NotADirectory.into()));
    }
    fs::create_dir_all(directory).map_err(writing(directory))?;

    let mut drafts = Vec::new();
    for (image, path) in images.iter().zip(&paths) {
        let mut bytes = image.first_bytes(&source, u64::MAX).map_err(io::Error::other)?;
        // A fatbin ends PTX with NULs, which do not belong in a text file.
        while image.kind == CodeKind::Ptx && bytes.pop_if(|byte| *byte == 0).is_some() {}
        drafts.push(draft(directory, &bytes).map_err(writing(path))?);
    }
    for (draft, path) in drafts.into_iter().zip(&paths) {
        let result = if existing == Existing::Keep { draft.persist_noclobber(path) } else { draft.persist(path) };
        result.map_err(|failure| writing(path)(failure.error))?;
    }
    Ok(paths)
}

fn draft(directory: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    // `File::create_new` gives the usual permissions, where a temporary file would be private.
    let (mut file, path) =
        Builder::new().prefix(".archwise").make_in(directory, |path| fs::File::create_new(path))?.into_parts();
    file.write_all(bytes)?;
    Ok(path)
}

fn writing(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

fn safe(text: &str) -> String {
    let keep = |c: char| if c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.') { c } else { '_' };
    match text.trim_start_matches(['.', '-']) {
        "" => "code".into(),
        text => text.chars().map(keep).take(MAX_PART_LENGTH).collect(),
    }
}

fn extension(image: &Image) -> &'static str {
    match image.kind {
        CodeKind::Ptx => "ptx",
        CodeKind::Bitcode => "bc",
        CodeKind::Spirv => "spv",
        CodeKind::Machine if image.spec.machine() == Machine::Nvptx => "cubin",
        CodeKind::Machine => "co",
    }
}
