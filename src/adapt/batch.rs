//! A job's input, already checked: the methods rely on everything that is stated here.

use ndarray::Array2;

use super::{Method, Options, ScoreKind};
use crate::features::{Content, Strings};

#[derive(Debug, Clone, PartialEq)]
pub struct Batch {
    /// At least one, distinct. Everywhere else a class is its position in this list.
    pub classes: Vec<String>,
    /// At least one. They have no black box only if there is a `source`.
    pub documents: Documents,
    /// Labelled documents of other domains, with content of the same shape as `documents`.
    pub source: Option<SourceDocuments>,
    /// More documents of the target domain, which join the fit on a `source` and get no label.
    pub unlabeled: Option<Content>,
    pub method: Method,
    /// In range, and naming only classes of the batch.
    pub options: Options,
    /// How the scores were read, whether stated or inferred. `None` if there were none.
    pub score_kind: Option<ScoreKind>,
    /// What the reader noticed and the user should know.
    pub warnings: Vec<String>,
}

/// Documents to label. Every field has an entry for each of them.
#[derive(Debug, Clone, PartialEq)]
pub struct Documents {
    /// Each id as JSON (`"r-1"` with its quotes, or `17`), so that it goes back as it came.
    pub ids: Strings,
    pub content: Content,
    /// Sorted by name.
    pub black_boxes: Vec<BlackBox>,
    /// The `predicted` label, or else the best class of the black boxes' mean. `None` without a black box.
    pub original_labels: Option<Vec<u32>>,
    pub known_labels: Vec<Option<u32>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BlackBox {
    /// The key in `sources`; empty for plain `scores` or `predicted`.
    pub name: String,
    /// Documents by classes, in standard layout. Rows are finite and sum to 1; a bare label is a row with one 1.
    pub probabilities: Array2<f32>,
    /// It gave nothing but bare labels.
    pub labels_only: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SourceDocuments {
    pub content: Content,
    /// At least two classes occur.
    pub labels: Vec<u32>,
    /// Each document's domain, numbered from 0 without gaps in the order of the domains' names.
    pub domains: Vec<u32>,
}

/// What an encoder made of a batch's texts.
pub struct Embeddings {
    pub encoder: EncoderStamp,
    /// A row for each of [`Batch::documents`].
    pub vectors: Array2<f32>,
}

/// Tells an encoder from every other, even one of the same name.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct EncoderStamp {
    pub name: String,
    pub digest: u64,
}

impl Documents {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }
}
