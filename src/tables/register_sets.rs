//! The rows of `data/registers.tsv` and `data/views.tsv`, which explain their columns, and the indexes to them.

use core::ops::Range;

use super::index::{self, EMPTY, hash_name};
use super::inline::{Few, Text};
use super::units::Units;

/// What kind of value a register is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum RegisterClass {
    /// Integers and addresses. On an AMD GPU these are the scalar registers.
    General,
    /// Floating-point numbers.
    Float,
    /// Vectors and their masks.
    Vector,
    /// The state of the machine, such as its flags.
    Special,
}

pub(crate) struct RegisterRow {
    pub name: Text<15>,
    /// Where they are among [`RegisterSet::aliases`].
    pub aliases: Range<u16>,
    pub class: RegisterClass,
    /// `None` is the width of the general registers.
    pub bits: Option<u16>,
    /// The last of these that a chip has the units for replaces `bits`.
    pub other_widths: Few<(Units, u16), 5>,
    /// In the order of [`Numbering`].
    pub numbers: [Option<u16>; 3],
    pub breakpad: Option<Text<15>>,
    pub units: Units,
    /// Those of its aliases that name other bits than it does.
    pub views: Few<ViewRow, 4>,
    /// The position of the register that it is a part of, and its offset there.
    pub within: Option<(u16, u8)>,
}

#[derive(Clone, Copy)]
pub(crate) struct ViewRow {
    /// Its place among the register's names. The register's own is the first, and its aliases follow.
    pub name: u8,
    pub bits: u16,
    pub offset: u8,
    pub units: Units,
}

#[derive(Clone, Copy)]
pub(crate) enum Numbering {
    Dwarf,
    EhFrame,
    Perf,
}

pub(crate) struct RegisterSet {
    pub rows: &'static [RegisterRow],
    pub aliases: &'static [&'static str],
    /// In the order of [`Numbering`]. An entry is a position in `rows`.
    pub by_number: [&'static [u16]; 3],
    /// An entry counts [`MOST_NAMES`] for each row, and then the names of its own row.
    pub by_name: &'static [u16],
}

const MOST_NAMES: usize = 8;

pub(crate) static NO_REGISTERS: RegisterSet =
    RegisterSet { rows: &[], aliases: &[], by_number: [&[]; 3], by_name: &[] };

impl RegisterSet {
    /// The position of the register.
    #[inline]
    pub fn numbered(&self, numbering: Numbering, number: u16) -> Option<u16> {
        index::find(self.by_number[numbering as usize], number.into(), |position| {
            (self.rows.get(usize::from(position))?.numbers[numbering as usize] == Some(number)).then_some(position)
        })
    }

    /// The position of the register, and the place of `name` among its names.
    #[inline]
    pub fn named(&self, name: &str) -> Option<(u16, u8)> {
        index::find(self.by_name, hash_name(name.as_bytes()), |entry| {
            let (position, place) = (usize::from(entry) / MOST_NAMES, usize::from(entry) % MOST_NAMES);
            let row = self.rows.get(position)?;
            let own = if place == 0 { row.name.as_bytes() } else { self.name_at(row, place as u8).as_bytes() };
            own.eq_ignore_ascii_case(name.as_bytes()).then_some((position as u16, place as u8))
        })
    }

    #[inline]
    pub fn aliases_of(&self, row: &RegisterRow) -> &'static [&'static str] {
        &self.aliases[row.aliases.start.into()..row.aliases.end.into()]
    }

    #[inline]
    pub fn name_at(&self, row: &'static RegisterRow, place: u8) -> &'static str {
        match place {
            0 => &row.name,
            _ => self.aliases_of(row)[usize::from(place) - 1],
        }
    }
}

pub(crate) const fn index_numbers<const SLOTS: usize>(rows: &[RegisterRow], numbering: Numbering) -> [u16; SLOTS] {
    let (mut slots, mut position) = ([EMPTY; SLOTS], 0);
    while position < rows.len() {
        if let Some(number) = rows[position].numbers[numbering as usize] {
            index::insert(&mut slots, number as u32, position as u16);
        }
        position += 1;
    }
    slots
}

pub(crate) const fn index_names<const SLOTS: usize>(rows: &[RegisterRow], aliases: &[&str]) -> [u16; SLOTS] {
    let (mut slots, mut position) = ([EMPTY; SLOTS], 0);
    while position < rows.len() {
        let (row, entry) = (&rows[position], (position * MOST_NAMES) as u16);
        index::insert(&mut slots, hash_name(row.name.as_bytes()), entry);
        let mut alias = row.aliases.start;
        while alias < row.aliases.end {
            let place = alias - row.aliases.start + 1;
            assert!((place as usize) < MOST_NAMES);
            index::insert(&mut slots, hash_name(aliases[alias as usize].as_bytes()), entry + place);
            alias += 1;
        }
        position += 1;
    }
    slots
}
