//! Puts untrusted input through everything that takes it. The mutation test and the fuzzers share this.

use archwise::amdgpu::CodeObject;
use archwise::offload::{self, CodeObjectUri};
use archwise::read::{self, Options};
use archwise::{ArchSpec, CodeKind, Device, InstructionEncoding};

fn spec(spec: &ArchSpec) {
    assert_eq!(spec.to_string().parse().as_ref(), Ok(spec));
    let _ = (spec.llvm_target(), spec.gdb_name(), spec.elf_subtype(), spec.trap(InstructionEncoding::Full));
    let _ = (target_lexicon::Triple::try_from(spec), spec.likely_misspelling());
}

/// Gives the number of images that could be listed.
pub fn bytes(bytes: &[u8]) -> usize {
    let options = Options::default().deep(true).max_decompressed_size(16 << 20);
    let images: Vec<_> = read::scan(bytes, &options).flatten().collect();
    for device in ["gfx90a", "gfx1102", "sm_103"] {
        let _ = offload::check(bytes, &images, &device.parse().unwrap());
    }
    for image in images.iter().take(16) {
        spec(image.spec());
        if let Ok(contents) = image.bytes(bytes) {
            assert_eq!(contents.len() as u64, image.size());
        }
        let _ = image.identify(bytes);
        let Ok(code) = CodeObject::read(bytes, image) else { continue };
        for kernel in code.kernels().iter().take(16) {
            let _ = (kernel.demangled_name(), kernel.first_instruction(), code.kernel_at(kernel.entry(), 0));
            kernel.initial_registers().iter().for_each(|register| assert!(!register.to_string().is_empty()));
        }
        code.globals().iter().take(16).for_each(|global| drop(code.initial_bytes(bytes, global)));
    }
    images.len()
}

/// `text` is one input, or two with a tab between them. Gives the number of specs that it could stand for.
pub fn text(text: &str) -> usize {
    let (left, right) = text.split_once('\t').unwrap_or((text, "amdgcn"));
    if left.len() < 512 {
        // A leading space sends the text past the parser's short cut.
        assert_eq!(left.parse::<ArchSpec>().ok(), format!(" {left}").parse().ok());
    }
    let readers = [
        str::parse,
        ArchSpec::from_gdb_name,
        ArchSpec::from_debian_name,
        ArchSpec::from_uname,
        ArchSpec::from_host_info,
        ArchSpec::from_process_info,
    ];
    let specs: Vec<_> = readers.iter().flat_map(|read| read(left)).inspect(spec).collect();
    for (left, right) in specs.iter().zip(right.parse::<ArchSpec>()) {
        assert_eq!(left.compare(&right).result(), right.compare(left).result());
        left.merge(&right).iter().for_each(spec);
    }
    for (code, device) in specs.iter().zip(right.parse::<Device>()) {
        spec(device.spec());
        let _ = [CodeKind::Machine, CodeKind::Ptx].map(|kind| code.runs_on(kind, &device));
    }
    if let Ok(uri) = left.parse::<CodeObjectUri>() {
        assert_eq!(uri.to_string().parse(), Ok(uri));
    }
    specs.len()
}
