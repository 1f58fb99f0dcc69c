//! A platform's own text.

use alloc::{format, string::String, vec::Vec};
use core::{fmt, str::FromStr};

use super::abi::{Choice, Convention, NanEncoding, World};
use super::{Library, PageSize, Platform, Scheme, isa::follows_from, isa::riscv_extensions};
use crate::spec::error::error;
use crate::spec::triple::foreign::riscv_isa;
use crate::spec::triple::hints::nearest;
use crate::spec::triple::text::{decimal, padded, parse_name, split_at_byte};
use crate::tables::generated::isa::{ISAS, isa_named};
use crate::tables::isa::{IsaKind, IsaRow};
use crate::{ArchSpec, Error, Field, FloatAbi, Machine, Version};

/// The value of `isa` that states nothing.
const ANY_LEVEL: &str = "any";

impl FromStr for Platform {
    type Err = Error;

    /// Parses a triple, which may have keys after it. Its first component may say more than a core does:
    /// `x86-64-v3`, `x86_64_v3` and `riscv32imac` keep their level and extensions.
    fn from_str(text: &str) -> Result<Self, Error> {
        parse_name(text, Self::from_clean)
    }
}

impl Platform {
    /// `text` is trimmed and in lower case.
    pub(super) fn from_clean(text: &str) -> Result<Self, Error> {
        let (triple, keys) = split_at_byte(text, b',');
        let mut platform = Self::from_triple(triple.trim())?;
        keys.into_iter().flat_map(|keys| keys.split(',')).try_for_each(|item| platform.set(item))?;
        Ok(platform)
    }

    fn from_triple(text: &str) -> Result<Self, Error> {
        let level = ["x86-64-v", "x86_64-v", "x86_64_v", "amd64-v"].iter().find_map(|start| {
            let (number, rest) = split_at_byte(text.strip_prefix(start)?, b'-');
            // After a core's name, what is no level is a vendor.
            let is_triple = matches!(*start, "x86_64-v" | "amd64-v");
            Some((format!("x86-64-v{number}"), rest)).filter(|(level, _)| !is_triple || isa_named(level).is_some())
        });
        let level = level.filter(|(level, _)| level.ends_with(|c: char| c.is_ascii_digit()));
        if let Some((level, rest)) = level.or((text == "x86-64").then(|| (text.into(), None))) {
            let platform = Self::from(format!("x86_64-{}", rest.unwrap_or_default()).parse::<ArchSpec>()?);
            return Ok(Self { isa_level: Some(platform.level_named(&level)?), ..platform });
        }
        let mut platform = Self::from(text.parse::<ArchSpec>()?);
        match split_at_byte(text, b'-').0 {
            "riscv64a23" => platform.isa_level = Some("rva23u64"),
            "thumbv7neon" | "armv7hnl" => platform.set_extensions(["neon"]),
            word => riscv_isa(word).into_iter().for_each(|(_, list)| platform.set_extensions(riscv_extensions(list))),
        }
        Ok(platform)
    }

