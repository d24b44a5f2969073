//! The stretches of a text that weigh most, to be marked for a reader.
//!
//! Terms overlap: a word is in two pairs, and a Chinese character in several runs. So the text is cut wherever a word
//! starts or ends, each term's weight is shared among the pieces that it covers, and a piece has the sum of its shares.

use std::ops::Range;

use foldhash::HashMap;
use serde::Serialize;
use utoipa::ToSchema;

use super::WeightedWord;
use crate::features::{Tokenizer, located_words};

/// A piece is marked if it weighs at least this share of the heaviest.
const DECIDING_SHARE: f32 = 0.25;
const MOST_MARKS: usize = 200;

/// A stretch of the text, counted in Unicode code points.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Mark {
    pub start: usize,
    /// The first code point after it.
    pub end: usize,
    /// For the label if positive, for the rival if negative.
    pub weight: f32,
}

/// In their order in the text, without overlaps.
pub(super) fn marks(text: &str, tokenizer: Tokenizer, terms: &[WeightedWord]) -> Vec<Mark> {
    let pieces = weighed_pieces(text, tokenizer, terms);
    let heaviest = pieces.iter().map(|piece| piece.weight.abs()).fold(f32::MIN_POSITIVE, f32::max);
    let mut marks: Vec<Mark> = Vec::new();
    for piece in pieces.into_iter().filter(|piece| piece.weight.abs() >= DECIDING_SHARE * heaviest) {
        match marks.last_mut().filter(|last| last.end == piece.start && (last.weight > 0.0) == (piece.weight > 0.0)) {
            Some(last) => (last.end, last.weight) = (piece.end, last.weight + piece.weight),
            None => marks.push(piece),
        }
    }
    marks.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
    marks.truncate(MOST_MARKS);
    marks.sort_by_key(|mark| mark.start);
    marks
}

fn weighed_pieces(text: &str, tokenizer: Tokenizer, terms: &[WeightedWord]) -> Vec<Mark> {
    let weights: HashMap<&str, f32> = terms.iter().map(|term| (term.word.as_str(), term.weight)).collect();
    let words = located_words(tokenizer, text);
    let mut cuts: Vec<usize> = words.iter().flat_map(|word| [word.characters.start, word.characters.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let mut pieces: Vec<_> = cuts.array_windows().map(|&[start, end]| Mark { start, end, weight: 0.0 }).collect();
    let mut share = |characters: &Range<usize>, weight: f32| {
        let [first, end] = [characters.start, characters.end].map(|edge| cuts.partition_point(|&cut| cut < edge));
        pieces[first..end].iter_mut().for_each(|piece| piece.weight += weight / (end - first) as f32);
    };
    let weight_of = |term: &str| weights.get(term).copied().unwrap_or(0.0);
    words.iter().for_each(|word| share(&word.characters, weight_of(&word.word)));
    for pair @ [first, second] in words.array_windows() {
        let weight = weight_of(&format!("{} {}", first.word, second.word));
        pair.iter().for_each(|word| share(&word.characters, weight / 2.0));
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each marked stretch, after its sign.
    fn marked(text: &str, terms: &[(&str, f32)]) -> Vec<String> {
        let terms = Vec::from_iter(terms.iter().map(|&(word, weight)| WeightedWord { word: word.into(), weight }));
        let spell = |Mark { start, end, weight }| {
            String::from(if weight > 0.0 { "+" } else { "-" }) + &String::from_iter(text.chars().take(end).skip(start))
        };
        marks(text, Tokenizer { run_length: 2 }, &terms).into_iter().map(spell).collect()
    }

    #[test]
    fn a_word_has_the_sum_of_the_terms_that_it_is_in() {
        let terms = [("good", 1.0), ("not good", -4.0), ("but", 0.1)];
        assert_eq!(marked("Good, but not good", &terms), ["+Good", "-not", "-good"]);
    }

    #[test]
    fn overlapping_runs_add_up_whichever_comes_first() {
        assert_eq!(marked("很好吃的", &[("很好", -0.4), ("好吃", 2.0)]), ["+好吃"]);
        assert_eq!(marked("不好吃", &[("不 好", -2.0), ("不好", -1.0), ("好吃", 1.0)]), ["-不好", "+吃"]);
    }

    #[test]
    fn exclamations_questions_and_emoji_are_marked_beside_a_word() {
        assert_eq!(marked("ok👍 why? no!", &[("👍", 1.0), ("?", -1.0), ("!", -0.5)]), ["+👍", "-?", "-!"]);
    }

    #[test]
    fn a_text_without_a_weighty_term_has_no_mark() {
        assert!(marked("plain words", &[]).is_empty() && marked("", &[("a", 1.0)]).is_empty());
    }
}
