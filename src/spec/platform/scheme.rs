//! The tools whose names for machines are read and written.

use alloc::{borrow::Cow, format, string::String, string::ToString, vec, vec::Vec};

use super::{Assumption, Library, Platform, nearest, table};
use crate::spec::error::error;
use crate::spec::triple::environment::Libc;
use crate::spec::triple::{hints::nearest_core, text::parse_name};
use crate::tables::generated::{cores::core_named, names};
use crate::tables::platforms::{NameRow, Names, Usage};
use crate::{ArchSpec, Core, Error, ErrorKind, Field};

/// A tool's way of naming machines. It prints and parses as its name in lower case, such as `oci` or `host-info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Scheme {
    /// Rust's targets, such as `riscv64gc-unknown-linux-gnu`. Any other triple is read as it stands.
    Rustc,
    /// The triples of LLVM and clang.
    Llvm,
    /// GDB's architectures, such as `i386:x86-64`.
    Gdb,
    /// Debian's architectures, such as `armhf`.
    Debian,
    /// What `uname -m` prints, such as `armv7l`.
    Uname,
    /// The platforms of container images, such as `linux/arm/v7`.
    Oci,
    /// Go's `GOOS/GOARCH`, such as `linux/mipsle`.
    Go,
    /// The platform tags of Python's wheels, such as `manylinux_2_28_aarch64`.
    Wheel,
    /// conda's subdirectories, such as `osx-arm64`.
    Conda,
    /// .NET's runtime identifiers, such as `linux-musl-x64`.
    Dotnet,
    /// Android's ABIs, such as `armeabi-v7a`.
    Android,
    /// The endings of QEMU's programs, such as `ppc64le`.
    Qemu,
    /// Breakpad's CPU names, such as `arm64`.
    Breakpad,
    /// A stub's reply to `qHostInfo`, which is only read.
    HostInfo,
    /// A stub's reply to `qProcessInfo`, which is only read.
    ProcessInfo,
    /// A stub's `target.xml`, as its whole text. Reading one needs the `xml` feature. One that is written goes
    /// with the [`gdb` layout](crate::LayoutKind::Gdb).
    TargetXml,
    /// The names that Apple's tools take after `-arch`, such as `arm64e` and `ppc`.
    Apple,
}

