//! Matching, merging and the choice of a slice, beyond LLDB's tables.

use archwise::{ErrorKind, Field, Match};
use pretty_assertions::assert_eq;

use crate::support::spec;

#[test]
fn compatible_pairs() {
    for (left, right) in [
        ("amdgcn-amd-amdhsa", "gfx942"),
        ("gfx90a", "gfx90a:xnack+"),
        ("gfx11-generic", "gfx1102"),
        ("nvptx64-nvidia-cuda", "sm_90a"),
        ("x86_64---x32", "x86_64-linux-gnux32"),
        ("x86_64---x32", "x86_64-linux-muslx32"),
        ("aarch64---ilp32", "aarch64-linux-gnu_ilp32"),
        ("mips64el---abin32", "mips64el-linux-muslabin32"),
        ("mips64---abio32", "mips64-linux-gnuabio32"),
        ("powerpc64", "ppc970-64"),
        ("armv8m.main", "thumbv6m"),
        ("armebv7", "armeb"),
    ] {
        assert_eq!(spec(left).compare(&spec(right)).result(), Match::Compatible, "{left} and {right}");
    }
}

#[test]
fn a_mismatch_names_the_field_and_both_values() {
    for (left, right, reason) in [
        ("gfx942", "gfx950", "GPU differs: gfx942 and gfx950"),
        ("gfx1500", "gfx1501", "GPU differs: gfx1500 and gfx1501"),
        ("mach0x7e", "mach0x7f", "GPU differs: mach0x7e and mach0x7f"),
        ("gfx9-generic", "gfx90a", "GPU differs: gfx9-generic and gfx90a"),
        ("gfx90a:xnack+", "gfx90a:xnack-", "xnack differs: on and off"),
        ("r600", "amdgcn", "core differs: r600 and amdgcn"),
        ("aarch64", "aarch64_be", "byte order differs: little (aarch64) and big (aarch64_be)"),
        ("x86_64-linux-gnu", "x86_64-linux-gnux32", "address size differs: 8 bytes and 4 bytes"),
        ("x86_64-pc-plan9", "x86_64-pc-plan10", "OS differs: plan9 and plan10"),
        ("x86_64-apple", "x86_64-pc", "vendor differs: apple and pc"),
        ("arm64-apple-ios", "arm64-apple-ios-simulator", "environment differs: the device and simulator"),
        ("arm-linux-gnueabi", "arm-linux-gnueabihf", "environment differs: gnueabi and gnueabihf"),
    ] {
        let (left, right) = (spec(left), spec(right));
        let comparison = left.compare(&right);
        assert_eq!((comparison.result(), comparison.to_string().as_str()), (Match::None, reason));
    }
}

#[test]
fn a_merge_keeps_the_more_precise_in_either_order() {
    for (left, right, merged) in [
        ("armv7", "armv7em", "armv7em"),
        ("i386-pc", "i686--linux", "i686-pc-linux"),
        ("x86_64-apple-macosx", "x86_64h", "x86_64h-apple-macosx"),
        ("amdgcn-amd-amdhsa", "gfx942", "amdgcn-amd-amdhsa--gfx942"),
        ("gfx11-generic", "gfx1102", "gfx1102"),
        ("gfx90a:xnack+", "gfx90a:sramecc-", "gfx90a:sramecc-:xnack+"),
        ("x86_64-apple-macosx14", "x86_64-apple-ios17-macabi", "x86_64-apple-ios17-macabi"),
        ("x86_64--freebsd", "x86_64--freebsd14.1", "x86_64--freebsd14.1"),
        ("arm--linux-musl", "armv7---eabihf", "armv7--linux-musleabihf"),
        ("x86_64---x32", "x86_64-linux-gnux32", "x86_64-linux-gnux32"),
    ] {
        assert_eq!(spec(left).merge(&spec(right)), Ok(spec(merged)));
        assert_eq!(spec(right).merge(&spec(left)), Ok(spec(merged)));
    }
}

#[test]
fn on_a_tie_the_left_wins() {
    for (left, right) in
        [("arm64", "aarch64"), ("x86_64-pc", "x86_64-unknown"), ("arm64-apple-ios16", "arm64-apple-ios17")]
    {
        assert_eq!(spec(left).merge(&spec(right)), Ok(spec(left)));
        assert_eq!(spec(right).merge(&spec(left)), Ok(spec(right)));
    }
}

#[test]
fn a_conflict_names_its_field() {
    for (left, right, field) in [
        ("x86_64", "aarch64", Field::Core),
        ("gfx942", "gfx950", Field::Gpu),
        ("gfx1030", "amdgcn----unknown:xnack+", Field::Xnack),
        ("arm--linux-mlibc", "arm---eabihf", Field::Environment),
        // Together they would make a simulator of a device.
        ("arm64-apple-ios", "arm64---simulator", Field::Environment),
    ] {
        let error = spec(left).merge(&spec(right)).unwrap_err();
        assert_eq!((error.kind(), error.field()), (ErrorKind::Conflict, Some(field)), "{left} and {right}");
    }
}

#[test]
fn the_best_slice() {
    for (process, slices, best) in [
        ("x86_64h", ["x86_64", "x86_64h", "arm64"], Some(1)),
        ("x86_64", ["x86_64h", "x86_64", "arm64"], Some(1)),
        ("armv7s", ["armv6", "armv7", "arm64"], Some(1)),
        ("arm64e", ["arm64e.x1", "arm64", "x86_64"], Some(1)),
        ("arm64e.x1", ["arm64", "arm64e", "x86_64"], Some(1)),
        ("arm64-apple-ios-macabi", ["arm64-apple-macosx", "arm64-apple-ios-macabi", "x86_64"], Some(1)),
        ("arm64-apple-ios", ["arm64-apple-ios-simulator", "arm64_32", "x86_64"], None),
    ] {
        assert_eq!(spec(process).best_slice(&slices.map(spec)), best, "{process}");
    }
}
