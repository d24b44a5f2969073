//! Self-training: the sources learn from their own labels, round after round, until the documents settle into clusters.
//!
//! Where the classes are the batch's natural groups, these are far more accurate than the black box. Where they are
//! not, there are clusters all the same, so the combiner decides how far they are followed.

use ndarray::{Array1, Array2, ArrayView2};

use super::blend::Blend;
use super::calibration::{affine, calibrate};
use super::constants::{
    BORDERS_AMONG_VECTORS, BORDERS_AMONG_WORDS, Borders, FEW_CLASSES, PSEUDO_COUNT, ROUNDS, SHARPNESS,
    SKEWNESS_OF_A_TAIL, STEPS_OF_BORDERS,
};
use super::evidence::Reading;
use super::first_round::FirstRound;
use super::scores::{log_shares, probe};
use super::shapes::{Leads, skewness};
use crate::adapt::Error;
use crate::adapt::softmax::softmax_rows;
use crate::progress::Progress;

pub(super) struct Clusters<'a> {
    /// Its evidence has a spread of 1.
    pub(super) blend: Blend<'a>,
    /// What the last round learned from.
    pub(super) targets: Array2<f32>,
}

impl<'a> Clusters<'a> {
    /// `logits` are the black box's, which keep a hold on each document.
    pub(super) fn fit(first: &FirstRound<'a>, logits: &Array2<f32>, progress: &dyn Progress) -> Result<Self, Error> {
        // Single words could hold on to any labels, the black box's mistakes too.
        let mut sources = Vec::from_iter(first.blend.parts.iter().map(|part| part.0));
        if sources.len() > 1 {
            sources.retain(|source| source.reads() != Reading::Wording);
        }
        let borders =
            if first.blend.part(Reading::Vector).is_some() { BORDERS_AMONG_VECTORS } else { BORDERS_AMONG_WORDS };
        let round = |before: &Blend, sharpness: f32| {
            let mut targets = before.scores();
            targets.zip_mut_with(logits, |score, logit| *score = sharpness * *score + logit);
            softmax_rows(&mut targets, 1.0);
            let mut blend = Blend::fit(&sources, &targets, progress)?;
            // Without a tail, uneven clusters are likelier the black box's bias, and the borders start in the middle.
            if sources.len() > 1 || skewness(blend.probes()[0], &log_shares(probe(&targets))) > SKEWNESS_OF_A_TAIL {
                (blend.weights, blend.bias) = calibrate(&blend.probes(), probe(&targets));
                blend.standardise();
            }
            let evidence = blend.evidence();
            for _ in 0..STEPS_OF_BORDERS {
                blend.bias += &toward_gaps(affine(&[evidence.view()], &[1.0], &blend.bias).view(), borders);
            }
            Ok::<_, Error>(Self { blend, targets })
        };
        let mut clusters = round(&first.blend, 1.0)?;
        for _ in 1..ROUNDS {
            clusters = round(&clusters.blend, SHARPNESS)?;
        }
        Ok(clusters)
    }
}

/// A step of the class biases that moves each border into the gap between its classes: halfway between their means,
/// and toward the smaller one, as Kittler and Illingworth's threshold between two normal distributions does.
fn toward_gaps(scores: ArrayView2<f32>, borders: Borders) -> Array1<f32> {
    let (classes, Leads { members, mut leads, .. }) = (scores.ncols(), Leads::new(scores));
    let cap = borders.reach * leads.mean().unwrap_or(0.0);
    if !cap.is_normal() {
        return Array1::zeros(classes);
    }
    leads.mapv_inplace(|lead| cap * (lead / cap).tanh());
    let mut counts = Array1::from_elem(classes, PSEUDO_COUNT);
    let mut means = &counts * leads.mean().unwrap_or(0.0);
    for (&member, lead) in members.iter().zip(&leads) {
        counts[member as usize] += 1.0;
        means[member as usize] += lead;
    }
    means /= &counts;
    let squares = members.iter().zip(&leads).map(|(&member, lead)| (lead - means[member as usize]).powi(2));
    let pull = borders.pull_of_size * squares.sum::<f32>() / leads.len() as f32 / means.mean().unwrap_or(1.0);
    let step = (counts.mapv(f32::ln) * pull - means) / 2.0;
    (&step - step.mean().unwrap_or(0.0)) * (FEW_CLASSES / classes as f32).powi(2).min(1.0)
}
