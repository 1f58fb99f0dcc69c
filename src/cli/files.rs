//! From operands to files: paths, URIs, directory walks and the binaries of packages.

use std::ffi::{OsStr, OsString};
use std::ops::ControlFlow;
use std::path::{self, Path, PathBuf};
use std::{io, iter};

use archwise::offload::CodeObjectUri;
use archwise::read::{self, Options, Source};
use archwise::{ArchSpec, Image};

use crate::args::Reading;
use crate::output::{Output, Subject};
use crate::parallel::Sink;

/// Handing a small file to another thread costs as much as reading it, so a long run of files goes in batches.
const MAX_BATCH: usize = 64;

#[derive(Clone)]
pub struct Input {
    /// The path or URI as it was typed or found.
    pub name: String,
    pub uri: CodeObjectUri,
    pub file: read::File,
    /// Found by a walk or in a package, not named by the user.
    pub is_from_walk: bool,
}

#[derive(Default)]
pub struct Scanned {
    pub images: Vec<Image>,
    pub errors: Vec<read::Error>,
}

impl Input {
    pub fn named(operand: &OsStr, reading: &Reading) -> io::Result<Self> {
        let uri = match is_uri(operand) {
            true => operand.to_string_lossy().parse().map_err(io::Error::other)?,
            false => CodeObjectUri::file(path::absolute(operand)?),
        };
        let file = uri.to_file()?.selecting(reading.selection());
        Ok(Self { name: operand.to_string_lossy().into(), file, uri, is_from_walk: false })
    }

    /// It stays open, so this costs nothing that its scan would not.
    fn is_readable_file(&self) -> bool {
        self.file.byte_len().is_ok()
    }

    pub fn scan(&self, options: &Options) -> Scanned {
        let mut scanned = Scanned::default();
        for result in self.file.scan(options) {
            match result {
                Ok(image) => scanned.images.push(image),
                Err(error) => scanned.errors.push(error),
            }
        }
        scanned
    }

    /// Streams the results, until writing one fails.
    pub fn visit(
        &self,
        options: &Options,
        mut visitor: impl FnMut(Result<Image, read::Error>) -> io::Result<()>,
    ) -> io::Result<()> {
        let outcome = self.file.visit(options, |it| visitor(it).map_or_else(ControlFlow::Break, ControlFlow::Continue));
        outcome.break_value().map_or(Ok(()), Err)
    }

    /// The name for people, with the way into its package.
    pub fn label(&self) -> String {
        label(&self.name, &self.file.members())
    }

    /// Does `work` on each binary of a package and on each fault in it, on several cores, or on this file if it is none.
    pub fn map_parts<R: Send>(
        &self,
        reading: &Reading,
        out: &mut Output,
        work: impl Fn(Result<read::File, read::Error>, &mut Output) -> io::Result<R> + Sync,
        mut done: impl FnMut(R, &mut Output) -> io::Result<()>,
    ) -> io::Result<()> {
        if !self.file.is_package() {
            return done(work(Ok(self.file.clone()), out)?, out);
        }
        out.jobs(|take| self.file.visit_binaries(&reading.options(), |_| true, |part| take(vec![part])), work, done)
    }

    /// [`Self::map_parts`] for the binaries alone. It reports the faults, and tells whether there were none.
    pub fn map_binaries<R: Send>(
        &self,
        reading: &Reading,
        out: &mut Output,
        work: impl Fn(&Self, &mut Output) -> io::Result<R> + Sync,
        mut done: impl FnMut(R, &mut Output) -> io::Result<()>,
    ) -> io::Result<bool> {
        let work = |part: Result<read::File, _>, out: &mut Output| match part {
            Ok(file) => {
                let is_from_walk = self.is_from_walk || !file.members().is_empty();
                work(&Self { name: self.name.clone(), uri: self.uri.clone(), file, is_from_walk }, out).map(Some)
            }
            Err(error) => out.fail_to_read(&self.name, &error).map(|()| None),
        };
        let mut is_whole = true;
        self.map_parts(reading, out, work, |result, out| {
            is_whole &= result.is_some();
            result.map_or(Ok(()), |result| done(result, out))
        })?;
        Ok(is_whole)
    }

    /// [`Self::map_binaries`] for a `visit` that must stay on this thread. Only the scan goes elsewhere.
    pub fn for_each_binary(
        &self,
        reading: &Reading,
        out: &mut Output,
        mut visit: impl FnMut(&Self, Scanned, &mut Output) -> io::Result<()>,
    ) -> io::Result<()> {
        let scan = |binary: &Self, _: &mut Output| Ok((binary.clone(), binary.scan(&reading.options())));
        self.map_binaries(reading, out, scan, |(binary, scanned), out| visit(&binary, scanned, out)).map(drop)
    }

    pub fn report(&self, errors: &[read::Error], out: &mut Output) -> io::Result<()> {
        errors.iter().try_for_each(|error| report(&self.name, error, out))
    }
}

