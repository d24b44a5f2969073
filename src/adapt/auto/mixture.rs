//! A naive-Bayes mixture of the documents' words, fitted by expectation-maximisation.
//!
//! Each document is judged by word counts from which it is left out, so no cluster keeps a document merely because it
//! has it. A component's evidence is `Σ_words ln(λ · p(word | component) / p(word | batch) + 1 - λ)`.

use multiversion::multiversion;
use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use super::scores::{best_classes, rows, rows_mut};
use crate::adapt::model::sum_components;
use crate::adapt::sample::class_counts;
use crate::adapt::softmax::{highest, softmax_each};
use crate::adapt::vector_math::ln;
use crate::denoise::{Entry, SparseRows};
use crate::features::presence_weight;
use crate::progress::{Canceled, Progress};

/// `λ`: the share of a document's words that are taken to come from its topic, and not from the batch at large.
const TOPICAL_SHARE: f32 = 0.3;
/// Turns evidence, damped by the root of the document's length, into log-odds.
const SHARPNESS: f32 = 10.0;
/// The pull of a document's starting scores, which have a spread of 1.
const ANCHOR: f32 = 0.25;
/// This share of each class, the surest, stays in it. Otherwise a class can be swallowed by a similar one.
const CORE_SHARE: f32 = 0.25;
/// Rounds in which documents move only between the components of their own class, so that those settle first.
const WARM_UP_ROUNDS: usize = 4;
/// A class this many times the usual size is split, into components of the second share of that size.
const LARGE_CLASS: (f32, f32) = (2.75, 0.67);
const MOST_COMPONENTS_OF_A_CLASS: usize = 8;
const SMALLEST_COMPONENT: usize = 30;
/// A smaller responsibility counts as none, which keeps counting cheap where there are many classes.
const NEGLIGIBLE: f32 = 0.005;
/// Log-odds that no evidence makes up for.
const RULED_OUT: f32 = -1e4;
const LANES: usize = 8;
/// Eight ratios up to this size can be multiplied without overflow, and share one logarithm.
const LARGEST_RATIO: f32 = 1e4;
const ROWS_AT_A_TIME: usize = 128;

pub(super) struct Mixture<'a> {
    documents: &'a SparseRows,
    /// The class of each component, in rising order.
    pub(super) owners: Vec<u32>,
    /// `1 / p(word | batch)`
    rarities: Vec<f32>,
    /// Documents by components, padded to whole lanes.
    responsibilities: Array2<f32>,
    counts: Counts,
}

#[derive(Default)]
struct Counts {
    /// Words by padded components: how many of the component's documents have the word.
    words: Vec<f32>,
    totals: Vec<f32>,
    log_shares: Vec<f32>,
}

impl<'a> Mixture<'a> {
    /// `start` holds each document's scores, with a spread of 1. Each class gets `spare` more components than it needs.
    pub(super) fn fit(
        documents: &'a SparseRows,
        start: ArrayView2<f32>,
        known: &[Option<u32>],
        spare: usize,
        rounds: usize,
        progress: &dyn Progress,
    ) -> Result<Self, Canceled> {
        let labels: Vec<u32> =
            best_classes(start).iter().zip(known).map(|(&own, known)| known.unwrap_or(own)).collect();
        let mut mixture = Self::seeded(documents, &labels, start.ncols(), spare);
        let warm_up = if mixture.owners.len() > start.ncols() { WARM_UP_ROUNDS } else { 0 };
        let core = core(start, &labels);
        for round in 0..warm_up + rounds {
            let confined = |row: usize| (round < warm_up || core[row] || known[row].is_some()).then_some(labels[row]);
            mixture.reassign(start, confined, progress)?;
            mixture.count();
        }
        Ok(mixture)
    }

