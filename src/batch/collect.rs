//! A body of any format → the request's collector.

use std::io::Read;

use super::documents::Collector;
use super::feed::{self, List};
use super::json::{self, RequestFields};
use super::json_documents::JsonDocuments;
use super::own_cells::Keeper;
use super::parameters::ColumnChoice;
use super::request::Request;
use super::table;
use super::{Compression, Error, Format, Limits, foreign};
use crate::adapt::OwnTable;

impl Request {
    /// A request without its `documents`, which come as a file.
    pub fn from_json(json: &[u8], limits: &Limits) -> Result<Self, Error> {
        let (fields, collector) = collect_bytes(json, &ColumnChoice::default(), limits)?;
        if !collector.targets.places.is_empty() {
            return Err(Error::invalid_request("`documents` cannot be sent beside a file; put them in the file"));
        }
        Ok(Self { fields, collector, ..Self::default() })
    }

    /// Reads `source_documents` from a file of their own.
    pub fn read_source(&mut self, body: impl Read + Send, format: Format, limits: &Limits) -> Result<(), Error> {
        collect(body, format, Compression::None, List::Source, self, limits).map(drop)
    }

    /// Reads `unlabeled_documents` from a file of their own.
    pub fn read_unlabeled(&mut self, body: impl Read + Send, format: Format, limits: &Limits) -> Result<(), Error> {
        collect(body, format, Compression::None, List::Unlabeled, self, limits).map(drop)
    }
}

/// Reads a JSON request on this thread alone.
pub(super) fn collect_bytes(
    json: &[u8],
    choice: &ColumnChoice,
    limits: &Limits,
) -> Result<(RequestFields, Collector), Error> {
    let mut collector = Collector::default();
    let mut documents = JsonDocuments::new(List::Documents, choice, &mut collector, limits);
    let fields = feed::in_turns(|feed| json::parse_bytes(json, limits, feed), |chunk| documents.add(chunk))?;
    collector
        .check()
        .map_err(|error| Error { detail: collector.preview.columns.in_own_words(&error.detail), ..error })?;
    Ok((fields, collector))
}

/// Adds the body's documents to `list` of the request.
pub(super) fn collect(
    body: impl Read + Send,
    format: Format,
    compression: Compression,
    list: List,
    request: &mut Request,
    limits: &Limits,
) -> Result<Option<OwnTable>, Error> {
    let (mut body, mut head) = (compression.decompress(body, limits)?, Vec::new());
    body.by_ref().take(foreign::MARK_BYTES).read_to_end(&mut head)?;
    foreign::check_content(&head)?;
    let body = head.as_slice().chain(body);
    let choice = request.column_choice(list)?;
    if request.keep_table && list == List::Documents {
        request.collector.keeper = Some(Keeper::new(request.keeps_columns()?));
    }
    let table = if format.is_table() {
        table::collect(body, format, list, &choice, &mut request.collector, limits)?
    } else {
        let targets_before = request.collector.targets.places.len();
        let mut documents = JsonDocuments::new(list, &choice, &mut request.collector, limits);
        let fields = feed::side_by_side(
            |feed| json::parse_stream(body, format == Format::JsonLines, list, limits, feed),
            |chunk| documents.add(chunk),
        )?;
        if list != List::Documents && request.collector.targets.places.len() > targets_before {
            return Err(Error::invalid_request(format!("expected a list, or `{}`, not `documents`", list.name())));
        }
        request.underlay(fields)?;
        request.collector.keeper.take().map(Keeper::finish_objects)
    };
    request.collector.check()?;
    Ok(table)
}
