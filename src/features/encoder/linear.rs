//! A linear layer, exact or in 8 bits, fused with the step that follows it.
//!
//! In 8 bits each output's weights have a scale of their own, and each token's inputs a scale and an offset:
//! `Σ wᵢxᵢ ≈ weight_scale · (step · Σ Wᵢ Xᵢ + lowest · Σ Wᵢ)`.

use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps, ToFloat};
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::Gelu;
use serde::Deserialize;

use super::dot::{self, Kernel, LARGEST_WEIGHT};
use super::lanes::{BLOCK, IntegerLanes, Lanes, Part};

/// How many groups a kernel is given at a time. Their inputs stay in the first-level cache.
const GROUPS: usize = 2;

/// The numbers that a model's linear layers multiply.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    #[default]
    Int8,
    Float32,
}

/// What is done with a layer's output.
#[derive(Clone, Copy)]
pub(super) enum Then {
    Store,
    Gelu,
    /// A residual connection.
    Add,
}

pub(super) struct Linear {
    inputs: usize,
    bias: Vec<f32>,
    weights: Weights,
}

/// For each block of outputs, the weights of each input. The last block is filled up with zeros.
enum Weights {
    Float32(Vec<[f32; BLOCK]>),
    Int8 { rounded: Vec<dot::Weights>, scales: Vec<f32>, sums: Vec<f32> },
}

impl Linear {
    /// `rows` has the weights of each output, whose number is a multiple of 4.
    pub(super) fn new<'a>(
        rows: impl Iterator<Item = &'a [[u8; 4]]>,
        inputs: usize,
        bias: Vec<f32>,
        precision: Precision,
    ) -> Self {
        let blocks = bias.len().div_ceil(BLOCK);
        let weights = match precision {
            Precision::Float32 => {
                let mut weights = vec![[0.0; BLOCK]; blocks * inputs];
                for (output, row) in rows.enumerate() {
                    for (block, &bytes) in weights[output / BLOCK * inputs..].iter_mut().zip(row) {
                        block[output % BLOCK] = f32::from_le_bytes(bytes);
                    }
                }
                Weights::Float32(weights)
            }
            Precision::Int8 => {
                let (mut rounded, mut bytes) = (vec![dot::Weights::default(); blocks * inputs / 4], vec![0; inputs]);
                let round = |(output, row): (usize, _)| {
                    let scale = round_weights(row, &mut bytes);
                    for (block, &four) in rounded[output / BLOCK * inputs / 4..].iter_mut().zip(bytes.as_chunks().0) {
                        block[output % BLOCK] = four;
                    }
                    (scale, scale * bytes.iter().map(|&byte| i32::from(byte)).sum::<i32>() as f32)
                };
                let (scales, sums) = rows.enumerate().map(round).unzip();
                Weights::Int8 { rounded, scales, sums }
            }
        };
        Self { inputs, bias, weights }
    }

    pub(super) fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub(super) fn bytes(&self) -> usize {
        match &self.weights {
            Weights::Float32(weights) => size_of_val(&weights[..]),
            Weights::Int8 { rounded, .. } => size_of_val(&rounded[..]),
        }
    }

    /// Makes `matrix` the input of this layer, and of others with as many inputs.
    pub(super) fn read(&self, matrix: &[Lanes], input: &mut Input) {
        match self.weights {
            Weights::Float32(_) => matrix.clone_into(&mut input.exact),
            Weights::Int8 { .. } => Round { matrix, width: self.inputs, input }.dispatch(),
        }
    }

    pub(super) fn apply(&self, input: &Input, then: Then, output: &mut [Lanes]) {
        Apply { layer: self, input, then, output }.dispatch();
    }
}

/// Returns the scale, which is not finite if a weight is not.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn round_weights(row: &[[u8; 4]], rounded: &mut [i8]) -> f32 {
    /// Adding this leaves the nearest integer in a float's last bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let largest = row.iter().map(|&bytes| u32::from_le_bytes(bytes) & !(1 << 31)).fold(0, u32::max);
    let scale = f32::from_bits(largest) / LARGEST_WEIGHT;
    let inverse = scale.max(f32::MIN_POSITIVE).recip();
    for (rounded, &bytes) in rounded.iter_mut().zip(row) {
        *rounded = (f32::from_le_bytes(bytes) * inverse + ROUNDER).to_bits() as i8;
    }
    scale
}

/// A matrix, in the form that [`Linear::read`] gave it.
#[derive(Default)]
pub(super) struct Input {
    exact: Vec<Lanes>,
    /// Four features to a lane.
    rounded: Vec<IntegerLanes>,
    /// For each group, what a byte of zero stands for, and what each unit adds.
    ranges: Vec<[Lanes; 2]>,
}

struct Round<'a> {
    matrix: &'a [Lanes],
    width: usize,
    input: &'a mut Input,
}

