//! Recognises a request that was first sent to another release.
//!
//! A digest is of the batch in its stored form, which a release may change. So a digest names its release, and
//! another release holds the request against the batch that was stored.

use std::sync::Arc;

use serde_json::Value;

use super::view::{Description, from_json};
use super::{Error, Jobs, Result};
use crate::adapt::{Batch, BlackBox};
use crate::store::JobRecord;

/// Releases may round a probability differently.
const ROUNDING: f32 = 1e-6;

const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), ":");

pub(super) fn of_this_release(digest: &str) -> String {
    format!("{RELEASE}{digest}")
}

impl Jobs {
    /// The job that has this idempotency `key`, if another release took it and it was asked for the same thing.
    pub(super) async fn repeated_job(
        &self,
        tenant: &str,
        key: &str,
        batch: Arc<Batch>,
        metadata: Option<Value>,
        webhook_url: Option<String>,
    ) -> Result<JobRecord> {
        let earlier = self.database.job_by_idempotency_key(tenant, key).await?;
        let is_foreign =
            |job: &JobRecord| !job.request_digest.as_ref().is_some_and(|digest| digest.starts_with(RELEASE));
        let earlier = earlier.filter(is_foreign).ok_or(Error::IdempotencyMismatch)?;
        let description: Description = from_json(&earlier.description)?;
        let webhook_url = webhook_url.map(|url| url::Url::parse(&url).map_or(url, String::from));
        if (description.document_count, description.metadata, &earlier.webhook_url)
            != (batch.documents.len() as u64, metadata, &webhook_url)
        {
            return Err(Error::IdempotencyMismatch);
        }
        let (stored, memory) = self.batch(tenant, &earlier.id).await?;
        let work = batch.documents.content.bytes() as u64;
        let is_same = memory.compute(work, move || ask_the_same(&stored, &batch)).await?;
        if is_same { Ok(earlier) } else { Err(Error::IdempotencyMismatch) }
    }
}

/// Compares what the user sent, and not what the reader says of it.
fn ask_the_same(a: &Batch, b: &Batch) -> bool {
    let (first, second) = (&a.documents, &b.documents);
    (&a.classes, a.method, &a.options, &a.source, &a.unlabeled)
        == (&b.classes, b.method, &b.options, &b.source, &b.unlabeled)
        && (&first.ids, &first.content, &first.original_labels, &first.known_labels)
            == (&second.ids, &second.content, &second.original_labels, &second.known_labels)
        && first.black_boxes.len() == second.black_boxes.len()
        && first.black_boxes.iter().zip(&second.black_boxes).all(|(a, b)| say_the_same(a, b))
}

/// A label with a confidence may have been stored as the scores that it amounts to.
fn say_the_same(a: &BlackBox, b: &BlackBox) -> bool {
    let [first, second] = [a, b].map(|black_box| black_box.clone().into_scores().probabilities);
    a.name == b.name && first.iter().zip(&second).all(|(first, second)| (first - second).abs() <= ROUNDING)
}
