//! The name in a scheme that says the most that is true of a platform.

use alloc::{string::String, vec::Vec};

use super::{Platform, Scheme, system::System, table};
use crate::spec::triple::environment::EnvironmentFacts;
use crate::tables::generated::isa::isa_named;
use crate::tables::isa::{IsaKind, IsaRow};
use crate::tables::platforms::{Component, NameRow};
use crate::{ArchSpec, Environment, Os, Vendor, Version};

/// A name that the platform does not contradict.
struct Candidate {
    row: table::Filled<'static>,
    meaning: Platform,
}

/// Of two true names, the one with the greater value is nearer. The fields count in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Nearness {
    is_of_no_other_vendor: bool,
    /// The instructions that it takes for granted beyond those that the platform states.
    assumed_instructions: core::cmp::Reverse<usize>,
    states_os: bool,
    states_environment: bool,
    has_same_environment: bool,
    states_version: bool,
    has_same_special_vendor: bool,
    instructions: usize,
    has_same_core: bool,
    has_same_level: bool,
    has_same_vendor: bool,
}

/// The nearest true name. Otherwise the names that would be true if the platform said more, which may be none.
pub(super) fn name(scheme: Scheme, platform: &Platform) -> Result<String, Vec<String>> {
    // No machine is below its baseline, so a name that promises just that assumes nothing.
    let platform = &mut platform.clone();
    platform.take_baseline();
    let mut candidates = Vec::new();
    for row in rows_worth_parsing(scheme, platform) {
        for meaning in row.platforms() {
            if meaning == *platform {
                return Ok(row.name());
            }
            if may_describe(&meaning, platform) {
                candidates.push(Candidate { row, meaning });
            }
        }
    }
    let is_true = |candidate: &&Candidate| is_stated_by(&candidate.meaning, platform);
    let true_names: Vec<_> = candidates.iter().filter(is_true).collect();
    let rivals = match true_names[..] {
        [] => return Err(names_of(&candidates)),
        [only] => return Ok(only.row.name()),
        _ => nearest_with_rivals(&true_names, platform),
    };
    <[String; 1]>::try_from(names_of(rivals)).map(|[only]| only)
}

/// The nearest name, and those over which it would be a guess. Of two spellings for one machine, the first is the usual one.
fn nearest_with_rivals<'a>(true_names: &[&'a Candidate], platform: &Platform) -> Vec<&'a Candidate> {
    let ranked: Vec<_> = true_names.iter().map(|it| (*it, nearness(&it.meaning, platform))).collect();
    let Some((best, best_nearness)) = ranked.iter().rev().max_by_key(|(_, nearness)| nearness) else {
        return Vec::new();
    };
    let is_rival = |other: &Candidate, nearness: &Nearness| {
        let is_tie = nearness == best_nearness && best.meaning != other.meaning;
        let has_other_abi = match (best.meaning.abi.convention, other.meaning.abi.convention) {
            (Some(own), Some(others)) => own != others && platform.abi_name().is_none(),
            _ => false,
        };
        is_tie || (has_other_abi && best_nearness.assumed_instructions.0 > 0)
    };
    let rivals = ranked.iter().filter(|(other, nearness)| core::ptr::eq(*other, *best) || is_rival(other, nearness));
    rivals.map(|(candidate, _)| *candidate).collect()
}

fn names_of<'a>(candidates: impl IntoIterator<Item = &'a Candidate>) -> Vec<String> {
    let mut names = Vec::new();
    for name in candidates.into_iter().map(|candidate| candidate.row.name()) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// Those that their columns do not rule out, with the platform's version.
fn rows_worth_parsing(scheme: Scheme, platform: &Platform) -> impl Iterator<Item = table::Filled<'static>> {
    let spec = &platform.spec;
    let (present, left_open) = (platform.instructions(), platform.left_open());
    // A profile, or a level that is made up of others, takes more than a look at the sets.
    let may_reach = |isa: &IsaRow| {
        present.contains(isa) || left_open.contains(isa) || isa.kind == IsaKind::Profile || !isa.same_as.is_empty()
    };
    let is_worth_parsing = |row: &NameRow| {
        row.may_have_os_of(spec) && row.may_have_environment_of(spec) && row.isa().is_none_or(may_reach)
    };
    let rows = table::written_for(scheme, spec.machine(), is_worth_parsing).into_iter();
    rows.filter_map(
        |row| if row.row.numbers == 0 { Some(row) } else { Some(row.with_version(version_in_names(spec)?)) },
    )
}

