//! Adapters: a name, the order of its jobs, and a pin, which is opaque text.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::any::AnyRow;
use sqlx::{Any, Row, Transaction};
use uuid::Uuid;

use super::adapter_models::Counts;
use super::database::{Statement, in_time, milliseconds, rows};
use super::record::time;
use super::upkeep::UPKEEP_TERM;
use super::{Database, Result};

const SELECT_ADAPTERS: &str = "SELECT a.*, job FROM adapters a LEFT JOIN adapter_models ON file = model";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AdapterRecord {
    pub id: String,
    pub tenant: String,
    /// `None` once it is forgotten.
    pub name: Option<String>,
    pub created_at: Timestamp,
    pub pin: Option<String>,
    /// The job whose model is in use.
    pub current: Option<String>,
    pub counts: Counts,
    /// The count of changes that the model in use has caught up with.
    pub fitted: i64,
    pub error: Option<String>,
}

impl AdapterRecord {
    pub fn is_learning(&self) -> bool {
        self.fitted < self.counts.changes
    }

    fn read(row: &AnyRow) -> Result<Self> {
        Ok(Self {
            id: row.try_get("id")?,
            tenant: row.try_get("tenant")?,
            name: row.try_get("name")?,
            created_at: time(row, "created_at")?.unwrap_or_default(),
            pin: row.try_get("pin")?,
            current: row.try_get("job")?,
            counts: Counts::read(row)?,
            fitted: row.try_get("fitted")?,
            error: row.try_get("upkeep_error")?,
        })
    }
}

impl Database {
    pub async fn adapter(&self, tenant: &str, name: &str) -> Result<Option<AdapterRecord>> {
        let select = self.sql(&format!("{SELECT_ADAPTERS} WHERE tenant = $1 AND name = $2"));
        Ok(self.read_adapters(select.bind(tenant).bind(name)).await?.pop())
    }

    pub async fn adapter_by_id(&self, id: &str) -> Result<Option<AdapterRecord>> {
        Ok(self.read_adapters(self.sql(&format!("{SELECT_ADAPTERS} WHERE id = $1")).bind(id)).await?.pop())
    }

    /// By name, after the name `after`.
    pub async fn adapters(&self, tenant: &str, after: &str, limit: u32) -> Result<Vec<AdapterRecord>> {
        let select = self.sql(&format!("{SELECT_ADAPTERS} WHERE tenant = $1 AND name > $2 ORDER BY name LIMIT $3"));
        self.read_adapters(select.bind(tenant).bind(after).bind(i64::from(limit))).await
    }

    async fn read_adapters(&self, select: Statement) -> Result<Vec<AdapterRecord>> {
        self.read(select).await?.iter().map(AdapterRecord::read).collect()
    }

    /// Makes a job the last of the adapter of this name, which is made if there is none.
    pub(super) async fn join_adapter(
        &self,
        transaction: &mut Transaction<'static, Any>,
        (tenant, name): (&str, &str),
        job: &str,
    ) -> Result<()> {
        // The update changes nothing. It locks the row, so that the name cannot be forgotten meanwhile.
        let upsert = self.sql(
            "INSERT INTO adapters (id, tenant, name, created_at, last_place) VALUES ($1, $2, $3, {now}, 0)
            ON CONFLICT (tenant, name) DO UPDATE SET name = excluded.name RETURNING id",
        );
        let upsert = upsert.bind(Uuid::now_v7().to_string()).bind(tenant).bind(name);
        let adapter: String = rows(transaction, upsert).await?[0].try_get(0)?;
        rows(transaction, self.sql("UPDATE jobs SET adapter = $2 WHERE id = $1").bind(job).bind(adapter)).await?;
        self.move_to_last_place(transaction, job).await
    }

    /// In its adapter, if it has one.
    pub(super) async fn move_to_last_place(
        &self,
        transaction: &mut Transaction<'static, Any>,
        job: &str,
    ) -> Result<()> {
        let next = self.sql(
            "UPDATE adapters SET last_place = last_place + 1 WHERE id = (SELECT adapter FROM jobs WHERE id = $1)
            RETURNING last_place",
        );
        let Some(row) = rows(transaction, next.bind(job)).await?.pop() else { return Ok(()) };
        let update = self.sql("UPDATE jobs SET adapter_place = $2 WHERE id = $1");
        rows(transaction, update.bind(job).bind(row.try_get::<i64, _>(0)?)).await.map(drop)
    }

