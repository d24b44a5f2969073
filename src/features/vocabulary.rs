//! The terms in use, and documents as rows of their weights.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use thread_local::ThreadLocal;

use super::corpus::{Numbered, ReadTerms};
use super::frequencies::{self, UNUSED, pair_key};
use super::{Corpus, Interner, StopList, Strings};
use crate::denoise::{Entry, Ragged, SparseRows};
use crate::progress::{Canceled, Progress};

#[derive(Debug, Clone, Copy)]
pub struct TermRules<'a> {
    /// Use pairs of neighbouring words too. Given features have no neighbours.
    pub pairs: bool,
    pub min_df: u32,
    pub max_features: Option<u32>,
    pub stop_words: StopList<'a>,
    /// Use no other terms than these.
    pub only: Option<&'a [String]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weighting {
    /// A term's count, or a feature's given weight.
    Raw,
    /// `count · idf`, in rows of unit length, with `idf = 1 + ln((1 + n) / (1 + df))`.
    TfIdf,
    /// The same with `1 + ln(count)` for counts above 1.
    SublinearTfIdf,
    /// The same with 1 for every count.
    Idf,
    /// [`presence_weight`] for every term.
    Presence,
}

/// The weight of each term in a document that has this many. Terms come in related groups, so what they tell together
/// grows only as the root of their number.
#[inline]
pub fn presence_weight(terms: usize) -> f32 {
    (1.0 + (terms as f32).sqrt()).recip()
}

/// The columns are the single words and then the pairs, each from the most widespread to the least. Ties go by
/// spelling, so the order of the documents does not matter.
#[derive(Debug, Clone, Default)]
pub struct Vocabulary {
    /// The words that have a column, then any that occur only in `pairs`.
    words: Strings,
    pairs: Vec<[u32; 2]>,
    /// For each column.
    idf: Vec<f32>,
    word_places: OnceLock<Interner>,
    pair_columns: OnceLock<HashMap<u64, u32>>,
}

impl Vocabulary {
    /// The corpus must not hold one document twice.
    pub fn fit(corpus: &Corpus, rules: TermRules, progress: &dyn Progress) -> Result<Self, Canceled> {
        Ok(Self::fit_with_places(corpus, rules, progress)?.0)
    }

    /// The same, with the corpus's [`Self::rows`].
    pub fn fit_with_rows(
        corpus: &Corpus,
        rules: TermRules,
        weighting: Weighting,
        progress: &dyn Progress,
    ) -> Result<(Self, SparseRows), Canceled> {
        let (vocabulary, places) = Self::fit_with_places(corpus, rules, progress)?;
        let rows = vocabulary.rows_by_places(corpus, &places, weighting, progress)?;
        Ok((vocabulary, rows))
    }

    /// Also gives the place in `words` of each of the corpus's words.
    fn fit_with_places(
        corpus: &Corpus,
        rules: TermRules,
        progress: &dyn Progress,
    ) -> Result<(Self, Vec<u32>), Canceled> {
        let Some(terms) = corpus.terms() else { return Ok(Default::default()) };
        let mut rows = corpus.rows().to_vec();
        // In the order of memory.
        rows.par_sort_unstable();
        let least = rules.min_df.max(1);
        let counted = frequencies::of_words(terms, &rows, progress)?.into_iter().zip(terms.words.iter()).zip(0..);
        let mut words: Vec<_> =
            counted.filter(|&((df, _), _)| df >= least).map(|((df, word), number)| (df, word, number)).collect();
        words.par_sort_unstable_by_key(|&(df, word, _)| (Reverse(df), word));
        rules.stop_words.remove_from(&mut words, corpus.len(), terms.tokenizer);

        let mut pairs = Vec::new();
        if let (true, Numbered::Texts(texts)) = (rules.pairs, &terms.documents) {
            let mut ranks = vec![UNUSED; terms.words.len()];
            (0..).zip(&words).for_each(|(rank, &(_, _, number))| ranks[number as usize] = rank);
            pairs = frequencies::of_pairs(texts, &rows, &ranks, least, progress)?;
            pairs.par_sort_unstable_by_key(|&(pair, df)| u128::from(!df) << 64 | u128::from(pair_key(pair)));
        }
        let mut singles: Vec<(u32, u32)> = (0..).zip(&words).map(|(rank, &(df, _, _))| (rank, df)).collect();
        let spelling = |rank: u32| words[rank as usize].1;
        if let Some(only) = rules.only {
            let allowed = allowed_terms(only, terms);
            singles.retain(|&(rank, _)| allowed.contains(spelling(rank)));
            pairs.retain(|&(pair, _)| allowed.contains(&pair.map(spelling).join(" ")));
        }
        while singles.len() + pairs.len() > rules.max_features.map_or(usize::MAX, |most| most as usize) {
            let pair_is_rarer = pairs.last().is_some_and(|pair| singles.last().is_none_or(|single| pair.1 <= single.1));
            if pair_is_rarer {
                pairs.pop();
            } else {
                singles.pop();
            }
        }

        let (mut kept, mut places) = (Strings::default(), vec![UNUSED; terms.words.len()]);
        let mut place = |rank: u32| {
            let place = &mut places[words[rank as usize].2 as usize];
            if *place == UNUSED {
                *place = kept.len() as u32;
                kept.push(spelling(rank));
            }
            *place
        };
        singles.iter().for_each(|&(rank, _)| _ = place(rank));
        let frequencies = singles.iter().map(|single| single.1).chain(pairs.iter().map(|pair| pair.1));
        let idf = frequencies.map(|df| 1.0 + ((1 + corpus.len()) as f32 / (1 + df) as f32).ln()).collect();
        let pairs = pairs.into_iter().map(|(pair, _)| pair.map(&mut place)).collect();
        Ok((Self { words: kept, pairs, idf, ..Self::default() }, places))
    }

