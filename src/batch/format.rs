//! The formats that a batch can come in, and the names that they go by.

use serde::Serialize;
use utoipa::ToSchema;

use super::error::quoted;
use super::{Compression, Error, foreign};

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

    pub fn media_types(self) -> &'static [&'static str] {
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
            foreign::by_name(&essence).unwrap_or_else(|| {
                Error::unsupported_media_type(format!(
                    "a batch cannot be read from {}; set Content-Type to one of {}",
                    quoted(&essence),
                    Self::ALL.map(Self::media_type).join(", ")
                ))
            })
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

    /// For a file whose name gives no format.
    pub fn refusal_of_name(name: &str) -> Error {
        foreign::by_name(name).unwrap_or_else(|| {
            Error::unsupported_media_type("the file's name must end in .csv, .tsv, .xlsx, .parquet, .jsonl or .json")
        })
    }

    /// The format of input that has no name, from its first bytes after decompression.
    pub(super) fn from_content(head: &[u8]) -> Self {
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
