//! One black box's output for every document, end to end.

use super::output::{Origin, Output, Row, Shape};
use crate::adapt::ScoreKind;
use crate::batch::classes::{Classes, Names, Use};
use crate::batch::error::quoted;
use crate::batch::tape::Node;
use crate::batch::{Error, Limits};

#[derive(Debug, Clone, Default)]
pub(in crate::batch) struct ScoreColumn {
    /// The key in `sources`; empty for `scores` and `predicted`.
    pub name: String,
    /// With the number of names and of values.
    shapes: Vec<(Shape, u32, u32)>,
    names: Vec<u32>,
    pub(super) values: Vec<f32>,
    /// The form that the values came in says so.
    pub(super) kind: Option<ScoreKind>,
    pub(super) origin: Origin,
    /// The output came in `predicted` alone.
    pub(super) is_predicted: bool,
}

impl ScoreColumn {
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.shapes.len()
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.shapes.iter().scan((&self.names[..], &self.values[..]), |(names, values), &(shape, named, scored)| {
            Some(Row { shape, names: names.split_off(..named as usize)?, values: values.split_off(..scored as usize)? })
        })
    }

    /// Makes it this long, with rows that have no answer.
    pub(super) fn pad(&mut self, length: usize) {
        self.shapes.resize(length, (Shape::Nothing, 0, 0));
    }

    pub(super) fn push(&mut self, output: &Output, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        let Output { shape, names: used, values, kind } = output;
        match shape {
            Shape::Labels | Shape::Beside => {
                used.iter().try_for_each(|&name| names.count(name, Use::Answer, limits))?
            }
            Shape::Named => used.iter().try_for_each(|&name| names.count(name, Use::Scored, limits))?,
            Shape::Tokens if values[0].is_nan() => names.count(used[0], Use::Answer, limits)?,
            Shape::Tokens => {
                let likeliest = used.iter().zip(values).max_by(|a, b| a.1.total_cmp(b.1)).expect("there is a token");
                names.count(*likeliest.0, Use::Token, limits)?;
            }
            Shape::Positional => limits.check_classes(values.len())?,
            Shape::Nothing | Shape::Lone | Shape::LoneOfFirst => {}
        }
        // A program that caught an error fills the row with one of these.
        let is_filler = |filler: f32| values.len() > 1 && values.iter().all(|&value| value == filler);
        if *shape == Shape::Nothing || is_filler(0.0) || is_filler(-1.0) {
            self.pad(self.len() + 1);
            return Ok(());
        }
        self.shapes.push((*shape, used.len() as u32, values.len() as u32));
        self.names.extend_from_slice(used);
        self.values.extend_from_slice(values);
        self.kind = self.kind.or(*kind);
        limits.check_scores(self.values.len().max(self.names.len()) as u64)
    }

    /// The field that a message should name.
    pub fn field(&self) -> String {
        match self.name.as_str() {
            "" if self.origin == Origin::Confidence => "confidence".to_owned(),
            "" if self.is_predicted => "predicted".to_owned(),
            "" => "scores".to_owned(),
            name => format!("sources.{}", quoted(name).trim_matches('"')),
        }
    }

    pub fn is_silent(&self) -> bool {
        self.has_only(&[])
    }

    /// Whether each row that has an answer has one of these shapes.
    pub(super) fn has_only(&self, shapes: &[Shape]) -> bool {
        self.shapes.iter().all(|(shape, ..)| *shape == Shape::Nothing || shapes.contains(shape))
    }

    /// Whether any row means nothing without the order of `classes`.
    pub fn relies_on_order(&self) -> bool {
        self.shapes.iter().any(|(shape, ..)| matches!(shape, Shape::Positional | Shape::Lone))
    }

    /// Whether each row that has an answer scores all of `count` classes by name.
    pub fn names_all(&self, count: usize) -> bool {
        let is_whole = |&(shape, named, _): &(Shape, u32, u32)| shape == Shape::Nothing || named as usize == count;
        count > 1 && self.has_only(&[Shape::Named]) && !self.is_silent() && self.shapes.iter().all(is_whole)
    }

    /// Whether every row gives the probability of one and the same name, and not always above one half.
    pub fn is_one_probability(&self) -> bool {
        self.origin == Origin::Entry
            && self.has_only(&[Shape::Beside])
            && self.values.iter().any(|&value| (0.0..0.5).contains(&value))
    }

    /// Whether each value could be the probability of the likeliest of so many classes.
    pub fn could_be_confidences(&self, class_count: usize) -> bool {
        let fits = |whole: f32| {
            let range = 1.0 / class_count as f32 - 0.005..=1.001;
            self.values.iter().all(|value| range.contains(&(value / whole)))
        };
        class_count > 1 && !self.values.is_empty() && (fits(1.0) || fits(100.0))
    }

    /// Leaves each score without the label beside it.
    pub fn forget_labels(&mut self) {
        self.rewrite(|row, values| {
            values.extend(row.values);
            (if row.shape == Shape::Beside { Shape::Lone } else { Shape::Nothing }, false)
        });
    }

    /// Only the whole column shows whether a number is a label or a score, and whether a list of one is short.
    /// `labels` are the stated classes, if there are any. Returns whether labels became scores.
    pub fn settle_numbers(&mut self, names: &Names, labels: Option<&Classes>, numbers: Numbers) -> bool {
        let class_count = labels.map(|classes| classes.names().len());
        let is_list_of_one = |&(shape, _, scored): &(Shape, u32, u32)| shape != Shape::Positional || scored == 1;
        if class_count != Some(1) && self.shapes.iter().all(is_list_of_one) {
            self.shapes.iter_mut().filter(|row| row.0 == Shape::Positional).for_each(|row| row.0 = Shape::Lone);
        }
        if numbers == Numbers::Labels || self.shapes.iter().all(|row| row.0 != Shape::Labels) {
            return false;
        }
        let parsed = |name| {
            Node::Text(name)
                .number()
                .map(|number| (number as f32, labels.is_some_and(|labels| labels.find(name).is_some())))
        };
        let parsed: Vec<_> = names.all().map(parsed).collect();
        let number = |row: Row| parsed[*row.names.first().filter(|_| row.shape == Shape::Labels)? as usize];
        let labelled = self.shapes.iter().filter(|row| row.0 == Shape::Labels).count();
        let are_scores =
            numbers == Numbers::Scores || are_scores(self.rows().filter_map(number), labelled, class_count);
        if are_scores {
            self.rewrite(|row, values| {
                match number(row).filter(|&(_, is_class)| !is_class || numbers != Numbers::Scores) {
                    Some((number, _)) => {
                        values.push(number.clamp(-1e30, 1e30));
                        (Shape::Lone, false)
                    }
                    None => {
                        values.extend(row.values);
                        (row.shape, true)
                    }
                }
            });
        }
        are_scores
    }

    /// `change` appends a row's new values, and returns its shape and whether it keeps its names.
    fn rewrite(&mut self, change: impl Fn(Row, &mut Vec<f32>) -> (Shape, bool)) {
        let (mut shapes, mut names, mut values) = (Vec::with_capacity(self.len()), Vec::new(), Vec::new());
        for row in self.rows() {
            let start = values.len();
            let (shape, keeps_names) = change(row, &mut values);
            let kept = if keeps_names { row.names } else { &[] };
            names.extend(kept);
            shapes.push((shape, kept.len() as u32, (values.len() - start) as u32));
        }
        (self.shapes, self.names, self.values) = (shapes, names, values);
    }
}

