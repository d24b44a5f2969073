//! Words that say little about a document's class.

use foldhash::HashSet;

use super::Tokenizer;

/// A batch is in a language if that language's list has this many of the batch's most widespread words.
const LANGUAGE_HITS: (usize, usize) = (15, 50);
/// In any other batch, a stop word is in more than this share of the documents…
const WIDESPREAD_SHARE: f64 = 0.1;
/// …and among this share of the words, so that a small, closed vocabulary is not thrown away.
const MOST_STOPPED_SHARE: f64 = 0.03;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StopList<'a> {
    None,
    /// The list for the batch's language, or without one its most widespread words.
    Automatic,
    /// An ISO 639-1 code for which [`is_stop_word_language`] holds.
    Language(&'a str),
    Words(&'a [String]),
}

pub fn is_stop_word_language(code: &str) -> bool {
    stop_words::lookup(code).is_some()
}

impl StopList<'_> {
    /// Removes the stop words from `words`: document frequency, word and number, the most widespread first.
    pub(super) fn remove_from(self, words: &mut Vec<(u32, &str, u32)>, documents: usize, tokenizer: Tokenizer) {
        let listed: Vec<&str> = match self {
            Self::None => return,
            Self::Language(code) => stop_words::get(code).to_vec(),
            Self::Words(list) => list.iter().map(String::as_str).collect(),
            Self::Automatic => match list_for_language_of(words) {
                Some(list) => list.to_vec(),
                None => {
                    let widespread =
                        words.partition_point(|word| f64::from(word.0) > WIDESPREAD_SHARE * documents as f64);
                    words.drain(..widespread.min((MOST_STOPPED_SHARE * words.len() as f64) as usize));
                    return;
                }
            },
        };
        let folded = tokenizer.words(&listed.join(" "));
        // Given features are not folded.
        let listed: HashSet<&str> = folded.iter().map(String::as_str).chain(listed).collect();
        words.retain(|(_, word, _)| !listed.contains(word));
    }
}

fn list_for_language_of(words: &[(u32, &str, u32)]) -> Option<&'static [&'static str]> {
    let (needed, among) = LANGUAGE_HITS;
    let commonest: HashSet<&str> = words.iter().take(among).map(|word| word.1).collect();
    // The list for Hinglish holds the English one and more, so it would win for every English batch.
    let lists = stop_words::available_languages().iter().filter(|code| code.len() == 2).map(stop_words::get);
    let hits = lists.map(|list| (list.iter().filter(|word| commonest.contains(*word)).count(), list));
    hits.max_by_key(|&(hits, _)| hits).filter(|&(hits, _)| hits >= needed).map(|(_, list)| list)
}
