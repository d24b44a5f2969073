//! What every source of evidence does. It knows no other source, and no weight.

use ndarray::{Array1, Array2};

use crate::adapt::Error;
use crate::adapt::auto::classes::Classes;
use crate::adapt::auto::scores::{add_to_rows, centre, column_means, inverse, rows_mut, spread};
use crate::adapt::model::Member;
use crate::progress::Progress;

pub(in crate::adapt::auto) trait Source: Sync {
    /// Its step in the report.
    fn name(&self) -> &'static str;

    /// What it reads, such as "the 20 nearest documents".
    fn describe(&self) -> String;

    fn reads(&self) -> Reading;

    /// `targets` has the probabilities of each training row's classes.
    fn fit(&self, targets: &Array2<f32>, progress: &dyn Progress) -> Result<Evidence<'_>, Error>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::adapt::auto) enum Reading {
    /// Single words and phrases, by which a source can imitate a black box down to its mistakes.
    Wording,
    /// What many words have in common.
    Topic,
    Vector,
}

type Halves<'a> = dyn Fn(&Array2<f32>) -> [Array2<f32>; 2] + Send + Sync + 'a;

pub(in crate::adapt::auto) struct Evidence<'a> {
    /// What the other training rows say of each one's class, with means of 0 and a spread of 1.
    pub(in crate::adapt::auto) scores: Array2<f32>,
    /// For a later document, `factor · scorer + offset` is its row of `scores`.
    scorer: Box<dyn FnOnce(&Classes) -> Member + Send + Sync + 'a>,
    halves: Option<Box<Halves<'a>>>,
    factor: f32,
    offset: Array1<f32>,
}

impl<'a> Evidence<'a> {
    /// `scorer` plus `offset` gives a later document what `scores` has for a training row. It is built only if needed.
    pub(super) fn new(
        mut scores: Array2<f32>,
        offset: Array1<f32>,
        scorer: impl FnOnce(&Classes) -> Member + Send + Sync + 'a,
    ) -> Self {
        rows_mut(&mut scores).for_each(centre);
        let shift = -column_means(scores.view());
        add_to_rows(&mut scores, &shift);
        let factor = inverse(spread(scores.view()));
        scores *= factor;
        Self { scores, scorer: Box::new(scorer), halves: None, factor, offset: (offset + shift) * factor }
    }

    pub(super) fn with_halves(self, halves: impl Fn(&Array2<f32>) -> [Array2<f32>; 2] + Send + Sync + 'a) -> Self {
        Self { halves: Some(Box::new(halves)), ..self }
    }

    /// What two independent halves of each row of the probe say, if a row has such halves. `targets` are the fit's.
    pub(in crate::adapt::auto) fn halves(&self, targets: &Array2<f32>) -> Option<[Array2<f32>; 2]> {
        self.halves.as_ref().map(|halves| halves(targets))
    }

    /// Its part of a model in which it has this `weight`: a member, and a bias for each learned class.
    pub(in crate::adapt::auto) fn into_member(self, weight: f32, classes: &Classes) -> (Member, Array1<f32>) {
        (Member { weight: weight * self.factor, ..(self.scorer)(classes) }, self.offset * weight)
    }
}
