//! A weighted sum of evidence, with a bias for each class.

use ndarray::{Array1, Array2, ArrayView2};
use rayon::prelude::*;

use super::calibration::affine;
use super::classes::Classes;
use super::evidence::{Evidence, Reading, Source};
use super::scores::{inverse, probe, spread};
use crate::adapt::Error;
use crate::adapt::model::Ensemble;
use crate::progress::Progress;

pub(super) struct Blend<'a> {
    pub(super) parts: Vec<(&'a dyn Source, Evidence<'a>)>,
    pub(super) weights: Vec<f32>,
    pub(super) bias: Array1<f32>,
}

impl<'a> Blend<'a> {
    /// Fits each source, with a weight of 1.
    pub(super) fn fit(
        sources: &[&'a dyn Source],
        targets: &Array2<f32>,
        progress: &dyn Progress,
    ) -> Result<Self, Error> {
        let parts = sources.par_iter().map(|&source| Ok((source, source.fit(targets, progress)?)));
        let (weights, bias) = (vec![1.0; sources.len()], Array1::zeros(targets.ncols()));
        Ok(Self { parts: parts.collect::<Result<_, Error>>()?, weights, bias })
    }

    /// Of the first source that reads this.
    pub(super) fn part(&self, reading: Reading) -> Option<&Evidence<'a>> {
        self.parts.iter().find(|part| part.0.reads() == reading).map(|part| &part.1)
    }

    pub(super) fn probes(&self) -> Vec<ArrayView2<'_, f32>> {
        self.parts.iter().map(|part| probe(&part.1.scores)).collect()
    }

    /// On the probe, without the bias.
    pub(super) fn evidence(&self) -> Array2<f32> {
        affine(&self.probes(), &self.weights, &Array1::zeros(self.bias.len()))
    }

    /// Of every training row.
    pub(super) fn scores(&self) -> Array2<f32> {
        affine(&Vec::from_iter(self.parts.iter().map(|part| part.1.scores.view())), &self.weights, &self.bias)
    }

    pub(super) fn scale(&mut self, factor: f32) {
        self.weights.iter_mut().for_each(|weight| *weight *= factor);
        self.bias *= factor;
    }

    /// Gives the evidence a spread of 1.
    pub(super) fn standardise(&mut self) {
        self.scale(inverse(spread(self.evidence().view())));
    }

    /// Makes the ensemble give later documents what [`Self::scores`] gives the training rows.
    pub(super) fn add_to(self, ensemble: &mut Ensemble, classes: &Classes) {
        let mut bias = self.bias;
        for ((_, evidence), weight) in self.parts.into_iter().zip(self.weights).filter(|&(_, weight)| weight > 0.0) {
            let (member, offset) = evidence.into_member(weight, classes);
            ensemble.members.push(member);
            bias += &offset;
        }
        ensemble.bias += &classes.widen_row(&bias.to_vec());
    }
}
