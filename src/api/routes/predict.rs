//! Labels for documents that arrive after their job.

use std::sync::Arc;

use axum::response::Response;
use utoipa::ToSchema;

use super::results::json;
use super::rows::Selection;
use crate::adapt::{Documents, Expected};
use crate::api::State;
use crate::api::access::Tenant;
use crate::api::body::JsonBytes;
use crate::api::extract::{JobPath, Path, Query};
use crate::api::intake::with_fields;
use crate::api::problem::Problem;
use crate::api::request_schema::PredictRequest;
use crate::api::upload::Upload;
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
    Query(mut fields): Query<Vec<(String, String)>>,
    JsonBytes(body): JsonBytes,
) -> Result<Response, Problem> {
    fields.retain(|(name, _)| name.contains("_column"));
    let request = with_fields(Request::default(), &fields)?;
    let model = service.jobs.model(&tenant, &id).await?;
    let (documents, memory) = if body.len() <= BRIEF_BYTES {
        (read(&request, &body, model.expects(), &service.settings.limits)?, service.jobs.reserve(&tenant, 0).await?)
    } else {
        let (upload, model) = (Upload::admit(&service, &tenant).await?, model.clone());
        (upload.run(move |limits| read(&request, &body, model.expects(), limits)).await?, upload.intake.memory.clone())
    };
    let results = service.jobs.predict(&memory, model, documents).await?;
    let (rows, selection) = (0..results.len(), Selection::all(Arc::new(results)));
    let size = selection.bytes_of(rows.len());
    memory.grow(2 * size).await?;
    let write = move || [b"{\"results\":", &selection.json_array(rows)[..], b"}"].concat();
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
