//! Writing a finished job's files again without some documents, and putting them in the old ones' place in one step.

use std::sync::Arc;

use bytes::Bytes;
use uuid::Uuid;

use crate::adapt::{self, Answers, Batch, Embeddings, Evidence, Model, Report, Results, Summary};
use crate::batch::{keep_own_rows, rows_of, stored};
use crate::encoders::to_store;
use crate::jobs::answers::{COPIES_WHILE_READING, History};
use crate::jobs::outputs::{Encoded, Succeeded};
use crate::jobs::receipt::RECEIPT;
use crate::jobs::view::{Conclusion, Description, Revised, from_json, to_json};
use crate::jobs::{Error, Jobs, Reservation, Result, Status, vectors};
use crate::progress::Unwatched;
use crate::store::{BATCH, Draft, JobRecord, NewFile, Rewritten};

/// The job as it is to be, and the files that have been written for it.
struct Rewrite {
    record: JobRecord,
    batch: Arc<Batch>,
    /// The rows that stay, ascending.
    kept: Arc<[usize]>,
    memory: Reservation,
    vector_keys: Vec<i64>,
    files: Vec<Draft>,
}

/// Revision 0, without the documents.
struct First {
    embeddings: Option<Embeddings>,
    results: Arc<Results>,
    report: Arc<Report>,
    summary: Summary,
    /// A job of an adapter has none of its own.
    model: Option<Arc<Model>>,
}

impl Jobs {
    /// A job cannot be without documents, and goes with its last.
    pub(super) async fn rewrite(&self, tenant: &str, id: &str, documents: &[String]) -> Result<()> {
        let record = self.record(tenant, id).await?;
        let (batch, memory) = self.batch_in(tenant, id, &record.batch_file).await?;
        let (count, bytes, wanted) =
            (batch.documents.len(), batch.documents.content.bytes() as u64, documents.to_vec());
        memory.grow(2 * bytes).await?;
        let (batch, kept) = memory.compute(bytes, move || without(Arc::unwrap_or_clone(batch), &wanted)).await??;
        if kept.len() == count {
            return Ok(self.database.drop_erasures(id, documents).await?);
        } else if kept.is_empty() {
            drop(memory);
            return self.delete(tenant, id).await.and(Err(Error::NotFound));
        }
        let mut rewrite =
            Rewrite { record, batch: batch.into(), kept: kept.into(), memory, vector_keys: vec![], files: vec![] };
        let replaced = self.write_and_replace(&mut rewrite, count, documents).await;
        for draft in &rewrite.files {
            self.discard(draft).await;
        }
        replaced?;
        Ok(self.database.add_vector_keys(id, &rewrite.vector_keys).await?)
    }

