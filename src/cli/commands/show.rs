//! `archwise show`.

use std::collections::HashMap;
use std::io;

use archwise::offload::CodeObjectUri;
use archwise::read::{Format, Header};
use archwise::{Abi, ArchSpec, CodeKind, GpuModel, Image};
use indicatif::DecimalBytes;
use serde::Serialize;
use serde_json::{Value, json};

use crate::args::{Reading, Show};
use crate::files::{self, Scanned};
use crate::json::{self, Text};
use crate::output::{Output, STRONG, escape};

/// Past this, aligning the triples would push them off the screen.
const MAX_ALIGNED_NAME: usize = 60;

pub fn run(args: &Show, reading: &Reading, out: &mut Output) -> io::Result<()> {
    let lengths = args.paths.iter().map(|path| path.to_string_lossy().chars().count());
    let width = lengths.filter(|length| *length <= MAX_ALIGNED_NAME).max().unwrap_or(0) + 1;
    files::for_each(&args.paths, &reading.options(), out, |file, out| {
        if out.is_json {
            file.images.iter().try_for_each(|image| print_json(&file, image, out))?;
        } else {
            summary(&file, width, out)?;
        }
        if file.images.is_empty() && file.errors.is_empty() && !file.is_from_walk {
            out.remark(format_args!("{}: holds no code", file.name))?;
        }
        file.report_errors(out)
    })
}

#[derive(Serialize)]
struct ImageKeys<'a> {
    path: &'a str,
    format: Text<Format>,
    kind: Text<CodeKind>,
    abi: Option<Value>,
    header: Option<Value>,
    llvm: Option<json::Llvm<'a>>,
    uri: Option<Text<CodeObjectUri>>,
    offset: Option<u64>,
    size: u64,
    bundle_offset: Option<u64>,
    member: Option<&'a str>,
    external_gpu_code: Option<&'a [String]>,
}

fn print_json(file: &Scanned, image: &Image, out: &mut Output) -> io::Result<()> {
    let abi = image.abi().map(|abi| {
        json!({
            "name": abi.name(),
            "float_abi": abi.float_abi().map(Text),
            "extensions": abi.extensions(),
            "code_byte_order": abi.code_byte_order().to_string(),
            "code_object_version": abi.code_object_version(),
            "generic_version": abi.generic_version(),
        })
    });
    let header = image.header().map(|header| match header {
        Header::Elf { osabi, abi_version, machine, flags, .. } => {
            json!({"machine": machine, "osabi": osabi, "abi_version": abi_version, "flags": flags})
        }
        Header::MachO { cpu_type, cpu_subtype, .. } => json!({"cpu_type": cpu_type, "cpu_subtype": cpu_subtype}),
        Header::Coff { machine, .. } => json!({"machine": machine}),
        Header::Xcoff { magic, .. } => json!({"magic": magic}),
        Header::Wasm { version, .. } => json!({"version": version}),
        _ => json!({}),
    });
    let llvm = image.llvm_target();
    let keys = ImageKeys {
        path: &file.name,
        format: Text(image.format()),
        kind: Text(image.kind()),
        abi,
        header,
        llvm: llvm.as_ref().map(json::llvm),
        uri: file.uri.of_image(image).map(Text),
        offset: image.offset(),
        size: image.size(),
        bundle_offset: image.bundle_offset(),
        member: image.member(),
        external_gpu_code: image.external_gpu_code(),
    };
    out.json(&json::spec(image.spec(), keys))
}

/// Images of one spec and kind: the first, their count and their size.
fn by_target<'a>(images: impl Iterator<Item = &'a Image>) -> Vec<(&'a Image, usize, u64)> {
    let (mut groups, mut positions) = (Vec::new(), HashMap::new());
    for image in images {
        let position = *positions.entry((image.spec(), image.kind())).or_insert(groups.len());
        if position == groups.len() {
            groups.push((image, 0, 0u64));
        }
        let (_, count, size) = &mut groups[position];
        (*count, *size) = (*count + 1, size.saturating_add(image.size()));
    }
    groups
}

