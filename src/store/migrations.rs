//! The schema's versions. A released migration is never edited: a change is a new file at the end of the list.

use sqlx::Row;
use uuid::Uuid;

use super::{Database, Error, Result};

const MIGRATIONS: &[&str] = &[
    include_str!("migrations/001_jobs.sql"),
    include_str!("migrations/002_files.sql"),
    include_str!("migrations/003_encoders.sql"),
    include_str!("migrations/004_webhooks.sql"),
    include_str!("migrations/005_answers.sql"),
    include_str!("migrations/006_uploads.sql"),
    include_str!("migrations/007_adapters.sql"),
];

impl Database {
    /// Applies what is missing in one transaction, so any number of processes may start together.
    pub(super) async fn migrate(&self) -> Result<()> {
        let mut transaction = self.begin().await?;
        if let Some(lock) = self.dialect.lock_schema {
            self.sql(lock).execute(&mut *transaction).await?;
        }
        // `IF NOT EXISTS` would need the right to create tables even where there is nothing to do.
        if self.sql(self.dialect.has_schema).fetch_all(&mut *transaction).await?.is_empty() {
            let create = "CREATE TABLE migrations (version BIGINT PRIMARY KEY, applied_at BIGINT NOT NULL)";
            self.sql(create).execute(&mut *transaction).await?;
        }
        let applied = self.sql("SELECT version FROM migrations").fetch_all(&mut *transaction).await?.len();
        if applied > MIGRATIONS.len() {
            return Err(Error::Unusable(format!(
                "the database has schema version {applied}, and this release knows only {}: run a newer relabel",
                MIGRATIONS.len()
            )));
        }
        for (version, migration) in (1_i64..).zip(MIGRATIONS).skip(applied) {
            sqlx::raw_sql(*migration).execute(&mut *transaction).await?;
            self.sql("INSERT INTO migrations VALUES ($1, {now})").bind(version).execute(&mut *transaction).await?;
        }
        if applied == 0 {
            let id = Uuid::new_v4().to_string();
            self.sql("INSERT INTO installation VALUES ($1)").bind(id).execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// The id that this database was given when it was made.
    pub(super) async fn installation(&self) -> Result<String> {
        let rows = self.read(self.sql("SELECT id FROM installation")).await?;
        Ok(rows.first().ok_or(sqlx::Error::RowNotFound)?.try_get(0)?)
    }
}
