//! Running a job's batch again.

use std::sync::Arc;

use axum::body::HttpBody;
use axum::extract::{FromRequest, Request};
use axum::response::Response;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::answers::parse;
use super::jobs::accepted;
use super::submit::enqueue;
use crate::adapt::{Method, Options};
use crate::api::State;
use crate::api::access::Tenant;
use crate::api::body::JsonBytes;
use crate::api::extract::{IdempotencyKey, JobPath, Path, Query, Wait};
use crate::api::problem::Problem;
use crate::batch::{Rerun, SentAnswer, SentAnswers};
use crate::jobs::{self, Job, Submission};

/// Each field but `answers` and `new_classes` may be a parameter of the query instead, and so may each option.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct RerunRequest {
    /// More answers, for the new job alone.
    #[serde(default)]
    #[schema(value_type = Vec<SentAnswer>)]
    answers: Vec<Box<RawValue>>,
    /// Labels to take as new classes.
    #[serde(default)]
    new_classes: Vec<String>,
    #[schema(value_type = Option<Method>)]
    method: Option<Value>,
    /// They replace the job's one by one; null restores a default.
    #[schema(value_type = Option<Options>)]
    options: Option<Value>,
    /// Left out, it is the job's.
    #[schema(value_type = Option<Object>)]
    metadata: Option<Value>,
    /// Left out, the new job has none.
    #[schema(value_type = Option<String>)]
    webhook_url: Option<Value>,
}

impl RerunRequest {
    fn read(self, query: &[(String, String)]) -> Result<(Rerun, SentAnswers), Problem> {
        let Self { answers, new_classes, method, options, metadata, webhook_url } = self;
        let mut rerun = Rerun::default();
        for (name, value) in
            [("method", method), ("options", options), ("metadata", metadata), ("webhook_url", webhook_url)]
        {
            let text = value.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
            text.iter().try_for_each(|text| rerun.set(name, text))?;
        }
        query.iter().try_for_each(|(name, value)| rerun.set(name, value))?;
        Ok((rerun, SentAnswers::from_json(&answers, new_classes)?))
    }
}

/// Rerun a job
///
/// Makes a new job from this one's batch and stored answers, which names this one as its `parent`. It has the same
/// method, options and metadata unless the request changes them. This job stays as it is, and the new one joins no adapter.
#[utoipa::path(post, path = "/v1/jobs/{id}/rerun", tag = "Jobs", params(JobPath, Wait, IdempotencyKey),
    request_body = Option<RerunRequest>,
    responses(
        (status = 202, description = "The new job is stored.", body = Job, headers(
            ("Location" = String, description = "Where to follow the new job."),
        )),
        (status = 200, description = "The new job ended within `Prefer: wait`.", body = Job),
        (status = 409, description = "Documents are being erased from the job, or its batch is damaged."),
        (status = 422, description = "An answer names no document or no class, or an option is not valid."),
        (status = 429, description = "The queue is full."),
        (status = 507, description = "The store is full."),
    ),
)]
pub async fn rerun_job(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(query): Query<Vec<(String, String)>>,
    wait: Wait,
    key: IdempotencyKey,
    request: Request,
) -> Result<Response, Problem> {
    let (jobs, limits) = (&service.jobs, service.settings.limits.clone());
    let is_empty = request.body().size_hint().exact() == Some(0);
    let body = if is_empty { "{}".into() } else { JsonBytes::from_request(request, &service.0).await?.0 };
    let (rerun, sent) = parse((&service, &tenant), body, move |body: RerunRequest| body.read(&query)).await?;
    let (parent, (batch, memory)) = (jobs.get(&tenant, &id).await?, jobs.batch(&tenant, &id).await?);
    if parent.erasure.pending > 0 {
        return Err(jobs::Error::Erasing.into());
    }
    let (mut batch, mut answers) = (Arc::unwrap_or_clone(batch), jobs.stored_answers(&tenant, &id, None).await?.1);
    let (metadata, webhook_url) = (rerun.metadata()?.map(Value::from).or(parent.metadata), rerun.webhook_url()?);
    let own_classes = batch.classes.len();
    let (work, prepare) = (16 * batch.documents.len() as u64, move || {
        answers.extend(sent.resolve(&batch.documents.ids, &answers.classes, &limits)?);
        rerun.apply(&mut batch)?;
        let is_whole = answers.set_known_labels(&mut batch.documents, own_classes);
        Ok::<_, Problem>((batch, (!is_whole).then_some(answers)))
    });
    let (batch, answers) = memory.compute(work, prepare).await??;
    let (parent, memory) = (Some(id), Some(memory));
    let submission = Submission { metadata, webhook_url, parent, answers, memory, ..batch.into() };
    let job = enqueue(&service, &tenant, submission, key).await?;
    // With the answers that were stored beside it.
    let job = jobs.get(&tenant, &job.id).await?;
    Ok(accepted(&service, &tenant, job, wait).await)
}
