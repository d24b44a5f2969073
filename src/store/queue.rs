//! Jobs as their owners see them: added, looked up, queued again and removed.

use std::time::Duration;

use sqlx::Row;
use sqlx::any::AnyRow;

use super::database::{Statement, in_time, milliseconds};
use super::{Database, Draft, JobRecord, Lane, Lease, Result, Status};

const SELECT_JOBS: &str = "SELECT {job}, delivery_status, delivery_attempts, due_at, last_error, {answers}
    FROM jobs LEFT JOIN outbox ON event = last_event LEFT JOIN answers ON answers.job = id
    WHERE tenant = $1 AND status <> 'deleted'";

/// The queue has room for tenant `$1`, given the limits `$2` in all and `$3` for each tenant.
const HAS_ROOM: &str = "(SELECT count(*) FROM jobs WHERE status = 'queued') < $2
    AND (SELECT count(*) FROM jobs WHERE tenant = $1 AND status = 'queued') < $3";

/// Tenants take turns by start-time fair queuing: a job goes one turn after its tenant's last waiting job, or
/// else joins the turn that is being served. A lane is served by turn, and within a turn by age.
fn next_turn(lane: &str) -> String {
    format!(
        "coalesce(
            (SELECT max(q.turn + 1) FROM jobs q WHERE q.tenant = $1 AND q.status = 'queued' AND q.lane = {lane}),
            (SELECT min(q.turn) FROM jobs q WHERE q.status = 'queued' AND q.lane = {lane}),
            0)"
    )
}

#[derive(Debug, Clone, Copy)]
pub struct QueueLimits {
    pub total: u32,
    pub per_tenant: u32,
}

#[derive(Debug, Clone)]
pub struct NewJob<'a> {
    pub id: &'a str,
    pub tenant: &'a str,
    pub lane: Lane,
    pub memory: u64,
    pub description: &'a str,
    pub idempotency_key: Option<&'a str>,
    pub request_digest: Option<&'a str>,
    pub webhook_url: Option<&'a str>,
    /// With a lease the job is born running, which saves a claim.
    pub lease: Option<&'a Lease>,
    pub batch_file: &'a str,
    /// Kept if the job is added.
    pub files: &'a [Draft],
    /// A history of one revision, and how many answers it has.
    pub answers: Option<(&'a str, u64)>,
    /// The name of the adapter that it joins.
    pub adapter: Option<&'a str>,
}

/// The jobs that wait.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Backlog {
    pub jobs: u64,
    pub oldest: Duration,
}

