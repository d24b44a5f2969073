//! What an owner does with an adapter by its name: look at it, pin it, erase from it and forget it.

use std::time::Duration;

use super::versions::checked;
use super::view::{Adapter, AdapterPage};
use crate::jobs::outputs::TRUSTED_FOR;
use crate::jobs::view::to_json;
use crate::jobs::{Error, Jobs, Result};
use crate::store::Upkeep;

impl Jobs {
    /// Once it has stopped learning, or as it is after `patience`.
    pub async fn adapter(&self, tenant: &str, name: &str, patience: Duration) -> Result<Adapter> {
        let mut record = self.adapter_record(tenant, name).await?;
        if !patience.is_zero() {
            self.wait_for_refit(&record.id, patience).await?;
            record = self.adapter_record(tenant, name).await?;
        }
        Adapter::try_from(&self.versions(record).await?)
    }

    pub async fn adapters(&self, tenant: &str, cursor: Option<&str>, limit: u32) -> Result<AdapterPage> {
        let after = cursor.map(checked).transpose().map_err(|_| Error::InvalidCursor)?;
        let records = self.database.adapters(tenant, after.unwrap_or_default(), limit + 1).await?;
        let (more, mut adapters) = (records.len() > limit as usize, Vec::new());
        for record in records.into_iter().take(limit as usize) {
            adapters.push(Adapter::try_from(&self.versions(record).await?)?);
        }
        Ok(AdapterPage { next: adapters.last().filter(|_| more).map(|last| last.name.clone()), adapters })
    }

    /// Holds the adapter at a version with the answers of this moment, or lets it follow the newest.
    pub async fn pin(&self, tenant: &str, name: &str, job: Option<&str>) -> Result<()> {
        let versions = self.versions(self.adapter_record(tenant, name).await?).await?;
        let pin = job.map(|job| versions.pin(job)).transpose()?.map(|pin| to_json(&pin));
        self.database.pin_adapter(&versions.adapter.id, pin.as_deref()).await?;
        self.keep_up_soon(Upkeep::Refit, tenant, &versions.adapter.id);
        Ok(())
    }

    pub async fn forget_adapter(&self, tenant: &str, name: &str) -> Result<()> {
        self.database.forget_adapter(&self.adapter_record(tenant, name).await?.id).await?;
        tokio::time::sleep(TRUSTED_FOR).await;
        Ok(())
    }

    /// Starts to erase a document from each of the adapter's jobs that has it, and gives their ids.
    pub async fn erase_from_adapter(&self, tenant: &str, name: &str, document: &str) -> Result<Vec<String>> {
        let members = self.versions(self.adapter_record(tenant, name).await?).await?.members;
        self.erase_document(tenant, members.into_iter().map(|member| member.record).collect(), document).await
    }
}
