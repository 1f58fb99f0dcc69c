//! The rows of `data/names.tsv`, which explains their columns.

use super::index::{self, EMPTY, hash_name};
use super::inline::{Few, Text};
use crate::{Core, Environment, Machine, Os};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    Both,
    In,
    Out,
    Own,
}

/// What a row's triple has in one of its places.
pub(crate) enum Component<T> {
    Open,
    Listed(T),
    Unlisted,
}

pub(crate) struct NameRow {
    /// Among the rows of its scheme.
    pub position: u16,
    pub name: Text<47>,
    /// Without its gaps. A system has a stand-in for its core.
    pub platform: Text<95>,
    /// `None` for a system, whose CPU another row fills in. This and the next three fields repeat what `platform`
    /// says, so that most rows can be ruled out without parsing it.
    pub core: Option<Core>,
    pub level: Option<Text<15>>,
    pub os: Component<Os>,
    pub environment: Component<Environment>,
    /// The positions of the CPUs that fit. Empty if any does.
    pub cpus: Few<u16, 16>,
    pub is_cpu: bool,
    pub usage: Usage,
    /// How many numbers its `{version}` has; 0 if it has none.
    pub numbers: usize,
    /// Whether that version is also the platform's.
    pub states_version: bool,
}

/// The rows of one scheme.
pub(crate) struct Names {
    pub rows: &'static [NameRow],
    /// The positions of the rows whose names have gaps.
    pub patterns: &'static [u16],
    /// For each machine, the positions of its rows and of the systems.
    pub by_machine: &'static [(Machine, &'static [u16])],
    pub by_name: &'static [u16],
}

impl Names {
    pub const NONE: &Self = &Self { rows: &[], patterns: &[], by_machine: &[], by_name: &[] };

    /// The row that is read for just this name. There is at most one.
    pub fn named(&self, name: &str) -> Option<&'static NameRow> {
        let row_at = |position| Some(&self.rows[usize::from(position)]).filter(|row| row.name == *name);
        index::find(self.by_name, hash_name(name.as_bytes()), row_at)
    }

    pub fn patterns(&self) -> impl Iterator<Item = &'static NameRow> {
        self.rows_at(self.patterns)
    }

    pub fn of_machine(&self, machine: Machine) -> impl Iterator<Item = &'static NameRow> {
        self.rows_at(self.by_machine.iter().find(|(own, _)| *own == machine).map_or(&[], |(_, positions)| positions))
    }

    fn rows_at(&self, positions: &[u16]) -> impl Iterator<Item = &'static NameRow> {
        positions.iter().map(|position| &self.rows[usize::from(*position)])
    }
}

pub(crate) const fn index_names<const SLOTS: usize>(rows: &[NameRow]) -> [u16; SLOTS] {
    let (mut slots, mut position) = ([EMPTY; SLOTS], 0);
    while position < rows.len() {
        if !matches!(rows[position].usage, Usage::Out) {
            index::insert(&mut slots, hash_name(rows[position].name.as_bytes()), position as u16);
        }
        position += 1;
    }
    slots
}
