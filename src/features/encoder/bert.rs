//! BERT (Devlin et al., 2019): its weights from a safetensors file, and its forward pass.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};

use super::attention::Attention;
use super::files::{Architecture, Config, InvalidModel, ModelFile, Pooling};
use super::lanes::{LANES, Lanes};
use super::linear::{Input, Linear, Precision, Then};
use super::norm::LayerNorm;
use crate::progress::{Canceled, Progress};

pub(super) struct Bert {
    token_table: Vec<f32>,
    /// What is added to the token at each position.
    positions: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
    width: usize,
    heads: usize,
    pooling: Pooling,
}

struct Layer {
    query_key_value: [Linear; 3],
    attended: Linear,
    attention_norm: LayerNorm,
    /// The feed-forward network, out and back, in slices no wider than the model, which stay in the processor's cache.
    feed_forward: Vec<[Linear; 2]>,
    output_norm: LayerNorm,
}

/// The memory that a forward pass works in, which the next can use again.
#[derive(Default)]
pub(super) struct Workspace {
    hidden: Vec<Lanes>,
    projected: [Vec<Lanes>; 3],
    input: Input,
    /// One for each slice of the feed-forward network that is worked on at once.
    slices: Vec<SliceRoom>,
}

#[derive(Default)]
struct SliceRoom {
    input: Input,
    output: Vec<Lanes>,
}

/// How many threads a forward pass takes. Its numbers are the same either way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Threads {
    One,
    /// For a pass that has the pool to itself.
    All,
}