    /// EM prefers components of one size, and would hand part of a large class to a small one. So a large class is
    /// dealt out over several components.
    fn seeded(documents: &'a SparseRows, labels: &[u32], classes: usize, spare: usize) -> Self {
        let counts = class_counts(labels, classes);
        let mut sizes: Vec<usize> = counts.iter().copied().filter(|&count| count > 0).collect();
        sizes.sort_unstable();
        let unit = sizes[(sizes.len() - 1) / 2].max(SMALLEST_COMPONENT) as f32;
        let (mut owners, mut ranges) = (Vec::new(), Vec::new());
        for (class, &count) in (0..).zip(&counts) {
            let size = count as f32 / unit;
            let needed = if size < LARGE_CLASS.0 { 1 } else { (size / LARGE_CLASS.1).round() as usize };
            let parts = needed.min(MOST_COMPONENTS_OF_A_CLASS) + spare;
            ranges.push(owners.len()..owners.len() + parts);
            owners.resize(owners.len() + parts, class);
        }
        let mut responsibilities = Array2::zeros((labels.len(), owners.len().next_multiple_of(LANES)));
        for (row, &label) in labels.iter().enumerate() {
            let range = &ranges[label as usize];
            responsibilities[[row, range.start + row % range.len()]] = 1.0;
        }
        let frequencies = documents.column_counts();
        let total = documents.non_zeros() as f32;
        let rarities = frequencies.into_iter().map(|frequency| total / frequency.max(1) as f32).collect();
        let mut mixture = Self { documents, owners, rarities, responsibilities, counts: Counts::default() };
        mixture.count();
        mixture
    }

    fn count(&mut self) {
        let width = self.responsibilities.ncols();
        let Counts { words, totals, log_shares } = &mut self.counts;
        words.clear();
        words.resize(self.documents.width() * width, 0.0);
        let mut sums = vec![[0.0_f64; 2]; width];
        for (entries, shares) in self.documents.rows().zip(rows(self.responsibilities.view())) {
            for (component, &share) in shares.iter().enumerate().filter(|&(_, &share)| share > 0.0) {
                entries.iter().for_each(|entry| words[entry.column as usize * width + component] += share);
                sums[component][0] += f64::from(share);
                sums[component][1] += f64::from(share) * entries.len() as f64;
            }
        }
        *totals = sums.iter().map(|&[_, words]| words as f32).collect();
        let count = self.documents.len() as f64;
        *log_shares = sums.iter().map(|&[documents, _]| (documents / count + 1e-6).ln() as f32).collect();
        log_shares[self.owners.len()..].fill(RULED_OUT);
    }

    /// `confined` names the class that a document may not leave, if any.
    fn reassign(
        &mut self,
        start: ArrayView2<f32>,
        confined: impl Fn(usize) -> Option<u32> + Sync,
        progress: &dyn Progress,
    ) -> Result<(), Canceled> {
        let width = self.responsibilities.ncols();
        let cells = self.responsibilities.as_slice_mut().expect("standard layout");
        cells.par_chunks_mut(ROWS_AT_A_TIME * width).enumerate().try_for_each(|(index, piece)| {
            for (row, shares) in (index * ROWS_AT_A_TIME..).zip(piece.chunks_exact_mut(width)) {
                log_odds(self.documents.row(row), &self.counts, &self.rarities, shares);
                let scores = shares.iter_mut().zip(&self.owners);
                if let Some(class) = confined(row) {
                    // Twice as sharp, so that components that start alike part sooner.
                    scores.for_each(|(score, &owner)| *score = if owner == class { 2.0 * *score } else { RULED_OUT });
                } else {
                    let start = start.row(row).to_slice().expect("standard layout");
                    scores.for_each(|(score, &owner)| *score += ANCHOR * start[owner as usize]);
                }
            }
            softmax_each(piece, width, 1.0);
            piece.iter_mut().for_each(|share| *share = if *share < NEGLIGIBLE { 0.0 } else { *share });
            progress.checkpoint()
        })
    }

