//! The forms in which classifiers give their scores, each reduced to one row of a column.

use super::{ScoreColumn, Shape};
use crate::batch::classes::{Names, Use};
use crate::batch::error::quoted;
use crate::batch::tape::{Items, Members, Node};
use crate::batch::{Error, Limits};

/// Stands for the logarithm of zero, and leaves room for arithmetic.
const LOWEST_SCORE: f64 = -1e30;

/// The members of an object that make it a vendor's form and not a map of class to score.
#[derive(Default)]
struct Form<'a> {
    wrapped: Option<Node<'a>>,
    labels: Option<Items<'a>>,
    scores: Option<Items<'a>>,
    label: Option<Node<'a>>,
    score: Option<Node<'a>>,
    compound: Option<Node<'a>>,
    has_magnitude: bool,
    has_vader_parts: bool,
}

impl<'a> Form<'a> {
    fn of(members: Members<'a>) -> Self {
        let mut form = Self::default();
        for (key, node) in members {
            match (key, node) {
                ("labels" | "displayNames" | "display_names", Node::List(labels)) => form.labels = Some(labels),
                ("scores" | "confidences", Node::List(scores)) => form.scores = Some(scores),
                (
                    "SentimentScore" | "Classes" | "Labels" // Amazon Comprehend
                    | "confidenceScores" | "confidence_scores" | "class" | "classifications" // Azure AI Language
                    | "categories" | "documentSentiment" | "document_sentiment" // Google Natural Language
                    | "cats" | "top_logprobs" | "scores",
                    Node::List(_) | Node::Object(_),
                ) if form.wrapped.is_none_or(is_empty_list) => form.wrapped = Some(node),
                (
                    "label" | "Name" | "name" | "category" | "token" | "predicted",
                    Node::Text(_) | Node::Integer(_) | Node::Bool(_),
                ) => form.label = Some(node),
                ("score" | "Score" | "confidence" | "confidenceScore" | "confidence_score" | "logprob", _) => {
                    form.score = Some(node);
                }
                ("compound", _) => form.compound = Some(node),
                ("neu", _) => form.has_vader_parts = true,
                ("magnitude", _) => form.has_magnitude = true,
                _ => {}
            }
        }
        form
    }

    fn polarity(&self) -> Option<Node<'a>> {
        self.compound.filter(|_| self.has_vader_parts).or(self.score.filter(|_| self.has_magnitude))
    }
}

fn is_empty_list(node: Node) -> bool {
    matches!(node, Node::List(items) if items.count() == 0)
}

/// Appends one document's values and names to a column.
pub(super) struct RowReader<'a> {
    pub column: &'a mut ScoreColumn,
    pub names: &'a mut Names,
    pub limits: &'a Limits,
}

impl RowReader<'_> {
    pub fn read(&mut self, scores: Node) -> Result<Shape, Error> {
        match scores {
            Node::List(items) => self.list(items),
            Node::Object(members) => self.object(members),
            lone => self.value(lone, |_| "it".to_owned()).map(|()| Shape::Lone),
        }
    }

    fn list(&mut self, items: Items) -> Result<Shape, Error> {
        let mut rest = items;
        match (rest.next(), rest.next(), rest.next()) {
            (Some(only @ (Node::List(_) | Node::Object(_))), None, _) if !is_pair(only) => return self.read(only),
            // fastText's own pair of lists.
            (Some(Node::List(labels)), Some(Node::List(scores)), None) if all_words(labels) => {
                self.parallel(labels, scores)?;
            }
            (Some(Node::List(_) | Node::Object(_)), ..) => { items }.try_for_each(|entry| self.entry(entry))?,
            _ => {
                for (index, score) in items.enumerate() {
                    self.value(score, |_| format!("score {}", index + 1))?;
                }
                return Ok(Shape::Positional);
            }
        }
        Ok(Shape::Named)
    }

    fn object(&mut self, mut members: Members) -> Result<Shape, Error> {
        let form = Form::of(members);
        if let Some(polarity) = form.polarity() {
            self.column.is_polarity = true;
            return self.value(polarity, |_| "it".to_owned()).map(|()| Shape::Lone);
        }
        match form {
            Form { labels: Some(labels), scores: Some(scores), .. } => self.parallel(labels, scores)?,
            Form { wrapped: Some(scores), .. } => return self.read(scores),
            Form { scores: Some(scores), .. } => return self.list(scores),
            Form { label: Some(label), score: Some(score), .. } => self.named(label, score)?,
            _ => members.try_for_each(|(class, score)| self.named(Node::Text(class), score))?,
        }
        Ok(Shape::Named)
    }

    fn entry(&mut self, entry: Node) -> Result<(), Error> {
        let pair = match entry {
            Node::Object(members) => {
                let form = Form::of(members);
                form.label.zip(form.score)
            }
            Node::List(mut items) if is_pair(entry) => items.next().zip(items.next()),
            _ => None,
        };
        let refusal = || Error::invalid_document("each entry of the list must have a `label` and a `score`");
        pair.ok_or_else(refusal).and_then(|(label, score)| self.named(label, score))
    }

    fn parallel(&mut self, labels: Items, scores: Items) -> Result<(), Error> {
        match (labels.count(), scores.count()) {
            (named, scored) if named == scored => {
                labels.zip(scores).try_for_each(|(label, score)| self.named(label, score))
            }
            (named, scored) => Err(Error::invalid_document(format!("there are {named} labels and {scored} scores"))),
        }
    }

    fn named(&mut self, label: Node, score: Node) -> Result<(), Error> {
        let name = self.names.label("label", label, Use::Scored, self.limits)?;
        self.numbered(name, score)
    }

    #[inline]
    pub fn numbered(&mut self, name: u32, score: Node) -> Result<(), Error> {
        self.column.names.push(name);
        self.value(score, |names| format!("the score of {}", quoted(names.get(name))))
    }

    #[inline]
    pub fn value(&mut self, score: Node, which: impl FnOnce(&Names) -> String) -> Result<(), Error> {
        match score.number().map(|value| value.max(LOWEST_SCORE)) {
            Some(value) if value <= -LOWEST_SCORE => {
                self.column.values.push(value as f32);
                Ok(())
            }
            value => {
                let wanted = if value.is_some() { "a number up to 1e30" } else { "a number" };
                Err(Error::invalid_document(format!("{} is {}; give {wanted}", which(self.names), score.describe())))
            }
        }
    }
}

fn is_word(node: Node) -> bool {
    matches!(node, Node::Text(_)) && !node.is_blank() && node.number().is_none()
}

fn all_words(mut items: Items) -> bool {
    items.all(is_word)
}

/// Like `["spam", 0.8]`.
fn is_pair(node: Node) -> bool {
    matches!(node, Node::List(items) if items.count() == 2 && { items }.next().is_some_and(is_word))
}
