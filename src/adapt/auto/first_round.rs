//! The first round: every source learns the black box's answers, and their evidence is put in its log-odds.

use ndarray::Array2;

use super::black_boxes::Opinion;
use super::blend::Blend;
use super::calibration::{affine, calibrate};
use super::constants::{SAY_OF_VECTORS, SIGNIFICANCE};
use super::evidence::{Reading, Source};
use super::scores::{Standardised, best_classes, disagreement, one_hot, probe};
use super::shapes::Leads;
use crate::adapt::Error;
use crate::adapt::softmax::softmax_rows;
use crate::progress::Progress;

pub(super) struct FirstRound<'a> {
    /// Its softmax predicts `targets`, so its bias is about the logarithm of each class's share.
    pub(super) blend: Blend<'a>,
    pub(super) targets: Array2<f32>,
    /// The share of documents for which it names another class than the black box.
    pub(super) disagreement: f32,
    /// That share in the surer half of each class.
    pub(super) clear_disputes: f32,
    /// The black box's, on the probe.
    pub(super) labels: Vec<u32>,
    pub(super) of_labels: Standardised,
}

impl<'a> FirstRound<'a> {
    /// `None` if the evidence predicts the labels no better than by chance.
    pub(super) fn fit(
        sources: &[&'a dyn Source],
        opinion: &Opinion,
        progress: &dyn Progress,
    ) -> Result<Option<Self>, Error> {
        let (mut labels, classes) = (best_classes(opinion.logits.view()), opinion.logits.ncols());
        let mut targets = opinion.logits.clone();
        softmax_rows(&mut targets, 1.0);
        if opinion.bare > 0.0 {
            targets = targets * (1.0 - opinion.bare) + one_hot(&labels, classes) * opinion.bare;
        }

        let mut blend = Blend::fit(sources, &targets, progress)?;
        let len = probe(&targets).nrows();
        labels.truncate(len);
        let of_labels = Standardised::of_labels(&labels, classes);
        // Weights that were fitted would favour the source that best imitates the black box's mistakes.
        let weight = |(source, scores): (&&dyn Source, _)| {
            let say = if source.reads() == Reading::Vector { SAY_OF_VECTORS } else { 1.0 };
            say * Standardised::new(scores).correlation(&of_labels).max(0.0)
        };
        blend.weights = sources.iter().zip(blend.probes()).map(weight).collect();
        blend.standardise();

        let evidence = blend.evidence();
        let correlation = Standardised::new(evidence.view()).correlation(&of_labels);
        let (slope, bias) = calibrate(&[evidence.view()], probe(&targets));
        if correlation * ((len * (classes - 1)) as f32).sqrt() < SIGNIFICANCE || slope[0] == 0.0 {
            return Ok(None);
        }
        let leads = Leads::new(affine(&[evidence.view()], &slope, &bias).view());
        let (disagreement, clear_disputes) = (disagreement(&leads.members, &labels), leads.clear_disputes(&labels));
        blend.scale(slope[0]);
        blend.bias = bias;
        Ok(Some(Self { blend, targets, disagreement, clear_disputes, labels, of_labels }))
    }
}
