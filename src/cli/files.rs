//! From operands to scanned files: paths, URIs and directory walks.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::{fs, io};

use archwise::offload::CodeObjectUri;
use archwise::read::{self, ErrorKind, Options, Window};
use archwise::{ArchSpec, Image};
use walkdir::{DirEntry, WalkDir};

use crate::output::{Output, Subject};

pub struct Scanned {
    /// The path or URI as it was typed or found.
    pub name: String,
    pub uri: CodeObjectUri,
    pub source: Window<fs::File>,
    pub images: Vec<Image>,
    pub errors: Vec<read::Error>,
    /// Found by a walk, not named by the user.
    pub is_from_walk: bool,
}

impl Scanned {
    pub fn report_errors(&self, out: &mut Output) -> io::Result<()> {
        self.errors.iter().try_for_each(|error| out.fail(Subject::Path(&self.name), error))
    }
}

pub fn is_uri(operand: &OsStr) -> bool {
    let scheme = operand.to_str().and_then(|text| text.split_once("://")).map(|(scheme, _)| scheme.trim_start());
    scheme.is_some_and(|scheme| ["file", "memory"].iter().any(|known| scheme.eq_ignore_ascii_case(known)))
}

fn locate(operand: &OsStr) -> io::Result<CodeObjectUri> {
    match is_uri(operand) {
        true => operand.to_string_lossy().parse().map_err(io::Error::other),
        false => path::absolute(operand).map(CodeObjectUri::file),
    }
}

pub fn scan(operand: &OsStr, options: &Options) -> io::Result<Scanned> {
    let uri = locate(operand)?;
    let source = uri.open()?;
    let (mut images, mut errors) = (Vec::new(), Vec::new());
    for result in read::scan(&source, options) {
        match result {
            Ok(image) => images.push(image),
            Err(error) => errors.push(error),
        }
    }
    Ok(Scanned { name: operand.to_string_lossy().into(), uri, source, images, errors, is_from_walk: false })
}

/// Calls `visit` for each operand, and for each binary under those that are directories.
pub fn for_each(
    operands: &[OsString],
    options: &Options,
    out: &mut Output,
    mut visit: impl FnMut(Scanned, &mut Output) -> io::Result<()>,
) -> io::Result<()> {
    for operand in operands {
        let whole = is_uri(operand).then(|| locate(operand).ok()).flatten().filter(|uri| uri.size().is_none());
        let path = whole.as_ref().and_then(CodeObjectUri::path).unwrap_or(Path::new(operand));
        if path.is_dir() {
            let result = walk(path, options, out, &mut visit);
            out.end_progress();
            result?;
            continue;
        }
        match scan(operand, options) {
            Ok(file) => visit(file, out)?,
            Err(error) => {
                let name = operand.to_string_lossy();
                let is_triple = error.kind() == io::ErrorKind::NotFound && name.parse::<ArchSpec>().is_ok();
                let hint = if is_triple { "; for the facts of a triple, run `archwise triple`" } else { "" };
                out.fail(Subject::Path(&name), format_args!("{error}{hint}"))?;
            }
        }
    }
    Ok(())
}

fn walk(
    root: &Path,
    options: &Options,
    out: &mut Output,
    visit: &mut impl FnMut(Scanned, &mut Output) -> io::Result<()>,
) -> io::Result<()> {
    let mut links = Links::new(root);
    let entries =
        WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(|entry| links.admit(entry));
    let mut count = 0;
    for entry in entries {
        let entry = match entry {
            Ok(entry) if entry.file_type().is_file() => entry,
            Ok(_) => continue,
            // A link that dangles or goes round in a circle.
            Err(error)
                if error.loop_ancestor().is_some()
                    || error.path().is_some_and(|path| path.is_symlink() && !path.exists()) =>
            {
                continue;
            }
            Err(error) => {
                let cause = error.io_error().map_or(error.to_string(), ToString::to_string);
                out.fail(Subject::Path(&error.path().unwrap_or(root).to_string_lossy()), cause)?;
                continue;
            }
        };
        count += 1;
        out.progress(count);
        let is_foreign = |error: &read::Error| {
            matches!(error.kind(), ErrorKind::Empty | ErrorKind::UnknownFormat) && error.offset().is_none()
        };
        match scan(entry.path().as_os_str(), options) {
            Ok(file) if file.errors.first().is_some_and(is_foreign) => {}
            Ok(file) => visit(Scanned { is_from_walk: true, ..file }, out)?,
            Err(error) => out.fail(Subject::Path(&entry.path().to_string_lossy()), error)?,
        }
    }
    Ok(())
}

/// Follows a link only to somewhere new, so that `libx.so` and `libx.so.1` are one file.
struct Links {
    root: PathBuf,
    reached: HashSet<PathBuf>,
}

impl Links {
    fn new(root: &Path) -> Self {
        let root = root.canonicalize().unwrap_or_else(|_| root.into());
        Self { reached: HashSet::from([root.clone()]), root }
    }

    fn admit(&mut self, entry: &DirEntry) -> bool {
        if entry.depth() == 0 || !entry.path_is_symlink() {
            return true;
        }
        let Ok(target) = entry.path().canonicalize() else { return false };
        let is_known = self.root.starts_with(&target) || target.ancestors().any(|path| self.reached.contains(path));
        !is_known && self.reached.insert(target)
    }
}
