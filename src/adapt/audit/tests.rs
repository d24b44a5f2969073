use ndarray::Array2;

use super::*;
use crate::adapt::{Answer, Results};

const SIZE: usize = 1000;

/// The first `changed` documents went from `a` to `b`.
fn results(documents: usize, changed: usize) -> Results {
    Results {
        classes: ["a", "b", "c"].map(String::from).into(),
        ids: (0..documents).map(|row| row.to_string()).collect(),
        labels: (0..documents).map(|row| u32::from(row < changed)).collect(),
        original_labels: vec![Some(0); documents],
        probabilities: Array2::from_elem((documents, 3), 1.0 / 3.0),
        confirmed: vec![false; documents],
        prior: None,
    }
}

/// Of 200 changes, 150 are right and 50 wrong. Of the other documents, the last 100 are wrong.
fn truth(row: usize) -> u32 {
    if row < 150 { 1 } else { 2 * u32::from(row >= 900) }
}

fn audited(seed: u64, size: usize, chosen: impl Fn(usize) -> bool, answer: impl Fn(usize) -> Option<u32>) -> Audit {
    let results = results(SIZE, 200);
    let strata = Strata::new(&results, seed);
    let judged = |row: usize| Judged {
        original_label: Some(0),
        label: results.labels[row],
        confidence: if (150..200).contains(&row) || row >= 900 { 0.5 } else { 0.9 + row as f32 / 1e4 },
        answer: chosen(row).then(|| Some(truth(row))),
    };
    let mut documents: Vec<_> = (0..SIZE).map(judged).collect();
    strata.order().filter(|&row| !chosen(row)).take(size).for_each(|row| documents[row].answer = Some(answer(row)));
    audit(&strata, &documents, 0.95)
}

fn holds(interval: Interval, documents: usize) -> bool {
    (interval.low - 1e-6..=interval.high + 1e-6).contains(&(documents as f64 / SIZE as f64))
}

#[test]
fn the_intervals_hold_the_truth_also_after_errors_were_picked_out() {
    for corrected in [0, 60] {
        let mut held = [0; 3];
        for seed in 0..500 {
            let is_corrected = |row| row >= SIZE - corrected;
            let audit = audited(seed, 80, is_corrected, |row| Some(truth(row)));
            let asked = Strata::new(&results(SIZE, 200), seed)
                .order()
                .filter(|&row| !is_corrected(row))
                .take(80)
                .collect::<Vec<_>>();
            let after = 850 + corrected + asked.iter().filter(|&&row| truth(row) != u32::from(row < 200)).count();
            held[0] += usize::from(holds(audit.accuracy_before.unwrap(), 750));
            held[1] += usize::from(holds(audit.accuracy_after, after));
            held[2] += usize::from(holds(audit.gain.unwrap(), after - 750));
        }
        assert!(held.iter().all(|held| (460..500).contains(held)), "{corrected} corrected: {held:?} of 500");
    }
}

#[test]
fn every_answer_makes_it_exact_and_none_makes_it_say_nothing() {
    let whole = audited(1, SIZE, |_| false, |row| Some(truth(row)));
    assert_eq!(whole.accuracy_before, Some(Interval { value: Some(0.75), low: 0.75, high: 0.75 }));
    assert_eq!(whole.gain, Some(Interval { value: Some(0.25), low: 0.25, high: 0.25 }));
    let none = audited(1, 0, |_| false, |_| None);
    assert_eq!((none.answered, none.accuracy_after), (0, Interval { value: None, low: 0.0, high: 1.0 }));
    assert!(none.reason.unwrap().contains("at least 59 answers"));
}

#[test]
fn cannot_tell_widens_the_interval() {
    let width = |audit: Audit| audit.accuracy_after.high - audit.accuracy_after.low;
    let sure = width(audited(1, 100, |_| false, |row| Some(truth(row))));
    assert!(width(audited(1, 100, |_| false, |row| (row % 5 > 0).then(|| truth(row)))) > sure + 0.1);
}

#[test]
fn the_threshold_parts_the_sure_labels_from_the_others() {
    let threshold = audited(1, 200, |_| false, |row| Some(truth(row))).threshold.unwrap();
    assert!(threshold.confidence > 0.5 && (0.7..0.9).contains(&threshold.share), "{threshold:?}");
}

#[test]
fn a_larger_spot_check_extends_a_smaller_one_and_holds_only_unconfirmed_changes() {
    let mut results = results(500, 100);
    results.confirmed[..20].fill(true);
    let (small, large) = (spot_check::sample(&results, 10, 7), spot_check::sample(&results, 400, 7));
    assert_eq!(small, large[..10]);
    assert!(large.len() == 80 && large.iter().all(|row| (20..100).contains(row)));
    assert_ne!(small, spot_check::sample(&results, 10, 8));
}

#[test]
fn the_spot_check_covers_the_true_gain_about_95_times_in_100() {
    let results = results(SIZE, 200);
    for (fixed, broken) in [(100, 100), (150, 50), (190, 10), (80, 30)] {
        let truth = |row| if row < fixed { 1 } else { 2 * u32::from(row >= fixed + broken) };
        let covers = |&seed: &u64| {
            let answer = |row| Answer { row, label: Some(truth(row)), asked: true };
            let answers: Vec<_> = spot_check::sample(&results, 40, seed).into_iter().map(answer).collect();
            let estimate = spot_check::estimate(&results, &answers).unwrap();
            (estimate.low..=estimate.high).contains(&((fixed - broken) as f64 / SIZE as f64))
        };
        let covered = (0..500).filter(covers).count();
        assert!((460..=495).contains(&covered), "{fixed} fixed, {broken} broken: {covered}");
    }
}

#[test]
fn a_spot_check_of_every_change_gives_the_exact_gain_without_the_users_own_corrections() {
    let mut results = results(20, 7);
    results.confirmed[5..7].fill(true);
    let labels = [Some(1), Some(1), Some(1), Some(0), None, Some(1)].into_iter().enumerate();
    let answers: Vec<_> = labels.map(|(row, label)| Answer { row, label, asked: true }).collect();
    let estimate = spot_check::estimate(&results, &answers).unwrap();
    assert_eq!((estimate.low, estimate.gain, estimate.high, estimate.neither), (0.1, 0.1, 0.1, 1));
    assert_eq!(spot_check::estimate(&results, &[Answer { row: 10, label: None, asked: true }]), Err(0));
}
