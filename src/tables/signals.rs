//! The rows of `data/signals.tsv`, which explains their columns.

use super::{Machine, inline::Text};

pub(crate) type NumberedName = (u8, Text<15>);

pub(crate) struct SignalsRow {
    pub os: &'static str,
    /// Empty for any machine.
    pub machines: &'static [Machine],
    /// By number, with each signal's own name before its others.
    pub signals: &'static [NumberedName],
}
