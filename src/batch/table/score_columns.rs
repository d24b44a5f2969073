//! Which columns of a table hold the scores, and whose they are.

use std::collections::BTreeMap;

use super::layout::{Unclaimed, refusal};
use crate::batch::classes::{Classes, Names, Use};
use crate::batch::error::quoted_list;
use crate::batch::tape::Node;
use crate::batch::{Error, Limits};

const PREFIXES: [&str; 6] = ["score", "scores", "prob", "proba", "probability", "p"];
/// How far from a whole the sum of columns may be, if it is to show that they are probabilities.
const SUM_SLACK: f64 = 0.05;

pub(super) enum ScoreLayout {
    /// One column that holds a document's `scores`, in any form.
    Whole(usize),
    /// One column for one of two classes.
    OfClass { column: usize, is_first: bool },
    /// The number of each class's name, and its column.
    ByClass(Vec<(u32, usize)>),
}

impl ScoreLayout {
    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Whole(column) | Self::OfClass { column, .. } => vec![*column],
            Self::ByClass(columns) => columns.iter().map(|&(_, column)| column).collect(),
        }
    }
}

/// `Score_spam` → `("score", "spam")`.
pub(super) fn split_prefix(name: &str) -> Option<(&'static str, &str)> {
    let (prefix, class) = name.trim().split_once(['_', ' ', '.', '-']).filter(|(_, class)| !class.trim().is_empty())?;
    PREFIXES.into_iter().find(|known| known.eq_ignore_ascii_case(prefix)).map(|known| (known, class))
}

/// Columns, each with the name of its class.
type Family<'a> = Vec<(usize, &'a str)>;

pub(super) struct Search<'a> {
    pub sample: &'a [Vec<Node<'a>>],
    pub predicted: Option<usize>,
    pub classes: Option<&'a [String]>,
}

