//! Tenants' credentials: API keys, and the secret that signs their webhooks.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::recent::Recent;
use super::webhooks::new_secret;
use super::{Error, KeyInfo, Result};
use crate::settings::Settings;
use crate::store::Database;

/// Owns the jobs that are submitted while no key exists.
pub const DEFAULT_TENANT: &str = "default";
/// How long a request may go by an earlier look at the keys. Creating or revoking one takes this long.
const TRUSTED_FOR: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub struct Keys {
    database: Database,
    exist: Arc<Recent<(), bool>>,
    tenants: Arc<Recent<String, Option<String>>>,
}

pub struct NewKey {
    pub id: String,
    /// The bearer token. It is shown once: only its hash is kept.
    pub secret: String,
    pub webhook_secret: String,
}

impl Keys {
    /// Works beside a running service.
    pub async fn open(settings: &Settings) -> Result<Self> {
        Ok(Self::new(Database::open(settings).await.map_err(Error::Open)?))
    }

    pub(super) fn new(database: Database) -> Self {
        Self { database, exist: Arc::new(Recent::new(TRUSTED_FOR)), tenants: Arc::new(Recent::new(TRUSTED_FOR)) }
    }

    pub async fn create(&self, tenant: &str) -> Result<NewKey> {
        let webhook_secret = self.webhook_secret(tenant).await?;
        // The id is part of the key, so that a key found in the wrong place can be revoked.
        let id = format!("{:012x}", rand::random::<u64>() >> 16);
        let secret = format!("rlb_{id}_{}", BASE64_URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()));
        self.database.insert_key(&id, tenant, &digest(&secret)).await?;
        tokio::time::sleep(TRUSTED_FOR).await;
        Ok(NewKey { id, secret, webhook_secret })
    }

    pub async fn list(&self) -> Result<Vec<KeyInfo>> {
        Ok(self.database.keys().await?)
    }

    /// False if there is no such key.
    pub async fn revoke(&self, id: &str) -> Result<bool> {
        let found = self.database.revoke_key(id).await?;
        tokio::time::sleep(TRUSTED_FOR).await;
        Ok(found)
    }

    /// Whether a key was ever made: revoking the last one must not open the service to everyone.
    pub async fn required(&self) -> Result<bool> {
        self.exist.get_or_ask((), async { Ok(self.database.has_keys().await?) }).await
    }

    /// `None` for a key that is unknown or revoked.
    pub async fn tenant_of(&self, secret: &str) -> Result<Option<String>> {
        let hash = digest(secret);
        self.tenants.get_or_ask(hash.clone(), async { Ok(self.database.tenant_of_key(&hash).await?) }).await
    }

    /// Made on first use.
    pub async fn webhook_secret(&self, tenant: &str) -> Result<String> {
        Ok(self.database.webhook_secret(check_tenant(tenant)?, &new_secret()).await?)
    }

    /// Gives a new secret. For `overlap`, webhooks carry the old one's signature too.
    pub async fn rotate_webhook_secret(&self, tenant: &str, overlap: Duration) -> Result<String> {
        let secret = new_secret();
        self.database.replace_webhook_secret(check_tenant(tenant)?, &secret, overlap).await?;
        Ok(secret)
    }
}

pub fn check_tenant(tenant: &str) -> Result<&str> {
    let allowed = |character: char| character.is_alphanumeric() || "-_.@".contains(character);
    let is_valid = (1..=64).contains(&tenant.chars().count()) && tenant.chars().all(allowed);
    if is_valid { Ok(tenant) } else { Err(Error::InvalidTenant(tenant.to_owned())) }
}

/// A key has 256 random bits, so a fast hash is as safe as a slow one.
pub(super) fn digest(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(text))
}
