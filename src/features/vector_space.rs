//! Embeddings as the methods use them: around the batch's own centre, and of length 1.
//!
//! What all the documents share says nothing of their classes, and in many embeddings it is most of the vector.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

/// Longer vectors are folded to this length, which keeps their angles and bounds the work on each.
pub const MOST_DIMENSIONS: usize = 1536;

#[derive(Debug, Clone)]
pub struct VectorSpace {
    pub(crate) means: Vec<f64>,
    /// They keep a few large dimensions from drowning the others. A folded dimension's has a random sign.
    pub(crate) scales: Vec<f64>,
}

impl VectorSpace {
    pub fn fit(vectors: ArrayView2<f32>) -> Self {
        let present = || vectors.rows().into_iter().filter(|vector| !is_missing(vector.view()));
        let count = present().count().max(1) as f64;
        let (mut means, mut variances) = (vec![0.0; vectors.ncols()], vec![0.0; vectors.ncols()]);
        for vector in present() {
            means.iter_mut().zip(vector).for_each(|(sum, &number)| *sum += f64::from(number));
        }
        means.iter_mut().for_each(|sum| *sum /= count);
        for vector in present() {
            for ((variance, mean), &number) in variances.iter_mut().zip(&means).zip(vector) {
                *variance += (f64::from(number) - mean).powi(2) / count;
            }
        }
        // Adding the median keeps a dimension that hardly varies from being blown up.
        let median = *variances.clone().select_nth_unstable_by((means.len() - 1) / 2, f64::total_cmp).1;
        let scale = |(dimension, &variance): (usize, &f64)| {
            let flipped = dimension >= MOST_DIMENSIONS && xxh3_64(&(dimension as u64).to_le_bytes()) % 2 == 1;
            let size = if variance > 0.0 { (variance + median).sqrt().recip() } else { 0.0 };
            if flipped { -size } else { size }
        };
        Self { scales: variances.iter().enumerate().map(scale).collect(), means }
    }

    pub fn width(&self) -> usize {
        self.means.len().min(MOST_DIMENSIONS)
    }

    /// A vector of zeros stands for a missing one, and stays zero.
    pub fn place(&self, vectors: ArrayView2<f32>) -> Array2<f32> {
        let mut placed = Array2::zeros((vectors.nrows(), self.width()));
        let pairs = placed.axis_iter_mut(Axis(0)).into_par_iter().zip(vectors.axis_iter(Axis(0))).with_min_len(256);
        pairs.filter(|(_, vector)| !is_missing(vector.view())).for_each(|(mut placed, vector)| {
            let mut sums = vec![0.0; self.width()];
            let moved = vector.iter().zip(&self.means).zip(&self.scales);
            for (((&number, mean), scale), dimension) in moved.zip((0..self.width()).cycle()) {
                sums[dimension] += (f64::from(number) - mean) * scale;
            }
            let length = sums.iter().map(|sum| sum * sum).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
            placed.iter_mut().zip(sums).for_each(|(placed, sum)| *placed = (sum / length) as f32);
        });
        placed
    }
}

/// Equal but for the rounding by which one embedding of a text differs from the next.
pub fn are_alike(a: ArrayView1<f32>, b: ArrayView1<f32>) -> bool {
    const RELATIVE_SQUARED_DISTANCE: f32 = 1e-4;
    let distance: f32 = a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum();
    distance <= RELATIVE_SQUARED_DISTANCE * a.iter().map(|a| a * a).sum::<f32>()
}

pub fn is_missing(vector: ArrayView1<f32>) -> bool {
    vector.iter().all(|&number| number == 0.0)
}