/// `name` is that of a file, or was meant as a triple.
pub fn report(name: &str, error: &read::Error, out: &mut Output) -> io::Result<()> {
    if name.parse::<ArchSpec>().is_ok() && !Path::new(name).exists() {
        return out
            .fail(Subject::Path(name), format_args!("{error}; for the facts of a triple, run `archwise triple`"));
    }
    out.fail_to_read(name, error)
}

pub fn is_uri(operand: &OsStr) -> bool {
    let scheme = operand.to_str().and_then(|text| text.split_once("://")).map(|(scheme, _)| scheme.trim_start());
    scheme.is_some_and(|scheme| ["file", "memory"].iter().any(|known| scheme.eq_ignore_ascii_case(known)))
}

pub fn label(path: &str, members: &[impl AsRef<str>]) -> String {
    members.iter().fold(path.into(), |label, member| format!("{label}({})", member.as_ref()))
}

/// A file or directory that the user named.
pub struct Operand {
    /// As it was typed.
    pub name: String,
    /// As the library has it.
    pub path: PathBuf,
}

/// The files of each operand, and then its end.
pub enum Step<T> {
    File(T),
    End(Operand),
}

/// An operand that names no file fails, with its text.
type Item = Result<Step<Input>, (String, io::Error)>;

/// For an operand that is no directory.
fn steps_of(input: Input) -> impl Iterator<Item = Step<Input>> {
    let end = Step::End(Operand { name: input.name.clone(), path: input.file.path().into() });
    [Step::File(input), end].into_iter()
}

/// Each operand or, for a directory, the files under it.
fn items<'a>(operands: &'a [OsString], reading: &'a Reading) -> impl Iterator<Item = Item> + 'a {
    operands.iter().flat_map(move |operand| -> Box<dyn Iterator<Item = Item>> {
        let input = match Input::named(operand, reading) {
            Ok(input) => input,
            Err(error) => return Box::new(iter::once(Err((operand.to_string_lossy().into(), error)))),
        };
        let path = if is_uri(operand) { input.file.path() } else { Path::new(operand) };
        if input.uri.size().is_some() || !path.is_dir() {
            return Box::new(steps_of(input).map(Ok));
        }
        let (root, end) = (path.to_owned(), Step::End(Operand { name: input.name.clone(), path: path.into() }));
        let files = read::walk(&root).selecting(reading.selection()).map(move |file| {
            let uri = CodeObjectUri::file(input.file.path().join(file.path().strip_prefix(&root).unwrap_or(&root)));
            Step::File(Input { name: file.path().to_string_lossy().into(), uri, file, is_from_walk: true })
        });
        Box::new(files.chain([end]).map(Ok))
    })
}

/// Calls `visit` on this thread for each file, and for each binary in those that are packages.
pub fn for_each(
    operands: &[OsString],
    reading: &Reading,
    out: &mut Output,
    mut visit: impl FnMut(&Input, Scanned, &mut Output) -> io::Result<()>,
) -> io::Result<()> {
    items(operands, reading).try_for_each(|item| match item {
        Ok(Step::File(input)) => {
            out.count_files(input.is_from_walk.into());
            input.for_each_binary(reading, out, &mut visit)
        }
        Ok(Step::End(_)) => Ok(()),
        Err((name, error)) => out.fail(Subject::Path(&name), error),
    })
}

/// Does `work` on each file or package, on several cores, and hands the results to `done` in order.
pub fn map<R: Send>(
    operands: &[OsString],
    reading: &Reading,
    out: &mut Output,
    work: impl Fn(&Input, &mut Output) -> io::Result<R> + Sync,
    mut done: impl FnMut(Step<R>, &mut Output) -> io::Result<()>,
) -> io::Result<()> {
    let work = |item: Item, out: &mut Output| match item {
        Ok(Step::File(input)) => Ok(Some(Step::File(work(&input, out)?))),
        Ok(Step::End(operand)) => Ok(Some(Step::End(operand))),
        Err((name, error)) => out.fail(Subject::Path(&name), error).map(|()| None),
    };
    let mut done = |step: Option<Step<R>>, out: &mut Output| step.map_or(Ok(()), |step| done(step, out));
    // One file needs no threads, unless it is a package, which can then have them all.
    if let [only] = operands
        && let Ok(input) = Input::named(only, reading)
        && input.is_readable_file()
    {
        return steps_of(input).try_for_each(|step| done(work(Ok(step), out)?, out));
    }
    let produce = |take: &mut Sink<'_, Vec<Item>>| {
        let (mut items, mut count) = (items(operands, reading).peekable(), 0);
        while items.peek().is_some() {
            count += 1;
            let mut batch: Vec<_> = items.by_ref().take((count / 2).clamp(1, MAX_BATCH)).collect();
            batch.extend(items.next_if(|item| matches!(item, Ok(Step::End(_)))));
            take(batch)?;
        }
        ControlFlow::Continue(())
    };
    out.jobs(produce, work, done)
}
