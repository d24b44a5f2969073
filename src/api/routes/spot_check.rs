//! Finding out whether a job helped, without storing anything.

use axum::Json;
use serde::Deserialize;
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::answers::{MOST_QUESTIONS, Questions, parse};
use crate::adapt::Question;
use crate::adapt::audit::spot_check::{self, Estimate};
use crate::api::State;
use crate::api::access::Tenant;
use crate::api::body::JsonBytes;
use crate::api::extract::{JobPath, Path, Query, count};
use crate::api::problem::{Code, Problem};
use crate::batch::{SentAnswer, SentAnswers};
use crate::jobs::Jobs;

/// Sorting the documents at random takes about this much memory for each.
const SAMPLING_BYTES: u64 = 32;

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

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Answers {
    #[schema(value_type = Vec<SentAnswer>)]
    answers: Vec<Box<RawValue>>,
}

/// Draw a sample to check
///
/// A random sample of the changed documents that no person has confirmed, to pick the right label of each. `choices`
/// are the original label and the new one, in the order of the job's classes, which hides which is which. Ask in the
/// order given: any first few of them are a random sample too.
#[utoipa::path(get, path = "/v1/jobs/{id}/spot-check", tag = "Spot check", params(JobPath, SampleQuery), responses(
    (status = 200, description = "The sample; all the changed documents if there are no more.", body = Questions),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn get_sample(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(query): Query<SampleQuery>,
) -> Result<Json<Questions>, Problem> {
    let size = count("size", query.size, 40, MOST_QUESTIONS)?;
    let seed = Jobs::seed(&id, query.seed.unwrap_or(0).cast_unsigned());
    let results = service.jobs.results(&tenant, &id).await?;
    let (bytes, sampled) = (SAMPLING_BYTES * results.len() as u64, results.clone());
    let rows = service.jobs.compute(&tenant, bytes, move || spot_check::sample(&sampled, size, seed)).await?;
    let question = |row: usize| {
        let (label, rival) = (results.labels[row], results.rival(row));
        Question { row, choices: vec![label.min(rival), label.max(rival)] }
    };
    let questions = rows.into_iter().map(question).collect();
    Questions::with_texts((&service, &tenant, &id), questions, &results, &results.classes).await
}

/// Estimate the gain
///
/// The gain in the whole batch's accuracy, with a 95% interval, from the answers on a sample. Labels that a person
/// confirmed are no part of it. Nothing is stored.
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
    let (results, limits) = (service.jobs.results(&tenant, &id).await?, service.settings.limits.clone());
    let estimate = move |body: Answers| {
        let sent = SentAnswers::from_json(&body.answers, Vec::new())?;
        let answers = sent.resolve(&results.ids, &results.classes, &limits)?;
        spot_check::estimate(&results, &answers.given).map(Json).map_err(|position| {
            let fault = "this document's label did not change; answer those of the sample";
            Code::InvalidAnswer.because(format!("answers[{position}]: {fault}"))
        })
    };
    parse((&service, &tenant), body, estimate).await
}
