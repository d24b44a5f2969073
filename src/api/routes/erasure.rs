//! Erasing one document.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use utoipa::{IntoParams, ToSchema};

use super::results::DocumentPath;
use crate::api::State;
use crate::api::access::Tenant;
use crate::api::extract::{Path, Wait};
use crate::api::problem::Problem;
use crate::jobs::Job;

fn status(is_done: bool) -> StatusCode {
    if is_done { StatusCode::OK } else { StatusCode::ACCEPTED }
}

/// Erase a document
///
/// Erases its text, cells, vector and answer from the job and its reruns, and refits every model that learned from it,
/// even a pinned one. The other documents keep their results. It is done when the job's `erasure.pending` is 0.
#[utoipa::path(delete, path = "/v1/jobs/{id}/results/{document}", tag = "Results", params(DocumentPath, Wait), responses(
    (status = 202, description = "The erasure is stored, and will be carried out.", body = Job),
    (status = 200, description = "It was done within `Prefer: wait`.", body = Job),
    (status = 204, description = "It was the job's last document, and the job went with it."),
    (status = 404, description = "There is no such job, or no such document in it."),
    (status = 409, description = "The job's batch is damaged."),
))]
pub async fn erase_document(
    service: State,
    Tenant(tenant): Tenant,
    Path(DocumentPath { id, document }): Path<DocumentPath>,
    Wait(patience): Wait,
) -> Result<Response, Problem> {
    service.jobs.erase_from_job(&tenant, &id, &document).await?;
    Ok(match service.jobs.wait_for_erasure(&tenant, &id, patience.unwrap_or_default()).await? {
        Some(job) => (status(job.erasure.pending == 0), Json(job)).into_response(),
        None => StatusCode::NO_CONTENT.into_response(),
    })
}

#[derive(Deserialize, IntoParams)]
pub struct AdapterDocumentPath {
    /// The adapter's name.
    name: String,
    /// The document's id, percent-encoded.
    document: String,
}

#[derive(Serialize, ToSchema)]
pub struct ErasedFrom {
    /// The ids of the jobs that had the document. Each shows when its erasure is done.
    jobs: Vec<String>,
}

/// Erase a document from an adapter
///
/// As for one job, in each of the adapter's jobs that has a document with this id.
#[utoipa::path(delete, path = "/v1/adapters/{name}/documents/{document}", tag = "Adapters",
    params(AdapterDocumentPath, Wait),
    responses(
        (status = 202, description = "The erasure is stored, and will be carried out.", body = ErasedFrom),
        (status = 200, description = "It was done within `Prefer: wait`.", body = ErasedFrom),
        (status = 404, description = "There is no such adapter, or none of its jobs has such a document."),
        (status = 409, description = "The batch of one of its jobs is damaged."),
    ),
)]
pub async fn erase_from_adapter(
    service: State,
    Tenant(tenant): Tenant,
    Path(AdapterDocumentPath { name, document }): Path<AdapterDocumentPath>,
    Wait(patience): Wait,
) -> Result<(StatusCode, Json<ErasedFrom>), Problem> {
    let jobs = service.jobs.erase_from_adapter(&tenant, &name, &document).await?;
    let (deadline, mut is_done) = (Instant::now() + patience.unwrap_or_default(), true);
    for id in &jobs {
        let job = service.jobs.wait_for_erasure(&tenant, id, deadline - Instant::now()).await?;
        is_done &= job.is_none_or(|job| job.erasure.pending == 0);
    }
    Ok((status(is_done), Json(ErasedFrom { jobs })))
}
