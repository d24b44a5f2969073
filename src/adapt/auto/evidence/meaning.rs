//! A direction among the vectors for each class, from a ridge regression that leaves each document out.
//!
//! It finds a class that is one side of the space, such as a sentiment.

use ndarray::{Array1, Array2};

use super::source::{Evidence, Reading, Source};
use crate::adapt::Error;
use crate::adapt::auto::constants::VECTOR_RIDGE;
use crate::adapt::auto::scores::{column_means, inverse};
use crate::adapt::auto::training::Points;
use crate::adapt::model::{Member, VectorMap};
use crate::denoise::{DenseRidge, RidgeFit, SolveError};
use crate::progress::Progress;

pub(super) struct Meaning<'a> {
    points: &'a Points,
    ridge: DenseRidge<'a>,
}

impl<'a> Meaning<'a> {
    pub(super) fn new(points: &'a Points, classes: usize, progress: &dyn Progress) -> Result<Self, SolveError> {
        // The more classes there are, the fewer documents each direction rests on.
        let penalty = VECTOR_RIDGE * points.rows.nrows() as f32 / points.rows.ncols() as f32 + classes as f32;
        Ok(Self { points, ridge: DenseRidge::new(points.rows.view(), penalty, progress)? })
    }
}

impl Source for Meaning<'_> {
    fn name(&self) -> &'static str {
        "vectors"
    }

    fn describe(&self) -> String {
        format!("the meaning of {} distinct documents", self.points.rows.nrows())
    }

    fn reads(&self) -> Reading {
        Reading::Vector
    }

    fn fit(&self, targets: &Array2<f32>, progress: &dyn Progress) -> Result<Evidence<'_>, Error> {
        let RidgeFit { weights, left_out } = self.ridge.fit(targets.view(), progress)?;
        let stretch = equalising(&left_out);
        Ok(Evidence::new(left_out * &stretch, Array1::zeros(targets.ncols()), move |classes| {
            Member::new(1.0, VectorMap { space: self.points.space.clone(), weights: classes.widen(weights * stretch) })
        }))
    }
}

/// Factors that give each class's scores the same spread. A regression's fit grows with the size of the class, so
/// without them a large class would draw in its small neighbours.
fn equalising(scores: &Array2<f32>) -> Array1<f32> {
    /// No class is stretched as if its variance were less than this share of the mean.
    const LEAST_VARIANCE: f32 = 0.05;
    let variances = column_means((scores * scores).view()) - column_means(scores.view()).mapv(|mean| mean * mean);
    let least = LEAST_VARIANCE * variances.mean().unwrap_or(0.0);
    variances.mapv(|variance| inverse((variance + least).max(0.0).sqrt()))
}
