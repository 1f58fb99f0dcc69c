//! GPU code inside other files: finding it, and reading no more than is asked for.

use std::{cell::Cell, collections::BTreeMap, io};

use archwise::read::{self, ErrorKind, Options, Source};
use archwise::{CodeKind, Image};
use pretty_assertions::assert_eq;

use crate::support::build::{Elf, SHT_PROGBITS, Writer, bundle, compressed, hip_bundle, hip_library, patched};
use crate::support::{fixture, fixture_names, number, scan_to_text, table, tally};

fn gpu_images(bytes: &[u8]) -> Vec<Image> {
    read::images(bytes).unwrap().into_iter().filter(|image| image.spec().gpu().is_some()).collect()
}

fn with_gpu_code() -> impl Iterator<Item = String> {
    fixture_names().into_iter().filter(|name| name.starts_with("nvidia") || name.starts_with("offload"))
}

#[test]
fn every_image_of_the_fixtures_is_found() {
    let rows = table("tests/fixtures/offload.tsv").into_iter();
    let expected: BTreeMap<_, _> = rows.map(|[file, gpu, kind, count]| ([file, gpu, kind], number(&count))).collect();
    let mut found = Vec::new();
    for name in with_gpu_code() {
        let row = |image: &Image| [name.clone(), image.spec().gpu().unwrap().to_string(), image.kind().to_string()];
        found.extend(gpu_images(&fixture(&name)).iter().map(row));
    }
    assert_eq!(tally(found), expected);
}

#[test]
fn the_bytes_of_each_image_are_what_its_label_says() {
    for name in with_gpu_code() {
        let file = fixture(&name);
        for image in gpu_images(&file) {
            let (bytes, label) = (image.bytes(&file).unwrap(), image.spec().gpu().unwrap().to_string());
            assert_eq!(bytes.len() as u64, image.size());
            match image.kind() {
                CodeKind::Ptx => {
                    assert!(String::from_utf8_lossy(&bytes).contains(&format!(".target {label}\n")), "{name}")
                }
                CodeKind::Bitcode => assert!(bytes.starts_with(b"BC\xc0\xde"), "{name}"),
                // No field of a cubin records the `f`.
                _ => assert_eq!(
                    image.identify(&file).unwrap().spec().gpu().unwrap().to_string(),
                    label.trim_end_matches('f')
                ),
            }
        }
    }
}

#[test]
fn labels_of_every_producer() {
    let file = bundle(&[
        ("host-x86_64-unknown-linux--", b""),
        ("hip-amdgcn-amd-amdhsa-gfx900", b"a"),
        ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", b"b"),
        ("hip-amdgcn-amd-amdhsa--gfx10-3-generic", b"c"),
        ("hip-spirv64-amd-amdhsa--amdgcnspirv", b"d"),
    ]);
    let found = scan_to_text(&file, &Options::default());
    let amd = ["gfx900", "gfx90a:xnack-", "gfx10-3-generic"].map(|target| format!("amdgcn-amd-amdhsa--{target}"));
    assert_eq!((&found[..3], &found[3..]), (&amd[..], &["spirv64-amd-amdhsa--amdgcnspirv".to_owned()][..]));
    assert_eq!(read::images(&file).unwrap()[3].kind(), CodeKind::Spirv);
}

#[test]
fn containers_of_any_kind_follow_each_other() {
    // The payload looks like the start of a compressed bundle, and must not be taken for one.
    let plain = hip_bundle(&["gfx900"], b"CCOB\x03\0\x01\0");
    let parts =
        [&fixture("offload/ccob1_zlib.hipfb"), &plain, &fixture("offload/ccob1_zstd.hipfb"), &compressed(&plain)];
    for gap in [&[][..], &[0], &[0; 5000]] {
        let images = gpu_images(&hip_library(parts.map(|part| [part, gap].concat()).concat()));
        let counts = tally(images.iter().map(Image::bundle_offset));
        assert_eq!(counts.into_values().collect::<Vec<_>>(), [4, 1, 1, 1]);
    }
}

#[test]
fn a_damaged_container_is_reported_with_its_offset_and_hides_no_other() {
    let [first, second, third] = ["gfx900", "gfx906", "gfx908"].map(|target| hip_bundle(&[target], b"code"));
    let damaged =
        [patched(&second, 24, &[0xff; 8]), patched(&second, 0, b"junk"), patched(&compressed(&second), 32, b"junk")];
    for damaged in damaged {
        let file = hip_library([&first[..], &damaged, &third].concat());
        let results: Vec<_> = read::scan(&file, &Options::default()).collect();
        let [Ok(_), Ok(before), Err(error), Ok(after)] = &results[..] else { panic!("{results:?}") };
        assert_eq!([before, after].map(|image| image.spec().clang_cpu().unwrap()), ["gfx900", "gfx908"]);
        assert_eq!(error.offset(), Some(64 + first.len() as u64));
        assert!(read::images(&file).is_err());
    }
}

