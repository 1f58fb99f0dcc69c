//! GDB, and the examples against live stubs.

use std::collections::HashSet;
use std::process::{Child, Stdio};
use std::{net::TcpListener, thread, time::Duration};

use archwise::{ArchSpec, Core, Os};
use pretty_assertions::assert_eq;

use crate::support::{Run, fixture_path, spec};
use crate::{Work, after, cargo};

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
fn a_core_dump_from_gcore_is_linuxs() {
    let work = Work::new();
    Run::of(work.command("gdb -nx -batch /bin/true -ex starti -ex").arg("gcore dump")).success();
    let dump = work.image("dump");
    assert_eq!((dump.spec().core(), dump.spec().os()), (ArchSpec::host().unwrap().core(), Some(&Os::Linux)));
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Runs the example back end against `stub`, in which `PORT` stands for a free one.
fn backend(work: &Work, stub: &str, executable: &str, module: &str) -> Run {
    Run::of(&mut cargo("build --example backend")).success();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
    let line = format!("{} {executable}", stub.replace("PORT", &port));
    let _stub = KilledOnDrop(work.command(&line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let attempts = (0..50).map(|_| {
        thread::sleep(Duration::from_millis(200));
        Run::of(
            cargo("run --quiet --example backend --").arg(&port).arg(work.path(executable)).arg(fixture_path(module)),
        )
    });
    attempts.into_iter().find(|run| !run.stderr.contains("Connection refused")).expect("the stub never listened")
}

#[test]
fn the_back_end_against_lldb_server() {
    let (work, stub) = (Work::new(), "lldb-server gdbserver 127.0.0.1:PORT --");
    let output = backend(&work, stub, "/bin/true", "offload/libplain.so").success();
    assert_eq!(after(&output, "target:"), "x86_64-pc-linux-gnu");
    let musl = backend(&work, stub, "/bin/true", "cpu/x86_64_musl.elf");
    assert!(musl.status == 1 && musl.stdout.contains("environment differs: gnu and musl"), "{musl:?}");
}

#[test]
fn the_back_end_against_qemu() {
    let work = Work::new();
    for (arch, fitting, other) in
        [("s390x", "cpu/s390x.o", "cpu/sparcv9.o"), ("riscv64", "cpu/riscv64_vector.elf", "cpu/riscv32.o")]
    {
        work.run(&format!("clang --target={arch}-linux-gnu -nostdlib -static -fuse-ld=lld cpu.c -o program"));
        let stub = format!("qemu-{arch} -g PORT");
        let output = backend(&work, &stub, "./program", fitting).success();
        assert_eq!([after(&output, "stub:"), after(&output, "target:")], [arch; 2]);
        assert_eq!(backend(&work, &stub, "./program", other).status, 1);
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
    let output = Run::of(cargo("run --quiet --example profiler --").arg(uri).args(numbers)).success();
    assert_eq!(output.lines().map(str::trim).collect::<Vec<_>>(), ["2  bump", "1  (no kernel)", "1  saxpy"]);
}
