//! One kernel in full, for people and as JSON.

use std::io;

use archwise::amdgpu::{Argument, ArgumentKind, InitialRegister, Kernel, RegisterFile, WaveInput};
use serde::Serialize;

use crate::json::{Object, Text};
use crate::output::{Output, STRONG, escape};

/// The code object in which a kernel was found.
#[derive(Serialize)]
pub struct Origin {
    pub path: String,
    pub uri: Option<String>,
    pub gpu: Option<String>,
}

impl Origin {
    pub fn gpu_cell(&self) -> String {
        self.gpu.as_deref().unwrap_or("unknown").into()
    }
}

#[derive(Serialize)]
struct ArgumentKeys<'a> {
    name: Option<&'a str>,
    type_name: Option<&'a str>,
    offset: u32,
    size: u32,
    value_kind: &'a str,
    address_space: Option<&'a str>,
    hidden: bool,
}

#[derive(Serialize)]
struct KernelKeys<'a> {
    name: &'a str,
    #[serde(flatten)]
    origin: &'a Origin,
    entry: u64,
    code_size: u64,
    descriptor_address: u64,
    wavefront_size: u32,
    vgpr_count: Option<u32>,
    sgpr_count: Option<u32>,
    agpr_count: Option<u32>,
    kernarg_size: u64,
    group_segment_size: u64,
    private_segment_size: u64,
    args: Vec<ArgumentKeys<'a>>,
    initial_sgprs: Object<Text<WaveInput>, Vec<u32>>,
    initial_registers: Object<Text<WaveInput>, Text<&'a InitialRegister>>,
}

fn argument_keys(argument: &Argument) -> ArgumentKeys<'_> {
    ArgumentKeys {
        name: argument.name(),
        type_name: argument.type_name(),
        offset: argument.offset(),
        size: argument.size(),
        value_kind: argument.value_kind(),
        address_space: argument.address_space(),
        hidden: argument.kind() == ArgumentKind::Hidden,
    }
}

pub fn print_json(origin: &Origin, kernel: &Kernel, out: &mut Output) -> io::Result<()> {
    let registers = kernel.initial_registers();
    let sgprs = registers.iter().filter(|register| register.file() == RegisterFile::Sgpr);
    out.json(&KernelKeys {
        name: kernel.name(),
        origin,
        entry: kernel.entry(),
        code_size: kernel.code_size(),
        descriptor_address: kernel.descriptor_address(),
        wavefront_size: kernel.wavefront_size(),
        vgpr_count: kernel.vgpr_count(),
        sgpr_count: kernel.sgpr_count(),
        agpr_count: kernel.agpr_count(),
        kernarg_size: kernel.kernarg_size(),
        group_segment_size: kernel.group_segment_size(),
        private_segment_size: kernel.private_segment_size(),
        args: kernel.arguments().iter().map(argument_keys).collect(),
        initial_sgprs: Object(sgprs.map(|it| (Text(it.input()), it.numbers().collect())).collect()),
        initial_registers: Object(registers.iter().map(|it| (Text(it.input()), Text(it))).collect()),
    })
}

pub fn print_in_full(origin: &Origin, kernel: &Kernel, demangled: &str, out: &mut Output) -> io::Result<()> {
    let counts = [
        ("VGPRs", kernel.vgpr_count()),
        ("AGPRs", kernel.agpr_count().filter(|count| *count != 0)),
        ("SGPRs", kernel.sgpr_count()),
    ];
    let counts: Vec<_> = counts.iter().filter_map(|(name, count)| Some(format!("{} {name}", (*count)?))).collect();
    let facts = [
        ("name", kernel.name().to_owned()),
        ("GPU", origin.gpu_cell()),
        ("entry", format!("{:#x}, {} bytes of code", kernel.entry(), kernel.code_size())),
        ("wave", format!("{} lanes, {}", kernel.wavefront_size(), counts.join(", "))),
        (
            "memory",
            format!("{} bytes of LDS, {} bytes of scratch", kernel.group_segment_size(), kernel.private_segment_size()),
        ),
    ];
    out.line(out.paint(STRONG, escape(demangled)))?;
    out.table("  ", None, &facts.map(|(name, value)| [name.into(), value]))?;

    out.line(out.paint(STRONG, format_args!("arguments: {} bytes", kernel.kernarg_size())))?;
    let argument = |argument: &Argument| {
        let declaration = [argument.address_space(), argument.type_name(), argument.name()].into_iter().flatten();
        [
            argument.offset().to_string(),
            argument.size().to_string(),
            argument.value_kind().into(),
            declaration.collect::<Vec<_>>().join(" "),
        ]
    };
    let arguments: Vec<_> = kernel.arguments().iter().map(argument).collect();
    out.table("  ", Some(["OFFSET", "SIZE", "KIND", "DECLARED"]).filter(|_| !arguments.is_empty()), &arguments)?;

    out.line(out.paint(STRONG, "initial registers"))?;
    let registers: Vec<_> =
        kernel.initial_registers().iter().map(|it| [it.to_string(), it.input().to_string()]).collect();
    out.table("  ", None, &registers)?;

    let descriptor = kernel.descriptor();
    out.line(out.paint(
        STRONG,
        format_args!("descriptor at {:#x}, without the bit fields that are 0", kernel.descriptor_address()),
    ))?;
    let sizes = [
        ("group_segment_fixed_size", descriptor.group_segment_size().into()),
        ("private_segment_fixed_size", descriptor.private_segment_size().into()),
        ("kernarg_size", descriptor.kernarg_size().into()),
        ("kernel_code_entry_byte_offset", descriptor.entry_offset()),
    ];
    let fields =
        descriptor.fields().filter(|(_, value)| *value != 0).map(|(field, value)| (field.name(), i64::from(value)));
    let rows: Vec<_> = sizes.into_iter().chain(fields).map(|(name, value)| [name.into(), value.to_string()]).collect();
    out.table("  ", None, &rows)
}
