//! Listing, giving and taking back answers.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;

use super::history::History;
use crate::adapt::Answers;
use crate::batch::{Limits, SentAnswers};
use crate::jobs::keys::digest;
use crate::jobs::view::{Description, from_json};
use crate::jobs::{Error, Jobs, Reservation, Result};
use crate::store::{AnswersChange, AnswersRecord, Upkeep};

/// How long other processes leave the learning to the one that took the answers.
pub(super) const HEAD_START: Duration = Duration::from_secs(3);
/// Every change rewrites the history, which is some megabytes at this length.
const MOST_ENTRIES: usize = 1_000_000;
/// The memory that an entry of the history takes while it is worked on.
const ENTRY_BYTES: usize = 160;
const SHORTEST_ENTRY: usize = "[0,0,true],".len();

/// A job's answers as they were read.
struct Standing {
    record: AnswersRecord,
    /// Holds the history, as text and as it is worked on.
    memory: Reservation,
    bytes: u64,
    text: Option<String>,
    known: Arc<Answers>,
    /// How many documents the job has, and has lost.
    documents: (u64, u64),
    adapter: Option<String>,
}

impl Standing {
    fn history(&self) -> Result<History> {
        self.text.as_deref().map_or_else(|| Ok(History::default()), History::read)
    }
}

impl Jobs {
    /// The answers of a succeeded job that stand, those that came with its batch included, and the newest revision
    /// that is stored. With a `revision`, those that stood then.
    pub async fn answers(&self, tenant: &str, id: &str, revision: Option<u64>) -> Result<(u64, Answers)> {
        self.succeeded(tenant, id).await?;
        self.stored_answers(tenant, id, revision).await
    }

    /// The same, whatever the job's status.
    pub async fn stored_answers(&self, tenant: &str, id: &str, revision: Option<u64>) -> Result<(u64, Answers)> {
        let standing = self.standing(tenant, id).await?;
        let revision = revision.unwrap_or(standing.record.stored_revision);
        let (memory, bytes) = (standing.memory.clone(), standing.bytes);
        memory.compute_alone(bytes, move || Ok((revision, standing.history()?.at(revision, &standing.known)))).await?
    }

    /// Those of a job whose batch has these `known` labels.
    pub(in crate::jobs) async fn answers_at(&self, id: &str, revision: u64, known: &Answers) -> Result<Answers> {
        let history = if revision > 0 { self.database.answers(id).await? } else { None };
        history.map_or_else(|| Ok(known.clone()), |(_, text)| Ok(History::read(&text)?.at(revision, known)))
    }

    /// Stores all of `sent` or none, and gives the revision that includes them. A repeated `key` stores nothing.
    pub async fn give_answers(
        &self,
        tenant: &str,
        id: &str,
        sent: SentAnswers,
        key: Option<String>,
        limits: Limits,
    ) -> Result<u64> {
        let first = self.results_at(tenant, id, Some(0)).await?.1;
        self.check_quota(tenant).await?;
        let (asked, request) = (self.asked(id).await?, key.map(|key| (digest(&key), digest(&sent.canonical()))));
        let work = (16 * first.len() + ENTRY_BYTES * sent.len()) as u64;
        let documents = first.len();
        let give = move |history: &mut History, standing: &Answers, own: usize| {
            // The results of an adapter's job also have the classes of earlier jobs.
            let inherited = first.classes.iter().filter(|class| !standing.classes.contains(class));
            let classes = Vec::from_iter(standing.classes.iter().chain(inherited).cloned());
            let mut later = sent.resolve(&first.ids, &classes, &limits).map_err(Error::InvalidAnswers)?;
            later.given.iter_mut().for_each(|answer| answer.asked |= asked.contains(&answer.row));
            if !later.given.is_empty() {
                history.give(&later, own);
            }
            if history.entries() > MOST_ENTRIES { Err(Error::TooManyAnswers(MOST_ENTRIES)) } else { Ok(()) }
        };
        self.change((tenant, id, documents), request, work, give).await
    }

