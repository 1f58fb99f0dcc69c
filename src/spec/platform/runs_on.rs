//! Whether CPU code runs on a platform. `docs/platforms.md` states the rules.

use alloc::{format, string::String, string::ToString, vec::Vec};
use core::fmt::Display;

use super::abi::{Agreement, Disagreement};
use super::{
    Library, PageSize, Platform,
    isa::{follows_from, parts_of},
    system::System,
};
use crate::spec::runs_on::{Obstacle, Preference, UNCHECKED};
use crate::spec::triple::environment::Libc;
use crate::tables::isa::{IsaKind, IsaRow};
use crate::{ArchSpec, Core, Environment, Field, FloatAbi, Machine, ObjectFormat, Os, RunsOn};

/// What a file asks for that no [`Platform`] holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    /// The format that must be loaded.
    pub format: Option<ObjectFormat>,
    /// It is still to be linked.
    pub is_object: bool,
    /// It is a program that is joined to no other code.
    pub is_static: bool,
    /// Why no glibc loads it, if that is so.
    pub fault_on_glibc: Option<&'static str>,
    /// For a library whose needed version follows from something that is no number, what that is.
    pub markers: Vec<(Library, String)>,
    /// What it needs that no platform says anything of.
    pub unweighed: Vec<String>,
}

struct Refusal {
    field: Field,
    reason: String,
}

impl Platform {
    /// Whether code that is built for this platform runs on `other`. Unlike matching, this has a direction.
    ///
    /// What either leaves unstated rules nothing out, and the reason for a yes says what went unchecked.
    /// Code that needs a compatibility mode, as i386 does on x86-64, gets a no that mentions the mode.
    ///
    /// ```
    /// let [v2, v3] = ["x86-64-v2", "x86-64-v3"].map(|text| text.parse::<archwise::Platform>().unwrap());
    /// assert!(v2.runs_on(&v3).is_yes());
    /// assert_eq!(v3.runs_on(&v2).to_string(), "needs x86-64-v3; the platform has x86-64-v2");
    /// ```
    pub fn runs_on(&self, other: &Self) -> RunsOn {
        self.runs_with(&self.own_terms(), other)
    }

    /// [`Self::runs_on`], without the reason.
    pub(super) fn is_run_by(&self, other: &Self) -> bool {
        Trial::quiet(self, other).all(&self.own_terms()).is_ok()
    }

    fn own_terms(&self) -> Terms {
        Terms { format: self.spec.implied_format(), ..Terms::default() }
    }

    pub(crate) fn runs_with(&self, terms: &Terms, platform: &Self) -> RunsOn {
        let mut trial = Trial::new(self, platform);
        if let Err(Refusal { field, reason }) = trial.all(terms) {
            return RunsOn::no(Obstacle::Restricted, field, reason);
        }
        let mut unchecked = trial.unchecked;
        unchecked.dedup();
        unchecked.extend(terms.unweighed.iter().cloned());
        let mut reason = format!("built for {}", self.spec);
        if !unchecked.is_empty() {
            reason += &format!("; {UNCHECKED}: {}", unchecked.join(", "));
        }
        RunsOn { unchecked, ..RunsOn::yes(Preference::default(), reason) }
    }

    /// [`Self::runs_on`] for the instructions alone.
    pub(crate) fn has_instructions_of(&self, code: &Self) -> bool {
        Trial::quiet(code, self).processor().is_ok()
    }

    /// Whether this code is for another CPU, OS or C library, and not only for a newer or richer one.
    #[cfg(feature = "read")]
    pub(crate) fn is_foreign_to(&self, terms: &Terms, platform: &Self) -> bool {
        let has_other_cpu = self.spec.arch != Core::Cil && self.spec.kind_of_cpu() != platform.spec.kind_of_cpu();
        let mut trial = Trial::quiet(self, platform);
        let refusals = [trial.format(terms.format), trial.system(terms), trial.c_library(terms)];
        has_other_cpu || refusals.into_iter().filter_map(Result::err).any(|refusal| refusal.field != Field::Version)
    }
}

#[cfg(feature = "read")]
impl ArchSpec {
    /// What the older and newer cores of one CPU have in common.
    pub(crate) fn kind_of_cpu(&self) -> (Machine, crate::ByteOrder, u32) {
        (self.machine(), self.byte_order(), self.address_size())
    }
}

