//! What a document's topic says: naive Bayes on its content words, from counts that leave the document out.
//!
//! A class's evidence is `Σ_words ln(λ · p(word | class) / p(word | batch) + 1 - λ)`, damped by the document's length.

use std::sync::Arc;

use multiversion::multiversion;
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::source::{Evidence, Reading, Source};
use crate::adapt::Error;
use crate::adapt::auto::constants::TOPICAL_SHARE;
use crate::adapt::auto::scores::{centre, probe, rows, rows_mut};
use crate::adapt::auto::training::Terms;
use crate::adapt::model::Member;
use crate::adapt::vector_math::ln;
use crate::adapt::word_weights::WordWeights;
use crate::denoise::Entry;
use crate::features::{Weighting, presence_weight};
use crate::progress::Progress;

const LANES: usize = 8;
/// Eight ratios up to this size can be multiplied without overflow, and share one logarithm.
const LARGEST_RATIO: f32 = 1e4;
/// A smaller probability counts as none, which keeps counting cheap where there are many classes.
const NEGLIGIBLE: f32 = 0.002;

pub(super) struct Topics<'a> {
    terms: &'a Terms,
    /// `1 / p(word | batch)`
    rarities: Vec<f32>,
}

/// Classes are padded to whole lanes.
struct Counts {
    /// Words by classes: how many of the class's documents have the word.
    words: Vec<f32>,
    totals: Vec<f32>,
}

impl<'a> Topics<'a> {
    pub(super) fn new(terms: &'a Terms) -> Self {
        let total = terms.rows.non_zeros() as f32;
        let rarities = terms.rows.column_counts().into_iter().map(|count| total / count.max(1) as f32).collect();
        Self { terms, rarities }
    }

    fn count(&self, targets: &Array2<f32>) -> Counts {
        let width = targets.ncols().next_multiple_of(LANES);
        let (mut words, mut totals) = (vec![0.0; self.rarities.len() * width], vec![0.0; width]);
        let mut padded = vec![0.0; width];
        for (entries, shares) in self.terms.rows.rows().zip(rows(targets.view())) {
            pad(shares, &mut padded);
            add_document(entries, &padded, &mut words);
            totals
                .iter_mut()
                .zip(&padded)
                .for_each(|(total, &share)| *total += f64::from(share) * entries.len() as f64);
        }
        Counts { words, totals: totals.into_iter().map(|total| total as f32).collect() }
    }

    /// For the first `len` training rows, from all their words, or from the `half` with even or odd columns.
    fn scores(&self, counts: &Counts, targets: &Array2<f32>, len: usize, half: Option<u32>) -> Array2<f32> {
        let (mut scores, classes) = (Array2::zeros((len, targets.ncols())), targets.ncols());
        let rows = scores.as_slice_mut().expect("standard layout").par_chunks_exact_mut(classes).enumerate();
        let scratch = || (Vec::new(), vec![0.0; counts.totals.len()]);
        rows.with_min_len(128).for_each_init(scratch, |(kept, padded), (row, scores)| {
            pad(targets.row(row).to_slice().expect("standard layout"), padded);
            let entries = self.terms.rows.row(row);
            let read = half.map_or(entries, |half| {
                kept.clear();
                kept.extend(entries.iter().filter(|entry| entry.column % 2 == half));
                kept
            });
            log_odds(read, entries.len(), counts, &self.rarities, padded);
            scores.copy_from_slice(&padded[..classes]);
        });
        scores
    }

    /// Words by classes: what a word adds to a later document's evidence, before the damping by length.
    fn word_weights(&self, Counts { words, totals }: &Counts, classes: usize) -> Array2<f32> {
        // A trace of the batch at large ranks a common word above a rare one where both belong to one class.
        const TRACE: f32 = 0.1;
        let all: f32 = totals.iter().sum();
        let mut weights = Array2::zeros((self.rarities.len(), classes));
        for ((weights, counts), rarity) in rows_mut(&mut weights).zip(words.chunks(totals.len())).zip(&self.rarities) {
            for ((weight, count), total) in weights.iter_mut().zip(counts).zip(totals) {
                let ratio = (count * all / total.max(1.0) + TRACE) / (all / rarity + TRACE);
                *weight = ln(TOPICAL_SHARE * ratio + 1.0 - TOPICAL_SHARE);
            }
        }
        weights
    }
}