    /// Gives the revision that is without the answer on this `row` of so many `documents`.
    pub async fn withdraw_answer(&self, tenant: &str, id: &str, (row, documents): (usize, usize)) -> Result<u64> {
        let withdraw = move |history: &mut History, standing: &Answers, _| {
            standing.given.iter().any(|answer| answer.row == row).then(|| history.withdraw(row)).ok_or(Error::NoAnswer)
        };
        self.change((tenant, id, documents), None, 0, withdraw).await
    }

    /// The rows that have been put to a person.
    pub(in crate::jobs) async fn asked(&self, id: &str) -> Result<HashSet<usize>> {
        let lists = self.database.questions(id).await?;
        let lists = lists.iter().map(|rows| from_json::<Vec<usize>>(rows)).collect::<Result<Vec<_>>>()?;
        Ok(lists.into_iter().flatten().collect())
    }

    /// `edit` adds one revision or none, given the answers that stand and the number of the batch's classes. It is
    /// repeated if another change comes first. Its rows are among so many `documents`, unless one was just erased.
    async fn change(
        &self,
        (tenant, id, documents): (&str, &str, usize),
        request: Option<(String, String)>,
        work: u64,
        edit: impl Fn(&mut History, &Answers, usize) -> Result<()> + Send + Sync + 'static,
    ) -> Result<u64> {
        let (edit, request) = (Arc::new(edit), request.as_ref().map(|(key, digest)| (key.as_str(), digest.as_str())));
        loop {
            let (standing, edit) = (self.standing(tenant, id).await?, edit.clone());
            let (from, bytes) = (standing.record.clone(), standing.bytes + work);
            let ((left, erased), adapter) = (standing.documents, standing.adapter.clone());
            if left != documents as u64 {
                return Err(Error::Busy);
            }
            if let Some((key, digest)) = request
                && let Some((earlier, revision)) = self.database.answer_request(id, key).await?
            {
                return if earlier == digest { Ok(revision) } else { Err(Error::IdempotencyMismatch) };
            }
            let memory = standing.memory.clone();
            memory.grow(work).await?;
            let edited = move || {
                let (mut history, known) = (standing.history()?, &standing.known);
                let before = history.at(history.revision(), known);
                edit(&mut history, &before, known.classes.len())?;
                let (stored, learned) = history.counts(standing.record.learned_revision, known);
                Ok::<_, Error>((history.revision(), history.write(), stored, learned))
            };
            let (revision, history, stored, learned) = memory.compute(bytes, edited).await??;
            let change = AnswersChange {
                job: id,
                from: &from,
                erased,
                history: &history,
                stored,
                learned,
                request,
                head_start: HEAD_START,
            };
            if revision == from.stored_revision {
                return Ok(revision);
            }
            if self.database.change_answers(&change).await? {
                self.learn_soon(tenant, id);
                adapter.iter().for_each(|adapter| self.keep_up_soon(Upkeep::Refit, tenant, adapter));
                return Ok(revision);
            }
        }
    }

    async fn standing(&self, tenant: &str, id: &str) -> Result<Standing> {
        let job = self.record(tenant, id).await?;
        let description: Description = from_json(&job.description)?;
        let known = if description.known_labels == Some(0) {
            Arc::new(Answers { classes: description.classes, given: Vec::new() })
        } else {
            let load = async {
                let (batch, memory) = self.batch_in(tenant, id, &job.batch_file).await?;
                let known = memory.compute(8 * batch.documents.len() as u64, move || Answers::known(&batch)).await?;
                let bytes = size_of_val(known.given.as_slice()) as u64;
                Ok((Arc::new(known), bytes))
            };
            self.cache.get_or_load(id, &format!("known labels of {}", job.batch_file), load).await?
        };
        let entries = self.database.history_length(id).await? / SHORTEST_ENTRY + known.given.len();
        let bytes = (ENTRY_BYTES * entries) as u64;
        let memory = self.reserve(tenant, bytes).await?;
        let (record, text) = self.database.answers(id).await?.unzip();
        let documents = (description.document_count, job.erased);
        Ok(Standing { record: record.unwrap_or_default(), memory, bytes, text, known, documents, adapter: job.adapter })
    }
}
