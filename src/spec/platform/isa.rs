//! What a platform's instruction set has, with all that follows from it.

use alloc::{string::String, vec::Vec};

use super::Platform;
use crate::tables::generated::isa::isa_named;
use crate::tables::isa::{IsaKind, IsaRow, IsaSet};
use crate::{FloatAbi, Machine};

impl Platform {
    /// Its core as `data/isa.tsv` names it, or the more precise core that its level gives.
    pub(super) fn core_isa(&self) -> &'static str {
        self.level_of(&[IsaKind::Core]).unwrap_or(self.spec.arch.isa())
    }

    /// Its level, unless that only names a more precise core.
    pub(super) fn level_above_core(&self) -> Option<&'static str> {
        self.level_of(&[IsaKind::Level, IsaKind::Profile])
    }

    pub(super) fn level_of(&self, kinds: &[IsaKind]) -> Option<&'static str> {
        self.isa_level.filter(|level| isa_named(level).is_some_and(|row| kinds.contains(&row.kind)))
    }

    /// Whether its core adds to another, as `armv7` does.
    #[cfg(feature = "read")]
    pub(super) fn has_lesser_cores(&self) -> bool {
        implied_by(self.spec.arch.isa()).rows().any(|row| row.kind == IsaKind::Core)
    }

    /// The words among its [extensions](Self::extensions) that the tables do not list. Code with an extension of that
    /// very name runs on it, but such a word is more often a typing mistake.
    ///
    /// ```
    /// let platform: archwise::Platform = "armv7,extensions=neon-vfpv4+nenon".parse()?;
    /// assert!(platform.unlisted_extensions().eq(["nenon"]));
    /// # Ok::<(), archwise::Error>(())
    /// ```
    pub fn unlisted_extensions(&self) -> impl Iterator<Item = &str> {
        self.extensions.iter().flatten().map(String::as_str).filter(|name| isa_named(name).is_none())
    }

    /// The core, level and extensions that it states.
    pub(super) fn stated(&self) -> impl Iterator<Item = &str> {
        let extensions = self.extensions.iter().flatten().map(String::as_str);
        [self.spec.arch.isa()].into_iter().chain(self.isa_level).chain(extensions)
    }

    /// What it states that the table lists, with all that follows from that.
    pub(super) fn instructions(&self) -> IsaSet {
        self.stated().filter_map(isa_named).fold(IsaSet::default(), IsaSet::with)
    }

    /// What it states that the table does not list.
    pub(super) fn unlisted_instructions(&self) -> impl Iterator<Item = &str> {
        self.stated().filter(|name| isa_named(name).is_none())
    }

    /// Of two platforms for one CPU, the richer one has more.
    pub(crate) fn instruction_count(&self) -> usize {
        self.instructions().len() + self.unlisted_instructions().count()
    }

    /// Whether it certainly has this core's instructions, this level or this extension.
    pub(crate) fn has(&self, name: &str) -> bool {
        let is_made_up = |row: &IsaRow| row.ways().any(|mut parts| parts.all(|part| self.implies(part)));
        self.implies(name) || isa_named(name).is_some_and(is_made_up)
    }

    /// [`Self::has`], but for what it has only under other names.
    pub(super) fn implies(&self, name: &str) -> bool {
        let row = isa_named(name);
        self.stated().any(|own| own == name || row.is_some_and(|row| implied_by(own).contains(row)))
    }

    /// Whether it is named so loosely that it may have this core's instructions or this level.
    pub(crate) fn may_have(&self, name: &str) -> bool {
        self.left_open().has(name)
    }

    /// The cores and levels that its name does not rule out.
    pub(super) fn left_open(&self) -> &'static IsaSet {
        isa_named(self.core_isa())
            .filter(|_| self.level_above_core().is_none())
            .map_or(IsaSet::EMPTY, |row| &row.may_be)
    }

    /// The extensions that code for it may use: those that it lists, and those of its core, profile and float ABI.
    pub(super) fn used_extensions(&self) -> impl Iterator<Item = &str> {
        let of_abi = self.extension_of_abi();
        let of_level = implied_by(self.isa_level.unwrap_or(self.core_isa())).rows();
        let of_level = of_level.filter(|row| row.kind == IsaKind::Extension).map(|row| row.name.as_str());
        self.extensions.iter().flatten().map(String::as_str).chain(of_level.chain(of_abi).map(|name| name as &str))
    }

    /// RISC-V's float ABIs each take the extension with floats of their width.
    pub(super) fn extension_of_abi(&self) -> Option<&'static str> {
        match (self.spec.machine(), self.float_abi()?) {
            (Machine::RiscV, FloatAbi::Single) => Some("f"),
            (Machine::RiscV, FloatAbi::Double) => Some("d"),
            (Machine::RiscV, FloatAbi::Quad) => Some("q"),
            _ => None,
        }
    }

    /// Whether it has all that `code` uses of this extension. RISC-V's C is Zca, with the short loads and stores of
    /// whichever floats there are.
    pub(super) fn serves(&self, extension: &str, code: &Self) -> bool {
        let has_parts_of_c = || {
            let needs_zcf = code.has("f") && code.spec.address_size() == 4;
            self.has("zca") && (!needs_zcf || self.has("zcf")) && (!code.has("d") || self.has("zcd"))
        };
        self.has(extension) || (extension == "c" && has_parts_of_c())
    }

    /// Whether an extension that it is not known to have is one that it lacks.
    pub(crate) fn lists_extensions(&self) -> bool {
        self.extensions.is_some() || self.level_of(&[IsaKind::Profile]).is_some()
    }
}

fn implied_by(name: &str) -> &'static IsaSet {
    isa_named(name).map_or(IsaSet::EMPTY, |row| &row.implies)
}

pub(super) fn follows_from(name: &str, other: &str) -> bool {
    implied_by(other).has(name)
}

/// The extensions that `name` is short for, as `g` is. Any other is its own only part.
pub(super) fn parts_of(name: &str) -> Vec<&str> {
    let mut ways = isa_named(name).into_iter().flat_map(IsaRow::ways).map(Vec::from_iter);
    match (ways.next(), ways.next()) {
        (Some(parts), None) if parts.iter().all(|part| follows_from(part, name)) => parts,
        _ => [name].into(),
    }
}

/// Whether LLVM counts it as an extension although it is a choice of the ABI.
#[cfg(feature = "read")]
pub(crate) fn is_choice_of_abi(name: &str) -> bool {
    isa_named(name).is_some_and(|row| row.kind == IsaKind::Abi)
}

/// The extensions in what follows `rv32` or `rv64`: `gc`, `imac_zicsr` or `i2p1_m2p0_zve32x1p0`.
pub(crate) fn riscv_extensions(list: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for word in list.split('_').filter(|word| word.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit())) {
        // A longer name may follow the single letters without a `_`.
        let (letters, long) = word.split_at(word.find(['z', 's', 'x']).unwrap_or(word.len()));
        names.extend(letters.matches(|c: char| c.is_ascii_lowercase() && c != 'p'));
        names.extend(Some(without_version(long)).filter(|name| !name.is_empty()));
    }
    names
}

fn without_version(name: &str) -> &str {
    let digit = |c: char| c.is_ascii_digit();
    let major =
        name.trim_end_matches(digit).strip_suffix('p').filter(|it| it.ends_with(digit) && name.ends_with(digit));
    major.map_or(name, |rest| rest.trim_end_matches(digit))
}