/// Whether the `numbers` among so many `labelled` rows are scores. Each comes with whether it is a stated class.
fn are_scores(numbers: impl Iterator<Item = (f32, bool)> + Clone, labelled: usize, class_count: Option<usize>) -> bool {
    // -1 may mark a failure.
    let labelled = labelled - numbers.clone().filter(|&(number, _)| number == -1.0).count();
    let numbers = numbers.filter(|&(number, _)| number != -1.0);
    let strangers = numbers.clone().filter(|&(_, is_class)| !is_class).map(|(number, _)| number);
    let (count, fractions) =
        (numbers.clone().count(), strangers.clone().filter(|number| number.fract() != 0.0).count());
    let are_probabilities = fractions > 0 && numbers.clone().all(|(number, _)| (0.0..=1.0).contains(&number));
    // Labels that count from 1 are no scores.
    let are_counted =
        strangers.clone().all(|number| (1.0..=10.0).contains(&number)) && strangers.clone().any(|number| number > 1.0);
    let are_whole_scores = class_count == Some(2) && 2 * strangers.count() > count && !are_counted;
    2 * count > labelled && (2 * fractions > count || are_probabilities || are_whole_scores)
}

/// What a number is where a label may stand.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::batch) enum Numbers {
    Labels,
    /// A score, unless it is a class's name.
    Scores,
    Unknown,
}
