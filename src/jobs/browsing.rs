//! Looking through a succeeded job's documents: by a phrase, by likeness, and by the class that they moved to.

use std::sync::Arc;

use ndarray::{Array2, s};

use super::{Jobs, Result};
use crate::adapt::{Move, moved_rows};
use crate::features::{SearchableTexts, VectorSpace, nearest_among};
use crate::progress::Unwatched;

/// Explaining a byte of text takes about this many bytes of memory, and as long as reading as many.
pub const EXPLAINING_COST: u64 = 64;

impl Jobs {
    /// For each document, whether its id or its text has the phrase.
    pub async fn containing(&self, tenant: &str, id: &str, phrase: String) -> Result<Vec<bool>> {
        let name = format!("{}#texts", self.succeeded(tenant, id).await?.token);
        let load = async {
            let (batch, memory) = self.batch(tenant, id).await?;
            let bytes = (batch.documents.content.bytes() + batch.documents.ids.joined().len()) as u64;
            memory.grow(2 * bytes).await?;
            let fold = move || {
                let (ids, texts) = (&batch.documents.ids, batch.documents.content.texts());
                let parts = |row| [ids.get(row).trim_matches('"'), texts.map_or("", |texts| texts.get(row))];
                SearchableTexts::new(ids.len(), parts)
            };
            let texts = memory.compute(4 * bytes, fold).await?;
            let size = texts.bytes();
            Ok((Arc::new(texts), size))
        };
        let texts = self.cache.get_or_load(id, &name, load).await?;
        self.reserve(tenant, 0).await?.compute(texts.bytes(), move || texts.containing(&phrase)).await
    }

    /// The rows of up to `count` documents whose vectors are most like that of `row`, the nearest first.
    pub async fn nearest(&self, tenant: &str, id: &str, row: usize, count: usize) -> Result<Vec<usize>> {
        let points = self.points(tenant, id).await?;
        if points.is_empty() {
            return Ok(Vec::new());
        }
        let (work, memory) = (4 * points.len() as u64, self.reserve(tenant, 4 * points.nrows() as u64).await?);
        let find = move || nearest_among(points.slice(s![row..=row, ..]), points.view(), count + 1, &Unwatched);
        let found = memory.compute(work, find).await?.expect("nobody can cancel this").concat();
        let alike = found.into_iter().filter(|other| other.similarity > 0.0).map(|other| other.row as usize);
        Ok(alike.filter(|&other| other != row).take(count).collect())
    }

    /// The documents' vectors as the methods compare them; empty if there are none.
    async fn points(&self, tenant: &str, id: &str) -> Result<Arc<Array2<f32>>> {
        let name = format!("{}#points", self.succeeded(tenant, id).await?.token);
        let load = async {
            let memory = self.reserve(tenant, 0).await?;
            let vectors = match self.embeddings(tenant, id, &memory).await? {
                Some(embeddings) => Some(embeddings.vectors),
                None => {
                    let (batch, _held) = self.batch(tenant, id).await?;
                    let vectors = Arc::unwrap_or_clone(batch).documents.content.vectors;
                    memory.grow(vectors.as_ref().map_or(0, |vectors| 4 * vectors.len() as u64)).await?;
                    vectors
                }
            };
            let Some(vectors) = vectors else { return Ok((Arc::default(), 0)) };
            let bytes = 4 * vectors.len() as u64;
            memory.grow(2 * bytes).await?;
            let points = memory.compute(bytes, move || VectorSpace::fit(vectors.view()).place(vectors.view())).await?;
            Ok((Arc::new(points), bytes))
        };
        self.cache.get_or_load(id, &name, load).await
    }

    /// The `limit` most common moves of the newest revision.
    pub async fn moves(&self, tenant: &str, id: &str, limit: usize) -> Result<Vec<Move>> {
        let (revision, results) = self.results_at(tenant, id, None).await?;
        let (model, all) = (self.model_at(tenant, id, Some(revision)).await?, results.clone());
        let mut moves = Vec::new();
        for moved in self.compute(tenant, 16 * all.len() as u64, move || moved_rows(&all, limit)).await? {
            let documents = self.content(tenant, id, &results, &moved.sample).await?;
            let sizes = documents.iter().map(|document| document.bytes() as u64);
            let (bytes, longest) = (sizes.clone().sum::<u64>(), sizes.max().unwrap_or(0));
            let memory = self.reserve(tenant, 4 * bytes + EXPLAINING_COST * longest).await?;
            let (model, results) = (model.clone(), results.clone());
            let explain = move || moved.explain(&model, &results.classes, &documents);
            moves.push(memory.compute(EXPLAINING_COST * bytes, explain).await?);
        }
        Ok(moves)
    }
}
