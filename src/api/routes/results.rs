//! Collecting what a job found.

use std::sync::Arc;

use axum::http::HeaderMap;
use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::cursor::Cursor;
use super::explained::{ExplainedResult, explained};
use super::rows::Selection;
use crate::adapt::{Filter, Report, Results};
use crate::api::access::Tenant;
use crate::api::extract::{JobPath, Path, Query, count, list_items};
use crate::api::problem::{Code, Problem};
use crate::api::request_schema::File;
use crate::api::{Service, State};
use crate::batch::{Format, ResultFormat, ResultRow, rows_of};

/// A report lists a bounded number of words and documents, and is seldom longer.
const REPORT_BYTES: u64 = 1 << 20;
/// The formats of the results alone, and of a whole table, which has no pages. The first is the default.
const FORMATS: &[Format] = &Format::ALL;
const TABLE_FORMATS: &[Format] = &[Format::Csv, Format::Tsv, Format::Xlsx, Format::Parquet, Format::JsonLines];

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum WhichColumns {
    All,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ResultsQuery {
    /// `all` puts the uploaded table's columns, or the JSON documents' own fields, before ours. It is a stream, of
    /// CSV by default.
    #[param(inline)]
    columns: Option<WhichColumns>,
    /// Only the rows whose label changed, or only the others.
    changed: Option<bool>,
    /// Only the rows with this label.
    label: Option<String>,
    /// Only the rows that had this label.
    original_label: Option<String>,
    /// Keep only this many of each row's best `scores`.
    #[param(minimum = 1)]
    top: Option<usize>,
    /// JSON: the most rows on a page. With `explain`, 20 by default and 100 at most.
    #[param(minimum = 1, maximum = 10_000, default = 1000)]
    limit: Option<usize>,
    /// JSON: the `next` of the page before.
    cursor: Option<String>,
    /// Left out, it is the cursor's or else the newest. 0 is before any answer that did not come with the batch.
    revision: Option<u64>,
    /// JSON: add each row's text and explanation, as the route for one result gives them.
    explain: Option<bool>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes a body that is written without it")]
struct ResultPage {
    results: Vec<ResultRow>,
    /// The `cursor` of the next page; null on the last.
    #[schema(required)]
    next: Option<String>,
    revision: u64,
}

/// Collect the results
///
/// A row for each document, in the order sent. `Accept` chooses between JSON in pages, and every row in one stream
/// of JSON Lines, CSV, TSV, xlsx or Parquet.
#[utoipa::path(get, path = "/v1/jobs/{id}/results", tag = "Results", params(JobPath, ResultsQuery), responses(
    (status = 200, description = "The rows.", content(
        (ResultPage = "application/json"),
        (String = "application/x-ndjson"),
        (String = "text/csv"),
        (String = "text/tab-separated-values"),
        (File = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        (File = "application/vnd.apache.parquet"),
    )),
    (status = 406, description = "`Accept` names none of these formats, or the table does not fit in a workbook."),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn list_results(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(query): Query<ResultsQuery>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let (is_whole, explain) = (query.columns.is_some(), query.explain.unwrap_or(false));
    let format = negotiate(&headers, if is_whole { TABLE_FORMATS } else { FORMATS })?;
    let cursor = query.cursor.as_deref().map(|text| Cursor::read(text, query.revision)).transpose()?;
    let wanted = cursor.map(|cursor| cursor.revision).or(query.revision);
    let (revision, results) = service.jobs.results_at(&tenant, &id, wanted).await?;
    let filter = Filter {
        changed: query.changed,
        label: class(&results, "label", query.label)?,
        original_label: class(&results, "original_label", query.original_label)?,
        ..Filter::default()
    };
    let top = query.top.map(|top| count("top", Some(top), top, usize::MAX)).transpose()?;
    let selection = Selection { results, filter, top };
    let memory = service.jobs.reserve(&tenant, 0).await?;
    if format != Format::Json {
        if explain || query.limit.is_some() || query.cursor.is_some() {
            let detail = "a stream holds every row; `limit`, `cursor` and `explain` need `Accept: application/json`, \
                          without `columns`";
            return Err(Code::InvalidParameter.because(detail));
        }
        let body = match format {
            Format::JsonLines if !is_whole => selection.stream(memory, ResultFormat::JsonLines).await?,
            Format::Csv if !is_whole => selection.stream(memory, ResultFormat::Csv).await?,
            _ => selection.file(&service.jobs, &tenant, is_whole.then_some(id), format).await?,
        };
        let charset = if matches!(format, Format::Csv | Format::Tsv) { "; charset=utf-8" } else { "" };
        return Ok(([(CONTENT_TYPE, format!("{}{charset}", format.media_type()))], body).into_response());
    }

    let (default, most) = if explain { (20, 100) } else { (1000, 10_000) };
    let start = cursor.map_or(Ok(0), |cursor| cursor.row_among(selection.results.len()))?;
    let limit = count("limit", query.limit, default, most)?;
    let length = selection.results.len() as u64;
    let ((rows, next), selection) =
        memory.compute_alone(length, move || (selection.page(start, limit), selection)).await?;
    let size = selection.bytes_of(rows.len());
    memory.grow(2 * size).await?;
    let array = if explain {
        let objects = explained((&service.jobs, &tenant, &id), &selection, revision, &rows).await?;
        serde_json::to_vec(&objects).expect("they are JSON already")
    } else {
        memory.compute_alone(size, move || selection.json_array(rows.into_iter())).await?
    };
    let next = serde_json::json!(next.map(|row| Cursor::write(row, revision, length as usize)));
    Ok(json(memory.carry(
        [b"{\"results\":", &array[..], format!(",\"next\":{next},\"revision\":{revision}}}").as_bytes()].concat(),
    )))
}

/// The format that `Accept` ranks highest; the first where it has no preference.
fn negotiate(headers: &HeaderMap, formats: &[Format]) -> Result<Format, Problem> {
    let mut ranges = list_items(headers, ACCEPT).peekable();
    if ranges.peek().is_none() {
        return Ok(formats[0]);
    }
    let offers = ranges.filter_map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let wanted = parts.next()?.to_ascii_lowercase();
        let quality = parts.find_map(|parameter| parameter.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0_f32);
        let prefix = wanted.strip_suffix('*').map(|prefix| prefix.trim_start_matches("*/"));
        let fits = |offered: &str| prefix.map_or(offered == wanted, |prefix| offered.starts_with(prefix));
        let &format = formats.iter().find(|format| format.media_types().iter().any(|offered| fits(offered)))?;
        (quality > 0.0).then_some(((quality, prefix.is_none()), format))
    });
    let best = offers.reduce(|best, offer| if offer.0 > best.0 { offer } else { best });
    let offered = || Vec::from_iter(formats.iter().map(|format| format.media_type())).join(", ");
    let refusal = || Code::NotAcceptable.because(format!("accept one of {}", offered()));
    best.map(|(_, format)| format).ok_or_else(refusal)
}

pub fn class(results: &Results, parameter: &str, name: Option<String>) -> Result<Option<u32>, Problem> {
    let Some(name) = name else { return Ok(None) };
    let position = (0..).zip(&results.classes).find(|(_, class)| **class == name);
    let unknown = || Code::InvalidParameter.because(format!("`{parameter}` is none of the job's `classes`"));
    position.map(|(position, _)| Some(position)).ok_or_else(unknown)
}

pub fn json(body: impl Into<Bytes>) -> Response {
    ([(CONTENT_TYPE, "application/json")], body.into()).into_response()
}

#[derive(Deserialize, IntoParams)]
pub struct DocumentPath {
    /// The job's id.
    pub id: String,
    /// The document's id, percent-encoded.
    pub document: String,
}

/// Explain one result
#[utoipa::path(get, path = "/v1/jobs/{id}/results/{document}", tag = "Results", params(DocumentPath), responses(
    (status = 200, description = "The row, with the document's text and the words that moved it.", body = ExplainedResult),
    (status = 404, description = "There is no such job, or no such document in it."),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn get_result(
    service: State,
    Tenant(tenant): Tenant,
    Path(DocumentPath { id, document }): Path<DocumentPath>,
) -> Result<Response, Problem> {
    let (revision, results) = service.jobs.results_at(&tenant, &id, None).await?;
    let row = row_of(&service, &tenant, results.clone(), document).await?;
    let objects = explained((&service.jobs, &tenant, &id), &Selection::all(results), revision, &[row]).await?;
    Ok(json(objects[0].get().to_owned()))
}

/// The row of the document that a path names.
pub async fn row_of(
    service: &Service,
    tenant: &str,
    results: Arc<Results>,
    document: String,
) -> Result<usize, Problem> {
    // A path does not say whether it spells a string, or the JSON of an id that it could not spell otherwise.
    let (work, string) = (16 * results.len() as u64, serde_json::Value::from(document.as_str()).to_string());
    let find = move || rows_of(&results.ids, &[&string, &document]).into_iter().flatten().next();
    let row = service.jobs.reserve(tenant, 0).await?.compute_alone(work, find).await?;
    row.ok_or_else(|| Code::DocumentNotFound.because("the job has no document with this id"))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReportQuery {
    /// Left out, it is the newest.
    revision: Option<u64>,
}

/// Read the report
///
/// What moved between the classes and which words did it, the steps taken or declined, and what to review first.
#[utoipa::path(get, path = "/v1/jobs/{id}/report", tag = "Results", params(JobPath, ReportQuery), responses(
    (status = 200, description = "The report.", body = Report),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn get_report(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(query): Query<ReportQuery>,
) -> Result<Response, Problem> {
    let report = service.jobs.report_at(&tenant, &id, query.revision).await?;
    Ok(service.jobs.compute(&tenant, REPORT_BYTES, move || axum::Json(report).into_response()).await?)
}
