//! The vectors that a job's encoder made: stored with the job, and used again by its tenant's later jobs.
//!
//! No process keeps them between jobs, so they are gone when the job's files are.

use foldhash::HashMap;
use futures::{StreamExt, stream};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Error, Jobs, Reservation, Result};
use crate::adapt::{Embeddings, EncoderStamp};
use crate::batch::stored::{self, Vectors};
use crate::encoders::Key;
use crate::store::VectorPlace;

/// These two bound the memory and the requests of a recall.
const ROWS_PER_READ: usize = 256;
const READS_AT_ONCE: usize = 4;

pub(super) fn file_name(token: &str) -> String {
    format!("{token}.vectors")
}

/// What the database's index knows these texts by.
fn hashes(tenant: &str, encoder: &EncoderStamp, keys: &[Key]) -> Vec<i64> {
    let seed = xxh3_64_with_seed(tenant.as_bytes(), encoder.digest);
    keys.iter().map(|key| xxh3_64_with_seed(&key.to_le_bytes(), seed) as i64).collect()
}

pub(super) fn index_of(tenant: &str, vectors: &Vectors) -> Vec<i64> {
    hashes(tenant, &vectors.encoder, &vectors.keys)
}

impl Jobs {
    /// A succeeded job's vectors, if it had an encoder. `memory` grows by what they take.
    pub async fn embeddings(&self, tenant: &str, id: &str, memory: &Reservation) -> Result<Option<Embeddings>> {
        let job = self.succeeded(tenant, id).await?;
        let encoder = match job.adapter {
            Some(_) => None,
            None => match self.first_model(&job).await?.encoder() {
                None => return Ok(None),
                encoder => encoder.cloned(),
            },
        };
        match (self.stored_embeddings((tenant, id, &job.token), memory).await?, encoder) {
            // Release 0.1.0 kept none.
            (None, Some(encoder)) => self.encode_again(tenant, id, encoder).await.map(Some),
            (stored, _) => Ok(stored),
        }
    }

    /// Those that the attempt `token` stored, if it stored any.
    pub(super) async fn stored_embeddings(
        &self,
        (tenant, id, token): (&str, &str, &str),
        memory: &Reservation,
    ) -> Result<Option<Embeddings>> {
        let name = file_name(token);
        let size = match self.blobs.size(id, &name).await {
            Err(error) if error.is_missing() => return Ok(None),
            size => size?,
        };
        memory.grow(2 * size).await?;
        let bytes = self.unless_deleted(tenant, id, self.blobs.get(id, &name).await).await?;
        memory.grow(stored::bytes_of_vectors(&bytes)?).await?;
        Ok(Some(memory.compute(size, move || stored::decode_vectors(&bytes)).await??))
    }

    async fn encode_again(&self, tenant: &str, id: &str, encoder: EncoderStamp) -> Result<Embeddings> {
        let (jobs, (batch, memory)) = (self.clone(), self.batch(tenant, id).await?);
        Ok(memory.compute(u64::MAX, move || jobs.encoders.embed(&encoder, &batch.documents)).await??)
    }

    /// Gives `found` the vectors that the tenant's jobs hold for these keys. What cannot be read is only encoded again.
    pub(super) async fn recall(
        &self,
        tenant: &str,
        encoder: &EncoderStamp,
        keys: &[Key],
        found: &mut dyn FnMut(usize, &[f32]),
    ) {
        let warn = |error: Error| tracing::warn!(%error, "cannot read stored vectors; their texts are encoded again");
        let places = self.database.find_vectors(tenant, &hashes(tenant, encoder, keys)).await;
        let mut places = places.map_err(|error| warn(error.into())).unwrap_or_default();
        places.sort_unstable();
        let read = async |places: &[VectorPlace]| {
            let (job, name) = (&places[0].job, &file_name(&places[0].token));
            let fetch = |range| async move { Ok::<_, Error>(self.blobs.get_range(job, name, range).await?) };
            stored::read_vectors(fetch, encoder.digest, &Vec::from_iter(places.iter().map(|one| one.place))).await
        };
        let by_job = places.chunk_by(|a, b| a.job == b.job).flat_map(|places| places.chunks(ROWS_PER_READ));
        let mut reads = stream::iter(by_job).map(read).buffer_unordered(READS_AT_ONCE);
        let positions: HashMap<Key, usize> = keys.iter().copied().zip(0..).collect();
        while let Some(vectors) = reads.next().await {
            for (key, vector) in vectors.map_err(warn).unwrap_or_default() {
                positions.get(&key).into_iter().for_each(|&position| found(position, &vector));
            }
        }
    }
}
