//! Where the bit fields of an AMD kernel descriptor lie.

use super::Generation;
use super::generated::descriptor::{BIT_FIELDS, DescriptorField};

#[derive(Clone, Copy)]
pub(crate) enum Word {
    Rsrc1,
    Rsrc2,
    Rsrc3,
    Properties,
    Preload,
}

pub(crate) struct BitPlace {
    pub word: Word,
    pub low_bit: u32,
    pub bits: u32,
    /// Empty for the fallback place.
    pub generations: &'static [Generation],
}

pub(crate) struct BitFieldRow {
    pub field: DescriptorField,
    pub name: &'static str,
    pub places: &'static [BitPlace],
}

impl DescriptorField {
    /// The name in AMDGPUUsage, in lower case.
    pub fn name(self) -> &'static str {
        BIT_FIELDS[self as usize].name
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        BIT_FIELDS.iter().map(|row| row.field)
    }

    pub(crate) fn place(self, generation: Option<Generation>) -> Option<&'static BitPlace> {
        let places = BIT_FIELDS[self as usize].places;
        let own = generation.and_then(|own| places.iter().find(|place| place.generations.contains(&own)));
        own.or_else(|| places.iter().find(|place| place.generations.is_empty()))
    }
}
