//! Finding a phrase in texts, whatever its case and spacing.

use memchr::memmem::Finder;
use rayon::prelude::*;

use super::Strings;
use super::tokenizer::fold;

/// Texts that are folded at a time, which bounds the memory beside the result.
const CHUNK: usize = 4096;

/// Texts in the spelling in which they are searched.
pub struct SearchableTexts(Strings);

impl SearchableTexts {
    /// Each of `count` documents is searched in its `parts`. No phrase runs from one part into the next.
    pub fn new<'a, const N: usize>(count: usize, parts: impl Fn(usize) -> [&'a str; N] + Sync) -> Self {
        let mut texts = Strings::default();
        for start in (0..count).step_by(CHUNK) {
            let documents = (start..count.min(start + CHUNK)).into_par_iter();
            let folded: Vec<_> = documents.map(|document| parts(document).map(search_spelling).join("\n")).collect();
            folded.iter().for_each(|text| texts.push(text));
        }
        Self(texts)
    }

    /// For each document, whether it has the phrase.
    pub fn containing(&self, phrase: &str) -> Vec<bool> {
        let phrase = search_spelling(phrase);
        let (finder, documents) = (Finder::new(&phrase), (0..self.0.len()).into_par_iter().with_min_len(CHUNK));
        documents.map(|document| finder.find(self.0.bytes(document)).is_some()).collect()
    }

    pub fn bytes(&self) -> u64 {
        (self.0.joined().len() + 8 * self.0.len()) as u64
    }
}

/// Folded as words are, with single spaces. A sigma is spelled alike at the end of a phrase and inside a word.
pub fn search_spelling(text: &str) -> String {
    Vec::from_iter(fold(text).split_whitespace()).join(" ").replace('ς', "σ")
}