    async fn write_and_replace(&self, rewrite: &mut Rewrite, count: usize, documents: &[String]) -> Result<()> {
        let (before, batch) = (rewrite.record.clone(), rewrite.batch.clone());
        let (tenant, id, name) = (&before.tenant, &before.id, format!("{BATCH}.{}", Uuid::new_v4().simple()));
        let (work, shared) = (batch.documents.content.bytes() as u64, batch.clone());
        let pieces = rewrite.memory.compute(work, || stored::encode_batch(shared)).await?;
        self.write_for(rewrite, &name, &pieces).await?;
        // Those of an earlier release may have no record yet, and would then be left behind.
        let older = self.blobs.files(id).await?;
        self.database.record_files(tenant, id, &older).await?;
        let known = Answers::known(&batch);
        rewrite.record.description = to_json(&from_json::<Description>(&before.description)?.counting(&batch));
        (rewrite.record.batch_file, rewrite.record.erased) =
            (name, before.erased + (count - rewrite.kept.len()) as u64);
        let first = match before.status {
            Status::Succeeded => Some(Arc::new(self.rewrite_first(rewrite).await?)),
            Status::Failed | Status::Canceled => None,
            Status::Queued | Status::Running => return Err(Error::Busy),
        };
        self.database.remove_vector_keys(id).await?;

        // Answers may go on arriving. Only this last part is done again when they do.
        let written = rewrite.files.len();
        loop {
            let from = self.record(tenant, id).await?;
            if (from.status, &from.lease, from.erased) != (before.status, &before.lease, before.erased) {
                return Err(Error::Busy);
            }
            let row_now = |row: usize| rewrite.kept.binary_search(&row).ok();
            let questions = to_json(&Vec::from_iter(self.asked(id).await?.into_iter().filter_map(row_now)));
            let history = self.database.answers(id).await?.map(|(_, text)| History::read(&text)).transpose()?;
            let history = history.map(|history| history.renumbered(row_now));
            rewrite.record.answers = from.answers.clone();
            if let Some((answers, history)) = rewrite.record.answers.as_mut().zip(history.as_ref()) {
                (answers.stored, answers.learned) = history.counts(answers.learned_revision, &known);
                let learned = history.at(answers.learned_revision, &known);
                if let Some(first) = first.clone().filter(|_| answers.learned_revision > 0) {
                    self.rewrite_revision(rewrite, first, learned).await?;
                }
            }
            let (to, files, history) = (&rewrite.record, &rewrite.files, history.map(|history| history.write()));
            let job = Rewritten {
                from: &from,
                to,
                documents,
                history: history.as_deref(),
                questions: &questions,
                files,
                spared: RECEIPT,
            };
            if self.database.replace_job(&job).await? {
                return Ok(());
            }
            for draft in rewrite.files.split_off(written) {
                self.discard(&draft).await;
            }
        }
    }

    async fn rewrite_first(&self, rewrite: &mut Rewrite) -> Result<First> {
        let (JobRecord { tenant, id, outcome, .. }, memory) = (rewrite.record.clone(), rewrite.memory.clone());
        let job: Succeeded = self.succeeded(&tenant, &id).await?;
        let (results, report) = (self.first_results(&job).await?, self.first_report(&job).await?);
        let (embeddings, needs_model) = (self.embeddings(&tenant, &id, &memory).await?, job.adapter.is_none());
        let (batch, kept) = (rewrite.batch.clone(), rewrite.kept.clone());
        if Some(&job.token) != rewrite.record.lease.as_ref() {
            return Err(Error::Busy);
        }
        memory.grow(rewrite.record.memory).await?;
        let refit = move || {
            let (mut embeddings, results) = (embeddings.map(|all| all.select(&kept)), Arc::new(results.select(&kept)));
            let vectors = embeddings.as_ref().map(|own| to_store(own, &batch.documents));
            let mut model = None;
            if needs_model {
                let outcome = adapt::run_with(&batch, embeddings, &Unwatched)?;
                (model, embeddings) = (Some(Arc::new(outcome.model)), outcome.embeddings);
            }
            let report = Arc::new(report.of_subset(&batch, &results, &Unwatched)?);
            let encoded = Encoded::new((model.clone(), report.clone(), results.clone()), stored::encode_model);
            let keys = vectors.as_ref().map(|vectors| vectors::index_of(&job.tenant, vectors)).unwrap_or_default();
            let first = First { embeddings, summary: job.summary.of_subset(&batch, &results), results, report, model };
            Ok::<_, Error>((first, encoded, vectors.map(|vectors| stored::encode_vectors(vectors.into())), keys))
        };
        let (first, encoded, vectors, keys) = memory.compute(rewrite.record.memory, refit).await??;
        memory.shrink(rewrite.record.memory);
        let token = Uuid::new_v4().simple().to_string();
        self.write_for(rewrite, &token, &encoded.pieces).await?;
        if let Some(vectors) = vectors {
            self.write_for(rewrite, &vectors::file_name(&token), &vectors).await?;
        }
        let Some(Conclusion::Succeeded { warnings, lineage, .. }) = outcome.as_deref().map(from_json).transpose()?
        else {
            return Err(Error::Busy);
        };
        let (summary, layout) = (first.summary.clone(), encoded.layout);
        rewrite.record.outcome = Some(to_json(&Conclusion::Succeeded { summary, warnings, layout, lineage }));
        (rewrite.record.lease, rewrite.vector_keys) = (Some(token), keys);
        Ok(first)
    }

