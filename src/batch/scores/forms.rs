//! From a value to the classifier's output, in whatever form it was given.

use super::output::{Output, Shape};
use super::vendors::Form;
use crate::adapt::ScoreKind;
use crate::batch::classes::{Names, is_no_answer};
use crate::batch::error::quoted;
use crate::batch::fields::{Cells, ClassColumn};
use crate::batch::printed::unpack;
use crate::batch::tape::{Items, Members, Node, Tape};
use crate::batch::{Error, Limits};

/// Stands for the logarithm of zero, and leaves room for arithmetic.
const LOWEST_SCORE: f64 = -1e30;
/// Rasa puts this first in a ranking that it distrusts, with a confidence that is no share of the whole.
const RASA_FALLBACK: &str = "nlu_fallback";

/// What a plain string or number is taken for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expect {
    Scores,
    Label,
    /// A label, within a vendor's form.
    Inner,
}

/// Appends to `output`. Each method returns the shape of what it appended.
pub(super) struct Reader<'a> {
    pub output: &'a mut Output,
    pub names: &'a mut Names,
    pub limits: &'a Limits,
}

impl Reader<'_> {
    pub fn read(&mut self, node: Node, expect: Expect) -> Result<Shape, Error> {
        match node {
            Node::List(items) => self.list(items, expect),
            Node::Object(members) => self.object(members, expect),
            _ if node.is_blank() => Ok(Shape::Nothing),
            _ => match unpack(node, self.limits, &mut Tape::default()) {
                value @ (Node::List(_) | Node::Object(_)) => {
                    self.read(value, if expect == Expect::Inner { Expect::Label } else { expect })
                }
                value if expect == Expect::Scores && is_absent(value) => Ok(Shape::Nothing),
                value if expect == Expect::Scores => self.value(value, || "it".to_owned()).map(|()| Shape::Lone),
                Node::Null => Ok(Shape::Nothing),
                value => self.name(value).map(|_| Shape::Labels),
            },
        }
    }

    /// A column for each class.
    pub fn cells(&mut self, cells: &Cells, columns: &[ClassColumn]) -> Result<Shape, Error> {
        let cell = |column: &ClassColumn| cells[column.column].unwrap_or(Node::Null);
        if columns.iter().all(|column| is_absent(cell(column))) {
            return Ok(Shape::Nothing);
        }
        for column in columns {
            self.output.names.push(column.class);
            self.value(cell(column), || format!("the column {}", quoted(&column.header)))?;
        }
        Ok(Shape::Named)
    }

    fn list(&mut self, items: Items, expect: Expect) -> Result<Shape, Error> {
        let mut rest = items;
        match (rest.next(), rest.next(), rest.next()) {
            (Some(Node::Object(first)), ..) if { first }.any(|(key, _)| key == "token") => self.tokens(items),
            (Some(only @ (Node::List(_) | Node::Object(_))), None, _) => self.read(only, expect),
            // fastText's own pair of lists.
            (Some(Node::List(labels)), Some(Node::List(scores)), None) if { labels }.all(is_word) => {
                self.parallel(labels, scores)
            }
            (Some(Node::List(_) | Node::Object(_)), ..) => self.entries(items),
            (Some(label), Some(score), None) if is_word(label) && !is_absent(label) && score.number().is_some() => {
                self.named(label, score).map(|()| Shape::Beside)
            }
            (Some(only), None, _) if expect != Expect::Scores => self.read(only, expect),
            (Some(_), ..) if expect != Expect::Scores && { items }.all(is_word) => {
                { items }.try_for_each(|label| self.name(label).map(drop)).map(|()| Shape::Labels)
            }
            _ if { items }.all(is_absent) => Ok(Shape::Nothing),
            _ => {
                for (index, score) in items.enumerate() {
                    self.value(score, || format!("score {}", index + 1))?;
                }
                Ok(Shape::Positional)
            }
        }
    }

    /// A list in which each entry is a label, with or without its score.
    fn entries(&mut self, entries: Items) -> Result<Shape, Error> {
        let (start, mut has_scores) = (self.output.values.len(), false);
        for (index, entry) in entries.enumerate() {
            match self.read(entry, Expect::Inner)? {
                Shape::Nothing => {}
                Shape::Beside => has_scores = true,
                Shape::Labels => {}
                // Several attempts at one answer, or the older form of several tokens in a row.
                shape @ (Shape::Named | Shape::Tokens) if index == 0 => return Ok(shape),
                _ => return Err(Error::invalid_document("each entry of the list must have a `label` and a `score`")),
            }
            // Google's JSON leaves a zero out.
            self.output.values.resize(self.output.names.len(), 0.0);
        }
        let is_fallback = self.output.names.first().is_some_and(|&name| self.names.get(name) == RASA_FALLBACK);
        if is_fallback {
            self.output.names.truncate(1);
        } else if has_scores {
            return Ok(self.scored());
        }
        self.output.values.truncate(start);
        Ok(if self.output.names.is_empty() { Shape::Nothing } else { Shape::Labels })
    }

    fn object(&mut self, members: Members, expect: Expect) -> Result<Shape, Error> {
        let form = Form::of(members);
        match form {
            _ if form.members > 1 && is_wrapped(members) => self.map(members, &form, expect),
            Form { has_failed: true, .. } => Ok(Shape::Nothing),
            Form { polarity: Some(polarity), .. } => self.polarity(polarity),
            Form { members: 0, .. } if self.output.kind == Some(ScoreKind::Polarity) => self.polarity(Node::Integer(0)),
            Form { token: Some(_), alternatives: Some(_), .. } => self.tokens([Node::Object(members)].into_iter()),
            Form { token: Some(token), score: Some(score), .. } => self.named(token, score).map(|()| Shape::Beside),
            Form { names: Some(names), score: Some(Node::List(scores)), .. } => self.parallel(names, scores),
            Form { inner: Some(inner), score, kind, .. } => {
                self.output.kind = kind.or(self.output.kind);
                match (self.read(inner, Expect::Inner)?, score) {
                    (Shape::Labels, Some(score)) => self.beside(score),
                    (shape, _) => Ok(shape),
                }
            }
            Form { written: Some(text), .. } if expect == Expect::Inner => self.read(text, expect),
            _ => self.map(members, &form, expect),
        }
    }

    /// An object whose keys are classes.
    fn map(&mut self, members: Members, form: &Form, expect: Expect) -> Result<Shape, Error> {
        let scores = members.map(|(class, node)| match node {
            Node::Object(inner) => (Node::Text(class), Form::of(inner).score.unwrap_or(node)),
            _ => (Node::Text(class), node),
        });
        if scores.clone().all(|(_, score)| matches!(score, Node::Bool(_))) {
            let mut flagged = scores.filter(|(_, score)| matches!(score, Node::Bool(true)));
            flagged.try_for_each(|(class, _)| self.name(class).map(drop))?;
            return Ok(if self.output.names.is_empty() { Shape::Nothing } else { Shape::Labels });
        }
        let is_empty = |node: Node| is_absent(node) || matches!(node, Node::List(items) if items.count() == 0);
        let has_scores = form.scored_names > 0 && (expect == Expect::Scores || 2 * form.scored_names >= form.members);
        let is_envelope = || scores.clone().any(|(_, node)| matches!(node, Node::List(_)) && is_empty(node));
        if !is_envelope() && (has_scores || is_wrapped(members)) {
            // OpenAI's older models give null for the categories that they lack.
            let has_gaps = self.output.kind == Some(ScoreKind::Independent);
            let mut scores = scores.filter(|(_, score)| !(has_gaps && score.is_blank()));
            return scores.try_for_each(|(class, score)| self.named(class, score)).map(|()| self.scored());
        }
        match (expect, form.score, { members }.find(|&(_, node)| is_word(node))) {
            (Expect::Scores, Some(score), None) => self.read(score, expect),
            (Expect::Scores, _, Some((class, word))) if !is_envelope() && !is_absent(word) => {
                self.named(Node::Text(class), word).map(|()| Shape::Beside)
            }
            // A language model's own object, whose keys the prompt chose. A label is its shortest text.
            (Expect::Label, score, Some(_)) => {
                let texts = members.filter(|&(_, node)| is_word(node)).filter_map(|(_, node)| node.text());
                let shortest = texts.min_by_key(|text| text.split_whitespace().count()).unwrap_or_default();
                self.name(Node::Text(&shortest))?;
                score.map_or(Ok(Shape::Labels), |score| self.beside(score))
            }
            _ => Ok(Shape::Nothing),
        }
    }

    /// A language model's alternatives for one token, or the tokens that it wrote, each with its alternatives.
    fn tokens<'n>(&mut self, entries: impl Iterator<Item = Node<'n>> + Clone) -> Result<Shape, Error> {
        let form = |entry| if let Node::Object(members) = entry { Form::of(members) } else { Form::default() };
        let forms = entries.map(form);
        let scored = |reader: &mut Self, form: Form| {
            reader.named(form.token.unwrap_or(Node::Null), form.score.unwrap_or(Node::Null))
        };
        self.output.kind = Some(ScoreKind::LogProbability);
        if forms.clone().next().is_some_and(|first| first.alternatives.is_none()) {
            return { forms }.try_for_each(|form| scored(self, form)).map(|()| Shape::Tokens);
        }
        let answer: String = forms.clone().filter_map(|form| form.token?.text()).collect();
        self.name(Node::Text(&answer))?;
        for written in forms {
            self.name(written.token.unwrap_or(Node::Null))?;
            self.output.values.resize(self.output.names.len(), f32::NAN);
            match written.alternatives.filter(|alternatives| alternatives.count() > 0) {
                Some(alternatives) => alternatives.map(form).try_for_each(|form| scored(self, form))?,
                None => scored(self, written)?,
            }
        }
        Ok(Shape::Tokens)
    }

    fn parallel(&mut self, labels: Items, scores: Items) -> Result<Shape, Error> {
        match (labels.count(), scores.count()) {
            (named, scored) if named == scored => {
                labels.zip(scores).try_for_each(|(label, score)| self.named(label, score)).map(|()| self.scored())
            }
            (named, scored) => Err(Error::invalid_document(format!("there are {named} labels and {scored} scores"))),
        }
    }

    /// Adds a confidence to the labels that have been read. One that is a word, such as `high`, is left out.
    pub fn beside(&mut self, confidence: Node) -> Result<Shape, Error> {
        let mut scratch = Tape::default();
        let (count, confidence) = (self.output.names.len(), unpack(confidence, self.limits, &mut scratch));
        match confidence {
            Node::List(mut scores) if scores.count() == count => {
                scores.try_for_each(|score| self.value(score, || "it".to_owned())).map(|()| self.scored())
            }
            _ if confidence.number().is_none() => Ok(Shape::Labels),
            _ => self.value(confidence, || "it".to_owned()).map(|()| Shape::Beside),
        }
    }

    fn polarity(&mut self, score: Node) -> Result<Shape, Error> {
        self.output.kind = Some(ScoreKind::Polarity);
        self.value(score, || "it".to_owned()).map(|()| Shape::Lone)
    }

    /// The shape of an output in which each name has a value.
    fn scored(&self) -> Shape {
        match self.output.values.len() {
            0 => Shape::Nothing,
            1 => Shape::Beside,
            _ if self.output.kind == Some(ScoreKind::LogProbability) => Shape::Tokens,
            _ => Shape::Named,
        }
    }

    fn name(&mut self, label: Node) -> Result<u32, Error> {
        self.names.label("label", label).inspect(|&name| self.output.names.push(name))
    }

    fn named(&mut self, label: Node, score: Node) -> Result<(), Error> {
        self.name(label)?;
        self.value(score, || format!("the score of {}", label.describe()))
    }

    #[inline]
    fn value(&mut self, score: Node, which: impl FnOnce() -> String) -> Result<(), Error> {
        let printed = || unpack(score, self.limits, &mut Tape::default()).number();
        match score.number().or_else(printed).map(|value| value.max(LOWEST_SCORE)) {
            Some(value) if value <= -LOWEST_SCORE => {
                self.output.values.push(value as f32);
                Ok(())
            }
            value => {
                let wanted = if value.is_some() { "a number up to 1e30" } else { "a number" };
                Err(Error::invalid_document(format!("{} is {}; give {wanted}", which(), score.describe())))
            }
        }
    }
}

/// Cohere wraps each class's score in an object.
fn is_wrapped(mut members: Members) -> bool {
    members
        .all(|(_, node)| matches!(node, Node::Object(inner) if inner.count() == 1 && Form::of(inner).score.is_some()))
}

fn is_word(node: Node) -> bool {
    matches!(node, Node::Text(_)) && !node.is_blank() && node.number().is_none()
}

/// What stands in place of a score that the classifier did not give.
fn is_absent(node: Node) -> bool {
    match node {
        Node::Text(text) => node.number().is_none() && is_no_answer(text),
        Node::Number(number) => number.is_nan(),
        other => matches!(other, Node::Null),
    }
}
