//! What a document's words say of its class: the denoiser's answer, with the document itself left out.
//!
//! The denoiser's fit includes the document's own score, right or wrong. With `k = Σ_j x_j² / (D_j + S_jj - x_j²)`,
//! which treats the other documents' scatter as diagonal, the fit without the document is `fit + k · (fit - target)`.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::scores::{Standardised, add_scaled, add_to_rows, rows, rows_mut};
use super::teachers::{Lesson, probe};
use super::trust::Support;
use super::view::{Reader, View};
use crate::adapt::word_weights::WordWeights;
use crate::adapt::{Error, Options};
use crate::denoise::{Denoiser, Design, Dropout, Entry, LinearMap, SparseRows};
use crate::features::{Corpus, StopList, TermRules, Vocabulary, Weighting};
use crate::progress::{Canceled, Progress};

const DROPOUT: Dropout = Dropout { noise: 0.9, ridge: 0.02 };
/// A fit that can follow single common words, and one that can follow only what many words share.
const CLOSE_FIT: Dropout = Dropout { noise: 0.2, ridge: 0.3 };
const BROAD_FIT: Dropout = Dropout { noise: 0.99, ridge: 0.0002 };
/// About three steps of the solver; more change no figure.
const TOLERANCE: f32 = 0.05;
/// A vocabulary is cut to about this many weights, but never below the second number of terms.
const MOST_WEIGHTS: usize = 2_000_000;
const TERMS_ALWAYS_ALLOWED: usize = 30_000;
/// With this many examples of each class, the words have half their full weight.
const EXAMPLES_FOR_HALF: f32 = 200.0;

/// The most terms that a view has.
pub(in crate::adapt) fn most_terms(classes: usize) -> usize {
    (MOST_WEIGHTS / classes).max(TERMS_ALWAYS_ALLOWED)
}

/// The teachers as rows of terms.
pub(super) struct Terms {
    pub(super) vocabulary: Vocabulary,
    pub(super) rows: SparseRows,
    weighting: Weighting,
}

pub(super) struct Words {
    /// Single words that are not stop words, which carry a topic; or the given features.
    pub(super) content: Terms,
    /// Every word and pair of words, which carry a tone: "not worth".
    phrases: Option<Terms>,
    dropout: Dropout,
}

impl Words {
    /// `None` if no two teachers share a term.
    pub(super) fn read(
        corpus: &Corpus,
        options: &Options,
        classes: usize,
        progress: &dyn Progress,
    ) -> Result<Option<Self>, Canceled> {
        let texts = corpus.has_texts();
        let weighting = options.term_weighting(texts, if texts { Weighting::Idf } else { Weighting::SublinearTfIdf });
        let terms = |pairs: bool, stop_words| {
            let default = TermRules { pairs, min_df: 2, max_features: None, stop_words, only: None };
            let mut rules = options.term_rules(texts, default);
            rules.pairs &= pairs;
            rules.max_features.get_or_insert(most_terms(classes) as u32);
            let vocabulary = Vocabulary::fit(corpus, rules, progress)?;
            let rows = vocabulary.rows(corpus, weighting, progress)?;
            Ok((rows.non_zeros() > vocabulary.len()).then_some(Terms { vocabulary, rows, weighting }))
        };
        let (content, phrases) = rayon::join(
            || terms(false, StopList::Automatic),
            || if texts { terms(true, StopList::None) } else { Ok(None) },
        );
        let mut found = [content?, phrases?].into_iter().flatten();
        Ok(found.next().map(|content| Self { content, phrases: found.next(), dropout: options.dropout(DROPOUT) }))
    }

    pub(super) fn term_count(&self) -> usize {
        self.widest().vocabulary.len()
    }

