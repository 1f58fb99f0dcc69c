//! Whether a whole file has code for a device, and which images that device would load.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, format, string::String, string::ToString, vec::Vec};

use crate::read::error::Result;
use crate::read::{self, Options, Source};
use crate::spec::gpu::runs_on::Obstacle;
use crate::{Abi, ArchSpec, CodeKind, Device, GpuTarget, Image, RunsOn};

/// The most targets that a reason lists.
const LISTED_TARGETS: usize = 12;
const ELF_HEADER: u64 = 64;

/// How many of a file's bundles have code for a device. The better is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Coverage {
    /// None of them.
    No,
    /// Some of them, so some kernels will fail to launch.
    Partial,
    /// Every bundle or fatbin of the device's vendor.
    Yes,
}

/// The result of [`check`]. It prints as the reason.
#[derive(Clone, Debug)]
pub struct Check<'a> {
    selected: Vec<&'a Image>,
    bundle_count: usize,
    reason: String,
}

impl<'a> Check<'a> {
    /// The answer.
    pub fn coverage(&self) -> Coverage {
        match self.selected.len() {
            0 => Coverage::No,
            count if count < self.bundle_count => Coverage::Partial,
            _ => Coverage::Yes,
        }
    }

    /// What the device would load from each bundle that has code for it, in file order: the exact
    /// processor before a generic, and machine code before PTX.
    pub fn selected(&self) -> &[&'a Image] {
        &self.selected
    }

    /// How many bundles, fatbins and lone code objects the file has for the device's vendor.
    pub fn bundle_count(&self) -> usize {
        self.bundle_count
    }
}

impl fmt::Display for Check<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.reason)
    }
}

struct Candidate<'a> {
    image: &'a Image,
    answer: RunsOn,
}

/// Whether the GPU code among `images`, all found in `source`, runs on `device`; `None` if there is none.
/// It reads only the headers of generic code objects, for their version. See the [module](super) for an example.
pub fn check<'a, S: Source + ?Sized>(source: &S, images: &'a [Image], device: &Device) -> Result<Option<Check<'a>>> {
    let gpu_images = || images.iter().filter(|image| image.spec.machine().is_gpu());
    let vendor = device.spec().gpu_vendor();
    let mut bundles: BTreeMap<u64, Vec<Candidate<'a>>> = BTreeMap::new();
    for image in gpu_images().filter(|image| image.spec.gpu_vendor() == vendor) {
        bundles
            .entry(image.bundle_offset.unwrap_or(image.offset))
            .or_default()
            .push(Candidate { image, answer: image.runs_on(device) });
    }
    if bundles.is_empty() {
        let reason = match images.iter().find_map(Image::external_gpu_code) {
            Some([]) => "its GPU code is elsewhere, in a kpack archive".into(),
            Some(paths) => format!("its GPU code is elsewhere, in a kpack archive at {paths:?}"),
            None if gpu_images().next().is_none() => return Ok(None),
            None => format!("no code for {device}; the file has {}", targets(gpu_images())),
        };
        return Ok(Some(Check { selected: Vec::new(), bundle_count: 0, reason }));
    }

    let (mut selected, mut reasons, mut unserved) = (Vec::new(), BTreeSet::new(), Vec::new());
    for bundle in bundles.values_mut() {
        match choose(&source, bundle, device)? {
            Some(index) => {
                selected.push(bundle[index].image);
                reasons.insert(reason_for_yes(bundle, index, device));
            }
            None => unserved.extend(&*bundle),
        }
    }
    let reasons = reasons.into_iter().collect::<Vec<_>>().join(", or ");
    let reason = match (selected.len(), bundles_word(device)) {
        (0, _) => reason_for_no(&unserved, device, "the file has"),
        (1, _) if unserved.is_empty() => reasons,
        (count, word) if unserved.is_empty() => format!("each of {count} {word} {reasons}"),
        (count, word) => {
            let rest = reason_for_no(&unserved, device, "they have");
            format!("{count} of {} {word} can run; in the rest: {rest}", bundles.len())
        }
    };
    Ok(Some(Check { selected, bundle_count: bundles.len(), reason }))
}

