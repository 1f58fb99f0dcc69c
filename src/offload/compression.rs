//! Compressed streams, decoded no further than they are needed.

use std::io::{self, BufReader, Read};
use std::{boxed::Box, fmt, vec, vec::Vec};

use once_cell::sync::OnceCell;

use crate::read::Error;
use crate::read::error::{Result, fault, malformed};
use crate::read::image::Compressed;
use crate::read::region::{Fields, Region};

/// The most that one byte of an LZ4 block can stand for.
const LZ4_MAX_RATIO: u64 = 255;
/// zstd's default and greatest limits on a window, as powers of two.
const ZSTD_WINDOW_LOGS: (u32, u32) = (27, if usize::BITS == 64 { 31 } else { 30 });

#[derive(Clone, Copy, Debug)]
pub(super) enum Codec {
    Zlib,
    Zstd,
}

pub(super) struct RegionReader<'a>(pub Region<'a>);

impl Read for RegionReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.first(buffer.len() as u64).len;
        self.0.fill(0, &mut buffer[..length as usize], "the data").map_err(io::Error::other)?;
        self.0 = self.0.rest(length);
        Ok(length as usize)
    }
}

/// Undoes the wrapping that `Read` forces on our errors, and names the decoders' own.
pub(super) fn stream_error(error: io::Error) -> Error {
    error.downcast().unwrap_or_else(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => fault!(Truncated, "truncated: the data ends too early"),
        _ => fault!(Malformed, "the compressed data is damaged: {error}"),
    })
}

fn buffered(region: Region<'_>) -> BufReader<RegionReader<'_>> {
    BufReader::with_capacity(4096, RegionReader(region))
}

impl Codec {
    pub fn decoder(self, region: Region<'_>) -> Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(buffered(region))),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(buffered(region))?.single_frame();
                // A bundle's window is its whole size.
                let (default, greatest) = ZSTD_WINDOW_LOGS;
                decoder.window_log_max(
                    (region.options().max_decompressed_size.max(1).ilog2() + 1).clamp(default, greatest),
                )?;
                Box::new(decoder)
            }
        })
    }

    /// The length of the stream that starts `region`, for the one container that does not state it.
    pub fn stream_length(self, region: Region<'_>, raw_size: u64) -> Result<u64> {
        match self {
            Self::Zlib => {
                region.options().check_expansion("it expands to", raw_size)?;
                let mut decoder = flate2::bufread::ZlibDecoder::new(buffered(region));
                let decoded =
                    io::copy(&mut decoder.by_ref().take(raw_size + 1), &mut io::sink()).map_err(stream_error)?;
                check_length(decoded, raw_size).map(|()| decoder.total_in())
            }
            Self::Zstd => zstd_frame_length(region),
        }
    }
}

/// Steps over the blocks without decoding them (RFC 8878, section 3.1.1).
fn zstd_frame_length(region: Region<'_>) -> Result<u64> {
    let [0x28, 0xb5, 0x2f, 0xfd, descriptor] = region.array(0, "the zstd frame")? else {
        return Err(fault!(Malformed, "the compressed data is not a zstd frame"));
    };
    let is_single_segment = u64::from(descriptor >> 5 & 1);
    let content_size = [is_single_segment, 2, 4, 8][usize::from(descriptor >> 6)];
    let mut offset = 5 + (1 - is_single_segment) + [0, 1, 2, 4][usize::from(descriptor & 3)] + content_size;
    loop {
        let [a, b, c] = region.array(offset, "a zstd block")?;
        let header = u64::from([a, b, c, 0].le32(0));
        let is_run = header >> 1 & 3 == 1;
        offset += 3 + if is_run { 1 } else { header >> 3 };
        if header & 1 == 1 {
            return Ok(offset + u64::from(descriptor & 4));
        }
    }
}

fn check_length(found: u64, declared: u64) -> Result<()> {
    match found == declared {
        true => Ok(()),
        false => Err(fault!(Malformed, "the compressed data does not expand to the {declared} bytes that it declares")),
    }
}

/// A compressed range of the source. With no codec it is a raw LZ4 block, which cannot be streamed.
pub(super) struct Stream {
    codec: Option<Codec>,
    offset: u64,
    size: u64,
    raw_size: u64,
    cache: OnceCell<Vec<u8>>,
}

impl Stream {
    pub fn new(codec: Option<Codec>, region: Region<'_>, raw_size: u64) -> Result<Self> {
        region.options().check_expansion("it expands to", raw_size)?;
        Ok(Self { codec, offset: region.start, size: region.len, raw_size, cache: OnceCell::new() })
    }

    fn decode(&self, source: Region<'_>, len: u64) -> Result<Vec<u8>> {
        let region = source.part(self.offset, self.size, "the compressed data")?;
        let Some(codec) = self.codec else {
            let mut bytes = vec![0; self.raw_size.min(self.size.saturating_mul(LZ4_MAX_RATIO)) as usize];
            let length =
                lz4_flex::block::decompress_into(&region.contents()?, &mut bytes).map_err(malformed("LZ4 block"))?;
            return check_length(length as u64, self.raw_size).map(|()| bytes);
        };
        // Asking for one byte too many makes the decoder reach its checksum.
        let (wanted, asked) = if len < self.raw_size { (len, len) } else { (self.raw_size, self.raw_size + 1) };
        let mut bytes = Vec::new();
        codec.decoder(region)?.take(asked).read_to_end(&mut bytes).map_err(stream_error)?;
        check_length(bytes.len() as u64, wanted).map(|()| bytes)
    }
}

impl Compressed for Stream {
    fn cached(&self, source: Region<'_>) -> Result<&[u8]> {
        self.cache.get_or_try_init(|| self.start(source, self.raw_size)).map(Vec::as_slice)
    }

    fn start(&self, source: Region<'_>, len: u64) -> Result<Vec<u8>> {
        self.decode(source, len).map_err(|error| error.within("compressed data", self.offset))
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes at offset {} that expand to {}", self.size, self.offset, self.raw_size)
    }
}
