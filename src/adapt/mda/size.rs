//! What the dense algebra of a job will take, and whether that is too much.

use foldhash::HashSet;

use super::logistic::outputs_for;
use super::minimise::HISTORY;
use super::tuning::FOLDS;
use crate::adapt::model::rows_at_a_time;
use crate::adapt::{Batch, Error, FitOn, SourceDocuments};
use crate::features::Terms;

/// The inverse takes the cube of this in operations: about a minute on two cores.
const LARGEST_ORDER: usize = 20_000;
const MOST_BYTES: u64 = 8 << 30;
const MOST_DOMAINS: usize = 100;
/// The default `max_features` for texts is the first of these that fits.
const TERM_COUNTS: [usize; 4] = [5000, 2000, 1000, 500];

/// The counts that decide a job's cost, but for the number of terms. Copies of a text are counted too.
pub(super) struct Size {
    fitted: usize,
    labelled: usize,
    to_label: usize,
    vector_length: usize,
    layers: usize,
    outputs: usize,
    domains: usize,
}

impl Size {
    pub(super) fn of(batch: &Batch, source: &SourceDocuments) -> Self {
        let documents = &batch.documents;
        let fitted_documents = if batch.options.fit_on == Some(FitOn::Unlabeled) { 0 } else { documents.len() };
        let labels = source.labels.iter().chain(documents.known_labels.iter().flatten());
        Self {
            fitted: source.labels.len()
                + fitted_documents
                + batch.unlabeled.as_ref().map_or(0, |content| content.len()),
            labelled: labels.clone().count(),
            to_label: documents.len(),
            vector_length: source.content.shape().vector_length.unwrap_or(0),
            layers: batch.options.layers.unwrap_or(1).into(),
            outputs: outputs_for(labels.collect::<HashSet<_>>().len()),
            domains: source.domains.iter().max().map_or(1, |&last| last as usize + 1),
        }
    }

    pub(super) fn default_term_count(&self) -> usize {
        TERM_COUNTS.into_iter().find(|&terms| self.holds(terms)).unwrap_or(TERM_COUNTS[TERM_COUNTS.len() - 1])
    }

    pub(super) fn check(&self, terms: usize) -> Result<(), Error> {
        let Self { fitted, labelled, domains, .. } = self;
        if *domains > MOST_DOMAINS {
            return Err(Error::Unsolvable(format!(
                "the source documents name {domains} domains, and at most {MOST_DOMAINS} are possible: \
                 give related documents the same `domain`"
            )));
        }
        if self.holds(terms) {
            return Ok(());
        }
        let advice = match (1..=LARGEST_ORDER / 100).rev().map(|count| 100 * count).find(|&terms| self.holds(terms)) {
            Some(most) => format!("set `max_features` to {most} or less, or send fewer documents"),
            None => "send fewer source documents, or use fewer `layers`".to_owned(),
        };
        Err(Error::Unsolvable(format!(
            "{} features of {fitted} documents, {labelled} of them labelled, are too many for the dense algebra \
             (at most {} GiB, and {LARGEST_ORDER} of either features or documents): {advice}",
            terms + self.vector_length,
            MOST_BYTES >> 30,
        )))
    }

    fn holds(&self, terms: usize) -> bool {
        self.fitted.min(terms + self.vector_length) <= LARGEST_ORDER && self.bytes(terms) <= MOST_BYTES
    }

    fn bytes(&self, terms: usize) -> u64 {
        let Self { fitted, labelled, to_label, layers, outputs, domains, .. } = *self;
        let width = terms + self.vector_length;
        let order = fitted.min(width);
        // A later layer in the dual form keeps its dense inputs as well.
        let later_maps = (layers - 1) * order * width * (1 + usize::from(fitted < width));
        let maps = order * width + later_maps;
        let later_inputs = if layers > 1 { 2 * fitted * width + order * width } else { 0 };
        let inverting = if fitted < width || layers > 1 { order * order } else { 0 };
        let examples = labelled * ((layers + 2) * width + FOLDS * outputs);
        let descent = (2 * HISTORY + 16) * FOLDS * outputs * layers * width;
        let domain_terms = domains * (4 * fitted + 20 * width);
        let labelling = 3 * to_label.min(rows_at_a_time(width)) * width;
        let fitting = later_inputs + inverting.max(examples + descent) + domain_terms;
        // Storing a model copies the maps that it keeps.
        4 * (maps + fitting.max(labelling).max(2 * later_maps)) as u64
    }
}

/// Bytes beyond those of reading the documents; none for a job that will be refused.
pub(in crate::adapt) fn estimated_memory(batch: &Batch) -> u64 {
    let Some(source) = batch.source.as_ref().filter(|_| super::applies_to(batch)) else { return 0 };
    let (size, options) = (Size::of(batch, source), &batch.options);
    let mut contents = vec![&source.content];
    contents.extend(&batch.unlabeled);
    contents.extend((options.fit_on != Some(FitOn::Unlabeled)).then_some(&batch.documents.content));
    let (mut names, mut text_bytes) = (HashSet::default(), 0);
    for terms in contents.iter().filter_map(|content| content.terms.as_ref()) {
        match terms {
            Terms::Texts(texts) => text_bytes += texts.joined().len(),
            Terms::Features { names: own, .. } => names.extend(own.iter()),
        }
    }
    let default_cap = if text_bytes > 0 { size.default_term_count() } else { usize::MAX };
    let terms = (names.len() + text_bytes).min(options.max_features.map_or(default_cap, |cap| cap as usize));
    let may_be_fewer = text_bytes > 0 || options.min_df.is_some() || options.stop_words.is_some();
    match size.check(terms) {
        Ok(()) => size.bytes(terms),
        Err(_) if may_be_fewer => size.bytes(terms).min(MOST_BYTES),
        Err(_) => 0,
    }
}
