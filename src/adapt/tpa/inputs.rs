//! What the denoiser learns from: the rows of `U`, and the scores that it is to rebuild.

use ndarray::{ArcArray2, Array2, ArrayView2, Axis, concatenate, s};

use crate::adapt::sample::Sample;
use crate::adapt::{BlackBox, Options};
use crate::denoise::{Design, SparseRows};
use crate::features::{StopList, TermRules, VectorSpace, Vocabulary, Weighting};
use crate::progress::{Canceled, Progress};

pub(in crate::adapt) const TERMS: TermRules =
    TermRules { pairs: false, min_df: 3, max_features: Some(10_000), stop_words: StopList::Automatic, only: None };

/// Every matrix has a row for each of `rows`.
pub(super) struct Training {
    /// Of the sample, rising. Copies of a text count once, so that they do not vouch for one another.
    pub(super) rows: Vec<usize>,
    pub(super) vocabulary: Vocabulary,
    pub(super) weighting: Weighting,
    pub(super) terms: SparseRows,
    pub(super) space: Option<VectorSpace>,
    /// The vector, if any, and then each black box's scores.
    pub(super) dense: ArcArray2<f32>,
    /// The black boxes' mean. The map is linear, so rebuilding it is the paper's averaging of their reconstructions.
    pub(super) targets: ArcArray2<f32>,
}

impl Training {
    pub(super) fn gather(sample: &Sample, options: &Options, progress: &dyn Progress) -> Result<Self, Canceled> {
        let has_texts = sample.corpus.has_texts();
        let rows = if has_texts { sample.distinct_rows() } else { (0..sample.len()).collect() };
        let (corpus, weighting) = (sample.corpus.select(&rows), options.term_weighting(has_texts, Weighting::TfIdf));
        let names_pairs = options.vocabulary.iter().flatten().any(|term| term.trim().contains(' '));
        let rules = options.term_rules(has_texts, TermRules { pairs: names_pairs, ..TERMS });
        let (vocabulary, terms) = Vocabulary::fit_with_rows(&corpus, rules, weighting, progress)?;

        let space = sample.corpus.vectors().map(|vectors| VectorSpace::fit(vectors.view()));
        let points = space.as_ref().zip(corpus.vectors()).map(|(space, vectors)| space.place(vectors.view()).into());
        drop(corpus);
        let mut black_boxes = sample.scores(&rows);
        black_boxes.iter_mut().for_each(|black_box| confirm(&mut black_box.probabilities, &rows, sample));
        let mean = (black_boxes.len() > 1).then(|| BlackBox::mean(&black_boxes).into_owned());
        let mut parts = Vec::from_iter(
            points.into_iter().chain(black_boxes.into_iter().map(|one| one.probabilities.into_shared())),
        );
        let targets = mean.map_or_else(|| parts[parts.len() - 1].clone(), Array2::into_shared);
        let dense = if parts.len() == 1 { parts.remove(0) } else { side_by_side(&parts).into_shared() };
        Ok(Self { rows, vocabulary, weighting, terms, space, dense, targets })
    }

    pub(super) fn design(&self) -> Design<'_> {
        Design { sparse: &self.terms, dense: self.dense.view() }
    }

    /// The vectors, as placed in `space`; no columns without them.
    pub(super) fn points(&self) -> ArrayView2<'_, f32> {
        self.dense.slice(s![.., ..self.space.as_ref().map_or(0, VectorSpace::width)])
    }

    /// The place in `rows` of any row of the sample, or of the copy that stands for it.
    pub(super) fn place_of(&self, row: usize) -> usize {
        if self.rows.get(row) == Some(&row) { row } else { self.rows.partition_point(|&own| own <= row) - 1 }
    }
}

/// In the `scores` of these `rows` of the sample, a confirmed label stands as a certainty.
fn confirm(scores: &mut Array2<f32>, rows: &[usize], sample: &Sample) {
    for (place, known) in rows.iter().enumerate().filter_map(|(place, &row)| Some((place, sample.known_labels[row]?))) {
        let mut row = scores.row_mut(place);
        row.fill(0.0);
        row[known as usize] = 1.0;
    }
}

fn side_by_side(parts: &[ArcArray2<f32>]) -> Array2<f32> {
    let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
    concatenate(Axis(1), &views).expect("a row for each document").as_standard_layout().into_owned()
}
