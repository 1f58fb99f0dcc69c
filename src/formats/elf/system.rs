//! The OS and C library that an ELF file's notes, interpreter and needed libraries show.

use goblin::elf::dynamic::{DT_NEEDED, DT_SONAME, DT_STRTAB};
use scroll::Pread;

use super::ElfFile;
use super::dynamic::Dynamic;
use super::notes::Note;
use crate::bytes::Result;
use crate::bytes::until_nul;
use crate::spec::triple::environment::{AbiName, EnvironmentFacts, Libc};
use crate::{ArchSpec, Environment, Machine, Os, Version};

/// The interpreters and libraries that only one system has. A `*` stands for any ending.
static TELLING_NAMES: [(&str, Os, Option<Libc>); 18] = [
    ("ld-linux*", Os::Linux, Some(Libc::Gnu)),
    ("ld64.so.*", Os::Linux, Some(Libc::Gnu)),
    ("libc.so.6", Os::Linux, Some(Libc::Gnu)),
    ("libc.so.6.1", Os::Linux, Some(Libc::Gnu)),
    ("libm.so.6", Os::Linux, Some(Libc::Gnu)),
    ("libm.so.6.1", Os::Linux, Some(Libc::Gnu)),
    ("libc.so.0.1", Os::KFreeBsd, Some(Libc::Gnu)),
    ("libc.so.0.3", Os::Hurd, Some(Libc::Gnu)),
    ("ld-musl-*", Os::Linux, Some(Libc::Musl)),
    ("libc.musl-*", Os::Linux, Some(Libc::Musl)),
    ("ld-uClibc*", Os::Linux, Some(Libc::Uclibc)),
    ("ld64-uClibc*", Os::Linux, Some(Libc::Uclibc)),
    ("libandroid.so", Os::Linux, Some(Libc::Bionic)),
    ("ld-elf.so.1", Os::FreeBsd, None),
    ("ld-elf32.so.1", Os::FreeBsd, None),
    ("ld-elf.so.2", Os::DragonFly, None),
    ("ld.elf_so", Os::NetBsd, None),
    ("libroot.so", Os::Haiku, None),
];

const SOLARIS_MACHINES: [Machine; 3] = [Machine::X86, Machine::X86_64, Machine::Sparc];

/// The row of a name, and its place in the table.
fn telling(name: &[u8]) -> Option<(usize, Os, Option<Libc>)> {
    let fits = |pattern: &str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start.as_bytes()),
        None => name == pattern.as_bytes(),
    };
    let index = TELLING_NAMES.iter().position(|(pattern, ..)| fits(pattern))?;
    let (_, os, libc) = &TELLING_NAMES[index];
    Some((index, os.clone(), *libc))
}

#[derive(Default)]
pub(super) struct Evidence {
    os: Option<Os>,
    os_version: Option<Version>,
    libc: Option<Libc>,
    android_level: Option<Version>,
}

/// `evidence` holds what the notes say.
pub(super) fn refine(
    file: &ElfFile<'_>,
    mut evidence: Evidence,
    dynamic: &Dynamic<'_>,
    spec: &mut ArchSpec,
) -> Result<()> {
    evidence.add_interpreter(&file.interpreter()?, spec.machine());
    if evidence.libc.is_none() {
        evidence.add_libraries(dynamic, spec.os())?;
    }
    // OSABI 3 means "uses GNU extensions", which the Hurd's files do too, so a note outranks it.
    if evidence.os.is_some() {
        (spec.os, spec.os_version) = (evidence.os, evidence.os_version);
    }
    let is_n64 = spec.machine() == Machine::Mips && spec.address_size() == 8;
    let abi = spec.environment().and_then(Environment::abi).or(is_n64.then_some(AbiName::N64));
    if let Some(libc) = evidence.libc {
        let with_abi = |abi| EnvironmentFacts::new(Some(libc), abi).environment();
        // Where no name says both, the address size matters more than the C library.
        let named = with_abi(abi).or_else(|| with_abi(None).filter(|_| !spec.is_narrowed()));
        spec.environment = named.or(spec.environment.take());
        spec.environment_version = evidence.android_level.filter(|_| spec.environment == Some(Environment::Android));
    }
    Ok(())
}

