//! Choosing a job's encoder when it is submitted, among those that its workers have.

use std::sync::Arc;

use super::view::{from_json, to_json};
use super::{Jobs, Result};
use crate::adapt::Batch;
use crate::encoders::Choice;
use crate::settings::Role;
use crate::store;

impl Jobs {
    pub(super) async fn choose_encoder(&self, tenant: &str, batch: &Arc<Batch>) -> Result<Choice> {
        if !self.encoders.is_open(batch) {
            return Ok(self.encoders.choose(batch, &[]));
        }
        let (installed, jobs, shared) = (self.installed_on_every_worker().await?, self.clone(), batch.clone());
        self.compute(tenant, 0, move || jobs.encoders.choose(&shared, &installed)).await
    }

    async fn installed_on_every_worker(&self) -> Result<Vec<String>> {
        let mut others = self.database.worker_encoders(self.presence.id(), self.settings.lease).await?;
        // While no worker is alive, the next ones are likely to be like the last.
        if self.role != Role::Api || others.iter().any(|&(_, is_alive)| is_alive) {
            others.retain(|&(_, is_alive)| is_alive);
        }
        let mut workers: Vec<Vec<String>> = others.iter().map(|(names, _)| from_json(names)).collect::<Result<_>>()?;
        if self.role != Role::Api || workers.is_empty() {
            workers.push(self.encoders.installed());
        }
        let mut names = workers.pop().unwrap_or_default();
        names.retain(|name| workers.iter().all(|names| names.contains(name)));
        Ok(names)
    }

    pub(super) async fn tell_installed_encoders(&self) -> store::Result<()> {
        let names = to_json(&self.encoders.installed());
        self.database.set_worker_encoders(self.presence.id(), &names, self.settings.lease).await
    }
}
