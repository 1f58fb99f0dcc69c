//! Mach-O files, thin and universal.

use std::vec::Vec;

use goblin::mach::load_command::{
    LC_BUILD_VERSION, LC_VERSION_MIN_IPHONEOS, LC_VERSION_MIN_MACOSX, LC_VERSION_MIN_TVOS, LC_VERSION_MIN_WATCHOS,
};
use goblin::mach::{header, parse_magic_and_ctx};
use scroll::{Endian, Pread};

use super::error::{Result, fault, malformed};
use super::region::{Fields, Region};
use super::scanner::Scanner;
use super::{Format, Header};
use crate::{ArchSpec, Environment, Image, Machine, Os, Version};

pub(super) fn is_thin(head: &[u8]) -> bool {
    matches!(head, [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] | [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..])
}

/// A Java class file has the same magic, and a version of 45 or more where the slice count would be.
pub(super) fn is_universal(head: &[u8]) -> bool {
    matches!(head, [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, ..45, ..] | [0xca, 0xfe, 0xba, 0xbf, ..])
}

pub(super) fn universal(scanner: &mut Scanner, region: Region<'_>) -> Result<()> {
    let header = region.array::<8>(0, "the universal header")?;
    let is_64_bit = header[3] == 0xbf;
    let entry_size = if is_64_bit { 32 } else { 20 };
    let table = region.table(8, u32::from_be_bytes(header.field(4)).into(), entry_size, "the table of slices")?;
    for entry in table.chunks(entry_size) {
        let number = |index: usize| match is_64_bit {
            true => u64::from_be_bytes(entry.field(8 + 8 * index)),
            false => u32::from_be_bytes(entry.field(8 + 4 * index)).into(),
        };
        // A slice that overlapped the table could hold this file again.
        if number(0) < 8 + table.len() as u64 {
            scanner.settle::<()>(
                Err(fault!(Malformed, "it overlaps the table of slices")),
                "slice",
                region.rest(number(0)),
            )?;
        } else {
            scanner.slice(region, number(0), number(1))?;
        }
    }
    Ok(())
}

/// One image for each platform, since a library for both macOS and Mac Catalyst states two.
pub(super) fn thin(scanner: &mut Scanner, region: Region<'_>) -> Result<()> {
    let head = region.head::<{ header::SIZEOF_HEADER_64 }>()?;
    let ctx = parse_magic_and_ctx(&head, 0).map_err(malformed("Mach-O header"))?.1.unwrap_or_default();
    let size = if ctx.is_big() { header::SIZEOF_HEADER_64 } else { header::SIZEOF_HEADER_32 } as u64;
    region.part(0, size, "the Mach-O header")?;
    let header: header::Header = head.pread_with(0, ctx).map_err(malformed("Mach-O header"))?;
    let spec = ArchSpec::from_macho(header.cputype, header.cpusubtype)?;
    let numbers = Header::MachO { cpu_type: header.cputype, cpu_subtype: header.cpusubtype };

    let commands = region.bytes(size, header.sizeofcmds.into(), "the load commands");
    let (mut specs, damage) = match commands.and_then(|commands| platforms(&spec, &commands, header.ncmds, ctx.le)) {
        Ok(specs) => (specs, Ok(())),
        Err(error) => (Vec::new(), Err(error)),
    };
    if specs.is_empty() {
        specs.push(spec);
    }
    for spec in specs {
        scanner.add(Image::new(spec, Format::MachO, region).with_plain_header(numbers), region)?;
    }
    damage
}

fn platforms(base: &ArchSpec, mut commands: &[u8], count: usize, endian: Endian) -> Result<Vec<ArchSpec>> {
    let mut specs: Vec<ArchSpec> = Vec::new();
    for _ in 0..count {
        let word = |index: usize| commands.pread_with::<u32>(4 * index, endian).map_err(malformed("load command"));
        // The older commands do not mark the simulator, which was then the only x86 use of those systems.
        let simulator = matches!(base.machine(), Machine::X86 | Machine::X86_64).then_some(Environment::Simulator);
        let stated = match word(0)? {
            LC_BUILD_VERSION => platform(word(2)?).zip(Some(word(3)?)),
            LC_VERSION_MIN_MACOSX => Some(((Os::MacOs, None), word(2)?)),
            LC_VERSION_MIN_IPHONEOS => Some(((Os::Ios, simulator), word(2)?)),
            LC_VERSION_MIN_TVOS => Some(((Os::TvOs, simulator), word(2)?)),
            LC_VERSION_MIN_WATCHOS => Some(((Os::WatchOs, simulator), word(2)?)),
            _ => None,
        };
        if let Some(((os, environment), packed)) = stated
            && !specs.iter().any(|spec| spec.os() == Some(&os) && spec.environment == environment)
        {
            let os_version = Version::new(&[packed >> 16, packed >> 8 & 0xff, packed & 0xff]).filter(|_| packed != 0);
            specs.push(ArchSpec { os: Some(os), os_version, environment, ..base.clone() });
        }
        let size = word(1)? as usize;
        commands = commands
            .get(size..)
            .filter(|_| size >= 8)
            .ok_or_else(|| fault!(Malformed, "a load command claims {size} bytes"))?;
    }
    Ok(specs)
}

/// The `PLATFORM_` values of `<mach-o/loader.h>`.
fn platform(number: u32) -> Option<(Os, Option<Environment>)> {
    let simulator = Some(Environment::Simulator);
    Some(match number {
        1 => (Os::MacOs, None),
        2 => (Os::Ios, None),
        3 => (Os::TvOs, None),
        4 => (Os::WatchOs, None),
        5 => (Os::BridgeOs, None),
        6 => (Os::Ios, Some(Environment::MacAbi)),
        7 => (Os::Ios, simulator),
        8 => (Os::TvOs, simulator),
        9 => (Os::WatchOs, simulator),
        10 => (Os::DriverKit, None),
        11 => (Os::VisionOs, None),
        12 => (Os::VisionOs, simulator),
        _ => return None,
    })
}