impl NameRow {
    /// The most precise core or level that it states.
    fn isa(&self) -> Option<&'static IsaRow> {
        isa_named(self.level.as_deref().unwrap_or(self.core?.isa()))
    }

    fn may_have_environment_of(&self, spec: &ArchSpec) -> bool {
        self.environment.may_fit(spec.environment(), Environment::unlisted, environments_fit)
    }

    pub(super) fn may_have_os_of(&self, spec: &ArchSpec) -> bool {
        self.os.may_fit(spec.os(), Os::unlisted, is_same_os)
    }
}

impl<T> Component<T> {
    fn may_fit(&self, own: Option<&T>, unlisted: fn(&T) -> Option<&str>, fits: fn(&T, &T) -> bool) -> bool {
        match (self, own) {
            (Self::Open, _) | (_, None) => true,
            (Self::Listed(named), Some(own)) => fits(own, named),
            (Self::Unlisted, Some(own)) => unlisted(own).is_some(),
        }
    }
}

/// That of its C library, or else of its OS. No wheel for a Mac names a system older than its processor.
pub(super) fn version_in_names(spec: &ArchSpec) -> Option<Version> {
    match System::of(spec) {
        Some(system) if *system.os == Os::MacOs => system.version.and(Version::newer(system.version, system.floor())),
        Some(system) if *system.os != Os::Linux => system.version,
        _ => spec.environment_version,
    }
}

fn is_same_os(own: &Os, named: &Os) -> bool {
    System::comparable(own) == System::comparable(named)
}

fn environments_fit(own: &Environment, named: &Environment) -> bool {
    own == named || joined_facts(own, named).is_some()
}

/// Nothing that the platform says contradicts the name.
fn may_describe(named: &Platform, platform: &Platform) -> bool {
    let (own, other) = (&platform.spec, &named.spec);
    let has_system = own.os().zip(other.os()).is_none_or(|(own, named)| is_same_os(own, named))
        && own.environment().zip(other.environment()).is_none_or(|(own, named)| environments_fit(own, named));
    has_system && if own.machine().is_gpu() { other.is_compatible_match(own) } else { named.is_run_by(platform) }
}

pub(super) fn joined_facts(left: &Environment, right: &Environment) -> Option<EnvironmentFacts> {
    left.facts()?.join(right.facts()?)
}

/// The platform says all that the name's triple does. A name's level and ABI are only its tool's baseline, so it
/// is enough that the platform does not contradict those.
fn is_stated_by(named: &Platform, platform: &Platform) -> bool {
    let has_core = platform.implies(named.spec.arch.isa());
    let has_os = named.spec.os().is_none_or(|named| platform.spec.os().is_some_and(|own| is_same_os(own, named)));
    has_core && has_os && is_environment_stated_by(&named.spec, platform)
}

fn is_environment_stated_by(named: &ArchSpec, platform: &Platform) -> bool {
    let Some(environment) = named.environment() else { return true };
    let Some(wanted) = environment.facts() else { return platform.spec.environment() == Some(environment) };
    let stated = platform.spec.environment().and_then(Environment::facts).unwrap_or_default();
    let has_abi = wanted.abi.is_none() || wanted.abi == stated.abi || is_abi_implied(named, platform);
    let has_libc = wanted.libc.is_none() || wanted.libc == stated.libc;
    has_abi && has_libc
}

/// `mips64-linux-gnu` has the ABI that `gnuabi64` spells out, and `float=hard` that of `eabihf`.
fn is_abi_implied(named: &ArchSpec, platform: &Platform) -> bool {
    let named = Platform::from(named.clone());
    let has_convention = named.abi_name().is_some() && named.abi_name() == platform.abi_name();
    let has_float_abi = named.float_abi().is_some() && named.float_abi() == platform.float_abi();
    has_convention || has_float_abi
}

fn nearness(named: &Platform, platform: &Platform) -> Nearness {
    let (own, other) = (&platform.spec, &named.spec);
    let beyond = named.instructions().without(&platform.instructions()).rows().map(|row| row.name.as_str());
    let assumed = beyond.chain(named.unlisted_instructions()).filter(|name| !platform.has(name));
    let has_special_vendor = !matches!(other.vendor(), None | Some(Vendor::Unknown | Vendor::Pc | Vendor::Apple));
    let has_same_vendor = other.vendor == own.vendor;
    Nearness {
        is_of_no_other_vendor: !has_special_vendor || has_same_vendor,
        assumed_instructions: core::cmp::Reverse(assumed.count()),
        states_os: other.os.is_some(),
        states_environment: other.environment.is_some(),
        has_same_environment: other.environment.is_some() && other.environment == own.environment,
        states_version: other.os_version.or(other.environment_version).is_some(),
        has_same_special_vendor: has_special_vendor && has_same_vendor,
        instructions: named.instruction_count(),
        has_same_core: other.arch == own.arch,
        has_same_level: named.isa_level == platform.isa_level,
        has_same_vendor,
    }
}
