//! A direction in the space for each class, from a ridge regression that leaves each document out.

use ndarray::{Array1, Array2, Axis};

use crate::adapt::auto::scores::{centre, column_means, inverse, rows_mut};
use crate::adapt::auto::teachers::Lesson;
use crate::adapt::auto::view::{Reader, View};
use crate::adapt::model::VectorMap;
use crate::denoise::{DenseRidge, RidgeFit, SolveError};
use crate::features::{VectorSpace, is_missing};
use crate::progress::{Canceled, Progress};

/// The penalty, as a multiple of the mean eigenvalue. A heavy one follows what many documents share, and not the
/// black box's quirks.
const RIDGE: f32 = 2.5;
/// No class's evidence is stretched as if its variance were less than this share of the mean.
const LEAST_VARIANCE: f32 = 0.05;

pub(super) fn ridge<'a>(
    points: &'a Array2<f32>,
    lesson: &Lesson,
    progress: &dyn Progress,
) -> Result<DenseRidge<'a>, SolveError> {
    // The more classes there are, the fewer documents each direction rests on.
    let penalty = RIDGE * points.nrows() as f32 / points.ncols() as f32 + lesson.classes() as f32;
    DenseRidge::new(points.view(), penalty, progress)
}

pub(super) fn view(
    ridge: &DenseRidge,
    space: &VectorSpace,
    points: &Array2<f32>,
    beliefs: &Array2<f32>,
    progress: &dyn Progress,
) -> Result<View, Canceled> {
    let RidgeFit { mut weights, left_out: mut evidence } = ridge.fit(beliefs.view(), progress)?;
    // A class's fit grows with its size, so that unstretched, a large class would draw in its small neighbours.
    let variances = column_means((&evidence * &evidence).view());
    let least = LEAST_VARIANCE * variances.mean().unwrap_or(0.0);
    let stretch = variances.mapv(|variance| inverse((variance + least).sqrt()));
    for matrix in [&mut evidence, &mut weights] {
        *matrix *= &stretch;
        rows_mut(matrix).for_each(centre);
    }
    Ok(View {
        evidence,
        informed: points.axis_iter(Axis(0)).map(|point| !is_missing(point)).collect(),
        readers: vec![Reader::Directions(VectorMap { space: space.clone(), weights })],
        offset: Array1::zeros(beliefs.ncols()),
    })
}
