//! A file that waits to be read, as it was sent.

use std::ops::Range;

use bytes::Bytes;
use futures::{Stream, stream};
use serde::{Deserialize, Serialize};

use super::container::{Format, Writer};
use super::error::Error;
use super::open::Ranged;

const FORMAT: Format = Format { name: "upload", version: 2 };
const CHUNK_BYTES: u64 = 1 << 20;

/// As the headers of a request spell them.
#[derive(Serialize, Deserialize)]
pub struct UploadKind {
    pub content_type: String,
    pub content_encoding: String,
}

pub fn encode_upload(kind: &UploadKind, body: Bytes) -> Vec<Bytes> {
    let mut file = Writer::new(FORMAT);
    file.json("kind", kind);
    file.bytes("body", body);
    file.finish()
}

/// The file's kind, its length and its bytes. `read` fetches a range of what was stored.
pub async fn read_upload<E: From<Error>, Fetch: Future<Output = Result<Bytes, E>>>(
    read: impl Fn(Range<u64>) -> Fetch,
) -> Result<(UploadKind, u64, impl Stream<Item = Result<Bytes, E>>), E> {
    let file = Ranged::open(read, FORMAT).await?;
    let kind = serde_json::from_slice(&file.bytes("kind").await?).map_err(|_| Error::damaged("kind"))?;
    let length = file.table.range("body").map(|body| body.end - body.start)?;
    let chunks = stream::try_unfold((file, 0), move |(file, start)| async move {
        let range = start..length.min(start + CHUNK_BYTES);
        if range.is_empty() {
            return Ok(None);
        }
        let chunk = file.ranges("body", std::slice::from_ref(&range)).await?.remove(0);
        Ok(Some((chunk, (file, range.end))))
    });
    Ok((kind, length, chunks))
}
