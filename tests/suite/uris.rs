//! Code object URIs, as AMDGPUUsage defines them.

use archwise::offload::CodeObjectUri;
use archwise::read::{self, Source};
use pretty_assertions::assert_eq;

use crate::support::{fixture, fixture_path};

#[test]
fn each_form_prints_as_the_runtime_writes_it() {
    for (text, printed) in [
        ("file:///a/b.so", "file:///a/b.so"),
        ("file:///a%20b+c%2f.so?offset=0X10&size=010", "file:///a%20b%2Bc/.so#offset=16&size=8"),
        ("FILE://h.o#size=4&colour=red&offset=8192\r\n", "file://h.o#offset=8192&size=4"),
        ("file:///100%.so", "file:///100%25.so"),
        ("memory://1234#offset=131072&size=0x10", "memory://1234#offset=0x20000&size=16"),
    ] {
        let uri: CodeObjectUri = text.parse().unwrap();
        assert_eq!(uri.to_string(), printed);
        assert_eq!(printed.parse(), Ok(uri));
    }
}

#[test]
fn a_bad_uri_says_why() {
    for (text, words) in [
        ("http://a/b", "neither file:// nor memory://"),
        ("file://", "no path"),
        ("file:///a#offset=09", "base 8"),
        ("file:///a#size=18446744073709551616", "not a 64-bit number"),
        ("memory://42#offset=1", "needs a process ID, an offset and a size"),
    ] {
        let error = text.parse::<CodeObjectUri>().unwrap_err().to_string();
        assert!(error.contains(words), "{text}: {error}");
    }
}

#[test]
fn an_images_uri_opens_that_image() {
    let whole = CodeObjectUri::file(fixture_path("offload/libmixed.so"));
    let images = read::images(&whole.open().unwrap()).unwrap();
    let uris: Vec<_> = images.iter().map(|image| whole.of_image(image)).collect();
    assert_eq!(uris[0].as_ref(), Some(&whole));
    assert_eq!(uris[1..5], [None, None, None, None], "the first bundle is compressed");
    for (image, uri) in images.iter().zip(uris).skip(5) {
        let reopened: CodeObjectUri = uri.unwrap().to_string().parse().unwrap();
        assert_eq!(read::images(&reopened.open().unwrap()).unwrap()[0].spec(), image.spec());
    }
}

/// An address space with one mapping, and no length.
struct Process(u64, Vec<u8>);

impl Source for Process {
    fn byte_len(&self) -> std::io::Result<u64> {
        Err(std::io::ErrorKind::Unsupported.into())
    }

    fn read_into(&self, address: u64, buffer: &mut [u8]) -> std::io::Result<()> {
        self.1.read_into(address.checked_sub(self.0).ok_or(std::io::ErrorKind::AddrNotAvailable)?, buffer)
    }
}

#[test]
fn a_memory_uri_is_read_through_the_callers_source() {
    let process = Process(0x7f00_0000_0000, fixture("amdgpu/hsa_v5.co"));
    let uri = CodeObjectUri::memory(42, process.0, process.1.len() as u64);
    assert_eq!(read::images(&uri.resolve(&process).unwrap()).unwrap()[0].spec().clang_cpu().unwrap(), "gfx908");
    assert!(uri.open().is_err());
}