    /// `None` unless the parts fit together.
    pub fn from_parts(words: Strings, pairs: Vec<[u32; 2]>, idf: Vec<f32>) -> Option<Self> {
        let has_singles = idf.len().checked_sub(pairs.len()).is_some_and(|singles| singles <= words.len());
        let has_pairs = pairs.as_flattened().iter().all(|&word| (word as usize) < words.len());
        (has_singles && has_pairs).then(|| Self { words, pairs, idf, ..Self::default() })
    }

    pub fn words(&self) -> &Strings {
        &self.words
    }

    /// Places in [`Self::words`].
    pub fn pairs(&self) -> &[[u32; 2]] {
        &self.pairs
    }

    pub fn len(&self) -> usize {
        self.idf.len()
    }

    pub fn is_empty(&self) -> bool {
        self.idf.is_empty()
    }

    /// The columns before this one are single words.
    pub fn first_pair(&self) -> usize {
        self.len() - self.pairs.len()
    }

    pub fn idf(&self) -> &[f32] {
        &self.idf
    }

    pub fn term(&self, column: usize) -> String {
        match column.checked_sub(self.first_pair()) {
            Some(pair) => self.pairs[pair].map(|word| self.words.get(word as usize)).join(" "),
            None => self.words.get(column).to_owned(),
        }
    }

    /// A row for each document of `corpus`, which need not be the one that the vocabulary was fitted on.
    pub fn rows(&self, corpus: &Corpus, weighting: Weighting, progress: &dyn Progress) -> Result<SparseRows, Canceled> {
        let none = Strings::default();
        let words = corpus.terms().map_or(&none, |terms| &terms.words);
        let word_places = self.word_places.get_or_init(|| self.words.iter().collect());
        let places: Vec<u32> = (0..words.len())
            .into_par_iter()
            .with_min_len(8192)
            .map(|word| word_places.find(words.get(word)).unwrap_or(UNUSED))
            .collect();
        self.rows_by_places(corpus, &places, weighting, progress)
    }

    fn rows_by_places(
        &self,
        corpus: &Corpus,
        places: &[u32],
        weighting: Weighting,
        progress: &dyn Progress,
    ) -> Result<SparseRows, Canceled> {
        let Some(terms) = corpus.terms() else { return Ok(SparseRows::without_columns(corpus.len())) };
        let columns = || self.pairs.iter().map(|&pair| pair_key(pair)).zip(self.first_pair() as u32..).collect();
        let pair_columns = self.pair_columns.get_or_init(columns);
        let (first_pair, counters) = (self.first_pair() as u32, ThreadLocal::new());
        let (entries, _) = Ragged::build(corpus.len(), |documents, block| {
            let mut counter = counters.get_or(|| RefCell::new(Counter::new(self.len()))).borrow_mut();
            for &row in &corpus.rows()[documents] {
                progress.checkpoint()?;
                let start = block.items.len();
                match &terms.documents {
                    Numbered::Texts(texts) => {
                        counter.count(texts.row(row as usize), places, first_pair, pair_columns, &mut block.items);
                    }
                    Numbered::Features(features) => {
                        let placed = (features.row(row as usize).iter())
                            .map(|entry| Entry { column: places[entry.column as usize], ..*entry });
                        block.items.extend(placed.filter(|entry| entry.column < first_pair));
                        // The order in which features were sent must not reach the sums.
                        block.items[start..].sort_unstable_by_key(|entry| entry.column);
                    }
                }
                self.weigh(&mut block.items[start..], weighting);
                block.end_row();
            }
            Ok(())
        })?;
        Ok(SparseRows::from_entries(entries, self.len()))
    }

    /// Turns a row of raw weights into `weighting`.
    pub fn weigh(&self, row: &mut [Entry], weighting: Weighting) {
        if weighting == Weighting::Raw {
            return;
        }
        if weighting == Weighting::Presence {
            let weight = presence_weight(row.len());
            return row.iter_mut().for_each(|entry| entry.value = weight);
        }
        let mut squares = 0.0;
        for entry in &mut *row {
            if weighting == Weighting::SublinearTfIdf && entry.value > 1.0 {
                entry.value = 1.0 + entry.value.ln();
            } else if weighting == Weighting::Idf {
                entry.value = 1.0;
            }
            entry.value *= self.idf[entry.column as usize];
            squares += f64::from(entry.value).powi(2);
        }
        let scale = squares.sqrt().recip() as f32;
        row.iter_mut().for_each(|entry| entry.value *= scale);
    }
}

