//! What documents say, as the user sent it.

use ndarray::Array2;

use super::Strings;
use crate::denoise::SparseRows;

/// The content of a list of documents. Each part that is present has one entry for every document.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Content {
    pub terms: Option<Terms>,
    /// An embedding in each row.
    pub vectors: Option<Array2<f32>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Terms {
    Texts(Strings),
    /// Weights by feature: column `j` of `rows` is the feature `names[j]`. Names are distinct.
    Features {
        names: Strings,
        rows: SparseRows,
    },
}

impl Content {
    pub fn from_texts<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Self {
        Self { terms: Some(Terms::Texts(texts.into_iter().collect())), vectors: None }
    }

    pub fn len(&self) -> usize {
        match (&self.terms, &self.vectors) {
            (Some(Terms::Texts(texts)), _) => texts.len(),
            (Some(Terms::Features { rows, .. }), _) => rows.len(),
            (None, vectors) => vectors.as_ref().map_or(0, Array2::nrows),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn texts(&self) -> Option<&Strings> {
        match &self.terms {
            Some(Terms::Texts(texts)) => Some(texts),
            _ => None,
        }
    }

    pub fn shape(&self) -> ContentShape {
        ContentShape {
            texts: self.texts().is_some(),
            features: matches!(self.terms, Some(Terms::Features { .. })),
            vector_length: self.vectors.as_ref().map(Array2::ncols),
        }
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        let terms = match &self.terms {
            Some(Terms::Texts(texts)) => texts.joined().len() + 8 * texts.len(),
            Some(Terms::Features { names, rows }) => names.joined().len() + 8 * (rows.len() + rows.non_zeros()),
            None => 0,
        };
        terms + self.vectors.as_ref().map_or(0, |vectors| 4 * vectors.len())
    }
}

/// Which parts a [`Content`] has. Documents that are read together, or by one model, have the same shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ContentShape {
    pub texts: bool,
    pub features: bool,
    pub vector_length: Option<usize>,
}
