//! The stored forms of what a model holds from other modules.

use super::record::{Record, Stored, Unreadable};
use crate::adapt::EncoderStamp;
use crate::adapt::rules::Rules;
use crate::denoise::{Rows, SparseRows};
use crate::features::{Strings, VectorSpace, Vocabulary};

impl Stored for EncoderStamp {
    fn to_record(&self) -> Record {
        Record::default().with("name", &self.name).with("digest", self.digest)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self { name: record.value("name")?, digest: record.value("digest")? })
    }
}

impl Stored for Rules {
    fn to_record(&self) -> Record {
        Record::default().with("min_change_confidence", self.min_change_confidence).with("protected", &self.protected)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self {
            min_change_confidence: record.value("min_change_confidence")?,
            protected: record.value("protected")?,
        })
    }
}

impl Stored for Vocabulary {
    fn to_record(&self) -> Record {
        Record::default()
            .with_list("words", self.words().joined().as_bytes())
            .with_list("word_ends", self.words().ends())
            .with_list("pairs", self.pairs().as_flattened())
            .with_list("idf", self.idf())
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        let (joined, ends) = (String::from_utf8(record.list("words")?), record.list("word_ends")?);
        let words = joined.ok().and_then(|joined| Strings::from_parts(joined, ends));
        let (pairs, idf) = (record.list::<u32>("pairs")?.as_chunks().0.to_vec(), record.list("idf")?);
        words.and_then(|words| Self::from_parts(words, pairs, idf)).ok_or_else(|| Unreadable("words".into()))
    }
}

impl Stored for VectorSpace {
    fn to_record(&self) -> Record {
        Record::default().with_list("means", &self.means).with_list("scales", &self.scales)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self { means: record.list("means")?, scales: record.list("scales")? })
    }
}

impl Stored for Rows {
    fn to_record(&self) -> Record {
        let (columns, values): (Vec<u32>, Vec<f32>) =
            self.sparse.rows().flatten().map(|entry| (entry.column, entry.value)).unzip();
        Record::default()
            .with("sparse_width", self.sparse.width())
            .with_list("lengths", &Vec::from_iter(self.sparse.rows().map(|row| row.len() as u32)))
            .with_list("columns", &columns)
            .with_list("values", &values)
            .with_array("dense", &self.dense)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        let mut sparse = SparseRows::new(record.value("sparse_width")?);
        let mut entries = record.list::<u32>("columns")?.into_iter().zip(record.list::<f32>("values")?);
        for length in record.list::<u32>("lengths")? {
            sparse.push_row(entries.by_ref().take(length as usize));
        }
        Ok(Self { sparse, dense: record.array("dense")? })
    }
}
