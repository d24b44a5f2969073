//! Asking a person, taking the answers, and proving the accuracy.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use super::results::{DocumentPath, row_of};
use super::rows::text_of;
use crate::adapt::audit::Audit;
use crate::adapt::{self, DocumentId, Purpose, Results};
use crate::api::access::Tenant;
use crate::api::body::JsonBytes;
use crate::api::extract::{IdempotencyKey, JobPath, Path, Query, Wait, count};
use crate::api::problem::{Code, Problem};
use crate::api::{Service, State};
use crate::batch::{SentAnswer, SentAnswers};
use crate::jobs::Job;

pub const MOST_QUESTIONS: usize = 500;
const PAGE_ANSWERS: usize = 50_000;
/// Parsed answers take about this many times the bytes of their JSON.
const PARSED_BYTES: u64 = 12;

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct QuestionsQuery {
    #[param(minimum = 1, maximum = 500, default = 10)]
    size: Option<usize>,
    #[param(inline)]
    purpose: Option<Purpose>,
}

#[derive(Serialize, ToSchema)]
pub struct Questions {
    documents: Vec<Question>,
}

/// A document, and the classes to choose its label from.
#[derive(Serialize, ToSchema)]
struct Question {
    /// The document's id, a string or a number.
    #[schema(value_type = Value)]
    id: DocumentId,
    /// Null for a document that came as `features` or a `vector` alone.
    #[schema(required)]
    text: Option<String>,
    choices: Vec<String>,
}

impl Questions {
    /// `results` may be of any revision.
    pub async fn with_texts(
        (service, tenant, id): (&Service, &str, &str),
        questions: Vec<adapt::Question>,
        results: &Results,
        classes: &[String],
    ) -> Result<Json<Self>, Problem> {
        let rows: Vec<_> = questions.iter().map(|question| question.row).collect();
        let contents = service.jobs.content(tenant, id, results, &rows).await?;
        let documents = questions.iter().zip(&contents).map(|(question, content)| Question {
            id: DocumentId::new(results.ids.get(question.row)),
            text: text_of(content),
            choices: question.choices.iter().map(|&class| classes[class as usize].clone()).collect(),
        });
        Ok(Json(Self { documents: documents.collect() }))
    }
}

/// Get the next questions
///
/// The unanswered documents whose answers would teach most, unlike one another, with every class in `choices` and the
/// likeliest first. With `purpose=audit`, the next documents of the job's fixed random sample, with `choices` in the
/// order of the job's classes. Answer each of those, if only with null: the sample ends at the first that is skipped.
#[utoipa::path(get, path = "/v1/jobs/{id}/questions", tag = "Answers", params(JobPath, QuestionsQuery), responses(
    (status = 200, description = "The questions; fewer once few documents are unanswered.", body = Questions),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn get_questions(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(query): Query<QuestionsQuery>,
) -> Result<Json<Questions>, Problem> {
    let size = count("size", query.size, 10, MOST_QUESTIONS)?;
    let (questions, classes) = service.jobs.questions(&tenant, &id, query.purpose.unwrap_or_default(), size).await?;
    let (_, first) = service.jobs.results_at(&tenant, &id, Some(0)).await?;
    Questions::with_texts((&service, &tenant, &id), questions, &first, &classes).await
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewAnswers {
    #[schema(value_type = Vec<SentAnswer>)]
    answers: Vec<Box<RawValue>>,
    /// Labels to take as new classes. Such a class goes when its last answer does.
    #[serde(default)]
    new_classes: Vec<String>,
}

/// Parses a body of answers off the async threads, and gives what `then` makes of it.
pub async fn parse<B: DeserializeOwned, T: Send + 'static>(
    (service, tenant): (&Service, &str),
    body: bytes::Bytes,
    then: impl FnOnce(B) -> Result<T, Problem> + Send + 'static,
) -> Result<T, Problem> {
    let bytes = PARSED_BYTES * body.len() as u64;
    let parse = move || {
        let shape = r#"send {"answers": [{"id": …, "label": …}, …]}"#;
        // A list would otherwise be read as the object's fields in their order.
        if body.trim_ascii_start().starts_with(b"[") {
            return Err(Code::InvalidAnswer.because(format!("the body is a list; {shape}")));
        }
        then(serde_json::from_slice(&body).map_err(|error| {
            let code = if error.is_data() { Code::InvalidAnswer } else { Code::MalformedJson };
            code.because(format!("{}; {shape}", error.to_string().chars().take(300).collect::<String>()))
        })?)
    };
    service.jobs.compute(tenant, bytes, parse).await?
}

/// Give answers
///
/// Stores the answers durably, all or none, and then learns from them. A later answer on a document replaces an
/// earlier one. Null is "cannot tell": the document is not asked about again, and teaches nothing.
#[utoipa::path(post, path = "/v1/jobs/{id}/answers", tag = "Answers", params(JobPath, Wait, IdempotencyKey),
    request_body = NewAnswers,
    responses(
        (status = 202, description = "The answers are stored, and will not be lost.", body = Job),
        (status = 200, description = "Within `Prefer: wait`, the results and `predict` came to include them.", body = Job),
        (status = 409, description = "The job has not succeeded."),
        (status = 422, description = "An answer names no document or no class, or the idempotency key was used for others."),
        (status = 507, description = "The store is full."),
    ),
)]
pub async fn give_answers(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    wait: Wait,
    IdempotencyKey(key): IdempotencyKey,
    JsonBytes(body): JsonBytes,
) -> Result<Response, Problem> {
    let read = |body: NewAnswers| Ok(SentAnswers::from_json(&body.answers, body.new_classes)?);
    let sent = parse((&service, &tenant), body, read).await?;
    let revision = service.jobs.give_answers(&tenant, &id, sent, key, service.settings.limits.clone()).await?;
    stored((&service, &tenant, &id), revision, wait).await
}

