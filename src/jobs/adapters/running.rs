//! An attempt at a job of an adapter: find its domain, and solve it together with what came before.

use std::sync::Arc;
use std::time::Instant;

use rayon::ThreadPool;
use uuid::Uuid;

use super::fitting::{Fitted, KnownLabels, evidence_name, fit_name};
use super::recipe::{Recipe, before, ingredients};
use super::versions::{Member, Versions};
use crate::adapt::{self, Answers, Batch, DOMAIN_SAMPLE, Joined, Outcome, Revision, Step, Stream, is_another_domain};
use crate::batch::stored;
use crate::jobs::admission::run_in;
use crate::jobs::answers::COPIES_WHILE_READING;
use crate::jobs::attempt::{Attempt, Solved};
use crate::jobs::outputs::total_bytes;
use crate::jobs::view::Lineage;
use crate::jobs::{Error, Jobs, POLL, Reservation, Result};
use crate::progress::{Progress, Unwatched};

/// A batch is held against this many of the latest domains, so that a stream finds its own again after an odd day.
const DOMAINS_TRIED: usize = 3;
/// A batch's labels are held against those of this many documents before it.
const RECENT_DOCUMENTS: usize = 2000;

/// All that was read for the attempt.
struct Prepared {
    recipe: Recipe,
    domain: i64,
    /// The version before it is of another domain.
    has_moved: bool,
    joined: Joined,
    known: KnownLabels,
    answers: Answers,
    memory: Reservation,
}

impl Jobs {
    pub(in crate::jobs) async fn solve_in_adapter(
        &self,
        attempt: &Arc<Attempt>,
        adapter: &str,
        pool: Arc<ThreadPool>,
        batch: Arc<Batch>,
    ) -> Result<Solved> {
        attempt.step("reading earlier batches", 0.0);
        let deadline = Instant::now() + self.settings.storage_patience;
        let prepared = loop {
            match self.prepare(attempt, adapter, &batch).await {
                Err(Error::Busy | Error::Unavailable(_)) if !attempt.is_canceled() && Instant::now() < deadline => {
                    tokio::time::sleep(POLL).await;
                }
                prepared => break prepared?,
            }
        };
        let (jobs, own, runtime) = (self.clone(), attempt.clone(), tokio::runtime::Handle::current());
        let solve = move || {
            let Prepared { recipe, domain, has_moved, joined, known, answers, memory: _held } = prepared;
            let (mut learned, mut lineage) = (None, None);
            let fit = |embeddings: Option<_>, progress: &dyn Progress| {
                let stream = Stream::fit(batch.clone(), embeddings.as_ref(), joined, progress)?;
                let evidence = (!answers.given.is_empty()).then(|| stream.evidence(progress)).transpose()?;
                let Revision { results, mut report, model, summary } =
                    stream.revise(evidence.as_ref().map(|evidence| (evidence, &answers)), progress)?;
                let (documents, mut warnings) = (stream.joined.documents(), stream.warnings.clone());
                let recent =
                    recipe.earlier.iter().take_while(|one| one.newest > 0).map(|one| one.newest).sum::<usize>();
                let warning = if has_moved {
                    Some(moved(recipe.earlier.iter().map(|one| one.newest).sum()))
                } else {
                    stream.drift(recent.min(RECENT_DOCUMENTS))
                };
                warnings.extend(warning.clone());
                warnings.extend(left_out(recipe.all().count() - known.len()));
                report.steps.insert(0, step(documents - results.len()));
                let (classes, learned_from) = (results.classes.clone(), documents as u64);
                lineage = Some(Lineage { domain, classes, learned_from, warning });
                learned = Some((stream, evidence));
                Ok::<_, adapt::Error>(Outcome { results, report, model, summary, embeddings, warnings })
            };
            let outcome = jobs.with_assignment(&own, &batch, &runtime, |job| job.run_with(&batch, &*own, fit))?;
            let (stream, evidence) = learned.expect("the batch was fitted");
            // Questions and answers on the new version are likely to follow.
            let (bytes, evidence_bytes) = (stream.bytes(), stream.joined.bytes_of_evidence(stream.width()));
            jobs.cache.offer(&recipe.adapter, &fit_name(&recipe), Arc::new(Fitted { stream, known }), bytes);
            if let Some(evidence) = evidence {
                jobs.cache.offer(&recipe.adapter, &evidence_name(&recipe), Arc::new(evidence), evidence_bytes);
            }
            let record = recipe.record(format!("model.{}", Uuid::new_v4().simple()));
            let pieces = stored::encode_model(&outcome.model);
            jobs.cache.offer(&recipe.adapter, &record.file.name, Arc::new(outcome.model.clone()), total_bytes(&pieces));
            Ok::<_, Error>(Solved { model: Some((record, pieces)), ..own.package(outcome, batch, lineage) })
        };
        run_in(pool, solve).await?
    }