impl Database {
    /// `None` if the queue is full or the tenant has used the idempotency key.
    pub async fn insert(&self, job: &NewJob<'_>, limits: QueueLimits) -> Result<Option<JobRecord>> {
        let turn = next_turn("$6");
        let template = format!(
            "INSERT INTO jobs (tenant, id, status, lane, turn, memory, description, idempotency_key, request_digest,
                webhook_url, attempts, lease, worker, lease_expires_at, created_at, started_at, batch_file)
            SELECT $1, $4, $5, $6, {turn}, $7, $8, $9, $10, $11, $12, $13, $14, {{now}} + $15, {{now}},
                CASE WHEN $5 = 'running' THEN {{now}} END, $16
            WHERE {HAS_ROOM}
            ON CONFLICT DO NOTHING RETURNING {{job}}"
        );
        let status = if job.lease.is_some() { Status::Running } else { Status::Queued };
        let statement = (self.within_limits(&template, job.tenant, limits))
            .bind(job.id)
            .bind(status.name())
            .bind(job.lane.name())
            .bind(job.memory as i64)
            .bind(job.description)
            .bind(job.idempotency_key)
            .bind(job.request_digest)
            .bind(job.webhook_url)
            .bind(i64::from(job.lease.is_some()))
            .bind(job.lease.map(|lease| lease.token.as_str()))
            .bind(job.lease.map(|lease| lease.worker.as_str()))
            .bind(job.lease.map(|lease| milliseconds(lease.term)))
            .bind(job.batch_file);
        let mut transaction = self.begin().await?;
        let record = JobRecord::first(&in_time(statement.fetch_all(&mut *transaction)).await?)?;
        for draft in job.files.iter().filter(|_| record.is_some()) {
            self.keep_file(&mut transaction, draft).await?;
        }
        if let Some(name) = job.adapter.filter(|_| record.is_some()) {
            self.join_adapter(&mut transaction, (job.tenant, name), job.id).await?;
        }
        if let Some((history, count)) = job.answers.filter(|_| record.is_some()) {
            let insert = self.sql(
                "INSERT INTO answers (job, stored_revision, learned_revision, stored_answers, learned_answers, history,
                    learning_due_at, learning_attempts) VALUES ($1, 1, 0, $2, 0, $3, 0, 0)",
            );
            in_time(insert.bind(job.id).bind(count as i64).bind(history).execute(&mut *transaction)).await?;
        }
        in_time(transaction.commit()).await?;
        Ok(record)
    }

    pub async fn has_room(&self, tenant: &str, limits: QueueLimits) -> Result<bool> {
        let statement = self.within_limits(&format!("SELECT 1 WHERE {HAS_ROOM}"), tenant, limits);
        Ok(!self.read(statement).await?.is_empty())
    }

    /// Queues a failed or canceled job as if it were new. `None` if it is neither, or the queue is full.
    pub async fn requeue(&self, tenant: &str, id: &str, limits: QueueLimits) -> Result<Option<JobRecord>> {
        let statement = self.requeuing("status IN ('failed', 'canceled')", tenant, id, limits);
        let mut transaction = self.begin().await?;
        let record = JobRecord::first(&in_time(statement.fetch_all(&mut *transaction)).await?)?;
        if record.is_some() {
            self.move_to_last_place(&mut transaction, id).await?;
        }
        in_time(transaction.commit()).await.map(|()| record)
    }

    /// The same for a job that succeeded under the lease `token`. What that lease wrote goes after `grace`.
    pub async fn requeue_succeeded(
        &self,
        tenant: &str,
        id: &str,
        token: &str,
        limits: QueueLimits,
        grace: Duration,
    ) -> Result<Option<JobRecord>> {
        let requeue = self.requeuing("status = 'succeeded' AND lease = $5", tenant, id, limits).bind(token);
        let supersede =
            self.sql("UPDATE files SET erase_at = {now} + $3 WHERE owner = $1 AND name LIKE $2 AND erase_at IS NULL");
        let supersede = supersede.bind(id).bind(format!("%{token}%")).bind(milliseconds(grace));
        let mut transaction = self.begin().await?;
        let record = JobRecord::first(&in_time(requeue.fetch_all(&mut *transaction)).await?)?;
        if record.is_some() {
            in_time(supersede.execute(&mut *transaction)).await?;
            let unlearn = self.sql(
                "UPDATE answers SET learned_revision = 0, learned_answers = 0, revision_outcome = NULL,
                    revision_file = NULL, learning_error = NULL, learning_due_at = 0 WHERE job = $1",
            );
            in_time(unlearn.bind(id).execute(&mut *transaction)).await?;
        }
        in_time(transaction.commit()).await?;
        Ok(record)
    }

    fn requeuing(&self, condition: &str, tenant: &str, id: &str, limits: QueueLimits) -> Statement {
        let turn = next_turn("jobs.lane");
        let template = format!(
            "UPDATE jobs SET status = 'queued', turn = {turn}, attempts = 0, outcome = NULL, last_event = NULL,
                started_at = NULL, finished_at = NULL
            WHERE tenant = $1 AND id = $4 AND {condition} AND {HAS_ROOM} RETURNING {{job}}"
        );
        self.within_limits(&template, tenant, limits).bind(id)
    }

    /// Moves the jobs that wait in an earlier release's lanes to this one's. False if there are none.
    pub async fn adopt_older_jobs(&self) -> Result<bool> {
        const OLDER: &str = "status = 'queued' AND lane IN ('small', 'large')";
        // Nearly always there are none, and a read takes no lock.
        if self.read(self.sql(&format!("SELECT 1 FROM jobs WHERE {OLDER} LIMIT 1"))).await?.is_empty() {
            return Ok(false);
        }
        let adopt =
            self.sql(&format!("UPDATE jobs SET lane = CASE lane WHEN 'small' THEN $1 ELSE $2 END WHERE {OLDER}"));
        self.write(adopt.bind(Lane::Small.name()).bind(Lane::Large.name())).await.map(|_| true)
    }

    fn within_limits(&self, template: &str, tenant: &str, limits: QueueLimits) -> Statement {
        self.sql(template).bind(tenant).bind(i64::from(limits.total)).bind(i64::from(limits.per_tenant))
    }

    pub async fn job(&self, tenant: &str, id: &str) -> Result<Option<JobRecord>> {
        let statement = self.sql(&format!("{SELECT_JOBS} AND id = $2")).bind(tenant).bind(id);
        Ok(self.jobs(statement).await?.pop())
    }

    pub async fn job_by_idempotency_key(&self, tenant: &str, key: &str) -> Result<Option<JobRecord>> {
        let statement = self.sql(&format!("{SELECT_JOBS} AND idempotency_key = $2")).bind(tenant).bind(key);
        Ok(self.jobs(statement).await?.pop())
    }

    /// The newest first.
    pub async fn jobs_of_adapter(&self, tenant: &str, adapter: &str) -> Result<Vec<JobRecord>> {
        let statement = self.sql(&format!("{SELECT_JOBS} AND adapter = $2 ORDER BY adapter_place DESC"));
        self.jobs(statement.bind(tenant).bind(adapter)).await
    }

    /// The jobs whose descriptions have the id of this one.
    pub async fn jobs_mentioning(&self, tenant: &str, id: &str) -> Result<Vec<JobRecord>> {
        let statement = self.sql(&format!("{SELECT_JOBS} AND description LIKE $2"));
        self.jobs(statement.bind(tenant).bind(format!("%{id}%"))).await
    }

    /// Jobs by descending id.
    pub async fn list(
        &self,
        tenant: &str,
        status: Option<Status>,
        before: Option<&str>,
        limit: u32,
    ) -> Result<Vec<JobRecord>> {
        const AFTER_EVERY_ID: &str = "g";
        // Two statements rather than one with an OR, so that each has its index.
        let filter = if status.is_some() { "status = $4" } else { "$4 IS NULL" };
        let statement = (self.sql(&format!("{SELECT_JOBS} AND id < $2 AND {filter} ORDER BY id DESC LIMIT $3")))
            .bind(tenant)
            .bind(before.unwrap_or(AFTER_EVERY_ID))
            .bind(i64::from(limit))
            .bind(status.map(Status::name));
        self.jobs(statement).await
    }

    async fn jobs(&self, statement: Statement) -> Result<Vec<JobRecord>> {
        self.read(statement).await?.iter().map(JobRecord::read_joined).collect()
    }

    pub async fn backlog(&self) -> Result<Backlog> {
        let statement =
            self.sql("SELECT count(*), coalesce({now} - min(created_at), 0) FROM jobs WHERE status = 'queued'");
        let row = &self.read(statement).await?[0];
        let (jobs, oldest): (i64, i64) = (row.try_get(0)?, row.try_get(1)?);
        Ok(Backlog { jobs: jobs as u64, oldest: Duration::from_millis(oldest.max(0) as u64) })
    }

    /// Hides a job from everyone and ends its lease. The row stays as a reminder until [`Self::remove`].
    /// False if the tenant has no such job.
    pub async fn mark_deleted(&self, tenant: &str, id: &str) -> Result<bool> {
        let statement = self.sql(
            "UPDATE jobs SET status = 'deleted', idempotency_key = NULL WHERE tenant = $1 AND id = $2 RETURNING id",
        );
        Ok(!self.write(statement.bind(tenant).bind(id)).await?.is_empty())
    }

    /// Marks every job that finished more than `age` ago, but a version only once its adapter can do without it.
    pub async fn mark_deleted_after(&self, age: Duration) -> Result<()> {
        let statement = self.sql(
            "UPDATE jobs SET status = 'deleted', idempotency_key = NULL
            WHERE finished_at < {now} - $1 AND status <> 'deleted' AND NOT EXISTS (
                SELECT 1 FROM adapters a WHERE a.id = jobs.adapter AND a.name IS NOT NULL AND jobs.status = 'succeeded'
                    AND (jobs.retired = 0 OR a.fitted < a.changes))",
        );
        self.write(statement.bind(milliseconds(age))).await.map(drop)
    }

    pub async fn marked_deleted(&self) -> Result<Vec<String>> {
        ids(&self.read(self.sql("SELECT id FROM jobs WHERE status = 'deleted' LIMIT 1000")).await?)
    }

    /// Removes a marked job's row, its events and the record of its files. A draft's stays, as it may yet be written.
    pub async fn remove(&self, id: &str) -> Result<()> {
        let job = self.sql("DELETE FROM jobs WHERE id = $1 AND status = 'deleted' RETURNING id").bind(id);
        let files = self.sql("DELETE FROM files WHERE owner = $1 AND state = 'kept' RETURNING tenant, bytes").bind(id);
        let mut transaction = self.begin().await?;
        if !in_time(job.fetch_all(&mut *transaction)).await?.is_empty() {
            self.forget_files(&mut transaction, files).await?;
        }
        in_time(transaction.commit()).await
    }

    /// A page of all tenants' job ids, ascending.
    pub async fn ids_after(&self, id: &str, limit: u32) -> Result<Vec<String>> {
        let statement = self.sql("SELECT id FROM jobs WHERE id > $1 ORDER BY id LIMIT $2");
        ids(&self.read(statement.bind(id).bind(i64::from(limit))).await?)
    }
}

fn ids(rows: &[AnyRow]) -> Result<Vec<String>> {
    rows.iter().map(|row| Ok(row.try_get("id")?)).collect()
}
