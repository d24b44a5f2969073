//! Webhooks that wait to be sent. [`Database::finish`] adds them.

use std::time::Duration;

use sqlx::Row;

use super::database::{in_time, milliseconds};
use super::{Database, Result};

#[derive(Debug, Clone, PartialEq)]
pub struct DueEvent {
    pub id: String,
    pub job: String,
    pub tenant: String,
    pub url: String,
    pub payload: String,
    /// Counting this one.
    pub attempts: u32,
}

/// What came of one attempt to deliver.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    Delivered,
    Retry { after: Duration, error: String },
    Failed { error: String },
}

impl Database {
    /// The tenants that have an event due. Most calls find none, and a read takes no lock.
    pub async fn tenants_with_events(&self) -> Result<Vec<String>> {
        let rows = self.read(self.sql("SELECT DISTINCT event_tenant FROM outbox WHERE due_at <= {now}")).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// Takes the tenant's event that is longest due. Unless it is settled within `hold`, it falls due again.
    pub async fn take_event(&self, tenant: &str, hold: Duration) -> Result<Option<DueEvent>> {
        const DUE: &str =
            "SELECT event FROM outbox WHERE event_tenant = $2 AND due_at <= {now} ORDER BY due_at LIMIT 1";
        let statement = self.sql(&format!(
            "UPDATE outbox SET delivery_attempts = delivery_attempts + 1, due_at = {{now}} + $1
            WHERE event = ({DUE} {{skip_locked}})
            RETURNING event, job, payload, delivery_attempts,
                (SELECT tenant FROM jobs WHERE id = job) AS tenant, (SELECT webhook_url FROM jobs WHERE id = job) AS url"
        ));
        let rows = self.write(statement.bind(milliseconds(hold)).bind(tenant)).await?;
        let Some(row) = rows.first() else { return Ok(None) };
        Ok(Some(DueEvent {
            id: row.try_get("event")?,
            job: row.try_get("job")?,
            tenant: row.try_get("tenant")?,
            url: row.try_get("url")?,
            payload: row.try_get("payload")?,
            attempts: row.try_get::<i64, _>("delivery_attempts")? as u32,
        }))
    }

    pub async fn settle_event(&self, event: &str, verdict: &Verdict) -> Result<()> {
        let (status, after, error) = match verdict {
            Verdict::Delivered => ("delivered", None, None),
            Verdict::Retry { after, error } => ("pending", Some(milliseconds(*after)), Some(error.as_str())),
            Verdict::Failed { error } => ("failed", None, Some(error.as_str())),
        };
        let statement = self.sql(
            "UPDATE outbox SET delivery_status = $2, due_at = {now} + $3, last_error = $4
            WHERE event = $1 AND delivery_status <> 'delivered'",
        );
        self.write(statement.bind(event).bind(status).bind(after).bind(error)).await.map(drop)
    }

    /// The tenant's signing secret. If it has none yet, `fresh` becomes it.
    pub async fn webhook_secret(&self, tenant: &str, fresh: &str) -> Result<String> {
        loop {
            let select = self.sql("SELECT secret FROM webhook_secrets WHERE tenant = $1").bind(tenant);
            if let Some(row) = self.read(select).await?.first() {
                return Ok(row.try_get(0)?);
            }
            let insert = self.sql("INSERT INTO webhook_secrets VALUES ($1, $2) ON CONFLICT DO NOTHING");
            self.write(insert.bind(tenant).bind(fresh)).await?;
        }
    }

    /// Makes `fresh` the tenant's secret. The one that it replaces goes on signing for `overlap`.
    pub async fn replace_webhook_secret(&self, tenant: &str, fresh: &str, overlap: Duration) -> Result<()> {
        let expired = self.sql("DELETE FROM replaced_webhook_secrets WHERE signs_until <= {now}");
        let keep = self.sql(
            "INSERT INTO replaced_webhook_secrets SELECT secret, tenant, {now} + $2 FROM webhook_secrets WHERE tenant = $1",
        );
        let replace =
            self.sql("INSERT INTO webhook_secrets VALUES ($1, $2) ON CONFLICT (tenant) DO UPDATE SET secret = $2");
        let mut transaction = self.begin().await?;
        for statement in [expired, keep.bind(tenant).bind(milliseconds(overlap)), replace.bind(tenant).bind(fresh)] {
            in_time(statement.execute(&mut *transaction)).await?;
        }
        in_time(transaction.commit()).await
    }

    /// The tenant's earlier secrets that still sign.
    pub async fn replaced_webhook_secrets(&self, tenant: &str) -> Result<Vec<String>> {
        let select = self.sql("SELECT secret FROM replaced_webhook_secrets WHERE tenant = $1 AND signs_until > {now}");
        self.read(select.bind(tenant)).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }
}
