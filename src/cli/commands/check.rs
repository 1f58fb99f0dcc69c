//! `archwise check`, and the devices that other commands take too.

use std::{io, path::Path};

use archwise::offload::{self, Coverage};
use archwise::read::ErrorKind;
use archwise::{Device, GpuModel, GpuTarget, Sm};
use serde_json::json;

use crate::args::{Check, Reading};
use crate::files;
use crate::output::{BAD, DOUBTFUL, GOOD, Output, Status, Subject, escape};

pub const NO_GPU_CODE: &str = "no GPU code found; --deep also searches data sections";

fn is_unlisted(device: &Device) -> bool {
    match device.spec().gpu().and_then(GpuTarget::model) {
        Some(GpuModel::Nvidia(sm)) => Sm::all().all(|listed| listed != *sm),
        model => !matches!(model, Some(GpuModel::Amd(_))),
    }
}

/// For the commands that act on the chosen images: says where the choice is not the whole story.
pub fn remark_on_choice(name: &str, device: &Device, answer: &offload::Check<'_>, out: &mut Output) -> io::Result<()> {
    if answer.coverage() == Coverage::Partial {
        out.remark(format_args!("{name}: {answer}"))?;
    }
    let is_guess = |code: &&GpuTarget| {
        let settings = [GpuTarget::sramecc, GpuTarget::xnack];
        settings.iter().any(|setting| setting(code).is_some() && device.spec().gpu().and_then(setting).is_none())
    };
    match answer.selected().iter().filter_map(|image| image.spec().gpu()).find(is_guess) {
        Some(code) => {
            out.remark(format_args!("{name}: chose the code for {code}, a setting that the device leaves unstated"))
        }
        None => Ok(()),
    }
}

/// The devices named, else those of the topology or of this machine. Each failure is reported.
pub fn devices(names: &[String], topology: Option<&Path>, out: &mut Output) -> io::Result<Vec<Device>> {
    let mut devices = Vec::new();
    for name in names {
        match name.parse::<Device>() {
            Ok(device) => {
                if is_unlisted(&device) {
                    out.remark(format_args!("{device} is not a listed GPU; `archwise list` has those that are"))?;
                }
                devices.push(device);
            }
            Err(error) => out.fail(Subject::Input(name), error)?,
        }
    }
    if !names.is_empty() {
        return Ok(devices);
    }
    let found = topology
        .map_or_else(offload::local_devices, |path| offload::topology_devices(path, |name| std::env::var(name).ok()));
    let place = topology.map_or(offload::KFD_TOPOLOGY.into(), Path::to_string_lossy);
    match found {
        Ok(found) if found.is_empty() => out.fail(
            Subject::Path(&place),
            "no AMD GPU found; name one with --device, such as --device gfx90a or --device sm_89",
        )?,
        Ok(found) => devices = found,
        Err(error) => out.fail(Subject::Path(&place), error)?,
    }
    Ok(devices)
}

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