impl Scheme {
    /// Every scheme.
    pub fn all() -> impl Iterator<Item = Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied()
    }

    /// Whether it has short names that [`Platform::name`] writes. That also writes [`Self::TargetXml`], which is a document.
    pub fn is_written(self) -> bool {
        !matches!(self, Self::HostInfo | Self::ProcessInfo | Self::TargetXml)
    }

    /// `name` in the words of `to`: one name for each machine that it covers. Within one scheme, a name that
    /// the scheme itself uses stays as it is, even where it has a synonym.
    ///
    /// ```
    /// use archwise::Scheme;
    ///
    /// assert_eq!(Scheme::Wheel.translate("macosx_11_0_universal2", Scheme::Conda)?, ["osx-64", "osx-arm64"]);
    /// assert_eq!(Scheme::Oci.translate("arm64v8", Scheme::Oci)?, ["linux/arm64/v8"]);
    /// # Ok::<(), archwise::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails as [`Platform::all_named`] and [`Platform::name`] do.
    pub fn translate(self, name: &str, to: Self) -> Result<Vec<String>, Error> {
        let platforms = Platform::all_named(self, name)?;
        if self == to
            && let Ok(Some(own)) = parse_name(name, |name| Ok(self.respelled(name)))
        {
            return Ok(vec![own]);
        }
        to.names_of(platforms)
    }

    /// [`Self::translate`], with a C library where `name` has none. See [`Platform::assuming`].
    ///
    /// # Errors
    ///
    /// It fails as [`Self::translate`] does.
    pub fn translate_assuming(self, name: &str, to: Self, assumption: Assumption) -> Result<Vec<String>, Error> {
        let stated = Platform::all_named(self, name)?;
        let assumed: Vec<_> = stated.iter().map(|platform| platform.clone().assuming(assumption)).collect();
        if assumed == stated { self.translate(name, to) } else { to.names_of(assumed) }
    }

    fn names_of(self, platforms: Vec<Platform>) -> Result<Vec<String>, Error> {
        let mut names = platforms.iter().map(|platform| platform.name(self)).collect::<Result<Vec<_>, _>>()?;
        names.dedup();
        Ok(names)
    }

    /// The scheme that `name` is read in if none is given. That is [`Self::Llvm`] for a triple or a platform's own text,
    /// and otherwise the only scheme that has the name. OCI's platforms come before Go's.
    ///
    /// ```
    /// use archwise::Scheme;
    ///
    /// assert_eq!(["linux-64", "linux/arm", "s390x-linux"].map(Scheme::of), [Scheme::Conda, Scheme::Oci, Scheme::Llvm]);
    /// ```
    pub fn of(name: &str) -> Self {
        // Any word passes for a vendor, so a name that has an unlisted one may well be another tool's.
        let is_listed = |platform: Platform| platform.spec.vendor().is_none_or(|vendor| vendor.unlisted().is_none());
        // A triple may be spelled `arm64-v8a`, but whoever writes that means Android.
        let is_androids = || parse_name(name, |name| Ok(Self::Android.look_up(name))).is_ok_and(|it| it.is_some());
        if name.parse().is_ok_and(is_listed) && !(is_androids() && Self::knowing(name) == [Self::Android]) {
            return Self::Llvm;
        }
        match Self::knowing(name)[..] {
            [only] if only != Self::Rustc => only,
            _ if name.contains('/') => Self::Oci,
            _ => Self::Llvm,
        }
    }

    /// Whether its names label packages or builds, which must then run on every machine of that name.
    pub(crate) fn makes_promises(self) -> bool {
        use Scheme::*;
        matches!(self, Rustc | Debian | Oci | Go | Wheel | Conda | Dotnet | Android)
    }

    fn respelled(self, name: &str) -> Option<String> {
        let parts = self.parts(name).map(|part| Some(table::find(self, part)?.respelled()?.name()));
        Some(parts.collect::<Option<Vec<_>>>()?.join("."))
    }

    pub(super) fn names(self) -> &'static Names {
        match self {
            Self::Rustc => &names::RUSTC,
            Self::Debian => &names::DEBIAN,
            Self::Uname => &names::UNAME,
            Self::Oci => &names::OCI,
            Self::Go => &names::GO,
            Self::Wheel => &names::WHEEL,
            Self::Conda => &names::CONDA,
            Self::Dotnet => &names::DOTNET,
            Self::Android => &names::ANDROID,
            Self::Qemu => &names::QEMU,
            Self::Breakpad => &names::BREAKPAD,
            _ => Names::NONE,
        }
    }

    /// A wheel joins its tags with dots.
    fn parts(self, name: &str) -> impl Iterator<Item = &str> {
        name.splitn(if self == Self::Wheel { usize::MAX } else { 1 }, '.').map(str::trim)
    }

    /// `name` is trimmed and in lower case.
    fn look_up(self, name: &str) -> Option<Vec<Platform>> {
        let has_spaces = matches!(self, Self::Oci | Self::Go) && name.contains(' ');
        let name = if has_spaces { Cow::Owned(name.replace(' ', "")) } else { name.into() };
        let mut found = Vec::new();
        for part in self.parts(&name) {
            for platform in table::find(self, part)?.platforms() {
                if !found.contains(&platform) {
                    found.push(platform);
                }
            }
        }
        Some(found).filter(|found| !found.is_empty())
    }

    fn read(self, text: &str) -> Result<Vec<Platform>, Error> {
        let spec = match self {
            Self::Llvm => return text.parse().map(|platform| vec![platform]),
            Self::Gdb => ArchSpec::from_gdb_name(text),
            Self::Apple => parse_name(text, |name| ArchSpec::from_apple_name(name).ok_or_else(|| self.unknown(name))),
            Self::HostInfo => ArchSpec::from_host_info(text),
            Self::ProcessInfo => ArchSpec::from_process_info(text),
            #[cfg(feature = "xml")]
            Self::TargetXml => return Platform::from_target_xml(text).map(|platform| vec![platform]),
            #[cfg(not(feature = "xml"))]
            Self::TargetXml => Err(error!(Invalid, None, "reading a target description needs the xml feature")),
            _ => {
                return parse_name(text, |name| match (self.look_up(name), self) {
                    (Some(found), _) => Ok(found),
                    (None, Self::Rustc) => Self::Llvm.read(name),
                    (None, Self::Uname) if core_named(name).is_some_and(|core| !core.machine().is_gpu()) => {
                        Ok(core_named(name).map(|core| ArchSpec::from(core).into()).into_iter().collect())
                    }
                    _ => Err(self.unknown(name)),
                });
            }
        };
        spec.map(|spec| vec![spec.into()])
    }

    fn unknown(self, name: &str) -> Error {
        let core_of = |row: &NameRow| core_named(row.platform.split(['-', ',']).next()?);
        let listed = self.names().rows.iter().filter(|row| row.usage != Usage::Out && !row.name.contains('{'));
        let cores = Core::all().filter(|_| self == Self::Uname).map(|core| (core.name(), core));
        let word =
            if self.names().rows.iter().any(|row| row.is_cpu) { name.rsplit(['/', '-']).next() } else { Some(name) };
        let likely = nearest_core(
            word.unwrap_or(name),
            listed.filter_map(|row| Some((row.name.as_str(), core_of(row)?))).chain(cores),
        );
        let what = match self {
            Self::Debian => "Debian architecture".into(),
            Self::Uname => "uname machine".into(),
            _ => format!("{self} name"),
        };
        error!(UnlistedCpu, Field::Core, "unknown {what} {name:?}").suggesting(likely.filter(|it| Some(*it) != word))
    }

    /// The schemes that have `name` as a name of their own.
    fn knowing(name: &str) -> Vec<Self> {
        let knows = |scheme: &Self, name: &str| match scheme {
            Self::Gdb => ArchSpec::is_gdb_name(name),
            _ => scheme.look_up(name).is_some(),
        };
        parse_name(name, |name| Ok(Self::all().filter(|scheme| knows(scheme, name)).collect())).unwrap_or_default()
    }
}

