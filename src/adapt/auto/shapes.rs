//! How documents lie in and between their classes, judged by a matrix of scores.

use ndarray::{Array1, ArrayView2};

use super::scores::{best_classes, inverse, rows};
use crate::adapt::softmax::highest;

/// Each document's best class, and how far that is ahead of the next.
pub(super) struct Leads {
    pub(super) members: Vec<u32>,
    pub(super) leads: Array1<f32>,
    classes: usize,
}

impl Leads {
    pub(super) fn new(scores: ArrayView2<f32>) -> Self {
        Self::of_members(scores, best_classes(scores))
    }

    /// A lead is negative where the member is not the best class.
    pub(super) fn of_members(scores: ArrayView2<f32>, members: Vec<u32>) -> Self {
        let lead = |(scores, &member): (&[f32], &u32)| {
            let (before, from) = scores.split_at(member as usize);
            from[0] - highest(before).max(highest(&from[1..]))
        };
        Self { leads: rows(scores).zip(&members).map(lead).collect(), members, classes: scores.ncols() }
    }

    /// For each class, what `of` makes of each member's row and lead.
    fn by_class<T: Clone>(&self, of: impl Fn(usize, f32) -> T) -> Vec<Vec<T>> {
        let mut classes = vec![Vec::new(); self.classes];
        for (row, (&member, &lead)) in self.members.iter().zip(&self.leads).enumerate() {
            classes[member as usize].push(of(row, lead));
        }
        classes
    }

    /// The share of the `labels` that are contradicted among the surer half of each class.
    pub(super) fn clear_disputes(&self, labels: &[u32]) -> f32 {
        let (mut disputed, mut surer) = (0, 0);
        for mut class in self.by_class(|row, lead| (lead, row)).into_iter().filter(|class| !class.is_empty()) {
            let half = class.len().div_ceil(2);
            class.select_nth_unstable_by(half - 1, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            disputed += class[..half].iter().filter(|&&(_, row)| self.members[row] != labels[row]).count();
            surer += half;
        }
        disputed as f32 / surer as f32
    }

    /// The share of the documents with less than half the mean lead. Each class counts one more, which a small batch
    /// may lack by chance.
    pub(super) fn near_a_border(&self) -> f32 {
        let half = self.leads.mean().unwrap_or(0.0) / 2.0;
        (self.leads.iter().filter(|&&lead| lead < half).count() + self.classes) as f32 / self.leads.len() as f32
    }

    /// The mean lead, by its deviation within a class; all classes count alike.
    pub(super) fn distance(&self) -> f32 {
        let classes = self.by_class(|_, lead| lead).into_iter().filter(|leads| leads.len() > 1);
        let classes = Vec::from_iter(classes.map(Array1::from));
        if classes.len() < 2 {
            return 0.0;
        }
        let mean = |of: fn(&Array1<f32>) -> f32| classes.iter().map(of).sum::<f32>() / classes.len() as f32;
        mean(|leads| leads.mean().unwrap_or(0.0)) / mean(|leads| leads.var(1.0)).sqrt().max(f32::MIN_POSITIVE)
    }
}

/// Of the evidence along the direction from the large classes to the small.
pub(super) fn skewness(evidence: ArrayView2<f32>, log_shares: &Array1<f32>) -> f32 {
    let mut toward_small = evidence.dot(&(log_shares.mean().unwrap_or(0.0) - log_shares));
    toward_small -= toward_small.mean().unwrap_or(0.0);
    toward_small *= inverse(toward_small.std(0.0));
    toward_small.mapv(|score| score.powi(3)).mean().unwrap_or(0.0)
}
