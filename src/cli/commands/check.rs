//! `archwise check`.

use std::io;

use archwise::Device;
use archwise::offload::{self, Coverage};
use archwise::read::ErrorKind;
use serde_json::json;

use super::devices::{NO_GPU_CODE, devices};
use crate::args::{Check, Reading};
use crate::files;
use crate::output::{BAD, DOUBTFUL, GOOD, Output, Status, Subject, escape};

pub fn run(args: &Check, reading: &Reading, out: &mut Output) -> io::Result<()> {
    let devices = devices(&args.devices, args.topology.as_deref(), out)?;
    if devices.is_empty() {
        return Ok(());
    }
    let (mut has_answer, mut without_code) = (false, Vec::new());
    files::for_each(&args.paths, &reading.options(), out, |file, out| {
        // An answer about the bundles that happen to be sound could pass for one about the file.
        // An entry for an unlisted CPU is sound, and is for no device that can be named.
        if file.errors.iter().any(|error| error.kind() != ErrorKind::UnlistedCpu || error.offset().is_none()) {
            return file.report_errors(out);
        }
        file.errors.iter().try_for_each(|error| out.remark(format_args!("{}: passed over {error}", file.name)))?;
        for device in &devices {
            let answer = match offload::check(&file.source, &file.images, device) {
                Ok(Some(answer)) => answer,
                Ok(None) => {
                    without_code.extend((!file.is_from_walk).then(|| file.name.clone()));
                    break;
                }
                Err(error) => return out.fail(Subject::Path(&file.name), error),
            };
            has_answer = true;
            report(&file.name, device, &answer, out)?;
        }
        Ok(())
    })?;
    without_code.iter().try_for_each(|name| out.remark(format_args!("{name}: {NO_GPU_CODE}")))?;
    if !has_answer && out.status() == Status::Yes {
        out.worsen(Status::No);
        if without_code.is_empty() {
            out.remark(NO_GPU_CODE)?;
        }
    }
    Ok(())
}

fn report(path: &str, device: &Device, answer: &offload::Check<'_>, out: &mut Output) -> io::Result<()> {
    let (status, style) = match answer.coverage() {
        Coverage::Yes => (Status::Yes, GOOD),
        Coverage::Partial => (Status::No, DOUBTFUL),
        Coverage::No => (Status::No, BAD),
    };
    out.worsen(status);
    if !out.is_json {
        let result = out.paint(style, format_args!("{:7}", answer.coverage()));
        return out.line(format_args!("{result} {device}  {}: {}", escape(path), escape(&answer.to_string())));
    }
    out.json(&json!({
        "path": path,
        "device": device.to_string(),
        "result": answer.coverage().to_string(),
        "reason": answer.to_string(),
        "bundles": answer.bundle_count(),
        "bundles_with_code": answer.selected().len(),
    }))
}
