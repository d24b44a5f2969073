//! The models that an adapter keeps: the one in use, and those of its newest few versions. Any other is refitted.

use std::time::Duration;

use sqlx::any::AnyRow;
use sqlx::{Any, Row, Transaction};

use super::database::{in_time, milliseconds, rows};
use super::upkeep::UPKEEP_TERM;
use super::{Database, FileKey, Result};

const KEPT_VERSIONS: usize = 3;
/// A file that nothing names any more stays this long, for a reader that has just looked its name up.
pub(super) const READING_TIME: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ModelRecord {
    /// In the adapter's folder.
    pub file: FileKey,
    pub job: String,
    pub place: i64,
    pub revision: u64,
    pub recipe: String,
    pub seen: Counts,
}

/// An adapter's counts of changes and of removals. They are read before whatever a model is fitted on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counts {
    pub changes: i64,
    pub removals: i64,
}

impl Counts {
    pub(super) fn read(row: &AnyRow) -> Result<Self> {
        Ok(Self { changes: row.try_get("changes")?, removals: row.try_get("removals")? })
    }
}

impl ModelRecord {
    fn read(row: &AnyRow) -> Result<Self> {
        Ok(Self {
            file: FileKey { owner: row.try_get("adapter")?, name: row.try_get("file")? },
            job: row.try_get("job")?,
            place: row.try_get("place")?,
            revision: row.try_get::<i64, _>("revision")? as u64,
            recipe: row.try_get("recipe")?,
            seen: Counts::read(row)?,
        })
    }
}

const NEWEST_FIRST: &str = "SELECT * FROM adapter_models WHERE adapter = $1 ORDER BY place DESC, changes DESC";

impl Database {
    pub async fn adapter_models(&self, adapter: &str) -> Result<Vec<ModelRecord>> {
        self.read(self.sql(NEWEST_FIRST).bind(adapter)).await?.iter().map(ModelRecord::read).collect()
    }

    pub async fn model_in_use(&self, tenant: &str, name: &str) -> Result<Option<ModelRecord>> {
        let select =
            self.sql("SELECT m.* FROM adapters JOIN adapter_models m ON file = model WHERE tenant = $1 AND name = $2");
        self.read(select.bind(tenant).bind(name)).await?.first().map(ModelRecord::read).transpose()
    }

    /// Puts a model in use: one that is kept, one whose file is a draft, or none. False if a later one is in use, or
    /// documents were taken out since the counts were `seen`.
    pub async fn use_model(&self, adapter: &str, seen: Counts, model: Option<&ModelRecord>) -> Result<bool> {
        let update = self.sql(
            "UPDATE adapters SET model = $4, fitted = $2, upkeep_error = NULL, upkeep_failures = 0,
                upkeep_due_at = CASE WHEN changes > $2 THEN upkeep_due_at END
            WHERE id = $1 AND fitted < $2 AND removals = $3 AND name IS NOT NULL RETURNING id",
        );
        let update = update.bind(adapter).bind(seen.changes).bind(seen.removals);
        let mut transaction = self.begin().await?;
        if rows(&mut transaction, update.bind(model.map(|model| model.file.name.as_str()))).await?.is_empty() {
            return Ok(false);
        }
        if let Some(model) = model {
            self.keep_model(&mut transaction, model).await?;
        }
        self.prune_models(&mut transaction, adapter).await?;
        in_time(transaction.commit()).await.map(|()| true)
    }

