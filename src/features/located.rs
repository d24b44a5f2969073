//! Where each word stands in the text as its author wrote it, although words are cut from the folded text.

use std::iter::once;
use std::ops::Range;

use unicode_normalization::char::canonical_combining_class;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use super::tokenizer::{Tokenizer, fold, is_invisible};

pub struct LocatedWord {
    pub word: String,
    /// Counted in code points.
    pub characters: Range<usize>,
}

/// The words that [`Tokenizer::words`] gives, in its order.
pub fn located_words(tokenizer: Tokenizer, text: &str) -> Vec<LocatedWord> {
    let (folded, edges) = (fold(text), edges(text));
    let mut words = Vec::new();
    tokenizer.for_each_span(&folded, &mut |span| {
        let start = edges[edges.partition_point(|edge| edge.folded <= span.start) - 1].character;
        let end = edges[edges.partition_point(|edge| edge.folded < span.end).min(edges.len() - 1)].character;
        words.push(LocatedWord { word: folded[span].to_owned(), characters: start..end });
    });
    words
}

/// One place, as a byte of the folded text and as a character of the text.
struct Edge {
    folded: usize,
    character: usize,
}

/// The places at which the text can be cut without changing how its parts fold, with both its ends.
fn edges(text: &str) -> Vec<Edge> {
    let characters = text.char_indices().enumerate();
    let cuts =
        characters.filter_map(|(position, (byte, character))| stands_alone(character).then_some((position, byte)));
    let mut edges = vec![Edge { folded: 0, character: 0 }];
    let (mut folded, mut done) = (0, 0);
    for (character, byte) in cuts.chain(once((text.chars().count(), text.len()))) {
        folded += fold(&text[done..byte]).len();
        done = byte;
        edges.push(Edge { folded, character });
    }
    edges
}

/// False for an accent, or anything else that may be joined to the character before it.
fn stands_alone(character: char) -> bool {
    let first = once(character).nfkd().next().unwrap_or(character);
    !is_invisible(character) && canonical_combining_class(first) == 0 && is_nfkc_quick(once(first)) == IsNormalized::Yes
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PAIRS: Tokenizer = Tokenizer { run_length: 2 };

    fn as_written(text: &str) -> Vec<String> {
        let spelling = |Range { start, end }| text.chars().take(end).skip(start).collect();
        located_words(PAIRS, text).into_iter().map(|word| spelling(word.characters)).collect()
    }

    #[test]
    fn a_word_is_found_as_it_was_written() {
        let written = as_written("İyi, ﬁne Gru\u{308}n DON’T! ❤\u{FE0F} ｶﾞｽ");
        assert_eq!(written, ["İyi", "ﬁne", "Gru\u{308}n", "DON’T", "!", "❤\u{FE0F}", "ｶﾞ", "ｽ", "ｶﾞｽ"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn each_word_is_within_the_characters_given_for_it(text in "[a-cİß’ !ﬁ½é好用👍ｶﾞ한\u{1100}\u{1161}\u{301}\u{323}\u{AD}\u{FE0F}]{0,30}") {
            let words = PAIRS.words(&text);
            let written = as_written(&text);
            prop_assert_eq!(words.len(), written.len());
            for (word, written) in words.iter().zip(written) {
                prop_assert!(fold(&written).contains(word), "{word:?} is not in {written:?}");
            }
        }
    }
}
