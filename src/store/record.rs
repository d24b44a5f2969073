//! A job's row.

use jiff::Timestamp;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::{AnswersRecord, Result};

pub(super) const JOB_COLUMNS: &str = "id, tenant, status, memory, description, outcome, progress, request_digest, \
    webhook_url, attempts, lease, created_at, started_at, finished_at, adapter, adapter_place, retired, batch_file, \
    erasing, erased, upkeep_error";

/// The name of a job's batch as it was submitted.
pub const BATCH: &str = "batch";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Succeeded,
    Failed,
    Canceled,
}

impl Status {
    pub fn is_finished(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Running => "running",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Canceled => "canceled",
        }
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name())
    }
}

/// Each lane is a queue of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Small,
    Large,
}

impl Lane {
    pub const ALL: [Self; 2] = [Self::Small, Self::Large];

    /// It ends in the version of the stored batch. An earlier release's workers know other names, and so never claim a
    /// job that they cannot read.
    pub fn name(self) -> &'static str {
        match self {
            Self::Small => "small-2",
            Self::Large => "large-2",
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct JobRecord {
    pub id: String,
    pub tenant: String,
    pub status: Status,
    pub memory: u64,
    pub description: String,
    pub outcome: Option<String>,
    pub progress: Option<String>,
    pub request_digest: Option<String>,
    pub webhook_url: Option<String>,
    /// Of the event that announces the job's present status.
    pub delivery: Option<Delivery>,
    pub answers: Option<AnswersRecord>,
    pub attempts: u32,
    /// The token of the latest attempt.
    pub lease: Option<String>,
    pub created_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    /// The id of its adapter, and its place among that one's jobs.
    pub adapter: Option<String>,
    pub adapter_place: Option<i64>,
    /// It is no longer a version of its adapter, and is about to be deleted.
    pub is_retired: bool,
    pub batch_file: String,
    /// How many documents are being erased, and how many the batch has lost.
    pub erasing: u64,
    pub erased: u64,
    pub erasure_error: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeliveryStatus {
    #[default]
    Pending,
    Delivered,
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Delivery {
    pub status: DeliveryStatus,
    pub attempts: u32,
    pub due_at: Option<Timestamp>,
    pub last_error: Option<String>,
}

impl JobRecord {
    /// From the columns of [`JOB_COLUMNS`].
    pub(super) fn read(row: &AnyRow) -> Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            tenant: row.try_get("tenant")?,
            status: variant(row.try_get("status")?)?,
            memory: row.try_get::<i64, _>("memory")? as u64,
            description: row.try_get("description")?,
            outcome: row.try_get("outcome")?,
            progress: row.try_get("progress")?,
            request_digest: row.try_get("request_digest")?,
            webhook_url: row.try_get("webhook_url")?,
            delivery: None,
            answers: None,
            attempts: row.try_get::<i64, _>("attempts")? as u32,
            lease: row.try_get("lease")?,
            created_at: time(row, "created_at")?.unwrap_or_default(),
            started_at: time(row, "started_at")?,
            finished_at: time(row, "finished_at")?,
            adapter: row.try_get("adapter")?,
            adapter_place: row.try_get("adapter_place")?,
            is_retired: row.try_get::<i64, _>("retired")? != 0,
            batch_file: row.try_get("batch_file")?,
            erasing: row.try_get::<i64, _>("erasing")? as u64,
            erased: row.try_get::<i64, _>("erased")? as u64,
            erasure_error: row.try_get("upkeep_error")?,
        })
    }

    /// From those columns and the outbox's and the answers'.
    pub(super) fn read_joined(row: &AnyRow) -> Result<Self> {
        let mut record = Self { answers: AnswersRecord::read(row)?, ..Self::read(row)? };
        if let Some(status) = row.try_get("delivery_status")? {
            record.delivery = Some(Delivery {
                status: variant(status)?,
                attempts: row.try_get::<i64, _>("delivery_attempts")? as u32,
                due_at: time(row, "due_at")?,
                last_error: row.try_get("last_error")?,
            });
        }
        Ok(record)
    }

    pub(super) fn first(rows: &[AnyRow]) -> Result<Option<Self>> {
        rows.first().map(Self::read).transpose()
    }
}

pub(super) fn time(row: &AnyRow, column: &str) -> Result<Option<Timestamp>> {
    let time = row.try_get::<Option<i64>, _>(column)?.map(Timestamp::from_millisecond).transpose();
    Ok(time.map_err(|error| sqlx::Error::Decode(error.into()))?)
}

fn variant<T: DeserializeOwned>(name: String) -> Result<T> {
    let variant = T::deserialize(name.into_deserializer());
    Ok(variant.map_err(|error: serde::de::value::Error| sqlx::Error::Decode(error.into()))?)
}
