//! About how many terms some documents have, in little time and memory: what a job's memory is estimated from.

use foldhash::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::frequencies::DocumentCount;
use super::scanner::Scanner;
use super::{Content, Terms, Tokenizer};

/// The sample is this part of the text, within these bounds in bytes.
const SAMPLED_PART: usize = 32;
const SAMPLE_BYTES: (usize, usize) = (8 << 10, 512 << 10);
/// One long text must not be the whole sample.
const LONGEST_PIECE: usize = 4 << 10;
/// New terms grow rarer as a text goes on, so the sample's exponent is raised to this.
const SLOWING: f64 = 1.3;
/// A full count follows about this many terms, chosen by their hashes, which is right to a few percent.
const TERMS_FOLLOWED: usize = 1 << 13;
/// A scanner remembers its words, in memory that nobody has reserved yet, so it starts afresh after this many.
const WORDS_REMEMBERED: usize = 50_000;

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
        let [mut words, pairs] =
            count(&Vec::from_iter(sample.iter()), tokenizer, [Some(1); 2]).map(|counts| counts.grown(growth));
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
        let one_in = |tally: Tally| (tally.distinct / TERMS_FOLLOWED + 1).next_power_of_two() as u64;
        let one_in = [Some(one_in(self.words)), pairs.then(|| one_in(self.pairs))];
        let parts = self.texts.par_chunks(self.texts.len().div_ceil(rayon::current_num_threads()));
        let merged = |mut all: [Counts; 2], part: [Counts; 2]| {
            for (all, part) in all.iter_mut().zip(part) {
                for (term, seen) in part.terms {
                    all.terms.entry(term).or_insert(DocumentCount::NEW).documents += seen.documents;
                }
            }
            all
        };
        let all = parts.map(|texts| count(texts, self.tokenizer, one_in)).reduce_with(merged).unwrap_or_default();
        let shared = |counts: &Counts| counts.terms.values().filter(|seen| seen.documents >= min_df).count();
        all.iter().zip(one_in).map(|(counts, one_in)| shared(counts) * one_in.unwrap_or(0) as usize).sum()
    }
}

#[derive(Default)]
struct Counts {
    occurrences: usize,
    /// By each term's hash.
    terms: HashMap<u64, DocumentCount>,
}

impl Counts {
    /// Adds the one in so many of a text's terms, which is a power of two.
    fn add(&mut self, text: u32, terms: impl Iterator<Item = u64>, one_in: Option<u64>) {
        let Some(one_in) = one_in else { return };
        for term in terms.filter(|term| term & (one_in - 1) == 0) {
            self.terms.entry(term).or_insert(DocumentCount::NEW).count(text);
            self.occurrences += 1;
        }
    }

    /// Distinct terms grow as a power of a text's length (Heaps' law). The exponent is the share of them that only one
    /// document has, since that is the rate at which new ones arrive (Good and Turing).
    fn grown(self, growth: f64) -> Tally {
        let (distinct, counts) = (self.terms.len() as f64, self.terms.values().map(|seen| seen.documents));
        let exponent = counts.clone().filter(|&count| count == 1).count() as f64 / distinct.max(1.0);
        Tally {
            occurrences: (self.occurrences as f64 * growth) as usize,
            entries: (f64::from(counts.sum::<u32>()) * growth) as usize,
            distinct: (distinct * growth.powf(exponent.powf(SLOWING))) as usize,
        }
    }
}

/// The words and the pairs of `texts`, of each the one in so many.
fn count(texts: &[&str], tokenizer: Tokenizer, one_in: [Option<u64>; 2]) -> [Counts; 2] {
    let new_scanner = || Scanner::new(tokenizer, texts.iter().map(|text| text.len()).sum::<usize>().min(4 << 20));
    let (mut scanner, mut hashes, mut numbers) = (new_scanner(), Vec::new(), Vec::new());
    let [mut words, mut pairs] = [Counts::default(), Counts::default()];
    for (place, text) in (0..).zip(texts) {
        if hashes.len() > WORDS_REMEMBERED {
            (scanner, hashes) = (new_scanner(), Vec::new());
        }
        numbers.clear();
        scanner.scan(text, &mut numbers);
        hashes.extend((hashes.len()..scanner.words().len()).map(|word| xxh3_64(scanner.words().bytes(word))));
        let hash = |number: u32| hashes[number as usize];
        words.add(place, numbers.iter().copied().map(hash), one_in[0]);
        pairs.add(place, numbers.array_windows().map(|&[a, b]| hash(a).rotate_left(1) ^ hash(b)), one_in[1]);
    }
    [words, pairs]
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
        let is_close = |found: usize, truth: usize| found.abs_diff(truth) < truth / 20;
        assert!(is_close(census.count_terms(false, 2), 10_001) && is_close(census.count_terms(true, 2), 20_002));
        assert!(census.count_terms(false, 3) < 10);
    }
}
