//! Jobs as workers see them: claimed under a lease, renewed, and ended.
//!
//! Every write by a worker names its lease's token and does nothing once the job has another, so a worker that
//! stalled can never undo the work of the one that took over.

use std::time::Duration;

use sqlx::Row;
use uuid::Uuid;

use super::database::{in_time, milliseconds};
use super::{Database, Delivery, Draft, JobRecord, Lane, ModelRecord, Result, Status};

/// The next job of lane `$1` that has had fewer than `$2` attempts, and waits for no earlier job of its adapter.
const NEXT_IN_TURN: &str = "FROM jobs WHERE status = 'queued' AND lane = $1 AND attempts < $2 AND NOT EXISTS (
        SELECT 1 FROM jobs earlier WHERE earlier.adapter = jobs.adapter AND earlier.status IN ('queued', 'running')
            AND earlier.adapter_place < jobs.adapter_place)
    ORDER BY turn, id LIMIT 1";

#[derive(Debug, Clone)]
pub struct Lease {
    pub token: String,
    pub worker: String,
    /// How long it lasts after each renewal.
    pub term: Duration,
}

impl Lease {
    pub fn new(worker: &str, term: Duration) -> Self {
        Self { token: Uuid::new_v4().simple().to_string(), worker: worker.to_owned(), term }
    }
}

/// What a worker can take on.
#[derive(Debug, Clone, Copy)]
pub struct Claim {
    pub lane: Lane,
    /// Jobs with this many attempts behind them are passed over.
    pub attempts_below: u32,
    /// If the next job needs more, none is claimed: smaller jobs would otherwise overtake it for ever.
    pub memory: u64,
}

/// How a job ends.
#[derive(Debug, Clone)]
pub struct Ending {
    pub status: Status,
    pub outcome: Option<String>,
    /// Makes the webhook's payload from the finished row.
    pub announce: fn(&JobRecord) -> String,
    /// Kept if the job ends so.
    pub files: Vec<Draft>,
    /// Of a job that succeeds in an adapter. Its file is a draft, which may be left so.
    pub model: Option<ModelRecord>,
}

impl Database {
    /// The tenant and memory of the job that [`Self::claim`] would take. Unlike a claim, it takes no lock.
    pub async fn peek(&self, lane: Lane, attempts_below: u32) -> Result<Option<(String, u64)>> {
        let statement = self.sql(&format!("SELECT tenant, memory {NEXT_IN_TURN}"));
        let rows = self.read(statement.bind(lane.name()).bind(i64::from(attempts_below))).await?;
        rows.first().map(|row| Ok((row.try_get(0)?, row.try_get::<i64, _>(1)? as u64))).transpose()
    }

    /// Starts the next job, and counts the attempt now, since a worker that dies counts nothing.
    pub async fn claim(&self, claim: Claim, lease: &Lease) -> Result<Option<JobRecord>> {
        let template = format!(
            "UPDATE jobs SET status = 'running', attempts = attempts + 1, lease = $4, worker = $5,
                lease_expires_at = {{now}} + $6, started_at = {{now}}
            WHERE id = (SELECT id {NEXT_IN_TURN} {{skip_locked}}) AND memory <= $3 RETURNING {{job}}"
        );
        let statement = (self.sql(&template))
            .bind(claim.lane.name())
            .bind(i64::from(claim.attempts_below))
            .bind(i64::try_from(claim.memory).unwrap_or(i64::MAX))
            .bind(&lease.token)
            .bind(&lease.worker)
            .bind(milliseconds(lease.term));
        JobRecord::first(&self.write(statement).await?)
    }

    /// False once the job is canceled, deleted or another worker's.
    pub async fn renew(&self, id: &str, lease: &Lease, progress: Option<String>) -> Result<bool> {
        let statement = self.sql(
            "UPDATE jobs SET lease_expires_at = {now} + $3, progress = $4
            WHERE id = $1 AND status = 'running' AND lease = $2 RETURNING id",
        );
        let statement = statement.bind(id).bind(&lease.token).bind(milliseconds(lease.term)).bind(progress);
        Ok(!self.write(statement).await?.is_empty())
    }

    /// Puts a running job back at the front of its lane. `refund` gives the attempt back.
    pub async fn release(&self, id: &str, token: &str, refund: bool) -> Result<bool> {
        let statement = self.sql(
            "UPDATE jobs SET status = 'queued', attempts = attempts - $3, progress = NULL, started_at = NULL,
                turn = coalesce((SELECT min(q.turn) FROM jobs q WHERE q.status = 'queued' AND q.lane = jobs.lane), 0)
            WHERE id = $1 AND status = 'running' AND lease = $2 RETURNING id",
        );
        Ok(!self.write(statement.bind(id).bind(token).bind(i64::from(refund))).await?.is_empty())
    }

    /// Ends a job and adds its webhook to the outbox, both or neither. With a `token` the job must be running
    /// under it, and without one it must be unfinished; otherwise nothing changes and the answer is `None`.
    pub async fn finish(&self, id: &str, token: Option<&str>, ending: &Ending) -> Result<Option<JobRecord>> {
        let event = format!("msg_{}", Uuid::now_v7().simple());
        let update = self.sql(
            "UPDATE jobs SET status = $3, outcome = $4, last_event = $5, progress = NULL, finished_at = {now}
            WHERE id = $1 AND ((status = 'running' AND lease = coalesce($2, lease)) OR (status = 'queued' AND $2 IS NULL))
            RETURNING {job}",
        );
        let update = update.bind(id).bind(token).bind(ending.status.name()).bind(&ending.outcome).bind(&event);
        let mut transaction = self.begin().await?;
        let mut finished = JobRecord::first(&in_time(update.fetch_all(&mut *transaction)).await?)?;
        for draft in ending.files.iter().filter(|_| finished.is_some()) {
            self.keep_file(&mut transaction, draft).await?;
        }
        if let Some(model) = ending.model.as_ref().filter(|_| finished.is_some()) {
            self.add_version(&mut transaction, model).await?;
        }
        if let Some(record) = finished.as_mut().filter(|record| record.webhook_url.is_some()) {
            let insert = self.sql(
                "INSERT INTO outbox (event, job, payload, delivery_status, delivery_attempts, due_at, event_tenant)
                VALUES ($1, $2, $3, 'pending', 0, {now}, $4)",
            );
            let insert = insert.bind(&event).bind(id).bind((ending.announce)(record)).bind(&record.tenant);
            in_time(insert.execute(&mut *transaction)).await?;
            record.delivery = Some(Delivery { due_at: record.finished_at, ..Delivery::default() });
        }
        in_time(transaction.commit()).await?;
        Ok(finished)
    }

    /// Running jobs whose workers have gone silent.
    pub async fn expired(&self) -> Result<Vec<JobRecord>> {
        let statement = self.sql("SELECT {job} FROM jobs WHERE status = 'running' AND lease_expires_at < {now}");
        self.read(statement).await?.iter().map(JobRecord::read).collect()
    }

    /// Ends the leases and abandons the drafts of a process that is known to be dead.
    pub async fn expire_worker(&self, worker: &str) -> Result<()> {
        let statement = self.sql("UPDATE jobs SET lease_expires_at = 0 WHERE status = 'running' AND worker = $1");
        self.write(statement.bind(worker)).await?;
        let statement =
            self.sql("UPDATE files SET erase_at = 0 WHERE erase_at > 0 AND state = 'draft' AND writer = $1");
        self.write(statement.bind(worker)).await.map(drop)
    }
}
