//! The record of stored files, which alone decides what is erased and what counts against a tenant's quota.
//!
//! A file is a draft from before its first byte is written. The transaction that makes a row name it also keeps it.
//! A draft that nobody keeps or renews falls due, as does a kept file once it is superseded or its time is up.

use std::sync::Arc;
use std::time::Duration;

use sqlx::any::AnyRow;
use sqlx::{Any, Row, Transaction};

use super::database::{Statement, in_time, milliseconds, rows};
use super::{Database, Error, Result};

/// A draft that is not renewed for this long is abandoned.
const DRAFT_TERM: Duration = Duration::from_hours(1);

#[derive(Debug, Clone, Copy)]
pub struct NewFile<'a> {
    pub tenant: &'a str,
    /// Its folder: a job's id, or an id of its own.
    pub owner: &'a str,
    /// Never used before in that folder.
    pub name: &'a str,
    /// Refuse it unless `owner` is a job that exists, so that nothing is written after a delete.
    pub needs_job: bool,
}

impl<'a> NewFile<'a> {
    pub fn of_job(tenant: &'a str, job: &'a str, name: &'a str) -> Self {
        Self { tenant, owner: job, name, needs_job: true }
    }

    /// The batch of a job that has no row yet, or a file that belongs to no job.
    pub fn without_job(tenant: &'a str, owner: &'a str, name: &'a str) -> Self {
        Self { tenant, owner, name, needs_job: false }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileKey {
    pub owner: String,
    pub name: String,
}

/// A file that is recorded and not yet kept.
pub type Draft = Arc<FileKey>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DueFile {
    pub key: FileKey,
    /// It is a draft, and no job has its folder.
    pub is_abandoned_upload: bool,
}

impl Database {
    /// Records a file that process `writer` is about to write. It may be repeated.
    pub async fn draft_file(&self, file: NewFile<'_>, bytes: u64, writer: &str, quota: Option<u64>) -> Result<Draft> {
        let key = FileKey { owner: file.owner.to_owned(), name: file.name.to_owned() };
        let mut transaction = self.begin().await?;
        if file.needs_job {
            self.hold_job(&mut transaction, file.owner).await?;
        }
        let insert = self.about(
            &key,
            "INSERT INTO files (owner, name, tenant, bytes, state, writer, erase_at)
            VALUES ($1, $2, $3, $4, 'draft', $5, {now} + $6) ON CONFLICT DO NOTHING RETURNING name",
        );
        let insert = insert.bind(file.tenant).bind(bytes as i64).bind(writer).bind(milliseconds(DRAFT_TERM));
        if rows(&mut transaction, insert).await?.is_empty() {
            let own = "SELECT 1 FROM files WHERE owner = $1 AND name = $2 AND state = 'draft' AND writer = $3";
            if rows(&mut transaction, self.about(&key, own).bind(writer)).await?.is_empty() {
                return Err(Error::NoDraft);
            }
        } else {
            let used = self.count_use(&mut transaction, file.tenant, bytes as i64).await?;
            if let Some(quota) = quota.filter(|&quota| used > quota) {
                return Err(Error::OverQuota { quota });
            }
        }
        in_time(transaction.commit()).await?;
        Ok(Arc::new(key))
    }

    pub async fn renew_draft(&self, draft: &FileKey) -> Result<()> {
        let renew = "UPDATE files SET erase_at = {now} + $3 WHERE owner = $1 AND name = $2 AND state = 'draft'";
        self.write(self.about(draft, renew).bind(milliseconds(DRAFT_TERM))).await.map(drop)
    }

    /// Keeps a file as long as its job, if `transaction` commits.
    pub(super) async fn keep_file(&self, transaction: &mut Transaction<'static, Any>, draft: &FileKey) -> Result<()> {
        rows(transaction, self.keeping(draft, None)).await?.first().map(drop).ok_or(Error::NoDraft)
    }

    /// Keeps a file that no row names, for `time`.
    pub async fn keep_file_for(&self, draft: &FileKey, time: Duration) -> Result<()> {
        self.write(self.keeping(draft, Some(time))).await?.first().map(drop).ok_or(Error::NoDraft)
    }

    fn keeping(&self, draft: &FileKey, time: Option<Duration>) -> Statement {
        let keep = "UPDATE files SET state = 'kept', writer = NULL, erase_at = {now} + $3
            WHERE owner = $1 AND name = $2 AND state = 'draft' RETURNING name";
        self.about(draft, keep).bind(time.map(milliseconds))
    }

    /// Lets a file go after `delay`. For a file that a backup needs, that is `storage.grace`.
    pub async fn supersede_file(
        &self,
        transaction: &mut Transaction<'static, Any>,
        owner: &str,
        name: &str,
        delay: Duration,
    ) -> Result<()> {
        let update =
            self.sql("UPDATE files SET erase_at = {now} + $3 WHERE owner = $1 AND name = $2 AND erase_at IS NULL");
        rows(transaction, update.bind(owner).bind(name).bind(milliseconds(delay))).await.map(drop)
    }

    /// The size of a tenant's file, while it is kept.
    pub async fn kept_file(&self, tenant: &str, owner: &str, name: &str) -> Result<Option<u64>> {
        let select = self.sql(
            "SELECT bytes FROM files WHERE tenant = $1 AND owner = $2 AND name = $3 AND state = 'kept'
                AND (erase_at IS NULL OR erase_at > {now})",
        );
        self.read(select.bind(tenant).bind(owner).bind(name)).await?.first().map(size).transpose()
    }

    /// The bytes of all the tenant's files.
    pub async fn storage_use(&self, tenant: &str) -> Result<u64> {
        let select = self.sql("SELECT bytes FROM storage_use WHERE tenant = $1").bind(tenant);
        self.read(select).await?.first().map_or(Ok(0), size)
    }

    /// Whether some process may still be writing in this folder.
    pub async fn has_drafts(&self, owner: &str) -> Result<bool> {
        let select = self.sql("SELECT 1 FROM files WHERE owner = $1 AND state = 'draft' AND erase_at > {now}");
        Ok(!self.read(select.bind(owner)).await?.is_empty())
    }

    /// The names in a folder of the drafts, and of the files that are to go.
    pub async fn unsettled_files(&self, owner: &str) -> Result<Vec<String>> {
        let select = self.sql("SELECT name FROM files WHERE owner = $1 AND erase_at IS NOT NULL");
        self.read(select.bind(owner)).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// Declares a draft dead. False if it was kept after all, by a commit whose answer was lost.
    pub async fn give_up_draft(&self, draft: &FileKey) -> Result<bool> {
        // The row is gone if the writer stalled past its term, and the file may have been written since.
        let upsert = "INSERT INTO files (owner, name, tenant, bytes, state, erase_at) VALUES ($1, $2, '', 0, 'dead', 0)
            ON CONFLICT (owner, name) DO UPDATE SET state = 'dead', erase_at = 0 WHERE files.state <> 'kept'
            RETURNING name";
        Ok(!self.write(self.about(draft, upsert)).await?.is_empty())
    }

    pub async fn due_files(&self) -> Result<Vec<DueFile>> {
        let select = self.sql(
            "SELECT owner, name, state, id FROM files LEFT JOIN jobs ON id = owner WHERE erase_at <= {now} LIMIT 1000",
        );
        let read = |row: &AnyRow| {
            let (state, job): (String, Option<String>) = (row.try_get("state")?, row.try_get("id")?);
            let key = FileKey { owner: row.try_get("owner")?, name: row.try_get("name")? };
            Ok(DueFile { key, is_abandoned_upload: state == "draft" && job.is_none() })
        };
        self.read(select).await?.iter().map(read).collect()
    }

    /// Declares a file dead, unless it is no longer due.
    pub async fn condemn_file(&self, file: &FileKey) -> Result<bool> {
        let update =
            "UPDATE files SET state = 'dead' WHERE owner = $1 AND name = $2 AND erase_at <= {now} RETURNING name";
        Ok(!self.write(self.about(file, update)).await?.is_empty())
    }

    /// Declares a file dead before its time. False if it has no record.
    pub async fn end_file(&self, file: &FileKey) -> Result<bool> {
        let update = "UPDATE files SET state = 'dead', erase_at = 0 WHERE owner = $1 AND name = $2 RETURNING name";
        Ok(!self.write(self.about(file, update)).await?.is_empty())
    }

    /// Removes the record of a file that is due.
    pub async fn forget_file(&self, file: &FileKey) -> Result<()> {
        let delete = "DELETE FROM files WHERE owner = $1 AND name = $2 AND erase_at <= {now} RETURNING tenant, bytes";
        let mut transaction = self.begin().await?;
        self.forget_files(&mut transaction, self.about(file, delete)).await?;
        in_time(transaction.commit()).await
    }

    /// Runs a statement that deletes rows of `files` and returns each one's tenant and bytes.
    pub(super) async fn forget_files(
        &self,
        transaction: &mut Transaction<'static, Any>,
        delete: Statement,
    ) -> Result<()> {
        for row in rows(transaction, delete).await? {
            let tenant: String = row.try_get("tenant")?;
            self.count_use(transaction, &tenant, -(size(&row)? as i64)).await?;
        }
        Ok(())
    }

    /// Whether a job has this id, or, if `by_files`, the folder of this name has a recorded file.
    pub async fn knows_folder(&self, owner: &str, by_files: bool) -> Result<bool> {
        let select = self.sql("SELECT 1 FROM jobs WHERE id = $1 UNION SELECT 1 FROM files WHERE owner = $1 AND $2 = 1");
        Ok(!self.read(select.bind(owner).bind(i64::from(by_files))).await?.is_empty())
    }

    /// Removes the records of a folder that is no job's, and leaves its files.
    pub async fn forget_folder(&self, owner: &str) -> Result<()> {
        let delete = self.sql(
            "DELETE FROM files WHERE owner = $1 AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = $1) RETURNING tenant, bytes",
        );
        let mut transaction = self.begin().await?;
        self.forget_files(&mut transaction, delete.bind(owner)).await?;
        in_time(transaction.commit()).await
    }

    /// The ids and tenants of jobs after `id` that have no record of a file whose name begins with `name`.
    pub async fn jobs_without_file(&self, name: &str, id: &str) -> Result<Vec<(String, String)>> {
        let select = self.sql(
            "SELECT id, tenant FROM jobs WHERE id > $2 AND NOT EXISTS (SELECT 1 FROM files WHERE owner = id AND name LIKE $1)
            ORDER BY id LIMIT 1000",
        );
        let read = |row: &AnyRow| Ok((row.try_get("id")?, row.try_get("tenant")?));
        self.read(select.bind(format!("{name}%")).bind(id)).await?.iter().map(read).collect()
    }

    /// Records as kept those of a job's files, given by name and size, that have no record.
    pub async fn record_files(&self, tenant: &str, job: &str, files: &[(String, u64)]) -> Result<()> {
        let mut transaction = self.begin().await?;
        self.hold_job(&mut transaction, job).await?;
        for (name, bytes) in files {
            let insert = self.sql(
                "INSERT INTO files (owner, name, tenant, bytes, state) VALUES ($1, $2, $3, $4, 'kept')
                ON CONFLICT DO NOTHING RETURNING name",
            );
            if !rows(&mut transaction, insert.bind(job).bind(name).bind(tenant).bind(*bytes as i64)).await?.is_empty() {
                self.count_use(&mut transaction, tenant, *bytes as i64).await?;
            }
        }
        in_time(transaction.commit()).await
    }

    /// Makes a delete of the job wait for the transaction, or fails if the delete came first.
    async fn hold_job(&self, transaction: &mut Transaction<'static, Any>, job: &str) -> Result<()> {
        let select = self.sql("SELECT 1 FROM jobs WHERE id = $1 AND status <> 'deleted' {for_share}").bind(job);
        rows(transaction, select).await?.first().map(drop).ok_or(Error::NoJob)
    }

    /// Gives the new total.
    async fn count_use(&self, transaction: &mut Transaction<'static, Any>, tenant: &str, more: i64) -> Result<u64> {
        let upsert = self.sql(
            "INSERT INTO storage_use VALUES ($1, $2)
            ON CONFLICT (tenant) DO UPDATE SET bytes = storage_use.bytes + $2 RETURNING bytes",
        );
        size(&rows(transaction, upsert.bind(tenant).bind(more)).await?[0])
    }

    fn about(&self, file: &FileKey, template: &str) -> Statement {
        self.sql(template).bind(&file.owner).bind(&file.name)
    }
}

fn size(row: &AnyRow) -> Result<u64> {
    Ok(row.try_get::<i64, _>("bytes")? as u64)
}
