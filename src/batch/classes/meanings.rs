//! Which classes each collected name means.

use foldhash::HashMap;

use super::list::Classes;
use super::marks::is_missing_mark;
use super::mentions::Mentions;
use super::names::{Names, Use};
use super::spelling::{core, loose_key};
use crate::batch::tape::Node;

pub(in crate::batch) struct Meanings<'a> {
    pub classes: &'a Classes,
    pub names: &'a Names,
    /// The class that each name spells.
    spelled: Vec<Option<u32>>,
    /// The classes in each answer that spells none.
    mentioned: HashMap<u32, Vec<u32>>,
    /// The one class that begins with each name.
    begun: std::sync::OnceLock<Vec<Option<u32>>>,
}

impl<'a> Meanings<'a> {
    /// If the labels are `numbered`, a number is a position among the classes.
    pub fn new(names: &'a Names, classes: &'a Classes, numbered: bool) -> Self {
        let by_position = |name| position(name).filter(|&class| numbered && (class as usize) < classes.names().len());
        let spelled: Vec<_> = names.all().map(|name| classes.find(name).or_else(|| by_position(name))).collect();
        let mut strangers = names.used_as(Use::Answer).filter(|name| spelled[name.0 as usize].is_none()).peekable();
        let mut mentions = Mentions::default();
        if strangers.peek().is_some() {
            (0..).zip(classes.names()).for_each(|(class, name)| mentions.add(name, class));
        }
        let in_answer = |answer: &str| {
            let found = mentions.find(answer);
            let by_core = classes.find(core(answer)).filter(|_| found.classes.is_empty());
            by_core.map_or(found.classes, |class| vec![class])
        };
        let mentioned = strangers.map(|(number, name, _)| (number, in_answer(name))).collect();
        Self { classes, names, spelled, mentioned, begun: Default::default() }
    }

    pub fn class_count(&self) -> usize {
        self.classes.names().len()
    }

    pub fn is_missing_mark(&self, number: u32) -> bool {
        self.spelled(number).is_none() && is_missing_mark(self.names.get(number))
    }

    #[inline]
    pub fn spelled(&self, number: u32) -> Option<u32> {
        self.spelled[number as usize]
    }

    /// For a name that must be a class.
    #[inline]
    pub fn class(&self, field: &str, number: u32) -> Result<u32, String> {
        self.spelled(number).ok_or_else(|| {
            let stranger = self.classes.stranger(self.names.get(number));
            format!("`{field}` names {stranger}; correct it, or list every class in `classes`")
        })
    }

    /// The classes in a classifier's answer, the first named first; none if it is no answer.
    #[inline]
    pub fn answer(&self, number: u32) -> &[u32] {
        match &self.spelled[number as usize] {
            Some(class) => std::slice::from_ref(class),
            None => self.mentioned.get(&number).map_or(&[], Vec::as_slice),
        }
    }

    /// How many answers spell no class, and mention one or several.
    pub fn mentioning(&self, several: bool) -> u64 {
        let fits = |classes: &Vec<u32>| if several { classes.len() > 1 } else { classes.len() == 1 };
        let answers = self.names.used_as(Use::Answer);
        answers.filter(|(number, ..)| self.mentioned.get(number).is_some_and(fits)).map(|(.., count)| count).sum()
    }

    /// The class that a language model's token spells, or the only one that it begins.
    pub fn token(&self, number: u32) -> Option<u32> {
        self.spelled(number).or_else(|| self.begun.get_or_init(|| self.beginnings())[number as usize])
    }

    fn beginnings(&self) -> Vec<Option<u32>> {
        let mut keys: Vec<_> = self.classes.names().iter().map(|name| loose_key(name)).zip(0..).collect();
        keys.sort();
        let begun = |token: &str| {
            // Tokenizers write a space as `Ġ` or `▁`.
            let token = loose_key(token.trim_start_matches(['Ġ', '▁', ' ', '"', '*']));
            let from = keys.partition_point(|(key, _)| *key < token);
            let mut classes = keys[from..].iter().take_while(|(key, _)| key.starts_with(&token));
            let (key, class) = classes.next().filter(|_| !token.is_empty())?;
            (*key == token || classes.next().is_none()).then_some(*class)
        };
        self.names.all().map(begun).collect()
    }
}

/// Whether the labels are positions among stated classes: `LABEL_0`, or whole numbers from 0.
pub(in crate::batch) fn are_numbered(names: &Names, classes: &Classes) -> bool {
    if classes.names().iter().any(|name| position(name).is_some()) {
        return false;
    }
    let used = names.used_as(Use::Answer).chain(names.used_as(Use::Scored));
    if used.clone().any(|(_, name, _)| loose_key(name).starts_with("label_") && position(name).is_some()) {
        return true;
    }
    // Classifiers that count from 1, and a stray number among words, must not pass for this.
    let numbers = used.clone().filter(|(_, name, _)| Node::Text(name).number().is_some_and(|number| number != -1.0));
    let is_position = |(_, name, _)| position(name).is_some_and(|class| (class as usize) < classes.names().len());
    numbers.clone().all(is_position)
        && numbers.clone().any(|(_, name, _)| position(name) == Some(0))
        && 4 * numbers.map(|(.., count)| count).sum::<u64>() >= used.map(|(.., count)| count).sum()
}

fn position(name: &str) -> Option<u32> {
    let key = loose_key(name);
    key.strip_prefix("label_").unwrap_or(&key).parse().ok()
}
