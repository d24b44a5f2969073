//! Undoes a body's compression, and holds what comes out to the limit on a body.

use std::io::{self, Read};
use std::sync::{Arc, Mutex};

use super::error::quoted;
use super::{Error, Limits};

/// Text does not shrink this much. A body that has, for this long, is measured before any more of it is kept.
const SUSPECT_EXPANSION: u64 = 30;
const SUSPECT_BYTES: u64 = 16 << 20;
/// How much of a compressed body is remembered, so that it can be decompressed twice.
const REMEMBERED_BYTES: usize = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    pub fn from_content_encoding(encoding: &str) -> Result<Self, Error> {
        match encoding.trim().to_ascii_lowercase().as_str() {
            "" | "identity" => Ok(Self::None),
            "gzip" | "x-gzip" => Ok(Self::Gzip),
            "zstd" => Ok(Self::Zstd),
            other => Err(Error::unsupported_encoding(format!(
                "the Content-Encoding {} cannot be read; use gzip, zstd or none",
                quoted(other)
            ))),
        }
    }

    pub fn content_encoding(self) -> &'static str {
        match self {
            Self::None => "identity",
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
        }
    }

    pub fn from_file_name(name: &str) -> Self {
        match name.to_ascii_lowercase().rsplit_once('.') {
            Some((_, "gz" | "gzip")) => Self::Gzip,
            Some((_, "zst" | "zstd")) => Self::Zstd,
            _ => Self::None,
        }
    }

    pub fn from_content(head: &[u8]) -> Self {
        match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            _ => Self::None,
        }
    }

    /// The reader fails once the body is known to expand past the limit.
    pub fn decompress<'a>(self, body: impl Read + Send + 'a, limits: &Limits) -> io::Result<Box<dyn Read + Send + 'a>> {
        let (plain, unmeasured): (Box<dyn Read + Send>, _) = match self {
            Self::None => (Box::new(body), None),
            _ => {
                let start = Replay { shared: Arc::new(Mutex::new((body, Vec::new()))), position: 0 };
                (self.decoder(start.at_start())?, Some(start))
            }
        };
        Ok(Box::new(Capped { compression: self, plain, unmeasured, bytes: 0, limits: limits.clone() }))
    }

    fn decoder<'a>(self, body: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(match self {
            Self::None => Box::new(body),
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(body)),
            Self::Zstd => Box::new(zstd::Decoder::new(body)?),
        })
    }
}

/// The size past which what came in `packed_bytes` is measured.
pub(super) fn suspect_size(packed_bytes: u64) -> u64 {
    SUSPECT_BYTES.max(SUSPECT_EXPANSION * packed_bytes)
}

struct Capped<'a, R> {
    compression: Compression,
    plain: Box<dyn Read + Send + 'a>,
    /// The compressed body from its start, until it has been measured.
    unmeasured: Option<Replay<R>>,
    bytes: u64,
    limits: Limits,
}

impl<R: Read + Send> Read for Capped<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.plain.read(buffer)?;
        self.bytes += count as u64;
        self.limits.check_body(self.bytes)?;
        let bytes = self.bytes;
        if let Some(body) = self.unmeasured.take_if(|body| bytes > suspect_size(body.remembered())) {
            let plain = self.compression.decoder(body.take(REMEMBERED_BYTES as u64))?;
            let mut plain = plain.take(self.limits.body_bytes.saturating_add(1));
            // Any fault in the stream is met again when it is read in earnest.
            let _ = io::copy(&mut io::BufReader::with_capacity(256 << 10, &mut plain), &mut io::sink());
            self.limits.check_body(self.limits.body_bytes.saturating_add(1) - plain.limit())?;
        }
        Ok(count)
    }
}

/// One of several readers of a stream, each at its own pace within the first [`REMEMBERED_BYTES`].
struct Replay<R> {
    shared: Arc<Mutex<(R, Vec<u8>)>>,
    position: usize,
}

impl<R> Replay<R> {
    fn at_start(&self) -> Self {
        Self { shared: self.shared.clone(), position: 0 }
    }

    fn remembered(&self) -> u64 {
        self.shared.lock().expect("one thread reads at a time").1.len() as u64
    }
}

impl<R: Read> Read for Replay<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (stream, remembered) = &mut *self.shared.lock().expect("one thread reads at a time");
        let count = match remembered.get(self.position..) {
            Some(mut behind @ [_, ..]) => behind.read(buffer)?,
            _ => {
                let count = stream.read(buffer)?;
                remembered.extend_from_slice(&buffer[..count.min(REMEMBERED_BYTES - remembered.len())]);
                count
            }
        };
        self.position += count;
        Ok(count)
    }
}
