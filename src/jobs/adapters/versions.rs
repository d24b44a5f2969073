//! An adapter as the database has it: its row, its pin, and its jobs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::jobs::view::{Conclusion, Description, Lineage, from_json};
use crate::jobs::{Error, Jobs, Result};
use crate::store::{AdapterRecord, JobRecord};

const PIN_VERSION: u32 = 1;

/// A job of an adapter.
pub(super) struct Member {
    pub record: JobRecord,
    pub description: Description,
    pub place: i64,
    /// Once it has succeeded.
    pub lineage: Option<Lineage>,
}

impl Member {
    fn read(record: JobRecord) -> Result<Self> {
        let lineage = match record.outcome.as_deref().map(from_json).transpose()? {
            Some(Conclusion::Succeeded { lineage, .. }) => lineage,
            _ => None,
        };
        let (description, place) = (from_json(&record.description)?, record.adapter_place.unwrap_or_default());
        Ok(Self { record, description, place, lineage })
    }

    pub fn is_version(&self) -> bool {
        self.lineage.is_some() && !self.record.is_retired
    }

    pub fn domain(&self) -> Option<i64> {
        self.lineage.as_ref().map(|lineage| lineage.domain)
    }

    /// The newest revision of its answers that is stored.
    pub fn revision(&self) -> u64 {
        self.record.answers.as_ref().map_or(0, |answers| answers.stored_revision)
    }
}

/// A version, and the answers as they stood when it was pinned.
#[derive(Serialize, Deserialize)]
pub(super) struct Pin {
    version: u32,
    place: i64,
    /// By job, but for those at revision 0.
    revisions: BTreeMap<String, u64>,
}

impl Pin {
    pub fn revision_of(&self, member: &Member) -> u64 {
        self.revisions.get(&member.record.id).copied().unwrap_or(0)
    }
}

pub(super) struct Versions {
    pub adapter: AdapterRecord,
    /// The newest first.
    pub members: Vec<Member>,
}

impl Versions {
    pub fn member(&self, job: &str) -> Result<&Member> {
        self.members.iter().find(|member| member.record.id == job).ok_or(Error::NotFound)
    }

    /// The versions up to this place, the newest first.
    pub fn up_to(&self, place: i64) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| member.is_version() && member.place <= place)
    }

    pub fn newest(&self) -> Option<&Member> {
        self.up_to(i64::MAX).next()
    }

    /// If the pinned job is gone, the pin holds the version before it, and not the one that was rolled back from.
    pub fn pinned(&self) -> Result<Option<(&Member, Pin)>> {
        let pin: Option<Pin> = self.adapter.pin.as_deref().map(from_json).transpose()?;
        Ok(pin.and_then(|pin| Some((self.up_to(pin.place).next()?, pin))))
    }

    pub fn pin(&self, job: &str) -> Result<Pin> {
        let place = self.member(job).ok().filter(|member| member.is_version()).ok_or(Error::NotAVersion)?.place;
        let answered = self.up_to(place).filter(|member| member.revision() > 0);
        let revisions = answered.map(|member| (member.record.id.clone(), member.revision())).collect();
        Ok(Pin { version: PIN_VERSION, place, revisions })
    }
}

impl Jobs {
    /// The jobs are read after the adapter's counts, so they are at least as new.
    pub(super) async fn versions(&self, adapter: AdapterRecord) -> Result<Versions> {
        let records = self.database.jobs_of_adapter(&adapter.tenant, &adapter.id).await?;
        Ok(Versions { adapter, members: records.into_iter().map(Member::read).collect::<Result<_>>()? })
    }

    pub(super) async fn versions_by_id(&self, adapter: &str) -> Result<Versions> {
        self.versions(self.database.adapter_by_id(adapter).await?.ok_or(Error::NotFound)?).await
    }

    pub(super) async fn adapter_record(&self, tenant: &str, name: &str) -> Result<AdapterRecord> {
        self.database.adapter(tenant, checked(name)?).await?.ok_or(Error::NoAdapter)
    }
}

/// Only a well-formed name reaches a query.
pub(super) fn checked(name: &str) -> Result<&str> {
    if crate::batch::is_adapter_name(name) { Ok(name) } else { Err(Error::NoAdapter) }
}
