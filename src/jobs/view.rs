//! A job as its owner sees it, and the JSON that its row keeps for the purpose.
//!
//! That JSON must open in every later release, so a new field needs `#[serde(default)]`.

use std::ops::Range;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::kind::Kind;
use super::{DeliveryStatus, Error, Result, Status};
use crate::adapt::{Batch, Method, Summary};
use crate::encoders::Choice;
use crate::store::{AnswersRecord, Ending, JobRecord};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Job {
    pub id: String,
    pub status: Status,
    pub method: Method,
    /// The batch's, then any that its adapter's earlier jobs or answers have added.
    pub classes: Vec<String>,
    pub document_count: u64,
    /// The revision that the results, the report and `predict` show. Each change to the answers counts one.
    pub revision: u64,
    pub answers: JobAnswers,
    /// The id of the job that this one is a rerun of.
    pub parent: Option<String>,
    /// The name of the adapter that it was sent to.
    pub adapter: Option<String>,
    pub erasure: JobErasure,
    /// Null unless the job is running.
    pub progress: Option<JobProgress>,
    /// Null until the job has succeeded.
    pub summary: Option<Summary>,
    pub warnings: Vec<String>,
    /// Null unless the job has failed.
    pub error: Option<Failure>,
    /// As it was sent.
    pub metadata: Option<Value>,
    /// How many times a worker has started the job since it was submitted or retried.
    pub attempts: u32,
    /// Null without a `webhook_url`.
    pub webhook: Option<Webhook>,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobProgress {
    pub step: String,
    /// The share of the work that is done.
    #[schema(minimum = 0, maximum = 1)]
    pub fraction: f32,
}

impl Default for JobProgress {
    fn default() -> Self {
        Self { step: "starting".into(), fraction: 0.0 }
    }
}

/// A person's answers on the job, known labels included.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct JobAnswers {
    pub stored: u64,
    /// How many of them the results include.
    pub learned: u64,
    /// A change is stored that the results do not show yet.
    pub learning: bool,
    /// Why it could not be learned. The service goes on trying.
    pub error: Option<Failure>,
}

/// The documents that were asked to be erased from the job.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct JobErasure {
    /// How many some file or model may still hold.
    pub pending: u64,
    /// How many the job has lost.
    pub erased: u64,
    /// Why the erasure is held up. The service goes on trying.
    pub error: Option<Failure>,
}

/// Why a job failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    /// `unsolvable`, `encoder_unavailable`, `too_large`, `worker_lost`, `storage_full`, `storage_unavailable`,
    /// `job_damaged` or `internal`.
    pub code: String,
    pub detail: String,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Unsolvable(_) => "unsolvable",
            Error::UnknownEncoder(_) | Error::EncoderUnavailable(_) => "encoder_unavailable",
            Error::TooLarge { .. } => "too_large",
            Error::Damaged(_) => "job_damaged",
            Error::StorageFull => "storage_full",
            Error::Unavailable(_) => "storage_unavailable",
            _ => "internal",
        };
        Self { code: code.into(), detail: error.to_string() }
    }
}

/// The delivery of the webhook that announces the job's end.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Webhook {
    pub url: String,
    pub status: DeliveryStatus,
    pub attempts: u32,
    pub last_error: Option<String>,
    pub next_attempt_at: Option<Timestamp>,
}

/// Jobs, the newest first.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct JobPage {
    pub jobs: Vec<Job>,
    /// The cursor of the next page; null on the last.
    pub next: Option<String>,
}

/// The body of a webhook.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Event {
    pub r#type: EventType,
    pub timestamp: Timestamp,
    /// The job as it was when it ended.
    pub data: Job,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
pub enum EventType {
    #[serde(rename = "job.succeeded")]
    Succeeded,
    #[serde(rename = "job.failed")]
    Failed,
    #[serde(rename = "job.canceled")]
    Canceled,
}

/// What is known of a job when it is submitted.
#[derive(Serialize, Deserialize)]
pub(super) struct Description {
    pub method: Method,
    pub classes: Vec<String>,
    pub document_count: u64,
    pub warnings: Vec<String>,
    pub metadata: Option<Value>,
    #[serde(default)]
    pub choice: Choice,
    /// The job that it is a rerun of, last, after those that that one is a rerun of.
    #[serde(default)]
    pub ancestors: Vec<String>,
    #[serde(default)]
    pub adapter: Option<Membership>,
    /// How many documents have one. Release 0.1.0 did not count them.
    #[serde(default)]
    pub known_labels: Option<u64>,
}

impl Description {
    pub fn of(batch: &Batch, metadata: Option<Value>, choice: Choice) -> Self {
        let (classes, warnings) = (batch.classes.clone(), batch.warnings.clone());
        let (method, (document_count, ancestors, adapter, known_labels)) = (batch.method, Default::default());
        Self { method, classes, document_count, warnings, metadata, choice, ancestors, adapter, known_labels }
            .counting(batch)
    }

    pub fn counting(self, batch: &Batch) -> Self {
        let known_labels = Some(batch.documents.known_labels.iter().flatten().count() as u64);
        Self { document_count: batch.documents.len() as u64, known_labels, ..self }
    }
}

/// A job's adapter, and the kind of input that all the jobs of one must share.
#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Membership {
    pub name: String,
    pub kind: Kind,
}

