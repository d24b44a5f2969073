//! From a recipe to a model: reading the ingredients, fitting the method, and learning from the answers. Each step is
//! cached under the adapter's id, so an answer costs only the last.

use std::sync::Arc;

use futures::{FutureExt, StreamExt, TryStreamExt, stream};

use super::recipe::{Ingredient, Recipe};
use super::versions::Member;
use crate::adapt::audit::Audit;
use crate::adapt::{Answers, Batch, Earlier, Evidence, Joined, Results, Stream};
use crate::jobs::answers::{COPIES_WHILE_READING, Relearned};
use crate::jobs::outputs::Succeeded;
use crate::jobs::{Error, Jobs, Reservation, Result};
use crate::progress::Unwatched;

const READS_AT_ONCE: usize = 8;

/// The known labels of the batches that were joined, in their order, each with its job's id.
pub(super) type KnownLabels = Vec<(String, Answers)>;

pub(super) struct Fitted {
    pub stream: Stream,
    pub known: KnownLabels,
}

pub(super) fn fit_name(recipe: &Recipe) -> String {
    format!("fit {}", recipe.documents_key())
}

pub(super) fn evidence_name(recipe: &Recipe) -> String {
    format!("evidence {}", recipe.documents_key())
}

impl Jobs {
    /// Joins `own`, the batch of `job`, to the `earlier` documents. A batch that is damaged or was just deleted is left
    /// out, or it would fail every later job. `memory` grows by what the documents take.
    pub(super) async fn join(
        &self,
        (tenant, job): (&str, &str),
        own: &Arc<Batch>,
        earlier: &[Ingredient],
        memory: &Reservation,
    ) -> Result<(Joined, KnownLabels)> {
        let reads = Vec::from_iter(earlier.iter().map(|one| self.read_earlier(tenant, one, memory).boxed()));
        let mut reads = stream::iter(reads).buffered(READS_AT_ONCE);
        let (mut parts, mut known) = (Vec::new(), vec![(job.to_owned(), Answers::known(own))]);
        while let Some(read) = reads.next().await {
            match read {
                Ok((part, labels)) => drop((parts.push(part), known.push(labels))),
                Err(Error::Damaged(_) | Error::NotFound) => {}
                Err(error) => return Err(error),
            }
        }
        let (bytes, own) = (parts.iter().map(Earlier::bytes).sum(), own.clone());
        memory.grow(bytes).await?;
        let joined = memory.compute(bytes, move || Joined::new(&own, parts)).await?;
        memory.shrink(bytes);
        Ok((joined, known))
    }

    async fn read_earlier(
        &self,
        tenant: &str,
        one: &Ingredient,
        kept: &Reservation,
    ) -> Result<(Earlier, (String, Answers))> {
        let (batch, memory) = self.batch_in(tenant, &one.job, &one.batch_file).await?;
        let embeddings = match &one.vectors {
            Some(token) => self.stored_embeddings((tenant, &one.job, token), &memory).await?,
            None => None,
        };
        let (known, first) = (Answers::known(&batch), one.documents - one.newest);
        let mut rows = Vec::new();
        if first > 0 {
            let answers = self.answers_at(&one.job, one.revision, &known).await?.given;
            rows.extend(answers.iter().filter(|answer| answer.label.is_some()).map(|answer| answer.row));
            rows.retain(|&row| row < first);
            rows.sort_unstable();
        }
        rows.extend(first..one.documents);
        let work = batch.documents.content.bytes() as u64;
        let earlier = memory.compute_alone(work, move || Earlier::new(&batch, embeddings.as_ref(), rows)).await?;
        drop(memory);
        kept.grow(earlier.bytes()).await?;
        Ok((earlier, (one.job.clone(), known)))
    }

    /// The answers of all the batches, as one list.
    pub(super) async fn joined_answers(
        &self,
        recipe: &Recipe,
        joined: &Joined,
        known: &KnownLabels,
    ) -> Result<Answers> {
        let revisions: foldhash::HashMap<_, _> = recipe.all().map(|one| (&one.job, one.revision)).collect();
        let reads = known.iter().map(|(job, known)| self.answers_at(job, revisions[job], known).boxed());
        let of_each: Vec<_> = stream::iter(Vec::from_iter(reads)).buffered(READS_AT_ONCE).try_collect().await?;
        // An erasure meanwhile has given the documents other rows.
        match self.database.adapter_by_id(&recipe.adapter).await? {
            Some(now) if now.counts.removals == recipe.seen.removals => Ok(joined.answers(&of_each)),
            _ => Err(Error::Busy),
        }
    }

