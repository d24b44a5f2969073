//! A job's report, as the JSON that the API gives.
//!
//! Those names are a contract that `openapi.yaml` holds, so a second set of types would only repeat them. A field that
//! is added needs a default.

use bytes::Bytes;

use super::container::{Format, Writer};
use super::error::Error;
use super::open::open;
use crate::adapt::Report;

const FORMAT: Format = Format { name: "report", version: 2 };

pub fn encode_report(report: &Report) -> Vec<Bytes> {
    let mut file = Writer::new(FORMAT);
    file.json("report", report);
    file.finish()
}

pub fn decode_report(bytes: &[u8]) -> Result<Report, Error> {
    open(bytes, FORMAT)?.json("report")
}
