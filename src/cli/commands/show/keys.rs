//! An image as a line of JSON.

use std::io;

use archwise::offload::CodeObjectUri;
use archwise::read::{Format, Header};
use archwise::{Abi, ByteOrder, CodeKind, FloatAbi, Image, Role};
use serde::Serialize;

use crate::json::{self, Object, Text};
use crate::output::{Output, to_json};

/// The file or module that images were found in.
pub struct Origin<'a> {
    pub path: &'a str,
    pub uri: &'a CodeObjectUri,
    pub module: Option<&'a archwise::process::Module>,
}

/// The keys that the members of an archive mostly share.
#[derive(Serialize)]
struct KindKeys<'a> {
    path: &'a str,
    format: Text<Format>,
    kind: Text<CodeKind>,
    role: Text<Role>,
    abi: Option<AbiKeys<'a>>,
    header: Option<Object<&'static str, u32>>,
    llvm: Option<json::Llvm<'a>>,
}

#[derive(Serialize)]
struct PlaceKeys<'a> {
    uri: Option<Text<CodeObjectUri>>,
    offset: Option<u64>,
    size: u64,
    bundle_offset: Option<u64>,
    member: Option<&'a str>,
    members: Vec<&'a str>,
    external_gpu_code: Option<&'a [String]>,
    address_bits: Option<u32>,
    load_address: Option<u64>,
    deleted: Option<bool>,
}

#[derive(Serialize)]
struct AbiKeys<'a> {
    name: Option<&'a str>,
    float_abi: Option<Text<FloatAbi>>,
    isa_level: Option<&'a str>,
    extensions: &'a [String],
    protections: &'a [&'static str],
    code_byte_order: Text<ByteOrder>,
    code_object_version: Option<u32>,
    generic_version: Option<u8>,
}

fn abi_keys(abi: &Abi) -> AbiKeys<'_> {
    AbiKeys {
        name: abi.name(),
        float_abi: abi.float_abi().map(Text),
        isa_level: abi.isa_level(),
        extensions: abi.extensions(),
        protections: abi.protections(),
        code_byte_order: Text(abi.code_byte_order()),
        code_object_version: abi.code_object_version(),
        generic_version: abi.generic_version(),
    }
}

fn header_keys(header: Header) -> Object<&'static str, u32> {
    Object(match header {
        Header::Elf { osabi, abi_version, machine, flags, .. } => {
            vec![
                ("machine", machine.into()),
                ("osabi", osabi.into()),
                ("abi_version", abi_version.into()),
                ("flags", flags),
            ]
        }
        Header::MachO { cpu_type, cpu_subtype, .. } => vec![("cpu_type", cpu_type), ("cpu_subtype", cpu_subtype)],
        Header::Coff { machine, .. } => vec![("machine", machine.into())],
        Header::Xcoff { magic, .. } => vec![("magic", magic.into())],
        Header::Wasm { version, .. } | Header::Kdump { version, .. } => vec![("version", version)],
        Header::Minidump { processor, platform, .. } => vec![("processor", processor.into()), ("platform", platform)],
        _ => Vec::new(),
    })
}

/// Prints the images of one origin.
pub struct Lines<'a> {
    origin: Origin<'a>,
    /// The last image, with the object of its [`KindKeys`].
    last: Option<(Image, String)>,
}

impl<'a> Lines<'a> {
    pub fn new(origin: Origin<'a>) -> Self {
        Self { origin, last: None }
    }

    pub fn print(&mut self, image: Image, out: &mut Output) -> io::Result<()> {
        let kind = match self.last.take() {
            Some((last, kind)) if are_alike(&last, &image) => kind,
            _ => self.kind_keys(&image)?,
        };
        let place = to_json(&self.place_keys(&image))?;
        // The two objects become one.
        out.line(format_args!("{},{}", &kind[..kind.len() - 1], &place[1..]))?;
        self.last = Some((image, kind));
        Ok(())
    }

    fn kind_keys(&self, image: &Image) -> io::Result<String> {
        let llvm = image.llvm_target();
        let keys = KindKeys {
            path: self.origin.path,
            format: Text(image.format()),
            kind: Text(image.kind()),
            role: Text(image.role()),
            abi: image.abi().map(abi_keys),
            header: image.header().map(header_keys),
            llvm: llvm.as_ref().map(json::llvm),
        };
        to_json(&json::spec(image.spec(), keys))
    }

    fn place_keys<'i>(&self, image: &'i Image) -> PlaceKeys<'i> {
        PlaceKeys {
            uri: self.origin.uri.of_image(image).map(Text),
            offset: image.offset(),
            size: image.size(),
            bundle_offset: image.bundle_offset(),
            member: image.member(),
            members: image.location().members(),
            external_gpu_code: image.external_gpu_code(),
            address_bits: image.address_bits(),
            load_address: self.origin.module.map(|module| module.load_address()),
            deleted: self.origin.module.map(|module| module.is_deleted()),
        }
    }
}

fn are_alike(left: &Image, right: &Image) -> bool {
    (left.format(), left.kind(), left.role()) == (right.format(), right.kind(), right.role())
        && (left.spec(), left.abi(), left.header()) == (right.spec(), right.abi(), right.header())
}