impl SimdOp for Round<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (ops, integers, Input { rounded, ranges, .. }) = (isa.f32(), isa.i32(), self.input);
        rounded.resize(self.matrix.len() / 4, IntegerLanes::default());
        ranges.resize(self.matrix.len() / self.width, Default::default());
        let groups = self.matrix.chunks_exact(self.width).zip(rounded.chunks_exact_mut(self.width / 4));
        for ((group, rounded), [lowests, steps]) in groups.zip(ranges) {
            let fours = group.as_chunks::<4>().0;
            for part in Part::all(isa) {
                let (mut lowest, mut highest) = (ops.splat(f32::INFINITY), ops.splat(f32::NEG_INFINITY));
                for [a, b, c, d] in fours {
                    let (a, b, c, d) = (part.load(a), part.load(b), part.load(c), part.load(d));
                    lowest = ops.min(lowest, ops.min(ops.min(a, b), ops.min(c, d)));
                    highest = ops.max(highest, ops.max(ops.max(a, b), ops.max(c, d)));
                }
                let step = ops.max(ops.div(ops.sub(highest, lowest), ops.splat(255.0)), ops.splat(f32::MIN_POSITIVE));
                let inverse = ops.reciprocal(step);
                for (four, rounded) in fours.iter().zip(&mut *rounded) {
                    let mut bytes = integers.zero();
                    for feature in four.iter().rev() {
                        let byte = ops.to_int_round(ops.mul(ops.sub(part.load(feature), lowest), inverse));
                        bytes = integers.or(integers.shift_left::<8>(bytes), byte);
                    }
                    part.store_integers(bytes, rounded);
                }
                part.store(lowest, lowests);
                part.store(step, steps);
            }
        }
    }
}

struct Apply<'a> {
    layer: &'a Linear,
    input: &'a Input,
    then: Then,
    output: &'a mut [Lanes],
}

impl SimdOp for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let (Self { layer, input, then, output }, ops) = (self, isa.f32());
        let (inputs, outputs) = (layer.inputs, layer.outputs());
        match &layer.weights {
            Weights::Float32(weights) => {
                for (group, output) in input.exact.chunks_exact(inputs).zip(output.chunks_exact_mut(outputs)) {
                    let blocks = weights.chunks_exact(inputs).zip(layer.bias.chunks(BLOCK));
                    for ((weights, bias), output) in blocks.zip(output.chunks_mut(BLOCK)) {
                        for part in Part::all(isa) {
                            let sums = part.weighted_sums(weights.iter().copied().zip(group));
                            for ((sum, &bias), output) in sums.into_iter().zip(bias).zip(&mut *output) {
                                then.finish(part, Gelu {}, ops.add(sum, ops.splat(bias)), output);
                            }
                        }
                    }
                }
            }
            Weights::Int8 { rounded, scales, sums: weight_sums } => {
                let (kernel, mut sums) = (Kernel::best(), [dot::Sums::default(); GROUPS]);
                let groups = input.rounded.chunks(GROUPS * inputs / 4).zip(input.ranges.chunks(GROUPS));
                for ((groups, ranges), output) in groups.zip(output.chunks_mut(GROUPS * outputs)) {
                    for (block, weights) in rounded.chunks_exact(inputs / 4).enumerate() {
                        kernel.multiply(weights, groups, &mut sums[..ranges.len()]);
                        let rows = BLOCK * block..outputs.min(BLOCK * (block + 1));
                        let (scales, weight_sums) = (&scales[rows.clone()], &weight_sums[rows.clone()]);
                        let bias = &layer.bias[rows.clone()];
                        for (group, ([lowest, step], sums)) in ranges.iter().zip(&sums).enumerate() {
                            let output = &mut output[group * outputs..][rows.clone()];
                            for part in Part::all(isa) {
                                let (lowest, step) = (part.load(lowest), part.load(step));
                                for (row, (sum, output)) in sums.iter().zip(&mut *output).enumerate() {
                                    let sum = ops.mul(isa.i32().to_float(part.load_integers(sum)), step);
                                    let offset = ops.mul_add(lowest, ops.splat(weight_sums[row]), ops.splat(bias[row]));
                                    let value = ops.mul_add(sum, ops.splat(scales[row]), offset);
                                    then.finish(part, QuickGelu, value, output);
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

impl Then {
    #[inline(always)]
    fn finish<I: Isa>(self, part: Part<I>, gelu: impl SimdUnaryOp<f32>, value: I::F32, output: &mut Lanes) {
        let value = match self {
            Self::Store => value,
            Self::Gelu => gelu.eval(part.isa, value),
            Self::Add => part.isa.f32().add(value, part.load(output)),
        };
        part.store(value, output);
    }
}

/// `x · Φ(x)`, with a minimax polynomial for `Φ`. Its error is far below that of rounding to 8 bits.
struct QuickGelu;

impl SimdUnaryOp<f32> for QuickGelu {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        /// Where the polynomial reaches 0 and 1.
        const REACH: f32 = 3.75;
        /// Of the odd powers, the highest first.
        const COEFFICIENTS: [f32; 6] =
            [-4.668_890_4e-7, 2.601_16e-5, -6.052_568e-4, 7.772_323e-3, -0.062_384_09, 0.396_303_7];
        let ops = isa.f32();
        let near = ops.clamp(x, ops.splat(-REACH), ops.splat(REACH));
        let (square, mut sum) = (ops.mul(near, near), ops.splat(COEFFICIENTS[0]));
        for &coefficient in &COEFFICIENTS[1..] {
            sum = ops.mul_add(sum, square, ops.splat(coefficient));
        }
        ops.mul(x, ops.mul_add(sum, near, ops.splat(0.5)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_gelu_is_near_the_exact_one() {
        for x in (-5000..5000).map(|step| step as f32 / 100.0) {
            assert!((QuickGelu.scalar_eval(x) - Gelu {}.scalar_eval(x)).abs() < 6e-4, "{x}");
        }
    }
}