    /// What the content words alone say.
    pub(super) fn evidence(&self, targets: &Array2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Error> {
        Ok(self.content.fit(targets, self.dropout, progress)?.evidence)
    }

    pub(super) fn view(&self, lesson: &Lesson, progress: &dyn Progress) -> Result<(View, Support), Error> {
        let fit = |terms| Terms::fit(terms, &lesson.targets, self.dropout, progress);
        let (content, phrases) = rayon::join(|| fit(&self.content), || self.phrases.as_ref().map(fit).transpose());
        let content = content?;
        let support = Support {
            coherence: content.coherence(lesson),
            quirkiness: if lesson.bare { self.quirkiness(lesson, progress)? } else { 0.0 },
            examples_for_half: EXAMPLES_FOR_HALF,
        };
        let view = phrases?.into_iter().fold(content.into_view(), |view, more| view.merged(more.into_view()));
        Ok((view, support))
    }

    /// How much better a close fit predicts the black box than a broad one. A model from another domain leans on
    /// the few common words that it knows, where the true classes show in rare words as much.
    fn quirkiness(&self, lesson: &Lesson, progress: &dyn Progress) -> Result<f32, Error> {
        let success = |dropout| {
            let evidence = self.widest().fit(&lesson.targets, dropout, progress)?.evidence;
            Ok::<_, Error>(Standardised::new(probe(&evidence).to_owned()).correlation(&lesson.label_pattern))
        };
        Ok(success(CLOSE_FIT)? - success(BROAD_FIT)?)
    }

    fn widest(&self) -> &Terms {
        self.phrases.as_ref().unwrap_or(&self.content)
    }
}

struct Fit<'a> {
    terms: &'a Terms,
    map: LinearMap,
    /// `D_j + S_jj`
    diagonal: Vec<f32>,
    evidence: Array2<f32>,
}

impl Terms {
    fn fit(&self, targets: &Array2<f32>, dropout: Dropout, progress: &dyn Progress) -> Result<Fit<'_>, Error> {
        let design = Design::sparse(&self.rows);
        let denoiser = Denoiser::new(design, dropout, progress)?;
        let map = denoiser.regress(targets.view(), TOLERANCE, progress)?;
        let diagonal = denoiser.diagonal().to_vec();
        let mut evidence = self.rows.dot(map.weights.view(), progress)?;
        add_to_rows(&mut evidence, &map.bias);
        let classes = targets.ncols();
        let fits = evidence.as_slice_mut().expect("standard layout").par_chunks_exact_mut(classes);
        let targets = targets.as_slice().expect("standard layout").par_chunks_exact(classes);
        fits.zip(targets).enumerate().with_min_len(256).for_each(|(row, (fit, target))| {
            let own: f32 = self.rows.row(row).iter().map(|entry| own_share(entry, &diagonal)).sum();
            fit.iter_mut().zip(target).for_each(|(fit, target)| *fit += own * (*fit - target));
        });
        Ok(Fit { terms: self, map, diagonal, evidence })
    }
}

/// One term of `k`.
fn own_share(entry: &Entry, diagonal: &[f32]) -> f32 {
    let (square, total) = (entry.value * entry.value, diagonal[entry.column as usize]);
    // The bound holds off rounding error where there is next to no penalty.
    square / (total - square).max(1e-3 * total)
}

impl Fit<'_> {
    /// How far two halves of a document's words agree with each other, beyond what its label explains. If the label
    /// were all that they had in common, this would be 0.
    fn coherence(&self, lesson: &Lesson) -> f32 {
        let [first, second] = [0, 1].map(|half| Standardised::new(self.half(half, probe(&lesson.targets))));
        let labels = &lesson.label_pattern;
        first.correlation(&second) - first.correlation(labels) * second.correlation(labels)
    }

    /// The evidence from the even columns, or the odd ones, for the rows of `targets`.
    fn half(&self, half: u32, targets: ArrayView2<f32>) -> Array2<f32> {
        let (mut scores, classes) = (Array2::zeros(targets.raw_dim()), targets.ncols());
        let weights = self.map.weights.as_standard_layout();
        let weights = weights.as_slice().expect("standard layout");
        let documents = self.terms.rows.rows().zip(rows(targets).zip(rows(self.evidence.view())));
        for (scores, (entries, (target, evidence))) in rows_mut(&mut scores).zip(documents) {
            let (mut own, mut own_in_half) = (0.0, 0.0);
            for entry in entries {
                let share = own_share(entry, &self.diagonal);
                own += share;
                if entry.column % 2 == half {
                    own_in_half += share;
                    add_scaled(scores, entry.value, &weights[entry.column as usize * classes..]);
                }
            }
            // The fit's residual is `(target - evidence) / (1 + k)`.
            add_scaled(scores, own_in_half / (1.0 + own), evidence);
            add_scaled(scores, -own_in_half / (1.0 + own), target);
        }
        scores
    }

    fn into_view(self) -> View {
        let Terms { vocabulary, rows, weighting } = self.terms;
        let words = WordWeights { vocabulary: vocabulary.clone(), weighting: *weighting, weights: self.map.weights };
        let informed = rows.rows().map(|row| !row.is_empty()).collect();
        View { evidence: self.evidence, informed, readers: vec![Reader::Words(words)], offset: self.map.bias }
    }
}