    /// The newest revision that is learned, which has these `answers` now.
    async fn rewrite_revision(&self, rewrite: &mut Rewrite, first: Arc<First>, answers: Answers) -> Result<()> {
        let (tenant, id, batch, kept) =
            (&rewrite.record.tenant, &rewrite.record.id, rewrite.batch.clone(), rewrite.kept.clone());
        let number = rewrite.record.answers.as_ref().map(|answers| answers.learned_revision);
        let ((_, results), report) =
            (self.results_at(tenant, id, number).await?, self.report_at(tenant, id, number).await?);
        let vectors = first.embeddings.as_ref().map(|own| &own.vectors).or(batch.documents.content.vectors.as_ref());
        let bytes = COPIES_WHILE_READING * Evidence::bytes_for(&batch, vectors.map_or(0, |all| all.ncols()));
        let revise = move || {
            let (mut results, mut model) = (results.select(&kept), None);
            let mut report = report.of_subset(&batch, &results, &Unwatched)?;
            if let Some(unrevised) = &first.model {
                let vectors = first.embeddings.as_ref().map(|own| &own.vectors);
                let evidence = Evidence::new(&batch, vectors, first.results.clone(), &Unwatched)?;
                let revision = evidence.revise((unrevised, &first.report, &first.summary), &answers, &Unwatched)?;
                // A class that answers added goes with its last.
                if revision.results.classes != results.classes {
                    (results, report) = (revision.results, revision.report);
                }
                model = Some(Arc::new(revision.model));
            }
            let (classes, summary) = (results.classes.clone(), first.summary.of_subset(&batch, &results));
            let encoded = Encoded::new((model, report.into(), results.into()), stored::encode_corrections);
            Ok::<_, Error>((Revised { classes, summary, layout: encoded.layout }, encoded.pieces))
        };
        let (revised, pieces) = self.compute(tenant, bytes, revise).await??;
        let name = format!("{}.{}", rewrite.record.lease.as_deref().unwrap_or_default(), Uuid::new_v4().simple());
        self.write_for(rewrite, &name, &pieces).await?;
        if let Some(answers) = &mut rewrite.record.answers {
            (answers.outcome, answers.file) = (Some(to_json(&revised)), Some(name));
        }
        Ok(())
    }

    async fn write_for(&self, rewrite: &mut Rewrite, name: &str, pieces: &[Bytes]) -> Result<()> {
        let file = NewFile::of_job(&rewrite.record.tenant, &rewrite.record.id, name);
        self.write_past_quota(file, pieces).await.map(|draft| rewrite.files.push(draft))
    }
}

/// The batch without the documents that have these ids, and the rows that stay.
fn without(mut batch: Batch, documents: &[String]) -> Result<(Batch, Vec<usize>)> {
    let (ids, mut stays) = (&batch.documents.ids, vec![true; batch.documents.len()]);
    let rows = rows_of(ids, &Vec::from_iter(documents.iter().map(String::as_str)));
    for (row, document) in rows.into_iter().zip(documents) {
        // The string "7" must not take the number 7 along once it is gone itself.
        row.filter(|&row| ids.get(row) == document).inspect(|&row| stays[row] = false);
    }
    let kept = Vec::from_iter((0..stays.len()).filter(|&row| stays[row]));
    if !kept.is_empty() && kept.len() < stays.len() {
        batch.keep_documents(&kept);
        let table = batch.table.as_ref().map(|table| keep_own_rows(table, |row| stays[row]));
        batch.table = table.transpose().map_err(Error::internal)?;
    }
    Ok((batch, kept))
}
