//! Writing and erasing files, each in step with its record in the database.
//!
//! A file that the database does not know is never erased: the database may be a restored one.

use std::sync::Arc;

use bytes::Bytes;

use super::outputs::total_bytes;
use super::receipt::RECEIPT;
use super::{Error, Jobs, POLL, Result, locked};
use crate::store::{self, BATCH, Draft, DueFile, FileKey, NewFile};

impl Jobs {
    /// Writes a file within its tenant's quota. Unless a transaction then keeps the draft, it is erased: at once by
    /// [`Self::discard`], or else some time after the draft is dropped or the process dies.
    pub async fn write_file(&self, file: NewFile<'_>, pieces: &[Bytes]) -> Result<Draft> {
        self.blobs.check_space(total_bytes(pieces))?;
        self.write_within(Some(self.storage.quota_of(file.tenant)), file, pieces).await
    }

    /// For a file that takes another's place, which a tenant at its quota must still be able to do.
    pub(super) async fn write_past_quota(&self, file: NewFile<'_>, pieces: &[Bytes]) -> Result<Draft> {
        self.write_within(None, file, pieces).await
    }

    async fn write_within(&self, quota: Option<u64>, file: NewFile<'_>, pieces: &[Bytes]) -> Result<Draft> {
        let draft = self.draft(file, total_bytes(pieces), quota).await?;
        if let Err(error) = self.blobs.put(file.owner, file.name, pieces).await {
            // The storage may be down, and the caller should hear of that soon.
            let jobs = self.clone();
            self.tasks.spawn(async move { jobs.discard(&draft).await });
            return Err(error.into());
        }
        Ok(draft)
    }

    pub(super) async fn draft(&self, file: NewFile<'_>, bytes: u64, quota: Option<u64>) -> store::Result<Draft> {
        let draft = self.database.draft_file(file, bytes, self.presence.id(), quota).await?;
        let mut drafts = locked(&self.drafts);
        drafts.retain(|other| other.strong_count() > 0);
        drafts.push(Arc::downgrade(&draft));
        Ok(draft)
    }

    /// Erases a draft, unless it was kept. So it is safe after a commit that may or may not have happened.
    pub async fn discard(&self, draft: &FileKey) {
        let erase =
            async { if self.database.give_up_draft(draft).await? { self.erase_file(draft).await } else { Ok(()) } };
        if let Err(error) = erase.await {
            tracing::warn!(%error, job = draft.owner, "cannot erase a file that is not needed; it is erased later");
        }
    }

    /// Fails if the tenant has no room for another byte.
    pub async fn check_quota(&self, tenant: &str) -> Result<()> {
        let quota = self.storage.quota_of(tenant);
        if self.database.storage_use(tenant).await? < quota { Ok(()) } else { Err(Error::OverQuota { quota }) }
    }

    pub(super) async fn renew_drafts(&self) -> store::Result<()> {
        let drafts: Vec<_> = locked(&self.drafts).iter().filter_map(std::sync::Weak::upgrade).collect();
        for draft in drafts {
            self.database.renew_draft(&draft).await?;
        }
        Ok(())
    }

    /// Returns once each file of a folder that is a draft now, or is to go, has been kept or erased.
    pub(super) async fn wait_for_unsettled_files(&self, owner: &str) -> Result<()> {
        let mut unsettled = self.database.unsettled_files(owner).await?;
        while !unsettled.is_empty() {
            tokio::time::sleep(POLL).await;
            self.erase_due_files().await?;
            let now = self.database.unsettled_files(owner).await?;
            unsettled.retain(|name| now.contains(name));
        }
        Ok(())
    }

    pub(super) async fn erase_due_files(&self) -> store::Result<()> {
        for DueFile { key, is_abandoned_upload } in self.database.due_files().await? {
            // A backup of the database can catch an upload that was accepted a moment later.
            if is_abandoned_upload && self.blobs.files(&key.owner).await?.iter().any(|(name, _)| name == RECEIPT) {
                self.database.forget_file(&key).await?;
            } else if self.database.condemn_file(&key).await? {
                self.erase_file(&key).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn erase_file(&self, file: &FileKey) -> store::Result<()> {
        let name = file.name.clone();
        self.blobs.remove(&file.owner, move |other| other == name).await?;
        self.database.forget_file(file).await
    }

    /// Counts the files of jobs that were stored before files had records.
    pub(super) async fn record_older_files(&self) -> store::Result<()> {
        let mut last = String::new();
        loop {
            let jobs = self.database.jobs_without_file(BATCH, &last).await?;
            if jobs.is_empty() {
                return Ok(());
            }
            for (job, tenant) in jobs {
                match self.database.record_files(&tenant, &job, &self.blobs.files(&job).await?).await {
                    Ok(()) | Err(store::Error::NoJob) => last = job,
                    Err(error) => return Err(error),
                }
            }
        }
    }
}
