//! `archwise kernels`.

use std::io;

use archwise::{Device, Image, kernels, offload};

use super::devices::{devices, no_gpu_code, remark_on_choice};
use super::kernel_listing::Listing;
use super::kernel_search::{Finding, Search};
use crate::args::{Kernels, Reading};
use crate::files::{self, Input};
use crate::output::{Output, Status};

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
    let (mut total, mut is_explained) = (0, false);
    files::for_each(&args.paths, reading, out, |input, file, out| {
        input.report(&file.errors, out)?;
        let mut has_failed = !file.errors.is_empty();
        let (images, mut absence) = code_objects(input, file.images, device.as_ref(), out)?;
        let total_before = total;
        Search { input, wanted, is_json: out.is_json }.run(images, &mut |finding| {
            match finding {
                Finding::Image { kernels, absence: reason } => {
                    total += kernels;
                    reason.into_iter().for_each(|reason| absence = reason);
                }
                Finding::Failure(error) => {
                    has_failed = true;
                    out.fail_to_read(&input.name, &error)?;
                }
                Finding::Json(lines) => listing.add_json(lines, out)?,
                Finding::Match(entry) => listing.add(*entry, out)?,
                Finding::NearMatch(entry) if listing.count == 0 => near_matches.push(*entry),
                Finding::NearMatch(_) => {}
            }
            Ok(())
        })?;
        if total == total_before && !input.is_from_walk && !has_failed {
            is_explained = true;
            out.remark(format_args!("{}: {absence}", input.name))?;
        }
        Ok(())
    })?;
    if listing.count == 0 {
        near_matches.into_iter().try_for_each(|entry| listing.add(entry, out))?;
    }
    if listing.count == 0 && out.status() == Status::Yes {
        out.worsen(Status::No);
        match wanted {
            Some(wanted) if total > 0 => {
                out.remark(format_args!("none of the {total} kernels has {wanted:?} in its name"))?
            }
            _ if !is_explained => out.remark("no kernels found")?,
            _ => {}
        }
    }
    listing.finish(out)
}

/// Takes the file's GPU machine code, with what to say if no kernels come of it.
fn code_objects(
    input: &Input,
    mut images: Vec<Image>,
    device: Option<&Device>,
    out: &mut Output,
) -> io::Result<(Vec<Image>, String)> {
    if let Some(device) = device {
        match offload::check(&input.file, &images, device) {
            Ok(Some(answer)) if answer.selected().is_empty() => return Ok((Vec::new(), answer.to_string())),
            Ok(Some(answer)) => {
                remark_on_choice(&input.name, device, &answer, out)?;
                images = answer.selected().iter().copied().cloned().collect();
            }
            Ok(None) => {}
            Err(error) => return out.fail_to_read(&input.name, &error).map(|()| Default::default()),
        }
    }
    let is_for_gpu = |image: &&Image| image.spec().machine().is_gpu();
    let absence = match images.iter().find(is_for_gpu) {
        _ if images.iter().any(kernels::can_read) => "its GPU code has no kernels".into(),
        Some(image) => format!(
            "its GPU code ({} for {}) is not AMD or NVIDIA machine code, so it has no kernels to list",
            image.kind(),
            image.spec()
        ),
        None => images.iter().find_map(super::elsewhere).unwrap_or_else(no_gpu_code),
    };
    images.retain(kernels::can_read);
    Ok((images, absence))
}