impl core::str::FromStr for Scheme {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        parse_name(text, |name| {
            let names = || Self::all().map(<&str>::from).collect::<Vec<_>>().join(", ");
            let unknown = || error!(Invalid, None, "unknown scheme {name:?}; the schemes are {}", names());
            Self::all().find(|scheme| <&str>::from(scheme) == name).ok_or_else(unknown)
        })
    }
}

/// # Other tools' names
impl Platform {
    /// The machine that `name` means in `scheme`. Letter case and surrounding spaces do not matter.
    ///
    /// # Errors
    ///
    /// It fails as [`Self::all_named`] does, and for a name that covers several machines.
    pub fn from_name(scheme: impl Into<Option<Scheme>>, name: &str) -> Result<Self, Error> {
        match <[Self; 1]>::try_from(Self::all_named(scheme, name)?) {
            Ok([only]) => Ok(only),
            Err(all) => Err(error!(Lossy, None, "{name:?} covers {} machines, not one", all.len())),
        }
    }

    /// Each machine that `name` covers: a wheel's `universal2` has two. A packaging tool's name means the least
    /// machine that bears it.
    ///
    /// With `None` for the scheme, it takes the one that [`Scheme::of`] gives. A triple then leaves open what it does
    /// not say, except for a core or ABI that rustc's target of that very name adds.
    ///
    /// ```
    /// let platforms = archwise::Platform::all_named(None, "manylinux_2_28_aarch64")?;
    /// assert_eq!(platforms[0].to_string(), "aarch64--linux-gnu2.28,isa=armv8.0-a,glibcxx=3.4.24,cxxabi=1.3.11,gcc=7.0.0,page=65536");
    /// # Ok::<(), archwise::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails for a name that the scheme lacks. The message names the schemes that have it.
    pub fn all_named(scheme: impl Into<Option<Scheme>>, name: &str) -> Result<Vec<Self>, Error> {
        let given = scheme.into();
        let scheme = given.unwrap_or_else(|| Scheme::of(name));
        if (given, scheme) == (None, Scheme::Llvm)
            && let Ok(Some(target)) =
                parse_name(name, |it| Ok(table::find(Scheme::Rustc, it).map(|it| it.stated_platforms().collect())))
        {
            return Ok(target);
        }
        scheme.read(name).map_err(|error| {
            let others = Scheme::knowing(name);
            let Some(first) = others.first().filter(|_| error.kind() != ErrorKind::TooLong) else { return error };
            let names = others.iter().map(<&str>::from).collect::<Vec<_>>().join(" and ");
            let given =
                if matches!(scheme, Scheme::Llvm | Scheme::Rustc) { "triple".into() } else { format!("{scheme} name") };
            error!(UnlistedCpu, Field::Core, "{name:?} is no {given}, but a name of {names}").pointing_to(*first)
        })
    }

