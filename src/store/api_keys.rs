//! API keys, of which only a hash is kept.

use jiff::Timestamp;
use serde::Serialize;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::record::time;
use super::{Database, Result};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct KeyRecord {
    pub id: String,
    pub tenant: String,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

impl Database {
    pub async fn insert_key(&self, id: &str, tenant: &str, hash: &str) -> Result<()> {
        let statement = self.sql("INSERT INTO api_keys (id, tenant, hash, created_at) VALUES ($1, $2, $3, {now})");
        self.write(statement.bind(id).bind(tenant).bind(hash)).await.map(drop)
    }

    /// Oldest first, the revoked ones included.
    pub async fn keys(&self) -> Result<Vec<KeyRecord>> {
        let read = |row: &AnyRow| {
            Ok(KeyRecord {
                id: row.try_get("id")?,
                tenant: row.try_get("tenant")?,
                created_at: time(row, "created_at")?.unwrap_or_default(),
                revoked_at: time(row, "revoked_at")?,
            })
        };
        let statement = self.sql("SELECT id, tenant, created_at, revoked_at FROM api_keys ORDER BY created_at, id");
        self.read(statement).await?.iter().map(read).collect()
    }

    /// Whether a key was ever made.
    pub async fn has_keys(&self) -> Result<bool> {
        Ok(!self.read(self.sql("SELECT 1 FROM api_keys LIMIT 1")).await?.is_empty())
    }

    /// False if there is no such key.
    pub async fn revoke_key(&self, id: &str) -> Result<bool> {
        let statement =
            self.sql("UPDATE api_keys SET revoked_at = coalesce(revoked_at, {now}) WHERE id = $1 RETURNING id");
        Ok(!self.write(statement.bind(id)).await?.is_empty())
    }

    pub async fn tenant_of_key(&self, hash: &str) -> Result<Option<String>> {
        let statement = self.sql("SELECT tenant FROM api_keys WHERE hash = $1 AND revoked_at IS NULL");
        Ok(self.read(statement.bind(hash)).await?.first().map(|row| row.try_get(0)).transpose()?)
    }
}
