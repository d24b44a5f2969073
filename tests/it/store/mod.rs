//! One suite for every back end of the store.

mod blobs;
mod files;
mod leases;
mod queue;

use std::time::Duration;

use relabel::store::{Claim, Database, Ending, JobRecord, Lane, Lease, NewJob, QueueLimits, Status};

use crate::back_end::BackEnd;

const ROOMY: QueueLimits = QueueLimits { total: 1000, per_tenant: 1000 };
const ANY: Claim = Claim { lane: Lane::Small, attempts_below: u32::MAX, memory: u64::MAX };
const LONG: Duration = Duration::from_secs(600);

async fn open() -> (Database, BackEnd) {
    let back_end = BackEnd::new().await;
    (Database::open(&back_end.settings).await.unwrap(), back_end)
}

fn new_job<'a>(id: &'a str, tenant: &'a str) -> NewJob<'a> {
    NewJob {
        id,
        tenant,
        lane: Lane::Small,
        memory: 5 << 30,
        description: "{}",
        idempotency_key: None,
        request_digest: None,
        webhook_url: Some("https://example.com/"),
        lease: None,
        files: &[],
        answers: None,
        adapter: None,
        batch_file: "batch",
    }
}

async fn add(database: &Database, id: &str, tenant: &str) -> JobRecord {
    database.insert(&new_job(id, tenant), ROOMY).await.unwrap().unwrap()
}

async fn claim(database: &Database, term: Duration) -> Option<(JobRecord, Lease)> {
    let lease = Lease::new("worker", term);
    database.claim(ANY, &lease).await.unwrap().map(|job| (job, lease))
}

fn ending(status: Status, outcome: &str) -> Ending {
    Ending {
        model: None,
        status,
        outcome: Some(outcome.into()),
        announce: |job| format!("{} {}", job.id, job.status),
        files: Vec::new(),
    }
}