struct Trial<'a> {
    code: &'a Platform,
    platform: &'a Platform,
    /// Only the verdict is wanted. Putting reasons into words takes most of a trial's time.
    is_quiet: bool,
    unchecked: Vec<String>,
}

impl<'a> Trial<'a> {
    fn new(code: &'a Platform, platform: &'a Platform) -> Self {
        Self { code, platform, is_quiet: false, unchecked: Vec::new() }
    }

    fn quiet(code: &'a Platform, platform: &'a Platform) -> Self {
        Self { is_quiet: true, ..Self::new(code, platform) }
    }

    fn refuse(&self, field: Field, reason: impl Display) -> Result<(), Refusal> {
        Err(Refusal { field, reason: if self.is_quiet { String::new() } else { reason.to_string() } })
    }

    fn lacks(&self, field: Field, needed: impl Display, present: impl Display) -> Result<(), Refusal> {
        self.refuse(field, format_args!("needs {needed}; the platform has {present}"))
    }

    fn all(&mut self, terms: &Terms) -> Result<(), Refusal> {
        self.processor()?;
        self.format(terms.format)?;
        self.system(terms)?;
        self.abi(terms)?;
        self.extensions()?;
        self.c_library(terms)?;
        Library::OF_GCC.into_iter().try_for_each(|library| self.version_of(library, terms))?;
        self.page_size()
    }

    fn format(&self, format: Option<ObjectFormat>) -> Result<(), Refusal> {
        match format.zip(self.platform.spec.implied_format()) {
            Some((own, loaded)) if own != loaded => {
                self.refuse(Field::ObjectFormat, format!("is in the {own} format; the platform loads {loaded}"))
            }
            _ => Ok(()),
        }
    }

    fn leave_unchecked(&mut self, what: impl Display) {
        if !self.is_quiet {
            self.unchecked.push(what.to_string());
        }
    }

    /// Both values, if both are stated. Otherwise the question is noted as unchecked, if one side raises it.
    fn both<T>(&mut self, what: &str, code: Option<T>, platform: Option<T>) -> Option<(T, T)> {
        if code.is_some() != platform.is_some() {
            self.leave_unchecked(what);
        }
        code.zip(platform)
    }

    fn processor(&mut self) -> Result<(), Refusal> {
        let (code, platform) = (&self.code.spec, &self.platform.spec);
        if code.arch == Core::Cil && !platform.machine().is_gpu() {
            return Ok(());
        }
        let is_same_machine = code.machine() == platform.machine();
        if is_same_machine && code.byte_order() != platform.byte_order() {
            let order = |spec: &ArchSpec| format!("{}-endian {}", spec.byte_order(), spec.arch.name());
            return self.lacks(Field::ByteOrder, order(code), order(platform));
        }
        let field = if is_same_machine && code.arch != Core::Arm64ec { Field::AddressSize } else { Field::Core };
        if let Some(mode) = compatibility_mode(code, platform) {
            return self.lacks(field, Cpu(code), format_args!("{}, and runs it only {mode}", Cpu(platform)));
        }
        if !is_same_machine || code.address_size() != platform.address_size() {
            return self.lacks(field, Cpu(code), Cpu(platform));
        }
        if code.machine().is_gpu() || code.machine() == Machine::Unknown {
            return self.refuse(Field::Core, format!("{} is no listed CPU", code.arch.name()));
        }
        if code.unlisted_subtype.is_some() && code.macho_cpu() != platform.macho_cpu() {
            return self.lacks(Field::Core, code, platform);
        }
        let core_name = self.code.level_of(&[IsaKind::Core]).unwrap_or(code.arch.name());
        self.instructions(Field::Core, self.code.core_isa(), core_name)?;
        // A profile is a list of extensions, which are weighed one by one.
        if let Some(level) = self.code.level_of(&[IsaKind::Level]) {
            self.instructions(Field::IsaLevel, level, level)?;
        }
        // Code that is named loosely may be built for more than the platform has.
        let is_beyond = |row: &IsaRow| !self.platform.has(&row.name) && !self.platform.may_have(&row.name);
        if !self.is_quiet && self.code.left_open().rows().any(is_beyond) {
            self.leave_unchecked("the ISA level");
        }
        Ok(())
    }

    /// `isa` is a core or level as `data/isa.tsv` knows it, and `name` is what the code calls it.
    fn instructions(&mut self, field: Field, isa: &str, name: &str) -> Result<(), Refusal> {
        if self.platform.has(isa) {
            return Ok(());
        }
        if !self.platform.may_have(isa) {
            return self.lacks(field, name, self.platform.isa_level.unwrap_or(self.platform.spec.arch.name()));
        }
        self.leave_unchecked("the ISA level");
        Ok(())
    }