    /// Calls for a refit of the job's adapter, if it has one. `is_removal` says that documents were taken out.
    pub(super) async fn change_adapter_of(
        &self,
        transaction: &mut Transaction<'static, Any>,
        job: &str,
        is_removal: bool,
    ) -> Result<()> {
        let update = self.sql(
            "UPDATE adapters SET removals = removals + $2, erased_at = CASE WHEN $2 = 1 THEN {now} ELSE erased_at END,
                changes = CASE WHEN name IS NULL THEN changes ELSE changes + 1 END, upkeep_error = NULL,
                upkeep_due_at = CASE WHEN name IS NOT NULL THEN {now} + $3 END
            WHERE id = (SELECT adapter FROM jobs WHERE id = $1)",
        );
        rows(transaction, update.bind(job).bind(i64::from(is_removal)).bind(milliseconds(UPKEEP_TERM))).await.map(drop)
    }

    /// Takes a job that is marked as deleted out of its adapter. It may be repeated.
    pub async fn leave_adapter(&self, job: &str) -> Result<()> {
        let select = self.sql("SELECT adapter FROM jobs WHERE id = $1 AND adapter IS NOT NULL").bind(job);
        let Some(row) = self.read(select).await?.pop() else { return Ok(()) };
        let (adapter, mut transaction): (String, _) = (row.try_get(0)?, self.begin().await?);
        self.retire(&mut transaction, job).await?;
        rows(&mut transaction, self.sql("UPDATE jobs SET adapter = NULL WHERE id = $1").bind(job)).await?;
        self.remove_adapter_if_unused(&mut transaction, &adapter).await?;
        in_time(transaction.commit()).await
    }

    /// Takes out of their adapters the versions that finished more than `age` ago, but for those in use.
    pub async fn retire_versions_after(&self, age: Duration) -> Result<()> {
        // While an adapter is refitted, it is not settled which version it needs.
        let select = self.sql(
            "SELECT j.id FROM jobs j JOIN adapters a ON a.id = j.adapter JOIN adapter_models m ON m.file = a.model
            WHERE j.finished_at < {now} - $1 AND j.status = 'succeeded' AND j.retired = 0 AND j.id <> m.job
                AND a.fitted = a.changes LIMIT 1000",
        );
        for row in self.read(select.bind(milliseconds(age))).await? {
            let (job, mut transaction): (String, _) = (row.try_get(0)?, self.begin().await?);
            self.retire(&mut transaction, &job).await?;
            in_time(transaction.commit()).await?;
        }
        Ok(())
    }

    async fn retire(&self, transaction: &mut Transaction<'static, Any>, job: &str) -> Result<()> {
        let update = self.sql("UPDATE jobs SET retired = 1 WHERE id = $1 AND retired = 0 RETURNING id").bind(job);
        if rows(transaction, update).await?.is_empty() {
            return Ok(());
        }
        self.change_adapter_of(transaction, job, true).await
    }

    pub async fn pin_adapter(&self, id: &str, pin: Option<&str>) -> Result<()> {
        let update = self.sql(
            "UPDATE adapters SET pin = $2, changes = changes + 1, upkeep_due_at = {now} + $3, upkeep_error = NULL
            WHERE id = $1 AND name IS NOT NULL",
        );
        self.write(update.bind(id).bind(pin).bind(milliseconds(UPKEEP_TERM))).await.map(drop)
    }

    /// Frees the name, and lets the models go.
    pub async fn forget_adapter(&self, id: &str) -> Result<()> {
        let update = self.sql(
            "UPDATE adapters SET name = NULL, pin = NULL, model = NULL, fitted = changes, upkeep_due_at = NULL,
                upkeep_error = NULL WHERE id = $1",
        );
        let mut transaction = self.begin().await?;
        rows(&mut transaction, update.bind(id)).await?;
        self.prune_models(&mut transaction, id).await?;
        self.remove_adapter_if_unused(&mut transaction, id).await?;
        in_time(transaction.commit()).await
    }

    async fn remove_adapter_if_unused(&self, transaction: &mut Transaction<'static, Any>, id: &str) -> Result<()> {
        let delete = self.sql(
            "DELETE FROM adapters WHERE id = $1 AND name IS NULL AND NOT EXISTS (SELECT 1 FROM jobs WHERE adapter = $1)",
        );
        rows(transaction, delete.bind(id)).await.map(drop)
    }
}
