//! Gives each class the share of the documents that the user stated, by a bias for each.

use ndarray::{Array1, ArrayView2};

use super::scores::{rows, spread};
use crate::adapt::model::{Logits, RULED_OUT};
use crate::adapt::sample::{Sample, class_counts, select_rows};

/// While biases are searched, a document can end up only in one of its few best classes.
const CANDIDATES: usize = 4;
const ROUNDS: usize = 6;
/// Large shifts change which classes are a document's best, so it takes several searches.
const SEARCHES: usize = 6;

/// The biases at which the whole batch has these shares, as far as the documents that are free to move allow. A class
/// with no share gets no document, now or later.
pub(super) fn bias(priors: &[f32], logits: &Logits, sample: &Sample) -> Array1<f32> {
    let fixed = |row: usize| sample.known_labels[row].or((!logits.informed[row]).then(|| sample.original_labels[row]));
    let taken = class_counts(&(0..sample.len()).filter_map(fixed).collect::<Vec<_>>(), priors.len());
    let room = |(share, taken): (&f32, usize)| (share * sample.len() as f32 - taken as f32).max(0.0);
    let room: Array1<f32> = priors.iter().zip(taken).map(room).collect();
    let free: Vec<usize> = (0..sample.len()).filter(|&row| fixed(row).is_none()).collect();
    let mut bias: Array1<f32> = priors.iter().map(|&share| if share > 0.0 { 0.0 } else { RULED_OUT }).collect();
    if !free.is_empty() && room.sum() > 0.0 {
        bias += &matching_bias(select_rows(&logits.values, &free).view(), &(&room / room.sum()).to_vec());
    }
    bias
}

/// The class biases at which each class is the best of about its share of the rows.
fn matching_bias(scores: ArrayView2<f32>, shares: &[f32]) -> Array1<f32> {
    let (classes, stride) = (shares.len(), spread(scores));
    let quotas: Vec<usize> = shares.iter().map(|share| (share * scores.nrows() as f32).round() as usize).collect();
    let misplaced = |bias: &[f32]| -> usize {
        let labels: Vec<u32> = rows(scores).map(|row| best_few(row, bias)[0].0).collect();
        class_counts(&labels, classes).iter().zip(&quotas).map(|(count, &quota)| count.abs_diff(quota)).sum()
    };
    let mut best = vec![0.0; classes];
    let (mut bias, mut fewest, mut margins) = (best.clone(), misplaced(&best), vec![Vec::new(); classes]);
    // All classes move at once, so each goes only part of the way. With two, half the way each is exact.
    let (mut damping, searches, rounds) = if classes == 2 { (0.5, 1, 1) } else { (0.6, SEARCHES, ROUNDS) };
    for _ in 0..searches {
        let candidates: Vec<_> = rows(scores).map(|row| best_few(row, &bias)).collect();
        for _ in 0..rounds {
            margins.iter_mut().for_each(Vec::clear);
            candidates.iter().for_each(|few| push_margins(&few[..classes.min(CANDIDATES)], &bias, &mut margins));
            for ((bias, margins), &quota) in bias.iter_mut().zip(&mut margins).zip(&quotas) {
                *bias -= damping * cut(margins, quota, stride);
            }
        }
        // Where scores nearly tie, as bare labels do, a step can move whole classes. Such a search is taken back.
        let count = misplaced(&bias);
        if count <= fewest {
            (best, fewest) = (bias.clone(), count);
        } else {
            (bias, damping) = (best.clone(), damping / 2.0);
        }
    }
    Array1::from(best)
}

/// Classes and their scores without `bias`, the best with it first.
fn best_few(scores: &[f32], bias: &[f32]) -> [(u32, f32); CANDIDATES] {
    let mut best = [(0, f32::NEG_INFINITY); CANDIDATES];
    for (class, score) in (0..).zip(scores.iter().zip(bias).map(|(score, bias)| score + bias)) {
        let mut place = CANDIDATES;
        while place > 0 && score > best[place - 1].1 {
            place -= 1;
            if place + 1 < CANDIDATES {
                best[place + 1] = best[place];
            }
            best[place] = (class, score);
        }
    }
    best.map(|(class, _)| (class, scores[class as usize]))
}

/// Notes for each candidate how far it is ahead of the best other one.
fn push_margins(candidates: &[(u32, f32)], bias: &[f32], margins: &mut [Vec<f32>]) {
    let biased = || candidates.iter().map(|&(class, score)| (class as usize, score + bias[class as usize]));
    let (best, second) = biased().fold((f32::NEG_INFINITY, f32::NEG_INFINITY), |(best, second), (_, score)| {
        (best.max(score), second.max(score.min(best)))
    });
    biased().for_each(|(class, score)| margins[class].push(score - if score == best { second } else { best }));
}

/// The value that exactly `quota` of `margins` lie above. Past either end it is a `stride` beyond them, or 0 if the
/// class already has what it should.
fn cut(margins: &mut [f32], quota: usize, stride: f32) -> f32 {
    let lowest = |margins: &[f32]| margins.iter().copied().reduce(f32::min);
    if quota >= margins.len() {
        let last = lowest(margins).unwrap_or(0.0);
        return if quota == margins.len() && last >= 0.0 { 0.0 } else { last.min(0.0) - stride / 2.0 };
    }
    let (above, &mut next, _) = margins.select_nth_unstable_by(quota, |a, b| b.total_cmp(a));
    match lowest(above) {
        Some(last) => last.midpoint(next),
        None if next >= 0.0 => next + stride / 2.0,
        None => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::{RngExt, SeedableRng};

    use super::super::scores::best_classes;
    use super::*;

    #[test]
    fn biases_give_each_class_its_share() {
        let mut chance = rand_pcg::Pcg64::seed_from_u64(1);
        for shares in [&[0.9, 0.1][..], &[0.02, 0.08, 0.9], &[0.5, 0.0, 0.1, 0.1, 0.05, 0.05, 0.1, 0.1]] {
            // The first class starts far behind.
            let score = |(_, class)| chance.random::<f32>() - if class == 0 { 3.0 } else { 0.0 };
            let scores = Array2::from_shape_fn((1000, shares.len()), score);
            let biased = &scores + &matching_bias(scores.view(), shares);
            for (count, share) in class_counts(&best_classes(biased.view()), shares.len()).into_iter().zip(shares) {
                assert!((count as f32 - 1000.0 * share).abs() <= 3.0, "{count} for {share} of {shares:?}");
            }
        }
    }

    #[test]
    fn nearly_tied_scores_do_not_move_whole_classes() {
        let (mut chance, classes) = (rand_pcg::Pcg64::seed_from_u64(2), 80);
        let labels: Vec<usize> =
            (0..3200).map(|row| if row % 30 == 0 { chance.random_range(0..classes) } else { row % classes }).collect();
        let score = |(row, class): (usize, usize)| 5.0 * f32::from(labels[row] == class) + 0.1 * chance.random::<f32>();
        let scores = Array2::from_shape_fn((labels.len(), classes), score);
        let biased = &scores + &matching_bias(scores.view(), &vec![1.0 / classes as f32; classes]);
        let moved = best_classes(biased.view()).iter().zip(&labels).filter(|&(&new, &old)| new as usize != old).count();
        assert!(moved < labels.len() / 10, "{moved}");
    }
}
