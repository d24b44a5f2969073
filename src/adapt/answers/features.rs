//! The ways in which two documents can share a mistake: like words, like meaning, the same label from a black box, and
//! a like rank of its confidence. The last two learn its confusions, and a threshold below which it is wrong.

use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;

use crate::adapt::BlackBox;
use crate::adapt::sample::select_rows;
use crate::adapt::softmax::best_class;
use crate::denoise::{Rows, SparseRows, add_product};
use crate::features::{Corpus, VectorSpace, Vocabulary, Weighting};
use crate::progress::{Canceled, Progress};

/// The prior variance of what is shared through words (and again through meaning), through a label, through a rank
/// under that label, and through a rank under any. Halving or doubling one moves the gain by about 0.1 points.
pub(super) const TEXT_VARIANCE: f32 = 0.35;
const LABEL_VARIANCE: f32 = 0.15;
const LABEL_RANK_VARIANCE: f32 = 0.15;
const RANK_VARIANCE: f32 = 0.075;

pub(super) const WEIGHTING: Weighting = Weighting::SublinearTfIdf;
/// A rank is read off this many quantiles, and spread over three linear splines: low, middle and high.
const QUANTILES: usize = 16;
const SPLINES: usize = 3;
/// Documents whose features are in memory together.
pub(super) const PIECE_ROWS: usize = 8_192;

/// Documents, with the probabilities that the method gave them.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub corpus: &'a Corpus,
    /// From [`Scales::pack`].
    pub vectors: ArrayView2<'a, i8>,
    pub black_boxes: &'a [BlackBox],
    pub prior: &'a Array2<f32>,
}

/// How the job's vectors and confidences were spread.
#[derive(Debug, Clone)]
pub(in crate::adapt) struct Scales {
    pub space: Option<VectorSpace>,
    /// By black box and label, of which the last is "no answer".
    pub quantiles: Array3<f32>,
}

impl Scales {
    pub fn fit(vectors: Option<&Array2<f32>>, black_boxes: &[BlackBox], classes: usize, rows: &[usize]) -> Self {
        let mut quantiles = Array3::zeros((black_boxes.len(), classes + 1, QUANTILES));
        for (black_box, mut quantiles) in black_boxes.iter().zip(quantiles.outer_iter_mut()) {
            let mut opinions: Vec<_> = rows.iter().map(|&row| opinion(black_box, row)).collect();
            opinions.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
            for same in opinions.chunk_by(|a, b| a.0 == b.0) {
                let quantile = |index: usize| same[(2 * index + 1) * same.len() / (2 * QUANTILES)].1;
                quantiles.row_mut(same[0].0).assign(&Array1::from_shape_fn(QUANTILES, quantile));
            }
        }
        Self { space: vectors.map(|vectors| VectorSpace::fit(select_rows(vectors, rows).view())), quantiles }
    }

    /// Each vector's direction in a byte a dimension, so that a large job's stay in memory between answers.
    pub fn pack(&self, vectors: Option<&Array2<f32>>, documents: usize) -> Array2<i8> {
        let Some((space, vectors)) = self.space.as_ref().zip(vectors) else { return Array2::zeros((documents, 0)) };
        let mut packed = Array2::zeros((documents, space.width()));
        let pieces = packed.axis_chunks_iter_mut(Axis(0), PIECE_ROWS).into_par_iter();
        pieces.zip(vectors.axis_chunks_iter(Axis(0), PIECE_ROWS)).for_each(|(mut packed, vectors)| {
            for (mut packed, placed) in packed.rows_mut().into_iter().zip(space.place(vectors).rows()) {
                let scale = 127.0 / placed.fold(1e-6_f32, |largest, number| largest.max(number.abs()));
                packed.zip_mut_with(&placed, |byte, number| *byte = (number * scale).round() as i8);
            }
        });
        packed
    }

    fn opinion_rows(&self, black_boxes: &[BlackBox], rows: &[usize]) -> SparseRows {
        let per_black_box = SPLINES + self.quantiles.len_of(Axis(1)) * (1 + SPLINES);
        // Several black boxes share the variance of one.
        let [of_label, of_label_rank, of_rank] = [LABEL_VARIANCE, LABEL_RANK_VARIANCE, RANK_VARIANCE]
            .map(|variance| (variance / black_boxes.len() as f32).sqrt());
        let mut sparse = SparseRows::new(black_boxes.len() * per_black_box);
        for &row in rows {
            sparse.push_row(black_boxes.iter().enumerate().flat_map(|(index, black_box)| {
                let (label, sureness) = opinion(black_box, row);
                let position = rank(self.quantiles.slice(s![index, label, ..]), sureness) * (SPLINES - 1) as f32;
                let lower = (position as usize).min(SPLINES - 2);
                let (upper_share, shared) = (position - lower as f32, index * per_black_box);
                let own = shared + SPLINES + label * (1 + SPLINES);
                let entries = [
                    (shared + lower, of_rank * (1.0 - upper_share)),
                    (shared + lower + 1, of_rank * upper_share),
                    (own, of_label),
                    (own + 1 + lower, of_label_rank * (1.0 - upper_share)),
                    (own + 2 + lower, of_label_rank * upper_share),
                ];
                entries.map(|(column, value)| (column as u32, value))
            }));
        }
        sparse
    }
}

