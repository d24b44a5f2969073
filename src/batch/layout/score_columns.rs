//! Which columns hold the scores, and whose they are.

use std::collections::BTreeMap;

use super::column_names::{WHOLE_SCORES, key, score_name};
use super::sample::Sample;
use super::unclaimed::Unclaimed;
use crate::adapt::ScoreKind;
use crate::batch::classes::{Classes, Names};
use crate::batch::fields::ClassColumn;
use crate::batch::tape::Node;
use crate::batch::{Error, Limits};

/// How far from a whole the sum of columns may be, if it is to show that they are probabilities.
const SUM_SLACK: f64 = 0.05;

#[derive(Debug, Clone)]
pub(super) enum ScoreLayout {
    /// One column that holds a document's `scores`, in any form.
    Whole(usize),
    /// The same, with nothing but its name to show it.
    Unproven(usize, Option<ScoreKind>),
    /// One column for one of two classes.
    OfClass {
        column: usize,
        is_first: bool,
    },
    ByClass(Vec<ClassColumn>),
}

impl ScoreLayout {
    pub fn columns(&mut self) -> Vec<&mut usize> {
        match self {
            Self::Whole(column) | Self::Unproven(column, _) | Self::OfClass { column, .. } => vec![column],
            Self::ByClass(columns) => columns.iter_mut().map(|class| &mut class.column).collect(),
        }
    }
}

/// Columns, each with the name of its class.
type Family<'a> = Vec<(usize, &'a str)>;

pub(super) struct Search<'a> {
    pub sample: Sample<'a>,
    pub predicted: Option<usize>,
    pub classes: Option<Classes>,
}

