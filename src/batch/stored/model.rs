//! A model: a JSON manifest, and a section for each array that it names.

use bytes::Bytes;

use super::container::{Format, Writer};
use super::error::Error;
use super::open::open;
use crate::adapt::{Model, Stored};

const FORMAT: Format = Format { name: "model", version: 2 };
const CORRECTIONS: Format = Format { name: "corrections", version: 1 };

pub fn encode_model(model: &Model) -> Vec<Bytes> {
    let mut file = Writer::new(FORMAT);
    file.record(model.to_record());
    file.finish()
}

pub fn decode_model(bytes: &[u8]) -> Result<Model, Error> {
    let record = open(bytes, FORMAT)?.record()?;
    Ok(Model::from_record(&record)?)
}

/// The model of a later revision, without what it shares with revision 0's.
pub fn encode_corrections(model: &Model) -> Vec<Bytes> {
    let mut file = Writer::new(CORRECTIONS);
    file.record(model.corrections_record());
    file.finish()
}

pub fn decode_corrections(bytes: &[u8], first: &Model) -> Result<Model, Error> {
    Ok(first.with_corrections(&open(bytes, CORRECTIONS)?.record()?)?)
}
