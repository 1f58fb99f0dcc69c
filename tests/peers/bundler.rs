//! Extraction against `clang-offload-bundler --unbundle`.

use std::fs;

use crate::Work;
use crate::support::{Run, archwise, fixture};

#[test]
fn extracted_bytes_equal_the_bundlers() {
    let work = Work::new();
    let hip = "clang -x hip -nogpulib -nogpuinc -O2 --no-offload-new-driver --offload-device-only -c k.hip \
               --offload-arch=gfx90a:xnack+ --offload-arch=gfx90a:xnack- --offload-arch=gfx1030 --offload-arch=gfx11-generic";
    work.run(&format!("{hip} -o plain"));
    work.run(&format!("{hip} --offload-compress -o v3"));
    Run::of(work.command(&format!("{hip} --offload-compress -o v2")).env("COMPRESSED_BUNDLE_FORMAT_VERSION", "2"))
        .success();
    work.write("v1", fixture("offload/ccob1_zlib.hipfb"));

    for bundle in ["plain", "v1", "v2", "v3"] {
        for (device, target) in
            [("gfx90a:sramecc+:xnack-", "gfx90a:xnack-"), ("gfx1030", "gfx1030"), ("gfx1102", "gfx11-generic")]
        {
            let id = format!("hipv4-amdgcn-amd-amdhsa--{target}");
            work.run(&format!(
                "clang-offload-bundler --unbundle --type=o --targets={id} --input={bundle} --output=theirs"
            ));
            let path = Run::of(archwise(["extract", "-d", device, "-o"]).arg(work.path("out")).arg(work.path(bundle)))
                .success();
            assert!(fs::read(path.trim()).unwrap() == work.read("theirs"), "{bundle} on {device}");
        }
    }
}