/// The user's terms in our spelling.
fn allowed_terms(only: &[String], terms: &ReadTerms) -> HashSet<String> {
    match terms.documents {
        Numbered::Texts(_) => only.iter().map(|term| terms.tokenizer.words(term).join(" ")).collect(),
        Numbered::Features(_) => only.iter().cloned().collect(),
    }
}

/// Counts the terms of one text after another.
struct Counter {
    /// Zero between texts. The last is a sink for the terms that have no column, which spares a branch.
    counts: Vec<u32>,
    columns: Vec<u32>,
}

impl Counter {
    fn new(width: usize) -> Self {
        Self { counts: vec![0; width + 1], columns: Vec::new() }
    }

    /// Appends an entry for each term, in the order of first occurrence with the single words first.
    fn count(
        &mut self,
        words: &[u32],
        places: &[u32],
        first_pair: u32,
        pair_columns: &HashMap<u64, u32>,
        entries: &mut Vec<Entry>,
    ) {
        if self.columns.len() < 2 * words.len() {
            self.columns.resize(2 * words.len(), 0);
        }
        let (counts, columns) = (self.counts.as_mut_slice(), self.columns.as_mut_slice());
        let (sink, mut distinct) = (counts.len() as u32 - 1, 0);
        counts[sink as usize] = 1;
        let mut tally = |column: u32| {
            columns[distinct] = column;
            distinct += usize::from(counts[column as usize] == 0);
            counts[column as usize] += 1;
        };
        for &word in words {
            let place = places[word as usize];
            tally(std::hint::select_unpredictable(place < first_pair, place, sink));
        }
        if !pair_columns.is_empty() {
            for pair in words.array_windows() {
                tally(pair_columns.get(&pair_key(pair.map(|word| places[word as usize]))).copied().unwrap_or(sink));
            }
        }
        let take = |&column: &u32| Entry { column, value: std::mem::take(&mut counts[column as usize]) as f32 };
        entries.extend(columns[..distinct].iter().map(take));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::{Content, Tokenizer};
    use crate::progress::Unwatched;

    const ALL: TermRules =
        TermRules { pairs: true, min_df: 2, max_features: None, stop_words: StopList::None, only: None };
    const TEXTS: [&str; 3] = ["not good, not good at all", "Good. Not good", "all good"];

    fn read(texts: &[&str]) -> Corpus {
        Corpus::read(&[&Content::from_texts(texts)], Tokenizer::suited_to(&[]), &Unwatched).unwrap()
    }

    fn terms(texts: &[&str], rules: TermRules) -> Vec<String> {
        let vocabulary = Vocabulary::fit(&read(texts), rules, &Unwatched).unwrap();
        (0..vocabulary.len()).map(|column| vocabulary.term(column)).collect()
    }

    #[test]
    fn terms_are_ordered_by_spread_then_spelling_whatever_the_document_order() {
        assert_eq!(terms(&TEXTS, ALL), ["good", "all", "not", "good not", "not good"]);
        assert_eq!(terms(&[TEXTS[2], TEXTS[1], TEXTS[0]], ALL), terms(&TEXTS, ALL));
    }

    #[test]
    fn each_rule_narrows_the_terms() {
        assert_eq!(terms(&TEXTS, TermRules { pairs: false, ..ALL }), ["good", "all", "not"]);
        assert_eq!(terms(&TEXTS, TermRules { min_df: 3, ..ALL }), ["good"]);
        assert_eq!(terms(&TEXTS, TermRules { max_features: Some(2), ..ALL }), ["good", "all"]);
        assert_eq!(terms(&TEXTS, TermRules { stop_words: StopList::Words(&["NOT".into()]), ..ALL }), ["good", "all"]);
        assert_eq!(terms(&TEXTS, TermRules { stop_words: StopList::Language("en"), ..ALL }), ["good"]);
        let only = ["All".into(), "Not good".into()];
        assert_eq!(terms(&TEXTS, TermRules { only: Some(&only), ..ALL }), ["all", "not good"]);
    }

    #[test]
    fn later_documents_are_counted_and_weighted_by_the_fitted_terms() {
        let vocabulary = Vocabulary::fit(&read(&TEXTS), ALL, &Unwatched).unwrap();
        let later = read(&["good new not good", "unseen"]);
        let row = |weighting| {
            let rows = vocabulary.rows(&later, weighting, &Unwatched).unwrap();
            assert!(rows.row(1).is_empty());
            rows.row(0).iter().map(|entry| (vocabulary.term(entry.column as usize), entry.value)).collect::<Vec<_>>()
        };
        assert_eq!(row(Weighting::Raw), [("good".into(), 2.0), ("not".into(), 1.0), ("not good".into(), 1.0)]);
        let rare = 1.0 + (4.0_f32 / 3.0).ln();
        assert!((row(Weighting::TfIdf)[0].1 - 2.0 / (4.0 + 2.0 * rare * rare).sqrt()).abs() < 1e-6);
    }
}
