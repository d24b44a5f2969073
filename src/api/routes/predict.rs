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
use crate::api::extract::{JobPath, Path};
use crate::api::problem::Problem;
use crate::api::request_schema::PredictRequest;
use crate::batch::{self, Limits, ResultRow};

/// Up to this many bytes or scores, the work takes less time than handing it to another thread.
const BRIEF_WORK: usize = 16 << 10;
/// Documents times classes. Unlike a job's results, the answer is held in memory whole, and waits for no admission.
const MOST_SCORES: u64 = 5_000_000;

#[derive(ToSchema)]
#[expect(dead_code, reason = "describes a body that is written without it")]
struct Predictions {
    results: Vec<ResultRow>,
}

/// Label later documents
///
/// Answers at once, from what the job learned, and stores nothing. The classes, the kind of scores and the options
/// are the job's.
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
    JsonBytes(body): JsonBytes,
) -> Result<Response, Problem> {
    let model = service.jobs.model(&tenant, &id).await?;
    let (expecting, limits) = (model.clone(), service.settings.limits.clone());
    let documents = run(body.len(), move || read(&body, expecting.expects(), limits)).await??;
    let results = service.jobs.predict(model, documents).await?;
    let (size, rows) = (results.probabilities.len(), 0..results.len());
    let array = run(size, move || Selection::all(Arc::new(results)).json_array(rows)).await?;
    Ok(json([b"{\"results\":", &array[..], b"}"].concat()))
}

fn read(body: &[u8], expected: &Expected, limits: Limits) -> Result<Documents, batch::Error> {
    let limits = Limits { scores: limits.scores.min(MOST_SCORES), ..limits };
    batch::read_for_model(body, expected, &limits).map_err(|mut error| {
        if error.code == "too_many_scores" {
            let most = limits.scores / (expected.classes.len() * expected.black_boxes.len().max(1)) as u64;
            error.detail = format!("this job's `predict` takes at most {most} documents; send them in several parts");
        }
        error
    })
}

async fn run<T: Send + 'static>(size: usize, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Problem> {
    Ok(if size <= BRIEF_WORK { work() } else { tokio::task::spawn_blocking(work).await? })
}
