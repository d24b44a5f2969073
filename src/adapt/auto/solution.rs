//! One pass of `auto` over a batch: from the training rows to a model, and its logits for every document.

use super::black_boxes::Opinion;
use super::combiner::{Combined, combine};
use super::evidence::{self, Reading};
use super::scores::probe;
use super::trace;
use super::training::Training;
use crate::adapt::model::{Ensemble, Logits};
use crate::adapt::sample::Sample;
use crate::adapt::temperature::scale_for_accuracy;
use crate::adapt::{Error, Options, Step};
use crate::progress::{Canceled, Progress, phase};

pub(super) struct Solution {
    pub(super) ensemble: Ensemble,
    /// A training row and its copies get the evidence that leaves it out.
    pub(super) logits: Logits,
    pub(super) steps: Vec<Step>,
}

impl Solution {
    /// The inner error says why the batch gives no evidence.
    pub(super) fn find(
        sample: &Sample,
        with_vectors: bool,
        options: &Options,
        progress: &dyn Progress,
    ) -> Result<Result<Self, &'static str>, Error> {
        let training =
            phase(progress, "weighing terms", 0.2, || Training::choose(sample, with_vectors, options, progress))?;
        if training.classes.len() < 2 || training.rows.len() < 2 {
            return Ok(Err("fewer than two classes have documents enough to learn from"));
        }
        let sources = phase(progress, "comparing documents", 0.3, || evidence::sources(&training, options, progress))?;
        let sources = Vec::from_iter(sources.iter().map(Box::as_ref));
        // Single words would flatter a black box that is made of them.
        let Some(&referee) = sources.iter().find(|source| source.reads() == Reading::Vector).or(sources.last()) else {
            return Ok(Err("too few documents share a word"));
        };
        let opinion = Opinion::new(sample, &training, referee, progress)?;
        trace::rows(&training, sample);
        let Some(combined) = combine(&training, &sources, &opinion, progress)? else {
            return Ok(Err("the other documents say nothing of a document's class"));
        };
        Ok(Ok(phase(progress, "labelling", 0.85, || Self::new(opinion, combined, &training, sample, progress))?))
    }

    fn new(
        opinion: Opinion,
        combined: Combined,
        training: &Training,
        sample: &Sample,
        progress: &dyn Progress,
    ) -> Result<Self, Canceled> {
        let evidence = combined.blends[0].scores() + combined.blends[1].scores();
        let mut ensemble = Ensemble::new(opinion.members, sample.black_boxes[0].probabilities.ncols());
        let (seen, later): (Vec<_>, Vec<_>) = (0..sample.len()).partition(|&row| training.of_each_row[row].is_some());
        let mut logits = Logits::zeros(sample.len(), ensemble.bias.len());
        ensemble.score(sample, &seen, &mut logits, progress)?;
        ensemble.scale = scale_for_accuracy((&probe(&evidence) + &probe(&opinion.logits)).view(), combined.accuracy);
        ensemble.unlearned = training.classes.unlearned();
        combined.blends.into_iter().for_each(|blend| blend.add_to(&mut ensemble, &training.classes));

        let evidence = training.classes.widen(evidence);
        for (row, place) in seen.into_iter().filter_map(|row| Some((row, training.of_each_row[row]? as usize))) {
            logits.values.row_mut(row).scaled_add(1.0, &evidence.row(place));
            logits.informed[row] = training.is_informed(place);
        }
        ensemble.score(sample, &later, &mut logits, progress)?;
        Ok(Self { ensemble, logits, steps: [opinion.steps, combined.steps].concat() })
    }

    /// These `rows` get what `other` gives them.
    pub(super) fn take_rows(&mut self, rows: &[usize], other: &Self) {
        let factor = other.ensemble.scale / self.ensemble.scale;
        for &row in rows {
            self.logits.values.row_mut(row).assign(&(&other.logits.values.row(row) * factor));
            self.logits.informed[row] = other.logits.informed[row];
        }
    }
}
