//! Self-training: the sources learn from their own labels, round after round, until the documents settle into clusters.
//!
//! Where the classes are the batch's natural groups, these are far more accurate than the black box. Where they are
//! not, there are clusters all the same, so the combiner decides how far they are followed.

use ndarray::{Array1, Array2, ArrayView2};

use super::blend::Blend;
use super::calibration::{affine, calibrate};
use super::constants::{BORDERS_AMONG_VECTORS, BORDERS_AMONG_WORDS, Borders, ROUNDS, SHARPNESS};
use super::evidence::Reading;
use super::first_round::FirstRound;
use super::scores::{probe, rows};
use crate::adapt::Error;
use crate::adapt::softmax::{best_class, highest, softmax_rows};
use crate::progress::Progress;

const STEPS_OF_BIASES: usize = 3;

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
        let round = |scores: Array2<f32>| {
            let mut targets = scores + logits;
            softmax_rows(&mut targets, 1.0);
            let mut blend = Blend::fit(&sources, &targets, progress)?;
            (blend.weights, blend.bias) = calibrate(&blend.probes(), probe(&targets));
            blend.standardise();
            let evidence = blend.evidence();
            for _ in 0..STEPS_OF_BIASES {
                blend.bias += &toward_gaps(affine(&[evidence.view()], &[1.0], &blend.bias).view(), borders);
            }
            Ok::<_, Error>(Self { blend, targets })
        };
        let mut clusters = round(first.blend.scores())?;
        for _ in 1..ROUNDS {
            clusters = round(clusters.blend.scores() * SHARPNESS)?;
        }
        Ok(clusters)
    }
}

/// How far a class is ahead of the best other one.
pub(super) fn lead_of(class: u32, scores: &[f32]) -> f32 {
    let (before, from) = scores.split_at(class as usize);
    from[0] - highest(before).max(highest(&from[1..]))
}

/// A step of the class biases that moves each border into the gap between its classes: halfway between their means,
/// and toward the smaller one, as Kittler and Illingworth's threshold between two normal distributions does.
fn toward_gaps(scores: ArrayView2<f32>, borders: Borders) -> Array1<f32> {
    /// Each class counts as if it had this many more documents of average lead.
    const PSEUDO_COUNT: f32 = 5.0;
    /// With more classes than this, the step is damped: a lead no longer tells which border it is from.
    const FEW_CLASSES: f32 = 4.0;
    let (classes, members) = (scores.ncols(), Vec::from_iter(rows(scores).map(best_class)));
    let mut leads = Array1::from_iter(rows(scores).zip(&members).map(|(scores, &member)| lead_of(member, scores)));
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