#[test]
fn damage_deep_in_a_stream_shows_when_the_bytes_are_asked_for() {
    let plain = hip_bundle(&["gfx900"], b"code");
    let file = patched(&compressed(&plain), 16, &(plain.len() as u64 + 1).to_le_bytes());
    assert_eq!(gpu_images(&file)[0].bytes(&file).unwrap_err().kind(), ErrorKind::Malformed);
}

#[test]
fn only_the_deep_search_looks_in_data() {
    let (object, fatbin) = (fixture("amdgpu/hsa_v6.co"), fixture("nvidia/ident.fatbin"));
    let data = [b"CCOB\0\0 and __CLANG_OFFLOAD_BUNDLE__ as text", &object[..], &[7; 300_001], &fatbin].concat();
    let file = Elf::x86_64().section(".data", SHT_PROGBITS, data).build();
    assert_eq!(read::images(&file).unwrap().len(), 1);
    let images: Vec<_> = read::scan(&file, &Options::default().deep(true)).map(Result::unwrap).skip(1).collect();
    let targets: Vec<_> = images.iter().map(|image| image.spec().clang_cpu().unwrap()).collect();
    assert_eq!(targets, ["gfx942", "sm_89", "sm_90"]);
    assert_eq!(images[0].bytes(&file).unwrap(), object);
}

#[test]
fn code_in_a_kpack_archive_is_reported_as_elsewhere() {
    let reference = b"\x82\xabkernel_name\xa1k\xb2kpack_search_paths\x91\xaf@GFXARCH@.kpack";
    let file = Elf::x86_64()
        .section(".hip_fatbin", SHT_PROGBITS, [0; 64])
        .section(".rocm_kpack_ref", SHT_PROGBITS, reference)
        .build();
    let images = read::images(&file).unwrap();
    assert_eq!(images[0].external_gpu_code(), Some(&["@GFXARCH@.kpack".to_owned()][..]));
    let answer = archwise::offload::check(&file, &images, &"gfx942".parse().unwrap()).unwrap().unwrap();
    assert!(answer.to_string().contains("elsewhere"), "{answer}");
}

#[test]
fn a_version_2_offload_binary_holds_several_images() {
    let strings = b"triple\0nvptx64-nvidia-cuda\0arch\0sm_89\0sm_90\0";
    let (entries, pairs, text) = (32, 32 + 2 * 40, 32 + 2 * 40 + 4 * 24);
    let payload = text + strings.len() as u64;
    let mut file = Writer::little(b"\x10\xff\x10\xad").put(4, &[2]).put(8, &[payload + 4, entries, 2]);
    for index in 0..2 {
        file = file.put(2, &[1, 1, 0, 0]).put(8, &[pairs + 48 * index, 2, payload, 4]);
    }
    for index in 0..2 {
        file = file.put(8, &[text, text + 7, 19, text + 27, text + 32 + 6 * index, 5]);
    }
    let found = scan_to_text(&file.bytes(strings).bytes(b"code").0, &Options::default());
    assert_eq!(found, ["nvptx64-nvidia-cuda--sm_89", "nvptx64-nvidia-cuda--sm_90"]);
}

struct Counting(Vec<u8>, Cell<usize>);

impl Source for Counting {
    fn byte_len(&self) -> io::Result<u64> {
        self.0.byte_len()
    }

    fn read_into(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.1.set(self.1.get() + buffer.len());
        self.0.read_into(offset, buffer)
    }
}

#[test]
fn a_listing_reads_only_headers_and_a_bundle_is_decompressed_once() {
    let mut noise = vec![0; 4 << 20];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let plain = hip_bundle(&["gfx900", "gfx906"], &noise);
    // A zstd block, of up to 128 KiB, can only be decoded whole.
    for (section, most) in [(plain.clone(), 32 << 10), (compressed(&plain), 160 << 10)] {
        let source = Counting(hip_library(section), Cell::new(0));
        let images = read::images(&source).unwrap();
        assert!(source.1.get() < most, "the listing read {} bytes", source.1.get());
        assert!(images[1].bytes(&source).unwrap() == noise);
        source.1.set(0);
        assert!(images[2].bytes(&source).unwrap() == noise);
        assert_eq!(source.1.get(), images[2].offset().map_or(0, |_| noise.len()));
    }
}
