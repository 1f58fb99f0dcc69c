//! One piece of code found in a source.

use std::{fmt, format, string::String, sync::Arc, vec::Vec};

use super::error::{Result, fault};
use super::region::{Input, Region};
use super::{Options, Source, scanner};
use crate::{Abi, ArchSpec, ByteOrder, CodeKind, Device, ElfClass, LlvmTarget, RunsOn};

/// What told the reader of an image: its own header, or the container that labels it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// An ELF file.
    Elf,
    /// A Mach-O file, or a slice of a universal one.
    #[strum(to_string = "macho")]
    MachO,
    /// A PE executable or DLL.
    Pe,
    /// A COFF object, or a member of an import library.
    Coff,
    /// An XCOFF file.
    Xcoff,
    /// A WebAssembly module or component.
    Wasm,
    /// An entry of a clang offload bundle.
    Bundle,
    /// An entry of a compressed clang offload bundle.
    CompressedBundle,
    /// An LLVM offload binary.
    OffloadBinary,
    /// An entry of an NVIDIA fatbin.
    Fatbin,
}

/// The numbers in an image's own header, as they stand there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Header {
    /// ELF's.
    #[non_exhaustive]
    Elf {
        /// `EI_CLASS`.
        class: ElfClass,
        /// `EI_DATA`.
        byte_order: ByteOrder,
        /// `EI_OSABI`.
        osabi: u8,
        /// `EI_ABIVERSION`.
        abi_version: u8,
        /// `e_machine`.
        machine: u16,
        /// `e_flags`.
        flags: u32,
    },
    /// Mach-O's.
    #[non_exhaustive]
    MachO {
        /// `cputype`.
        cpu_type: u32,
        /// `cpusubtype`, with its capability bits.
        cpu_subtype: u32,
    },
    /// PE's or COFF's.
    #[non_exhaustive]
    Coff {
        /// `Machine`. An ARM64EC image has x86-64's.
        machine: u16,
    },
    /// XCOFF's.
    #[non_exhaustive]
    Xcoff {
        /// `f_magic`.
        magic: u16,
    },
    /// WebAssembly's.
    #[non_exhaustive]
    Wasm {
        /// The version word.
        version: u32,
    },
}

/// A compressed stream that holds images.
pub(crate) trait Compressed: fmt::Debug + Send + Sync {
    /// All of it, decompressed once and then kept.
    fn cached(&self, source: Region<'_>) -> Result<&[u8]>;

    /// At least its first `len` bytes, which are not kept.
    #[cfg(feature = "offload")]
    fn start(&self, source: Region<'_>, len: u64) -> Result<Vec<u8>>;
}

/// One piece of code in a source. It holds no bytes, so the methods that need them take the source again.
///
/// ```
/// let file = std::fs::File::open("tests/fixtures/cpu/universal.o")?;
/// let images = archwise::read::images(&file)?;
/// let cores: Vec<_> = images.iter().map(|image| image.spec().core().name()).collect();
/// assert_eq!(cores, ["x86_64", "x86_64h", "arm64", "arm64e"]);
/// assert!(images[2].bytes(&file)?.starts_with(b"\xcf\xfa\xed\xfe"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) spec: ArchSpec,
    pub(crate) format: Format,
    pub(crate) kind: CodeKind,
    pub(crate) own_header: Option<(Header, Abi)>,
    /// In the source, or in `compressed` once that is decompressed.
    pub(crate) offset: u64,
    pub(crate) size: u64,
    pub(crate) compressed: Option<Arc<dyn Compressed>>,
    pub(crate) bundle_offset: Option<u64>,
    pub(crate) member: Option<Arc<str>>,
    pub(crate) external_gpu_code: Option<Vec<String>>,
    pub(crate) options: Options,
}

impl Image {
    /// Machine code that fills `region`, with its header still unread.
    pub(crate) fn new(spec: ArchSpec, format: Format, region: Region<'_>) -> Self {
        Self {
            spec,
            format,
            kind: CodeKind::Machine,
            own_header: None,
            offset: region.start,
            size: region.len,
            compressed: None,
            bundle_offset: None,
            member: None,
            external_gpu_code: None,
            options: *region.options(),
        }
    }

    /// For a format whose header says nothing of the ABI.
    pub(crate) fn with_plain_header(self, header: Header) -> Self {
        Self { own_header: Some((header, Abi::new(self.spec.byte_order()))), ..self }
    }