    pub(crate) fn set_extensions<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        let mut names: Vec<String> =
            names.into_iter().map(|it| isa_named(it).map_or(it, |row| &row.name).into()).collect();
        names.sort();
        names.dedup();
        self.extensions = Some(names);
    }

    fn set(&mut self, item: &str) -> Result<(), Error> {
        let (key, value) = split_at_byte(item, b'=');
        let (key, value) = (key.trim(), value.unwrap_or_default().trim());
        match key {
            "isa" if value == ANY_LEVEL => self.isa_level = None,
            "isa" => self.isa_level = Some(self.level_named(value)?),
            "extensions" => self.set_extensions(extensions(value)?),
            Convention::KEY => self.abi.convention = Some(choice(value)?),
            FloatAbi::KEY => self.abi.float = Some(choice(value)?),
            NanEncoding::KEY => self.abi.nan = Some(choice(value)?),
            World::KEY => self.abi.world = Some(choice(value)?),
            "page" => self.page_size = Some(page_size(value)?),
            _ => {
                let library = Library::OF_GCC.into_iter().find(|library| <&str>::from(library) == key);
                let library = library.ok_or_else(|| unknown_key(key))?;
                let not_a_version =
                    || error!(Invalid, Field::Version, "{key} is {value:?}, not a version such as 3.4.24");
                self.set_version(library, Some(Version::parse(value).ok_or_else(not_a_version)?));
            }
        }
        Ok(())
    }

    /// A level fits if it builds on the core's instructions or shares them.
    pub(crate) fn level_named(&self, name: &str) -> Result<&'static str, Error> {
        let core = self.spec.arch.isa();
        let is_of_core = |row| isa_named(core).is_some_and(|it| it.implies.contains(row) || it.may_be.contains(row));
        let fits = |row: &&'static IsaRow| match row.kind {
            IsaKind::Core => row.name == *core || follows_from(core, &row.name),
            IsaKind::Level => follows_from(core, &row.name) || is_of_core(row),
            IsaKind::Profile => self.spec.machine() == Machine::RiscV,
            IsaKind::Extension | IsaKind::Abi => false,
        };
        isa_named(name).filter(fits).map(|row| row.name.as_str()).ok_or_else(|| {
            let name = isa_named(name).map_or(name, |row| &row.name);
            let likely = nearest(name, ISAS.iter().filter(fits).map(|row| row.name.as_str()));
            error!(Invalid, Field::IsaLevel, "{name:?} is no level of {}", self.spec.arch.name()).suggesting(likely)
        })
    }
}

fn extensions(list: &str) -> Result<Vec<&str>, Error> {
    let names: Vec<_> = list.split('+').map(str::trim).filter(|name| !name.is_empty()).collect();
    let is_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    match names.iter().find(|name| !is_name(name)) {
        Some(bad) => Err(error!(Invalid, Field::Extension, "{bad:?} is not the name of an extension")),
        None => Ok(names),
    }
}

fn choice<C: Choice>(value: &str) -> Result<C, Error> {
    crate::spec::triple::text::one_of(value, C::KEY, Some(C::FIELD))
}

fn page_size(value: &str) -> Result<u64, Error> {
    let size = decimal::<u64>(value).filter(|size| size.is_power_of_two() && *size >= PageSize::SMALLEST);
    size.ok_or_else(|| error!(Invalid, Field::PageSize, "page is {value:?}, not a size in bytes such as 4096 or 16384"))
}

fn unknown_key(key: &str) -> Error {
    let keys = "isa, extensions, abi, float, nan, world, glibcxx, cxxabi, gcc and page";
    error!(Invalid, None, "unknown key {key:?}; after a platform's triple come the keys {keys}")
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        padded(f, |f| {
            let triple = format!("{}", self.spec);
            f.write_str(&triple)?;
            // Alone, this triple would be taken for rustc's target of that name, which says more.
            let is_bare = *self == Self::from(self.spec.clone());
            let is_mistakable =
                is_bare && Scheme::Rustc.names().named(&triple).is_some_and(|it| it.platform != *triple);
            write_key(f, "isa", if is_mistakable { Some(ANY_LEVEL) } else { self.isa_level })?;
            write_key(f, "extensions", self.extensions.as_ref().map(|names| names.join("+")))?;
            write_choice(f, self.abi.convention)?;
            write_choice(f, self.abi.float)?;
            write_choice(f, self.abi.nan)?;
            write_choice(f, self.abi.world)?;
            for library in Library::OF_GCC {
                write_key(f, library.into(), self.version_of(library))?;
            }
            write_key(f, "page", self.page_size)
        })
    }
}

fn write_key(f: &mut dyn fmt::Write, key: &str, value: Option<impl fmt::Display>) -> fmt::Result {
    value.map_or(Ok(()), |value| write!(f, ",{key}={value}"))
}

fn write_choice<C: Choice>(f: &mut dyn fmt::Write, value: Option<C>) -> fmt::Result {
    write_key(f, C::KEY, value.map(Into::<&str>::into))
}

impl fmt::Debug for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Platform({self})")
    }
}
