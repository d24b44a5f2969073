//! The adapted scores: a weighted sum of the black box's logits and each view's evidence, plus a bias for each class.

use ndarray::{Array1, Array2, ArrayView2, s};

use super::scores::add_to_rows;
use super::view::View;

pub(super) struct Blend {
    pub(super) logit_weight: f32,
    pub(super) views: Vec<(View, f32)>,
    pub(super) bias: Array1<f32>,
}

impl Blend {
    /// The black box alone.
    pub(super) fn new(classes: usize) -> Self {
        Self { logit_weight: 1.0, views: Vec::new(), bias: Array1::zeros(classes) }
    }

    /// For the leading teachers, whose `logits` these are.
    pub(super) fn scores(&self, logits: ArrayView2<f32>) -> Array2<f32> {
        let mut scores = &logits * self.logit_weight;
        for (view, weight) in &self.views {
            scores.scaled_add(*weight, &view.evidence.slice(s![..logits.nrows(), ..]));
        }
        // A centred bias keeps the rows' means at 0.
        add_to_rows(&mut scores, &(&self.bias - self.bias.mean().unwrap_or(0.0)));
        scores
    }

    pub(super) fn scale(&mut self, factor: f32) {
        self.logit_weight *= factor;
        self.views.iter_mut().for_each(|(_, weight)| *weight *= factor);
        self.bias *= factor;
    }
}
