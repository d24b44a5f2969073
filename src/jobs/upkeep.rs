//! Doing the work that the database says an adapter or a job is owed: see [`crate::store::Upkeep`].

use std::time::Duration;

use futures::FutureExt;

use super::view::to_json;
use super::{Error, Failure, Jobs, POLL, Result};
use crate::store::{self, UPKEEP_TERM, Upkeep};

/// Longer than the janitor's pause, and shorter than an erasure takes to say that it is done.
const LATELY: Duration = Duration::from_millis(900);

impl Jobs {
    /// Changes that arrive during the work are dealt with together after it.
    pub(super) fn keep_up_soon(&self, upkeep: Upkeep, tenant: &str, id: &str) {
        if !self.upkeep.ask(id) {
            return;
        }
        let (jobs, tenant, id) = (self.clone(), tenant.to_owned(), id.to_owned());
        self.until_closing(async move {
            while jobs.upkeep.take(&id) {
                if let Err(error) = jobs.keep_up(upkeep, &tenant, &id).boxed().await {
                    tracing::warn!(%error, id, ?upkeep, "cannot reach the store; trying again later");
                }
                drop(jobs.ended.send(id.as_str().into()));
            }
        });
    }

    async fn keep_up(&self, upkeep: Upkeep, tenant: &str, id: &str) -> store::Result<()> {
        let work = match upkeep {
            Upkeep::Refit => self.refit(id).boxed(),
            Upkeep::Erasure => self.erase_documents(tenant, id).boxed(),
        };
        let heartbeat = async {
            loop {
                tokio::time::sleep(UPKEEP_TERM / 3).await;
                drop(self.database.put_off_upkeep(upkeep, id).await);
            }
        };
        let work = std::panic::AssertUnwindSafe(work).catch_unwind();
        let done: Result<()> = tokio::select! {
            done = work => done.unwrap_or_else(|_| Err(Error::internal("the work broke off"))),
            never = heartbeat => never,
        };
        match done {
            Ok(()) | Err(Error::NotFound) => Ok(()),
            Err(Error::Busy) => {
                tokio::time::sleep(POLL).await;
                self.upkeep.ask(id);
                self.database.put_off_upkeep(upkeep, id).await
            }
            Err(error) => {
                let failure = Failure::from(error);
                tracing::warn!(id, ?upkeep, code = failure.code, "the work failed; trying again later");
                self.database.fail_upkeep(upkeep, id, &to_json(&failure)).await
            }
        }
    }

    pub(super) async fn resume_upkeep(&self) -> store::Result<()> {
        self.database.lately_erased_from(LATELY).await?.iter().for_each(|id| self.cache.forget(id));
        for upkeep in Upkeep::ALL {
            while let Some((tenant, id)) = self.database.claim_upkeep(upkeep).await? {
                self.keep_up_soon(upkeep, &tenant, &id);
            }
        }
        Ok(())
    }
}