impl Bert {
    pub(super) fn new(architecture: &Architecture, file: &[u8], precision: Precision) -> Result<Self, InvalidModel> {
        let (config, width) = (&architecture.config, architecture.config.hidden_size);
        let tensors = SafeTensors::deserialize(file).map_err(|error| ModelFile::Weights.invalid(error))?;
        let weights = Weights { tensors, config, precision };
        let table = |name: &str, rows| weights.floats(&format!("embeddings.{name}_embeddings.weight"), &[rows, width]);
        let first_segment = table("token_type", config.type_vocab_size)?.into_iter().take(width).cycle();
        let positions = table("position", config.max_position_embeddings)?.into_iter().zip(first_segment);
        let layers: Vec<_> = (0..config.num_hidden_layers).into_par_iter().map(|index| weights.layer(index)).collect();
        Ok(Self {
            token_table: table("word", config.vocab_size)?,
            positions: positions.map(|(position, segment)| position + segment).collect(),
            norm: weights.norm("embeddings")?,
            layers: layers.into_iter().collect::<Result<_, _>>()?,
            width,
            heads: config.num_attention_heads,
            pooling: architecture.pooling,
        })
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn bytes(&self) -> usize {
        let linear = self.layers.iter().flat_map(|layer| {
            layer.query_key_value.iter().chain([&layer.attended]).chain(layer.feed_forward.as_flattened())
        });
        4 * (self.token_table.len() + self.positions.len()) + linear.map(Linear::bytes).sum::<usize>()
    }

    /// A unit vector for each sequence of tokens, none of which is empty.
    pub(super) fn embed(
        &self,
        sequences: &[&[u32]],
        workspace: &mut Workspace,
        threads: Threads,
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        let (width, Workspace { hidden, projected, input, slices }) = (self.width, workspace);
        let texts = self.look_up(sequences, hidden);
        projected.iter_mut().for_each(|matrix| matrix.resize(hidden.len(), Lanes::default()));
        let mut attention = Attention::new(width, self.heads, &texts);
        for layer in &self.layers {
            progress.checkpoint()?;
            layer.query_key_value[0].read(hidden, input);
            let project = |(projection, output): (&Linear, &mut Vec<_>)| projection.apply(input, Then::Store, output);
            match threads {
                Threads::One => layer.query_key_value.iter().zip(&mut *projected).for_each(project),
                Threads::All => layer.query_key_value.par_iter().zip(&mut *projected).for_each(project),
            }
            let [queries, keys, values] = projected;
            attention.apply(queries, keys, values);
            layer.attended.read(queries, input);
            layer.attended.apply(input, Then::Add, hidden);
            layer.attention_norm.apply(hidden);

            layer.feed_forward[0][0].read(hidden, input);
            let expand = |[expand, contract]: &[Linear; 2], room: &mut [Lanes], inner: &mut Input| {
                let length = room.len() / width * expand.outputs();
                let expanded = &mut room[..length];
                expand.apply(input, Then::Gelu, expanded);
                contract.read(expanded, inner);
            };
            slices.resize_with(layer.feed_forward.len(), SliceRoom::default);
            if threads == Threads::One {
                for slice in &layer.feed_forward {
                    expand(slice, queries, &mut slices[0].input);
                    slice[1].apply(&slices[0].input, Then::Add, hidden);
                }
            } else {
                layer.feed_forward.par_iter().zip(&mut *slices).for_each(|(slice, SliceRoom { input, output })| {
                    output.resize(hidden.len(), Lanes::default());
                    expand(slice, output, input);
                    slice[1].apply(input, Then::Store, output);
                });
                slices.iter().for_each(|slice| add(&slice.output, hidden));
            }
            layer.output_norm.apply(hidden);
        }
        Ok(self.pool(hidden, texts))
    }

    /// Lays the sequences end to end in `hidden`, and says where each lies.
    fn look_up(&self, sequences: &[&[u32]], hidden: &mut Vec<Lanes>) -> Vec<Range<usize>> {
        let (width, mut texts, mut next) = (self.width, Vec::new(), 0);
        let tokens: usize = sequences.iter().map(|sequence| sequence.len()).sum();
        hidden.clear();
        hidden.resize(tokens.div_ceil(LANES) * width, Lanes::default());
        for sequence in sequences {
            texts.push(next..next + sequence.len());
            for (&token, position) in sequence.iter().zip(self.positions.chunks_exact(width)) {
                let numbers = self.token_table[width * token as usize..].iter().zip(position);
                for (feature, (token, position)) in hidden[next / LANES * width..].iter_mut().zip(numbers) {
                    feature.0[next % LANES] = token + position;
                }
                next += 1;
            }
        }
        self.norm.apply(hidden);
        texts
    }

    fn pool(&self, hidden: &[Lanes], texts: Vec<Range<usize>>) -> Array2<f32> {
        let mut vectors = Array2::<f32>::zeros((texts.len(), self.width));
        for (mut vector, tokens) in vectors.outer_iter_mut().zip(texts) {
            let pooled = match self.pooling {
                Pooling::Mean => tokens,
                Pooling::FirstToken => tokens.start..tokens.start + 1,
            };
            let vector = vector.as_slice_mut().expect("standard layout");
            for token in pooled {
                for (sum, feature) in vector.iter_mut().zip(&hidden[token / LANES * self.width..]) {
                    *sum += feature.0[token % LANES];
                }
            }
            let length = vector.iter().map(|number| number * number).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|number| *number /= length);
        }
        vectors
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn add(terms: &[Lanes], sums: &mut [Lanes]) {
    let (terms, sums): (&[f32], &mut [f32]) = (bytemuck::cast_slice(terms), bytemuck::cast_slice_mut(sums));
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Tensors by the names that the `transformers` library gives them.
struct Weights<'a> {
    tensors: SafeTensors<'a>,
    config: &'a Config,
    precision: Precision,
}

impl<'a> Weights<'a> {
    fn numbers(&self, name: &str, shape: &[usize]) -> Result<&'a [[u8; 4]], InvalidModel> {
        let tensor = self.tensors.tensor(name).map_err(|error| ModelFile::Weights.invalid(error))?;
        if tensor.dtype() == Dtype::F32 && tensor.shape() == shape {
            return Ok(tensor.data().as_chunks().0);
        }
        let found = format!("{} {:?}", tensor.dtype(), tensor.shape());
        Err(ModelFile::Weights.invalid(format!("`{name}` is {found}, where F32 {shape:?} is needed")))
    }

    fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, InvalidModel> {
        Ok(self.numbers(name, shape)?.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
    }

    /// Some rows and columns of a layer with a row for each output. Its bias goes with the first columns.
    fn linear(&self, name: &str, shape: [usize; 2], part: [Range<usize>; 2]) -> Result<Linear, InvalidModel> {
        let [rows, columns] = part;
        let weights = self.numbers(&format!("{name}.weight"), &shape)?.chunks_exact(shape[1]);
        let weights = weights.skip(rows.start).take(rows.len()).map(|row| &row[columns.clone()]);
        let mut bias = self.floats(&format!("{name}.bias"), &shape[..1])?[rows].to_vec();
        if columns.start > 0 {
            bias.fill(0.0);
        }
        Ok(Linear::new(weights, columns.len(), bias, self.precision))
    }

    fn norm(&self, prefix: &str) -> Result<LayerNorm, InvalidModel> {
        let part = |name| self.floats(&format!("{prefix}.LayerNorm.{name}"), &[self.config.hidden_size]);
        Ok(LayerNorm { scale: part("weight")?, bias: part("bias")?, epsilon: self.config.layer_norm_eps })
    }

    fn layer(&self, index: usize) -> Result<Layer, InvalidModel> {
        let (width, inner_width) = (self.config.hidden_size, self.config.intermediate_size);
        let layer = format!("encoder.layer.{index}");
        let square = |name| self.linear(&format!("{layer}.attention.{name}"), [width; 2], [0..width, 0..width]);
        let slice = |start: usize| {
            let inner = start..inner_width.min(start + width);
            Ok([
                self.linear(&format!("{layer}.intermediate.dense"), [inner_width, width], [inner.clone(), 0..width])?,
                self.linear(&format!("{layer}.output.dense"), [width, inner_width], [0..width, inner])?,
            ])
        };
        Ok(Layer {
            query_key_value: [square("self.query")?, square("self.key")?, square("self.value")?],
            attended: square("output.dense")?,
            attention_norm: self.norm(&format!("{layer}.attention.output"))?,
            feed_forward: (0..inner_width).step_by(width).map(slice).collect::<Result<_, _>>()?,
            output_norm: self.norm(&format!("{layer}.output"))?,
        })
    }
}
