//! The formats and compressions that a batch can come in, and the names that they go by.

use std::io::{self, Read};

use serde::Serialize;
use utoipa::ToSchema;

use super::error::quoted;
use super::{Error, Limits};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    #[serde(rename = "jsonl")]
    #[value(name = "jsonl", alias = "ndjson")]
    JsonLines,
    Csv,
    Tsv,
    Xlsx,
    Parquet,
}

impl Format {
    pub const ALL: [Self; 6] = [Self::Json, Self::JsonLines, Self::Csv, Self::Tsv, Self::Xlsx, Self::Parquet];

    pub fn media_type(self) -> &'static str {
        self.media_types()[0]
    }

    fn media_types(self) -> &'static [&'static str] {
        match self {
            Self::Json => &["application/json"],
            Self::JsonLines => {
                &["application/x-ndjson", "application/ndjson", "application/jsonl", "application/x-jsonlines"]
            }
            Self::Csv => &["text/csv", "application/csv"],
            Self::Tsv => &["text/tab-separated-values", "text/tsv"],
            Self::Xlsx => &["application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"],
            Self::Parquet => &["application/vnd.apache.parquet", "application/x-parquet", "application/parquet"],
        }
    }

    /// Takes a whole `Content-Type`, with or without parameters.
    pub fn from_media_type(content_type: &str) -> Result<Self, Error> {
        let essence = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        Self::ALL.into_iter().find(|format| format.media_types().contains(&essence.as_str())).ok_or_else(|| {
            Error::unsupported_media_type(format!(
                "a batch cannot be read from {}; set Content-Type to one of {}",
                quoted(&essence),
                Self::ALL.map(Self::media_type).join(", ")
            ))
        })
    }

    /// Goes by the extension, looking past that of a compression.
    pub fn from_file_name(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let compressed = Compression::from_file_name(&name) != Compression::None;
        match name.rsplit('.').nth(usize::from(compressed))? {
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            "xlsx" | "xlsm" => Some(Self::Xlsx),
            "parquet" | "pq" => Some(Self::Parquet),
            _ => None,
        }
    }

    /// The format of input that has no name, from its first bytes after decompression.
    pub fn from_content(head: &[u8]) -> Self {
        match head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head).trim_ascii_start() {
            [b'P', b'K', 3, 4, ..] => Self::Xlsx,
            [b'P', b'A', b'R', b'1', ..] => Self::Parquet,
            [b'[', ..] => Self::Json,
            [b'{', ..] if super::json::starts_with_document(head) => Self::JsonLines,
            [b'{', ..] => Self::Json,
            _ => Self::Csv,
        }
    }

    pub fn is_table(self) -> bool {
        !matches!(self, Self::Json | Self::JsonLines)
    }
}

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

    pub fn decompress<'a>(self, body: impl Read + Send + 'a) -> io::Result<Box<dyn Read + Send + 'a>> {
        Ok(match self {
            Self::None => Box::new(body),
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(body)),
            Self::Zstd => Box::new(zstd::Decoder::new(body)?),
        })
    }
}

/// A reader that fails once it has given more than the limit on a body.
pub(super) struct Capped<'a, R> {
    inner: R,
    bytes: u64,
    limits: &'a Limits,
}

impl<'a, R> Capped<'a, R> {
    pub fn new(inner: R, limits: &'a Limits) -> Self {
        Self { inner, bytes: 0, limits }
    }
}

impl<R: Read> Read for Capped<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.bytes += count as u64;
        self.limits.check_body(self.bytes)?;
        Ok(count)
    }
}
