//! About how many terms some documents have, in little time and memory: what a job's memory is estimated from.

use foldhash::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{Content, Terms, Tokenizer};

/// The sample is this part of the text, within these bounds in bytes.
const SAMPLED_PART: usize = 32;
const SAMPLE_BYTES: (usize, usize) = (8 << 10, 512 << 10);
/// One long text must not be the whole sample.
const LONGEST_PIECE: usize = 4 << 10;
/// New terms grow rarer as a text goes on, so the sample's exponent is raised to this.
const SLOWING: f64 = 1.3;
/// A full count follows about this many terms, chosen by their hashes, which is right to a few percent.
const TERMS_FOLLOWED: usize = 1 << 16;

pub struct Census<'a> {
    texts: Vec<&'a str>,
    tokenizer: Tokenizer,
    pub words: Tally,
    /// Of neighbouring words.
    pub pairs: Tally,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    pub occurrences: usize,
    /// Occurrences that are the first of their term in their document.
    pub entries: usize,
    pub distinct: usize,
}

impl<'a> Census<'a> {
    /// From a sample. A feature counts as a word.
    pub fn of(contents: &[&'a Content]) -> Self {
        let texts: Vec<_> = contents.iter().filter_map(|content| content.texts()).flat_map(|all| all.iter()).collect();
        let bytes: usize = texts.iter().map(|text| text.len()).sum();
        let wanted = (bytes / SAMPLED_PART).clamp(SAMPLE_BYTES.0, SAMPLE_BYTES.1);
        let pieces = texts.iter().map(|text| &text[..text.floor_char_boundary(LONGEST_PIECE)]);
        let stride = pieces.clone().map(str::len).sum::<usize>() / wanted + 1;
        let sample = Content::from_texts(pieces.step_by(stride));
        let tokenizer = Tokenizer::suited_to(&[&sample]);
        let sample = sample.texts().expect("it was made of texts");

        let growth = bytes as f64 / sample.joined().len().max(1) as f64;
        let mut counts = [Counts::default(), Counts::default()];
        sample.iter().for_each(|text| count(text, tokenizer, &mut counts, [Some(1); 2]));
        let [mut words, pairs] = counts.map(|counts| counts.grown(growth));
        for content in contents {
            if let Some(Terms::Features { names, rows }) = &content.terms {
                words.occurrences += rows.non_zeros();
                words.entries += rows.non_zeros();
                words.distinct += names.len();
            }
        }
        Self { texts, tokenizer, words, pairs }
    }

    /// At most about how many terms `min_df` documents share.
    pub fn most_terms(&self, pairs: bool, min_df: u32) -> usize {
        let most = |tally: Tally| tally.distinct.min(tally.entries / min_df.max(1) as usize);
        most(self.words) + if pairs { most(self.pairs) } else { 0 }
    }

    /// How many they do share. No sample tells that, so this reads every text.
    pub fn count_terms(&self, pairs: bool, min_df: u32) -> usize {
        if self.texts.is_empty() {
            return self.most_terms(pairs, min_df);
        }
        let one_in = |tally: Tally| (tally.distinct / TERMS_FOLLOWED + 1) as u64;
        let one_in = [Some(one_in(self.words)), pairs.then(|| one_in(self.pairs))];
        let of_part = |texts: &[&str]| {
            let mut counts = [Counts::default(), Counts::default()];
            texts.iter().for_each(|text| count(text, self.tokenizer, &mut counts, one_in));
            counts.map(|counts| counts.documents)
        };
        let parts = self.texts.par_chunks(self.texts.len().div_ceil(rayon::current_num_threads())).map(of_part);
        let all = parts.reduce(Default::default, |mut all, part| {
            for (all, part) in all.iter_mut().zip(part) {
                part.into_iter().for_each(|(term, documents)| *all.entry(term).or_default() += documents);
            }
            all
        });
        let shared = |documents: &HashMap<u64, u32>| documents.values().filter(|&&count| count >= min_df).count();
        all.iter().zip(one_in).map(|(documents, one_in)| shared(documents) * one_in.unwrap_or(0) as usize).sum()
    }
}

#[derive(Default)]
struct Counts {
    occurrences: usize,
    /// By each term's hash.
    documents: HashMap<u64, u32>,
    in_text: Vec<u64>,
}

impl Counts {
    /// Distinct terms grow as a power of a text's length (Heaps' law). The exponent is the share of them that only one
    /// document has, since that is the rate at which new ones arrive (Good and Turing).
    fn grown(self, growth: f64) -> Tally {
        let (distinct, counts) = (self.documents.len() as f64, self.documents.values());
        let exponent = counts.clone().filter(|&&count| count == 1).count() as f64 / distinct.max(1.0);
        Tally {
            occurrences: (self.occurrences as f64 * growth) as usize,
            entries: (f64::from(counts.sum::<u32>()) * growth) as usize,
            distinct: (distinct * growth.powf(exponent.powf(SLOWING))) as usize,
        }
    }
}

/// Adds a text's words and its pairs, of each the one in so many.
fn count(text: &str, tokenizer: Tokenizer, counts: &mut [Counts; 2], one_in: [Option<u64>; 2]) {
    let mut previous = None;
    tokenizer.for_each_word(text, &mut |word| {
        let word = xxh3_64(word.as_bytes());
        let pair = previous.replace(word).map(|first: u64| first.rotate_left(1) ^ word);
        for ((counts, term), one_in) in counts.iter_mut().zip([Some(word), pair]).zip(one_in) {
            counts.in_text.extend(term.filter(|term| one_in.is_some_and(|one_in| term % one_in == 0)));
        }
    });
    for Counts { occurrences, documents, in_text } in counts {
        *occurrences += in_text.len();
        in_text.sort_unstable();
        in_text.dedup();
        in_text.drain(..).for_each(|term| *documents.entry(term).or_default() += 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_tells_the_size_and_a_full_count_the_shared_terms() {
        // Each text has a word of its own, a word that one other text has, and a word that all have.
        let content = Content::from_texts((0..20_000).map(|row| format!("own{row} twin{} common common", row / 2)));
        let census = Census::of(&[&content]);
        let is_near = |found: usize, truth: usize| (0.7..1.4).contains(&(found as f64 / truth as f64));
        let Tally { occurrences, entries, distinct } = census.words;
        assert!(
            is_near(occurrences, 80_000) && is_near(entries, 60_000) && is_near(distinct, 30_001),
            "{:?}",
            census.words
        );
        assert_eq!([2, 3].map(|min_df| census.count_terms(false, min_df)), [10_001, 1]);
        assert_eq!(census.count_terms(true, 2), 20_002);
    }
}
