//! The method fitted on a joined batch, and what that gives the batch's own documents.

use std::sync::Arc;

use super::drift;
use super::joined::{Joined, bytes_of};
use crate::adapt::audit::Audit;
use crate::adapt::{
    Answers, Batch, Embeddings, Error, Evidence, Model, Outcome, Report, Results, Revision, Summary, run_with,
};
use crate::progress::Progress;

/// Before any answer.
pub struct Stream {
    pub joined: Joined,
    /// The batch's own warnings, then the method's.
    pub warnings: Vec<String>,
    own: Arc<Batch>,
    embeddings: Option<Embeddings>,
    /// These four are of all the documents.
    results: Arc<Results>,
    report: Report,
    model: Model,
    summary: Summary,
}

impl Stream {
    /// `own` is the batch that `joined` began with, and `embeddings` are its encoder's.
    pub fn fit(
        own: Arc<Batch>,
        embeddings: Option<&Embeddings>,
        mut joined: Joined,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let embeddings = joined.take_embeddings(embeddings);
        let Outcome { results, report, model, embeddings, summary, warnings } =
            run_with(&joined.batch, embeddings, progress)?;
        Ok(Self { joined, warnings, own, embeddings, results: results.into(), report, model, summary })
    }

    /// How many numbers its encoder's vectors have.
    pub fn width(&self) -> usize {
        self.embeddings.as_ref().map_or(0, |all| all.vectors.ncols())
    }

    /// About the memory that it keeps, with a model as large as its documents.
    pub fn bytes(&self) -> u64 {
        let numbers = self.joined.documents() * self.width() + self.results.probabilities.len();
        2 * bytes_of(&self.joined.batch.documents) + 4 * numbers as u64
    }

    /// How the batch's labels differ from those of the `recent` documents before it, if by more than chance.
    pub fn drift(&self, recent: usize) -> Option<String> {
        let own = self.joined.own_documents();
        drift::of_labels(&self.results, 0..own, own..self.results.len().min(own + recent))
    }

    pub fn evidence(&self, progress: &dyn Progress) -> Result<Evidence, Error> {
        let vectors = self.embeddings.as_ref().map(|all| &all.vectors);
        Evidence::new(&self.joined.batch, vectors, self.results.clone(), progress)
    }

    /// The outcome for the batch's own documents. The answers are [`Joined::answers`], if there are any.
    pub fn revise(&self, answered: Option<(&Evidence, &Answers)>, progress: &dyn Progress) -> Result<Revision, Error> {
        let revised = answered.map(|(evidence, answers)| self.revise_all(evidence, answers, progress)).transpose()?;
        let (all, report, model) = match &revised {
            Some(revision) => (&revision.results, &revision.report, &revision.model),
            None => (&*self.results, &self.report, &self.model),
        };
        let results = all.select(&Vec::from_iter(0..self.joined.own_documents()));
        let mut report = report.of_subset(&self.own, &results, progress)?;
        // The rules have been enforced, but their steps count the earlier documents too.
        let mut believed = results.clone();
        believed.believe(results.classes.clone(), results.probabilities.clone());
        believed.confirmed.clone_from(&results.confirmed);
        for step in model.rules.enforce(&mut believed) {
            report.steps.iter_mut().filter(|old| old.name == step.name).for_each(|old| *old = step.clone());
        }
        Ok(Revision { summary: self.summary.of_subset(&self.own, &results), results, report, model: model.clone() })
    }

    /// `first` is the job's revision 0, from which its sample is drawn.
    pub fn audit(
        &self,
        (evidence, answers): (&Evidence, &Answers),
        first: &Results,
        sampling: (u64, f64),
        progress: &dyn Progress,
    ) -> Result<Audit, Error> {
        let Revision { model, results, .. } = self.revise_all(evidence, answers, progress)?;
        evidence.audit(first, (&model, &results), answers, sampling, progress)
    }

    fn revise_all(&self, evidence: &Evidence, answers: &Answers, progress: &dyn Progress) -> Result<Revision, Error> {
        evidence.revise((&self.model, &self.report, &self.summary), answers, progress)
    }
}
