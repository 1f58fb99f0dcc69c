//! Where bytes come from.

use std::{fs::File, io, vec::Vec};

/// Bytes that can be read at any position: a file, a buffer, or a debugged process's memory.
///
/// ```
/// use archwise::read::Source;
///
/// let mut word = [0; 3];
/// b"archwise".read_into(4, &mut word)?;
/// assert_eq!(&word, b"wis");
/// # Ok::<(), std::io::Error>(())
/// ```
pub trait Source {
    /// How many bytes there are. Readers may ask for any of them, and for no others.
    fn byte_len(&self) -> io::Result<u64>;

    /// Fills all of `buffer` from `offset`, or fails.
    fn read_into(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

impl Source for [u8] {
    fn byte_len(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_into(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let bytes = usize::try_from(offset).ok().and_then(|offset| self.get(offset..)?.get(..buffer.len()));
        buffer.copy_from_slice(bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}

macro_rules! forward {
    ($([$($generics:tt)*] $type:ty => $inner:ty;)+) => {$(
        impl<$($generics)*> Source for $type {
            fn byte_len(&self) -> io::Result<u64> {
                <$inner>::byte_len(self)
            }

            fn read_into(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
                <$inner>::read_into(self, offset, buffer)
            }
        }
    )+};
}

forward! {
    [] Vec<u8> => [u8];
    [const N: usize] [u8; N] => [u8];
    [S: Source + ?Sized] &S => S;
}

impl Source for File {
    fn byte_len(&self) -> io::Result<u64> {
        let metadata = self.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
        }
        Ok(metadata.len())
    }

    #[cfg(unix)]
    fn read_into(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }

    /// Moves the file's cursor, so one `File` must not be read from two threads at once.
    #[cfg(not(unix))]
    fn read_into(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = self;
        io::Seek::seek(&mut file, io::SeekFrom::Start(offset))?;
        io::Read::read_exact(&mut file, buffer)
    }
}

/// A part of another source. It never asks that source for its length, so it suits an address space.
///
/// ```
/// use archwise::read::{Source, Window};
///
/// let window = Window::new(b"archwise", 4, 2);
/// assert_eq!(window.byte_len()?, 2);
/// assert!(window.read_into(0, &mut [0; 3]).is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Window<S> {
    source: S,
    offset: u64,
    size: u64,
}

impl<S> Window<S> {
    /// The `size` bytes of `source` from `offset`.
    pub fn new(source: S, offset: u64, size: u64) -> Self {
        Self { source, offset, size }
    }
}

impl<S: Source> Source for Window<S> {
    fn byte_len(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_into(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let end = offset.checked_add(buffer.len() as u64).filter(|end| *end <= self.size);
        end.and_then(|end| self.offset.checked_add(end)).ok_or(io::ErrorKind::UnexpectedEof)?;
        self.source.read_into(self.offset + offset, buffer)
    }
}