    /// For a job that succeeds in `transaction`. Its model is put in use, unless a pin or a later version holds that
    /// place, or it may have the words of an erased document. Whatever it lacks, a refit adds.
    pub(super) async fn add_version(
        &self,
        transaction: &mut Transaction<'static, Any>,
        model: &ModelRecord,
    ) -> Result<()> {
        let adapter = model.file.owner.as_str();
        let count = self.sql(
            "UPDATE adapters SET changes = changes + 1, upkeep_due_at = {now} + $2
            WHERE id = $1 AND name IS NOT NULL RETURNING changes, removals",
        );
        let counts = rows(transaction, count.bind(adapter).bind(milliseconds(UPKEEP_TERM))).await?;
        if counts.first().map(Counts::read).transpose()?.is_none_or(|now| now.removals != model.seen.removals) {
            return Ok(());
        }
        self.keep_model(transaction, model).await?;
        let put_in_use = self.sql(
            "UPDATE adapters SET model = $2, upkeep_error = NULL,
                fitted = CASE WHEN changes = $3 + 1 THEN changes ELSE changes - 1 END,
                upkeep_due_at = CASE WHEN changes > $3 + 1 THEN upkeep_due_at END
            WHERE id = $1 AND pin IS NULL
                AND NOT EXISTS (SELECT 1 FROM jobs WHERE adapter = $1 AND status = 'succeeded' AND adapter_place > $4)",
        );
        rows(transaction, put_in_use.bind(adapter).bind(&model.file.name).bind(model.seen.changes).bind(model.place))
            .await?;
        self.prune_models(transaction, adapter).await
    }

    async fn keep_model(&self, transaction: &mut Transaction<'static, Any>, model: &ModelRecord) -> Result<()> {
        let insert = self.sql(
            "INSERT INTO adapter_models VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING RETURNING job",
        );
        let insert = insert.bind(&model.file.name).bind(&model.file.owner).bind(&model.job).bind(model.place);
        let insert = insert.bind(model.revision as i64).bind(&model.recipe);
        if rows(transaction, insert.bind(model.seen.changes).bind(model.seen.removals)).await?.is_empty() {
            return Ok(());
        }
        self.keep_file(transaction, &model.file).await
    }

    /// `transaction` has locked the adapter's row.
    pub(super) async fn prune_models(&self, transaction: &mut Transaction<'static, Any>, adapter: &str) -> Result<()> {
        let select = self.sql("SELECT name, model, changes, removals FROM adapters WHERE id = $1").bind(adapter);
        let Some(row) = rows(transaction, select).await?.pop() else { return Ok(()) };
        let (name, in_use): (Option<String>, Option<String>) = (row.try_get("name")?, row.try_get("model")?);
        let (removals, mut places) = (Counts::read(&row)?.removals, Vec::new());
        for model in rows(transaction, self.sql(NEWEST_FIRST).bind(adapter)).await?.iter().map(ModelRecord::read) {
            let ModelRecord { file, place, seen, .. } = model?;
            let is_wanted = name.is_some() && places.len() < KEPT_VERSIONS && !places.contains(&place);
            if in_use.as_ref() == Some(&file.name) || (is_wanted && seen.removals == removals) {
                places.push(place);
                continue;
            }
            rows(transaction, self.sql("DELETE FROM adapter_models WHERE file = $1").bind(&file.name)).await?;
            self.supersede_file(transaction, adapter, &file.name, READING_TIME).await?;
            if seen.removals != removals {
                rows(transaction, self.sql("UPDATE adapters SET erased_at = {now} WHERE id = $1").bind(adapter))
                    .await?;
            }
        }
        Ok(())
    }

    /// Has the adapter refitted, and this model, whose file is damaged, never put in use again.
    pub async fn distrust_model(&self, file: &FileKey) -> Result<()> {
        let update = self.sql("UPDATE adapter_models SET recipe = '' WHERE file = $1 AND recipe <> '' RETURNING job");
        let count = self
            .sql("UPDATE adapters SET changes = changes + 1, upkeep_due_at = {now} WHERE id = $1 AND name IS NOT NULL");
        let mut transaction = self.begin().await?;
        rows(&mut transaction, count.bind(&file.owner)).await?;
        if rows(&mut transaction, update.bind(&file.name)).await?.is_empty() {
            return Ok(());
        }
        in_time(transaction.commit()).await
    }
}