    /// The log-odds of each class for the first `len` documents, from the words whose column passes `keep`.
    pub(super) fn class_scores(&self, len: usize, keep: impl Fn(u32) -> bool + Sync) -> Array2<f32> {
        let classes = self.owners.last().map_or(0, |&last| last as usize + 1);
        let mut scores = Array2::zeros((len, classes));
        let rows = scores.as_slice_mut().expect("standard layout").par_chunks_exact_mut(classes).enumerate();
        rows.with_min_len(ROWS_AT_A_TIME).for_each_init(Default::default, |scratch, (row, scores)| {
            let (entries, components): &mut (Vec<Entry>, Vec<f32>) = scratch;
            entries.clear();
            entries.extend(self.documents.row(row).iter().filter(|entry| keep(entry.column)));
            if !entries.is_empty() {
                components.clear();
                components.extend(self.responsibilities.row(row).to_slice().expect("standard layout"));
                log_odds(entries, &self.counts, &self.rarities, components);
                sum_components(components, &self.owners, scores);
            }
        });
        scores
    }

    /// Words by components: what a word adds to the log-odds, before the damping by length.
    pub(super) fn word_weights(&self) -> Array2<f32> {
        // A trace of the batch at large ranks a common word above a rare one where both belong to one component.
        const TRACE: f32 = 0.1;
        let Counts { words, totals, .. } = &self.counts;
        let all: f32 = totals.iter().sum();
        let mut weights = Array2::zeros((self.rarities.len(), self.owners.len()));
        for ((weights, counts), rarity) in rows_mut(&mut weights).zip(words.chunks(totals.len())).zip(&self.rarities) {
            for ((weight, count), total) in weights.iter_mut().zip(counts).zip(totals) {
                let ratio = (count * all / total.max(1.0) + TRACE) / (all / rarity + TRACE);
                *weight = SHARPNESS * ln(TOPICAL_SHARE * ratio + 1.0 - TOPICAL_SHARE);
            }
        }
        weights
    }

    pub(super) fn log_shares(&self) -> ndarray::ArrayView1<'_, f32> {
        ndarray::aview1(&self.counts.log_shares).slice_move(s![..self.owners.len()])
    }
}

/// Whether each document is among the surest of those with its label.
fn core(scores: ArrayView2<f32>, labels: &[u32]) -> Vec<bool> {
    let mut margins = vec![Vec::new(); scores.ncols()];
    for (row, (scores, &label)) in rows(scores).zip(labels).enumerate() {
        let (before, from) = scores.split_at(label as usize);
        margins[label as usize].push((from[0] - highest(before).max(highest(&from[1..])), row));
    }
    let mut core = vec![false; labels.len()];
    for mut margins in margins.into_iter().filter(|margins| !margins.is_empty()) {
        let size = (CORE_SHARE * margins.len() as f32) as usize;
        let (surest, _, _) = margins.select_nth_unstable_by(size, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        surest.iter().for_each(|&(_, row)| core[row] = true);
    }
    core
}

/// Replaces a document's responsibilities, which are left out of `counts`, with its log-odds for each component.
#[multiversion(targets("x86_64+avx2"))]
fn log_odds(entries: &[Entry], counts: &Counts, rarities: &[f32], shares: &mut [f32]) {
    let (words, totals) = (counts.words.as_chunks::<LANES>().0, counts.totals.as_chunks::<LANES>().0);
    let (length, damping) = (entries.len() as f32, SHARPNESS * presence_weight(entries.len()));
    let groups = shares.as_chunks_mut::<LANES>().0.iter_mut().zip(counts.log_shares.as_chunks::<LANES>().0);
    for (group, (shares, log_shares)) in groups.enumerate() {
        let (own, mut scales, mut sums) = (*shares, [0.0; LANES], [0.0; LANES]);
        for lane in 0..LANES {
            scales[lane] = TOPICAL_SHARE / at_least(totals[group][lane] - length * own[lane], 1.0);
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
            shares[lane] = damping * sums[lane] + log_shares[lane];
        }
    }
}

/// One instruction, where `f32::max` takes three to handle NaN.
#[inline(always)]
fn at_least(value: f32, least: f32) -> f32 {
    if value > least { value } else { least }
}