    async fn fitted(&self, recipe: &Recipe) -> Result<Arc<Fitted>> {
        let (tenant, Ingredient { job, batch_file, vectors, .. }) = (recipe.tenant.as_str(), &recipe.own);
        let fit = async {
            let (own, memory) = self.batch_in(tenant, job, batch_file).await?;
            let embeddings = match vectors {
                Some(token) => self.stored_embeddings((tenant, job, token), &memory).await?,
                None => None,
            };
            let (joined, known) = self.join((tenant, job), &own, &recipe.earlier, &memory).await?;
            let width = embeddings.as_ref().map_or(0, |own| own.vectors.ncols());
            let (joined, bytes) = self.grow_to_fit((&memory, 0), joined, width).await?;
            let fit = move || Stream::fit(own, embeddings.as_ref(), joined, &Unwatched);
            let stream = memory.compute(bytes, fit).await??;
            metrics::counter!("relabel_adapter_refits_total").increment(1);
            let bytes = stream.bytes();
            Ok((Arc::new(Fitted { stream, known }), bytes))
        };
        self.cache.get_or_load(&recipe.adapter, &fit_name(recipe), fit.boxed()).await
    }

    /// Also gives the bytes that `memory` grew by. It fails at once if they can never fit `beside` so many others.
    pub(super) async fn grow_to_fit(
        &self,
        (memory, beside): (&Reservation, u64),
        joined: Joined,
        width: usize,
    ) -> Result<(Joined, u64)> {
        let work = 256 * joined.documents() as u64;
        let (bytes, joined) = memory.compute(work, move || (joined.bytes_to_fit(width), joined)).await?;
        self.admission.memory.check(beside + bytes)?;
        memory.grow(bytes).await.map(|()| (joined, bytes))
    }

    async fn joined_evidence(&self, recipe: &Recipe, fitted: &Arc<Fitted>) -> Result<Arc<Evidence>> {
        let (bytes, fitted) = (fitted.stream.joined.bytes_of_evidence(fitted.stream.width()), fitted.clone());
        let read = async {
            let read = move || fitted.stream.evidence(&Unwatched);
            Ok((Arc::new(self.compute(&recipe.tenant, COPIES_WHILE_READING * bytes, read).await??), bytes))
        };
        self.cache.get_or_load(&recipe.adapter, &evidence_name(recipe), read).await
    }

    /// The model, and the outcome for the version's own documents.
    pub(super) async fn learned(&self, recipe: &Recipe) -> Result<Arc<Relearned>> {
        let learn = async {
            let fitted = self.fitted(recipe).await?;
            let answers = self.joined_answers(recipe, &fitted.stream.joined, &fitted.known).await?;
            let evidence =
                if answers.given.is_empty() { None } else { Some(self.joined_evidence(recipe, &fitted).await?) };
            let (kept, working) = evidence.as_ref().map_or((0, 0), |evidence| evidence.bytes_to_learn(&answers));
            let kept = kept + fitted.stream.bytes() / 2;
            let revise = move || fitted.stream.revise(evidence.as_deref().map(|own| (own, &answers)), &Unwatched);
            Ok((Arc::new(self.compute(&recipe.tenant, kept + working, revise).await??.into()), kept))
        };
        self.cache.get_or_load(&recipe.adapter, &format!("learned {}", recipe.key()), learn.boxed()).await
    }

    /// A version's at its own `revision`, with the earlier jobs' answers as they stand now.
    async fn recipe_of(&self, job: &Succeeded, adapter: &str, revision: u64) -> Result<Recipe> {
        let versions = self.versions_by_id(adapter).await?;
        let member = versions.member(&job.id)?;
        let domain = member.domain().filter(|_| member.record.lease.as_ref() == Some(&job.token)).ok_or(Error::Busy)?;
        let revision = |other: &Member| if other.place == member.place { revision } else { other.revision() };
        Ok(Recipe::new(&versions, member, domain, revision))
    }

    pub(in crate::jobs) async fn relearn_version(
        &self,
        job: &Succeeded,
        adapter: &str,
        revision: u64,
    ) -> Result<Arc<Relearned>> {
        self.learned(&self.recipe_of(job, adapter, revision).await?).await
    }

    /// Of the job's documents, which come first, and the earlier ones.
    pub(in crate::jobs) async fn evidence_of_version(
        &self,
        job: &Succeeded,
        adapter: &str,
        revision: u64,
    ) -> Result<(Arc<Evidence>, Answers)> {
        let (_, evidence, answers) = self.answered(&self.recipe_of(job, adapter, revision).await?).await?;
        Ok((evidence, answers))
    }

    pub(in crate::jobs) async fn audit_version(
        &self,
        (job, adapter, revision): (&Succeeded, &str, u64),
        first: Arc<Results>,
        sampling: (u64, f64),
    ) -> Result<Audit> {
        let (fitted, evidence, answers) = self.answered(&self.recipe_of(job, adapter, revision).await?).await?;
        let (kept, working) = evidence.bytes_to_learn(&answers);
        let audit = move || fitted.stream.audit((&evidence, &answers), &first, sampling, &Unwatched);
        Ok(self.compute(&job.tenant, kept + working, audit).await??)
    }

    async fn answered(&self, recipe: &Recipe) -> Result<(Arc<Fitted>, Arc<Evidence>, Answers)> {
        let fitted = self.fitted(recipe).await?;
        let answers = self.joined_answers(recipe, &fitted.stream.joined, &fitted.known).await?;
        let evidence = self.joined_evidence(recipe, &fitted).await?;
        Ok((fitted, evidence, answers))
    }
}
