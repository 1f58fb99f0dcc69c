//! The least platform that runs several pieces of code, and the least name that is true of them.

use alloc::{format, string::String, vec::Vec};

use super::nearest::{joined_facts, version_in_names};
use super::system::System;
use super::table::{self, Filled};
use super::{Library, Platform, Scheme};
use crate::spec::triple::environment::Libc;
use crate::tables::generated::promises::MANYLINUX;
use crate::tables::{isa::IsaKind, platforms::Usage};
use crate::{Core, Environment, Field, Os, Version};

/// musl has no symbol versions, so only its latest series is known to have all that a file needs.
const NEWEST_MUSL: &[u32] = &[1, 2];
/// Python runs on no older Android.
const OLDEST_ANDROID: &[u32] = &[21];

impl Platform {
    /// With all that `other` needs too. Where the two cannot share a machine, one of them will not run on the result.
    pub(crate) fn raised_to(&self, other: &Self) -> Self {
        let is_enough = other.spec.arch == Core::Cil || self.implies(other.core_isa());
        let mut both = self.clone();
        if !is_enough {
            both.spec.arch = other.spec.arch;
            both.isa_level = other.level_of(&[IsaKind::Core]).or(self.level_above_core());
        }
        if let Some(level) = other.level_above_core()
            && (both.isa_level.is_none() || !both.implies(level))
        {
            both.isa_level = Some(level);
        }
        if self.extensions.is_some() || other.extensions.is_some() {
            both.set_extensions(self.extensions.iter().chain(&other.extensions).flatten().map(String::as_str));
        }
        both.spec.vendor = self.spec.vendor.clone().or(other.spec.vendor.clone());
        both.spec.os = self.spec.os.clone().or(other.spec.os.clone());
        both.spec.os_version = Version::newer(self.spec.os_version, other.spec.os_version);
        both.spec.environment = match (self.spec.environment(), other.spec.environment()) {
            // On Windows each file brings its own runtime, and only Cygwin's is the machine's.
            (own, others) if own != others && both.spec.os == Some(Os::Windows) => {
                own.into_iter().chain(others).find(|it| **it == Environment::Cygnus).cloned()
            }
            (Some(own), Some(others)) if own != others => {
                joined_facts(own, others).and_then(|facts| facts.environment()).or(Some(own.clone()))
            }
            (own, others) => own.or(others).cloned(),
        };
        both.abi = self.abi.or(other.abi);
        for library in Library::ALL {
            both.raise_version(library, other.version_of(library));
        }
        both.page_size = self.page_size.into_iter().chain(other.page_size).min();
        both
    }

    /// Without a page size that no machine of its kind exceeds. Code that states no OS is most often for Linux.
    pub(crate) fn without_needless_page_size(mut self) -> Self {
        let mut kind = Self::from(self.spec.clone());
        kind.spec.os.get_or_insert(Os::Linux);
        let largest = kind.baseline().and_then(|baseline| baseline.page_size).or(self.certain_page_size());
        self.page_size.take_if(|size| largest.is_none_or(|largest| largest <= *size));
        self
    }

    /// What it asks for that another machine of its kind may lack, each in a few words such as `glibc 2.28`.
    pub(crate) fn bounds(&self) -> Vec<(Field, String)> {
        let mut bounds = Vec::new();
        if self.has_lesser_cores() {
            bounds.push((Field::Core, self.spec.arch.name().into()));
        }
        let least_level = self.baseline().and_then(|baseline| baseline.isa_level);
        bounds.extend(
            self.isa_level.filter(|level| Some(*level) != least_level).map(|level| (Field::IsaLevel, level.into())),
        );
        bounds.extend(self.extensions.iter().flatten().map(|name| (Field::Extension, name.clone())));
        if let Some(System { os, version: Some(version), .. }) = System::of(&self.spec) {
            bounds.push((Field::Version, format!("{os} {version}")));
        }
        for library in Library::ALL {
            bounds
                .extend(self.version_of(library).map(|version| (Field::Version, self.version_name(library, version))));
        }
        bounds.extend(
            self.page_size.map(|size| (Field::PageSize, format!("pages of at most {}", super::PageSize(size)))),
        );
        bounds
    }

    /// The name that asks the least of a machine, among those on which this code `runs`. A wheel tag with a version comes
    /// before one such as `linux_x86_64`, which promises nothing.
    pub(crate) fn least_name(&self, scheme: Scheme, runs: impl Fn(&Self) -> bool) -> Option<String> {
        let mut rows =
            table::written_for(scheme, self.spec.machine(), |row| row.core.is_some() || row.may_have_os_of(&self.spec));
        rows.retain(|filled| filled.row.usage == Usage::Both);
        let mut true_tags = Vec::new();
        for tag in rows.iter().flat_map(|row| self.tags_to_try(*row)) {
            if let Some(meaning) = tag.platforms().last()
                && runs(&meaning)
            {
                true_tags.push((tag, meaning.instruction_count()));
            }
        }
        let oldest = true_tags.iter().min_by_key(|(tag, instructions)| (tag.version.is_none(), *instructions));
        oldest.map(|(tag, _)| tag.name())
    }

    /// The versions of one row that may be the oldest true one, from the oldest on.
    fn tags_to_try(&self, row: Filled<'static>) -> Vec<Filled<'static>> {
        if row.row.numbers == 0 {
            return [row].into();
        }
        let needed = version_in_names(&self.spec);
        let versions: Vec<_> = match row.stated_platforms().last().and_then(|system| system.libc()) {
            Some(Libc::Gnu) => manylinux_versions(row.cpu.map_or("", |cpu| &cpu.name), needed),
            Some(Libc::Musl) => Version::new(NEWEST_MUSL).into_iter().collect(),
            Some(Libc::Bionic) => Version::newer(needed, Version::new(OLDEST_ANDROID)).into_iter().collect(),
            // A tag has fewer numbers than a system's version, so it may take the next release.
            _ => needed.into_iter().flat_map(and_next_releases).collect(),
        };
        versions.into_iter().map(|version| row.with_version(version)).collect()
    }
}

/// Those that have a policy. The `needed` glibc is a tag of its own only if it is newer than all of them.
fn manylinux_versions(cpu: &str, needed: Option<Version>) -> Vec<Version> {
    let policies = MANYLINUX.iter().filter(|row| row.cpus.contains(&cpu));
    let mut versions: Vec<_> = policies.filter_map(|row| Version::new(row.glibc)).collect();
    if let (Some(needed), Some(newest)) = (needed, versions.last())
        && needed.is_after(*newest)
    {
        versions.push(needed);
    }
    versions
}

fn and_next_releases(version: Version) -> impl Iterator<Item = Version> {
    let (major, minor) = (version.number(0), version.number(1));
    let next = [Version::new(&[major, minor.saturating_add(1)]), Version::new(&[major.saturating_add(1)])];
    [Some(version)].into_iter().chain(next).flatten()
}
