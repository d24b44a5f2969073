//! Strings, labels, matrices, records and documents' content as sections.
//!
//! Rows of different lengths are two sections: `NAME`, the rows end to end, and `NAME.ends`, where each row ends.

use std::sync::Arc;

use ndarray::Array2;

use super::container::{Reader, Writer};
use super::error::Error;
use crate::adapt::Record;
use crate::denoise::{Entry, SparseRows};
use crate::features::{Content, Strings, Terms};

/// Stands for a document without a label.
const NO_LABEL: u32 = u32::MAX;

impl Writer {
    /// Its manifest, and a section for each of its arrays.
    pub(super) fn record(&mut self, mut record: Record) {
        self.json("manifest", &record);
        record.arrays_mut().into_iter().for_each(|(path, bytes)| self.bytes(&path, std::mem::take(bytes)));
    }

    /// Nothing is written if no document has one.
    pub(super) fn labels(&mut self, name: &str, labels: &[Option<u32>]) {
        if labels.iter().any(Option::is_some) {
            self.copied(name, &Vec::from_iter(labels.iter().map(|label| label.unwrap_or(NO_LABEL))));
        }
    }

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
    pub(super) fn record(&self) -> Result<Record, Error> {
        let mut record: Record = self.json("manifest")?;
        for (path, bytes) in record.arrays_mut() {
            *bytes = self.bytes(&path)?.to_vec().into();
        }
        Ok(record)
    }

    pub(super) fn labels(&self, name: &str, count: usize) -> Result<Vec<Option<u32>>, Error> {
        let labels = self.optional_numbers(name)?.unwrap_or_else(|| vec![NO_LABEL; count]);
        Ok(labels.into_iter().map(|label| (label != NO_LABEL).then_some(label)).collect())
    }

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

pub(super) fn named_features(names: &[u8], rows: &[&[u8]]) -> Result<Terms, Error> {
    let names: Vec<String> = serde_json::from_slice(names).map_err(|_| Error::damaged("feature_names"))?;
    Ok(features(names.into_iter().collect(), rows))
}

pub(super) fn features(names: Strings, rows: &[&[u8]]) -> Terms {
    let mut sparse = SparseRows::new(names.len());
    for row in rows {
        let entries = row.chunks_exact(size_of::<Entry>()).map(bytemuck::pod_read_unaligned::<Entry>);
        sparse.push_row(entries.map(|entry| (entry.column, entry.value)));
    }
    Terms::Features { names, rows: sparse }
}