    /// What it is for. For an entry of a container that is the label, by which runtimes choose.
    pub fn spec(&self) -> &ArchSpec {
        &self.spec
    }

    /// Its object format, or the container that labels it.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether it is machine code, or must be compiled first.
    pub fn kind(&self) -> CodeKind {
        self.kind
    }

    /// What its own header says beyond the triple. See [`Self::identify`] for an entry of a container.
    pub fn abi(&self) -> Option<&Abi> {
        self.own_header.as_ref().map(|(_, abi)| abi)
    }

    /// The raw numbers, if its own header was read.
    pub fn header(&self) -> Option<Header> {
        self.own_header.as_ref().map(|(header, _)| *header)
    }

    /// Where it starts in the source; `None` if it is compressed.
    pub fn offset(&self) -> Option<u64> {
        self.compressed.is_none().then_some(self.offset)
    }

    /// The length of [`Self::bytes`].
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Where its bundle or fatbin starts. Images that share this are alternatives, of which a device loads one.
    pub fn bundle_offset(&self) -> Option<u64> {
        self.bundle_offset
    }

    /// The name of the archive member that holds it. This is text from the file: escape it for a terminal.
    pub fn member(&self) -> Option<&str> {
        self.member.as_deref()
    }

    /// If this host file's GPU code was moved out to kpack archives, the paths at which it looks for them.
    pub fn external_gpu_code(&self) -> Option<&[String]> {
        self.external_gpu_code.as_deref()
    }

    /// Reads it from `source`, which must be the one that it was found in. A compressed container is
    /// decompressed once, and stays in memory until the last of its images is dropped.
    pub fn bytes<S: Source + ?Sized>(&self, source: &S) -> Result<Vec<u8>> {
        self.with_region(&source, |region| region.contents())
    }

    /// This image as its own header describes it, which gives an entry of a container its [`Abi`].
    /// The spec may then differ from the label. It fails for code that has no such header, such as PTX.
    pub fn identify<S: Source + ?Sized>(&self, source: &S) -> Result<Self> {
        if self.own_header.is_some() {
            return Ok(self.clone());
        }
        let first = self.with_region(&source, |region| scanner::scan_region(region).into_iter().next().transpose())?;
        let Self { spec, format, own_header, .. } =
            first.ok_or_else(|| fault!(UnknownFormat, "the image holds no code"))?;
        Ok(Self { spec, format, own_header, ..self.clone() })
    }

    /// [`ArchSpec::llvm_target`], with the extensions that the file states as features.
    pub fn llvm_target(&self) -> Option<LlvmTarget> {
        let mut target = self.spec.llvm_target()?;
        target.features.extend(self.abi().into_iter().flat_map(Abi::extensions).map(|name| format!("+{name}")));
        Some(target)
    }

    /// [`ArchSpec::runs_on`] for this image's kind, and for its generic version if its header was read.
    pub fn runs_on(&self, device: &Device) -> RunsOn {
        self.spec.runs_on_with(self.kind, self.abi().and_then(Abi::generic_version), device)
    }

    pub(crate) fn with_region<T>(&self, source: &dyn Source, read: impl FnOnce(Region<'_>) -> Result<T>) -> Result<T> {
        let input = Input::new(source, self.options)?;
        match &self.compressed {
            None => read(input.whole().part(self.offset, self.size, "the image")?),
            Some(compressed) => {
                let bytes = compressed.cached(input.whole())?;
                read(Input::new(&bytes, self.options)?.whole().part(self.offset, self.size, "the image")?)
            }
        }
    }

    /// Up to `len` of its first bytes, with nothing kept in memory afterwards. Asking for all of them
    /// decodes its whole container, so that damage anywhere in the stream is noticed.
    #[cfg(feature = "offload")]
    pub(crate) fn first_bytes(&self, source: &dyn Source, len: u64) -> Result<Vec<u8>> {
        let input = Input::new(source, self.options)?;
        let Some(compressed) = &self.compressed else {
            return input.whole().part(self.offset, self.size, "the image")?.first(len).contents();
        };
        let needed = if len < self.size { self.offset + len } else { u64::MAX };
        let bytes = compressed.start(input.whole(), needed)?;
        Input::new(&bytes, self.options)?.whole().part(self.offset, len.min(self.size), "the image")?.contents()
    }
}
