//! Hash tables that the compiler fills, so that a lookup needs no search and no set-up.
//!
//! A table is a slice of slots, some of them empty. An entry lies in the first empty slot at or after its hash's own.

/// No entry is this large.
pub(crate) const EMPTY: u16 = u16::MAX;

/// It ignores letter case.
#[inline]
pub(crate) const fn hash_name(name: &[u8]) -> u32 {
    const LOWER_CASE: u8 = 0x20;
    let (mut rest, mut hash) = (name, 0u32);
    while let [byte, later @ ..] = rest {
        (hash, rest) = (hash.wrapping_mul(33).wrapping_add((*byte | LOWER_CASE) as u32), later);
    }
    hash
}

/// The golden ratio spreads a run of numbers evenly.
#[inline]
const fn own_slot(hash: u32, slot_count: usize) -> usize {
    ((hash.wrapping_mul(0x9e37_79b9) as u64 * slot_count as u64) >> 32) as usize
}

#[inline]
const fn next_slot(slot: usize, slot_count: usize) -> usize {
    if slot + 1 < slot_count { slot + 1 } else { 0 }
}

pub(crate) const fn insert(slots: &mut [u16], hash: u32, entry: u16) {
    let mut slot = own_slot(hash, slots.len());
    while slots[slot] != EMPTY {
        slot = next_slot(slot, slots.len());
    }
    slots[slot] = entry;
}

/// What `accept` makes of the first entry that it takes, among those that may have this hash.
#[inline]
pub(crate) fn find<T>(slots: &[u16], hash: u32, accept: impl Fn(u16) -> Option<T>) -> Option<T> {
    let mut slot = own_slot(hash, slots.len());
    loop {
        let entry = *slots.get(slot).filter(|entry| **entry != EMPTY)?;
        if let Some(found) = accept(entry) {
            return Some(found);
        }
        slot = next_slot(slot, slots.len());
    }
}
