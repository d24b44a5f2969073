//! An adapter as its owner sees it.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use super::versions::{Member, Versions};
use crate::jobs::view::from_json;
use crate::jobs::{Error, Failure, Job, Result};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Adapter {
    pub name: String,
    /// The id of the job whose model `predict` uses. Null until one has succeeded.
    pub current: Option<String>,
    /// The id of the job that it is held at. Null while it follows the newest.
    pub pinned: Option<String>,
    /// An answer, a pin or an erasure has not reached `predict` yet.
    pub learning: bool,
    /// Why it could not. The service goes on trying.
    pub error: Option<Failure>,
    /// The newest version's.
    pub warning: Option<String>,
    pub created_at: Timestamp,
    /// The newest first.
    pub versions: Vec<AdapterVersion>,
}

/// A job of an adapter that has succeeded.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct AdapterVersion {
    /// The job's id.
    pub job: String,
    pub document_count: u64,
    /// How many of them have a new label.
    pub changed: u64,
    /// How many of them have an answer.
    pub answers: u64,
    /// How many documents it was fitted on, its own included.
    pub learned_from: u64,
    /// How its words, its class shares or its agreement with the black box differ from the batches' before it.
    pub warning: Option<String>,
    pub created_at: Timestamp,
}

/// Adapters, by name.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct AdapterPage {
    pub adapters: Vec<Adapter>,
    /// The cursor of the next page; null on the last.
    pub next: Option<String>,
}

impl TryFrom<&Versions> for Adapter {
    type Error = Error;

    fn try_from(all: &Versions) -> Result<Self> {
        let versions = all.up_to(i64::MAX).map(AdapterVersion::of).collect::<Result<Vec<_>>>()?;
        Ok(Self {
            name: all.adapter.name.clone().ok_or(Error::NoAdapter)?,
            current: all.adapter.current.clone(),
            pinned: all.pinned()?.map(|(member, _)| member.record.id.clone()),
            learning: all.adapter.is_learning(),
            error: all.adapter.error.as_deref().map(from_json).transpose()?,
            warning: versions.first().and_then(|newest| newest.warning.clone()),
            created_at: all.adapter.created_at,
            versions,
        })
    }
}

impl AdapterVersion {
    fn of(member: &Member) -> Result<Self> {
        let (job, lineage) = (Job::try_from(member.record.clone())?, member.lineage.as_ref());
        Ok(Self {
            job: job.id,
            document_count: job.document_count,
            changed: job.summary.map_or(0, |summary| summary.changed),
            answers: job.answers.stored,
            learned_from: lineage.map_or(0, |lineage| lineage.learned_from),
            warning: lineage.and_then(|lineage| lineage.warning.clone()),
            created_at: job.finished_at.unwrap_or(job.created_at),
        })
    }
}