/// A black box's label for a row, and how sure it is.
fn opinion(black_box: &BlackBox, row: usize) -> (usize, f32) {
    let probabilities = black_box.probabilities.row(row).to_slice().expect("standard layout");
    if !black_box.has_answer(row) {
        return (probabilities.len(), 0.0);
    }
    let label = best_class(probabilities) as usize;
    let stated = black_box.confidences.as_ref().map(|confidences| confidences[row]).filter(|sure| !sure.is_nan());
    (label, stated.unwrap_or(probabilities[label]))
}

/// From 0 to 1. A value that all the quantiles have is in the middle.
fn rank(quantiles: ArrayView1<f32>, value: f32) -> f32 {
    let halves = quantiles.iter().map(|&quantile| usize::from(quantile < value) + usize::from(quantile <= value));
    halves.sum::<usize>() as f32 / (2 * QUANTILES) as f32
}

/// Some documents, as the learner sees them.
pub(super) struct Features {
    /// Terms, then the vector. Each part has length 1, or 0.
    pub text: Rows,
    pub opinions: Rows,
    pub prior: Array2<f32>,
    /// The prior and each black box's probabilities, less the mean of a row.
    pub votes: Vec<Array2<f32>>,
}

/// All but the terms' weights, which are kept where a report can show them. Each matrix has a column for each class.
#[derive(Debug, Clone)]
pub(in crate::adapt) struct Weights {
    pub vectors: Array2<f32>,
    pub opinions: Array2<f32>,
    /// For each of [`Features::votes`].
    pub slopes: Array1<f32>,
}

impl Features {
    pub fn new(
        vocabulary: &Vocabulary,
        scales: &Scales,
        inputs: Inputs,
        rows: &[usize],
        progress: &dyn Progress,
    ) -> Result<Self, Canceled> {
        let sparse = vocabulary.rows(&inputs.corpus.select(rows), WEIGHTING, progress)?;
        let mut dense = Array2::zeros((rows.len(), inputs.vectors.ncols()));
        dense.outer_iter_mut().into_par_iter().zip(rows).with_min_len(256).for_each(|(mut vector, &row)| {
            let packed = inputs.vectors.row(row);
            let squares = packed.fold(0, |sum, &byte| sum + i32::from(byte).pow(2));
            let scale = (squares.max(1) as f32).sqrt().recip();
            vector.zip_mut_with(&packed, |number, &byte| *number = scale * f32::from(byte));
        });
        let opinions = scales.opinion_rows(inputs.black_boxes, rows);
        let voters = [inputs.prior].into_iter().chain(inputs.black_boxes.iter().map(|own| &own.probabilities));
        Ok(Self {
            text: Rows { sparse, dense },
            opinions: Rows { sparse: opinions, dense: Array2::zeros((rows.len(), 0)) },
            prior: select_rows(inputs.prior, rows),
            votes: voters.map(|all| select_rows(all, rows) - 1.0 / all.ncols() as f32).collect(),
        })
    }

    /// With the scores that are made of them.
    pub fn bytes_per_row(&self) -> usize {
        let terms = self.text.sparse.non_zeros() / self.text.len();
        8 * terms + 4 * (self.text.dense.ncols() + (self.votes.len() + 4) * self.prior.ncols())
    }

    /// The lower triangle of the prior covariance of the documents' residuals.
    pub fn kernel(&self, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let of_text = self.text.kernel(Array1::from_elem(self.text.width(), TEXT_VARIANCE).view(), progress)?;
        Ok(of_text + self.opinions.kernel(Array1::ones(self.opinions.width()).view(), progress)?)
    }

    /// The prior, corrected. Classes that only answers have come after the prior's.
    pub fn scores(
        &self,
        terms: ArrayView2<f32>,
        weights: &Weights,
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        let mut scores = self.opinions.dot(weights.opinions.view(), progress)?;
        if self.text.sparse.width() > 0 {
            scores += &self.text.sparse.dot(terms, progress)?;
        }
        if self.text.dense.ncols() > 0 {
            add_product(scores.view_mut(), self.text.dense.view(), weights.vectors.view(), progress)?;
        }
        let mut own = scores.slice_mut(s![.., ..self.prior.ncols()]);
        own += &self.prior;
        self.votes.iter().zip(&weights.slopes).for_each(|(votes, &slope)| own.scaled_add(slope, votes));
        Ok(scores)
    }
}
