//! `mda`'s classifier: layers of denoisers, and a logistic regression on the outputs of them all.

use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};

use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use crate::adapt::word_weights::WordWeights;
use crate::denoise::{Correction, Form, Layer, Reconstruction, Rows, add_product};
use crate::features::{Corpus, Vocabulary, Weighting};
use crate::progress::{Canceled, Progress};

pub(super) const KIND: &str = "layers";

/// A layer's outputs are held for at most this many numbers at a time.
const CELLS_AT_A_TIME: usize = 1 << 24;
/// Log-odds that no evidence makes up for.
const RULED_OUT: f32 = -1e4;

#[derive(Debug, Clone)]
pub(in crate::adapt) struct Layers {
    /// Its weights are the whole classifier made linear around the mean labelled document, and are only shown.
    pub(in crate::adapt) words: WordWeights,
    pub(in crate::adapt) has_vectors: bool,
    pub(in crate::adapt) layers: Vec<Layer>,
    /// The outputs of each layer in turn, by `classes`.
    pub(in crate::adapt) weights: Array2<f32>,
    pub(in crate::adapt) bias: Array1<f32>,
    /// Those of the batch's classes that it was trained on. It rules out the others.
    pub(in crate::adapt) classes: Vec<u32>,
}

/// How many documents go through layers of this width together.
pub(in crate::adapt) fn rows_at_a_time(width: usize) -> usize {
    (CELLS_AT_A_TIME / width.max(1)).clamp(32, 8192)
}

/// Each document's terms, then its vector if the source documents have vectors.
pub(in crate::adapt) fn inputs_of_layers(
    corpus: &Corpus,
    vocabulary: &Vocabulary,
    weighting: Weighting,
    has_vectors: bool,
    progress: &dyn Progress,
) -> Result<Rows, Canceled> {
    let dense = corpus.vectors().filter(|_| has_vectors).cloned().unwrap_or_else(|| Array2::zeros((corpus.len(), 0)));
    Ok(Rows { sparse: vocabulary.rows(corpus, weighting, progress)?, dense })
}

impl Layers {
    fn width(&self) -> usize {
        self.weights.nrows() / self.layers.len()
    }

    /// Documents by `classes`.
    fn classify(&self, mut rows: Rows, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let mut scores = Array2::zeros((rows.len(), self.classes.len())) + &self.bias;
        for (layer, weights) in self.layers.iter().zip(self.weights.axis_chunks_iter(Axis(0), self.width())) {
            rows = Rows::from_dense(layer.apply(&rows, progress)?);
            add_product(scores.view_mut(), rows.dense.view(), weights, progress)?;
        }
        // Features too large for single precision say nothing.
        for mut row in scores.rows_mut().into_iter().filter(|row| row.iter().any(|score| score.is_nan())) {
            row.fill(0.0);
        }
        Ok(scores)
    }
}

impl Scorer for Layers {
    fn score(&self, piece: &Piece, informed: &mut [bool], progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let WordWeights { vocabulary, weighting, weights } = &self.words;
        let mut scores = Array2::from_elem((informed.len(), weights.ncols()), RULED_OUT);
        for places in Vec::from_iter(0..informed.len()).chunks(rows_at_a_time(self.width())) {
            let corpus = piece.corpus.select(places);
            let inputs = inputs_of_layers(&corpus, vocabulary, *weighting, self.has_vectors, progress)?;
            for (&place, terms) in places.iter().zip(inputs.sparse.rows()) {
                informed[place] |= self.has_vectors || !terms.is_empty();
            }
            for ((row, column), &score) in self.classify(inputs, progress)?.indexed_iter() {
                scores[[places[row], self.classes[column] as usize]] = score;
            }
        }
        Ok(scores)
    }

    fn word_weights(&self) -> Option<&WordWeights> {
        Some(&self.words)
    }
}

impl Stored for Layers {
    fn to_record(&self) -> Record {
        Record::default()
            .with("kind", KIND)
            .with_part("words", &self.words)
            .with("has_vectors", self.has_vectors)
            .with_parts("layers", &self.layers)
            .with_array("weights", &self.weights)
            .with_array("bias", &self.bias)
            .with_list("classes", &self.classes)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self {
            words: record.part("words")?,
            has_vectors: record.value("has_vectors")?,
            layers: record.parts("layers")?,
            weights: record.array("weights")?,
            bias: record.array("bias")?,
            classes: record.list("classes")?,
        })
    }
}

impl Stored for Layer {
    fn to_record(&self) -> Record {
        let (Reconstruction { noise, ridge, penalties, form }, Correction { left, right, bias, scale }) =
            (&self.plain, &self.correction);
        let record = Record::default();
        let record = match form {
            Form::Primal { inverse } => record.with("form", "primal").with_array("inverse", inverse),
            Form::Dual { gain, rows } => {
                record.with("form", "dual").with_array("gain", gain).with_part("rows", &**rows)
            }
            Form::Iterative { rows } => record.with("form", "iterative").with_part("rows", &**rows),
        };
        record
            .with("noise", noise)
            .with("ridge", ridge)
            .with_array("penalties", penalties)
            .with_array("left", left)
            .with_array("right", right)
            .with_array("bias", bias)
            .with("scale", scale)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        let form = match record.value::<String>("form")?.as_str() {
            "primal" => Form::Primal { inverse: record.array("inverse")? },
            "dual" => Form::Dual { gain: record.array("gain")?, rows: Arc::new(record.part("rows")?) },
            "iterative" => Form::Iterative { rows: Arc::new(record.part("rows")?) },
            _ => return Err(Unreadable("form".into())),
        };
        Ok(Self {
            plain: Reconstruction {
                noise: record.value("noise")?,
                ridge: record.value("ridge")?,
                penalties: record.array("penalties")?,
                form,
            },
            correction: Correction {
                left: record.array("left")?,
                right: record.array("right")?,
                bias: record.array("bias")?,
                scale: record.value("scale")?,
            },
        })
    }
}
