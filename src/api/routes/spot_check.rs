//! Finding out whether a job helped, and teaching a new job the answers.

use std::sync::Arc;

use axum::Json;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::task::spawn_blocking;
use utoipa::{IntoParams, ToSchema};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::jobs::accepted;
use super::rows::text_of;
use super::submit::enqueue;
use crate::adapt::Results;
use crate::adapt::spot_check::{self, Answer, Estimate, Verdict};
use crate::api::State;
use crate::api::access::Tenant;
use crate::api::body::JsonBytes;
use crate::api::extract::{IdempotencyKey, JobPath, Path, Query, Wait, count};
use crate::api::problem::{Code, Problem};
use crate::features::Content;
use crate::jobs::{Job, Submission};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SampleQuery {
    /// How many documents. A larger sample begins with the smaller one.
    #[param(minimum = 1, maximum = 500, default = 40)]
    size: Option<usize>,
    /// Another number draws another sample.
    #[param(default = 0)]
    seed: Option<i64>,
}

#[derive(Serialize, ToSchema)]
pub struct Sample {
    documents: Vec<Question>,
}

/// A changed document and its two labels.
#[derive(Serialize, ToSchema)]
struct Question {
    /// The document's id, a string or a number.
    #[schema(value_type = Value)]
    id: Box<RawValue>,
    /// Null for a document that came as `features` or a `vector` alone.
    #[schema(required)]
    text: Option<String>,
    /// The original label and the new one, in the order of the job's classes, which hides which is which.
    choices: Vec<String>,
}

impl Question {
    fn new(results: &Results, row: usize, content: &Content) -> Self {
        let mut choices = [results.labels[row], results.rival(row)];
        choices.sort_unstable();
        Self {
            id: RawValue::from_string(results.ids.get(row).to_owned()).expect("ids are kept as JSON"),
            text: text_of(content),
            choices: choices.map(|class| results.classes[class as usize].clone()).into(),
        }
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Answers {
    answers: Vec<Answer>,
}

fn verdicts(results: &Results, body: &[u8]) -> Result<Vec<Verdict>, Problem> {
    let Answers { answers } = serde_json::from_slice(body).map_err(|error| {
        let code = if error.is_data() { Code::InvalidAnswer } else { Code::MalformedJson };
        code.because(format!(r#"{error}; send {{"answers": [{{"id": …, "label": …}}, …]}}"#))
    })?;
    Ok(spot_check::verdicts(results, &answers)?)
}

/// Draw a sample to check
///
/// A random sample of the changed documents, for a person to pick the right label of each. Ask in the order given:
/// any first few of them are a random sample too.
#[utoipa::path(get, path = "/v1/jobs/{id}/spot-check", tag = "Spot check", params(JobPath, SampleQuery), responses(
    (status = 200, description = "The sample; all the changed documents if there are no more.", body = Sample),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn get_sample(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(query): Query<SampleQuery>,
) -> Result<Json<Sample>, Problem> {
    let size = count("size", query.size, 40, 500)?;
    // With one seed for all jobs, a rerun's sample would favour the very documents that it was taught.
    let seed = xxh3_64_with_seed(id.as_bytes(), query.seed.unwrap_or(0).cast_unsigned());
    let results = service.jobs.results(&tenant, &id).await?;
    let (rows, results) = spawn_blocking(move || (spot_check::sample(&results, size, seed), results)).await?;
    let contents = service.jobs.content(&tenant, &id, &rows).await?;
    let documents = rows.into_iter().zip(&contents).map(|(row, content)| Question::new(&results, row, content));
    Ok(Json(Sample { documents: documents.collect() }))
}

/// Estimate the gain
///
/// The gain in the whole batch's accuracy, with a 95% interval, from the answers on a sample. Nothing is stored.
#[utoipa::path(post, path = "/v1/jobs/{id}/spot-check", tag = "Spot check", params(JobPath), request_body = Answers,
    responses(
        (status = 200, description = "The estimate.", body = Estimate),
        (status = 409, description = "The job has not succeeded."),
        (status = 422, description = "An answer names no changed document, or no class."),
    ),
)]
pub async fn estimate_gain(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    JsonBytes(body): JsonBytes,
) -> Result<Json<Estimate>, Problem> {
    let results = service.jobs.results(&tenant, &id).await?;
    spawn_blocking(move || Ok(Json(spot_check::estimate(&results, &verdicts(&results, &body)?)?))).await?
}

/// Rerun with confirmed labels
///
/// Makes a new job from this one's batch, options and metadata, with each answer as its document's `known_label`.
/// Any document may be answered. The new job has no webhook, and this job stays as it is.
#[utoipa::path(post, path = "/v1/jobs/{id}/rerun", tag = "Spot check", params(JobPath, Wait, IdempotencyKey),
    request_body = Answers,
    responses(
        (status = 202, description = "The new job is stored.", body = Job, headers(
            ("Location" = String, description = "Where to follow the new job."),
        )),
        (status = 200, description = "The new job ended within `Prefer: wait`.", body = Job),
        (status = 409, description = "The job has not succeeded."),
        (status = 422, description = "An answer names no document, or no class."),
        (status = 429, description = "The queue is full."),
        (status = 507, description = "The store is full."),
    ),
)]
pub async fn rerun_job(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    wait: Wait,
    key: IdempotencyKey,
    JsonBytes(body): JsonBytes,
) -> Result<Response, Problem> {
    let jobs = &service.jobs;
    let results = jobs.results(&tenant, &id).await?;
    let verdicts = spawn_blocking(move || verdicts(&results, &body)).await??;
    let (metadata, (batch, memory)) = (jobs.get(&tenant, &id).await?.metadata, jobs.batch(&tenant, &id).await?);
    let batch = spawn_blocking(move || spot_check::taught(Arc::unwrap_or_clone(batch), &verdicts)).await?;
    let job = enqueue(
        &service,
        &tenant,
        Submission { batch, metadata, webhook_url: None, idempotency: None, memory: Some(memory) },
        key,
    )
    .await?;
    Ok(accepted(&service, &tenant, job, wait).await)
}
