//! The documents that the denoiser and the classifier learn from, in an order that depends only on what they are.

use std::sync::Arc;

use ndarray::Array2;

use super::size::Size;
use super::tuning::Folds;
use crate::adapt::model::inputs_of_layers;
use crate::adapt::{Batch, Error, FitOn, Regularizer, SourceDocuments};
use crate::denoise::Rows;
use crate::features::{Corpus, StopList, TermRules, Tokenizer, Vocabulary, Weighting};
use crate::progress::Progress;

pub(super) struct Training {
    pub(super) vocabulary: Vocabulary,
    pub(super) weighting: Weighting,
    /// For the denoiser: the source and the target.
    pub(super) fitted: Arc<Rows>,
    /// For each of `fitted`, its source domain; `None` for the target.
    domains: Vec<Option<u32>>,
    /// For the classifier: the source, and the documents with a known label.
    pub(super) labelled: Rows,
    /// Positions in `classes`.
    pub(super) labels: Vec<u32>,
    /// Those of the batch's classes that have a labelled document.
    pub(super) classes: Vec<u32>,
    pub(super) folds: Option<Folds>,
}

impl Training {
    pub(super) fn gather(
        batch: &Batch,
        source: &SourceDocuments,
        tokenizer: Tokenizer,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let (documents, options) = (&batch.documents, &batch.options);
        let contents: Vec<_> = [&source.content, &documents.content].into_iter().chain(&batch.unlabeled).collect();
        let corpus = Corpus::read(&contents, tokenizer, progress)?;
        let (fingerprints, has_texts) = (corpus.fingerprints(progress)?, corpus.has_texts());
        let first_document = source.labels.len();
        let first_fitted = first_document + if options.fit_on == Some(FitOn::Unlabeled) { documents.len() } else { 0 };
        let in_source = source.domains.iter().map(|&domain| Some(domain)).zip(0..);
        let fitted = in_source.chain((first_fitted..corpus.len()).map(|row| (None, row)));
        let (domains, fitted) = in_order(fitted, &fingerprints, has_texts);
        let known = documents.known_labels.iter().zip(first_document..).filter_map(|(&label, row)| Some((label?, row)));
        let (labels, labelled) =
            in_order(source.labels.iter().copied().zip(0..).chain(known), &fingerprints, has_texts);

        let (size, fitted) = (Size::of(batch, source), corpus.select(&fitted));
        let max_features = Some(size.default_term_count() as u32);
        let for_texts = TermRules { pairs: true, min_df: 2, max_features, stop_words: StopList::None, only: None };
        let rules = options.term_rules(has_texts, for_texts);
        let vocabulary = Vocabulary::fit(&fitted, rules, progress)?;
        size.check(vocabulary.len())?;
        let weighting = options.term_weighting(has_texts, Weighting::TfIdf);
        let has_vectors = source.content.vectors.is_some();
        let labelled_rows = inputs_of_layers(&corpus.select(&labelled), &vocabulary, weighting, has_vectors, progress)?;
        if labelled_rows.sparse.non_zeros() == 0 && !has_vectors {
            return Err(Error::Unsolvable(format!(
                "no term of the source documents is in use (a term must be in at least {} of all the documents): \
                 send more of them, or change `min_df`, `max_features` or `stop_words`",
                rules.min_df
            )));
        }

        let mut classes = labels.clone();
        classes.sort_unstable();
        classes.dedup();
        let labels: Vec<u32> =
            labels.iter().map(|label| classes.partition_point(|class| class < label) as u32).collect();
        let fingerprints: Vec<u64> = labelled.iter().map(|&row| fingerprints[row]).collect();
        Ok(Self {
            fitted: Arc::new(inputs_of_layers(&fitted, &vocabulary, weighting, has_vectors, progress)?),
            labelled: labelled_rows,
            folds: Folds::deal(&labels, &fingerprints, classes.len()),
            vocabulary,
            weighting,
            domains,
            labels,
            classes,
        })
    }

    /// The paper's `D` and `R`, with a column for each source domain.
    pub(super) fn domain_labels_and_targets(&self, regularizer: Regularizer) -> [Array2<f32>; 2] {
        let count = self.domains.iter().flatten().max().map_or(1, |&last| last as usize + 1);
        let side = |(row, domain): (usize, usize)| if self.domains[row] == Some(domain as u32) { -1.0 } else { 1.0 };
        let domain_labels = Array2::from_shape_fn((self.domains.len(), count), side);
        let targets = domain_labels.mapv(|side: f32| match regularizer {
            Regularizer::Target => 1.0,
            Regularizer::Invariant => -side,
            Regularizer::PenalizeSource => side.max(0.0),
        });
        [domain_labels, targets]
    }
}

/// Sorts rows of the corpus by content and then by tag. A text counts once for each tag; features are used as given.
fn in_order<Tag: Ord + Copy>(
    tagged: impl Iterator<Item = (Tag, usize)>,
    fingerprints: &[u64],
    has_texts: bool,
) -> (Vec<Tag>, Vec<usize>) {
    let mut tagged: Vec<_> = tagged.collect();
    tagged.sort_by_key(|&(tag, row)| (fingerprints[row], tag));
    if has_texts {
        tagged.dedup_by_key(|&mut (tag, row)| (fingerprints[row], tag));
    }
    tagged.into_iter().unzip()
}