impl Search<'_> {
    /// The columns in `score_columns` are their classes' by name where they can be, or else in the order of `classes`.
    pub fn chosen(&self, chosen: &[usize], free: &Unclaimed, names: &mut Names) -> Result<Option<ScoreLayout>, Error> {
        let is_class = |name: &str| self.class(name).is_some();
        let class_of = |column: usize| {
            let name = free.names[column].as_str();
            let last_step = name.rsplit('.').next().filter(|_| column >= free.found);
            match score_name(name).filter(|split| !is_class(name) && (split.is_plain || chosen.len() > 1)) {
                Some(split) => split.class,
                None => last_step.unwrap_or(name),
            }
        };
        let mut family: Family = chosen.iter().map(|&column| (column, class_of(column))).collect();
        if let Some(classes) = self.classes.as_ref().map(Classes::names)
            && classes.len() == chosen.len()
            && !family.iter().any(|(_, name)| is_class(name))
        {
            family = chosen.iter().copied().zip(classes.iter().map(String::as_str)).collect();
        }
        self.layout(&family, free, names, self.sample.limits)
    }

    pub fn find(&self, free: &mut Unclaimed, names: &mut Names) -> Result<Option<ScoreLayout>, Error> {
        if let Some(compound) = self.vader(free) {
            return Ok(Some(ScoreLayout::Unproven(compound, Some(ScoreKind::Polarity))));
        }
        let whole = free.claim_usual("score_columns", &WHOLE_SCORES)?;
        let found = self.layout(&self.discover(free, whole.is_some())?, free, names, self.sample.limits)?;
        // A `score` may also be a review's stars.
        let whole = whole.filter(|&column| self.predicted.is_none() || !self.sample.is_rating(column));
        Ok(found.or(whole.map(|column| ScoreLayout::Unproven(column, None))))
    }

    fn class(&self, name: &str) -> Option<u32> {
        self.classes.as_ref()?.find(name)
    }

    fn layout(
        &self,
        family: &Family,
        free: &Unclaimed,
        names: &mut Names,
        limits: &Limits,
    ) -> Result<Option<ScoreLayout>, Error> {
        limits.check_classes(family.len())?;
        let numbered = |&(column, name): &(usize, &str)| ClassColumn {
            column,
            header: free.names[column].clone(),
            class: names.number(name),
        };
        Ok(match family[..] {
            [] => None,
            [(column, name)] => Some(match self.class(name) {
                Some(class) => ScoreLayout::OfClass { column, is_first: class == 0 },
                None => ScoreLayout::Whole(column),
            }),
            _ => Some(ScoreLayout::ByClass(family.iter().map(numbered).collect())),
        })
    }

    /// VADER's `neg`, `neu` and `pos` sum to 1, but are shares of the text's words. Its verdict is `compound`.
    fn vader(&self, free: &Unclaimed) -> Option<usize> {
        let named = |part: &str| free.columns().find(|(_, name)| key(name).rsplit(['_', '.']).next() == Some(part));
        let compound = named("neg").and(named("neu")).and(named("pos")).and(named("compound"));
        compound.filter(|_| self.class("neu").is_none()).map(|(column, _)| column)
    }

    fn discover<'h>(&self, free: &'h Unclaimed, has_whole: bool) -> Result<Family<'h>, Error> {
        let class_count = self.classes.as_ref().map(|classes| classes.names().len());
        let is_class = |name: &str| class_count.is_none() || self.class(name).is_some();
        let mut by_affix = BTreeMap::<_, Family>::new();
        for (column, split) in free
            .columns()
            .filter(|&(column, _)| Some(column) != self.predicted)
            .filter_map(|(column, name)| Some((column, score_name(name)?)))
        {
            // A plain prefix stands before any other.
            by_affix.entry((!split.is_plain, split.affix)).or_default().push((column, split.class));
        }
        let (mut families, mut singles) = (Vec::new(), Vec::new());
        for ((is_doubtful, affix), mut family) in by_affix {
            let names_classes = family.iter().any(|(_, class)| is_class(class));
            // With none of the classes among them, the columns are kept, to be refused for naming other classes.
            family.retain(|(_, class)| is_class(class) || !names_classes);
            let is_told =
                (class_count.is_some() && names_classes) || affix.contains("logit") || affix.contains("logprob");
            let is_proven = || {
                family.iter().all(|&(column, _)| self.sample.is_numeric(column))
                    && (is_told || self.summing_to_a_whole(&family).is_some_and(|run| run.len() == family.len()))
            };
            if !is_doubtful || (families.is_empty() || families.iter().all(|&(doubtful, _)| doubtful)) && is_proven() {
                if family.len() > 1 { families.push((is_doubtful, family)) } else { singles.push(family) }
            }
        }
        let mut families: Vec<_> = families.into_iter().map(|(_, family)| family).collect();
        if families.is_empty() {
            families.extend(singles.iter().filter(|single| class_count == Some(2) && is_class(single[0].1)).cloned());
        }
        let refuse = |family: &[(usize, &str)], doubt: &str| {
            let columns: Vec<_> = family.iter().map(|&(column, _)| column).collect();
            Err(free.refusal(&format!("{} {doubt}", free.quoted(&columns))))
        };
        if families.len() > 1 {
            return refuse(&families.concat(), "are more than one set of scores; choose one with `score_columns`");
        }
        if let Some(family) = families.pop() {
            return Ok(family);
        }
        let bare: Family = free.columns().filter(|(_, name)| is_class(name)).collect();
        if let Some(count) = class_count {
            let is_whole_set = bare.len() == count && count > 1;
            let are_scores = is_whole_set && bare.iter().all(|&(column, _)| self.sample.is_numeric(column));
            return Ok(if are_scores { bare } else { Vec::new() });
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

    /// Columns that are named by their class alone leave no doubt if they are probabilities or percentages. Other
    /// numbers, such as an id or a rating, may stand on either side of them.
    fn summing_to_a_whole<'h>(&self, candidates: &Family<'h>) -> Option<Family<'h>> {
        let numeric: Family =
            candidates.iter().copied().filter(|&(column, _)| self.sample.is_numeric(column)).collect();
        [1.0, 100.0].into_iter().find_map(|whole| {
            let in_range = |&(column, _): &(usize, &str)| {
                self.sample.numbers(column).all(|number| (0.0..=whole * 1.001).contains(&number))
            };
            let columns: Family = numeric.iter().copied().filter(in_range).collect();
            let sums_to_whole = |run: &&[(usize, &str)]| {
                let sum =
                    |row: &Vec<Node>| run.iter().filter_map(|&(column, _)| row.get(column)?.number()).sum::<f64>();
                // A row of blanks or zeros has no answer.
                let sums = self.sample.rows.iter().map(sum).filter(|&sum| sum != 0.0);
                let fitting = sums.clone().filter(|sum| (sum / whole - 1.0).abs() <= SUM_SLACK).count();
                let varies =
                    || run.iter().any(|&(column, _)| self.sample.numbers(column).any(|number| number.fract() != 0.0));
                let is_most =
                    10 * fitting >= 9 * self.sample.rows.len() || (2 * fitting > self.sample.rows.len() && varies());
                run.len() > 1 && is_most && 10 * fitting >= 9 * sums.count()
            };
            let trims = [(0, 0), (1, 0), (0, 1), (1, 1), (2, 0), (0, 2)].into_iter();
            let mut runs = trims.filter_map(|(left, right)| columns.get(left..columns.len().checked_sub(right)?));
            runs.find(sums_to_whole).map(<[_]>::to_vec)
        })
    }

    fn names_the_predicted(&self, family: &Family) -> bool {
        let classes = Classes::new(family.iter().map(|&(_, name)| name.to_owned()).collect());
        let is_named =
            |column| self.sample.cells(column).filter_map(Node::text).any(|label| classes.find(&label).is_some());
        self.predicted.is_none_or(is_named)
    }
}
