//! The classes of a batch whose request lists none.
//!
//! A name that has a score is a class. A classifier's answers also hold failures, sentences and pairs of classes,
//! which their wording and their rarity tell from classes of their own.

use std::collections::BTreeMap;

use super::list::Classes;
use super::marks::{Mark, is_refusal, mark};
use super::mentions::{Mentions, Standing};
use super::names::{Names, SPELLINGS_PER_CLASS, Use};
use super::spelling::{check_name, core, loose_key, tidy, undecorated};
use crate::batch::error::quoted;
use crate::batch::notes::Notes;
use crate::batch::tape::Node;
use crate::batch::{Error, Limits};

/// A name is frequent if it has this part of an even share of the answers.
const FREQUENT: f64 = 1.0 / 3.0;
/// `ERROR` is a class if it is this share of the answers, or stands among the other levels of a log.
const FAILURES_AS_CLASS: f64 = 0.25;
const LOG_LEVELS: [&str; 4] = ["debug", "info", "warn", "warning"];
/// Remarks seldom repeat. `Hardware - printer` is a remark on `Hardware` if it is this many times rarer.
const REMARK_RARITY: u64 = 10;
const LONGEST_NAME_IN_WORDS: usize = 20;
const SENTENCE_WORDS: [&str; 8] = ["i", "i'm", "i'd", "it", "it's", "this", "please", "seems"];

/// The spellings of one name.
#[derive(Default)]
struct Candidate<'a> {
    spellings: BTreeMap<&'a str, u64>,
    count: u64,
    is_certain: bool,
}

impl<'a> Candidate<'a> {
    fn name(&self) -> &'a str {
        self.spellings.iter().max_by_key(|&(name, count)| (count, name)).map_or("", |(name, _)| name)
    }
}

/// Sorted, so that the documents' order does not matter. If the scores are `complete`, every row has all the scored
/// names: each is then a class as it is spelled, and nothing else is one.
pub(in crate::batch) fn infer(
    names: &Names,
    complete: bool,
    notes: &mut Notes,
    limits: &Limits,
) -> Result<Classes, Error> {
    let mut found: Vec<&str> = if complete {
        names.used_as(Use::Scored).map(|(_, name, _)| tidy(name)).collect()
    } else {
        choose(candidates(names, notes), notes, limits)?
    };
    found.iter().try_for_each(|name| check_name(name)).map_err(Error::invalid_document)?;
    let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
    found.sort_by(|a, b| number(a).total_cmp(&number(b)).then_with(|| a.cmp(b)));
    found.dedup();
    Ok(Classes::new(found.into_iter().map(str::to_owned).collect()))
}

fn candidates<'a>(names: &'a Names, notes: &mut Notes) -> Vec<Candidate<'a>> {
    let mut by_key = BTreeMap::<String, Candidate>::new();
    for used_as in [Use::Scored, Use::Source, Use::Answer, Use::Token] {
        let is_certain = matches!(used_as, Use::Scored | Use::Source);
        if used_as == Use::Token && !by_key.is_empty() {
            break;
        }
        for (_, name, count) in names.used_as(used_as) {
            let is_known = is_certain || by_key.get(&loose_key(name)).is_some_and(|known| known.is_certain);
            let name = if is_known { tidy(name) } else { core(name) };
            let candidate = by_key.entry(loose_key(name)).or_default();
            if is_certain || !candidate.is_certain {
                *candidate.spellings.entry(name).or_default() += count;
            }
            candidate.count += count;
            candidate.is_certain |= is_certain;
        }
        if used_as == Use::Token && !by_key.is_empty() {
            notes.warn("The classes were taken from each document's likeliest token; list them in `classes`.");
            let keys: Vec<_> = by_key.keys().cloned().collect();
            let beginnings =
                keys.windows(2).filter(|pair| pair[1].starts_with(&pair[0]) && pair[0].parse::<f64>().is_err());
            beginnings.for_each(|pair| drop(by_key.remove(&pair[0])));
        }
    }
    merge_captioned(&mut by_key);
    by_key.into_values().collect()
}

/// `Kategorie: billing` is `billing`, in any language, if several classes come both with that caption and without.
fn merge_captioned(by_key: &mut BTreeMap<String, Candidate>) {
    let mut by_caption = BTreeMap::<String, Vec<_>>::new();
    for (key, candidate) in by_key.iter() {
        if let (Some((caption, name)), false) = (key.split_once(':'), candidate.is_certain) {
            by_caption.entry(caption.to_owned()).or_default().push((key.clone(), loose_key(name)));
        }
    }
    for answers in by_caption.into_values() {
        let bare = Vec::from_iter(answers.iter().filter(|(_, name)| by_key.contains_key(name)));
        // The head of a hierarchy, as in `hardware: printer`, has mostly names that never stand alone.
        if bare.len() < 2 || 2 * bare.len() <= answers.len() {
            continue;
        }
        for (key, name) in bare {
            let count = by_key.remove(key).map_or(0, |captioned| captioned.count);
            by_key.entry(name.clone()).and_modify(|candidate| candidate.count += count);
        }
    }
}

