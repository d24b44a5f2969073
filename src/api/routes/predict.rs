//! Labels for documents that arrive after their job.

use std::sync::Arc;

use axum::response::Response;
use bytes::Bytes;
use utoipa::ToSchema;

use super::results::json;
use super::rows::Selection;
use crate::adapt::{Documents, Expected, Model};
use crate::api::access::Tenant;
use crate::api::body::JsonBytes;
use crate::api::extract::{AdapterPath, JobPath, Path, Query};
use crate::api::intake::with_fields;
use crate::api::problem::Problem;
use crate::api::request_schema::PredictRequest;
use crate::api::upload::Upload;
use crate::api::{Service, State};
use crate::batch::{self, Limits, Request, ResultRow};

/// Documents times classes. Unlike a job's results, the answer is held in memory whole.
const MOST_SCORES: u64 = 5_000_000;
/// A body of up to this many bytes is parsed in less time than it takes to hand it to another thread.
const BRIEF_BYTES: usize = 4 << 10;

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes a body that is written without it")]
struct Predictions {
    results: Vec<ResultRow>,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes a body that is written without it")]
struct AdapterPredictions {
    results: Vec<ResultRow>,
    /// The `job` of the version that gave them.
    version: String,
    /// The revision of that job's answers.
    revision: u64,
}

/// Label later documents
///
/// Answers at once, from what the job learned, and stores nothing. The classes, the kind of scores and the options
/// are the job's. The `…_column` parameters name the documents' fields, as they do for a job.
#[utoipa::path(post, path = "/v1/jobs/{id}/predict", tag = "Results", params(JobPath), request_body = PredictRequest,
    responses(
        (status = 200, description = "A row for each document, in the order sent.", body = Predictions),
        (status = 409, description = "The job has not succeeded."),
        (status = 422, description = "The documents are not valid, or not of the job's kind."),
    ),
)]
pub async fn predict(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(fields): Query<Vec<(String, String)>>,
    JsonBytes(body): JsonBytes,
) -> Result<Response, Problem> {
    let model = service.jobs.model(&tenant, &id).await?;
    answer((&service, &tenant), model, fields, body, String::new()).await
}

/// Label documents with an adapter
///
/// As a job's `predict`, with the version in use.
#[utoipa::path(post, path = "/v1/adapters/{name}/predict", tag = "Adapters", params(AdapterPath),
    request_body = PredictRequest,
    responses(
        (status = 200, description = "A row for each document, in the order sent.", body = AdapterPredictions),
        (status = 409, description = "None of the adapter's jobs has succeeded."),
        (status = 422, description = "The documents are not valid, or not of the adapter's kind."),
    ),
)]
pub async fn predict_with_adapter(
    service: State,
    Tenant(tenant): Tenant,
    Path(AdapterPath { name }): Path<AdapterPath>,
    Query(fields): Query<Vec<(String, String)>>,
    JsonBytes(body): JsonBytes,
) -> Result<Response, Problem> {
    let (model, job, revision) = service.jobs.adapter_model(&tenant, &name).await?;
    answer((&service, &tenant), model, fields, body, format!(r#","version":"{job}","revision":{revision}"#)).await
}

/// `more` is the JSON of any fields after `results`.
async fn answer(
    (service, tenant): (&Service, &str),
    model: Arc<Model>,
    fields: Vec<(String, String)>,
    body: Bytes,
    more: String,
) -> Result<Response, Problem> {
    let request = with_fields(Request::default(), &fields)?;
    let (documents, memory) = if body.len() <= BRIEF_BYTES {
        (read(&request, &body, model.expects(), &service.settings.limits)?, service.jobs.reserve(tenant, 0).await?)
    } else {
        let (upload, model) = (Upload::admit(service, tenant).await?, model.clone());
        (upload.run(move |limits| read(&request, &body, model.expects(), limits)).await?, upload.intake.memory.clone())
    };
    let results = service.jobs.predict(&memory, model, documents).await?;
    let (rows, selection) = (0..results.len(), Selection::all(Arc::new(results)));
    let size = selection.bytes_of(rows.len());
    memory.grow(2 * size).await?;
    let write = move || [b"{\"results\":", &selection.json_array(rows)[..], more.as_bytes(), b"}"].concat();
    let answer = memory.compute_alone(size, write).await?;
    Ok(json(memory.carry(answer)))
}

fn read(request: &Request, body: &[u8], expected: &Expected, limits: &Limits) -> Result<Documents, batch::Error> {
    let limits = Limits { scores: limits.scores.min(MOST_SCORES), ..limits.clone() };
    request.read_for_model(body, expected, &limits).map_err(|mut error| {
        if error.code == "too_many_scores" {
            let most = limits.scores / (expected.classes.len() * expected.black_boxes.len().max(1)) as u64;
            error.detail = format!("this job's `predict` takes at most {most} documents; send them in several parts");
        }
        error
    })
}
