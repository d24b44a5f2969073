//! The classes of a batch, and the many spellings that mean one of them.

use std::collections::BTreeMap;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::error::{quoted, quoted_list};
use super::tape::Node;
use super::{Error, Limits};
use crate::features::Interner;

const FASTTEXT_PREFIX: &str = "__label__";
/// Names are collected before they are matched with classes, so a few spellings of each must fit.
const SPELLINGS_PER_CLASS: usize = 4;
/// Every row of the results repeats every class's name.
const NAME_BYTES: usize = 1024;

/// The names that documents use for classes, numbered as they come, because `classes` may come last.
#[derive(Debug, Clone, Default)]
pub(super) struct Names {
    spellings: Interner,
    /// The most telling use of each, and how often it occurs.
    uses: Vec<(Use, u64)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Use {
    /// A person's label, which may be a slip of the pen and so never makes a class.
    Confirmed,
    Label,
    Scored,
}

impl Names {
    pub fn number(&mut self, name: &str, used_as: Use, limits: &Limits) -> Result<u32, Error> {
        let number = self.spellings.intern(name);
        match self.uses.get_mut(number as usize) {
            Some((known, count)) => (*known, *count) = (used_as.max(*known), *count + 1),
            None => {
                self.uses.push((used_as, 1));
                limits.check_classes(self.uses.len().div_ceil(SPELLINGS_PER_CLASS))?;
                check_name(name).map_err(Error::invalid_document)?;
            }
        }
        Ok(number)
    }

    /// The number of the label in `field`.
    pub fn label(&mut self, field: &str, node: Node, used_as: Use, limits: &Limits) -> Result<u32, Error> {
        let refusal = || Error::invalid_document(format!("`{field}` must be one label, not {}", node.describe()));
        self.number(&node.text().ok_or_else(refusal)?, used_as, limits)
    }

    pub fn get(&self, number: u32) -> &str {
        self.spellings.strings().get(number as usize)
    }

    pub fn count_used_as(&self, used_as: Use) -> usize {
        self.used_as(used_as).count()
    }

    fn used_as(&self, wanted: Use) -> impl Iterator<Item = (&str, u64)> {
        let names = self.spellings.strings().iter().zip(&self.uses);
        names.filter_map(move |(name, &(used, count))| (used == wanted).then_some((name, count)))
    }
}

fn check_name(name: &str) -> Result<(), String> {
    if tidy(name).is_empty() {
        return Err("a class's name is empty; name it".to_owned());
    }
    if name.len() > NAME_BYTES {
        return Err(format!("the class {} has a name of more than {NAME_BYTES} bytes; shorten it", quoted(name)));
    }
    Ok(())
}

pub(super) struct Classes {
    names: Vec<String>,
    exact: HashMap<String, u32>,
    /// `None` where two classes differ in nothing but spelling.
    loose: HashMap<String, Option<u32>>,
}

impl Classes {
    pub fn stated(names: Vec<String>) -> Result<Self, Error> {
        let refusal = |fault| Error::invalid_request(fault).at("`classes`");
        names.iter().try_for_each(|name| check_name(name)).map_err(refusal)?;
        let classes = Self::new(names);
        match (0..).zip(&classes.names).find(|(class, name)| classes.exact[*name] != *class) {
            Some((_, name)) => Err(refusal(format!("{} is listed twice; list each class once", quoted(name)))),
            None => Ok(classes),
        }
    }

    /// The classes that the documents name, sorted so that the documents' order does not matter. If the scores are
    /// `complete`, a label outside them is a mistake and not one more class.
    pub fn inferred(names: &Names, complete: bool) -> Self {
        let mut found: Vec<_> = names.used_as(Use::Scored).map(|(name, _)| tidy(name).to_owned()).collect();
        if !complete {
            let scored = Self::new(found.clone());
            let mut spellings = BTreeMap::new();
            for (name, count) in names.used_as(Use::Label).filter(|(name, _)| !is_missing_mark(name)) {
                let commonest = spellings.entry(loose_key(name)).or_insert((count, tidy(name)));
                *commonest = (count, tidy(name)).max(*commonest);
            }
            spellings.retain(|key, _| !scored.loose.contains_key(key));
            found.extend(spellings.into_values().map(|(_, name)| name.to_owned()));
        }
        let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
        found.sort_by(|a, b| number(a).total_cmp(&number(b)).then_with(|| a.cmp(b)));
        found.dedup();
        Self::new(found)
    }

    pub fn new(names: Vec<String>) -> Self {
        let mut loose = HashMap::default();
        for (class, name) in (0..).zip(&names) {
            loose.entry(loose_key(name)).and_modify(|rival| *rival = None).or_insert(Some(class));
        }
        Self { exact: names.iter().cloned().zip(0..).collect(), loose, names }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        let exact = self.exact.get(name).or_else(|| self.exact.get(tidy(name)));
        exact.copied().or_else(|| *self.loose.get(&loose_key(name))?)
    }

    /// The end of a sentence about a name that is no class.
    pub fn stranger(&self, name: &str) -> String {
        format!("{}, which is not one of the classes ({})", quoted(name), quoted_list(&self.names))
    }
}

/// Which class each collected name means.
pub(super) struct Meanings<'a> {
    pub classes: &'a Classes,
    names: &'a Names,
    by_number: Vec<Option<u32>>,
}

impl<'a> Meanings<'a> {
    pub fn new(names: &'a Names, classes: &'a Classes) -> Self {
        Self { classes, names, by_number: names.spellings.strings().iter().map(|name| classes.find(name)).collect() }
    }

    pub fn is_missing_mark(&self, number: u32) -> bool {
        self.by_number[number as usize].is_none() && is_missing_mark(self.names.get(number))
    }

    #[inline]
    pub fn class(&self, field: &str, number: u32) -> Result<u32, String> {
        self.by_number[number as usize].ok_or_else(|| {
            let stranger = self.classes.stranger(self.names.get(number));
            format!("`{field}` names {stranger}; correct it, or list every class in `classes`")
        })
    }
}

/// What R, pandas, Excel and databases write in a cell that has no value.
pub(super) fn is_missing_mark(name: &str) -> bool {
    ["na", "n/a", "#n/a", "<na>", "nan", "null", "\\n"].iter().any(|mark| name.trim().eq_ignore_ascii_case(mark))
}

fn tidy(name: &str) -> &str {
    let name = name.trim();
    name.strip_prefix(FASTTEXT_PREFIX).unwrap_or(name)
}

/// The same for `Positive`, `POSITIVE ` and a language model's `positive.`, and for `1` and the `1.0` that pandas makes of it.
pub(super) fn loose_key(name: &str) -> String {
    let name = tidy(name);
    let name = name.strip_suffix('.').unwrap_or(name);
    let whole = name.strip_suffix(".0").or(name.strip_suffix(",0")).filter(|digits| digits.parse::<i64>().is_ok());
    whole.unwrap_or(name).nfkc().flat_map(char::to_lowercase).collect()
}
