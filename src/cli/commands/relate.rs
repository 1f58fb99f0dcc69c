//! `archwise match` and `archwise merge`.

use std::collections::HashSet;
use std::{ffi::OsStr, io, path::Path};

use archwise::{ArchSpec, Match};
use serde_json::json;

use crate::args::{self, Reading};
use crate::output::{BAD, DOUBTFUL, GOOD, Output, Status, Subject};
use crate::{files, json, lines};

/// Every target of one file is tried against every target of the other.
const MAX_PAIRS: usize = 1_000_000;

/// The specs that an operand stands for, or `None` once its failure is reported. A universal binary has several.
fn specs(operand: &OsStr, reading: &Reading, out: &mut Output) -> io::Result<Option<Vec<ArchSpec>>> {
    let (text, path) = (operand.to_string_lossy(), Path::new(operand));
    let is_path = files::is_uri(operand) || text.contains(std::path::is_separator) || path.is_file();
    if !is_path {
        return match ArchSpec::parse_with_limit(&text, reading.max_triple_length) {
            Ok(spec) => {
                super::misspelling(&spec).map_or(Ok(()), |note| out.remark(note))?;
                Ok(Some(vec![spec]))
            }
            Err(error) if path.extension().is_some() && error.suggestion().is_none() => {
                out.fail(Subject::Input(&text), format_args!("no such file, and as a triple: {error}")).map(|()| None)
            }
            Err(error) => out.fail(Subject::Input(&text), error).map(|()| None),
        };
    }
    let file = match files::scan(operand, &reading.options()) {
        Ok(file) if !file.errors.is_empty() => return file.report_errors(out).map(|()| None),
        Ok(file) if file.images.is_empty() => return out.fail(Subject::Path(&text), "holds no code").map(|()| None),
        Ok(file) => file,
        Err(error) => return out.fail(Subject::Path(&text), error).map(|()| None),
    };
    // A library is for its host; `check` answers for the GPU code in it.
    let has_host = file.images.iter().any(|image| image.bundle_offset().is_none());
    let mut seen = HashSet::new();
    let own = file.images.iter().filter(|image| !has_host || image.bundle_offset().is_none());
    Ok(Some(own.map(|image| image.spec()).filter(|spec| seen.insert(*spec)).cloned().collect()))
}

/// The best slice or, if none fits, the one for the nearest core, so that the reason names what really differs.
fn slice_for(target: &ArchSpec, slices: &[ArchSpec]) -> ArchSpec {
    let by_core = || ArchSpec::from(target.core()).best_slice(slices);
    slices[target.best_slice(slices).or_else(by_core).unwrap_or(0)].clone()
}

/// The two specs that fit each other best.
fn pair(left: &OsStr, right: &OsStr, reading: &Reading, out: &mut Output) -> io::Result<Option<(ArchSpec, ArchSpec)>> {
    let Some(lefts) = specs(left, reading, out)? else { return Ok(None) };
    let Some(rights) = specs(right, reading, out)? else { return Ok(None) };

    if let ([target], slices) = (&rights[..], &lefts) {
        return Ok(Some((slice_for(target, slices), target.clone())));
    }
    if lefts.len().saturating_mul(rights.len()) > MAX_PAIRS {
        return out
            .fail(
                Subject::Path(&left.to_string_lossy()),
                format_args!("the two files have more pairs of targets than the limit of {MAX_PAIRS}"),
            )
            .map(|()| None);
    }
    let pairs = lefts.iter().rev().map(|target| (target.clone(), slice_for(target, &rights)));
    Ok(pairs.max_by_key(|(left, right)| left.compare(right).result()))
}

pub fn compare(args: &args::Match, reading: &Reading, out: &mut Output) -> io::Result<()> {
    let answer = |left: &OsStr, right: &OsStr, out: &mut Output| {
        let Some((left, right)) = pair(left, right, reading, out)? else { return Ok(()) };
        let comparison = left.compare(&right);
        let (status, style) = match comparison.result() {
            Match::Exact => (Status::Yes, GOOD),
            Match::Compatible => (Status::Yes, DOUBTFUL),
            Match::None => (Status::No, BAD),
        };
        out.worsen(status);
        if !out.is_json {
            return out
                .line(format_args!("{}: {left} and {right}: {comparison}", out.paint(style, comparison.result())));
        }
        out.json(&json!({
            "left": left.to_string(),
            "right": right.to_string(),
            "result": comparison.result().to_string(),
            "field": comparison.field().map(json::Text),
            "reason": comparison.to_string(),
        }))
    };
    match &args.right {
        Some(right) => answer(&args.left, right, out),
        None if args.left == "-" => {
            lines::for_each(lines::limit(reading.max_triple_length), out, |line, out| {
                match line.split('\t').map(str::trim).filter(|cell| !cell.is_empty()).collect::<Vec<_>>()[..] {
                    [left, right] => answer(left.as_ref(), right.as_ref(), out),
                    _ => out.fail(Subject::Input(line), "expected two triples or files with a tab between them"),
                }
            })
        }
        None => {
            out.fail(Subject::Input(&args.left.to_string_lossy()), "match needs a second triple or file, or - alone")
        }
    }
}

pub fn merge(args: &args::Merge, reading: &Reading, out: &mut Output) -> io::Result<()> {
    let Some((left, right)) = pair(&args.left, &args.right, reading, out)? else { return Ok(()) };
    match left.merge(&right) {
        Ok(merged) if out.is_json => out.json(&json::spec(&merged, ())),
        Ok(merged) => out.line(merged),
        Err(error) => {
            out.refuse(Status::No, Subject::Input(&format!("{left} {right}")), format_args!("conflict: {error}"))
        }
    }
}
