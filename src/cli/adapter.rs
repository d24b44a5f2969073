//! `relabel adapt --adapter`: the batch becomes a job in a data folder, and this process its worker.

use std::sync::Arc;
use std::time::Duration;

use clap::ValueHint;

use super::Failure;
use super::progress_bar::ProgressBar;
use crate::adapt::{Batch, Report, Results, Summary};
use crate::jobs::{self, DEFAULT_TENANT, Jobs, Submission, check_tenant};
use crate::settings::{Role, Settings};

const REDRAW_EVERY: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
#[command(next_help_heading = "Adapters")]
pub struct AdapterFlags {
    /// Also learn from this adapter's earlier batches and answers, and add this batch to them
    #[arg(long, value_name = "NAME", conflicts_with_all = ["questions", "files", "audit"])]
    pub adapter: Option<String>,

    /// Where the adapter is kept; a service may be running on it [default: server.data_dir of the settings]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, requires = "adapter")]
    data_dir: Option<String>,

    /// Whose adapter it is [default: default]
    #[arg(long, value_name = "NAME", requires = "adapter")]
    tenant: Option<String>,
}

/// What `relabel adapt` prints and writes.
pub struct Adapted {
    pub results: Arc<Results>,
    pub report: Arc<Report>,
    pub summary: Summary,
    pub warnings: Vec<String>,
}

impl AdapterFlags {
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        Vec::from_iter(self.data_dir.clone().map(|folder| ("server.data_dir", folder)))
    }

    pub fn run(&self, batch: Batch, mut settings: Settings, bar: &ProgressBar) -> Result<Adapted, Failure> {
        let tenant = check_tenant(self.tenant.as_deref().unwrap_or(DEFAULT_TENANT))?;
        settings.server.role = Role::All;
        tokio::runtime::Runtime::new()?.block_on(async {
            let jobs = Jobs::open(&settings).await?;
            jobs.start_without_webhooks();
            let adapted =
                follow(&jobs, tenant, Submission { adapter: self.adapter.clone(), ..batch.into() }, bar).await;
            jobs.shutdown().await;
            adapted
        })
    }
}

async fn follow(jobs: &Jobs, tenant: &str, submission: Submission, bar: &ProgressBar) -> Result<Adapted, Failure> {
    let mut job = jobs.submit(tenant, submission).await.map_err(|error| match error {
        jobs::Error::AdapterMismatch { .. } => Failure::input(error),
        error => error.into(),
    })?;
    while !job.status.is_finished() {
        job.progress.inspect(|progress| bar.show(&progress.step, progress.fraction));
        job = jobs.wait(tenant, &job.id, REDRAW_EVERY).await?;
    }
    let Some(summary) = job.summary else {
        return Err(Failure::runtime(job.error.map_or("the job was canceled".to_owned(), |error| error.detail)));
    };
    let (results, report) = (jobs.results(tenant, &job.id).await?, jobs.report(tenant, &job.id).await?);
    Ok(Adapted { results, report, summary, warnings: job.warnings })
}
