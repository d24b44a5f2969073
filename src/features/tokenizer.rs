//! What a word is, in any script.
//!
//! Text is normalised (NFKC) and lower-cased. A word is a run of letters, digits and combining marks, with
//! apostrophes inside it kept. `!`, `?` and each symbol, such as an emoji, are words of their own. Scripts written
//! without spaces give overlapping runs of characters, which need no dictionary of their language.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::{Content, Strings};

/// About what a word tells, in bits. A run of characters stands in for a word when it tells as much: two Chinese
/// characters do, and three or four Thai ones.
const BITS_IN_A_WORD: f64 = 18.0;
const RUN_LENGTHS: (f64, f64) = (2.0, 5.0);
/// Characters of each text that count toward the run length.
const CHARACTERS_SAMPLED: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tokenizer {
    /// Unspaced text gives its runs of this many characters, and of one fewer.
    pub(crate) run_length: u8,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Letter,
    Unspaced,
    Alone,
    Apostrophe,
    Separator,
}

impl Tokenizer {
    /// A tokenizer for the scripts that these documents are written in.
    pub fn suited_to(contents: &[&Content]) -> Self {
        let texts: Vec<&Strings> = contents.iter().filter_map(|content| content.texts()).collect();
        let counts = (texts.par_iter())
            .flat_map(|&texts| (0..texts.len()).into_par_iter().with_min_len(4096).map(|index| texts.get(index)))
            .filter(|text| !text.as_bytes()[..text.len().min(CHARACTERS_SAMPLED)].is_ascii())
            .fold(HashMap::default, |mut counts, text| {
                let unspaced = text.chars().take(CHARACTERS_SAMPLED).filter(|&character| is_unspaced(character));
                unspaced.for_each(|character| *counts.entry(character).or_insert(0_u64) += 1);
                counts
            })
            .reduce(HashMap::default, |mut counts, more| {
                more.into_iter().for_each(|(character, count)| *counts.entry(character).or_insert(0) += count);
                counts
            });
        let mut counts: Vec<u64> = counts.into_values().collect();
        counts.sort_unstable();
        let total = counts.iter().sum::<u64>() as f64;
        let entropy: f64 = counts.iter().map(|&count| count as f64 / total * (total / count as f64).log2()).sum();
        Self { run_length: (BITS_IN_A_WORD / entropy.max(1.0)).round().clamp(RUN_LENGTHS.0, RUN_LENGTHS.1) as u8 }
    }

    /// Whether this byte ends a word wherever it stands.
    #[inline(always)]
    pub(super) fn always_separates(byte: u8) -> bool {
        byte.is_ascii() & !byte.is_ascii_alphanumeric() & (byte != b'\'') & (byte != b'!') & (byte != b'?')
    }

    pub fn words(self, text: &str) -> Vec<String> {
        let mut words = Vec::new();
        self.for_each_word(text, &mut |word| words.push(word.to_owned()));
        words
    }

    pub(super) fn for_each_word(self, text: &str, emit: &mut dyn FnMut(&str)) {
        let folded = fold(text);
        self.for_each_span(&folded, &mut |span| emit(&folded[span]));
    }

    /// The bytes of each word in a `text` that is folded already.
    pub(super) fn for_each_span(self, text: &str, emit: &mut impl FnMut(Range<usize>)) {
        let mut characters = text.char_indices().map(|(at, character)| (at, kind(character))).peekable();
        let mut bounds = Vec::new();
        while let Some((start, first)) = characters.next() {
            bounds.clear();
            bounds.push(start);
            while let Some((at, _)) = characters.next_if(|&(at, next)| match (first, next) {
                (Kind::Letter, Kind::Apostrophe) => text[at + 1..].chars().next().map(kind) == Some(Kind::Letter),
                _ => next == first && matches!(first, Kind::Letter | Kind::Unspaced),
            }) {
                bounds.push(at);
            }
            let end = characters.peek().map_or(text.len(), |&(at, _)| at);
            bounds.push(end);
            match first {
                Kind::Letter | Kind::Alone => emit(start..end),
                Kind::Unspaced => self.for_each_run(text, &bounds, emit),
                Kind::Apostrophe | Kind::Separator => {}
            }
        }
    }

