//! Seeded damage to good input: no panic, no broken law, and no allocation that the input does not explain.

use fastrand::Rng;

use crate::support::{exercise, fixture, fixture_names, table};

/// Most bytes of a file are padding or code, so damage goes where something is written.
fn damage(rng: &mut Rng, file: &mut Vec<u8>, written: &[usize]) {
    for _ in 0..rng.usize(1..4) {
        let at = if rng.bool() { rng.usize(..file.len().min(96)) } else { written[rng.usize(..written.len())] };
        let extreme =
            rng.choice([0, 1, 0x7fff_ffff, 0xffff_ffff, i64::MAX as u64, u64::MAX, file.len() as u64]).unwrap();
        let (value, size) = if rng.bool() { (rng.u64(..), 1) } else { (extreme, 1 << rng.u8(1..4)) };
        file[at / size * size..].iter_mut().zip(&value.to_le_bytes()[..size]).for_each(|(old, new)| *old = *new);
    }
    if rng.u8(..8) == 0 {
        file.truncate(rng.usize(..file.len()));
    }
}

#[test]
fn damaged_files() {
    let rng = &mut Rng::with_seed(1);
    for name in fixture_names() {
        let good = fixture(&name);
        let written: Vec<_> = (0..good.len()).filter(|at| good[*at] != 0).collect();
        let mut listed = 0;
        for round in 0..100 {
            let mut file = good.clone();
            damage(rng, &mut file, &written);
            let used = allocation_counter::measure(|| listed += exercise::bytes(&file));
            assert!(used.bytes_max < 20 << 20, "{name}, round {round}: {used:?}");
        }
        assert!(listed > 0, "no damaged copy of {name} got past the header");
    }
}

#[test]
fn damaged_text() {
    let rng = &mut Rng::with_seed(2);
    let others = [
        "amdgpu9.0a-amd-amdhsa--gfx90a:sramecc+:xnack-\t90010",
        "nvptx64-nvidia-cuda--sm_100f\t10.3",
        "amdgcn:gfx906+xnack+sram-ecc\tmach0x7e",
        "triple:693338362d70632d6c696e7578;cputype:7;cpusubtype:3;ostype:iossimulator;ptrsize:4;endian:big;",
        "file:///a%20b#offset=0x10&size=010",
        "musl-linux-armhf",
    ];
    let seeds: Vec<_> =
        table("tests/lldb22/spellings.tsv").into_iter().map(|[input]| input).chain(others.map(String::from)).collect();
    let mut accepted = 0;
    for seed in seeds.iter().cycle().take(5000) {
        let mut text: Vec<char> = seed.chars().collect();
        for _ in 0..rng.u8(1..3) {
            let at = rng.usize(..text.len());
            text.splice(
                at..at + rng.usize(..2),
                [rng.choice("--::+*.09afxé\u{feff}\0%; ".chars().collect::<Vec<_>>()).unwrap()],
            );
        }
        let (text, parsers) =
            (String::from_iter(text), [exercise::triples, exercise::names, exercise::replies, exercise::uris]);
        accepted += parsers.iter().filter(|parse| parse(&text)).count();
    }
    assert!(accepted > 500, "only {accepted} texts were accepted");
}