impl Source for Topics<'_> {
    fn name(&self) -> &'static str {
        "topics"
    }

    fn describe(&self) -> String {
        format!("the topics of {} words", self.terms.vocabulary.len())
    }

    fn reads(&self) -> Reading {
        Reading::Topic
    }

    fn fit(&self, targets: &Array2<f32>, progress: &dyn Progress) -> Result<Evidence<'_>, Error> {
        let (counts, width) = (Arc::new(self.count(targets)), targets.ncols());
        progress.checkpoint()?;
        let (scores, of_halves) = (self.scores(&counts, targets, targets.nrows(), None), counts.clone());
        let evidence = Evidence::new(scores, Array1::zeros(width), move |classes| {
            let mut weights = self.word_weights(&counts, width);
            rows_mut(&mut weights).for_each(centre);
            let (vocabulary, weights) = (self.terms.vocabulary.clone(), classes.widen(weights));
            Member::new(1.0, WordWeights { vocabulary, weighting: Weighting::Presence, weights })
        });
        Ok(evidence.with_halves(move |targets| {
            [0, 1].map(|half| self.scores(&of_halves, targets, probe(targets).nrows(), Some(half)))
        }))
    }
}

/// A row's `shares` as they are counted, and the padding after them.
#[inline(always)]
fn pad(shares: &[f32], padded: &mut [f32]) {
    padded[shares.len()..].fill(0.0);
    padded.iter_mut().zip(shares).for_each(|(own, &share)| *own = if share >= NEGLIGIBLE { share } else { 0.0 });
}

#[multiversion(targets("x86_64+avx2"))]
fn add_document(entries: &[Entry], shares: &[f32], words: &mut [f32]) {
    let (shares, words) = (shares.as_chunks::<LANES>().0, words.as_chunks_mut::<LANES>().0);
    for (group, own) in shares.iter().enumerate().filter(|(_, own)| own.iter().sum::<f32>() > 0.0) {
        for entry in entries {
            let counts = &mut words[entry.column as usize * shares.len() + group];
            *counts = std::array::from_fn(|lane| counts[lane] + own[lane]);
        }
    }
}

/// Replaces a document's `shares` of the classes, which are left out of `counts`, with its evidence for each. It has
/// `length` words, of which these `entries` are read.
#[multiversion(targets("x86_64+avx2"))]
fn log_odds(entries: &[Entry], length: usize, counts: &Counts, rarities: &[f32], shares: &mut [f32]) {
    let (words, totals) = (counts.words.as_chunks::<LANES>().0, counts.totals.as_chunks::<LANES>().0);
    let damping = presence_weight(entries.len());
    for (group, shares) in shares.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let (own, mut scales, mut sums) = (*shares, [0.0; LANES], [0.0; LANES]);
        for lane in 0..LANES {
            scales[lane] = TOPICAL_SHARE / at_least(totals[group][lane] - length as f32 * own[lane], 1.0);
        }
        for few in entries.chunks(8) {
            let mut products = [1.0; LANES];
            for entry in few {
                let column = entry.column as usize;
                let (others, rarity) = (words[column * totals.len() + group], rarities[column]);
                for lane in 0..LANES {
                    let ratio = at_least(others[lane] - own[lane], 0.0) * scales[lane] * rarity;
                    products[lane] *= if ratio < LARGEST_RATIO { ratio } else { LARGEST_RATIO } + (1.0 - TOPICAL_SHARE);
                }
            }
            for lane in 0..LANES {
                sums[lane] += ln(products[lane]);
            }
        }
        for lane in 0..LANES {
            shares[lane] = damping * sums[lane];
        }
    }
}

/// One instruction, where `f32::max` takes three to handle NaN.
#[inline(always)]
fn at_least(value: f32, least: f32) -> f32 {
    if value > least { value } else { least }
}
