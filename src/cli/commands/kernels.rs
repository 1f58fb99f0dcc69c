//! `archwise kernels`.

use std::io;

use archwise::amdgpu::{CodeObject, Kernel};
use archwise::{CodeKind, Device, Image, Machine, Os, offload};

use super::check::devices;
use super::kernel_details::{kernel_json, print_kernel};
use crate::args::{Kernels, Reading};
use crate::files::{self, Scanned};
use crate::output::{Output, Status, Subject, escape};

const HEADING: [&str; 9] = ["GPU", "WAVE", "VGPRS", "SGPRS", "LDS", "SCRATCH", "KERNARG", "ENTRY", "NAME"];

/// A kernel, and where it was found.
#[derive(Clone)]
pub struct Found {
    pub path: String,
    pub uri: Option<String>,
    pub gpu: Option<String>,
    pub kernel: Kernel,
}

/// Prints JSON as it comes. For people it keeps rows, to align them, and the first kernel in case it is the only one.
#[derive(Default)]
struct Listing {
    count: usize,
    first: Option<Found>,
    tables: Vec<(String, Vec<[String; 9]>)>,
}

impl Listing {
    fn add(&mut self, found: Found, out: &mut Output) -> io::Result<()> {
        self.count += 1;
        if out.is_json {
            return out.json(&kernel_json(&found));
        }
        let kernel = &found.kernel;
        let count = |count: Option<u32>| count.map(|count| count.to_string()).unwrap_or_default();
        let row = [
            found.gpu.clone().unwrap_or("unknown".into()),
            kernel.wavefront_size().to_string(),
            count(kernel.vgpr_count()),
            count(kernel.sgpr_count()),
            kernel.group_segment_size().to_string(),
            kernel.private_segment_size().to_string(),
            kernel.kernarg_size().to_string(),
            format!("{:#x}", kernel.entry()),
            kernel.demangled_name().into(),
        ];
        match self.tables.last_mut() {
            Some((path, rows)) if *path == found.path => rows.push(row),
            _ => self.tables.push((found.path.clone(), vec![row])),
        }
        self.first.get_or_insert(found);
        Ok(())
    }

    fn finish(self, out: &mut Output) -> io::Result<()> {
        if let (1, Some(only)) = (self.count, &self.first) {
            return print_kernel(only, out);
        }
        for (path, rows) in &self.tables {
            if self.tables.len() > 1 {
                out.line(format_args!("{}:", escape(path)))?;
            }
            out.table("", Some(HEADING), rows)?;
        }
        Ok(())
    }
}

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
            let (uri, gpu) =
                (file.uri.of_image(&image).map(|uri| uri.to_string()), image.spec().gpu().map(ToString::to_string));
            for kernel in code.kernels() {
                let found =
                    || Found { path: file.name.clone(), uri: uri.clone(), gpu: gpu.clone(), kernel: kernel.clone() };
                match wanted.map(|wanted| fit(kernel, wanted)) {
                    None | Some(Fit::Exact) => listing.add(found(), out)?,
                    Some(Fit::Part) if listing.count == 0 => near_matches.push(found()),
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
    if listing.count == 0 {
        near_matches.into_iter().try_for_each(|found| listing.add(found, out))?;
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

fn fit(kernel: &Kernel, wanted: &str) -> Fit {
    let demangled = kernel.demangled_name();
    let without_parameters =
        demangled.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('('));
    let contains = |name: &str| name.to_lowercase().contains(&wanted.to_lowercase());
    match () {
        _ if kernel.name() == wanted || without_parameters => Fit::Exact,
        _ if contains(kernel.name()) || contains(&demangled) => Fit::Part,
        _ => Fit::None,
    }
}

/// Takes the file's AMD machine code, with what to say if no kernels come of it.
fn code_objects(file: &mut Scanned, device: Option<&Device>, out: &mut Output) -> io::Result<(Vec<Image>, String)> {
    let mut images = std::mem::take(&mut file.images);
    match device.map(|device| offload::check(&file.source, &images, device)).transpose() {
        Ok(Some(Some(answer))) if answer.selected().is_empty() => return Ok((Vec::new(), answer.to_string())),
        Ok(Some(Some(answer))) => images = answer.selected().iter().copied().cloned().collect(),
        Ok(_) => {}
        Err(error) => return out.fail(Subject::Path(&file.name), error).map(|()| Default::default()),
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