/// `202`, or `200` if the client waited and saw the results reach `revision`.
async fn stored((service, tenant, id): (&Service, &str, &str), revision: u64, wait: Wait) -> Result<Response, Problem> {
    let job = service.jobs.wait_for_revision(tenant, id, revision, wait.0.unwrap_or_default()).await?;
    let status = if wait.0.is_some() && job.revision >= revision { StatusCode::OK } else { StatusCode::ACCEPTED };
    Ok((status, Json(job)).into_response())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AnswersQuery {
    /// The most answers on a page.
    #[param(minimum = 1, maximum = 50_000, default = 50_000)]
    limit: Option<usize>,
    /// The `next` of the page before.
    #[param(value_type = Option<String>)]
    cursor: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct AnswerPage {
    #[schema(value_type = Vec<SentAnswer>)]
    answers: Vec<ListedAnswer>,
    /// The `cursor` of the next page; null on the last.
    #[schema(required)]
    next: Option<String>,
}

#[derive(Serialize)]
struct ListedAnswer {
    id: DocumentId,
    label: Option<String>,
}

/// List the answers
///
/// In the order of their documents, with each `known_label` that still stands.
#[utoipa::path(get, path = "/v1/jobs/{id}/answers", tag = "Answers", params(JobPath, AnswersQuery), responses(
    (status = 200, description = "A page of answers.", body = AnswerPage),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn list_answers(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(query): Query<AnswersQuery>,
) -> Result<Response, Problem> {
    let (start, limit) = (query.cursor.unwrap_or(0), count("limit", query.limit, PAGE_ANSWERS, PAGE_ANSWERS)?);
    let (_, first) = service.jobs.results_at(&tenant, &id, Some(0)).await?;
    let (_, adapt::Answers { classes, mut given }) = service.jobs.answers(&tenant, &id, None).await?;
    let bytes = 256 * given.len().min(limit) as u64;
    let write = move || {
        given.retain(|answer| answer.row >= start);
        given.sort_unstable_by_key(|answer| answer.row);
        let answers = given.iter().take(limit).map(|answer| ListedAnswer {
            id: DocumentId::new(first.ids.get(answer.row)),
            label: answer.label.map(|class| classes[class as usize].clone()),
        });
        let next = given.get(limit).map(|answer| answer.row.to_string());
        Json(AnswerPage { answers: answers.collect(), next }).into_response()
    };
    Ok(service.jobs.compute(&tenant, bytes, write).await?)
}

/// Take an answer back
#[utoipa::path(delete, path = "/v1/jobs/{id}/answers/{document}", tag = "Answers", params(DocumentPath, Wait), responses(
    (status = 202, description = "The answer is gone.", body = Job),
    (status = 200, description = "Within `Prefer: wait`, the results and `predict` came to be without it.", body = Job),
    (status = 404, description = "There is no such job, no such document in it, or no answer on that."),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn withdraw_answer(
    service: State,
    Tenant(tenant): Tenant,
    Path(DocumentPath { id, document }): Path<DocumentPath>,
    wait: Wait,
) -> Result<Response, Problem> {
    let (_, first) = service.jobs.results_at(&tenant, &id, Some(0)).await?;
    let row = row_of(&service, &tenant, first.clone(), document).await?;
    let revision = service.jobs.withdraw_answer(&tenant, &id, (row, first.len())).await?;
    stored((&service, &tenant, &id), revision, wait).await
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    /// The share of the labels above the threshold that must be right.
    #[param(exclusive_minimum = 0, exclusive_maximum = 1, default = 0.95)]
    precision: Option<f64>,
}

#[derive(Serialize, ToSchema)]
pub struct JobAudit {
    /// The revision that was judged, which has every stored answer.
    revision: u64,
    #[serde(flatten)]
    audit: Audit,
}

/// Audit the accuracy
///
/// From the answers on the random sample that `questions?purpose=audit` gives. Each of its documents is judged by the
/// label that it gets without its own answer. Other answers count only for their own documents.
#[utoipa::path(get, path = "/v1/jobs/{id}/audit", tag = "Answers", params(JobPath, AuditQuery), responses(
    (status = 200, description = "The audit.", body = JobAudit),
    (status = 409, description = "The job has not succeeded."),
))]
pub async fn get_audit(
    service: State,
    Tenant(tenant): Tenant,
    Path(JobPath { id }): Path<JobPath>,
    Query(query): Query<AuditQuery>,
) -> Result<Json<JobAudit>, Problem> {
    let precision = Some(query.precision.unwrap_or(0.95)).filter(|&share| share > 0.0 && share < 1.0);
    let precision =
        precision.ok_or_else(|| Code::InvalidParameter.because("`precision` must be above 0 and below 1"))?;
    let (revision, audit) = service.jobs.audit(&tenant, &id, precision).await?;
    Ok(Json(JobAudit { revision, audit }))
}
