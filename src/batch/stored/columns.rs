//! Strings, matrices and documents' content as sections, whole or a document at a time.
//!
//! Rows of different lengths are two sections: `NAME`, the rows end to end, and `NAME.ends`, where each row ends.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use ndarray::Array2;

use super::Error;
use super::container::{PREAMBLE_BYTES, Reader, Table, Writer};
use crate::denoise::{Entry, SparseRows};
use crate::features::{Content, Strings, Terms};

impl Writer {
    pub(super) fn strings<T: Send + Sync + 'static>(
        &mut self,
        name: &str,
        owner: &Arc<T>,
        part: impl Fn(&T) -> &Strings + Copy + Send + 'static,
    ) {
        self.shared(name, owner, move |owner| part(owner).joined().as_bytes());
        self.shared(&format!("{name}.ends"), owner, move |owner| part(owner).ends());
    }

    pub(super) fn matrix<T: Send + Sync + 'static>(
        &mut self,
        name: &str,
        owner: &Arc<T>,
        part: impl Fn(&T) -> &Array2<f32> + Send + 'static,
    ) {
        self.json(&format!("{name}.width"), &part(owner).ncols());
        self.shared(name, owner, move |owner| part(owner).as_slice().expect("matrices are in standard layout"));
    }

    pub(super) fn content<T: Send + Sync + 'static>(&mut self, name: &str, owner: &Arc<T>, part: fn(&T) -> &Content) {
        match &part(owner).terms {
            Some(Terms::Texts(_)) => {
                self.strings(&format!("{name}.texts"), owner, move |owner| part(owner).texts().expect("just matched"));
            }
            Some(Terms::Features { names, rows }) => {
                let (mut entries, mut ends) = (Vec::with_capacity(size_of::<Entry>() * rows.non_zeros()), Vec::new());
                for row in rows.rows() {
                    entries.extend_from_slice(bytemuck::cast_slice(row));
                    ends.push(entries.len() as u64);
                }
                self.json(&format!("{name}.feature_names"), &names.iter().collect::<Vec<_>>());
                self.bytes(&format!("{name}.features"), entries);
                self.copied(&format!("{name}.features.ends"), &ends);
            }
            None => {}
        }
        if part(owner).vectors.is_some() {
            let name = format!("{name}.vectors");
            self.matrix(&name, owner, move |owner| part(owner).vectors.as_ref().expect("just checked"));
        }
    }
}

impl Reader<'_> {
    pub(super) fn strings(&self, name: &str) -> Result<Strings, Error> {
        let (joined, ends) = (String::from_utf8(self.bytes(name)?.to_vec()), self.numbers(&format!("{name}.ends"))?);
        joined.ok().and_then(|joined| Strings::from_parts(joined, ends)).ok_or_else(|| Error::damaged(name))
    }

    pub(super) fn matrix(&self, name: &str) -> Result<Array2<f32>, Error> {
        let (numbers, width) = (self.numbers(name)?, self.json::<usize>(&format!("{name}.width"))?);
        Array2::from_shape_vec((numbers.len() / width.max(1), width), numbers).map_err(|_| Error::damaged(name))
    }

    pub(super) fn content(&self, name: &str) -> Result<Option<Content>, Error> {
        let [texts, features, vectors] = ["texts", "features", "vectors"].map(|part| format!("{name}.{part}"));
        let terms = if self.table.has(&texts) {
            Some(Terms::Texts(self.strings(&texts)?))
        } else if self.table.has(&features) {
            let (entries, ends) = (self.bytes(&features)?, self.numbers::<u64>(&format!("{features}.ends"))?);
            let rows =
                ([0].iter().chain(&ends).zip(&ends)).map(|(&start, &end)| entries.get(start as usize..end as usize));
            let rows: Vec<_> = rows.collect::<Option<_>>().ok_or_else(|| Error::damaged(&features))?;
            Some(named_features(self.bytes(&format!("{name}.feature_names"))?, &rows)?)
        } else {
            None
        };
        let vectors = self.table.has(&vectors).then(|| self.matrix(&vectors)).transpose()?;
        Ok((terms.is_some() || vectors.is_some()).then_some(Content { terms, vectors }))
    }
}

fn named_features(names: &[u8], rows: &[&[u8]]) -> Result<Terms, Error> {
    let names: Vec<String> = serde_json::from_slice(names).map_err(|_| Error::damaged("feature_names"))?;
    let mut sparse = SparseRows::new(names.len());
    for row in rows {
        let entries = row.chunks_exact(size_of::<Entry>()).map(bytemuck::pod_read_unaligned::<Entry>);
        sparse.push_row(entries.map(|entry| (entry.column, entry.value)));
    }
    Ok(Terms::Features { names: names.into_iter().collect(), rows: sparse })
}

/// The texts or features of the documents at `positions` of a stored batch, each as a [`Content`] of its own.
/// `read` fetches a range of the file's bytes; only a few small ones are asked for.
pub async fn read_content<E: From<Error>, Read: Future<Output = Result<Bytes, E>>>(
    read: impl Fn(Range<u64>) -> Read,
    positions: &[usize],
) -> Result<Vec<Content>, E> {
    let table = Table::parse(&read(Table::locate(&read(0..PREAMBLE_BYTES).await?)?).await?)?;
    let Some(name) = ["documents.texts", "documents.features"].into_iter().find(|name| table.has(name)) else {
        return Ok(vec![Content::default(); positions.len()]);
    };
    let (rows, ends) = (table.range(name)?, table.range(&format!("{name}.ends"))?);
    let feature_names = match table.range("documents.feature_names") {
        Ok(range) => Some(read(range).await?),
        Err(_) => None,
    };
    let (read, feature_names) = (&read, &feature_names);
    let read_one = |position: u64| async move {
        let bounds = read(ends.start + 8 * position.saturating_sub(1)..ends.start + 8 * (position + 1)).await?;
        let range = match bytemuck::pod_collect_to_vec::<u8, u64>(&bounds)[..] {
            [end] => rows.start..rows.start + end,
            [start, end] => rows.start + start..rows.start + end,
            _ => return Err(Error::damaged(name).into()),
        };
        let row = if range.is_empty() { Bytes::new() } else { read(range).await? };
        Ok::<_, E>(match feature_names {
            Some(names) => Content { terms: Some(named_features(names, &[&row])?), vectors: None },
            None => Content::from_texts([str::from_utf8(&row).map_err(|_| Error::damaged(name))?]),
        })
    };
    let reads: Vec<_> = positions.iter().map(|&position| read_one(position as u64)).collect();
    futures::future::try_join_all(reads).await
}