    async fn prepare(&self, attempt: &Attempt, adapter: &str, batch: &Arc<Batch>) -> Result<Prepared> {
        let versions = self.versions_by_id(adapter).await?;
        let member = versions.member(&attempt.job)?;
        let domain = self.domain_of(&versions, member, batch).await?;
        let has_moved = before(&versions, member).next().is_some_and(|last| last.domain() != Some(domain));
        // A rebuilt job starts at revision 0 again, and learns its answers afterwards.
        let revision = |other: &Member| if other.place == member.place { 0 } else { other.revision() };
        let (recipe, memory) =
            (Recipe::new(&versions, member, domain, revision), self.reserve(&attempt.tenant, 0).await?);
        let (joined, known) = self.join((&attempt.tenant, &attempt.job), batch, &recipe.earlier, &memory).await?;
        let answers = self.joined_answers(&recipe, &joined, &known).await?;
        let width = member.description.choice.encoder.as_ref().map_or(0, |name| self.encoders.width(name));
        let (joined, _) = self.grow_to_fit((&memory, attempt.memory), joined, width).await?;
        if !answers.given.is_empty() {
            memory.grow(COPIES_WHILE_READING * joined.bytes_of_evidence(width)).await?;
        }
        Ok(Prepared { recipe, domain, has_moved, joined, known, answers, memory })
    }

    /// The latest domain that the batch is like. A new one is named by the place of its first batch.
    async fn domain_of(&self, versions: &Versions, member: &Member, batch: &Arc<Batch>) -> Result<i64> {
        let (tenant, mut tried) = (versions.adapter.tenant.as_str(), Vec::new());
        for domain in Vec::from_iter(before(versions, member).filter_map(Member::domain)) {
            if tried.len() == DOMAINS_TRIED || tried.contains(&domain) {
                continue;
            }
            tried.push(domain);
            let mut sample = ingredients(before(versions, member), (domain, DOMAIN_SAMPLE), |_| 0);
            sample.retain(|one| one.newest > 0);
            sample.iter_mut().for_each(|one| one.vectors = None);
            let memory = self.reserve(tenant, 0).await?;
            let (joined, _) = self.join((tenant, &member.record.id), batch, &sample, &memory).await?;
            let (joined, bytes) = self.grow_to_fit((&memory, 0), joined, 0).await?;
            if !memory.compute(bytes / 8, move || is_another_domain(&joined, &Unwatched)).await?? {
                return Ok(domain);
            }
        }
        Ok(member.place)
    }
}

fn moved(alike: usize) -> String {
    let then = match alike {
        0 => "starts afresh, and keeps the answers".to_owned(),
        _ => format!("goes back to {alike} older documents that are like them"),
    };
    format!("The documents use other words than the batch before, as if from another domain, so the adapter {then}.")
}

fn left_out(jobs: usize) -> Option<String> {
    (jobs > 0)
        .then(|| format!("Earlier jobs that were left out, because they are damaged or were just deleted: {jobs}."))
}

fn step(documents: usize) -> Step {
    match documents {
        0 => Step::declined("adapter", "The adapter has no earlier documents like these."),
        _ => Step::taken("adapter", format!("Documents of earlier jobs that it also learned from: {documents}.")),
    }
}
