//! Which uploads each job was made from.

use sqlx::Row;

use super::{Database, Result};

impl Database {
    /// False if the job has been deleted.
    pub async fn add_upload(&self, job: &str, upload: &str) -> Result<bool> {
        let insert = self.sql(
            "INSERT INTO job_uploads SELECT id, $2 FROM jobs WHERE id = $1 AND status <> 'deleted' {for_share}
            ON CONFLICT (job, upload) DO UPDATE SET upload = excluded.upload RETURNING job",
        );
        Ok(!self.write(insert.bind(job).bind(upload)).await?.is_empty())
    }

    pub async fn uploads_of(&self, job: &str) -> Result<Vec<String>> {
        let rows = self.read(self.sql("SELECT upload FROM job_uploads WHERE job = $1").bind(job)).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }
}
