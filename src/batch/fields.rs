//! A document's fields, whichever columns or keys they came from.

use super::tape::Node;
use crate::adapt::ScoreKind;

/// A field is `None` if the document lacks it. So is a blank one, except a text and the classifier's output, where a
/// blank says something.
#[derive(Default)]
pub(super) struct Fields<'a> {
    pub id: Option<Node<'a>>,
    pub text: Option<Node<'a>>,
    /// Joined to `text`.
    pub more_texts: Vec<Node<'a>>,
    pub features: Option<Node<'a>>,
    pub vector: Option<Node<'a>>,
    pub scores: Option<GivenScores<'a>>,
    pub sources: Option<GivenSources<'a>>,
    pub predicted: Option<Node<'a>>,
    pub confidence: Option<Node<'a>>,
    pub known_label: Option<Node<'a>>,
    pub label: Option<Node<'a>>,
    pub domain: Option<Node<'a>>,
    pub truth: Option<Node<'a>>,
}

/// A record's cells; `None` for a key that a JSON document lacks.
pub(super) type Cells<'a> = [Option<Node<'a>>];

#[derive(Clone, Copy)]
pub(super) enum GivenScores<'a> {
    /// Any form that a classifier gives.
    Value(Node<'a>),
    /// The same from a column that only its name recommends, and that may be a customer's rating. Its kind, if the
    /// columns around it tell.
    Unproven(Node<'a>, Option<ScoreKind>),
    /// A column for each class.
    Cells { cells: &'a Cells<'a>, columns: &'a [ClassColumn] },
    /// The score of one of two classes.
    OfClass { is_first: bool, score: Node<'a> },
}

#[derive(Debug, Clone)]
pub(super) struct ClassColumn {
    pub column: usize,
    pub header: String,
    /// The number of the class's name.
    pub class: u32,
}

#[derive(Clone, Copy)]
pub(super) enum GivenSources<'a> {
    /// An object of each black box's name to its output.
    Value(Node<'a>),
    /// A column for each black box, with its name.
    Cells { cells: &'a Cells<'a>, columns: &'a [(usize, String)] },
}
