//! Making a job.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use super::jobs::accepted;
use crate::api::access::Tenant;
use crate::api::extract::{IdempotencyKey, Query, Wait};
use crate::api::problem::{Code, Problem};
use crate::api::request_schema::{File, FileForm, JobOrReading, JobRequest};
use crate::api::{Service, State, kept_upload, upload};
use crate::batch::stored;
use crate::jobs::{Idempotency, Job, Submission};

/// Submit a batch
///
/// Checks the whole batch, stores it durably and queues it. The body is a JSON request, a file, or a form that holds
/// a file; beside a file, the other fields go in the query, where each option also goes by its own name. A body that
/// is not a form may have `Content-Encoding: gzip` or `zstd`.
#[utoipa::path(post, path = "/v1/jobs", tag = "Jobs",
    params(
        Wait,
        IdempotencyKey,
        ("validate_only" = Option<bool>, Query, description = "Say how the batch was read, and make no job."),
        ("upload" = Option<String>, Query, nullable = false,
            description = "Read this upload. The body is then empty, or a JSON request without `documents`."),
    ),
    request_body(content(
        (JobRequest = "application/json"),
        (File = "application/x-ndjson"),
        (File = "text/csv", example = "id,text,score_negative,score_positive\nr-1,Snapped in a week.,0.45,0.55\n"),
        (File = "text/tab-separated-values"),
        (File = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
        (File = "application/vnd.apache.parquet"),
        (FileForm = "multipart/form-data"),
    )),
    responses(
        (status = 202, description = "The job is stored, and will not be lost.", body = Job, headers(
            ("Location" = String, description = "Where to follow the job."),
        )),
        (status = 200, body = JobOrReading,
            description = "The job, if it ended within `Prefer: wait`; with `validate_only`, how the batch was read."),
        (status = 404, description = "There is no such upload, or it is another tenant's."),
        (status = 422, description = "The batch is not valid or not of its adapter's kind, or the idempotency key was used for another."),
        (status = 429, description = "The queue is full."),
        (status = 507, description = "The store is full, or the tenant's quota."),
    ),
)]
pub async fn submit_job(
    service: State,
    Tenant(tenant): Tenant,
    Query(mut fields): Query<Vec<(String, String)>>,
    wait: Wait,
    key: IdempotencyKey,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Problem> {
    let validate_only = take_flag(&mut fields, "validate_only")?;
    // A repeated key gets its job back even from a full queue.
    if !validate_only && key.0.is_none() {
        service.jobs.check_room(&tenant).await?;
    }
    let kept = take(&mut fields, "upload");
    let read = match &kept {
        Some(id) => kept_upload::read(&service, &tenant, id, &fields, body).await,
        None => upload::read(&service, &tenant, &headers, &fields, body).await,
    };
    let (read, memory) = read.map_err(|problem| if validate_only { problem.with_preview() } else { problem })?;
    if validate_only {
        read.webhook_url.iter().try_for_each(|url| service.jobs.check_webhook(url))?;
        service.jobs.check_encoder(&read.batch)?;
        if let Some(name) = &read.adapter {
            service.jobs.check_adapter(&tenant, name, &read.batch).await?;
        }
        return Ok(Json(read.reading).into_response());
    }
    let metadata = read.metadata.map(Into::into);
    let submission = Submission {
        batch: read.batch,
        metadata,
        webhook_url: read.webhook_url,
        idempotency: None,
        parent: None,
        adapter: read.adapter,
        answers: None,
        memory: Some(memory),
    };
    let job = enqueue(&service, &tenant, submission, key).await?;
    if let Some(upload) = kept {
        service.jobs.tie_upload(&job.id, &upload).await?;
    }
    Ok(accepted(&service, &tenant, job, wait).await)
}

fn take(fields: &mut Vec<(String, String)>, parameter: &str) -> Option<String> {
    fields.extract_if(.., |(name, _)| name == parameter).last().map(|(_, value)| value)
}

fn take_flag(fields: &mut Vec<(String, String)>, flag: &str) -> Result<bool, Problem> {
    let invalid = |_| Code::InvalidParameter.because(format!("`{flag}` must be true or false"));
    take(fields, flag).map_or(Ok(false), |value| value.parse().map_err(invalid))
}

pub async fn enqueue(
    service: &Service,
    tenant: &str,
    mut submission: Submission,
    IdempotencyKey(key): IdempotencyKey,
) -> Result<Job, Problem> {
    if let Some(key) = key {
        let (bytes, core) = (submission.batch.documents.content.bytes() as u64, service.jobs.reserve(tenant, 0).await?);
        submission = core.compute(bytes, || with_idempotency(submission, key)).await?;
    }
    Ok(service.jobs.submit(tenant, submission).await?)
}

/// The digest is of the batch as it was read. The bytes would not do: a client that tries again picks a new form
/// boundary, and gzip stamps the time.
fn with_idempotency(submission: Submission, key: String) -> Submission {
    let mut digest =
        Sha256::new_with_prefix(serde_json::json!([submission.metadata, submission.webhook_url]).to_string());
    submission.answers.iter().for_each(|answers| digest.update(format!("{answers:?}")));
    submission.adapter.iter().for_each(|name| digest.update(format!("{name:?}")));
    let batch = Arc::new(submission.batch);
    stored::encode_batch(batch.clone()).into_iter().for_each(|part| digest.update(part));
    let idempotency = Some(Idempotency { key, digest: BASE64_STANDARD.encode(digest.finalize()) });
    Submission { batch: Arc::unwrap_or_clone(batch), idempotency, ..submission }
}