fn choose<'a>(mut candidates: Vec<Candidate<'a>>, notes: &mut Notes, limits: &Limits) -> Result<Vec<&'a str>, Error> {
    let total: u64 = candidates.iter().map(|candidate| candidate.count).sum();
    // A name is judged against those that it could be made of, which are shorter.
    candidates.sort_by_cached_key(|candidate| (!candidate.is_certain, candidate.name().len()));
    let (mut classes, mut mentions, mut doubtful) = (Vec::<(&str, u64)>::new(), Mentions::default(), Vec::new());
    for candidate in &candidates {
        let (name, count) = (candidate.name(), candidate.count);
        if !candidate.is_certain {
            let is_fraction = Node::Text(name).number().is_some_and(|number| number.fract() != 0.0);
            if is_fraction || check_name(name).is_err() || is_refusal(name) {
                continue;
            }
            if mark(name).is_some() || is_sentence(name) || is_denial(name) {
                doubtful.push((name, count));
                continue;
            }
            if is_made_of(&classes, &mentions, name, count) {
                continue;
            }
        }
        mentions.add(name, classes.len() as u32);
        classes.push((name, count));
        limits.check_classes(classes.len().div_ceil(SPELLINGS_PER_CLASS))?;
    }

    let plain: Vec<_> = classes.iter().map(|&(name, _)| name).collect();
    let are_numbers = plain.iter().all(|name| name.parse::<f64>().is_ok());
    let is_log = plain.iter().any(|name| LOG_LEVELS.contains(&loose_key(name).as_str()));
    let repeated = doubtful.iter().filter(|&&(_, count)| count > 1).count();
    let even_share = total as f64 / if plain.is_empty() { repeated.max(1) } else { plain.len() + 1 } as f64;
    let is_class = |&(name, count): &(&str, u64)| {
        // A classifier has two classes at the least.
        let is_frequent = count > 1 && count as f64 >= FREQUENT * even_share;
        let is_needed = plain.len() < 2;
        let stays = match mark(name) {
            Some(_) if loose_key(name) == "-1" && are_numbers => return true,
            Some(Mark::Missing) => false,
            Some(Mark::Failure) => is_log || (count > 1 && count as f64 >= FAILURES_AS_CLASS * total as f64),
            Some(Mark::Abstention) => is_frequent || is_needed,
            None if is_denial(name) => return is_frequent || is_needed,
            None => return is_frequent && mentions.find(name).classes.is_empty(),
        };
        if stays {
            notes.warn(format!(
                "{} was kept as a class, with {count} documents. If it means that the classifier had no answer, list \
                 the real classes in `classes`.",
                quoted(name)
            ));
        }
        stays
    };
    let kept: Vec<_> = doubtful.into_iter().filter(is_class).map(|(name, _)| name).collect();
    Ok([plain, kept].concat())
}

fn is_sentence(name: &str) -> bool {
    let words = name.split_whitespace();
    let is_spoken = || words.clone().any(|word| SENTENCE_WORDS.contains(&word.to_lowercase().as_str()) && word != "IT");
    match words.clone().count() {
        ..3 => name.ends_with('。') || name.ends_with(':'),
        count => count > LONGEST_NAME_IN_WORDS || name.ends_with(['.', '!', '?', ':']) || is_spoken(),
    }
}

fn is_denial(name: &str) -> bool {
    name.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("not "))
}

/// Whether a name is a list of commoner classes, a commoner class with a decoration, or a much commoner one with a
/// remark.
fn is_made_of(classes: &[(&str, u64)], mentions: &Mentions, name: &str, count: u64) -> bool {
    let found = mentions.find(name);
    let Some(rarest) = found.classes.iter().map(|&class| classes[class as usize].1).min() else { return false };
    let is_remark = found.has_words && found.standing >= Standing::Alone;
    let is_decorated =
        matches!(found.classes[..], [only] if loose_key(undecorated(name)) == loose_key(classes[only as usize].0));
    ((found.is_list || is_decorated) && count <= rarest) || (is_remark && count * REMARK_RARITY <= rarest)
}
