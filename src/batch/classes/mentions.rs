//! The classes that a language model's sentence names.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::marks::is_refusal;
use super::spelling::{ANSWER_NOUNS, after_thoughts, tidy};

const NEGATIONS: [&str; 17] = [
    "not",
    "no",
    "non",
    "never",
    "neither",
    "nor",
    "without",
    "cannot",
    "than",
    "instead",
    "unrelated",
    "nicht",
    "kein",
    "keine",
    "pas",
    "不",
    "非",
];
const CLAUSE_ENDS: [&str; 16] =
    [".", ",", ":", ";", "!", "?", "\n", "(", ")", "-", "–", "—", "。", "but", "because", "so"];
const JOINERS: [&str; 12] = [",", ";", "#", "/", "|", "&", "+", "\n", "、", "and", "or", "und"];
/// Words that may stand beside a name without making a phrase of it.
const HEDGES: [&str; 7] = ["probably", "likely", "maybe", "possibly", "definitely", "clearly", "final"];
const LINKS: [&str; 4] = ["is", "be", "would", "as"];

/// How plainly a name is given as the answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    /// Somewhere in a sentence.
    #[default]
    Passing,
    /// In a clause of its own, or after "is".
    Alone,
    /// After "answer:" or the like.
    Announced,
}

#[derive(Debug, Default)]
pub(super) struct Found {
    /// Those of the highest standing that are not denied, in the order named.
    pub classes: Vec<u32>,
    pub standing: Standing,
    /// The text is names with joiners between them, and nothing else.
    pub is_list: bool,
    /// There are words beside the names.
    pub has_words: bool,
}

#[derive(Default)]
pub(super) struct Mentions {
    /// The words of each name, and its class, under its first word.
    by_first_word: HashMap<String, Vec<(Vec<String>, u32)>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Item<'a> {
    Class(u32),
    Word(&'a str),
}

impl Item<'_> {
    fn is_among(self, words: &[&str]) -> bool {
        matches!(self, Self::Word(word) if words.contains(&word))
    }

    fn is_symbol(self) -> bool {
        matches!(self, Self::Word(word) if !word.contains(char::is_alphanumeric))
    }

    fn is_negation(self) -> bool {
        self.is_among(&NEGATIONS) || matches!(self, Self::Word(word) if word.ends_with("n't"))
    }

    /// Any word that is more than what holds a list of names together.
    fn is_prose(self) -> bool {
        matches!(self, Self::Word(_)) && !self.is_symbol() && !self.is_among(&JOINERS)
    }
}

impl Mentions {
    pub fn add(&mut self, name: &str, class: u32) {
        let words = words(tidy(name));
        if let Some(first) = words.first() {
            self.by_first_word.entry(first.clone()).or_default().push((words, class));
        }
    }

    pub fn find(&self, answer: &str) -> Found {
        let answer = after_thoughts(answer).replace("__label__", ", ");
        let words = words(answer.trim_start_matches([',', ' ']));
        let items = self.items(&words);
        let mut mentions: Vec<(u32, Standing)> = Vec::new();
        let mut start = 0;
        for clause in items.split(|item| item.is_among(&CLAUSE_ENDS)) {
            let is_alone = clause.iter().all(|item| !item.is_prose() || item.is_among(&HEDGES));
            let denied_from = clause.iter().position(|item| item.is_negation()).unwrap_or(clause.len());
            for (position, item) in clause[..denied_from].iter().enumerate() {
                let Item::Class(class) = *item else { continue };
                if !is_denied_by(&clause[position + 1..]) {
                    let previous = mentions.last().map(|&(_, standing)| standing);
                    mentions.push((class, standing(&items[..start + position], is_alone, previous)));
                }
            }
            start += clause.len() + 1;
        }
        let standing = mentions.iter().map(|&(_, standing)| standing).max().unwrap_or_default();
        let mut classes = Vec::new();
        // A refusal may well list the classes.
        if standing == Standing::Announced || mentions.is_empty() || !opens_with_refusal(&answer, &items) {
            for (class, _) in mentions.into_iter().filter(|&(_, own)| own == standing) {
                classes.extend((!classes.contains(&class)).then_some(class));
            }
        }
        let has_words = items.iter().any(|item| item.is_prose());
        let is_class = |item: &Item| matches!(item, Item::Class(_));
        let are_joined = items.windows(2).all(|pair| !pair.iter().all(is_class));
        Found { is_list: classes.len() > 1 && !has_words && are_joined, classes, standing, has_words }
    }

    /// The longest name wins, so that `card payment fee` is not `card payment`.
    fn items<'a>(&self, mut words: &'a [String]) -> Vec<Item<'a>> {
        let mut items: Vec<Item> = Vec::new();
        while let Some(first) = words.first() {
            let names = self.by_first_word.get(first).into_iter().flatten();
            let longest = names.filter(|(name, _)| words.starts_with(name)).max_by_key(|(name, _)| name.len());
            let is_scale = first.parse::<u32>().is_ok() && items.last().is_some_and(|last| last.is_among(&["/", "of"]));
            let is_article = matches!(first.as_str(), "a" | "i")
                && words
                    .get(1)
                    .is_some_and(|next| Item::Word(next).is_prose() && !CLAUSE_ENDS.contains(&next.as_str()));
            let (item, length) = match longest {
                Some((name, class)) if name.len() > 1 || !(is_scale || is_article) => (Item::Class(*class), name.len()),
                _ => (Item::Word(first), 1),
            };
            items.push(item);
            words = &words[length..];
        }
        items
    }
}

