//! Which encoders each worker has, so that a job is given only one that all of them have.

use std::time::Duration;

use sqlx::Row;

use super::database::milliseconds;
use super::{Database, Result};

impl Database {
    /// Also forgets the workers that have been silent for `term`.
    pub async fn set_worker_encoders(&self, worker: &str, encoders: &str, term: Duration) -> Result<()> {
        let upsert = self.sql(
            "INSERT INTO worker_encoders VALUES ($1, $2, {now})
            ON CONFLICT (worker) DO UPDATE SET encoders = excluded.encoders, seen_at = excluded.seen_at",
        );
        self.write(upsert.bind(worker).bind(encoders)).await?;
        let forget = self.sql("DELETE FROM worker_encoders WHERE seen_at < {now} - $1");
        self.write(forget.bind(milliseconds(term))).await.map(drop)
    }

    /// Of each worker but `except`, with whether it has been heard within `term`. The last workers stay listed while
    /// there are none.
    pub async fn worker_encoders(&self, except: &str, term: Duration) -> Result<Vec<(String, bool)>> {
        let select = self.sql("SELECT encoders, {now} - seen_at FROM worker_encoders WHERE worker <> $1");
        let rows = self.read(select.bind(except)).await?;
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get::<i64, _>(1)? <= milliseconds(term)))).collect()
    }
}
