//! The kind of a batch's input: what its documents consist of, and what the black boxes say of them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::adapt::Documents;

/// Batches of one kind can be fitted as one. It is stored in a job's row.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Kind {
    texts: bool,
    features: bool,
    vector_length: Option<usize>,
    /// Each one's name, and whether it gives labels alone.
    black_boxes: Vec<(String, bool)>,
}

impl Kind {
    pub fn of(documents: &Documents) -> Self {
        let shape = documents.content.shape();
        let black_boxes = documents.black_boxes.iter().map(|one| (one.name.clone(), one.labels_only)).collect();
        Self { texts: shape.texts, features: shape.features, vector_length: shape.vector_length, black_boxes }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let terms = [(self.texts, "texts"), (self.features, "features")].into_iter().filter(|(has, _)| *has);
        let vectors = self.vector_length.map(|length| format!("vectors of {length} numbers"));
        let content = Vec::from_iter(terms.map(|(_, name)| name.to_owned()).chain(vectors)).join(" and ");
        let output = |(name, labels_only): &(String, bool)| {
            let what = if *labels_only { "labels" } else { "scores" };
            if name.is_empty() { what.to_owned() } else { format!("{what} from {name:?}") }
        };
        let outputs = Vec::from_iter(self.black_boxes.iter().map(output)).join(", ");
        write!(formatter, "{content} with {}", if outputs.is_empty() { "no classifier's output" } else { &outputs })
    }
}
