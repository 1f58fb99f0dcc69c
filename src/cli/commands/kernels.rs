//! `archwise kernels`.

use std::{io, rc::Rc};

use archwise::amdgpu::{CodeObject, Kernel};
use archwise::{CodeKind, Device, Image, Machine, Os, offload};

use super::devices::{devices, remark_on_choice};
use super::kernel_details::Origin;
use super::kernel_listing::Listing;
use crate::args::{Kernels, Reading};
use crate::demangle::Demangler;
use crate::files::{self, Scanned};
use crate::output::{Output, Status, Subject};

pub fn run(args: &Kernels, reading: &Reading, out: &mut Output) -> io::Result<()> {
    let device = match &args.device {
        Some(_) => devices(args.device.as_slice(), None, out)?.pop(),
        None => None,
    };
    if args.device.is_some() && device.is_none() {
        return Ok(());
    }
    let wanted = args.name.as_deref().map(str::trim);
    let (mut listing, mut near_matches) = (Listing::default(), Vec::new());
    let mut demangler = Demangler::new();
    let (mut total, mut is_explained) = (0, false);
    files::for_each(&args.paths, &reading.options(), out, |mut file, out| {
        file.report_errors(out)?;
        let (images, mut absence) = code_objects(&mut file, device.as_ref(), out)?;
        let total_before = total;
        // Each image is dropped in its turn, and with the last of a bundle its decompressed bytes.
        for image in images {
            let code = match CodeObject::read(&file.source, &image) {
                Ok(code) => code,
                Err(error) => {
                    out.fail(Subject::Path(&file.name), error)?;
                    continue;
                }
            };
            if code.spec().os() != Some(&Os::AmdHsa) {
                absence = format!("it is for {}, and has no HSA kernels", code.spec());
            }
            total += code.kernels().len();
            let origin = Rc::new(Origin {
                path: file.name.clone(),
                uri: file.uri.of_image(&image).map(|uri| uri.to_string()),
                gpu: image.spec().gpu().map(ToString::to_string),
            });
            let needs_names = wanted.is_some() || !out.is_json;
            let names =
                if needs_names { demangler.names(code.kernels()) } else { vec![String::new(); code.kernels().len()] };
            for (kernel, name) in code.kernels().iter().zip(names) {
                match wanted.map(|wanted| fit(kernel, &name, wanted)) {
                    None | Some(Fit::Exact) => listing.add(&origin, kernel, name, out)?,
                    Some(Fit::Part) if listing.count == 0 => near_matches.push((origin.clone(), kernel.clone(), name)),
                    Some(_) => {}
                }
            }
        }
        if total == total_before && !file.is_from_walk && out.status() != Status::Error {
            is_explained = true;
            out.remark(format_args!("{}: {absence}", file.name))?;
        }
        Ok(())
    })?;
    if demangler.has_given_up() {
        out.remark("demangling ran past its time limit, so some names stay mangled")?;
    }
    if listing.count == 0 {
        near_matches.into_iter().try_for_each(|(origin, kernel, name)| listing.add(&origin, &kernel, name, out))?;
    }
    if listing.count == 0 && out.status() == Status::Yes {
        out.worsen(Status::No);
        match wanted {
            Some(wanted) if total > 0 => {
                out.remark(format_args!("none of the {total} kernels has {wanted:?} in its name"))?
            }
            _ if !is_explained => out.remark("no AMD kernels found")?,
            _ => {}
        }
    }
    listing.finish(out)
}

enum Fit {
    Exact,
    Part,
    None,
}

fn fit(kernel: &Kernel, demangled: &str, wanted: &str) -> Fit {
    let without_parameters =
        demangled.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('('));
    let contains = |name: &str| name.to_lowercase().contains(&wanted.to_lowercase());
    match () {
        _ if kernel.name() == wanted || without_parameters => Fit::Exact,
        _ if contains(kernel.name()) || contains(demangled) => Fit::Part,
        _ => Fit::None,
    }
}

/// Takes the file's AMD machine code, with what to say if no kernels come of it.
fn code_objects(file: &mut Scanned, device: Option<&Device>, out: &mut Output) -> io::Result<(Vec<Image>, String)> {
    let mut images = std::mem::take(&mut file.images);
    if let Some(device) = device {
        match offload::check(&file.source, &images, device) {
            Ok(Some(answer)) if answer.selected().is_empty() => return Ok((Vec::new(), answer.to_string())),
            Ok(Some(answer)) => {
                remark_on_choice(&file.name, device, &answer, out)?;
                images = answer.selected().iter().copied().cloned().collect();
            }
            Ok(None) => {}
            Err(error) => return out.fail(Subject::Path(&file.name), error).map(|()| Default::default()),
        }
    }
    let is_amd = |image: &Image| matches!(image.spec().machine(), Machine::Amdgcn | Machine::R600);
    let absence = match images.iter().find(|image| is_amd(image)).map(Image::kind) {
        Some(CodeKind::Machine) => "its code objects have no kernels".into(),
        Some(kind) => format!("its AMD code is {kind}, which has no kernel descriptors yet"),
        None if images.iter().any(|image| image.external_gpu_code().is_some()) => {
            "its GPU code is elsewhere, in a kpack archive".into()
        }
        None => "no AMD code objects found; --deep also searches data sections".into(),
    };
    images.retain(|image| is_amd(image) && image.kind() == CodeKind::Machine);
    Ok((images, absence))
}