impl Evidence {
    pub fn add_note(&mut self, note: &Note<'_>, file: &ElfFile<'_>) {
        let first_word = note.contents.pread_with::<u32>(0, file.ctx.le).ok();
        // In a program, type 1 is each system's tag. In a dump it is a thread's registers.
        let tag = first_word.filter(|_| note.kind == 1 && !file.is_dump());
        let (os, version) = match (note.owner, tag) {
            (b"GNU", Some(0)) => (Os::Linux, None),
            (b"GNU", Some(1)) => (Os::Hurd, None),
            (b"GNU", Some(2)) => (Os::Solaris, None),
            (b"GNU", Some(3)) => (Os::KFreeBsd, None),
            (b"Android", _) | (b"OHOS", _) => {
                self.libc = Some(if note.owner == b"OHOS" { Libc::Ohos } else { Libc::Bionic });
                self.android_level =
                    self.android_level.or(tag.filter(|level| *level != 0).and_then(|level| Version::new(&[level])));
                (Os::Linux, None)
            }
            (b"FreeBSD", _) => (Os::FreeBsd, tag.and_then(|it| Version::new(&[it / 100_000, it / 1000 % 100]))),
            (b"NetBSD" | b"NetBSD-CORE", _) => {
                (Os::NetBsd, tag.and_then(|it| Version::new(&[it / 100_000_000, it / 1_000_000 % 100])))
            }
            // The kernel marks itself, its modules and the vDSO.
            (b"Linux", _) => (Os::Linux, None),
            (b"OpenBSD", _) => (Os::OpenBsd, None),
            (b"DragonFly", _) => (Os::DragonFly, None),
            _ => return,
        };
        let earlier = self.os_version.filter(|_| self.os.as_ref() == Some(&os));
        (self.os, self.os_version) = (Some(os), version.filter(|version| version.parts()[0] != 0).or(earlier));
    }

    fn add_interpreter(&mut self, path: &[u8], machine: Machine) {
        let name = path.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
        let (os, libc) = match name {
            _ if name.starts_with(b"linker") && path.starts_with(b"/system/") => (Os::Linux, Some(Libc::Bionic)),
            _ if path == b"/usr/libexec/ld.so" => (Os::OpenBsd, None),
            // Several systems use these names; with glibc's tag they are glibc's.
            b"ld.so.1" | b"ld.so" | b"ld-x86-64.so.1" => match &self.os {
                Some(os @ (Os::Linux | Os::Hurd | Os::KFreeBsd)) => (os.clone(), Some(Libc::Gnu)),
                // glibc's loaders for Solaris's processors have other names.
                None if name == b"ld.so.1" && SOLARIS_MACHINES.contains(&machine) => (Os::Solaris, None),
                _ => return,
            },
            _ => match telling(name) {
                Some((_, os, libc)) => (os, libc),
                None => return,
            },
        };
        self.add(os, libc);
    }

    /// The libraries that a file needs, and its own name, which gives away a C library itself.
    fn add_libraries(&mut self, dynamic: &Dynamic<'_>, header_os: Option<&Os>) -> Result<()> {
        let Some(strings) = dynamic.table(DT_STRTAB) else { return Ok(()) };
        let mut best = None;
        for offset in dynamic.values(DT_NEEDED).chain(dynamic.values(DT_SONAME)) {
            // The Hurd's glibc has a `libm.so.6` too, so a later row outranks an earlier one.
            let row = telling(until_nul(&strings.rest(offset).head::<24>()?));
            best = best.into_iter().chain(row).max_by_key(|(index, ..)| *index);
        }
        // FreeBSD 6 had a `libc.so.6` as well, and says so in its header. OSABI 3 only means "uses GNU extensions".
        if let Some((_, os, libc)) = best.filter(|(_, os, _)| header_os.is_none_or(|it| it == os || *it == Os::Linux)) {
            self.add(os, libc);
        }
        Ok(())
    }

    fn add(&mut self, os: Os, libc: Option<Libc>) {
        if *self.os.get_or_insert(os.clone()) == os {
            self.libc = self.libc.or(libc);
        }
    }
}
