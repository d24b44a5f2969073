//! The confidence above which labels reach a given precision.
//!
//! Each candidate gets an exact binomial test. They are tested in a fixed order, from strict to lax, up to the first
//! that fails, so searching them inflates nothing. One early error would end that search, so a large sample has a few
//! starting points, which share the risk (Bonferroni).

/// How often a threshold may fall short of its precision.
const RISK: f64 = 0.05;
const MOST_STARTS: f64 = 3.0;

/// A sampled label.
#[derive(Clone, Copy)]
pub(super) struct Checked {
    pub confidence: f32,
    pub is_right: bool,
}

/// The fewest answers that can show `precision`, if every one finds its label right.
pub(super) fn fewest_answers(precision: f64) -> usize {
    (RISK.ln() / precision.ln()).ceil() as usize
}

/// The lowest confidence that `sample` shows to be enough.
pub(super) fn lowest_safe(mut sample: Vec<Checked>, precision: f64) -> Option<f32> {
    sample.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
    let starts = (sample.len() as f64 / fewest_answers(precision) as f64).log2().ceil().clamp(1.0, MOST_STARTS);
    let allowed = allowed_errors(sample.len(), 1.0 - precision, RISK / starts);

    // A candidate takes in the first `size` labels. The best placed are those that allow one more error than the last.
    let (mut candidates, mut errors, mut last_allowed) = (Vec::new(), 0, None);
    for (size, checked) in (1..).zip(&sample) {
        errors += usize::from(!checked.is_right);
        let splits_a_tie = sample.get(size).is_some_and(|next| next.confidence == checked.confidence);
        if !splits_a_tie && (allowed[size] > last_allowed || size == sample.len()) {
            last_allowed = allowed[size];
            candidates.push((size, last_allowed >= Some(errors)));
        }
    }
    let smallest = candidates.first()?.0 as f64;
    let reach = |start: u32| {
        let size = smallest * (sample.len() as f64 / smallest).powf((f64::from(start) + 0.5) / starts);
        let first = candidates.iter().rposition(|candidate| candidate.0 as f64 <= size).unwrap_or(0);
        candidates[first..].iter().take_while(|(_, passes)| *passes).last().map(|&(size, _)| size)
    };
    (0..starts as u32).filter_map(reach).max().map(|size| sample[size - 1].confidence)
}

/// For each size up to `largest`, the most errors `e` with `P(Binomial(size, rate) ≤ e) ≤ risk`.
fn allowed_errors(largest: usize, rate: f64, risk: f64) -> Vec<Option<usize>> {
    // The least count that is not allowed, and the probabilities of exactly and of at most so many.
    let (mut errors, mut exactly, mut at_most) = (0, 1.0, 1.0);
    let mut allowed = vec![None];
    for size in 1..=largest {
        at_most -= rate * exactly;
        exactly *= (1.0 - rate) * size as f64 / (size - errors) as f64;
        if at_most <= risk {
            exactly *= rate / (1.0 - rate) * (size - errors) as f64 / (errors + 1) as f64;
            at_most += exactly;
            errors += 1;
        }
        allowed.push(errors.checked_sub(1));
    }
    allowed
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_allowed_errors_are_the_binomials() {
        let allowed = allowed_errors(1000, 0.05, 0.05);
        let first_to_allow = |errors| allowed.iter().position(|&most| most == Some(errors)).unwrap();
        assert_eq!([0, 1, 2, 3].map(first_to_allow), [fewest_answers(0.95), 93, 124, 153]);
        assert_eq!((fewest_answers(0.95), allowed[1000]), (59, Some(38)));
    }

    #[test]
    fn a_precision_just_out_of_reach_is_seldom_claimed_and_one_well_within_it_nearly_always() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(1);
        let mut claims = |size: usize, accuracy: f64| {
            let mut checked = || Checked { confidence: random.random(), is_right: random.random_bool(accuracy) };
            (0..1000).filter(|_| lowest_safe((0..size).map(|_| checked()).collect(), 0.9).is_some()).count()
        };
        for size in [40, 100, 400] {
            assert!(claims(size, 0.899) <= 60);
        }
        assert!(claims(400, 0.97) > 980);
    }
}
