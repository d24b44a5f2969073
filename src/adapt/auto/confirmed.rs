//! What confirmed labels say about the blend: a logistic regression on its parts, held near the unsupervised weights.

use ndarray::{Array1, Array2, Axis};

use super::blend::Blend;
use super::scores::{add_to_rows, column_means, inverse, mean_product, one_hot, spread};
use super::teachers::{Lesson, probe};
use crate::adapt::Step;
use crate::adapt::sample::select_rows;
use crate::adapt::softmax::softmax_rows;

/// Standard deviations of the priors: on the scores' scale, on each part's weight as a share of it, and on a bias.
const SCALE_PRIOR: f32 = 0.5;
const WEIGHT_PRIOR: f32 = 0.15;
const BIAS_PRIOR: f32 = 0.4;
const SWEEPS: usize = 15;
/// In standard deviations of the prior.
const LONGEST_STEP: f32 = 0.5;
/// A few weights and biases need no more scores than this.
const MOST_SCORES: usize = 200_000;
/// If fewer confirmed labels than this share agree with the black box, they are taken for a list of its mistakes.
const LEAST_AGREEMENT: f32 = 0.1;
/// Standard errors by which a class may be more common among the confirmed documents than in the batch.
const FAIR_SAMPLE: f32 = 3.5;

pub(super) fn refit(blend: &mut Blend, lesson: &Lesson) -> Option<Step> {
    const NAME: &str = "learn_from_known_labels";
    let confirmed = lesson.known.iter().enumerate().filter_map(|(row, known)| Some((row, (*known)?)));
    let (rows, labels): (Vec<usize>, Vec<u32>) = confirmed.take(MOST_SCORES / lesson.classes()).unzip();
    if rows.is_empty() {
        return None;
    }
    let agreeing = rows.iter().zip(&labels).filter(|&(&row, &label)| lesson.labels[row] == label).count();
    if (agreeing as f32) < LEAST_AGREEMENT * rows.len() as f32 {
        let reason = "Nearly all the confirmed labels are corrections. They taught the words, but cannot tell how far \
                      to trust the black box: confirm some of its right answers too.";
        return Some(Step::declined(NAME, reason));
    }
    let all_scores = blend.scores(lesson.logits.view());
    let mut fit = Regression { scores: select_rows(&all_scores, &rows), truth: one_hot(&labels, lesson.classes()) };

    // The scale comes first and alone, or the weights would bend to mend mere overconfidence.
    let (scores, mut stretch) = (fit.scores.clone(), 0.0);
    (0..SWEEPS).for_each(|_| fit.step_along(&scores, SCALE_PRIOR, &mut stretch));
    let scale = (1.0 + stretch).max(0.1);
    fit.scores = scores * scale;
    blend.scale(scale);

    let size = scale * spread(probe(&all_scores));
    let parts = [&lesson.logits].into_iter().chain(blend.views.iter().map(|(view, _)| &view.evidence));
    let mut parts: Vec<_> =
        parts.map(|part| (select_rows(part, &rows), WEIGHT_PRIOR * size * inverse(spread(probe(part))), 0.0)).collect();
    let (fair, mut bias) = (is_fair_sample(&rows, lesson), Array1::zeros(lesson.classes()));
    for _ in 0..SWEEPS {
        parts.iter_mut().for_each(|(part, prior, change)| fit.step_along(part, *prior, change));
        if fair {
            fit.step_biases(&mut bias);
        }
    }
    let weights = [&mut blend.logit_weight].into_iter().chain(blend.views.iter_mut().map(|(_, weight)| weight));
    weights.zip(parts).for_each(|(weight, (_, _, change))| *weight += change);
    blend.bias += &bias;
    let shares = if fair { ", and the class shares" } else { "; their classes are not a fair sample of the batch's" };
    Some(Step::taken(NAME, format!("{} confirmed labels corrected the weight of each witness{shares}.", rows.len())))
}

/// Labels picked class by class, such as twenty of each, would pull a skewed batch toward balance.
fn is_fair_sample(rows: &[usize], lesson: &Lesson) -> bool {
    let picked = column_means(select_rows(&lesson.logits, rows).view());
    let (means, deviations) = (column_means(lesson.logits.view()), probe(&lesson.logits).std_axis(Axis(0), 0.0));
    let gaps = (picked - means) * deviations.mapv(inverse) * (rows.len() as f32).sqrt();
    gaps.iter().all(|gap| gap.abs() < FAIR_SAMPLE)
}

/// Newton steps, one coefficient at a time.
struct Regression {
    scores: Array2<f32>,
    truth: Array2<f32>,
}

impl Regression {
    fn probabilities(&self) -> Array2<f32> {
        let mut probabilities = self.scores.clone();
        softmax_rows(&mut probabilities, 1.0);
        probabilities
    }

    /// `change` is the coefficient of `direction` so far, whose prior has the standard deviation `prior`.
    fn step_along(&mut self, direction: &Array2<f32>, prior: f32, change: &mut f32) {
        if prior == 0.0 {
            return;
        }
        let (weighted, cells) = (self.probabilities() * direction, direction.len() as f32);
        let means = weighted.sum_axis(Axis(1));
        let gradient = cells * mean_product(self.truth.view(), direction.view()) - means.sum();
        let curvature = (cells * mean_product(weighted.view(), direction.view()) - means.dot(&means)).max(0.0);
        let step = (gradient - *change / prior.powi(2)) / (curvature + prior.powi(-2));
        let step = step.clamp(-LONGEST_STEP * prior, LONGEST_STEP * prior);
        *change += step;
        self.scores.scaled_add(step, direction);
    }

    fn step_biases(&mut self, bias: &mut Array1<f32>) {
        let (probabilities, precision) = (self.probabilities(), BIAS_PRIOR.powi(-2));
        let gradient = (&self.truth - &probabilities).sum_axis(Axis(0)) - &*bias * precision;
        let curvature = probabilities.mapv(|p| p * (1.0 - p)).sum_axis(Axis(0)) + precision;
        // All classes move at once, so each goes half the way.
        let step = (0.5 * gradient / curvature).mapv(|step: f32| step.clamp(-BIAS_PRIOR, BIAS_PRIOR));
        add_to_rows(&mut self.scores, &step);
        *bias += &step;
    }
}
