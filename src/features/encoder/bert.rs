//! BERT (Devlin et al., 2019): its weights from a safetensors file, and its forward pass.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, s};
use rten_simd::SimdUnaryOp;
use rten_vecmath::Gelu;
use safetensors::{Dtype, SafeTensors};

use super::files::{Architecture, Config, InvalidModel, ModelFile, Pooling};
use super::layers::{Attention, LayerNorm, Linear};
use crate::progress::{Canceled, Progress};

pub(super) struct Bert {
    /// The weights' file is kept for its table of tokens, which is most of it and so is not copied out.
    file: Vec<u8>,
    token_table: Range<usize>,
    /// What is added to the token at each position.
    positions: Vec<f32>,
    norm: LayerNorm,
    layers: Vec<Layer>,
    width: usize,
    inner_width: usize,
    heads: usize,
    pooling: Pooling,
}

struct Layer {
    query_key_value: Linear,
    attended: Linear,
    attention_norm: LayerNorm,
    expand: Linear,
    contract: Linear,
    output_norm: LayerNorm,
}

impl Bert {
    pub(super) fn new(architecture: &Architecture, file: Vec<u8>) -> Result<Self, InvalidModel> {
        let (config, width) = (&architecture.config, architecture.config.hidden_size);
        let tensors = SafeTensors::deserialize(&file).map_err(|error| ModelFile::Weights.invalid(error))?;
        let weights = Weights { tensors, config };
        let table = |name: &str, rows| weights.bytes(&format!("embeddings.{name}_embeddings.weight"), &[rows, width]);
        let tokens = table("word", config.vocab_size)?;
        let start = tokens.as_ptr().addr() - file.as_ptr().addr();
        let first_segment = floats(table("token_type", config.type_vocab_size)?).take(width).cycle();
        let positions = floats(table("position", config.max_position_embeddings)?).zip(first_segment);
        Ok(Self {
            token_table: start..start + tokens.len(),
            positions: positions.map(|(position, segment)| position + segment).collect(),
            norm: weights.norm("embeddings")?,
            layers: (0..config.num_hidden_layers).map(|index| weights.layer(index)).collect::<Result<_, _>>()?,
            width,
            inner_width: config.intermediate_size,
            heads: config.num_attention_heads,
            pooling: architecture.pooling,
            file,
        })
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    pub(super) fn bytes(&self) -> usize {
        2 * self.file.len() - self.token_table.len()
    }

    /// A unit vector for each sequence of tokens, and zero for an empty one.
    pub(super) fn embed(&self, sequences: &[&[u32]], progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let (width, table) = (self.width, &self.file[self.token_table.clone()]);
        let (mut hidden, mut spans) = (Vec::new(), Vec::new());
        for (row, sequence) in sequences.iter().enumerate().filter(|(_, sequence)| !sequence.is_empty()) {
            let start = hidden.len();
            for (&token, position) in sequence.iter().zip(self.positions.chunks_exact(width)) {
                hidden.extend(floats(&table[4 * width * token as usize..]).zip(position).map(|(a, b)| a + b));
            }
            spans.push((row, start..hidden.len()));
        }
        self.norm.apply(&mut hidden);

        let tokens = hidden.len() / width;
        let (mut wide, mut attended) = (vec![0.0; tokens * self.inner_width.max(3 * width)], vec![0.0; hidden.len()]);
        let mut attention = Attention::new(width, self.heads);
        for layer in &self.layers {
            progress.checkpoint()?;
            let projected = &mut wide[..3 * hidden.len()];
            layer.query_key_value.apply(&hidden, projected);
            for (_, span) in &spans {
                attention.apply(&projected[3 * span.start..3 * span.end], &mut attended[span.clone()]);
            }
            layer.attended.add_to(&attended, &mut hidden);
            layer.attention_norm.apply(&mut hidden);

            let expanded = &mut wide[..tokens * self.inner_width];
            layer.expand.apply(&hidden, expanded);
            Gelu {}.map_mut(expanded);
            layer.contract.add_to(expanded, &mut hidden);
            layer.output_norm.apply(&mut hidden);
        }

        let mut vectors = Array2::zeros((sequences.len(), width));
        for (row, span) in spans {
            let tokens = ArrayView2::from_shape((span.len() / width, width), &hidden[span]).expect("whole rows");
            let pooled = match self.pooling {
                Pooling::Mean => tokens.sum_axis(Axis(0)),
                Pooling::FirstToken => tokens.slice(s![0, ..]).to_owned(),
            };
            let length = pooled.iter().map(|number| number * number).sum::<f32>().sqrt();
            vectors.row_mut(row).assign(&(pooled / length.max(f32::MIN_POSITIVE)));
        }
        Ok(vectors)
    }
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> + Clone {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
}

/// Tensors by the names that the `transformers` library gives them.
struct Weights<'a> {
    tensors: SafeTensors<'a>,
    config: &'a Config,
}

impl<'a> Weights<'a> {
    fn bytes(&self, name: &str, shape: &[usize]) -> Result<&'a [u8], InvalidModel> {
        let tensor = self.tensors.tensor(name).map_err(|error| ModelFile::Weights.invalid(error))?;
        if tensor.dtype() == Dtype::F32 && tensor.shape() == shape {
            return Ok(tensor.data());
        }
        let found = format!("{} {:?}", tensor.dtype(), tensor.shape());
        Err(ModelFile::Weights.invalid(format!("`{name}` is {found}, where F32 {shape:?} is needed")))
    }

    /// The layers of these names, with their outputs side by side.
    fn linear(&self, prefix: &str, names: &[&str], inputs: usize, outputs: usize) -> Result<Linear, InvalidModel> {
        let (mut weights, mut bias) = (Vec::new(), Vec::new());
        for name in names {
            weights.extend(floats(self.bytes(&format!("{prefix}.{name}.weight"), &[outputs, inputs])?));
            bias.extend(floats(self.bytes(&format!("{prefix}.{name}.bias"), &[outputs])?));
        }
        Ok(Linear::new(&weights, bias))
    }

    fn norm(&self, prefix: &str) -> Result<LayerNorm, InvalidModel> {
        let part = |name| self.bytes(&format!("{prefix}.LayerNorm.{name}"), &[self.config.hidden_size]).map(floats);
        let (scale, bias) = (part("weight")?.collect(), part("bias")?.collect());
        Ok(LayerNorm { scale, bias, epsilon: self.config.layer_norm_eps })
    }

    fn layer(&self, index: usize) -> Result<Layer, InvalidModel> {
        let (width, inner_width) = (self.config.hidden_size, self.config.intermediate_size);
        let layer = format!("encoder.layer.{index}");
        let projections = ["attention.self.query", "attention.self.key", "attention.self.value"];
        Ok(Layer {
            query_key_value: self.linear(&layer, &projections, width, width)?,
            attended: self.linear(&layer, &["attention.output.dense"], width, width)?,
            attention_norm: self.norm(&format!("{layer}.attention.output"))?,
            expand: self.linear(&layer, &["intermediate.dense"], width, inner_width)?,
            contract: self.linear(&layer, &["output.dense"], inner_width, width)?,
            output_norm: self.norm(&format!("{layer}.output"))?,
        })
    }
}
