//! A classifier's output for one document, as it came: sparse, unscaled, and with names that may be no class.

use crate::adapt::ScoreKind;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Shape {
    /// No answer.
    #[default]
    Nothing,
    /// Names, and no value.
    Labels,
    /// Names, and one value that came with them.
    Beside,
    /// A name for each value.
    Named,
    /// A language model's tokens, each with its log-probability. If it wrote several in a row, its whole answer comes
    /// first, and each token that it wrote comes before the alternatives to it; those entries have NaN.
    Tokens,
    /// A value for each class, in their order.
    Positional,
    /// One value, the second class's.
    Lone,
    /// One value, the first class's.
    LoneOfFirst,
}

/// Where a value that stands beside a label came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Origin {
    /// The document's `scores`.
    #[default]
    Scores,
    /// A column that may have nothing to do with the classifier.
    Unproven,
    Confidence,
    /// The same entry as the label.
    Entry,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Output {
    pub shape: Shape,
    pub names: Vec<u32>,
    pub values: Vec<f32>,
    /// What the vendor's form says that the values are.
    pub kind: Option<ScoreKind>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub shape: Shape,
    pub names: &'a [u32],
    pub values: &'a [f32],
}

impl Output {
    pub fn clear(&mut self) {
        self.names.clear();
        self.values.clear();
        (self.shape, self.kind) = (Shape::Nothing, None);
    }
}
