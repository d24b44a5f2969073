//! What the denoiser learns from: the rows of `U`, and the scores that it is to rebuild.

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2, concatenate, s};

use crate::adapt::sample::{Sample, select_rows};
use crate::adapt::{BlackBox, Options};
use crate::denoise::{Design, SparseRows};
use crate::features::{StopList, TermRules, VectorSpace, Vocabulary, Weighting};
use crate::progress::{Canceled, Progress};

pub(in crate::adapt) const TERMS: TermRules =
    TermRules { pairs: false, min_df: 3, max_features: Some(10_000), stop_words: StopList::Automatic, only: None };

/// Every matrix has a row for each of `rows`.
pub(super) struct Training<'a> {
    /// Of the sample, rising. Copies of a text count once, so that they do not vouch for one another.
    pub(super) rows: Vec<usize>,
    pub(super) vocabulary: Vocabulary,
    pub(super) weighting: Weighting,
    pub(super) terms: SparseRows,
    pub(super) space: Option<VectorSpace>,
    /// The vector, if any, and then each black box's scores.
    pub(super) dense: CowArray<'a, f32, Ix2>,
    /// The black boxes' mean. The map is linear, so rebuilding it is the paper's averaging of their reconstructions.
    pub(super) targets: CowArray<'a, f32, Ix2>,
}

impl<'a> Training<'a> {
    pub(super) fn gather(sample: &'a Sample, options: &Options, progress: &dyn Progress) -> Result<Self, Canceled> {
        let has_texts = sample.corpus.has_texts();
        let rows = if has_texts { sample.distinct_rows() } else { (0..sample.len()).collect() };
        let (corpus, weighting) = (sample.corpus.select(&rows), options.term_weighting(has_texts, Weighting::TfIdf));
        let names_pairs = options.vocabulary.iter().flatten().any(|term| term.trim().contains(' '));
        let rules = options.term_rules(has_texts, TermRules { pairs: names_pairs, ..TERMS });
        let vocabulary = Vocabulary::fit(&corpus, rules, progress)?;
        let terms = vocabulary.rows(&corpus, weighting, progress)?;

        let space = sample.corpus.vectors().map(|vectors| VectorSpace::fit(vectors.view()));
        let points = space.as_ref().zip(corpus.vectors()).map(|(space, vectors)| space.place(vectors.view()).into());
        drop(corpus);
        let scores = sample.black_boxes.iter().map(|one| confirmed(one.probabilities.view().into(), &rows, sample));
        let mut parts: Vec<CowArray<f32, Ix2>> = points.into_iter().chain(scores).collect();
        let dense = if parts.len() == 1 { parts.remove(0) } else { side_by_side(&parts).into() };
        let targets = confirmed(BlackBox::mean(&sample.black_boxes), &rows, sample);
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

/// These `rows` of the sample's `scores`, in which a confirmed label stands as a certainty.
fn confirmed<'a>(scores: CowArray<'a, f32, Ix2>, rows: &[usize], sample: &Sample) -> CowArray<'a, f32, Ix2> {
    let mut scores = if rows.len() < sample.len() { select_rows(&scores, rows).into() } else { scores };
    for (place, known) in rows.iter().enumerate().filter_map(|(place, &row)| Some((place, sample.known_labels[row]?))) {
        let mut row = scores.row_mut(place);
        row.fill(0.0);
        row[known as usize] = 1.0;
    }
    scores
}

fn side_by_side(parts: &[CowArray<f32, Ix2>]) -> Array2<f32> {
    let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
    concatenate(Axis(1), &views).expect("a row for each document").as_standard_layout().into_owned()
}
