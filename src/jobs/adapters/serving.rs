//! The model that an adapter predicts with, and keeping it up to date. The old one serves until the new one is stored.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;
use uuid::Uuid;

use super::recipe::Recipe;
use super::versions::{Member, checked};
use crate::adapt::Model;
use crate::batch::stored;
use crate::jobs::outputs::{COPIES_WHILE_LOADING, Succeeded, TRUSTED_FOR, total_bytes};
use crate::jobs::view::from_json;
use crate::jobs::{Error, Failure, Jobs, POLL, Result, Status};
use crate::store::{self, FileKey, JobRecord, ModelRecord, NewFile, Upkeep};

impl Jobs {
    /// The model in use, with its job's id and revision. It may be [`TRUSTED_FOR`] out of date.
    pub async fn adapter_model(&self, tenant: &str, name: &str) -> Result<(Arc<Model>, String, u64)> {
        let in_use = async || match self.database.model_in_use(tenant, checked(name)?).await? {
            Some(record) => Ok(record),
            None => Err(self.adapter_record(tenant, name).await.err().unwrap_or(Error::NoVersion)),
        };
        let mut record = self.models_in_use.get_or_ask((tenant.into(), name.into()), in_use()).await?;
        let deadline = Instant::now() + self.settings.admission_timeout;
        loop {
            if let Some(model) = self.stored_model(tenant, &record).await? {
                return Ok((model, record.job, record.revision));
            }
            let lost = std::mem::replace(&mut record, in_use().await?);
            if Instant::now() > deadline {
                return Err(Error::Busy);
            } else if lost.file == record.file {
                tokio::time::sleep(POLL).await;
            }
        }
    }

    /// `None` if its file has just been replaced, or is damaged and is to be.
    async fn stored_model(&self, tenant: &str, record: &ModelRecord) -> Result<Option<Arc<Model>>> {
        let FileKey { owner, name } = &record.file;
        let load = async {
            let missing = |error: store::Error| if error.is_missing() { Error::NotFound } else { error.into() };
            let size = self.blobs.size(owner, name).await.map_err(missing)?;
            let memory = self.reserve(tenant, COPIES_WHILE_LOADING * size).await?;
            let bytes = self.blobs.get(owner, name).await.map_err(missing)?;
            Ok((Arc::new(memory.compute(size, move || stored::decode_model(&bytes)).await??), size))
        };
        match self.cache.get_or_load(owner, name, load).await {
            Err(Error::NotFound | Error::Damaged(_)) => {
                self.blobs.ping().await?;
                self.database.distrust_model(&record.file).await?;
                self.keep_up_soon(Upkeep::Refit, tenant, owner);
                Ok(None)
            }
            model => model.map(Some),
        }
    }

    /// The model of one job of an adapter: the stored one, or else a new fit.
    pub(in crate::jobs) async fn model_of_version(
        &self,
        job: &Succeeded,
        adapter: &str,
        revision: u64,
    ) -> Result<Arc<Model>> {
        let models = self.database.adapter_models(adapter).await?;
        let is_it =
            |model: &&ModelRecord| model.job == job.id && model.revision == revision && !model.recipe.is_empty();
        if let Some(record) = models.iter().find(is_it)
            && let Some(model) = self.stored_model(&job.tenant, record).await?
        {
            return Ok(model);
        }
        Ok(self.relearn_version(job, adapter, revision).await?.model.clone())
    }

    /// Puts the model in use that the adapter's pin, jobs and answers call for.
    pub(in crate::jobs) async fn refit(&self, id: &str) -> Result<()> {
        let versions = self.versions_by_id(id).await?;
        if !versions.adapter.is_learning() {
            return Ok(());
        }
        let domain = |member: &Member| member.domain().unwrap_or_default();
        let recipe = match versions.pinned()? {
            Some((member, pin)) => Some(Recipe::new(&versions, member, domain(member), |one| pin.revision_of(one))),
            None => versions.newest().map(|member| Recipe::new(&versions, member, domain(member), Member::revision)),
        };
        let seen = versions.adapter.counts;
        let used = match recipe {
            None => self.database.use_model(id, seen, None).await,
            Some(recipe) => {
                let (key, models) = (recipe.key(), self.database.adapter_models(id).await?);
                match models.iter().find(|model| model.recipe == key && model.seen.removals == seen.removals) {
                    Some(kept) => self.database.use_model(id, seen, Some(kept)).await,
                    None => self.fit_and_use(&recipe).await?,
                }
            }
        };
        match used {
            Ok(true) => Ok(()),
            // Something came between.
            Ok(false) | Err(store::Error::NoDraft) => Err(Error::Busy),
            Err(error) => Err(error.into()),
        }
    }

    async fn fit_and_use(&self, recipe: &Recipe) -> Result<store::Result<bool>> {
        let (model, Recipe { tenant, adapter, .. }) = (self.learned(recipe).await?.model.clone(), recipe);
        let (record, shared) = (recipe.record(format!("model.{}", Uuid::new_v4().simple())), model.clone());
        let pieces = self.compute(tenant, 0, move || stored::encode_model(&shared)).await?;
        let draft = self.write_past_quota(NewFile::without_job(tenant, adapter, &record.file.name), &pieces).await?;
        self.cache.offer(adapter, &record.file.name, model, total_bytes(&pieces));
        let used = self.database.use_model(adapter, recipe.seen, Some(&record)).await;
        self.discard(&draft).await;
        Ok(used)
    }

    /// Whether, within `patience`, the model in use came to include every change that was made before the call.
    pub(in crate::jobs) async fn wait_for_refit(&self, adapter: &str, patience: Duration) -> Result<bool> {
        let (deadline, mut wanted) = (Instant::now() + patience, None);
        let mut ended = self.ended.subscribe();
        while let Some(now) = self.database.adapter_by_id(adapter).await? {
            if now.fitted >= *wanted.get_or_insert(now.counts.changes) {
                break;
            }
            if now.error.is_some() || Instant::now() >= deadline || self.closing.is_cancelled() {
                return Ok(false);
            }
            self.next_news(&mut ended, adapter, deadline).await;
        }
        // Until then, some process may still predict with the model before.
        tokio::time::sleep(TRUSTED_FOR).await;
        Ok(true)
    }

    /// Returns once no file or attempt of the adapter's holds anything of the documents that have been taken out of it so far.
    pub(in crate::jobs) async fn wait_for_removals(&self, tenant: &str, adapter: &str) -> Result<()> {
        self.keep_up_soon(Upkeep::Refit, tenant, adapter);
        let removals = self.database.adapter_by_id(adapter).await?.map_or(0, |now| now.counts.removals);
        let running = self.database.jobs_of_adapter(tenant, adapter).await?;
        while self.database.adapter_models(adapter).await?.iter().any(|model| model.seen.removals < removals) {
            if let Some(error) = self.database.adapter_by_id(adapter).await?.and_then(|now| now.error) {
                return Err(Error::RefitFailed(from_json::<Failure>(&error)?.detail));
            }
            tokio::time::sleep(POLL).await;
        }
        for job in running.iter().filter(|job| job.status == Status::Running) {
            let is_same = |now: JobRecord| now.status == Status::Running && now.lease == job.lease;
            while self.database.job(tenant, &job.id).await?.is_some_and(is_same) {
                tokio::time::sleep(POLL).await;
            }
        }
        self.wait_for_unsettled_files(adapter).await
    }
}
