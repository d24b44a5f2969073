//! The vectors that an encoder made for a job, once for each text. Later jobs read single ones of them.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::container::{Format, Writer};
use super::error::Error;
use super::open::{Ranged, open};
use crate::adapt::{Embeddings, EncoderStamp};

const FORMAT: Format = Format { name: "vectors", version: 2 };
const KEY_BYTES: u64 = 16;
/// Stands for a document that was not encoded.
const NO_ROW: u32 = u32::MAX;

#[derive(Debug, Clone, PartialEq)]
pub struct Vectors {
    pub encoder: EncoderStamp,
    /// For each row of `matrix`, the hash of its text.
    pub keys: Vec<u128>,
    /// In standard layout.
    pub matrix: Array2<f32>,
    /// For each document, its row of `matrix`.
    pub rows: Vec<Option<u32>>,
}

#[derive(Serialize, Deserialize)]
struct Head {
    encoder: String,
    digest: u64,
}

pub fn encode_vectors(vectors: Arc<Vectors>) -> Vec<Bytes> {
    let mut file = Writer::new(FORMAT);
    file.json("head", &Head { encoder: vectors.encoder.name.clone(), digest: vectors.encoder.digest });
    file.shared("keys", &vectors, |vectors| &vectors.keys);
    file.matrix("matrix", &vectors, |vectors| &vectors.matrix);
    file.copied("rows", &Vec::from_iter(vectors.rows.iter().map(|row| row.unwrap_or(NO_ROW))));
    file.finish()
}

/// The memory that [`decode_vectors`] gives, which copies make more than the file's.
pub fn bytes_of_vectors(bytes: &[u8]) -> Result<u64, Error> {
    let file = open(bytes, FORMAT)?;
    let rows = file.table.range("rows")?;
    Ok((rows.end - rows.start) * file.json::<u64>("matrix.width")?)
}

/// A row for each document.
pub fn decode_vectors(bytes: &[u8]) -> Result<Embeddings, Error> {
    let file = open(bytes, FORMAT)?;
    let (Head { encoder, digest }, matrix) = (file.json("head")?, file.matrix("matrix")?);
    let rows = file.numbers::<u32>("rows")?;
    let mut vectors = Array2::zeros((rows.len(), matrix.ncols()));
    for (mut vector, row) in vectors.outer_iter_mut().zip(rows).filter(|&(_, row)| row != NO_ROW) {
        if row as usize >= matrix.nrows() {
            return Err(Error::damaged("rows"));
        }
        vector.assign(&matrix.row(row as usize));
    }
    Ok(Embeddings { encoder: EncoderStamp { name: encoder, digest }, vectors })
}

/// The key and the vector of each of these rows, or nothing if the file is of an encoder with another digest.
pub async fn read_vectors<E: From<Error>, Fetch: Future<Output = Result<Bytes, E>>>(
    read: impl Fn(Range<u64>) -> Fetch,
    digest: u64,
    rows: &[u32],
) -> Result<Vec<(u128, Vec<f32>)>, E> {
    let file = Ranged::open(read, FORMAT).await?;
    let head: Head = serde_json::from_slice(&file.bytes("head").await?).map_err(|_| Error::damaged("head"))?;
    if head.digest != digest {
        return Ok(Vec::new());
    }
    let [keys, matrix] = [file.table.range("keys")?, file.table.range("matrix")?].map(|part| part.end - part.start);
    let row_bytes = matrix / (keys / KEY_BYTES).max(1);
    let each = |size: u64| Vec::from_iter(rows.iter().map(|&row| size * u64::from(row)..size * (u64::from(row) + 1)));
    let (keys, vectors) =
        (file.ranges("keys", &each(KEY_BYTES)).await?, file.ranges("matrix", &each(row_bytes)).await?);
    let pair =
        |(key, vector): (&Bytes, &Bytes)| (bytemuck::pod_read_unaligned(key), bytemuck::pod_collect_to_vec(vector));
    Ok(keys.iter().zip(&vectors).map(pair).collect())
}
