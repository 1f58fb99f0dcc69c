//! GDB's names, and the example profiler.

use std::collections::HashSet;

use archwise::{ArchSpec, Core};
use pretty_assertions::assert_eq;

use crate::support::{Run, spec};
use crate::{Work, example};

#[test]
fn gdb_accepts_each_name_for_a_target_that_it_supports() {
    let work = Work::new();
    work.write("list", "set max-completions unlimited\n");
    let listing =
        Run::of(work.command("gdb-multiarch -nx -batch -x list").args(["-ex", "complete set architecture "])).success();
    let theirs =
        listing.lines().filter_map(|line| line.strip_prefix("set architecture ")).filter(|name| *name != "auto");
    let (read, unread): (Vec<_>, Vec<_>) = theirs.partition(|name| ArchSpec::from_gdb_name(name).is_ok());
    assert_eq!(unread, ["ia64-elf32"], "no core has Itanium's 4-byte addresses");
    let target = |spec: &ArchSpec| (spec.machine(), spec.address_size());
    let supported: HashSet<_> = read.iter().map(|name| target(&ArchSpec::from_gdb_name(name).unwrap())).collect();

    let narrow = ["x86_64---x32", "aarch64---ilp32", "mips64---abin32"].map(spec);
    let specs = Core::all().map(ArchSpec::from).chain(narrow).filter(|it| supported.contains(&target(it)));
    for name in specs.map(|it| it.gdb_name().unwrap_or_else(|| panic!("{it} has no name"))).collect::<HashSet<_>>() {
        let run = Run::of(work.command("gdb-multiarch -nx -batch -ex").arg(format!("set architecture {name}")));
        assert!(run.stdout.contains(&format!("is set to \"{name}\"")), "{name}: {run:?}");
    }
}

#[test]
fn the_profiler_counts_samples_by_llvms_addresses() {
    let (work, base) = (Work::new(), 0x7f00_0000_0000);
    work.run("clang --target=amdgcn-amd-amdhsa -mcpu=gfx1100 -x cl -cl-std=CL2.0 -nogpulib -O2 k.cl -o k.co");
    work.write("padded", [&[0; 4096][..], &work.read("k.co")].concat());
    let address = |name| base + work.symbol("k.co", name)[0];
    let numbers = [base, address("bump"), address("saxpy") + 8, address("bump") + 4, 0].map(|it| format!("{it:#x}"));
    let uri = format!("file://{}#offset=0x1000", work.path("padded").display());
    let output = Run::of(work.command(&example("profiler")).arg(uri).args(numbers)).success();
    assert_eq!(output.lines().map(str::trim).collect::<Vec<_>>(), ["2  bump", "1  (no kernel)", "1  saxpy"]);
}