fn bundles_word(device: &Device) -> &'static str {
    if device.spec().machine() == crate::Machine::Nvptx { "fatbins" } else { "bundles" }
}

/// The first of the most preferred, as ROCm's code object manager takes it.
fn choose(source: &dyn Source, bundle: &mut [Candidate<'_>], device: &Device) -> Result<Option<usize>> {
    let fitting = |(index, candidate): (usize, &Candidate<'_>)| Some((candidate.answer.outcome.ok()?, index));
    let Some((_, best)) = bundle.iter().enumerate().filter_map(fitting).min() else { return Ok(None) };
    let Candidate { image, answer } = &mut bundle[best];
    // A label does not give a generic's version.
    if image.abi().is_none()
        && image.kind == CodeKind::Machine
        && image.spec.gpu.amd_gpu().is_some_and(|gpu| gpu.is_generic())
    {
        let own = read::scan(&image.first_bytes(source, ELF_HEADER)?, &Options::default()).flatten().next();
        *answer = image.spec.runs_on_with(
            image.kind,
            own.as_ref().and_then(Image::abi).and_then(Abi::generic_version),
            device,
        );
    }
    if answer.is_yes() {
        return Ok(Some(best));
    }
    let others = bundle
        .iter()
        .enumerate()
        .filter(|(_, other)| other.image.spec.gpu.model() != bundle[best].image.spec.gpu.model());
    Ok(others.filter_map(fitting).min().map(|(_, index)| index))
}

/// A bundle with code for either setting does not depend on the one that the device leaves unstated.
fn reason_for_yes(bundle: &[Candidate<'_>], chosen: usize, device: &Device) -> String {
    let Candidate { image, answer } = &bundle[chosen];
    let stated = &device.spec().gpu;
    let has_code_for = |(sramecc, xnack): (bool, bool)| {
        let gpu = GpuTarget {
            sramecc: stated.sramecc.or(Some(sramecc)),
            xnack: stated.xnack.or(Some(xnack)),
            ..stated.clone()
        };
        let device = Device::try_from(ArchSpec { gpu, ..device.spec().clone() });
        device.is_ok_and(|device| {
            bundle.iter().any(|other| other.answer.is_yes() && other.image.runs_on(&device).is_yes())
        })
    };
    match image.spec.gpu.model() {
        Some(model)
            if answer.is_conditional
                && [(false, false), (false, true), (true, false), (true, true)].into_iter().all(has_code_for) =>
        {
            format!("has code for {model}, whatever its xnack and sramecc settings")
        }
        _ => answer.to_string(),
    }
}

fn reason_for_no(unserved: &[&Candidate<'_>], device: &Device, holder: &str) -> String {
    let model = device.spec().gpu.model();
    let name = model.map(ToString::to_string).unwrap_or_default();
    let nearest = unserved.iter().rev().max_by_key(|candidate| candidate.answer.outcome.err());
    match nearest.map(|candidate| (candidate.answer.outcome, &candidate.answer)) {
        Some((Err(Obstacle::Setting), answer)) => return answer.to_string(),
        Some((Err(Obstacle::Restricted), answer)) => return format!("no code for {name}; {answer}"),
        _ => {}
    }
    let images = || unserved.iter().map(|candidate| candidate.image);
    let family = model.and_then(|model| model.family());
    let is_relative =
        |image: &&Image| family.is_some() && image.spec.gpu.model().and_then(|model| model.family()) == family;
    match images().any(|image| is_relative(&image)) {
        true => format!("no code for {name}; {holder} {}, of the same family", targets(images().filter(is_relative))),
        false => format!("no code for {name}; {holder} {}", targets(images())),
    }
}

fn targets<'a>(images: impl Iterator<Item = &'a Image>) -> String {
    let name = |image: &Image| match image.spec.gpu() {
        Some(gpu) if image.kind == CodeKind::Ptx => format!("{gpu} PTX"),
        Some(gpu) => gpu.to_string(),
        None => image.spec.to_string(),
    };
    let names: BTreeSet<_> = images.map(name).collect();
    let listed = names.iter().take(LISTED_TARGETS).map(String::as_str).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(LISTED_TARGETS) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