fn summary(file: &Scanned, width: usize, out: &mut Output) -> io::Result<()> {
    let label = format!("{}:", escape(&file.name));
    let own = by_target(file.images.iter().filter(|image| image.bundle_offset().is_none()));
    match own[..] {
        [] => {
            file.images.first().map_or(Ok(()), |first| out.line(format_args!("{label:width$} {}", first.format())))?
        }
        [(image, count, _)] => {
            let members = if image.member().is_some() { format!("; archive of {count}") } else { String::new() };
            out.line(format_args!("{label:width$} {} ({}{members})", out.paint(STRONG, image.spec()), facts(image)))?;
            let extensions = image.abi().map(Abi::extensions).filter(|names| !names.is_empty());
            extensions.map_or(Ok(()), |names| out.line(format_args!("  extensions: {}", names.join(" "))))?;
        }
        _ => {
            out.line(label)?;
            let row = |(image, count, size): &(&Image, usize, u64)| {
                [image.spec().to_string(), count.to_string(), DecimalBytes(*size).to_string(), facts(image)]
            };
            out.table("  ", None, &own.iter().map(row).collect::<Vec<_>>())?;
        }
    }
    if let Some(paths) = file.images.iter().find_map(Image::external_gpu_code) {
        let places = if paths.is_empty() { String::new() } else { format!(": {}", paths.join(", ")) };
        out.line(format_args!("  GPU code is elsewhere, in a kpack archive{}", escape(&places)))?;
    }
    let mut bundled = by_target(file.images.iter().filter(|image| image.bundle_offset().is_some()));
    bundled.sort_by_cached_key(|(image, ..)| {
        (generation_order(image.spec()), image.spec().to_string(), image.kind().to_string())
    });
    let row = |(image, count, size): &(&Image, usize, u64)| {
        let gpu = image.spec().gpu();
        let about = super::model(image.spec()).map(super::family_and_products).unwrap_or_default();
        let target = gpu.map_or_else(|| image.spec().to_string(), ToString::to_string);
        [target, image.kind().to_string(), count.to_string(), DecimalBytes(*size).to_string(), about]
    };
    out.table("  ", None, &bundled.iter().map(row).collect::<Vec<_>>())
}

/// By name, gfx1030 would come before gfx803.
fn generation_order(spec: &ArchSpec) -> (Option<u16>, Option<[u8; 3]>) {
    match super::model(spec) {
        Some(GpuModel::Amd(gpu)) => (None, gpu.isa_version()),
        Some(GpuModel::Nvidia(sm)) => (Some(sm.number()), None),
        _ => (Some(u16::MAX), None),
    }
}

fn facts(image: &Image) -> String {
    let spec = image.spec();
    let mut facts = vec![
        image.format().to_string(),
        format!("{}-bit", 8 * spec.address_size()),
        format!("{}-endian", spec.byte_order()),
    ];
    if let Some(abi) = image.abi() {
        facts.extend(
            (abi.code_byte_order() != spec.byte_order()).then(|| format!("{}-endian code", abi.code_byte_order())),
        );
        facts.extend(abi.name().map(|name| format!("{name} ABI")));
        facts.extend(abi.float_abi().map(|float_abi| format!("{float_abi}-float")));
        facts.extend(abi.code_object_version().map(|version| format!("code object v{version}")));
        facts.extend(abi.generic_version().map(|version| format!("generic version {version}")));
    }
    if let (archwise::Machine::Unknown, Some(Header::MachO { cpu_type, cpu_subtype, .. })) =
        (spec.machine(), image.header())
    {
        facts.push(format!("CPU type {cpu_type:#x}, subtype {cpu_subtype:#x}"));
    }
    facts.extend(super::model(spec).and_then(GpuModel::family).map(String::from));
    facts.join(", ")
}
