//! A job's input, already checked: the methods rely on everything that is stated here.

use ndarray::Array2;

use super::{Interpretation, Method, Options, OwnTable, ScoreKind};
use crate::features::{Content, Strings};

/// Beside a confidence, another class gets at most this share of it, so that the label stays the best.
const BELOW_LABEL: f32 = 0.9999;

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
    pub interpretation: Interpretation,
    /// What the reader noticed and the user should know.
    pub warnings: Vec<String>,
    /// A row for each of `documents`. No method reads it.
    pub table: Option<OwnTable>,
}

/// Documents to label. Every field has an entry for each of them.
#[derive(Debug, Clone, PartialEq)]
pub struct Documents {
    /// Each id as JSON (`"r-1"` with its quotes, or `17`), so that it goes back as it came.
    pub ids: Strings,
    pub content: Content,
    /// Sorted by name.
    pub black_boxes: Vec<BlackBox>,
    /// The `predicted` label, or else the best class of the black boxes' mean. `None` where none of them has an
    /// answer, and everywhere without a black box.
    pub original_labels: Vec<Option<u32>>,
    pub known_labels: Vec<Option<u32>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BlackBox {
    /// The key in `sources`; empty for plain `scores` or `predicted`.
    pub name: String,
    /// Documents by classes, in standard layout. Rows are finite and sum to 1; a bare label is a row with one 1, an
    /// answer that names several classes is shared among them, and a row with no answer is uniform.
    pub probabilities: Array2<f32>,
    /// It gave nothing but labels, with or without a confidence.
    pub labels_only: bool,
    /// Only with `labels_only`: how sure it says it is of each label, from 0 to 1; NaN where it does not say.
    pub confidences: Option<Vec<f32>>,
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
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EncoderStamp {
    pub name: String,
    pub digest: u64,
}

impl BlackBox {
    /// Whether it prefers any class to another for this document.
    pub fn has_answer(&self, row: usize) -> bool {
        let row = self.probabilities.row(row);
        row.len() == 1 || row.iter().any(|&probability| probability != row[0])
    }

    /// Takes each confidence as its label's probability, and shares the rest among the other classes.
    pub fn into_scores(mut self) -> Self {
        let Some(confidences) = self.confidences.take() else { return self };
        let rows = self.probabilities.rows_mut().into_iter().zip(confidences);
        for (mut row, confidence) in rows.filter(|(_, confidence)| !confidence.is_nan()) {
            let others = row.iter().filter(|&&share| share == 0.0).count() as f32;
            let each = confidence / (row.len() as f32 - others);
            let rest = ((1.0 - confidence) / others.max(1.0)).min(each * BELOW_LABEL);
            let (total, uniform) =
                (f64::from(confidence) + f64::from(rest) * f64::from(others), 1.0 / row.len() as f32);
            let scaled = |share: f32| if total > 0.0 { (f64::from(share) / total) as f32 } else { uniform };
            row.mapv_inplace(|share| scaled(if share == 0.0 { rest } else { each }));
        }
        Self { labels_only: false, ..self }
    }
}

impl Documents {
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// How many have a black box, and no answer from it.
    pub fn unanswered(&self) -> usize {
        if self.black_boxes.is_empty() {
            0
        } else {
            self.original_labels.iter().filter(|label| label.is_none()).count()
        }
    }
}
