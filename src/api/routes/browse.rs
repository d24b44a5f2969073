//! Looking through a job's documents, as a person does.

use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::cursor::Cursor;
use super::explained::{ExplainedResult, explained};
use super::results::{DocumentPath, class, row_of};
use super::rows::Selection;
use crate::adapt::{Filter, Matches, Move, Order};
use crate::api::State;
use crate::api::access::Tenant;
use crate::api::extract::{JobPath, Path, Query, count, phrase};
use crate::api::problem::Problem;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// Only the documents whose text or id has this phrase, whatever its case and spacing.
    #[param(max_length = 200)]
    q: Option<String>,
    /// Only those with this label.
    label: Option<String>,
    /// Only those that had this label.
    original_label: Option<String>,
    /// Only those whose label changed, or only the others.
    changed: Option<bool>,
    /// Only those whose label a person gave, or only the others.
    confirmed: Option<bool>,
    /// Only those that had another label in this revision.
    since: Option<u64>,
    /// As they were sent, or the least confident first.
    #[param(inline)]
    order: Option<Order>,
    /// The most documents on a page.
    #[param(minimum = 1, maximum = 100, default = 20)]
    limit: Option<usize>,
    /// The `next` or `previous` of another page.
    cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Found {
    #[schema(value_type = Vec<ExplainedResult>)]
    results: Vec<Box<RawValue>>,
    /// How many documents match.
    total: usize,
    /// How many of them come before this page.
    offset: usize,
    /// The `cursor` of the page before; null on the first.
    #[schema(required)]
    previous: Option<String>,
    /// The `cursor` of the next page; null on the last.
    #[schema(required)]
    next: Option<String>,
    /// The `total` that each class would give as `label`.
    classes: Vec<ClassCount>,
    /// Whether the documents have vectors, and so nearest documents.
    has_vectors: bool,
}

#[derive(Serialize, ToSchema)]
struct ClassCount {
    class: String,
    count: u64,
}

/// Search the documents
///
/// The documents that meet every condition, explained and counted. A cursor keeps the matches and their order as they
/// were on the first page, so answering them skips none; the rows themselves are always the newest.
#[utoipa::path(get, path = "/v1/jobs/{id}/search", tag = "Results", params(JobPath, SearchQuery), responses(
    (status = 200, description = "A page of the documents.", body = Found),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn search_documents(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(query): Query<SearchQuery>,
) -> Result<Json<Found>, Problem> {
    let (jobs, limit) = (&service.jobs, count("limit", query.limit, 20, 100)?);
    let cursor = query.cursor.as_deref().map(|text| Cursor::read(text, None)).transpose()?;
    let (revision, results) = jobs.results_at(&tenant, &id, cursor.map(|cursor| cursor.revision)).await?;
    let mut filter = Filter {
        changed: query.changed,
        confirmed: query.confirmed,
        label: class(&results, "label", query.label)?,
        original_label: class(&results, "original_label", query.original_label)?,
        ..Filter::default()
    };
    if let Some(phrase) = phrase(query.q)? {
        filter.among = Some(jobs.containing(&tenant, &id, phrase).await?);
    }
    if query.since.is_some() {
        filter.unlike = Some(jobs.results_at(&tenant, &id, query.since).await?.1);
    }
    let (newest, shown) = jobs.results_at(&tenant, &id, None).await?;
    // It fails if an erasure has moved the rows between these reads.
    jobs.batch_file(&tenant, &id, &results).await?;
    let (names, bytes) = (results.classes.clone(), 24 * results.len() as u64);
    let search = move || filter.search(&results, query.order.unwrap_or_default());
    let Matches { rows, class_counts } = jobs.compute(&tenant, bytes, search).await?;

    let offset = cursor.map_or(0, |cursor| cursor.row).min(rows.len());
    let (page, total) = (&rows[offset..rows.len().min(offset + limit)], rows.len());
    let documents = shown.len();
    let cursor_at = |row| Cursor::write(row, revision, documents);
    Ok(Json(Found {
        results: explained((jobs, &tenant, &id), &Selection::all(shown), newest, page).await?,
        total,
        offset,
        previous: (offset > 0).then(|| cursor_at(offset.saturating_sub(limit))),
        next: (offset + limit < total).then(|| cursor_at(offset + limit)),
        classes: names.into_iter().zip(class_counts).map(|(class, count)| ClassCount { class, count }).collect(),
        has_vectors: jobs.model_at(&tenant, &id, Some(0)).await?.uses_vectors(),
    }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct LimitQuery {
    /// The most to give.
    #[param(minimum = 1, maximum = 50, default = 5)]
    limit: Option<usize>,
}

impl LimitQuery {
    fn checked(self) -> Result<usize, Problem> {
        count("limit", self.limit, 5, 50)
    }
}

#[derive(Serialize, ToSchema)]
pub struct Moves {
    moves: Vec<Move>,
}

/// Explain the moves between classes
///
/// The report's `transitions`, each with words that occur in the documents that made it.
#[utoipa::path(get, path = "/v1/jobs/{id}/moves", tag = "Results", params(JobPath, LimitQuery), responses(
    (status = 200, description = "The moves, the most common first.", body = Moves),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn list_moves(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(limit): Query<LimitQuery>,
) -> Result<Json<Moves>, Problem> {
    Ok(Json(Moves { moves: service.jobs.moves(&tenant, &id, limit.checked()?).await? }))
}

#[derive(Serialize, ToSchema)]
pub struct Nearest {
    #[schema(value_type = Vec<ExplainedResult>)]
    results: Vec<Box<RawValue>>,
}

/// Find the documents nearest in meaning
///
/// By the encoder's vectors, or those that came with the documents. A document without a vector has none.
#[utoipa::path(get, path = "/v1/jobs/{id}/results/{document}/nearest", tag = "Results",
    params(DocumentPath, LimitQuery),
    responses(
        (status = 200, description = "The job's other documents, the nearest first.", body = Nearest),
        (status = 404, description = "There is no such job, or no such document in it."),
        (status = 409, description = "The job has not succeeded."),
    ),
)]
pub async fn list_nearest(
    service: State,
    Tenant(tenant): Tenant,
    Path(DocumentPath { id, document }): Path<DocumentPath>,
    Query(limit): Query<LimitQuery>,
) -> Result<Json<Nearest>, Problem> {
    let (jobs, limit) = (&service.jobs, limit.checked()?);
    let (revision, results) = jobs.results_at(&tenant, &id, None).await?;
    let row = row_of(&service, &tenant, results.clone(), document).await?;
    let rows = jobs.nearest(&tenant, &id, row, limit).await?;
    Ok(Json(Nearest { results: explained((jobs, &tenant, &id), &Selection::all(results), revision, &rows).await? }))
}
