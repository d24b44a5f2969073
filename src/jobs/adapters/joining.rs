//! Whether a batch may join an adapter, and what its plan takes over from it.

use super::versions::Member;
use crate::adapt::Batch;
use crate::encoders::Choice;
use crate::jobs::view::Membership;
use crate::jobs::{Error, Jobs, Result, Status};

/// The jobs that a new one follows.
#[derive(Default)]
pub struct Precedent {
    /// The latest one's, if it has an encoder.
    pub(in crate::jobs) choice: Option<Choice>,
    pub(in crate::jobs) documents: u64,
}

impl Jobs {
    /// Refuses another kind of input than the adapter's.
    pub async fn check_adapter(&self, tenant: &str, name: &str, batch: &Batch) -> Result<Precedent> {
        let mut members = match self.database.adapter(tenant, name).await? {
            Some(adapter) => self.versions(adapter).await?.members,
            None => Vec::new(),
        };
        members.retain(|member: &Member| !matches!(member.record.status, Status::Failed | Status::Canceled));
        let (latest, sent) = (members.first().map(|member| &member.description), Membership::of(name, batch).kind);
        if let Some(Membership { kind, .. }) = latest.and_then(|latest| latest.adapter.as_ref())
            && *kind != sent
        {
            return Err(Error::AdapterMismatch { kind: kind.to_string(), sent: sent.to_string() });
        }
        Ok(Precedent {
            choice: latest.map(|latest| latest.choice.clone()).filter(|choice| choice.encoder.is_some()),
            documents: members.iter().map(|member| member.description.document_count).sum(),
        })
    }
}
