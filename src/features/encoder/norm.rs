//! Layer normalisation: each token's features get mean 0 and variance 1, and then a learned scale and bias.

use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdOp};

use super::lanes::{Lanes, Part};

pub(super) struct LayerNorm {
    /// Its length is a multiple of 4.
    pub(super) scale: Vec<f32>,
    pub(super) bias: Vec<f32>,
    pub(super) epsilon: f32,
}

impl LayerNorm {
    pub(super) fn apply(&self, matrix: &mut [Lanes]) {
        Normalise(self, matrix).dispatch();
    }
}

struct Normalise<'a>(&'a LayerNorm, &'a mut [Lanes]);

impl SimdOp for Normalise<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (Self(norm, matrix), ops) = (self, isa.f32());
        let share = ops.splat((norm.scale.len() as f32).recip());
        for group in matrix.chunks_exact_mut(norm.scale.len()) {
            for part in Part::all(isa) {
                // Four features are added up on their own, so that an addition seldom waits for the last.
                let (fours, mut sum, mut squares) = (group.as_chunks::<4>().0, ops.zero(), ops.zero());
                for [a, b, c, d] in fours {
                    let (first, second) = (ops.add(part.load(a), part.load(b)), ops.add(part.load(c), part.load(d)));
                    sum = ops.add(sum, ops.add(first, second));
                }
                let mean = ops.mul(sum, share);
                for four in fours {
                    let mut some = ops.zero();
                    for feature in four {
                        let deviation = ops.sub(part.load(feature), mean);
                        some = ops.mul_add(deviation, deviation, some);
                    }
                    squares = ops.add(squares, some);
                }
                let mut variances = Lanes::default();
                part.store(ops.mul(squares, share), &mut variances);
                let inverse = part.load(&Lanes(variances.0.map(|variance| (variance + norm.epsilon).sqrt().recip())));
                for ((feature, &scale), &bias) in group.iter_mut().zip(&norm.scale).zip(&norm.bias) {
                    let standard = ops.mul(ops.sub(part.load(feature), mean), inverse);
                    part.store(ops.mul_add(standard, ops.splat(scale), ops.splat(bias)), feature);
                }
            }
        }
    }
}
