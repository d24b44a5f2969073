//! A job's results, as columns.

use std::sync::Arc;

use bytes::Bytes;

use super::container::{Format, Writer};
use super::error::Error;
use super::open::open;
use crate::adapt::Results;

const FORMAT: Format = Format { name: "results", version: 2 };

pub fn encode_results(results: Arc<Results>) -> Vec<Bytes> {
    let mut file = Writer::new(FORMAT);
    file.json("classes", &results.classes);
    file.strings("ids", &results, |results| &results.ids);
    file.shared("labels", &results, |results| &results.labels);
    file.labels("original_labels", &results.original_labels);
    file.matrix("probabilities", &results, |results| &results.probabilities);
    file.finish()
}

pub fn decode_results(bytes: &[u8]) -> Result<Results, Error> {
    let file = open(bytes, FORMAT)?;
    let ids = file.strings("ids")?;
    Ok(Results {
        classes: file.json("classes")?,
        labels: file.numbers("labels")?,
        original_labels: file.labels("original_labels", ids.len())?,
        probabilities: file.matrix("probabilities")?,
        ids,
    })
}
