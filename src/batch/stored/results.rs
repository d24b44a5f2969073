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
    let confirmed = (0..).zip(&results.confirmed).filter_map(|(row, confirmed)| confirmed.then_some(row));
    file.copied::<u32>("confirmed", &Vec::from_iter(confirmed));
    if results.prior.is_some() {
        file.matrix("prior", &results, |results| results.prior.as_ref().expect("it is there"));
    }
    file.finish()
}

pub fn decode_results(bytes: &[u8]) -> Result<Results, Error> {
    let file = open(bytes, FORMAT)?;
    let ids = file.strings("ids")?;
    let mut confirmed = vec![false; ids.len()];
    for row in file.optional_numbers::<u32>("confirmed")?.unwrap_or_default() {
        *confirmed.get_mut(row as usize).ok_or_else(|| Error::damaged("confirmed"))? = true;
    }
    Ok(Results {
        confirmed,
        prior: file.table.has("prior").then(|| file.matrix("prior")).transpose()?,
        classes: file.json("classes")?,
        labels: file.numbers("labels")?,
        original_labels: file.labels("original_labels", ids.len())?,
        probabilities: file.matrix("probabilities")?,
        ids,
    })
}
