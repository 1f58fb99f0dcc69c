//! Texts and lists that lie in their row, for the long tables.
//!
//! A pointer in a static row must be filled in each time a program starts, so the system copies every page that has
//! one. A page without pointers costs nothing until it is read, and all processes share it.

use core::{fmt, ops::Deref};

/// A text of at most `ROOM` bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Text<const ROOM: usize> {
    len: u8,
    bytes: [u8; ROOM],
}

pub(crate) const fn text<const ROOM: usize>(text: &str) -> Text<ROOM> {
    assert!(ROOM <= u8::MAX as usize, "a length must fit in a byte");
    assert!(text.len() <= ROOM, "the text is longer than its field has room for");
    let mut bytes = [0; ROOM];
    bytes.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
    Text { len: text.len() as u8, bytes }
}

impl<const ROOM: usize> Text<ROOM> {
    /// Quicker than [`Self::as_str`], which must check its bytes.
    #[inline]
    pub const fn as_bytes(&self) -> &[u8] {
        self.bytes.split_at(self.len as usize).0
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        str::from_utf8(self.as_bytes()).expect("it was made of a whole text")
    }
}

impl<const ROOM: usize> Deref for Text<ROOM> {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<const ROOM: usize> fmt::Debug for Text<ROOM> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl<const ROOM: usize> PartialEq<str> for Text<ROOM> {
    fn eq(&self, other: &str) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}

/// A list of at most `ROOM` items.
#[derive(Clone, Copy)]
pub(crate) struct Few<T, const ROOM: usize>([Option<T>; ROOM]);

pub(crate) const fn few<T: Copy, const ROOM: usize>(items: &[T]) -> Few<T, ROOM> {
    assert!(items.len() <= ROOM, "the list is longer than its field has room for");
    let (mut places, mut index) = ([None; ROOM], 0);
    while index < items.len() {
        places[index] = Some(items[index]);
        index += 1;
    }
    Few(places)
}

impl<T, const ROOM: usize> Few<T, ROOM> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map_while(Option::as_ref)
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn contains(&self, item: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|own| own == item)
    }
}