    /// The name in `scheme` that says the most about this platform and is still true of it.
    ///
    /// ```
    /// use archwise::{Platform, Scheme};
    ///
    /// let platform = Platform::from_name(Scheme::Rustc, "armv7-unknown-linux-musleabihf")?;
    /// assert_eq!(platform.name(Scheme::Dotnet)?, "linux-musl-arm");
    /// assert!(platform.name(Scheme::Conda).is_err()); // conda's Linux has glibc
    /// # Ok::<(), archwise::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails where the scheme has no true name, and never guesses: `linux/amd64` does not say its C library,
    /// so it has no rustc name. The message then lists the names that it might have.
    pub fn name(&self, scheme: Scheme) -> Result<String, Error> {
        let possible = match scheme {
            Scheme::Gdb => self.compiler_spec().gdb_name().map(String::from).ok_or_else(Vec::new),
            Scheme::Apple => self.compiler_spec().apple_name().map(String::from).ok_or_else(Vec::new),
            Scheme::Llvm => self.compiler_spec().llvm_target().map(|it| it.triple().to_string()).ok_or_else(Vec::new),
            Scheme::TargetXml => {
                return self
                    .target_xml()
                    .ok_or_else(|| error!(Lossy, None, "GDB takes no target description for {self}"));
            }
            _ if !scheme.is_written() => return Err(error!(Invalid, None, "{scheme} is only read, and not written")),
            _ => nearest::name(scheme, self),
        };
        possible.map_err(|possible| match &possible[..possible.len().min(4)] {
            [] => error!(Lossy, None, "{scheme} has no name for {self}"),
            some => {
                let more = if some.len() < possible.len() { " and others" } else { "" };
                error!(
                    Lossy,
                    None,
                    "{self} does not say enough for a {scheme} name; it could be {}{more}",
                    some.join(", ")
                )
            }
        })
    }

    /// Its spec as a compiler takes it: with the core that its level names, and without a version of glibc or musl.
    ///
    /// ```
    /// let platform: archwise::Platform = "arm-linux-gnueabihf2.28,isa=armv7".parse()?;
    /// assert_eq!(platform.compiler_spec().to_string(), "armv7--linux-gnueabihf");
    /// # Ok::<(), archwise::Error>(())
    /// ```
    pub fn compiler_spec(&self) -> ArchSpec {
        let mut platform = self.clone();
        if matches!(self.libc(), Some(Libc::Gnu | Libc::Musl)) {
            platform.set_version(Library::Libc, None);
        }
        let core = core_named(self.core_isa()).filter(|_| self.core_isa() != self.spec.arch.isa());
        let arch = core.and_then(|core| core.in_byte_order(self.spec.byte_order())).unwrap_or(self.spec.arch);
        ArchSpec { arch, ..platform.spec }
    }
}

/// # Debian's and `uname`'s names
///
/// [`Platform::from_name`] reads these and other tools' names, and keeps what a spec cannot hold.
impl ArchSpec {
    /// From a Debian architecture, with the core and environment that `dpkg-architecture` gives it.
    ///
    /// ```
    /// use archwise::ArchSpec;
    ///
    /// assert_eq!(ArchSpec::from_debian_name("arm64")?.to_string(), "aarch64--linux-gnu");
    /// assert_eq!(ArchSpec::from_debian_name("musl-linux-armhf")?.to_string(), "arm--linux-musleabihf");
    /// # Ok::<(), archwise::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails for a name that dpkg lacks, or whose CPU or OS is not listed.
    pub fn from_debian_name(name: &str) -> Result<Self, Error> {
        Ok(Platform::from_name(Scheme::Debian, name)?.spec)
    }

    /// From what `uname -m` prints. On MIPS that says no byte order, and gives big-endian.
    ///
    /// ```
    /// assert_eq!(archwise::ArchSpec::from_uname("ppc64le\n")?.to_string(), "powerpc64le");
    /// # Ok::<(), archwise::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// It fails for an unlisted machine.
    pub fn from_uname(machine: &str) -> Result<Self, Error> {
        Ok(Platform::from_name(Scheme::Uname, machine)?.spec)
    }
}