impl Membership {
    pub fn of(name: &str, batch: &Batch) -> Self {
        Self { name: name.to_owned(), kind: Kind::of(&batch.documents) }
    }
}

/// What a job that succeeded in an adapter took from the jobs before it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Lineage {
    /// Versions of one domain learn from one another's documents.
    pub domain: i64,
    /// Its own, then those of earlier jobs.
    pub classes: Vec<String>,
    pub learned_from: u64,
    pub warning: Option<String>,
}

/// How a job ended.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Conclusion {
    Succeeded {
        summary: Summary,
        warnings: Vec<String>,
        layout: Layout,
        #[serde(default)]
        lineage: Option<Lineage>,
    },
    Failed(Failure),
    Canceled,
}

/// What is known of a revision after 0.
#[derive(Serialize, Deserialize)]
pub(super) struct Revised {
    pub classes: Vec<String>,
    pub summary: Summary,
    pub layout: Layout,
}

/// The byte ranges of the outputs' parts.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Layout {
    pub model: Range<u64>,
    pub report: Range<u64>,
    pub results: Range<u64>,
}

impl Conclusion {
    pub fn ending(&self) -> Ending {
        let status = match self {
            Self::Succeeded { .. } => Status::Succeeded,
            Self::Failed(_) => Status::Failed,
            Self::Canceled => Status::Canceled,
        };
        Ending { status, outcome: Some(to_json(self)), announce, files: Vec::new(), model: None }
    }
}

impl TryFrom<JobRecord> for Job {
    type Error = Error;

    fn try_from(record: JobRecord) -> Result<Self> {
        let mut description: Description = from_json(&record.description)?;
        let (summary, warnings, error) = match record.outcome.as_deref().map(from_json).transpose()? {
            Some(Conclusion::Succeeded { summary, warnings, lineage, .. }) => {
                description.classes = lineage.map_or(description.classes, |lineage| lineage.classes);
                (Some(summary), warnings, None)
            }
            Some(Conclusion::Failed(failure)) => (None, description.warnings, Some(failure)),
            Some(Conclusion::Canceled) | None => (None, description.warnings, None),
        };
        let progress = record.progress.as_deref().map(from_json).transpose()?;
        let delivery = record.delivery.unwrap_or_default();
        let known = description.known_labels.unwrap_or(0);
        let answers = record.answers.unwrap_or_else(|| AnswersRecord {
            stored: known,
            learned: if record.status == Status::Succeeded { known } else { 0 },
            ..AnswersRecord::default()
        });
        let revised: Option<Revised> = answers.outcome.as_deref().map(from_json).transpose()?;
        let (classes, summary) = revised.map_or((description.classes, summary), |own| (own.classes, Some(own.summary)));
        Ok(Self {
            id: record.id,
            status: record.status,
            method: description.method,
            classes,
            document_count: description.document_count,
            revision: answers.learned_revision,
            answers: JobAnswers {
                stored: answers.stored,
                learned: answers.learned,
                learning: answers.is_learning(),
                error: answers.error.as_deref().map(from_json).transpose()?,
            },
            parent: description.ancestors.pop(),
            adapter: description.adapter.map(|membership| membership.name),
            erasure: JobErasure {
                pending: record.erasing,
                erased: record.erased,
                error: record.erasure_error.as_deref().map(from_json).transpose()?,
            },
            progress: (record.status == Status::Running).then(|| progress.unwrap_or_default()),
            summary,
            warnings,
            error,
            metadata: description.metadata,
            attempts: record.attempts,
            webhook: record.webhook_url.map(|url| Webhook {
                url,
                status: delivery.status,
                attempts: delivery.attempts,
                last_error: delivery.last_error,
                next_attempt_at: delivery.due_at,
            }),
            created_at: record.created_at,
            started_at: record.started_at,
            finished_at: record.finished_at,
        })
    }
}

fn announce(record: &JobRecord) -> String {
    let r#type = match record.status {
        Status::Succeeded => EventType::Succeeded,
        Status::Canceled => EventType::Canceled,
        _ => EventType::Failed,
    };
    let data = Job::try_from(record.clone()).expect("a row's JSON is written by this module");
    to_json(&Event { r#type, timestamp: record.finished_at.unwrap_or_default(), data })
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is a string")
}

pub(super) fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|_| Error::internal("the job's row cannot be read"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_of_the_first_release_still_open() {
        let description = r#"{"method":"tpa","classes":["a"],"document_count":2,"warnings":[],"metadata":null}"#;
        assert_eq!(from_json::<Description>(description).unwrap().document_count, 2);
        let succeeded = r#"{"succeeded":{"warnings":[],
            "summary":{"changed":1,"changed_share":0.5,"mean_confidence":0.9,"score_kind":"logit"},
            "layout":{"model":{"start":0,"end":1},"report":{"start":1,"end":2},"results":{"start":2,"end":3}}}}"#;
        let statuses = [succeeded, r#"{"failed":{"code":"internal","detail":""}}"#, r#""canceled""#]
            .map(|outcome| from_json::<Conclusion>(outcome).unwrap().ending().status);
        assert_eq!(statuses, [Status::Succeeded, Status::Failed, Status::Canceled]);
    }
}