    fn extensions(&mut self) -> Result<(), Refusal> {
        let (code, platform) = (self.code, self.platform);
        if self.is_quiet && !platform.lists_extensions() {
            return Ok(());
        }
        let present = platform.instructions();
        let is_missing = |name: &&str| !present.has(name) && !platform.serves(name, code);
        if self.is_quiet {
            return code.used_extensions().find(is_missing).map_or(Ok(()), |name| self.refuse(Field::Extension, name));
        }
        let mut missing: Vec<_> = code.used_extensions().filter(is_missing).collect();
        // Of a name such as `g`, it is more use to hear which part is lacking.
        let is_partly_there = |name: &&str| !parts_of(name).iter().all(is_missing);
        let partly_there: Vec<_> = missing.extract_if(.., |name| is_partly_there(name)).collect();
        missing.extend(partly_there.into_iter().flat_map(parts_of).filter(is_missing));
        missing.sort_unstable();
        missing.dedup();
        if !platform.lists_extensions() {
            if !missing.is_empty() {
                self.leave_unchecked("extensions");
            }
            return Ok(());
        }
        if !code.lists_extensions() {
            self.leave_unchecked("extensions");
        }
        // Naming `m` is enough, without the `zmmul` that follows from it.
        let is_first = |name: &&str| !missing.iter().any(|other| follows_from(name, other));
        match missing.iter().copied().filter(is_first).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            [only] => self.refuse(Field::Extension, format!("needs the extension {only}, which the platform lacks")),
            ref many => self.refuse(
                Field::Extension,
                format!("needs the extensions {}, which the platform lacks", many.join(", ")),
            ),
        }
    }

    fn abi(&mut self, terms: &Terms) -> Result<(), Refusal> {
        let (mut needed, present) = (self.code.full_abi(), self.platform.full_abi());
        // Soft floats take no float unit, so they only matter where the code meets other code.
        if terms.is_static && needed.float == Some(FloatAbi::Soft) {
            needed.float = present.float;
            if needed.convention.is_some_and(|convention| convention.float_abi().is_some()) {
                needed.convention = present.convention;
            }
        }
        for agreement in needed.agreements(present) {
            match agreement {
                Agreement::Open { noun } => self.leave_unchecked(format_args!("the {noun}")),
                Agreement::Fails(Disagreement { field, noun, values: [needed, present], .. })
                    if self.code.spec.arch != Core::Cil =>
                {
                    let named = |value, side: &Platform| match side.abi_name() {
                        Some(name) if field == Field::FloatAbi => format!("the {value} {noun} ({name})"),
                        _ => format!("the {value} {noun}"),
                    };
                    return self.lacks(field, named(needed, self.code), named(present, self.platform));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn system(&mut self, terms: &Terms) -> Result<(), Refusal> {
        let Some((needed, present)) = self.both("the OS", System::of(&self.code.spec), System::of(&self.platform.spec))
        else {
            return Ok(());
        };
        match (needed.os, needed.stand_in(), present.os) {
            // Their versions count in other series than the system's own.
            (Os::Ios, Some(Environment::MacAbi), Os::MacOs)
            | (Os::DriverKit, _, Os::MacOs)
            | (Os::Solaris, _, Os::Illumos) => {
                self.leave_unchecked("the OS version");
                return Ok(());
            }
            (Os::Wasi, _, Os::WasiP1) | (Os::WasiP1, _, Os::Wasi) => {}
            // Compilers mark Hermit's code as being for no OS, and UEFI's objects are just those of Windows.
            (Os::BareMetal, _, Os::Hermit) => {}
            (Os::Windows, _, Os::Uefi) if terms.is_object => {}
            _ if needed.os != present.os => return self.lacks(Field::Os, needed.os, present.os),
            _ if needed.stand_in() != present.stand_in() => {
                let [own, other] = [needed, present].map(|system| match system.stand_in() {
                    Some(environment) => format!("the {environment} environment"),
                    None => "a device".into(),
                });
                return self.refuse(Field::Environment, format!("is for {own}; the platform is {other}"));
            }
            _ => {}
        }
        match self.both("the OS version", needed.release(), present.release()) {
            Some((oldest, own)) if oldest.is_after(own) => {
                self.lacks(Field::Version, format_args!("{} {oldest}", needed.os), format_args!("{} {own}", needed.os))
            }
            _ => Ok(()),
        }
    }

    fn c_library(&mut self, terms: &Terms) -> Result<(), Refusal> {
        let (code, platform) = (&self.code.spec, &self.platform.spec);
        // On Windows each program brings its own runtime, and only Cygwin's must be there beforehand.
        if [code, platform].iter().any(|spec| spec.os == Some(Os::Windows)) {
            return match (code.environment(), platform.environment()) {
                (Some(Environment::Cygnus), Some(present)) if *present != Environment::Cygnus => {
                    self.lacks(Field::Environment, "Cygwin", present)
                }
                _ => Ok(()),
            };
        }
        // rustc's `linux-none` says that there is no C library.
        if let Some(needed) = self.code.libc()
            && platform.environment().is_some_and(|environment| environment.name() == "none")
        {
            return self.lacks(Field::Environment, needed, "no C library");
        }
        let libcs = self.both("the C library", self.code.libc(), self.platform.libc());
        match (libcs, terms.fault_on_glibc) {
            (Some((needed, present)), _) if needed != present => self.lacks(Field::Environment, needed, present),
            // Code that is meant for glibc is broken, and not merely for another machine.
            (Some((Libc::Gnu, _)), Some(fault)) => self.refuse(Field::Version, fault),
            (None, Some(fault)) if self.platform.libc() == Some(Libc::Gnu) => self.refuse(Field::Environment, fault),
            (None, _) => Ok(()),
            _ if self.code.libc_version().is_none() && self.platform.libc_version().is_some() => {
                self.leave_unchecked(Library::Libc.question());
                Ok(())
            }
            _ => self.version_of(Library::Libc, terms),
        }
    }

    fn version_of(&mut self, library: Library, terms: &Terms) -> Result<(), Refusal> {
        let Some(needed) = self.code.version_of(library) else { return Ok(()) };
        match self.platform.version_of(library) {
            Some(present) if needed.is_after(present) => {
                let mut wanted = self.code.version_name(library, needed);
                if let Some((_, marker)) = terms.markers.iter().find(|(owner, _)| *owner == library) {
                    wanted += &format!(" for {marker}");
                }
                return self.lacks(Field::Version, wanted, self.platform.version_name(library, present));
            }
            Some(_) => {}
            None => self.leave_unchecked(library.question()),
        }
        Ok(())
    }

    fn page_size(&mut self) -> Result<(), Refusal> {
        let Some(largest) = self.code.page_size else { return Ok(()) };
        let possible = self.platform.baseline().and_then(|baseline| baseline.page_size);
        let present = self.platform.page_size.or(self.platform.certain_page_size());
        if let Some(present) = present.filter(|present| *present > largest) {
            let needed = format!("pages of at most {}, to which its segments are aligned", PageSize(largest));
            return self.lacks(Field::PageSize, needed, format_args!("pages of up to {}", PageSize(present)));
        }
        if self.platform.page_size.is_none() && possible.is_some_and(|possible| possible > largest) {
            self.leave_unchecked("the page size");
        }
        Ok(())
    }
}

/// A core, and its address size where that is not the core's own.
struct Cpu<'a>(&'a ArchSpec);

impl Display for Cpu<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{}{}", self.0.arch.name(), if self.0.is_narrowed() { " with 4-byte addresses" } else { "" })
    }
}

/// How the platform could run code that is not its own, if its system is set up for that.
fn compatibility_mode(code: &ArchSpec, platform: &ArchSpec) -> Option<&'static str> {
    let is_narrower = code.address_size() < platform.address_size();
    match (code.machine(), platform.machine()) {
        (Machine::X86, Machine::X86_64) | (Machine::Arm, Machine::Aarch64) => Some("in a 32-bit compatibility mode"),
        (Machine::X86_64, Machine::Aarch64) if platform.is_darwin() => Some("in a compatibility mode, Rosetta"),
        (Machine::X86 | Machine::X86_64, Machine::Aarch64) if platform.os == Some(Os::Windows) => {
            Some("in a compatibility mode, by emulation")
        }
        (_, Machine::Aarch64) if code.arch == Core::Arm64ec && platform.arch != Core::Arm64ec => {
            Some("in a compatibility mode, that of x64 processes")
        }
        (Machine::Wasm | Machine::Nvptx | Machine::Spirv | Machine::Unknown, _) => None,
        (own, other) => (own == other && is_narrower).then_some("in a 32-bit compatibility mode"),
    }
}
