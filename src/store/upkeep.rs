//! Work that a row is owed until it is done: an adapter's refit, or the erasure of a job's documents.
//!
//! The process that causes it starts at once, and puts off its due time for as long as it works. So another takes it
//! up only if that one has died or failed.

use std::time::Duration;

use sqlx::Row;

use super::database::milliseconds;
use super::{Database, Result};

/// How long other processes leave the work to the last that spoke for it.
pub const UPKEEP_TERM: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Upkeep {
    Refit,
    Erasure,
}

impl Upkeep {
    pub const ALL: [Self; 2] = [Self::Refit, Self::Erasure];

    fn table(self) -> &'static str {
        match self {
            Self::Refit => "adapters",
            Self::Erasure => "jobs",
        }
    }
}

impl Database {
    /// The tenant and id of a row whose work is due, and is then put off for a term.
    pub async fn claim_upkeep(&self, upkeep: Upkeep) -> Result<Option<(String, String)>> {
        let table = upkeep.table();
        let due = format!("SELECT id FROM {table} WHERE upkeep_due_at < {{now}} ORDER BY upkeep_due_at LIMIT 1");
        let Some(row) = self.read(self.sql(&due)).await?.pop() else { return Ok(None) };
        let id: String = row.try_get(0)?;
        let claim = self.sql(&format!(
            "UPDATE {table} SET upkeep_due_at = {{now}} + $2 WHERE id = $1 AND upkeep_due_at < {{now}} RETURNING tenant"
        ));
        let claimed = self.write(claim.bind(&id).bind(milliseconds(UPKEEP_TERM))).await?;
        claimed.first().map(|row| Ok((row.try_get(0)?, id))).transpose()
    }

    pub async fn put_off_upkeep(&self, upkeep: Upkeep, id: &str) -> Result<()> {
        let table = upkeep.table();
        let update = format!("UPDATE {table} SET upkeep_due_at = {{now}} + $2 WHERE id = $1 AND upkeep_due_at > 0");
        self.write(self.sql(&update).bind(id).bind(milliseconds(UPKEEP_TERM))).await.map(drop)
    }

    /// The wait before the next try grows with the square of the failures.
    pub async fn fail_upkeep(&self, upkeep: Upkeep, id: &str, error: &str) -> Result<()> {
        let update = self.sql(&format!(
            "UPDATE {} SET upkeep_error = $3, upkeep_failures = upkeep_failures + 1,
                upkeep_due_at = {{now}} + $2 * (1 + upkeep_failures * upkeep_failures)
            WHERE id = $1 AND upkeep_due_at > 0",
            upkeep.table()
        ));
        self.write(update.bind(id).bind(milliseconds(UPKEEP_TERM)).bind(error)).await.map(drop)
    }

    /// The jobs and adapters that something was erased from within the last `time`.
    pub async fn lately_erased_from(&self, time: Duration) -> Result<Vec<String>> {
        let select = self.sql(
            "SELECT id FROM jobs WHERE erased_at > {now} - $1 UNION SELECT id FROM adapters WHERE erased_at > {now} - $1",
        );
        self.read(select.bind(milliseconds(time))).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }
}
