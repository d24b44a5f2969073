//! An index of the vectors that jobs hold, by a hash of their texts.

use sqlx::Row;

use super::{Database, Result};

/// Enough to repay a commit, few enough that other writers hardly wait.
const ROWS_PER_STATEMENT: usize = 1000;

/// A row of the vectors that the attempt `token` of `job` stored.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct VectorPlace {
    pub job: String,
    pub token: String,
    pub place: u32,
}

impl Database {
    /// A hash's position is its place. It is safe to do twice.
    pub async fn add_vector_keys(&self, job: &str, hashes: &[i64]) -> Result<()> {
        for (first, hashes) in (0_i64..).step_by(ROWS_PER_STATEMENT).zip(hashes.chunks(ROWS_PER_STATEMENT)) {
            let rows = list(hashes.len(), |row| format!("($1, $2 + {row}, ${})", row + 3));
            let insert = self.sql(&format!(
                "INSERT INTO vector_keys VALUES {rows} ON CONFLICT (job, place) DO UPDATE SET hash = excluded.hash"
            ));
            self.write(hashes.iter().fold(insert.bind(job).bind(first), |insert, &hash| insert.bind(hash))).await?;
        }
        Ok(())
    }

    /// For each of these hashes that a succeeded job of the tenant has, its place in the newest.
    pub async fn find_vectors(&self, tenant: &str, hashes: &[i64]) -> Result<Vec<VectorPlace>> {
        let mut places = Vec::new();
        for hashes in hashes.chunks(ROWS_PER_STATEMENT) {
            let wanted = list(hashes.len(), |row| format!("(${})", row + 2));
            // The subquery stops at its first row, however many jobs hold a text. CROSS JOIN keeps SQLite to this order.
            let select = self.sql(&format!(
                "WITH wanted (hash) AS (VALUES {wanted})
                SELECT k.job, j.lease, k.place FROM wanted w CROSS JOIN vector_keys k CROSS JOIN jobs j
                WHERE k.hash = w.hash AND j.id = k.job AND k.job = (
                    SELECT n.job FROM vector_keys n CROSS JOIN jobs o
                    WHERE n.hash = w.hash AND o.id = n.job AND o.tenant = $1 AND o.status = 'succeeded'
                    ORDER BY n.job DESC LIMIT 1)"
            ));
            for row in self.read(hashes.iter().fold(select.bind(tenant), |select, &hash| select.bind(hash))).await? {
                let place = row.try_get::<i64, _>(2)? as u32;
                places.push(VectorPlace { job: row.try_get(0)?, token: row.try_get(1)?, place });
            }
        }
        Ok(places)
    }

    /// Removing the job would do the same, but in one long statement.
    pub async fn remove_vector_keys(&self, job: &str) -> Result<()> {
        let last = self.read(self.sql("SELECT max(place) FROM vector_keys WHERE job = $1").bind(job)).await?;
        let Some(last) = last[0].try_get::<Option<i64>, _>(0)? else { return Ok(()) };
        for first in (0..=last).step_by(ROWS_PER_STATEMENT) {
            let delete = self.sql("DELETE FROM vector_keys WHERE job = $1 AND place < $2");
            self.write(delete.bind(job).bind(first + ROWS_PER_STATEMENT as i64)).await?;
        }
        Ok(())
    }
}

fn list(rows: usize, row: impl Fn(usize) -> String) -> String {
    Vec::from_iter((0..rows).map(row)).join(", ")
}
