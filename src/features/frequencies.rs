//! In how many documents each word, and each pair of neighbouring words, occurs.

use std::cell::RefCell;

use foldhash::HashMap;
use rayon::prelude::*;
use thread_local::ThreadLocal;

use super::corpus::{Numbered, ReadTerms};
use crate::denoise::Ragged;
use crate::progress::{Canceled, Progress};

/// Stands for a word that is not in use.
pub(super) const UNUSED: u32 = u32::MAX;

/// In how many documents a term occurs. A document's occurrences must be counted together.
#[derive(Clone, Copy)]
pub(super) struct DocumentCount {
    pub(super) documents: u32,
    last_row: u32,
}

impl DocumentCount {
    pub(super) const NEW: Self = Self { documents: 0, last_row: u32::MAX };

    #[inline(always)]
    pub(super) fn count(&mut self, row: u32) {
        self.documents += u32::from(self.last_row != row);
        self.last_row = row;
    }
}

/// For each word of `terms`, how many of `rows` have it.
pub(super) fn of_words(terms: &ReadTerms, rows: &[u32], progress: &dyn Progress) -> Result<Vec<u32>, Canceled> {
    let tallies = ThreadLocal::new();
    rows.par_chunks(256).try_for_each(|rows| {
        let mut tallies = tallies.get_or(|| RefCell::new(vec![DocumentCount::NEW; terms.words.len()])).borrow_mut();
        let tallies = tallies.as_mut_slice();
        for &row in rows {
            match &terms.documents {
                Numbered::Texts(texts) => {
                    texts.row(row as usize).iter().for_each(|&word| tallies[word as usize].count(row));
                }
                Numbered::Features(features) => {
                    features.row(row as usize).iter().for_each(|entry| tallies[entry.column as usize].count(row));
                }
            }
        }
        progress.checkpoint()
    })?;
    let mut frequencies = vec![0; terms.words.len()];
    for tallies in tallies {
        frequencies.iter_mut().zip(tallies.into_inner()).for_each(|(sum, tally)| *sum += tally.documents);
    }
    Ok(frequencies)
}

/// The pairs that at least `least` of `rows` have, in no order, each with that count. `ranks` renumbers the words.
pub(super) fn of_pairs(
    texts: &Ragged<u32>,
    rows: &[u32],
    ranks: &[u32],
    least: u32,
    progress: &dyn Progress,
) -> Result<Vec<([u32; 2], u32)>, Canceled> {
    // Each thread reads every text but counts only its own share of the pairs, so no two tables need merging.
    let shares = 1 << rayon::current_num_threads().min(rows.len() / 256).max(1).ilog2();
    let counted = (0..shares).into_par_iter().map(|share: u32| {
        let (mut tallies, mut own) = (HashMap::<u64, DocumentCount>::default(), Vec::new());
        for &row in rows {
            progress.checkpoint()?;
            let words = texts.row(row as usize);
            own.resize(words.len(), 0);
            let (mut count, mut first) = (0, UNUSED);
            for &word in words {
                let second = ranks[word as usize];
                own[count] = pair_key([first, second]);
                count +=
                    usize::from((first != UNUSED) & (second != UNUSED) & ((first ^ second) & (shares - 1) == share));
                first = second;
            }
            own[..count].iter().for_each(|&pair| tallies.entry(pair).or_insert(DocumentCount::NEW).count(row));
        }
        let common = tallies.into_iter().filter(|(_, tally)| tally.documents >= least);
        Ok(common.map(|(pair, tally)| ([(pair >> 32) as u32, pair as u32], tally.documents)).collect::<Vec<_>>())
    });
    Ok(counted.collect::<Result<Vec<_>, Canceled>>()?.concat())
}

#[inline(always)]
pub(super) fn pair_key([first, second]: [u32; 2]) -> u64 {
    u64::from(first) << 32 | u64::from(second)
}
