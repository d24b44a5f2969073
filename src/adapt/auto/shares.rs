//! How many documents each class gets.
//!
//! Evidence is centred, so by itself it pulls a skewed batch toward balance. Class biases undo that.

use ndarray::{Array1, Array2, ArrayView2};

use super::scores::{Ramp, rows, spread};
use super::teachers::Lesson;
use crate::adapt::Step;
use crate::adapt::sample::class_counts;

pub(super) const STEP: &str = "class_shares";
/// While biases are searched, a document can end up only in one of its few best classes.
const CANDIDATES: usize = 4;
const ROUNDS: usize = 6;
/// Large shifts change which classes are a document's best, so given shares take several searches.
pub(super) const SEARCHES_FOR_PRIORS: usize = 6;
/// Log-odds that no evidence makes up for.
const RULED_OUT: f32 = -1e4;
/// Counts whose χ² against equal shares is below this, for each degree of freedom, are noise and not worth keeping.
const NOISE: f32 = 2.0;
/// The largest class's size over the smallest's.
const UNEVEN: Ramp = Ramp(1.2, 2.2);
const FEW_CLASSES: f32 = 4.0;
/// Two humps need an excess kurtosis below the first number, and below 0 by the second number of standard errors.
const HUMPS: (f32, f32) = (-0.45, 4.0);
/// The humps must move the smaller class's share up by the first number, and from no less than the second.
const HUMP_SHIFT: (f32, f32) = (0.08, 0.2);

/// The class biases that keep the black box's shares, or those that the `evidence` of the words shows to be right.
pub(super) fn keep(scores: &Array2<f32>, evidence: Option<&Array2<f32>>, lesson: &Lesson) -> (Array1<f32>, Step) {
    let shares = of_black_box(lesson);
    if let Some(humps) = evidence.and_then(|evidence| of_two_humps(evidence, &shares)) {
        let reason = format!(
            "The words fall into two groups, the smaller with {:.0}% of the documents, where the black box's smaller \
             class has {:.0}%. The black box seems biased, so the classes follow the groups.",
            100.0 * humps[0].min(humps[1]),
            100.0 * shares[0].min(shares[1]),
        );
        return (matching_bias(scores.view(), &humps, 1), Step::taken(STEP, reason));
    }
    let strength = beyond_chance(&shares, lesson.len());
    if strength > 0.0 {
        let reason = "Kept each class near the share that the black box gave it. If you know the true shares, give \
                      them as `class_priors`.";
        (matching_bias(scores.view(), &shares, 1) * strength, Step::taken(STEP, reason))
    } else {
        let reason = "The black box's classes differ in size no more than by chance, so their shares were left free.";
        (Array1::zeros(shares.len()), Step::declined(STEP, reason))
    }
}

/// The class biases that keep the shares of `labels`, as far as they are plainly uneven.
///
/// Nearly even shares lose little to a pull toward balance, and are as likely to be off as the evidence is. With many
/// classes, evidence sorts a document among a few like ones, which their sizes hardly sway.
pub(super) fn keep_uneven(scores: &Array2<f32>, labels: &[u32]) -> Array1<f32> {
    let counts = class_counts(labels, scores.ncols());
    let shares: Vec<f32> = counts.iter().map(|&count| count as f32 / labels.len() as f32).collect();
    let ratio = *counts.iter().max().unwrap_or(&0) as f32 / (*counts.iter().min().unwrap_or(&0)).max(1) as f32;
    let strength =
        beyond_chance(&shares, labels.len()) * UNEVEN.at(ratio) * (FEW_CLASSES / shares.len() as f32).min(1.0);
    if strength > 0.0 { matching_bias(scores.view(), &shares, 1) * strength } else { Array1::zeros(shares.len()) }
}

/// How much of the difference between the `shares` of this many documents is not noise: at most 1, and maybe below 0.
fn beyond_chance(shares: &[f32], documents: usize) -> f32 {
    let classes = shares.len() as f32;
    let deviation: f32 = shares.iter().map(|share| (share - 1.0 / classes).powi(2)).sum();
    1.0 - NOISE / (documents as f32 * deviation * classes / (classes - 1.0))
}

pub(super) fn of_black_box(lesson: &Lesson) -> Vec<f32> {
    lesson.counts.iter().map(|&count| count as f32 / lesson.len() as f32).collect()
}

/// The shares of two classes by the method of moments, if the evidence clearly has two humps that are more even than
/// `shares`. A skewed batch has one hump and a tail instead.
///
/// Two normal humps with shares `p` and `q`, a distance `d` apart, have the cumulants `κ₃ = pq(q - p)d³` and
/// `κ₄ = pq(1 - 6pq)d⁴`.
fn of_two_humps(evidence: &Array2<f32>, shares: &[f32]) -> Option<[f32; 2]> {
    let &[first, second] = shares else { return None };
    let (smaller, share) = if first < second { (0, first) } else { (1, second) };
    let moment = |power| evidence.column(smaller).mapv(|score| score.powi(power)).mean().unwrap_or(0.0);
    let (skewness, kurtosis) = (moment(3), moment(4) - 3.0);
    let standard_error = (24.0 / evidence.nrows() as f32).sqrt();
    if moment(2) < 0.5 || kurtosis > HUMPS.0.min(-HUMPS.1 * standard_error) {
        return None;
    }
    let misfit = |p: f32| {
        let pq = p * (1.0 - p);
        (pq * (1.0 - 2.0 * p) * (kurtosis / (pq * (1.0 - 6.0 * pq))).powf(0.75) - skewness).abs()
    };
    // κ₄ is negative only for shares above 21%.
    let found = (22..=50).map(|percent| percent as f32 / 100.0).min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)))?;
    let humps = if smaller == 0 { [found, 1.0 - found] } else { [1.0 - found, found] };
    (found - share >= HUMP_SHIFT.0 && share >= HUMP_SHIFT.1).then_some(humps)
}

/// The class biases at which each class is the best of about its share of the rows.
pub(super) fn matching_bias(scores: ArrayView2<f32>, shares: &[f32], searches: usize) -> Array1<f32> {
    let (classes, stride) = (shares.len(), spread(scores));
    let quotas: Vec<usize> = shares.iter().map(|share| (share * scores.nrows() as f32).round() as usize).collect();
    let misplaced = |bias: &[f32]| -> usize {
        let labels: Vec<u32> = rows(scores).map(|row| best_few(row, bias)[0].0).collect();
        class_counts(&labels, classes).iter().zip(&quotas).map(|(count, &quota)| count.abs_diff(quota)).sum()
    };
    let mut best = vec![0.0; classes];
    let (mut bias, mut fewest, mut margins) = (best.clone(), misplaced(&best), vec![Vec::new(); classes]);
    // All classes move at once, so each goes only part of the way. With two, half the way each is exact.
    let (mut damping, searches, rounds) = if classes == 2 { (0.5, 1, 1) } else { (0.6, searches, ROUNDS) };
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

/// Biases under which a class with no share gets no document, now or later.
pub(super) fn rule_out_absent(priors: &[f32]) -> Array1<f32> {
    priors.iter().map(|&share| if share > 0.0 { 0.0 } else { RULED_OUT }).collect()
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
            let biased = &scores + &matching_bias(scores.view(), shares, SEARCHES_FOR_PRIORS);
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
        let biased = &scores + &matching_bias(scores.view(), &vec![1.0 / classes as f32; classes], SEARCHES_FOR_PRIORS);
        let moved = best_classes(biased.view()).iter().zip(&labels).filter(|&(&new, &old)| new as usize != old).count();
        assert!(moved < labels.len() / 10, "{moved}");
    }
}
