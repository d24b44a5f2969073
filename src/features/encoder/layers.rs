//! The parts of a transformer, on rten's kernels, which pick the processor's widest instructions when they run.
//!
//! Activations are matrices in row-major order, with a row for each token.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::SimdOp;
use rten_tensor::Matrix;
use rten_vecmath::{Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

const SHAPES_AGREE: &str = "the weights' shapes were checked when they were read";

pub(super) struct Linear {
    weights: PackedBMatrix<f32>,
    bias: Vec<f32>,
}

impl Linear {
    /// `weights` has a row for each output.
    pub(super) fn new(weights: &[f32], bias: Vec<f32>) -> Self {
        let weights = Matrix::from_data([bias.len(), weights.len() / bias.len()], weights);
        Self { weights: GemmExecutor::<f32>::new().prepack_b(weights.transposed()), bias }
    }

    pub(super) fn apply(&self, input: &[f32], output: &mut [f32]) {
        self.multiply(input, output, 0.0);
    }

    /// A residual connection: adds the layer's output to `sum`.
    pub(super) fn add_to(&self, input: &[f32], sum: &mut [f32]) {
        self.multiply(input, sum, 1.0);
    }

    fn multiply(&self, input: &[f32], output: &mut [f32], beta: f32) {
        let weights = GemmInputB::Packed(&self.weights);
        let input = Matrix::from_data([input.len() / weights.rows(), weights.rows()], input);
        let options = GemmOptions { beta, bias: Some(BiasVector::Row(&self.bias)), ..GemmOptions::default() };
        GemmExecutor::<f32>::new().gemm(output, GemmInputA::Unpacked(input), weights, options).expect(SHAPES_AGREE);
    }
}

pub(super) struct LayerNorm {
    pub(super) scale: Vec<f32>,
    pub(super) bias: Vec<f32>,
    pub(super) epsilon: f32,
}

impl LayerNorm {
    pub(super) fn apply(&self, activations: &mut [f32]) {
        let width = self.scale.len();
        for token in activations.chunks_exact_mut(width) {
            let mean = Sum::new(token).dispatch() / width as f32;
            let variance = SumSquareSub::new(token, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(token, options).dispatch();
        }
    }
}

/// Self-attention, with the room that it works in.
pub(super) struct Attention {
    gemm: GemmExecutor<f32>,
    width: usize,
    head_width: usize,
    weights: Vec<f32>,
    head_output: Vec<f32>,
}

impl Attention {
    pub(super) fn new(width: usize, heads: usize) -> Self {
        Self {
            gemm: GemmExecutor::new(),
            width,
            head_width: width / heads,
            weights: Vec::new(),
            head_output: Vec::new(),
        }
    }

    /// `softmax(Q Kᵀ / √d) V` for each head of one text. A row of `projected` is a token's query, key and value.
    pub(super) fn apply(&mut self, projected: &[f32], output: &mut [f32]) {
        let (width, head_width, tokens) = (self.width, self.head_width, output.len() / self.width);
        self.weights.resize(tokens * tokens, 0.0);
        self.head_output.resize(tokens * head_width, 0.0);
        for head in (0..width).step_by(head_width) {
            let [queries, keys, values] = [0, 1, 2].map(|part| {
                Matrix::from_slice_with_strides([tokens, head_width], &projected[part * width + head..], [3 * width, 1])
                    .expect(SHAPES_AGREE)
            });
            multiply(&self.gemm, queries, keys.transposed(), (head_width as f32).sqrt().recip(), &mut self.weights);
            for weights in self.weights.chunks_exact_mut(tokens) {
                Softmax::new_mut(weights).dispatch();
            }
            let weights = Matrix::from_data([tokens, tokens], &self.weights[..]);
            multiply(&self.gemm, weights, values, 1.0, &mut self.head_output);
            for (token, mixed) in output.chunks_exact_mut(width).zip(self.head_output.chunks_exact(head_width)) {
                token[head..head + head_width].copy_from_slice(mixed);
            }
        }
    }
}

/// `product = alpha · left · right`
fn multiply(gemm: &GemmExecutor<f32>, left: Matrix<f32>, right: Matrix<f32>, alpha: f32, product: &mut [f32]) {
    let options = GemmOptions { alpha, ..GemmOptions::default() };
    gemm.gemm(product, GemmInputA::Unpacked(left), GemmInputB::Unpacked(right), options).expect(SHAPES_AGREE);
}
