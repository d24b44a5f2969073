//! Collects what documents say: texts or features, and vectors.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use ndarray::Array2;

use super::error::quoted;
use super::fields::Fields;
use super::printed::unpack;
use super::tape::{Node, Tape};
use super::{Error, Limits};
use crate::denoise::SparseRows;
use crate::features::{Content, ContentShape, Interner, Strings, Terms};

/// The solvers sum squares of these numbers in single precision.
const LARGEST_WEIGHT: f64 = 1e12;

#[derive(Debug, Clone, Default)]
pub(super) struct ContentColumns {
    /// That of the first sound document.
    shape: Option<ContentShape>,
    count: usize,
    texts: String,
    /// Where each document's text or features end.
    ends: Vec<u64>,
    feature_names: Interner,
    features: Vec<(u32, f32)>,
    vectors: Vec<f32>,
    scratch: Tape,
    decoded: Vec<u8>,
}

impl ContentColumns {
    /// Memory that is never written costs nothing, so a generous guess is harmless, and so is a refusal.
    pub fn expect_text(&mut self, bytes: u64) {
        let _ = self.texts.try_reserve_exact(bytes as usize);
    }

    pub fn push(&mut self, fields: &Fields, limits: &Limits) -> Result<(), Error> {
        let text = fields.text.filter(|text| fields.features.is_none() || !text.is_blank());
        match (text, fields.features) {
            (Some(_), Some(_)) => return Err(Error::invalid_document("it has both `text` and `features`; keep one")),
            (Some(text), None) => self.push_text(text, &fields.more_texts)?,
            (None, Some(features)) => self.push_features(features, limits)?,
            (None, None) if fields.vector.is_some() => {}
            (None, None) => {
                return Err(Error::invalid_document(
                    "`text` is missing; give it, `features` or `vector`, or choose another with `text_column`",
                ));
            }
        }
        let vector_length = fields.vector.map(|vector| self.push_vector(vector, limits)).transpose()?;
        let shape = ContentShape { texts: text.is_some(), features: fields.features.is_some(), vector_length };
        self.count += 1;
        check_shape(shape, *self.shape.get_or_insert(shape), "the documents before it").map_err(Error::invalid_document)
    }

    /// Each part of a text is a line of its own.
    fn push_text(&mut self, first: Node, more: &[Node]) -> Result<(), Error> {
        let start = self.texts.len();
        for part in [&first].into_iter().chain(more).filter(|part| !matches!(part, Node::Null | Node::Text(""))) {
            let refusal = || Error::invalid_document(format!("`text` must be a string, not {}", part.describe()));
            self.texts.extend((self.texts.len() > start).then_some('\n'));
            self.texts.push_str(&part.text().ok_or_else(refusal)?);
        }
        self.ends.push(self.texts.len() as u64);
        Ok(())
    }

    fn push_features(&mut self, features: Node, limits: &Limits) -> Result<(), Error> {
        let members = match unpack(features, limits, &mut self.scratch) {
            Node::Object(members) => members,
            other => {
                return Err(Error::invalid_document(format!(
                    "`features` must be an object of name to weight, not {}; a list of numbers goes in `vector`",
                    other.describe()
                )));
            }
        };
        // A Parquet struct has every feature in every row, null where the document lacks it.
        for (name, node) in members.filter(|(_, node)| !matches!(node, Node::Null)) {
            let weight = weight(node).map_err(|error| error.at(format_args!("{} in `features`", quoted(name))))?;
            if weight != 0.0 {
                self.features.push((self.feature_names.intern(name), weight));
            }
        }
        self.ends.push(self.features.len() as u64);
        Ok(())
    }

    fn push_vector(&mut self, vector: Node, limits: &Limits) -> Result<usize, Error> {
        let start = self.vectors.len();
        let mut push = |node| weight(node).map(|value| self.vectors.push(value)).map_err(|error| error.at("`vector`"));
        self.decoded.clear();
        match unpack(vector, limits, &mut self.scratch) {
            Node::List(mut numbers) => numbers.try_for_each(push)?,
            Node::Text(text) if BASE64.decode_vec(text, &mut self.decoded).is_ok() => {
                if let (floats, []) = self.decoded.as_chunks() {
                    floats.iter().try_for_each(|&bytes| push(Node::Number(f32::from_le_bytes(bytes).into())))?;
                }
            }
            _ => {}
        }
        match self.vectors.len() - start {
            0 => Err(Error::invalid_document("`vector` must be a list of numbers, or little-endian float32 in base64")),
            length => Ok(length),
        }
    }

    /// `None` if there were no documents. Every push must have succeeded.
    pub fn finish(mut self) -> Option<Content> {
        let shape = self.shape?;
        let vectors = shape.vector_length.map(|length| {
            Array2::from_shape_vec((self.count, length), std::mem::take(&mut self.vectors)).expect("equal lengths")
        });
        let terms = if shape.texts {
            Some(Terms::Texts(Strings::from_parts(self.texts, self.ends).expect("the ends cut the texts")))
        } else {
            shape.features.then(|| self.sorted_features())
        };
        Some(Content { terms, vectors })
    }

    /// Features in the order of their names, so that neither the documents' order nor their keys' matters.
    fn sorted_features(&mut self) -> Terms {
        let (names, ranks) = sorted(self.feature_names.strings());
        let (mut rows, mut start) = (SparseRows::new(names.len()), 0);
        for &end in &self.ends {
            let row = &mut self.features[std::mem::replace(&mut start, end as usize)..end as usize];
            row.iter_mut().for_each(|(feature, _)| *feature = ranks[*feature as usize]);
            row.sort_by_key(|&(feature, _)| feature);
            // A repeated key means its last value, as in any JSON object.
            rows.push_row(row.chunk_by(|a, b| a.0 == b.0).map(|repeats| repeats[repeats.len() - 1]));
        }
        Terms::Features { names, rows }
    }
}

/// The names in order, and where each one went.
pub(super) fn sorted(names: &Strings) -> (Strings, Vec<u32>) {
    let mut order: Vec<_> = (0..names.len()).collect();
    order.sort_unstable_by_key(|&number| names.get(number));
    let mut ranks = vec![0; order.len()];
    (0..).zip(&order).for_each(|(rank, &number)| ranks[number] = rank);
    (order.iter().map(|&number| names.get(number)).collect(), ranks)
}

#[inline]
fn weight(node: Node) -> Result<f32, Error> {
    match node.number() {
        Some(value) if value.abs() <= LARGEST_WEIGHT => Ok(value as f32),
        _ => Err(Error::invalid_document(format!("a value is {}; give a number within ±1e12", node.describe()))),
    }
}

#[inline]
pub(super) fn check_shape(shape: ContentShape, expected: ContentShape, others: &str) -> Result<(), String> {
    let describe = |shape: ContentShape| {
        let terms = [(shape.texts, "`text`"), (shape.features, "`features`")].into_iter().filter(|(has, _)| *has);
        let vector = shape.vector_length.map(|length| format!("a `vector` of {length} numbers"));
        terms.map(|(_, name)| name.to_owned()).chain(vector).collect::<Vec<_>>().join(" and ")
    };
    if shape == expected {
        return Ok(());
    }
    Err(format!("it has {}, but {others} have {}; give all of them the same", describe(shape), describe(expected)))
}