/// As in `billing is not the topic`.
fn is_denied_by(after: &[Item]) -> bool {
    match after {
        [Item::Word(word), ..] if word.ends_with("n't") => true,
        [verb, Item::Word("not"), ..] => verb.is_among(&["is", "does", "would"]),
        _ => false,
    }
}

/// `previous` is the standing of the last name before this one, which a list passes on.
fn standing(before: &[Item], is_alone: bool, previous: Option<Standing>) -> Standing {
    // A frame is a few words long.
    let frame = before.iter().rev().take(8).copied();
    let mut past_joiners = frame.clone().filter(|item| !item.is_among(&JOINERS) || item.is_among(&["\n"]));
    if let (Some(Item::Class(_)), Some(previous)) = (past_joiners.next(), previous) {
        return previous;
    }
    let mut words = frame.filter(|item| !item.is_symbol() && !item.is_among(&HEDGES)).peekable();
    let is_linked = words.peek().is_some_and(|item| item.is_among(&LINKS));
    match words.find(|item| !item.is_among(&LINKS)) {
        Some(noun) if noun.is_among(&ANSWER_NOUNS) && (is_alone || is_linked) => Standing::Announced,
        _ if is_alone || is_linked => Standing::Alone,
        _ => Standing::Passing,
    }
}

fn opens_with_refusal(answer: &str, items: &[Item]) -> bool {
    let opens_with_class = matches!(items.iter().find(|item| !item.is_symbol()), Some(Item::Class(_)));
    !opens_with_class && is_refusal(answer)
}

/// Words in lower case, numbers with their sign and decimals, and every other character by itself. An underscore, and
/// a hyphen within a word, are spaces. Each Chinese or Japanese character is a word.
fn words(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.trim().nfkc().flat_map(char::to_lowercase).collect();
    let is_letter = |letter: char| letter.is_alphanumeric() && !('\u{3040}'..='\u{9fff}').contains(&letter);
    let (mut words, mut word) = (Vec::new(), String::new());
    for (position, &letter) in letters.iter().enumerate() {
        let next = letters.get(position + 1).copied().unwrap_or(' ');
        let is_inside = !word.is_empty() && is_letter(next);
        match letter {
            '\'' | '’' if is_inside => word.push('\''),
            '.' if next.is_ascii_digit() && word.ends_with(|last: char| last.is_ascii_digit()) => word.push('.'),
            '-' if next.is_ascii_digit() && word.is_empty() => word.push('-'),
            _ if is_letter(letter) => word.push(letter),
            _ => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                let is_space =
                    (letter.is_whitespace() && letter != '\n') || letter == '_' || (letter == '-' && is_inside);
                words.extend((!is_space).then(|| letter.to_string()));
            }
        }
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const CLASSES: [&str; 9] = ["billing", "outage", "billing_dispute", "C", "C++", "1", "5", "a", "故障"];

    fn named(answer: &str) -> Vec<&'static str> {
        let mut mentions = Mentions::default();
        (0..).zip(CLASSES).for_each(|(class, name)| mentions.add(name, class));
        mentions.find(answer).classes.into_iter().map(|class| CLASSES[class as usize]).collect()
    }

    #[test]
    fn a_sentence_gives_the_classes_that_it_names() {
        for (answer, classes) in [
            ("This is a billing question.", &["billing"][..]),
            ("Billing dispute", &["billing_dispute"]),
            ("Not billing, but outage.", &["outage"]),
            ("outage rather than billing", &["outage"]),
            ("Billing isn't right; outage fits.", &["outage"]),
            ("It mentions an outage.\n\n**Final answer:** Billing", &["billing"]),
            ("Billing - the customer cannot pay after an outage", &["billing"]),
            ("<think>outage?</think> billing", &["billing"]),
            ("Category: outage, billing", &["outage", "billing"]),
            ("outage#billing", &["outage", "billing"]),
            ("The language is C++.", &["C++"]),
            ("1 out of 5", &["1"]),
            ("这是故障。", &["故障"]),
        ] {
            assert_eq!(named(answer), classes, "{answer}");
        }
    }

    #[test]
    fn a_denial_or_a_refusal_gives_none() {
        for answer in [
            "not billing",
            "non-billing",
            "It is neither billing nor outage.",
            "I'm sorry, I only know: billing, outage.",
            "Error: billing limit reached",
            "rebilling",
            "-1",
            "1.5",
        ] {
            assert_eq!(named(answer), [""; 0], "{answer}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn an_announced_class_wins_over_any_reasoning(reasoning in "([b-z]{2,5} |outage |not |[,.é'-] ){0,12}", class in 0..9_usize) {
            prop_assert_eq!(named(&format!("{reasoning}.\nAnswer: {}", CLASSES[class])), [CLASSES[class]]);
        }
    }
}
