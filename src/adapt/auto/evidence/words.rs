//! What a document's words and pairs of words say: the denoiser's answer, with the document itself left out.
//!
//! The denoiser's fit includes the document's own score, right or wrong. With `k = Σ_j x_j² / (D_j + S_jj - x_j²)`,
//! which treats the other documents' scatter as diagonal, the fit without the document is `fit + k · (fit - target)`.

use ndarray::Array2;
use rayon::prelude::*;

use super::source::{Evidence, Reading, Source};
use crate::adapt::auto::constants::DROPOUT;
use crate::adapt::auto::scores::{add_to_rows, rows, rows_mut};
use crate::adapt::auto::training::Terms;
use crate::adapt::model::Member;
use crate::adapt::word_weights::WordWeights;
use crate::adapt::{Error, Options};
use crate::denoise::{Denoiser, Design, Entry, LinearMap};
use crate::progress::Progress;

/// About three steps of the solver; more change no figure.
const TOLERANCE: f32 = 0.05;

pub(super) struct Words<'a> {
    terms: &'a Terms,
    denoiser: Denoiser<'a>,
    /// `k`
    own_shares: Vec<f32>,
}

impl<'a> Words<'a> {
    pub(super) fn new(terms: &'a Terms, options: &Options, progress: &dyn Progress) -> Result<Self, Error> {
        let denoiser = Denoiser::new(Design::sparse(&terms.rows), options.dropout(DROPOUT), progress)?;
        let diagonal = denoiser.diagonal().to_vec();
        let share = |entry: &Entry| {
            let (square, total) = (entry.value * entry.value, diagonal[entry.column as usize]);
            // The bound holds off rounding error where there is next to no penalty.
            square / (total - square).max(1e-3 * total)
        };
        let rows = (0..terms.rows.len()).into_par_iter().with_min_len(256);
        let own_shares = rows.map(|row| terms.rows.row(row).iter().map(share).sum()).collect();
        Ok(Self { terms, denoiser, own_shares })
    }
}

impl Source for Words<'_> {
    fn name(&self) -> &'static str {
        "denoise"
    }

    fn describe(&self) -> String {
        format!("{} terms of {} distinct documents", self.terms.vocabulary.len(), self.terms.rows.len())
    }

    fn reads(&self) -> Reading {
        Reading::Wording
    }

    fn fit(&self, targets: &Array2<f32>, progress: &dyn Progress) -> Result<Evidence<'_>, Error> {
        let LinearMap { weights, bias } = self.denoiser.regress(targets.view(), TOLERANCE, progress)?;
        let mut scores = self.terms.rows.dot(weights.view(), progress)?;
        add_to_rows(&mut scores, &bias);
        for ((fit, target), own) in rows_mut(&mut scores).zip(rows(targets.view())).zip(&self.own_shares) {
            fit.iter_mut().zip(target).for_each(|(fit, target)| *fit += own * (*fit - target));
        }
        let Terms { vocabulary, weighting, .. } = self.terms;
        Ok(Evidence::new(scores, bias, move |classes| {
            let weights = classes.widen(weights);
            Member::new(1.0, WordWeights { vocabulary: vocabulary.clone(), weighting: *weighting, weights })
        }))
    }
}