    /// `bounds` are the edges of each character of a stretch of unspaced text.
    fn for_each_run(self, text: &str, bounds: &[usize], emit: &mut impl FnMut(Range<usize>)) {
        let longer = usize::from(self.run_length);
        for length in [(longer - 1).min(bounds.len() - 1), longer] {
            bounds.windows(length + 1).for_each(|run| emit(run[0]..run[length]));
        }
        // A Han character has a meaning of its own, however few of them the batch uses.
        if longer > 2 && bounds.len() > 2 {
            let characters = bounds.windows(2).map(|edges| edges[0]..edges[1]);
            characters.filter(|character| text[character.clone()].starts_with(is_han)).for_each(emit);
        }
    }
}

/// The one spelling of text that looks alike.
pub(super) fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let visible = text.chars().filter(|&character| !is_invisible(character));
    visible.map(|character| if character == '’' { '\'' } else { character }).nfkc().collect::<String>().to_lowercase()
}

pub(super) fn is_invisible(character: char) -> bool {
    let variation_selector = matches!(character, '\u{FE00}'..='\u{FE0F}');
    // A zero-width space is how Thai and Khmer mark a break.
    variation_selector || (character != '\u{200B}' && character.general_category() == GeneralCategory::Format)
}

fn kind(character: char) -> Kind {
    match character {
        '!' | '?' | '؟' => Kind::Alone,
        '\'' => Kind::Apostrophe,
        'a'..='z' | '0'..='9' => Kind::Letter,
        _ if character.is_ascii() => Kind::Separator,
        _ => match character.general_category_group() {
            GeneralCategoryGroup::Letter | GeneralCategoryGroup::Mark if is_unspaced(character) => Kind::Unspaced,
            GeneralCategoryGroup::Letter | GeneralCategoryGroup::Mark | GeneralCategoryGroup::Number => Kind::Letter,
            GeneralCategoryGroup::Symbol => Kind::Alone,
            _ => Kind::Separator,
        },
    }
}

fn is_unspaced(character: char) -> bool {
    let thai_to_myanmar_or_khmer = matches!(character, '\u{0E00}'..='\u{109F}' | '\u{1780}'..='\u{17FF}');
    let kana = matches!(character, '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{30FF}' | '\u{31F0}'..='\u{31FF}');
    thai_to_myanmar_or_khmer || kana || is_han(character)
}

fn is_han(character: char) -> bool {
    matches!(character, '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIRS: Tokenizer = Tokenizer { run_length: 2 };

    #[test]
    fn words_keep_inner_apostrophes_single_letters_and_exclamations() {
        assert_eq!(PAIRS.words("I DON’T like 'it', a 2nd?!"), ["i", "don't", "like", "it", "a", "2nd", "?", "!"]);
    }

    #[test]
    fn combining_marks_stay_in_their_word() {
        assert_eq!(PAIRS.words("यह किताब अच्छी है।"), ["यह", "किताब", "अच्छी", "है"]);
        assert_eq!(PAIRS.words("చాలా బాగుంది"), ["చాలా", "బాగుంది"]);
        assert_eq!(PAIRS.words("خدمة سيئة، لماذا؟"), ["خدمة", "سيئة", "لماذا", "؟"]);
    }

    #[test]
    fn spellings_that_look_alike_are_one_word() {
        assert_eq!(PAIRS.words("Gru\u{308}n GRÜN ｇｒüｎ gr\u{AD}ün"), ["grün"; 4]);
    }

    #[test]
    fn each_emoji_is_a_word() {
        assert_eq!(PAIRS.words("ok👍👍 ❤\u{FE0F}"), ["ok", "👍", "👍", "❤"]);
    }

    #[test]
    fn unspaced_text_gives_overlapping_runs() {
        assert_eq!(PAIRS.words("很好用，usb线"), ["很", "好", "用", "很好", "好用", "usb", "线"]);
        assert_eq!(Tokenizer { run_length: 4 }.words("ดี ดีมาก"), ["ดี", "ดีม", "ีมา", "มาก", "ดีมา", "ีมาก"]);
    }

    #[test]
    fn a_small_alphabet_gets_longer_runs_than_a_large_one() {
        let run_length = |first: char, size: usize| {
            let texts = (first..).take(size).map(String::from);
            Tokenizer::suited_to(&[&Content::from_texts(texts)]).run_length
        };
        assert_eq!((run_length('一', 1000), run_length('ก', 32)), (2, 4));
    }
}