impl Search<'_> {
    /// `chosen` are the columns in `score_columns`, if any.
    pub fn find(
        &self,
        chosen: &[usize],
        free: &mut Unclaimed,
        names: &mut Names,
        limits: &Limits,
    ) -> Result<Option<ScoreLayout>, Error> {
        let (header, classes) = (free.header, self.classes.map(|names| Classes::new(names.to_vec())));
        let whole = if chosen.is_empty() {
            free.claim_usual("score_columns", &["scores", "score", "probability"])?
        } else {
            None
        };
        let family = match chosen {
            [] => self.discover(free, classes.as_ref(), whole.is_some())?,
            _ => named_by_request(chosen, header, classes.as_ref()),
        };
        Ok(match family[..] {
            // A `score` may also be a review's stars.
            [] => whole.filter(|&column| !self.is_rating(column)).map(ScoreLayout::Whole),
            [(column, name)] => Some(match classes.as_ref().and_then(|classes| classes.find(name)) {
                Some(class) => ScoreLayout::OfClass { column, is_first: class == 0 },
                None => ScoreLayout::Whole(column),
            }),
            _ => {
                limits.check_classes(family.len())?;
                let numbered = |&(column, name)| Ok((names.number(name, Use::Scored, limits)?, column));
                Some(ScoreLayout::ByClass(family.iter().map(numbered).collect::<Result<_, Error>>()?))
            }
        })
    }

    fn discover<'h>(
        &self,
        free: &'h Unclaimed,
        classes: Option<&Classes>,
        has_whole: bool,
    ) -> Result<Family<'h>, Error> {
        let is_class = |name: &str| classes.is_none_or(|classes| classes.find(name).is_some());
        let mut families = BTreeMap::<_, Family>::new();
        for (column, name) in free.columns() {
            if let Some((prefix, class)) = split_prefix(name) {
                families.entry(prefix).or_default().push((column, class));
            }
        }
        for family in families.values_mut() {
            // With none of the classes among them, the columns are kept, to be refused for naming other classes.
            if family.iter().any(|(_, class)| is_class(class)) {
                family.retain(|(_, class)| is_class(class));
            }
        }
        let is_one_of_two = |class| classes.is_some_and(|classes| classes.names().len() == 2) && is_class(class);
        let (mut families, singles): (Vec<_>, Vec<_>) = families.into_values().partition(|family| family.len() > 1);
        if families.is_empty() {
            families.extend(singles.iter().filter(|single| is_one_of_two(single[0].1)).cloned());
        }
        let refuse = |family: &[(usize, &str)], doubt: &str| {
            let columns = quoted_list(family.iter().map(|&(column, _)| &free.header[column]));
            Err(refusal(free.header, &format!("{columns} {doubt}")))
        };
        if families.len() > 1 {
            return refuse(&families.concat(), "are more than one set of scores; choose one with `score_columns`");
        }
        if let Some(family) = families.pop() {
            return Ok(family);
        }
        let bare: Family = free.columns().filter(|(_, name)| is_class(name)).collect();
        if let Some(classes) = classes {
            let is_whole_set = bare.len() == classes.names().len() && bare.len() > 1;
            return Ok(if is_whole_set && bare.iter().all(|&(column, _)| self.is_numeric(column)) {
                bare
            } else {
                Vec::new()
            });
        }
        if let Some(family) = self.summing_to_a_whole(&bare).filter(|family| self.names_the_predicted(family)) {
            return Ok(family);
        }
        match singles.first() {
            Some(single) if self.predicted.is_none() && !has_whole => {
                refuse(single, "scores one class; name it and the other in `classes`")
            }
            _ => Ok(Vec::new()),
        }
    }

    fn numbers(&self, column: usize) -> impl Iterator<Item = f64> + Clone {
        self.sample.iter().filter_map(move |row| row.get(column)?.number())
    }

    fn filled_rows(&self) -> usize {
        self.sample.iter().filter(|row| !row.iter().all(|cell| cell.is_blank())).count()
    }

    fn is_numeric(&self, column: usize) -> bool {
        2 * self.numbers(column).count() > self.filled_rows()
    }

    /// Whole numbers, too low to be percentages, beside a predicted label.
    fn is_rating(&self, column: usize) -> bool {
        let mut numbers = self.numbers(column);
        self.predicted.is_some()
            && numbers.clone().any(|number| number > 1.0)
            && numbers.all(|number| number.fract() == 0.0 && (0.0..=10.0).contains(&number))
    }

    /// Columns that are named by their class alone leave no doubt if they are probabilities or percentages. Other
    /// numbers, such as an id or a rating, may stand on either side of them.
    fn summing_to_a_whole<'h>(&self, candidates: &Family<'h>) -> Option<Family<'h>> {
        let numeric = candidates.iter().copied().filter(|&(column, _)| self.is_numeric(column));
        [1.0, 100.0].into_iter().find_map(|whole| {
            let in_range = |&(column, _): &(usize, &str)| {
                self.numbers(column).all(|number| (0.0..=whole * 1.001).contains(&number))
            };
            let columns: Family = numeric.clone().filter(in_range).collect();
            let sums_to_whole = |run: &&[(usize, &str)]| {
                let sum =
                    |row: &Vec<Node>| run.iter().filter_map(|&(column, _)| row.get(column)?.number()).sum::<f64>();
                let fitting = self.sample.iter().filter(|row| (sum(row) / whole - 1.0).abs() <= SUM_SLACK).count();
                run.len() > 1 && fitting as f64 >= 0.9 * self.filled_rows() as f64
            };
            let trims = [(0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2)].into_iter();
            let mut runs = trims.filter_map(|(left, right)| columns.get(left..columns.len().checked_sub(right)?));
            runs.find(sums_to_whole).map(<[_]>::to_vec)
        })
    }

    fn names_the_predicted(&self, family: &Family) -> bool {
        let classes = Classes::new(family.iter().map(|&(_, name)| name.to_owned()).collect());
        let mut labels = self.sample.iter().filter_map(|row| row.get(self.predicted?)?.text());
        self.predicted.is_none() || labels.any(|label| classes.find(&label).is_some())
    }
}

/// Chosen columns are their classes' by name where they can be, or else in the order of `classes`.
fn named_by_request<'a>(chosen: &[usize], header: &'a [String], classes: Option<&'a Classes>) -> Family<'a> {
    let is_class = |name: &str| classes.is_some_and(|classes| classes.find(name).is_some());
    let class_of = |name: &'a str| split_prefix(name).filter(|_| !is_class(name)).map_or(name, |(_, class)| class);
    let by_name: Family = chosen.iter().map(|&column| (column, class_of(&header[column]))).collect();
    match classes.map(Classes::names) {
        Some(names) if names.len() == chosen.len() && !by_name.iter().any(|(_, name)| is_class(name)) => {
            chosen.iter().copied().zip(names.iter().map(String::as_str)).collect()
        }
        _ => by_name,
    }
}
