//! A small file beside each accepted batch that says whose job it is, for a database that has lost the job's row.

use serde::{Deserialize, Serialize};

use super::Jobs;
use super::view::to_json;
use crate::store::{self, NewJob};

pub(super) const RECEIPT: &str = "receipt";
const VERSION: u32 = 1;

/// A new field needs `#[serde(default)]`.
#[derive(Serialize, Deserialize)]
pub(super) struct Receipt {
    version: u32,
    pub tenant: String,
    pub description: String,
    pub idempotency_key: Option<String>,
    pub request_digest: Option<String>,
    pub webhook_url: Option<String>,
}

impl Jobs {
    /// For a job whose row is committed, and which is therefore safe without it.
    pub(super) async fn write_receipt(&self, job: &NewJob<'_>) {
        let receipt = Receipt {
            version: VERSION,
            tenant: job.tenant.to_owned(),
            description: job.description.to_owned(),
            idempotency_key: job.idempotency_key.map(str::to_owned),
            request_digest: job.request_digest.map(str::to_owned),
            webhook_url: job.webhook_url.map(str::to_owned),
        };
        let write = async {
            self.blobs.put(job.id, RECEIPT, &[to_json(&receipt).into()]).await?;
            // A delete may have come between the commit and now.
            if self.database.job(job.tenant, job.id).await?.is_none() {
                self.blobs.remove(job.id, |name| name == RECEIPT).await?;
            }
            Ok::<_, store::Error>(())
        };
        if let Err(error) = write.await {
            tracing::warn!(%error, job = job.id, "cannot write the job's receipt");
        }
    }
}
