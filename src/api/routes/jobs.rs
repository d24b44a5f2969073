//! Following a job, and ending it.

use axum::Json;
use axum::http::StatusCode;
use axum::http::header::{LOCATION, RETRY_AFTER};
use axum::response::{AppendHeaders, IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::api::access::Tenant;
use crate::api::extract::{JobPath, Path, Query, Wait, count, phrase};
use crate::api::problem::Problem;
use crate::api::{Service, State};
use crate::jobs::{Job, JobPage, Status};

/// A job as an answer, with the advice to ask again while it is unfinished.
pub struct JobState(Job);

impl IntoResponse for JobState {
    fn into_response(self) -> Response {
        let advice = (!self.0.status.is_finished()).then_some((RETRY_AFTER, "1"));
        (AppendHeaders(advice), Json(self.0)).into_response()
    }
}

/// The answer to a request that queued `job`: `202`, or `200` if the client waited and saw it end.
pub async fn accepted(service: &Service, tenant: &str, job: Job, wait: Wait) -> Response {
    // The job is safe by now, so a fault in waiting for it must not read as a refusal.
    let waited = match wait.0 {
        Some(patience) => service.jobs.wait(tenant, &job.id, patience).await.ok(),
        None => None,
    };
    let has_ended = waited.as_ref().is_some_and(|job| job.status.is_finished());
    let status = if has_ended { StatusCode::OK } else { StatusCode::ACCEPTED };
    (status, [(LOCATION, format!("/v1/jobs/{}", job.id))], JobState(waited.unwrap_or(job))).into_response()
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListQuery {
    /// Only the jobs in this state.
    status: Option<Status>,
    /// Only the jobs with this phrase in their id, their parent's, their adapter's name or a value of their `metadata`,
    /// whatever its case. A page looks through 2,000 jobs, so it may be short although it has a `next`.
    #[param(max_length = 200)]
    q: Option<String>,
    /// The `next` of the page before.
    cursor: Option<String>,
    /// The most jobs on a page.
    #[param(minimum = 1, maximum = 200, default = 50)]
    limit: Option<usize>,
}

/// List jobs
#[utoipa::path(get, path = "/v1/jobs", tag = "Jobs", params(ListQuery), responses(
    (status = 200, description = "A page of jobs, the newest first.", body = JobPage),
))]
pub async fn list_jobs(
    service: State,
    Tenant(tenant): Tenant,
    Query(query): Query<ListQuery>,
) -> Result<Json<JobPage>, Problem> {
    let limit = count("limit", query.limit, 50, 200)? as u32;
    let (status, cursor) = (query.status, query.cursor.as_deref());
    Ok(Json(match phrase(query.q)? {
        Some(phrase) => service.jobs.search(&tenant, &phrase, status, cursor, limit).await?,
        None => service.jobs.list(&tenant, status, cursor, limit).await?,
    }))
}

/// Follow a job
#[utoipa::path(get, path = "/v1/jobs/{id}", tag = "Jobs", params(JobPath, Wait), responses(
    (status = 200, description = "The job as it stands.", body = Job, headers(
        ("Retry-After" = u32, description = "While the job is unfinished, the seconds until it is worth asking again."),
    )),
))]
pub async fn get_job(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Wait(patience): Wait,
) -> Result<JobState, Problem> {
    Ok(JobState(match patience {
        Some(patience) => service.jobs.wait(&tenant, &id, patience).await?,
        None => service.jobs.get(&tenant, &id).await?,
    }))
}

/// Cancel a job
///
/// Its batch is kept, so that it can be retried.
#[utoipa::path(post, path = "/v1/jobs/{id}/cancel", tag = "Jobs", params(JobPath), responses(
    (status = 200, description = "The canceled job.", body = Job),
    (status = 409, description = "The job has already ended."),
))]
pub async fn cancel_job(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
) -> Result<JobState, Problem> {
    Ok(JobState(service.jobs.cancel(&tenant, &id).await?))
}

/// Retry a job
///
/// Queues a failed or canceled job again, under the same id and without another upload. So it does a job that
/// succeeded, if its results have since been damaged in storage.
#[utoipa::path(post, path = "/v1/jobs/{id}/retry", tag = "Jobs", params(JobPath, Wait), responses(
    (status = 202, description = "The job is queued.", body = Job),
    (status = 200, description = "The job ended within `Prefer: wait`.", body = Job),
    (status = 409, description = "The job is neither failed nor canceled and its results are whole, or its batch is damaged."),
    (status = 429, description = "The queue is full."),
))]
pub async fn retry_job(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    wait: Wait,
) -> Result<Response, Problem> {
    let job = service.jobs.retry(&tenant, &id).await?;
    Ok(accepted(&service, &tenant, job, wait).await)
}

/// Delete a job
///
/// Stops the job if it is running, and erases it with its documents and results.
#[utoipa::path(delete, path = "/v1/jobs/{id}", tag = "Jobs", params(JobPath), responses(
    (status = 204, description = "The job is gone."),
))]
pub async fn delete_job(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
) -> Result<StatusCode, Problem> {
    service.jobs.delete(&tenant, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
